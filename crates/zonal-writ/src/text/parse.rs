//! The grammar. It does not recurse: the builder knows which container is open.
//!
//! Each step takes a position and returns the next, so that the position stays in a register.

use hashbrown::HashMap;

use super::scan::{is_space, skip_space};
use super::{MAX_DEPTH, Syntax};
use crate::build::Open;
use crate::raw::store::Item;
use crate::{Builder, Error, ErrorKind, Label};

/// The bytes between two reports of progress.
const PROGRESS_STEP: usize = 1 << 22;

/// A byte that no UTF-8 has, which stands for the end of the text.
pub(super) const END: u8 = 0xff;

/// `WRIT` allows what Writ text adds to JSON.
pub(super) struct Parser<'t, const WRIT: bool> {
    pub(super) text: &'t str,
    /// Holds a string whose escapes had to be undone.
    pub(super) unescaped: String,
    pub(super) labels: HashMap<&'t str, Label>,
    progress: &'t mut dyn FnMut(f64),
    next_report: usize,
}

pub(super) fn parse<'t>(
    text: &'t str,
    syntax: Syntax,
    builder: &mut Builder<'_, '_>,
    progress: &'t mut dyn FnMut(f64),
) -> Result<(), Error> {
    builder.expect_many();
    match syntax {
        Syntax::Json => Parser::<false>::new(text, progress).whole(builder),
        Syntax::JsonLines => Parser::<false>::new(text, progress).lines(builder),
        Syntax::Writ => Parser::<true>::new(text, progress).whole(builder),
    }
}

impl<'t, const WRIT: bool> Parser<'t, WRIT> {
    fn new(text: &'t str, progress: &'t mut dyn FnMut(f64)) -> Self {
        Parser {
            text,
            unescaped: String::new(),
            labels: HashMap::new(),
            progress,
            next_report: PROGRESS_STEP,
        }
    }

    fn whole(&mut self, builder: &mut Builder<'_, '_>) -> Result<(), Error> {
        let end = self.value(0, builder)?;
        match self.token(end)? {
            (END, _) => Ok(()),
            (b'{' | b'[' | b'"', at) if !WRIT => Err(self
                .fault(at, "a second value follows the first: for one value a line, read it as JSON Lines")),
            (_, at) => Err(self.unexpected(at, "the end of the text")),
        }
    }

    fn lines(&mut self, builder: &mut Builder<'_, '_>) -> Result<(), Error> {
        builder.begin_array();
        let mut at = self.token(0)?.1;
        while at < self.text.len() {
            let end = self.value(at, builder)?;
            at = self.token(end)?.1;
            if at < self.text.len() && !self.text[end..at].contains(['\n', '\r']) {
                return Err(self.unexpected(at, "the end of the line"));
            }
        }
        builder.end_array();
        Ok(())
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
            let first;
            (first, at) = self.token(at)?;
            at = match first {
                b'"' => self.string(at, |text| builder.str(text))?,
                // One range, so that no branch depends on a number's sign.
                b'-'..=b'9' => self.number(at, builder)?,
                b'{' | b'[' => {
                    self.expect_room(at, builder.depth() - outside)?;
                    let (next, inside) = self.token(at + 1)?;
                    if next == first + 2 {
                        builder.push(if first == b'{' { Item::EMPTY_MAP } else { Item::EMPTY_ARRAY });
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
                    self.expect_room(at, builder.depth() - outside)?;
                    at = self.label(at, builder)?;
                    continue;
                }
                _ if WRIT => self.writ_value(at, builder)?,
                _ => return Err(self.unexpected(at, "a value")),
            };
            match self.close(at, outside, builder)? {
                (true, end) => return Ok(end),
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
            if at > self.next_report {
                self.report(at);
            }
        }
        Ok((true, at))
    }

    #[cold]
    fn report(&mut self, at: usize) {
        self.next_report = at + PROGRESS_STEP;
        (self.progress)(at as f64 / self.text.len() as f64);
    }

    /// Parses a key and its colon.
    #[inline(always)]
    fn key(&mut self, first: u8, at: usize, builder: &mut Builder<'_, '_>) -> Result<usize, Error> {
        let end = match first {
            b'"' => self.string(at, |key| builder.key(key))?,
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
