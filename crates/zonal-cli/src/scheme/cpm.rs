//! `zonal scheme build`, and the `cpm` machine of `run` and `fit`.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Args;
use zonal_cpm::{BuildOptions, Emulator, Executable, RunError, Streams, System, Watch, time_at_4_mhz};
use zonal_scheme::{Console, Fit, Options, Report, Source};

use super::keyboard::Keyboard;
use super::{Failure, Status, complain, print};

#[derive(Args)]
pub struct Build {
    /// The program's source
    file: PathBuf,
    /// Where to write the program [default: the source's name with .com, in this folder]
    #[arg(short, long, value_name = "PROG.COM", value_parser = com_path)]
    output: Option<PathBuf>,
    /// Print the whole program as assembly source
    #[arg(long)]
    listing: bool,
    /// Print what takes up the space
    #[arg(long, conflicts_with = "listing")]
    sizes: bool,
    /// Include floats and 32-bit integers even if the program does not appear to need them
    #[arg(long)]
    wide: bool,
    /// Make an uncaught error print the procedure and the line where it happened
    #[arg(long)]
    trace: bool,
}

pub fn is_com(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("com"))
}

/// CP/M runs nothing else, and a slip such as `-o prog.scm` must not write over the source.
fn com_path(text: &str) -> Result<PathBuf, &'static str> {
    let path = PathBuf::from(text);
    if is_com(&path) { Ok(path) } else { Err("the program's name must end in .COM") }
}

impl Build {
    pub fn execute(self) -> Status {
        let executable = Executable::build_with(
            &Source::read(&self.file)?,
            BuildOptions { wide: self.wide, trace: self.trace },
        )?;
        executable.warnings().iter().for_each(|warning| complain(warning));
        let beside = || Path::new(self.file.file_name().unwrap_or_default()).with_extension("com");
        let path = self.output.unwrap_or_else(beside);
        if same_file::is_same_file(&path, &self.file).unwrap_or(false) {
            return Err(Failure::usage("the program would replace its source: name another file with -o"));
        }
        std::fs::write(&path, executable.bytes())
            .map_err(|cause| Failure::new(format_args!("cannot write {}: {cause}", path.display())))?;
        if executable.least_memory_top() > System::default().memory_top {
            let top = executable.least_memory_top();
            complain(&format_args!(
                "warning: the program needs memory up to {top:04X}h, more than most systems have"
            ));
        }
        Ok(match (self.listing, self.sizes) {
            (true, _) => print(&executable.listing().trim_end()),
            (_, true) => print(&executable.space().to_string().trim_end()),
            _ => ExitCode::SUCCESS,
        })
    }
}

fn system(executable: &Executable, options: &Options) -> Result<System, Failure> {
    let system = System { arguments: options.arguments[1..].to_vec(), ..System::default() };
    let Some(heap) = options.heap else { return Ok(system) };
    let memory_top = executable.memory_top_for(heap).map_err(|room| {
        let (least, most) = room.into_inner();
        Failure::usage(format_args!(
            "on cpm this program's heap and stack can have from {least} to {most} bytes"
        ))
    })?;
    Ok(System { memory_top, ..system })
}

/// The exit status, and the report if the options ask for one.
pub fn run(
    source: &Source,
    options: &Options,
    shows_t_states: bool,
    trace: bool,
) -> Result<(i32, Option<Report>), Failure> {
    if options.steps.is_some() {
        return Err(Failure::usage("--steps does not apply to cpm, whose programs count no steps"));
    }
    let executable = Executable::build_with(source, BuildOptions { wide: options.wide, trace })?;
    let watch = Watch { heap: options.find_peak, collect_always: options.collect_always };
    let run = |system: &System, streams: Streams| executable.run(system, streams, watch);
    let Some(outcome) = on_console(system(&executable, options)?, executable.reads_keys(), run)? else {
        return Ok((0, None));
    };
    for place in &outcome.backtrace {
        complain(&format_args!("  at {place}"));
    }
    if shows_t_states {
        show_t_states(outcome.t_states);
    }
    Ok((outcome.status, outcome.report))
}

/// Runs a `.COM` file. As on CP/M, it has one console and no exit status.
pub fn run_com(path: &Path, options: &Options, shows_t_states: bool) -> Status {
    let mut program = Vec::new();
    // Anything longer is too large for memory, and is refused as that.
    File::open(path)
        .and_then(|file| file.take(1 << 16).read_to_end(&mut program))
        .map_err(|cause| Failure::new(format_args!("cannot read {}: {cause}", path.display())))?;
    let run = |system: &System, streams: Streams| {
        let mut emulator = Emulator::load(&program, system, streams)?;
        emulator.run().map(|()| emulator.t_states())
    };
    let system = System { arguments: options.arguments[1..].to_vec(), ..System::default() };
    on_console(system, true, run)?.filter(|_| shows_t_states).into_iter().for_each(show_t_states);
    Ok(ExitCode::SUCCESS)
}

/// Runs a program on this process's console. `None` if whoever read its output has had enough.
fn on_console<T>(
    mut system: System,
    reads_keys: bool,
    run: impl FnOnce(&System, Streams) -> Result<T, RunError>,
) -> Result<Option<T>, RunError> {
    let mut console = Console::default();
    if reads_keys {
        let keyboard = Keyboard::open()?;
        system.is_terminal = keyboard.is_raw;
        console.input = Box::new(keyboard);
    }
    let streams =
        Streams { input: &mut console.input, output: &mut console.output, errors: &mut console.errors };
    match run(&system, streams) {
        Err(RunError::Console(cause)) if cause.kind() == io::ErrorKind::BrokenPipe => Ok(None),
        result => result.map(Some),
    }
}

fn show_t_states(t_states: u64) {
    complain(&format_args!("{t_states} T-states, {:.3} s at 4 MHz", time_at_4_mhz(t_states).as_secs_f64()));
}

pub fn fit(source: &Source, options: &Options) -> Result<Fit, Failure> {
    let executable = Executable::build_with(source, BuildOptions { wide: options.wide, trace: false })?;
    Ok(executable.fit(&system(&executable, options)?, &mut io::stdin())?)
}
