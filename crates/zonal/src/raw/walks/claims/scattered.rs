//! What a check keeps only for a body in scattered order.

use alloc::vec::Vec;
use core::ops::Range;

use crate::PlaceError;

pub(super) struct Scattered {
    /// Where the open run starts.
    pub(super) run_start: usize,
    /// A bit for each 8 bytes of the body, set for those that are reserved or lie in a closed run.
    marks: Vec<u64>,
    /// The numbers of the shared objects, in the order in which they were met.
    pub(super) queue: Vec<usize>,
}

impl Scattered {
    /// For a body of `len` bytes.
    pub(super) fn new(len: usize, reserved: Range<usize>) -> Result<Scattered, PlaceError> {
        let (mut marks, words) = (Vec::new(), len.div_ceil(8 * 64));
        marks.try_reserve_exact(words)?;
        marks.resize(words, 0);
        let mut scattered = Scattered { run_start: 0, marks, queue: Vec::new() };
        if !reserved.is_empty() {
            scattered.mark(reserved.start / 8..reserved.end.min(len).div_ceil(8));
        }
        Ok(scattered)
    }

    /// Marks the open run, which ends at `end`. Returns the offset of a byte that was marked before, if there is one.
    pub(super) fn mark_run(&mut self, end: usize) -> Option<usize> {
        self.mark(self.run_start / 8..end / 8).map(|bit| bit * 8)
    }

    /// Sets these bits, unless it finds one set, which it returns.
    fn mark(&mut self, Range { mut start, end }: Range<usize>) -> Option<usize> {
        while start < end {
            let count = (end - start).min(64 - start % 64);
            let (word, mask) = (&mut self.marks[start / 64], u64::MAX >> (64 - count) << (start % 64));
            if *word & mask != 0 {
                return Some(start / 64 * 64 + (*word & mask).trailing_zeros() as usize);
            }
            *word |= mask;
            start += count;
        }
        None
    }
}
