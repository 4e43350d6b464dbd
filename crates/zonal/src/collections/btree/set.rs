//! An ordered set: a map whose values are `()`.

use core::cmp::Ordering;
use core::ops::RangeBounds;

use super::{BTreeSet, Iter, NewBTreeSet, OrdQuery};
use crate::error::or_panic;
use crate::{Discipline, Empty, Items, Mut, Own, Place, PlaceError, Placed, Slot, Taken, Zoned};

impl<K: Zoned<D> + Ord, D: Discipline> BTreeSet<K, D> {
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
    pub fn contains<Q: OrdQuery<K> + ?Sized>(&self, key: &Q) -> bool {
        self.map.contains_key(key)
    }

    /// The stored key that matches `key`.
    #[inline]
    pub fn get<Q: OrdQuery<K> + ?Sized>(&self, key: &Q) -> Option<&K> {
        self.map.get_key_value(key).map(|(key, ())| key)
    }

    /// The least key.
    #[inline]
    pub fn first(&self) -> Option<&K> {
        self.iter().next()
    }

    /// The greatest key.
    #[inline]
    pub fn last(&self) -> Option<&K> {
        self.iter().next_back()
    }

    /// The keys that lie in `range`. There are none if it ends before it starts.
    #[inline]
    pub fn range<Q: OrdQuery<K> + ?Sized, R: RangeBounds<Q>>(
        &self,
        range: R,
    ) -> impl DoubleEndedIterator<Item = &K> + Clone + use<'_, K, D, Q, R> {
        self.map.range(range).map(|(key, ())| key)
    }

    /// The keys, in order.
    #[inline]
    pub fn iter(&self) -> <&Self as IntoIterator>::IntoIter {
        self.into_iter()
    }

    /// The keys of either set in order. Each is `Less` if only this set has it, and `Greater` if only `other`.
    fn merged<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = (&'a K, Ordering)> {
        let (mut own, mut others) = (self.map.keys().peekable(), other.map.keys().peekable());
        core::iter::from_fn(move || {
            let side = match (own.peek(), others.peek()) {
                (Some(a), Some(b)) => a.cmp(b),
                (Some(_), None) => Ordering::Less,
                (None, _) => Ordering::Greater,
            };
            Some((own.next_if(|_| side.is_le()).or(others.next_if(|_| side.is_ge()))?, side))
        })
    }

    /// The keys that `other` has too, in order.
    pub fn intersection<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = &'a K> {
        let (fewer, more) = if self.len() <= other.len() { (self, other) } else { (other, self) };
        fewer.map.keys().filter(|key| more.contains::<K>(key))
    }

    /// The keys that `other` does not have, in order.
    pub fn difference<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = &'a K> {
        self.map.keys().filter(|key| !other.contains::<K>(key))
    }

    /// The keys that only one of the two has, in order.
    pub fn symmetric_difference<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = &'a K> {
        self.merged(other).filter(|(_, side)| side.is_ne()).map(|(key, _)| key)
    }

    /// The keys that either has, in order.
    pub fn union<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = &'a K> {
        self.merged(other).map(|(key, _)| key)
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

impl<'z, K: Zoned<D> + Ord, D: Discipline> Mut<'z, BTreeSet<K, D>, D> {
    /// Like [`insert`](Self::insert), but a failure is an error.
    #[inline]
    pub fn try_insert(&mut self, key: impl OrdQuery<K> + Place<'z, K, D>) -> Result<bool, PlaceError> {
        Ok(self.map_mut().try_insert(key, ())?.is_none())
    }

    /// Adds `key`, and tells whether it is new.
    #[inline]
    #[track_caller]
    pub fn insert(&mut self, key: impl OrdQuery<K> + Place<'z, K, D>) -> bool {
        or_panic(self.try_insert(key))
    }

    /// Like [`extend`](Self::extend), but a failure is an error. The keys placed before it stay.
    pub fn try_extend(
        &mut self,
        keys: impl IntoIterator<Item: OrdQuery<K> + Place<'z, K, D>>,
    ) -> Result<(), PlaceError> {
        self.map_mut().try_extend(keys.into_iter().map(|key| (key, ())))
    }

    /// Adds each key.
    #[track_caller]
    pub fn extend(&mut self, keys: impl IntoIterator<Item: OrdQuery<K> + Place<'z, K, D>>) {
        or_panic(self.try_extend(keys));
    }

    /// Removes `key`, and tells whether it was there.
    #[inline]
    pub fn remove<Q: OrdQuery<K> + ?Sized>(&mut self, key: &Q) -> bool {
        self.map_mut().remove(key).is_some()
    }

    /// Removes the least key.
    #[inline]
    pub fn pop_first(&mut self) -> Option<Taken<'z, K, D>> {
        self.map_mut().pop_first().map(|(key, ())| key)
    }

    /// Removes the greatest key.
    #[inline]
    pub fn pop_last(&mut self) -> Option<Taken<'z, K, D>> {
        self.map_mut().pop_last().map(|(key, ())| key)
    }

    /// Keeps the keys that `keep` accepts.
    pub fn retain(&mut self, mut keep: impl FnMut(&K) -> bool) {
        self.map_mut().retain(|key, ()| keep(key));
    }

    /// Removes every key.
    pub fn clear(&mut self) {
        self.map_mut().clear();
    }

    /// Moves the whole set out, leaving an empty one.
    pub fn take(&mut self) -> Own<'z, BTreeSet<K, D>, D> {
        self.replace(Empty)
    }
}

impl<'a, K: Zoned<D> + Ord, D: Discipline> IntoIterator for &'a BTreeSet<K, D> {
    type Item = &'a K;
    type IntoIter = core::iter::Map<Iter<'a, K, (), D>, fn((&'a K, &'a ())) -> &'a K>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        self.map.iter().map(|(key, ())| key)
    }
}

impl<'z, K: Zoned<D> + Ord, D: Discipline> Place<'z, BTreeSet<K, D>, D> for Empty {
    #[inline]
    fn place<'s>(self, slot: Slot<'s, 'z, BTreeSet<K, D>, D>) -> Placed<'s> {
        slot.put(NewBTreeSet { map: Empty })
    }
}

impl<'z, K: Zoned<D> + Ord, D: Discipline, I> Place<'z, BTreeSet<K, D>, D> for Items<I>
where
    I: IntoIterator<Item: OrdQuery<K> + Place<'z, K, D>>,
{
    #[inline]
    fn place<'s>(self, slot: Slot<'s, 'z, BTreeSet<K, D>, D>) -> Placed<'s> {
        slot.put(NewBTreeSet { map: Items(self.0.into_iter().map(|key| (key, ()))) })
    }
}
