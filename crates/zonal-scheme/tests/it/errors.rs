//! What users see when something is wrong.

use zonal_scheme::ir::Fault;
use zonal_scheme::{Error, ErrorKind, Machine, Options};

use crate::{outcome, printed};

fn failure(machine: Machine, text: &str) -> Error {
    outcome(&Options { machine, ..Options::default() }, text).0.expect_err(text)
}

#[track_caller]
fn assert_messages(machine: Machine, cases: &[(&str, &str)]) {
    for (text, expected) in cases {
        let error = failure(machine, text);
        assert!(error.message().contains(expected), "{text}: {error}");
        assert_eq!(error.location().map(|location| location.file.as_str()), Some("test.scm"), "{text}");
    }
}

#[test]
fn an_error_names_the_procedure_the_value_the_place_and_the_callers() {
    let text = "(define (second x)\n  (cadr x))\n(define (walk n)\n  (if (= n 0) (list (second '(1))) (list (walk (- n 1)))))\n(list (walk 900))";
    let expected = "\
error: cadr: not a pair: ()
 --> test.scm:2:3
  |
2 |   (cadr x))
  |   ^
  in second at test.scm:2:3
  in walk at test.scm:4:21
  in walk at test.scm:4:42 (900 times)
  in the top level at test.scm:5:7";
    for machine in [Machine::Host, Machine::Small] {
        assert_eq!(failure(machine, text).to_string(), expected);
    }
}

#[test]
fn run_time_errors_read_the_same_whether_or_not_the_program_has_handlers() {
    let cases = [
        ("(define (f x) (length x)) (f 5)", "length: not a list: 5"),
        ("(map car '(1))", "car: not a pair: 1"),
        ("(vector-ref (vector 1 2) 2)", "vector-ref: out of range: 2"),
        ("(string-append \"a\" 'b)", "string-append: not a string: b"),
        ("(+ 1 \"2\")", "+: not a number: \"2\""),
        ("(define (f a b) a) (f 1)", "f: wrong number of arguments: expected 2, got 1"),
        ("(define x 5) (x 1)", "x: not a procedure: 5"),
        ("(display nothing)", "undefined variable: nothing"),
        ("(set! nothing 1)", "undefined variable: nothing"),
        ("(display early) (define early 1)", "undefined variable: early"),
        ("(let () (define a b) (define b 1) a)", "undefined variable: b"),
        ("(quotient 7 0)", "quotient: division by zero: 7"),
        ("(define-record-type p (make x) p? (x get)) (get 'other)", "get: wrong type: other"),
        ("(error \"no good:\" 1 \"two\")", "no good: 1 \"two\""),
        ("(error 'f \"no good:\" 1)", "f no good: 1"),
        ("(raise (list 'a 1))", "uncaught exception: (a 1)"),
        ("(open-input-file \"no such file\")", "cannot open the file \"no such file\": "),
        ("(read (open-input-string \"(1\"))", "read: malformed datum: #<eof>"),
        ("(sqrt -4)", "sqrt: complex numbers are not supported: -4"),
        ("(define x (list 1)) (set-cdr! x x) (apply + x)", "apply: not a list: (1 1 1"),
        ("(define x (list 1)) (set-car! x x) (- x)", "((((…))))"),
    ];
    for machine in [Machine::Host, Machine::Small] {
        assert_messages(machine, &cases);
        for (text, _) in cases {
            let guarded = failure(machine, &format!("(guard (e (#f #f)) 0) {text}"));
            assert_eq!(
                (guarded.kind(), guarded.message()),
                (failure(machine, text).kind(), failure(machine, text).message())
            );
        }
    }
}

#[test]
fn integers_never_wrap() {
    let (machine, most) = (Machine::Small, 32767);
    let forms = [
        "(+ most 1)",
        "(- least 1)",
        "(* most 2)",
        "(- least)",
        "(abs least)",
        "(quotient least -1)",
        "(/ least -1)",
        "(expt 2 70)",
        "(arithmetic-shift 1 15)",
        "(string->number \"99999999999999999999\")",
    ];
    for form in forms {
        let text = format!("(define most {most}) (define least (- -1 most)) {form}");
        let error = failure(machine, &text);
        assert_eq!(error.kind(), ErrorKind::Fault(Fault::Overflow), "{text}");
        assert!(!error.message().contains(|c: char| c.is_ascii_digit()), "{error}");
    }
    let text =
        format!("(define least (- -1 {most})) (write (list (remainder least -1) (modulo least -1) least))");
    assert_eq!(printed(machine, &text), format!("(0 0 {})", -1 - most));
}

