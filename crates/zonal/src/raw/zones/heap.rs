//! The root zone.

use alloc::alloc::{Layout, alloc, dealloc, realloc};
use core::mem::MaybeUninit;
use core::ptr::{self, NonNull};

use super::state::State;
use crate::PlaceError;
use crate::error::or_panic;
use crate::raw::model::word::Absolute;
use crate::raw::{Discipline, Editor, Place, Root, Spot, pointer};

/// The discipline of Rust's ordinary heap, with absolute pointers, ownership and `Drop`. Its values are ordinary
/// ones, which can be moved and kept on the stack. It has no [`Ref`](crate::Ref), since nothing would own a shared
/// object.
///
/// ```
/// use zonal::{Discipline, Heap, Relocatable, Zone, zoned};
///
/// #[zoned]
/// struct Note<D: Discipline = Relocatable> { text: zonal::String<D> }
///
/// let mut note: Note<Heap> = Heap::build(NewNote { text: "on the heap" });
/// Heap::edit(&mut note, |note| note.text_mut().push_str(", then in a zone"));
/// let zone = Zone::<Note>::new(&note);
/// assert_eq!(zone.text, "on the heap, then in a zone");
/// ```
///
/// See [One definition for the heap and for zones](crate::manual::memory#one-definition-for-the-heap-and-for-zones)
/// in the manual.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Heap;

/// Each block is preceded by its size, since a container may forget room that it no longer uses.
const PREFIX: usize = 8;

fn layout(size: usize) -> Result<Layout, PlaceError> {
    Layout::from_size_align(size.saturating_add(PREFIX), 8).map_err(|_| PlaceError::OutOfMemory)
}

/// # Safety
///
/// `start` is null or newly allocated with `layout`.
#[inline]
unsafe fn block_in(start: *mut u8, layout: Layout) -> Result<NonNull<u8>, PlaceError> {
    let start = NonNull::new(start).ok_or(PlaceError::OutOfMemory)?;
    start.expose_provenance();
    // SAFETY: the layout includes the prefix.
    unsafe {
        start.cast::<usize>().write(layout.size());
        Ok(start.add(PREFIX))
    }
}

/// # Safety
///
/// `block` came from [`block_in`] and is live.
#[inline]
unsafe fn allocation_of(block: NonNull<u8>) -> (*mut u8, Layout) {
    let start = pointer(block.addr().get() - PREFIX);
    // SAFETY: the prefix holds the size of a valid layout.
    (start, unsafe { Layout::from_size_align_unchecked(start.cast::<usize>().read(), 8) })
}

// SAFETY: each block is an allocation of its own, and an 8-aligned address is even and not zero.
unsafe impl Discipline for Heap {
    type Word = Absolute;
    type Context = ();
    const REACH: u64 = u64::MAX;

    #[inline]
    fn context() -> Result<(), PlaceError> {
        Ok(())
    }

    #[inline]
    unsafe fn alloc((): &mut (), size: usize) -> Result<NonNull<u8>, PlaceError> {
        let layout = layout(size)?;
        // SAFETY: the layout's size is not zero.
        unsafe { block_in(alloc(layout), layout) }
    }

    #[inline(always)]
    fn lower(target: usize, _: usize) -> Absolute {
        Absolute(target)
    }

    #[inline(always)]
    fn materialize(word: Absolute, _: usize) -> usize {
        word.0
    }

    #[inline]
    unsafe fn resize(
        (): &mut (),
        block: NonNull<u8>,
        _: usize,
        new: usize,
    ) -> Result<NonNull<u8>, PlaceError> {
        let grown = layout(new)?;
        // SAFETY: the block is live, and the new size is that of a valid layout.
        unsafe {
            let (start, layout) = allocation_of(block);
            block_in(realloc(start, layout, grown.size()), grown)
        }
    }

    #[inline]
    unsafe fn free(block: NonNull<u8>) {
        // SAFETY: the block is live and never used again.
        unsafe {
            let (start, layout) = allocation_of(block);
            dealloc(start, layout);
        }
    }
}

impl Heap {
    /// Makes a heap value from a place.
    ///
    /// ```
    /// use zonal::Heap;
    ///
    /// let words: zonal::Vec<zonal::String<Heap>, Heap> = Heap::build(["an", "ordinary", "value"]);
    /// assert_eq!(words.clone(), words);
    /// ```
    #[track_caller]
    pub fn build<T: crate::Zoned<Heap>>(place: impl for<'z> Place<'z, T, Heap>) -> T {
        or_panic(Heap::try_build(place))
    }

    /// Like [`build`](Self::build), but returns an error instead of panicking. The parts that were already built
    /// are freed, except that a deep copy which runs out of memory leaks its parts.
    pub fn try_build<T: crate::Zoned<Heap>>(place: impl for<'z> Place<'z, T, Heap>) -> Result<T, PlaceError> {
        let mut value = MaybeUninit::<T>::uninit();
        let mut state = State::<Heap>::new(());
        // SAFETY: the place accepts any brand, and a heap value may lie anywhere.
        unsafe {
            state.scope().fill(Spot::at(value.as_mut_ptr().cast()), place)?;
            Ok(value.assume_init())
        }
    }

    /// Edits a heap value with the same calls as a zone's root.
    ///
    /// ```
    /// use zonal::Heap;
    ///
    /// let mut numbers: zonal::Vec<u32, Heap> = Heap::build([3, 1]);
    /// Heap::edit(&mut numbers, |z| z.sort());
    /// assert_eq!(numbers, [1, 3]);
    /// ```
    pub fn edit<T: Root<Discipline = Heap>, R>(
        value: &mut T,
        edit: impl for<'z> FnOnce(&mut Editor<'z, T>) -> R,
    ) -> R {
        let root = pointer(ptr::from_mut(value).expose_provenance());
        let mut state = State::<Heap>::new(());
        // SAFETY: the value is borrowed exclusively, the state outlives the edit, and the closure accepts any brand.
        edit(&mut unsafe { Editor::new(root, state.scope()) })
    }
}
