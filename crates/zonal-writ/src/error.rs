//! The one error type.

use std::fmt::{self, Write};
use std::path::Path;

use unicode_width::UnicodeWidthStr;
use zonal::PlaceError;

/// The cause of an [`Error`], for programs to match on.
///
/// ```
/// use zonal_writ::{ErrorKind, writ};
///
/// assert_eq!(writ!({}).remove("/nothing").unwrap_err().kind(), ErrorKind::Missing);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The text has a syntax error.
    Syntax,
    /// The bytes are not text.
    NotText,
    /// The text nests deeper than [`MAX_DEPTH`](crate::MAX_DEPTH).
    TooDeep,
    /// A JSON Pointer is malformed.
    Pointer,
    /// A JSON Patch is malformed.
    Patch,
    /// There is no value at a path.
    Missing,
    /// A value is not what an edit or a Rust type needs.
    Mismatch,
    /// JSON cannot represent a value: bytes, an infinity or NaN.
    NotJson,
    /// A graph was to be written as a tree, and has a cycle or would grow without bound.
    NotATree,
    /// A filter in jq's language does not compile.
    Filter,
    /// A filter failed while it ran.
    Query,
    /// An image could not be read or written, or the zone could not take the data.
    Zone(zonal::ErrorKind),
}

/// Why a document could not be read, changed or written. Its message is safe to print on a terminal.
///
/// ```
/// use zonal_writ::{Document, ErrorKind};
///
/// let error = Document::from_json("[1, 2,]").unwrap_err();
/// assert_eq!((error.kind(), error.line_and_column()), (ErrorKind::Syntax, Some((1, 7))));
/// ```
pub struct Error(
    /// `None` says that memory has run out, which must take none to say.
    Option<Box<Details>>,
);

const OUT_OF_MEMORY: ErrorKind = ErrorKind::Zone(zonal::ErrorKind::Place(PlaceError::OutOfMemory));

struct Details {
    kind: ErrorKind,
    message: String,
    file: Option<String>,
    position: Option<Position>,
    /// The steps to the value that is at fault, innermost first.
    steps: Vec<String>,
}

struct Position {
    line: usize,
    column: usize,
    /// The line up to the fault, and from it on.
    before: String,
    after: String,
}

/// How many characters of a line are shown on each side of a fault.
const CONTEXT: usize = 40;

/// How many steps are shown at each end of a long path.
const PATH_ENDS: usize = 12;

/// `text` without anything that a terminal would act on.
fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '\t' => shown.push(' '),
            '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => shown.extend(character.escape_unicode()),
            _ if character.is_control() => shown.extend(character.escape_debug()),
            _ => shown.push(character),
        }
    }
    shown
}

/// One step as it stands in a pointer, with its slash.
pub(crate) fn escaped(step: &str) -> String {
    format!("/{}", step.replace('~', "~0").replace('/', "~1"))
}

impl Details {
    fn new(kind: ErrorKind, message: impl fmt::Display) -> Box<Details> {
        let message = message.to_string().split('\n').map(printable).collect::<Vec<_>>().join("\n");
        Box::new(Details { kind, message, file: None, position: None, steps: Vec::new() })
    }

    fn write_path(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let count = self.steps.len();
        for (index, step) in self.steps.iter().rev().enumerate() {
            if index < PATH_ENDS || count - index <= PATH_ENDS {
                f.write_str(&printable(&escaped(step)))?;
            } else if index == PATH_ENDS {
                f.write_str("/…")?;
            }
        }
        Ok(())
    }
}

impl Error {
    /// An error with this cause and message.
    ///
    /// ```
    /// use zonal_writ::ErrorKind;
    ///
    /// let error = zonal_writ::Error::new(ErrorKind::Mismatch, "a port is at most 65535");
    /// assert_eq!(error.to_string(), "a port is at most 65535");
    /// ```
    #[cold]
    pub fn new(kind: ErrorKind, message: impl fmt::Display) -> Error {
        Error(Some(Details::new(kind, message)))
    }

    fn details_mut(&mut self) -> &mut Details {
        self.0.get_or_insert_with(|| Details::new(OUT_OF_MEMORY, PlaceError::OutOfMemory))
    }

    pub(crate) fn absent() -> Error {
        Error::new(ErrorKind::Missing, "the value is absent")
    }

    /// The kind of error, to match on.
    pub fn kind(&self) -> ErrorKind {
        self.0.as_ref().map_or(OUT_OF_MEMORY, |details| details.kind)
    }

    /// The line and column of an error in text, counted in characters from 1.
    ///
    /// ```
    /// use zonal_writ::Document;
    ///
    /// let error = Document::from_json("{\n  oops\n}").unwrap_err();
    /// assert_eq!(error.line_and_column(), Some((2, 3)));
    /// ```
    pub fn line_and_column(&self) -> Option<(usize, usize)> {
        self.0.as_ref()?.position.as_ref().map(|position| (position.line, position.column))
    }

