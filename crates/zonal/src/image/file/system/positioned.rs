//! Reading and writing at an offset. On Unix that is one system call; elsewhere it moves the file's position.

use std::fs::File;
use std::io;

core::cfg_select! {
    unix => {
        use std::os::unix::fs::FileExt;

        fn read_some(file: &File, offset: u64, bytes: &mut [u8]) -> io::Result<usize> {
            file.read_at(bytes, offset)
        }

        pub(crate) fn write_at(file: &File, offset: u64, bytes: &[u8]) -> io::Result<()> {
            file.write_all_at(bytes, offset)
        }
    }
    _ => {
        use std::io::{Read, Seek, SeekFrom, Write};

        fn read_some(mut file: &File, offset: u64, bytes: &mut [u8]) -> io::Result<usize> {
            file.seek(SeekFrom::Start(offset))?;
            file.read(bytes)
        }

        pub(crate) fn write_at(mut file: &File, offset: u64, bytes: &[u8]) -> io::Result<()> {
            file.seek(SeekFrom::Start(offset))?;
            file.write_all(bytes)
        }
    }
}

/// Fills `bytes` from `offset` on, as far as the file goes, and tells how far that is.
pub(crate) fn read_up_to(file: &File, offset: u64, bytes: &mut [u8]) -> io::Result<usize> {
    let mut filled = 0;
    while filled < bytes.len() {
        match read_some(file, offset + filled as u64, &mut bytes[filled..]) {
            Ok(0) => break,
            Ok(count) => filled += count,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(filled)
}
