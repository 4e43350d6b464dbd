//! What fits: programs in bytes, pairs in the heap and calls on the stack.

use zonal_cpm::{BuildError, Executable, RunError, Streams, System, Watch};
use zonal_scheme::Source;

use crate::{WATCHED, build, run, run_on, system};

#[test]
fn hello_world_takes_under_1_kb_and_no_printer() {
    let hello = build("(display \"Hello, world\") (newline)");
    assert!(hello.bytes().len() <= 1024, "{}", hello.space());
    assert!(!hello.space().parts.iter().any(|part| ["%print", "collect"].contains(&&*part.name)));
    assert_eq!(hello.space().parts.iter().map(|part| part.bytes).sum::<usize>(), hello.bytes().len());
}

#[test]
fn lists_closures_and_the_collector_take_under_4_kb() {
    let executable = build(include_str!("../programs/closures.scm"));
    assert!(executable.bytes().len() <= 4096, "{}", executable.space());
    let run = run_on(&executable, &system(), b"", WATCHED);
    assert!(run.outcome.collections.count > 0);
    assert_eq!(run.printed(), include_str!("../programs/closures.out"));
}

#[test]
fn nine_thousand_pairs_live_through_collections() {
    let run = run(include_str!("../programs/pairs.scm"));
    assert!(run.outcome.collections.count > 20);
    assert_eq!(run.outcome.report.as_ref().unwrap().end.used.live, 45_000);
    assert!(run.outcome.report.as_ref().unwrap().peak.used.live > 45_000);
    assert_eq!(run.printed(), include_str!("../programs/pairs.out"));
}

#[test]
fn recursion_goes_25_000_deep() {
    assert_eq!(run(include_str!("../programs/depth.scm")).printed(), include_str!("../programs/depth.out"));
}

#[test]
fn heap_and_stack_take_turns_with_the_same_memory() {
    let program = "
        (define (numbers n) (do ((n n (- n 1)) (items '() (cons n items))) ((= n 0) items)))
        (define (depth n) (if (= n 0) 0 (+ 1 (depth (- n 1)))))
        (do ((round 0 (+ round 1))) ((= round 3))
          (display (length (numbers 9000)))
          (display (depth 20000)))";
    assert_eq!(run(program).printed(), "900020000".repeat(3));
}

#[test]
fn a_survivor_of_much_garbage_leaves_the_stack_room() {
    let program = "
        (define last #f)
        (define (depth n) (if (= n 0) 0 (+ 1 (depth (- n 1)))))
        (do ((round 0 (+ round 1))) ((= round 30))
          (do ((i 0 (+ i 1))) ((= i 777)) (set! last (cons i i)))
          (depth 10000))
        (display last)";
    assert_eq!(run(program).printed(), "(776 . 776)");
}

#[test]
fn integers_on_the_stack_keep_no_garbage() {
    let program = "
        (define (numbers n) (do ((n n (- n 1)) (items '() (cons n items))) ((= n 0) items)))
        (define (fill small large) (+ (length (numbers 9000)) (- small small) (- large large)))
        (do ((i 0 (+ i 1))) ((= i 10)) (fill (+ 768 i) (+ 30000 i)))
        (display 'done)";
    assert_eq!(run(program).printed(), "done");
}

#[test]
fn a_dead_variable_keeps_nothing() {
    let executable = build(include_str!("../../../zonal-scheme/tests/space/dead-variables.scm"));
    let system = System { memory_top: executable.memory_top_for(8 << 10).unwrap(), ..system() };
    let run = run_on(&executable, &system, b"", Watch::default());
    assert_eq!(run.printed(), include_str!("../../../zonal-scheme/tests/space/dead-variables.out"));
}

#[test]
fn equal_takes_little_time_on_shared_structure() {
    let run = run(include_str!("../../../zonal-scheme/tests/space/sharing.scm"));
    assert_eq!(run.printed(), include_str!("../../../zonal-scheme/tests/space/sharing.out"));
}

#[test]
fn a_vector_can_take_most_of_memory() {
    assert_eq!(run("(define v (make-vector 16000 7)) (display (vector-ref v 15999))").printed(), "7");
}

#[test]
fn deep_data_overflows_the_mark_stack_harmlessly() {
    let program = "
        (define (comb n) (do ((n n (- n 1)) (tree '() (cons tree (cons n '())))) ((= n 0) tree)))
        (define tree (comb 4000))
        (do ((i 0 (+ i 1))) ((= i 9000)) (cons i i))
        (display (do ((tree tree (car tree)) (n 0 (+ n 1))) ((null? tree) n)))";
    let run = run(program);
    assert!(run.outcome.collections.longest_pause.as_secs_f64() < 3.0, "{:?}", run.outcome.collections);
    assert_eq!(run.printed(), "4000");
}

#[test]
fn a_program_too_large_for_memory_says_so() {
    let with_text = |bytes: usize| {
        format!("(display \"{}\") (display \"{}\")", "a".repeat(bytes / 2), "b".repeat(bytes / 2))
    };
    for bytes in [64_000, 65_400] {
        let error = Executable::build(&Source::new("large.scm", &with_text(bytes))).err().unwrap();
        assert!(matches!(error, BuildError::TooLarge { .. }), "{error}");
    }

    let list = Source::new("list.scm", &format!("(write '({}))", "0 ".repeat(300_000)));
    assert!(matches!(Executable::build(&list), Err(BuildError::TooLarge { bytes: 1_500_000.., .. })));

    let executable = build(&with_text(2000));
    let cramped = System { memory_top: executable.heap_start(), ..system() };
    let run = run_on(&executable, &cramped, b"", WATCHED);
    assert_eq!((&*run.errors, run.outcome.status), ("error: too large for memory\n", 1));

    let streams =
        Streams { input: &mut std::io::empty(), output: &mut std::io::sink(), errors: &mut std::io::sink() };
    let error = executable.run(&System { memory_top: 0x800, ..system() }, streams, WATCHED).unwrap_err();
    assert!(matches!(error, RunError::TooLarge { .. }), "{error}");
}
