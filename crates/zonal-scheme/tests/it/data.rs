//! What R7RS asks for and Guile prints another way: labels, bars, imports; and text as editors save it.

use zonal_scheme::{Console, Machine, Options, Source, run};

use crate::{outcome, printed};

#[track_caller]
fn assert_prints(text: &str, expected: &str) {
    for machine in [Machine::Host, Machine::Small] {
        assert_eq!(printed(machine, text), expected);
        let options = Options { machine, collect_always: true, ..Options::default() };
        assert_eq!(outcome(&options, text), (Ok(0), expected.to_owned()));
    }
}

#[test]
fn cycles_get_labels_and_mere_sharing_does_not() {
    assert_prints(
        "(define x (list 1 2)) (set-cdr! (cdr x) x) (write x) (display (list x \"s\"))",
        "#0=(1 2 . #0#)(#0=(1 2 . #0#) s)",
    );
    assert_prints("(define v (vector 1 (vector))) (vector-set! v 0 (list v)) (write v)", "#0=#((#0#) #())");
    assert_prints(
        "(define x (list 1)) (write (list x x)) (write-shared (list x x)) (write-simple (list x x))",
        "((1) (1))(#0=(1) #0#)((1) (1))",
    );
    assert_prints("(write '(a . #7=(b #8=#(#8# #7#) . #7#)))", "(a . #0=(b #1=#(#1# #0#) . #0#))");
    assert_prints(
        "(write (read (open-input-string \"#1=(#2=(x) #2# #(#1#) . #1#)\")))",
        "#0=((x) (x) #(#0#) . #0#)",
    );
}

#[test]
fn labels_may_be_nested_used_again_or_commented_out() {
    for (text, written) in [
        ("#0=(#1=#0# #1# #2=(#2# #0#))", "#0=(#0# #0# #1=(#1# #0#))"),
        ("(#0=(a . #0#) #0=(b #0#) #0#)", "(#0=(a . #0#) #1=(b #1#) #1#)"),
        ("(#;#0=(#1=(#0#)) #1#)", "(#0=((#0#)))"),
    ] {
        assert_prints(&format!("(write (read (open-input-string {text:?})))"), written);
    }
}

#[test]
fn equal_ends_on_cycles() {
    assert_prints(
        "(write (list (equal? '#0=(1 2 . #0#) '#1=(1 2 1 2 . #1#)) (equal? '#2=(1 . #2#) '(1 1 . #3=(2 . #3#)))))",
        "(#t #f)",
    );
    assert_prints("(write (equal? '#0=(#0# . #0#) '#1=((#1# . #1#) . #1#)))", "#t");
}

#[test]
fn equal_takes_little_time_on_shared_structure() {
    for mutation in ["", "(set-car! (list 1) 2)"] {
        for machine in [Machine::Host, Machine::Small] {
            let options = Options { machine, steps: Some(2_000_000), ..Options::default() };
            let text = format!("{mutation} {}", include_str!("../space/sharing.scm"));
            assert_eq!(outcome(&options, &text), (Ok(0), include_str!("../space/sharing.out").to_owned()));
        }
    }
    let rings =
        "(define (ring n) (let ((items (make-list n 0))) (set-cdr! (list-tail items (- n 1)) items) items))
                 (write (equal? (ring 1009) (ring 1013)))";
    assert_eq!(
        outcome(&Options { steps: Some(2_000_000), ..Options::default() }, rings),
        (Ok(0), "#t".to_owned())
    );
}

#[test]
fn a_definition_does_not_reach_back() {
    assert_prints(
        "(define (one) (vector 1)) (write (one)) (define (vector x) 'mine) (write (one))",
        "#(1)mine",
    );
    assert_prints(
        "(define size (lambda () length)) (write ((size) '(a))) (define length 5) (write (size))",
        "15",
    );
    assert_prints("(define thunks (list (lambda () (abs -1)))) (write ((car thunks))) (define abs 0)", "1");
    assert_prints("(write (when #t 1)) (define (f) (when 2)) (define (when x) (- x)) (write (f))", "1-2");
    assert_prints(
        "(define (f) late) (write (guard (e (#t 'undefined)) 0)) (define late 1) (write (f))",
        "01",
    );
    let error = outcome(&Options::default(), "(define (f) late) (f) (define late 1)").0.unwrap_err();
    assert_eq!(error.message(), "undefined variable: late");
}

