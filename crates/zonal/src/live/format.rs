//! The bytes of a live file. `docs/internals/format.md` specifies them.
//!
//! ```text
//! | preamble | mark | mark | schema | packed zone | commit 0 | commit 1 | commit 2 | zeros
//!                                   ^ the body: offsets count from here
//!
//! a commit: | record | new blocks | patches to earlier bytes |
//! ```
//!
//! Commits are part of the body, so a new block is written once, where it will stay. Only patches are written a
//! second time, by a checkpoint.

use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::vec::Vec;

use crate::format::codec::saturate;
use crate::image::Header;
use crate::image::file::positioned;
use crate::raw::Tally;
use crate::{Error, ErrorKind, PlaceError};

/// The signature of every image, then version 2 and the scattered order.
const SIGNATURE: [u8; 12] = *b"\x89ZONAL\r\n\x02\0\x01\0";

/// Each mark has a sector of its own, so that a power cut can tear only the one that is being written.
const SECTOR: usize = 512;
pub(super) const SCHEMA_START: usize = 3 * SECTOR;

#[cold]
pub(super) fn damaged(what: &str) -> Error {
    Error::new(ErrorKind::Checksum, format_args!("the file is damaged: {what}"))
}

#[cold]
pub(super) fn cut_short() -> Error {
    Error::new(ErrorKind::Truncated, "the file is cut short: it ends before its last commit does")
}

/// The CRC-32 of two runs of bytes joined, from that of each.
pub(super) fn join_crcs(first: u32, second: u32, second_len: u64) -> u32 {
    let mut joined = crc32fast::Hasher::new_with_initial(first);
    joined.combine(&crc32fast::Hasher::new_with_initial_len(second, second_len));
    joined.finalize()
}

/// Numbers as bytes, followed by their CRC-32 and then by `stamp`. The stamp comes last, so that a write that is
/// cut short never looks whole.
fn sealed(words: &[u64], stamp: u64) -> Vec<u8> {
    let mut bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
    bytes.extend([u64::from(crc32fast::hash(&bytes)), stamp].map(u64::to_le_bytes).as_flattened());
    bytes
}

/// The numbers that [`sealed`] wrote at the start of `bytes`, if they are whole and have this stamp.
fn unsealed<const N: usize>(bytes: &[u8], stamp: u64) -> Option<[u64; N]> {
    let words = bytes.as_chunks::<8>().0.get(..N + 2)?;
    let word = |index: usize| u64::from_le_bytes(words[index]);
    let is_whole = word(N + 1) == stamp && word(N) == u64::from(crc32fast::hash(&bytes[..8 * N]));
    is_whole.then(|| core::array::from_fn(word))
}

/// The part of a file before its body, which never changes, but for the marks.
#[derive(Clone)]
pub(super) struct Head {
    /// A random number in every mark and record, so that stored data cannot pass for one.
    pub(super) salt: u64,
    pub(super) schema: Vec<u8>,
}

impl Head {
    /// The signature, the checksum, a length of 0 where an image has its own, the salt and the schema's length.
    fn preamble(&self) -> [u8; 40] {
        let mut bytes = [0; 40];
        bytes[..12].copy_from_slice(&SIGNATURE);
        bytes[24..]
            .copy_from_slice([self.salt, self.schema.len() as u64].map(u64::to_le_bytes).as_flattened());
        let crc =
            join_crcs(crc32fast::hash(&bytes[16..]), crc32fast::hash(&self.schema), self.schema.len() as u64);
        bytes[12..16].copy_from_slice(&crc.to_le_bytes());
        bytes
    }

    /// Writes all that comes before the body, with `mark` in both places.
    pub(super) fn write(&self, mut file: impl Write + Seek, mark: &Mark) -> io::Result<()> {
        let (mut sectors, mark) = ([0; SCHEMA_START], mark.to_bytes(self.salt));
        for (at, part) in [(0, &self.preamble()[..]), (SECTOR, &mark), (2 * SECTOR, &mark)] {
            sectors[at..][..part.len()].copy_from_slice(part);
        }
        file.rewind()?;
        file.write_all(&sectors)?;
        file.write_all(&self.schema)
    }

