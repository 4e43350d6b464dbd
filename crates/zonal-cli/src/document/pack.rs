//! `zonal pack`.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use same_file::Handle;
use zonal_writ::{Document, Error, Syntax};

use super::files::{Lock, about, is_standard};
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
        self.check_output().map_err(|error| Error::from(error).in_file(&self.output))?;
        let document = self.parse().map_err(about(&self.input))?;
        let _progress = Progress::of_image("writing", document.zone().used_bytes() as u64);
        if is_standard(&self.output) {
            return super::print(&document.try_to_bytes()?);
        }
        // An edit that is under way must not put the old content back afterwards.
        let _lock = self
            .output
            .exists()
            .then(|| Lock::take(&self.output))
            .transpose()
            .map_err(about(&self.output))?;
        document.save(&self.output)
    }

    fn check_output(&self) -> io::Result<()> {
        let input = || if is_standard(&self.input) { Handle::stdin() } else { file_handle(&self.input) };
        if is_standard(&self.output) {
            return if io::stdout().is_terminal() {
                Err(io::Error::other("an image is not for a terminal"))
            } else {
                Ok(())
            };
        }
        match (file_handle(&self.output), input()) {
            (Ok(output), Ok(input)) if output == input => {
                Err(io::Error::other("the image would replace its own text"))
            }
            _ => Ok(()),
        }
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
        let mut text = Vec::new();
        if is_standard(&self.input) {
            io::stdin().read_to_end(&mut text)?;
        } else {
            let file = File::open(&self.input)?;
            let size = file.metadata()?.len();
            text.try_reserve_exact(size as usize).map_err(io::Error::from)?;
            Progress::of_text("reading", size).0.wrap_read(file).read_to_end(&mut text)?;
        }
        if zonal::image::Header::read(&text).is_ok() {
            return Err(io::Error::other("it is an image already: `zonal dump` prints it as text").into());
        }
        let Progress(bar) = Progress::of_text("parsing", text.len() as u64);
        Document::parse_with_progress(&text, self.syntax(), |done| {
            bar.set_position((done * text.len() as f64) as u64)
        })
    }
}

/// Only of a regular file, since opening a named pipe would disturb its writer.
fn file_handle(path: &Path) -> io::Result<Handle> {
    if path.is_file() { Handle::from_path(path) } else { Err(io::ErrorKind::NotFound.into()) }
}
