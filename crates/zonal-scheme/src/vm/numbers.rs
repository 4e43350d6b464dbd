//! Arithmetic in general: how numbers sit in the heap, each machine's limits, and every way that it can fail.
//!
//! An integer that fits a payload is never in the heap, so `%eq?` compares those. On `host` a float fits one too.

use std::cmp::Ordering;

use dashu_int::{IBig, UBig};
use dashu_ratio::Relaxed;
use zonal_slab::packed::Tag;

use super::Vm;
use super::primitives::string;
use super::trap::Trap;
use super::word::{self, BIG, Model, SINGLE, Word, boolean, float};
use crate::ir::{Fault, Primitive as P};
use crate::number::Number::{self, Float, Fraction, Integer};
use crate::number::text::{self, Precision};

/// An operation on larger numbers would take minutes, and could not be interrupted.
const MOST_BITS: usize = 1 << 28;
/// An operation on this many bits counts as one step, and on n times as many as n² steps.
const BITS_IN_A_STEP: usize = 2048;

/// The bytes of a `BIG` on `host`: the numerator, the denominator unless that is 1, and the denominator's length.
fn pack(above: &IBig, below: Option<&UBig>) -> Vec<u8> {
    let below = below.map(UBig::to_le_bytes).unwrap_or_default();
    [&above.to_le_bytes()[..], &below, &(below.len() as u32).to_le_bytes()].concat()
}

fn unpack(bytes: &[u8]) -> Number {
    let (parts, length) = bytes.split_last_chunk().expect("it ends with a length");
    let (above, below) = parts.split_at(parts.len() - u32::from_le_bytes(*length) as usize);
    match (IBig::from_le_bytes(above), below) {
        (above, []) => Integer(above),
        (above, _) => Fraction(Relaxed::from_parts(above, UBig::from_le_bytes(below))),
    }
}

/// The double with the same shortest decimal as a single, so that 0.1 prints as that.
pub fn as_written<G: Model>(number: Number) -> Number {
    match number {
        Float(value) if !G::HAS_FLOATS => Float((value as f32).to_string().parse().expect("it is a float")),
        _ => number,
    }
}

impl<G: Model> Vm<G> {
    pub(super) fn number(&self, word: Word<G>) -> Result<Number, Trap<G>> {
        let four_bytes = || self.heap.bytes(word).try_into().expect("a number on 64k has four bytes");
        Ok(match word.tag {
            Tag::Integer => word.signed().into(),
            Tag::Float => Float(f64::from_bits(word.bits())),
            Tag::Object if self.heap.subtype(word) == SINGLE => {
                Float(f32::from_le_bytes(four_bytes()).into())
            }
            Tag::Object if self.heap.subtype(word) == BIG && G::HAS_FLOATS => unpack(self.heap.bytes(word)),
            Tag::Object if self.heap.subtype(word) == BIG => Integer(i32::from_le_bytes(four_bytes()).into()),
            _ => return Err(Trap::Fault(Fault::NotNumber, word)),
        })
    }

    /// A number as this machine holds it.
    pub(super) fn store_number(&mut self, number: &Number) -> Result<Word<G>, Trap<G>> {
        if let Some(word) = number.to_i64().and_then(Word::integer) {
            return Ok(word);
        }
        match number {
            Integer(value) if G::HAS_FLOATS => self.raw(BIG, &pack(value, None)),
            Fraction(value) if G::HAS_FLOATS => {
                self.raw(BIG, &pack(value.numerator(), Some(value.denominator())))
            }
            Float(value) if G::HAS_FLOATS => Ok(float(*value)),
            Integer(value) if let (true, Ok(value)) = (self.is_wide, i32::try_from(value)) => {
                self.raw(BIG, &value.to_le_bytes())
            }
            Float(value) if self.is_wide && value.is_nan() => self.raw(SINGLE, &f32::NAN.to_le_bytes()),
            Float(value) if self.is_wide => self.raw(SINGLE, &(*value as f32).to_le_bytes()),
            Integer(_) => Err(Fault::Overflow.into()),
            Float(_) => Err(Fault::NoFloats.into()),
            Fraction(_) => Err(Fault::NoRationals.into()),
        }
    }

    /// Refuses work on numbers of this size, or counts it among the steps.
    fn afford(&mut self, bits: usize) -> Result<(), Trap<G>> {
        if bits > MOST_BITS {
            return Err(Trap::Told(
                Fault::Overflow,
                format!("integer overflow: a number may have at most {MOST_BITS} bits"),
            ));
        }
        self.take_steps(((bits / BITS_IN_A_STEP) as u64).pow(2))
    }

    fn exact_integer(&self, word: Word<G>) -> Result<IBig, Trap<G>> {
        let Ok(Integer(value)) = self.number(word) else { return Err(Trap::Fault(Fault::NotInteger, word)) };
        Ok(value)
    }

    pub(super) fn compare(&self, primitive: P, a: Word<G>, b: Word<G>) -> Result<bool, Trap<G>> {
        Ok(self.number(a)?.order(&self.number(b)?).is_some_and(match primitive {
            P::Less => Ordering::is_lt,
            P::Greater => Ordering::is_gt,
            P::LessOrEqual => Ordering::is_le,
            P::GreaterOrEqual => Ordering::is_ge,
            _ => Ordering::is_eq,
        }))
    }

