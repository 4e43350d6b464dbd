//! `zonal scheme`: the options that its subcommands share, and how they end.

mod cpm;
mod fit;
mod keyboard;
mod repl;
mod run;

use std::fmt::Display;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, Subcommand, ValueEnum};
use zonal_cpm::{BuildError, RunError};
use zonal_scheme::{Error, ErrorKind, Machine, Options};

use crate::terminal::Inert;

#[derive(Subcommand)]
pub enum Command {
    /// Run a program, or a .COM file on an emulated CP/M
    Run(run::RunCommand),
    /// Compile a program for CP/M 2.2 on a Z80
    Build(cpm::Build),
    /// Evaluate what you type
    Repl(repl::Repl),
    /// Find the smallest heap in which a program finishes
    ///
    /// The program runs many times on the same input. Its output is dropped, and no file is written or deleted.
    Fit(fit::Fit),
}

impl Command {
    pub fn execute(self) -> ExitCode {
        let status = match self {
            Command::Run(run) => run.execute(),
            Command::Build(build) => build.execute(),
            Command::Repl(repl) => repl.execute(),
            Command::Fit(fit) => fit.execute(),
        };
        status.unwrap_or_else(|Failure { message, code }| {
            complain(&message);
            ExitCode::from(code)
        })
    }
}

/// Why a command stopped, and its exit code.
pub struct Failure {
    message: String,
    code: u8,
}

impl Failure {
    fn new(problem: impl Display) -> Failure {
        Failure { message: format!("error: {problem}"), code: 1 }
    }

    fn usage(problem: impl Display) -> Failure {
        Failure { code: 2, ..Failure::new(problem) }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Failure {
        Failure { message: error.to_string(), code: if error.kind() == ErrorKind::Options { 2 } else { 1 } }
    }
}

impl From<BuildError> for Failure {
    fn from(error: BuildError) -> Failure {
        Failure { message: error.to_string(), code: 1 }
    }
}

impl From<RunError> for Failure {
    fn from(error: RunError) -> Failure {
        Failure::new(error)
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum MachineName {
    /// Integers of any size, fractions, floats, Unicode and a heap that grows
    Host,
    /// 16-bit integers and 8-bit characters, with heap and stack inside 64K
    #[value(name = "64k")]
    Small,
    /// The language of 64k, compiled for a Z80 and run on an emulated CP/M
    Cpm,
}

impl From<MachineName> for Machine {
    fn from(name: MachineName) -> Machine {
        match name {
            MachineName::Host => Machine::Host,
            MachineName::Small => Machine::Small,
            MachineName::Cpm => Machine::Cpm,
        }
    }
}

#[derive(Args)]
struct MachineOptions {
    /// The machine to run on
    #[arg(long, value_enum, ignore_case = true, default_value = "host")]
    machine: MachineName,
    /// The most heap to use, such as 20000, 24K or 1.5G (K is 1024)
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    heap: Option<usize>,
    /// On 64k and cpm, include floats and 32-bit integers even if the program does not appear to need them
    #[arg(long)]
    wide: bool,
}

impl MachineOptions {
    fn options(&self) -> Options {
        Options { machine: self.machine.into(), heap: self.heap, wide: self.wide, ..Options::default() }
    }
}

#[derive(Args)]
struct Invocation {
    /// The program
    file: PathBuf,
    /// Arguments for the program; put `--` before any that start with a dash
    #[arg(allow_negative_numbers = true)]
    arguments: Vec<String>,
}

impl Invocation {
    fn command_line(&self) -> Vec<String> {
        [self.file.display().to_string()].into_iter().chain(self.arguments.iter().cloned()).collect()
    }
}

fn parse_size(text: &str) -> Result<usize, String> {
    let bytes = parse_size::Config::new().with_binary().parse_size(text).ok();
    bytes
        .and_then(|bytes| bytes.try_into().ok())
        .ok_or_else(|| "write a size such as 20000, 24K or 1.5G".to_owned())
}

/// Statuses that the system would wrap round, perhaps to success, become 1.
fn exit_code(status: i32) -> ExitCode {
    ExitCode::from(if (-255..=255).contains(&status) { status as u8 } else { 1 })
}

/// Writes a line to the error output. If that is closed, there is nobody left to tell.
fn complain(message: &dyn Display) {
    let _ = writeln!(Inert(io::stderr()), "{message}");
}

/// Writes a line to the output. A closed pipe is no error.
fn print(message: &dyn Display) -> ExitCode {
    match writeln!(io::stdout(), "{message}") {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
            complain(&format_args!("error: cannot write the output: {cause}"));
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}

type Status = Result<ExitCode, Failure>;
