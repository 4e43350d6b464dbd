//! The subcommands for documents and images, and how they end.

mod edit;
mod files;
mod foreign;
mod inspect;
mod pack;
mod progress;
mod show;
mod typed;

use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use clap::Subcommand;
use zonal_writ::{Error, ErrorKind};

pub use self::show::{Style, show_image};

use crate::terminal::Inert;

#[derive(Subcommand)]
pub enum Command {
    /// Make an image of JSON, JSON Lines or Writ text
    #[command(after_help = "Examples:
  zonal pack data.json -o data.zone
  zonal pack state.json --live -o state.zone
  gunzip -c events.jsonl.gz | zonal pack - --from jsonl -o events.zone")]
    Pack(pack::Pack),
    /// Print one value of an image
    #[command(after_help = "Examples:
  zonal get data.zone /users/0
  zonal get data.zone /users/0/name --raw")]
    Get(show::Get),
    /// Print all of an image
    #[command(after_help = "Examples:
  zonal dump data.zone > data.json
  zonal dump graph.zone --to writ --indent > graph.writ")]
    Dump(show::Dump),
    /// Replace or add one value, and save atomically
    #[command(after_help = "Examples:
  zonal set data.zone /users/0/age 36
  zonal set data.zone /users/0/name --string Ada
  zonal set data.zone /users/- '{\"name\": \"Alan\"}'")]
    Set(edit::Set),
    /// Remove one key or element, and save atomically
    #[command(after_help = "Example:\n  zonal remove data.zone /users/0")]
    Remove(edit::Remove),
    /// Validate every byte of an image
    #[command(after_help = "Example:\n  zonal check data.zone")]
    Check(inspect::Check),
    /// Show an image's header, its schema and where its bytes go
    #[command(after_help = "Example:\n  zonal info data.zone")]
    Info(inspect::Info),
}

impl Command {
    pub fn execute(self) -> ExitCode {
        status(match self {
            Command::Pack(pack) => pack.execute(),
            Command::Get(get) => get.execute(),
            Command::Dump(dump) => dump.execute(),
            Command::Set(set) => set.execute(),
            Command::Remove(remove) => remove.execute(),
            Command::Check(check) => check.execute(),
            Command::Info(info) => info.execute(),
        })
    }
}

/// Reports a failure, unless it is only that the reader of our output has left.
pub fn status(outcome: Result<(), Error>) -> ExitCode {
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    let hint = match error.kind() {
        ErrorKind::Zone(zonal::ErrorKind::Io(io::ErrorKind::BrokenPipe)) => return ExitCode::SUCCESS,
        ErrorKind::Zone(zonal::ErrorKind::NotAnImage) => {
            "\nIf it is JSON, make an image of it with `zonal pack`."
        }
        ErrorKind::Zone(zonal::ErrorKind::WrongType) => "\n`set` and `remove` edit only Writ documents.",
        ErrorKind::NotJson | ErrorKind::NotATree => "\nAdd `--to writ` for that.",
        _ => "",
    };
    // With no way to complain, the status still tells.
    let _ = writeln!(Inert(io::stderr()), "error: {error}{hint}");
    ExitCode::FAILURE
}

/// Writes to standard output, where `println!` would panic on a closed pipe.
pub fn print(bytes: &[u8]) -> Result<(), Error> {
    let mut output = io::stdout().lock();
    if output.is_terminal() {
        Inert(&mut output).write_all(bytes)?
    } else {
        output.write_all(bytes)?
    }
    Ok(output.flush()?)
}

/// Makes a malformed pointer a fault of usage, found before any file is read.
pub fn parse_pointer(pointer: &str) -> Result<String, Error> {
    zonal_writ::Path::steps(pointer).map(|_| pointer.into())
}
