//! Std's traits for a vector.

use alloc::vec::Vec as StdVec;
use core::fmt;
use core::ops::{self, Deref, Index};

use crate::collections::{as_target, heap_value};
use crate::compare::Comparer;
use crate::{Discipline, Empty, Heap, Items, Mut, Own, Place, Placed, Slot, Vec, Zoned, debug};

/// A range of a vector that is open for editing reads as it does outside an edit.
macro_rules! read_by_range {
    ($($range:ty),*) => {$(
        impl<T: Zoned<D>, D: Discipline> Index<$range> for Mut<'_, Vec<T, D>, D> {
            type Output = [T];

            #[inline]
            #[track_caller]
            fn index(&self, range: $range) -> &[T] {
                &self.as_slice()[range]
            }
        }
    )*};
}

read_by_range!(
    ops::Range<usize>,
    ops::RangeFrom<usize>,
    ops::RangeFull,
    ops::RangeInclusive<usize>,
    ops::RangeTo<usize>,
    ops::RangeToInclusive<usize>
);

/// Appends. A full zone is an error of the kind `OutOfMemory`.
#[cfg(feature = "std")]
impl<D: Discipline> std::io::Write for Mut<'_, Vec<u8, D>, D> {
    #[inline]
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        let appended = self.try_extend_from_slice(bytes);
        appended
            .map(|()| bytes.len())
            .map_err(|error| std::io::Error::new(std::io::ErrorKind::OutOfMemory, error))
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

impl<T: Zoned<D>, D: Discipline> Deref for Vec<T, D> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        self.as_slice()
    }
}

impl<'a, T: Zoned<D>, D: Discipline> IntoIterator for &'a Vec<T, D> {
    type Item = &'a T;
    type IntoIter = core::slice::Iter<'a, T>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<'a, T: Zoned<D>, D: Discipline> IntoIterator for &'a Mut<'_, Vec<T, D>, D> {
    type Item = &'a T;
    type IntoIter = core::slice::Iter<'a, T>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<T: Zoned<D> + fmt::Debug, D: Discipline> fmt::Debug for Vec<T, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        debug::nested(f, |f| self.as_slice().fmt(f))
    }
}

as_target!([T: Zoned<D>, D: Discipline] Vec<T, D>, [T]);

/// `==` with std's sequences, from both sides.
macro_rules! equal_to {
    ($([$($generics:tt)*] $other:ty;)*) => {$(
        impl<T: Zoned<D> + PartialEq<U>, U, D: Discipline, $($generics)*> PartialEq<$other> for Vec<T, D> {
            #[inline]
            fn eq(&self, other: &$other) -> bool {
                self[..] == other[..]
            }
        }

        impl<T: Zoned<D>, U: PartialEq<T>, D: Discipline, $($generics)*> PartialEq<Vec<T, D>> for $other {
            #[inline]
            fn eq(&self, other: &Vec<T, D>) -> bool {
                self[..] == other[..]
            }
        }
    )*};
}

equal_to! {
    [] [U];
    [] &[U];
    [const N: usize] [U; N];
    [const N: usize] &[U; N];
    [] StdVec<U>;
}

impl<T: Zoned<D> + PartialEq<U>, U: Zoned<E>, D: Discipline, E: Discipline> PartialEq<Vec<U, E>>
    for Vec<T, D>
{
    #[inline]
    fn eq(&self, other: &Vec<U, E>) -> bool {
        if T::EQUAL_PARTS.is_none() {
            return self[..] == other[..];
        }
        let mut comparer = Comparer::new();
        self.len() == other.len() && self.iter().zip(other).all(|(a, b)| comparer.equal(a, b))
    }
}

impl<'z, T: Zoned<D>, D: Discipline> Place<'z, Vec<T, D>, D> for Empty {
    #[inline(always)]
    fn place<'s>(self, slot: Slot<'s, 'z, Vec<T, D>, D>) -> Placed<'s> {
        slot.put(Items(core::iter::empty::<Own<'z, T, D>>()))
    }
}

heap_value!([T: Zoned<Heap>] Vec<T, Heap>, Default);

impl<T: Zoned<Heap>, P: for<'z> Place<'z, T, Heap>> FromIterator<P> for Vec<T, Heap> {
    fn from_iter<I: IntoIterator<Item = P>>(elements: I) -> Self {
        Heap::build(Items(elements))
    }
}
