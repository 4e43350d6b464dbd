//! The vector: one word, which is [`EMPTY`] or points at a header followed by the elements.
//!
//! The header is `len << 8 | class`. The block has room for `max(len, capacity_of(class))` elements, so a block
//! with no spare room, as every block of an image is, has class 0. If it then shrinks, it
//! [notes its room](super::list_room).

use core::marker::PhantomData;
use core::ptr::{self, NonNull};
use core::slice;

use super::bytes::VARIED;
use super::list_room::{NOTED, read_note};
use super::owning_word;
use crate::PlaceError;
use crate::format::codec::{Filling, LIST_HEADER, bytes_for, capacity_of, class_for};
use crate::format::schema::Shape;
use crate::raw::model::extent::clear_end;
use crate::raw::model::word::{EMPTY, Field};
use crate::raw::{
    Copier, CopyFrom, Discipline, Finished, Place, Placed, Relocatable, Scope, Slot, Spot, Unlinked, Zoned,
    batch_len, block_size, follow, relocate,
};

/// A growable array. It dereferences to a slice, and the methods that change it are on [`Mut`](crate::Mut).
///
/// ```
/// let mut zone = zonal::Zone::<zonal::Vec<u32>>::new([3, 1, 2]);
/// zone.edit(|numbers| {
///     numbers.push(0);
///     numbers.sort();
///     numbers[3] *= 10;
/// });
/// assert_eq!(*zone, [0, 1, 2, 30]);
/// ```
#[repr(transparent)]
pub struct Vec<T: Zoned<D>, D: Discipline = Relocatable>(Field<D, Self>, PhantomData<fn() -> T>);

owning_word!([T: Zoned<D>,] Vec<T, D>, list::<T>, |describer| Shape::Vec(describer.type_of::<T, D>()));

pub(crate) const fn element_size<T>() -> usize {
    assert!(
        size_of::<T>() != 0,
        "zonal stores no zero-sized elements: keep a count in a `u64`, which `#[mirror(with = Adapter)]` can do for a field"
    );
    size_of::<T>()
}

/// A vector's block with its header decoded.
///
/// ```
/// use zonal::InScope;
/// use zonal::raw::{LIST_HEADER, List};
///
/// zonal::Zone::<u8>::new(0).edit(|z| {
///     let list = List::<u32>::allocate(z.scope(), 3).unwrap();
///     assert_eq!(list.count(), 3);
///     assert_eq!(list.element(2), list.block().wrapping_add(LIST_HEADER + 8));
/// });
/// ```
pub struct List<T> {
    /// Null if there is no block; the other fields are then 0.
    block: *mut u8,
    pub(super) len: usize,
    pub(super) class: u8,
    element: PhantomData<T>,
}

impl<T> List<T> {
    pub(super) const NONE: List<T> = List { block: ptr::null_mut(), len: 0, class: 0, element: PhantomData };

    /// The list in `block`.
    ///
    /// # Safety
    ///
    /// `block` is the block of a `Vec<T>`.
    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub unsafe fn in_block(block: *mut u8) -> List<T> {
        // SAFETY: the block starts with its header.
        let Filling { len, class } = Filling::of_list(unsafe { block.cast::<u64>().read() });
        List { block, len, class, element: PhantomData }
    }

    /// # Safety
    ///
    /// `slot` holds a `Vec<T, D>`.
    #[inline(always)]
    pub(super) unsafe fn of<D: Discipline>(slot: *const u8) -> List<T> {
        // SAFETY: a vector's word is inline, or points at its list's block.
        unsafe { follow::<D>(slot, 0).map_or(List::NONE, |block| List::in_block(block)) }
    }

    /// A new block with room for exactly `len` elements, which the caller must write. `len` is not 0.
    ///
    /// # Errors
    ///
    /// If memory runs out or the zone is full.
    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn allocate<D: Discipline>(scope: &Scope<'_, D>, len: usize) -> Result<List<T>, PlaceError> {
        let bytes = bytes_for(LIST_HEADER, const { element_size::<T>() }, len)?;
        let block = scope.alloc(bytes)?.as_ptr();
        let mut list = List { block, ..List::NONE };
        // SAFETY: the block is new.
        unsafe {
            clear_end(block, bytes, size_of::<T>());
            list.set_len(len);
        }
        Ok(list)
    }

    /// Where the block starts.
    #[inline(always)]
    pub fn block(&self) -> *mut u8 {
        self.block
    }

    /// The number of elements.
    #[inline(always)]
    pub fn count(&self) -> usize {
        self.len
    }

    #[inline(always)]
    pub(crate) fn filling(&self) -> Filling {
        Filling { len: self.len, class: self.class }
    }

