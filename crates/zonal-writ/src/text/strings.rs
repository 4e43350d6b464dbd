//! Strings in double quotes.

use zonal::PlaceError;

use super::parse::{END, Parser};
use super::scan::next_special;
use crate::error::Error;

/// The value of each hex digit, and -1 for any other byte.
const HEX_VALUES: [i8; 256] = {
    let (mut values, mut byte) = ([-1; 256], 0);
    while byte < values.len() {
        if let Some(value) = (byte as u8 as char).to_digit(16) {
            values[byte] = value as i8;
        }
        byte += 1;
    }
    values
};

impl<const WRIT: bool> Parser<'_, WRIT> {
    /// Hands the string that opens at `quote` to `take`, and returns its end.
    #[inline(always)]
    pub(super) fn string(&mut self, quote: usize, take: impl FnOnce(&str)) -> Result<usize, Error> {
        let mut end = next_special(self.text.as_bytes(), quote + 1);
        let text = if self.byte(end) == b'"' {
            &self.text[quote + 1..end]
        } else {
            end = self.unescape(quote, end)?;
            &self.unescaped
        };
        take(text);
        Ok(end + 1)
    }

    /// Goes on from the first special byte to the closing quote, whose position it returns.
    #[inline(never)]
    fn unescape(&mut self, quote: usize, mut special: usize) -> Result<usize, Error> {
        self.unescaped.clear();
        let mut plain = quote + 1;
        loop {
            // Room for the plain text, and for one character after it.
            if self.unescaped.capacity() - self.unescaped.len() < special - plain + 4 {
                self.unescaped.try_reserve(special - plain + 256).map_err(PlaceError::from)?;
            }
            if plain != special {
                self.unescaped.push_str(&self.text[plain..special]);
            }
            let character;
            (character, plain) = match self.byte(special) {
                b'"' => return Ok(special),
                b'\\' => self.escape(special)?,
                END => return Err(self.fault(quote, "this string never ends")),
                b'\n' | b'\r' => {
                    return Err(self.fault(special, "the line ends within a string: close it, or write \\n"));
                }
                byte => {
                    return Err(self.fault(
                        special,
                        format_args!("a control character in a string must be written \\u{byte:04x}"),
                    ));
                }
            };
            self.unescaped.push(character);
            // Text in another script is one escape after another.
            special =
                if self.byte(plain) == b'\\' { plain } else { next_special(self.text.as_bytes(), plain) };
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
            b'u' => return self.unicode_escape(backslash),
            _ => return Err(self.fault(backslash, "this is no escape: write \\\\ for a backslash")),
        };
        Ok((character, backslash + 2))
    }

    #[inline(always)]
    fn code_unit(&self, backslash: usize) -> Option<u32> {
        let [b'\\', b'u', digits @ ..] = self.text.as_bytes()[backslash..].first_chunk::<6>()? else {
            return None;
        };
        let unit =
            digits.iter().fold(0, |unit, &digit| unit << 4 | i32::from(HEX_VALUES[usize::from(digit)]));
        unit.try_into().ok()
    }

    #[inline(always)]
    fn unicode_escape(&self, backslash: usize) -> Result<(char, usize), Error> {
        let first =
            self.code_unit(backslash).ok_or_else(|| self.fault(backslash, "\\u needs four hex digits"))?;
        if let Some(character) = char::from_u32(first) {
            return Ok((character, backslash + 6));
        }
        match char::decode_utf16([first, self.code_unit(backslash + 6).unwrap_or(0)].map(|unit| unit as u16))
            .next()
        {
            Some(Ok(character)) => Ok((character, backslash + 12)),
            _ => Err(self.fault(backslash, "this is half of a surrogate pair, which alone is no character")),
        }
    }
}
