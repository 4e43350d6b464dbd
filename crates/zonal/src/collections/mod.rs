//! The containers' methods and std traits, in safe code on the few raw operations of each.

mod array;
pub mod btree;
mod comparisons;
mod entry;
pub(crate) mod key;
pub mod map;
mod map_methods;
mod nested;
mod on_heap;
mod option;
pub(crate) mod places;
mod pointers;
pub(crate) mod set;
mod set_methods;
mod shared_text;
mod sources;
mod std_copies;
mod string;
mod vec;

use alloc::vec::Vec as StdVec;
use core::ops::{Bound, Range, RangeBounds};

#[cfg(feature = "std")]
pub(crate) use sources::in_fixed_order;

use crate::error::or_panic;

/// An empty vector with room for `len` items, as working memory for `retain` and its like. A lack of memory is a panic,
/// as in `push`, where `collect` would abort.
#[inline]
#[track_caller]
fn scratch<T>(len: usize) -> StdVec<T> {
    let mut room = StdVec::new();
    or_panic(room.try_reserve_exact(len).map_err(Into::into));
    room
}

/// The items, in [`scratch`] memory.
#[inline]
#[track_caller]
fn collect_scratch<T>(items: impl ExactSizeIterator<Item = T>) -> StdVec<T> {
    let mut list = scratch(items.len());
    list.extend(items);
    list
}

/// The indices that `range` names in a container of `len`. The caller checks that they exist.
fn resolve(range: impl RangeBounds<usize>, len: usize) -> Range<usize> {
    let start = match range.start_bound() {
        Bound::Included(&start) => start,
        Bound::Excluded(&start) => start.saturating_add(1),
        Bound::Unbounded => 0,
    };
    let end = match range.end_bound() {
        Bound::Included(&end) => end.saturating_add(1),
        Bound::Excluded(&end) => end,
        Bound::Unbounded => len,
    };
    start..end
}

/// `Eq`, `Ord` and `Hash` for a container, as those of what it dereferences to.
macro_rules! as_target {
    ([$($generics:tt)*] $ty:ty, $target:ty) => {
        impl<$($generics)*> Eq for $ty where $target: Eq, Self: PartialEq {}

        #[allow(clippy::non_canonical_partial_ord_impl, reason = "the target need not be `Ord`")]
        impl<$($generics)*> PartialOrd for $ty where $target: PartialOrd, Self: PartialEq {
            #[inline]
            fn partial_cmp(&self, other: &Self) -> Option<core::cmp::Ordering> {
                <$target as PartialOrd>::partial_cmp(self, other)
            }
        }

        impl<$($generics)*> Ord for $ty where $target: Ord, Self: PartialEq {
            #[inline]
            fn cmp(&self, other: &Self) -> core::cmp::Ordering {
                <$target>::cmp(self, other)
            }
        }

        impl<$($generics)*> core::hash::Hash for $ty where $target: core::hash::Hash {
            #[inline]
            fn hash<H: core::hash::Hasher>(&self, state: &mut H) {
                <$target as core::hash::Hash>::hash(self, state);
            }
        }

        impl<$($generics)*> AsRef<$target> for $ty {
            #[inline]
            fn as_ref(&self) -> &$target {
                self
            }
        }

        impl<$($generics)*> core::borrow::Borrow<$target> for $ty {
            #[inline]
            fn borrow(&self) -> &$target {
                self
            }
        }
    };
}
use as_target;

/// `Clone`, and `Default` if asked, for a container on the heap, where it is an ordinary value.
macro_rules! heap_value {
    ([$($generics:tt)*] $ty:ty) => {
        impl<$($generics)*> Clone for $ty {
            fn clone(&self) -> Self {
                $crate::Heap::build(self)
            }
        }
    };
    ([$($generics:tt)*] $ty:ty, Default) => {
        $crate::collections::heap_value!([$($generics)*] $ty);

        impl<$($generics)*> Default for $ty {
            fn default() -> Self {
                $crate::Heap::build($crate::Empty)
            }
        }
    };
}
use heap_value;

/// `Index<usize>` for the fat reference of a sequence.
macro_rules! index_by_position {
    ([$($generics:tt)*] $ty:ty) => {
        impl<'z, T: Zoned<D>, D: Discipline, $($generics)*> core::ops::Index<usize> for Mut<'z, $ty, D> {
            type Output = Edit<'z, T, D>;

            #[inline(always)]
            #[track_caller]
            fn index(&self, index: usize) -> &Edit<'z, T, D> {
                T::Access::read(self.element(index))
            }
        }

        impl<'z, T: Zoned<D>, D: Discipline, $($generics)*> core::ops::IndexMut<usize> for Mut<'z, $ty, D> {
            #[inline(always)]
            #[track_caller]
            fn index_mut(&mut self, index: usize) -> &mut Edit<'z, T, D> {
                T::Access::edit(self.at(index))
            }
        }

        impl<'z, T: Zoned<D>, D: Discipline, $($generics)*> Mut<'z, $ty, D> {
            /// The element at `index`, open for editing, if there is one.
            ///
            /// ```
            /// use zonal::Zone;
            ///
            /// let mut zone = Zone::<zonal::Vec<zonal::String>>::new(["one"]);
            /// zone.edit(|z| {
            ///     z.get_mut(0).unwrap().push('!');
            ///     assert!(z.get_mut(1).is_none());
            /// });
            /// assert_eq!(*zone, ["one!"]);
            /// ```
            #[inline]
            pub fn get_mut(&mut self, index: usize) -> Option<&mut Edit<'z, T, D>> {
                (index < self.len()).then(|| &mut self[index])
            }

            /// Edits each element in turn. There is no `iter_mut`, since two elements that were borrowed mutably at
            /// once could reach each other through a `Ref`.
            ///
            /// ```
            /// use zonal::Zone;
            ///
            /// let mut zone = Zone::<zonal::Vec<zonal::String>>::new(["cat", "dog"]);
            /// zone.edit(|z| z.for_each_mut(|word| word.push('s')));
            /// assert_eq!(*zone, ["cats", "dogs"]);
            /// ```
            #[inline]
            pub fn for_each_mut(&mut self, mut edit: impl FnMut(&mut Edit<'z, T, D>)) {
                self.each(|element| edit(T::Access::edit(element)));
            }
        }
    };
}
use index_by_position;
