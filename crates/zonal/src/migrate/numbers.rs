//! Converts a number to another type, if that holds exactly the same number.

use alloc::string::{String, ToString};

use crate::reflect::Kind;
use crate::schema::{Scalar, Schema, Shape, TypeIndex};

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

/// A type of number, of any width. Those beyond the scalars are structs of this crate.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Numeric {
    width: Width,
    is_nonzero: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Width {
    Scalar(Scalar),
    U128,
    I128,
}

const TWO_TO_THE_128: f64 = u128::MAX as f64;

impl Numeric {
    pub(super) fn of(schema: &Schema, mut ty: TypeIndex) -> Option<Numeric> {
        let nonzero = schema.own_struct(ty, "NonZero", ["0"]).filter(|[number]| number.offset == 0);
        ty = nonzero.map_or(ty, |[number]| number.ty);
        let is = |name: &str| {
            schema.own_struct(ty, name, ["low", "high"]).is_some() && schema.types[ty].size == 16
        };
        let width = match schema.types[ty].shape {
            Shape::Scalar(scalar) if is_number(scalar) => Width::Scalar(scalar),
            _ if is("U128") => Width::U128,
            _ if is("I128") => Width::I128,
            _ => return None,
        };
        Some(Numeric { width, is_nonzero: nonzero.is_some() })
    }

    pub(super) fn size(self) -> usize {
        if let Width::Scalar(scalar) = self.width { scalar.size() } else { 16 }
    }

    /// Whether the number with these bits is negative, and its magnitude, if it is an integer.
    fn integer(self, bits: u128) -> Option<(bool, u128)> {
        let signed = |integer: i128| Some((integer < 0, integer.unsigned_abs()));
        let float = |float: f64| {
            let (magnitude, is_negative) = (float.abs() as u128, float.is_sign_negative());
            let is_whole = float.abs() < TWO_TO_THE_128 && magnitude as f64 == float.abs();
            (is_whole && !(is_negative && magnitude == 0)).then_some((is_negative, magnitude))
        };
        match self.width {
            Width::U128 => Some((false, bits)),
            Width::I128 => signed(bits as i128),
            Width::Scalar(scalar) => match scalar.kind(bits as u64) {
                Kind::Signed(integer) => signed(integer.into()),
                Kind::F32(number) => float(number.into()),
                Kind::F64(number) => float(number),
                _ => Some((false, bits)),
            },
        }
    }

    /// The bits of a number of this type as a `to`. One of the two types is no float.
    pub(super) fn exactly(self, bits: u128, to: Numeric) -> Option<u128> {
        let (is_negative, magnitude) = self.integer(bits).filter(|number| !to.is_nonzero || number.1 != 0)?;
        let signed =
            || if is_negative { 0_i128.checked_sub_unsigned(magnitude) } else { magnitude.try_into().ok() };
        match to.width {
            Width::U128 => (!is_negative).then_some(magnitude),
            Width::I128 => Some(signed()? as u128),
            Width::Scalar(to @ (Scalar::F32 | Scalar::F64)) => {
                let float = Some(magnitude as f64)
                    .filter(|&float| float < TWO_TO_THE_128 && float as u128 == magnitude)?;
                from_float(if is_negative { -float } else { float }, to).map(u128::from)
            }
            Width::Scalar(to) => from_integer(signed()?, to).map(u128::from),
        }
    }

    pub(super) fn shown(self, bits: u128) -> String {
        match self.width {
            Width::Scalar(scalar) => shown(&scalar.kind(bits as u64)),
            Width::U128 => bits.to_string(),
            Width::I128 => (bits as i128).to_string(),
        }
    }

    pub(super) fn name(self) -> String {
        let name = match self.width {
            Width::Scalar(scalar) => scalar.name(),
            Width::U128 => "u128",
            Width::I128 => "i128",
        };
        if self.is_nonzero { alloc::format!("NonZero<{name}>") } else { name.into() }
    }
}