    /// Reads the head of a file that is known to be live.
    pub(super) fn read(file: impl Bytes) -> Result<Head, Error> {
        Head::read_if_live(file)?.ok_or_else(|| damaged("it no longer starts as a live file"))
    }

    /// Reads the head of a live file, or gives `None` for an image. Anything else is an error.
    pub(super) fn read_if_live(file: impl Bytes) -> Result<Option<Head>, Error> {
        // One page holds most schemas too.
        let mut page = [0; 4096];
        let len = file.read_up_to(0, &mut page)?;
        if !Header::read(&page[..len])?.is_live() {
            return Ok(None);
        }
        let [salt, schema_len] = [3, 4].map(|at| u64::from_le_bytes(page.as_chunks().0[at]));
        let known = page[..len].get(SCHEMA_START..).and_then(|rest| rest.get(..saturate(schema_len)));
        let schema = match known {
            Some(schema) => schema.to_vec(),
            None if schema_len > file.size()?.saturating_sub(SCHEMA_START as u64) => return Err(cut_short()),
            None => {
                let mut schema = zeros(schema_len)?;
                read_whole(file, SCHEMA_START as u64, &mut schema).map(|()| schema)?
            }
        };
        let head = Head { salt, schema };
        if !page.starts_with(&head.preamble()) || !schema_len.is_multiple_of(8) {
            return Err(damaged("the checksum of its header and schema does not match"));
        }
        Ok(Some(head))
    }

    /// Where in the file the body starts.
    pub(super) fn body_start(&self) -> u64 {
        (SCHEMA_START + self.schema.len()) as u64
    }
}

/// The bytes of a live file, on a disk or in memory.
pub(super) trait Bytes: Copy {
    /// Fills `bytes` from `offset` on, as far as the file goes, and tells how far that is.
    fn read_up_to(self, offset: u64, bytes: &mut [u8]) -> io::Result<usize>;

    fn size(self) -> io::Result<u64>;
}

impl Bytes for &File {
    fn read_up_to(self, offset: u64, bytes: &mut [u8]) -> io::Result<usize> {
        positioned::read_up_to(self, offset, bytes)
    }

    /// Asking for the metadata would make the next commit's sync write the file's times too.
    fn size(mut self) -> io::Result<u64> {
        self.seek(SeekFrom::End(0))
    }
}

impl Bytes for &[u8] {
    fn read_up_to(self, offset: u64, bytes: &mut [u8]) -> io::Result<usize> {
        io::Read::read(&mut self.get(saturate(offset)..).unwrap_or_default(), bytes)
    }

    fn size(self) -> io::Result<u64> {
        Ok(self.len() as u64)
    }
}

fn read_whole(file: impl Bytes, offset: u64, bytes: &mut [u8]) -> Result<(), Error> {
    if file.read_up_to(offset, bytes)? == bytes.len() { Ok(()) } else { Err(cut_short()) }
}

/// A buffer for `len` bytes of a file.
pub(super) fn zeros(len: u64) -> Result<Vec<u8>, PlaceError> {
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(saturate(len))?;
    bytes.resize(saturate(len), 0);
    Ok(bytes)
}

/// How far the file has got. It is written after a sync, and tells only of what that sync made durable. So it may
/// lag behind the commits, but is never ahead of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Mark {
    /// One more than that of the mark before. The two places for a mark take turns. While it is 0, a power cut may
    /// still take the file's name away.
    pub(super) sequence: u64,
    /// Where commit 0 is, which is also the size of the zone when it was last compacted.
    pub(super) first: u64,
    /// The last commit whose patches a checkpoint has written into the body.
    pub(super) applied: u64,
    /// The [`Record::pages`] of that commit.
    pub(super) applied_pages: u64,
    /// The last commit that is known to be durable. A fault in or before it is damage, and not a crash.
    pub(super) synced: u64,
}

impl Mark {
    pub(super) fn to_bytes(self, salt: u64) -> Vec<u8> {
        sealed(&[self.sequence, self.first, self.applied, self.applied_pages, self.synced], salt)
    }

