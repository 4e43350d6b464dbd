//! A system that has no locks on files, such as WebAssembly's. Nothing can be saved to a path there.

use std::fs::File;
use std::io;
use std::path::Path;

fn unsupported<R>() -> io::Result<R> {
    Err(io::Error::new(io::ErrorKind::Unsupported, "this system cannot lock files: use `write_to`"))
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct FileId;

impl FileId {
    pub(crate) fn of(_file: &File) -> io::Result<FileId> {
        Ok(FileId)
    }

    pub(crate) fn at(_path: &Path) -> io::Result<FileId> {
        Ok(FileId)
    }
}

pub(crate) fn count_names(_file: &File) -> io::Result<u64> {
    unsupported()
}

pub(crate) fn create_named(_name: &Path, _mode: u32) -> io::Result<File> {
    unsupported()
}

pub(crate) fn copy_access(_old: &File, _new: &File) -> io::Result<()> {
    unsupported()
}

pub(crate) struct Folder;

impl Folder {
    pub(crate) fn open(_path: &Path) -> io::Result<Folder> {
        Ok(Folder)
    }

    pub(crate) fn sync(&self) -> io::Result<()> {
        unsupported()
    }
}
