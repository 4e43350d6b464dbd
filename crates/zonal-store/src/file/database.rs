//! One opening of the file by redb, and the translation of its failures.

use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use redb::{ConcurrencyMode, ReadOnlyDatabase, ReadTransaction, ReadableDatabase, WriteTransaction};
use same_file::Handle;

use super::header;
use super::storage::{Signals, Storage};
use crate::{Error, ErrorKind};

/// Redb's default is 1 GiB, on top of the system's own cache.
pub(super) const CACHE_BYTES: usize = 128 << 20;

/// What the file is opened for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Access {
    Read,
    /// Reading, once every page of the tables has been checked.
    ReadChecked,
    /// Reading as much as can be read, with no recovery.
    Salvage,
    /// Reading and writing, after recovery if that is needed.
    Write,
}

enum Opened {
    Reading(ReadOnlyDatabase),
    Writing(redb::Database),
    Closed,
}

pub(super) struct Database {
    opened: Opened,
    signals: Arc<Signals>,
    file: Handle,
    /// Whether the store has been seen in the current format, which it then keeps.
    pub(super) is_current: AtomicBool,
}

impl Database {
    pub(super) fn open(path: &Path, access: Access) -> Result<Database, Error> {
        Database::on(File::options().read(true).write(access == Access::Write).open(path)?, access)
    }

    /// An empty file that is opened for writing becomes a database.
    pub(super) fn on(file: File, access: Access) -> Result<Database, Error> {
        let (signals, handle) = (Arc::<Signals>::default(), Handle::from_file(file.try_clone()?)?);
        let storage = Storage::new(file, access == Access::Salvage, signals.clone());
        let mut builder = redb::Builder::new();
        builder.set_cache_size(CACHE_BYTES).set_concurrency_mode(ConcurrencyMode::MultiWriter);
        builder.set_check_integrity_on_open(access == Access::ReadChecked);
        let mut database =
            Database { opened: Opened::Closed, signals, file: handle, is_current: false.into() };
        database.opened = database.call(|| match access {
            Access::Write => Ok(Opened::Writing(builder.create_with_backend(storage)?)),
            _ => Ok(Opened::Reading(builder.open_read_only_with_backend(storage)?)),
        })?;
        Ok(database)
    }

    pub(super) fn file(&self) -> &Handle {
        &self.file
    }

    pub(super) fn is_writable(&self) -> bool {
        matches!(self.opened, Opened::Writing(_))
    }

    /// After one refused page redb reads no other, so the file must be opened again.
    pub(super) fn has_met_damage(&self) -> bool {
        self.signals.has_met_damage.load(Ordering::Relaxed)
    }

    /// Whether a compaction had put another file at `path` when the header was last read.
    pub(super) fn is_replaced(&self, path: &Path) -> Result<bool, Error> {
        Ok(self.signals.may_be_replaced.load(Ordering::Relaxed) && Handle::from_path(path)? != self.file)
    }

    /// Has every process that uses this file look at the path from now on. The caller has the turn to write.
    pub(super) fn warn_of_replacement(&self) -> Result<(), Error> {
        let mut file = self.file.as_file();
        file.seek(SeekFrom::Start(header::MAY_BE_REPLACED as u64))?;
        Ok(file.write_all(&[1])?)
    }

    pub(super) fn begin_read(&self) -> Result<ReadTransaction, redb::TransactionError> {
        match &self.opened {
            Opened::Reading(database) => database.begin_read(),
            Opened::Writing(database) => database.begin_read(),
            Opened::Closed => unreachable!("it is open until it is dropped"),
        }
    }

    pub(super) fn begin_write(&self) -> Result<WriteTransaction, redb::TransactionError> {
        let Opened::Writing(database) = &self.opened else { unreachable!("it was opened for writing") };
        database.begin_write()
    }

    /// Calls redb. It gets no damaged page, but may still panic on a file whose checksums were forged.
    pub(super) fn call<R>(&self, call: impl FnOnce() -> Result<R, redb::Error>) -> Result<R, Error> {
        match catch_unwind(AssertUnwindSafe(call)) {
            Ok(outcome) => outcome.map_err(|error| self.explain(error)),
            Err(_) => Err(Error::damaged("one of its pages is invalid")),
        }
    }

    #[cold]
    fn explain(&self, error: redb::Error) -> Error {
        match error {
            redb::Error::DatabaseAlreadyOpen | redb::Error::LockProtocolMismatch => Error::new(
                ErrorKind::InUse,
                "a program that does not share the file has it open, such as one built with an earlier zonal",
            ),
            redb::Error::RepairAborted => {
                Error::new(ErrorKind::NeedsRecovery, "its last writer did not close it")
            }
            redb::Error::Io(error) if error.kind() == io::ErrorKind::InvalidData => {
                Error::new(ErrorKind::NotAStore, "not a zonal store: its first bytes are not the signature")
            }
            redb::Error::TableDoesNotExist(_)
            | redb::Error::TableTypeMismatch(_)
            | redb::Error::TableIsMultimap(_)
            | redb::Error::UpgradeRequired(_) => Error::new(
                ErrorKind::NotAStore,
                "not a zonal store that this build reads: it is a database of another program or version",
            ),
            redb::Error::Io(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
                Error::damaged("it is cut short")
            }
            redb::Error::Io(error) => error.into(),
            redb::Error::Unsupported => {
                io::Error::new(io::ErrorKind::Unsupported, "the system cannot lock ranges of this file")
                    .into()
            }
            redb::Error::PreviousIo if self.has_met_damage() => {
                Error::damaged("an earlier read met a damaged page: begin a new snapshot or transaction")
            }
            redb::Error::PreviousIo => {
                io::Error::other("an earlier read or write failed: open the store again").into()
            }
            redb::Error::Backend(damage) => Error::damaged(damage),
            redb::Error::Corrupted(what) => Error::damaged(what.escape_debug()),
            error => Error::damaged(error),
        }
    }
}

impl Drop for Database {
    /// Every commit is already durable, so after a failure to close the next open merely recovers.
    fn drop(&mut self) {
        let opened = std::mem::replace(&mut self.opened, Opened::Closed);
        let _ = catch_unwind(AssertUnwindSafe(|| drop(opened)));
    }
}
