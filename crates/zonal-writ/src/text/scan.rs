//! Searches through text, 16 bytes at a time.

use wide::u8x16;

/// A bit for each quote, backslash or control character.
#[inline(always)]
fn specials(chunk: [u8; 16]) -> u32 {
    let bytes = u8x16::from(chunk);
    let controls = bytes.min(u8x16::splat(0x1f)).simd_eq(bytes);
    (controls | bytes.simd_eq(u8x16::splat(b'"')) | bytes.simd_eq(u8x16::splat(b'\\'))).to_bitmask()
}

/// The first position from `at` on of a byte that a JSON string must escape, or else the end.
#[inline(always)]
pub(super) fn next_special(bytes: &[u8], mut at: usize) -> usize {
    while let Some(&chunk) = bytes[at..].first_chunk() {
        let found = specials(chunk);
        if found != 0 {
            return at + found.trailing_zeros() as usize;
        }
        at += 16;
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
pub(super) fn skip_space(bytes: &[u8], mut at: usize) -> usize {
    while let Some(&chunk) = bytes[at..].first_chunk::<16>() {
        let is = |space: u8| u8x16::from(chunk).simd_eq(u8x16::splat(space));
        let run = (is(b' ') | is(b'\n') | is(b'\r') | is(b'\t')).to_bitmask().trailing_ones() as usize;
        if run < 16 {
            return at + run;
        }
        at += 16;
    }
    at + bytes[at..].iter().take_while(|&&byte| is_space(byte)).count()
}
