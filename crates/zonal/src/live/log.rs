//! Reading the commits of a live file.
//!
//! A commit up to the mark's `synced` must be whole, or the file is damaged. One after it is taken if it is whole,
//! and is otherwise what a crash left of a commit that nobody was told of.

use core::ops::Range;
use std::fs::File;
use std::vec::Vec;

use super::format::{Bytes, Head, Mark, Record, cut_short, damaged, zeros};
use super::signals::is_in_flight;
use crate::raw::patches_in;
use crate::{Error, PlaceError};

/// Where a live file's bytes come from: a file that others may be writing, or bytes in memory.
pub(super) trait Source: Bytes {
    /// Whether a reader may take this whole commit, which the mark did not tell of.
    fn accepts(self, head: &Head, record: &Record) -> Result<bool, Error>;
}

impl Source for &[u8] {
    fn accepts(self, _: &Head, _: &Record) -> Result<bool, Error> {
        Ok(true)
    }
}

impl Source for &File {
    fn accepts(self, head: &Head, record: &Record) -> Result<bool, Error> {
        if is_in_flight(self, record.at)? {
            return Ok(false);
        }
        if Mark::read(self, head.salt)?.synced < record.at {
            // Its writer was stopped, perhaps before the sync. Where a reader may not sync, as on read-only media, it
            // still takes the commit: the writer may have reported it as done.
            let _ = self.sync_data();
        }
        Ok(true)
    }
}

const WINDOW: usize = 4096;

/// One pass over a file's commits. Most are small, so it reads ahead, and must not outlast the pass.
pub(super) struct Log<'a, S> {
    head: &'a Head,
    source: S,
    window: [u8; WINDOW],
    /// The offsets in the body of the bytes that `window` starts with.
    buffered: Range<u64>,
}

