//! Moving many elements of a vector at once. No user code runs while they are half moved.

use alloc::vec::Vec as StdVec;
use core::mem::{MaybeUninit, needs_drop};
use core::ops::Range;
use core::{ptr, slice};

use super::list::{List, Vec};
use super::list_edit::move_elements;
use super::list_room::Resizing;
use crate::PlaceError;
use crate::raw::{Access, Discipline, Empty, InScope, Mut, Own, Scope, Spot, Taken, Zoned, relocate};

/// Moves the elements of `source` in `range` to `target`, where they are inserted before the one `at`.
///
/// # Safety
///
/// They are two different vectors of the zone of `scope`, and may be written.
#[inline]
pub(super) unsafe fn transfer<T: Zoned<D>, D: Discipline>(
    scope: &Scope<'_, D>,
    source: List<T>,
    range: Range<usize>,
    target: List<T>,
    at: usize,
) {
    if range.is_empty() {
        return;
    }
    let count = range.len();
    assert!(range.end <= source.len && at <= target.len && count <= target.capacity() - target.len);
    // SAFETY: the elements exist and fit, so both vectors have a block. Each then lies in exactly one counted spot.
    unsafe {
        let (shortened, lengthened) = (range.start..source.len - count, at..target.len + count);
        let Resizing { list: source, .. } = &mut Resizing::begin(source, scope, shortened);
        let Resizing { list: target, .. } = &mut Resizing::begin(target, scope, lengthened);
        move_elements::<T, D>(target.element(at), target.element(at + count), target.len - at);
        move_elements::<T, D>(source.element(range.start), target.element(at), count);
        move_elements::<T, D>(source.element(range.end), source.element(range.start), source.len - range.end);
        source.len -= count;
        target.len += count;
    }
}

/// An element with a key to sort it by. It cannot be made or copied, so a slice of them stays a permutation.
pub(crate) struct Ranked<'a, K, T> {
    pub(crate) key: K,
    element: &'a T,
}

impl<'a, K, T> Ranked<'a, K, T> {
    #[inline(always)]
    pub(crate) fn element(&self) -> &'a T {
        self.element
    }
}

impl<'z, T: Zoned<D>, D: Discipline> Mut<'z, Vec<T, D>, D> {
    /// Removes the elements in `range`, and returns them.
    #[track_caller]
    pub(crate) fn take_range(&mut self, range: Range<usize>) -> StdVec<Taken<'z, T, D>> {
        let (list, count) = (self.list(), self.as_slice()[range.clone()].len());
        let mut taken = StdVec::with_capacity(count);
        if count != 0 {
            let len = list.len;
            // SAFETY: the elements exist. They are not counted while they move, so a panic could only leak them.
            unsafe {
                let Resizing { list, .. } =
                    &mut Resizing::begin(list, self.scope(), range.start..len - count);
                list.len = range.start;
                taken.extend(range.clone().map(|index| T::Access::taken(Own::read(list.element(index)))));
                move_elements::<T, D>(list.element(range.end), list.element(range.start), len - range.end);
                list.len = len - count;
            }
        }
        taken
    }

    /// Like [`split_off`](Self::split_off), but returns an error if it cannot allocate, and then leaves the vector
    /// as it was.
    #[track_caller]
    pub fn try_split_off(&mut self, index: usize) -> Result<Own<'z, Vec<T, D>, D>, PlaceError> {
        assert!(index <= self.len(), "cannot split at {index} a vector of {}", self.len());
        let mut rest = self.scope().try_own::<Vec<T, D>>(Empty)?;
        let target = rest.try_open(self)?;
        target.try_reserve(self.len() - index)?;
        // SAFETY: the new vector is another of this zone.
        unsafe { transfer::<T, D>(self.scope(), self.list(), index..self.len(), target.list(), 0) };
        Ok(rest)
    }

    /// Like [`append`](Self::append), but returns an error instead of panicking, and then leaves both vectors as
    /// they were.
    pub fn try_append(&mut self, other: &mut Own<'z, Vec<T, D>, D>) -> Result<(), PlaceError> {
        let source = other.try_open(self)?.list();
        let all = 0..source.len;
        self.try_reserve(source.len)?;
        // SAFETY: both are borrowed exclusively, and the brand shows that they are of one zone.
        unsafe { transfer::<T, D>(self.scope(), source, all, self.list(), self.len()) };
        Ok(())
    }

    /// Moves the first `count` elements to the end.
    ///
    /// # Panics
    ///
    /// If `count` is greater than the length.
    #[track_caller]
    pub fn rotate_left(&mut self, count: usize) {
        assert!(count <= self.len(), "cannot rotate by {count} a vector of {}", self.len());
        let list = self.open_range(0..self.len());
        let rest = list.len - count;
        // SAFETY: the two runs change places, and their pointers are lowered again for where they went.
        unsafe {
            slice::from_raw_parts_mut(list.element(0).cast::<MaybeUninit<T>>(), list.len).rotate_left(count);
            relocate::<T, D>(Spot::at(list.element(0)), list.element(count).addr(), rest);
            relocate::<T, D>(Spot::at(list.element(rest)), list.element(0).addr(), count);
        }
    }

    /// Keeps the elements that are marked. Callbacks decide first, so that none sees the vector half changed,
    /// and one that panics leaves it as it was.
    #[inline]
    pub(crate) fn retain_marked(&mut self, marks: &[bool]) {
        let list = self.list();
        assert!(marks.len() == list.len);
        let Some(mut kept) = marks.iter().position(|&is_kept| !is_kept) else { return };
        // SAFETY: `kept <= index < len`. Each element is moved to the gap or dropped, and the gap is then cut off.
        unsafe {
            let Resizing { list, .. } = &mut Resizing::begin(list, self.scope(), kept..marks.len());
            for (index, &is_kept) in (kept..).zip(&marks[kept..]) {
                // Moving a small element in vain costs less than a branch on its mark.
                if is_kept || (size_of::<T>() <= 16 && !needs_drop::<T>()) {
                    move_elements::<T, D>(list.element(index), list.element(kept), 1);
                } else {
                    list.element(index).cast::<T>().drop_in_place();
                }
                kept += usize::from(is_kept);
            }
            list.len = kept;
        }
    }

    /// Lets `arrange` order the elements with their keys, then moves the elements to match.
    pub(crate) fn reorder<K>(
        &mut self,
        mut key: impl FnMut(&T) -> K,
        arrange: impl FnOnce(&mut [Ranked<'_, K, T>]),
    ) {
        let mut ranked: StdVec<_> =
            self.iter().map(|element| Ranked { key: key(element), element }).collect();
        arrange(&mut ranked);
        let sources: StdVec<*const T> =
            ranked.into_iter().map(|ranked| ptr::from_ref(ranked.element)).collect();
        if sources.is_sorted() {
            return;
        }
        // Loads that do not wait for each other make this faster than following the permutation's cycles.
        let (list, mut aside) =
            (self.open_range(0..sources.len()), StdVec::<T>::with_capacity(sources.len()));
        // SAFETY: each element is copied aside once, lowered for its new spot, and copied there. `aside` stays empty.
        unsafe {
            for (index, source) in sources.into_iter().enumerate() {
                let at = aside.as_mut_ptr().add(index);
                at.copy_from_nonoverlapping(source, 1);
                relocate::<T, D>(
                    Spot { at: at.cast(), anchor: list.element(index).addr() },
                    source.addr(),
                    1,
                );
            }
            list.element(0).cast::<T>().copy_from_nonoverlapping(aside.as_ptr(), list.len);
        }
    }
}
