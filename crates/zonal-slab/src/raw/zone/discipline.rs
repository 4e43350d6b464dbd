//! How the core reaches a slab zone's heap, and the form of its stored pointers.
//!
//! A pointer is the distance from its own granule to its target, in units of 4 bytes, with the top bit flipped. A word
//! at address 0x1004 that points at 0x1020 holds `(0x1020 - 0x1000) / 4`, flipped: 0x8000_0008.

use std::ptr::NonNull;

use zonal::raw::{Compactor, Hold, Spot, pointer};
use zonal::{Discipline, PlaceError, Region, Zoned};

use super::heap::REACH;
use super::{GRANULE, PAGE, Rooted, SlabHeap};

/// Added to a distance, so that no stored pointer is zero.
const BIAS: u32 = 1 << 31;

/// The discipline (the kind of zone) that collects garbage. Write `#[zoned(in Slab)]`, or use a type that is
/// generic over the discipline. Pointers are 32 bits, and objects never move.
///
/// ```
/// use zonal::zoned;
/// use zonal_slab::{Slab, String, Zone};
///
/// #[zoned(in Slab)]
/// struct Player { name: String, score: u32 }
///
/// let mut zone = Zone::<Player>::new(NewPlayer { name: "Ada", score: 0 });
/// zone.edit(|z| z.score += 1);
/// assert_eq!((zone.score, size_of::<Player>()), (1, 8));
/// ```
///
/// [The slab zone](crate::manual::slab) is the guide.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Slab;

// SAFETY: blocks are multiples of 8 in one reservation of at most `REACH` bytes, and are freed only when nothing
// reaches them. A word is the distance from the slot's granule in units of 4, so it is even, and it is zero only 8 GiB away.
unsafe impl Discipline for Slab {
    type Word = u32;
    type Context = SlabHeap;
    const REACH: u64 = REACH;
    const MARKS_IN_STEPS: bool = true;

    fn context() -> Result<SlabHeap, PlaceError> {
        SlabHeap::new()
    }

    #[inline(always)]
    unsafe fn alloc(heap: &mut SlabHeap, size: usize) -> Result<NonNull<u8>, PlaceError> {
        heap.alloc(size)
    }

    #[inline(always)]
    fn lower(target: usize, slot: usize) -> u32 {
        (target.wrapping_sub(slot & !7) as isize >> 2) as u32 ^ BIAS
    }

    #[inline(always)]
    fn materialize(word: u32, slot: usize) -> usize {
        (slot & !7).wrapping_add(((i64::from(word) - i64::from(BIAS)) * 4) as usize)
    }

    unsafe fn resize(
        heap: &mut SlabHeap,
        block: NonNull<u8>,
        old: usize,
        new: usize,
    ) -> Result<NonNull<u8>, PlaceError> {
        let offset = block.addr().get() - heap.pages.base();
        if heap.grow_in_place(offset, new) {
            return Ok(block);
        }
        let grown = heap.alloc(new)?;
        // SAFETY: both blocks have `old` bytes, and blocks do not overlap.
        unsafe { grown.copy_from_nonoverlapping(block, old) };
        if !heap.is_marking() {
            // SAFETY: `block` is live, the caller goes on with the new block alone, and the marker has no task for it.
            unsafe { heap.recycle(block.addr().get()) };
        }
        Ok(grown)
    }

    #[inline(always)]
    unsafe fn overwritten<T: Zoned<Self>>(heap: &mut SlabHeap, old: Spot) {
        // SAFETY: `old` holds a `T` of this heap that was overwritten, so nothing that it owns is used again.
        unsafe { heap.recycle_owned::<T>(old) }
    }

    #[inline(always)]
    unsafe fn before_edit<T: Zoned<Self>>(heap: &mut SlabHeap, root: NonNull<u8>) {
        if heap.pacing.due {
            // SAFETY: `root` holds the zone's `T`, and before an edit no handle or reference into the zone exists.
            unsafe { heap.collect_when_due::<T>(root) }
        }
    }

    #[inline(always)]
    fn is_marking(heap: &SlabHeap) -> bool {
        heap.is_marking()
    }

