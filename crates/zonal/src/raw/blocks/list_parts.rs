//! Reading all of a vector while writing a few of its elements, so that a transaction keeps only those.

use core::ops::{Deref, Range};
use core::slice;

use super::list::{List, Vec};
use crate::raw::{Discipline, Mut, Zoned};

/// A vector of `Copy` elements that keeps its length while this lasts, so that its header is read only once.
pub(crate) struct Parts<'a, 'z, T: Zoned<D>, D: Discipline> {
    vector: &'a mut Mut<'z, Vec<T, D>, D>,
    list: List<T>,
}

impl<'a, 'z, T: Zoned<D> + Copy, D: Discipline> Parts<'a, 'z, T, D> {
    #[inline(always)]
    pub(crate) fn of(vector: &'a mut Mut<'z, Vec<T, D>, D>) -> Self {
        assert!(!T::POINTERS, "a `Copy` type holds no pointer");
        Parts { list: vector.list(), vector }
    }

    /// Opens the elements in `range` for writing.
    ///
    /// # Panics
    ///
    /// If there are no such elements.
    #[inline(always)]
    pub(crate) fn open(&mut self, range: Range<usize>) -> &mut [T] {
        let len = self[range.clone()].len();
        // SAFETY: these are elements of the vector, which is borrowed exclusively, and they hold no pointer.
        unsafe {
            self.vector.open_elements(&self.list, range.clone());
            slice::from_raw_parts_mut(self.list.element(range.start).cast(), len)
        }
    }
}

impl<T: Zoned<D>, D: Discipline> Deref for Parts<'_, '_, T, D> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        // SAFETY: the vector is borrowed, so this is still its list. With no block the address is aligned and not null.
        unsafe { slice::from_raw_parts(self.list.element(0).cast(), self.list.len) }
    }
}
