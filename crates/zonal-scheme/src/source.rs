//! Turns a file into the text that the reader sees.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::rc::Rc;

use crate::{Error, ErrorKind, Location};

/// Places in a source are 32 bits, and no program comes near this.
const MAX_BYTES: u64 = 256 << 20;
const TOO_LARGE: &str = "it is larger than 256 MB";

fn unreadable(name: &str, cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Unreadable, format!("cannot read {name}: {cause}"))
}

/// The text of a program, with a name for messages.
///
/// ```
/// use zonal_scheme::Source;
///
/// assert_eq!(Source::new("dos.scm", "(newline)\r\n\u{1a}left over").text(), "(newline)\n");
/// ```
#[derive(Clone, Debug)]
pub struct Source {
    name: Rc<str>,
    text: Rc<str>,
}

impl Source {
    /// Makes a source from text as any editor saved it. It drops a byte-order mark, ends the text at the first
    /// Ctrl-Z, and converts line ends to LF. `include` looks for files beside `name`.
    pub fn new(name: &str, text: &str) -> Source {
        let text = text.trim_start_matches('\u{feff}');
        let text = text.split_once('\x1a').map_or(text, |(before, _)| before);
        let text = if text.contains('\r') {
            text.replace("\r\n", "\n").replace('\r', "\n").into()
        } else {
            text.into()
        };
        Source { name: name.into(), text }
    }

    /// Reads a file of UTF-8, or of UTF-16 with a byte-order mark.
    ///
    /// # Errors
    ///
    /// If the file cannot be read, or is not text.
    pub fn read(path: impl AsRef<Path>) -> Result<Source, Error> {
        let name = path.as_ref().display().to_string();
        let file = File::open(path).map_err(|cause| unreadable(&name, cause))?;
        if file.metadata().is_ok_and(|metadata| metadata.len() > MAX_BYTES) {
            return Err(unreadable(&name, TOO_LARGE));
        }
        Source::from_reader(&name, file)
    }

    /// A pipe has no length, so the reading is bounded too.
    pub(crate) fn from_reader(name: &str, reader: impl Read) -> Result<Source, Error> {
        let mut bytes = Vec::new();
        if reader.take(MAX_BYTES + 1).read_to_end(&mut bytes).map_err(|cause| unreadable(name, cause))? as u64
            > MAX_BYTES
        {
            return Err(unreadable(name, TOO_LARGE));
        }
        let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
        let source = Source::new(name, &text);
        match source.text.find(char::REPLACEMENT_CHARACTER).filter(|_| malformed) {
            Some(offset) => {
                Err(unreadable(name, "it is not UTF-8; save it again as UTF-8")
                    .located(source.locate(offset)))
            }
            None => Ok(source),
        }
    }

    /// The path as the user gave it, or a description.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The text.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Checks that the text parses as complete forms. A REPL should ask for more input on
    /// [`ErrorKind::Incomplete`].
    ///
    /// ```
    /// use zonal_scheme::{ErrorKind, Source};
    ///
    /// assert_eq!(Source::new("typed", "(+ 1").check().unwrap_err().kind(), ErrorKind::Incomplete);
    /// ```
    ///
    /// # Errors
    ///
    /// If it does not.
    pub fn check(&self) -> Result<(), Error> {
        crate::front::check(self)
    }

    /// The line and column of a byte offset.
    pub fn locate(&self, offset: usize) -> Location {
        let (before, after) = self.text.split_at(offset);
        let line_start = before.rfind('\n').map_or(0, |end| end + 1);
        let line_end = offset + after.find('\n').unwrap_or(after.len());
        Location {
            file: self.name.to_string(),
            line: before.matches('\n').count() + 1,
            column: before[line_start..].chars().count() + 1,
            text: self.text[line_start..line_end].to_owned(),
        }
    }
}
