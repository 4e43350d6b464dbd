//! Builds and runs one suite. Each is a package of its own, so that it needs no other suite's peers.

use std::path::Path;
use std::process::{Command, ExitCode};
use std::{env, fs, io};

fn main() -> io::Result<ExitCode> {
    let suites = Path::new(env!("CARGO_MANIFEST_DIR")).join("suites");
    let mut arguments = env::args_os().skip(1);
    let manifest = arguments.next().map(|suite| suites.join(suite).join("Cargo.toml"));
    let Some(manifest) = manifest.filter(|manifest| manifest.is_file()) else {
        let mut names = fs::read_dir(&suites)?
            .map(|entry| Ok(entry?.file_name().display().to_string()))
            .collect::<io::Result<Vec<_>>>()?;
        names.sort();
        eprintln!("usage: SUITE [--data DIR] [--json] [--only TEXT]\nsuites: {}", names.join(", "));
        return Ok(ExitCode::from(2));
    };
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["run", "--release", "--manifest-path"]).arg(&manifest);
    let status = cargo.arg("--").args(arguments).status()?;
    Ok(if status.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
