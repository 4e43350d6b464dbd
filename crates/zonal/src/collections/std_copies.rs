//! Deep copies of std's collections, which are placed item by item.

use alloc::collections::{BTreeMap, BTreeSet, VecDeque};

use super::btree::Borrowed;
#[cfg(feature = "std")]
use super::sources::in_fixed_order;
use crate::raw::{CopyFrom, copy_by_placing};
use crate::{HashMap, HashSet, Items, Key, OrdQuery, Query, Vec, Zoned};

macro_rules! maps_from {
    ($($(#[$cfg:meta])? [$($generics:tt)*] $source:ty $(where Q: $bound:ident)?, |$value:ident| $items:expr;)*) => {
        copy_by_placing! {$(
            $(#[$cfg])?
            [K: Zoned<D> + Key + CopyFrom<'z, Q, D>, Q: Query<K>, V: Zoned<D> + CopyFrom<'z, W, D>, W, $($generics)*]
            $source => HashMap<K, V, D>, |$value| Items($items);

            $(#[$cfg])?
            [K: Zoned<D> + Ord + CopyFrom<'z, Q, D>, Q: OrdQuery<K> + $($bound)?, V: Zoned<D> + CopyFrom<'z, W, D>, W, $($generics)*]
            $source => crate::BTreeMap<K, V, D>, |$value| Items($items.into_iter().map(|(key, value)| (Borrowed(key), value)));
        )*}
    };
}

macro_rules! sets_from {
    ($($(#[$cfg:meta])? [$($generics:tt)*] $source:ty $(where Q: $bound:ident)?, |$value:ident| $items:expr;)*) => {
        copy_by_placing! {$(
            $(#[$cfg])?
            [K: Zoned<D> + Key + CopyFrom<'z, Q, D>, Q: Query<K>, $($generics)*]
            $source => HashSet<K, D>, |$value| Items($items);

            $(#[$cfg])?
            [K: Zoned<D> + Ord + CopyFrom<'z, Q, D>, Q: OrdQuery<K> + $($bound)?, $($generics)*]
            $source => crate::BTreeSet<K, D>, |$value| Items($items.into_iter().map(Borrowed));
        )*}
    };
}

copy_by_placing! {
    [T: Zoned<D> + CopyFrom<'z, S, D>, S] VecDeque<S> => Vec<T, D>, |items| Items(items);
    [T: Zoned<D> + CopyFrom<'z, S, D>, S] BTreeSet<S> => Vec<T, D>, |items| Items(items);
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
