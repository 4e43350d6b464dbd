//! Updating an ordered map with one search.

use super::path::Path;
use super::search::{Cursor, Found};
use super::{BTreeMap, OrdQuery};
use crate::collections::entry::{DefaultPlace, or_insert_methods};
use crate::raw::Access;
use crate::{Discipline, Edit, Mut, Place, PlaceError, Zoned};

/// A key that has been looked up in a [`BTreeMap`], and is stored only if a value is inserted for it.
///
/// ```
/// use zonal::{Empty, Zone};
///
/// let mut counts = Zone::<zonal::BTreeMap<char, u32>>::new(Empty);
/// counts.edit(|z| "banana".chars().for_each(|letter| *z.entry(letter).or_insert(0) += 1));
/// assert!(counts.iter().eq([(&'a', &3), (&'b', &1), (&'n', &2)]));
/// ```
#[must_use]
pub struct Entry<'a, 'z, K: Zoned<D> + Ord, V: Zoned<D>, D: Discipline, Q> {
    map: &'a mut Mut<'z, BTreeMap<K, V, D>, D>,
    /// The key, if it is absent.
    vacant: Option<Q>,
    path: Path,
}

impl<'z, K: Zoned<D> + Ord, V: Zoned<D>, D: Discipline> Mut<'z, BTreeMap<K, V, D>, D> {
    /// Looks `key` up, to edit its value or insert one.
    #[inline]
    pub fn entry<Q: OrdQuery<K> + Place<'z, K, D>>(&mut self, key: Q) -> Entry<'_, 'z, K, V, D, Q> {
        let Found { is_present, path, .. } = (&self.root).find(&key);
        Entry { vacant: (!is_present).then_some(key), path, map: self }
    }
}

impl<'a, 'z, K: Zoned<D> + Ord, V: Zoned<D>, D: Discipline, Q: Place<'z, K, D>> Entry<'a, 'z, K, V, D, Q> {
    /// Whether the key is in the map.
    ///
    /// ```
    /// use zonal::Zone;
    ///
    /// let mut zone = Zone::<zonal::BTreeMap<u8, u8>>::new([(1, 10)]);
    /// assert!(zone.edit(|z| z.entry(1).is_occupied() && !z.entry(2).is_occupied()));
    /// ```
    #[inline]
    pub fn is_occupied(&self) -> bool {
        self.vacant.is_none()
    }

    /// Edits the value, if there is one.
    #[inline]
    pub fn and_modify(self, edit: impl FnOnce(&mut Edit<'z, V, D>)) -> Self {
        if self.is_occupied() {
            edit(V::Access::edit(self.map.value_at(self.path)));
        }
        self
    }

    /// Like [`or_insert`](Self::or_insert), but returns an error instead of panicking.
    #[inline]
    pub fn or_try_insert(self, value: impl Place<'z, V, D>) -> Result<&'a mut Edit<'z, V, D>, PlaceError> {
        let path = self.vacant.map_or(Ok(self.path), |key| self.map.insert_at(self.path, key, value))?;
        Ok(V::Access::edit(self.map.value_at(path)))
    }

    or_insert_methods!();
}
