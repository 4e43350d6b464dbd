//! The console, the command tail and files.

use std::fs;

use tempfile::TempDir;
use zonal_cpm::{Streams, System};

use crate::{STRESSED, Transcript, WATCHED, build, run, run_on, system};

const SHOW_LINES: &str = "
    (define (show port) (let ((line (read-line port))) (write line) (unless (eof-object? line) (show port))))";

fn run_in(folder: &TempDir, disk_room: u64, text: &str) -> Transcript {
    run_on(&build(text), &System { folder: folder.path().into(), disk_room, ..system() }, b"", WATCHED)
}

fn padded(text: &[u8]) -> Vec<u8> {
    let mut bytes = text.to_vec();
    bytes.resize(text.len().next_multiple_of(128), 0x1a);
    bytes
}

#[test]
fn the_console_reads_lines_of_any_length_up_to_its_end() {
    let executable = build(&format!("{SHOW_LINES} (show (current-input-port)) (write (read-char))"));
    for length in [0, 1, 253, 254, 255, 508, 700] {
        let line = "x".repeat(length);
        for ending in ["\nlast", "\rlast\r", "\r\nlast\r\n", "\nlast\n\x1aignored"] {
            let run = run_on(&executable, &system(), format!("{line}{ending}").as_bytes(), WATCHED);
            assert_eq!(run.printed(), format!("\"{line}\"\"last\"#<eof>#<eof>"));
        }
    }
}

#[test]
fn errors_and_the_exit_status_are_kept_apart_from_output() {
    let run = run("(display \"a\\rb\\n\") (display 1 (current-error-port)) (display 2) (exit 3)");
    assert_eq!((&*run.output, &*run.errors, run.outcome.status), ("a\rb\n2", "1", 3));
}

#[test]
fn the_command_tail_is_split_into_words() {
    let executable = build("(write (command-line))");
    let longest = "w".repeat(126);
    for (arguments, words) in [
        (&[][..], String::new()),
        (&["one", "", "b:two.txt "], " \"ONE\" \"B:TWO.TXT\"".into()),
        (&[&*longest], format!(" \"{}\"", longest.to_uppercase())),
    ] {
        let system = System { arguments: arguments.iter().map(|&word| word.into()).collect(), ..system() };
        assert_eq!(run_on(&executable, &system, b"", STRESSED).printed(), format!("(\"TEST\"{words})"));
    }
}

