//! A slab zone's pages: claiming them, growing, and giving memory back to the system.
//!
//! Every page below the top is committed and has its entries in the tables. Only a free page loses its contents.

use std::ops::Range;

use zonal::PlaceError;

use super::PAGE;
use super::marks::Marks;
use crate::raw::memory::{Reusable, poison, unpoison};
use crate::raw::tables::{Finder, NO_OBJECTS, Pool, RUN_TAIL};

/// Memory goes back to the system at most this many pages at a time, which make a huge page.
const PAGES_PER_DISCARD: usize = 128;
/// The fuel that giving back one page takes.
const WORK_PER_DISCARD: isize = 256;

#[derive(Debug)]
pub(super) struct Pages {
    /// Its provenance is exposed, and the pages below `top()` are committed.
    memory: Reusable,
    /// `kinds` and the next three tables each cover the pages below `top()`. So do the marker's marks, which are passed
    /// to the calls that change the top.
    pub(super) pool: Pool<Vec<u8>>,
    /// For a page that the last sweep left partly free, the marks that it had.
    pub(super) occupied: Marks,
    /// Whether each page was claimed after the running sweep began, and lies ahead of it.
    pub(super) is_spared: Vec<bool>,
    /// Whether each page has been claimed since its memory was last given back, and how many have.
    resident: Vec<bool>,
    resident_count: usize,
    finder: Finder,
    /// How many are claimed.
    pub(super) used: usize,
    /// No page from this one up is claimed anew. At most `reserved`.
    pub(super) limit: usize,
    pub(super) reserved: usize,
}

impl Drop for Pages {
    fn drop(&mut self) {
        unpoison(self.addresses(0..self.top()));
    }
}

