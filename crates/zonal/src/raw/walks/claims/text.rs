//! Claims strings. They are most of most images, so the usual ones cost no call, and neighbouring short blocks are
//! checked for UTF-8 together.

use super::{Claimed, Claims};
use crate::format::codec::{Filling, LONG_HEADER, ShortText, inline_len};

const HIGH_BITS: u64 = 0x8080_8080_8080_8080;

/// The bits that are set in any of the words. Reads overlap, so a few words take no branch, and many no remainder.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(in crate::raw::walks) fn union_of(words: &[[u8; 8]]) -> u64 {
    let (len, bits) = (words.len(), u64::from_le_bytes);
    if (1..=4).contains(&len) {
        return bits(words[0]) | bits(words[(len - 1) & 1]) | bits(words[len / 2]) | bits(words[len - 1]);
    }
    union_of_many(words)
}

/// For none, or at least four.
#[inline]
fn union_of_many(words: &[[u8; 8]]) -> u64 {
    let bits = u64::from_le_bytes;
    let four = |&[a, b, c, d]: &[[u8; 8]; 4]| [bits(a), bits(b), bits(c), bits(d)];
    let mut all = words.last_chunk().map_or([0; 4], four);
    for more in words.as_chunks().0.iter().map(four) {
        all = [all[0] | more[0], all[1] | more[1], all[2] | more[2], all[3] | more[3]];
    }
    all[0] | all[1] | all[2] | all[3]
}

impl<Ty: Copy + Ord> Claims<'_, Ty> {
    /// Checks the text that an odd `word` of `word_size` bytes holds.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn inline_text(&mut self, word: u64, slot: usize, word_size: usize) -> Claimed {
        let too_long = 0xff & !(2 * word_size as u64 - 1);
        if word & (HIGH_BITS | too_long) == 0 {
            Ok(())
        } else {
            self.unusual_inline_text(word, slot, word_size)
        }
    }

    #[cold]
    #[inline(never)]
    fn unusual_inline_text(&mut self, word: u64, slot: usize, word_size: usize) -> Claimed {
        self.ensure(inline_len(word) < word_size, slot, "inline text that is too long")?;
        self.utf8(slot + 1, inline_len(word))
    }

    /// Claims the block of a string.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn text(&mut self, block: usize, slot: usize) -> Claimed {
        // The block is read before it is compared with the cursor. Otherwise the compiler reads it through the
        // cursor, and each string waits for the length of the one before.
        match self.short_text_end(block) {
            Some(end) if block == self.cursor => {
                self.cursor = end;
                Ok(())
            }
            _ => self.unusual_text(block, slot),
        }
    }

    /// Where the block ends, if it is a well-formed short one.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn short_text_end(&self, block: usize) -> Option<usize> {
        let first = block.rotate_right(3);
        let header = self.words.get(first)?;
        let last = first + ShortText::words_after_first(header[0])?;
        if !ShortText::is_padded(header[1], u64::from_le_bytes(*self.words.get(last)?)) {
            // Without this the compiler merges the test with the caller's, which takes more steps.
            core::hint::cold_path();
            return None;
        }
        Some(last * 8 + 8)
    }

    /// One call for all that is not a short block at the cursor keeps each type's walk small.
    #[cold]
    #[inline(never)]
    fn unusual_text(&mut self, block: usize, slot: usize) -> Claimed {
        self.ensure(block < self.bytes().len(), slot, "a pointer that leads outside")?;
        let header = self.seek(block, slot)?;
        if let Some(end) = self.short_text_end(block) {
            self.cursor = end;
            return Ok(());
        }
        let short = ShortText::of((header as u16).to_le_bytes());
        let fits =
            ShortText::words_after_first(header as u8).is_some() && short.size <= self.bytes().len() - block;
        self.ensure(!fits, slot, "text that is not padded with zeros")?;
        self.ensure(short.size == 0, block, "text with an impossible length")?;
        let filling = Filling::of_long_text(header);
        self.claim_room(filling, 1)?;
        self.utf8(block + LONG_HEADER, filling.len)
    }

    /// Checks the short strings behind the cursor. Their headers and padding are ASCII, so together they are UTF-8
    /// exactly if each is.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn check_short_texts(&mut self) -> Claimed {
        if self.unchecked_text == self.cursor { Ok(()) } else { self.check_run_of_texts() }
    }

    #[inline(never)]
    fn check_run_of_texts(&mut self) -> Claimed {
        let (start, len) = (self.unchecked_text, self.cursor - self.unchecked_text);
        if len <= 1024 && union_of(&self.words[start / 8..self.cursor / 8]) & HIGH_BITS == 0 {
            return Ok(());
        }
        self.utf8(start, len)
    }

    /// Checks `len` claimed bytes.
    #[inline(never)]
    pub(crate) fn utf8(&mut self, start: usize, len: usize) -> Claimed {
        match simdutf8::compat::from_utf8(&self.bytes()[start..start + len]) {
            Ok(_) => Ok(()),
            Err(error) => Err(self.fail(start + error.valid_up_to(), "text that is not UTF-8")),
        }
    }
}