    /// Where the element at `index` lies.
    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn element(&self, index: usize) -> *mut u8 {
        self.block.wrapping_add(LIST_HEADER + index * size_of::<T>())
    }

    /// Whether its class shows that there is room for another element. There may be room though this says no.
    #[inline(always)]
    pub(super) fn has_room(&self) -> bool {
        self.len < capacity_of(self.class)
    }

    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn capacity(&self) -> usize {
        if self.class == NOTED {
            // SAFETY: a list of this class has a note after its elements.
            return self.len + unsafe { read_note(self.element(self.len)) };
        }
        self.len.max(capacity_of(self.class))
    }

    /// # Safety
    ///
    /// There is a block, which may be written, and its first `len` elements are valid when next it is read.
    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) unsafe fn set_len(&mut self, len: usize) {
        self.len = len;
        // SAFETY: the block exists, may be written, and starts with its header.
        unsafe { self.block.cast::<u64>().write(Filling { len, class: self.class }.list_header()) };
    }

    /// The list in a block with room for `additional` more, at least doubled.
    ///
    /// # Safety
    ///
    /// The list belongs to the scope's zone. On success the caller forgets the old block for the new one.
    #[inline(never)]
    pub(super) unsafe fn grown<D: Discipline>(
        self,
        scope: &Scope<'_, D>,
        additional: usize,
    ) -> Result<List<T>, PlaceError>
    where
        T: Zoned<D>,
    {
        let element = const { element_size::<T>() };
        let least = if element <= 256 { (32 / element).max(4) } else { 1 };
        let wanted = self.len.saturating_add(additional).max(2 * self.len).max(least);
        let (class, size) = class_for(wanted, element)?;
        // SAFETY: the old block has at least its capacity, which is below the new one. The elements' pointers
        // are lowered again if the block has moved.
        unsafe {
            let block = match NonNull::new(self.block) {
                Some(old) => scope.resize(old, block_size(LIST_HEADER + self.capacity() * element), size)?,
                None => scope.alloc(size)?,
            };
            let mut grown = List { block: block.as_ptr(), class, ..List::NONE };
            grown.set_len(self.len);
            if grown.block != self.block {
                relocate::<T, D>(Spot::at(grown.element(0)), self.element(0).addr(), self.len);
                scope.announce_new_address::<T>(Spot::at(grown.element(0)), self.len);
            }
            Ok(grown)
        }
    }

    /// # Safety
    ///
    /// `to` is writable for a word within reach of the block.
    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) unsafe fn link<D: Discipline>(&self, to: Spot) {
        // SAFETY: `to` is a writable word from which the block is within reach.
        unsafe { if self.block.is_null() { to.write_word::<D>(EMPTY) } else { to.point_at::<D>(self.block) } }
    }
}

impl<T: Zoned<D>, D: Discipline> Vec<T, D> {
    const VALID: bool = element_size::<T>() != 0;

    #[inline(always)]
    fn list(&self) -> List<T> {
        // SAFETY: this is the vector's word.
        unsafe { List::of::<D>(ptr::from_ref(self).cast()) }
    }

    /// The elements.
    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn as_slice(&self) -> &[T] {
        let list = self.list();
        // SAFETY: the first `len` elements are valid. With no block the address is 8: aligned and not null.
        unsafe { slice::from_raw_parts(list.element(0).cast(), list.len) }
    }

    /// How many elements it can hold before it must grow.
    #[inline]
    pub fn capacity(&self) -> usize {
        self.list().capacity()
    }
}

/// A [place](crate::Place) that fills a container from any iterator. Arrays, std's collections and the common
/// iterators are places already, and do not need it.
///
/// ```
/// use zonal::{Items, Zone};
///
/// let words = Zone::<zonal::Vec<zonal::String>>::new(Items("any iterator will do".split(' ')));
/// assert_eq!(words.len(), 4);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Items<I>(pub I);