impl Pages {
    pub(super) fn new(reserved: usize) -> Result<Self, PlaceError> {
        let memory = Reusable::new(reserved * PAGE).ok_or(PlaceError::OutOfMemory)?;
        memory.start().expose_provenance();
        Ok(Self {
            memory,
            pool: Pool { free: Vec::new(), kinds: Vec::new() },
            occupied: Marks::default(),
            is_spared: Vec::new(),
            resident: Vec::new(),
            resident_count: 0,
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

    fn addresses(&self, pages: Range<usize>) -> Range<usize> {
        self.base() + pages.start * PAGE..self.base() + pages.end * PAGE
    }

    /// How many pages the heap has grown to.
    #[inline(always)]
    pub(super) fn top(&self) -> usize {
        self.pool.kinds.len()
    }

    /// Gives the lowest `count` consecutive free pages to `kind`, growing if there are none.
    pub(super) fn claim(&mut self, count: usize, kind: u8, marks: &mut Marks) -> Result<usize, PlaceError> {
        let found = self.finder.find(&self.pool, 0..self.pool.kinds.len(), count);
        let free_at_top = || self.pool.kinds.iter().rev().take_while(|&&kind| kind == NO_OBJECTS).count();
        let page = found.unwrap_or_else(|| self.top() - free_at_top());
        self.claim_at(page..page + count, kind, marks).map(|()| page)
    }

    /// Lengthens the run that ends at `more.start`, if those pages are free.
    pub(super) fn extend(&mut self, more: Range<usize>, marks: &mut Marks) -> bool {
        let existing = more.start..more.end.min(self.top());
        self.pool.next(existing.clone(), false) == existing.end
            && self.claim_at(more, RUN_TAIL, marks).is_ok()
    }

    /// Each of `pages` is free or above the top. A free page may have marks left over, so they are cleared.
    fn claim_at(&mut self, pages: Range<usize>, kind: u8, marks: &mut Marks) -> Result<(), PlaceError> {
        if pages.end > self.limit {
            return Err(PlaceError::Full);
        }
        if pages.end > self.top() {
            self.grow(pages.end, marks)?;
        }
        self.used += pages.len();
        unpoison(self.addresses(pages.clone()));
        for page in pages.clone() {
            self.resident_count += usize::from(!std::mem::replace(&mut self.resident[page], true));
            marks.clear_page(page);
        }
        self.pool.claim(pages, kind);
        Ok(())
    }

    /// The new pages are not in the pool: the caller claims them all.
    fn grow(&mut self, top: usize, marks: &mut Marks) -> Result<(), PlaceError> {
        let more = top - self.top();
        self.pool.kinds.try_reserve(more)?;
        self.pool.free.try_reserve(more / 8 + 8)?;
        self.resident.try_reserve(more)?;
        self.is_spared.try_reserve(more)?;
        if !(self.memory.commit(top * PAGE) && self.occupied.cover(top) && marks.cover(top)) {
            return Err(PlaceError::OutOfMemory);
        }
        self.resize_tables(top);
        Ok(())
    }

    fn resize_tables(&mut self, top: usize) {
        self.pool.kinds.resize(top, NO_OBJECTS);
        self.pool.free.resize(top.div_ceil(64) * 8, 0);
        self.resident.resize(top, false);
        self.is_spared.resize(top, false);
    }

    /// Returns the slab page or the run at `page` to the pool.
    pub(super) fn release(&mut self, page: usize) {
        let count = self.pool.run_length(page);
        self.pool.release(page..page + count);
        self.used -= count;
        poison(self.addresses(page..page + count));
        self.finder.freed(page);
    }

    /// The pages that are not free.
    pub(super) fn claimed(&self) -> impl Iterator<Item = usize> {
        (0..self.top()).filter(|&page| self.pool.kinds[page] != NO_OBJECTS)
    }

    /// Gives the system the memory of all free pages but the lowest `keep`, which are the next to be claimed. It goes
    /// down from the page `left` until the fuel ends, and sets that to 0 when it is done. No cycle is marking or sweeping.
    pub(super) fn give_back(&mut self, keep: usize, left: &mut usize, fuel: &mut isize, marks: &mut Marks) {
        while *left > 0 && *fuel > 0 {
            let excess = (self.resident_count - self.used).saturating_sub(keep);
            let piece =
                if excess == 0 { 0..0 } else { (*left - 1) / PAGES_PER_DISCARD * PAGES_PER_DISCARD..*left };
            *left = piece.start;
            *fuel -= PAGES_PER_DISCARD as isize + self.discard(piece, excess) as isize * WORK_PER_DISCARD;
        }
        if *left == 0 {
            let top = self.resident.iter().rposition(|&is_resident| is_resident).map_or(0, |last| last + 1);
            unpoison(self.addresses(top..self.top()));
            self.resize_tables(top);
            let shrunk = self.occupied.cover(top) && marks.cover(top);
            debug_assert!(shrunk, "covering fewer pages takes no memory");
        }
    }

    /// Gives back up to `most` of the free pages among `pages`, the highest first, and returns their count.
    fn discard(&mut self, pages: Range<usize>, most: usize) -> usize {
        let is_spare = |&page: &usize| self.resident[page] && self.pool.is_free(page);
        let Some(lowest) = pages.clone().rev().filter(is_spare).take(most).last() else { return 0 };
        // The system takes only aligned pieces, which pages that were given back earlier may complete.
        let lowest =
            (pages.start..lowest).rev().take_while(|&page| !self.resident[page]).last().unwrap_or(lowest);
        let before = self.resident_count;
        for run in self.pool.free_runs(lowest..pages.end) {
            self.resident_count -=
                self.resident[run.clone()].iter().filter(|&&is_resident| is_resident).count();
            self.resident[run.clone()].fill(false);
            self.memory.discard(run.start * PAGE..run.end * PAGE);
        }
        before - self.resident_count
    }

    pub(super) fn bookkeeping_bytes(&self) -> usize {
        let by_page = self.pool.kinds.len() + self.resident.len() + self.is_spared.len();
        2 * self.occupied.bytes() + self.pool.free.len() + by_page
    }
}
