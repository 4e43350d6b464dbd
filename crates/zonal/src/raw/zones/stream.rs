//! Packs a zone straight into a file, with a megabyte of buffers whatever its size.
//!
//! The packer links a block before it fills it, so bytes do not arrive in order. But they arrive at only a few moving
//! fronts: where blocks are allocated, and where a list or the queue of shared objects is being filled. So the body is
//! cut into chunks, and the few that were used last stay in memory. One that is needed again is read back.

use alloc::vec::Vec;
use std::io::{self, Read, Seek, SeekFrom, Write};

use crate::format::BlockOrder;
use crate::format::checksums::{self, ChunkSums};
use crate::format::codec::SCATTERED_BIT;
use crate::raw::walks::pack::{Outlet, Source, SpareRoom};
use crate::raw::{Export, Image, Region, Root, SHARED_HEADER};
use crate::{Error, PlaceError};

const CHUNK: usize = 8 * checksums::CHUNK;
const MOST_RESIDENT: usize = 8;

/// A file, or what acts as one.
pub(crate) trait Medium: Read + Write + Seek {}

impl<M: Read + Write + Seek> Medium for M {}

/// What [`Source::stream`] has written.
pub(crate) struct Streamed {
    /// The bytes of all blocks and the exports.
    pub(crate) len: u64,
    pub(crate) sums: ChunkSums,
    /// How many shared objects there are, numbered from 0.
    pub(crate) shared: u64,
}

impl<D: Region> Source<'_, D> {
    /// Writes the body to `file` from `offset` on, with no gap, and leaves its position after it. In scattered order
    /// the blocks are as a live file has them, with room to grow.
    ///
    /// # Safety
    ///
    /// The source is a valid zone of `T`.
    pub(crate) unsafe fn stream<T: Root<Discipline = D>>(
        self,
        file: &mut dyn Medium,
        offset: u64,
        order: BlockOrder,
    ) -> Result<Streamed, Error> {
        let (resident, stored, sums) = (Vec::new(), Vec::new(), ChunkSums::default());
        let mut stream =
            Stream { file, offset, order, len: 0, shared: 0, resident, stored, sums, failure: None };
        // SAFETY: the caller vouches for the source.
        let packed = unsafe { self.pack_to::<T>(&mut stream) }.and_then(|exports| stream.append(&exports));
        packed.map_err(|error| stream.failure.take().unwrap_or_else(|| error.into()))?;
        stream.finish()?;
        Ok(Streamed { len: stream.len as u64, sums: stream.sums, shared: stream.shared })
    }
}

struct Stream<'a> {
    file: &'a mut dyn Medium,
    offset: u64,
    order: BlockOrder,
    /// The bytes allocated so far.
    len: usize,
    shared: u64,
    /// The chunks in memory, with their indices, the one used last first.
    resident: Vec<(usize, Image)>,
    /// How many bytes of each chunk the file has.
    stored: Vec<usize>,
    /// The checksums of those bytes.
    sums: ChunkSums,
    /// Why the packer was stopped, since its own errors cannot tell.
    failure: Option<Error>,
}

impl Stream<'_> {
    fn seek_to(&mut self, chunk: usize) -> io::Result<u64> {
        self.file.seek(SeekFrom::Start(self.offset + (chunk * CHUNK) as u64))
    }

    /// How many bytes of a chunk are allocated.
    fn len_of(&self, chunk: usize) -> usize {
        (self.len - chunk * CHUNK).min(CHUNK)
    }

    fn store(&mut self, chunk: usize, buffer: &[u8]) -> Result<(), Error> {
        let bytes = &buffer[..self.len_of(chunk)];
        self.stored[chunk] = bytes.len();
        self.sums.add(chunk * CHUNK, bytes)?;
        self.seek_to(chunk)?;
        Ok(self.file.write_all(bytes)?)
    }

    fn append(&mut self, exports: &[Export]) -> Result<(), PlaceError> {
        exports.iter().try_for_each(|export| {
            let entry = self.alloc(size_of::<Export>())?;
            self.write(entry, export.words().map(u64::to_le_bytes).as_flattened())
        })
    }

    /// Makes `chunk` the first of the resident ones.
    fn load(&mut self, chunk: usize) -> Result<(), Error> {
        if let Some(position) = self.resident.iter().position(|resident| resident.0 == chunk) {
            self.resident[..=position].rotate_right(1);
            return Ok(());
        }
        if let Some(missing) = (chunk + 1).checked_sub(self.stored.len()) {
            self.stored.try_reserve(missing).map_err(PlaceError::from)?;
            self.stored.resize(chunk + 1, 0);
        }
        let is_full = self.resident.len() == MOST_RESIDENT;
        let mut buffer = match self.resident.pop_if(|_| is_full) {
            Some((old, buffer)) => self.store(old, &buffer).map(|()| buffer)?,
            None => Image::zeroed(CHUNK)?,
        };
        let (known, rest) = buffer.split_at_mut(self.stored[chunk]);
        if is_full {
            rest.fill(0);
        }
        if !known.is_empty() {
            self.seek_to(chunk)?;
            self.file.read_exact(known)?;
        }
        self.resident.insert(0, (chunk, buffer));
        Ok(())
    }

    /// Writes what the file lacks.
    fn finish(&mut self) -> Result<(), Error> {
        for chunk in 0..self.len.div_ceil(CHUNK) {
            // Spare room is allocated and never written, so a chunk may be missing or short.
            if self.stored.get(chunk).is_none_or(|&stored| stored < self.len_of(chunk)) {
                self.load(chunk)?;
            }
        }
        while let Some((chunk, buffer)) = self.resident.pop() {
            self.store(chunk, &buffer)?;
        }
        self.file.seek(SeekFrom::Start(self.offset + self.len as u64))?;
        Ok(())
    }
}

impl Outlet for Stream<'_> {
    fn alloc(&mut self, size: usize) -> Result<usize, PlaceError> {
        let block = self.len;
        self.len = block.checked_add(size).ok_or(PlaceError::Full)?;
        Ok(block)
    }

    fn alloc_shared(&mut self, size: usize) -> Result<usize, PlaceError> {
        let block = self.alloc(SHARED_HEADER + size)?;
        let header = self.shared | if self.order == BlockOrder::Scattered { SCATTERED_BIT } else { 0 };
        self.shared += 1;
        self.write(block, &header.to_le_bytes()).map(|()| block + SHARED_HEADER)
    }

    fn write(&mut self, mut to: usize, mut bytes: &[u8]) -> Result<(), PlaceError> {
        while !bytes.is_empty() {
            let (chunk, start) = (to / CHUNK, to % CHUNK);
            let mut resident = self.resident.iter_mut().take(2);
            // Two fronts take turns all the time, so neither of the first two needs to be moved up.
            let Some((_, buffer)) = resident.find(|resident| resident.0 == chunk) else {
                self.failure = self.load(chunk).err();
                if self.failure.is_some() {
                    return Err(PlaceError::Full);
                }
                continue;
            };
            let (now, rest) = bytes.split_at(bytes.len().min(CHUNK - start));
            buffer[start..start + now.len()].copy_from_slice(now);
            (to, bytes) = (to + now.len(), rest);
        }
        Ok(())
    }

    fn spare_room(&self) -> SpareRoom {
        if self.order == BlockOrder::Scattered { SpareRoom::Some } else { SpareRoom::None }
    }
}
