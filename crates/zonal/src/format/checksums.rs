//! An image's checksums.
//!
//! Version 1 has one, over everything. Version 2 cuts the body into *chunks*, so that a reader can check only those
//! that it reads:
//!
//! ```text
//! digest          = a hash of the CRCs of all chunks, in order
//! header checksum = digest XOR the CRC of the header and the schema
//! table entry     = digest XOR the CRC of its chunk
//! ```
//!
//! So a reader gets the digest from the header, and any one chunk that matches its entry confirms the header and the
//! schema too. A chunk of another version of the file fails even with its own entry, because that has another digest.
//! A body of one chunk has no table.

use alloc::vec::Vec;
use core::ops::Range;

use super::Header;
use crate::{Error, ErrorKind, PlaceError};

/// The bytes of a chunk. Reading one costs little more than the system call, and its checksum adds 1 byte in 4,096.
pub(crate) const CHUNK: usize = 16 << 10;

const CHECKSUM: Range<usize> = 12..16;

/// The bytes of the table that follows a body of `body_len` bytes: four for each chunk, rounded up to a multiple of 8.
#[inline]
pub(crate) fn table_len(body_len: u64) -> u64 {
    if body_len <= CHUNK as u64 { 0 } else { 8 * body_len.div_ceil(2 * CHUNK as u64) }
}

/// The inverse of [`table_len`]: how many of the `rest` bytes after a schema are the table, if a body and its table can
/// have that many.
#[inline]
pub(super) fn table_len_within(rest: u64) -> Option<u64> {
    let table = if rest <= CHUNK as u64 { 0 } else { 8 * rest.div_ceil(2 * CHUNK as u64 + 8) };
    (table_len(rest - table) == table).then_some(table)
}

/// Adds a chunk's CRC to a digest. Each step is one to one, so a change to a single CRC always shows. It is not linear,
/// since in a CRC of CRCs the same change to two neighbouring chunks, four bytes apart, would cancel out.
#[inline]
fn mix(digest: u32, crc: u32) -> u32 {
    (digest ^ crc).wrapping_mul(0x9e37_79b1).rotate_left(15)
}

/// The CRC-32 of the first bytes of an image, with the header's checksum left out.
pub(crate) fn crc_without_checksum(start: &[u8]) -> u32 {
    let mut crc = crc32fast::Hasher::new();
    crc.update(&start[..CHECKSUM.start]);
    crc.update(&start[CHECKSUM.end..]);
    crc.finalize()
}

#[cold]
pub(crate) fn mismatch() -> Error {
    Error::new(ErrorKind::Checksum, "the image is damaged: its checksum does not match")
}

/// The CRCs of those chunks of a body that are finished, for a writer that sums each while it is still in the cache.
#[derive(Default)]
pub(crate) struct ChunkSums(Vec<Option<u32>>);

impl ChunkSums {
    /// Sums the chunks in `bytes`, which lie at `offset` in the body. That is a multiple of [`CHUNK`], and so is their
    /// end, unless it is the body's. Chunks may come in any order, and one that has changed may come again.
    pub(crate) fn add(&mut self, offset: usize, bytes: &[u8]) -> Result<(), PlaceError> {
        debug_assert!(offset.is_multiple_of(CHUNK));
        let end = (offset + bytes.len()).div_ceil(CHUNK);
        if let Some(missing) = end.checked_sub(self.0.len()) {
            self.0.try_reserve(missing)?;
            self.0.resize(end, None);
        }
        for (sum, chunk) in self.0[offset / CHUNK..].iter_mut().zip(bytes.chunks(CHUNK)) {
            *sum = Some(crc32fast::hash(chunk));
        }
        Ok(())
    }

    /// Sums the whole chunks at the end of `bytes`, which lie at any `offset` in the body, back to the last one that has been
    /// added. So a writer can pass all that it has written so far, at the cost of what is new.
    pub(crate) fn add_latest(&mut self, offset: usize, bytes: &[u8]) {
        let whole = offset.div_ceil(CHUNK)..(offset + bytes.len()) / CHUNK;
        let is_missing = |index: &usize| self.0.get(*index).is_none_or(Option::is_none);
        if let Some(first) = whole.clone().rev().take_while(is_missing).last() {
            // Without memory to keep the sums, `seal` computes them.
            let _ = self.add(first * CHUNK, &bytes[first * CHUNK - offset..whole.end * CHUNK - offset]);
        }
    }

