//! JSON Lines as a stream. The text is cut into batches of whole values, and only one batch is held at a time.

use std::io::{self, Read};

use encoding_rs::{Decoder, DecoderResult, Encoding, UTF_8};
use zonal::PlaceError;

use crate::build::Builder;
use crate::document::Document;
use crate::error::{Error, ErrorKind};
use crate::text::Syntax;

/// The most bytes of one read. A batch of about this size is parsed while it is still in the cache.
const READ: usize = 1 << 17;

/// A byte that no UTF-8 has. It stands for malformed UTF-16, so that the line it is in counts as no text.
const NOT_TEXT: u8 = 0xff;

/// Reads JSON Lines from a stream, with no more of the text in memory than a few lines. The text is UTF-8, or UTF-16
/// with a byte-order mark. A value may take several lines, unless bad lines are skipped.
///
/// ```
/// use zonal_writ::{JsonLines, writ};
///
/// let log = "{\"level\": \"info\"}\n{\"level\": \"warn\"}\n";
/// let events = JsonLines::new(log.as_bytes()).read_all()?;
/// assert_eq!(events, writ!([{ level: "info" }, { level: "warn" }]));
/// # Ok::<(), zonal_writ::Error>(())
/// ```
pub struct JsonLines<R> {
    source: Utf8<R>,
    /// What has been read and not yet parsed. It starts at the start of a line.
    text: Vec<u8>,
    lines_before: usize,
    skips: bool,
    skipped: u64,
    first_skipped: Option<Error>,
    /// The fault that ended the last batch, for the next call to give.
    fault: Option<Error>,
}

impl<R: Read> JsonLines<R> {
    /// Reads from `source`, which needs no buffer of its own. [`JsonLines`] has an example.
    pub fn new(source: R) -> JsonLines<R> {
        let source = Utf8 { source, bytes: Vec::new(), form: Form::Unknown, has_ended: false };
        JsonLines {
            source,
            text: Vec::new(),
            lines_before: 0,
            skips: false,
            skipped: 0,
            first_skipped: None,
            fault: None,
        }
    }

    /// Leaves out each line that is not one JSON value by itself, such as a log's last one if it was cut short.
    ///
    /// ```
    /// let mut lines = zonal_writ::JsonLines::new(&b"[1]\n[2]\n[3, "[..]).skipping_bad_lines();
    /// assert_eq!(lines.read_all()?.to_json()?, "[[1],[2]]");
    /// let (count, first) = lines.skipped().unwrap();
    /// assert_eq!((count, first.line_and_column()), (1, Some((3, 4))));
    /// # Ok::<(), zonal_writ::Error>(())
    /// ```
    pub fn skipping_bad_lines(self) -> JsonLines<R> {
        JsonLines { skips: true, ..self }
    }

    /// If any lines have been skipped, their number and the error of the first. See
    /// [`skipping_bad_lines`](Self::skipping_bad_lines).
    pub fn skipped(&self) -> Option<(u64, &Error)> {
        self.first_skipped.as_ref().map(|first| (self.skipped, first))
    }

    /// An array of all the remaining values.
    ///
    /// ```
    /// let all = zonal_writ::JsonLines::new(&b"1\r\n\r\n[2,\r\n3]"[..]).read_all()?;
    /// assert_eq!(all.to_json()?, "[1,[2,3]]");
    /// # Ok::<(), zonal_writ::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If reading fails, if memory runs out, and at a bad line, which the error names.
    pub fn read_all(&mut self) -> Result<Document, Error> {
        array_of(|builder| {
            while let end @ 1.. = self.read_whole_values()? {
                let added = self.add_batch(end, builder);
                self.pass_over(end);
                added?;
            }
            Ok(())
        })
    }

