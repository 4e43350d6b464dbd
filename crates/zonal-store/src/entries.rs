//! The backend's map as a reader or a transaction sees it: with checked values, and with its own writes.
//!
//! Writes wait here and reach the backend in sorted batches. A file then rewrites each of its pages once for a batch
//! and not once for a zone, and a server is asked once. Invariant: a pending change hides the backend's entry.

use std::collections::btree_map;
use std::io;
use std::iter::Peekable;

use crate::backend::{Batch, Cursor, Fetch, Snapshot, Writer};
use crate::{Error, KeyRange, checks};

/// A batch of scattered keys can touch every page that the earlier ones wrote. So each is as large as all of those
/// together, which keeps the pages written in proportion to the data, within these bounds on the memory.
const LEAST_BATCH_BYTES: usize = 32 << 20;
const MOST_BATCH_BYTES: usize = 512 << 20;

/// About what a pending change takes beside its bytes.
const CHANGE_BYTES: usize = 96;

pub(crate) enum Entries<'a> {
    Reading(Box<dyn Snapshot + 'a>),
    Writing(Changes<'a>),
}

/// An open transaction, and the writes that it has not been given yet.
pub(crate) struct Changes<'a> {
    writer: Box<dyn Writer + 'a>,
    pending: Batch,
    pending_bytes: usize,
    applied_bytes: usize,
    has_failed: bool,
}

impl<'a> Changes<'a> {
    pub(crate) fn new(writer: Box<dyn Writer + 'a>) -> Changes<'a> {
        Changes { writer, pending: Batch::new(), pending_bytes: 0, applied_bytes: 0, has_failed: false }
    }

    /// Gives `key` the content `parts`, joined.
    pub(crate) fn set(&mut self, key: &[u8], parts: &[&[u8]]) {
        self.set_value(key, Some(checks::value_of(key, parts)));
    }

    /// Stores a value that has its checks, or removes one.
    pub(crate) fn set_value(&mut self, key: &[u8], value: Option<Vec<u8>>) {
        self.pending_bytes += CHANGE_BYTES + key.len() + value.as_ref().map_or(0, Vec::len);
        if let Some(replaced) = self.pending.insert(key.to_vec(), value) {
            self.pending_bytes -= CHANGE_BYTES + key.len() + replaced.map_or(0, |value| value.len());
        }
    }

    /// Hands the pending changes to the backend if there are enough of them.
    pub(crate) fn apply_if_full(&mut self) -> Result<(), Error> {
        let is_full = self.pending_bytes >= self.applied_bytes.clamp(LEAST_BATCH_BYTES, MOST_BATCH_BYTES);
        if is_full { self.apply() } else { Ok(()) }
    }

    fn apply(&mut self) -> Result<(), Error> {
        if self.has_failed {
            return Err(
                io::Error::other("the transaction cannot go on, since one of its writes failed").into()
            );
        }
        self.writer.apply(&self.pending).inspect_err(|_| self.has_failed = true)?;
        self.pending.clear();
        self.applied_bytes = self.applied_bytes.saturating_add(std::mem::take(&mut self.pending_bytes));
        Ok(())
    }

    pub(crate) fn commit(mut self) -> Result<(), Error> {
        self.apply()?;
        self.writer.commit()
    }
}

/// A way to look up one key.
#[derive(Clone, Copy)]
pub(crate) enum Lookup {
    Get,
    /// As [`Writer::claim`].
    Claim,
}

impl<'a> Entries<'a> {
    fn snapshot(&self) -> &(dyn Snapshot + 'a) {
        match self {
            Entries::Reading(snapshot) => &**snapshot,
            Entries::Writing(changes) => &*changes.writer,
        }
    }

    fn pending(&self) -> &Batch {
        static NONE: Batch = Batch::new();
        match self {
            Entries::Reading(_) => &NONE,
            Entries::Writing(changes) => &changes.pending,
        }
    }

