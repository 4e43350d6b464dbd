//! The `zonal` command. It exits with 0, with 1 for bad input and with 2 for bad usage.

#![deny(unsafe_code)]

mod document;
#[allow(unsafe_code)]
mod memory;
mod scheme;
mod store;
mod terminal;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use clap_complete::Shell;

const EXAMPLES: &str = "\
Examples:
  zonal pack data.json -o data.zone
  zonal get data.zone /users/0/name
  zonal query data.zone '.users | length'
  zonal set data.zone /users/0/age 36
  zonal scheme run program.scm

The exit status is 0, 1 for bad input or a missing path, and 2 for bad usage. That of `query` is jq's.";

/// Pack, query and edit documents, look inside images and stores, and run Scheme
#[derive(Parser)]
#[command(name = "zonal", version, after_help = EXAMPLES)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    #[command(flatten)]
    Document(document::Command),
    /// List, read, check and copy stores of many zones
    #[command(subcommand)]
    Store(store::Command),
    /// Run and measure Scheme programs
    #[command(subcommand)]
    Scheme(scheme::Command),
    /// Print a script that completes this command in a shell
    #[command(
        after_help = "Example:\n  zonal completions bash > ~/.local/share/bash-completion/completions/zonal"
    )]
    Completions {
        /// The shell
        #[arg(ignore_case = true)]
        shell: Shell,
    },
}

fn main() -> ExitCode {
    memory::guarding_stacks(|| execute(arguments().command))
}

/// Clap quotes a faulty argument as it is, among escapes of its own for colours. So the message that is shown comes
/// from parsing the arguments again, made inert and with no password.
fn arguments() -> Arguments {
    Arguments::try_parse().unwrap_or_else(|error| {
        let inert = std::env::args_os().map(|argument| {
            terminal::inert(store::without_password(&argument.to_string_lossy())).into_owned()
        });
        Arguments::try_parse_from(inert).err().unwrap_or_else(|| clap::Error::new(error.kind())).exit()
    })
}

fn execute(command: Command) -> ExitCode {
    match command {
        Command::Document(command) => command.execute(),
        Command::Store(command) => document::status(command.execute()),
        Command::Scheme(command) => command.execute(),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "zonal", &mut script);
            document::status(document::print(&script))
        }
    }
}
