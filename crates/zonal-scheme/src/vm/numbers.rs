//! Arithmetic in general: mixed kinds, division, and every way that it can fail.

use std::cmp::Ordering;

use zonal_slab::packed::Tag;

use super::trap::Trap;
use super::word::{Model, Word, float};
use crate::ir::{Fault, Primitive};

#[derive(Clone, Copy)]
enum Number {
    Integer(i64),
    Float(f64),
}

use Number::{Float, Integer};

/// 2⁶³, the first float past the integers.
const INTEGER_END: f64 = -(i64::MIN as f64);

fn number<G: Model>(word: Word<G>) -> Result<Number, Trap<G>> {
    match word.tag {
        Tag::Integer => Ok(Integer(word.signed())),
        Tag::Float => Ok(Float(f64::from_bits(word.bits()))),
        _ => Err(Trap::Fault(Fault::NotNumber, word)),
    }
}

pub fn real<G: Model>(word: Word<G>) -> Result<f64, Trap<G>> {
    Ok(match number(word)? {
        Integer(value) => value as f64,
        Float(value) => value,
    })
}

/// Exact even where the integer has more digits than a float.
fn order(a: Number, b: Number) -> Option<Ordering> {
    match (a, b) {
        (Integer(a), Integer(b)) => Some(a.cmp(&b)),
        (Float(a), Float(b)) => a.partial_cmp(&b),
        (Integer(a), Float(b)) => Some((a as f64).partial_cmp(&b)?.then(i128::from(a).cmp(&(b as i128)))),
        (Float(_), Integer(_)) => order(b, a).map(Ordering::reverse),
    }
}

pub fn compare<G: Model>(primitive: Primitive, a: Word<G>, b: Word<G>) -> Result<bool, Trap<G>> {
    Ok(order(number(a)?, number(b)?).is_some_and(match primitive {
        Primitive::Less => Ordering::is_lt,
        Primitive::Greater => Ordering::is_gt,
        Primitive::LessOrEqual => Ordering::is_le,
        Primitive::GreaterOrEqual => Ordering::is_ge,
        _ => Ordering::is_eq,
    }))
}

pub fn arithmetic<G: Model>(primitive: Primitive, a: Word<G>, b: Word<G>) -> Result<Word<G>, Trap<G>> {
    let divides = !matches!(primitive, Primitive::Add | Primitive::Subtract | Primitive::Multiply);
    let (x, y) = match (number(a)?, number(b)?) {
        (_, Integer(0)) if divides => return Err(Trap::Fault(Fault::DivisionByZero, a)),
        (Integer(x), Integer(y)) if primitive != Primitive::Divide || x.wrapping_rem(y) == 0 => (x, y),
        _ => return inexact_arithmetic(primitive, a, b),
    };
    let remainder = || x.wrapping_rem(y);
    let result = match primitive {
        Primitive::Add => x.checked_add(y),
        Primitive::Subtract => x.checked_sub(y),
        Primitive::Multiply => x.checked_mul(y),
        Primitive::Remainder => Some(remainder()),
        Primitive::Modulo => Some(remainder() + if remainder().signum() == -y.signum() { y } else { 0 }),
        _ => x.checked_div(y),
    };
    result.and_then(Word::integer).ok_or(Fault::Overflow.into())
}

fn inexact_arithmetic<G: Model>(primitive: Primitive, a: Word<G>, b: Word<G>) -> Result<Word<G>, Trap<G>> {
    let (x, y) = (real(a)?, real(b)?);
    Ok(float(match primitive {
        Primitive::Add => x + y,
        Primitive::Subtract => x - y,
        Primitive::Multiply => x * y,
        Primitive::Divide => x / y,
        _ if x.fract() != 0.0 => return Err(Trap::Fault(Fault::NotInteger, a)),
        _ if y.fract() != 0.0 => return Err(Trap::Fault(Fault::NotInteger, b)),
        _ if y == 0.0 => return Err(Trap::Fault(Fault::DivisionByZero, a)),
        Primitive::Quotient => ((x - x % y) / y).round(),
        Primitive::Modulo if (x % y) * y < 0.0 => x % y + y,
        _ => x % y + 0.0,
    }))
}

pub fn exact<G: Model>(word: Word<G>) -> Result<Word<G>, Trap<G>> {
    match number(word)? {
        Integer(_) => Ok(word),
        Float(value) if !(-INTEGER_END..INTEGER_END).contains(&value) => {
            Err(Trap::Fault(Fault::Overflow, word))
        }
        Float(value) if value.fract() != 0.0 => Err(Trap::Fault(Fault::NoRationals, word)),
        Float(value) => Ok(super::word::integer(value as i64)),
    }
}

pub fn square_root<G: Model>(word: Word<G>) -> Result<Word<G>, Trap<G>> {
    match (number(word)?, real(word)?) {
        (_, ..0.0) => Err(Trap::Fault(Fault::NoComplex, word)),
        (Integer(value), _) if value.isqrt().pow(2) == value => Ok(super::word::integer(value.isqrt())),
        (_, value) => Ok(float(value.sqrt())),
    }
}

/// Applies the function whose name passes the test.
pub fn float_function<G: Model>(
    is_named: impl Fn(&str) -> bool,
    a: Word<G>,
    b: Word<G>,
) -> Result<Word<G>, Trap<G>> {
    type Function = fn(f64, f64) -> f64;
    const FUNCTIONS: [(&str, Function); 14] = [
        ("floor", |x, _| x.floor()),
        ("ceiling", |x, _| x.ceil()),
        ("round", |x, _| x.round_ties_even()),
        ("truncate", |x, _| x.trunc()),
        ("expt", f64::powf),
        ("atan2", f64::atan2),
        ("exp", |x, _| x.exp()),
        ("log", |x, _| x.ln()),
        ("sin", |x, _| x.sin()),
        ("cos", |x, _| x.cos()),
        ("tan", |x, _| x.tan()),
        ("asin", |x, _| x.asin()),
        ("acos", |x, _| x.acos()),
        ("atan", |x, _| x.atan()),
    ];
    let (_, function) =
        FUNCTIONS.iter().find(|(name, _)| is_named(name)).expect("the library names a function");
    let (x, y) = (real(a)?, real(b)?);
    let result = function(x, y);
    // From finite numbers, these functions give a NaN only where the answer is complex.
    if result.is_nan() && x.is_finite() && y.is_finite() {
        Err(Trap::Fault(Fault::NoComplex, a))
    } else {
        Ok(float(result))
    }
}
