//! What the hash map and the ordered map have in common, in terms of each one's own search.

/// The methods and traits of `$map`, whose keys are `$key` and are found by a `$query`.
macro_rules! map_methods {
    ($map:ident, $key:ident, $query:ident, $iter:ty) => {
        use core::fmt;
        use core::ops::{Index, IndexMut};

        use crate::collections::heap_value;
        use crate::error::or_panic;
        use crate::raw::Access;
        use crate::{Edit, Empty, Heap, Items, Mut, Own, Place, Taken, debug};

        impl<K: Zoned<D> + $key, V: Zoned<D>, D: Discipline> $map<K, V, D> {
            /// The value of `key`, if the map has that key.
            #[inline]
            pub fn get<Q: $query<K> + ?Sized>(&self, key: &Q) -> Option<&V> {
                self.get_key_value(key).map(|(_, value)| value)
            }

            /// Whether the map has `key`.
            #[inline]
            pub fn contains_key<Q: $query<K> + ?Sized>(&self, key: &Q) -> bool {
                self.get_key_value(key).is_some()
            }

            /// An iterator over the keys.
            #[inline]
            pub fn keys(&self) -> impl DoubleEndedIterator<Item = &K> + ExactSizeIterator + Clone {
                self.iter().map(|(key, _)| key)
            }

            /// An iterator over the values, in the order of the entries.
            #[inline]
            pub fn values(&self) -> impl DoubleEndedIterator<Item = &V> + ExactSizeIterator + Clone {
                self.iter().map(|(_, value)| value)
            }
        }

        impl<'z, K: Zoned<D> + $key, V: Zoned<D>, D: Discipline> Mut<'z, $map<K, V, D>, D> {
            /// Sets the value of `key`, and returns its previous value. The key is copied into the zone only if it
            /// is new.
            #[inline]
            #[track_caller]
            pub fn insert(
                &mut self,
                key: impl $query<K> + Place<'z, K, D>,
                value: impl Place<'z, V, D>,
            ) -> Option<Taken<'z, V, D>> {
                or_panic(self.try_insert(key, value))
            }

            /// Inserts each entry.
            #[inline]
            #[track_caller]
            pub fn extend<Q: $query<K> + Place<'z, K, D>, P: Place<'z, V, D>>(
                &mut self,
                entries: impl IntoIterator<Item = (Q, P)>,
            ) {
                or_panic(self.try_extend(entries));
            }

            /// Moves the whole map out, leaving an empty one.
            ///
            /// ```
            /// use zonal::Zone;
            ///
            /// let mut zone = Zone::<zonal::Vec<zonal::HashMap<u8, u8>>>::new([[(1, 10)]]);
            /// zone.edit(|z| {
            ///     let map = z[0].take();
            ///     z.push(map);
            /// });
            /// assert_eq!((zone[0].len(), zone[1].len()), (0, 1));
            /// ```
            #[inline]
            pub fn take(&mut self) -> Own<'z, $map<K, V, D>, D> {
                self.replace(Empty)
            }
        }

        impl<'z, K: Zoned<D> + $key, V: Zoned<D>, D: Discipline, Q: $query<K> + ?Sized> Index<&Q>
            for Mut<'z, $map<K, V, D>, D>
        {
            type Output = Edit<'z, V, D>;

            #[inline]
            #[track_caller]
            fn index(&self, key: &Q) -> &Edit<'z, V, D> {
                V::Access::read(self.value_of(key).expect("the map has no such key"))
            }
        }

        impl<'z, K: Zoned<D> + $key, V: Zoned<D>, D: Discipline, Q: $query<K> + ?Sized> IndexMut<&Q>
            for Mut<'z, $map<K, V, D>, D>
        {
            #[inline]
            #[track_caller]
            fn index_mut(&mut self, key: &Q) -> &mut Edit<'z, V, D> {
                self.get_mut(key).expect("the map has no such key")
            }
        }

        impl<'a, K: Zoned<D> + $key, V: Zoned<D>, D: Discipline> IntoIterator for &'a $map<K, V, D> {
            type Item = (&'a K, &'a V);
            type IntoIter = $iter;

            #[inline]
            fn into_iter(self) -> $iter {
                self.iter()
            }
        }

        impl<K: Zoned<D> + $key, V: Zoned<D>, D: Discipline, Q: $query<K> + ?Sized> Index<&Q> for $map<K, V, D> {
            type Output = V;

            #[inline]
            #[track_caller]
            fn index(&self, key: &Q) -> &V {
                self.get(key).expect("the map has no such key")
            }
        }

        impl<K: Zoned<D> + $key + fmt::Debug, V: Zoned<D> + fmt::Debug, D: Discipline> fmt::Debug
            for $map<K, V, D>
        {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                debug::nested(f, |f| f.debug_map().entries(self).finish())
            }
        }

        impl<K: Zoned<Heap> + $key, V: Zoned<Heap>, Q, P> FromIterator<(Q, P)> for $map<K, V, Heap>
        where
            Q: $query<K> + for<'z> Place<'z, K, Heap>,
            P: for<'z> Place<'z, V, Heap>,
        {
            fn from_iter<I: IntoIterator<Item = (Q, P)>>(entries: I) -> Self {
                Heap::build(Items(entries))
            }
        }

        heap_value!([K: Zoned<Heap> + $key, V: Zoned<Heap>] $map<K, V, Heap>, Default);
    };
}

pub(super) use map_methods;
