//! Parses numbers. An integer is an `i64` or a `u64` if it fits. Any other number is its nearest `f64` if a program
//! could have printed that `f64` so: in its shortest form, or correctly rounded to that many digits. All the rest
//! keep their digits, as decimals.
//!
//! | Text | Nearest `f64` | Becomes |
//! |---|---|---|
//! | `0.1` | 0.1000000000000000055… | the float, whose shortest form it is |
//! | `0.10000000000000001` | the same | the float, rounded to 17 digits |
//! | `90071992547409.93` | 90071992547409.9375 | a decimal, since that would round to `.94` |

use std::hint::select_unpredictable;
use std::io::Write;
use std::iter::repeat;

use super::parse::Parser;
use crate::build::Builder;
use crate::error::Error;
use crate::number::{POWERS_OF_TEN, Scalar, U64_DIGITS, json_number_len};

/// A number of up to this many significant digits is a correct rounding of its nearest `f64`, if that is normal.
const SURE_DIGITS: usize = f64::DIGITS as usize;

/// Written out in full, no `f64` has more significant digits.
const MOST_DIGITS: usize = 767;

fn before_exponent(number: &str) -> &str {
    number.split(['e', 'E']).next().unwrap_or(number)
}

/// The digits from the first that is not 0 to the exponent.
fn significant(number: &str) -> impl Iterator<Item = u8> {
    before_exponent(number).bytes().filter(u8::is_ascii_digit).skip_while(|&digit| digit == b'0')
}

/// The significant digits, without the zeros that only fill the places up to the point, as in `1200.0`.
fn without_filling(number: &str) -> impl Iterator<Item = u8> {
    let digits = before_exponent(number);
    let whole = digits.strip_suffix(".0").unwrap_or(digits);
    significant(if whole.contains('.') { whole } else { whole.trim_end_matches('0') })
}

/// Whether `number` is the shortest form or a correct rounding of `float`, its nearest `f64`.
fn stands_for(float: f64, number: &str) -> bool {
    let count = significant(number).count();
    if count == 0 || count <= SURE_DIGITS && float.is_normal() {
        return true;
    } else if float == 0.0 || !float.is_finite() {
        return false;
    } else if without_filling(number).eq(without_filling(zmij::Buffer::new().format_finite(float))) {
        return true;
    }
    let mut rounded = [0; MOST_DIGITS + "-.e-324".len()];
    write!(&mut rounded[..], "{float:.0$e}", count.min(MOST_DIGITS) - 1).expect("the buffer holds any float");
    let rounded = str::from_utf8(&rounded).expect("digits and zeros are ASCII");
    significant(number).eq(significant(rounded).chain(repeat(b'0')).take(count))
}

/// A quick form of [`stands_for`], for the number `digits` / 10^`places`, of 16 digits or more, and the positive
/// `float` nearest to it. It may say `false` where the answer is `true`.
///
/// The float is *m* / 2^*s*, and it rounds to the number if |*m* × 10^`places` − `digits` × 2^*s*| < 2^*s* / 2. Since
/// the two are near, that difference fits in 64 bits, though the products do not.
#[inline]
fn rounds_to(float: f64, digits: u64, places: usize) -> bool {
    const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;
    let mantissa = float.to_bits() & ((1 << FRACTION_BITS) - 1) | 1 << FRACTION_BITS;
    let shift = (1023 + FRACTION_BITS).wrapping_sub((float.to_bits() >> FRACTION_BITS) as u32);
    let difference =
        mantissa.wrapping_mul(POWERS_OF_TEN[places]).wrapping_sub(digits.wrapping_shl(shift)) as i64;
    (1..64).contains(&shift) && difference.unsigned_abs() < 1 << (shift - 1)
}

/// The value and the count of the digits that `bytes` starts with, found without a branch.
#[inline(always)]
fn leading_digits(bytes: [u8; 8]) -> (u64, usize) {
    const EACH: u64 = u64::from_le_bytes([1; 8]);
    let values = u64::from_le_bytes(bytes) ^ (EACH * u64::from(b'0'));
    let count = ((values | values.wrapping_add(EACH * (0x80 - 10))) & (EACH * 0x80)).trailing_zeros() / 8;
    // Shifted up, the digits have zeros before them. Neighbours are then joined three times.
    let digits = values.unbounded_shl(64 - 8 * count);
    let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let quads = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    (quads.wrapping_mul(10_000 << 32 | 1) >> 32, count as usize)
}

