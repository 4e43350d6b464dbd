//! Errors at run time, caught and uncaught, and refusals at compile time.

use zonal_cpm::Executable;
use zonal_scheme::Source;

use crate::run;

const HELPERS: &str = "
    (define-record-type point (make-point x) point? (x point-x))
    (define (hoard items) (hoard (cons 1 items)))
    (define (dive n) (+ 1 (dive n)))
    (define (hoard-and-dive items) (cons 1 (hoard-and-dive (cons (make-vector 2 items) items))))
    (define (early) late)
    (define (scatter) (do ((i 0 (+ i 1)) (all '() (cons (make-string 250) all))) ((= i 150) all)))
    (define (thin all) (if (null? all) all (cons (car all) (thin (cddr all)))))
";

const FAULTS: [(&str, &str, &str); 17] = [
    ("(car 5)", "not a pair", ": 5"),
    ("(+ 1 \"one\")", "not a number", ": one"),
    ("(vector-ref (vector 1) 1)", "out of range", ": 1"),
    ("(string-ref \"abc\" -32768)", "out of range", ": -32768"),
    ("(make-vector -1 0)", "out of range", ": -1"),
    ("(bytevector-u8-set! (make-bytevector 1) 0 256)", "out of range", ": 256"),
    ("((lambda (x) x))", "wrong number of arguments", ""),
    ("(apply (lambda (x y . z) x) '(1))", "wrong number of arguments", ""),
    ("(apply car 'x)", "not a list", ": x"),
    ("('f 1)", "not a procedure", ": f"),
    ("(point-x \"p\")", "wrong type", ": p"),
    ("(* 256 128)", "integer overflow (try --wide)", ""),
    ("(string-set! (symbol->string 'name) 0 #\\x)", "cannot change a constant", ": name"),
    ("(early)", "undefined variable", ": late"),
    ("(hoard '())", "out of memory", ""),
    ("(make-vector 32767 0)", "out of memory", ""),
    ("(dive 0)", "stack overflow", ""),
];

#[test]
fn each_uncaught_fault_prints_its_own_message() {
    for (form, message, culprit) in FAULTS {
        let run = run(&format!(
            "{HELPERS} (display \"before\") (display {form}) (display \"after\") (define late (list 1))"
        ));
        assert_eq!(
            (&*run.output, run.errors, run.outcome.status),
            ("before", format!("error: {message}{culprit}\n"), 1),
            "{form}"
        );
    }
}

#[test]
fn each_fault_can_be_caught_again_and_again() {
    let attempts: String = FAULTS.iter().map(|(form, ..)| format!("(attempt (lambda () {form}))")).collect();
    let program = format!(
        "{HELPERS}
         (define (attempt thunk) (display (guard (e (#t (error-object-message e))) (thunk))) (newline))
         (do ((round 0 (+ round 1))) ((= round 3)) {attempts})
         (define late (length (make-list 7000 0)))
         (display late)"
    );
    let messages: String = FAULTS.iter().map(|(_, message, _)| format!("{message}\n")).collect();
    assert_eq!(run(&program).printed(), messages.repeat(3) + "7000");
}

#[test]
fn running_out_can_be_caught_while_earlier_errors_are_kept() {
    let program = format!(
        "{HELPERS} (define late 0) (define errors '())
         (define (attempt thunk) (guard (e (#t (set! errors (cons e errors)))) (dynamic-wind list thunk list)))
         (do ((round 0 (+ round 1))) ((= round 4))
           (attempt (lambda () (hoard '()))) (attempt (lambda () (dive 0))) (attempt (lambda () (hoard-and-dive '()))))
         (display (length errors))"
    );
    assert_eq!(run(&program).printed(), "12");
}

#[test]
fn a_handler_can_free_a_heap_that_is_full_of_live_data() {
    let program = "
        (define all '())
        (do ((round 0 (+ round 1))) ((= round 3))
          (guard (e (#t (display (> (length all) 8000)) (set! all '())))
            (do () (#f) (set! all (cons 1 all)))))";
    assert_eq!(run(program).printed(), "#t#t#t");
}

#[test]
fn a_handler_that_runs_out_too_ends_the_program() {
    let run = run(&format!(
        "{HELPERS} (define late 0) (with-exception-handler (lambda (e) (dive 0)) (lambda () (dive 0)))"
    ));
    assert_eq!((&*run.errors, run.outcome.status), ("error: stack overflow\n", 1));
}

#[test]
fn fragmentation_is_told_from_a_full_heap() {
    let run =
        run(&format!("{HELPERS} (define late (thin (scatter))) (make-string 25000) (display (length late))"));
    assert_eq!(run.errors, "error: out of memory: the free pages are not consecutive\n");
}

#[test]
fn an_uncaught_error_has_a_backtrace() {
    for (form, message) in [("(car x)", "not a pair: 5"), ("(error \"too big:\" x)", "too big: 5")] {
        let run = run(&format!(
            "(define (inner x)\n  {form})\n(define (outer) (list (inner 5)))\n(outer)\n(newline)"
        ));
        assert_eq!(run.errors, format!("error: {message}\n"));
        let places: Vec<_> = run.outcome.backtrace.iter().map(ToString::to_string).collect();
        assert_eq!(places, ["test.scm:2:3", "test.scm:3:23", "test.scm:4:1"]);
    }
}

#[test]
fn what_the_z80_lacks_is_refused_with_its_place() {
    let numbered =
        |pattern: &str| (0..63).map(|index| pattern.replace('#', &index.to_string())).collect::<String>();
    let many_captures = format!(
        "(define (f {}) (list\n(lambda () (list {})))) (display (apply f (make-list 63 0)))",
        numbered("a# "),
        numbered("a# ")
    );
    for (text, problem) in [
        ("(display\n1/5)", "1/5"),
        ("(display\n4000000000)", "4000000000"),
        ("(display (list\n(current-jiffy)))", "clock"),
        (&format!("(display\n{:?})", "a".repeat(32_768)), "a length of 32768"),
        (&many_captures, "at most 62"),
    ] {
        let error = Executable::build(&Source::new("test.scm", text)).err().expect(text).to_string();
        assert!(error.contains(problem) && error.contains("test.scm:2:"), "{error}");
    }
}
