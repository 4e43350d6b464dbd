//! The programs in `crates/zonal/tests/ui` must not compile, and each must fail as its `.stderr` file says.
//! `TRYBUILD=overwrite` writes those files anew.

use std::fs;
use std::path::Path;
use std::process::Command;

const PROGRAMS: &str = "../zonal/tests/ui";

/// With rustup's component `rust-src`, an error that points into std also quotes it. The files were written without.
fn compiler_quotes_std() -> bool {
    let sysroot = Command::new("rustc").arg("--print=sysroot").output().unwrap().stdout;
    Path::new(str::from_utf8(&sysroot).unwrap().trim()).join("lib/rustlib/src").exists()
}

#[rustversion::attr(not(stable(1.95)), ignore = "the errors are pinned as Rust 1.95 words them")]
#[test]
fn misuse_does_not_compile() {
    let (cases, quotes_std) = (trybuild::TestCases::new(), compiler_quotes_std());
    // With a program that passes, trybuild builds rather than checks. Only that evaluates a generic type's constants.
    cases.pass(format!("{PROGRAMS}/pass/*.rs"));
    let files = fs::read_dir(PROGRAMS).unwrap().map(|entry| entry.unwrap().path());
    for program in files.filter(|file| file.extension().is_some_and(|extension| extension == "rs")) {
        let errors = fs::read_to_string(program.with_extension("stderr")).unwrap_or_default();
        if quotes_std && errors.contains("$RUST/") {
            eprintln!("skipped, since `rust-src` is installed: {}", program.display());
        } else {
            cases.compile_fail(program);
        }
    }
}
