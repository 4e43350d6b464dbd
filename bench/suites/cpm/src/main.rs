//! T-states of compiled Scheme beside sdcc's C, both on the embedded emulator.

use std::error::Error;
use std::process::Command;
use std::{fs, io};

use zonal_bench::{Report, Unit};
use zonal_cpm::{Emulator, Executable, Outcome, Streams, System, Watch, time_at_4_mhz};
use zonal_scheme::Source;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const PROGRAMS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/programs");
const CRATES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../crates");
const SDCC: [&str; 4] = ["-mz80", "--opt-code-speed", "--max-allocs-per-node", "100000"];

fn main() -> Result<()> {
    let mut report = Report::from_arguments();
    for name in ["fib", "tak", "sieve", "queens"] {
        if report.wants("time", name) {
            let (ours, outcome) = run_scheme(&Source::read(format!("{PROGRAMS}/{name}.scm"))?, b"")?;
            let (theirs, t_states) = run_c(&compile_c(name)?)?;
            assert_eq!(ours, theirs, "the answers of {name} differ");
            report.row("time", name, "sdcc", Unit::Count, (outcome.t_states as f64, t_states as f64));
        }
    }
    let shows_costs = !report.options.json && report.options.only.is_none();
    report.finish(&[("time", "sdcc", 0.4)]);
    if shows_costs {
        print_costs()?;
    }
    Ok(())
}

fn run_scheme(source: &Source, mut input: &[u8]) -> Result<(Vec<u8>, Outcome)> {
    let mut output = Vec::new();
    let streams = Streams { input: &mut input, output: &mut output, errors: &mut io::stderr() };
    let outcome = Executable::build(source)?.run(&System::default(), streams, Watch::default())?;
    assert_eq!(outcome.status, 0, "{} failed", source.name());
    Ok((output, outcome))
}

fn run_c(program: &[u8]) -> Result<(Vec<u8>, u64)> {
    let (mut input, mut output, mut errors) = (io::empty(), Vec::new(), io::sink());
    let streams = Streams { input: &mut input, output: &mut output, errors: &mut errors };
    let mut emulator = Emulator::load(program, &System::default(), streams)?;
    emulator.run()?;
    let t_states = emulator.t_states();
    Ok((output, t_states))
}

fn compile_c(name: &str) -> Result<Vec<u8>> {
    let folder = tempfile::tempdir()?;
    let run = |tool: &str, options: &[&str], arguments: &[&str]| -> Result<()> {
        let status = Command::new(tool).args(options).args(arguments).current_dir(&folder).status();
        let status =
            status.map_err(|cause| format!("cannot run {tool}, which is in Debian's sdcc: {cause}"))?;
        if status.success() { Ok(()) } else { Err(format!("{tool} failed on {name}").into()) }
    };
    run("sdasz80", &["-o", "start.rel"], &[&format!("{PROGRAMS}/start.s")])?;
    run("sdcc", &SDCC, &["-c", &format!("{PROGRAMS}/main.c")])?;
    run("sdcc", &SDCC, &["-c", &format!("{PROGRAMS}/{name}.c")])?;
    let layout = ["-mz80", "--no-std-crt0", "--code-loc", "0x100", "--data-loc", "0"];
    run("sdcc", &layout, &["-o", "program.ihx", "start.rel", "main.rel", &format!("{name}.rel")])?;
    run("makebin", &["-p"], &["program.ihx", "program.bin"])?;
    Ok(fs::read(folder.path().join("program.bin"))?.split_off(0x100))
}

/// Figures that have no peer.
fn print_costs() -> Result<()> {
    let run = |text: &str| run_scheme(&Source::new("cost.scm", text), b"").map(|(_, outcome)| outcome);
    let churn = |work: &str| format!("(define x 0) (do ((i 0 (+ i 1))) ((= i 30000)) (set! x {work}))");
    let (with, without) = (run(&churn("(cons i i)"))?, run(&churn("i"))?);
    println!(
        "\nT-states of a short-lived pair, with its share of pages and collections: {}",
        (with.t_states - without.t_states) / 30_000
    );

    let full = run_scheme(&Source::read(format!("{CRATES}/zonal-cpm/tests/programs/pairs.scm"))?, b"")?.1;
    let pause = full.collections.longest_pause;
    println!(
        "T-states of a collection with 9,000 live pairs: {} ({pause:.2?} at 4 MHz)",
        pause.div_duration_f64(time_at_4_mhz(1))
    );
    Ok(())
}
