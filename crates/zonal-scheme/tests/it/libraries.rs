//! Libraries in files, `load` and `eval`. `tests/language` has the cases that Guile checks.

use std::fs;

use zonal_scheme::{Access, Console, Error, ErrorKind, Machine, Options, Scheme, Source, Value, fit, run};

use crate::{outcome, printed};

/// Runs a program that lies in a folder with these files.
fn beside(files: &[(&str, &str)], options: &Options, text: &str) -> Result<String, Error> {
    let folder = tempfile::tempdir().unwrap();
    for (name, contents) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }
    let (console, output) = Console::captured("");
    let source = Source::new(&folder.path().join("main.scm").display().to_string(), text);
    run(&source, options, console).status.map(|_| output.text())
}

const FILES: [(&str, &str); 5] = [
    (
        "my/a.sld",
        "(define-library (my a) (include-library-declarations \"a.inc\") (import (scheme base) (scheme write)) (include \"a.scm\"))",
    ),
    ("my/a.inc", "(export (rename own a))"),
    ("my/a.scm", "(display 'once) (define own (list 1))"),
    (
        "my/b.sld",
        "(define-library (my b) (export b) (import (scheme base) (my a)) (begin (define b (cons 2 a))))",
    ),
    ("ring.sld", "(define-library (ring) (import (ring)))"),
];

#[test]
fn libraries_share_what_they_export_and_nothing_else() {
    for machine in [Machine::Host, Machine::Small] {
        assert_eq!(
            printed(machine, include_str!("../libraries/two.scm")),
            "(2 9 14 16 16 program)presentabsent"
        );
    }
}

#[test]
fn a_library_is_found_in_its_file_and_runs_once() {
    for machine in [Machine::Host, Machine::Small] {
        let text = "(import (scheme base) (scheme write) (my b) (my a)) (write (list b (eq? a (cdr b))))";
        assert_eq!(
            beside(&FILES, &Options { machine, ..Options::default() }, text).unwrap(),
            "once((2 1) #t)"
        );
    }
    assert_eq!(
        beside(&FILES, &Options::default(), "(write (eval 'b (environment '(my b))))").unwrap(),
        "once(2 1)"
    );
}

#[test]
fn a_wrong_library_is_refused_with_its_cause() {
    for (text, cause) in [
        ("(import (ring))", "ring.sld includes itself"),
        ("(import (my c))", "no library (my c)"),
        ("(import (scheme base) (my a)) (set! a 1)", "`a` belongs to the library"),
        ("(import (scheme base) (my a)) own", "undefined variable: own"),
        ("(define-library (x) (export y))", "`y` is exported but not defined"),
        ("(define-library (x) (begin (car 1)))", "`car` is not imported"),
        ("(define-library (x) (define y 1))", "expected export, import"),
        (
            "(define secret 1) (define-library (x) (import (scheme base)) (begin secret))",
            "undefined variable: secret",
        ),
    ] {
        let error = beside(&FILES, &Options::default(), text).unwrap_err();
        assert!(error.message().contains(cause), "{text}: {error}");
    }
}

#[test]
fn what_follows_a_load_sees_its_definitions_and_macros() {
    let files = [
        ("more.scm", "(define (assoc x) (* x factor)) (define-syntax quoted (syntax-rules () ((_ x) 'x)))"),
        ("bad.scm", "\n(if)"),
    ];
    let text = "(define factor 3) (load \"more.scm\") (write (list (assoc 2) (quoted ())))";
    assert_eq!(beside(&files, &Options::default(), text).unwrap(), "(6 ())");

    let error = beside(&files, &Options::default(), "(load \"bad.scm\")").unwrap_err();
    assert!(error.message().contains("bad.scm:2:1: expected (if"), "{error}");
    let missing = "(write (guard (e (#t (file-error? e))) (load \"absent.scm\")))";
    assert_eq!(beside(&files, &Options::default(), missing).unwrap(), "#t");
    for text in ["(load \"more.scm\")", "(import (my a))", "(eval '(include \"more.scm\"))"] {
        assert!(
            beside(&[files[0], FILES[0]], &Options { access: Access::None, ..Options::default() }, text)
                .is_err()
        );
    }
}

#[test]
fn eval_takes_any_object_and_is_a_tail_call() {
    assert_eq!(printed(Machine::Host, "(write (eval (list + 1 (expt 2 64))))"), "18446744073709551617");
    assert_eq!(printed(Machine::Host, "(write (eq? car (car (eval `'(,car)))))"), "#t");
    let looping = "(define (down n) (if (= n 0) (car n) (eval `(down ,(- n 1))))) (down 20)";
    assert_eq!(outcome(&Options::default(), looping).0.unwrap_err().backtrace().len(), 1);
    let cyclic = outcome(&Options::default(), "(eval '#0=(list . #0#))").0.unwrap_err();
    assert!(cyclic.message().contains("cyclic"), "{cyclic}");
    let endless =
        outcome(&Options { steps: Some(100_000), ..Options::default() }, "(define (f) (eval '(f))) (f)");
    assert_eq!(endless.0.unwrap_err().kind(), ErrorKind::StepLimit);
}

#[test]
fn eval_works_in_a_session_and_under_fit() {
    let mut scheme = Scheme::new(&Options::default()).unwrap();
    assert!(
        scheme.eval("(define-library (x) (export)) (if)").is_err() && scheme.eval("(import (x))").is_err()
    );
    assert_eq!(scheme.eval("(eval '(define x \"kept\")) x").unwrap(), Value::from("kept"));
    let source = Source::new("test.scm", "(eval '(define kept (make-list 5000 0))) (length kept)");
    assert!(fit(&source, &Options::default(), std::io::empty()).unwrap().heap > 5000 * 17);
}