    /// An array of the values that have arrived since the last call, which may be empty. It is `None` at the end of
    /// the text.
    ///
    /// ```
    /// let (mut lines, mut sum) = (zonal_writ::JsonLines::new(&b"1\n2\n3"[..]), 0);
    /// while let Some(batch) = lines.read_batch()? {
    ///     sum += batch.read::<Vec<i32>>()?.iter().sum::<i32>();
    /// }
    /// assert_eq!(sum, 6);
    /// # Ok::<(), zonal_writ::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`read_all`](Self::read_all). All the values before a bad line are returned before the error, and
    /// some of those after it may be skipped.
    pub fn read_batch(&mut self) -> Result<Option<Document>, Error> {
        let end @ 1.. = self.read_whole_values()? else { return Ok(None) };
        let batch = array_of(|builder| self.add_batch(end, builder)).or_else(|fault| {
            let good = values_before_fault(&self.text[..end])?;
            self.fault = Some(fault);
            Ok(good)
        });
        self.pass_over(end);
        batch.map(Some)
    }

    /// Adds the values in the text up to `end` to an open array.
    fn add_batch(&mut self, end: usize, builder: &mut Builder<'_, '_>) -> Result<(), Error> {
        let batch = &self.text[..end];
        // A builder cannot take back half a value, so what may be skipped is tried on its own first.
        if !self.skips || parsed_alone(batch).is_ok() && is_one_value_a_line(batch) {
            return add(batch, builder).map_err(|error| error.after_lines(self.lines_before));
        }
        for (index, line) in lines_of(batch).enumerate() {
            match parsed_alone(line) {
                Ok(_) => add(line, builder)?,
                Err(error) if matches!(error.kind(), ErrorKind::Zone(_)) => return Err(error),
                Err(error) => {
                    self.skipped += 1;
                    self.first_skipped.get_or_insert_with(|| error.after_lines(self.lines_before + index));
                }
            }
        }
        Ok(())
    }

    fn pass_over(&mut self, end: usize) {
        self.lines_before += lines_of(&self.text[..end]).count();
        self.text.drain(..end);
    }

    /// Reads until the text starts with whole values, and returns their end. That is 0 only when nothing is left.
    fn read_whole_values(&mut self) -> Result<usize, Error> {
        self.fault.take().map_or(Ok(()), Err)?;
        loop {
            let seen = self.text.len();
            if !self.source.read_onto(&mut self.text)? {
                return Ok(self.text.len());
            }
            let text = &self.text[..];
            let mut starts = (seen.max(1)..text.len()).rev().filter(|&at| starts_line(text, at));
            let is_cut = |&at: &usize| self.skips || is_between_values(text, at);
            let cut = starts.find(is_cut).unwrap_or(0);
            // Whoever follows a growing log must get its last line without waiting for the next.
            if let Some(last) = text[cut..].strip_suffix(b"\n")
                && (self.skips || last.len() < READ && parsed_alone(last).is_ok())
            {
                return Ok(text.len());
            } else if cut != 0 {
                return Ok(cut);
            }
        }
    }
}

fn array_of(elements: impl FnOnce(&mut Builder<'_, '_>) -> Result<(), Error>) -> Result<Document, Error> {
    Document::build(|builder| {
        builder.begin_array();
        elements(builder).map(|()| builder.end_array())
    })
}

/// An array of the values that end before the line of the first fault. A value that was cut short may show only as a
/// fault in the line after it, so the text is cut back until it parses.
fn values_before_fault(mut text: &[u8]) -> Result<Document, Error> {
    loop {
        let outcome = parsed_alone(text);
        let Some((line, _)) = outcome.as_ref().err().and_then(Error::line_and_column) else { return outcome };
        let fault: usize = lines_of(text).take(line - 1).map(<[u8]>::len).sum();
        let mut starts = (1..text.len().min(fault + 1)).rev().filter(|&at| starts_line(text, at));
        // The bad line itself may start with anything.
        let is_cut =
            |&at: &usize| if at == fault { !continues(&text[..at]) } else { is_between_values(text, at) };
        text = &text[..starts.find(is_cut).unwrap_or(0)];
    }
}

/// Whether the text ends with a separator or an opening bracket.
fn continues(text: &[u8]) -> bool {
    text.trim_ascii_end().last().is_some_and(|last| b"[{,:".contains(last))
}

fn parsed_alone(text: &[u8]) -> Result<Document, Error> {
    Document::parse(text, Syntax::JsonLines)
}

