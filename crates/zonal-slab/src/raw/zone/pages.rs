//! A slab zone's pages: claiming them, growing, and giving memory back to the system.
//!
//! Every page below the top is committed and has its entries in the tables. Only a free page loses its contents.

use std::ops::Range;

use zonal::PlaceError;

use super::PAGE;
use super::marks::Marks;
use crate::raw::memory::Reusable;
use crate::raw::tables::{Finder, NO_OBJECTS, Pool, RUN_TAIL};

#[derive(Debug)]
pub(super) struct Pages {
    /// Its provenance is exposed, and the pages below `top()` are committed.
    memory: Reusable,
    /// `kinds`, `marks` and `resident` each cover the pages below `top()`.
    pub(super) pool: Pool<Vec<u8>>,
    pub(super) marks: Marks,
    /// Whether each page has been claimed since its memory was last given back.
    resident: Vec<bool>,
    finder: Finder,
    /// How many are claimed.
    pub(super) used: usize,
    /// No page from this one up is claimed anew. At most `reserved`.
    pub(super) limit: usize,
    pub(super) reserved: usize,
}

impl Pages {
    pub(super) fn new(reserved: usize) -> Result<Self, PlaceError> {
        let memory = Reusable::new(reserved * PAGE).ok_or(PlaceError::OutOfMemory)?;
        memory.start().expose_provenance();
        let (pool, marks) = (Pool { free: Vec::new(), kinds: Vec::new() }, Marks::default());
        Ok(Self {
            memory,
            pool,
            marks,
            resident: Vec::new(),
            finder: Finder::default(),
            used: 0,
            limit: reserved,
            reserved,
        })
    }

    /// The address of page 0.
    #[inline(always)]
    pub(super) fn base(&self) -> usize {
        self.memory.start().addr()
    }

    /// How many pages the heap has grown to.
    #[inline(always)]
    pub(super) fn top(&self) -> usize {
        self.pool.kinds.len()
    }

    /// Gives the lowest `count` consecutive free pages to `kind`, growing if there are none.
    pub(super) fn claim(&mut self, count: usize, kind: u8) -> Result<usize, PlaceError> {
        let found = self.finder.find(&self.pool, 0..self.pool.kinds.len(), count);
        let free_at_top = || self.pool.kinds.iter().rev().take_while(|&&kind| kind == NO_OBJECTS).count();
        let page = found.unwrap_or_else(|| self.top() - free_at_top());
        self.claim_at(page..page + count, kind).map(|()| page)
    }

    /// Lengthens the run that ends at `more.start`, if those pages are free.
    pub(super) fn extend(&mut self, more: Range<usize>) -> bool {
        let existing = more.start..more.end.min(self.top());
        self.pool.next(existing.clone(), false) == existing.end && self.claim_at(more, RUN_TAIL).is_ok()
    }

    /// Each of `pages` is free or above the top.
    fn claim_at(&mut self, pages: Range<usize>, kind: u8) -> Result<(), PlaceError> {
        if pages.end > self.limit {
            return Err(PlaceError::Full);
        }
        if pages.end > self.top() {
            self.grow(pages.end)?;
        }
        self.used += pages.len();
        self.resident[pages.clone()].fill(true);
        self.pool.claim(pages, kind);
        Ok(())
    }

    /// The new pages are not in the pool: the caller claims them all.
    fn grow(&mut self, top: usize) -> Result<(), PlaceError> {
        let more = top - self.top();
        self.pool.kinds.try_reserve(more)?;
        self.pool.free.try_reserve(more / 8 + 8)?;
        self.resident.try_reserve(more)?;
        if !(self.memory.commit(top * PAGE) && self.marks.cover(top)) {
            return Err(PlaceError::OutOfMemory);
        }
        self.resize_tables(top);
        Ok(())
    }

    fn resize_tables(&mut self, top: usize) {
        self.pool.kinds.resize(top, NO_OBJECTS);
        self.pool.free.resize(top.div_ceil(64) * 8, 0);
        self.resident.resize(top, false);
    }

    /// Returns the slab page or the run at `page` to the pool.
    pub(super) fn release(&mut self, page: usize) {
        let count = self.pool.run_length(page);
        self.pool.release(page..page + count);
        self.used -= count;
        self.finder.freed(page);
    }

    /// Skips free pages, whose marks nobody reads, so that a heap that was once large is not slow to collect.
    pub(super) fn clear_marks(&mut self) {
        for (page, _) in self.pool.kinds.iter().enumerate().filter(|&(_, &kind)| kind != NO_OBJECTS) {
            self.marks.clear_page(page);
        }
    }

    /// Gives the system the memory of all free pages but the lowest `keep`, which are the next to be claimed.
    pub(super) fn give_back(&mut self, mut keep: usize) {
        let mut top = self.top();
        for run in self.pool.free_runs(0..top) {
            let kept = keep.min(run.len());
            keep -= kept;
            let spare = run.start + kept..run.end;
            if self.resident[spare.clone()].contains(&true) {
                self.resident[spare.clone()].fill(false);
                self.memory.discard(spare.start * PAGE..spare.end * PAGE);
            }
            if spare.end == top {
                top = spare.start;
            }
        }
        if self.marks.cover(top) {
            self.resize_tables(top);
        }
    }

    pub(super) fn bookkeeping_bytes(&self) -> usize {
        self.marks.bytes() + self.pool.kinds.len() + self.pool.free.len() + self.resident.len()
    }
}
