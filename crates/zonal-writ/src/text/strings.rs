//! Strings in double quotes.

use zonal::PlaceError;

use super::parse::{END, Parser};
use super::scan::next_special;
use crate::error::Error;
use crate::raw::{Kernel, Snippet, TextSink, WINDOW, append_snippet};

/// The value of each hex digit, and -1 for any other byte.
static HEX_VALUES: [i8; 256] = {
    let (mut values, mut byte) = ([-1; 256], 0);
    while byte < values.len() {
        if let Some(value) = (byte as u8 as char).to_digit(16) {
            values[byte] = value as i8;
        }
        byte += 1;
    }
    values
};

/// Follows unescaped text in its buffer, so that a window fits there.
const PADDING: &str = "                                ";

/// The number of the `\u` escape at `backslash`, if there is one.
#[inline(always)]
fn code_unit(text: &str, backslash: usize) -> Option<u32> {
    let digits = text.as_bytes()[backslash..].first_chunk::<6>()?.strip_prefix(b"\\u")?;
    digits
        .iter()
        .fold(0, |unit, &digit| unit << 4 | i32::from(HEX_VALUES[usize::from(digit)]))
        .try_into()
        .ok()
}

#[inline(always)]
fn reserve(buffer: &mut String, more: usize) -> Result<(), PlaceError> {
    if buffer.capacity() - buffer.len() < more {
        std::hint::cold_path();
        buffer.try_reserve(more + 256)?;
    }
    Ok(())
}

impl<const WRIT: bool> Parser<'_, '_, WRIT> {
    /// Hands the string that opens at `quote` to `sink`, and returns its end.
    #[inline(always)]
    pub(super) fn string(
        &mut self,
        kernel: impl Kernel,
        quote: usize,
        sink: &mut impl TextSink,
    ) -> Result<usize, Error> {
        let (text, start) = (self.text, quote + 1);
        let mut plain_end = start;
        if let Some([_, window @ ..]) = text.as_bytes()[quote..].first_chunk::<{ WINDOW + 1 }>() {
            // The end depends on the quotes alone, so the next value can be read before this one is checked.
            let len = kernel.among(window, [b'"']).trailing_zeros() as usize;
            let other = kernel.controls_or(window, [b'\\']).trailing_zeros() as usize;
            if len < other
                && let Some(snippet) = Snippet::after(text, quote, len)
            {
                sink.push_snippet(snippet)?;
                return Ok(start + len + 1);
            }
            plain_end += len.min(other);
        }
        std::hint::cold_path();
        let end = if self.byte(plain_end) == b'\\' {
            plain_end
        } else {
            next_special(kernel, text.as_bytes(), plain_end)
        };
        if self.byte(end) != b'"' {
            return kernel.apart(
                #[inline(always)]
                move || self.escaped_string(kernel, quote, end, sink),
            );
        }
        sink.push_str(&text[start..end])?;
        Ok(end + 1)
    }

    #[inline(always)]
    fn escaped_string(
        &mut self,
        kernel: impl Kernel,
        quote: usize,
        special: usize,
        sink: &mut impl TextSink,
    ) -> Result<usize, Error> {
        // Apart from the parser, the buffer's length can stay in a register.
        let mut buffer = std::mem::take(&mut self.unescaped);
        let end = self.unescape(kernel, quote, special, &mut buffer)?;
        let len = buffer.len() - 1;
        buffer.push_str(PADDING);
        match Snippet::after(&buffer, 0, len) {
            Some(snippet) => sink.push_snippet(snippet)?,
            None => sink.push_str(&buffer[1..=len])?,
        }
        self.unescaped = buffer;
        Ok(end + 1)
    }

    /// Goes on from the first special byte to the closing quote, whose position it returns. `buffer` gets the opening
    /// quote and the text, and has room for the padding.
    #[inline(always)]
    fn unescape(
        &self,
        kernel: impl Kernel,
        quote: usize,
        mut special: usize,
        buffer: &mut String,
    ) -> Result<usize, Error> {
        let (text, mut plain) = (self.text, quote + 1);
        buffer.clear();
        reserve(buffer, 1)?;
        buffer.push('"');
        loop {
            reserve(buffer, special - plain + WINDOW)?;
            match Snippet::after(text, plain - 1, special - plain) {
                Some(snippet) => append_snippet(buffer, snippet),
                None => buffer.push_str(&text[plain..special]),
            }
            plain = special;
            // Text in another script is one escape after another.
            while let Some(character) = code_unit(text, plain).and_then(char::from_u32) {
                reserve(buffer, 4)?;
                buffer.push(character);
                plain += 6;
            }
            if plain == special {
                let character;
                (character, plain) = match self.byte(special) {
                    b'"' => return Ok(special),
                    b'\\' => self.escape(special)?,
                    byte => return Err(self.stray(quote, special, byte)),
                };
                buffer.push(character);
            }
            special = next_special(kernel, text.as_bytes(), plain);
        }
    }

    #[cold]
    fn stray(&self, quote: usize, at: usize, byte: u8) -> Error {
        match byte {
            END => self.fault(quote, "this string never ends"),
            b'\n' | b'\r' => self.fault(at, "the line ends within a string: close it, or write \\n"),
            _ => {
                self.fault(at, format_args!("a control character in a string must be written \\u{byte:04x}"))
            }
        }
    }

    /// The character of the escape at `backslash`, and its end.
    #[inline(always)]
    fn escape(&self, backslash: usize) -> Result<(char, usize), Error> {
        let character = match self.byte(backslash + 1) {
            byte @ (b'"' | b'\\' | b'/') => byte.into(),
            b'b' => '\u{8}',
            b'f' => '\u{c}',
            b'n' => '\n',
            b'r' => '\r',
            b't' => '\t',
            b'u' => return self.surrogate_pair(backslash),
            _ => return Err(self.fault(backslash, "this is no escape: write \\\\ for a backslash")),
        };
        Ok((character, backslash + 2))
    }

    /// The same for a `\u` that is no character by itself.
    #[inline(never)]
    fn surrogate_pair(&self, backslash: usize) -> Result<(char, usize), Error> {
        let first = code_unit(self.text, backslash)
            .ok_or_else(|| self.fault(backslash, "\\u needs four hex digits"))?;
        match char::decode_utf16(
            [first, code_unit(self.text, backslash + 6).unwrap_or(0)].map(|unit| unit as u16),
        )
        .next()
        {
            Some(Ok(character)) => Ok((character, backslash + 12)),
            _ => Err(self.fault(backslash, "this is half of a surrogate pair, which alone is no character")),
        }
    }
}
