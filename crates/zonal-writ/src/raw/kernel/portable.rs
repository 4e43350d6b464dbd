//! The kernel that runs anywhere.

use wide::u8x16;

use super::{Kernel, Window};
use crate::number::{POWERS_OF_TEN, leading_digits};

/// What every processor of the target has: SSE2, NEON, or no vector instructions at all.
#[derive(Clone, Copy)]
pub(crate) struct Portable;

#[inline(always)]
fn halves(window: &Window) -> [u8x16; 2] {
    let halves = window.as_chunks::<16>().0;
    [halves[0].into(), halves[1].into()]
}

#[inline(always)]
fn bits(low: u8x16, high: u8x16) -> u32 {
    low.to_bitmask() | high.to_bitmask() << 16
}

/// `found`, and the bytes that are in `set`.
#[inline(always)]
fn with_members<const N: usize>(mut found: u8x16, bytes: u8x16, set: [u8; N]) -> u8x16 {
    for member in set {
        found |= bytes.simd_eq(u8x16::splat(member));
    }
    found
}

impl Kernel for Portable {
    #[inline(always)]
    fn equal(self, a: &Window, b: &Window) -> u32 {
        let (a, b) = (halves(a), halves(b));
        bits(a[0].simd_eq(b[0]), a[1].simd_eq(b[1]))
    }

    #[inline(always)]
    fn among<const N: usize>(self, window: &Window, set: [u8; N]) -> u32 {
        let ([low, high], none) = (halves(window), u8x16::splat(0));
        bits(with_members(none, low, set), with_members(none, high, set))
    }

    #[inline(always)]
    fn controls_or<const N: usize>(self, window: &Window, set: [u8; N]) -> u32 {
        let ([low, high], last) = (halves(window), u8x16::splat(b' ' - 1));
        bits(
            with_members(low.min(last).simd_eq(low), low, set),
            with_members(high.min(last).simd_eq(high), high, set),
        )
    }

    #[inline(always)]
    fn digits(self, bytes: &[u8; 16]) -> (u64, usize) {
        let halves = bytes.as_chunks().0;
        match leading_digits(&halves[0]) {
            (high, 8) => {
                let (low, count) = leading_digits(&halves[1]);
                (high * POWERS_OF_TEN[count] + low, 8 + count)
            }
            short => short,
        }
    }

    #[inline(never)]
    fn apart<R>(self, work: impl FnOnce() -> R) -> R {
        work()
    }
}
