//! Reading. A `&Value` covers no bytes: its address is that of a word, or of a number or row in a packed array,
//! and the length of its `[()]` is a *code* that says which.
//!
//! Every `&'a Value`, [`Array<'a>`] and [`Map<'a>`] is made here from valid data that is unchanged during `'a`.

use std::marker::PhantomData;
use std::ops::Deref;
use std::{ptr, slice};

use zonal::raw::{List, SHARED_HEADER, little_endian, pointer, text_in};
use zonal::{Ref, String};

use super::word::*;
use super::writ::{Dictionary, KeyIndex, Table, Writ};
use crate::{Element, Kind, Number};

/// Any value of a document, always behind a reference, which borrows the document.
///
/// Indexing never panics: what is not there is [absent](Self::is_absent), and so is all below it.
///
/// ```
/// let doc = zonal_writ::writ!({ name: "zonal", sizes: [1, 2, 3] });
/// assert_eq!(doc["sizes"][2].as_i64(), Some(3));
/// assert!(doc["colour"]["red"].is_absent());
/// ```
///
/// A value cannot outlive its document, or be held across an edit:
///
/// ```compile_fail,E0502
/// let mut doc = zonal_writ::writ!({ name: "zonal" });
/// let name = &doc["name"];
/// doc.remove("/name").unwrap();
/// println!("{name}");
/// ```
#[repr(transparent)]
pub struct Value([()]);

/// The code of a word. That of a packed number is its element plus one, and a row adds its width.
const WORD: u32 = 0;
const ELEMENT_BITS: u32 = 15;
const WIDTH_SHIFT: u32 = 4;

static NO_WORD: u64 = bare(ABSENT);

/// # Safety
///
/// What `code` says lies at `address` for all of `'a`, with exposed provenance.
#[inline(always)]
unsafe fn value_at<'a>(address: usize, code: u32) -> &'a Value {
    // SAFETY: a `Value` has no bytes, and the address is not null.
    unsafe { &*(ptr::slice_from_raw_parts(pointer(address).cast::<()>(), code as usize) as *const Value) }
}

/// # Safety
///
/// A `T` lies at `address` for all of `'a`, with exposed provenance.
#[inline(always)]
unsafe fn at<'a, T>(address: usize) -> &'a T {
    // SAFETY: by the contract.
    unsafe { &*pointer(address).cast() }
}

/// # Safety
///
/// As for [`at`], for `len` of them.
#[inline(always)]
unsafe fn slice_at<'a, T>(address: usize, len: usize) -> &'a [T] {
    // SAFETY: by the contract.
    unsafe { slice::from_raw_parts(pointer(address).cast(), len) }
}

#[inline(always)]
fn element_of(code: u32) -> Option<Element> {
    Element::ALL.get((code & ELEMENT_BITS).wrapping_sub(1) as usize).copied()
}

impl Deref for Writ {
    type Target = Value;

    #[inline(always)]
    fn deref(&self) -> &Value {
        // SAFETY: a `Writ` is a valid word of a zone, which exposes its memory.
        unsafe { value_at(ptr::from_ref(self).addr(), WORD) }
    }
}

/// A valid word, and where it lies.
#[derive(Clone, Copy)]
pub(super) struct Stored<'a> {
    pub(super) word: u64,
    pub(super) address: usize,
    borrow: PhantomData<&'a Writ>,
}

impl<'a> Stored<'a> {
    /// Meaningful only if the word points.
    #[inline(always)]
    pub(super) fn target(self) -> usize {
        self.address.wrapping_add((self.word & DISTANCE).wrapping_sub(BIAS) as usize)
    }

