//! Files on Unix.

use std::fs::{self, File, Metadata};
use std::io;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::Path;

/// Tells a file from all others that exist at the same time. A later file may get the id of one that is gone.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct FileId {
    device: u64,
    inode: u64,
}

impl FileId {
    pub(crate) fn of(file: &File) -> io::Result<FileId> {
        file.metadata().map(FileId::new)
    }

    pub(crate) fn at(path: &Path) -> io::Result<FileId> {
        fs::metadata(path).map(FileId::new)
    }

    fn new(metadata: Metadata) -> FileId {
        FileId { device: metadata.dev(), inode: metadata.ino() }
    }
}

/// This is `flock`, which is advisory and belongs to the open file, so it keeps threads apart too.
pub(crate) fn lock(file: &File) -> io::Result<()> {
    file.lock()
}

pub(crate) fn try_lock(file: &File) -> bool {
    file.try_lock().is_ok()
}

pub(crate) fn unlock(file: &File) -> io::Result<()> {
    file.unlock()
}

pub(crate) fn count_names(file: &File) -> io::Result<u64> {
    Ok(file.metadata()?.nlink())
}

/// Fails if `name` exists.
pub(crate) fn create_named(name: &Path, mode: u32) -> io::Result<File> {
    File::options().read(true).write(true).create_new(true).mode(mode).open(name)
}

/// A folder whose names can be made durable.
pub(crate) struct Folder(File);

impl Folder {
    pub(crate) fn open(path: &Path) -> io::Result<Folder> {
        File::open(path).map(Folder)
    }

    pub(crate) fn sync(&self) -> io::Result<()> {
        match self.0.sync_all() {
            // This is the answer of a file system that has no such thing as syncing a folder.
            Err(error) if error.kind() == io::ErrorKind::InvalidInput => Ok(()),
            outcome => outcome,
        }
    }
}
