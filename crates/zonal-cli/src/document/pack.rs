//! `zonal pack`.

use std::fs::File;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use clap::Args;
use same_file::Handle;
use zonal::ErrorKind;
use zonal::image::Header;
use zonal_writ::{Document, DocumentFile, Edit, Error, writ};

use super::edit::edit;
use super::files::{about, explained, is_standard, read_head, size_of_file};
use super::opened::{Opened, SyntaxName};
use super::progress::Progress;

#[derive(Args)]
pub struct Pack {
    /// The text, or - for standard input
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// The image to write, or - for standard output
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// The syntax of the text [default: by its extension, otherwise json]
    #[arg(long, value_enum, ignore_case = true, value_name = "SYNTAX")]
    from: Option<SyntaxName>,
    /// Make a live file, to which `set` and `remove` write only what changes
    #[arg(long)]
    live: bool,
    /// Append JSON Lines to the array in OUT, as one commit. If OUT does not exist, create it as a live file
    #[arg(short, long, conflicts_with = "force")]
    append: bool,
    /// In JSON Lines, skip lines that are not valid JSON, and report how many there were
    #[arg(long)]
    skip_bad_lines: bool,
    /// Replace OUT even if it is not an image, or if the input is empty
    #[arg(short, long)]
    force: bool,
}

impl Pack {
    pub fn execute(self) -> Result<(), Error> {
        if self.append {
            return self.append();
        }
        self.check_output(false).map_err(about_output(&self.output))?;
        let (document, syntax) = self.parse()?;
        // In the other syntaxes, text without a value is an error.
        let is_nothing = syntax == SyntaxName::Jsonl && document.get(0).is_none();
        // Reading a pipe can take any time, so the output may have changed.
        self.check_output(is_nothing).map_err(about_output(&self.output))?;
        let _progress = Progress::of_image("writing", document.zone().used_bytes() as u64);
        if is_standard(&self.output) {
            return super::print(&document.try_to_bytes()?);
        }
        if self.live { document.save_live(&self.output) } else { document.save(&self.output) }
    }

    /// The lines are parsed first, so that other writers do not wait for a pipe.
    fn append(&self) -> Result<(), Error> {
        let output = &self.output;
        if is_standard(output) {
            return Err(about_output(output)(io::Error::other("`--append` needs a file to add to")));
        }
        let (lines, _) = self.parse()?;
        let lines = || lines.as_array().into_iter().flatten();
        if size_of_file(output) == Some(0) {
            writ!([]).save_live(output)?;
        }
        if self.live || !output.exists() {
            let mut file =
                DocumentFile::open_or_create(output, writ!([])).map_err(|error| explained(error, output))?;
            return file.transact(|root| root.extend_at("", lines()).map_err(about(output)));
        }
        edit(output, |root| root.extend_at("", lines()))
    }

    /// Refuses to destroy what a slip would destroy. An empty file, as `mktemp` makes, has nothing to lose.
    fn check_output(&self, input_is_empty: bool) -> io::Result<()> {
        if is_standard(&self.output) && io::stdout().is_terminal() {
            return Err(io::Error::other("an image is not for a terminal"));
        }
        if is_standard(&self.output) && self.live {
            return Err(io::Error::other("`--live` needs a file to write to"));
        }
        if self.force || size_of_file(&self.output).is_none_or(|size| size == 0) {
            return Ok(());
        }
        let head = read_head(File::open(&self.output)?)?;
        let reason = if Header::read(&head).is_err_and(|error| error.kind() == ErrorKind::NotAnImage) {
            if self.reads_its_output() {
                "the image would replace its own text"
            } else {
                "it exists and is not an image"
            }
        } else if input_is_empty && self.skip_bad_lines {
            "the input has no good line"
        } else if input_is_empty {
            "the input is empty, as it is when a command before this one has failed"
        } else {
            return Ok(());
        };
        Err(io::Error::other(format!("{reason}; add `--force` to replace it all the same")))
    }

    fn reads_its_output(&self) -> bool {
        let input = if is_standard(&self.input) { Handle::stdin() } else { file_handle(&self.input) };
        matches!((input, file_handle(&self.output)), (Ok(input), Ok(output)) if input == output)
    }

    /// The text is freed before the image is written, and JSON Lines is never held whole.
    fn parse(&self) -> Result<(Document, SyntaxName), Error> {
        let text = Opened::new(&self.input)?;
        let refusal = |reason: &str| Err(about(&self.input)(io::Error::other(reason)));
        if Header::read(text.head()).is_ok() {
            return refusal("it is an image already: `zonal dump` prints it as text");
        } else if !self.append && !self.skip_bad_lines {
            let syntax = text.syntax(self.from).unwrap_or(SyntaxName::Json);
            return Ok((text.parse(syntax)?, syntax));
        }
        match text.syntax(self.from) {
            None | Some(SyntaxName::Jsonl) => Ok((text.parse_lines(self.skip_bad_lines)?, SyntaxName::Jsonl)),
            _ => refusal(
                "`--append` and `--skip-bad-lines` are for JSON Lines; if it is that, add `--from jsonl`",
            ),
        }
    }
}

fn about_output(path: &Path) -> impl Fn(io::Error) -> Error {
    let name = if is_standard(path) { Path::new("standard output") } else { path };
    move |error| Error::from(error).in_file(name)
}

/// Only of a regular file, since opening a named pipe would disturb its writer.
fn file_handle(path: &Path) -> io::Result<Handle> {
    if path.is_file() { Handle::from_path(path) } else { Err(io::ErrorKind::NotFound.into()) }
}
