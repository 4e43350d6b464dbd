//! The old bytes that a transaction has changed, so that it can be undone.
//!
//! Memory is cut into *lines* of 64 bytes. The first time that a byte is announced, it is saved in the entry for
//! its line; later it is skipped. So a journal grows with the bytes that were touched, however often they were, and
//! lines can be put back in any order. Only announced bytes are read: their neighbours may be borrowed, or poisoned.

use core::mem::MaybeUninit;
use core::ops::Range;

use crate::PlaceError;
use crate::raw::pointer;

const LINE: usize = 64;

struct Line {
    /// Bit `n` is set if byte `n` is saved.
    saved: u64,
    bytes: [MaybeUninit<u8>; LINE],
}

/// The ranges of the bits that are set: `0b0110_0001` gives `0..1` and `5..7`.
fn ranges_of(mut bits: u64) -> impl Iterator<Item = Range<usize>> {
    core::iter::from_fn(move || {
        let start = bits.trailing_zeros() as usize;
        let range = start..start + bits.checked_shr(start as u32)?.trailing_ones() as usize;
        bits &= !bits_of(&range);
        Some(range)
    })
}

/// The bits of a range that is not empty.
fn bits_of(range: &Range<usize>) -> u64 {
    u64::MAX >> (LINE - range.len()) << range.start
}

#[derive(Default)]
pub(crate) struct Journal {
    /// By the address of the line.
    lines: hashbrown::HashMap<usize, Line>,
}

impl Journal {
    /// Saves those of the bytes at these addresses that it does not have yet, and returns whether there were any.
    ///
    /// # Safety
    ///
    /// The bytes lie in one live block, and nothing borrows them mutably.
    pub(crate) unsafe fn save(&mut self, addresses: Range<usize>) -> Result<bool, PlaceError> {
        let (mut next, mut saved_any) = (addresses.start, false);
        while next < addresses.end {
            let start = next - next % LINE;
            let wanted = next - start..(addresses.end - start).min(LINE);
            next = start + wanted.end;
            self.lines.try_reserve(1).map_err(|_| PlaceError::OutOfMemory)?;
            let line =
                self.lines.entry(start).or_insert(Line { saved: 0, bytes: [MaybeUninit::uninit(); LINE] });
            for part in ranges_of(bits_of(&wanted) & !line.saved) {
                // SAFETY: the part is among the caller's bytes, and a copy of bytes may take uninitialized ones.
                unsafe {
                    pointer(start + part.start)
                        .copy_to_nonoverlapping(line.bytes[part.clone()].as_mut_ptr().cast(), part.len());
                }
                saved_any = true;
            }
            line.saved |= bits_of(&wanted);
        }
        Ok(saved_any)
    }

    /// Puts every saved byte back.
    ///
    /// # Safety
    ///
    /// The blocks that they were saved from are still allocated, and nothing borrows them.
    pub(crate) unsafe fn restore(&self) {
        for (start, line) in &self.lines {
            for part in ranges_of(line.saved) {
                // SAFETY: these bytes were read from there, and the caller vouches that they may be written.
                unsafe {
                    pointer(start + part.start)
                        .copy_from_nonoverlapping(line.bytes[part.clone()].as_ptr().cast(), part.len());
                }
            }
        }
    }
}
