//! Changing the order of a vector's elements. Those that hold pointers are sorted by reference, then moved once.

use core::any::{Any, TypeId};
use core::cmp::Ordering;

use crate::raw::{Ranked, little_endian};
use crate::{Discipline, Mut, String, Vec, Zoned};

impl<T: Zoned<D>, D: Discipline> Mut<'_, Vec<T, D>, D> {
    /// Moves the last `count` elements to the front.
    ///
    /// # Panics
    ///
    /// If `count` is greater than the length.
    #[track_caller]
    pub fn rotate_right(&mut self, count: usize) {
        assert!(count <= self.len(), "cannot rotate by {count} a vector of {}", self.len());
        self.rotate_left(self.len() - count);
    }

    /// Reverses the order of the elements.
    pub fn reverse(&mut self) {
        if let Some(elements) = self.pointer_free() {
            return elements.reverse();
        }
        let len = self.len();
        (0..len / 2).for_each(|index| self.swap(index, len - 1 - index));
    }

    /// Sorts the elements, keeping the order of equal ones.
    pub fn sort(&mut self)
    where
        T: Ord,
    {
        // Equal texts cannot be told apart.
        if is_string::<T, D>() { self.sort_unstable() } else { self.sort_by(T::cmp) }
    }

    /// Sorts the elements by a key, keeping the order of equal ones.
    pub fn sort_by_key<K: Ord>(&mut self, key: impl FnMut(&T) -> K) {
        match self.pointer_free() {
            Some(elements) => elements.sort_by_key(key),
            None => self.reorder(key, |ranked| ranked.sort_by(|a, b| a.key.cmp(&b.key))),
        }
    }

    /// Sorts the elements with a comparison, keeping the order of equal ones.
    pub fn sort_by(&mut self, mut compare: impl FnMut(&T, &T) -> Ordering) {
        match self.pointer_free() {
            Some(elements) => elements.sort_by(compare),
            None => self.reorder(|_| (), |ranked| ranked.sort_by(|a, b| compare(a.element(), b.element()))),
        }
    }

    /// Sorts the elements, and may reorder equal ones.
    pub fn sort_unstable(&mut self)
    where
        T: Ord,
    {
        if !is_string::<T, D>() {
            self.sort_unstable_by(T::cmp);
        } else if !self.is_sorted() {
            self.reorder(|_| 0, |texts| sort_texts::<T, D>(texts, 0));
        }
    }

    /// Sorts the elements by a key, and may reorder equal ones.
    pub fn sort_unstable_by_key<K: Ord>(&mut self, key: impl FnMut(&T) -> K) {
        match self.pointer_free() {
            Some(elements) => elements.sort_unstable_by_key(key),
            None => self.reorder(key, |ranked| ranked.sort_unstable_by(|a, b| a.key.cmp(&b.key))),
        }
    }

    /// Sorts the elements with a comparison, and may reorder equal ones.
    pub fn sort_unstable_by(&mut self, mut compare: impl FnMut(&T, &T) -> Ordering) {
        match self.pointer_free() {
            Some(elements) => elements.sort_unstable_by(compare),
            None => self
                .reorder(|_| (), |ranked| ranked.sort_unstable_by(|a, b| compare(a.element(), b.element()))),
        }
    }
}

/// Whether the elements are strings, which have a faster sort of their own. It is known at compile time.
#[inline]
fn is_string<T: Any, D: Discipline>() -> bool {
    TypeId::of::<T>() == TypeId::of::<String<D>>()
}

#[inline]
fn text_of<D: Discipline>(element: &impl Any) -> &str {
    <dyn Any>::downcast_ref::<String<D>>(element).expect("only strings are sorted as texts")
}

/// How many bytes of a text one key holds.
const CHUNK: usize = 7;

/// Texts that agree in more bytes than this are compared whole, which bounds the recursion.
const MOST_CHUNKED: usize = 16 * CHUNK;

/// A number that orders texts by their bytes from `start` on. Its low byte is above [`CHUNK`] if more follow.
#[inline(always)]
fn chunk(text: &str, start: usize) -> u64 {
    let rest = &text.as_bytes()[start..];
    match rest.first_chunk() {
        Some(&bytes) => u64::from_be_bytes(bytes) | 0xff,
        None => little_endian(rest).swap_bytes() | rest.len() as u64,
    }
}

/// Sorts texts that agree before `start`, a chunk at a time: numbers compare without a branch or a cache miss.
fn sort_texts<T: Zoned<D>, D: Discipline>(texts: &mut [Ranked<'_, u64, T>], start: usize) {
    if start > MOST_CHUNKED {
        return texts.sort_unstable_by_key(|text| text_of::<D>(text.element()));
    }
    texts.iter_mut().for_each(|text| text.key = chunk(text_of::<D>(text.element()), start));
    texts.sort_unstable_by_key(|text| text.key);
    for tied in texts.chunk_by_mut(|a, b| a.key == b.key) {
        if tied.len() > 1 && usize::from(tied[0].key as u8) > CHUNK {
            sort_texts::<T, D>(tied, start + CHUNK);
        }
    }
}
