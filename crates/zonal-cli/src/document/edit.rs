//! `zonal set` and `zonal remove`.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use clap::Args;
use zonal::Mut;
use zonal_writ::{Document, DocumentFile, Edit, Error, Syntax, Writ};

use super::files::{about, explained, is_live, is_standard, size_of_file};
use super::progress::Progress;

#[derive(Args)]
pub struct Set {
    /// The image or live file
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
    /// The image or live file
    file: PathBuf,
    /// A JSON Pointer, such as /users/0
    #[arg(value_parser = super::parse_pointer)]
    pointer: String,
}

impl Set {
    pub fn execute(self) -> Result<(), Error> {
        let value = self.value()?;
        edit(&self.file, |root| root.set_at(&self.pointer, &value))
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
        edit(&self.file, |root| root.remove_at(&self.pointer))
    }
}

/// Commits `change` to a live file, or replaces an image by a changed one.
fn edit(file: &Path, change: impl Fn(&mut Mut<'_, Writ>) -> Result<(), Error>) -> Result<(), Error> {
    if is_standard(file) {
        return Err(about(file)(io::Error::other("an edit needs a file to save to")));
    }
    let _progress = Progress::of_image("editing", size_of_file(file).unwrap_or(0));
    loop {
        let (was_live, mut form_changed) = (is_live(file), false);
        let in_turn = |root: &mut Mut<'_, Writ>| {
            // While this waited for its turn another writer may have converted the file, which must not be undone.
            form_changed = is_live(file) != was_live;
            if form_changed {
                Err(io::Error::from(io::ErrorKind::Interrupted).into())
            } else {
                change(root).map_err(about(file))
            }
        };
        let outcome = if was_live {
            DocumentFile::open(file)?.transact(in_turn)
        } else {
            Document::update(file, |document| document.edit(in_turn))
        };
        if !form_changed {
            return outcome.map_err(|error| explained(error, file));
        }
    }
}
