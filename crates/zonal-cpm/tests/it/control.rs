//! Calls, tail calls and continuations.

use crate::{STRESSED, build, run, run_on, system};

#[test]
fn tail_calls_of_every_shape_take_no_stack() {
    let program = "
        (define (one n) (if (= n 0) 'done (four (- n 1) \"a\" (list n) 4)))
        (define (four n a b c) (if (and (string? a) (equal? b (list (+ n 1))) (= c 4)) (next n n) 'wrong))
        (define (rest n . more) (apply through (list n (lambda () (call/cc (lambda (k) (one n)))))))
        (define (through n thunk) (thunk))
        (define next #f)
        (set! next rest)
        (display (one 14000))";
    assert_eq!(run(program).printed(), "done");
}

#[test]
fn apply_takes_long_lists() {
    let program = "(define (count a . rest) (length rest)) (display (apply count (make-list 3000 1))) (display (apply + (make-list 256 1)))";
    assert_eq!(run(program).printed(), "2999256");
}

#[test]
fn procedures_may_have_hundreds_of_parameters_and_locals() {
    let numbered =
        |pattern: &str| (0..300).map(|index| pattern.replace('#', &index.to_string())).collect::<String>();
    let program = format!(
        "(define (f {}) (let ({}) (g b0 b299 (list {}))))
         (define (g a b all) (list a b (length all)))
         (display (apply f (vector->list #({}))))",
        numbered("a# "),
        numbered("(b# (list a#))"),
        numbered("b# "),
        numbered("# "),
    );
    assert_eq!(run(&program).printed(), "((0) (299) 300)");
}

#[test]
fn escapes_unwind_and_reentry_is_an_error() {
    let program = "
        (define saved #f)
        (display (call/cc (lambda (k) (set! saved k) (dynamic-wind (lambda () 0) (lambda () (k 1)) (lambda () (display 'out))))))
        (call/cc (lambda (other) (saved 2)))";
    let run = run(program);
    assert_eq!(
        (&*run.output, &*run.errors),
        ("out1", "error: a continuation cannot be re-entered on this machine\n")
    );
}

#[test]
fn an_unmatched_guard_raises_again_from_its_own_context() {
    let program = "
        (display (guard (outer (#t (list 'outer outer)))
          (guard (inner ((string? inner) 'inner))
            (dynamic-wind (lambda () (display 'in)) (lambda () (raise 7)) (lambda () (display 'out))))))";
    assert_eq!(run(program).printed(), "inout(outer 7)");
}

#[test]
fn symbols_made_at_run_time_are_unique_and_collected() {
    let program = "
        (define kept (string->symbol \"kept\"))
        (do ((i 0 (+ i 1))) ((= i 40)) (string->symbol (make-string (* i 50) #\\s)))
        (write (list (eq? kept (string->symbol \"kept\")) (eq? 'known (string->symbol \"known\"))
                     (eq? (string->symbol \"\") (string->symbol \"\")) (eq? kept (string->symbol \"kepT\")) kept))";
    let run = run_on(&build(program), &system(), b"", STRESSED);
    assert!(run.outcome.report.as_ref().unwrap().peak.used.live < 4000);
    assert_eq!(run.printed(), "(#t #t #t #f kept)");
}

#[test]
fn what_is_stored_in_a_literal_stays_alive() {
    let program = "
        (define table '((a . #(0 1)) (b . 0)))
        (vector-set! (cdar table) 1 (list 1 2))
        (set-cdr! (cadr table) (make-string 2 #\\s))
        (set-car! (car table) (vector 3))
        (make-list 50 0)
        (write table)";
    let run = run_on(&build(program), &system(), b"", STRESSED);
    assert_eq!(run.printed(), "((#(3) . #(0 (1 2))) (b . \"ss\"))");
}

#[test]
fn arithmetic_agrees_with_rust_at_the_edges() {
    let edges: [i16; 19] = [
        i16::MIN,
        -32767,
        -16384,
        -257,
        -256,
        -182,
        -2,
        -1,
        0,
        1,
        2,
        10,
        128,
        129,
        181,
        255,
        256,
        16384,
        i16::MAX,
    ];
    type Operation = fn(i16, i16) -> Option<i16>;
    let operations: [(&str, Operation); 7] = [
        ("(+ a b)", i16::checked_add),
        ("(- a b)", i16::checked_sub),
        ("(* a b)", i16::checked_mul),
        ("(quotient a b)", i16::checked_div),
        ("(remainder a b)", |a, b| (b != 0).then(|| a.wrapping_rem(b))),
        ("(if (< a b) 1 0)", |a, b| Some((a < b).into())),
        ("(if (> a b) 1 (if (= a b) 2 0))", |a, b| Some(i16::from(a > b) + 2 * i16::from(a == b))),
    ];
    let list = edges.map(|edge| edge.to_string()).join(" ");
    for (form, operation) in operations {
        let expected: String = edges
            .iter()
            .flat_map(|&b| edges.map(|a| operation(a, b).map_or("x ".into(), |value| format!("{value} "))))
            .collect();
        let each = |b: &str| {
            format!(
                "(for-each (lambda (a) (display (guard (e (#t 'x)) {})) (display \" \")) '({list}))",
                form.replace(" b)", &format!(" {b})"))
            )
        };
        let with_variables = format!("(for-each (lambda (b) {}) '({list}))", each("b"));
        assert_eq!(run(&with_variables).printed(), expected, "{form}");
        let with_constants: String = edges.iter().map(|b| each(&b.to_string())).collect();
        assert_eq!(run(&with_constants).printed(), expected, "{form} with constants");
    }
}

#[test]
fn names_and_strings_reach_the_assembler_only_as_text() {
    let program = r#"
        (define (|f; org 0\nstart:| n) (if (= n 0) "\";'\\ .l1 \x1b;é" (car (list (|f; org 0\nstart:| (- n 1))))))
        (define hl (list 'start))
        (display (|f; org 0\nstart:| 2)) (display hl)"#;
    let executable = build(program);
    assert!(!executable.listing().contains('\x1b') && !executable.space().to_string().contains("0\nstart"));
    assert_eq!(run(program).printed(), "\";'\\ .l1 \x1bé(start)");
}

#[test]
fn deeply_nested_source_compiles() {
    let program =
        format!("(define x (length (list 1))) (display {}x{})", "(+ 1 ".repeat(3000), ")".repeat(3000));
    assert_eq!(run(&program).printed(), "3001");
}