#[test]
fn text_files_have_cp_m_line_ends_and_stop_at_ctrl_z() {
    let folder = TempDir::new().unwrap();
    let long = "y".repeat(127);
    fs::write(folder.path().join("In.Txt"), format!("{long}\r\nunix\ndos\r\n\x1ajunk")).unwrap();
    let program = format!(
        "{SHOW_LINES} (call-with-input-file \"in.txt\" show)
         (call-with-output-file \"a:OUT.TXT\" (lambda (port) (display \"one\\ntwo\\n\" port)))"
    );
    assert_eq!(run_in(&folder, u64::MAX, &program).printed(), format!("\"{long}\"\"unix\"\"dos\"#<eof>"));
    assert_eq!(fs::read(folder.path().join("out.txt")).unwrap(), padded(b"one\r\ntwo\r\n"));
}

#[test]
fn a_byte_order_mark_is_skipped_in_text_only() {
    let folder = TempDir::new().unwrap();
    let executable = build(
        "(write (read-line)) (write (call-with-input-file \"in\" read-line)) (write (read-u8 (open-binary-input-file \"in\")))",
    );
    let system = System { folder: folder.path().into(), ..system() };
    for (text, printed) in
        [("\u{feff}a", "\"a\"\"a\"239"), ("\u{fefc}", "\"o;<\"\"\u{fefc}\"239"), ("", "#<eof>#<eof>#<eof>")]
    {
        fs::write(folder.path().join("in"), text).unwrap();
        assert_eq!(run_on(&executable, &system, text.as_bytes(), WATCHED).printed(), printed);
    }
}

#[test]
fn many_files_stay_open_through_collections() {
    let folder = TempDir::new().unwrap();
    let system = System { folder: folder.path().into(), ..system() };
    let run = run_on(&build(include_str!("../programs/files.scm")), &system, b"", WATCHED);
    assert!(run.outcome.collections.count > 0);
    assert_eq!(run.printed(), include_str!("../programs/files.out"));
}

#[test]
fn files_left_open_are_closed_even_after_an_error() {
    let folder = TempDir::new().unwrap();
    let program = "
        (do ((i 0 (+ i 1))) ((= i 3)) (write-bytevector (make-bytevector (+ 127 i) 10) (open-binary-output-file (number->string i))))
        (do ((i 0 (+ i 1))) ((= i 20000)) (cons i i))
        (car 0)";
    assert_eq!(run_in(&folder, u64::MAX, program).errors, "error: not a pair: 0\n");
    for number in 0..3 {
        assert_eq!(
            fs::read(folder.path().join(number.to_string())).unwrap(),
            padded(&vec![10; 127 + number])
        );
    }
}

#[test]
fn names_that_cp_m_cannot_hold_touch_no_file() {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("precious.txt"), "kept").unwrap();
    for name in [
        "precious1.txt",
        "precious.txt2",
        "precious.txt.1",
        "*.*",
        "preciou?.txt",
        "../x",
        "a b",
        "",
        ".txt",
        "q:x",
        "é",
    ] {
        let program = format!(
            "(display (file-exists? {name:?}))
             (display (guard (e (#t (file-error? e))) (open-output-file {name:?})))
             (delete-file {name:?})"
        );
        let run = run_in(&folder, u64::MAX, &program);
        assert_eq!(run.output, "#f#t", "{name}");
        assert!(run.errors.starts_with("error: cannot delete the file"), "{}", run.errors);
    }
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    assert_eq!(fs::read(folder.path().join("precious.txt")).unwrap(), b"kept");
}

#[test]
fn a_file_that_is_read_only_or_too_large_for_cp_m_is_left_alone() {
    let folder = TempDir::new().unwrap();
    let (locked, large) = (folder.path().join("Locked"), folder.path().join("large"));
    fs::write(&locked, "kept").unwrap();
    let mut permissions = fs::metadata(&locked).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(&locked, permissions).unwrap();
    fs::File::create(&large).unwrap().set_len((8 << 20) + 1).unwrap();
    let program = "
        (define (refused? use name) (display (guard (e (#t (file-error? e))) (use name) #f)))
        (for-each (lambda (use) (refused? use \"large\")) (list open-input-file open-output-file delete-file))
        (refused? open-input-file \"locked\")";
    assert_eq!(run_in(&folder, u64::MAX, program).printed(), "#t#t#t#f");
    for change in ["(open-output-file \"locked\")", "(delete-file \"locked\")"] {
        let streams = Streams {
            input: &mut std::io::empty(),
            output: &mut std::io::sink(),
            errors: &mut std::io::sink(),
        };
        let error = build(change)
            .run(&System { folder: folder.path().into(), ..system() }, streams, WATCHED)
            .unwrap_err();
        assert_eq!(error.to_string(), "Bdos Err On A: File R/O");
    }
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
    assert_eq!(
        (fs::read(locked).unwrap(), fs::metadata(large).unwrap().len()),
        (b"kept".into(), (8 << 20) + 1)
    );
}

#[test]
fn a_full_disk_is_an_error_that_can_be_caught() {
    let folder = TempDir::new().unwrap();
    let write = |bytes: usize| format!("(display (make-string {bytes} #\\z) (open-output-file \"big\"))");
    for bytes in [300, 1000] {
        let run = run_in(&folder, 256, &format!("(if (file-exists? \"big\") (exit 9)) {}", write(bytes)));
        assert!(run.errors.starts_with("error: cannot write\n") && run.outcome.status == 1, "{}", run.errors);
        assert_eq!(fs::read(folder.path().join("big")).unwrap(), [b'z'; 256]);
        fs::remove_file(folder.path().join("big")).unwrap();
    }
    let run = run_in(&folder, 256, include_str!("../programs/full-disk.scm"));
    assert_eq!(run.printed(), include_str!("../programs/full-disk.out"));
}

#[test]
fn fit_finds_the_least_memory_and_changes_no_file() {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("old"), "kept").unwrap();
    let executable = build(
        "(define items (make-list (read) 0))
         (delete-file \"old\")
         (call-with-output-file \"new\" (lambda (port) (write (length items) port)))
         (display (list (file-exists? \"old\") (call-with-input-file \"new\" read)))",
    );
    let system = System { folder: folder.path().into(), ..system() };
    let fit = executable.fit(&system, &mut &b"3000\n"[..]).unwrap();
    assert!((15_000..15_500).contains(&fit.peak.used.live), "{fit}");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    assert_eq!(fs::read(folder.path().join("old")).unwrap(), b"kept");

    let run_with = |heap: usize| {
        let system = System {
            memory_top: executable.memory_top_for(heap).unwrap(),
            is_rehearsal: true,
            ..system.clone()
        };
        run_on(&executable, &system, b"3000\n", WATCHED)
    };
    assert_eq!(run_with(fit.heap).printed(), "(#f 3000)");
    assert_eq!(run_with(fit.heap - 256).errors, "error: out of memory\n");
}