#[test]
fn characters_up_to_255_are_one_character_everywhere() {
    assert_prints(
        r#"(write (list (string-length "naïve\xFF;") (eqv? #\ï (string-ref "naïve" 2)) (string->utf8 "ï→")
                        (equal? "ï→" (utf8->string #u8(195 175 226 134 146))) (string #\xE9 #\a)
                        (eq? 'é (string->symbol (string #\é)))))"#,
        r#"(6 #t #u8(195 175 226 134 146) #t "éa" #t)"#,
    );
    assert_prints("(display \"«É» à\u{a0}» →é\")", "«É» à\u{a0}» →é");
}

#[test]
fn what_write_prints_reads_back() {
    let data = r#"(|| |a b| |1| |+1| |.| |.5| |#x| |a\|b| |\t| ... + -> a.b "\a\x1;\"" #\null #\delete #\x1 #\( #u8(0 255))"#;
    assert_prints(&format!("(write '{data})"), data);
    assert_prints(&format!("(write (read (open-input-string {data:?})))"), data);
    let numeric = "(|+inf.0| |-NaN.0| |+nan.0i| |+i| |-I| |a'b| |a,| inf +in -name -n)";
    assert_prints(&format!("(write '{numeric})"), numeric);
}

#[test]
fn import_sets_choose_and_rename() {
    let imports = "(import (prefix (only (scheme write) display) io:) (rename (except (scheme base) car) (cdr rest) (if iff)))";
    assert_prints(
        &format!(
            "{imports} (define (car x) 'mine) (io:display (iff #t (list (car 1) (rest '(1 2)) (cadr '(1 2)))))"
        ),
        "(mine (2) 2)",
    );
}

#[test]
fn a_program_may_define_library_names_for_itself() {
    assert_prints(
        "(define (main) (list (square 2) (length '(a)))) (define (square x) 'mine) (write (main))",
        "(mine 1)",
    );
    assert_prints("(define old write) (define (write x) (old (list x))) (write 1)", "(1)");
    assert_prints("(define (reverse x) 'mine) (write (map + '(1 2) '(3 4)))", "(4 6)");
}

#[test]
fn exit_unwinds_and_gives_the_status() {
    let wound = |form: &str| {
        outcome(
            &Options::default(),
            &format!("(dynamic-wind list (lambda () {form}) (lambda () (display 'after)))"),
        )
    };
    assert_eq!(wound("(exit 3)"), (Ok(3), "after".to_owned()));
    assert_eq!(wound("(exit #f)"), (Ok(1), "after".to_owned()));
    assert_eq!(wound("(emergency-exit)"), (Ok(0), String::new()));
}

#[test]
fn the_clock_runs_forward() {
    let text =
        "(define start (current-jiffy)) (write (list (>= (current-jiffy) start) (> (jiffies-per-second) 0)))";
    assert_prints(text, "(#t #t)");
    assert_eq!(printed(Machine::Host, "(write (> (current-second) 1.7e9))"), "#t");
}

#[test]
fn source_reads_the_same_however_it_was_saved() {
    let clean = "#!/usr/bin/env zonal\n; comment\n(write \"a\nb \\\n  c\")\n(write #\\a)\n";
    let crlf = clean.replace('\n', "\r\n");
    for text in [
        clean,
        &crlf,
        &clean.replace('\n', "\r"),
        &format!("\u{feff}{crlf}\x1a"),
        &format!("{clean}\x1a\x1a\x1a"),
        &format!("{clean}\x1a) the rest of a record"),
    ] {
        assert_eq!(printed(Machine::Host, text), "\"a\\nb c\"#\\a");
    }
}

#[test]
fn so_does_input() {
    let program = Source::new(
        "lines.scm",
        "(do ((char (read-char) (read-char))) ((eof-object? char)) (write-char char))",
    );
    let utf16: Vec<_> = "\u{feff}é\r\nb\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for machine in [Machine::Host, Machine::Small] {
        for input in ["é\nb\n".as_bytes(), "\u{feff}é\r\nb\r\n\x1a".as_bytes(), &utf16] {
            let (console, output) = Console::captured(input);
            assert_eq!(run(&program, &Options { machine, ..Options::default() }, console).status, Ok(0));
            assert_eq!(output.text(), "é\nb\n");
        }
        let (console, output) = Console::captured("«É» → é");
        assert_eq!(run(&program, &Options { machine, ..Options::default() }, console).status, Ok(0));
        assert_eq!(output.text(), "«É» → é");
    }
    let error =
        run(&program, &Options::default(), Console::captured(b"caf\xe9 au lait").0).status.unwrap_err();
    assert_eq!(error.message(), "cannot read the input: it is not UTF-8");
}
