//! A hash map, and the types that its methods return.

mod distinct;
mod edit;
mod entry;
mod reindex;
mod rekey;
mod table;

pub use entry::Entry;
#[cfg(feature = "std")]
pub(crate) use table::find_by_reading;
use table::{Table, UsedSlot};

use super::key::hash;
use super::map_methods::map_methods;
use crate::compare::Comparer;
use crate::raw::Pair;
use crate::{Discipline, Key, Query, Relocatable, Vec, Zoned};
pub use stored::HashMap;
use stored::NewHashMap;

/// Keeps what `#[zoned]` generates out of the public API.
mod stored {
    use super::{Discipline, Key, Pair, Relocatable, Table, Vec, Zoned};
    use crate::zoned;

    /// A hash map. It iterates in order of insertion, but a removal puts the last entry in the removed one's place.
    /// Its hash function is the same on every platform, and the map switches to a stronger one if too many keys
    /// collide. The methods that change it are on [`Mut`](crate::Mut). It holds fewer than 2³¹ entries.
    ///
    /// ```
    /// let mut zone = zonal::Zone::<zonal::HashMap<zonal::String, u32>>::new(zonal::Empty);
    /// zone.edit(|counts| {
    ///     for word in "to be or not to be".split(' ') {
    ///         *counts.entry(word).or_insert(0) += 1;
    ///     }
    /// });
    /// assert_eq!(zone["be"], 2);
    /// assert_eq!(format!("{zone:?}"), r#"{"to": 2, "be": 2, "or": 1, "not": 1}"#);
    /// ```
    ///
    /// See [Maps and sets](crate::manual::maps) in the manual.
    #[zoned(name = "zonal::HashMap", converts = V, invariant = Self::check_index, hints = super::rekey::hint::<K, D>)]
    pub struct HashMap<K: Key, V, D: Discipline = Relocatable> {
        pub(super) pairs: Vec<Pair<K, V>, D>,
        /// A [`Table`] of the pairs' positions. It may be empty while there are only a few.
        pub(super) slots: Vec<u8, D>,
    }

    impl<K: Zoned<D> + Key, V: Zoned<D>, D: Discipline> HashMap<K, V, D> {
        fn check_index(&self) -> Result<(), &'static str> {
            let len = self.pairs.len();
            let sound = self
                .table()
                .map_or(len <= super::MOST_UNINDEXED && self.slots.is_empty(), |table: Table<&[u8]>| {
                    table.is_sound(len)
                });
            if sound { Ok(()) } else { Err("its index does not match its entries") }
        }
    }
}

map_methods!(HashMap, Key, Query, Iter<'a, K, V>);

/// Up to this many entries are searched one by one, which is as fast and takes no space.
const MOST_UNINDEXED: usize = 4;

/// Where a key is, or where it would go.
enum Lookup<'a, K, V> {
    /// Its position, its slot if there is an index, and its pair.
    Present(usize, Option<UsedSlot>, &'a Pair<K, V>),
    /// Its hash, if there is an index.
    Absent(Option<u64>),
}

impl<K: Zoned<D> + Key, V: Zoned<D>, D: Discipline> HashMap<K, V, D> {
    #[inline(always)]
    fn table(&self) -> Option<Table<&[u8]>> {
        Some(self.slots.as_slice()).filter(|index| index.len() >= table::SMALLEST).map(Table)
    }

    #[inline(always)]
    fn look_up<Q: Query<K> + ?Sized>(&self, key: &Q) -> Lookup<'_, K, V> {
        let pairs = self.pairs.as_slice();
        let Some(table) = self.table() else {
            let found = pairs.iter().enumerate().find(|(_, pair)| key.matches(&pair.key));
            return found
                .map_or(Lookup::Absent(None), |(position, pair)| Lookup::Present(position, None, pair));
        };
        let hash = hash(key, table.seed());
        match table.find(hash, |position| pairs.get(position).filter(|pair| key.matches(&pair.key))) {
            Some((found, pair)) => Lookup::Present(found.position, Some(found), pair),
            None => Lookup::Absent(Some(hash)),
        }
    }

    /// The number of entries.
    #[inline]
    pub fn len(&self) -> usize {
        self.pairs.len()
    }

    /// Whether it is empty.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.pairs.is_empty()
    }

    /// The position of `key` in the order of iteration, with the stored key and its value.
    ///
    /// ```
    /// use zonal::Zone;
    ///
    /// let zone = Zone::<zonal::HashMap<char, u8>>::new([('a', 1), ('b', 2)]);
    /// assert_eq!(zone.get_full(&'b'), Some((1, &'b', &2)));
    /// ```
    #[inline]
    pub fn get_full<Q: Query<K> + ?Sized>(&self, key: &Q) -> Option<(usize, &K, &V)> {
        match self.look_up(key) {
            Lookup::Present(position, _, pair) => Some((position, &pair.key, &pair.value)),
            Lookup::Absent(_) => None,
        }
    }

    /// The stored key that matches `key`, and its value.
    #[inline]
    pub fn get_key_value<Q: Query<K> + ?Sized>(&self, key: &Q) -> Option<(&K, &V)> {
        self.get_full(key).map(|(_, key, value)| (key, value))
    }

    /// The entry at `position` in the order of iteration.
    ///
    /// ```
    /// use zonal::Zone;
    ///
    /// let zone = Zone::<zonal::HashMap<char, u8>>::new([('z', 1), ('a', 2)]);
    /// assert_eq!(zone.get_index(0), Some((&'z', &1)));
    /// ```
    #[inline]
    pub fn get_index(&self, position: usize) -> Option<(&K, &V)> {
        self.iter().nth(position)
    }

    /// The keys and their values.
    #[inline]
    pub fn iter(&self) -> Iter<'_, K, V> {
        Iter(self.pairs.iter())
    }
}

