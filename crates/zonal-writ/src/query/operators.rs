//! jq's arithmetic, which also joins, splits and merges.

use std::collections::BTreeSet;
use std::ops::{Add, Div, Mul, Neg, Rem, Sub};
use std::rc::Rc;

use super::fault::with_stack;
use super::number::Number;
use super::value::{Failure, Object, Val};

fn cannot(left: &Val, right: &Val, verb: &str) -> Failure {
    Failure::str(format_args!("{} and {} cannot be {verb}", left.described(), right.described()))
}

impl Add for Val {
    type Output = Result<Val, Failure>;

    fn add(self, other: Val) -> Result<Val, Failure> {
        Ok(match (self, other) {
            (Val::Null, value) | (value, Val::Null) => value,
            (Val::Number(a), Val::Number(b)) => Val::Number(a.combine(&b, i128::checked_add, f64::add)),
            (Val::Text(mut a), Val::Text(b)) => {
                Rc::make_mut(&mut a.0).push_str(&b);
                Val::Text(a)
            }
            (Val::Array(a), Val::Array(b)) => {
                let mut elements = a.into_vec();
                elements.extend(b.iter());
                elements.into()
            }
            (Val::Object(a), Val::Object(b)) => {
                let mut entries = a.into_entries();
                entries.extend(b.iter());
                entries.into()
            }
            (a, b) => return Err(cannot(&a, &b, "added")),
        })
    }
}

impl Sub for Val {
    type Output = Result<Val, Failure>;

    fn sub(self, other: Val) -> Result<Val, Failure> {
        match (&self, &other) {
            (Val::Number(a), Val::Number(b)) => Ok(Val::Number(a.combine(b, i128::checked_sub, f64::sub))),
            (Val::Array(a), Val::Array(b)) => {
                #[expect(clippy::mutable_key_type, reason = "a reader's cache is no part of a value's order")]
                let unwanted: BTreeSet<Val> = b.iter().collect();
                Ok(a.iter().filter(|element| !unwanted.contains(element)).collect())
            }
            _ => Err(cannot(&self, &other, "subtracted")),
        }
    }
}

impl Mul for Val {
    type Output = Result<Val, Failure>;

    fn mul(self, other: Val) -> Result<Val, Failure> {
        match (self, other) {
            (Val::Number(a), Val::Number(b)) => Ok(Val::Number(a.combine(&b, i128::checked_mul, f64::mul))),
            (Val::Text(text), Val::Number(times)) | (Val::Number(times), Val::Text(text)) => {
                repeated(&text, times.to_f64())
            }
            (Val::Object(a), Val::Object(b)) => Ok(merged(a, &b)),
            (a, b) => Err(cannot(&a, &b, "multiplied")),
        }
    }
}

fn repeated(text: &str, times: f64) -> Result<Val, Failure> {
    if times <= 0.0 || times.is_nan() {
        return Ok(Val::Null);
    }
    let times = (times as usize).max(1);
    if text.len().saturating_mul(times) > i32::MAX as usize {
        return Err(Failure::str("The repeated string would take more than 2 GiB"));
    }
    Ok(text.repeat(times).into())
}

fn merged(base: Object, over: &Object) -> Val {
    let mut entries = base.into_entries();
    for (key, new) in over.iter() {
        let place = entries.entry(key).or_default();
        *place = match (std::mem::take(place), new) {
            (Val::Object(old), Val::Object(new)) => with_stack(|| merged(old, &new)),
            (_, new) => new,
        };
    }
    entries.into()
}

impl Div for Val {
    type Output = Result<Val, Failure>;

    fn div(self, other: Val) -> Result<Val, Failure> {
        match (&self, &other) {
            (Val::Number(_), Val::Number(b)) if b.to_f64() == 0.0 => {
                Err(cannot(&self, &other, "divided because the divisor is zero"))
            }
            (Val::Number(a), Val::Number(b)) => {
                let whole = |a: i128, b: i128| (a.checked_rem(b)? == 0).then(|| a / b);
                Ok(Val::Number(a.combine(b, whole, f64::div)))
            }
            (Val::Text(text), Val::Text(separator)) if text.is_empty() || separator.is_empty() => {
                Ok(text.chars().map(|character| String::from(character).into()).collect())
            }
            (Val::Text(text), Val::Text(separator)) => Ok(text.split(&**separator).map(Val::from).collect()),
            _ => Err(cannot(&self, &other, "divided")),
        }
    }
}

/// jq drops the fractions of both numbers first.
impl Rem for Val {
    type Output = Result<Val, Failure>;

    fn rem(self, other: Val) -> Result<Val, Failure> {
        match (&self, &other) {
            (Val::Number(_), Val::Number(b)) if b.to_f64().trunc() == 0.0 => {
                Err(cannot(&self, &other, "divided (remainder) because the divisor is zero"))
            }
            #[expect(
                clippy::suspicious_arithmetic_impl,
                reason = "adding zero makes a negative zero positive"
            )]
            (Val::Number(a), Val::Number(b)) => {
                Ok(Val::Number(Number::combine(a, b, i128::checked_rem, |a, b| a.trunc() % b.trunc() + 0.0)))
            }
            _ => Err(cannot(&self, &other, "divided")),
        }
    }
}

impl Neg for Val {
    type Output = Result<Val, Failure>;

    fn neg(self) -> Result<Val, Failure> {
        match self {
            Val::Number(number) => Ok(Val::Number(number.negated())),
            _ => Err(Failure::str(format_args!("{} cannot be negated", self.described()))),
        }
    }
}
