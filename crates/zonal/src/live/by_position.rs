//! The latest commit of a live file, for a reader that reads it by position.
//!
//! The body has one checksum, which a commit updates from the changed bytes alone. So it is read once, a chunk at a time,
//! to check that and to note the checksum of each chunk for later reads. The commit stays pinned while the file is open, so
//! a writer changes only bytes that the commit's patches replace anyway.

use core::ops::Range;
use std::fs::File;
use std::vec::Vec;

use super::format::{Head, damaged, join_crcs};
use super::log::{Backlog, Log};
use super::signals::{BEFORE_ALL, pin, unpin};
use crate::Error;
use crate::image::file::{Chunks, Overlay};

/// One commit of a live file.
pub(crate) struct PinnedCommit {
    pub(crate) body: Chunks,
    pub(crate) len: usize,
    pub(crate) schema: Vec<u8>,
    /// Where in the body the table of exports lies.
    pub(crate) exports: Range<usize>,
}

impl PinnedCommit {
    pub(crate) fn latest_of(file: File) -> Result<PinnedCommit, Error> {
        let head = Head::read(&file)?;
        pin(&file, BEFORE_ALL)?;
        let mut log = Log::new(&head, &file);
        let (backlog, mut overlay) = (Backlog::read(&mut log)?, Overlay::default());
        backlog.try_replay(&mut log, |offset, bytes| Ok(overlay.add(offset, bytes)?))?;
        pin(&file, backlog.latest.at)?;
        unpin(&file, BEFORE_ALL)?;

        let (len, mut whole) = (backlog.body_len()?, 0);
        let exports = backlog.latest.tally.table(len)?;
        let join = |crc: u32, len: usize| whole = join_crcs(whole, crc, len as u64);
        let body = Chunks::summed(file, head.body_start(), len, overlay, join)?;
        if whole != backlog.latest.body_crc(head.salt) {
            return Err(damaged("its checksum does not match"));
        }
        Ok(PinnedCommit { body, len, schema: head.schema, exports })
    }
}
