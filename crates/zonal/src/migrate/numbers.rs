//! Converts a number to another type, if that holds exactly the same number.

use alloc::string::{String, ToString};

use crate::reflect::Kind;
use crate::schema::Scalar;

pub(super) fn is_number(scalar: Scalar) -> bool {
    !matches!(scalar, Scalar::Unit | Scalar::Bool | Scalar::Char)
}

/// The bits of `number` as a `to`.
#[inline]
pub(super) fn exactly(number: &Kind<'_>, to: Scalar) -> Option<u64> {
    match *number {
        Kind::Unsigned(integer) => from_integer(integer.into(), to),
        Kind::Signed(integer) => from_integer(integer.into(), to),
        Kind::F32(float) => from_float(float.into(), to),
        Kind::F64(float) => from_float(float, to),
        _ => None,
    }
}

#[inline]
fn from_integer(integer: i128, to: Scalar) -> Option<u64> {
    let bits = 8 * to.size();
    let fits = match to {
        Scalar::F32 | Scalar::F64 => {
            return Some(integer as f64)
                .filter(|&float| float as i128 == integer)
                .and_then(|float| from_float(float, to));
        }
        Scalar::U8 | Scalar::U16 | Scalar::U32 | Scalar::U64 => integer >> bits == 0,
        _ => matches!(integer >> (bits - 1), 0 | -1),
    };
    fits.then_some(integer as u64)
}

fn from_float(float: f64, to: Scalar) -> Option<u64> {
    // Bits are compared, since no integer is -0.0.
    let is_same = |other: f64| other.to_bits() == float.to_bits();
    match to {
        Scalar::F64 => Some(float.to_bits()),
        Scalar::F32 => {
            (float.is_nan() || is_same((float as f32).into())).then(|| (float as f32).to_bits().into())
        }
        _ => is_same(float as i128 as f64).then(|| from_integer(float as i128, to))?,
    }
}

pub(super) fn shown(number: &Kind<'_>) -> String {
    match number {
        Kind::Unsigned(integer) => integer.to_string(),
        Kind::Signed(integer) => integer.to_string(),
        Kind::F32(float) => alloc::format!("{float:?}"),
        Kind::F64(float) => alloc::format!("{float:?}"),
        other => alloc::format!("{other:?}"),
    }
}