    /// The CRC of each chunk of a body that has been added whole.
    #[cfg(feature = "std")]
    pub(crate) fn all(&self) -> impl Iterator<Item = u32> {
        self.0.iter().map(|sum| sum.expect("every chunk has been added"))
    }

    /// Makes the checksums of `image` match its bytes, and reads only the chunks that have not been added.
    pub(crate) fn seal(&self, image: &mut [u8]) {
        let Some(body) = chunked_body(image) else {
            let checksum = crc_without_checksum(image);
            return image[CHECKSUM].copy_from_slice(&checksum.to_le_bytes());
        };
        let (head, rest) = image.split_at_mut(body.start);
        let (body, table) = rest.split_at_mut(body.len());
        let known = |index: usize| self.0.get(index).copied().flatten();
        let chunks = body.chunks(CHUNK).enumerate();
        seal_around(
            head,
            chunks.map(|(at, chunk)| known(at).unwrap_or_else(|| crc32fast::hash(chunk))),
            table,
        );
    }
}

/// Fills in the checksum of `head`, which is a header and a schema, and the `table`, for a body with these CRCs.
pub(crate) fn seal_around(head: &mut [u8], crcs: impl Iterator<Item = u32>, table: &mut [u8]) {
    let (entries, mut digest, mut count) = (table.as_chunks_mut::<4>().0, 0, 0);
    for crc in crcs {
        if let Some(entry) = entries.get_mut(count) {
            (*entry, count) = (crc.to_le_bytes(), count + 1);
        }
        digest = mix(digest, crc);
    }
    let (used, padding) = entries.split_at_mut(count);
    used.iter_mut().for_each(|entry| *entry = (u32::from_le_bytes(*entry) ^ digest).to_le_bytes());
    padding.fill([0; 4]);
    let checksum = crc_without_checksum(head) ^ digest;
    head[CHECKSUM].copy_from_slice(&checksum.to_le_bytes());
}

/// Where the body of `image` is, if it has checksums by chunk. One whose lengths do not fit together has one checksum, as
/// in version 1, which tells damage from a writer's mistake.
fn chunked_body(image: &[u8]) -> Option<Range<usize>> {
    let header = Header::read(image).ok().filter(|header| header.len == image.len() as u64)?;
    header.chunked_table_len().map(|_| header.body())
}

/// Checks all the checksums of an image.
pub(super) fn verify(image: &[u8], header: &Header) -> Result<(), Error> {
    if header.chunked_table_len().is_none() {
        return if crc_without_checksum(image) == header.checksum { Ok(()) } else { Err(mismatch()) };
    }
    let body = header.body();
    let stated = header.checksum ^ crc_without_checksum(&image[..body.start]);
    let mut entries = image[body.end..].as_chunks::<4>().0.iter().map(|&entry| u32::from_le_bytes(entry));
    let (mut digest, mut is_whole) = (0, true);
    for crc in image[body].chunks(CHUNK).map(crc32fast::hash) {
        is_whole &= entries.next().is_none_or(|entry| entry == crc ^ stated);
        digest = mix(digest, crc);
    }
    if is_whole && digest == stated && entries.all(|padding| padding == 0) { Ok(()) } else { Err(mismatch()) }
}

/// Recomputes the checksums of `image` from its bytes, and writes them into it.
///
/// ```
/// use zonal::Zone;
///
/// let mut image = Zone::<u64>::new(7).to_bytes();
/// *image.last_mut().unwrap() = 1;
/// assert!(Zone::<u64>::view(&image).is_err());
/// zonal::image::seal(&mut image);
/// assert_eq!(*Zone::<u64>::view(&image)?, 7 + (1 << 56));
/// # Ok::<(), zonal::Error>(())
/// ```
///
/// # Panics
///
/// If it is shorter than a header.
pub fn seal(image: &mut [u8]) {
    ChunkSums::default().seal(image);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_length_of_an_image_tells_that_of_its_table() {
        let mut last = 0;
        for body in (8..7 * CHUNK as u64).step_by(8) {
            let rest = body + table_len(body);
            assert_eq!(table_len_within(rest), Some(table_len(body)));
            assert!((last + 8..rest).step_by(8).all(|between| table_len_within(between).is_none()));
            last = rest;
        }
    }
}
