//! `zonal scheme build`, and the `cpm` machine.

use std::fs;

use super::Folder;

#[test]
fn build_writes_a_program_and_explains_it() {
    let folder = Folder::with("(display \"Hello\")");
    assert_eq!(folder.run("build p.scm", ""), (0, String::new(), String::new()));
    let program = fs::read(folder.0.path().join("p.com")).unwrap();

    let (_, sizes, _) = folder.run("build p.scm -o HELLO.COM --sizes", "");
    assert!(sizes.contains(&format!("{}  bytes in the file", program.len())), "{sizes}");
    assert_eq!(fs::read(folder.0.path().join("HELLO.COM")).unwrap(), program);
    assert!(folder.run("build p.scm --listing", "").1.contains("db \"Hello\""));
}

#[test]
fn a_failed_build_leaves_every_file_alone() {
    let folder = Folder::with("(display 1/5)");
    folder.write("p.com", "(display 1)");
    let (status, _, errors) = folder.run("build p.scm", "");
    assert!(status == 1 && errors.contains("p.scm:1:10"), "{errors}");
    assert_eq!(folder.run("build p.scm -o p.scm", "").0, 2);
    assert_eq!(folder.run("build p.com", "").0, 2);
    assert_eq!((folder.read("p.scm"), folder.read("p.com")), ("(display 1/5)".into(), "(display 1)".into()));
}

#[test]
fn a_program_runs_with_its_arguments_input_and_status() {
    let folder = Folder::with("(write (command-line)) (write (read)) (exit 3)");
    let (status, output, errors) = folder.run("run p.scm --machine cpm --t-states one", "(a b)");
    assert_eq!((status, &*output), (3, "(\"P\" \"ONE\")(a b)"));
    assert!(errors.contains(" T-states, "), "{errors}");
    for misuse in ["--t-states", "--machine cpm --steps 5", "--machine cpm --heap 64K"] {
        assert_eq!(folder.run(&format!("run p.scm {misuse}"), "").0, 2, "{misuse}");
    }
}

#[test]
fn build_warns_and_what_it_made_runs() {
    let folder =
        Folder::with("(write (read-key)) (write (* 300 (length (command-line)) 100))\n(dispaly (read-line))");
    let (status, _, warnings) = folder.run("build p.scm --wide --trace", "");
    assert!(
        status == 0 && warnings.starts_with("warning: `dispaly` is not defined\n --> p.scm:2:2"),
        "{warnings}"
    );
    let printed =
        "#\\k60000error: undefined variable: dispaly\n  at an expression in the top level, line 2\n";
    assert_eq!(folder.run("run p.com one", "k"), (0, printed.into(), String::new()));
    assert_eq!(folder.run("run p.com --report", "").0, 2);
    assert_eq!(folder.run("run absent.com", "").0, 1);
}

#[test]
fn an_error_names_its_place() {
    let ran = Folder::with("(display 1)\n(car 5)").run("run p.scm --machine cpm", "");
    assert_eq!(ran, (1, "1".into(), "error: not a pair: 5\n  at p.scm:2:1\n".into()));
}

#[test]
fn the_z80_heap_is_reported_drawn_and_fitted() {
    let folder = Folder::with("(define kept (make-list 2040 0)) (display (length kept))");
    let (status, _, report) = folder.run("run p.scm --machine cpm --report --map m.svg", "");
    assert!(status == 0 && report.contains("At the peak") && report.contains("10200"), "{report}");
    assert!(folder.read("m.svg").contains("<svg"));

    let (_, fit, _) = folder.run("fit p.scm --machine cpm", "");
    let heap: usize = fit.split_whitespace().nth(2).unwrap().parse().unwrap();
    assert_eq!(folder.run(&format!("run p.scm --machine cpm --heap {heap}"), "").1, "2040");
    assert_eq!(folder.run(&format!("run p.scm --machine cpm --heap {}", heap - 256), "").0, 1);
}