    /// Where in the file this mark is written.
    pub(super) fn offset(&self) -> u64 {
        (1 + self.sequence % 2) * SECTOR as u64
    }

    /// The later of the marks that are whole.
    pub(super) fn read(file: impl Bytes, salt: u64) -> Result<Mark, Error> {
        let mut seen = None;
        loop {
            let mut bytes = [0; 2 * SECTOR];
            read_whole(file, SECTOR as u64, &mut bytes)?;
            let marks = bytes.chunks(SECTOR).filter_map(|sector| unsealed(sector, salt));
            if let Some([sequence, first, applied, applied_pages, synced]) = marks.max() {
                return Ok(Mark { sequence, first, applied, applied_pages, synced });
            }
            // A read that overlaps two commits can see both marks half written, but then the next read differs.
            if seen.replace(bytes) == Some(bytes) {
                return Err(damaged("neither copy of the place of its last commit is whole"));
            }
        }
    }
}

/// The fixed start of a commit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Record {
    /// Where it lies in the body, which also names the commit.
    pub(super) at: u64,
    /// The bytes of the new blocks, which follow the record.
    pub(super) blocks: u64,
    /// The bytes of the patches, which follow the blocks.
    pub(super) patches: u64,
    /// About how many pages this commit and all before it have patched: a measure of the work of replaying them.
    pub(super) pages: u64,
    /// The CRC-32 of the body before `at`, with all patches up to this commit's applied.
    pub(super) earlier_crc: u32,
    /// The CRC-32 of the new blocks and the patches.
    pub(super) payload_crc: u32,
    pub(super) tally: Tally,
}

impl Record {
    pub(super) const SIZE: usize = 96;

    /// A larger payload is synced before its record is written. So after a crash it is never in doubt, and need
    /// not be read.
    const LARGEST_FOR_ONE_SYNC: u64 = 256 << 10;

    pub(super) fn to_bytes(self, salt: u64) -> Vec<u8> {
        let Tally { shared, exports_at, exports, export_room, id, next_export } = self.tally;
        let crcs = u64::from(self.earlier_crc) | u64::from(self.payload_crc) << 32;
        let Record { blocks, patches, pages, .. } = self;
        let words = [blocks, patches, pages, crcs, shared, exports_at, exports, export_room, id, next_export];
        sealed(&words, salt ^ self.at)
    }

    /// The record that `bytes` hold, if it is whole and belongs at `at`.
    pub(super) fn from_bytes(bytes: &[u8], at: u64, salt: u64) -> Option<Record> {
        let [blocks, patches, pages, crcs, shared, exports_at, exports, export_room, id, next_export] =
            unsealed(bytes, salt ^ at)?;
        let tally = Tally { shared, exports_at, exports, export_room, id, next_export };
        let (earlier_crc, payload_crc) = (crcs as u32, (crcs >> 32) as u32);
        // No file is this large, and below it no sum of these overflows.
        let is_sane = [at, blocks, patches].iter().all(|&bytes| bytes < 1 << 58 && bytes.is_multiple_of(8));
        is_sane.then_some(Record { at, blocks, patches, pages, earlier_crc, payload_crc, tally })
    }

    pub(super) fn payload_start(&self) -> u64 {
        self.at + Record::SIZE as u64
    }

    pub(super) fn payload_len(&self) -> u64 {
        self.blocks + self.patches
    }

    /// Where the body ends with this commit, and the next one starts.
    pub(super) fn end(&self) -> u64 {
        self.payload_start() + self.payload_len()
    }

    pub(super) fn is_large(&self) -> bool {
        self.payload_len() > Record::LARGEST_FOR_ONE_SYNC
    }

    /// The CRC-32 of the whole body as this commit leaves it.
    pub(super) fn body_crc(&self, salt: u64) -> u32 {
        let with_record =
            join_crcs(self.earlier_crc, crc32fast::hash(&self.to_bytes(salt)), Record::SIZE as u64);
        join_crcs(with_record, self.payload_crc, self.payload_len())
    }
}