    fn arithmetic(&mut self, primitive: P, a: Word<G>, b: Word<G>) -> Result<Number, Trap<G>> {
        let (mut x, mut y) = (self.number(a)?, self.number(b)?);
        let divides_wholes = matches!(primitive, P::Quotient | P::Remainder | P::Modulo);
        if divides_wholes
            && let Some((_, culprit)) = [(&x, a), (&y, b)].into_iter().find(|(number, _)| !number.is_whole())
        {
            return Err(Trap::Fault(Fault::NotInteger, culprit));
        }
        // As on the Z80, whole floats are divided as integers. Otherwise a double has bits enough that rounding its
        // result to a single is as good as rounding once.
        if !G::HAS_FLOATS && (!x.is_exact() || !y.is_exact()) {
            if divides_wholes {
                let long = |number: Number| {
                    Number::from(number.to_fraction()?).to_i64().filter(|&whole| i32::try_from(whole).is_ok())
                };
                let (x, y) = long(x).zip(long(y)).ok_or(Fault::Overflow)?;
                let result =
                    Number::from(x).arithmetic(primitive, y.into()).map_err(|fault| Trap::Fault(fault, a))?;
                return Ok(Float(result.to_f64()));
            }
            [x, y] = [x, y].map(|number| Float((number.to_f64() as f32).into()));
        }
        self.afford(x.bits() + y.bits())?;
        x.arithmetic(primitive, y).map_err(|fault| Trap::Fault(fault, a))
    }

    fn shift(&mut self, value: IBig, count: &IBig) -> Result<IBig, Trap<G>> {
        let distance = |count: &IBig| usize::try_from(count).unwrap_or(usize::MAX);
        let bits = Integer(value.clone()).bits();
        if *count < IBig::ZERO || value.is_zero() {
            return Ok(value >> distance(&-count).min(bits + 1));
        } else if !G::HAS_FLOATS {
            return Ok(value << distance(count).min(64));
        }
        self.afford(bits.saturating_add(distance(count)))?;
        Ok(value << distance(count))
    }

    fn function(&mut self, name: Word<G>, a: Word<G>, b: Word<G>) -> Result<Number, Trap<G>> {
        let (x, y, mut letters) = (self.number(a)?, self.number(b)?, [0; 16]);
        let length = letters
            .iter_mut()
            .zip(word::codes(&self.heap, name))
            .map(|(letter, code)| *letter = code as u8)
            .count();
        let name = str::from_utf8(&letters[..length]).expect("the library names a function");
        self.afford(if name == "expt" { x.bits_of_power(&y) } else { x.bits() + y.bits() })?;
        x.function(name, &y).map_err(|fault| Trap::Fault(fault, a))
    }

    /// The primitives that make a number, or text from one. `None` for any other.
    pub(super) fn number_primitive(
        &mut self,
        primitive: P,
        [a, b, c, ..]: [Word<G>; 5],
    ) -> Result<Option<Word<G>>, Trap<G>> {
        let result = match primitive {
            P::Add | P::Subtract | P::Multiply | P::Divide | P::Quotient | P::Remainder | P::Modulo => {
                self.arithmetic(primitive, a, b)?
            }
            P::BitAnd => Integer(self.exact_integer(a)? & self.exact_integer(b)?),
            P::BitOr => Integer(self.exact_integer(a)? | self.exact_integer(b)?),
            P::BitXor => Integer(self.exact_integer(a)? ^ self.exact_integer(b)?),
            P::Shift => Integer(self.shift(self.exact_integer(a)?, &self.exact_integer(b)?)?),
            P::Inexact => Float(self.number(a)?.to_f64()),
            P::Exact => self.number(a)?.to_fraction().ok_or(Trap::Fault(Fault::OutOfRange, a))?.into(),
            P::SquareRoot => {
                let square = self.number(a)?;
                self.afford(square.bits())?;
                square.square_root().map_err(|fault| Trap::Fault(fault, a))?
            }
            P::Scale => Float(self.number(a)?.to_f64() * 2f64.powi(b.signed() as i32)),
            P::Exponent => ((self.number(a)?.to_f64().to_bits() >> 52 & 0x7ff) as i64 - 1023).into(),
            P::NumberFunction => self.function(a, b, c)?,
            P::SameNumber => {
                let contents = |word: Word<G>| (self.heap.subtype(word), self.heap.bytes(word));
                return Ok(Some(boolean(contents(a) == contents(b))));
            }
            P::NumberToString => {
                let number = as_written::<G>(self.number(a)?);
                self.afford(number.bits())?;
                return self.string(&number.to_text(b.bits() as u8)).map(Some);
            }
            P::StringToNumber => {
                let digits = word::text(&self.heap, string(a)?);
                self.afford(digits.len() * 4)?;
                let precision = if G::HAS_FLOATS { Precision::Double } else { Precision::Single };
                match text::parse(&digits, b.bits() as u32, precision) {
                    None | Some(Err(Fault::DivisionByZero)) => return Ok(Some(boolean(false))),
                    Some(number) => number.map_err(|fault| Trap::Fault(fault, a))?,
                }
            }
            _ => return Ok(None),
        };
        self.store_number(&result).map(Some)
    }
}
