//! From text, or from the bytes of a file, to a document.

use std::borrow::Cow;
use std::str::FromStr;

use encoding_rs::{DecoderResult, Encoding, UTF_8};
use zonal::{Arena, PlaceError};

use super::parse::{BYTE_ORDER_MARK, Parser};
use crate::build::Builder;
use crate::document::Document;
use crate::error::{Error, ErrorKind};

/// A syntax that a document can be read from.
///
/// ```
/// use zonal_writ::{Document, Syntax};
///
/// let doc = Document::parse(b"{\"id\": 1}\n{\"id\": 2}\n", Syntax::JsonLines)?;
/// assert_eq!(doc[1]["id"], 2);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    /// Strict JSON, as RFC 8259 has it.
    Json,
    /// One JSON value a line, read as an array. Blank lines are skipped.
    JsonLines,
    /// Writ text: JSON with bare keys, comments, trailing commas, typed arrays, bytes, infinities and labels.
    Writ,
}

impl Document {
    /// Parses strict JSON. Key order is kept, and a repeated key takes its last value. An integer beyond 64 bits
    /// becomes an exact decimal, and so does any other number that is neither the shortest form nor a correct
    /// rounding of its nearest `f64`.
    ///
    /// ```
    /// use zonal_writ::Document;
    ///
    /// let doc = Document::from_json(r#"{"cents": 90071992547409.93}"#)?;
    /// assert_eq!(doc["cents"].as_decimal(), Some("90071992547409.93"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the text is not JSON or nests too deeply, with the line and column, or if memory runs out.
    pub fn from_json(text: &str) -> Result<Document, Error> {
        Document::from_syntax(text, Syntax::Json, &mut |_| {})
    }

    /// Parses Writ text.
    ///
    /// ```
    /// let doc = zonal_writ::Document::from_text("{ sizes: &s <u8>[1, 2], again: *s, /* the end */ }")?;
    /// assert_eq!(doc["again"].as_slice::<u8>(), Some(&[1, 2][..]));
    /// # Ok::<(), zonal_writ::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`from_json`](Self::from_json).
    pub fn from_text(text: &str) -> Result<Document, Error> {
        Document::from_syntax(text, Syntax::Writ, &mut |_| {})
    }

    /// Parses the bytes of a file: UTF-8, or UTF-16 with a byte-order mark.
    ///
    /// ```
    /// use zonal_writ::{Document, Syntax, writ};
    ///
    /// let saved_by_notepad = b"\xef\xbb\xbf[1, 2]\r\n";
    /// assert_eq!(Document::parse(saved_by_notepad, Syntax::Json)?, writ!([1, 2]));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the bytes are not text, and as for [`from_json`](Self::from_json).
    pub fn parse(bytes: &[u8], syntax: Syntax) -> Result<Document, Error> {
        Document::parse_with_progress(bytes, syntax, |_| {})
    }

    /// Like [`parse`](Self::parse), and calls `progress` from time to time with the fraction that is done, from 0
    /// to 1.
    ///
    /// ```
    /// use zonal_writ::{Document, Syntax};
    ///
    /// let (text, mut done) = (format!("{:?}\n", "x".repeat(1000)).repeat(4000), 0.0);
    /// Document::parse_with_progress(text.as_bytes(), Syntax::JsonLines, |share| done = share)?;
    /// assert!(done > 0.0);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`parse`](Self::parse).
    pub fn parse_with_progress(
        bytes: &[u8],
        syntax: Syntax,
        mut progress: impl FnMut(f64),
    ) -> Result<Document, Error> {
        let text = decoded(bytes)?;
        Document::from_syntax(&text, syntax, &mut progress).map_err(|error| match text.find('\0') {
            Some(offset) if error.kind() == ErrorKind::Syntax => not_text(&text, offset),
            _ => error,
        })
    }

    fn from_syntax(text: &str, syntax: Syntax, progress: &mut dyn FnMut(f64)) -> Result<Document, Error> {
        let text = text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text);
        // A document takes from a fifth of its text to a few times all of it, and segments double.
        let arena = Arena::with_capacity(text.len() / if text.len() < 1 << 14 { 1 } else { 4 } + 64);
        Document::build_in(arena, |builder| builder.parse(text, syntax, progress))
    }
}

impl Builder<'_, '_> {
    /// Adds the value that `text` says.
    pub(crate) fn parse(
        &mut self,
        text: &str,
        syntax: Syntax,
        progress: &mut dyn FnMut(f64),
    ) -> Result<(), Error> {
        match syntax {
            Syntax::Json => self.lend(|parts, rows| Parser::<false>::new(text, progress).whole(parts, rows)),
            Syntax::JsonLines => {
                self.begin_array();
                self.lend(|parts, rows| Parser::<false>::new(text, progress).lines(parts, rows))
                    .map(|()| self.end_array())
            }
            Syntax::Writ => self.lend(|parts, rows| Parser::<true>::new(text, progress).whole(parts, rows)),
        }
    }

    /// Adds the values of JSON Lines to the open array.
    pub(crate) fn parse_lines(&mut self, text: &str) -> Result<(), Error> {
        self.lend(|parts, rows| Parser::<false>::new(text, &mut |_| {}).lines(parts, rows))
    }
}

/// The text of a file, without its byte-order mark.
fn decoded(bytes: &[u8]) -> Result<Cow<'_, str>, Error> {
    let (encoding, mark) = Encoding::for_bom(bytes).unwrap_or((UTF_8, 0));
    let bytes = &bytes[mark..];
    if encoding == UTF_8 {
        return UTF_8.decode_without_bom_handling_and_without_replacement(bytes).ok_or_else(|| {
            let before = bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
            not_text(before, before.len())
        });
    }
    // `Encoding::decode` would abort if there were no memory for the text.
    let (mut decoder, mut text) = (encoding.new_decoder_without_bom_handling(), String::new());
    let room =
        decoder.max_utf8_buffer_length_without_replacement(bytes.len()).ok_or(PlaceError::OutOfMemory)?;
    text.try_reserve_exact(room).map_err(PlaceError::from)?;
    match decoder.decode_to_string_without_replacement(bytes, &mut text, true) {
        (DecoderResult::InputEmpty, _) => Ok(text.into()),
        _ => Err(not_text(&text, text.len())),
    }
}

fn not_text(text: &str, offset: usize) -> Error {
    let message = "these bytes are not text: save the file as UTF-8, or as UTF-16 with a byte-order mark";
    Error::new(ErrorKind::NotText, message).at(text, offset)
}

/// Parses Writ text.
impl FromStr for Document {
    type Err = Error;

    fn from_str(text: &str) -> Result<Document, Error> {
        Document::from_text(text)
    }
}