    #[inline(always)]
    unsafe fn before_write<T: Zoned<Self> + ?Sized>(heap: &mut SlabHeap, first: *mut u8, count: usize) {
        std::hint::cold_path();
        // SAFETY: `first` holds that many valid `T`s of this heap, which are an object or elements.
        unsafe { heap.marker.keep_targets::<T>(first, count) }
    }

    #[inline(always)]
    unsafe fn moved<T: Zoned<Self>>(heap: &mut SlabHeap, values: Spot, count: usize) {
        // SAFETY: `values` holds the bytes of that many valid `T`s of this heap.
        unsafe { heap.marker.keep_weak_targets::<T>(values, count) }
    }

    #[inline(always)]
    unsafe fn found<T: Zoned<Self> + ?Sized>(heap: &mut SlabHeap, object: NonNull<u8>) {
        std::hint::cold_path();
        // SAFETY: `object` is a live shared `T` of this heap.
        unsafe { heap.marker.keep_object::<T>(object.as_ptr()) }
    }
}

// SAFETY: a word depends only on the distance between granules, which may be zero. Each block starts a granule
// of its own, and as a slab image is never read in place, an object inside the heap's range is the heap's.
unsafe impl Region for Slab {
    const NAME: &'static str = "Slab";
    const NUMBERS_OBJECTS: bool = true;

    fn used(heap: &SlabHeap) -> usize {
        heap.used_bytes()
    }

    #[inline(always)]
    fn number(heap: &SlabHeap, address: usize) -> Option<usize> {
        let offset = address.wrapping_sub(heap.pages.base());
        (offset < heap.pages.top() * PAGE).then_some(offset / GRANULE)
    }

    fn numbers(heap: &SlabHeap) -> usize {
        heap.pages.top() * PAGE / GRANULE
    }

    fn context_like(heap: &SlabHeap) -> Result<SlabHeap, PlaceError> {
        heap.like()
    }

    unsafe fn hold<T: Zoned<Self> + ?Sized>(
        heap: &mut SlabHeap,
        object: NonNull<u8>,
    ) -> Result<Option<Hold>, PlaceError> {
        // SAFETY: the core holds only a live shared `T` of this heap.
        Ok(Some(Box::new(unsafe { Rooted::<T>::in_table(&mut heap.roots, object)? })))
    }

    fn begin_transaction(heap: &mut SlabHeap) {
        heap.roots.begin_transaction();
    }

    unsafe fn end_transaction(heap: &mut SlabHeap, kept: bool) {
        heap.roots.end_transaction(kept);
    }

    unsafe fn survivors<T: Zoned<Self>>(heap: &SlabHeap, root: *mut u8) -> Result<Vec<u64>, PlaceError> {
        // SAFETY: `root` is a block of this heap that holds a `T`, and the core asks only while no edit is open.
        Ok(unsafe { heap.inspect::<T>(root)? }.marks.into_words())
    }

    unsafe fn carry_over(old: &SlabHeap, compactor: &mut Compactor<'_, '_, Self>) -> Result<(), PlaceError> {
        // SAFETY: the compactor copies out of `old`, which holds the rooted objects.
        let roots = unsafe { old.roots.copied(compactor)? };
        // SAFETY: only the root table and the counts are replaced, and the new table holds the compactor's own
        // copies.
        let new = unsafe { compactor.context() };
        (new.roots, new.collections) = (roots, old.collections);
        Ok(())
    }

    unsafe fn share_host_values(
        old: &SlabHeap,
        compactor: &mut Compactor<'_, '_, Self>,
    ) -> Result<(), PlaceError> {
        // SAFETY: the cell of an entry is a shared object of `old` that has not been freed. Only the table of host
        // values is replaced, which touches no block.
        unsafe {
            let base = compactor.context().pages.base();
            let copy_of = |cell: usize| compactor.copy_of(pointer(old.pages.base() + cell));
            compactor.context().hosts =
                old.hosts.shared(|cell| copy_of(cell).map(|copy| copy.addr() - base))?;
        }
        Ok(())
    }
}
