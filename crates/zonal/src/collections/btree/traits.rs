//! Std's traits for the ordered map and set.

use alloc::collections as std_collections;
use core::cmp::Ordering;

use core::hash::{Hash, Hasher};

use super::{BTreeMap, BTreeSet, Iter, OrdQuery};
use crate::collections::map_methods::map_methods;
use crate::collections::sources::Collection;
use crate::compare::{Comparer, Equality};
use crate::{Discipline, Zoned};

map_methods!(BTreeMap, Ord, OrdQuery, Iter<'a, K, V, D>);

impl<K: Zoned<D> + Ord, V: Zoned<D>, D: Discipline> Collection for BTreeMap<K, V, D> {}
impl<K: Zoned<D> + Ord, D: Discipline> Collection for BTreeSet<K, D> {}

/// `==` with each kind of ordered map and set.
macro_rules! equal_to {
    ($([$($key:tt)*] [$($value:tt)*] $map:ty, $set:ty, $equal:expr;)*) => {$(
        impl<K: Zoned<D> + Ord + PartialEq<Q>, V: Zoned<D> + PartialEq<W>, D: Discipline, $($key)*, $($value)*>
            PartialEq<$map> for BTreeMap<K, V, D>
        {
            fn eq(&self, other: &$map) -> bool {
                let mut comparer = Comparer::new();
                let equal = |(a, b): ((&K, _), (&Q, _))| *a.0 == *b.0 && $equal(&mut comparer, a.1, b.1);
                self.len() == other.len() && self.iter().zip(other).all(equal)
            }
        }

        impl<K: Zoned<D> + Ord + PartialEq<Q>, D: Discipline, $($key)*> PartialEq<$set> for BTreeSet<K, D> {
            fn eq(&self, other: &$set) -> bool {
                self.len() == other.len() && self.map.keys().zip(other).all(|(a, b)| *a == *b)
            }
        }
    )*};
}

equal_to! {
    [Q: Zoned<E> + Ord, E: Discipline] [W: Zoned<E>] BTreeMap<Q, W, E>, BTreeSet<Q, E>, Comparer::equal::<V, W>;
    [Q] [W] std_collections::BTreeMap<Q, W>, std_collections::BTreeSet<Q>,
        |_: &mut Comparer<'_, Equality>, a: &V, b: &W| a == b;
}

/// The traits that follow the entries in order, each if the values have it.
macro_rules! as_entries {
    ($ty:ty $(, $value:ident)?) => {
        impl<K: Zoned<D> + Ord, $($value: Zoned<D> + Eq,)? D: Discipline> Eq for $ty {}

        #[allow(clippy::non_canonical_partial_ord_impl, reason = "the values need not be `Ord`")]
        impl<K: Zoned<D> + Ord, $($value: Zoned<D> + PartialOrd,)? D: Discipline> PartialOrd for $ty {
            fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
                self.iter().partial_cmp(other)
            }
        }

        impl<K: Zoned<D> + Ord, $($value: Zoned<D> + Ord,)? D: Discipline> Ord for $ty {
            fn cmp(&self, other: &Self) -> Ordering {
                self.iter().cmp(other)
            }
        }

        impl<K: Zoned<D> + Ord + Hash, $($value: Zoned<D> + Hash,)? D: Discipline> Hash for $ty {
            fn hash<H: Hasher>(&self, state: &mut H) {
                self.len().hash(state);
                self.iter().for_each(|entry| entry.hash(state));
            }
        }
    };
}

as_entries!(BTreeMap<K, V, D>, V);
as_entries!(BTreeSet<K, D>);
