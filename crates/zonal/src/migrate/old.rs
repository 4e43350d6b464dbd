//! Reads the old values, which reflection has checked.

use super::operations::{Absence, Storage};
use crate::reflect::{Reflection, Value, checked};
use crate::schema::TypeIndex;

/// An old value: in the image that is migrated, or in that of a default or of a conversion's results.
#[derive(Clone, Copy)]
pub(super) struct Old<'a> {
    pub(super) image: &'a Reflection<'a>,
    /// Where it starts; with a tail, that is after the tail's length.
    pub(super) at: usize,
    pub(super) tail: usize,
    /// What its word holds besides the pointer, if it is part of a tagged one.
    pub(super) tag: u64,
}

impl<'a> From<Value<'a>> for Old<'a> {
    fn from(value: Value<'a>) -> Old<'a> {
        Old { image: value.image, at: value.at, tail: value.tail, tag: value.tag() }
    }
}

impl<'a> Old<'a> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn offset(self, bytes: usize) -> Old<'a> {
        Old { at: self.at + bytes, ..self }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn number(self, size: usize) -> u64 {
        checked(self.image.body.number(self.at, size))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn word(self) -> u64 {
        checked(self.image.body.word(self.at)).wrapping_sub(self.tag)
    }

    /// The block that its word points at.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn target(self) -> Option<usize> {
        self.image.body.follow(self.word(), self.at)
    }

    /// The same value, under another borrow of its image.
    pub(super) fn within<'b>(self, image: &'b Reflection<'b>) -> Old<'b> {
        Old { image, at: self.at, tail: self.tail, tag: self.tag }
    }

    pub(super) fn object(self, ty: TypeIndex, object: usize) -> Old<'a> {
        Value::object(self.image, ty, object).into()
    }

    pub(super) fn unboxed(self, ty: TypeIndex) -> Old<'a> {
        self.object(ty, checked(self.target()))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn unwrapped(self, absence: Absence) -> Option<Old<'a>> {
        match absence {
            Absence::Never => Some(self),
            Absence::ZeroWord => (self.word() != 0).then_some(self),
            Absence::Tag(offset) => (self.number(1) != 0).then(|| self.offset(offset)),
        }
    }

    pub(super) fn text(self, storage: Storage) -> &'a [u8] {
        let body = self.image.body;
        if storage == Storage::Tail {
            &body.bytes[self.at..][..self.tail]
        } else {
            checked(body.text(self.word(), self.at))
        }
    }

    /// The first element, and how many there are.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn elements(self, storage: Storage) -> (Old<'a>, usize) {
        let (at, len) = match storage {
            Storage::Block => checked(self.image.body.list(self.word(), self.at)),
            Storage::Tail => (self.at, self.tail),
            Storage::Array(len) => (self.at, len),
        };
        (Old { at, tag: 0, ..self }, len)
    }
}
