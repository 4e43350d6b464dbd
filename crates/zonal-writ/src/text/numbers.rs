//! Parses numbers. An integer is an `i64` or a `u64` if it fits. Any other number is its nearest `f64` if a program
//! could have printed that `f64` so: in its shortest form, or correctly rounded to that many digits. All the rest
//! keep their digits, as decimals.
//!
//! | Text | Nearest `f64` | Becomes |
//! |---|---|---|
//! | `0.1` | 0.1000000000000000055… | the float, whose shortest form it is |
//! | `0.10000000000000001` | the same | the float, rounded to 17 digits |
//! | `90071992547409.93` | 90071992547409.9375 | a decimal, since that would round to `.94` |

use std::hint::{cold_path, select_unpredictable};
use std::io::Write;
use std::iter::repeat;

use super::parse::Parser;
use crate::error::Error;
use crate::number::{
    POWERS_OF_TEN, Scalar, U64_DIGITS, digit_values, joined, json_number_len, leading_digits,
};
use crate::raw::{Kernel, Stack};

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

/// The `f64` nearest to `digits` / 10^`places`, a number of 16 digits or more, if that [stands for](stands_for) the
/// number. It may give `None` where that is so.
///
/// A product with the power's reciprocal gives a candidate, *m* / 2^*s*, which is nearly always right. It differs from
/// the number by *m* × 10^`places` − `digits` × 2^*s*, in a unit of which the next float is 10^`places` away and the
/// next such number 2^*s*. Since the two are near, that difference fits in 64 bits, though the products do not. It
/// tells exactly whether float and number are each the nearest to the other.
#[inline(always)]
fn long_fraction(digits: u64, places: usize) -> Option<f64> {
    const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;
    const ONE: u64 = 1 << FRACTION_BITS;
    /// The first 63 bits of the reciprocal of each power of ten but 1.
    static RECIPROCALS: [u64; U64_DIGITS] = {
        let (mut reciprocals, mut places) = ([0; U64_DIGITS], 1);
        while places < U64_DIGITS {
            let power = POWERS_OF_TEN[places];
            reciprocals[places] = ((1 << 126) / (power << power.leading_zeros()) as u128) as u64;
            places += 1;
        }
        reciprocals
    };
    let (power, up) = (POWERS_OF_TEN[places], digits.leading_zeros());
    let product = ((u128::from(digits << up) * u128::from(RECIPROCALS[places])) >> 64) as i64;
    let bits = (product as f64).to_bits() - u64::from(62 + up - power.leading_zeros()) * ONE;
    let (fraction, shift) = (bits % ONE, (1023 + FRACTION_BITS).wrapping_sub((bits / ONE) as u32));
    let difference = (ONE + fraction).wrapping_mul(power).wrapping_sub(digits.wrapping_shl(shift)) as i64;
    // Below a power of two the floats are closer together.
    let is_sure = fraction != 0 && (1..64).contains(&shift);
    (is_sure && difference.unsigned_abs() < (power / 2).min(1 << (shift - 1))).then(|| f64::from_bits(bits))
}

/// One range, so that no branch depends on a number's sign. It includes `.` and `/`, which are faults.
#[inline(always)]
pub(super) fn starts_number(byte: u8) -> bool {
    (b'-'..=b'9').contains(&byte)
}

/// For each count of digits, the least number that has no needless zero. No digits, or too many, make no number.
static LEAST: [u64; 32] = {
    let (mut least, mut count) = ([u64::MAX; 32], 2);
    least[1] = 0;
    while count < U64_DIGITS {
        least[count] = POWERS_OF_TEN[count - 1];
        count += 1;
    }
    least
};

impl<const WRIT: bool> Parser<'_, '_, WRIT> {
    /// `value` with up to 24 digits from `at` on appended, wrapping, and their end. `None` near the end of the text.
    #[inline(always)]
    fn digits(&self, kernel: impl Kernel, at: usize, value: u64) -> Option<(u64, usize)> {
        let append = |value: u64, (more, count): (u64, usize)| {
            value.wrapping_mul(POWERS_OF_TEN[count]).wrapping_add(more)
        };
        let (bytes, rest) = self.text.as_bytes()[at..].split_first_chunk()?;
        let first = kernel.digits(bytes);
        if first.1 < bytes.len() {
            return Some((append(value, first), at + first.1));
        }
        // If all of these are digits too, the number is not short whatever follows.
        let second = leading_digits(rest.first_chunk()?);
        Some((append(append(value, first), second), at + first.1 + second.1))
    }

