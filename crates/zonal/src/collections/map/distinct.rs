//! Builds a map whose keys are expected to differ: all pairs first, and then the whole index in one tight loop.

use alloc::vec::Vec as StdVec;

use super::table::{MOST_ENTRIES, Table, size_for};
use super::{HashMap, NewHashMap};
use crate::collections::key::hash;
use crate::raw::{NewPair, Pair};
use crate::{Discipline, Empty, Items, Key, Own, Place, PlaceError, Query, Scope, Vec, Zoned};

impl<K: Zoned<D> + Key, D: Discipline> HashMap<K, (), D> {
    /// For `zonal-writ`: a map of these keys, built faster than by inserting each. It gives up with `None` if a key is
    /// repeated or many collide, and what it has placed is then garbage.
    #[doc(hidden)]
    #[inline]
    pub fn try_own_distinct<'z, Q: Query<K> + Place<'z, K, D> + Copy + Eq>(
        scope: &Scope<'z, D>,
        keys: &[Q],
    ) -> Result<Option<Own<'z, Self, D>>, PlaceError> {
        if keys.len() > MOST_ENTRIES {
            return Err(PlaceError::OutOfMemory);
        }
        let mut hashes = StdVec::new();
        hashes.try_reserve_exact(keys.len())?;
        // Hashing and placing both branch on a key's length, so together they are mispredicted only once.
        let pairs = scope.try_own::<Vec<Pair<K, ()>, D>>(Items(keys.iter().map(
            #[inline(always)]
            |&key| {
                hashes.push(hash(&key, 0));
                NewPair { key, value: () }
            },
        )))?;
        let mut slots = scope.try_own::<Vec<u8, D>>(Empty)?;
        let bytes = slots.try_open(scope)?;
        bytes.try_resize(size_for(keys.len()), 0)?;
        if !Table(bytes.as_mut_slice()).fill_distinct(&hashes, |a, b| keys[a] == keys[b]) {
            return Ok(None);
        }
        scope.try_own(NewHashMap { pairs, slots }).map(Some)
    }
}
