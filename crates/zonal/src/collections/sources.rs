//! Std's collections and iterators as places for this crate's collections.

use alloc::collections::{self, BTreeMap, BTreeSet, VecDeque};
use core::{iter, ops, slice, str};

use crate::raw::CopyFrom;
use crate::{Discipline, HashMap, HashSet, Heap, Items, Key, Place, Placed, Slot, Vec, Zoned};

/// A container that can be placed from [`Items`], and so from std's collections and iterators.
pub trait Collection {}

impl<T: Zoned<D>, D: Discipline> Collection for Vec<T, D> {}
impl<K: Zoned<D> + Key, V: Zoned<D>, D: Discipline> Collection for HashMap<K, V, D> {}
impl<K: Zoned<D> + Key, D: Discipline> Collection for HashSet<K, D> {}

macro_rules! iterables {
    ($([$($generics:tt)*] $ty:ty;)*) => {$(
        impl<'z, C: Collection + Zoned<D>, D: Discipline, $($generics)*> Place<'z, C, D> for $ty
        where
            Items<Self>: Place<'z, C, D>,
        {
            #[inline(always)]
            fn place<'s>(self, slot: Slot<'s, 'z, C, D>) -> Placed<'s> {
                slot.put(Items(self))
            }
        }
    )*};
}

// A blanket impl for all iterators would overlap the one for references.
iterables! {
    [P, const N: usize] [P; N];
    [P] alloc::vec::Vec<P>;
    [P] VecDeque<P>;
    [P] BTreeSet<P>;
    [K, V] BTreeMap<K, V>;
    [P] ops::Range<P>;
    [P] ops::RangeInclusive<P>;
    [P] slice::Iter<'_, P>;
    [P] slice::Chunks<'_, P>;
    [P] alloc::vec::IntoIter<P>;
    [P, const N: usize] core::array::IntoIter<P, N>;
    [P] collections::btree_set::Iter<'_, P>;
    [K, V] collections::btree_map::Iter<'_, K, V>;
    [] str::Chars<'_>;
    [] str::Bytes<'_>;
    [] str::Lines<'_>;
    [] str::SplitWhitespace<'_>;
    [] str::Split<'_, char>;
    [] str::Split<'_, &str>;
    [P] iter::Once<P>;
    [P] iter::RepeatN<P>;
    [F] iter::FromFn<F>;
    [P, F] iter::Successors<P, F>;
    [I] iter::Cloned<I>;
    [I] iter::Copied<I>;
    [I] iter::Enumerate<I>;
    [I] iter::Rev<I>;
    [I] iter::Skip<I>;
    [I] iter::StepBy<I>;
    [I] iter::Take<I>;
    [I: Iterator<Item: IntoIterator>] iter::Flatten<I>;
    [I, J] iter::Chain<I, J>;
    [I, J] iter::Zip<I, J>;
    [I, F] iter::Map<I, F>;
    [I, F] iter::MapWhile<I, F>;
    [I, F] iter::Filter<I, F>;
    [I, F] iter::FilterMap<I, F>;
    [I, F] iter::SkipWhile<I, F>;
    [I, F] iter::TakeWhile<I, F>;
    [I, J: IntoIterator, F] iter::FlatMap<I, J, F>;
}

impl<'z, T: Zoned<D> + CopyFrom<'z, S, D>, S: Zoned<Heap>, D: Discipline> Place<'z, Vec<T, D>, D>
    for Vec<S, Heap>
{
    fn place<'s>(self, slot: Slot<'s, 'z, Vec<T, D>, D>) -> Placed<'s> {
        slot.put(&self)
    }
}

/// Std's hashed collections iterate in a random order, which must not reach an image.
#[cfg(feature = "std")]
pub(crate) fn in_fixed_order<T, K: Key + ?Sized>(
    items: impl IntoIterator<Item = T>,
    key: impl Fn(&T) -> &K,
) -> Result<alloc::vec::Vec<T>, crate::PlaceError> {
    use crate::raw::try_collect;

    let mut items =
        try_collect(items.into_iter().map(|item| (super::key::strong_hash(key(&item), 0), item)))?;
    items.sort_unstable_by_key(|&(hash, _)| hash);
    try_collect(items.into_iter().map(|(_, item)| item))
}

#[cfg(feature = "std")]
impl<'z, C: Collection + Zoned<D>, K: Key, V, S, D: Discipline> Place<'z, C, D>
    for std::collections::HashMap<K, V, S>
where
    Items<alloc::vec::Vec<(K, V)>>: Place<'z, C, D>,
{
    fn place<'s>(self, slot: Slot<'s, 'z, C, D>) -> Placed<'s> {
        slot.put(Items(in_fixed_order(self, |(key, _)| key)?))
    }
}

#[cfg(feature = "std")]
impl<'z, C: Collection + Zoned<D>, K: Key, S, D: Discipline> Place<'z, C, D>
    for std::collections::HashSet<K, S>
where
    Items<alloc::vec::Vec<K>>: Place<'z, C, D>,
{
    fn place<'s>(self, slot: Slot<'s, 'z, C, D>) -> Placed<'s> {
        slot.put(Items(in_fixed_order(self, |key| key)?))
    }
}
