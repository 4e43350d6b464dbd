//! Linux's files without a name, which get one only when they are whole.

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, CWD, Mode, OFlags};

/// A new file in `folder`, if its file system has nameless files and `/proc` is there to name it through.
pub(crate) fn create_nameless(folder: &Path, mode: u32) -> Option<File> {
    let flags = OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC;
    let file = File::from(rustix::fs::open(folder, flags, Mode::from_raw_mode(mode)).ok()?);
    path_of(&file).exists().then_some(file)
}

/// Fails if `name` exists.
pub(crate) fn give_name(file: &File, name: &Path) -> io::Result<()> {
    Ok(rustix::fs::linkat(CWD, path_of(file), CWD, name, AtFlags::SYMLINK_FOLLOW)?)
}

/// Linking the descriptor itself would take a privilege on older kernels.
fn path_of(file: &File) -> PathBuf {
    std::format!("/proc/self/fd/{}", file.as_raw_fd()).into()
}
