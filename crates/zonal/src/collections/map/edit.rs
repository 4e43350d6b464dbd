//! Editing a map.

use super::table::Renumbering;
use super::{HashMap, Lookup};
use crate::collections::collect_scratch;
use crate::collections::key::hash;
use crate::error::or_panic;
use crate::raw::{Access, NewPair, Pair, field_reader};
use crate::{
    Discipline, Edit, Empty, Items, Key, Mut, Place, PlaceError, Placed, Query, Slot, Taken, Vec, Zoned,
};

impl<'z, K: Zoned<D> + Key, V: Zoned<D>, D: Discipline> Mut<'z, HashMap<K, V, D>, D> {
    field_reader!(fn read_pairs(HashMap<K, V, D>, pairs) -> Vec<Pair<K, V>, D>);

    /// The value of `key` as a shared fat reference.
    #[inline]
    pub(super) fn value_of<Q: Query<K> + ?Sized>(&self, key: &Q) -> Option<&Mut<'z, V, D>> {
        self.get_full(key).map(|(position, ..)| self.read_pairs().element(position).read_value())
    }

    /// Like [`reserve`](Self::reserve), but returns an error instead of panicking.
    pub fn try_reserve(&mut self, additional: usize) -> Result<(), PlaceError> {
        self.len_after(additional)?;
        self.pairs_mut().try_reserve(additional)?;
        self.reserve_index(additional)
    }

    /// Makes room for `additional` more entries.
    #[track_caller]
    pub fn reserve(&mut self, additional: usize) {
        or_panic(self.try_reserve(additional));
    }

    /// Appends an entry whose key is absent, with the hash that the lookup gave.
    #[inline(always)]
    pub(super) fn add_absent<Q: Key + Place<'z, K, D>>(
        &mut self,
        known_hash: Option<u64>,
        key: Q,
        value: impl Place<'z, V, D>,
    ) -> Result<(), PlaceError> {
        let mut hashed = known_hash;
        if self.table().is_none_or(|table| table.room() == 0) {
            self.reserve_index(1)?;
            hashed = self.table().map(|table| hash(&key, table.seed()));
        }
        let position = self.len();
        self.pairs_mut().try_push(NewPair { key, value })?;
        if hashed.is_some_and(|hash| self.table_mut().insert(hash, position)) {
            // The entry is in, so this is no error: without memory to reseed the map is only slower.
            let _ = self.reseed();
        }
        Ok(())
    }

    /// Like [`insert`](Self::insert), but returns an error instead of panicking, and then leaves the entries as
    /// they were.
    #[inline]
    pub fn try_insert(
        &mut self,
        key: impl Query<K> + Place<'z, K, D>,
        value: impl Place<'z, V, D>,
    ) -> Result<Option<Taken<'z, V, D>>, PlaceError> {
        match self.look_up(&key) {
            Lookup::Present(position, ..) => {
                Ok(Some(V::Access::taken(self.at(position).try_replace(value)?)))
            }
            Lookup::Absent(hash) => self.add_absent(hash, key, value).map(|()| None),
        }
    }

    /// Like [`extend`](Self::extend), but returns an error instead of panicking. The entries added before the error
    /// stay.
    #[inline]
    pub fn try_extend<Q: Query<K> + Place<'z, K, D>, P: Place<'z, V, D>>(
        &mut self,
        entries: impl IntoIterator<Item = (Q, P)>,
    ) -> Result<(), PlaceError> {
        let mut entries = entries.into_iter();
        // Keys that are already there need no room.
        self.try_reserve(entries.size_hint().0.saturating_sub(self.len()))?;
        entries.try_for_each(|(key, value)| self.try_insert(key, value).map(drop))?;
        self.shrink_sparse_index();
        Ok(())
    }

    /// The value at `position` in the order of iteration, as a `&mut Mut` even if its type is `Copy`.
    ///
    /// ```
    /// use zonal::Zone;
    ///
    /// let mut zone = Zone::<zonal::HashMap<char, zonal::String>>::new([('a', "ash"), ('e', "elm")]);
    /// zone.edit(|z| z.at(1).push('s'));
    /// assert_eq!(zone[&'e'], "elms");
    /// ```
    ///
    /// # Panics
    ///
    /// If there is no such entry.
    #[inline]
    #[track_caller]
    pub fn at(&mut self, position: usize) -> &mut Mut<'z, V, D> {
        self.pairs_mut().at(position).value_mut()
    }

    /// The value of `key`, open for editing.
    ///
    /// ```
    /// use zonal::Zone;
    ///
    /// let mut zone = Zone::<zonal::HashMap<zonal::String, zonal::Vec<u8>>>::new([("dice", [4])]);
    /// zone.edit(|z| z.get_mut("dice").unwrap().push(6));
    /// assert_eq!(zone["dice"], [4, 6]);
    /// ```
    #[inline]
    pub fn get_mut<Q: Query<K> + ?Sized>(&mut self, key: &Q) -> Option<&mut Edit<'z, V, D>> {
        let (position, ..) = self.get_full(key)?;
        Some(V::Access::edit(self.at(position)))
    }

    /// Edits each value in turn.
    ///
    /// Use it in place of std's `values_mut`.
    ///
    /// ```
    /// use zonal::Zone;
    ///
    /// let mut zone = Zone::<zonal::HashMap<char, u32>>::new([('a', 1), ('b', 2)]);
    /// zone.edit(|z| z.for_each_mut(|value| *value *= 10));
    /// assert!(zone.values().eq(&[10, 20]));
    /// ```
    #[inline]
    pub fn for_each_mut(&mut self, mut edit: impl FnMut(&mut Edit<'z, V, D>)) {
        self.pairs_mut().each(|pair| edit(V::Access::edit(pair.value_mut())));
    }

    /// Edits each value in turn, given its key.
    ///
    /// Use it in place of std's `iter_mut`.
    ///
    /// ```
    /// use zonal::Zone;
    ///
    /// let mut zone = Zone::<zonal::HashMap<zonal::String, u64>>::new([("three", 0), ("four", 0)]);
    /// zone.edit(|z| z.for_each_entry_mut(|word, letters| *letters = word.len() as u64));
    /// assert!(zone.values().eq(&[5, 4]));
    /// ```
    ///
    /// # Panics
    ///
    /// If a key holds a [`Ref`](crate::Ref) to anything but `str`, since such a key could reach the value that is
    /// being edited.
    #[inline]
    pub fn for_each_entry_mut(&mut self, mut edit: impl FnMut(&K, &mut Edit<'z, V, D>)) {
        self.pairs_mut().each(|pair| pair.edit_with_key(&mut edit));
    }

    /// Removes `key`, and returns its value. The last entry takes its place in the order of iteration.
    ///
    /// ```
    /// use zonal::Zone;
    ///
    /// let mut zone = Zone::<zonal::HashMap<char, u8>>::new([('a', 1), ('b', 2), ('c', 3)]);
    /// assert_eq!(zone.edit(|z| z.remove(&'a')), Some(1));
    /// assert!(zone.keys().eq(&['c', 'b']));
    /// ```
    #[inline]
    pub fn remove<Q: Query<K> + ?Sized>(&mut self, key: &Q) -> Option<Taken<'z, V, D>> {
        self.remove_entry(key).map(|(_, value)| value)
    }

    /// Like [`remove`](Self::remove), and returns the stored key too.
    pub fn remove_entry<Q: Query<K> + ?Sized>(
        &mut self,
        key: &Q,
    ) -> Option<(Taken<'z, K, D>, Taken<'z, V, D>)> {
        let Lookup::Present(position, slot, _) = self.look_up(key) else { return None };
        let last = self.len() - 1;
        if let (Some(slot), Some(table)) = (slot, self.table()) {
            let moved =
                (position != last).then(|| table.locate(hash(&self.pairs[last].key, table.seed()), last));
            if let Some(None) = moved {
                self.mend_index();
                return self.remove_entry(key);
            }
            let mut table = self.table_mut();
            table.erase(slot);
            if let Some(moved) = moved.flatten() {
                table.repoint(moved, position);
            }
        }
        let (key, value) = self.pairs_mut().swap_remove(position).into_halves();
        self.shrink_sparse_index();
        Some((K::Access::taken(key), V::Access::taken(value)))
    }

    /// Keeps the entries for which `keep` returns `true`, in order.
    ///
    /// Unlike std's, the closure only reads the value.
    ///
    /// ```
    /// use zonal::Zone;
    ///
    /// let mut zone = Zone::<zonal::HashMap<char, u8>>::new([('a', 1), ('b', 0), ('c', 3)]);
    /// zone.edit(|z| z.retain(|_, &count| count > 0));
    /// assert!(zone.keys().eq(&['a', 'c']));
    /// ```
    #[track_caller]
    pub fn retain(&mut self, mut keep: impl FnMut(&K, &V) -> bool) {
        let kept = collect_scratch(self.pairs.iter().map(|pair| keep(&pair.key, &pair.value)));
        if !kept.contains(&false) {
            return;
        }
        let renumbering = self.table().map(|_| Renumbering::keeping(&kept));
        self.pairs_mut().retain_marked(&kept);
        if renumbering.is_some_and(|renumbering| !self.whole_table_mut().renumber(&renumbering)) {
            self.mend_index();
        }
        self.shrink_sparse_index();
    }

    /// Removes every entry. The capacity is kept.
    pub fn clear(&mut self) {
        self.slots_mut().clear();
        self.pairs_mut().clear();
    }
}

impl<'z, K: Zoned<D> + Key, V: Zoned<D>, D: Discipline, I, Q, P> Place<'z, HashMap<K, V, D>, D> for Items<I>
where
    I: IntoIterator<Item = (Q, P)>,
    Q: Query<K> + Place<'z, K, D>,
    P: Place<'z, V, D>,
{
    #[inline]
    fn place<'s>(self, slot: Slot<'s, 'z, HashMap<K, V, D>, D>) -> Placed<'s> {
        let mut map = slot.scope().try_own::<HashMap<K, V, D>>(Empty)?;
        map.try_open(slot.scope())?.try_extend(self.0)?;
        slot.put(map)
    }
}
