//! The grammar. It does not recurse, but keeps a [`Level`] for each open container.
//!
//! Each step takes a position and returns the next, so that the position stays in a register. What is common is inlined
//! into one loop, which is compiled for each [`Kernel`]. What is rare is a call, and uses the portable one.

use std::hint::cold_path;

use hashbrown::HashMap;

use super::gaps::{Gaps, ROOT, StepId};
use super::maps::Stop;
use super::numbers::starts_number;
use super::scan::{is_space, skip_space};
use crate::build::{Parts, Rows};
use crate::error::{Error, ErrorKind};
use crate::raw::{Constant, Kernel, Portable, Scan, Stack, make_room, with_best_kernel};

/// How deep arrays, maps and labels may nest in text.
pub const MAX_DEPTH: usize = 100_000;

pub(super) const BYTE_ORDER_MARK: char = '\u{feff}';

/// The fewest bytes between two reports of progress.
const PROGRESS_STEP: usize = 1 << 15;

/// A byte that no UTF-8 has, which stands for the end of the text.
pub(super) const END: u8 = 0xff;

/// `WRIT` allows what Writ text adds to JSON.
pub(super) struct Parser<'t, 'z, const WRIT: bool> {
    pub(super) text: &'t str,
    /// Holds a string whose escapes had to be undone.
    pub(super) unescaped: String,
    /// The number of each label on the stack of values.
    pub(super) labels: HashMap<&'t str, usize>,
    pub(super) gaps: Gaps<'t, 'z>,
    /// Innermost last, after one for what is outside the text.
    levels: Vec<Level>,
    /// Is told now and then the share of the text that is done.
    progress: &'t mut dyn FnMut(f64),
    pub(super) next_report: usize,
}

/// As wide as a step, so that a level has no padding to copy.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u32)]
pub(super) enum Open {
    /// No container of the text.
    Nothing,
    Array,
    /// A map whose gaps have all been steps of the tree.
    KnownMap,
    /// Any other map, whose keys are on their stack.
    Map,
    Shared,
}

#[derive(Clone, Copy)]
pub(super) struct Level {
    pub(super) open: Open,
    /// The step of the last gap before the container.
    pub(super) outer_step: StepId,
    /// Where its values start on their stack. For a shared node, its label.
    pub(super) start: usize,
    /// Where the keys of an [`Open::Map`] start on theirs.
    first_key: usize,
    pub(super) rows: Rows,
}

/// The parsing of the value at `at`. `rows` are those of the container that it is added to, if there is one.
struct Job<'j, 't, 'a, 'z, const WRIT: bool> {
    parser: &'j mut Parser<'t, 'z, WRIT>,
    at: usize,
    parts: &'j mut Parts<'a, 'z>,
    rows: Option<&'j mut Rows>,
}

impl<const WRIT: bool> Scan for Job<'_, '_, '_, '_, WRIT> {
    type Outcome = Result<usize, Error>;

    #[inline(always)]
    fn run(self, kernel: impl Kernel) -> Result<usize, Error> {
        self.parser.value(kernel, self.at, self.parts, self.rows)
    }
}

impl<'t, 'z, const WRIT: bool> Parser<'t, 'z, WRIT> {
    pub(super) fn new(text: &'t str, progress: &'t mut dyn FnMut(f64)) -> Self {
        Parser {
            text,
            unescaped: String::new(),
            labels: HashMap::new(),
            gaps: Gaps::new(text),
            levels: Vec::new(),
            progress,
            next_report: PROGRESS_STEP,
        }
    }

    /// Adds the one value that the text is.
    pub(super) fn whole(&mut self, parts: &mut Parts<'_, 'z>, rows: Option<&mut Rows>) -> Result<(), Error> {
        let end = with_best_kernel(Job { parser: self, at: 0, parts, rows })?;
        match self.token(Portable, end)? {
            (END, _) => Ok(()),
            (b'{' | b'[' | b'"', at) if !WRIT => Err(self
                .fault(at, "a second value follows the first: for one value a line, read it as JSON Lines")),
            (_, at) => Err(self.unexpected(at, "the end of the text")),
        }
    }

    /// Adds the text's lines to an open array. A byte-order mark starts a new line too, since it shows where one file
    /// was joined to another.
    pub(super) fn lines(
        &mut self,
        parts: &mut Parts<'_, 'z>,
        mut rows: Option<&mut Rows>,
    ) -> Result<(), Error> {
        let mut end = 0;
        loop {
            let rest = self.text[end..].trim_start_matches([' ', '\t', '\n', '\r', BYTE_ORDER_MARK]);
            let at = self.text.len() - rest.len();
            if rest.is_empty() {
                return Ok(());
            } else if end != 0 && !self.text[end..at].contains(['\n', '\r', BYTE_ORDER_MARK]) {
                return Err(self.unexpected(at, "the end of the line"));
            }
            end = with_best_kernel(Job { parser: self, at, parts, rows: rows.as_deref_mut() })?;
        }
    }