    /// The word in the shared node that this points at, or else this.
    #[inline(always)]
    pub(super) fn resolved(self) -> Stored<'a> {
        if form(self.word) != SHARED {
            return self;
        }
        std::hint::cold_path();
        let address = self.target() + SHARED_HEADER;
        // SAFETY: a node is one word, behind its header.
        Stored { word: unsafe { *at(address) }, address, ..self }
    }

    #[inline(always)]
    fn str(self) -> Option<&'a str> {
        // SAFETY: the form says where the text is, and it is UTF-8.
        unsafe {
            match form(self.word) {
                TEXT => Some(text_in(pointer(self.target()))),
                form @ SHORT_TEXT..=LAST_SHORT_TEXT => {
                    Some(str::from_utf8_unchecked(slice_at(self.address, usize::from(form - SHORT_TEXT))))
                }
                _ => None,
            }
        }
    }

    #[inline(always)]
    fn array(self) -> Option<Array<'a>> {
        let list = || {
            // SAFETY: it is called for the forms that point at a list.
            let list = unsafe { List::<u8>::in_block(pointer(self.target())) };
            Array { first: list.element(0).addr(), len: list.count(), ..Array::EMPTY }
        };
        match form(self.word) {
            ARRAY => Some(list()),
            form @ PACKED..=LAST_PACKED => {
                let (index, flat) = (form - PACKED, list());
                let (stride, code) = (Element::ALL[usize::from(index)].size() as u16, u32::from(index) + 1);
                Some(match detail(self.word) {
                    detail @ (0 | DECLARED) => Array { stride, code, declared: detail == DECLARED, ..flat },
                    width => Array {
                        len: flat.len / usize::from(width),
                        stride: stride * u16::from(width),
                        code: code | u32::from(width) << WIDTH_SHIFT,
                        ..flat
                    },
                })
            }
            EMPTY_ARRAY => Some(Array::EMPTY),
            _ => None,
        }
    }

    #[inline(always)]
    fn map(self) -> Option<Map<'a>> {
        let node = self.target();
        // SAFETY: the form says what the node is. A record is the `Ref` to its keys, then as many values.
        unsafe {
            match form(self.word) {
                form @ RECORD..=LAST_RECORD => Some(Map {
                    keys: Ref::addr(at::<Ref<[String; 1]>>(node)),
                    values: slice_at(node + size_of::<Writ>(), usize::from(form - RECORD) + 1),
                    index: None,
                }),
                TABLE => Some(Map::indexed(&at::<Table>(node).keys, &at::<Table>(node).values)),
                DICTIONARY => {
                    Some(Map::indexed(&at::<Dictionary>(node).keys, &at::<Dictionary>(node).values))
                }
                EMPTY_MAP => Some(Map::EMPTY),
                _ => None,
            }
        }
    }

    #[inline(always)]
    fn kind(self) -> Kind<'a> {
        if is_float(self.word) {
            return Kind::Float(to_float(self.word));
        }
        // SAFETY: the form says what the word points at.
        unsafe {
            match form(self.word) {
                NULL => Kind::Null,
                FALSE | TRUE => Kind::Bool(form(self.word) == TRUE),
                SMALL_INT => Kind::Int(to_int(self.word)),
                SINGLE => Kind::Float(to_single(self.word)),
                SHORT_TEXT..=LAST_SHORT_TEXT | TEXT => self.str().map_or(Kind::Absent, Kind::Str),
                RECORD..=LAST_RECORD | TABLE | DICTIONARY | EMPTY_MAP => {
                    self.map().map_or(Kind::Absent, Kind::Map)
                }
                ARRAY | PACKED..=LAST_PACKED | EMPTY_ARRAY => self.array().map_or(Kind::Absent, Kind::Array),
                INT => Kind::Int(*at(self.target())),
                UINT => Kind::from_u64(*at(self.target())),
                FLOAT => Kind::Float(*at(self.target())),
                DECIMAL => Kind::Decimal(text_in(pointer(self.target()))),
                BYTES => {
                    let list = List::<u8>::in_block(pointer(self.target()));
                    Kind::Bytes(slice_at(list.element(0).addr(), list.count()))
                }
                _ => Kind::Absent,
            }
        }
    }
}

impl Value {
    /// What indexing gives where there is nothing.
    #[inline]
    pub fn absent() -> &'static Value {
        // SAFETY: the word is static, and does not point.
        unsafe { value_at(ptr::from_ref(&NO_WORD).expose_provenance(), WORD) }
    }

    #[inline(always)]
    fn parts(&self) -> (usize, u32) {
        (ptr::from_ref(self).addr(), self.0.len() as u32)
    }

    /// Its word, unless it is part of a packed array.
    #[inline(always)]
    pub(super) fn stored(&self) -> Option<Stored<'_>> {
        let (address, code) = self.parts();
        // SAFETY: the code says that a word lies there.
        (code == WORD).then(|| Stored { word: unsafe { *at(address) }, address, borrow: PhantomData })
    }

    #[inline(always)]
    fn row(&self) -> Option<Array<'_>> {
        let (first, code) = self.parts();
        let len = Some((code >> WIDTH_SHIFT) as usize).filter(|&width| width != 0)?;
        let stride = element_of(code)?.size() as u16;
        Some(Array { first, len, stride, code: code & ELEMENT_BITS, ..Array::EMPTY })
    }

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
    #[inline(always)]
    pub fn kind(&self) -> Kind<'_> {
        if let Some(stored) = self.stored() {
            return stored.resolved().kind();
        }
        let (address, code) = self.parts();
        // SAFETY: the code says what lies there.
        unsafe {
            match Element::ALL.get(code as usize - 1) {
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
                None => self.row().map_or(Kind::Absent, Kind::Array),
            }
        }
    }

    /// The text, if it is a string.
    #[inline]
    pub fn as_str(&self) -> Option<&str> {
        self.stored()?.resolved().str()
    }

    /// The array, if it is one.
    #[inline(always)]
    pub fn as_array(&self) -> Option<Array<'_>> {
        self.stored().map_or_else(|| self.row(), |stored| stored.resolved().array())
    }

    /// The map, if it is one.
    #[inline(always)]
    pub fn as_map(&self) -> Option<Map<'_>> {
        self.stored()?.resolved().map()
    }

    /// If the value is a shared node, a number that identifies the node until the document is next compacted or
    /// opened. Every cycle passes through such a node, so this is the key for a visited set.
    #[inline(always)]
    pub fn shared_id(&self) -> Option<usize> {
        self.stored().filter(|stored| form(stored.word) == SHARED).map(Stored::target)
    }

    /// The same for two values only if they are the same in memory.
    pub(crate) fn identity(&self) -> (usize, u32) {
        self.stored().map_or(self.parts(), |stored| (stored.resolved().address, WORD))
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
    /// From here on, `stride` bytes apart, lie `len` of what `code` says.
    first: usize,
    len: usize,
    code: u32,
    stride: u16,
    declared: bool,
    borrow: PhantomData<&'a Writ>,
}

