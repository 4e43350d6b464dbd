//! `zonal store`: looking into a store, checking it and copying it. Only a copy's target is ever made or written.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};

use clap::Subcommand;
use zonal_store::{KeyRange, Store, Survey};
use zonal_writ::{Error, ErrorKind};

use crate::document::{self, Style};
use crate::terminal::Inert;

#[derive(Subcommand)]
pub enum Command {
    /// Print the keys, in order
    #[command(after_help = "Example:\n  zonal store list library.store shelf/")]
    List {
        /// A file, or a postgres:// URL
        store: PathBuf,
        /// Print only the keys that start with this
        #[arg(default_value = "", hide_default_value = true)]
        prefix: String,
        /// End each key with a zero byte, and not with a line end
        #[arg(short = '0', long)]
        null: bool,
    },
    /// Print a zone, or one value of it
    #[command(after_help = "Example:\n  zonal store get library.store book/emma /title --raw")]
    Get {
        /// A file, or a postgres:// URL
        store: PathBuf,
        /// The zone's key
        key: String,
        /// A JSON Pointer, such as /users/0/name. In a key, write ~1 for / and ~0 for ~
        #[arg(value_parser = document::parse_pointer, default_value = "", hide_default_value = true)]
        pointer: String,
        /// Start from the export with this number, and not from the root
        #[arg(long, value_name = "NUMBER")]
        export: Option<u64>,
        #[command(flatten)]
        style: Style,
    },
    /// Validate every record, and name those that are damaged
    #[command(after_help = "Example:\n  zonal store check library.store")]
    Check {
        /// A file, or a postgres:// URL
        store: PathBuf,
    },
    /// Copy every intact zone to another store, keeping ids and links, and list the damaged ones
    #[command(after_help = "Examples:
  zonal store copy library.store backup.store
  zonal store copy library.store postgres://ada@localhost/library")]
    Copy {
        /// A file, or a postgres:// URL
        from: PathBuf,
        /// A new or empty store: a file, or a postgres:// URL
        to: PathBuf,
    },
}

impl Command {
    pub fn execute(self) -> Result<(), Error> {
        match self {
            Command::List { store, prefix, null } => {
                let (store, end) = (open_existing(&store)?, if null { '\0' } else { '\n' });
                let output = io::stdout().lock();
                if output.is_terminal() {
                    list(&store, &prefix, end, Inert(output))
                } else {
                    list(&store, &prefix, end, BufWriter::new(output))
                }
            }
            Command::Get { store, key, pointer, export, style } => {
                let image = open_existing(&store)?.read().and_then(|reader| reader.image(&key));
                let missing =
                    || Error::new(ErrorKind::Missing, format_args!("the store has no zone {key:?}"));
                let (image, name) = (image.map_err(failed)?.ok_or_else(missing)?, format!("zone {key:?}"));
                document::show_image(image, name.as_ref(), export, &pointer, &style)
            }
            Command::Check { store } => {
                let (store, damage) = open_in_any_state(&store)?;
                report(store.read().and_then(|reader| reader.check()).map_err(failed)?, damage, "whole")
            }
            Command::Copy { from, to } => {
                let ((from, damage), to) = (open_in_any_state(&from)?, open(&to)?);
                report(from.read().and_then(|reader| reader.copy_to(&to)).map_err(failed)?, damage, "copied")
            }
        }
    }
}

fn failed(why: impl ToString) -> Error {
    io::Error::other(why.to_string()).into()
}

fn list(store: &Store, prefix: &str, end: char, mut output: impl Write) -> Result<(), Error> {
    for key in store.read().map_err(failed)?.keys(KeyRange::prefix(prefix)) {
        write!(output, "{}{end}", key.map_err(failed)?)?;
    }
    Ok(output.flush()?)
}

/// Prints each damage, and fails if there is any. `of_file` is why the file did not pass as a whole.
fn report(survey: Survey, of_file: Option<zonal_store::Error>, outcome: &str) -> Result<(), Error> {
    let summary = format!("{} {} {outcome}", survey.whole, if survey.whole == 1 { "zone" } else { "zones" });
    if of_file.is_none() && survey.damage.is_empty() {
        return document::print(format!("{summary}\n").as_bytes());
    }
    for damage in of_file.iter().chain(&survey.damage) {
        // With no way to complain, the status still tells.
        let _ = writeln!(Inert(io::stderr()), "{damage}");
    }
    Err(failed(format_args!("the store is damaged: {summary}")))
}

/// A mistyped scheme counts too, so that no message shows its password as part of a file's name.
fn as_url(store: &Path) -> Option<&str> {
    store.to_str().filter(|text| text.contains("://"))
}

/// What a message may show of an argument.
pub fn without_password(argument: &str) -> &str {
    let may_have_one = argument.contains("://") && (argument.contains('@') || argument.contains("password"));
    if may_have_one { "(a URL)" } else { argument }
}

fn open(store: &Path) -> Result<Store, Error> {
    match as_url(store) {
        None => Store::open(store).map_err(failed),
        #[cfg(feature = "postgres")]
        Some(url) => Store::connect(url).map_err(failed),
        #[cfg(not(feature = "postgres"))]
        Some(_) => Err(failed("this build reaches no database: install it with `--features postgres`")),
    }
}

/// The library would make a store where there is no file, or an empty one.
fn expect_existing(store: &Path) -> Result<(), Error> {
    match as_url(store).is_none().then(|| std::fs::metadata(store)) {
        Some(Err(error)) => Err(Error::from(error).in_file(store)),
        Some(Ok(file)) if file.is_file() && file.len() == 0 => {
            Err(failed("the file is empty").in_file(store))
        }
        _ => Ok(()),
    }
}

fn open_existing(store: &Path) -> Result<Store, Error> {
    #[cfg(feature = "postgres")]
    if let Some(url) = as_url(store) {
        return Store::connect_existing(url).map_err(failed);
    }
    expect_existing(store).and_then(|()| open(store))
}

/// Also tells what is wrong with the file, if it does not pass as a whole.
fn open_in_any_state(store: &Path) -> Result<(Store, Option<zonal_store::Error>), Error> {
    if as_url(store).is_some() {
        return Ok((open_existing(store)?, None));
    }
    expect_existing(store)?;
    match Store::open_checked(store) {
        Err(error) if error.kind() == zonal_store::ErrorKind::Damaged => {
            Ok((Store::open_damaged(store).map_err(failed)?, Some(error)))
        }
        opened => Ok((opened.map_err(failed)?, None)),
    }
}
