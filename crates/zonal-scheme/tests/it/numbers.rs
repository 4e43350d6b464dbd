//! Large integers, bits and random numbers. `tests/language/host/exact.scm` has those that Guile checks.

use zonal_scheme::ir::Fault;
use zonal_scheme::{ErrorKind, Machine, Options, Scheme, Value};

use crate::{outcome, printed};

#[test]
fn integers_around_a_machine_word_agree_with_i128() {
    let mut scheme = Scheme::new(&Options::default()).unwrap();
    let operations = "(define (all a b n)
        (list (+ a b) (- a b) (quotient a b) (remainder a b) (bitwise-and a b) (bitwise-ior a b) (bitwise-xor a b)
              (arithmetic-shift a n) (bit-count a) (integer-length a) (if (< a b) 1 0)))";
    scheme.eval(operations).unwrap();
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..2_000 {
        let [a, b] = [(); 2].map(|()| {
            let edge = [1, -1][random.usize(..2)] << random.u32(60..68);
            if random.bool() { edge + random.i128(-2..3) } else { random.i128(..) >> random.u32(50..120) | 1 }
        });
        let (count, unsigned) = (random.i32(-90..40), if a < 0 { !a } else { a });
        let shifted = if count < 0 { a >> -count } else { a << count };
        let (ones, length) = (unsigned.count_ones().into(), (128 - unsigned.leading_zeros()).into());
        let expected =
            [a + b, a - b, a / b, a % b, a & b, a | b, a ^ b, shifted, ones, length, (a < b).into()];
        let value = |n: i128| {
            n.try_into().map_or_else(|_| Value::Big(n.to_string().parse().unwrap()), Value::Integer)
        };
        let results = scheme.call("all", &[value(a), value(b), count.into()]).unwrap();
        assert_eq!(results, Value::List(expected.map(value).into()), "{a} {b} {count}");
    }
}

#[test]
fn large_numbers_are_collected() {
    let text = "(do ((n 0 (+ n 1)) (x 1/3 (/ (* (expt 7 3000) x) (expt 7 3000)))) ((= n 2000) (write x)))";
    assert_eq!(
        outcome(&Options { heap: Some(200 << 10), ..Options::default() }, text),
        (Ok(0), "1/3".to_owned())
    );
}

#[test]
fn what_is_too_large_is_refused_at_once() {
    for (text, fault) in [
        ("(expt 3 (expt 10 12))", Fault::Overflow),
        ("(expt 1/2 (- (expt 10 30)))", Fault::Overflow),
        ("(arithmetic-shift 1 (expt 10 30))", Fault::Overflow),
        ("(string->number \"#e1e999999999\")", Fault::OutOfRange),
        ("(vector-ref #(1) (expt 2 64))", Fault::OutOfRange),
        ("(exact +inf.0)", Fault::OutOfRange),
        ("(quotient 1/2 1)", Fault::NotInteger),
        ("(bitwise-and 1 1.0)", Fault::NotInteger),
        ("(expt 0 -1)", Fault::DivisionByZero),
    ] {
        assert_eq!(
            outcome(&Options::default(), text).0.unwrap_err().kind(),
            ErrorKind::Fault(fault),
            "{text}"
        );
    }
    let limited = Options { steps: Some(100_000), ..Options::default() };
    let squaring = outcome(&limited, "(let loop ((n 3)) (loop (* n n)))");
    assert_eq!(squaring.0.unwrap_err().kind(), ErrorKind::StepLimit);
}

#[test]
fn bits_and_random_numbers_are_the_same_on_every_machine() {
    for machine in [Machine::Host, Machine::Small] {
        assert_eq!(printed(machine, include_str!("../srfi/bits.scm")), "ok");
        assert_eq!(printed(machine, include_str!("../srfi/random.scm")), "ok");
    }
    let text = "(write (map random-integer '(1 2 6 1000 32362 32363 32767)))";
    assert_eq!(printed(Machine::Host, text), printed(Machine::Small, text));
}

#[test]
fn random_numbers_fill_their_range() {
    let text = "(define (share chosen?) (do ((n 0 (+ n 1)) (hits 0 (if (chosen?) (+ hits 1) hits))) ((= n 2000) hits)))
        (define (fresh) (let ((source (make-random-source)))
                          (random-source-randomize! source)
                          ((random-source-make-integers source) (expt 10 20))))
        (write (list (< 420 (share (lambda () (< 0 (random-real) 0.25))) 580)
                     (< 420 (share (lambda () (>= (random-integer (expt 10 40)) (* 75 (expt 10 38))))) 580)
                     (= (fresh) (fresh))))";
    assert_eq!(printed(Machine::Host, text), "(#t #t #f)");
}
