//! Deep copies of std's collections, which are placed item by item.

use alloc::collections::{BTreeMap, BTreeSet, VecDeque};

use crate::collections::btree::Borrowed;
#[cfg(feature = "std")]
use crate::collections::sources::in_fixed_order;
use crate::raw::{Copier, CopyFrom, Discipline, Items, Spot, Vec, Zoned};
use crate::{HashMap, HashSet, Key, OrdQuery, PlaceError, Query};

macro_rules! copied_by_item {
    ($($(#[$cfg:meta])? [$($generics:tt)*] $source:ty => $target:ty, |$value:ident| $items:expr;)*) => {$(
        $(#[$cfg])?
        // SAFETY: a place fills the whole spot.
        unsafe impl<'z, D: Discipline, $($generics)*> CopyFrom<'z, $source, D> for $target {
            unsafe fn copy_from($value: &$source, to: Spot, copier: &mut Copier<'_, 'z, D>) -> Result<(), PlaceError> {
                // SAFETY: by the contract.
                unsafe { copier.scope().fill::<Self>(to, Items($items)) }
            }
        }
    )*};
}

macro_rules! maps_from {
    ($($(#[$cfg:meta])? [$($generics:tt)*] $source:ty $(where Q: $bound:ident)?, |$value:ident| $items:expr;)*) => {
        copied_by_item! {$(
            $(#[$cfg])?
            [K: Zoned<D> + Key + CopyFrom<'z, Q, D>, Q: Query<K>, V: Zoned<D> + CopyFrom<'z, W, D>, W, $($generics)*]
            $source => HashMap<K, V, D>, |$value| $items;

            $(#[$cfg])?
            [K: Zoned<D> + Ord + CopyFrom<'z, Q, D>, Q: OrdQuery<K> + $($bound)?, V: Zoned<D> + CopyFrom<'z, W, D>, W, $($generics)*]
            $source => crate::BTreeMap<K, V, D>, |$value| $items.into_iter().map(|(key, value)| (Borrowed(key), value));
        )*}
    };
}

macro_rules! sets_from {
    ($($(#[$cfg:meta])? [$($generics:tt)*] $source:ty $(where Q: $bound:ident)?, |$value:ident| $items:expr;)*) => {
        copied_by_item! {$(
            $(#[$cfg])?
            [K: Zoned<D> + Key + CopyFrom<'z, Q, D>, Q: Query<K>, $($generics)*]
            $source => HashSet<K, D>, |$value| $items;

            $(#[$cfg])?
            [K: Zoned<D> + Ord + CopyFrom<'z, Q, D>, Q: OrdQuery<K> + $($bound)?, $($generics)*]
            $source => crate::BTreeSet<K, D>, |$value| $items.into_iter().map(Borrowed);
        )*}
    };
}

copied_by_item! {
    [T: Zoned<D> + CopyFrom<'z, S, D>, S] VecDeque<S> => Vec<T, D>, |items| items;
    [T: Zoned<D> + CopyFrom<'z, S, D>, S] BTreeSet<S> => Vec<T, D>, |items| items;
}

maps_from! {
    [] [(Q, W)], |pairs| pairs.iter().map(|(key, value)| (key, value));
    [const N: usize] [(Q, W); N], |pairs| pairs.iter().map(|(key, value)| (key, value));
    [] alloc::vec::Vec<(Q, W)>, |pairs| pairs.iter().map(|(key, value)| (key, value));
    [] BTreeMap<Q, W>, |map| map;
    #[cfg(feature = "std")]
    [S] std::collections::HashMap<Q, W, S> where Q: Key, |map| in_fixed_order(map, |(key, _)| key)?;
}

sets_from! {
    [] [Q], |keys| keys;
    [const N: usize] [Q; N], |keys| keys;
    [] alloc::vec::Vec<Q>, |keys| keys;
    [] BTreeSet<Q>, |set| set;
    #[cfg(feature = "std")]
    [S] std::collections::HashSet<Q, S> where Q: Key, |set| in_fixed_order(set, |key| key)?;
}
