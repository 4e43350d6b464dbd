//! Whole runs of `zonal scheme run`, beside Gambit's interpreter and Guile. Needs Debian's gambc and guile-3.0.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;
use std::{env, fs};

use wait4::Wait4;
use zonal_bench::{Report, Unit};

const PEERS: [&str; 3] = ["gsi", "guile-no-jit", "guile"];
const ROUNDS: usize = 3;
const START_UP_ROUNDS: usize = 41;

struct Measurement {
    seconds: f64,
    peak_bytes: f64,
    output: String,
}

fn measure(command: &mut Command) -> io::Result<Measurement> {
    let start = Instant::now();
    let spawned = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
    let mut child = spawned.map_err(|cause| io::Error::other(format!("cannot run {command:?}: {cause}")))?;
    let mut output = String::new();
    child.stdout.take().expect("the output is piped").read_to_string(&mut output)?;
    let usage = child.wait4()?;
    assert!(usage.status.success(), "{command:?} failed");
    Ok(Measurement { seconds: start.elapsed().as_secs_f64(), peak_bytes: usage.rusage.maxrss as f64, output })
}

fn median(runs: &[Measurement], figure: fn(&Measurement) -> f64) -> f64 {
    let mut figures: Vec<_> = runs.iter().map(figure).collect();
    figures.sort_by(f64::total_cmp);
    figures[figures.len() / 2]
}

/// Runs zonal and each peer in turn, and returns their runs in that order.
///
/// The peers get the program inside one `let`, which lets Guile's compiler see every definition, and Guile has
/// compiled it before the clock starts. Zonal reads, expands and compiles it in every run.
fn race(zonal: &Path, program: &Path, scratch: &Path, rounds: usize) -> io::Result<[Vec<Measurement>; 4]> {
    let wrapped = scratch.join(program.file_name().expect("a program has a name")).with_extension("peer.scm");
    fs::write(&wrapped, format!("(let ()\n{}\n)", fs::read_to_string(program)?))?;
    let mut commands = [zonal, "gsi".as_ref(), "guile".as_ref(), "guile".as_ref()].map(Command::new);
    commands[0].args(["scheme", "run"]).arg(program);
    commands[1].arg(&wrapped);
    commands[2].env("GUILE_JIT_THRESHOLD", "-1");
    for guile in &mut commands[2..] {
        guile.env("XDG_CACHE_HOME", scratch).env("GUILE_AUTO_COMPILE", "1");
        if fs::read_to_string(program)?.contains("define-record-type") {
            guile.arg("--use-srfi=9");
        }
        guile.arg(&wrapped);
    }
    let expected = measure(&mut commands[3])?.output;
    let mut runs = [const { Vec::new() }; 4];
    for _ in 0..rounds {
        for (command, runs) in commands.iter_mut().zip(&mut runs) {
            let run = measure(command)?;
            assert_eq!(run.output, expected, "{command:?} gave another answer");
            runs.push(run);
        }
    }
    Ok(runs)
}

/// The command as users build it.
fn build_zonal(root: &Path) -> io::Result<PathBuf> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(root).args(["build", "--release", "--package", "zonal-cli", "--target-dir", "target"]);
    assert!(cargo.status()?.success(), "zonal did not build");
    Ok(root.join("target/release/zonal").with_extension(env::consts::EXE_EXTENSION))
}

fn main() -> io::Result<()> {
    let mut report = Report::from_arguments();
    let (suite, scratch) = (Path::new(env!("CARGO_MANIFEST_DIR")), tempfile::tempdir()?);
    let zonal = build_zonal(&suite.join("../../.."))?;
    let programs = fs::read_dir(suite.join("programs"))?.map(|entry| Ok(entry?.path()));
    let mut programs = programs.collect::<io::Result<Vec<_>>>()?;
    programs.sort();
    for program in programs {
        let name = program.file_stem().expect("a program has a name").display().to_string();
        let (metrics, rounds) = match name.as_str() {
            "hello" => (["start-up", "start-up memory"], START_UP_ROUNDS),
            _ => (["time", "memory"], ROUNDS),
        };
        if !metrics.iter().any(|metric| report.wants(metric, &name)) {
            continue;
        }
        let [ours, theirs @ ..] = race(&zonal, &program, scratch.path(), rounds)?;
        let mut rows = |metric, unit, figure: fn(&Measurement) -> f64| {
            for (peer, runs) in PEERS.iter().zip(&theirs) {
                report.row(metric, &name, peer, unit, (median(&ours, figure), median(runs, figure)));
            }
        };
        rows(metrics[0], Unit::Seconds, |run| run.seconds);
        rows(metrics[1], Unit::Bytes, |run| run.peak_bytes);
    }
    report.finish();
    Ok(())
}
