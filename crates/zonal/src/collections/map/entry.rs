//! Updating a map with one lookup.

use super::{HashMap, Lookup};
use crate::collections::entry::{DefaultPlace, or_insert_methods};
use crate::raw::Access;
use crate::{Discipline, Edit, Key, Mut, Place, PlaceError, Query, Zoned};

/// A key that has been looked up in a [`HashMap`], and is stored only if a value is inserted for it.
///
/// ```
/// use zonal::{Empty, Zone};
///
/// let mut counts = Zone::<zonal::HashMap<zonal::String, u32>>::new(Empty);
/// counts.edit(|z| {
///     for word in "to be or not to be".split(' ') {
///         *z.entry(word).or_insert(0) += 1;
///     }
/// });
/// assert_eq!((counts["be"], counts["or"]), (2, 1));
/// ```
#[must_use]
pub struct Entry<'a, 'z, K: Zoned<D> + Key, V: Zoned<D>, D: Discipline, Q> {
    map: &'a mut Mut<'z, HashMap<K, V, D>, D>,
    key: Q,
    /// The key's position, or what the lookup knows of its hash.
    found: Result<usize, Option<u64>>,
}

impl<'z, K: Zoned<D> + Key, V: Zoned<D>, D: Discipline> Mut<'z, HashMap<K, V, D>, D> {
    /// Looks `key` up, to edit its value or insert one.
    #[inline]
    pub fn entry<Q: Query<K> + Place<'z, K, D>>(&mut self, key: Q) -> Entry<'_, 'z, K, V, D, Q> {
        let found = match self.look_up(&key) {
            Lookup::Present(position, ..) => Ok(position),
            Lookup::Absent(hash) => Err(hash),
        };
        Entry { map: self, key, found }
    }
}

impl<'a, 'z, K: Zoned<D> + Key, V: Zoned<D>, D: Discipline, Q: Key + Place<'z, K, D>>
    Entry<'a, 'z, K, V, D, Q>
{
    /// Whether the key is in the map.
    ///
    /// ```
    /// use zonal::Zone;
    ///
    /// let mut zone = Zone::<zonal::HashMap<u8, u8>>::new([(1, 10)]);
    /// assert!(zone.edit(|z| z.entry(1).is_occupied() && !z.entry(2).is_occupied()));
    /// ```
    #[inline]
    pub fn is_occupied(&self) -> bool {
        self.found.is_ok()
    }

    /// Edits the value, if there is one.
    #[inline]
    pub fn and_modify(self, edit: impl FnOnce(&mut Edit<'z, V, D>)) -> Self {
        if let Ok(position) = self.found {
            edit(V::Access::edit(self.map.at(position)));
        }
        self
    }

    /// Like [`or_insert`](Self::or_insert), but returns an error instead of panicking.
    #[inline]
    pub fn or_try_insert(self, value: impl Place<'z, V, D>) -> Result<&'a mut Edit<'z, V, D>, PlaceError> {
        let position = self.found.unwrap_or(self.map.len());
        if let Err(hash) = self.found {
            self.map.add_absent(hash, self.key, value)?;
        }
        Ok(V::Access::edit(self.map.at(position)))
    }

    or_insert_methods!();
}
