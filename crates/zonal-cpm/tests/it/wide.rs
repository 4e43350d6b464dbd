//! Floats and 32-bit integers, on the Z80 and on `64k`, against the host's own arithmetic.

use std::fmt::Write;
use std::ops::Range;

use fastrand::Rng;
use zonal_cpm::{BuildOptions, Executable};
use zonal_scheme::{Console, Machine, Options, Source, Value};

use crate::agreement::as_on_cpm;
use crate::{STRESSED, WATCHED, build, generator, run, run_on, system};

fn build_wide(text: &str) -> Executable {
    let options = BuildOptions { wide: true, ..BuildOptions::default() };
    Executable::build_with(&Source::new("test.scm", text), options).unwrap_or_else(|error| panic!("{error}"))
}

fn on_64k(text: &str) -> String {
    let (console, output) = Console::captured("");
    let options = Options { machine: Machine::Small, wide: true, ..Options::default() };
    let _ = zonal_scheme::run(&Source::new("test.scm", text), &options, console);
    output.text()
}

#[track_caller]
fn assert_both_print(text: &str, expected: &str) {
    assert_eq!(on_64k(text), expected, "on 64k");
    assert_eq!(run_on(&build_wide(text), &system(), b"", WATCHED).printed(), expected, "on cpm");
}

/// `ZONAL_BATCHES=500` tries more.
fn batches(usual: u64) -> Range<u64> {
    0..std::env::var("ZONAL_BATCHES").map_or(usual, |count| count.parse().unwrap())
}

/// As Scheme writes it.
fn written(value: f32) -> String {
    Value::Float(value.to_string().parse().unwrap()).to_string()
}

/// Any float, with the special ones, short mantissas and nearby exponents made likely.
fn float(random: &mut Rng) -> f32 {
    const SPECIAL: [f32; 7] = [0.0, 1.0, f32::INFINITY, f32::NAN, f32::MAX, f32::MIN_POSITIVE, 1e-45];
    let mantissa = random.u32(..1 << 23) >> random.u32(..24) << random.u32(..24) & 0x7f_ffff;
    let magnitude = match random.u8(..8) {
        0 => SPECIAL[random.usize(..SPECIAL.len())],
        1 => f32::from_bits(random.u32(..3) << 23 | mantissa),
        2 | 3 => f32::from_bits(random.u32(..255 << 23)),
        4 => f32::from_bits(random.u32(125..129) << 23 | random.u32(..1 << 23)),
        _ => f32::from_bits(random.u32(110..160) << 23 | [mantissa, 0x7f_ffff - mantissa][random.usize(..2)]),
    };
    if random.bool() { magnitude } else { -magnitude }
}

fn integer(random: &mut Rng) -> i32 {
    let edge = [1i32, -1][random.usize(..2)] << random.u32(..32);
    if random.bool() { edge.saturating_add(random.i32(-2..3)) } else { random.i32(..) >> random.u32(..32) }
}