/// The `f64` nearest to a fraction whose denominator is a power of ten.
#[inline(always)]
fn quotient(numerator: u64, denominator: u64) -> f64 {
    if numerator < 1 << f64::MANTISSA_DIGITS {
        // Both are exact, as every power of ten up to 10²² is, so only the division rounds.
        return numerator as f64 / denominator as f64;
    }
    // The integer quotient has 62 or 63 bits. With its lowest set for a remainder, converting it rounds rightly.
    let (up, down) = (numerator.leading_zeros(), denominator.leading_zeros());
    let (numerator, denominator) = (u128::from(numerator << up) << 62, u128::from(denominator << down));
    let bits = (numerator / denominator) as i64;
    let scale = f64::from_bits(u64::from(1023 + down - up - 62) << 52);
    (bits | i64::from(bits as u128 * denominator != numerator)) as f64 * scale
}

impl<const WRIT: bool> Parser<'_, WRIT> {
    /// `value` with the digits from `at` on appended, wrapping, and their end. `None` near the end of the text.
    #[inline(always)]
    fn digits(&self, mut at: usize, mut value: u64) -> Option<(u64, usize)> {
        loop {
            let (more, count) = leading_digits(*self.text.as_bytes().get(at..)?.first_chunk()?);
            value = value.wrapping_mul(POWERS_OF_TEN[count]).wrapping_add(more);
            if count < 8 {
                return Some((value, at + count));
            }
            at += 8;
        }
    }

    /// The number at `start` and its end, if it is short, has no exponent and is no decimal, as nearly all are.
    #[inline(always)]
    fn plain_number(&self, start: usize) -> Option<(Scalar, usize)> {
        let negative = self.byte(start) == b'-';
        let first = start + usize::from(negative);
        let (whole, point) = self.digits(first, 0)?;
        let (len, next) = (point - first, self.byte(point));
        if !(1..U64_DIGITS).contains(&len) | (self.byte(first) == b'0') & (len > 1) {
            return None;
        }
        if next != b'.' {
            let int = select_unpredictable(negative, -(whole as i64), whole as i64);
            return (!(next.is_ascii_alphabetic() | negative & (whole == 0)))
                .then_some((Scalar::Int(int), point));
        }
        let (all, end) = self.digits(point + 1, whole)?;
        let places = end - point - 1;
        if !(1..=U64_DIGITS - len).contains(&places) || self.byte(end).is_ascii_alphabetic() {
            return None;
        }
        let float = quotient(all, POWERS_OF_TEN[places]);
        let signed = f64::from_bits(float.to_bits() | u64::from(negative) << 63);
        (all < POWERS_OF_TEN[SURE_DIGITS] || rounds_to(float, all, places))
            .then_some((Scalar::Float(signed), end))
    }

    /// Parses the number at `start`, and returns its end.
    #[inline(always)]
    pub(super) fn number(&self, start: usize, builder: &mut Builder<'_, '_>) -> Result<usize, Error> {
        let Some((number, end)) = self.plain_number(start) else { return self.any_number(start, builder) };
        builder.number(number);
        Ok(end)
    }

    /// Every other number, and every fault.
    #[inline(never)]
    fn any_number(&self, start: usize, builder: &mut Builder<'_, '_>) -> Result<usize, Error> {
        let rest = &self.text[start..];
        let Some(len) = json_number_len(rest.as_bytes()) else { return self.no_number(start, builder) };
        let (number, end) = (&rest[..len], start + len);
        if WRIT && self.byte(end) == b'd' {
            return builder.decimal(number).map(|()| end + 1);
        }
        let scalar = if number == "-0" || number.bytes().any(|byte| matches!(byte, b'.' | b'e' | b'E')) {
            number.parse().ok().filter(|&float| stands_for(float, number)).map(Scalar::Float)
        } else {
            number.parse().map(Scalar::Int).or_else(|_| number.parse().map(Scalar::Uint)).ok()
        };
        match scalar {
            Some(scalar) => builder.number(scalar),
            None => builder.decimal(number)?,
        }
        Ok(end)
    }

    #[cold]
    fn no_number(&self, start: usize, builder: &mut Builder<'_, '_>) -> Result<usize, Error> {
        match self.text[start..].trim_start_matches('-').as_bytes() {
            _ if self.byte(start) == b'/' => Err(self.unexpected(start, "a value")),
            [b'.', ..] => Err(self.fault(start, "a number needs a digit before its point")),
            [b'i' | b'I', ..] if WRIT => self.writ_value(start, builder),
            [b'I', ..] => Err(self.unexpected(start + 1, "a digit")),
            [b'0', b'0'..=b'9', ..] => Err(self.fault(start, "a number cannot start with a needless 0")),
            _ => Err(self.fault(start, "this number lacks a digit after its sign, point or exponent")),
        }
    }
}