impl<'z, T: Zoned<D>, I: IntoIterator<Item: Place<'z, T, D>>, D: Discipline> Place<'z, Vec<T, D>, D>
    for Items<I>
{
    #[inline]
    fn place<'s>(self, slot: Slot<'s, 'z, Vec<T, D>, D>) -> Placed<'s> {
        let (scope, items) = (slot.ordered_scope(), self.0.into_iter());
        let hinted = items.size_hint().0;
        let (mut room, mut len) = (hinted, 0);
        let mut list = if room == 0 { List::NONE } else { List::<T>::allocate(scope, room)? };
        // Apart from `list`, so that where it does nothing the length stays in a register.
        let mut begun = Begun::<T, D>(List { len, ..list }, PhantomData);
        // SAFETY: the block has `room` elements, of which `len` are written, whatever the hint said. Nothing
        // reads it before its header is right.
        unsafe {
            let mut pause = room.min(const { batch_len::<T>() });
            scope.go_down::<T>();
            for item in items {
                if len == pause {
                    core::hint::cold_path();
                    if len == room {
                        scope.leave_order();
                        list = List { len, ..list }.grown(scope, 1)?;
                        (room, begun.0.block) = (list.capacity(), list.block);
                    }
                    scope.finished::<T>(list.element(0), len, room);
                    pause = room.min(len + const { batch_len::<T>() });
                }
                scope.fill::<T>(Spot::at(list.element(len)), item)?;
                len += 1;
                begun.0.len = len;
            }
            scope.come_up::<T>();
            if len != hinted {
                scope.leave_order();
            }
            if room != 0 {
                list.set_len(len);
            }
            list.link::<D>(slot.spot());
            core::mem::forget(begun);
            Ok(slot.assume_filled())
        }
    }
}

/// A list that no vector owns yet, and that is [undone](crate::raw::edit::undo) unless it is forgotten.
struct Begun<T, D: Discipline>(List<T>, PhantomData<D>);

impl<T, D: Discipline> Drop for Begun<T, D> {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: nothing else points at the block. It is freed after its elements are dropped.
        let _block = unsafe { Unlinked::<D>::new(self.0.block) };
        drop(Finished::<T> { first: self.0.element(0).cast(), len: self.0.len });
    }
}

/// The block of a new list, with a copy of each element.
///
/// # Safety
///
/// `source` is not empty, and stays borrowed until the copier has finished.
#[inline(always)]
unsafe fn copied_block<'z, T: Zoned<D> + CopyFrom<'z, S, D>, S, D: Discipline>(
    source: &[S],
    copier: &mut Copier<'_, 'z, D>,
) -> Result<*mut u8, PlaceError> {
    let list = List::<T>::allocate(copier.ordered_scope(), source.len())?;
    // SAFETY: the new list has room for every element.
    unsafe { copier.fill_list::<T, S>(source, list.element(0)) }.map(|()| list.block)
}

/// With this apart, a short list of numbers is copied with no call, no loop and no test for overflow.
///
/// # Safety
///
/// `source` is not empty, and its elements are copied [bitwise](CopyFrom::BITWISE).
#[inline(never)]
unsafe fn large_bitwise_block<'z, T: Zoned<D> + CopyFrom<'z, S, D>, S, D: Discipline>(
    source: &[S],
    scope: &Scope<'z, D>,
) -> Result<*mut u8, PlaceError> {
    // SAFETY: a bitwise copy leaves nothing for the copier to finish.
    unsafe { copied_block::<T, S, D>(source, &mut Copier::new(scope, None)) }
}

/// Everything that can be seen as a slice is copied as one.
macro_rules! copy_from_slices {
    ($([$($generics:tt)*] $source:ty, converts: $converts:literal;)*) => {$(
        // SAFETY: the copier fills every element of the new block.
        unsafe impl<'z, T: Zoned<D> + CopyFrom<'z, S, D>, D: Discipline, $($generics)*> CopyFrom<'z, $source, D>
            for Vec<T, D>
        {
            const CONVERTS: bool = $converts | <T as CopyFrom<'z, S, D>>::CONVERTS;
            const DEFERS: bool = !<T as CopyFrom<'z, S, D>>::BITWISE;

            #[inline(always)]
            unsafe fn copy_from(source: &$source, to: Spot, copier: &mut Copier<'_, 'z, D>) -> Result<(), PlaceError> {
                let source: &[S] = source;
                // SAFETY: `to` is a word of the copier's zone, from which the block comes.
                unsafe {
                    if source.is_empty() {
                        to.write_word::<D>(EMPTY);
                    } else if <T as CopyFrom<'z, S, D>>::BITWISE && source.len() > (VARIED - 1) / element_size::<T>() {
                        core::hint::cold_path();
                        to.point_at::<D>(large_bitwise_block::<T, S, D>(source, copier.ordered_scope())?);
                    } else {
                        to.point_at::<D>(copied_block::<T, S, D>(source, copier)?);
                    }
                }
                Ok(())
            }
        }
    )*};
}

copy_from_slices! {
    [S] [S], converts: true;
    [S, const N: usize] [S; N], converts: true;
    [S] alloc::vec::Vec<S>, converts: false;
    [S] alloc::boxed::Box<[S]>, converts: false;
    [S: Zoned<E>, E: Discipline] Vec<S, E>, converts: false;
}
