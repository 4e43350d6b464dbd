//! Decodes a value into a [`Kind`], whichever way it is stored.

use zonal::raw::{pointer, text_in};

use super::dense::{self, Slot};
use super::map::Map;
use super::run::Run;
use super::stored::Stored;
use super::value::{Value, Writ, at, element_in, list_at, slice_at};
use super::word::*;
use crate::number::{Element, whole};

/// What a [`Value`] is, with its content.
///
/// ```
/// use zonal_writ::{Kind, Value, writ};
///
/// fn count_leaves(value: &Value) -> usize {
///     match value.kind() {
///         Kind::Array(array) => array.iter().map(count_leaves).sum(),
///         Kind::Map(map) => map.values().map(count_leaves).sum(),
///         _ => 1,
///     }
/// }
///
/// assert_eq!(count_leaves(&writ!({ a: [1, 2], b: null })), 3);
/// ```
#[derive(Clone, Copy, Debug)]
pub enum Kind<'a> {
    /// No value: what indexing gives for a missing key. A document never holds it.
    Absent,
    /// Null.
    Null,
    /// A boolean.
    Bool(bool),
    /// An integer.
    Int(i64),
    /// An integer above `i64::MAX`.
    Uint(u64),
    /// A float.
    Float(f64),
    /// An exact number of any size, written as in JSON.
    Decimal(&'a str),
    /// A string.
    Str(&'a str),
    /// Bytes.
    Bytes(&'a [u8]),
    /// An array.
    Array(Array<'a>),
    /// A map.
    Map(Map<'a>),
}

impl Kind<'_> {
    #[inline]
    fn from_u64(uint: u64) -> Kind<'static> {
        i64::try_from(uint).map_or(Kind::Uint(uint), Kind::Int)
    }

    #[inline]
    fn from_mixed(float: f64) -> Kind<'static> {
        whole(float).map_or(Kind::Float(float), Kind::Int)
    }

    #[inline]
    fn from_constant(form: u8) -> Kind<'static> {
        match form {
            NULL => Kind::Null,
            FALSE | TRUE => Kind::Bool(form == TRUE),
            EMPTY_ARRAY => Kind::Array(Array::EMPTY),
            EMPTY_MAP => Kind::Map(Map::EMPTY),
            _ => Kind::Absent,
        }
    }

    /// Its name in a sentence: "an integer", "null".
    pub fn name(self) -> &'static str {
        match self {
            Kind::Absent => "absent",
            Kind::Null => "null",
            Kind::Bool(_) => "a boolean",
            Kind::Int(_) | Kind::Uint(_) => "an integer",
            Kind::Float(_) => "a float",
            Kind::Decimal(_) => "a decimal",
            Kind::Str(_) => "a string",
            Kind::Bytes(_) => "bytes",
            Kind::Array(_) => "an array",
            Kind::Map(_) => "a map",
        }
    }
}

/// An array of a document, however it is stored.
///
/// ```
/// let doc = zonal_writ::Document::from_json("[[1.1, 2.2], [3.3, 4.4]]")?;
/// let points = doc.as_array().unwrap();
/// assert_eq!(points.as_matrix::<f64>(), Some((&[1.1, 2.2, 3.3, 4.4][..], 2)));
/// assert_eq!(points.iter().map(|point| point[0].as_f64().unwrap()).sum::<f64>(), 4.4);
/// # Ok::<(), zonal_writ::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Array<'a> {
    /// Empty if the array is paged.
    pub(crate) run: Run<'a>,
    /// The array's word, if it is paged.
    pub(crate) paged: Option<&'a Writ>,
}

impl<'a> Array<'a> {
    pub(crate) const EMPTY: Array<'a> = Array::of(Run::EMPTY);

