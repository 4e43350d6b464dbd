//! Building a zone that is already the body of its image.
//!
//! Places allocate in the order in which packing would. So a zone made by one place, in one segment, needs no
//! packing, provided that its padding is zero and nothing else was allocated. A zone is marked *in order* while its
//! root is built; whoever takes the [`Scope`] from a slot, and every edit, removes the mark.

use core::convert::Infallible;

use crate::format::schema::{Schema, Shape};
use crate::raw::{Discipline, RECURSION_LIMIT, Region, Scope, Visitor, Zoned};

impl<D: Discipline> Scope<'_, D> {
    #[inline(always)]
    pub(crate) fn leave_order(&self) {
        // SAFETY: nothing else borrows the state.
        unsafe { (*self.state()).in_order = false };
    }

    /// Zeroes the padding of a value that was just written, if the zone is in order.
    ///
    /// # Safety
    ///
    /// The inline bytes at `at` are those of a `T`, and writable.
    #[inline(always)]
    pub(crate) unsafe fn clear_padding<T: Zoned<D> + ?Sized>(&self, at: *mut u8) {
        // SAFETY: nothing else borrows the state. This visitor follows no pointer, so it needs only the inline bytes.
        unsafe {
            if T::PADDED && (*self.state()).in_order {
                let Ok(()) = T::walk(at, &mut Scrubber);
            }
        }
    }
}

struct Scrubber;

impl<D: Discipline> Visitor<D> for Scrubber {
    type Stop = Infallible;
    const CLEARS_PADDING: bool = true;

    super::every_word_alike!(|_, _, _| Ok(()));

    #[inline(always)]
    unsafe fn padding(&mut self, at: *mut u8, len: usize) {
        // SAFETY: the value is writable.
        unsafe { at.write_bytes(0, len) };
    }
}

/// Whether every value of these types is placed in the order of its image: none is shared or placed by another
/// crate, and none nests so deep that a walk would set part of it aside.
pub(crate) fn is_placed_in_order(schema: &Schema) -> bool {
    let parts = |shape: &Shape| {
        (!matches!(shape, Shape::Ref(_) | Shape::Nested { .. } | Shape::Custom { .. })).then(|| shape.parts())
    };
    let mut level = alloc::collections::BTreeSet::from([0]);
    for _ in 0..RECURSION_LIMIT {
        let below: Option<alloc::vec::Vec<_>> =
            level.iter().map(|&ty| parts(&schema.types[ty].shape)).collect();
        let Some(below) = below else { return false };
        level = below.into_iter().flatten().collect();
    }
    level.is_empty()
}
