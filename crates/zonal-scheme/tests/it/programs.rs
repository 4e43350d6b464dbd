//! The samples and language tests print what Guile printed for them. `.ci/checks/scheme` keeps those files honest.

use std::fs;
use std::path::{Path, PathBuf};

use zonal_scheme::{Access, Console, Machine, Options, Scheme, Source, run};

fn programs(folder: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).unwrap();
    let paths = entries.map(|entry| entry.unwrap().path());
    let programs: Vec<_> =
        paths.filter(|path| path.extension().is_some_and(|extension| extension == "scm")).collect();
    assert!(!programs.is_empty());
    programs
}

fn check(folder: &str, options: &Options, execute: impl Fn(&Source, &Options, Console)) {
    for path in programs(folder) {
        let (console, output) = Console::captured(fs::read(path.with_extension("in")).unwrap_or_default());
        let options =
            Options { access: Access::Rehearsal, arguments: vec!["test".into()], ..options.clone() };
        execute(&Source::read(&path).unwrap(), &options, console);
        assert_eq!(
            output.text(),
            fs::read_to_string(path.with_extension("out")).unwrap(),
            "{path:?} {options:?}"
        );
    }
}

fn whole(source: &Source, options: &Options, console: Console) {
    assert_eq!(run(source, options, console).status, Ok(0), "{}", source.name());
}

/// A session folds no global and counts steps, so it compiles to other code.
fn in_session(source: &Source, options: &Options, console: Console) {
    let options = Options { steps: Some(u64::MAX), ..options.clone() };
    Scheme::with_console(&options, console).unwrap().load(source).unwrap();
}

fn language(machine: Machine) -> &'static [&'static str] {
    let folders = &["tests/language", "tests/language/vm", "tests/language/host"];
    if machine == Machine::Host { folders } else { &folders[..2] }
}

#[test]
fn whole_programs_print_what_guile_prints() {
    for machine in [Machine::Host, Machine::Small] {
        for folder in language(machine).iter().chain(&["samples"]) {
            check(folder, &Options { machine, ..Options::default() }, whole);
        }
    }
}

#[test]
fn so_do_sessions() {
    for machine in [Machine::Host, Machine::Small] {
        for folder in language(machine).iter().chain(&["samples"]) {
            check(folder, &Options { machine, ..Options::default() }, in_session);
        }
    }
}

#[test]
fn collecting_at_every_allocation_changes_nothing() {
    for folder in language(Machine::Small) {
        check(
            folder,
            &Options { machine: Machine::Small, collect_always: true, ..Options::default() },
            whole,
        );
    }
}
