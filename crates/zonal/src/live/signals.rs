//! What processes tell each other about a live file, by locking bytes far beyond its end. Such a lock belongs to the
//! open file, so it works between threads too, and ends when its holder does. It needs no shared table, and a reader's
//! needs no permission to write.
//!
//! - A reader *pins* the commit that it sees. A checkpoint stops at the oldest pin, since a private mapping may show
//!   later writes in the pages that it has not copied.
//! - A writer marks its commit as *in flight* until it is synced, and readers do not take it meanwhile.

use std::fs::File;
use std::io;

use crate::image::file::byte_locks::{Mode, is_blocked, lock, unlock};

/// A commit is named by its offset, which is below 2^58, and has one byte after each of these.
const PINS: u64 = 1 << 62;
const FLIGHTS: u64 = PINS + (1 << 60);

/// No commit lies here, before them all. A reader pins it while it finds out which one is the latest.
pub(super) const BEFORE_ALL: u64 = 0;

pub(super) fn pin(file: &File, commit: u64) -> io::Result<()> {
    lock(file, PINS + commit, Mode::Shared)
}

pub(super) fn unpin(file: &File, commit: u64) -> io::Result<()> {
    unlock(file, PINS + commit)
}

/// Whether anyone but `file` still needs the body as it was before `commit`.
pub(super) fn is_pinned_before(file: &File, commit: u64) -> io::Result<bool> {
    is_blocked(file, PINS..PINS + commit, Mode::Exclusive)
}

pub(super) fn is_in_flight(file: &File, commit: u64) -> io::Result<bool> {
    is_blocked(file, FLIGHTS + commit..FLIGHTS + commit + 1, Mode::Shared)
}

/// Marks a commit as in flight until this is dropped.
pub(super) struct Flight<'a>(&'a File, u64);

impl<'a> Flight<'a> {
    pub(super) fn begin(file: &'a File, commit: u64) -> io::Result<Flight<'a>> {
        lock(file, FLIGHTS + commit, Mode::Exclusive).map(|()| Flight(file, commit))
    }
}

impl Drop for Flight<'_> {
    fn drop(&mut self) {
        // If this fails, readers still learn of the commit from the mark.
        let _ = unlock(self.0, FLIGHTS + self.1);
    }
}
