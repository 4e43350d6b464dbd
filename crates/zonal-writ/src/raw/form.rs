//! What a word says by itself, for a reader that has a copy of the word and not its zone in memory. It is safe code, and any
//! bits may be given to it.

use super::word::{self, *};
use crate::number::{Element, Scalar, whole};

/// The name of a value's type in a schema.
pub(crate) const NAME_IN_SCHEMA: &str = "zonal_writ::Writ";

/// Where in the block of a record or a table its values or their vector lie, after the `Ref` to its keys.
pub(crate) const AFTER_SHARED_KEYS: usize = 8;

/// Where in the block of a dictionary the vector of its values lies, after its index.
pub(crate) const AFTER_OWN_KEYS: usize = size_of::<super::nodes::KeyIndex>();

/// The form of a word, with all that it holds but the distance to its block.
#[derive(Clone, Copy)]
pub(crate) enum Form {
    Null,
    Bool(bool),
    Number(Scalar),
    EmptyArray,
    EmptyMap,
    /// This many bytes, from the word's first on.
    ShortText(usize),
    Text,
    Decimal,
    Bytes,
    Dense,
    /// A number in a block of its own.
    Boxed(Element),
    Shared,
    Array,
    /// With the width of its rows, or 0 if it is flat.
    Packed(Element, usize),
    /// With the number of its keys.
    Record(usize),
    Table,
    Dictionary,
    PagedArray,
    PagedMap,
}

impl Form {
    /// `None` for bits that are no value.
    #[inline]
    pub(crate) fn of(word: u64) -> Option<Form> {
        Some(match (form(word), detail(word)) {
            (NULL, _) => Form::Null,
            (form @ (FALSE | TRUE), _) => Form::Bool(form == TRUE),
            (EMPTY_ARRAY, _) => Form::EmptyArray,
            (EMPTY_MAP, _) => Form::EmptyMap,
            (form @ SHORT_TEXT..=LAST_SHORT_TEXT, _) => Form::ShortText((form - SHORT_TEXT).into()),
            _ if !points(word) => Form::Number(to_scalar(word)?),
            _ if word & 1 != 0 => return None,
            (TEXT, _) => Form::Text,
            (DECIMAL, _) => Form::Decimal,
            (BYTES, 0) => Form::Bytes,
            (BYTES, _) => Form::Dense,
            (INT, _) => Form::Boxed(Element::I64),
            (UINT, _) => Form::Boxed(Element::U64),
            (FLOAT, _) => Form::Boxed(Element::F64),
            (SHARED, _) => Form::Shared,
            (ARRAY, 0) => Form::Array,
            (ARRAY, PAGED_ARRAY) => Form::PagedArray,
            (ARRAY, _) => Form::PagedMap,
            (TABLE, _) => Form::Table,
            (DICTIONARY, _) => Form::Dictionary,
            (form @ RECORD..=LAST_RECORD, _) => Form::Record(usize::from(form - RECORD) + 1),
            (form, detail) => {
                let element = *Element::ALL.get(usize::from(form - PACKED))?;
                Form::Packed(element, if detail == TYPED { 0 } else { detail.into() })
            }
        })
    }
}

/// A pointing word as the core's word for its block.
#[inline]
pub(crate) fn untagged(word: u64) -> u64 {
    word.wrapping_sub(word::tag(word))
}

impl Element {
    /// The number whose little-endian bytes are these `bits`.
    #[inline]
    pub(crate) fn number(self, bits: u64) -> Scalar {
        match self {
            Element::U8 | Element::U16 | Element::U32 | Element::U64 => Scalar::from_u64(bits),
            Element::I8 => Scalar::Int((bits as i8).into()),
            Element::I16 => Scalar::Int((bits as i16).into()),
            Element::I32 => Scalar::Int((bits as i32).into()),
            Element::I64 => Scalar::Int(bits as i64),
            Element::F32 => Scalar::Float(f32::from_bits(bits as u32).into()),
            Element::F64 => Scalar::Float(f64::from_bits(bits)),
            Element::Mixed => {
                whole(f64::from_bits(bits)).map_or(Scalar::Float(f64::from_bits(bits)), Scalar::Int)
            }
        }
    }
}
