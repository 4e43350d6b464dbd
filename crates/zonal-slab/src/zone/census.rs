//! The census of a slab zone, as a collection would leave it.

use crate::census::{Census, Occupancy, Survey};
use crate::raw::{NO_OBJECTS, PAGE, RUN_TAIL, Reachable, SlabHeap};

pub(super) fn take(heap: &SlabHeap, reachable: &Reachable) -> Census {
    let mut kinds = heap.pool().kinds.clone();
    for (page, found) in reachable.pages.iter().enumerate() {
        let live = if kinds[page] == RUN_TAIL { kinds[page - 1] != NO_OBJECTS } else { found.blocks > 0 };
        if !live {
            kinds[page] = NO_OBJECTS;
        }
    }
    let survey = Survey {
        page_size: PAGE,
        kinds: &kinds,
        stack_pages: 0,
        classes: heap.classes(),
        names: &[],
        bookkeeping_bytes: heap.bookkeeping_bytes(),
        collections: heap.collections(),
    };
    survey
        .count(|page| Occupancy { objects: reachable.pages[page].blocks, bytes: reachable.pages[page].bytes })
}
