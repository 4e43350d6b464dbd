//! A filter's numbers. One that is only passed on stays as Writ holds it, and arithmetic on integers is exact while it
//! fits in 128 bits. Any other is done in `f64`, as all of jq's is.

use std::rc::Rc;

use crate::document::Document;
use crate::numeric::{EXACT_IN_FLOAT, Numeric};

#[derive(Clone)]
pub(super) enum Number {
    Int(i128),
    Float(f64),
    Decimal(Rc<str>),
}

impl Number {
    /// The result of arithmetic. A whole one is an integer, so that it prints as in jq: `1.5 * 2` is `3`.
    pub(super) fn computed(float: f64) -> Number {
        let is_whole = float.abs() < EXACT_IN_FLOAT && (float as i64 as f64).to_bits() == float.to_bits();
        if is_whole { Number::Int((float as i64).into()) } else { Number::Float(float) }
    }

    /// A number as Writ would hold it, or in one of the looser forms that jq also reads, such as `007` and `.5`.
    pub(super) fn parse(text: &str) -> Option<Number> {
        if !text.bytes().all(|byte| byte.is_ascii_digit() || b"+-.eE".contains(&byte)) {
            return None;
        } else if let Ok(int) = text.parse() {
            return Some(Number::Int(int));
        }
        let float: f64 = text.parse().ok()?;
        // jaq parses a literal each time that it is reached, and a float keeps this many digits.
        if float.is_normal() && text.len() <= f64::DIGITS as usize {
            return Some(Number::Float(float));
        }
        let exact =
            Document::from_json(text).ok().and_then(|number| Numeric::of(number.kind()).map(Number::from));
        Some(exact.unwrap_or(Number::Float(float)))
    }

    pub(super) fn numeric(&self) -> Numeric<'_> {
        match self {
            Number::Int(int) => Numeric::Int(*int),
            Number::Float(float) => Numeric::Float(*float),
            Number::Decimal(digits) => Numeric::Decimal(digits),
        }
    }

    pub(super) fn to_f64(&self) -> f64 {
        self.numeric().to_f64()
    }

    /// The integer, if it is written as one and fits.
    pub(super) fn as_int(&self) -> Option<i128> {
        match self {
            Number::Int(int) => Some(*int),
            Number::Float(_) => None,
            Number::Decimal(digits) => digits.parse().ok(),
        }
    }

    /// The result of `exact` if both are integers and it has one, and otherwise that of `rounded`.
    pub(super) fn combine(
        &self,
        other: &Number,
        exact: impl Fn(i128, i128) -> Option<i128>,
        rounded: impl Fn(f64, f64) -> f64,
    ) -> Number {
        match self.as_int().zip(other.as_int()).and_then(|(a, b)| exact(a, b)) {
            Some(int) => Number::Int(int),
            None => Number::computed(rounded(self.to_f64(), other.to_f64())),
        }
    }

    pub(super) fn negated(&self) -> Number {
        match self {
            Number::Int(int) => int.checked_neg().map_or(Number::Float(-self.to_f64()), Number::Int),
            Number::Float(float) => Number::Float(-float),
            Number::Decimal(digits) => Number::Decimal(
                digits.strip_prefix('-').map_or_else(|| format!("-{digits}").into(), Rc::from),
            ),
        }
    }
}

impl From<Numeric<'_>> for Number {
    fn from(number: Numeric<'_>) -> Number {
        match number {
            Numeric::Int(int) => Number::Int(int),
            Numeric::Float(float) => Number::Float(float),
            Numeric::Decimal(digits) => Number::Decimal(digits.into()),
        }
    }
}
