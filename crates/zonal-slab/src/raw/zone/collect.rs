//! A collection: mark, empty the weak references to what was not marked, sweep, and plan the next.

use std::ptr::NonNull;
use std::time::Instant;

use zonal::raw::{Spot, follow};
use zonal::{Root, Zone, Zoned};

use super::mark::Marker;
use super::{PAGE, Slab, SlabHeap};
use crate::pacing::Pacing;

/// Collects now, and gives the system every free page.
pub(crate) fn collect<T: Root<Discipline = Slab>>(zone: &mut Zone<T>) {
    let root = zone.root_block();
    // SAFETY: the root block holds the zone's `T`. The zone is borrowed exclusively, so no reference or handle into
    // it exists, and a collection keeps every block that the root reaches.
    unsafe { zone.context_mut().collect::<T>(root, |_| 0) }
}

pub(crate) fn set_limit<T: Root<Discipline = Slab>>(zone: &mut Zone<T>, bytes: usize) {
    // SAFETY: the limit only decides which pages may be claimed later, so no block is touched.
    let heap = unsafe { zone.context_mut() };
    heap.pages.limit = heap.pages.reserved.min(bytes / PAGE);
    heap.pacing.due = true;
}

pub(crate) fn pacing_mut<T: Root<Discipline = Slab>>(zone: &mut Zone<T>) -> &mut Pacing {
    // SAFETY: only the pacing is lent, through which no block can be reached.
    &mut unsafe { zone.context_mut() }.pacing
}

impl SlabHeap {
    /// Keeps the memory of enough free pages for a cycle like the last, since faulting them in again is slow.
    ///
    /// # Safety
    ///
    /// `root` is a block of this heap that holds a valid `T`. Nothing but it and the root table refers into the heap.
    #[cold]
    #[inline(never)]
    pub(super) unsafe fn collect_when_due<T: Zoned<Slab>>(&mut self, root: NonNull<u8>) {
        // SAFETY: `root` holds a `T` of this heap, and only it and the root table refer into the heap.
        unsafe { self.collect::<T>(root, |cycle| cycle.saturating_mul(2)) }
    }

    /// `keep` turns the bytes of a cycle between collections into the bytes of free pages to hold on to.
    ///
    /// # Safety
    ///
    /// `root` is a block of this heap that holds a valid `T`. Nothing but it and the root table refers into the heap.
    unsafe fn collect<T: Zoned<Slab>>(&mut self, root: NonNull<u8>, keep: fn(usize) -> usize) {
        let start = Instant::now();
        self.retire_supplies();
        self.pages.clear_marks();
        self.roots.trim();
        let mut marker = Marker::new(self.pages.base(), std::mem::take(&mut self.pages.marks), ());
        // SAFETY: `root` holds a `T` of this heap, an entry of the root table holds an object of the type that its
        // `visits` are for, and nothing changes them before the marker has finished.
        unsafe {
            marker.object::<T>(root.as_ptr());
            self.roots.objects().for_each(|(object, visits)| (visits.mark)(&mut marker, object));
        }
        let outcome = marker.finish();
        self.pages.marks = marker.marks;
        if outcome.is_err() {
            // Nothing is freed, and with the supplies retired nothing reads the marks. The next edit tries again.
            self.pacing.due = true;
            return;
        }
        for slot in marker.weak_slots {
            // SAFETY: the slot is a `Weak`'s in a live block, and zero is its empty form.
            unsafe {
                if follow::<Slab>(slot, 0)
                    .is_some_and(|object| !self.pages.marks.get(object.addr() - self.pages.base()))
                {
                    Spot::at(slot).write_word::<Slab>(0);
                }
            }
        }
        let (survivors, allocated) = (self.sweep(), self.pacing.allocated());
        self.pacing = Pacing::new(self.pacing.headroom(), &survivors, self.pages.limit);
        let cycle = allocated.max(self.pacing.allowance());
        self.pages.give_back(keep(cycle) / PAGE);
        self.collections.record(start.elapsed());
    }
}
