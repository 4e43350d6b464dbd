//! Writing a live file: a commit, a checkpoint, or a whole new file. The caller has the writers' turn.
//!
//! A commit writes in this order, so that a crash at any point leaves the commit before or this one:
//!
//! 1. If a checkpoint is due, the patches of *earlier* commits go into the body. They are durable in the log, so it
//!    does not matter how many of these writes survive.
//! 2. The new blocks and the patches are appended, and then the record in front of them, which has their checksum.
//! 3. One sync covers all of that. A large commit syncs once more, before its record.
//! 4. The mark tells of the commit and of the checkpoint. The next sync makes it durable.
//!
//! Invariant: a mark is at most one commit ahead of the last durable mark. Step 1 relies on that. Say that the mark tells
//! of commit 7, whose patches a checkpoint writes into the blocks of commit 6, and then the power fails. The mark that
//! survives tells of 6 at least. If it told only of 5, commit 6 would fail its checksum, and be taken for a torn one.

use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Seek, SeekFrom, Write};

use super::format::{Head, Mark, Record, cut_short, join_crcs};
use super::log::Log;
use super::signals::{Flight, is_pinned_before};
use crate::format::checksums::CHUNK;
use crate::image::BlockOrder;
use crate::image::file::{OpenFile, positioned};
use crate::raw::{Change, Export, Tally, patches_in};
use crate::{Error, ErrorKind, Relocatable, Root, Zone, ZoneId};

/// A commit checkpoints if opening the file would patch this many pages. More would save writes to busy pages, and
/// make opening slower.
const CHECKPOINT_PAGES: u64 = 128;

/// A writer that closes the file leaves no more than this many to patch, even at the price of another sync.
const PAGES_LEFT_AT_CLOSE: u64 = 8;

/// Linux caches a file in pieces as large as the writes that made them, and each sync looks at all of a piece that has
/// changed. So the parts of a file that commits write to are first written a page at a time.
const PAGE: [u8; 4096] = [0; 4096];

fn write_at(file: &File, offset: u64, bytes: &[u8]) -> io::Result<()> {
    #[cfg(test)]
    super::crash_tests::before_write(file, offset, bytes)?;
    positioned::write_at(file, offset, bytes)
}

/// Lengthens a file that ends at `end`, since a sync is much faster when it need not record a new length.
fn write_zeros_after(file: &File, end: u64) {
    let mut starts = (end..end + (end / 8).clamp(16 << 10, 64 << 10)).step_by(PAGE.len());
    // A disk that has room for the data but not for these is no reason to fail.
    let _ = starts.try_for_each(|start| write_at(file, start, &PAGE));
}

/// Fills an empty file with a compacted copy of `zone`, and its commit 0.
pub(super) fn write_new<T: Root<Discipline = Relocatable>>(
    zone: &Zone<T>,
    id: Option<ZoneId>,
    mut file: &File,
) -> Result<(), Error> {
    const ENTRY: u64 = size_of::<Export>() as u64;
    let head = Head { salt: RandomState::new().hash_one(0), schema: super::schema_of::<T>().into() };
    file.write_all(&PAGE[..PAGE.len().min(head.body_start() as usize)])?;
    let (len, sums, counts) = zone.stream_body(&mut file, head.body_start(), BlockOrder::Scattered)?;
    let chunks = sums.all().zip((0..len).step_by(CHUNK));
    let whole = chunks.fold(0, |crc, (sum, start)| join_crcs(crc, sum, (len - start).min(CHUNK as u64)));
    let mut crc = crc32fast::Hasher::new_with_initial(whole);
    // The table of exports ends the packed zone. Like a vector, it gets room to grow, which the file fills with zeros.
    let (exports, spare) = (counts.exports as u64, counts.exports.div_ceil(8) as u64);
    (0..spare).for_each(|_| crc.update(&[0; ENTRY as usize]));
    let tally = Tally {
        shared: counts.shared as u64,
        exports_at: len - exports * ENTRY,
        exports,
        export_room: exports + spare,
        id: id.map_or(0, ZoneId::get),
        next_export: zone.identity().next,
    };
    let (at, earlier_crc) = (len + spare * ENTRY, crc.finalize());
    let record = Record { at, blocks: 0, patches: 0, pages: 0, earlier_crc, payload_crc: 0, tally };
    file.seek(SeekFrom::Start(head.body_start() + at))?;
    file.write_all(&record.to_bytes(head.salt))?;
    write_zeros_after(file, head.body_start() + record.end());
    Ok(head.write(file, &Mark { sequence: 0, first: at, applied: at, applied_pages: 0, synced: at })?)
}

/// Moves the mark of a new file past sequence number 0, now that the file's name is durable. That spares its first
/// commit the syncing of the name, so a failure does no harm.
pub(super) fn note_durable_name(file: &File) {
    if let Ok(head) = Head::read(file)
        && let Ok(mark) = Mark::read(file, head.salt)
        && mark.sequence == 0
    {
        let _ = write_next_mark(file, &head, mark);
    }
}

fn write_next_mark(file: &File, head: &Head, mark: Mark) -> io::Result<Mark> {
    let mark = Mark { sequence: mark.sequence.wrapping_add(1), ..mark };
    write_at(file, mark.offset(), &mark.to_bytes(head.salt)).map(|()| mark)
}