#[test]
fn what_is_left_out_says_so() {
    assert_messages(
        Machine::Host,
        &[
            ("(display 1+2i)", "complex numbers are not supported"),
            ("(log -1)", "complex numbers are not supported"),
            ("(make-polar 1 2)", "complex numbers are not supported"),
            ("(import (srfi 1))", "no library (srfi 1)"),
        ],
    );
    assert_messages(
        Machine::Small,
        &[
            ("(eval 1)", "only the host has `eval`"),
            ("(display 1/3)", "machine 64k has no number 1/3"),
            ("(/ 1 2)", "floats need --wide"),
            ("(string->number \"1.5\")", "floats need --wide"),
            ("(display 4000000000)", "4000000000 does not fit machine 64k"),
            ("(display #\\λ)", "only 8-bit characters"),
        ],
    );
    assert_eq!(printed(Machine::Small, "(write (cond-expand (host 1.5) (else 1)))"), "1");
}

#[test]
fn malformed_source_is_refused_with_its_cause() {
    assert_messages(
        Machine::Host,
        &[
            ("(display \"a\"", "a `)` is missing"),
            ("(display 1))", "unexpected `)`"),
            ("(let ([a 1)) a)", "unexpected `)`"),
            ("(display \"a)", "ends inside this string"),
            ("(display “a”)", "typographic quote"),
            ("\"\\q\"", "unknown escape `\\q`"),
            ("#\\nope", "unknown character"),
            ("(DEFINE (F X) X)", "#!fold-case"),
            ("'#1#", "label #1= is not defined"),
            ("(if)", "expected (if test consequent)"),
            ("(let ((a)) a)", "no rule of `let` matches (let ((a)) a)"),
            ("(lambda (a a) a)", "`a` is bound twice"),
            ("(display if)", "`if` is syntax"),
            ("(if 1 (define a 1))", "a definition may stand only"),
            ("(set! car 1)", "`car` belongs to the library"),
            ("(import (scheme base)) (display 1)", "add (import (scheme write))"),
            ("(define-record-type p (make y) p? (x get))", "no such field: y"),
            ("(define-syntax m (syntax-rules () ((_ a ...) a))) (m 1)", "`a` needs an ellipsis"),
            ("(define-syntax m (syntax-rules () ((_ a) (syntax-error \"odd:\" a)))) (m (1))", "odd: (1)"),
            ("(include \"no such file\")", "cannot read no such file"),
            ("(%car 1)", "undefined variable: %car"),
        ],
    );
}

#[test]
fn a_runaway_macro_is_stopped() {
    for (pattern, template) in [
        ("", "(m)"),
        ("", "(+ 1 (m))"),
        ("x ...", "(m x ... x ... 1)"),
        ("x ...", "(m (x ...))"),
        ("", "(begin (m) (m))"),
    ] {
        let text = format!("(define-syntax m (syntax-rules () ((_ {pattern}) {template}))) (m)");
        assert_messages(Machine::Host, &[(&text, "does the macro `m` ever stop?")]);
    }
    let doubling = "(define-syntax m (syntax-rules () ((_ () x) 'x) ((_ (n . more) x) (m more (x x)))))";
    assert_messages(
        Machine::Host,
        &[(&format!("{doubling} (display (m ({}) 1))", "n ".repeat(60)), "too large")],
    );
}

#[test]
fn users_text_cannot_steer_the_terminal() {
    let shown = failure(Machine::Host, "(error \"\\x1b;[2J\" '|\\x9b;|) ; \x1b[2J").to_string();
    assert!(!shown.contains(|c: char| c.is_control() && c != '\n'), "{shown:?}");
}

#[test]
fn a_misplaced_or_malformed_clause_is_named() {
    let late = "`else` must be the last clause, but is followed by";
    assert_messages(
        Machine::Host,
        &[
            ("(cond (#f 1) (else 2) (#t 3) (#t 4))", &format!("{late} (#t 3)")),
            ("(case 1 (else 2) ((1) 3))", &format!("{late} ((1) 3)")),
            ("(cond (#f 1) 2)", "expected (test expression ...), found 2"),
            ("(case 1 (1 2))", "expected ((datum ...) expression ...), found (1 2)"),
        ],
    );
}
