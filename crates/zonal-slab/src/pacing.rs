//! Decides when a slab zone's next collection falls due. A mistake here costs time or memory, and never data.
//!
//! The program may allocate in proportion to the last collection's work, which keeps the total work linear. After
//! marking a million small blocks it may allocate 20 MB; after marking a thousand, the least, which is 8 MiB.

const LEAST_HEADROOM: usize = 8 << 20;
/// Bytes that may be allocated for each block that the last collection marked.
const HEADROOM_PER_BLOCK: usize = 20;

#[derive(Debug)]
pub(crate) struct Pacing {
    /// Whether the next edit starts with a collection.
    pub(crate) due: bool,
    /// The user's setting, which replaces `earned`.
    headroom: Option<usize>,
    /// The bytes that the last collection's work allows, and the bytes allocated since.
    earned: usize,
    allocated: usize,
    /// A collection also falls due when more pages than this are in use.
    page_allowance: usize,
}

/// What a collection left.
#[derive(Default)]
pub(crate) struct Survivors {
    /// The blocks and the roots that it had to look at.
    pub(crate) visited: usize,
    pub(crate) bytes: usize,
    pub(crate) pages: usize,
}

impl Pacing {
    /// The pacing of a heap of at most `page_limit` pages, which has just been collected or made.
    ///
    /// An edit cannot collect, so each one starts with at least half of the pages that are free now.
    pub(crate) fn new(headroom: Option<usize>, survivors: &Survivors, page_limit: usize) -> Self {
        Self {
            due: headroom == Some(0),
            headroom,
            earned: (survivors.visited * HEADROOM_PER_BLOCK).max(survivors.bytes / 4).max(LEAST_HEADROOM),
            allocated: 0,
            page_allowance: survivors.pages + page_limit.saturating_sub(survivors.pages) / 2,
        }
    }

    pub(crate) fn headroom(&self) -> Option<usize> {
        self.headroom
    }

    pub(crate) fn set_headroom(&mut self, headroom: Option<usize>) {
        self.headroom = headroom;
        self.due |= self.allocated >= self.allowance();
    }

    /// The bytes that may be allocated between two collections.
    pub(crate) fn allowance(&self) -> usize {
        self.headroom.unwrap_or(self.earned)
    }

    /// The bytes allocated since the last collection.
    pub(crate) fn allocated(&self) -> usize {
        self.allocated
    }

    /// Counts an allocation, after which `pages` are in use.
    pub(crate) fn charge(&mut self, bytes: usize, pages: usize) {
        self.allocated = self.allocated.saturating_add(bytes);
        self.due |= self.allocated >= self.allowance() || pages > self.page_allowance;
    }

    /// Counts bytes that were freed without a collection.
    pub(crate) fn refund(&mut self, bytes: usize) {
        self.allocated = self.allocated.saturating_sub(bytes);
    }
}
