//! Tests through the public API.

mod data;
mod embedding;
mod errors;
mod front;
mod libraries;
mod limits;
mod numbers;
mod programs;
mod space;

use std::collections::BTreeSet;

use zonal_scheme::{Console, Error, Machine, Options, Source, run};

/// A program's status and output.
fn outcome(options: &Options, text: &str) -> (Result<i32, Error>, String) {
    let (console, output) = Console::captured("");
    (run(&Source::new("test.scm", text), options, console).status, output.text())
}

/// The output of a program that must succeed.
#[track_caller]
fn printed(machine: Machine, text: &str) -> String {
    let (status, output) = outcome(&Options { machine, ..Options::default() }, text);
    assert_eq!(status, Ok(0), "{text:.200}");
    output
}

/// Every name that the standard libraries export.
fn standard_names() -> BTreeSet<&'static str> {
    let lines = include_str!("../../library/exports.scm").lines().filter(|line| !line.starts_with(';'));
    let names = lines.map(|line| {
        line.strip_prefix("(define-exports").map_or(line, |line| line.split_once(')').unwrap().1)
    });
    let words = names.flat_map(|line| line.split([' ', ')']));
    let names: BTreeSet<_> = words.filter(|word| !word.is_empty()).collect();
    assert!(names.len() > 300);
    names
}
