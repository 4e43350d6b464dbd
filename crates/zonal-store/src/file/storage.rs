//! Stands between redb and the file, so that redb is handed no damaged [header](super::header) or
//! [page](super::pages), and the file gets its pages [in long pieces](super::gather).

use std::fs::File;
use std::ops::Bound;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{fmt, io};

use redb::{BackendError, StorageBackend};

use super::gather::Gathered;
use super::header::{self, Header};
use super::pages::Notes;

/// What the storage has seen, for the rest of the backend. Neither flag is ever cleared.
#[derive(Default)]
pub(super) struct Signals {
    pub(super) has_met_damage: AtomicBool,
    /// A header has had its byte [`header::MAY_BE_REPLACED`] set.
    pub(super) may_be_replaced: AtomicBool,
}

pub(super) struct Storage {
    file: redb::backends::FileBackend,
    notes: Mutex<Notes>,
    gathered: Mutex<Gathered>,
    /// Whether to pass on whatever can be read safely.
    salvages: bool,
    has_checked_len: AtomicBool,
    signals: Arc<Signals>,
}

impl Storage {
    pub(super) fn new(file: File, salvages: bool, signals: Arc<Signals>) -> Storage {
        let file = redb::backends::FileBackend::new(file);
        let (notes, gathered) = Default::default();
        Storage { file, notes, gathered, salvages, has_checked_len: AtomicBool::new(false), signals }
    }

    fn notes(&self) -> MutexGuard<'_, Notes> {
        self.notes.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn gathered(&self) -> MutexGuard<'_, Gathered> {
        self.gathered.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn flush(&self) -> Result<(), BackendError> {
        self.gathered().flush(&self.file)
    }

    #[cold]
    fn refuse(&self, why: impl Into<String>) -> BackendError {
        self.signals.has_met_damage.store(true, Ordering::Relaxed);
        BackendError::Other(why.into().into())
    }

    /// Redb holds a lock meanwhile that keeps commits out.
    fn check_header(&self, mut header: Header<'_>) -> Result<(), BackendError> {
        if self.salvages {
            header.mend();
        } else if !header.is_whole() {
            return Err(self.refuse("its header does not match its checksum"));
        } else if !self.has_checked_len.swap(true, Ordering::Relaxed) && self.len()? < header.least_len() {
            return Err(self.refuse("it is cut short"));
        }
        if header.0[header::MAY_BE_REPLACED] != 0 {
            self.signals.may_be_replaced.store(true, Ordering::Relaxed);
        }
        self.notes().add_roots(&header);
        Ok(())
    }

    fn read_page(&self, offset: u64, page: &mut [u8]) -> Result<(), BackendError> {
        self.gathered().settle(&self.file, offset, page.len())?;
        match self.file.read(offset, page) {
            Err(BackendError::Io(error)) if error.kind() == io::ErrorKind::UnexpectedEof => {
                if !self.salvages {
                    return Err(self.refuse("it is cut short"));
                }
            }
            read => read?,
        }
        let Some(note) = self.notes().get(offset) else { return Ok(()) };
        let children = match note.admit(page) {
            None if self.salvages => note.salvage(page, self.len()?),
            children => children,
        };
        let mismatch = || self.refuse(format!("its page at byte {offset} does not match its checksum"));
        let children = children.ok_or_else(mismatch)?;
        self.notes().add(children);
        Ok(())
    }
}

/// Passes the calls on a range of bytes to the file.
macro_rules! locks {
    ($($name:ident -> $result:ty;)*) => {$(
        fn $name(&self, start: Bound<u64>, end: Bound<u64>) -> Result<$result, BackendError> {
            self.file.$name(start, end)
        }
    )*};
}

impl StorageBackend for Storage {
    fn read(&self, offset: u64, out: &mut [u8]) -> Result<(), BackendError> {
        if offset != 0 {
            return self.read_page(offset, out);
        }
        self.file.read(0, out)?;
        // A shorter read is of the signature alone.
        out.first_chunk_mut().map_or(Ok(()), |header| self.check_header(Header(header)))
    }

    fn write(&self, offset: u64, data: &[u8]) -> Result<(), BackendError> {
        match <[u8; header::SIZE]>::try_from(data) {
            Ok(mut bytes) if offset == 0 => {
                // A writer reads the header when its turn begins, so it has seen the byte if that is set.
                bytes[header::MAY_BE_REPLACED] = self.signals.may_be_replaced.load(Ordering::Relaxed).into();
                Header(&mut bytes).seal();
                self.flush()?;
                self.file.write(0, &bytes)
            }
            _ => {
                self.notes().forget(offset, data.len());
                self.gathered().write(&self.file, offset, data)
            }
        }
    }

    fn len(&self) -> Result<u64, BackendError> {
        self.file.len()
    }

    fn set_len(&self, len: u64) -> Result<(), BackendError> {
        self.flush()?;
        self.file.set_len(len)
    }

    fn sync_data(&self) -> Result<(), BackendError> {
        self.flush()?;
        self.file.sync_data()
    }

    fn close(&self) -> Result<(), BackendError> {
        self.flush().and(self.file.close())
    }

    /// The lock is released even if the flush fails, since that drops what was waiting.
    fn unlock_range(&self, start: Bound<u64>, end: Bound<u64>) -> Result<(), BackendError> {
        self.flush().and(self.file.unlock_range(start, end))
    }

    locks! {
        try_lock_range -> bool;
        try_lock_shared_range -> bool;
        lock_range -> ();
        lock_shared_range -> ();
        query_lock_range -> bool;
    }
}

impl fmt::Debug for Storage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.file.fmt(f)
    }
}
