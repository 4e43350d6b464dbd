//! A hash set: a map whose values are `()`.

use core::fmt;

use super::heap_value;
use crate::error::or_panic;
use crate::{
    Discipline, Empty, HashMap, Heap, Items, Key, Mut, Own, Place, PlaceError, Placed, Query, Relocatable,
    Slot, Zoned, debug, zoned,
};

/// A hash set, with the order and the hash of a [`HashMap`]. It is edited through its [`Mut`].
///
/// ```
/// let mut zone = zonal::Zone::<zonal::HashSet<zonal::String>>::new(["red", "green"]);
/// assert!(!zone.edit(|colours| colours.insert("red")));
/// assert!(zone.contains("green"));
/// ```
#[zoned(name = "zonal::HashSet")]
pub struct HashSet<K: Key, D: Discipline = Relocatable> {
    map: HashMap<K, (), D>,
}

impl<K: Zoned<D> + Key, D: Discipline> HashSet<K, D> {
    /// The number of keys.
    #[inline]
    pub fn len(&self) -> usize {
        self.map.len()
    }

    /// Whether there are none.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.map.is_empty()
    }

    /// Whether `key` is there.
    #[inline]
    pub fn contains<Q: Query<K> + ?Sized>(&self, key: &Q) -> bool {
        self.map.contains_key(key)
    }

    /// The stored key that matches `key`.
    #[inline]
    pub fn get<Q: Query<K> + ?Sized>(&self, key: &Q) -> Option<&K> {
        self.map.get_key_value(key).map(|(key, ())| key)
    }

    /// The keys.
    #[inline]
    pub fn iter(&self) -> <&Self as IntoIterator>::IntoIter {
        self.into_iter()
    }
}

impl<K: Zoned<D> + Query<K>, D: Discipline> HashSet<K, D> {
    /// The keys that `other` has too.
    pub fn intersection<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = &'a K> {
        self.iter().filter(|key| other.contains(*key))
    }

    /// The keys that `other` does not have.
    pub fn difference<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = &'a K> {
        self.iter().filter(|key| !other.contains(*key))
    }

    /// The keys that either has.
    pub fn union<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = &'a K> {
        self.iter().chain(other.difference(self))
    }

    /// Whether `other` has every key.
    pub fn is_subset(&self, other: &Self) -> bool {
        self.difference(other).next().is_none()
    }

    /// Whether it has every key of `other`.
    pub fn is_superset(&self, other: &Self) -> bool {
        other.is_subset(self)
    }

    /// Whether `other` has none of the keys.
    pub fn is_disjoint(&self, other: &Self) -> bool {
        self.intersection(other).next().is_none()
    }
}

impl<'z, K: Zoned<D> + Key, D: Discipline> Mut<'z, HashSet<K, D>, D> {
    /// Like [`reserve`](Self::reserve), but a failure is an error.
    pub fn try_reserve(&mut self, additional: usize) -> Result<(), PlaceError> {
        self.map_mut().try_reserve(additional)
    }

    /// Makes room for `additional` more keys.
    #[track_caller]
    pub fn reserve(&mut self, additional: usize) {
        self.map_mut().reserve(additional);
    }

    /// Like [`insert`](Self::insert), but a failure is an error.
    #[inline]
    pub fn try_insert(&mut self, key: impl Query<K> + Place<'z, K, D>) -> Result<bool, PlaceError> {
        Ok(self.map_mut().try_insert(key, ())?.is_none())
    }

    /// Adds `key`, and tells whether it is new.
    #[inline]
    #[track_caller]
    pub fn insert(&mut self, key: impl Query<K> + Place<'z, K, D>) -> bool {
        or_panic(self.try_insert(key))
    }

    /// Like [`extend`](Self::extend), but a failure is an error. The keys placed before it stay.
    pub fn try_extend(
        &mut self,
        keys: impl IntoIterator<Item: Query<K> + Place<'z, K, D>>,
    ) -> Result<(), PlaceError> {
        self.map_mut().try_extend(keys.into_iter().map(|key| (key, ())))
    }

    /// Adds each key.
    #[track_caller]
    pub fn extend(&mut self, keys: impl IntoIterator<Item: Query<K> + Place<'z, K, D>>) {
        or_panic(self.try_extend(keys));
    }

    /// Removes `key`, and tells whether it was there. The last key takes its place in the order of iteration.
    pub fn remove<Q: Query<K> + ?Sized>(&mut self, key: &Q) -> bool {
        self.map_mut().remove(key).is_some()
    }

    /// Keeps the keys that `keep` accepts, in order.
    pub fn retain(&mut self, mut keep: impl FnMut(&K) -> bool) {
        self.map_mut().retain(|key, ()| keep(key));
    }

    /// Removes every key. The room is kept.
    pub fn clear(&mut self) {
        self.map_mut().clear();
    }

    /// Moves the whole set out, leaving an empty one.
    pub fn take(&mut self) -> Own<'z, HashSet<K, D>, D> {
        self.replace(Empty)
    }
}

impl<'a, K: Zoned<D> + Key, D: Discipline> IntoIterator for &'a HashSet<K, D> {
    type Item = &'a K;
    type IntoIter = core::iter::Map<super::map::Iter<'a, K, ()>, fn((&'a K, &'a ())) -> &'a K>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        self.map.iter().map(|(key, ())| key)
    }
}

impl<K: Zoned<D> + Key + fmt::Debug, D: Discipline> fmt::Debug for HashSet<K, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        debug::nested(f, |f| f.debug_set().entries(self).finish())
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

impl<'z, K: Zoned<D> + Key, D: Discipline> Place<'z, HashSet<K, D>, D> for Empty {
    #[inline]
    fn place<'s>(self, slot: Slot<'s, 'z, HashSet<K, D>, D>) -> Placed<'s> {
        slot.put(NewHashSet { map: Empty })
    }
}

impl<'z, K: Zoned<D> + Key, D: Discipline, I> Place<'z, HashSet<K, D>, D> for Items<I>
where
    I: IntoIterator<Item: Query<K> + Place<'z, K, D>>,
{
    #[inline]
    fn place<'s>(self, slot: Slot<'s, 'z, HashSet<K, D>, D>) -> Placed<'s> {
        slot.put(NewHashSet { map: Items(self.0.into_iter().map(|key| (key, ()))) })
    }
}

heap_value!([K: Zoned<Heap> + Key] HashSet<K, Heap>, Default);

impl<K: Zoned<Heap> + Key, Q: Query<K> + for<'z> Place<'z, K, Heap>> FromIterator<Q> for HashSet<K, Heap> {
    fn from_iter<I: IntoIterator<Item = Q>>(keys: I) -> Self {
        Heap::build(Items(keys))
    }
}
