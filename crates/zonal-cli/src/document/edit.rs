//! `zonal set`, `zonal remove` and `zonal patch`.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use clap::Args;
use zonal::Mut;
use zonal_writ::{Document, DocumentFile, Edit, Error, ErrorKind, Kind, Syntax, Writ};

use super::files::{about, explained, is_live, is_standard, size_of_file};
use super::opened::{Opened, SyntaxName};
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
    /// Take VALUE as a literal string, without parsing it
    #[arg(short, long)]
    string: bool,
    /// Create parents that are missing or null. Each becomes a map, or an array if the next step is -
    #[arg(short, long)]
    parents: bool,
}

#[derive(Args)]
pub struct Patch {
    /// The image or live file
    file: PathBuf,
    /// The file that holds the patch, or - for standard input
    patch: PathBuf,
    /// Take PATCH as a merge patch (RFC 7396), and not as a JSON Patch (RFC 6902)
    #[arg(short, long)]
    merge: bool,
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
        edit(&self.file, |root| {
            if self.parents {
                root.set_with_parents_at(&self.pointer, &value)
            } else {
                root.set_at(&self.pointer, &value)
            }
        })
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

impl Patch {
    pub fn execute(self) -> Result<(), Error> {
        let source = Opened::new(&self.patch)?;
        let syntax = source.syntax(None).unwrap_or(SyntaxName::Writ);
        let patch = source.read_whole(Some(syntax))?;
        // Taken for the other kind, either patch would do harm in silence: a merge of an array replaces everything.
        let confusion = match (self.merge, patch.kind()) {
            (true, Kind::Map(_)) => return edit(&self.file, |root| root.merge_at("", &patch)),
            (false, Kind::Array(_)) => return edit(&self.file, |root| root.apply_patch(&patch)),
            (true, _) => {
                "a merge patch that is no map would replace the whole document. For a JSON Patch, leave out `--merge`"
            }
            (false, Kind::Map(map)) if map.contains_key("op") && map.contains_key("path") => {
                "a JSON Patch is an array of operations, so put this one in brackets"
            }
            (false, _) => "a JSON Patch is an array of operations. For a merge patch, add `--merge`",
        };
        Err(about(&self.patch)(Error::new(ErrorKind::Patch, confusion)))
    }
}

/// Commits `change` to a live file, or replaces an image by a changed one.
pub fn edit(file: &Path, change: impl Fn(&mut Mut<'_, Writ>) -> Result<(), Error>) -> Result<(), Error> {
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