impl<'a, S: Source> Log<'a, S> {
    pub(super) fn new(head: &'a Head, source: S) -> Log<'a, S> {
        Log { head, source, window: [0; WINDOW], buffered: 0..0 }
    }

    /// Fills `bytes` from the body at `at`, and returns whether the file has them all.
    pub(super) fn read(&mut self, at: u64, bytes: &mut [u8]) -> Result<bool, Error> {
        let (in_file, end) =
            (self.head.body_start().saturating_add(at), at.saturating_add(bytes.len() as u64));
        if bytes.len() > WINDOW {
            return Ok(self.source.read_up_to(in_file, bytes)? == bytes.len());
        }
        if at < self.buffered.start || end > self.buffered.end {
            self.buffered = 0..0;
            self.buffered = at..at + self.source.read_up_to(in_file, &mut self.window)? as u64;
        }
        if end <= self.buffered.end {
            bytes.copy_from_slice(&self.window[(at - self.buffered.start) as usize..][..bytes.len()]);
        }
        Ok(end <= self.buffered.end)
    }

    pub(super) fn mark(&mut self) -> Result<Mark, Error> {
        // The mark may tell of commits that the window was too early for.
        self.buffered = 0..0;
        Mark::read(self.source, self.head.salt)
    }

    /// The bytes that the file has for its body.
    fn body_len(&mut self) -> Result<u64, Error> {
        Ok(self.source.size()?.saturating_sub(self.head.body_start()))
    }

    pub(super) fn read_to_vec(&mut self, at: u64, len: u64) -> Result<Option<Vec<u8>>, Error> {
        let mut bytes = zeros(len)?;
        Ok(self.read(at, &mut bytes)?.then_some(bytes))
    }

    /// The record of a commit that is known to be durable.
    pub(super) fn synced_record(&mut self, at: u64) -> Result<Record, Error> {
        let mut bytes = [0; Record::SIZE];
        if !self.read(at, &mut bytes)? {
            return Err(cut_short());
        }
        Record::from_bytes(&bytes, at, self.head.salt)
            .ok_or_else(|| damaged("a commit's record is not whole"))
    }

    /// The commit at `at`, which the mark does not tell of, if there is a whole one.
    fn unmarked_record(&mut self, at: u64) -> Result<Option<Record>, Error> {
        let mut bytes = [0; Record::SIZE];
        let is_there = self.read(at, &mut bytes)?;
        let Some(record) = Record::from_bytes(&bytes, at, self.head.salt).filter(|_| is_there) else {
            return Ok(None);
        };
        let is_whole = record.is_large()
            || (self.read_to_vec(record.payload_start(), record.payload_len())?)
                .is_some_and(|payload| crc32fast::hash(&payload) == record.payload_crc);
        Ok(is_whole.then_some(record))
    }

    /// The commit after `last`, if a reader may see one.
    pub(super) fn after(&mut self, last: &Record, mark: &Mark) -> Result<Option<Record>, Error> {
        if last.at < mark.synced {
            return self.synced_record(last.end()).map(Some);
        }
        let Some(record) = self.unmarked_record(last.end())? else { return Ok(None) };
        Ok(self.source.accepts(self.head, &record)?.then_some(record))
    }

    /// Every commit after `last` that a reader may see, all of which lie within the file.
    pub(super) fn all_after(&mut self, mut last: Record, mark: &Mark) -> Result<Vec<Record>, Error> {
        let mut records = Vec::new();
        while let Some(next) = self.after(&last, mark)? {
            crate::raw::try_push(&mut records, next)?;
            last = next;
        }
        if last.end() > self.body_len()? {
            return Err(cut_short());
        }
        Ok(records)
    }

    /// Hands each patch of a commit to `apply`, with its offset in the body. Each lies before the commit.
    pub(super) fn for_each_patch(
        &mut self,
        record: &Record,
        mut apply: impl FnMut(usize, &[u8]) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let bytes = self.read_to_vec(record.end() - record.patches, record.patches)?.ok_or_else(cut_short)?;
        patches_in(&bytes).try_for_each(|patch| {
            let (offset, bytes) = patch
                .filter(|(offset, bytes)| offset.saturating_add(bytes.len()) as u64 <= record.at)
                .ok_or_else(|| damaged("a commit changes bytes that do not exist"))?;
            apply(offset, bytes)
        })
    }
}

/// A file's latest commit, and those that must be replayed over its body to get there.
pub(super) struct Backlog {
    pub(super) mark: Mark,
    pub(super) latest: Record,
    unapplied: Vec<Record>,
}

impl Backlog {
    pub(super) fn read(log: &mut Log<'_, impl Source>) -> Result<Backlog, Error> {
        let mark = log.mark()?;
        let applied = log.synced_record(mark.applied)?;
        let unapplied = log.all_after(applied, &mark)?;
        Ok(Backlog { mark, latest: unapplied.last().copied().unwrap_or(applied), unapplied })
    }

    /// The length of the body as the latest commit leaves it.
    pub(super) fn body_len(&self) -> Result<usize, PlaceError> {
        usize::try_from(self.latest.end()).map_err(|_| PlaceError::OutOfMemory)
    }

    /// Hands over the patches that bring the file's bytes up to the latest commit.
    pub(super) fn replay(
        &self,
        log: &mut Log<'_, impl Source>,
        mut patch: impl FnMut(usize, &[u8]),
    ) -> Result<(), Error> {
        self.try_replay(log, |offset, bytes| {
            patch(offset, bytes);
            Ok(())
        })
    }

    /// Like [`replay`](Self::replay), where taking a patch can fail.
    pub(super) fn try_replay(
        &self,
        log: &mut Log<'_, impl Source>,
        mut patch: impl FnMut(usize, &[u8]) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.unapplied.iter().try_for_each(|record| log.for_each_patch(record, &mut patch))
    }

    /// Fills `body`, which is as long as the latest commit leaves it, and verifies its checksum.
    pub(super) fn load(&self, log: &mut Log<'_, impl Source>, body: &mut [u8]) -> Result<(), Error> {
        if !log.read(0, body)? {
            return Err(cut_short());
        }
        self.replay(log, |offset, bytes| body[offset..][..bytes.len()].copy_from_slice(bytes))?;
        self.verify(log.head, body)
    }

    /// Checks the checksum of a body that has been replayed.
    pub(super) fn verify(&self, head: &Head, body: &[u8]) -> Result<(), Error> {
        if crc32fast::hash(body) != self.latest.body_crc(head.salt) {
            return Err(damaged("its checksum does not match"));
        }
        Ok(())
    }
}
