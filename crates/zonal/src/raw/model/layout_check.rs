//! Compares the layout that the compiler gave a type with the one that `#[zoned]` assumes. It runs in a constant, so a
//! panic here is a compile error.
//!
//! The assumed layout is C's: each field follows the one before at the next multiple of its alignment, and an enum's
//! variant starts with its tag. `offset_of!` cannot look into an enum or at a tail. So the generated code matches on a
//! value of which only the tag is written, and reports where the pattern finds each field. No field is ever read.

use core::mem::{Discriminant, discriminant};

/// Panics unless an assumption holds.
macro_rules! assume {
    ($fact:expr, $what:literal) => {
        assert!(
            $fact,
            concat!(
                "`#[zoned]` fixed this type's layout, but another attribute changed ",
                $what,
                ": put that attribute above `#[zoned]`"
            )
        )
    };
}

/// Where a field lies in the value, and the room that its assumed type takes.
pub struct Found {
    at: *const u8,
    size: usize,
    align: usize,
}

impl Found {
    /// A field of the type `F`. A reference to any other type does not coerce to this pointer, as it might to `&F`.
    pub const fn field<F>(field: *const F) -> Found {
        Found { at: field.cast(), size: size_of::<F>(), align: align_of::<F>() }
    }

    /// An empty tail of elements.
    pub const fn elements<E>(tail: *const [E]) -> Found {
        Found { at: tail.cast(), size: 0, align: align_of::<E>() }
    }

    /// An empty tail of text.
    pub const fn text(tail: *const str) -> Found {
        Found { at: tail.cast(), size: 0, align: 1 }
    }
}

/// The check of one type.
///
/// Its unsafe methods are only for constants, where the compiler refuses any access out of bounds or to bytes that were
/// not written. They require that `value` points to room for a `T`, which outlives the references that they return.
pub struct LayoutCheck<T: ?Sized> {
    value: *mut T,
    tag_size: usize,
    /// How many variants have passed.
    passed: usize,
    /// The greatest end and alignment of their fields.
    end: usize,
    align: usize,
}

#[expect(clippy::missing_safety_doc, reason = "stated once, on the type")]
impl<T: ?Sized> LayoutCheck<T> {
    /// Starts a check, which will use the room at `value`.
    pub const fn new(value: *mut T) -> Self {
        LayoutCheck { value, tag_size: 0, passed: 0, end: 0, align: 1 }
    }

    /// A struct, to be matched on.
    pub const unsafe fn record<'a>(&self) -> &'a T {
        // SAFETY: the room is large enough and outlives the reference, through which nothing is read.
        unsafe { &*self.value }
    }

    /// An enum with the next of `tags`, to be matched on.
    pub const unsafe fn next_variant<'a, Tag: Copy>(&mut self, tags: &[Tag]) -> Option<&'a T>
    where
        T: Sized,
    {
        if self.passed == tags.len() {
            return None;
        }
        let fits = size_of::<T>() >= size_of::<Tag>() && align_of::<T>() >= align_of::<Tag>();
        assume!(fits && size_of::<Discriminant<T>>() == size_of::<Tag>(), "the type of its tag");
        (self.tag_size, self.align) = (size_of::<Tag>(), greater(self.align, align_of::<Tag>()));
        // SAFETY: the room fits a tag, as just asserted, and only that is read through the reference.
        let value = unsafe {
            self.value.cast::<Tag>().write(tags[self.passed]);
            self.record()
        };
        // This fails if no variant has the tag. A `match` need not read the tag of an enum with one variant.
        discriminant(value);
        Some(value)
    }

    /// Takes the fields that were found in the variant which is assumed to be the one at `index`.
    pub const unsafe fn fields(&mut self, index: usize, mut fields: &[Found]) {
        assume!(index == self.passed, "a variant's tag");
        let mut end = self.tag_size;
        while let [field, rest @ ..] = fields {
            let start = end.next_multiple_of(field.align);
            // SAFETY: the field was found within the value.
            assume!(unsafe { field.at.offset_from(self.value.cast()) } == start as isize, "a field's offset");
            (end, self.align, fields) = (start + field.size, greater(self.align, field.align), rest);
        }
        (self.end, self.passed) = (greater(self.end, end), index + 1);
    }

    /// Ends the check, once every variant has passed.
    pub const unsafe fn finish(&self) {
        // SAFETY: only the layout is taken from the reference.
        let value = unsafe { self.record() };
        assume!(align_of_val(value) == self.align, "its alignment");
        assume!(size_of_val(value) == self.end.next_multiple_of(self.align), "its size");
    }
}

const fn greater(a: usize, b: usize) -> usize {
    if a > b { a } else { b }
}
