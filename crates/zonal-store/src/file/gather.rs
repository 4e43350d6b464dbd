//! Joins redb's writes of neighbouring pages.
//!
//! Redb writes each page by itself, in no order. The system takes the same bytes several times faster in long pieces.
//!
//! Invariant: nobody can tell that a write is waiting. So the [storage](super::storage) flushes them all before it
//! writes the header, syncs, resizes or closes the file, or lets go of a lock, after which the pages may be another
//! process's. A read or a write that overlaps one flushes them too.

use std::collections::BTreeMap;
use std::io;

use redb::{BackendError, StorageBackend};

/// As much as redb writes at a commit, which is half of its cache.
const MOST_WAITING_BYTES: usize = super::database::CACHE_BYTES / 2;

/// Linux caches each piece as a unit, so longer ones would slow every later commit that writes one page of them.
const PIECE_BYTES: usize = 16 << 10;

#[derive(Default)]
pub(super) struct Gathered {
    /// By offset. No two overlap.
    waiting: BTreeMap<u64, Vec<u8>>,
    bytes: usize,
    /// Why a flush failed. Redb took those pages for written, so all further use of the file must fail too.
    failure: Option<io::ErrorKind>,
}

impl Gathered {
    pub(super) fn write(
        &mut self,
        file: &impl StorageBackend,
        offset: u64,
        data: &[u8],
    ) -> Result<(), BackendError> {
        self.settle(file, offset, data.len())?;
        if data.len() >= PIECE_BYTES {
            return file.write(offset, data);
        }
        self.waiting.insert(offset, data.to_vec());
        self.bytes += data.len();
        if self.bytes > MOST_WAITING_BYTES { self.flush(file) } else { Ok(()) }
    }

    /// Sees to it that the file has the latest bytes in a range.
    pub(super) fn settle(
        &mut self,
        file: &impl StorageBackend,
        offset: u64,
        len: usize,
    ) -> Result<(), BackendError> {
        let last = self.waiting.range(..offset.saturating_add(len as u64)).next_back();
        let overlaps = last.is_some_and(|(start, data)| start + data.len() as u64 > offset);
        if overlaps || self.failure.is_some() { self.flush(file) } else { Ok(()) }
    }

    pub(super) fn flush(&mut self, file: &impl StorageBackend) -> Result<(), BackendError> {
        if let Some(kind) = self.failure {
            return Err(io::Error::new(
                kind,
                format!("an earlier write failed ({kind}): open the store again"),
            )
            .into());
        }
        self.bytes = 0;
        let (mut pages, mut piece) = (std::mem::take(&mut self.waiting).into_iter().peekable(), Vec::new());
        while let Some((offset, data)) = pages.next() {
            piece.extend_from_slice(&data);
            let end = offset + data.len() as u64;
            let goes_on = pages.peek().is_some_and(|&(next, _)| next == end);
            if !goes_on || end.is_multiple_of(PIECE_BYTES as u64) || piece.len() >= PIECE_BYTES {
                file.write(end - piece.len() as u64, &piece).inspect_err(|error| {
                    self.failure = Some(if let BackendError::Io(error) = error {
                        error.kind()
                    } else {
                        io::ErrorKind::Other
                    });
                })?;
                piece.clear();
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use redb::backends::InMemoryBackend;

    use super::*;

    #[test]
    fn every_read_sees_the_latest_write() {
        const PAGE: usize = 4096;
        let (file, mut gathered, mut model) =
            (InMemoryBackend::new(), Gathered::default(), vec![0; 300 * PAGE]);
        file.set_len(model.len() as u64).unwrap();
        let mut rng = fastrand::Rng::with_seed(1);
        for step in 0..2000 {
            let (at, len) = (rng.usize(..260) * PAGE, [1, 1, 1, 1, 1, 2, 4, 32][rng.usize(..8)] * PAGE);
            let mut bytes = vec![step as u8; len];
            if step % 10 == 0 {
                gathered.settle(&file, at as u64, len).unwrap();
                file.read(at as u64, &mut bytes).unwrap();
                assert!(bytes == model[at..at + len]);
            } else {
                gathered.write(&file, at as u64, &bytes).unwrap();
                model[at..at + len].copy_from_slice(&bytes);
            }
        }
        let mut all = vec![0; model.len()];
        gathered.flush(&file).and_then(|()| file.read(0, &mut all)).unwrap();
        assert!(all == model);
    }

    #[test]
    fn after_a_write_is_lost_nothing_succeeds() {
        let (file, mut gathered) = (InMemoryBackend::new(), Gathered::default());
        gathered.write(&file, 4096, &[1; 4096]).unwrap();
        assert!(gathered.flush(&file).is_err(), "the file is too short");
        file.set_len(1 << 20).unwrap();
        assert!(gathered.flush(&file).is_err() && gathered.settle(&file, 0, 1).is_err());
        assert!(gathered.write(&file, 8192, &[1; 4096]).is_err());
    }
}
