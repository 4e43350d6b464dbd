//! The bits of a value. The top byte is its *form*:
//!
//! - below `0x40` the value is in the other seven bytes;
//! - from `0x40` the word points: six bits of *detail*, then 50 bits of distance plus [`BIAS`];
//! - from `0x80` the word is a float.
//!
//! For example, `0x0600_0000_0000_0007` is the integer 7, and `0x4702_0000_0000_0010` is an array of words whose
//! block lies 16 bytes after the word itself.

use crate::number::{Element, Scalar};

pub(super) const ABSENT: u8 = 0;
pub(super) const NULL: u8 = 1;
pub(super) const FALSE: u8 = 2;
pub(super) const TRUE: u8 = 3;
pub(super) const EMPTY_ARRAY: u8 = 4;
pub(super) const EMPTY_MAP: u8 = 5;
pub(super) const SMALL_INT: u8 = 6;
/// For zeros, infinities and NaN, whose exponents an inline `f64` lacks.
pub(super) const SINGLE: u8 = 7;
/// Plus the length.
pub(super) const SHORT_TEXT: u8 = 8;
pub(super) const LAST_SHORT_TEXT: u8 = SHORT_TEXT + 7;

pub(super) const TEXT: u8 = 0x40;
pub(super) const DECIMAL: u8 = 0x41;
pub(super) const BYTES: u8 = 0x42;
pub(super) const INT: u8 = 0x43;
pub(super) const UINT: u8 = 0x44;
pub(super) const FLOAT: u8 = 0x45;
pub(super) const SHARED: u8 = 0x46;
pub(super) const ARRAY: u8 = 0x47;
pub(super) const TABLE: u8 = 0x48;
pub(super) const DICTIONARY: u8 = 0x49;
/// Plus the number of keys, less one.
pub(super) const RECORD: u8 = 0x4a;
pub(super) const LAST_RECORD: u8 = RECORD + LARGEST_RECORD as u8 - 1;
/// Plus the [`Element`].
pub(super) const PACKED: u8 = LAST_RECORD + 1;
pub(super) const LAST_PACKED: u8 = PACKED + Element::Mixed as u8;

/// A map with more keys than this has a hash index.
pub(crate) const LARGEST_RECORD: usize = 8;

/// The detail of a packed array is `FLAT`, the width of a matrix's rows, or `TYPED`: flat, in a type that the user
/// asked for and that edits keep.
pub(crate) const FLAT: u8 = 0;
pub(crate) const TYPED: u8 = 63;
pub(crate) const WIDEST_ROW: usize = TYPED as usize - 1;

/// The details of an array of words that is a list of pages.
pub(super) const PAGED_ARRAY: u8 = 1;
pub(super) const PAGED_MAP: u8 = 2;

const DISTANCE_BITS: u32 = 50;
pub(super) const DISTANCE: u64 = (1 << DISTANCE_BITS) - 1;
pub(super) const BIAS: u64 = 1 << (DISTANCE_BITS - 1);

/// Null, a boolean or an empty container: a value whose word holds only its form.
#[derive(Clone, Copy)]
#[repr(u8)]
pub(crate) enum Constant {
    Null = NULL,
    False = FALSE,
    True = TRUE,
    EmptyArray = EMPTY_ARRAY,
    EmptyMap = EMPTY_MAP,
}

/// Moves the middle half of the exponents, about 10⁻¹⁵⁴ to 10¹⁵⁴, to the words whose top bit is set.
const FLOAT_SHIFT: u64 = 1 << 62;

#[inline]
pub(super) const fn bare(form: u8) -> u64 {
    (form as u64) << 56
}

#[inline]
pub(super) fn form(word: u64) -> u8 {
    (word >> 56) as u8
}

#[inline]
pub(super) fn points(word: u64) -> bool {
    word >> 62 == 1
}

#[inline]
pub(super) fn detail(word: u64) -> u8 {
    (word >> DISTANCE_BITS) as u8 & 63
}

#[inline]
pub(super) fn head(form: u8, detail: u8) -> u64 {
    bare(form) | u64::from(detail & 63) << DISTANCE_BITS
}

#[inline]
pub(super) fn has_head(word: u64, form: u8, detail: u8) -> bool {
    word >> DISTANCE_BITS == head(form, detail) >> DISTANCE_BITS
}

/// What a pointing word holds besides the distance to its target.
#[inline]
pub(super) fn tag(word: u64) -> u64 {
    word & !DISTANCE | BIAS
}

#[inline]
pub(super) fn from_int(int: i64) -> Option<u64> {
    (int << 8 >> 8 == int).then_some((int << 8) as u64 >> 8 | bare(SMALL_INT))
}

#[inline]
pub(super) fn to_int(word: u64) -> i64 {
    (word << 8) as i64 >> 8
}

#[inline]
pub(super) fn from_float(float: f64) -> Option<u64> {
    let word = float.to_bits().rotate_left(1).wrapping_add(FLOAT_SHIFT);
    if word >> 63 == 1 {
        return Some(word);
    }
    let single = if float.is_nan() { f32::NAN } else { float as f32 };
    (float == 0.0 || !float.is_finite()).then_some(bare(SINGLE) | u64::from(single.to_bits()))
}

#[inline]
pub(super) fn to_float(word: u64) -> f64 {
    f64::from_bits(word.wrapping_sub(FLOAT_SHIFT).rotate_right(1))
}

#[inline]
pub(super) fn to_single(word: u64) -> f64 {
    f32::from_bits(word as u32).into()
}

/// The word that holds `number` itself, if one can.
#[inline]
pub(super) fn from_scalar(number: Scalar) -> Option<u64> {
    match number {
        Scalar::Int(int) => from_int(int),
        Scalar::Uint(_) => None,
        Scalar::Float(float) => from_float(float),
    }
}

/// The number in a word that holds one itself.
#[inline]
pub(super) fn to_scalar(word: u64) -> Option<Scalar> {
    match form(word) {
        0x80.. => Some(Scalar::Float(to_float(word))),
        SMALL_INT => Some(Scalar::Int(to_int(word))),
        SINGLE => Some(Scalar::Float(to_single(word))),
        _ => None,
    }
}
