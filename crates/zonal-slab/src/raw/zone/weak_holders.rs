//! Empties the weak references whose objects a cycle has not marked.
//!
//! The address of a weak reference is no use later: an edit may have put another variant of an enum there. So the
//! marker notes the *holder*, the object or the part of a list in which it met one, and that is walked again by its
//! type. A weak reference that an edit makes, copies or moves has its object marked by the [barrier](super::barrier).
//! So each one whose object is unmarked lies where it did, in a holder.
//!
//! Holders whose objects have all been marked since are sifted out a few at a time. The rest are emptied in one go, so
//! that no edit can revive an object through one weak reference after another has lost it.

use std::convert::Infallible;

use zonal::Zoned;
use zonal::raw::{List, Spot, Visitor, read_word, target, walk_elements};

use super::Slab;
use super::mark::{LIST_STEP, Marker, Observer, element_work, object_work};

/// Receives the slot of a weak reference that is not empty, and its object.
type Report<'a> = &'a mut dyn FnMut(*mut u8, *mut u8);

#[derive(Clone, Copy)]
pub(super) struct Holder {
    /// Reports the weak references in the block from an element on, and returns the fuel that this took.
    walk: unsafe fn(*mut u8, usize, Report<'_>) -> isize,
    block: usize,
    first_element: usize,
}

impl Holder {
    pub(super) fn object<T: Zoned<Slab> + ?Sized>(object: *mut u8) -> Holder {
        let walk = |object: *mut u8, _: usize, report: Report<'_>| {
            // SAFETY: whoever walks the holder vouches that its block still holds a `T`.
            let Ok(()) = unsafe { T::walk(object, &mut Reporter(report)) };
            object_work::<T>()
        };
        Holder { walk, block: object.addr(), first_element: 0 }
    }

    /// As many elements from `first_element` on as the marker walks at once, or as there are by then.
    pub(super) fn elements<T: Zoned<Slab>>(block: *mut u8, first_element: usize) -> Holder {
        // SAFETY: whoever walks the holder vouches that its block is still a `Vec<T>`'s, and only elements below its
        // count are walked.
        let walk = |block: *mut u8, first: usize, report: Report<'_>| unsafe {
            let list = List::<T>::in_block(block);
            let count = LIST_STEP.min(list.count().saturating_sub(first));
            let Ok(()) = walk_elements::<T, Slab, _>(list.element(first), count, &mut Reporter(report));
            1 + count as isize * element_work::<T>()
        };
        Holder { walk, block: block.addr(), first_element }
    }
}

struct Reporter<'a>(Report<'a>);

impl Visitor<Slab> for Reporter<'_> {
    type Stop = Infallible;

    super::skip_strong_pointers!();

    #[inline(always)]
    unsafe fn weak<T: Zoned<Slab> + ?Sized>(&mut self, slot: *mut u8) -> Result<(), Infallible> {
        // SAFETY: the slot is that of a `Weak` that is not empty.
        (self.0)(slot, target::<Slab>(unsafe { read_word::<Slab>(slot) }, slot, 0));
        Ok(())
    }
}

impl<O: Observer> Marker<O> {
    /// Reports a holder's weak references to unmarked objects, and returns the fuel that this took.
    ///
    /// # Safety
    ///
    /// As for [`each_doomed_weak_reference`](Self::each_doomed_weak_reference), and the holder is one of this marker's.
    unsafe fn doomed_in(&self, holder: Holder, mut report: impl FnMut(*mut u8, *mut u8)) -> isize {
        let mut filter = |slot: *mut u8, object: *mut u8| {
            if !self.marks.get(self.offset_of(object)) {
                report(slot, object);
            }
        };
        // SAFETY: the block has kept the type for which the holder was made.
        unsafe { (holder.walk)(zonal::raw::pointer(holder.block), holder.first_element, &mut filter) }
    }

    /// Reports the slot and the object of each weak reference whose object is unmarked.
    ///
    /// # Safety
    ///
    /// No edit is open, and no block that can hold a pointer was reused since the marker began.
    pub(super) unsafe fn each_doomed_weak_reference(&self, mut report: impl FnMut(*mut u8, *mut u8)) {
        for holder in self.holders.iter().chain(self.sifted.iter()) {
            // SAFETY: this is one of the marker's holders.
            unsafe { self.doomed_in(holder, &mut report) };
        }
    }

    /// Sifts holders until the fuel ends. If none is left to sift, it empties the weak references and returns true.
    ///
    /// # Safety
    ///
    /// As for [`each_doomed_weak_reference`](Self::each_doomed_weak_reference). The marks are complete, unless the
    /// marker has failed. Nothing borrows the heap's blocks.
    pub(super) unsafe fn settle_weak_references(&mut self, fuel: &mut isize) -> bool {
        while *fuel > 0
            && let Some(holder) = self.holders.pop()
        {
            let mut is_needed = false;
            // SAFETY: this is one of the marker's holders.
            *fuel -= unsafe { self.doomed_in(holder, |_, _| is_needed = true) };
            if is_needed {
                self.outcome = self.outcome.and_then(|()| self.sifted.push(holder));
            }
        }
        if !self.holders.is_empty() || self.has_failed() {
            return false;
        }
        // SAFETY: each slot is a `Weak`'s that nothing borrows, and zero is its empty form.
        unsafe { self.each_doomed_weak_reference(|slot, _| Spot::at(slot).write_word::<Slab>(0)) };
        true
    }
}
