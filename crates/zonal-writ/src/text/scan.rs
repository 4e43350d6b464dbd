//! Searches through text, many bytes at a time.

use wide::u8x16;

use crate::raw::{Kernel, WINDOW};

/// A bit for each quote, backslash or control character.
#[inline(always)]
fn specials(chunk: [u8; 16]) -> u32 {
    let bytes = u8x16::from(chunk);
    let controls = bytes.min(u8x16::splat(0x1f)).simd_eq(bytes);
    (controls | bytes.simd_eq(u8x16::splat(b'"')) | bytes.simd_eq(u8x16::splat(b'\\'))).to_bitmask()
}

/// The first position from `at` on of a byte that a JSON string must escape, or else the end.
#[inline(always)]
pub(super) fn next_special(kernel: impl Kernel, bytes: &[u8], mut at: usize) -> usize {
    while let Some(window) = bytes[at..].first_chunk() {
        let found = kernel.controls_or(window, [b'"', b'\\']);
        if found != 0 {
            return at + found.trailing_zeros() as usize;
        }
        at += WINDOW;
    }
    at + bytes[at..].iter().take_while(|byte| !matches!(byte, ..0x20 | b'"' | b'\\')).count()
}

/// Whether a JSON string needs no escape for `bytes`. Overlapping reads cover the end.
#[inline(always)]
pub(super) fn is_plain(bytes: &[u8]) -> bool {
    let joined = |low: u64, high: u64| specials((u128::from(high) << 64 | u128::from(low)).to_le_bytes());
    if let Some(&last) = bytes.last_chunk() {
        bytes.as_chunks().0.iter().fold(specials(last), |found, &chunk| found | specials(chunk)) == 0
    } else if let (Some(&low), Some(&high)) = (bytes.first_chunk(), bytes.last_chunk()) {
        joined(u64::from_le_bytes(low), u64::from_le_bytes(high)) == 0
    } else {
        joined(zonal::raw::little_endian(bytes), 0).trailing_zeros() as usize == bytes.len()
    }
}

#[inline(always)]
pub(super) fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\n' | b'\r' | b'\t')
}

/// The first position from `at` on that is not white space, or else the end.
#[inline(always)]
pub(super) fn skip_space(kernel: impl Kernel, bytes: &[u8], mut at: usize) -> usize {
    while let Some(window) = bytes[at..].first_chunk() {
        let others = !kernel.among(window, *b" \n\r\t");
        if others != 0 {
            return at + others.trailing_zeros() as usize;
        }
        at += WINDOW;
    }
    at + bytes[at..].iter().take_while(|&&byte| is_space(byte)).count()
}
