//! Frees what a place has made, if it fails or panics before its value is whole. Only [`Heap`](crate::Heap) has
//! anything to free, so under other disciplines these guards compile to nothing.

use core::marker::PhantomData;
use core::ptr::{self, NonNull};

use crate::raw::Discipline;

/// Drops some consecutive values, unless it is forgotten.
pub struct Finished<T> {
    pub(crate) first: *mut T,
    /// This many are valid, and nothing else owns them.
    pub(crate) len: usize,
}

impl<T> Drop for Finished<T> {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: `len` counts only values that are valid and have no other owner.
        unsafe { ptr::slice_from_raw_parts_mut(self.first, self.len).drop_in_place() }
    }
}

/// Frees a block, unless it is forgotten.
pub(crate) struct Unlinked<D: Discipline>(*mut u8, PhantomData<D>);

impl<D: Discipline> Unlinked<D> {
    /// # Safety
    ///
    /// When this is dropped, `block` is null, or a live block that is never used again.
    #[inline(always)]
    pub(crate) unsafe fn new(block: *mut u8) -> Self {
        Unlinked(block, PhantomData)
    }
}

impl<D: Discipline> Drop for Unlinked<D> {
    #[inline(always)]
    fn drop(&mut self) {
        if let Some(block) = NonNull::new(self.0) {
            // SAFETY: the block is not null, so it is live, and nothing uses it after this drop.
            unsafe { D::free(block) }
        }
    }
}
