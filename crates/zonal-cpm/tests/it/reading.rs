//! The quick ways of reading a file, and making symbols.

use fastrand::Rng;
use tempfile::TempDir;
use zonal_cpm::{System, Watch};

use crate::{STRESSED, WATCHED, build, run, run_on, system};

/// Makes random reads from two files and from two ports in memory that hold the same, and says where they differ.
const COMPARE: &str = "
    (define (compare file memory reads)
      (define (same? step)
        (let ((size (random-integer (if (odd? step) 5 400))) (step (random-integer (vector-length reads))))
          (equal? ((vector-ref reads step) file size) ((vector-ref reads step) memory size))))
      (lambda (step) (unless (same? step) (write step))))
    (define text
      (compare (open-input-file \"text\") (open-input-string TEXT)
               (vector (lambda (port size) (read-char port)) (lambda (port size) (list (read-char port) (read-char port)))
                       (lambda (port size) (peek-char port)) (lambda (port size) (read-line port))
                       (lambda (port size) (read-string (* size (if (< size 390) 1 2)) port)))))
    (define bytes
      (compare (open-binary-input-file \"bytes\") (open-input-bytevector BYTES)
               (vector (lambda (port size) (list (read-u8 port) (read-u8 port))) (lambda (port size) (peek-u8 port))
                       (lambda (port size) (read-bytevector size port))
                       (lambda (port size) (let ((to (make-bytevector (+ size 2) 1))) (list (read-bytevector! to port 1 (+ size 1)) to))))))
    (do ((step 0 (+ step 1))) ((= step 110)) (text step) (bytes step))
    (display 'compared)";

#[test]
fn a_file_reads_as_a_port_in_memory_does() {
    for seed in 0..3 {
        let (folder, mut random) = (TempDir::new().unwrap(), Rng::with_seed(seed));
        let pieces = ["\r\n", "\n", "\r", "\t", "\x01", "word ", "é", &"long".repeat(40)];
        let text: String = (0..120).map(|_| pieces[random.usize(..pieces.len())]).collect();
        let bytes: Vec<u8> = (0..25 * 128).map(|_| random.u8(..)).collect();
        std::fs::write(
            folder.path().join("text"),
            format!("{text}\x1ajunk").chars().map(|c| c as u8).collect::<Vec<_>>(),
        )
        .unwrap();
        std::fs::write(folder.path().join("bytes"), &bytes).unwrap();
        let codes: String =
            text.replace("\r\n", "\n").chars().map(|c| format!("\\x{:x};", c as u8)).collect();
        let bytes: String = bytes.iter().map(|byte| format!("{byte} ")).collect();
        let program =
            COMPARE.replace("TEXT", &format!("\"{codes}\"")).replace("BYTES", &format!("#u8({bytes})"));
        let system = System { folder: folder.path().into(), ..system() };
        assert_eq!(run_on(&build(&program), &system, b"", WATCHED).printed(), "compared");
    }
}

#[test]
fn a_shortcut_never_reads_for_another_port() {
    let folder = TempDir::new().unwrap();
    std::fs::write(folder.path().join("f"), "abcdef").unwrap();
    let program = "
        (define (try read port) (write (guard (e (#t 'refused)) (read port))))
        (define port (open-input-file \"f\"))
        (try read-char port) (try read-char port) (try read-u8 port) (close-port port) (try read-char port)
        (do ((n 0 (+ n 1))) ((= n 3)) (try read-char (open-input-file \"f\")) (try read-char (open-input-string \"s\")))";
    let system = System { folder: folder.path().into(), ..system() };
    assert_eq!(
        run_on(&build(program), &system, b"", STRESSED).printed(),
        format!("#\\a#\\brefusedrefused{}", "#\\a#\\s".repeat(3))
    );
}

#[test]
fn symbols_are_one_to_a_name_and_are_collected() {
    let program = "
        (define (numbered n) (string->symbol (number->string n)))
        (define kept (do ((n 0 (+ n 7)) (all '() (cons (numbered n) all))) ((> n 2100) (reverse all))))
        (define long (string->symbol (make-string 300 #\\a)))
        (do ((n 0 (+ n 1))) ((= n 9000)) (numbered n))
        (write (do ((n 0 (+ n 7)) (rest kept (cdr rest))) ((or (null? rest) (not (eq? (car rest) (numbered n)))) rest)))
        (write (list (eq? long (string->symbol (make-string 300 #\\a))) (eq? (string->symbol \"\") (string->symbol \"\"))))";
    let run = run(program);
    assert!(run.outcome.collections.count > 3);
    assert_eq!(run.printed(), "()(#t #t)");
}

#[test]
fn making_symbols_takes_time_in_proportion_to_their_number() {
    let cost = |count: u64| {
        let text = format!(
            "(do ((n 1000 (+ n 1)) (all '() (cons (string->symbol (number->string n)) all))) ((= n {}) (write (car all))))",
            1000 + count
        );
        run_on(&build(&text), &system(), b"", Watch::default()).outcome.t_states / count
    };
    assert!(cost(1600) < cost(200) * 3 / 2, "{} and {}", cost(200), cost(1600));
}
