//! Keeps a map's index in step with its pairs. Keys are hashed first and the index is written afterwards, so a
//! hash that panics leaves the map whole.

use alloc::vec::Vec as StdVec;
use core::ops::Range;

use super::table::{MOST_ENTRIES, Table, Writable, largest_within, size_for};
use super::{HashMap, MOST_UNINDEXED};
use crate::collections::key::{hash, strong_hash};
use crate::error::or_panic;
use crate::raw::Parts;
use crate::{Discipline, Key, Mut, PlaceError, Zoned};

impl<D: Discipline> Writable for Parts<'_, '_, u8, D> {
    #[inline(always)]
    fn open(&mut self, range: Range<usize>) -> &mut [u8] {
        Parts::open(self, range)
    }
}

/// The hashes of some keys under one seed.
struct Hashes {
    seed: u64,
    hashes: StdVec<u64>,
}

impl<K: Zoned<D> + Key, V: Zoned<D>, D: Discipline> HashMap<K, V, D> {
    #[inline]
    fn seed(&self) -> u64 {
        self.table().map_or(0, |table| table.seed())
    }

    /// The number of entries with `additional` more, if an index can hold so many.
    #[inline]
    pub(super) fn len_after(&self, additional: usize) -> Result<usize, PlaceError> {
        self.len().checked_add(additional).filter(|&len| len <= MOST_ENTRIES).ok_or(PlaceError::OutOfMemory)
    }

    fn hashes(&self, seed: u64) -> Result<Hashes, PlaceError> {
        let mut hashes = StdVec::new();
        hashes.try_reserve_exact(self.len())?;
        hashes.extend(self.keys().map(|key| hash(key, seed)));
        Ok(Hashes { seed, hashes })
    }
}

impl<'z, K: Zoned<D> + Key, V: Zoned<D>, D: Discipline> Mut<'z, HashMap<K, V, D>, D> {
    /// The index, for a change to a few slots.
    #[inline(always)]
    pub(super) fn table_mut(&mut self) -> Table<Parts<'_, 'z, u8, D>> {
        Table(Parts::of(self.slots_mut()))
    }

    /// The index, for a change to all of it.
    pub(super) fn whole_table_mut(&mut self) -> Table<&mut [u8]> {
        Table(self.slots_mut().as_mut_slice())
    }

    /// Makes room in the index for `additional` more entries.
    #[inline(always)]
    pub(super) fn reserve_index(&mut self, additional: usize) -> Result<(), PlaceError> {
        let room = self.table().map_or(MOST_UNINDEXED.saturating_sub(self.len()), |table| table.room());
        if additional <= room { Ok(()) } else { self.grow_index(additional) }
    }

    #[cold]
    fn grow_index(&mut self, additional: usize) -> Result<(), PlaceError> {
        let needed = self.len_after(additional)?;
        let hashes = self.hashes(self.seed())?;
        // If erased slots took the room, clearing them is enough.
        let capacity = self.table().map_or(0, |table| table.capacity());
        let size =
            if needed <= capacity * 3 / 4 { self.slots.len() } else { size_for(needed.max(2 * self.len())) };
        let missing = size.saturating_sub(self.slots.len());
        let size = match self.slots_mut().try_reserve(missing) {
            Ok(()) => size,
            Err(error) => self.size_in_kept_room(needed).ok_or(error)?,
        };
        self.slots_mut().try_resize(size, 0)?;
        if self.fill_index(&hashes) {
            self.reseed()?;
        }
        Ok(())
    }

    /// The size of an index for `entries` in the room that this one has, as it has after `clear`. That is only the
    /// second choice, since the size shows in the image, which should not depend on when the zone was last compacted.
    fn size_in_kept_room(&self, entries: usize) -> Option<usize> {
        let (size, capacity) = largest_within(self.slots.capacity());
        // Rewriting the index at the size that it has must free enough slots to pay for itself.
        let usable = if size > self.slots.len() { capacity } else { capacity - capacity / 8 };
        (entries <= usable).then_some(size)
    }

    /// Rewrites the index at its present size, and returns whether it is crowded.
    fn fill_index(&mut self, Hashes { seed, hashes }: &Hashes) -> bool {
        let mut table = self.whole_table_mut();
        table.reset(*seed, table.reseed_floor());
        hashes
            .iter()
            .enumerate()
            .fold(false, |crowded, (position, &hash)| table.insert(hash, position) | crowded)
    }

    /// Changes to the strong hash, with a seed that depends on every key: nothing random enters an image.
    #[cold]
    pub(super) fn reseed(&mut self) -> Result<(), PlaceError> {
        let len = self.len();
        if self.table().is_none_or(|table| len < table.reseed_floor()) {
            return Ok(());
        }
        let seed = self.keys().fold(self.seed(), |seed, key| strong_hash(key, seed)) | 1;
        let hashes = self.hashes(seed)?;
        if self.fill_index(&hashes) {
            self.table_mut().set_reseed_floor(2 * len);
        }
        Ok(())
    }

    /// Rewrites the index for the pairs that remain after removals, which are those of `hashes`, in no more room
    /// than it has.
    fn refit_index(&mut self, hashes: &Hashes) {
        let len = hashes.hashes.len();
        self.slots_mut().truncate(if len <= MOST_UNINDEXED { 0 } else { size_for(2 * len) });
        if !self.slots.is_empty() && self.fill_index(hashes) {
            // Without memory to reseed the map is still right, only slower.
            let _ = self.reseed();
        }
    }

    /// Rewrites an index whose positions are not those of the pairs, as only a forged one's can be.
    #[cold]
    pub(super) fn mend_index(&mut self) {
        self.refit_index(&or_panic(self.hashes(self.seed())));
    }

    /// Shrinks an index that removals have left nearly empty, since an image holds all of it.
    #[inline]
    pub(super) fn shrink_sparse_index(&mut self) {
        if self.table().is_some_and(|table| self.len() < table.capacity().div_ceil(8))
            && let Ok(hashes) = self.hashes(self.seed())
        {
            self.refit_index(&hashes);
        }
    }
}
