//! Lets a transaction that adds many keys know, without asking for each, that the table lacks them.
//!
//! For every few lookups that found nothing, it reads the next page of the table's keys, which costs about as much as
//! those round trips did. So at worst it doubles their time, and one page settles all further lookups in a small table.
//!
//! Invariant: every key below `end` that the transaction can see has its hash listed.

use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashSet};
use postgres::Row;

use crate::{KeyRange, keys};

/// Takes the start of the page and [`PAGE_KEYS`].
pub(super) const PAGE: &str = "SELECT key FROM zonal_store_2 WHERE key >= $1 ORDER BY key LIMIT $2";
pub(super) const PAGE_KEYS: i64 = 1024;
const MISSES_FOR_A_PAGE: usize = 32;

#[derive(Default)]
pub(super) struct Listing {
    end: Vec<u8>,
    hashes: HashSet<u64>,
    hasher: DefaultHashBuilder,
    misses: usize,
}

impl Listing {
    /// Whether the table is known to have no such key.
    pub(super) fn lacks(&self, key: &[u8]) -> bool {
        *key < *self.end && !self.hashes.contains(&self.hasher.hash_one(key))
    }

    pub(super) fn add(&mut self, key: &[u8]) {
        self.hashes.insert(self.hasher.hash_one(key));
    }

    /// Counts keys that were not known to be new. If that calls for another page, it tells where that starts.
    pub(super) fn count_misses(&mut self, count: usize) -> Option<Vec<u8>> {
        self.misses += count;
        let is_due = self.misses >= MISSES_FOR_A_PAGE && self.end != KeyRange::everything().end;
        is_due.then(|| self.end.clone())
    }

    pub(super) fn add_page(&mut self, rows: &[Row]) {
        rows.iter().for_each(|row| self.add(row.get(0)));
        let last = rows.get(PAGE_KEYS as usize - 1);
        self.end = last.map_or_else(|| KeyRange::everything().end, |row| keys::after(row.get(0)));
        self.misses = 0;
    }
}
