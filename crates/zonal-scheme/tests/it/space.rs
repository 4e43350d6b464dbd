//! Reports, and the smallest heap.

use std::io::Cursor;

use zonal_scheme::{Console, Machine, Options, Source, fit, run};

use crate::outcome;

/// Builds a list of the length that it reads, drops it, and keeps a short one.
const PROGRAM: &str = "(define kept (make-list (read) 0)) (set! kept (make-list 10 0))";

#[test]
fn the_peak_is_found_even_if_no_collection_falls_on_it() {
    let options = Options { machine: Machine::Small, find_peak: true, pace: Some(1), ..Options::default() };
    let report =
        run(&Source::new("test.scm", PROGRAM), &options, Console::captured("4000").0).report.unwrap();
    assert_eq!(report.end.collections.count, 0);
    let dropped = report.peak.used.live - report.end.used.live;
    assert!((20_000 - 100..=20_000).contains(&dropped), "{report}");
    assert!(report.end.heap_bytes + report.end.bookkeeping_bytes <= 1 << 16);
}

#[test]
fn the_smallest_heap_works_and_a_page_less_does_not() {
    for (machine, length) in [(Machine::Small, 4_000), (Machine::Host, 100_000)] {
        let options = Options { machine, ..Options::default() };
        let found =
            fit(&Source::new("test.scm", PROGRAM), &options, Cursor::new(length.to_string())).unwrap();
        let finishes = |heap| {
            let options = Options { heap: Some(heap), ..options.clone() };
            run(&Source::new("test.scm", PROGRAM), &options, Console::captured(length.to_string()).0)
                .status
                .is_ok()
        };
        assert!(finishes(found.heap) && !finishes(found.heap - found.peak.page_size), "{found}");
        assert!(found.heap < found.peak.used.live * 5 / 4, "{found}");
    }
}

#[test]
fn catching_a_full_heap_does_not_count_as_fitting() {
    let text = "(guard (e (#t #f)) (length (make-list 4000 0)))";
    let options = Options { machine: Machine::Small, ..Options::default() };
    assert!(fit(&Source::new("test.scm", text), &options, std::io::empty()).unwrap().heap > 20_000);
    assert_eq!(outcome(&Options { heap: Some(8_000), ..options }, text).0, Ok(0));
}

#[test]
fn a_dead_variable_keeps_nothing() {
    for (machine, heap) in [(Machine::Small, 8 << 10), (Machine::Host, 200 << 10)] {
        let options = Options { machine, heap: Some(heap), ..Options::default() };
        let expected = include_str!("../space/dead-variables.out").to_owned();
        assert_eq!(outcome(&options, include_str!("../space/dead-variables.scm")), (Ok(0), expected));
    }
}

#[test]
fn nor_does_one_in_a_frame_that_has_moved_to_the_heap() {
    let text = "
        (define (deep n) (let ((junk (make-list 500 n))) (if (= n 0) 0 (+ (length junk) -499 (deep (- n 1))))))
        (define (taken) (let ((junk (make-list 500 0))) (length junk) (list (call/cc values))))
        (write (list (deep 300) (length (map (lambda (n) (taken)) (make-list 50 0)))))";
    let options = Options { machine: Machine::Small, heap: Some(12 << 10), ..Options::default() };
    assert_eq!(outcome(&options, text), (Ok(0), "(300 50)".to_owned()));
}
