//! Numbers: an integer or a float where that loses nothing, otherwise an exact decimal.

use sonic_number::{ParserNumber, parse_number};

use super::parse::Parser;
use crate::number::json_number_len;
use crate::{Builder, Error};

/// Any `f64` can be written with this many significant digits.
const FLOAT_DIGITS: usize = 17;

/// The digits from the first that is not 0 to the exponent.
fn significant(number: &str) -> impl Iterator<Item = u8> {
    number
        .bytes()
        .take_while(|byte| byte | 0x20 != b'e')
        .filter(u8::is_ascii_digit)
        .skip_while(|&digit| digit == b'0')
}

/// Whether `float` stands for the JSON number that it was parsed from.
#[inline(never)]
fn stands_for(float: f64, number: &str) -> bool {
    if float == 0.0 {
        return significant(number).next().is_none();
    }
    // A subnormal holds fewer digits than that.
    let subnormal_loss = || !significant(number).eq(significant(zmij::Buffer::new().format_finite(float)));
    significant(number).count() <= FLOAT_DIGITS && !(float.is_subnormal() && subnormal_loss())
}

impl<const WRIT: bool> Parser<'_, WRIT> {
    /// Parses the number at `start`, and returns its end.
    #[inline(always)]
    pub(super) fn number(&self, start: usize, builder: &mut Builder<'_, '_>) -> Result<usize, Error> {
        let negative = self.byte(start) == b'-';
        let digits = start + usize::from(negative);
        let mut end = digits;
        match parse_number(self.text.as_bytes(), &mut end, negative) {
            _ if WRIT && self.byte(end) == b'd' => return self.decimal(start, builder),
            Ok(ParserNumber::Unsigned(uint)) => builder.uint(uint),
            Ok(ParserNumber::Signed(int)) => builder.int(int),
            // One of the characters of a short float is no digit, and an integer that short is not a float.
            Ok(ParserNumber::Float(float))
                if end - digits <= FLOAT_DIGITS + 1 && float.is_normal()
                    || stands_for(float, &self.text[start..end]) =>
            {
                builder.float(float);
            }
            _ => return self.decimal(start, builder),
        }
        Ok(end)
    }

    #[cold]
    fn decimal(&self, start: usize, builder: &mut Builder<'_, '_>) -> Result<usize, Error> {
        let rest = &self.text[start..];
        let Some(len) = json_number_len(rest.as_bytes()) else {
            return match rest.trim_start_matches('-').as_bytes() {
                [b'i' | b'I', ..] if WRIT => self.writ_value(start, builder),
                [b'I', ..] => Err(self.unexpected(start + 1, "a digit")),
                [b'0', b'0'..=b'9', ..] => Err(self.fault(start, "a number cannot start with a needless 0")),
                _ => Err(self.fault(start, "this number lacks a digit after its sign, point or exponent")),
            };
        };
        builder.decimal(&rest[..len])?;
        Ok(start + len + usize::from(WRIT && self.byte(start + len) == b'd'))
    }
}
