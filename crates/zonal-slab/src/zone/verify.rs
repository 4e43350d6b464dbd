//! A slab zone's invariants, as code.

use crate::error::{Corruption, require};
use crate::raw::{GRANULE, NO_OBJECTS, PAGE, RUN_HEAD, RUN_TAIL, Reachable, SlabHeap};

pub(super) fn check(heap: &SlabHeap, reachable: &Reachable) -> Result<(), Corruption> {
    let pool = heap.pool();
    pool.verify(0..pool.kinds.len(), PAGE, heap.classes())?;
    let used = pool.kinds.iter().filter(|&&kind| kind != NO_OBJECTS).count();
    require(used == heap.used_pages(), 0, "the pages in use are miscounted")?;
    for offset in heap.chained_slots() {
        require(!reachable.has_block_at(offset), offset, "a reachable block is free")?;
    }
    let mut pages = (0..pool.kinds.len()).filter(|&page| reachable.pages[page].blocks > 0);
    pages.try_for_each(|page| check_page(heap, reachable, page))
}

/// Each reachable block of the page fills a slot, which the allocator knows to be taken.
fn check_page(heap: &SlabHeap, reachable: &Reachable, page: usize) -> Result<(), Corruption> {
    let (kind, start) = (heap.pool().kinds[page], page * PAGE);
    require(!matches!(kind, NO_OBJECTS | RUN_TAIL), start, "a block starts in a free page or inside a run")?;
    let room = heap.room_at(start);
    require(reachable.pages[page].largest <= room, start, "a block is longer than its slot")?;
    for offset in (start..start + PAGE).step_by(GRANULE).filter(|&offset| reachable.has_block_at(offset)) {
        let placed = (offset - start).is_multiple_of(room) && offset - start + room <= PAGE.max(room);
        require(placed, offset, "a block does not start a slot")?;
        require(kind == RUN_HEAD || !heap.is_free_slot(offset, kind), offset, "a reachable block is free")?;
    }
    Ok(())
}
