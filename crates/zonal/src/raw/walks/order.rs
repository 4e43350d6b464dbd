//! Building a zone that is already the body of its image.
//!
//! Places allocate in the order in which packing would. So a zone made by one place, in one segment, needs no
//! packing, provided that its padding is zero and nothing else was allocated. A zone is marked *in order* while its
//! root is built; whoever takes the [`Scope`] from a slot, and every edit, removes the mark. So does a value that
//! nests so deep that the [driver](super::driver) would set part of it aside.

use core::convert::Infallible;

use crate::format::checksums::CHUNK;
use crate::format::schema::{Schema, Shape};
use crate::raw::blocks::list::element_size;
use crate::raw::{Discipline, RECURSION_LIMIT, Region, Scope, Visitor, Zoned, block_size};

impl<D: Discipline> Scope<'_, D> {
    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn leave_order(&self) {
        // SAFETY: nothing else borrows the state.
        unsafe { (*self.state()).in_order = false };
    }

    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn is_in_order(&self) -> bool {
        // SAFETY: nothing else borrows the state.
        unsafe { (*self.state()).in_order }
    }

    /// Notes that a new block of `T`s is about to be filled. [`come_up`](Self::come_up) follows, unless that fails.
    #[inline(always)]
    pub(crate) fn go_down<T: Zoned<D> + ?Sized>(&self) {
        if T::POINTERS {
            // SAFETY: nothing else borrows the state.
            let state = unsafe { &mut *self.state() };
            state.depth = state.depth.wrapping_add(1);
            if state.depth > RECURSION_LIMIT {
                core::hint::cold_path();
                state.in_order = false;
            }
        }
    }

    #[inline(always)]
    pub(crate) fn come_up<T: Zoned<D> + ?Sized>(&self) {
        if T::POINTERS {
            // SAFETY: nothing else borrows the state.
            let state = unsafe { &mut *self.state() };
            state.depth = state.depth.wrapping_sub(1);
        }
    }

    /// Tells the allocator that the first `done` of the `len` elements from `first` on are whole, if the zone is in order.
    ///
    /// # Safety
    ///
    /// If it is, they are those of a list with no spare room, and they and all that they own have been written.
    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) unsafe fn finished<T>(&self, first: *mut u8, done: usize, len: usize) {
        let (first, size) = (first.addr(), size_of::<T>());
        // SAFETY: nothing else borrows the state. In order, each later block belongs to one of these elements, and all
        // padding has been cleared.
        unsafe {
            if self.is_in_order() {
                D::finished(&mut *self.context(), first..first + done * size, first + block_size(len * size));
            }
        }
    }

    /// Zeroes the padding of a value that was just written, if the zone is in order.
    ///
    /// # Safety
    ///
    /// The inline bytes at `at` are those of a `T`, and writable.
    #[inline(always)]
    pub(crate) unsafe fn clear_padding<T: Zoned<D> + ?Sized>(&self, at: *mut u8) {
        // SAFETY: this visitor follows no pointer, so it needs only the inline bytes.
        unsafe {
            if T::PADDED && self.is_in_order() {
                let Ok(()) = T::walk(at, &mut Scrubber);
            }
        }
    }
}

/// How many elements of a list are written between two calls of [`Scope::finished`].
pub(crate) const fn batch_len<T>() -> usize {
    CHUNK.div_ceil(element_size::<T>())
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

/// Whether values of these types can be placed in the order of their image: none is shared or placed by another crate.
pub(crate) fn is_placed_in_order(schema: &Schema) -> bool {
    !schema
        .types
        .iter()
        .any(|ty| matches!(ty.shape, Shape::Ref(_) | Shape::Nested { .. } | Shape::Custom { .. }))
}
