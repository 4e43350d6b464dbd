//! The spelling of numbers.

use std::num::IntErrorKind;

use super::syntax::Datum;
use crate::ir::Constant;

const BIGNUM: Datum = Datum::Unsupported("bignums are not supported: an integer must fit 64 bits");
const RATIONAL: Datum = Datum::Unsupported("exact rationals are not supported: write a float, or use `/`");
const COMPLEX: Datum = Datum::Unsupported("complex numbers are not supported");

/// The number that a token spells, if it spells one.
pub fn parse(token: &str) -> Option<Datum> {
    if !token.starts_with(|c: char| c.is_ascii_digit() || matches!(c, '+' | '-' | '.' | '#')) {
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
    let radix = radix.unwrap_or(10);
    real(digits, radix, exact).or_else(|| is_complex(digits, radix).then_some(COMPLEX))
}

fn real(digits: &str, radix: u32, exact: Option<bool>) -> Option<Datum> {
    let integer = |value: i64| {
        Datum::Constant(if exact == Some(false) {
            Constant::Float(value as f64)
        } else {
            Constant::Integer(value)
        })
    };
    if let Some((above, below)) = digits.split_once('/') {
        if !is_integer(above, radix) || !is_integer(below, radix) || below.starts_with(['+', '-']) {
            return None;
        }
        return Some(match (i64::from_str_radix(above, radix), i64::from_str_radix(below, radix)) {
            (Ok(above), Ok(below)) if exact == Some(false) => {
                Datum::Constant(Constant::Float(above as f64 / below as f64))
            }
            (Ok(above), Ok(below)) if above.checked_rem(below) == Some(0) => integer(above / below),
            _ => RATIONAL,
        });
    }
    match i64::from_str_radix(digits, radix).map_err(|error| *error.kind()) {
        Ok(value) => return Some(integer(value)),
        Err(IntErrorKind::PosOverflow | IntErrorKind::NegOverflow)
            if is_integer(digits, radix) && (exact != Some(false) || radix != 10) =>
        {
            return Some(BIGNUM);
        }
        Err(_) => {}
    }
    let value = parse_float(digits).filter(|value| radix == 10 || !value.is_finite())?;
    Some(match exact {
        Some(true) if value.abs() >= 2f64.powi(63) => BIGNUM,
        Some(true) if value.fract() != 0.0 => RATIONAL,
        Some(true) => integer(value as i64),
        _ => Datum::Constant(Constant::Float(value)),
    })
}

fn is_integer(digits: &str, radix: u32) -> bool {
    let digits = digits.strip_prefix(['+', '-']).unwrap_or(digits);
    !digits.is_empty() && digits.chars().all(|c| c.is_digit(radix))
}

/// A decimal, an infinity or a NaN.
pub fn parse_float(text: &str) -> Option<f64> {
    match text.to_ascii_lowercase().as_str() {
        "+inf.0" => Some(f64::INFINITY),
        "-inf.0" => Some(f64::NEG_INFINITY),
        "+nan.0" | "-nan.0" => Some(f64::NAN),
        // Rust also reads `inf` and `nan`, which are symbols here.
        text => text.parse().ok().filter(|_| !text.contains('n')),
    }
}

fn is_complex(digits: &str, radix: u32) -> bool {
    let is_real = |part: &str| real(part, radix, None).is_some();
    if let Some((magnitude, angle)) = digits.split_once('@') {
        return is_real(magnitude) && is_real(angle);
    }
    let Some(parts) = digits.strip_suffix('i') else { return false };
    parts.rmatch_indices(['+', '-']).take(2).any(|(sign, _)| {
        let (real, imaginary) = parts.split_at(sign);
        (real.is_empty() || is_real(real)) && (imaginary.len() == 1 || is_real(imaginary))
    })
}
