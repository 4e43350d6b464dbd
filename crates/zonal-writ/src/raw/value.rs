//! Reading. A `&Value` covers no bytes: its address is that of a word, or of a number or row in a packed array,
//! and the length of its `[()]` is a *code* that says which.
//!
//! Every `&'a Value`, [`Array<'a>`] and [`Map<'a>`] is made here from valid data that is unchanged during `'a`.

use std::hint::assert_unchecked;
use std::marker::PhantomData;
use std::ops::Deref;
use std::{ptr, slice};

use zonal::raw::{List, SHARED_HEADER, pointer, text_in};
use zonal::{Query, Ref, String};

use super::key::Sought;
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
    unsafe {
        assert_unchecked(address != 0);
        &*(ptr::slice_from_raw_parts(pointer(address).cast::<()>(), code as usize) as *const Value)
    }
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
    unsafe {
        assert_unchecked(address != 0);
        slice::from_raw_parts(pointer(address).cast(), len)
    }
}

#[inline(always)]
fn element_of(code: u32) -> Option<Element> {
    Element::ALL.get((code & ELEMENT_BITS).wrapping_sub(1) as usize).copied()
}

/// The size of the element in a code, from a table of nibbles that needs no load.
#[inline(always)]
fn element_size(code: u32) -> u16 {
    const SIZES: u64 = {
        let (mut sizes, mut index) = (0, 0);
        while index < Element::ALL.len() {
            sizes |= (Element::ALL[index].size() as u64) << (4 * (index + 1));
            index += 1;
        }
        sizes
    };
    (SIZES >> (4 * (code & ELEMENT_BITS))) as u16 & 15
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

    /// # Safety
    ///
    /// The word points at a record: the `Ref` to its keys, then as many values.
    #[inline(always)]
    unsafe fn record(self) -> Map<'a> {
        let (node, len) = (self.target(), usize::from(form(self.word) - RECORD) + 1);
        // SAFETY: by the contract.
        unsafe {
            Map {
                keys: Ref::addr(at::<Ref<[String; 1]>>(node)),
                values: slice_at(node + size_of::<Writ>(), len),
                index: None,
            }
        }
    }

    /// The commonest forms are tested one by one, which is faster than a jump through a table.
    #[inline(always)]
    fn common_kind(self) -> Option<Kind<'a>> {
        let form = form(self.word);
        // SAFETY: the form says what the word holds or points at, and text is UTF-8.
        unsafe {
            if form == TEXT {
                Some(Kind::Str(text_in(pointer(self.target()))))
            } else if (SHORT_TEXT..=LAST_SHORT_TEXT).contains(&form) {
                Some(Kind::Str(str::from_utf8_unchecked(slice_at(
                    self.address,
                    usize::from(form - SHORT_TEXT),
                ))))
            } else if form == SMALL_INT {
                Some(Kind::Int(to_int(self.word)))
            } else if (RECORD..=LAST_RECORD).contains(&form) {
                Some(Kind::Map(self.record()))
            } else {
                None
            }
        }
    }

    #[inline(always)]
    fn kind(mut self) -> Kind<'a> {
        loop {
            if let Some(kind) = self.common_kind() {
                return kind;
            } else if form(self.word) != SHARED {
                return self.other_kind();
            }
            self = self.resolved();
        }
    }

    #[inline(always)]
    fn other_kind(self) -> Kind<'a> {
        let (word, node) = (self.word, self.target());
        // SAFETY: the form says what the word holds or points at.
        unsafe {
            match form(word) {
                NULL => Kind::Null,
                FALSE | TRUE => Kind::Bool(form(word) == TRUE),
                SINGLE => Kind::Float(to_single(word)),
                0x80.. => Kind::Float(to_float(word)),
                INT => Kind::Int(*at(node)),
                UINT => Kind::from_u64(*at(node)),
                FLOAT => Kind::Float(*at(node)),
                DECIMAL => Kind::Decimal(text_in(pointer(node))),
                BYTES => Kind::Bytes(slice_at(self.list().first, self.list().len)),
                EMPTY_ARRAY => Kind::Array(Array::EMPTY),
                ARRAY => Kind::Array(self.list()),
                PACKED..=LAST_PACKED => Kind::Array(self.list().packed_as(word)),
                EMPTY_MAP => Kind::Map(Map::EMPTY),
                TABLE => Kind::Map(at::<Table>(node).as_map()),
                DICTIONARY => Kind::Map(at::<Dictionary>(node).as_map()),
                _ => Kind::Absent,
            }
        }
    }

    /// The list as if it held words.
    ///
    /// # Safety
    ///
    /// The word points at a list, and the result is read only as what that holds.
    #[inline(always)]
    unsafe fn list(self) -> Array<'a> {
        // SAFETY: by the contract.
        let list = unsafe { List::<u8>::in_block(pointer(self.target())) };
        Array { first: list.element(0).addr(), len: list.count(), ..Array::EMPTY }
    }

    #[inline(always)]
    fn array(self) -> Option<Array<'a>> {
        // SAFETY: the form says what the list holds.
        unsafe {
            match form(self.word) {
                ARRAY => Some(self.list()),
                PACKED..=LAST_PACKED => Some(self.list().packed_as(self.word)),
                form => (form == EMPTY_ARRAY).then_some(Array::EMPTY),
            }
        }
    }

    #[inline(always)]
    fn map(self) -> Option<Map<'a>> {
        let (node, form) = (self.target(), form(self.word));
        // SAFETY: the form says what the node is.
        unsafe {
            if (RECORD..=LAST_RECORD).contains(&form) {
                Some(self.record())
            } else if form == TABLE {
                Some(at::<Table>(node).as_map())
            } else if form == DICTIONARY {
                Some(at::<Dictionary>(node).as_map())
            } else {
                (form == EMPTY_MAP).then_some(Map::EMPTY)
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
        let (len, stride) = ((code >> WIDTH_SHIFT) as usize, element_size(code));
        (len != 0).then_some(Array { first, len, stride, code: code & ELEMENT_BITS, ..Array::EMPTY })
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
            return stored.kind();
        }
        if let Some(row) = self.row() {
            return Kind::Array(row);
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
                None => Kind::Absent,
            }
        }
    }

    /// The text, if it is a string.
    #[inline]
    pub fn as_str(&self) -> Option<&str> {
        if let Kind::Str(text) = self.stored()?.kind() { Some(text) } else { None }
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

    /// The value of `key` in a map. A record's search is inline, and the others are a call.
    #[inline(always)]
    pub(crate) fn value_of(&self, key: &str) -> Option<&Value> {
        #[inline(never)]
        fn in_any_map<'a>(map: &'a Value, key: &str) -> Option<&'a Value> {
            map.as_map()?.get(key)
        }
        let stored = self.stored()?;
        if !(RECORD..=LAST_RECORD).contains(&form(stored.word)) {
            return in_any_map(self, key);
        }
        // SAFETY: that is a record's form.
        unsafe { stored.record() }.get(key)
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

    /// The list that was counted as words, as the packed array that `word` says it is.
    #[inline(always)]
    fn packed_as(self, word: u64) -> Array<'a> {
        let code = u32::from(form(word) - PACKED) + 1;
        let stride = element_size(code);
        match detail(word) {
            detail @ (0 | DECLARED) => Array { stride, code, declared: detail == DECLARED, ..self },
            width => Array {
                len: self.len / usize::from(width),
                stride: stride * u16::from(width),
                code: code | u32::from(width) << WIDTH_SHIFT,
                ..self
            },
        }
    }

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

impl Table {
    #[inline(always)]
    fn as_map(&self) -> Map<'_> {
        Map { values: &self.values, index: Some(&self.keys), ..Map::EMPTY }
    }
}

impl Dictionary {
    #[inline(always)]
    fn as_map(&self) -> Map<'_> {
        Map { values: &self.values, index: Some(&self.keys), ..Map::EMPTY }
    }
}

impl<'a> Map<'a> {
    const EMPTY: Map<'a> = Map { keys: 8, values: &[], index: None };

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
        let key = Sought::new(key);
        match self.index {
            Some(index) => index.get_full(&key).map(|(position, ..)| position),
            None => self.stored_keys().iter().position(|stored| key.matches(stored)),
        }
    }
}
