//! Works out what the running cycle would keep if no more edits came, so that `verify` can check it. It changes nothing.

use std::collections::HashSet;

use super::collect::{Phase, UNLIMITED};
use super::marks::Marks;
use super::{PAGE, SlabHeap};

pub(crate) struct Forecast<'a> {
    heap: &'a SlabHeap,
    /// The marks as they will be when the marking has ended.
    marks: Marks,
    /// The offsets of the weak references that will be emptied.
    emptied: HashSet<usize>,
}

impl SlabHeap {
    /// There is none if no cycle is running, or the cycle will be given up for lack of memory.
    pub(crate) fn forecast(&self) -> Option<Forecast<'_>> {
        if !self.is_collecting() {
            return None;
        }
        let (mut marker, mut emptied) = (self.marker.clone(), HashSet::new());
        if let Phase::Marking { roots_left } = self.phase {
            // SAFETY: safe code can borrow a heap only while no edit is open. So this is what a step would do, with
            // a copy of the marker and without writing.
            unsafe {
                self.roots
                    .objects_below(roots_left)
                    .for_each(|(object, visits)| (visits.mark)(&mut marker, object));
                marker.follow_pointers(&mut { UNLIMITED });
                marker.each_doomed_weak_reference(|slot, _| _ = emptied.insert(marker.offset_of(slot)));
            }
        }
        (!marker.has_failed()).then(|| Forecast { heap: self, marks: marker.marks, emptied })
    }

    /// The offset of a page in use that has marks, though the next cycle would be the first to read them.
    pub(crate) fn stale_marks(&self) -> Option<usize> {
        let is_stale =
            |&page: &usize| !self.will_read_marks(page) && self.marker.marks.count_in_page(page) > 0;
        self.pages.claimed().find(is_stale).map(|page| page * PAGE)
    }

    fn will_read_marks(&self, page: usize) -> bool {
        self.marks_new_blocks() || self.awaits_sweep(page)
    }
}

impl Forecast<'_> {
    pub(crate) fn keeps(&self, block: usize) -> bool {
        !self.heap.will_read_marks(block / PAGE) || self.marks.get(block)
    }

    pub(crate) fn empties(&self, weak_reference: usize) -> bool {
        self.emptied.contains(&weak_reference)
    }
}
