//! A bit for each granule of the heap. A collection sets the bit of the first granule of each block that it reaches.

use super::{GRANULE, PAGE};

const WORDS_PER_PAGE: usize = PAGE / GRANULE / 64;

/// Offsets are bytes from the heap's start.
#[derive(Clone, Debug, Default)]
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

    pub(super) fn copy_page(&mut self, page: usize, from: &Marks) {
        let words = page * WORDS_PER_PAGE..(page + 1) * WORDS_PER_PAGE;
        self.0[words.clone()].copy_from_slice(&from.0[words]);
    }

    /// Sets the bits of some slots of `size` bytes: bit `n` of `slots` stands for the `n`th from the offset `first`.
    pub(super) fn insert_slots(&mut self, first: usize, size: usize, mut slots: u64) {
        // Bits are gathered in a register, since each write to a word would wait for the one before.
        let (mut word, mut bits) = (first / GRANULE / 64, 0);
        while slots != 0 {
            let granule = (first + slots.trailing_zeros() as usize * size) / GRANULE;
            if granule / 64 != word {
                self.0[word] |= bits;
                (word, bits) = (granule / 64, 0);
            }
            bits |= 1 << (granule % 64);
            slots &= slots - 1;
        }
        self.0[word] |= bits;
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
