//! The default discipline.

use core::ops::Range;
use core::ptr::NonNull;

use crate::PlaceError;
use crate::error::or_panic;
use crate::raw::{Arena, Discipline, Memory, Place, Region, Root, Scope, Viewable, Zone};

/// The default discipline: 64-bit self-relative pointers in an [`Arena`]. Objects have no destructors. The zone is
/// freed all at once, and its bytes mean the same at any address.
///
/// ```
/// use zonal::{Relocatable, Zone, zoned};
///
/// #[zoned]
/// struct Note(zonal::String<Relocatable>); // the same as `zonal::String`
///
/// // The bytes are read where they lie, whatever their address.
/// let image = Zone::<Note>::new(NewNote("wherever it lies")).to_bytes();
/// assert_eq!(Zone::<Note>::view(&image.clone())?.0, "wherever it lies");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Relocatable;

// SAFETY: the arena's blocks move only to grow. Slots and targets are even addresses, so the difference of two that
// differ is even and not zero.
unsafe impl Discipline for Relocatable {
    type Word = u64;
    type Context = Arena;
    const REACH: u64 = u64::MAX;

    #[inline]
    fn context() -> Result<Arena, PlaceError> {
        Ok(Arena::new())
    }

    #[inline(always)]
    unsafe fn alloc(arena: &mut Arena, size: usize) -> Result<NonNull<u8>, PlaceError> {
        arena.alloc(size)
    }

    #[inline(always)]
    fn lower(target: usize, slot: usize) -> u64 {
        target.wrapping_sub(slot) as isize as u64
    }

    #[inline(always)]
    fn materialize(word: u64, slot: usize) -> usize {
        slot.wrapping_add(word as usize)
    }

    #[inline]
    unsafe fn resize(
        arena: &mut Arena,
        block: NonNull<u8>,
        old: usize,
        new: usize,
    ) -> Result<NonNull<u8>, PlaceError> {
        // SAFETY: the block is a live one of this arena with `old` bytes, and only the returned one is used afterwards.
        unsafe { arena.resize(block, old, new) }
    }

    #[inline]
    unsafe fn finished(arena: &mut Arena, elements: Range<usize>, block_end: usize) {
        // SAFETY: the elements lie in a block of this arena, and they and all later blocks are initialized if it sums.
        unsafe { arena.finished(elements, block_end) }
    }

    #[cfg(feature = "std")]
    #[inline(always)]
    fn repack<T: crate::raw::Zoned<Self> + ?Sized>() -> Option<crate::raw::model::discipline::Repack> {
        const { crate::raw::model::discipline::Repack::of::<T>() }
    }
}

// SAFETY: a difference of addresses does not depend on where they are, and the arena keeps what it adopts.
unsafe impl Region for Relocatable {
    const NAME: &'static str = "Relocatable";
    const ADOPTS: bool = true;

    #[inline]
    fn used(arena: &Arena) -> usize {
        arena.used()
    }

    #[inline]
    fn sole_segment(arena: &Arena) -> Option<NonNull<u8>> {
        arena.sole_segment()
    }

    fn begin_transaction(arena: &mut Arena) {
        arena.set_mark();
    }

    fn is_new(arena: &Arena, address: usize) -> bool {
        arena.is_past_mark(address)
    }

    unsafe fn end_transaction(arena: &mut Arena, kept: bool) {
        if !kept {
            // SAFETY: the zone reaches no block that was allocated since the mark.
            unsafe { arena.go_back_to_mark() };
        }
    }

    fn context_like(arena: &Arena) -> Result<Arena, PlaceError> {
        Ok(arena.like())
    }

    unsafe fn adopt(arena: &mut Arena, memory: Memory) -> Result<NonNull<u8>, PlaceError> {
        arena.adopt(memory)
    }
}

// SAFETY: its shared objects have headers.
unsafe impl Viewable for Relocatable {}

impl<T: Root<Discipline = Relocatable>> Zone<T> {
    /// Limits the [used bytes](Self::used_bytes). Past that, `try_` calls give [`PlaceError::Full`].
    ///
    /// ```
    /// use zonal::{PlaceError, Zone};
    ///
    /// let mut zone = Zone::<zonal::String>::new("kept");
    /// zone.set_limit(256);
    /// assert_eq!(zone.edit(|z| z.try_push_str(&"x".repeat(1000))), Err(PlaceError::Full));
    /// assert_eq!(*zone, "kept");
    /// ```
    pub fn set_limit(&mut self, bytes: usize) {
        // SAFETY: no block is touched.
        unsafe { self.context_mut() }.set_limit(bytes);
    }

    /// Drops the zone's content and keeps its memory, for [`new_in`](Self::new_in) with any root type.
    ///
    /// ```
    /// use zonal::Zone;
    ///
    /// let numbers = Zone::<zonal::Vec<u32>>::new(0..1000);
    /// let text = Zone::<zonal::String>::new_in(numbers.into_arena(), "in the same memory");
    /// assert_eq!(*text, "in the same memory");
    /// ```
    pub fn into_arena(self) -> Arena {
        let mut arena = self.into_context();
        arena.reset();
        arena
    }

    /// Starts again from a new root, in the memory that the zone already has.
    ///
    /// ```
    /// let mut zone = zonal::Zone::<zonal::String>::new("the first request");
    /// zone = zone.reset("the second request");
    /// assert_eq!(*zone, "the second request");
    /// ```
    #[track_caller]
    pub fn reset(self, root: impl for<'z> Place<'z, T, Relocatable>) -> Zone<T> {
        or_panic(Zone::try_build_in(self.into_arena(), |slot| slot.put(root)))
    }
}

impl Scope<'_, Relocatable> {
    /// An uninitialized block of `size` bytes, if `room` bytes from its start on are free without asking the system.
    /// Until the next allocation the caller may write to the rest of those, if it leaves zeros there. It can so fill
    /// blocks of any small size with the same few instructions.
    ///
    /// ```
    /// use zonal::{InScope, Zone};
    ///
    /// Zone::<u64>::new(7).edit(|root| {
    ///     // SAFETY: both sizes are multiples of 8, and within the room.
    ///     let (empty, next) = unsafe { (root.scope().alloc_within(0, 32), root.scope().alloc_within(8, 32)) };
    ///     assert!(empty.is_some() && empty == next);
    /// });
    /// ```
    ///
    /// # Safety
    ///
    /// `size` is a multiple of 8, or 0, and at most `room`.
    #[inline(always)]
    pub unsafe fn alloc_within(&self, size: usize, room: usize) -> Option<*mut u8> {
        // SAFETY: nothing else borrows the context.
        unsafe { (*self.context()).alloc_within(size, room) }
    }
}
