//! What Writ text adds to JSON: comments, bare keys, labels, bytes, infinities and typed arrays.

use zonal::PlaceError;
use zonal::raw::try_push;

use super::parse::Parser;
use super::scan::skip_space;
use crate::error::Error;
use crate::number::{Element, Scalar, json_number_len};
use crate::raw::{Portable, Stack, TYPED, TextSink, make_room};

const SPECIAL_FLOATS: [(&str, f64); 6] = [
    ("inf", f64::INFINITY),
    ("-inf", f64::NEG_INFINITY),
    ("nan", f64::NAN),
    ("Infinity", f64::INFINITY),
    ("-Infinity", f64::NEG_INFINITY),
    ("NaN", f64::NAN),
];

/// The bare word at the start of `text`: letters and digits of any script, `_`, `$` and `-`.
fn word(text: &str) -> &str {
    let end = text.find(|next: char| !next.is_alphanumeric() && !matches!(next, '_' | '$' | '-'));
    &text[..end.unwrap_or(text.len())]
}

fn special_float(text: &str) -> Option<(f64, usize)> {
    SPECIAL_FLOATS.iter().find(|(name, _)| *name == word(text)).map(|&(name, float)| (float, name.len()))
}

/// Whether the printer leaves `key` without quotes. It does so only where every version of Unicode agrees.
pub(super) fn is_bare(key: &str) -> bool {
    key.is_ascii()
        && word(key) == key
        && key.starts_with(|first: char| !first.is_ascii_digit() && first != '-')
}

impl<const WRIT: bool> Parser<'_, '_, WRIT> {
    /// Skips the comments and white space from a slash on.
    pub(super) fn skip_comments(&self, mut at: usize) -> Result<usize, Error> {
        loop {
            let rest = &self.text[at..];
            let len = if rest.starts_with("//") {
                rest.find(['\n', '\r']).unwrap_or(rest.len())
            } else if let Some(comment) = rest.strip_prefix("/*") {
                comment.find("*/").ok_or_else(|| self.fault(at, "this comment never ends"))? + 4
            } else {
                return Ok(at);
            };
            at = skip_space(Portable, self.text.as_bytes(), at + len);
        }
    }

    pub(super) fn bare_key(&self, at: usize, keys: &mut impl TextSink) -> Result<usize, Error> {
        let key = word(&self.text[at..]);
        if key.is_empty() {
            return Err(self.unexpected(at, "a key"));
        }
        keys.push_str(key)?;
        Ok(at + key.len())
    }

    /// Parses `&name`, which begins the shared node of `label`.
    pub(super) fn label(&mut self, at: usize, label: usize) -> Result<usize, Error> {
        let name = word(&self.text[at + 1..]);
        if name.is_empty() {
            return Err(self.unexpected(at + 1, "the name of a label"));
        }
        self.labels.try_reserve(1).map_err(|_| PlaceError::OutOfMemory)?;
        if self.labels.insert(name, label).is_some() {
            return Err(self.fault(at, format_args!("the label `{name}` is already taken")));
        }
        match self.token(Portable, at + 1 + name.len())? {
            (b'&' | b'*', next) => {
                Err(self.fault(next, "a label stands before a value, not before another label"))
            }
            (_, next) => Ok(next),
        }
    }

    /// Parses a value that JSON does not have.
    pub(super) fn writ_value(&self, at: usize, stack: &mut Stack<'_, '_>) -> Result<usize, Error> {
        let rest = &self.text[at..];
        if let Some(name) = rest.strip_prefix('*').map(word) {
            let unknown = || self.fault(at, format_args!("no label `&{name}` stands before this"));
            stack.push_label(*self.labels.get(name).ok_or_else(unknown)?)?;
            Ok(at + 1 + name.len())
        } else if rest.starts_with("x\"") {
            self.bytes(at + 2, stack)
        } else if rest.starts_with('<') {
            self.typed_array(at + 1, stack)
        } else if let Some((float, len)) = special_float(rest) {
            stack.push_number(Scalar::Float(float))?;
            Ok(at + len)
        } else {
            Err(self.unexpected(at, "a value"))
        }
    }

    fn bytes(&self, mut at: usize, stack: &mut Stack<'_, '_>) -> Result<usize, Error> {
        let digit = |at: usize| {
            char::from(self.byte(at)).to_digit(16).ok_or_else(|| self.unexpected(at, "a hex digit"))
        };
        let mut bytes = Vec::new();
        loop {
            at = skip_space(Portable, self.text.as_bytes(), at);
            if self.byte(at) == b'"' {
                stack.push_bytes(&bytes)?;
                return Ok(at + 1);
            }
            try_push(&mut bytes, (digit(at)? << 4 | digit(at + 1)?) as u8)?;
            at += 2;
        }
    }

    fn expect(&self, at: usize, wanted: u8) -> Result<usize, Error> {
        let (byte, at) = self.token(Portable, at)?;
        if byte == wanted {
            Ok(at + 1)
        } else {
            Err(self.unexpected(at, &format!("`{}`", char::from(wanted))))
        }
    }

    fn typed_array(&self, at: usize, stack: &mut Stack<'_, '_>) -> Result<usize, Error> {
        let name = word(&self.text[at..]);
        let Some(element) = Element::ALL.into_iter().find(|element| element.name() == name) else {
            return Err(self.fault(at, "expected one of u8, i8, u16, i16, u32, i32, u64, i64, f32 and f64"));
        };
        let (mut byte, mut at) =
            self.token(Portable, self.expect(self.expect(at + name.len(), b'>')?, b'[')?)?;
        let mut bytes = Vec::new();
        while byte != b']' {
            let (number, end) = self.typed_number(at, element)?;
            make_room(&mut bytes, element.size())?;
            bytes.extend_from_slice(&element.bits(number).to_le_bytes()[..element.size()]);
            (byte, at) = match self.token(Portable, end)? {
                (b',', comma) => self.token(Portable, comma + 1)?,
                (b']', end) => (b']', end),
                (_, at) => return Err(self.unexpected(at, "`,` or `]`")),
            };
        }
        stack.push_packed(element, TYPED, &bytes)?;
        Ok(at + 1)
    }

    fn typed_number(&self, at: usize, element: Element) -> Result<(Scalar, usize), Error> {
        let rest = &self.text[at..];
        let (number, len) = match json_number_len(rest.as_bytes()) {
            Some(len) => {
                let digits = &rest[..len];
                let integer = digits.parse().map(Scalar::Int).or_else(|_| digits.parse().map(Scalar::Uint));
                // Going through `f64` would round an `f32` twice.
                let float = || {
                    if element == Element::F32 {
                        digits.parse::<f32>().map(f64::from)
                    } else {
                        digits.parse()
                    }
                };
                (
                    integer
                        .ok()
                        .or_else(|| float().ok().filter(|float| float.is_finite()).map(Scalar::Float)),
                    len,
                )
            }
            None => {
                let (float, len) = special_float(rest).ok_or_else(|| self.unexpected(at, "a number"))?;
                (Some(Scalar::Float(float)), len)
            }
        };
        match number.filter(|&number| element.accepts(number)) {
            Some(number) => Ok((number, at + len)),
            None => Err(self.fault(at, format_args!("this number does not fit in {}", element.name()))),
        }
    }
}
