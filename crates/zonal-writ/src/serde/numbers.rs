//! Numbers that serde's types and Writ's do not share: a decimal, which serde lacks, and an `f32`, which Writ lacks.

use serde::de::Visitor;

use crate::error::{Error, ErrorKind};

fn out_of_range(number: impl std::fmt::Display, ty: &str) -> Error {
    Error::new(ErrorKind::Mismatch, format_args!("the number {number:.40} is too large for an {ty}"))
}

/// The `f64` nearest to a JSON number.
pub(super) fn nearest_f64(digits: &str) -> Result<f64, Error> {
    digits.parse().ok().filter(|float: &f64| float.is_finite()).ok_or_else(|| out_of_range(digits, "f64"))
}

/// The `f32` nearest to a JSON number.
pub(super) fn nearest_f32(digits: &str) -> Result<f32, Error> {
    digits.parse().ok().filter(|float: &f32| float.is_finite()).ok_or_else(|| out_of_range(digits, "f32"))
}

/// Visits a JSON number as serde_json does: as a 64-bit integer if it is one, and otherwise as an `f64`. serde cannot
/// buffer a 128-bit integer for `flatten` or a tagged enum, so a type gets one only if it asks.
pub(super) fn visit_digits<'de, V: Visitor<'de>>(digits: &str, visitor: V) -> Result<V::Value, Error> {
    match (digits.parse(), digits.parse()) {
        (Ok(uint), _) => visitor.visit_u64(uint),
        (_, Ok(int @ ..0)) => visitor.visit_i64(int),
        _ => visitor.visit_f64(nearest_f64(digits)?),
    }
}

/// The `f64` that prints as `single` does: 7.3, where `as f64` gives 7.300000190734863.
pub(super) fn widened(single: f32) -> f64 {
    zmij::Buffer::new().format(single).parse().expect("Rust parses any float that zmij prints")
}

/// The `f32` nearest to the text that `double` prints as, which undoes [`widened`].
pub(super) fn narrowed(double: f64) -> Result<f32, Error> {
    // `as f32` can differ from that only for a double that lies just between two `f32`s, whose low bits are all zero.
    let may_be_a_tie = double.to_bits().trailing_zeros() >= f64::MANTISSA_DIGITS - f32::MANTISSA_DIGITS - 1;
    let single = double as f32;
    if !double.is_finite() || f64::from(single) == double || (single.is_finite() && !may_be_a_tie) {
        return Ok(single);
    }
    nearest_f32(zmij::Buffer::new().format_finite(double))
}
