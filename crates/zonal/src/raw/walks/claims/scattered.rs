//! What a check keeps only for a body in scattered order.

use core::ops::Range;

use crate::PlaceError;
use crate::format::codec::{SCATTERED_BIT, shared_number};
use crate::raw::Image;

pub(super) struct Scattered {
    /// Where the open run starts.
    pub(super) run_start: usize,
    /// A bit for each 8 bytes of the body, set for those that are reserved or lie in a closed run.
    marks: Bits,
    /// A bit for each number that a shared object may have, set for those that one has.
    numbers: Bits,
}

struct Bits {
    words: Image,
    len: usize,
}

impl Bits {
    fn new(len: usize) -> Result<Bits, PlaceError> {
        Ok(Bits { words: Image::zeroed(len.div_ceil(64) * 8)?, len })
    }

    /// Sets these bits, unless it finds one set, which it returns.
    #[inline]
    fn set(&mut self, Range { mut start, end }: Range<usize>) -> Option<usize> {
        while start < end {
            let count = (end - start).min(64 - start % 64);
            let word = &mut self.words.as_chunks_mut().0[start / 64];
            let (old, mask) = (u64::from_le_bytes(*word), u64::MAX >> (64 - count) << (start % 64));
            if old & mask != 0 {
                return Some(start / 64 * 64 + (old & mask).trailing_zeros() as usize);
            }
            *word = (old | mask).to_le_bytes();
            start += count;
        }
        None
    }
}

impl Scattered {
    /// For a body of `len` bytes, whose shared objects have numbers below `shared`.
    pub(super) fn new(len: usize, shared: usize, reserved: Range<usize>) -> Result<Scattered, PlaceError> {
        let mut scattered =
            Scattered { run_start: 0, marks: Bits::new(len / 8)?, numbers: Bits::new(shared)? };
        if !reserved.is_empty() {
            scattered.marks.set(reserved.start / 8..reserved.end.min(len).div_ceil(8));
        }
        Ok(scattered)
    }

    /// Marks the open run, which ends at `end`. Returns the offset of a byte that was marked before, if there is one.
    pub(super) fn mark_run(&mut self, end: usize) -> Option<usize> {
        self.marks.set(self.run_start / 8..end / 8).map(|bit| bit * 8)
    }

    /// Whether `header` is that of a shared object with a number that no other has.
    #[inline]
    pub(super) fn take_number(&mut self, header: u64) -> bool {
        let number = shared_number(header);
        header & SCATTERED_BIT != 0
            && number < self.numbers.len
            && self.numbers.set(number..number + 1).is_none()
    }
}