/// The record of `change`, which follows the commit `last`. That left the body as `body` is.
///
/// The body's checksum is updated without reading the body. A CRC is linear: replacing some bytes changes it by the
/// difference between the old bytes' CRC and the new ones', carried through as many bytes as follow them.
pub(super) fn record_of(change: &Change, body: &[u8], last: &Record, salt: u64) -> Record {
    let (mut difference, mut position, mut pages) = (0, 0, 0);
    for (offset, new) in patches_in(change.patches()).flatten() {
        let end = offset + new.len();
        let of_patch = crc32fast::hash(&body[offset..end]) ^ crc32fast::hash(new);
        difference = join_crcs(difference, of_patch, (end - position) as u64);
        pages += (end / 4096 - offset / 4096 + usize::from(position == 0 || offset / 4096 != position / 4096))
            as u64;
        position = end;
    }
    let payload = &change.bytes()[Record::SIZE..];
    Record {
        at: last.end(),
        blocks: (payload.len() - change.patches().len()) as u64,
        patches: change.patches().len() as u64,
        pages: last.pages.saturating_add(pages),
        earlier_crc: last.body_crc(salt) ^ join_crcs(difference, 0, (body.len() - position) as u64),
        payload_crc: crc32fast::hash(payload),
        tally: change.tally(),
    }
}

/// A live file that is open for writing.
pub(super) struct Writer {
    pub(super) file: OpenFile,
    /// The file is at least this long.
    allocated: u64,
}

impl Writer {
    pub(super) fn new(file: OpenFile) -> Writer {
        Writer { file, allocated: 0 }
    }

    fn sync(&self) -> Result<(), Error> {
        #[cfg(test)]
        let synced = super::crash_tests::sync();
        #[cfg(not(test))]
        let synced = self.file.sync_data();
        synced.map_err(|error| {
            let message =
                format_args!("the outcome of the commit is unknown, because syncing failed: {error}");
            Error::new(ErrorKind::OutcomeUnknown, message)
        })
    }

    /// Makes a commit durable. `mark` is the file's, and `reader` has the file open for reading.
    pub(super) fn commit(
        &mut self,
        reader: &File,
        head: &Head,
        mut mark: Mark,
        record: &Record,
        bytes: &[u8],
    ) -> Result<(), Error> {
        let (file, start) = (self.file.clone(), head.body_start());
        let mut log = Log::new(head, reader);
        if record.pages.saturating_sub(mark.applied_pages) >= CHECKPOINT_PAGES {
            self.checkpoint(&mut log, head, &mut mark)?;
        }
        let _flight = Flight::begin(&file, record.at)?;
        write_at(&file, start + record.payload_start(), &bytes[Record::SIZE..])?;
        self.allocate_past(start + record.end());
        if record.is_large() {
            self.sync()?;
        }
        write_at(&file, start + record.at, &bytes[..Record::SIZE])?;
        self.sync()?;
        // The commit is durable, and is found without its mark too.
        let _ = write_next_mark(&self.file, head, Mark { synced: record.at, ..mark });
        Ok(())
    }

    /// Moves `mark`, which is the file's, on to `latest`. After a crash it may lag. It moves by one commit for each sync,
    /// which keeps the invariant.
    ///
    /// The mark and those commits are first written again. Their writer's sync may have failed, after which the system
    /// shows the bytes but no longer means to write them.
    pub(super) fn catch_mark_up(
        &self,
        reader: &File,
        head: &Head,
        mark: &mut Mark,
        latest: &Record,
    ) -> Result<(), Error> {
        let mut log = Log::new(head, reader);
        let mut last = log.synced_record(mark.synced)?;
        write_at(&self.file, mark.offset(), &mark.to_bytes(head.salt))?;
        while last.at < latest.at {
            last = log.synced_record(last.end())?;
            let len = if last.is_large() { Record::SIZE as u64 } else { last.end() - last.at };
            let bytes = log.read_to_vec(last.at, len)?.ok_or_else(cut_short)?;
            write_at(&self.file, head.body_start() + last.at, &bytes)?;
            self.sync()?;
            *mark = write_next_mark(&self.file, head, Mark { synced: last.at, ..*mark })?;
        }
        Ok(())
    }

    /// Writes the patches of synced commits into the body, as far as readers allow, and moves `mark` on. That may be
    /// written to the file only after a sync.
    fn checkpoint(&self, log: &mut Log<'_, &File>, head: &Head, mark: &mut Mark) -> Result<(), Error> {
        let mut last = log.synced_record(mark.applied)?;
        while last.at < mark.synced && !is_pinned_before(&self.file, last.end())? {
            last = log.synced_record(last.end())?;
            log.for_each_patch(&last, |offset, bytes| {
                Ok(write_at(&self.file, head.body_start() + offset as u64, bytes)?)
            })?;
            (mark.applied, mark.applied_pages) = (last.at, last.pages);
        }
        Ok(())
    }

    /// Spares whoever opens the file next the replay of many patches.
    pub(super) fn checkpoint_at_close(&self, reader: &File, head: &Head) -> Result<(), Error> {
        let mut log = Log::new(head, reader);
        let before = log.mark()?;
        if log.synced_record(before.synced)?.pages.saturating_sub(before.applied_pages) > PAGES_LEFT_AT_CLOSE
        {
            let mut mark = before;
            self.checkpoint(&mut log, head, &mut mark)?;
            if mark != before {
                // After a failed sync the last mark is written again, since the system no longer means to write it.
                let synced = self.sync();
                write_next_mark(&self.file, head, if synced.is_ok() { mark } else { before })?;
            }
        }
        Ok(())
    }

    /// Writes zeros after `end` if the file has none left.
    fn allocate_past(&mut self, end: u64) {
        if end >= self.allocated {
            self.allocated = (&*self.file).seek(SeekFrom::End(0)).unwrap_or(0);
        }
        if end >= self.allocated {
            write_zeros_after(&self.file, end);
        }
    }
}