    /// The JSON Pointer of the value that is at fault; empty for the root.
    ///
    /// ```
    /// use zonal_writ::writ;
    ///
    /// let doc = writ!({ limits: [1.0, f64::INFINITY] });
    /// assert_eq!(doc.to_json().unwrap_err().pointer(), "/limits/1");
    /// ```
    pub fn pointer(&self) -> String {
        self.0.iter().flat_map(|details| &details.steps).rev().map(|step| escaped(step)).collect()
    }

    /// The file that [`in_file`](Self::in_file) has named.
    ///
    /// ```
    /// let error = zonal_writ::Document::from_json("[").unwrap_err();
    /// assert_eq!(error.file(), None);
    /// assert_eq!(error.in_file("list.json").file(), Some("list.json"));
    /// ```
    pub fn file(&self) -> Option<&str> {
        self.0.as_ref()?.file.as_deref()
    }

    /// Adds the name of the file that the error is about.
    ///
    /// ```
    /// use zonal_writ::Document;
    ///
    /// let error = Document::from_json("").unwrap_err().in_file("settings.json");
    /// assert!(error.to_string().starts_with("settings.json"));
    /// ```
    pub fn in_file(mut self, path: impl AsRef<Path>) -> Error {
        self.details_mut().file = Some(printable(&path.as_ref().to_string_lossy()));
        self
    }

    /// Prefixes the error's [pointer](Self::pointer) with `step`, a key or an index.
    ///
    /// ```
    /// use zonal_writ::ErrorKind;
    ///
    /// let error = zonal_writ::Error::new(ErrorKind::Mismatch, "too large").under(0).under("ports");
    /// assert_eq!(error.pointer(), "/ports/0");
    /// ```
    #[cold]
    pub fn under(mut self, step: impl fmt::Display) -> Error {
        if let Some(details) = &mut self.0 {
            details.steps.push(step.to_string());
        }
        self
    }

    pub(crate) fn under_all(self, steps: &[impl fmt::Display]) -> Error {
        steps.iter().rev().fold(self, Error::under)
    }

    pub(crate) fn advising(mut self, advice: &str) -> Error {
        self.details_mut().message.push_str(advice);
        self
    }

    /// Says that `lines` lines come before the text in which the fault was placed.
    pub(crate) fn after_lines(mut self, lines: usize) -> Error {
        if let Some(position) = self.0.as_mut().and_then(|details| details.position.as_mut()) {
            position.line += lines;
        }
        self
    }

    /// Places the fault at a byte of `text`.
    #[cold]
    pub(crate) fn at(mut self, text: &str, offset: usize) -> Error {
        let (before, after) = text.split_at(text.floor_char_boundary(offset));
        let line = &before[before.rfind(['\n', '\r']).map_or(0, |end| end + 1)..];
        let rest = after.split(['\n', '\r']).next().unwrap_or_default();
        let start = line.char_indices().rev().nth(CONTEXT - 1).map_or(0, |(start, _)| start);
        let end = rest.char_indices().nth(CONTEXT).map_or(rest.len(), |(end, _)| end);
        let lone_returns =
            before.match_indices('\r').filter(|(at, _)| !text[at + 1..].starts_with('\n')).count();
        self.details_mut().position = Some(Position {
            line: 1 + before.bytes().filter(|&byte| byte == b'\n').count() + lone_returns,
            column: 1 + line.chars().count(),
            before: format!("{}{}", if start == 0 { "" } else { "…" }, printable(&line[start..])),
            after: format!("{}{}", printable(&rest[..end]), if end == rest.len() { "" } else { "…" }),
        });
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(details) = &self.0 else { return PlaceError::OutOfMemory.fmt(f) };
        let Details { message, file, position, steps, .. } = &**details;
        match (file, position) {
            (Some(file), Some(Position { line, column, .. })) => write!(f, "{file}:{line}:{column}: ")?,
            (None, Some(Position { line, column, .. })) => write!(f, "line {line}, column {column}: ")?,
            (Some(file), None) => write!(f, "{file}: ")?,
            (None, None) => {}
        }
        if !steps.is_empty() {
            f.write_str("at ")?;
            details.write_path(f)?;
            f.write_str(": ")?;
        }
        f.write_str(message)?;
        if let Some(Position { before, after, .. }) =
            position.as_ref().filter(|at| at.before != at.after || at.column > 1)
        {
            write!(f, "\n    {before}{after}\n    {:1$}", "", before.width())?;
            f.write_char('^')?;
        }
        Ok(())
    }
}

/// Shows the message, since this is what `main` and `unwrap` print.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

impl From<zonal::Error> for Error {
    fn from(error: zonal::Error) -> Error {
        Error::new(ErrorKind::Zone(error.kind()), error)
    }
}

impl From<PlaceError> for Error {
    #[cold]
    fn from(error: PlaceError) -> Error {
        if error == PlaceError::OutOfMemory { Error(None) } else { zonal::Error::from(error).into() }
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Error {
        zonal::Error::from(error).into()
    }
}
