//! A hash set: a map whose values are `()`.

use super::set_methods::set_methods;
use crate::{
    Discipline, Empty, HashMap, Heap, Items, Key, Mut, Own, Place, PlaceError, Placed, Query, Relocatable,
    Slot, Zoned, zoned,
};

/// A hash set, which orders and hashes its keys as a [`HashMap`] does. The methods that change it are on [`Mut`].
///
/// ```
/// let mut zone = zonal::Zone::<zonal::HashSet<zonal::String>>::new(["red", "green"]);
/// assert!(!zone.edit(|colours| colours.insert("red")));
/// assert!(zone.contains("green"));
/// ```
///
/// See [Maps and sets](crate::manual::maps) in the manual.
#[zoned(name = "zonal::HashSet")]
pub struct HashSet<K: Key, D: Discipline = Relocatable> {
    map: HashMap<K, (), D>,
}

set_methods!(HashSet, NewHashSet, Key, Query, super::map::Iter<'a, K, ()>, Query<K>);

impl<K: Zoned<D> + Query<K>, D: Discipline> HashSet<K, D> {
    /// The keys that `other` has too.
    pub fn intersection<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = &'a K> {
        self.iter().filter(|key| other.contains(*key))
    }

    /// The keys that `other` does not have.
    pub fn difference<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = &'a K> {
        self.iter().filter(|key| !other.contains(*key))
    }

    /// The keys that only one of the two has.
    pub fn symmetric_difference<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = &'a K> {
        self.difference(other).chain(other.difference(self))
    }

    /// The keys that either has.
    pub fn union<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = &'a K> {
        self.iter().chain(other.difference(self))
    }
}

impl<'z, K: Zoned<D> + Key, D: Discipline> Mut<'z, HashSet<K, D>, D> {
    /// Like [`reserve`](Self::reserve), but returns an error instead of panicking.
    pub fn try_reserve(&mut self, additional: usize) -> Result<(), PlaceError> {
        self.map_mut().try_reserve(additional)
    }

    /// Makes room for `additional` more keys.
    #[track_caller]
    pub fn reserve(&mut self, additional: usize) {
        self.map_mut().reserve(additional);
    }
}

/// `==` with each kind of set, whatever the order of the keys.
macro_rules! equal_to {
    ($($(#[$cfg:meta])? [$($generics:tt)*] $other:ty;)*) => {$(
        $(#[$cfg])?
        impl<K: Zoned<D> + Key, D: Discipline, $($generics)*> PartialEq<$other> for HashSet<K, D> {
            fn eq(&self, other: &$other) -> bool {
                self.len() == other.len() && other.iter().all(|key| self.contains(key))
            }
        }
    )*};
}

equal_to! {
    [Q: Query<K> + Zoned<E>, E: Discipline] HashSet<Q, E>;
    [Q: Query<K>] alloc::collections::BTreeSet<Q>;
    #[cfg(feature = "std")]
    [Q: Query<K>, S] std::collections::HashSet<Q, S>;
}

impl<K: Zoned<D> + Query<K>, D: Discipline> Eq for HashSet<K, D> {}
