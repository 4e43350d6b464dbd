//! The subcommands for documents and images, and how they end.

mod diff;
mod edit;
mod files;
mod foreign;
mod inspect;
mod opened;
mod output;
mod pack;
mod progress;
mod query;
mod show;

use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use clap::Subcommand;
use zonal_writ::{Error, ErrorKind};

pub use self::output::Style;
pub use self::show::show_image;

use crate::terminal::Inert;

#[derive(Subcommand)]
pub enum Command {
    /// Convert JSON, JSON Lines or Writ text to an image, zonal's binary file
    #[command(after_help = "Examples:
  zonal pack data.json -o data.zone
  zonal pack state.json --live -o state.zone
  gunzip -c events.jsonl.gz | zonal pack - --from jsonl -o events.zone
  zonal pack today.jsonl --append --skip-bad-lines -o log.zone")]
    Pack(pack::Pack),
    /// Print the values at some JSON Pointers in an image
    #[command(after_help = "Examples:
  zonal get data.zone /users/0
  zonal get data.zone /users/0/name /users/1/name --raw")]
    Get(show::Get),
    /// Run a filter in jq's language on an image or on JSON text
    #[command(after_help = "Examples:
  zonal query data.zone '.users[] | select(.age > 30) | .name' --raw
  zonal query data.zone --arg name Ada '.users | map(select(.name == $name))'
  tail -f app.log | zonal query - 'select(.level == \"error\")'

The exit status is jq's: 2 for bad usage or input, 3 for a filter that does not compile, and 5 for one that fails.")]
    Query(query::Query),
    /// Print all of an image
    #[command(after_help = "Examples:
  zonal dump data.zone > data.json
  zonal dump events.zone --to jsonl > events.jsonl
  zonal dump graph.zone --to writ --indent > graph.writ")]
    Dump(show::Dump),
    /// Replace or add one value, and save atomically
    #[command(after_help = "Examples:
  zonal set data.zone /users/0/age 36
  zonal set data.zone /users/0/name --string Ada
  zonal set data.zone /settings/log/level 3 --parents
  zonal set data.zone /users/- '{\"name\": \"Alan\"}'")]
    Set(edit::Set),
    /// Remove one key or element, and save atomically
    #[command(after_help = "Example:\n  zonal remove data.zone /users/0")]
    Remove(edit::Remove),
    /// Apply a JSON Patch or a merge patch, and save atomically
    #[command(after_help = "Examples:
  zonal patch data.zone changes.json
  echo '{\"settings\": {\"debug\": null}}' | zonal patch data.zone - --merge")]
    Patch(edit::Patch),
    /// Print the JSON Patch that turns one image or file into another
    #[command(after_help = "Examples:
  zonal diff old.zone new.zone
  zonal diff data.zone edited.json | zonal patch data.zone -")]
    Diff(diff::Diff),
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
            Command::Query(query) => return query.execute(),
            Command::Dump(dump) => dump.execute(),
            Command::Set(set) => set.execute(),
            Command::Remove(remove) => remove.execute(),
            Command::Patch(patch) => patch.execute(),
            Command::Diff(diff) => diff.execute(),
            Command::Check(check) => check.execute(),
            Command::Info(info) => info.execute(),
        })
    }
}

pub fn status(outcome: Result<(), Error>) -> ExitCode {
    outcome.map_or_else(|error| report(&error, 1), |()| ExitCode::SUCCESS)
}

/// Reports a failure and gives `status`, unless it is only that the reader of our output has left.
fn report(error: &Error, status: u8) -> ExitCode {
    let hint = match error.kind() {
        ErrorKind::Zone(zonal::ErrorKind::Io(io::ErrorKind::BrokenPipe)) => return ExitCode::SUCCESS,
        ErrorKind::Zone(zonal::ErrorKind::NotAnImage) => {
            "\nIf it is JSON, make an image of it with `zonal pack`."
        }
        ErrorKind::Zone(zonal::ErrorKind::WrongType) => "\nThe command edits only Writ documents.",
        ErrorKind::NotJson | ErrorKind::NotATree => "\nAdd `--to writ` for that.",
        _ => "",
    };
    say(format_args!("error: {error}{hint}\n"));
    ExitCode::from(status)
}

/// Writes to standard error. With no way to complain, the status still tells.
fn say(message: std::fmt::Arguments<'_>) {
    let _ = Inert(io::stderr()).write_all(message.to_string().as_bytes());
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