    /// What `read` makes of the value of `key`, which has not been checked.
    pub(crate) fn value<R>(
        &self,
        key: &[u8],
        lookup: Lookup,
        mut read: impl FnMut(&[u8]) -> R,
    ) -> Result<Option<R>, Error> {
        if let Some(change) = self.pending().get(key) {
            return Ok(change.as_deref().map(read));
        }
        let mut result = None;
        let found = &mut |value: &[u8]| result = Some(read(value));
        match (self, lookup) {
            (Entries::Writing(changes), Lookup::Claim) => changes.writer.claim(key, found)?,
            _ => self.snapshot().get(key, found)?,
        }
        Ok(result)
    }

    /// What `read` makes of the checked content of `key`.
    pub(crate) fn content<R>(
        &self,
        key: &[u8],
        lookup: Lookup,
        mut read: impl FnMut(&[u8]) -> Result<R, Error>,
    ) -> Result<Option<R>, Error> {
        self.value(key, lookup, |value| read(checks::content(key, value)?))?.transpose()
    }

    pub(crate) fn contains(&self, key: &[u8]) -> Result<bool, Error> {
        Ok(self.value(key, Lookup::Get, |_| ())?.is_some())
    }

    /// Like [`value`](Self::value) for each key, in one request. `read` is also told the key's position.
    pub(crate) fn values<R>(
        &self,
        keys: &[Vec<u8>],
        mut read: impl FnMut(usize, &[u8]) -> R,
    ) -> Result<Vec<Option<R>>, Error> {
        let mut results: Vec<Option<R>> = keys.iter().map(|_| None).collect();
        self.snapshot().get_many(keys, &mut |position, value| {
            if !self.pending().contains_key(&keys[position]) {
                results[position] = Some(read(position, value));
            }
        })?;
        for (position, key) in keys.iter().enumerate() {
            if let Some(Some(value)) = self.pending().get(key) {
                results[position] = Some(read(position, value));
            }
        }
        Ok(results)
    }

    pub(crate) fn scan(&self, range: &KeyRange, fetch: Fetch) -> Scan<'_> {
        let (stored, failure) = match self.snapshot().scan(range, fetch) {
            Ok(cursor) => (Some(cursor), None),
            Err(error) => (None, Some(error)),
        };
        let pending = self.pending().range::<[u8], _>(range.bounds()).peekable();
        Scan { stored, failure, is_used: true, pending }
    }
}

/// A key and its value, which has not been checked.
pub(crate) type Entry<'a> = (&'a [u8], &'a [u8]);

/// The stored entries of a range, merged with the pending ones. It ends after an error.
pub(crate) struct Scan<'a> {
    /// `None` once the scan has ended.
    stored: Option<Box<dyn Cursor + 'a>>,
    /// Why the scan could not start, until that has been reported.
    failure: Option<Error>,
    /// Whether the cursor's entry has been given out or hidden.
    is_used: bool,
    pending: Peekable<btree_map::Range<'a, Vec<u8>, Option<Vec<u8>>>>,
}

impl Scan<'_> {
    pub(crate) fn next(&mut self) -> Result<Option<Entry<'_>>, Error> {
        loop {
            let Some(cursor) = &mut self.stored else { return self.failure.take().map_or(Ok(None), Err) };
            if std::mem::take(&mut self.is_used)
                && let Err(error) = cursor.advance()
            {
                self.stored = None;
                return Err(error);
            }
            let stored_key = || cursor.entry().map(|(key, _)| key);
            let comes_first = |key: &[u8]| stored_key().is_none_or(|stored| key <= stored);
            let Some((key, change)) = self.pending.next_if(|(key, _)| comes_first(key)) else { break };
            self.is_used = stored_key() == Some(key);
            if let Some(value) = change {
                return Ok(Some((key, value)));
            }
        }
        let entry = self.stored.as_ref().and_then(|cursor| cursor.entry());
        self.is_used = entry.is_some();
        Ok(entry)
    }
}
