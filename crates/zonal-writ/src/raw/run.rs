//! A *run* is values that lie side by side: words, packed numbers, the rows of a matrix, or dense slots. One type
//! covers them all, so that indexing and iterating need no branch on how an array is stored.

use std::marker::PhantomData;

use zonal::raw::List;

use super::stored::Stored;
use super::value::{SLOT, Value, WIDTH_SHIFT, WORD, Writ, element_in, list_at, slice_at, value_at};
use super::word::{ARRAY, FLAT, LAST_PACKED, PACKED, TYPED, detail, has_head};
use crate::number::{Element, Number};

/// The bits of a row's code that are the code of its numbers.
const NUMBER_CODE: u32 = (1 << WIDTH_SHIFT) - 1;

/// The size of the number in a code, from a table of nibbles that needs no load.
#[inline]
fn number_size(code: u32) -> u16 {
    const SIZES: u64 = {
        let (mut sizes, mut index) = (0, 0);
        while index < Element::ALL.len() {
            sizes |= (Element::ALL[index].size() as u64) << (4 * (index + 1));
            index += 1;
        }
        sizes
    };
    (SIZES >> (4 * (code & NUMBER_CODE))) as u16 & 15
}

/// Invariant: from `first` on, `stride` bytes apart, lie `len` of what `code` says, for all of `'a`.
#[derive(Clone, Copy)]
pub(crate) struct Run<'a> {
    first: usize,
    len: usize,
    code: u32,
    stride: u16,
    is_typed: bool,
    borrow: PhantomData<&'a Writ>,
}

impl<'a> Run<'a> {
    pub(crate) const EMPTY: Run<'a> =
        Run { first: 8, len: 0, code: WORD, stride: 8, is_typed: false, borrow: PhantomData };

    #[inline]
    pub(super) fn of_words(words: &'a [Writ]) -> Run<'a> {
        Run { first: words.as_ptr().addr(), len: words.len(), ..Run::EMPTY }
    }

    /// # Safety
    ///
    /// `len` slots of a sound dense block lie at `first` for all of `'a`.
    #[inline]
    pub(super) unsafe fn of_slots(first: usize, len: usize) -> Run<'a> {
        Run { first, len, code: SLOT, stride: 2, ..Run::EMPTY }
    }

    /// The numbers of a value that is a row of a matrix.
    #[inline]
    pub(super) fn of_row(value: &'a Value) -> Option<Run<'a>> {
        let (first, code) = value.address_and_code();
        let len = (code >> WIDTH_SHIFT) as usize;
        (len != 0).then(|| Run {
            first,
            len,
            code: code & NUMBER_CODE,
            stride: number_size(code),
            ..Run::EMPTY
        })
    }

    /// The elements of an array of words or of packed numbers.
    #[inline(always)]
    pub(super) fn of_array(stored: Stored<'a>) -> Option<Run<'a>> {
        if has_head(stored.word(), ARRAY, 0) {
            // SAFETY: that form points at a list of words.
            return Some(Run::of_words(unsafe { list_at(stored.target()) }));
        } else if !(PACKED..=LAST_PACKED).contains(&stored.form()) {
            return None;
        }
        // SAFETY: those forms point at a list, whose header does not depend on the type of its elements.
        let list = unsafe { List::<u8>::in_block(zonal::raw::pointer(stored.target())) };
        let code = u32::from(stored.form() - PACKED) + 1;
        let flat = Run {
            first: list.element(0).addr(),
            len: list.count(),
            code,
            stride: number_size(code),
            ..Run::EMPTY
        };
        Some(match detail(stored.word()) {
            detail @ (FLAT | TYPED) => Run { is_typed: detail == TYPED, ..flat },
            width => Run {
                len: flat.len / usize::from(width),
                stride: flat.stride * u16::from(width),
                code: code | u32::from(width) << WIDTH_SHIFT,
                ..flat
            },
        })
    }

    #[inline]
    pub(crate) fn len(self) -> usize {
        self.len
    }

    #[inline]
    pub(crate) fn get(self, index: usize) -> Option<&'a Value> {
        // SAFETY: the index is below `len`, so what the code says lies there.
        (index < self.len)
            .then(|| unsafe { value_at(self.first + index * usize::from(self.stride), self.code) })
    }

    /// The loop is a function of its own, so that a recursive walk saves registers only for its containers.
    #[inline(always)]
    pub(crate) fn fold<B>(self, all: B, add: impl FnMut(B, &'a Value) -> B) -> B {
        /// Takes the parts of a run one by one, which keeps them in registers.
        #[inline(never)]
        unsafe fn apart<'a, B>(
            first: usize,
            len: usize,
            code: u32,
            stride: usize,
            all: B,
            mut add: impl FnMut(B, &'a Value) -> B,
        ) -> B {
            // SAFETY: each index is below `len`, so what the code says lies there.
            (0..len).fold(all, |all, index| add(all, unsafe { value_at(first + index * stride, code) }))
        }
        if self.len == 0 {
            return all;
        }
        // SAFETY: these are the parts of a run that lives for `'a`.
        unsafe { apart(self.first, self.len, self.code, self.stride.into(), all, add) }
    }

    #[inline]
    pub(crate) fn without_first(self, count: usize) -> Run<'a> {
        let count = count.min(self.len);
        Run { first: self.first + count * usize::from(self.stride), len: self.len - count, ..self }
    }

    #[inline]
    pub(crate) fn truncated(self, len: usize) -> Run<'a> {
        Run { len: self.len.min(len), ..self }
    }

    #[inline]
    pub(super) fn is_dense(self) -> bool {
        self.code == SLOT
    }

    #[inline]
    pub(crate) fn element(self) -> Option<Element> {
        element_in(self.code & NUMBER_CODE)
    }

    #[inline]
    pub(crate) fn is_typed(self) -> bool {
        self.is_typed
    }

    /// The width of its rows if it is a matrix, or 0.
    #[inline]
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
        // SAFETY: numbers and rows fill their whole stride, with no padding.
        self.element()
            .map(|element| (element, unsafe { slice_at(self.first, self.len * usize::from(self.stride)) }))
    }
}

impl Value {
    /// The elements, if it is a row or its own word is that of an array of words or of packed numbers.
    #[inline(always)]
    pub(crate) fn as_run(&self) -> Option<Run<'_>> {
        match self.stored() {
            Some(stored) => Run::of_array(stored),
            None => Run::of_row(self),
        }
    }
}