impl<'a> Array<'a> {
    const EMPTY: Array<'a> =
        Array { first: 8, len: 0, code: WORD, stride: 8, declared: false, borrow: PhantomData };

    /// The number of elements.
    #[inline(always)]
    pub fn len(self) -> usize {
        self.len
    }

    /// The element at `index`.
    #[inline(always)]
    pub fn get(self, index: usize) -> Option<&'a Value> {
        // SAFETY: the index is in range.
        (index < self.len)
            .then(|| unsafe { value_at(self.first + index * usize::from(self.stride), self.code) })
    }

    /// Whether there are no elements.
    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.len == 0
    }

    /// The type of its numbers, if it is packed or a matrix.
    #[inline]
    pub fn element(self) -> Option<Element> {
        element_of(self.code)
    }

    /// Whether the type of its numbers was asked for, as by `<i32>[1, 2]`, and so is kept by edits and in text.
    #[inline]
    pub fn is_typed(self) -> bool {
        self.declared
    }

    /// The width of its rows if it is a matrix, or 0.
    pub(crate) fn width(self) -> usize {
        (self.code >> WIDTH_SHIFT) as usize
    }

    /// Its numbers, row after row, if they are stored as `T`.
    #[inline]
    pub(crate) fn numbers<T: Number>(self) -> Option<&'a [T]> {
        let stored =
            self.element().map(|element| if element == Element::Mixed { Element::F64 } else { element });
        // SAFETY: `Number` is sealed, and its element is the type itself.
        (stored == Some(T::ELEMENT)).then(|| unsafe { slice_at(self.first, self.len * self.width().max(1)) })
    }

    /// The type and bytes of its numbers, if it is packed or a matrix.
    pub(crate) fn packed(self) -> Option<(Element, &'a [u8])> {
        // SAFETY: these are the bytes of plain numbers.
        self.element()
            .map(|element| (element, unsafe { slice_at(self.first, self.len * usize::from(self.stride)) }))
    }
}

/// A map of a document: string keys, in the order of insertion.
///
/// ```
/// let doc = zonal_writ::writ!({ b: 1, a: 2 });
/// assert_eq!(doc.as_map().unwrap().keys().collect::<Vec<_>>(), ["b", "a"]);
/// ```
#[derive(Clone, Copy)]
pub struct Map<'a> {
    /// Where there is no index, the address of as many strings as there are values.
    keys: usize,
    values: &'a [Writ],
    index: Option<&'a KeyIndex>,
}

impl<'a> Map<'a> {
    const EMPTY: Map<'a> = Map { keys: 8, values: &[], index: None };

    #[inline(always)]
    fn indexed(index: &'a KeyIndex, values: &'a [Writ]) -> Map<'a> {
        Map { values, index: Some(index), ..Map::EMPTY }
    }

    #[inline(always)]
    pub(crate) fn stored_values(self) -> &'a [Writ] {
        self.values
    }

    #[inline(always)]
    pub(crate) fn stored_keys(self) -> &'a [String] {
        let (first, len) = self.index.map_or((self.keys, self.values.len()), |index| {
            let address = |key: Option<&String>| key.map_or(8, |key| ptr::from_ref(key).addr());
            let (first, last) = (address(index.keys().next()), address(index.keys().next_back()));
            assert!(last.wrapping_sub(first) == index.len().saturating_sub(1) * size_of::<String>());
            (first, index.len())
        });
        // SAFETY: a record's keys are an array. The entries of an index are one vector, and with no values they
        // are just the keys, as was checked.
        unsafe { slice_at(first, len) }
    }

    /// The position of `key` in the order of insertion.
    #[inline(always)]
    pub fn position(self, key: &str) -> Option<usize> {
        if let Some(index) = self.index {
            return index.get_full(key).map(|(position, ..)| position);
        }
        // SAFETY: a string is one initialized word.
        let words = unsafe { slice_at::<u64>(self.keys, self.values.len()) };
        if key.len() < 8 {
            let inline = little_endian(key.as_bytes()) << 8 | (key.len() as u64) << 1 | 1;
            return words.iter().position(|&word| word == inline);
        }
        words
            .iter()
            .zip(self.stored_keys())
            .position(|(word, stored)| word & 1 == 0 && stored.as_str() == key)
    }
}
