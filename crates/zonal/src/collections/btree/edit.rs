//! Editing an ordered map.

use core::ops::RangeBounds;

use super::iter::Span;
use super::path::{CAPACITY, Path};
use super::search::{Cursor, Found};
use super::{BTreeMap, NewBTreeMap, OrdQuery};
use crate::collections::scratch;
use crate::raw::{Access, NewNode, NewPair, Node, Pair, field_reader};
use crate::{Discipline, Edit, Empty, Items, Mut, Own, Place, PlaceError, Placed, Slot, Taken, Zoned};

/// A key and its value, taken out of their map.
type TakenEntry<'z, K, V, D> = (Taken<'z, K, D>, Taken<'z, V, D>);

impl<'z, K: Zoned<D> + Ord, V: Zoned<D>, D: Discipline> Mut<'z, BTreeMap<K, V, D>, D> {
    field_reader!(fn read_root(BTreeMap<K, V, D>, root) -> Node<K, V, D>);

    /// The value of `key` as a shared fat reference.
    #[inline]
    pub(super) fn value_of<Q: OrdQuery<K> + ?Sized>(&self, key: &Q) -> Option<&Mut<'z, V, D>> {
        let Found { node, index, is_present, .. } = self.read_root().find(key);
        is_present.then(|| node.read_pairs().element(index).read_value())
    }

    #[inline]
    pub(super) fn value_at(&mut self, path: Path) -> &mut Mut<'z, V, D> {
        self.root_mut().descend(path.steps, path.level).pairs_mut().at(path.index()).value_mut()
    }

    #[inline(always)]
    pub(super) fn insert_at(
        &mut self,
        gap: Path,
        key: impl Place<'z, K, D>,
        value: impl Place<'z, V, D>,
    ) -> Result<Path, PlaceError> {
        let is_full = self.root_mut().descend(gap.steps, gap.level).pairs.len() == CAPACITY;
        let gap = if is_full { self.root_mut().make_room(gap)? } else { gap };
        self.root_mut()
            .descend(gap.steps, gap.level)
            .pairs_mut()
            .try_insert(gap.index(), NewPair { key, value })?;
        self.count += 1;
        Ok(gap)
    }

    /// Accounts for a pair that has left the tree.
    #[inline]
    fn removed(&mut self, pair: Own<'z, Pair<K, V>, D>) -> TakenEntry<'z, K, V, D> {
        self.count -= 1;
        let (key, value) = pair.into_halves();
        (K::Access::taken(key), V::Access::taken(value))
    }

    /// Like [`insert`](Self::insert), but returns an error instead of panicking, and then leaves the entries as
    /// they were.
    #[inline]
    pub fn try_insert(
        &mut self,
        key: impl OrdQuery<K> + Place<'z, K, D>,
        value: impl Place<'z, V, D>,
    ) -> Result<Option<Taken<'z, V, D>>, PlaceError> {
        let Found { node, index, is_present, path } = self.root_mut().find_new(&key);
        if is_present {
            return Ok(Some(V::Access::taken(node.pairs_mut().at(index).value_mut().try_replace(value)?)));
        }
        if node.pairs.len() == CAPACITY {
            return self.insert_at(path, key, value).map(|_| None);
        }
        node.pairs_mut().try_insert(index, NewPair { key, value })?;
        self.count += 1;
        Ok(None)
    }

    /// Like [`extend`](Self::extend), but returns an error instead of panicking. The entries added before the error
    /// stay.
    #[inline]
    pub fn try_extend<Q: OrdQuery<K> + Place<'z, K, D>, P: Place<'z, V, D>>(
        &mut self,
        entries: impl IntoIterator<Item = (Q, P)>,
    ) -> Result<(), PlaceError> {
        entries.into_iter().try_for_each(|(key, value)| self.try_insert(key, value).map(drop))
    }

    /// Fills a new map, with one comparison for a key past the greatest. After a failure it is fit only to drop.
    #[inline]
    fn try_append<Q: OrdQuery<K> + Place<'z, K, D>, P: Place<'z, V, D>>(
        &mut self,
        entries: impl Iterator<Item = (Q, P)>,
    ) -> Result<(), PlaceError> {
        let mut entries = entries.peekable();
        while let Some((key, value)) = entries.next() {
            self.try_insert(key, value)?;
            let Found { node, index, .. } = self.root_mut().seek(|pairs| Err(pairs.len()));
            let pairs = node.pairs_mut();
            while pairs.len() < CAPACITY
                && let Some(last) = pairs.last()
                && let Some((key, value)) = entries.next_if(|(key, _)| key.order(&last.key).is_gt())
            {
                pairs.try_push(NewPair { key, value })?;
            }
            let appended = pairs.len() - index;
            self.count += appended as u64;
        }
        Ok(())
    }

    /// The value of `key`, open for editing.
    #[inline]
    pub fn get_mut<Q: OrdQuery<K> + ?Sized>(&mut self, key: &Q) -> Option<&mut Edit<'z, V, D>> {
        let Found { node, index, is_present, .. } = self.root_mut().find(key);
        is_present.then(|| V::Access::edit(node.pairs_mut().at(index).value_mut()))
    }

    #[inline]
    fn edit_span(&mut self, mut span: Span, mut edit: impl FnMut(&mut Mut<'z, Pair<K, V>, D>)) {
        while let Some((first, run)) = span.pop_first(&self.root) {
            let indices = first.index()..first.index() + run.len();
            let pairs = self.root_mut().descend(first.steps, first.level).pairs_mut();
            indices.for_each(|index| edit(pairs.at(index)));
        }
    }

    /// Edits each value in turn, in the order of the keys.
    ///
    /// ```
    /// use zonal::Zone;
    ///
    /// let mut zone = Zone::<zonal::BTreeMap<char, u32>>::new([('b', 2), ('a', 1)]);
    /// let mut total = 0;
    /// zone.edit(|z| z.for_each_mut(|value| (total, *value) = (total + *value, total + *value)));
    /// assert!(zone.values().eq(&[1, 3]));
    /// ```
    #[inline]
    pub fn for_each_mut(&mut self, mut edit: impl FnMut(&mut Edit<'z, V, D>)) {
        self.edit_span(Span::ALL, |pair| edit(V::Access::edit(pair.value_mut())));
    }

    /// Edits in turn each value whose key lies in `range`.
    ///
    /// Use it in place of std's `range_mut`.
    ///
    /// ```
    /// use zonal::Zone;
    ///
    /// let mut zone = Zone::<zonal::BTreeMap<u8, u8>>::new([(1, 0), (2, 0), (3, 0)]);
    /// zone.edit(|z| z.for_each_mut_in(2.., |value| *value = 9));
    /// assert!(zone.values().eq(&[0, 9, 9]));
    /// ```
    #[inline]
    pub fn for_each_mut_in<Q: OrdQuery<K> + ?Sized>(
        &mut self,
        range: impl RangeBounds<Q>,
        mut edit: impl FnMut(&mut Edit<'z, V, D>),
    ) {
        self.edit_span(Span::of(&self.root, range), |pair| edit(V::Access::edit(pair.value_mut())));
    }

    /// Edits each value in turn, given its key.
    ///
    /// ```
    /// use zonal::Zone;
    ///
    /// let mut zone = Zone::<zonal::BTreeMap<u32, u32>>::new([(2, 0), (3, 0)]);
    /// zone.edit(|z| z.for_each_entry_mut(|key, square| *square = key * key));
    /// assert!(zone.values().eq(&[4, 9]));
    /// ```
    ///
    /// # Panics
    ///
    /// If a key holds a [`Ref`](crate::Ref) to anything but `str`, since such a key could reach the value that is
    /// being edited.
    #[inline]
    pub fn for_each_entry_mut(&mut self, mut edit: impl FnMut(&K, &mut Edit<'z, V, D>)) {
        self.edit_span(Span::ALL, |pair| pair.edit_with_key(&mut edit));
    }

    /// Like [`for_each_entry_mut`](Self::for_each_entry_mut), for the keys that lie in `range`.
    ///
    /// ```
    /// use zonal::Zone;
    ///
    /// let mut zone = Zone::<zonal::BTreeMap<u32, u32>>::new([(2, 0), (3, 0)]);
    /// zone.edit(|z| z.for_each_entry_mut_in(..3, |key, square| *square = key * key));
    /// assert!(zone.values().eq(&[4, 0]));
    /// ```
    #[inline]
    pub fn for_each_entry_mut_in<Q: OrdQuery<K> + ?Sized>(
        &mut self,
        range: impl RangeBounds<Q>,
        mut edit: impl FnMut(&K, &mut Edit<'z, V, D>),
    ) {
        self.edit_span(Span::of(&self.root, range), |pair| pair.edit_with_key(&mut edit));
    }

    /// Removes `key`, and returns its value.
    #[inline]
    pub fn remove<Q: OrdQuery<K> + ?Sized>(&mut self, key: &Q) -> Option<Taken<'z, V, D>> {
        self.remove_entry(key).map(|(_, value)| value)
    }

    /// Like [`remove`](Self::remove), and returns the stored key too.
    #[inline]
    pub fn remove_entry<Q: OrdQuery<K> + ?Sized>(&mut self, key: &Q) -> Option<TakenEntry<'z, K, V, D>> {
        let Found { node, index, is_present: true, path } = self.root_mut().find(key) else { return None };
        let pair = node.remove_quickly(index, path.level).unwrap_or_else(|| self.root_mut().remove(path));
        Some(self.removed(pair))
    }

    /// Removes the least key, and returns it with its value.
    #[inline]
    pub fn pop_first(&mut self) -> Option<TakenEntry<'z, K, V, D>> {
        let Found { node, path, .. } = self.root_mut().seek(|_| Err(0));
        let pair = node.remove_quickly(0, path.level).or_else(|| {
            let (first, _) = { Span::ALL }.pop_first(&self.root)?;
            Some(self.root_mut().remove(first))
        });
        Some(self.removed(pair?))
    }

    /// Removes the greatest key, and returns it with its value.
    #[inline]
    pub fn pop_last(&mut self) -> Option<TakenEntry<'z, K, V, D>> {
        let Found { node, index, path, .. } = self.root_mut().seek(|pairs| Err(pairs.len()));
        let pair = node.remove_quickly(index.saturating_sub(1), path.level).or_else(|| {
            let (first, run) = { Span::ALL }.pop_last(&self.root)?;
            let steps = first.steps.with(first.level, first.index() + run.len() - 1);
            Some(self.root_mut().remove(Path { steps, ..first }))
        });
        Some(self.removed(pair?))
    }

    /// Keeps the entries for which `keep` returns `true`.
    #[track_caller]
    pub fn retain(&mut self, mut keep: impl FnMut(&K, &V) -> bool) {
        let mut kept = scratch(self.len());
        self.iter().for_each(|(key, value)| kept.push(keep(key, value)));
        let count = kept.iter().filter(|&&keep| keep).count() as u64;
        if count < self.count {
            self.count = count;
            self.root_mut().retain_marked(&kept);
        }
    }

    /// Removes every entry. Only the tree's root node is kept for reuse.
    pub fn clear(&mut self) {
        self.count = 0;
        self.root_mut().pairs_mut().clear();
        self.root_mut().children_mut().set(Empty);
    }
}