    #[inline(always)]
    pub(super) fn byte(&self, at: usize) -> u8 {
        self.text.as_bytes().get(at).copied().unwrap_or_else(|| {
            cold_path();
            END
        })
    }

    /// The next byte that is no white space or comment, and its position.
    #[inline(always)]
    pub(super) fn token(&self, kernel: impl Kernel, mut at: usize) -> Result<(u8, usize), Error> {
        let mut byte = self.byte(at);
        if byte <= b' ' {
            // Even in indented text, most white space is passed over within a known gap.
            cold_path();
            // One space, as after a colon, is not worth a search.
            at += usize::from(is_space(byte));
            if self.byte(at) <= b' ' {
                at = skip_space(kernel, self.text.as_bytes(), at);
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
    #[inline(always)]
    fn value(
        &mut self,
        kernel: impl Kernel,
        mut at: usize,
        parts: &mut Parts<'_, 'z>,
        outside: Option<&mut Rows>,
    ) -> Result<usize, Error> {
        // The kind of the innermost level, and the step of the last gap in it or in the nearest map around it.
        let (mut open, mut step) = (self.enter(Open::Nothing, ROOT, 0)?, ROOT);
        self.level().rows = outside.as_deref().copied().unwrap_or(Rows::NEVER);
        'value: loop {
            self.report(at);
            let first;
            (first, at) = self.token(kernel, at)?;
            at = if first == b'{' {
                self.expect_room(at)?;
                if self.enter_guessed(kernel, &mut at, &mut step, &parts.stack)?.is_some() {
                    open = Open::KnownMap;
                    continue;
                } else if let (b'}', end) = self.token(kernel, at + 1)? {
                    parts.stack.push_constant(Constant::EmptyMap)?;
                    end + 1
                } else if !self.gaps.is_empty()
                    && let Some(id) = self.find_gap(ROOT, at)?
                {
                    self.gaps.expect_within(step, id);
                    at += self.gaps[id].len as usize;
                    (open, step) = (self.enter(Open::KnownMap, step, parts.stack.len())?, id);
                    continue;
                } else {
                    (open, step) = (self.enter(Open::Map, step, parts.stack.len())?, ROOT);
                    self.level().first_key = parts.keys.mark();
                    at
                }
            } else if first == b'[' {
                self.expect_room(at)?;
                let (next, inside) = self.token(kernel, at + 1)?;
                if next != b']' {
                    (open, at) = (self.enter(Open::Array, step, parts.stack.len())?, inside);
                    continue;
                }
                parts.stack.push_constant(Constant::EmptyArray)?;
                inside + 1
            } else if let Some(end) = self.scalar::<false>(kernel, first, at, &mut parts.stack)? {
                end
            } else if WRIT && first == b'&' {
                self.expect_room(at)?;
                let label = parts.stack.add_label(None)?;
                (open, at) = (self.enter(Open::Shared, step, label)?, self.label(at, label)?);
                continue;
            } else if WRIT {
                self.writ_value(at, &mut parts.stack)?
            } else {
                return Err(self.unexpected(at, "a value"));
            };
            // Goes on after a value, and ends containers, until a value is due that is not taken on the way.
            loop {
                step = if open == Open::KnownMap {
                    match self.known_entries(kernel, &mut at, &mut step, &mut parts.stack)? {
                        Stop::AtValue => continue 'value,
                        Stop::Closed(outer_step) => outer_step,
                        Stop::OffTree => {
                            (self.level().open, self.level().first_key) = (Open::Map, parts.keys.mark());
                            self.leave_tree(step, &mut parts.keys)?;
                            (open, step) = (Open::Map, ROOT);
                            continue;
                        }
                    }
                } else if open == Open::Array {
                    if !self.elements(kernel, &mut at, &mut parts.stack)? {
                        continue 'value;
                    }
                    let ended = self.leave();
                    if ended.rows.end_array(&mut parts.stack, ended.start, &mut self.level().rows)? {
                        let (parser, stack) = (&mut *self, &mut parts.stack);
                        at = kernel.apart(
                            #[inline(always)]
                            move || parser.more_rows(kernel, at, stack),
                        )?;
                    }
                    ended.outer_step
                } else if open == Open::Map {
                    let values = parts.stack.len() - self.level().start;
                    let (end, closes) = self.gap(kernel, at, values == 0, &mut parts.keys)?;
                    self.gaps.note(at..end, values)?;
                    at = end;
                    if !closes {
                        let Some(end) = self.scalar::<false>(kernel, self.byte(at), at, &mut parts.stack)?
                        else {
                            continue 'value;
                        };
                        at = end;
                        self.report(at);
                        continue;
                    }
                    let ended = self.leave();
                    let may_follow = self.levels.len() > 1 || outside.is_some();
                    self.gaps.end_map(values, parts.end_map(ended.start, ended.first_key, may_follow)?)?;
                    ended.outer_step
                } else if WRIT && open == Open::Shared {
                    let ended = self.leave();
                    parts.stack.fold_node(ended.start)?;
                    ended.outer_step
                } else {
                    let ended = self.leave();
                    if let Some(rows) = outside {
                        *rows = ended.rows;
                    }
                    return Ok(at);
                };
                open = self.level().open;
            }
        }
    }

    /// Parses the value at `at`, which starts with `first`, and returns its end, if it is JSON and no container.
    #[inline(always)]
    pub(super) fn scalar<const IN_ARRAY: bool>(
        &mut self,
        kernel: impl Kernel,
        first: u8,
        at: usize,
        stack: &mut Stack<'_, 'z>,
    ) -> Result<Option<usize>, Error> {
        if first == b'"' {
            return self.string(kernel, at, stack).map(Some);
        } else if starts_number(first) {
            let end =
                if IN_ARRAY { self.number(kernel, at, stack) } else { self.number_in_map(kernel, at, stack) };
            return end.map(Some);
        } else if !first.is_ascii_lowercase() {
            return Ok(None);
        }
        let (constant, len) = match &self.text.as_bytes()[at..] {
            rest if rest.starts_with(b"false") => (Constant::False, 5),
            rest if rest.starts_with(b"true") => (Constant::True, 4),
            rest if rest.starts_with(b"null") => (Constant::Null, 4),
            _ => return Ok(None),
        };
        stack.push_constant(constant)?;
        Ok(Some(at + len))
    }

    #[inline(always)]
    pub(super) fn enter(&mut self, open: Open, outer_step: StepId, start: usize) -> Result<Open, Error> {
        make_room(&mut self.levels, 1)?;
        let rows = if open == Open::Array { Rows::none_at(start) } else { Rows::NEVER };
        self.levels.push(Level { open, outer_step, start, first_key: 0, rows });
        Ok(open)
    }

    #[inline(always)]
    pub(super) fn level(&mut self) -> &mut Level {
        let innermost = self.levels.len().wrapping_sub(1);
        &mut self.levels[innermost]
    }

    #[inline(always)]
    pub(super) fn leave(&mut self) -> Level {
        let ended = *self.level();
        self.levels.truncate(self.levels.len() - 1);
        ended
    }

    #[inline(always)]
    pub(super) fn report(&mut self, at: usize) {
        if at > self.next_report {
            self.report_now(at);
        }
    }

    #[cold]
    #[inline(never)]
    fn report_now(&mut self, at: usize) {
        self.next_report = at + PROGRESS_STEP.max(self.text.len() / 256);
        (self.progress)(at as f64 / self.text.len() as f64);
    }

    /// Whether another level may be entered.
    #[inline(always)]
    pub(super) fn has_room(&self) -> bool {
        self.levels.len() <= MAX_DEPTH
    }

    #[inline(always)]
    fn expect_room(&self, at: usize) -> Result<(), Error> {
        if self.has_room() {
            return Ok(());
        }
        cold_path();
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::document::Document;

    /// The end and the image of the first value in `text`, or the message of its fault.
    fn outcome<const WRIT: bool>(text: &str, is_portable: bool) -> Result<(usize, Vec<u8>), String> {
        let mut end = 0;
        let document = Document::build(|builder| {
            builder.lend(|parts, rows| {
                let mut progress = |_| {};
                let job = Job { parser: &mut Parser::<WRIT>::new(text, &mut progress), at: 0, parts, rows };
                end = if is_portable { job.run(Portable) } else { with_best_kernel(job) }?;
                Ok(())
            })
        });
        document.map(|document| (end, document.to_bytes().to_vec())).map_err(|error| error.to_string())
    }

    /// The other tests run with the best kernel, so this one ties the portable one to them.
    #[test]
    fn the_portable_kernel_parses_as_the_best_one_does() {
        let record = r#"{"id": 1234567890123456789, "a key that is longer than one window": "é\n\u20ac",
            "rows": [[-65.613616999999977, 43.42], [7, 123456789]], "in": {"text": "plain", "on": true}}"#;
        // The parser learns a map's gaps only while plenty of text is still to come.
        let after_its_like = |last: &str| format!("[{record},{record},{record},{last}]{:4200}", "");
        assert!(outcome::<false>(&after_its_like(record), true).is_ok());
        let changes = ["", ",", "\"", "9", "\\", "\t", "}"].into_iter().cycle();
        for ((at, old), new) in record.char_indices().zip(changes) {
            let text = after_its_like(&[&record[..at], new, &record[at + old.len_utf8()..]].concat());
            assert_eq!(outcome::<false>(&text, true), outcome::<false>(&text, false));
            assert_eq!(outcome::<true>(&text, true), outcome::<true>(&text, false));
        }
    }
}
