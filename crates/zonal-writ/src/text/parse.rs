//! The grammar. It does not recurse: the builder knows which container is open. Once the builder has run out of
//! memory it says that none is, so the parser returns from the value that it is in.
//!
//! Each step takes a position and returns the next, so that the position stays in a register.

use hashbrown::HashMap;

use super::scan::{is_space, skip_space};
use crate::build::{Builder, Label, Open};
use crate::error::{Error, ErrorKind};
use crate::raw::Constant;

/// How deep arrays, maps and labels may nest in text.
pub const MAX_DEPTH: usize = 100_000;

pub(super) const BYTE_ORDER_MARK: char = '\u{feff}';

/// The fewest bytes between two reports of progress.
const PROGRESS_STEP: usize = 1 << 15;

/// A byte that no UTF-8 has, which stands for the end of the text.
pub(super) const END: u8 = 0xff;

/// `WRIT` allows what Writ text adds to JSON.
pub(super) struct Parser<'t, const WRIT: bool> {
    pub(super) text: &'t str,
    /// Holds a string whose escapes had to be undone.
    pub(super) unescaped: String,
    pub(super) labels: HashMap<&'t str, Label>,
    /// Is told now and then the share of the text that is done.
    progress: &'t mut dyn FnMut(f64),
    next_report: usize,
}

impl<'t, const WRIT: bool> Parser<'t, WRIT> {
    pub(super) fn new(text: &'t str, progress: &'t mut dyn FnMut(f64)) -> Self {
        Parser {
            text,
            unescaped: String::new(),
            labels: HashMap::new(),
            progress,
            next_report: PROGRESS_STEP,
        }
    }

    /// Adds the one value that the text is.
    pub(super) fn whole(&mut self, builder: &mut Builder<'_, '_>) -> Result<(), Error> {
        let end = self.value(0, builder)?;
        match self.token(end)? {
            (END, _) => Ok(()),
            (b'{' | b'[' | b'"', at) if !WRIT => Err(self
                .fault(at, "a second value follows the first: for one value a line, read it as JSON Lines")),
            (_, at) => Err(self.unexpected(at, "the end of the text")),
        }
    }

    /// Adds the text's lines to an open array. A byte-order mark starts a new line too, since it shows where one file
    /// was joined to another.
    pub(super) fn lines(&mut self, builder: &mut Builder<'_, '_>) -> Result<(), Error> {
        let mut end = 0;
        loop {
            let rest = self.text[end..].trim_start_matches([' ', '\t', '\n', '\r', BYTE_ORDER_MARK]);
            let at = self.text.len() - rest.len();
            if rest.is_empty() {
                return Ok(());
            } else if end != 0 && !self.text[end..at].contains(['\n', '\r', BYTE_ORDER_MARK]) {
                return Err(self.unexpected(at, "the end of the line"));
            }
            end = self.value(at, builder)?;
        }
    }

    #[inline(always)]
    pub(super) fn byte(&self, at: usize) -> u8 {
        self.text.as_bytes().get(at).copied().unwrap_or(END)
    }

    /// The next byte that is no white space or comment, and its position.
    #[inline(always)]
    pub(super) fn token(&self, mut at: usize) -> Result<(u8, usize), Error> {
        let mut byte = self.byte(at);
        if byte <= b' ' {
            // One space, as after a colon, is not worth a search.
            at += usize::from(is_space(byte));
            if self.byte(at) <= b' ' {
                at = skip_space(self.text.as_bytes(), at);
            }
            byte = self.byte(at);
        }
        if WRIT && byte == b'/' {
            at = self.skip_comments(at)?;
            byte = self.byte(at);
        }
        Ok((byte, at))
    }

    /// Parses one whole value, and returns its end.
    fn value(&mut self, mut at: usize, builder: &mut Builder<'_, '_>) -> Result<usize, Error> {
        let outside = builder.depth();
        loop {
            if at > self.next_report {
                self.report(at);
            }
            let first;
            (first, at) = self.token(at)?;
            at = match first {
                b'"' => self.string(
                    at,
                    #[inline(always)]
                    |text| builder.str(text),
                )?,
                // One range, so that no branch depends on a number's sign.
                b'-'..=b'9' => self.number(at, builder)?,
                b'{' | b'[' => {
                    self.expect_room(at, builder.depth().saturating_sub(outside))?;
                    let (next, inside) = self.token(at + 1)?;
                    // In ASCII each closing bracket is two after its opening one.
                    if next == first + 2 {
                        builder.constant(if first == b'{' {
                            Constant::EmptyMap
                        } else {
                            Constant::EmptyArray
                        });
                        inside + 1
                    } else if first == b'{' {
                        builder.begin_map();
                        at = self.key(next, inside, builder)?;
                        continue;
                    } else {
                        builder.begin_array();
                        at = inside;
                        continue;
                    }
                }
                b't' if self.says(at, "true") => (builder.bool(true), at + 4).1,
                b'f' if self.says(at, "false") => (builder.bool(false), at + 5).1,
                b'n' if self.says(at, "null") => (builder.null(), at + 4).1,
                b'&' if WRIT => {
                    self.expect_room(at, builder.depth().saturating_sub(outside))?;
                    at = self.label(at, builder)?;
                    continue;
                }
                _ if WRIT => self.writ_value(at, builder)?,
                _ => return Err(self.unexpected(at, "a value")),
            };
            match self.close(at, outside, builder)? {
                (true, end) => return builder.check().map(|()| end),
                (false, next) => at = next,
            }
        }
    }

