//! `zonal scheme` on `host` and `64k`.

mod cpm;

use std::fs;
use std::io::Write;
use std::process::{Child, Command, Stdio};

use tempfile::TempDir;

/// A folder that holds `p.scm`, and that the command runs in.
struct Folder(TempDir);

impl Folder {
    fn with(program: impl AsRef<[u8]>) -> Folder {
        let folder = Folder(TempDir::new().unwrap());
        folder.write("p.scm", program);
        folder
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(name), contents).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    fn spawn(&self, arguments: &str) -> Child {
        let mut command = Command::new(env!("CARGO_BIN_EXE_zonal"));
        command.current_dir(self.0.path()).arg("scheme").args(arguments.split(' '));
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    /// Both outputs of a run under `ulimit`.
    #[cfg(unix)]
    fn run_limited(&self, limit: &str, arguments: &str) -> String {
        let script = format!("ulimit {limit}; \"$0\" scheme {arguments} 2>&1");
        let mut shell = Command::new("sh");
        shell.args(["-c", &script, env!("CARGO_BIN_EXE_zonal")]).current_dir(self.0.path());
        String::from_utf8(shell.output().unwrap().stdout).unwrap()
    }

    /// The status, the output and the error output.
    fn run(&self, arguments: &str, input: &str) -> (i32, String, String) {
        let mut child = self.spawn(arguments);
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
    }
}

#[test]
fn a_program_gets_its_arguments_and_gives_its_status() {
    let folder = Folder::with("(write (command-line)) (write (read)) (exit 3)");
    assert_eq!(
        folder.run("run p.scm --machine 64K a -1 -- --b", "x"),
        (3, r#"("p.scm" "a" "-1" "--b")x"#.into(), "".into())
    );
    assert_eq!(Folder::with("(exit 256)").run("run p.scm", "").0, 1);
}

#[test]
fn bad_input_exits_1_and_bad_usage_2() {
    let folder = Folder::with("(display 'before)\n(car 5)");
    folder.write("one.scm", "(include \"two.scm\")");
    folder.write("two.scm", "(include \"./one.scm\")");
    folder.write("latin.scm", b"\n(display \"caf\xe9\")");
    assert_eq!(folder.run("run p.scm", "").1, "before");
    for (arguments, status, message) in [
        ("run p.scm", 1, "error: car: not a pair: 5\n --> p.scm:2:1"),
        ("run absent.scm", 1, "cannot read absent.scm"),
        ("run one.scm", 1, "one.scm includes itself\n --> two.scm:1:10"),
        ("run latin.scm", 1, "save it again as UTF-8\n --> latin.scm:2:14"),
        ("run p.scm --heap lots", 2, "such as 20000, 24K"),
        ("run p.scm --heap 10", 2, "too small"),
        ("run p.scm --machine 64k --heap 64K", 2, "there is room for 60672 bytes"),
        ("run p.scm --map p.scm", 2, "must end in .svg"),
    ] {
        let (code, _, errors) = folder.run(arguments, "");
        assert!(code == status && errors.contains(message), "{arguments}: {code} {errors}");
    }
}

#[test]
#[cfg(unix)]
fn files_whose_ports_are_garbage_make_way_for_others() {
    let folder = Folder::with(
        "(define kept (open-output-file \"kept\"))
         (do ((n 0 (+ n 1))) ((= n 300)) (write n (open-output-file (number->string n))))
         (write 'still-open kept)",
    );
    for machine in ["host", "64k"] {
        assert_eq!(folder.run_limited("-n 64", &format!("run p.scm --machine {machine}")), "");
        assert!(
            (0..300).all(|n| folder.read(&n.to_string()) == n.to_string())
                && folder.read("kept") == "still-open"
        );
    }
}

#[test]
#[cfg(target_os = "linux")]
fn it_runs_and_refuses_under_a_cap_on_addresses() {
    let folder = Folder::with("(display (length (make-list 1000000 0)))");
    fs::File::create(folder.0.path().join("huge.scm")).unwrap().set_len(20 << 30).unwrap();
    for (file, printed) in [("p.scm", "1000000"), ("huge.scm", "it is larger than 256 MB")] {
        let output = folder.run_limited("-v 2000000", &format!("run {file}"));
        assert!(output.contains(printed), "{output}");
    }
}

#[test]
fn a_file_left_open_is_still_written_even_after_an_error() {
    let folder = Folder::with("(write 'kept (open-output-file \"out.txt\")) (car 5)");
    assert_eq!((folder.run("run p.scm", "").0, folder.read("out.txt").as_str()), (1, "kept"));
}

#[test]
fn words_are_counted_from_a_file_as_windows_saves_it() {
    let folder = Folder::with(include_str!("../../../zonal-scheme/samples/words.scm"));
    folder.write("text.txt", "\u{feff}One two\r\nTWO\r\n\x1a");
    assert_eq!(folder.run("run p.scm text.txt --machine 64k", "").1, "3 words, 2 different\n2 two\n1 one\n");
}

#[test]
fn a_closed_pipe_ends_the_program_quietly() {
    let folder = Folder::with("(let loop () (display \"y\\n\") (loop))");
    let mut process = folder.spawn("run p.scm");
    drop(process.stdout.take());
    let output = process.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}

#[test]
fn a_report_and_a_map_show_the_peak() {
    let folder = Folder::with("(display (length (make-list 5100 0)))");
    let (status, output, report) = folder.run("run p.scm --machine 64k --report --map m.svg", "");
    assert_eq!((status, output.as_str()), (0, "5100"));
    let pages = report.lines().find_map(|line| line.strip_prefix("pairs of 5 B")?.split_whitespace().next());
    assert!(matches!(pages, Some("99" | "100")) && report.contains("At the end"), "{report}");
    assert!(folder.read("m.svg").contains("p.scm at its peak"));
}

#[test]
fn fit_changes_no_file() {
    let folder = Folder::with(
        "(delete-file \"old.txt\")
         (with-output-to-file \"new.txt\" (lambda () (write (read))))
         (display (length (make-list (call-with-input-file \"new.txt\" read) 0)))",
    );
    folder.write("old.txt", "precious");
    let (status, output, _) = folder.run("fit p.scm", "4000");
    let heap: usize = output.split_whitespace().nth(2).unwrap().parse().unwrap();
    assert!(status == 0 && (20_000..25_000).contains(&heap), "{output}");
    assert_eq!(
        (folder.read("old.txt").as_str(), folder.0.path().join("new.txt").exists()),
        ("precious", false)
    );
}

#[test]
fn the_repl_takes_several_lines_and_goes_on_after_an_error() {
    let folder = Folder::with("(define loaded 21)");
    let input = "(define (twice x)\n  (* 2 x))\n(twice 'a)\n(twice loaded)\n(read-line)\ntyped\n(exit 7)\n'unreached\n";
    let (status, output, errors) = folder.run("repl p.scm", input);
    assert_eq!((status, output.as_str()), (7, "42\n\"typed\"\n"));
    assert!(errors.starts_with("error: *: not a number: a\n --> input 1:2:3"), "{errors}");
    assert_eq!(folder.run("repl", "(list 1").0, 1);
}
