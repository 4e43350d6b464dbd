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
        #[cfg(target_os = "linux")]
        if let Some(id) = FileId::without_times(file, Path::new(""), rustix::fs::AtFlags::EMPTY_PATH) {
            return id;
        }
        file.metadata().map(FileId::new)
    }

    pub(crate) fn at(path: &Path) -> io::Result<FileId> {
        #[cfg(target_os = "linux")]
        if let Some(id) = FileId::without_times(rustix::fs::CWD, path, rustix::fs::AtFlags::empty()) {
            return id;
        }
        fs::metadata(path).map(FileId::new)
    }

    /// Since Linux 6.13, asking for a file's times makes the next write take a new one, and then a commit's sync has
    /// to write the inode too. This is `None` on kernels too old for `statx`.
    #[cfg(target_os = "linux")]
    fn without_times(
        base: impl std::os::fd::AsFd,
        path: &Path,
        flags: rustix::fs::AtFlags,
    ) -> Option<io::Result<FileId>> {
        match rustix::fs::statx(base, path, flags, rustix::fs::StatxFlags::INO) {
            Ok(found) => {
                let device = rustix::fs::makedev(found.stx_dev_major, found.stx_dev_minor);
                Some(Ok(FileId { device, inode: found.stx_ino }))
            }
            Err(rustix::io::Errno::NOSYS) => None,
            Err(error) => Some(Err(error.into())),
        }
    }

    fn new(metadata: Metadata) -> FileId {
        FileId { device: metadata.dev(), inode: metadata.ino() }
    }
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