    /// After a value, ends containers until another value is due. Tells whether the outermost has ended.
    #[inline(always)]
    fn close(
        &mut self,
        mut at: usize,
        outside: usize,
        builder: &mut Builder<'_, '_>,
    ) -> Result<(bool, usize), Error> {
        while let Some(open) = builder.open().filter(|_| builder.depth() != outside) {
            if WRIT && open == Open::Shared {
                builder.end_shared();
                continue;
            }
            let mut byte;
            (byte, at) = self.token(at)?;
            if byte == b',' {
                if !WRIT && open == Open::Array {
                    return Ok((false, at + 1));
                }
                (byte, at) = self.token(at + 1)?;
                if open == Open::Map && !(WRIT && byte == b'}') {
                    return Ok((false, self.key(byte, at, builder)?));
                } else if open == Open::Array && byte != b']' {
                    return Ok((false, at));
                }
            }
            match (open, byte) {
                (Open::Map, b'}') => builder.end_map(),
                (Open::Array, b']') => builder.end_array(),
                _ => {
                    return Err(
                        self.unexpected(at, if open == Open::Map { "`,` or `}`" } else { "`,` or `]`" })
                    );
                }
            }
            at += 1;
        }
        Ok((true, at))
    }

    #[cold]
    fn report(&mut self, at: usize) {
        self.next_report = at + PROGRESS_STEP.max(self.text.len() / 256);
        (self.progress)(at as f64 / self.text.len() as f64);
    }

    /// Parses a key and its colon.
    #[inline(always)]
    fn key(&mut self, first: u8, at: usize, builder: &mut Builder<'_, '_>) -> Result<usize, Error> {
        let end = match first {
            b'"' => self.string(
                at,
                #[inline(always)]
                |key| builder.key(key),
            )?,
            _ if WRIT => self.bare_key(at, builder)?,
            _ => return Err(self.unexpected(at, "a key in double quotes")),
        };
        match self.token(end)? {
            (b':', colon) => Ok(colon + 1),
            (_, at) => Err(self.unexpected(at, "`:`")),
        }
    }

    #[inline(always)]
    pub(super) fn says(&self, at: usize, word: &str) -> bool {
        self.text.as_bytes()[at..].starts_with(word.as_bytes())
    }

    #[inline(always)]
    fn expect_room(&self, at: usize, depth: usize) -> Result<(), Error> {
        if depth < MAX_DEPTH {
            return Ok(());
        }
        Err(Error::new(ErrorKind::TooDeep, format_args!("the text nests more than {MAX_DEPTH} levels deep"))
            .at(self.text, at))
    }

    #[cold]
    pub(super) fn fault(&self, at: usize, message: impl std::fmt::Display) -> Error {
        Error::new(ErrorKind::Syntax, message).at(self.text, at)
    }

    #[cold]
    pub(super) fn unexpected(&self, at: usize, expected: &str) -> Error {
        let (before, rest) = (self.text[..at].trim_end(), &self.text[at..]);
        let Some(found) = rest.chars().next() else {
            if before.is_empty() {
                return self.fault(0, "the text is empty, and a value was expected");
            }
            return self.fault(before.len(), format_args!("expected {expected}, but the text ends"));
        };
        let advice = match found {
            '}' | ']' if !WRIT && before.ends_with(',') => {
                ": JSON has no trailing commas, though Writ text has"
            }
            '/' if !WRIT => ": JSON has no comments, though Writ text has",
            '\'' | '“' | '”' | '‘' | '’' => ": strings stand in straight double quotes",
            _ if !WRIT && ["NaN", "Infinity"].iter().any(|word| rest.starts_with(word)) => {
                ": JSON has no infinities or NaN, though Writ text has"
            }
            _ if ["True", "False", "None", "NULL"].iter().any(|word| rest.starts_with(word)) => {
                ": write true, false or null"
            }
            _ => "",
        };
        if found.is_ascii_graphic() || found.is_alphanumeric() {
            return self.fault(at, format_args!("expected {expected}, found `{found}`{advice}"));
        }
        self.fault(
            at,
            format_args!("expected {expected}, found the character U+{:04X}{advice}", u32::from(found)),
        )
    }
}