impl<'z, K: Zoned<D> + Ord, V: Zoned<D>, D: Discipline> Place<'z, BTreeMap<K, V, D>, D> for Empty {
    #[inline]
    fn place<'s>(self, slot: Slot<'s, 'z, BTreeMap<K, V, D>, D>) -> Placed<'s> {
        slot.put(NewBTreeMap { count: 0, root: NewNode { pairs: Empty, children: Empty } })
    }
}

impl<'z, K: Zoned<D> + Ord, V: Zoned<D>, D: Discipline, I, Q, P> Place<'z, BTreeMap<K, V, D>, D> for Items<I>
where
    I: IntoIterator<Item = (Q, P)>,
    Q: OrdQuery<K> + Place<'z, K, D>,
    P: Place<'z, V, D>,
{
    #[inline]
    fn place<'s>(self, slot: Slot<'s, 'z, BTreeMap<K, V, D>, D>) -> Placed<'s> {
        let mut map = slot.scope().try_own::<BTreeMap<K, V, D>>(Empty)?;
        let open = map.try_open(slot.scope())?;
        if Q::SORTS {
            // A stable sort would abort if it got no memory, so the position keeps equal keys in order.
            let mut entries = crate::raw::try_collect(self.0.into_iter().enumerate())?;
            entries.sort_unstable_by(|(i, (a, _)), (j, (b, _))| a.order_among(b).then(i.cmp(j)));
            open.try_append(entries.into_iter().map(|(_, entry)| entry))?;
        } else {
            open.try_extend(self.0)?;
        }
        slot.put(map)
    }
}
