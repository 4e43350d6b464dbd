//! Writers take turns, by an exclusive lock on the file itself. Readers never look at the lock.
//!
//! Invariant: a file is changed or replaced only by the holder of its [`Turn`]. A lock belongs to a file and not
//! to its name, so it takes a check to keep that true. Say that A holds the turn, B waits, and A renames a new file
//! over the path. B then gets the lock of a file that has no name any more, while C could lock the new one. So
//! whoever gets a lock checks that the path still names the locked file, and otherwise starts again.

use core::cell::RefCell;
use core::marker::PhantomData;
use core::ops::Deref;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::vec::Vec;

use super::system::{self, FileId};
use crate::{Error, ErrorKind};

/// An open file that knows which file it is. Two are equal if they are one file, under whatever names. Clones share
/// one descriptor, and so one lock: only one thread at a time may take a turn with them.
#[derive(Clone)]
pub(crate) struct OpenFile {
    file: Arc<File>,
    /// No other file can get this id while `file` is open.
    id: FileId,
}

impl OpenFile {
    pub(crate) fn new(file: File) -> io::Result<OpenFile> {
        Ok(OpenFile { id: FileId::of(&file)?, file: Arc::new(file) })
    }

    /// Opens a regular file to read and write it, which is how the system is asked whether the caller may.
    pub(crate) fn for_writing(path: &Path) -> io::Result<OpenFile> {
        // This comes first because merely opening a device or a pipe has effects.
        let metadata = fs::metadata(path)?;
        if !metadata.is_file() {
            return Err(io::Error::other("not a regular file"));
        }
        // The system would let root write to it.
        if metadata.permissions().readonly() {
            return Err(io::Error::new(io::ErrorKind::PermissionDenied, "the file is read-only"));
        }
        OpenFile::new(File::options().read(true).write(true).open(path)?)
    }

    /// Whether `path` names this file now.
    pub(crate) fn is_at(&self, path: &Path) -> io::Result<bool> {
        match FileId::at(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
            found => Ok(found? == self.id),
        }
    }
}

impl PartialEq for OpenFile {
    fn eq(&self, other: &OpenFile) -> bool {
        self.id == other.id
    }
}

impl Deref for OpenFile {
    type Target = File;

    fn deref(&self) -> &File {
        &self.file
    }
}

std::thread_local! {
    /// The files that this thread has locked, for which it would wait for ever.
    static LOCKED: RefCell<Vec<FileId>> = const { RefCell::new(Vec::new()) };
}

/// The writers' lock on a file, until this is dropped. It stays on its thread, where it is listed in [`LOCKED`].
pub(super) struct Lock(OpenFile, PhantomData<*const ()>);

impl Lock {
    pub(super) fn wait_for(file: OpenFile) -> io::Result<Lock> {
        if LOCKED.try_with(|locked| locked.borrow().contains(&file.id)) == Ok(true) {
            let message = "this thread is already changing the file, and would wait for itself";
            return Err(io::Error::new(io::ErrorKind::Deadlock, message));
        }
        while let Err(error) = system::lock(&file) {
            if error.kind() != io::ErrorKind::Interrupted {
                return Err(error);
            }
        }
        Ok(Lock::held(file))
    }

    /// Takes the lock unless someone has it.
    pub(super) fn if_free(file: OpenFile) -> Option<Lock> {
        system::try_lock(&file).then(|| Lock::held(file))
    }

    fn held(file: OpenFile) -> Lock {
        // The list is gone when a thread's last destructors run, and one of them may still save.
        let _ = LOCKED.try_with(|locked| locked.borrow_mut().push(file.id));
        Lock(file, PhantomData)
    }

    pub(super) fn file(&self) -> &OpenFile {
        &self.0
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        let _ = LOCKED.try_with(|locked| locked.borrow_mut().retain(|id| *id != self.0.id));
        // Closing would not do: a clone, a mapping or a child process may keep the file open.
        let _ = system::unlock(&self.0);
    }
}

/// The right to change or replace the file at a path, until this is dropped. Its errors do not name the path.
pub(crate) struct Turn {
    pub(super) lock: Lock,
    pub(super) path: PathBuf,
}

impl Turn {
    /// Waits for the file at `path`, which must exist and be one that the caller may write.
    pub(crate) fn take(path: &Path) -> Result<Turn, Error> {
        Turn::take_with(path, &OpenFile::for_writing(path)?)
    }

    /// Like [`take`](Self::take), with a file that the caller keeps open for writing, at the cost of the lock and
    /// one `stat`. If the path names another file by now, the turn is for that one, as [`file`](Self::file) shows.
    pub(crate) fn take_with(path: &Path, kept: &OpenFile) -> Result<Turn, Error> {
        let mut file = kept.clone();
        loop {
            let lock = Lock::wait_for(file)?;
            if lock.file().is_at(path)? {
                return Ok(Turn { lock, path: std::path::absolute(path)? });
            }
            file = OpenFile::for_writing(path)?;
        }
    }

    /// Like [`take`](Self::take), but the file need not exist.
    pub(crate) fn take_if_present(path: &Path) -> Result<Option<Turn>, Error> {
        match Turn::take(path) {
            Err(error) if error.kind() == ErrorKind::Io(io::ErrorKind::NotFound) => Ok(None),
            turn => turn.map(Some),
        }
    }

    /// The turn for `file`, which is open for writing, unless another writer has it.
    pub(crate) fn if_free(path: &Path, file: &OpenFile) -> Option<Turn> {
        Some(Turn { lock: Lock::if_free(file.clone())?, path: path.into() })
    }

    /// The file that the path names, open for reading and writing.
    pub(crate) fn file(&self) -> &OpenFile {
        self.lock.file()
    }
}
