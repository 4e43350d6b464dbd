//! Validating strings. Neighbouring short ones are checked for UTF-8 in one run.

use core::slice;

use super::{Rejected, Validator};
use crate::raw::blocks::text::{longest_inline, short_size};
use crate::raw::model::codec::{LONG_HEADER, SHORT_HEADER, bytes_for};
use crate::raw::{Region, pointer, read_word, target};

const HIGH_BITS: u64 = 0x8080_8080_8080_8080;

/// Whether no byte has its high bit set. Reads overlap, which spares the loop a remainder.
#[cfg_attr(not(debug_assertions), inline(always))]
fn is_ascii(words: &[u64]) -> bool {
    let all = match (words.last_chunk::<4>(), words) {
        (Some(&last), _) => words
            .as_chunks::<4>()
            .0
            .iter()
            .fold(last, |all, chunk| [0, 1, 2, 3].map(|at| all[at] | chunk[at])),
        (None, [first, .., last] | [first @ last]) => [*first, words[words.len() / 2], *last, 0],
        (None, []) => [0; 4],
    };
    (all[0] | all[1] | all[2] | all[3]) & HIGH_BITS == 0
}

impl<D: Region> Validator<D> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) unsafe fn claim_text(&mut self, slot: *mut u8, tag: u64) -> Result<(), Rejected> {
        // SAFETY: the slot lies in a claimed block; a block's first word is read once it is known to exist, and
        // its last once its size is known to fit.
        unsafe {
            let word = read_word::<D>(slot);
            if word & 1 != 0 {
                let too_long = 0xff & !(2 * longest_inline::<D>() as u64 + 1);
                return if word & (HIGH_BITS | too_long) == 0 {
                    Ok(())
                } else {
                    self.unusual_text(word, slot, tag)
                };
            }
            // The block is read before it is compared with the cursor. Otherwise the compiler reads it through
            // the cursor, and each string waits for the length of the one before.
            let block = target::<D>(word, slot, tag);
            if block.addr().wrapping_sub(self.start) >= self.end - self.start {
                return self.unusual_text(word, slot, tag);
            }
            let size = short_size(block);
            if size == 0 || size >= 128 * 8 || size > self.end - block.addr() {
                return self.unusual_text(word, slot, tag);
            }
            let padding = usize::from(block.add(1).read()).wrapping_sub(SHORT_HEADER);
            let last = block.add(size - 8).cast::<u64>().read_unaligned();
            // A one-word block that claimed 7 bytes of padding fails too, on its own header.
            let is_padded = padding < 8 && last >> 1 >> (63 - 8 * padding) == 0;
            if !is_padded || block.addr() != self.cursor {
                return self.unusual_text(word, slot, tag);
            }
            self.cursor = block.addr() + size;
            self.land_from(slot, tag, block).map(drop)
        }
    }

    /// Checks the run of short strings behind the cursor. Their headers and padding are ASCII, so the run is
    /// UTF-8 exactly if each string is.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn check_text(&mut self) -> Result<(), Rejected> {
        let (start, len) = (self.unchecked_text, self.cursor - self.unchecked_text);
        // SAFETY: these are claimed, aligned bytes of the body.
        unsafe {
            if len == 0 || (len <= 1024 && is_ascii(slice::from_raw_parts(pointer(start).cast(), len / 8))) {
                return Ok(());
            }
            self.check_utf8(start, len)
        }
    }

    #[inline(never)]
    unsafe fn check_utf8(&mut self, start: usize, len: usize) -> Result<(), Rejected> {
        // SAFETY: the caller vouches that these are bytes of the body.
        match simdutf8::compat::from_utf8(unsafe { slice::from_raw_parts(pointer(start), len) }) {
            Ok(_) => Ok(()),
            Err(error) => Err(self.fail(start + error.valid_up_to(), "text that is not UTF-8")),
        }
    }

    /// Checks a string that is neither inline ASCII nor a sound short block. One call for all such keeps each type's
    /// walk small.
    #[inline(never)]
    fn unusual_text(&mut self, word: u64, slot: *mut u8, tag: u64) -> Result<(), Rejected> {
        if word & 1 != 0 {
            let len = usize::from(word as u8 >> 1);
            self.ensure(len <= longest_inline::<D>(), slot.addr(), "inline text that is too long")?;
            // SAFETY: the text lies within the word.
            return unsafe { self.check_utf8(slot.addr() + 1, len) };
        }
        let is_inside = (self.start..self.end).contains(&target::<D>(word, slot, tag).addr());
        self.ensure(is_inside, slot.addr(), "a pointer that leads outside")?;
        let block = self.expect_next(word, slot, tag)?;
        // SAFETY: the header exists, and the text is claimed before it is read.
        unsafe {
            let size = short_size(block);
            let is_short = (1..128 * 8).contains(&size) && size <= self.end - block.addr();
            self.ensure(!is_short, slot.addr(), "text that is not padded with zeros")?;
            let header = block.cast::<u64>().read();
            let len = usize::try_from(header >> 16).unwrap_or(usize::MAX);
            self.ensure(header as u16 == 0, block.addr(), "text with an impossible length")?;
            self.claim(bytes_for(LONG_HEADER, 1, len))?;
            self.land_from(slot, tag, block)?;
            self.check_utf8(block.addr() + LONG_HEADER, len)
        }
    }
}
