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
}

impl<R: Read> JsonLines<R> {
    /// Reads from `source`, which needs no buffer of its own. The type has an example.
    pub fn new(source: R) -> JsonLines<R> {
        let source = Utf8 { source, bytes: Vec::new(), form: Form::Unknown, has_ended: false };
        JsonLines { source, text: Vec::new(), lines_before: 0, skips: false, skipped: 0, first_skipped: None }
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

    /// How many lines have been skipped so far and the fault of the first, if any has been. See
    /// [`skipping_bad_lines`](Self::skipping_bad_lines).
    pub fn skipped(&self) -> Option<(u64, &Error)> {
        self.first_skipped.as_ref().map(|first| (self.skipped, first))
    }

    /// An array of all the remaining values. It fails if reading does, if memory runs out, or at a bad line, which
    /// the error names. The type has an example.
    pub fn read_all(&mut self) -> Result<Document, Error> {
        Document::build(|builder| {
            builder.begin_array();
            while self.add_batch(builder)? {}
            builder.end_array();
            Ok(())
        })
    }

    /// An array of the next values, which are those that have arrived, or `None` at the end of the text. It may be
    /// empty. It fails as [`read_all`](Self::read_all) does, and then the rest of that batch is passed over.
    ///
    /// ```
    /// let (mut lines, mut sum) = (zonal_writ::JsonLines::new(&b"1\n2\n3"[..]), 0);
    /// while let Some(batch) = lines.read_batch()? {
    ///     sum += batch.read::<Vec<i32>>()?.iter().sum::<i32>();
    /// }
    /// assert_eq!(sum, 6);
    /// # Ok::<(), zonal_writ::Error>(())
    /// ```
    pub fn read_batch(&mut self) -> Result<Option<Document>, Error> {
        let mut has_batch = false;
        let batch = Document::build(|builder| {
            builder.begin_array();
            has_batch = self.add_batch(builder)?;
            builder.end_array();
            Ok(())
        })?;
        Ok(has_batch.then_some(batch))
    }

    /// Adds the next values to an open array, and tells whether there was any text left.
    fn add_batch(&mut self, builder: &mut Builder<'_, '_>) -> Result<bool, Error> {
        let end = self.read_whole_values()?;
        let batch = &self.text[..end];
        let mut outcome = Ok(());
        // A builder cannot take back half a value, so what may be skipped is tried on its own first.
        if !self.skips || parsed_alone(batch).is_ok() && is_one_value_a_line(batch) {
            outcome = add(batch, builder).map_err(|error| error.after_lines(self.lines_before));
        } else {
            for (index, line) in lines_of(batch).enumerate() {
                match parsed_alone(line) {
                    Ok(_) => outcome = add(line, builder),
                    Err(error) if matches!(error.kind(), ErrorKind::Zone(_)) => outcome = Err(error),
                    Err(error) => {
                        self.skipped += 1;
                        self.first_skipped
                            .get_or_insert_with(|| error.after_lines(self.lines_before + index));
                    }
                }
                if outcome.is_err() {
                    break;
                }
            }
        }
        self.lines_before += lines_of(batch).count();
        self.text.drain(..end);
        outcome.map(|()| end != 0)
    }

    /// Reads until the text starts with whole values, and returns their end. That is 0 only when nothing is left.
    fn read_whole_values(&mut self) -> Result<usize, Error> {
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
    first.is_some_and(|first| !b"]},:\r\n".contains(first))
        && before.trim_ascii_end().last().is_none_or(|last| !b"[{,:".contains(last))
}

/// Whether no value of this valid text takes several lines.
fn is_one_value_a_line(text: &[u8]) -> bool {
    lines_of(text).map(<[u8]>::trim_ascii).all(|line| {
        line.first().is_none_or(|first| !b"]},:".contains(first))
            && line.last().is_none_or(|last| !b"[{,:".contains(last))
    })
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
