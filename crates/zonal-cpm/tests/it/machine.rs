//! Keys, the BDOS, and what `build` tells of mistakes. `.ci/checks/cpm` runs the same programs under CP/M 2.2.

use std::io::{self, BufRead, Read};

use tempfile::TempDir;
use zonal_cpm::{BuildOptions, Executable, RunError, Streams, System};
use zonal_scheme::Source;

use crate::{WATCHED, build, run, run_on, system};

#[test]
fn the_console_and_the_bdos_do_what_cp_m_does() {
    for name in ["typing", "keys", "bdos"] {
        let read = |extension: &str| {
            std::fs::read(format!("{}/tests/programs/{name}.{extension}", env!("CARGO_MANIFEST_DIR")))
        };
        let [text, expected] =
            ["scm", "out"].map(|extension| String::from_utf8(read(extension).unwrap()).unwrap());
        for is_rehearsal in [false, true] {
            let folder = TempDir::new().unwrap();
            let system = System { folder: folder.path().into(), is_rehearsal, ..system() };
            assert_eq!(
                run_on(&build(&text), &system, &read("in").unwrap_or_default(), WATCHED).printed(),
                expected
            );
        }
    }
}

/// Has no key for some looks, and then one.
struct Hesitant(usize);

impl Read for Hesitant {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        self.fill_buf()?.read(bytes)
    }
}

impl BufRead for Hesitant {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        let Some(left) = self.0.checked_sub(1) else { return Ok(b"k") };
        self.0 = left;
        Err(io::ErrorKind::WouldBlock.into())
    }

    fn consume(&mut self, _: usize) {}
}

#[test]
fn polling_does_not_wait_and_reading_ends_with_the_input() {
    let counting = build("(do ((n 0 (+ n 1))) ((key-ready?) (write n) (write (read-key))))");
    let mut output = Vec::new();
    let streams = Streams { input: &mut Hesitant(5), output: &mut output, errors: &mut io::sink() };
    counting.run(&system(), streams, WATCHED).unwrap();
    assert_eq!(output, b"5#\\k");
    assert_eq!(run("(write (key-ready?)) (write (char->integer (read-key)))").printed(), "#f26");
}

#[test]
fn a_terminal_gets_the_echo_and_ctrl_c_ends_the_program() {
    let echoing = build("(display \"? \") (display (read-line)) (newline) (read-line) (display \"never\")");
    let run = run_on(&echoing, &System { is_terminal: true, ..system() }, b"ab\x08c\r\x03", WATCHED);
    assert_eq!(run.printed(), "? ab\x08 \x08c\r\nac\r\n");
}

#[test]
fn a_missing_drive_ends_the_program() {
    let streams = Streams { input: &mut io::empty(), output: &mut io::sink(), errors: &mut io::sink() };
    let error =
        build("(guard (e (#t #f)) (open-input-file \"b:x\"))").run(&system(), streams, WATCHED).unwrap_err();
    assert!(matches!(error, RunError::Bdos { drive: 'B', cause: "Select" }), "{error}");
}

#[test]
fn ports_take_a_whole_word_and_bytes_are_checked() {
    let executable = build("(io-port-set! #x1234 7) (write (io-port-ref -2)) (memory-set! 0 256)");
    assert!(executable.listing().contains("out (c),l"));
    let run = run_on(&executable, &system(), b"", WATCHED);
    assert_eq!((&*run.output, &*run.errors), ("255", "error: out of range: 256\n"));
    assert_eq!(crate::run("(write (= (memory-ref #xF000) (memory-ref (- #xF000 65536))))").printed(), "#t");
}

#[test]
fn mistakes_are_warned_of_even_in_what_never_runs() {
    let executable = build(
        "(define (twice x) (* 2 x))
         (define (unused) (twice) (set! nothing (car 1 2)))
         (define (local) (define (inner a . more) a) (inner) (let loop ((n 1)) (loop)))
         (define changed (lambda () 1)) (set! changed list)
         (if (read-char) (dispaly (twice 1) (changed 1)) (list (display) (substring \"a\") (-) (+) (map car)))",
    );
    let warnings = executable.warnings().iter();
    let found: Vec<_> = warnings
        .map(|each| {
            (each.location().unwrap().line, each.message().trim_start_matches("wrong number of arguments: "))
        })
        .collect();
    let expected = [
        (2, "`twice` takes 1, and is given 0"),
        (2, "`nothing` is not defined"),
        (2, "`car` takes 1, and is given 2"),
        (3, "`inner` takes 1 or more, and is given 0"),
        (3, "`loop` takes 1, and is given 0"),
        (5, "`dispaly` is not defined"),
        (5, "`display` takes 1 or 2, and is given 0"),
        (5, "`substring` takes 3, and is given 1"),
        (5, "`-` takes 1 or more, and is given 0"),
        (5, "`map` takes 2 or more, and is given 1"),
    ];
    assert_eq!(found, expected);
}

#[test]
fn with_trace_a_fault_names_its_procedure() {
    for (body, message, called) in [
        ("(cadr x)", "not a pair: 5", "cadr"),
        ("(length x)", "not a list: 5", "length"),
        ("(* x 30000)", "integer overflow (try --wide)", "*"),
        ("(x 1)", "not a procedure: 5", "x"),
        ("(walk x x)", "wrong number of arguments", "walk"),
        ("(error \"bad:\" x)", "bad: 5", "error"),
    ] {
        for handler in ["", "(guard (e (#f #f)) 1)"] {
            let text = format!("(define (walk x)\n {body})\n{handler} (for-each walk (list (read)))");
            let options = BuildOptions { trace: true, ..BuildOptions::default() };
            let run = run_on(
                &Executable::build_with(&Source::new("test.scm", &text), options).unwrap(),
                &system(),
                b"5",
                WATCHED,
            );
            let (first, place) = run.errors.split_once('\n').unwrap();
            assert_eq!(place, format!("  at {called} in walk, line 2\n"), "{text}");
            assert!(!handler.is_empty() || first == format!("error: {message}"), "{first}");
        }
    }
}
