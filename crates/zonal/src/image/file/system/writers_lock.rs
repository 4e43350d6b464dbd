//! The system's part of the writers' lock. It belongs to the open file, so it keeps threads apart too, and it never
//! gets in a reader's way.

use std::fs::File;
use std::io;

core::cfg_select! {
    // A lock on the whole file would keep readers from reading on Windows, and on macOS it would conflict with the
    // locks that a live file's readers hold.
    any(windows, target_os = "macos") => {
        use super::byte_locks;

        /// No file is this long, and a live file's own locks lie higher.
        const BYTE: u64 = 0x3fff_ffff << 32;

        pub(crate) fn lock(file: &File) -> io::Result<()> {
            byte_locks::lock_for_writer(file, BYTE, true)
        }

        pub(crate) fn try_lock(file: &File) -> bool {
            byte_locks::lock_for_writer(file, BYTE, false).is_ok()
        }

        pub(crate) fn unlock(file: &File) -> io::Result<()> {
            byte_locks::unlock(file, BYTE)
        }
    }
    _ => {
        pub(crate) fn lock(file: &File) -> io::Result<()> {
            file.lock()
        }

        pub(crate) fn try_lock(file: &File) -> bool {
            file.try_lock().is_ok()
        }

        pub(crate) fn unlock(file: &File) -> io::Result<()> {
            file.unlock()
        }
    }
}
