//! Says what is wrong with a pool of pages: that its tables are damaged, or why it has no room.

use std::ops::Range;

use crate::error::{AllocError, Corruption, require};
use crate::raw::{Classes, NO_OBJECTS, Pool, RUN_HEAD, RUN_TAIL};

impl<Bytes: AsRef<[u8]>> Pool<Bytes> {
    /// Checks that the two tables agree about `pages`, and make sense.
    pub(crate) fn verify(
        &self,
        pages: Range<usize>,
        page_size: usize,
        classes: &Classes,
    ) -> Result<(), Corruption> {
        let mut previous = NO_OBJECTS;
        for page in pages {
            let (kind, address) = (self.kinds.as_ref()[page], page * page_size);
            let agree = self.is_free(page) == (kind == NO_OBJECTS);
            require(agree, address, "the free bitmap and the page table disagree")?;
            let known = matches!(kind, NO_OBJECTS | RUN_HEAD | RUN_TAIL) || classes.all().contains(&kind);
            require(known, address, "the page table names a class that does not exist")?;
            let headed = kind != RUN_TAIL || matches!(previous, RUN_HEAD | RUN_TAIL);
            require(headed, address, "a run has no first page")?;
            previous = kind;
        }
        Ok(())
    }

    /// Says why `pages` have no room for `requested` bytes.
    pub(crate) fn shortage(&self, pages: Range<usize>, page_size: usize, requested: usize) -> AllocError {
        let runs = || self.free_runs(pages.clone()).map(|run| run.len() * page_size);
        let (free, longest_run) = (runs().sum(), runs().max().unwrap_or(0));
        if free < requested || longest_run >= requested {
            AllocError::Full { requested }
        } else {
            AllocError::Fragmented { requested, free, longest_run }
        }
    }
}