fn add(text: &[u8], builder: &mut Builder<'_, '_>) -> Result<(), Error> {
    let valid = UTF_8.decode_without_bom_handling_and_without_replacement(text);
    match valid.map(|text| builder.parse_lines(&text)) {
        Some(Ok(())) => Ok(()),
        // The message is the one that parsing a whole file gives, which also tells of bytes that are no text.
        failure => Err(parsed_alone(text)
            .err()
            .or(failure.and_then(Result::err))
            .unwrap_or_else(|| Error::new(ErrorKind::NotText, "the text changes from UTF-8 to UTF-16"))),
    }
}

/// Whether a line ends just before `at`, which is within the text and not its start.
fn starts_line(text: &[u8], at: usize) -> bool {
    text[at - 1] == b'\n' || text[at - 1] == b'\r' && text[at] != b'\n'
}

/// The lines with their ends, which are LF, CR LF or CR.
fn lines_of(mut text: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let end = memchr::memchr2(b'\n', b'\r', text)
            .map_or(text.len(), |end| end + 1 + usize::from(text[end..].starts_with(b"\r\n")));
        text.split_off(..end).filter(|line| !line.is_empty())
    })
}

/// Whether the line that starts at `at` is outside all brackets, if the text is valid. Within brackets, one side of
/// any white space is a separator, or the inner side of a bracket. A blank line is left to the one after it.
fn is_between_values(text: &[u8], at: usize) -> bool {
    let (before, after) = text.split_at(at);
    let first = after.iter().find(|byte| !matches!(byte, b' ' | b'\t'));
    first.is_some_and(|first| !b"]},:\r\n".contains(first)) && !continues(before)
}

/// Whether no value of this valid text takes several lines.
fn is_one_value_a_line(text: &[u8]) -> bool {
    lines_of(text)
        .map(<[u8]>::trim_ascii)
        .all(|line| line.first().is_none_or(|first| !b"]},:".contains(first)) && !continues(line))
}

/// A stream of text, which gives it as UTF-8.
struct Utf8<R> {
    source: R,
    /// What has been read and not yet passed on.
    bytes: Vec<u8>,
    form: Form,
    has_ended: bool,
}

enum Form {
    /// Too little has been read to tell a byte-order mark.
    Unknown,
    Utf8,
    Utf16(Decoder),
}

impl<R: Read> Utf8<R> {
    /// Appends what one read gives, and tells whether more may follow.
    fn read_onto(&mut self, text: &mut Vec<u8>) -> Result<bool, Error> {
        if self.has_ended {
            return Ok(false);
        }
        let kept = self.bytes.len();
        self.bytes.resize(kept + READ, 0);
        let read = self.source.read(&mut self.bytes[kept..]);
        self.bytes.truncate(kept + read.as_ref().map_or(0, |&count| count));
        match read {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => return Ok(true),
            read => self.has_ended = read? == 0,
        }
        if matches!(self.form, Form::Unknown) && (self.bytes.len() >= 2 || self.has_ended) {
            self.form = match Encoding::for_bom(&self.bytes) {
                Some((encoding, _)) if encoding != UTF_8 => {
                    Form::Utf16(encoding.new_decoder_with_bom_removal())
                }
                _ => Form::Utf8,
            };
        }
        // Two bytes of UTF-16 give at most three of UTF-8, and the decoder may have kept a few.
        text.try_reserve(2 * self.bytes.len() + 16).map_err(PlaceError::from)?;
        match &mut self.form {
            Form::Unknown => return Ok(true),
            Form::Utf8 => text.extend_from_slice(&self.bytes),
            Form::Utf16(decoder) => decode(decoder, &self.bytes, self.has_ended, text),
        }
        self.bytes.clear();
        Ok(!self.has_ended)
    }
}

fn decode(decoder: &mut Decoder, mut bytes: &[u8], is_last: bool, text: &mut Vec<u8>) {
    let mut piece = [0; 1024];
    loop {
        let (result, read, written) = decoder.decode_to_utf8_without_replacement(bytes, &mut piece, is_last);
        text.extend_from_slice(&piece[..written]);
        bytes = &bytes[read..];
        match result {
            DecoderResult::InputEmpty => return,
            DecoderResult::OutputFull => {}
            DecoderResult::Malformed(..) => text.push(NOT_TEXT),
        }
    }
}
