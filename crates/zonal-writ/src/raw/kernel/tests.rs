//! Each kernel against a plain loop.

use super::*;

struct Answers<'a>(&'a Window, &'a Window, [u8; 3]);

impl Scan for Answers<'_> {
    type Outcome = [u32; 3];

    fn run(self, kernel: impl Kernel) -> [u32; 3] {
        let Answers(a, b, set) = self;
        [kernel.equal(a, b), kernel.among(a, set), kernel.controls_or(a, set)]
    }
}

struct Digits<'a>(&'a [u8; 16]);

impl Scan for Digits<'_> {
    type Outcome = (u64, usize);

    fn run(self, kernel: impl Kernel) -> (u64, usize) {
        kernel.digits(self.0)
    }
}

#[test]
fn every_kernel_reads_digits_up_to_any_other_byte() {
    let mut rng = fastrand::Rng::with_seed(2);
    for (count, other) in (0..=16).flat_map(|count| (0..=u8::MAX).map(move |other| (count, other))) {
        let mut bytes = Box::new([other; 16]);
        bytes[..count].fill_with(|| rng.u8(b'0'..=b'9'));
        bytes.iter_mut().skip(count + 1).for_each(|byte| *byte = rng.u8(..));
        let digits = bytes.iter().take_while(|byte| byte.is_ascii_digit());
        let expected =
            digits.fold((0, 0), |(value, len), digit| (10 * value + u64::from(digit - b'0'), len + 1));
        assert_eq!((Digits(&bytes).run(Portable), with_best_kernel(Digits(&bytes))), (expected, expected));
    }
}

#[test]
fn every_kernel_answers_as_a_loop_over_the_bytes_does() {
    let mut rng = fastrand::Rng::with_seed(1);
    for round in 0..2000 {
        let set = [rng.u8(..), rng.u8(..), b'"'];
        let mut byte = || if rng.bool() { set[rng.usize(..3)] } else { rng.u8(..) };
        // Each window ends where its allocation does, at any alignment, so a sanitizer sees a read past it.
        let [a, b] =
            [round % 33, round % 7].map(|skip| (0..skip + WINDOW).map(|_| byte()).collect::<Box<_>>());
        let (a, b): (&Window, &Window) = (a.last_chunk().unwrap(), b.last_chunk().unwrap());
        let bits = |holds: &dyn Fn(usize) -> bool| (0..WINDOW).map(|at| u32::from(holds(at)) << at).sum();
        let expected: [u32; 3] = [
            bits(&|at| a[at] == b[at]),
            bits(&|at| set.contains(&a[at])),
            bits(&|at| a[at] < b' ' || set.contains(&a[at])),
        ];
        assert_eq!(Answers(a, b, set).run(Portable), expected);
        assert_eq!(with_best_kernel(Answers(a, b, set)), expected);
    }
}
