//! `zonal set` and `zonal remove`.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use clap::Args;
use zonal_writ::{Document, Error, Syntax};

use super::files::{about, explained, is_standard, size_of_file};
use super::progress::Progress;

#[derive(Args)]
pub struct Set {
    /// The image
    file: PathBuf,
    /// A JSON Pointer, such as /users/0/name. Its last step may be a new key, or - to append to an array
    #[arg(value_parser = super::parse_pointer)]
    pointer: String,
    /// JSON or Writ text, or - to read that from standard input
    #[arg(allow_hyphen_values = true)]
    value: String,
    /// Take VALUE as a string, just as it is
    #[arg(short, long)]
    string: bool,
}

#[derive(Args)]
pub struct Remove {
    /// The image
    file: PathBuf,
    /// A JSON Pointer, such as /users/0
    #[arg(value_parser = super::parse_pointer)]
    pointer: String,
}

impl Set {
    pub fn execute(self) -> Result<(), Error> {
        let value = self.value()?;
        edit(&self.file, |document| document.set(&self.pointer, &value))
    }

    fn value(&self) -> Result<Document, Error> {
        if self.string {
            return Document::new(&self.value);
        }
        if self.value == "-" {
            let (mut text, input) = (Vec::new(), Path::new("-"));
            io::stdin().read_to_end(&mut text).map_err(about(input))?;
            return Document::parse(&text, Syntax::Writ).map_err(about(input));
        }
        Document::from_text(&self.value).map_err(|error| {
            let hint = "For a string, add `--string`, or keep its quotes from the shell: '\"text\"'.";
            Error::new(error.kind(), format_args!("{}\n{hint}", error.in_file("VALUE")))
        })
    }
}

impl Remove {
    pub fn execute(self) -> Result<(), Error> {
        edit(&self.file, |document| document.remove(&self.pointer))
    }
}

fn edit(file: &Path, change: impl FnOnce(&mut Document) -> Result<(), Error>) -> Result<(), Error> {
    if is_standard(file) {
        return Err(about(file)(io::Error::other("an edit needs a file to save to")));
    }
    let _progress = Progress::of_image("editing", size_of_file(file).unwrap_or(0));
    Document::update(file, |document| change(document).map_err(about(file)))
        .map_err(|error| explained(error, file))
}
