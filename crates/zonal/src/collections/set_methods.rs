//! What the hash set and the ordered set have in common: each forwards to a map whose values are `()`.

/// The methods and traits of `$set`, whose keys are `$key` and are found by a `$query`.
macro_rules! set_methods {
    ($set:ident, $new:ident, $key:ident, $query:ident, $iter:ty $(, $comparable:path)?) => {
        impl<K: Zoned<D> + $key, D: Discipline> $set<K, D> {
            /// The number of keys.
            #[inline]
            pub fn len(&self) -> usize {
                self.map.len()
            }

            /// Whether it is empty.
            #[inline]
            pub fn is_empty(&self) -> bool {
                self.map.is_empty()
            }

            /// Whether the set has `key`.
            #[inline]
            pub fn contains<Q: $query<K> + ?Sized>(&self, key: &Q) -> bool {
                self.map.contains_key(key)
            }

            /// The stored key that matches `key`.
            #[inline]
            pub fn get<Q: $query<K> + ?Sized>(&self, key: &Q) -> Option<&K> {
                self.map.get_key_value(key).map(|(key, ())| key)
            }

            /// An iterator over the keys: sorted in a `BTreeSet`, and in the order of a `HashMap` in a `HashSet`.
            #[inline]
            pub fn iter(&self) -> <&Self as IntoIterator>::IntoIter {
                self.into_iter()
            }
        }

        impl<K: Zoned<D> + $key $(+ $comparable)?, D: Discipline> $set<K, D> {
            /// Whether every key of this set is in `other`.
            pub fn is_subset(&self, other: &Self) -> bool {
                self.difference(other).next().is_none()
            }

            /// Whether every key of `other` is in this set.
            pub fn is_superset(&self, other: &Self) -> bool {
                other.is_subset(self)
            }

            /// Whether the two sets have no key in common.
            pub fn is_disjoint(&self, other: &Self) -> bool {
                self.intersection(other).next().is_none()
            }
        }

        impl<'z, K: Zoned<D> + $key, D: Discipline> Mut<'z, $set<K, D>, D> {
            /// Like [`insert`](Self::insert), but returns an error instead of panicking.
            #[inline]
            pub fn try_insert(&mut self, key: impl $query<K> + Place<'z, K, D>) -> Result<bool, PlaceError> {
                Ok(self.map_mut().try_insert(key, ())?.is_none())
            }

            /// Adds `key`, and returns whether it is new.
            #[inline]
            #[track_caller]
            pub fn insert(&mut self, key: impl $query<K> + Place<'z, K, D>) -> bool {
                $crate::error::or_panic(self.try_insert(key))
            }

            /// Like [`extend`](Self::extend), but returns an error instead of panicking. The keys added before the
            /// error stay.
            pub fn try_extend(
                &mut self,
                keys: impl IntoIterator<Item: $query<K> + Place<'z, K, D>>,
            ) -> Result<(), PlaceError> {
                self.map_mut().try_extend(keys.into_iter().map(|key| (key, ())))
            }

            /// Adds each key.
            #[track_caller]
            pub fn extend(&mut self, keys: impl IntoIterator<Item: $query<K> + Place<'z, K, D>>) {
                $crate::error::or_panic(self.try_extend(keys));
            }

            /// Removes `key`, and returns whether it was there.
            #[inline]
            pub fn remove<Q: $query<K> + ?Sized>(&mut self, key: &Q) -> bool {
                self.map_mut().remove(key).is_some()
            }

            /// Keeps the keys for which `keep` returns `true`.
            pub fn retain(&mut self, mut keep: impl FnMut(&K) -> bool) {
                self.map_mut().retain(|key, ()| keep(key));
            }

            /// Removes every key.
            pub fn clear(&mut self) {
                self.map_mut().clear();
            }

            /// Moves the whole set out, leaving an empty one.
            ///
            /// ```
            /// use zonal::Zone;
            ///
            /// let mut zone = Zone::<zonal::Vec<zonal::HashSet<u8>>>::new([[1, 2]]);
            /// zone.edit(|z| {
            ///     let set = z[0].take();
            ///     z.push(set);
            /// });
            /// assert_eq!((zone[0].len(), zone[1].len()), (0, 2));
            /// ```
            pub fn take(&mut self) -> Own<'z, $set<K, D>, D> {
                self.replace(Empty)
            }
        }

        impl<'a, K: Zoned<D> + $key, D: Discipline> IntoIterator for &'a $set<K, D> {
            type Item = &'a K;
            type IntoIter = core::iter::Map<$iter, fn((&'a K, &'a ())) -> &'a K>;

            #[inline]
            fn into_iter(self) -> Self::IntoIter {
                self.map.iter().map(|(key, ())| key)
            }
        }

        impl<'z, K: Zoned<D> + $key, D: Discipline> Place<'z, $set<K, D>, D> for Empty {
            #[inline]
            fn place<'s>(self, slot: Slot<'s, 'z, $set<K, D>, D>) -> Placed<'s> {
                slot.put($new { map: Empty })
            }
        }

        impl<'z, K: Zoned<D> + $key, D: Discipline, I> Place<'z, $set<K, D>, D> for Items<I>
        where
            I: IntoIterator<Item: $query<K> + Place<'z, K, D>>,
        {
            #[inline]
            fn place<'s>(self, slot: Slot<'s, 'z, $set<K, D>, D>) -> Placed<'s> {
                slot.put($new { map: Items(self.0.into_iter().map(|key| (key, ()))) })
            }
        }

        impl<K: Zoned<D> + $key + core::fmt::Debug, D: Discipline> core::fmt::Debug for $set<K, D> {
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                $crate::debug::nested(f, |f| f.debug_set().entries(self).finish())
            }
        }

        impl<K: Zoned<Heap> + $key, Q: $query<K> + for<'z> Place<'z, K, Heap>> FromIterator<Q>
            for $set<K, Heap>
        {
            fn from_iter<I: IntoIterator<Item = Q>>(keys: I) -> Self {
                Heap::build(Items(keys))
            }
        }

        $crate::collections::heap_value!([K: Zoned<Heap> + $key] $set<K, Heap>, Default);
    };
}

pub(super) use set_methods;
