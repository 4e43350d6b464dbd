//! The kernel for x86-64 processors that have AVX2.

use std::arch::x86_64::*;

use super::{Kernel, Window};

/// Invariant: the processor has AVX2, BMI1, BMI2 and LZCNT.
#[derive(Clone, Copy)]
pub(super) struct Avx2(());

impl Avx2 {
    #[inline]
    pub(super) fn detect() -> Option<Avx2> {
        let has_bits = is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
            && is_x86_feature_detected!("lzcnt");
        (has_bits && is_x86_feature_detected!("avx2")).then_some(Avx2(()))
    }

    #[inline(always)]
    fn load(self, window: &Window) -> __m256i {
        // SAFETY: `self` shows that the processor has AVX2, and a window has the 32 bytes that are read.
        unsafe { _mm256_loadu_si256(window.as_ptr().cast()) }
    }

    /// A bit for each byte of `found`, and for each of `bytes` that is in `set`.
    #[inline(always)]
    fn with_members<const N: usize>(self, mut found: __m256i, bytes: __m256i, set: [u8; N]) -> u32 {
        // SAFETY: `self` shows that the processor has AVX2.
        unsafe {
            for member in set {
                found = _mm256_or_si256(found, _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(member as i8)));
            }
            _mm256_movemask_epi8(found) as u32
        }
    }
}

impl Kernel for Avx2 {
    #[inline(always)]
    fn equal(self, a: &Window, b: &Window) -> u32 {
        // SAFETY: `self` shows that the processor has AVX2.
        unsafe { _mm256_movemask_epi8(_mm256_cmpeq_epi8(self.load(a), self.load(b))) as u32 }
    }

    #[inline(always)]
    fn among<const N: usize>(self, window: &Window, set: [u8; N]) -> u32 {
        // SAFETY: `self` shows that the processor has AVX2.
        self.with_members(unsafe { _mm256_setzero_si256() }, self.load(window), set)
    }

    #[inline(always)]
    fn controls_or<const N: usize>(self, window: &Window, set: [u8; N]) -> u32 {
        let bytes = self.load(window);
        // SAFETY: `self` shows that the processor has AVX2.
        let controls = unsafe { _mm256_cmpeq_epi8(_mm256_min_epu8(bytes, _mm256_set1_epi8(0x1f)), bytes) };
        self.with_members(controls, bytes, set)
    }

    #[inline(always)]
    fn digits(self, bytes: &[u8; 16]) -> (u64, usize) {
        /// From position `count` on, the order that moves that many bytes to the end, after zeros.
        static TO_THE_END: [[u8; 16]; 2] =
            [[0x80; 16], [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15]];
        // SAFETY: `self` shows that the processor has AVX2, and each load is from 16 bytes.
        unsafe {
            let values = _mm_sub_epi8(_mm_loadu_si128(bytes.as_ptr().cast()), _mm_set1_epi8(b'0' as i8));
            let others =
                _mm_movemask_epi8(_mm_adds_epu8(values, _mm_set1_epi8(0x80u8.wrapping_sub(10) as i8)));
            let count = (others | 1 << 16).trailing_zeros() as usize;
            let order = _mm_loadu_si128(TO_THE_END.as_flattened()[count..count + 16].as_ptr().cast());
            // Neighbours are joined three times, which leaves two numbers of eight digits.
            let pairs = _mm_maddubs_epi16(_mm_shuffle_epi8(values, order), _mm_set1_epi16(1 << 8 | 10));
            let quads = _mm_madd_epi16(pairs, _mm_set1_epi32(1 << 16 | 100));
            let eights = _mm_madd_epi16(_mm_packus_epi32(quads, quads), _mm_set1_epi32(1 << 16 | 10_000));
            let both = _mm_cvtsi128_si64(eights) as u64;
            ((both & 0xffff_ffff) * 100_000_000 + (both >> 32), count)
        }
    }

    #[inline(always)]
    fn apart<R>(self, work: impl FnOnce() -> R) -> R {
        #[target_feature(enable = "avx2,bmi1,bmi2,lzcnt")]
        #[inline(never)]
        fn enabled<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        // SAFETY: `self` shows that the processor has these features.
        unsafe { enabled(work) }
    }
}
