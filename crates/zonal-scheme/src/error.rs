//! The one error type, and how it prints.

use std::fmt::{self, Write};

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

use crate::ir::{Fault, Program, SiteId};

/// Why a program could not be compiled, or did not run to its end.
///
/// It prints as a compiler's diagnostic does: the message, the line of source, and the backtrace.
///
/// ```
/// use zonal_scheme::{Options, Scheme};
///
/// let mut scheme = Scheme::new(&Options::default())?;
/// let error = scheme.eval("(car 5)").unwrap_err();
/// assert_eq!(error.message(), "car: not a pair: 5");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, PartialEq)]
pub struct Error(Box<Details>);

#[derive(Clone, PartialEq)]
struct Details {
    kind: ErrorKind,
    message: String,
    location: Option<Location>,
    backtrace: Vec<Frame>,
}

/// The kinds of [`Error`].
///
/// ```
/// use zonal_scheme::{ErrorKind, Options, Scheme};
///
/// let mut scheme = Scheme::new(&Options::default())?;
/// assert_eq!(scheme.eval("(exit 3)").unwrap_err().kind(), ErrorKind::Exit(3));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The options ask for a machine that cannot be made.
    Options,
    /// A source file could not be read.
    Unreadable,
    /// The source ends inside a list, string or comment; more input may complete it.
    Incomplete,
    /// The source is malformed, or asks for what the machine lacks.
    Syntax,
    /// The machine or the library found an error that the program did not catch.
    Fault(Fault),
    /// The program raised something and did not catch it.
    Raised,
    /// The program used up its steps.
    StepLimit,
    /// The program was interrupted.
    Interrupted,
    /// The program called `exit`, with this status.
    Exit(i32),
    /// The program was compiled, but this part of it will fail if it runs.
    Warning,
}

/// A place in a source file.
///
/// ```
/// use zonal_scheme::Source;
///
/// let error = Source::new("typo.scm", "(display 1)\n  )").check().unwrap_err();
/// let location = error.location().unwrap();
/// assert_eq!((location.file.as_str(), location.line, location.column), ("typo.scm", 2, 3));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    /// The source's name.
    pub file: String,
    /// The line, from 1.
    pub line: usize,
    /// The character in the line, from 1.
    pub column: usize,
    /// The whole line.
    pub text: String,
}

/// A call that was waiting for its result when the error happened.
///
/// ```
/// use zonal_scheme::{Options, Scheme};
///
/// let mut scheme = Scheme::new(&Options::default())?;
/// let error = scheme.eval("(define (first list) (car list)) (+ 1 (first 5))").unwrap_err();
/// assert_eq!(error.backtrace()[0].procedure, "first");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Frame {
    /// The procedure that was running.
    pub procedure: String,
    /// Where it was.
    pub location: Location,
    /// How many consecutive calls were waiting at this same place, as in a recursion.
    pub times: usize,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Error {
        Error(Box::new(Details { kind, message: message.into(), location: None, backtrace: Vec::new() }))
    }

    /// Makes the error with which a back end refuses the expression at a site.
    pub fn at(program: &Program, site: SiteId, message: impl Into<String>) -> Error {
        Error::new(ErrorKind::Syntax, message).located(program.locate(site))
    }

    pub(crate) fn located(mut self, location: Location) -> Error {
        self.0.location = Some(location);
        self
    }

    /// Places the error at the first frame.
    pub(crate) fn traced(mut self, backtrace: Vec<Frame>) -> Error {
        self.0.location = backtrace.first().map(|frame| frame.location.clone());
        self.0.backtrace = backtrace;
        self
    }

    /// What kind of error it is.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The message alone, such as `car: not a pair: 5`.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// Where it happened.
    pub fn location(&self) -> Option<&Location> {
        self.0.location.as_ref()
    }

    /// The innermost few of the user's calls, innermost first.
    pub fn backtrace(&self) -> &[Frame] {
        &self.0.backtrace
    }
}

/// Users' text with its control characters spelled out, so that it cannot steer a terminal.
struct Plain<'a>(&'a str);

impl fmt::Display for Plain<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|c| match c {
            '\n' | '\t' => f.write_char(c),
            _ if c.is_control() => write!(f, "\\x{:x};", u32::from(c)),
            _ => f.write_char(c),
        })
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", Plain(&self.file), self.line, self.column)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let message = Plain(self.message()).to_string();
        let Some(location) = self.location() else { return write!(f, "error: {message}") };
        let text = location.text.replace(|c: char| c.is_control() && c != '\t', "\u{fffd}");
        let start = text.char_indices().nth(location.column - 1).map_or(text.len(), |(offset, _)| offset);
        let snippet = Snippet::source(&text)
            .path(Plain(&location.file).to_string())
            .line_start(location.line)
            .annotation(AnnotationKind::Primary.span(start..start));
        let level = if self.kind() == ErrorKind::Warning { Level::WARNING } else { Level::ERROR };
        f.write_str(&Renderer::plain().render(&[level.primary_title(&message).element(snippet)]))?;
        for Frame { procedure, location, times } in self.backtrace() {
            write!(f, "\n  in {} at {location}", Plain(procedure))?;
            if *times > 1 {
                write!(f, " ({times} times)")?;
            }
        }
        Ok(())
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}
