//! Reads the body of a file by position, a checked chunk at a time, and keeps the chunks that were used last.
//!
//! No byte is handed out before its chunk has matched a checksum that belongs to the version of the file that was
//! opened. So whatever happens to the file meanwhile, a read gives that version's bytes or an error.

use std::collections::BTreeMap;
use std::fs::File;
use std::vec::Vec;

use super::positioned::read_up_to;
use crate::format::Header;
use crate::format::checksums::{CHUNK, crc_without_checksum};
use crate::raw::try_push;
use crate::{Error, ErrorKind, PlaceError};

/// A chunk can be kept in any of the `WAYS` places of one set. Together they hold 4 MiB.
const SETS: usize = 64;
const WAYS: usize = 4;

/// How many entries of the table of checksums are read at once.
const ENTRIES_READ: usize = 128;

/// Where the checksums of the chunks come from.
enum Sums {
    /// The table that follows the body. `entries` are those that were read last, from that of the chunk `first` on.
    Table { digest: u32, first: usize, entries: Vec<u8> },
    /// A pass over the whole body.
    Known(Vec<u32>),
}

/// Bytes that replace those of the file. By chunk, each with its offset in the chunk, the oldest first.
#[derive(Default)]
pub(crate) struct Overlay(BTreeMap<usize, Vec<(usize, Vec<u8>)>>);

impl Overlay {
    pub(crate) fn add(&mut self, mut offset: usize, mut bytes: &[u8]) -> Result<(), PlaceError> {
        while !bytes.is_empty() {
            let (now, rest) = bytes.split_at(bytes.len().min(CHUNK - offset % CHUNK));
            try_push(self.0.entry(offset / CHUNK).or_default(), (offset % CHUNK, now.to_vec()))?;
            (offset, bytes) = (offset + now.len(), rest);
        }
        Ok(())
    }
}

#[derive(Clone, Default)]
struct Kept {
    chunk: Option<usize>,
    bytes: Vec<u8>,
}

/// The body of an open file.
pub(crate) struct Chunks {
    file: File,
    /// Where in the file the body starts, and its length.
    start: u64,
    len: usize,
    overlay: Overlay,
    sums: Sums,
    /// In each set, the chunk that was used last comes first.
    sets: Vec<[Kept; WAYS]>,
}

fn read_at(file: &File, offset: u64, bytes: &mut [u8]) -> Result<(), Error> {
    if read_up_to(file, offset, bytes)? == bytes.len() {
        return Ok(());
    }
    Err(Error::new(ErrorKind::Truncated, "the file has been cut short since it was opened"))
}

impl Chunks {
    fn new(file: File, start: u64, len: usize, overlay: Overlay, sums: Sums) -> Chunks {
        Chunks { file, start, len, overlay, sums, sets: std::vec![Default::default(); SETS] }
    }

    /// The body and the schema of an image that has a table of checksums. `header` has been read from it, and its lengths
    /// fit the file and each other. They are confirmed here, with the schema, by the first chunk.
    pub(crate) fn of_image(file: File, header: &Header) -> Result<(Chunks, Vec<u8>), Error> {
        usize::try_from(header.len).map_err(|_| PlaceError::OutOfMemory)?;
        let mut head = std::vec![0; header.head_len() as usize];
        header.write(&mut head);
        read_at(&file, Header::SIZE as u64, &mut head[Header::SIZE..])?;
        let digest = header.checksum ^ crc_without_checksum(&head);
        let sums = Sums::Table { digest, first: 0, entries: Vec::new() };
        let mut chunks = Chunks::new(file, header.head_len(), header.body().len(), Overlay::default(), sums);
        chunks.chunk(0)?;
        Ok((chunks, head.split_off(Header::SIZE)))
    }

    /// A body that has no checksums by chunk. It is read once to work them out, and `note` is given each with the length
    /// of its chunk, to compare them with the checksum that the body does have.
    pub(crate) fn summed(
        file: File,
        start: u64,
        len: usize,
        overlay: Overlay,
        mut note: impl FnMut(u32, usize),
    ) -> Result<Chunks, Error> {
        let mut chunks = Chunks::new(file, start, len, overlay, Sums::Known(Vec::new()));
        let (mut sums, mut bytes) = (Vec::new(), Vec::new());
        for chunk in 0..len.div_ceil(CHUNK) {
            let crc = chunks.read(chunk, &mut bytes)?;
            note(crc, bytes.len());
            try_push(&mut sums, crc)?;
        }
        Ok(Chunks { sums: Sums::Known(sums), ..chunks })
    }

    /// Makes `bytes` those of a chunk, and returns their CRC.
    fn read(&mut self, chunk: usize, bytes: &mut Vec<u8>) -> Result<u32, Error> {
        bytes.resize((self.len - chunk * CHUNK).min(CHUNK), 0);
        read_at(&self.file, self.start + (chunk * CHUNK) as u64, bytes)?;
        for (offset, patch) in self.overlay.0.get(&chunk).into_iter().flatten() {
            bytes[*offset..][..patch.len()].copy_from_slice(patch);
        }
        Ok(crc32fast::hash(bytes))
    }

    fn expected_crc(&mut self, chunk: usize) -> Result<u32, Error> {
        let (digest, first, entries) = match &mut self.sums {
            Sums::Known(sums) => return Ok(sums[chunk]),
            Sums::Table { digest, first, entries } => (*digest, first, entries),
        };
        if !(*first..*first + entries.len() / 4).contains(&chunk) {
            *first = chunk - chunk % ENTRIES_READ;
            entries.resize(4 * (self.len.div_ceil(CHUNK) - *first).min(ENTRIES_READ), 0);
            let offset = self.start + (self.len + 4 * *first) as u64;
            read_at(&self.file, offset, entries).inspect_err(|_| entries.clear())?;
        }
        Ok(u32::from_le_bytes(entries.as_chunks().0[chunk - *first]) ^ digest)
    }

    /// The bytes of a chunk of the body.
    #[inline(always)]
    pub(crate) fn chunk(&mut self, chunk: usize) -> Result<&[u8], Error> {
        if self.sets[chunk % SETS][0].chunk != Some(chunk) {
            self.bring_forward(chunk)?;
        }
        Ok(&self.sets[chunk % SETS][0].bytes)
    }

    #[inline(never)]
    fn bring_forward(&mut self, chunk: usize) -> Result<(), Error> {
        let way = self.sets[chunk % SETS].iter().position(|kept| kept.chunk == Some(chunk));
        if way.is_none() {
            let mut bytes = core::mem::take(&mut self.sets[chunk % SETS][WAYS - 1]).bytes;
            if self.read(chunk, &mut bytes)? != self.expected_crc(chunk)? {
                let start = self.start + (chunk * CHUNK) as u64;
                let message = format_args!(
                    "the file is damaged, or has been overwritten since it was opened: the checksum of its bytes \
                     {start} to {} does not match",
                    start + bytes.len() as u64
                );
                return Err(Error::new(ErrorKind::Checksum, message));
            }
            self.sets[chunk % SETS][WAYS - 1] = Kept { chunk: Some(chunk), bytes };
        }
        self.sets[chunk % SETS][..=way.unwrap_or(WAYS - 1)].rotate_right(1);
        Ok(())
    }
}
