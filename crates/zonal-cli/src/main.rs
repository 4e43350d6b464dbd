//! The `zonal` command. It exits with 0, with 1 for bad input and with 2 for bad usage.

mod scheme;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// Data in zones, and a Scheme on a slab heap
#[derive(Parser)]
#[command(name = "zonal", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run and measure Scheme programs
    #[command(subcommand)]
    Scheme(scheme::Command),
}

fn main() -> ExitCode {
    match Arguments::parse().command {
        Command::Scheme(command) => command.execute(),
    }
}
