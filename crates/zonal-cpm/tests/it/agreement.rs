//! The Z80 prints what the virtual machine's `64k` prints.

use std::path::Path;
use std::{env, fs};

use zonal_cpm::{Executable, System, Watch};
use zonal_scheme::{Console, Machine, Options, Source};

use crate::{STRESSED, WATCHED, build, generator, run, run_on, system};

/// The lines printed, and whether the program got to its end.
fn on_64k(source: &Source) -> (Vec<String>, bool) {
    let (console, output) = Console::captured("");
    let outcome =
        zonal_scheme::run(source, &Options { machine: Machine::Small, ..Options::default() }, console);
    (output.text().lines().map(as_on_cpm).collect(), outcome.status.is_ok())
}

/// On `64k` a caught fault also names the procedure, and a division by zero has an operand as its irritant.
pub fn as_on_cpm(line: &str) -> String {
    let Some(fault) = line.strip_prefix("fault: ") else { return line.into() };
    let fault = fault.split_once(": ").map_or(fault, |(_, unnamed)| unnamed);
    if fault.starts_with("division by zero") {
        "fault: division by zero()".into()
    } else {
        format!("fault: {fault}")
    }
}

/// The Scheme's own tests check the same `.out` files on `64k`.
fn check_folder(folder: &str, watch: Watch) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../zonal-scheme").join(folder);
    let mut paths: Vec<_> = fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "scm"));
    assert!(paths.len() >= 8);
    for path in paths {
        let executable =
            Executable::build(&Source::read(&path).unwrap()).unwrap_or_else(|error| panic!("{error}"));
        let system = System { folder: folder.clone(), is_rehearsal: true, ..system() };
        let run =
            run_on(&executable, &system, &fs::read(path.with_extension("in")).unwrap_or_default(), watch);
        let expected = fs::read_to_string(path.with_extension("out")).unwrap();
        assert_eq!(
            (run.errors, run.output, run.outcome.status),
            (String::new(), expected, 0),
            "{}",
            path.display()
        );
    }
}

#[test]
fn the_samples_print_the_same() {
    check_folder("samples", WATCHED);
}

/// Each sample with the most bytes and millions of T-states that it may take. None needs wide numbers.
#[test]
fn the_samples_stay_small_and_fast() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../zonal-scheme/samples");
    for (name, bytes, millions) in [
        ("adventure", 11_307, 3.6),
        ("circuit", 6847, 39.6),
        ("compress", 7479, 49.9),
        ("deriv", 7229, 26.8),
        ("editor", 5315, 59.0),
        ("factorials", 6724, 113.4),
        ("interpreter", 10_391, 102.6),
        ("puzzle", 5315, 30.9),
        ("words", 5606, 90.4),
    ] {
        let path = folder.join(name).with_extension("scm");
        let executable = Executable::build(&Source::read(&path).unwrap()).unwrap();
        assert!(executable.bytes().len() <= bytes, "{name}\n{}", executable.space());
        let input = fs::read(path.with_extension("in")).unwrap_or_default();
        let t_states = run_on(&executable, &system(), &input, Watch::default()).outcome.t_states;
        assert!(t_states as f64 <= millions * 1e6, "{name} took {t_states} T-states");
    }
}

#[test]
fn a_record_is_trusted_only_as_the_type_that_it_was_checked_for() {
    let text = "
        (define-record-type point (make-point x y) point? (x point-x set-point-x!) (y point-y))
        (define-record-type box (make-box item) box? (item box-item))
        (define (try use) (lambda (value) (write (guard (e (#t 'refused)) (use value)))))
        (for-each (lambda (use) (for-each (try use) (list (make-point 1 2) (make-box 3) 4)))
                  (list (lambda (v) (if (point? v) (point-y v) (box-item v)))
                        (lambda (v) (point-x v) (point-y v))
                        (lambda (v) (set-point-x! v 5) (box-item v))
                        (lambda (v) (when (box? v) (box-item v)) (point-y v))))";
    let expected = ["23refused", "2refusedrefused", "refusedrefusedrefused", "2refusedrefused"];
    assert_eq!(run(text).printed(), expected.concat());
}

#[test]
fn the_language_tests_print_the_same() {
    check_folder("tests/language", WATCHED);
}

#[test]
fn bits_and_random_numbers_are_the_same() {
    assert_eq!(run(include_str!("../../../zonal-scheme/tests/srfi/bits.scm")).printed(), "ok");
    assert_eq!(run(include_str!("../../../zonal-scheme/tests/srfi/random.scm")).printed(), "ok");
    let text = "(do ((n 0 (+ n 1))) ((= n 200))
        (let ((a (- (random-integer 32767) 16000)) (b (random-integer 300)))
          (write (list (bitwise-and a b) (bitwise-and 77 a) (bitwise-ior a b) (bitwise-xor b 3) (arithmetic-shift a -3)
                       (arithmetic-shift b -8) (arithmetic-shift (bitwise-and a 15) 8) (arithmetic-shift a (- (modulo b 20)))))))";
    assert_eq!((vec![run(text).printed()], true), on_64k(&Source::new("bits.scm", text)));
}

/// `ZONAL_SEEDS=1000..9000` tries others.
#[test]
fn random_programs_print_the_same() {
    let seeds = env::var("ZONAL_SEEDS").unwrap_or("0..120".into());
    let (first, end) = seeds.split_once("..").unwrap();
    for seed in first.parse::<u64>().unwrap()..end.parse().unwrap() {
        let text = generator::program(seed, seed % 3 > 0);
        let run = run_on(&build(&text), &system(), b"", if seed % 4 == 0 { STRESSED } else { WATCHED });
        let expected = on_64k(&Source::new("random.scm", &text));
        assert_eq!(
            (run.output.lines().map(String::from).collect(), run.outcome.status == 0),
            expected,
            "seed {seed}: {}\n{text}",
            run.errors
        );
    }
}
