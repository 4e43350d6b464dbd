//! The seam to a storage engine: one ordered map of bytes to bytes, with snapshots and atomic, durable commits.
//!
//! Zones, links, checksums and the buffering of writes lie above it, and are the same for every engine.

use std::fs::File;

use crate::pending::Pending;
use crate::{Error, KeyRange};

/// The longest key and value of a zone that an engine takes, in bytes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Limits {
    pub(crate) key: usize,
    pub(crate) image: usize,
}

/// An engine, which threads share.
pub(crate) trait Backend: Send + Sync {
    /// The last commit.
    fn read(&self) -> Result<Box<dyn Snapshot + '_>, Error>;

    /// Like [`read`](Self::read), for a caller that makes one request: each may see a later commit.
    fn read_latest(&self) -> Result<Box<dyn Snapshot + '_>, Error> {
        self.read()
    }

    /// Begins a transaction. The caller holds a [`Turn`](crate::turn::Turn) for each of [`names`](Self::names).
    fn write(&self) -> Result<Box<dyn Writer + '_>, Error>;

    /// Numbers that this store shares with every other whose open transaction it would have to wait for.
    fn names(&self) -> Vec<u64>;

    fn limits(&self) -> Limits;

    /// Gives back the space of what was removed or replaced.
    fn compact(&self) -> Result<(), Error>;
}

/// How much of each value a scan needs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Fetch {
    /// Only the [checks](crate::checks) at its start.
    Checks,
    Whole,
}

/// One state of the map. A callback may read it further.
pub(crate) trait Snapshot: Send + Sync {
    /// Shows `found` the value of `key`, if it has one.
    fn get(&self, key: &[u8], found: &mut dyn FnMut(&[u8])) -> Result<(), Error>;

    /// Like [`get`](Self::get) for each key, in any order. `found` is also told the key's position.
    fn get_many(&self, keys: &[Vec<u8>], found: &mut dyn FnMut(usize, &[u8])) -> Result<(), Error> {
        keys.iter()
            .enumerate()
            .try_for_each(|(position, key)| self.get(key, &mut |value| found(position, value)))
    }

    /// A cursor that stands before the first entry in `range`.
    fn scan(&self, range: &KeyRange, fetch: Fetch) -> Result<Box<dyn Cursor + '_>, Error>;
}

/// A position in a scan.
pub(crate) trait Cursor: Send + Sync {
    /// Moves to the next entry. It is not called again after an error or the end.
    fn advance(&mut self) -> Result<(), Error>;

    /// The key and the value here, or `None` at the end.
    fn entry(&self) -> Option<(&[u8], &[u8])>;
}

/// An open transaction, which reads what it has applied. Dropping it discards that.
pub(crate) trait Writer: Snapshot {
    /// Like [`get`](Snapshot::get), for an entry that is about to be changed: other writers of it wait.
    fn claim(&self, key: &[u8], found: &mut dyn FnMut(&[u8])) -> Result<(), Error> {
        self.get(key, found)
    }

    /// A nameless file in which values can wait, for an engine that gains much from getting them all at once.
    fn scratch_file(&self) -> Option<File> {
        None
    }

    /// After an error the transaction is only dropped.
    fn apply(&mut self, batch: &Pending) -> Result<(), Error>;

    /// Commits as if no other transaction had run since this one first read, or fails.
    fn commit(self: Box<Self>) -> Result<(), Error>;
}