    /// The number at `start` and its end, if it is short, has no exponent and is no decimal, as nearly all are. Its
    /// first byte [starts a number](starts_number).
    #[inline(always)]
    pub(super) fn plain_number(&self, kernel: impl Kernel, start: usize) -> Option<(Scalar, usize)> {
        let (values, others) = digit_values(self.text.as_bytes()[start..].first_chunk()?);
        let negative = values as u8 == b'-' ^ b'0';
        // The end is sought from the second byte on, so that it does not wait for the sign, which counts as a zero.
        let values = select_unpredictable(negative, values & !0xff, values);
        let (whole, point) = if others >> 8 != 0 {
            let count = (others & !0xff).trailing_zeros() / 8;
            (joined(values, count), start + count as usize)
        } else {
            self.digits(kernel, start + 8, joined(values, 8))
                .filter(|&(_, end)| end - start < U64_DIGITS + usize::from(negative))?
        };
        let goes_on = |next: u8| next | 0x20 == b'e' || WRIT && next == b'd';
        let (len, next) = (point - start - usize::from(negative), self.byte(point));
        if values as u8 > 9 || whole < LEAST[len % LEAST.len()] {
            return None;
        }
        if next != b'.' {
            let int = select_unpredictable(negative, -(whole as i64), whole as i64);
            return (!goes_on(next) && whole >= u64::from(negative)).then_some((Scalar::Int(int), point));
        }
        let (all, end) = self.digits(kernel, point + 1, whole)?;
        let places = end - point - 1;
        if !(1..=U64_DIGITS - len).contains(&places) || goes_on(self.byte(end)) {
            return None;
        }
        let float = if all < POWERS_OF_TEN[SURE_DIGITS] {
            // Both are exact, as every power of ten up to 10²² is, so only the division rounds.
            all as i64 as f64 / POWERS_OF_TEN[places] as i64 as f64
        } else {
            long_fraction(all, places)?
        };
        Some((Scalar::Float(f64::from_bits(float.to_bits() | u64::from(negative) << 63)), end))
    }

    /// Like [`number`](Self::number), for a value of a map. The numbers of one key tend to be short and of one length.
    /// The processor then foresees where a loop over the digits ends, and need not wait for them.
    #[inline(always)]
    pub(super) fn number_in_map(
        &self,
        kernel: impl Kernel,
        start: usize,
        stack: &mut Stack<'_, '_>,
    ) -> Result<usize, Error> {
        if let Some([first @ b'0'..=b'9', rest @ ..]) = self.text.as_bytes()[start..].first_chunk::<16>() {
            let mut value = u64::from(first - b'0');
            for (index, &byte) in rest.iter().enumerate() {
                let digit = u64::from(byte).wrapping_sub(b'0'.into());
                if digit < 10 && value != 0 {
                    value = 10 * value + digit;
                } else if matches!(byte, b',' | b'}' | b'\n') {
                    stack.push_number(Scalar::Int((value % (1 << 55)) as i64))?;
                    return Ok(start + 1 + index);
                } else {
                    break;
                }
            }
        }
        cold_path();
        kernel.apart(
            #[inline(always)]
            move || self.number(kernel, start, stack),
        )
    }

    /// Parses the number at `start`, and returns its end.
    #[inline(always)]
    pub(super) fn number(
        &self,
        kernel: impl Kernel,
        start: usize,
        stack: &mut Stack<'_, '_>,
    ) -> Result<usize, Error> {
        let Some((number, end)) = self.plain_number(kernel, start) else {
            cold_path();
            return self.any_number(start, stack);
        };
        stack.push_number(number)?;
        Ok(end)
    }

    /// Every other number, and every fault.
    #[inline(never)]
    fn any_number(&self, start: usize, stack: &mut Stack<'_, '_>) -> Result<usize, Error> {
        let rest = &self.text[start..];
        let Some(len) = json_number_len(rest.as_bytes()) else { return self.no_number(start, stack) };
        let (number, end) = (&rest[..len], start + len);
        if WRIT && self.byte(end) == b'd' {
            return Ok(stack.push_decimal(number).map(|()| end + 1)?);
        }
        let scalar = if number == "-0" || number.bytes().any(|byte| matches!(byte, b'.' | b'e' | b'E')) {
            number.parse().ok().filter(|&float| stands_for(float, number)).map(Scalar::Float)
        } else {
            number.parse().map(Scalar::Int).or_else(|_| number.parse().map(Scalar::Uint)).ok()
        };
        match scalar {
            Some(scalar) => stack.push_number(scalar)?,
            None => stack.push_decimal(number)?,
        }
        Ok(end)
    }

    #[cold]
    fn no_number(&self, start: usize, stack: &mut Stack<'_, '_>) -> Result<usize, Error> {
        match self.text[start..].trim_start_matches('-').as_bytes() {
            _ if self.byte(start) == b'/' => Err(self.unexpected(start, "a value")),
            [b'.', ..] => Err(self.fault(start, "a number needs a digit before its point")),
            [b'i' | b'I', ..] if WRIT => self.writ_value(start, stack),
            [b'I', ..] => Err(self.unexpected(start + 1, "a digit")),
            [b'0', b'0'..=b'9', ..] => Err(self.fault(start, "a number cannot start with a needless 0")),
            _ => Err(self.fault(start, "this number lacks a digit after its sign, point or exponent")),
        }
    }
}
