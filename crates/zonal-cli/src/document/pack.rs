//! `zonal pack`.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use same_file::Handle;
use zonal::ErrorKind;
use zonal::image::Header;
use zonal_writ::{Document, Error, Syntax};

use super::files::{about, is_standard, open, read_head, refuse_foreign, size_of_file};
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
    /// Replace OUT even if it is not an image, or if the input is empty
    #[arg(short, long)]
    force: bool,
}

/// Each name is also an extension.
#[derive(Clone, Copy, ValueEnum)]
enum SyntaxName {
    /// Strict JSON
    Json,
    /// One JSON value a line, read as an array (also: ndjson)
    #[value(alias = "ndjson")]
    Jsonl,
    /// Writ text: JSON with comments, bare keys, trailing commas, typed arrays, bytes and labels
    Writ,
}

impl Pack {
    pub fn execute(self) -> Result<(), Error> {
        self.check_output(None).map_err(about_output(&self.output))?;
        let document = self.parse().map_err(about(&self.input))?;
        // Reading a pipe can take any time, so the output may have changed.
        self.check_output(Some(&document)).map_err(about_output(&self.output))?;
        let _progress = Progress::of_image("writing", document.zone().used_bytes() as u64);
        if is_standard(&self.output) {
            return super::print(&document.try_to_bytes()?);
        }
        if self.live { document.save_live(&self.output) } else { document.save(&self.output) }
    }

    /// Refuses to destroy what a slip would destroy. An empty file, as `mktemp` makes, has nothing to lose.
    fn check_output(&self, document: Option<&Document>) -> io::Result<()> {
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
        } else if document.is_some_and(|document| self.is_nothing(document)) {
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

    /// In the other syntaxes, text without a value is an error.
    fn is_nothing(&self, document: &Document) -> bool {
        self.syntax() == Syntax::JsonLines && document.as_array().is_some_and(|lines| lines.is_empty())
    }

    fn syntax(&self) -> Syntax {
        let by_extension = || SyntaxName::from_str(self.input.extension()?.to_str()?, true).ok();
        match self.from.or_else(by_extension) {
            None | Some(SyntaxName::Json) => Syntax::Json,
            Some(SyntaxName::Jsonl) => Syntax::JsonLines,
            Some(SyntaxName::Writ) => Syntax::Writ,
        }
    }

    /// The text is freed before the image is made, so that no more than two of text, zone and image are held.
    fn parse(&self) -> Result<Document, Error> {
        let (mut source, size) = (open(&self.input)?, size_of_file(&self.input).unwrap_or(0));
        let mut text = read_head(&mut source)?;
        if Header::read(&text).is_ok() {
            return Err(io::Error::other("it is an image already: `zonal dump` prints it as text").into());
        }
        let unless_text = refuse_foreign(&text);
        text.reserve_exact((size as usize).saturating_sub(text.len()));
        Progress::of_text("reading", size).0.wrap_read(source).read_to_end(&mut text)?;
        let Progress(bar) = Progress::of_text("parsing", text.len() as u64);
        Document::parse_with_progress(&text, self.syntax(), |done| {
            bar.set_position((done * text.len() as f64) as u64)
        })
        // Text can have a format's signature by chance, so that counts only once parsing has failed.
        .map_err(|error| unless_text.map_or_else(Error::from, |()| error))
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
