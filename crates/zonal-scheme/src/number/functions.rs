//! Roots, powers, rounding and the functions that the library asks for by name.

use std::f64::consts::LN_2;

use dashu_int::ops::{BitTest, Gcd, SquareRootRem, UnsignedAbs};
use dashu_int::{IBig, UBig};
use dashu_ratio::Relaxed;

use super::Number::{self, Float, Fraction, Integer};
use crate::ir::Fault;

/// A positive fraction of any size as `value` × 2^`exponent`, with an even exponent and a value near 1.
fn split(fraction: &Relaxed) -> (f64, i64) {
    let (above, below) = (fraction.numerator(), fraction.denominator());
    let exponent = (above.bit_len() as i64 - below.bit_len() as i64) & !1;
    let [up, down] = [-exponent, exponent].map(|shift| shift.max(0) as usize);
    (Relaxed::from_parts(above << up, below << down).to_f64().value(), exponent)
}

/// In two steps, since the power alone may be out of range where the result is not.
fn scale(value: f64, exponent: f64) -> f64 {
    let half = (exponent / 2.0).floor();
    value * half.exp2() * (exponent - half).exp2()
}

fn exact_root(value: &UBig) -> Option<UBig> {
    let (root, rest) = value.sqrt_rem();
    rest.is_zero().then_some(root)
}

impl Number {
    pub fn is_negative(&self) -> bool {
        self.order(&0.into()).is_some_and(std::cmp::Ordering::is_lt)
    }

    /// An exact positive number that is too large or too small to be a float, in the parts that `split` gives.
    fn beyond_floats(&self) -> Option<(f64, i64)> {
        let is_beyond = self.is_exact() && !self.to_f64().is_normal();
        self.to_fraction().filter(|fraction| is_beyond && *fraction > Relaxed::ZERO).as_ref().map(split)
    }

    /// Exact for an exact square.
    pub fn square_root(&self) -> Result<Number, Fault> {
        if self.is_negative() {
            return Err(Fault::NoComplex);
        }
        if self.is_exact()
            && let Some((above, below)) = self.to_fraction().map(Relaxed::into_parts)
            && let (Some(above), Some(below)) = (exact_root(&above.unsigned_abs()), exact_root(&below))
        {
            return Ok(Relaxed::from_parts(above.into(), below).into());
        }
        Ok(Float(match self.beyond_floats() {
            Some((value, exponent)) => scale(value.sqrt(), exponent as f64 / 2.0),
            None => self.to_f64().sqrt(),
        }))
    }

    /// About how many bits a power of it takes.
    pub fn bits_of_power(&self, power: &Number) -> usize {
        match power {
            Integer(power) if self.is_exact() && !matches!(self.to_i64(), Some(-1..=1)) => {
                usize::try_from(power.unsigned_abs())
                    .unwrap_or(usize::MAX)
                    .saturating_mul(self.bits().max(2) - 1)
            }
            _ => self.bits(),
        }
    }

    /// The caller has checked `bits_of_power`.
    fn power(&self, power: &Number) -> Result<Number, Fault> {
        let (Integer(count), true) = (power, self.is_exact()) else {
            return match self.beyond_floats() {
                Some((value, exponent)) => {
                    Ok(Float(scale(value.powf(power.to_f64()), exponent as f64 * power.to_f64())))
                }
                None => self.on_floats(power, f64::powf),
            };
        };
        // Only 0, 1 and -1 get here with a power that is no `usize`, and for them its parity decides.
        let times = usize::try_from(count.unsigned_abs()).unwrap_or(2 + usize::from(count.bit(0)));
        let result = match self {
            Fraction(base) => {
                Relaxed::from_parts(base.numerator().pow(times), base.denominator().pow(times)).into()
            }
            Integer(base) => Integer(base.pow(times)),
            Float(_) => unreachable!("it is exact"),
        };
        if power.is_negative() {
            Number::from(1).arithmetic(crate::ir::Primitive::Divide, result)
        } else {
            Ok(result)
        }
    }

    fn on_floats(&self, other: &Number, function: impl Fn(f64, f64) -> f64) -> Result<Number, Fault> {
        let (x, y) = (self.to_f64(), other.to_f64());
        let result = function(x, y);
        // From finite numbers, these functions give a NaN only where the answer is complex.
        if result.is_nan() && x.is_finite() && y.is_finite() {
            Err(Fault::NoComplex)
        } else {
            Ok(Float(result))
        }
    }

    fn rounded(self, on_float: fn(f64) -> f64, on_fraction: fn(&Relaxed) -> IBig) -> Number {
        match self {
            Integer(_) => self,
            Fraction(value) => Integer(on_fraction(&value)),
            Float(value) => Float(on_float(value)),
        }
    }

    /// Applies a function to this number, or to both. The library has checked those that need exact operands.
    pub fn function(self, name: &str, other: &Number) -> Result<Number, Fault> {
        let to_even = |value: &Relaxed| match value.floor() {
            floor if *value.denominator() == UBig::from(2u8) => &floor + u8::from(floor.bit(0)),
            _ => value.round(),
        };
        let unary = |function: fn(f64) -> f64| self.on_floats(other, |x, _| function(x));
        Ok(match (name, &self, other) {
            ("floor", ..) => self.rounded(f64::floor, Relaxed::floor),
            ("ceiling", ..) => self.rounded(f64::ceil, Relaxed::ceil),
            ("truncate", ..) => self.rounded(f64::trunc, Relaxed::trunc),
            ("round", ..) => self.rounded(f64::round_ties_even, to_even),
            ("expt", ..) => self.power(other)?,
            ("log", ..) if let Some((value, exponent)) = self.beyond_floats() => {
                Float(value.ln() + exponent as f64 * LN_2)
            }
            ("log", ..) => unary(f64::ln)?,
            ("exp", ..) => unary(f64::exp)?,
            ("sin", ..) => unary(f64::sin)?,
            ("cos", ..) => unary(f64::cos)?,
            ("tan", ..) => unary(f64::tan)?,
            ("asin", ..) => unary(f64::asin)?,
            ("acos", ..) => unary(f64::acos)?,
            ("atan", ..) => unary(f64::atan)?,
            ("atan2", ..) => self.on_floats(other, f64::atan2)?,
            ("denominator", Fraction(value), _) => Integer(value.denominator().clone().into()),
            ("denominator", ..) => 1.into(),
            ("gcd", Integer(a), Integer(b)) => Integer(a.gcd(b).into()),
            ("root", Integer(value), _) => Integer(value.unsigned_abs().sqrt_rem().0.into()),
            ("length", Integer(value), _) => Integer(value.bit_len().into()),
            ("ones", Integer(value), _) => Integer(value.unsigned_abs().count_ones().into()),
            _ => return Err(Fault::NotInteger),
        })
    }
}
