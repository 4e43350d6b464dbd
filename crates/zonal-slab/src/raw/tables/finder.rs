//! Finds the lowest run of free pages, without passing the same short runs for every request.

use std::ops::Range;

use super::Pool;

/// Requests for more pages than this start where those for this many do.
const LENGTHS: usize = 16;

/// No `n + 1` consecutive free pages start below entry `n`.
#[derive(Clone, Debug, Default)]
pub(crate) struct Finder([usize; LENGTHS]);

impl Finder {
    /// The lowest of `pages` that starts `count` free pages.
    pub(crate) fn find(
        &mut self,
        pool: &Pool<impl AsRef<[u8]>>,
        pages: Range<usize>,
        count: usize,
    ) -> Option<usize> {
        let length = count.min(LENGTHS);
        let from = &mut self.0[length - 1];
        let found = pool.find(pages.start.max(*from)..pages.end, length);
        // The pages may be extended, and a run that is too short at their end then goes on.
        *from = found.unwrap_or(pages.end.saturating_sub(length));
        found.and_then(|page| pool.find(page..pages.end, count))
    }

    /// Notes that pages from `page` on have become free.
    pub(crate) fn freed(&mut self, page: usize) {
        (0..LENGTHS).for_each(|below| self.0[below] = self.0[below].min(page.saturating_sub(below)));
    }
}
