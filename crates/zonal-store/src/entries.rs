//! The backend's map as a reader or a transaction sees it: with checked values, and with its own writes.
//!
//! Writes are [pending](crate::pending) until the commit, or until there are too many. Invariant: a pending change
//! hides the backend's entry.

use std::io;
use std::ops::Bound;

use crate::backend::{Cursor, Fetch, Snapshot, Writer};
use crate::pending::{Change, NewValue, Pending};
use crate::{Error, KeyRange, checks};

/// The memory for pending values. More go to a scratch file if the backend has one, and otherwise to the backend.
const MOST_HELD_BYTES: usize = 64 << 20;

/// The memory for pending keys, which is enough for about ten million zones.
const MOST_INDEX_BYTES: usize = 1 << 30;

pub(crate) enum Entries<'a> {
    Reading(Box<dyn Snapshot + 'a>),
    Writing(Box<Changes<'a>>),
}

/// An open transaction, and the writes that it has not been given yet.
pub(crate) struct Changes<'a> {
    writer: Box<dyn Writer + 'a>,
    pending: Pending,
    has_failed: bool,
}

impl<'a> Changes<'a> {
    pub(crate) fn new(writer: Box<dyn Writer + 'a>) -> Box<Changes<'a>> {
        Box::new(Changes { writer, pending: Pending::default(), has_failed: false })
    }

    /// Gives `key` the content `parts`, joined.
    pub(crate) fn set(&mut self, key: &[u8], parts: &[&[u8]]) {
        self.pending.set(key, |buffer| checks::append_value(buffer, key, parts));
    }

    pub(crate) fn remove(&mut self, key: &[u8]) {
        self.pending.set(key, |_| ());
    }

    /// Frees memory if the pending changes take too much.
    pub(crate) fn make_room(&mut self) -> Result<(), Error> {
        let Changes { writer, pending, .. } = self;
        // Doubling the buffer step by step would copy as many bytes again. Room that is not used costs only addresses.
        if pending.held_bytes() >= MOST_HELD_BYTES / 64 {
            pending.reserve_in_all(MOST_HELD_BYTES);
        }
        let can_wait = pending.index_bytes() < MOST_INDEX_BYTES
            && (pending.held_bytes() < MOST_HELD_BYTES
                || !pending.is_mostly_stale() && pending.spill(|| writer.scratch_file())?);
        if can_wait { Ok(()) } else { self.apply() }
    }

    fn apply(&mut self) -> Result<(), Error> {
        if self.has_failed {
            return Err(
                io::Error::other("the transaction cannot go on, since one of its writes failed").into()
            );
        }
        if self.pending.len() != 0 {
            self.writer.apply(&self.pending).inspect_err(|_| self.has_failed = true)?;
            self.pending = Pending::default();
        }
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

    fn pending(&self) -> Option<&Pending> {
        match self {
            Entries::Reading(_) => None,
            Entries::Writing(changes) => Some(&changes.pending),
        }
    }

    /// The pending change of `key`, if it has one.
    #[inline]
    fn change(&self, key: &[u8]) -> Option<(&Pending, Change)> {
        self.pending().and_then(|pending| Some((pending, pending.get(key)?)))
    }

    /// What `read` makes of the value of `key`, which has not been checked.
    pub(crate) fn value<R>(
        &self,
        key: &[u8],
        lookup: Lookup,
        mut read: impl FnMut(&[u8]) -> R,
    ) -> Result<Option<R>, Error> {
        if let Some((pending, change)) = self.change(key) {
            return Ok(pending.value(change)?.as_deref().map(read));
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
            if self.change(&keys[position]).is_none() {
                results[position] = Some(read(position, value));
            }
        })?;
        for (position, key) in keys.iter().enumerate() {
            if let Some((pending, change)) = self.change(key) {
                results[position] = pending.value(change)?.map(|value| read(position, &value));
            }
        }
        Ok(results)
    }

    pub(crate) fn scan(&self, range: &KeyRange, fetch: Fetch) -> Scan<'_> {
        let (stored, failure) = match self.snapshot().scan(range, fetch) {
            Ok(cursor) => (Some(cursor), None),
            Err(error) => (None, Some(error)),
        };
        let upcoming = self.pending().and_then(|pending| Some((pending, pending.first_in(range.bounds())?)));
        Scan { stored, failure, is_used: true, upcoming, end: range.end.clone(), new_value: None }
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
    /// The first pending change that the scan has not passed.
    upcoming: Option<(&'a Pending, Change)>,
    end: Vec<u8>,
    /// The value of the pending change that was given out last.
    new_value: NewValue<'a>,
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
            let Some((pending, change)) = self.upcoming else { break };
            let (key, stored_key) = (pending.key(change), cursor.entry().map(|(key, _)| key));
            if stored_key.is_some_and(|stored| stored < key) {
                break;
            }
            self.is_used = stored_key == Some(key);
            let rest = (Bound::Excluded(key), Bound::Excluded(&*self.end));
            self.upcoming = pending.first_in(rest).map(|next| (pending, next));
            self.new_value = pending.value(change).inspect_err(|_| self.stored = None)?;
            if self.new_value.is_some() {
                return Ok(self.new_value.as_deref().map(|value| (key, value)));
            }
        }
        let entry = self.stored.as_ref().and_then(|cursor| cursor.entry());
        self.is_used = entry.is_some();
        Ok(entry)
    }
}
