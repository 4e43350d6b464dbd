//! Looks at many bytes of text at once. A comparison gives a bit for each byte, the first byte's lowest.
//!
//! The parser is written once, over a [`Kernel`], and [`with_best_kernel`] runs it with the best that the processor
//! has. A kernel is lent whole windows, so it cannot read past the end of a text.

#[cfg(target_arch = "x86_64")]
mod avx2;
mod portable;
#[cfg(test)]
mod tests;

pub(crate) use portable::Portable;

pub(crate) const WINDOW: usize = 32;

pub(crate) type Window = [u8; WINDOW];

pub(crate) trait Kernel: Copy {
    /// The bytes that are the same in both.
    fn equal(self, a: &Window, b: &Window) -> u32;

    /// The bytes that are in `set`.
    fn among<const N: usize>(self, window: &Window, set: [u8; N]) -> u32;

    /// The bytes that are in `set`, or less than a space.
    fn controls_or<const N: usize>(self, window: &Window, set: [u8; N]) -> u32;

    /// The value and the count of the digits that `bytes` starts with.
    fn digits(self, bytes: &[u8; 16]) -> (u64, usize);

    /// Runs `work` in a function of its own, where it has all the registers and the kernel's instructions. Only what
    /// is inlined gets those, so `work` should be `#[inline(always)]`.
    fn apart<R>(self, work: impl FnOnce() -> R) -> R;
}

/// Work that can be done with any kernel.
pub(crate) trait Scan {
    type Outcome;

    /// It runs [apart](Kernel::apart).
    fn run(self, kernel: impl Kernel) -> Self::Outcome;
}

#[inline]
pub(crate) fn with_best_kernel<S: Scan>(scan: S) -> S::Outcome {
    #[cfg(target_arch = "x86_64")]
    if let Some(kernel) = avx2::Avx2::detect() {
        return kernel.apart(
            #[inline(always)]
            move || scan.run(kernel),
        );
    }
    Portable.apart(
        #[inline(always)]
        move || scan.run(Portable),
    )
}
