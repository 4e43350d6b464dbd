//! Numbers by their value, as JSON Patch and jq compare them. Writ's own `==` tells `1` from `1.0`, and these do not.

use std::cmp::Ordering;

use crate::raw::Kind;

/// Every integer of smaller magnitude is exactly an `f64`.
pub(crate) const EXACT_IN_FLOAT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

/// A number of any kind. A float stands for its shortest digits, which are what it was read from and is printed as.
#[derive(Clone, Copy)]
pub(crate) enum Numeric<'a> {
    Int(i128),
    Float(f64),
    Decimal(&'a str),
}

impl<'a> Numeric<'a> {
    pub(crate) fn of(kind: Kind<'a>) -> Option<Numeric<'a>> {
        match kind {
            Kind::Int(int) => Some(Numeric::Int(int.into())),
            Kind::Uint(uint) => Some(Numeric::Int(uint.into())),
            Kind::Float(float) => Some(Numeric::Float(float)),
            Kind::Decimal(digits) => Some(Numeric::Decimal(digits)),
            _ => None,
        }
    }

    /// The nearest float, which for a huge decimal is an infinity.
    pub(crate) fn to_f64(self) -> f64 {
        match self {
            Numeric::Int(int) => int as f64,
            Numeric::Float(float) => float,
            Numeric::Decimal(digits) => digits.parse().unwrap_or(f64::NAN),
        }
    }

    /// A total order, in which NaN is the least and the two zeros are equal.
    pub(crate) fn compare(self, other: Numeric<'_>) -> Ordering {
        if let (Numeric::Int(a), Numeric::Int(b)) = (self, other) {
            return a.cmp(&b);
        }
        let (a, b) = (self.to_f64(), other.to_f64());
        let Some(nearest) = a.partial_cmp(&b) else { return b.is_nan().cmp(&a.is_nan()) };
        nearest.then_with(|| match (self, other) {
            (Numeric::Float(_), Numeric::Float(_)) => Ordering::Equal,
            (Numeric::Int(_), Numeric::Float(_)) | (Numeric::Float(_), Numeric::Int(_))
                if a.abs() < EXACT_IN_FLOAT =>
            {
                Ordering::Equal
            }
            _ => self.scientific().compare(&other.scientific()),
        })
    }

    fn scientific(self) -> Scientific {
        match self {
            Numeric::Int(int) => Scientific::of(itoa::Buffer::new().format(int)),
            Numeric::Float(float) if float.is_finite() => {
                Scientific::of(zmij::Buffer::new().format_finite(float))
            }
            Numeric::Float(infinity) => {
                Scientific { sign: infinity.signum() as i8, exponent: i128::MAX, digits: String::new() }
            }
            Numeric::Decimal(digits) => Scientific::of(digits),
        }
    }
}

/// `sign` × 0.`digits` × 10^`exponent`, with no zero at either end of the digits. So -0.0120e3 is -1 × 0.12 × 10².
struct Scientific {
    sign: i8,
    exponent: i128,
    digits: String,
}

impl Scientific {
    /// `number` is written as in JSON.
    fn of(number: &str) -> Scientific {
        let (sign, number) = number.strip_prefix('-').map_or((1, number), |magnitude| (-1, magnitude));
        let (mantissa, exponent) = number.split_once(['e', 'E']).unwrap_or((number, "0"));
        let beyond = if exponent.starts_with('-') { i64::MIN } else { i64::MAX };
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let all = [whole, fraction].concat();
        let significant = all.trim_start_matches('0');
        Scientific {
            sign: if significant.is_empty() { 0 } else { sign },
            exponent: i128::from(exponent.parse().unwrap_or(beyond)) + significant.len() as i128
                - fraction.len() as i128,
            digits: significant.trim_end_matches('0').into(),
        }
    }

    fn compare(&self, other: &Scientific) -> Ordering {
        let magnitude = (self.exponent, &self.digits).cmp(&(other.exponent, &other.digits));
        self.sign.cmp(&other.sign).then(match self.sign {
            0 => Ordering::Equal,
            1 => magnitude,
            _ => magnitude.reverse(),
        })
    }
}