/// Checks that each row's operands, `a` and `b`, give the rest of the row in the expressions. A fault gives `fault`.
fn check_rows(expressions: &str, rows: impl Iterator<Item = String>) {
    let text = format!(
        "(define-syntax results (syntax-rules () ((_ form ...) (list (guard (e (#t 'fault)) form) ...))))
         (for-each (lambda (row)
                     (let* ((a (car row)) (b (cadr row)) (got (results {expressions})))
                       (unless (equal? got (cddr row)) (write row) (write got) (newline))))
                   '({}))
         (display 'checked)",
        rows.map(|row| format!("({row})")).collect::<String>()
    );
    assert_both_print(&text, "checked");
}

fn truths(truths: [bool; 3]) -> String {
    truths.map(|truth| if truth { "#t" } else { "#f" }).join(" ")
}

#[test]
fn floats_are_rounded_as_the_hosts_are() {
    for seed in batches(4) {
        let mut random = Rng::with_seed(seed);
        let rows = (0..150).map(|_| {
            let (a, b) = (float(&mut random), float(&mut random));
            let numbers =
                [a, b, a + b, a - b, a * b, a / b, a.abs().sqrt(), a.round_ties_even(), a.floor(), a.ceil()];
            format!("{} {}", numbers.map(written).join(" "), truths([a < b, a == b, a >= b]))
        });
        check_rows(
            "(+ a b) (- a b) (* a b) (/ a b) (sqrt (abs a)) (round a) (floor a) (ceiling a) (< a b) (= a b) (>= a b)",
            rows,
        );
    }
}

#[test]
fn integers_have_32_bits_and_never_wrap() {
    for seed in batches(3) {
        let mut random = Rng::with_seed(seed);
        let rows = (0..150).map(|_| {
            let (a, b) = (integer(&mut random), integer(&mut random));
            let (x, y, count) = (i128::from(a), i128::from(b), b % 40);
            let shifted = if count < 0 { x >> -count } else { x << count };
            let exact = [x, y, x + y, x - y, x * y, x & y, x | y, x ^ y, shifted].map(Some);
            let fitted = exact.into_iter().chain([x.checked_div(y), x.checked_rem(y)]).map(|result| {
                result
                    .and_then(|result| i32::try_from(result).ok())
                    .map_or("fault ".into(), |result| format!("{result} "))
            });
            fitted.collect::<String>() + &truths([a > b, a == b, a <= b])
        });
        check_rows(
            "(+ a b) (- a b) (* a b) (bitwise-and a b) (bitwise-ior a b) (bitwise-xor a b) (arithmetic-shift a (remainder b 40))
             (quotient a b) (remainder a b) (> a b) (eqv? a b) (<= a b)",
            rows,
        );
    }
}

#[test]
fn integers_and_floats_mix() {
    for seed in batches(2) {
        let mut random = Rng::with_seed(seed);
        let rows = (0..150).map(|_| {
            let a = integer(&mut random);
            let b = [float(&mut random), a as f32, integer(&mut random) as f32][random.usize(..3)];
            let (x, y) = (f64::from(a), f64::from(b));
            let whole = Some(y as i32).filter(|&whole| f64::from(whole) == y);
            let exact = whole.map_or("fault".into(), |whole| whole.to_string());
            let rest = whole
                .filter(|&whole| whole != 0)
                .map_or("fault".into(), |whole| written(a.wrapping_rem(whole) as f32));
            let floats = [b, a as f32, a as f32 - b, b * a as f32].map(written).join(" ");
            format!("{a} {floats} {exact} {rest} {}", truths([x < y, x == y, y <= x]))
        });
        check_rows("(inexact a) (- a b) (* b a) (exact b) (remainder a b) (< a b) (= a b) (<= b a)", rows);
    }
}

#[test]
fn floats_print_in_their_fewest_digits_and_decimals_read_as_the_nearest() {
    for seed in batches(1) {
        let mut random = Rng::with_seed(seed);
        let edges = [0.001, 0.000999, 1e21, 9.99e20, 16777216.0, 0.3, 123456.7, -0.0];
        let floats = edges
            .into_iter()
            .chain((0..30).map(|_| float(&mut random)))
            .map(written)
            .collect::<Vec<_>>()
            .join(" ");
        assert_both_print(&format!("(write '({floats}))"), &format!("({floats})"));

        let edges = [
            "16777217.0",
            "16777217.000000001",
            "7e-46",
            "7.1e-46",
            "3.4028236e38",
            "1e999",
            "1e-999",
            ".5",
            "-0e9",
            "5.",
        ];
        let decimals = (0..25).map(|_| {
            format!("{}.{}e{}", random.u32(..) >> random.u32(..32), random.u16(..), random.i8(-50..35))
        });
        let rows = edges
            .map(String::from)
            .into_iter()
            .chain(decimals)
            .map(|text| format!("{text:?} 0 {}", written(text.parse().unwrap())));
        check_rows("(string->number a)", rows);
    }
}

#[test]
fn the_functions_are_close_to_the_hosts() {
    type Function = (&'static str, fn(f64) -> f64, Range<f32>, f64);
    let functions: [Function; 11] = [
        ("(exp x)", f64::exp, -80.0..88.0, 3e-7),
        ("(log x)", f64::ln, 0.0..3.0, 3e-7),
        ("(log x)", f64::ln, 0.0..1e30, 3e-7),
        ("(sin x)", f64::sin, -7.0..7.0, 5e-7),
        ("(cos x)", f64::cos, -1e5..1e5, 5e-7),
        ("(tan x)", f64::tan, -7.0..7.0, 5e-7),
        ("(atan x -1)", |x| x.atan2(-1.0), -5.0..5.0, 5e-7),
        ("(asin x)", f64::asin, -1.0..1.0, 5e-7),
        ("(acos x)", f64::acos, -1.0..1.0, 5e-7),
        ("(expt 3 x)", |x| 3f64.powf(x), -70.0..70.0, 2e-5),
        ("(expt x 999)", |x| x.powi(999), -1.05..-0.95, 2e-5),
    ];
    let (mut random, mut on_both) = (Rng::with_seed(1), String::new());
    for (form, expected, range, tolerance) in functions {
        let arguments: Vec<f32> =
            (0..300).map(|_| range.start + random.f32() * (range.end - range.start)).collect();
        let program = |count: usize| {
            let arguments: Vec<_> = arguments[..count].iter().copied().map(written).collect();
            format!("(for-each (lambda (x) (write {form}) (newline)) '({}))", arguments.join(" "))
        };
        let printed = on_64k(&program(arguments.len()));
        assert_eq!(printed.lines().count(), arguments.len(), "{printed}");
        for (line, &x) in printed.lines().zip(&arguments) {
            let error = line.parse::<f64>().unwrap() / expected(x.into()) - 1.0;
            assert!(error.abs() < tolerance, "{form} of {x} is {line}, off by {error:e}");
        }
        write!(on_both, "{}", program(3)).unwrap();
    }
    assert_both_print(&on_both, &on_64k(&on_both));
}

#[test]
fn wide_numbers_survive_collections_and_work_throughout_the_library() {
    let (text, expected) = (include_str!("../programs/wide.scm"), include_str!("../programs/wide.out"));
    assert_eq!(on_64k(text), expected);
    assert_eq!(
        run_on(&build(text), &system(), b"", zonal_cpm::Watch { heap: false, ..STRESSED }).printed(),
        expected
    );
}

#[test]
fn random_programs_print_the_same_when_wide() {
    for seed in batches(12) {
        let text = generator::program(seed, true);
        let run = run_on(&build_wide(&text), &system(), b"", if seed % 4 == 0 { STRESSED } else { WATCHED });
        let expected: Vec<_> = on_64k(&text).lines().map(as_on_cpm).collect();
        assert_eq!(run.output.lines().collect::<Vec<_>>(), expected, "seed {seed}: {}\n{text}", run.errors);
    }
}

#[test]
fn a_program_gets_only_the_numbers_that_it_shows_a_need_of() {
    let links = |text: &str, routine: &str| build(text).space().parts.iter().any(|part| part.name == routine);
    let sum = "(define (sum n) (if (= n 0) START (+ n (sum (- n 1))))) (display (sum 300))";
    assert!(!links(&sum.replace("START", "0"), "wide_add"));
    assert!(run(&sum.replace("START", "0")).errors.contains("--wide"));
    assert!(
        links(&sum.replace("START", "40000"), "wide_add")
            && !links(&sum.replace("START", "40000"), "round_float")
    );
    for (start, printed) in
        [("40000", "85150"), ("0.5", "45150.5"), ("(exp 0)", "45151.0"), ("(sqrt 4)", "45152")]
    {
        assert_eq!(run(&sum.replace("START", start)).printed(), printed);
    }
    assert!(run("(/ 1 (string-length (make-string 3)))").errors.contains("--wide"));
}
