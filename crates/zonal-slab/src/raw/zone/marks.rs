//! A bit for each granule of the heap. A collection sets the bit of the first granule of each block that it reaches.

use super::{GRANULE, PAGE};

const WORDS_PER_PAGE: usize = PAGE / GRANULE / 64;

/// Offsets are bytes from the heap's start.
#[derive(Debug, Default)]
pub(super) struct Marks(Vec<u64>);

impl Marks {
    /// Covers `pages`, with new bits clear. False if there is no memory for them.
    #[must_use]
    pub(super) fn cover(&mut self, pages: usize) -> bool {
        let words = pages * WORDS_PER_PAGE;
        let granted = self.0.try_reserve(words.saturating_sub(self.0.len())).is_ok();
        if granted {
            self.0.resize(words, 0);
            self.0.shrink_to(4 * words);
        }
        granted
    }

    pub(super) fn clear_page(&mut self, page: usize) {
        self.0[page * WORDS_PER_PAGE..][..WORDS_PER_PAGE].fill(0);
    }

    #[inline(always)]
    pub(super) fn get(&self, offset: usize) -> bool {
        self.0[offset / GRANULE / 64] >> (offset / GRANULE % 64) & 1 != 0
    }

    /// Sets a bit, and says whether it was clear.
    #[inline(always)]
    pub(super) fn insert(&mut self, offset: usize) -> bool {
        let (word, bit) = (&mut self.0[offset / GRANULE / 64], 1 << (offset / GRANULE % 64));
        let new = *word & bit == 0;
        if new {
            *word |= bit;
        }
        new
    }

    pub(super) fn count_in_page(&self, page: usize) -> usize {
        let words = &self.0[page * WORDS_PER_PAGE..][..WORDS_PER_PAGE];
        // Most pages are empty, and not every x86-64 counts bits in one instruction.
        if words.iter().fold(0, |all, word| all | word) == 0 {
            return 0;
        }
        words.iter().map(|word| word.count_ones() as usize).sum()
    }

    pub(super) fn into_words(self) -> Vec<u64> {
        self.0
    }

    pub(super) fn bytes(&self) -> usize {
        size_of_val(self.0.as_slice())
    }
}
