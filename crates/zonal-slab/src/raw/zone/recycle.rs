//! Takes back the blocks of a value that was overwritten, so that replacing a string or vector makes no garbage.
//!
//! Only the blocks that its own words own are taken, which needs no look inside them. The collector finds the rest.
//! While it is marking it may have a task for any block that can hold a pointer, so those are left to it too.

use std::convert::Infallible;
use std::ptr;

use zonal::Zoned;
use zonal::raw::{Spot, Visitor, read_word, target};

use super::{Slab, SlabHeap};

impl SlabHeap {
    /// # Safety
    ///
    /// `old` holds the bytes of a valid `T` of this heap that lay at its anchor. Neither it nor what it owns is used again.
    #[inline(always)]
    pub(super) unsafe fn recycle_owned<T: Zoned<Slab>>(&mut self, old: Spot) {
        let mut recycler = Recycler { heap: self, to_anchor: old.anchor.wrapping_sub(old.at.addr()) };
        // SAFETY: `old` holds the bytes of a valid `T`, and this visitor reads its words without following them.
        let Ok(()) = unsafe { T::walk(old.at, &mut recycler) };
    }
}

struct Recycler<'a> {
    heap: &'a mut SlabHeap,
    /// The distance from a word's bytes to the address that it was lowered for.
    to_anchor: usize,
}

impl Recycler<'_> {
    /// # Safety
    ///
    /// `slot` holds an inline word, or the only pointer to a block that is never used again.
    #[inline(always)]
    unsafe fn owner(&mut self, slot: *mut u8, tag: u64, holds_pointers: bool) -> Result<(), Infallible> {
        if holds_pointers && self.heap.is_marking() {
            return Ok(());
        }
        // SAFETY: `slot` holds a word, which was lowered for `anchor`. If it is even it is the only pointer to a
        // live block, which is never used again.
        unsafe {
            let (word, anchor) = (read_word::<Slab>(slot), slot.addr().wrapping_add(self.to_anchor));
            if word & 1 == 0 {
                self.heap.recycle(target::<Slab>(word, ptr::without_provenance(anchor), tag).addr());
            }
        }
        Ok(())
    }
}

impl Visitor<Slab> for Recycler<'_> {
    type Stop = Infallible;

    #[inline(always)]
    unsafe fn text(&mut self, slot: *mut u8, tag: u64) -> Result<(), Infallible> {
        // SAFETY: a string is inline or the only owner of its block, and this one was overwritten.
        unsafe { self.owner(slot, tag, false) }
    }

    #[inline(always)]
    unsafe fn list<T: Zoned<Slab>>(&mut self, slot: *mut u8, tag: u64) -> Result<(), Infallible> {
        // SAFETY: a vector is inline or the only owner of its block, and this one was overwritten.
        unsafe { self.owner(slot, tag, T::POINTERS) }
    }

    #[inline(always)]
    unsafe fn boxed<T: Zoned<Slab> + ?Sized>(&mut self, slot: *mut u8, tag: u64) -> Result<(), Infallible> {
        // SAFETY: a box is the only owner of its block, and this one was overwritten.
        unsafe { self.owner(slot, tag, T::POINTERS) }
    }

    #[inline(always)]
    unsafe fn shared<T: Zoned<Slab> + ?Sized>(&mut self, _: *mut u8, _: u64) -> Result<(), Infallible> {
        Ok(())
    }
}
