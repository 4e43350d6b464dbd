//! The spelling of numbers.

use dashu_int::{IBig, UBig};
use dashu_ratio::Relaxed;

use super::Number::{self, Float, Fraction, Integer};
use crate::Value;
use crate::ir::Fault;

/// The largest exponent of an exact decimal such as `#e1e400`, whose few characters could otherwise fill memory.
const MOST_EXPONENT: u32 = 100_000;

/// What a decimal is rounded to. Rounding it to one and then to the other could give another float.
#[derive(Clone, Copy, PartialEq)]
pub enum Precision {
    Single,
    Double,
}

/// The number that a token spells, or why there can be no such number; `None` if it is not spelt as one.
pub fn parse(token: &str, default_radix: u32, precision: Precision) -> Option<Result<Number, Fault>> {
    if !token.starts_with(|c: char| c.is_digit(default_radix) || matches!(c, '+' | '-' | '.' | '#')) {
        return None;
    }
    let token = token.to_ascii_lowercase();
    let (mut digits, mut radix, mut exact) = (token.as_str(), None, None);
    while let [b'#', letter, ..] = digits.as_bytes() {
        match letter {
            b'e' | b'i' if exact.is_none() => exact = Some(*letter == b'e'),
            b'b' if radix.is_none() => radix = Some(2),
            b'o' if radix.is_none() => radix = Some(8),
            b'd' if radix.is_none() => radix = Some(10),
            b'x' if radix.is_none() => radix = Some(16),
            _ => return None,
        }
        digits = &digits[2..];
    }
    let radix = radix.unwrap_or(default_radix);
    let number = real(digits, radix, exact == Some(true), precision);
    match number.or_else(|| is_complex(digits, radix).then_some(Err(Fault::NoComplex)))? {
        Ok(number) if exact == Some(false) => Some(Ok(Float(number.to_f64().copysign(sign_of(digits))))),
        number => Some(number),
    }
}

fn sign_of(digits: &str) -> f64 {
    if digits.starts_with('-') { -1.0 } else { 1.0 }
}

fn natural(digits: &str, radix: u32) -> Option<UBig> {
    // The parser would also take a sign and underscores.
    digits.chars().all(|c| c.is_digit(radix)).then(|| UBig::from_str_radix(digits, radix).ok())?
}

fn integer(text: &str, radix: u32) -> Option<IBig> {
    let magnitude = IBig::from(natural(text.strip_prefix(['+', '-']).unwrap_or(text), radix)?);
    Some(if text.starts_with('-') { -magnitude } else { magnitude })
}

fn real(text: &str, radix: u32, is_exact: bool, precision: Precision) -> Option<Result<Number, Fault>> {
    if let Some((above, below)) = text.split_once('/') {
        let (above, below) = (integer(above, radix)?, natural(below, radix)?);
        return Some(if below.is_zero() {
            Err(Fault::DivisionByZero)
        } else {
            Ok(Relaxed::from_parts(above, below).into())
        });
    }
    if let Some(value) = integer(text, radix) {
        return Some(Ok(Integer(value)));
    }
    let value = match text {
        "+inf.0" | "-inf.0" => f64::INFINITY * sign_of(text),
        "+nan.0" | "-nan.0" => f64::NAN,
        // Rust also reads `inf` and `nan`, which are symbols here.
        _ if radix != 10 || text.contains('n') => return None,
        _ if precision == Precision::Single => text.parse::<f32>().ok()?.into(),
        _ => text.parse().ok()?,
    };
    Some(if is_exact { exact_decimal(text).ok_or(Fault::OutOfRange) } else { Ok(Float(value)) })
}

fn exact_decimal(text: &str) -> Option<Number> {
    let (digits, exponent) = text.split_once('e').unwrap_or((text, "0"));
    let exponent =
        exponent.parse::<i32>().ok().filter(|exponent| exponent.unsigned_abs() <= MOST_EXPONENT)?;
    let (whole, places) = digits.split_once('.').unwrap_or((digits, ""));
    let exponent = i64::from(exponent) - places.len() as i64;
    let [up, down] = [exponent, -exponent].map(|power| UBig::from(10u8).pow(power.max(0) as usize));
    Some(Relaxed::from_parts(integer(&[whole, places].concat(), 10)? * up, down).into())
}

fn is_complex(digits: &str, radix: u32) -> bool {
    let is_real = |part: &str| real(part, radix, false, Precision::Double).is_some();
    if let Some((magnitude, angle)) = digits.split_once('@') {
        return is_real(magnitude) && is_real(angle);
    }
    let Some(parts) = digits.strip_suffix('i') else { return false };
    parts.rmatch_indices(['+', '-']).take(2).any(|(sign, _)| {
        let (real, imaginary) = parts.split_at(sign);
        (real.is_empty() || is_real(real)) && (imaginary.len() == 1 || is_real(imaginary))
    })
}

impl Number {
    /// A float is always in decimal.
    pub fn to_text(&self, radix: u8) -> String {
        match self {
            Integer(value) => value.in_radix(radix).to_string(),
            Fraction(value) => {
                format!("{}/{}", value.numerator().in_radix(radix), value.denominator().in_radix(radix))
            }
            Float(value) => Value::Float(*value).to_string(),
        }
    }
}