/// The entries of a [`HashMap`].
///
/// ```
/// use zonal::Zone;
///
/// let zone = Zone::<zonal::HashMap<char, u8>>::new([('z', 1), ('a', 2)]);
/// assert!(zone.iter().eq([(&'z', &1), (&'a', &2)])); // in the order of insertion
/// ```
pub struct Iter<'a, K, V>(core::slice::Iter<'a, Pair<K, V>>);

impl<'a, K, V> Iterator for Iter<'a, K, V> {
    type Item = (&'a K, &'a V);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        self.0.next().map(|pair| (&pair.key, &pair.value))
    }

    #[inline]
    fn nth(&mut self, n: usize) -> Option<Self::Item> {
        self.0.nth(n).map(|pair| (&pair.key, &pair.value))
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }
}

impl<K, V> DoubleEndedIterator for Iter<'_, K, V> {
    #[inline]
    fn next_back(&mut self) -> Option<Self::Item> {
        self.0.next_back().map(|pair| (&pair.key, &pair.value))
    }
}

impl<K, V> ExactSizeIterator for Iter<'_, K, V> {}

impl<K, V> Clone for Iter<'_, K, V> {
    fn clone(&self) -> Self {
        Iter(self.0.clone())
    }
}

/// `==` with std's maps, whatever the order of the entries.
macro_rules! equal_to {
    ($($(#[$cfg:meta])? [$($generics:tt)*] $other:ty;)*) => {$(
        $(#[$cfg])?
        impl<K: Zoned<D> + Key, V: Zoned<D> + PartialEq<W>, D: Discipline, $($generics)*> PartialEq<$other>
            for HashMap<K, V, D>
        {
            fn eq(&self, other: &$other) -> bool {
                self.len() == other.len() && other.iter().all(|(key, value)| self.get(key).is_some_and(|own| own == value))
            }
        }
    )*};
}

equal_to! {
    [Q: Query<K>, W] alloc::collections::BTreeMap<Q, W>;
    #[cfg(feature = "std")]
    [Q: Query<K>, W, S] std::collections::HashMap<Q, W, S>;
}

impl<K, V, Q, W, D: Discipline, E: Discipline> PartialEq<HashMap<Q, W, E>> for HashMap<K, V, D>
where
    K: Zoned<D> + Key,
    V: Zoned<D> + PartialEq<W>,
    Q: Query<K> + Zoned<E>,
    W: Zoned<E>,
{
    fn eq(&self, other: &HashMap<Q, W, E>) -> bool {
        let mut comparer = Comparer::new();
        self.len() == other.len()
            && other.iter().all(|(key, value)| self.get(key).is_some_and(|own| comparer.equal(own, value)))
    }
}

impl<K: Zoned<D> + Query<K>, V: Zoned<D> + Eq, D: Discipline> Eq for HashMap<K, V, D> {}

impl<'z, K: Zoned<D> + Key, V: Zoned<D>, D: Discipline> Place<'z, HashMap<K, V, D>, D> for Empty {
    #[inline]
    fn place<'s>(self, slot: crate::Slot<'s, 'z, HashMap<K, V, D>, D>) -> crate::Placed<'s> {
        slot.put(NewHashMap { pairs: Empty, slots: Empty })
    }
}
