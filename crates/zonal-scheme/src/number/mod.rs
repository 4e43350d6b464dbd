//! Numbers in general, apart from any heap: integers of any size, fractions and floats.
//!
//! A [`Number`] has one form: a fraction is in lowest terms, and is never whole. Nothing here knows a machine's
//! limits. The machine applies those when it stores a result.

mod functions;
pub mod text;

use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;

use dashu_int::IBig;
use dashu_int::ops::BitTest;
use dashu_ratio::Relaxed;

use crate::ir::{Fault, Primitive};
use crate::{Error, ErrorKind, Value};

#[derive(Clone, Debug, PartialEq)]
pub enum Number {
    Integer(IBig),
    /// `Relaxed` can be made from its parts without reducing them again.
    Fraction(Relaxed),
    Float(f64),
}

use Number::{Float, Fraction, Integer};

/// An exact number that is not an `i64`: a larger integer, or a fraction. It converts to and from text.
///
/// ```
/// use zonal_scheme::{BigNumber, Options, Scheme, Value};
///
/// let third: BigNumber = "1/3".parse()?;
/// let square = Scheme::new(&Options::default())?.call("square", &[Value::Big(third)])?;
/// assert_eq!(square, Value::Big("2/18".parse()?));
/// assert_eq!(square.to_string(), "1/9");
/// # Ok::<(), zonal_scheme::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct BigNumber(pub(crate) Box<Number>);

impl fmt::Display for BigNumber {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.to_text(10))
    }
}

impl FromStr for BigNumber {
    type Err = Error;

    fn from_str(text: &str) -> Result<BigNumber, Error> {
        match text::parse(text, 10, text::Precision::Double) {
            Some(Ok(number @ (Integer(_) | Fraction(_)))) => Ok(BigNumber(Box::new(number))),
            _ => Err(Error::new(ErrorKind::Syntax, format!("{text:?} is not an exact number"))),
        }
    }
}

impl From<Number> for Value {
    fn from(number: Number) -> Value {
        match number {
            Float(value) => Value::Float(value),
            _ => number.to_i64().map_or_else(|| Value::Big(BigNumber(Box::new(number))), Value::Integer),
        }
    }
}

impl From<Relaxed> for Number {
    fn from(fraction: Relaxed) -> Number {
        let fraction = fraction.canonicalize();
        if fraction.is_int() { Integer(fraction.into_parts().0) } else { Fraction(fraction.relax()) }
    }
}

impl From<i64> for Number {
    fn from(value: i64) -> Number {
        Integer(value.into())
    }
}

impl Number {
    pub fn to_i64(&self) -> Option<i64> {
        if let Integer(value) = self { value.try_into().ok() } else { None }
    }

    /// The nearest float.
    pub fn to_f64(&self) -> f64 {
        match self {
            Integer(value) => value.to_f64().value(),
            Fraction(value) => value.to_f64().value(),
            Float(value) => *value,
        }
    }

    /// `None` for an infinity or a NaN.
    pub fn to_fraction(&self) -> Option<Relaxed> {
        match self {
            Integer(value) => Some(value.clone().into()),
            Fraction(value) => Some(value.clone()),
            Float(value) => Relaxed::try_from(*value).ok(),
        }
    }

    pub fn is_exact(&self) -> bool {
        !matches!(self, Float(_))
    }

    pub fn is_whole(&self) -> bool {
        match self {
            Float(value) => value.fract() == 0.0,
            _ => matches!(self, Integer(_)),
        }
    }

    /// About how many bits it takes.
    pub fn bits(&self) -> usize {
        match self {
            Integer(value) => value.bit_len(),
            Fraction(value) => value.numerator().bit_len() + value.denominator().bit_len(),
            Float(_) => 64,
        }
    }

    /// Exact even where one has more digits than a float. `None` if either is a NaN.
    pub fn order(&self, other: &Number) -> Option<Ordering> {
        match (self, other) {
            (Integer(a), Integer(b)) => Some(a.cmp(b)),
            (Float(a), Float(b)) => a.partial_cmp(b),
            (Float(a), _) if !a.is_finite() => a.partial_cmp(&0.0),
            (_, Float(b)) if !b.is_finite() => 0.0.partial_cmp(b),
            _ => Some(self.to_fraction()?.cmp(&other.to_fraction()?)),
        }
    }

    /// One of the four operations, or of the three divisions of whole numbers, which the caller has checked.
    pub fn arithmetic(self, primitive: Primitive, other: Number) -> Result<Number, Fault> {
        use Primitive as P;
        let is_zero = match &other {
            Integer(value) => value.is_zero(),
            Float(value) => *value == 0.0 && primitive != P::Divide,
            Fraction(_) => false,
        };
        if is_zero && !matches!(primitive, P::Add | P::Subtract | P::Multiply) {
            return Err(Fault::DivisionByZero);
        }
        Ok(match (self, other) {
            (Integer(a), Integer(b)) if primitive != P::Divide => Integer(match primitive {
                P::Add => a + b,
                P::Subtract => a - b,
                P::Multiply => a * b,
                P::Quotient => a / b,
                _ => match a % &b {
                    rest if primitive == P::Modulo && !rest.is_zero() && rest.sign() != b.sign() => rest + b,
                    rest => rest,
                },
            }),
            (a, b) if a.is_exact() && b.is_exact() => {
                let [a, b] = [a, b].map(|number| number.to_fraction().expect("it is exact"));
                Number::from(match primitive {
                    P::Add => a + b,
                    P::Subtract => a - b,
                    P::Multiply => a * b,
                    _ => a / b,
                })
            }
            (a, b) => {
                let (x, y) = (a.to_f64(), b.to_f64());
                Float(match primitive {
                    P::Add => x + y,
                    P::Subtract => x - y,
                    P::Multiply => x * y,
                    P::Divide => x / y,
                    P::Quotient => ((x - x % y) / y).round(),
                    P::Modulo if (x % y) * y < 0.0 => x % y + y,
                    _ => x % y + 0.0,
                })
            }
        })
    }
}