    #[inline]
    const fn of(run: Run<'a>) -> Array<'a> {
        Array { run, paged: None }
    }
}

impl Value {
    /// What the value is, with its content. A shared node is the value that it holds.
    ///
    /// ```
    /// use zonal_writ::{Kind, Value, writ};
    ///
    /// fn count(value: &Value) -> usize {
    ///     match value.kind() {
    ///         Kind::Array(array) => array.iter().map(count).sum(),
    ///         Kind::Map(map) => map.values().map(count).sum(),
    ///         _ => 1,
    ///     }
    /// }
    /// assert_eq!(count(&writ!({ a: [1, 2], b: null })), 3);
    /// ```
    // Inlined, a caller that matches on the result keeps only the arms that it needs, and builds no `Kind`.
    #[inline(always)]
    pub fn kind(&self) -> Kind<'_> {
        let (mut address, code) = self.address_and_code();
        if let Some(stored) = self.stored().map(Stored::resolved) {
            match kind_of_word(stored) {
                Ok(kind) => return kind,
                Err(slot) => address = slot,
            }
        }
        // SAFETY: the code says what lies at the address: a number, a row or a slot. For a word, the address is
        // now that of the slot with which its dense block starts.
        unsafe {
            match element_in(code) {
                Some(Element::U8) => Kind::Int((*at::<u8>(address)).into()),
                Some(Element::I8) => Kind::Int((*at::<i8>(address)).into()),
                Some(Element::U16) => Kind::Int((*at::<u16>(address)).into()),
                Some(Element::I16) => Kind::Int((*at::<i16>(address)).into()),
                Some(Element::U32) => Kind::Int((*at::<u32>(address)).into()),
                Some(Element::I32) => Kind::Int((*at::<i32>(address)).into()),
                Some(Element::U64) => Kind::from_u64(*at(address)),
                Some(Element::I64) => Kind::Int(*at(address)),
                Some(Element::F32) => Kind::Float((*at::<f32>(address)).into()),
                Some(Element::F64) => Kind::Float(*at(address)),
                Some(Element::Mixed) => Kind::from_mixed(*at(address)),
                None => match Run::of_row(self) {
                    Some(row) => Kind::Array(Array::of(row)),
                    None => match dense::slot_at(address) {
                        Slot::Constant(form) => Kind::from_constant(form),
                        Slot::Int(int) => Kind::Int(int),
                        Slot::Uint(uint) => Kind::from_u64(uint),
                        Slot::Float(float) => Kind::Float(float),
                        Slot::Str(text) => Kind::Str(text),
                        Slot::Decimal(digits) => Kind::Decimal(digits),
                        Slot::Array { first, len } => Kind::Array(Array::of(Run::of_slots(first, len))),
                        Slot::Map { first, keys } => Kind::Map(Map::dense(first, keys)),
                    },
                },
            }
        }
    }
}

/// The kind of a word, or the address of the dense block that it points at. The commonest forms are tested one by
/// one, which is faster than a jump through a table.
#[inline(always)]
fn kind_of_word(stored: Stored<'_>) -> Result<Kind<'_>, usize> {
    let (word, form) = (stored.word(), stored.form());
    // SAFETY: the word is valid, so its form says what it holds or points at, and its text is UTF-8.
    unsafe {
        if form == TEXT {
            return Ok(Kind::Str(text_in(pointer(stored.target()))));
        } else if form == SMALL_INT {
            return Ok(Kind::Int(to_int(word)));
        } else if let len @ 0..8 = form.wrapping_sub(SHORT_TEXT) {
            return Ok(Kind::Str(str::from_utf8_unchecked(slice_at(stored.address(), len.into()))));
        } else if form < SMALL_INT {
            return Ok(Kind::from_constant(form));
        }
    }
    let block = stored.target();
    // SAFETY: the word is valid, so its form says what it holds or points at, and its text is UTF-8.
    Ok(unsafe {
        if let Some(record) = Map::of_record(stored) {
            Kind::Map(record)
        } else if let Some(run) = Run::of_array(stored) {
            Kind::Array(Array::of(run))
        } else {
            match form {
                SINGLE => Kind::Float(to_single(word)),
                0x80.. => Kind::Float(to_float(word)),
                INT => Kind::Int(*at(block)),
                UINT => Kind::from_u64(*at(block)),
                FLOAT => Kind::Float(*at(block)),
                DECIMAL => Kind::Decimal(text_in(pointer(block))),
                BYTES => stored
                    .dense()
                    .map_or(Ok(Kind::Bytes(list_at(block))), |dense| Err(dense.as_ptr().addr()))?,
                ARRAY if detail(word) == PAGED_ARRAY => {
                    Kind::Array(Array { paged: Some(stored.as_writ()), ..Array::EMPTY })
                }
                ARRAY => Kind::Map(Map::of_pages(stored.as_writ())),
                TABLE | DICTIONARY => Map::of_indexed(stored).map_or(Kind::Absent, Kind::Map),
                _ => Kind::Absent,
            }
        }
    })
}
