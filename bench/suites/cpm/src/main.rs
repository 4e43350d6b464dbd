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
    for (name, size) in [("fib", "22"), ("tak", "18"), ("sieve", "8192"), ("queens", "8")] {
        let text = fs::read_to_string(format!("{PROGRAMS}/{name}.scm"))?;
        // With its size parsed at run time, the compiler can prove fewer of a program's checks needless.
        let parsed = text.replacen(&format!(" {size}"), &format!(" (string->number \"{size}\")"), 1);
        let mut rows = vec![("time", text), ("time, size parsed", parsed)];
        rows.retain(|(metric, _)| report.wants(metric, name));
        if rows.is_empty() {
            continue;
        }
        let (theirs, t_states) = run_c(&compile_c(name)?)?;
        for (metric, text) in rows {
            let (ours, outcome) = run_scheme(&Source::new(name, &text), b"")?;
            assert_eq!(ours, theirs, "the answers of {name} differ");
            report.row(metric, name, "sdcc", Unit::Count, (outcome.t_states as f64, t_states as f64));
        }
    }
    let shows_costs = !report.options.json && report.options.only.is_none();
    report.finish();
    if shows_costs {
        print_costs()?;
    }
    Ok(())
}

fn run_scheme(source: &Source, mut input: &[u8]) -> Result<(Vec<u8>, Outcome)> {
    let mut output = Vec::new();
    let streams = Streams { input: &mut input, output: &mut output, errors: &mut io::stderr() };
    let system = System { is_rehearsal: true, ..System::default() };
    let outcome = Executable::build(source)?.run(&system, streams, Watch::default())?;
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

/// The T-states for each byte of a text with CR LF, in a loop that counts what it reads.
fn print_reading_costs() -> Result<()> {
    let (folder, text) =
        (tempfile::tempdir()?, fs::read_to_string(format!("{CRATES}/zonal-scheme/samples/words.in"))?);
    let text = text.replace('\n', "\r\n").repeat(2);
    fs::write(folder.path().join("text"), &text)?;
    for (open, read) in [
        ("open-input-file", "read-char"),
        ("open-input-file", "read-line"),
        ("open-input-file", "read-string 1024"),
        ("open-binary-input-file", "read-u8"),
        ("open-binary-input-file", "read-bytevector 100"),
        ("open-binary-input-file", "read-bytevector 128"),
        ("open-binary-input-file", "read-bytevector 1024"),
    ] {
        let program = format!(
            "(define port ({open} \"text\")) (do ((n 0 (+ n 1))) ((eof-object? ({read} port)) (display n)))"
        );
        let streams = Streams { input: &mut io::empty(), output: &mut io::sink(), errors: &mut io::stderr() };
        let system = System { folder: folder.path().into(), ..System::default() };
        let outcome =
            Executable::build(&Source::new("read.scm", &program))?.run(&system, streams, Watch::default())?;
        assert_eq!(outcome.status, 0, "{read} failed");
        println!("T-states a byte of {read}: {}", outcome.t_states / text.len() as u64);
    }
    Ok(())
}

/// Figures that have no peer.
fn print_costs() -> Result<()> {
    let run =
        |text: &str| run_scheme(&Source::new("cost.scm", text), b"").map(|(_, outcome)| outcome.t_states);
    let turns = |count: u64, work: &str| {
        run(&format!("(define x 0) (do ((i 0 (+ i 1))) ((= i {count})) (set! x {work})) (if x 0)"))
    };
    let consing = |count: u64| Ok::<_, Box<dyn Error>>(turns(count, "(cons i i)")? - turns(count, "i")?);
    println!("\nT-states of (cons i i) from a free chain: {}", (consing(41)? - consing(1)?) / 40);
    println!("  with its share of fresh pages and collections: {}", consing(30_000)? / 30_000);

    print_reading_costs()?;

    let pairs = Source::read(format!("{CRATES}/zonal-cpm/tests/programs/pairs.scm"))?;
    let pause = run_scheme(&pairs, b"")?.1.collections.longest_pause;
    let t_states = pause.as_nanos() / time_at_4_mhz(1).as_nanos();
    println!("T-states of collecting a full heap, 9,000 pairs live: {t_states} ({pause:.2?} at 4 MHz)");

    println!(
        "\n{:<12} {:>6} {:>11} {:>10} {:>11}",
        "sample", "bytes", "T-states", "s at 4 MHz", "collections"
    );
    let mut paths = fs::read_dir(format!("{CRATES}/zonal-scheme/samples"))?
        .map(|entry| Ok(entry?.path()))
        .collect::<Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "scm"));
    paths.sort();
    for path in paths {
        let source = Source::read(&path)?;
        let (output, outcome) =
            run_scheme(&source, &fs::read(path.with_extension("in")).unwrap_or_default())?;
        assert_eq!(output, fs::read(path.with_extension("out"))?, "{} printed something else", source.name());
        let (name, bytes) =
            (path.file_stem().unwrap_or_default().display(), Executable::build(&source)?.bytes().len());
        let (seconds, collections) =
            (time_at_4_mhz(outcome.t_states).as_secs_f64(), outcome.collections.count);
        println!("{name:<12} {bytes:>6} {:>11} {seconds:>10.1} {collections:>11}", outcome.t_states);
    }
    Ok(())
}
