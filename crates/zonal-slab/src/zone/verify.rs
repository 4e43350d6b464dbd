//! A slab zone's invariants, as code.

use crate::error::{Corruption, require};
use crate::raw::{Forecast, GRANULE, NO_OBJECTS, PAGE, RUN_HEAD, RUN_TAIL, Reachable, SlabHeap};

pub(super) fn check(heap: &SlabHeap, reachable: &Reachable) -> Result<(), Corruption> {
    let pool = heap.pool();
    pool.verify(0..pool.kinds.len(), PAGE, heap.classes())?;
    let used = pool.kinds.iter().filter(|&&kind| kind != NO_OBJECTS).count();
    require(used == heap.used_pages(), 0, "the pages in use are miscounted")?;
    for offset in heap.chained_slots() {
        require(!reachable.has_block_at(offset), offset, "a reachable block is free")?;
    }
    if let Some(page) = heap.stale_marks() {
        return require(false, page, "a page has marks from an earlier collection");
    }
    let forecast = heap.forecast();
    for &(slot, object) in &reachable.only_weakly {
        let kind = pool.kinds.get(object / PAGE).copied().unwrap_or(NO_OBJECTS);
        let is_taken =
            !matches!(kind, NO_OBJECTS | RUN_TAIL) && (kind == RUN_HEAD || !heap.is_free_slot(object, kind));
        require(is_taken, slot, "a weak reference leads to a free block")?;
        let is_safe =
            forecast.as_ref().is_none_or(|forecast| forecast.keeps(object) || forecast.empties(slot));
        require(is_safe, slot, "the collection under way would leave a weak reference dangling")?;
    }
    let mut pages = (0..pool.kinds.len()).filter(|&page| reachable.pages[page].blocks > 0);
    pages.try_for_each(|page| check_page(heap, reachable, forecast.as_ref(), page))
}

/// Each reachable block of the page fills a slot, which the allocator knows to be taken and the collector will keep.
fn check_page(
    heap: &SlabHeap,
    reachable: &Reachable,
    forecast: Option<&Forecast<'_>>,
    page: usize,
) -> Result<(), Corruption> {
    let (kind, start) = (heap.pool().kinds[page], page * PAGE);
    require(!matches!(kind, NO_OBJECTS | RUN_TAIL), start, "a block starts in a free page or inside a run")?;
    let room = heap.room_at(start);
    require(reachable.pages[page].largest <= room, start, "a block is longer than its slot")?;
    for offset in (start..start + PAGE).step_by(GRANULE).filter(|&offset| reachable.has_block_at(offset)) {
        let placed = (offset - start).is_multiple_of(room) && offset - start + room <= PAGE.max(room);
        require(placed, offset, "a block does not start a slot")?;
        require(kind == RUN_HEAD || !heap.is_free_slot(offset, kind), offset, "a reachable block is free")?;
        let is_kept = forecast.is_none_or(|forecast| forecast.keeps(offset));
        require(is_kept, offset, "the collection under way would free a reachable block")?;
    }
    Ok(())
}
