//! Frees what a cycle has not marked, a page at a time and reading only the marks.
//!
//! The allocator takes no slot from a page until it is swept. Sweeping hands the page's marks over to the allocator,
//! and clears them for the next cycle. It runs no code of the user's and frees nothing reachable, so the allocator may
//! also sweep, within an edit, when it needs a page.

use std::ops::Range;

use super::barrier::LARGE_VALUE;
use super::{PAGE, SlabHeap};
use crate::pacing::Survivors;
use crate::raw::memory::poison;
use crate::raw::tables::{NO_OBJECTS, RUN_HEAD, RUN_TAIL};

/// The fuel that a page of slots takes.
pub(super) const WORK_PER_PAGE: isize = 32;

#[derive(Debug, Default)]
pub(super) struct Sweep {
    /// Empty, unless a sweep is under way.
    unswept: Range<usize>,
    /// What the pages swept so far hold.
    found: Survivors,
}

impl SlabHeap {
    pub(super) fn begin_sweep(&mut self) {
        self.retire_supplies();
        // Each page counts as full until it is swept.
        self.taken = self.pages.used * PAGE;
        self.sweep = Sweep { unswept: 0..self.pages.top(), found: Survivors::default() };
    }

    /// Whether the sweep will judge this page by its marks.
    pub(super) fn awaits_sweep(&self, page: usize) -> bool {
        self.sweep.unswept.contains(&page) && !self.pages.is_spared[page]
    }

    /// Keeps the sweep away from a page that has just been claimed, and so has no marks.
    pub(super) fn spare_from_sweep(&mut self, page: usize) {
        self.pages.is_spared[page] = self.sweep.unswept.contains(&page);
    }

    /// Tells whether no page is left to sweep.
    pub(super) fn sweep(&mut self, fuel: &mut isize) -> bool {
        while *fuel > 0
            && let Some(page) = self.sweep.unswept.next()
        {
            let is_spared = std::mem::take(&mut self.pages.is_spared[page]);
            *fuel -= match self.pages.pool.kinds[page] {
                NO_OBJECTS => 1,
                _ if is_spared => 1,
                kind => {
                    if kind != RUN_TAIL {
                        self.sweep_page(page, kind);
                    }
                    self.marker.marks.clear_page(page);
                    WORK_PER_PAGE
                }
            };
        }
        self.sweep.unswept.is_empty()
    }

    fn sweep_page(&mut self, page: usize, kind: u8) {
        let (size, marks) = (self.room_at(page * PAGE), &self.marker.marks);
        let blocks = if size < LARGE_VALUE {
            marks.count_in_page(page)
        } else {
            // The barrier also sets bits inside such blocks.
            (0..(PAGE / size).max(1)).filter(|slot| marks.get(page * PAGE + slot * size)).count()
        };
        self.sweep.found.visited += blocks;
        self.sweep.found.bytes += blocks * size;
        self.taken -= size.max(PAGE) - blocks * size;
        if blocks == 0 {
            self.pages.release(page);
        } else if kind != RUN_HEAD && (blocks + 1) * size <= PAGE {
            if cfg!(zonal_asan) {
                let dead =
                    (0..PAGE / size).map(|slot| page * PAGE + slot * size).filter(|&slot| !marks.get(slot));
                dead.map(|slot| self.pages.base() + slot).for_each(|slot| poison(slot..slot + size));
            }
            self.pages.occupied.copy_page(page, marks);
            self.offer_page(page, kind);
        }
    }

    /// What the finished sweep found, less the blocks that were kept only because they were new.
    pub(super) fn survivors(&mut self) -> Survivors {
        let (found, new) = (self.sweep.found, std::mem::take(&mut self.allocated_marked));
        Survivors {
            visited: found.visited.saturating_sub(new.visited) + self.roots.len() + self.hosts.len(),
            bytes: found.bytes.saturating_sub(new.bytes).saturating_add(self.hosts.cost()),
        }
    }
}
