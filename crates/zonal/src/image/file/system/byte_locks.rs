//! Locks on single bytes that belong to an open file, and not to its process as POSIX's record locks do.

use core::ops::Range;
use std::fs::File;
use std::io;

/// Any number of shared locks may cover a byte, or one exclusive lock, for which the file must be open for writing.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Mode {
    Shared,
    Exclusive,
}

core::cfg_select! {
    any(target_os = "linux", target_os = "android", target_os = "macos") => {
        use std::os::fd::AsRawFd;

        fn control(file: &File, command: libc::c_int, bytes: Range<u64>, mode: Option<Mode>) -> io::Result<libc::flock> {
            // SAFETY: the struct is all integers, so zeros are one. Its process id must be 0 for these commands.
            let mut lock: libc::flock = unsafe { core::mem::zeroed() };
            lock.l_type = match mode {
                Some(Mode::Shared) => libc::F_RDLCK,
                Some(Mode::Exclusive) => libc::F_WRLCK,
                None => libc::F_UNLCK,
            } as _;
            lock.l_whence = libc::SEEK_SET as _;
            lock.l_start = bytes.start.try_into().map_err(|_| io::ErrorKind::Unsupported)?;
            lock.l_len = (bytes.end - bytes.start).try_into().map_err(|_| io::ErrorKind::Unsupported)?;
            // SAFETY: the descriptor is open while `file` is borrowed, and these commands take one `flock`.
            match unsafe { libc::fcntl(file.as_raw_fd(), command, &raw mut lock) } {
                -1 => Err(io::Error::last_os_error()),
                _ => Ok(lock),
            }
        }

        pub(crate) fn lock(file: &File, byte: u64, mode: Mode) -> io::Result<()> {
            control(file, libc::F_OFD_SETLK, byte..byte + 1, Some(mode)).map(drop)
        }

        /// Takes an exclusive lock, and if another has it either `waits` or fails.
        #[cfg(target_os = "macos")]
        pub(super) fn lock_for_writer(file: &File, byte: u64, waits: bool) -> io::Result<()> {
            let command = if waits { libc::F_OFD_SETLKW } else { libc::F_OFD_SETLK };
            control(file, command, byte..byte + 1, Some(Mode::Exclusive)).map(drop)
        }

        pub(crate) fn unlock(file: &File, byte: u64) -> io::Result<()> {
            control(file, libc::F_OFD_SETLK, byte..byte + 1, None).map(drop)
        }

        /// Whether another open file's lock would keep this one from locking `bytes`, of which there is at least one.
        pub(crate) fn is_blocked(file: &File, bytes: Range<u64>, mode: Mode) -> io::Result<bool> {
            Ok(control(file, libc::F_OFD_GETLK, bytes, Some(mode))?.l_type != libc::F_UNLCK as libc::c_short)
        }
    }
    windows => {
        use std::os::windows::io::AsRawHandle;

        use windows_sys::Win32::Foundation::ERROR_LOCK_VIOLATION;
        use windows_sys::Win32::Storage::FileSystem::{
            LOCKFILE_EXCLUSIVE_LOCK, LOCKFILE_FAIL_IMMEDIATELY, LockFileEx, UnlockFile,
        };
        use windows_sys::Win32::System::IO::OVERLAPPED;

        fn halves(number: u64) -> (u32, u32) {
            (number as u32, (number >> 32) as u32)
        }

        fn lock_range(file: &File, bytes: &Range<u64>, mode: Mode, flags: u32) -> io::Result<()> {
            let flags = flags | if mode == Mode::Exclusive { LOCKFILE_EXCLUSIVE_LOCK } else { 0 };
            let (mut start, (low, high)) = (OVERLAPPED::default(), halves(bytes.end - bytes.start));
            (start.Anonymous.Anonymous.Offset, start.Anonymous.Anonymous.OffsetHigh) = halves(bytes.start);
            // SAFETY: the handle is open while `file` is borrowed. It is synchronous, so the system has done with
            // `start` when the call returns.
            match unsafe { LockFileEx(file.as_raw_handle(), flags, 0, low, high, &mut start) } {
                0 => Err(io::Error::last_os_error()),
                _ => Ok(()),
            }
        }

        fn unlock_range(file: &File, bytes: Range<u64>) -> io::Result<()> {
            let (start, len) = (halves(bytes.start), halves(bytes.end - bytes.start));
            // SAFETY: the handle is open while `file` is borrowed, and the call takes no pointer.
            match unsafe { UnlockFile(file.as_raw_handle(), start.0, start.1, len.0, len.1) } {
                0 => Err(io::Error::last_os_error()),
                _ => Ok(()),
            }
        }

        /// It waits only for the moment that another's [`is_blocked`] takes.
        pub(crate) fn lock(file: &File, byte: u64, mode: Mode) -> io::Result<()> {
            lock_range(file, &(byte..byte + 1), mode, 0)
        }

        /// Takes an exclusive lock, and if another has it either `waits` or fails.
        pub(super) fn lock_for_writer(file: &File, byte: u64, waits: bool) -> io::Result<()> {
            lock_range(file, &(byte..byte + 1), Mode::Exclusive, if waits { 0 } else { LOCKFILE_FAIL_IMMEDIATELY })
        }

        pub(crate) fn unlock(file: &File, byte: u64) -> io::Result<()> {
            unlock_range(file, byte..byte + 1)
        }

        /// Windows cannot be asked about a lock, so this tries to take one.
        pub(crate) fn is_blocked(file: &File, bytes: Range<u64>, mode: Mode) -> io::Result<bool> {
            match lock_range(file, &bytes, mode, LOCKFILE_FAIL_IMMEDIATELY) {
                Err(error) if error.raw_os_error() == Some(ERROR_LOCK_VIOLATION as i32) => Ok(true),
                locked => locked.and_then(|()| unlock_range(file, bytes)).map(|()| false),
            }
        }
    }
    _ => {
        fn unsupported<R>() -> io::Result<R> {
            Err(io::Error::new(io::ErrorKind::Unsupported, "this system lacks the locks that a live file needs"))
        }

        pub(crate) fn lock(_file: &File, _byte: u64, _mode: Mode) -> io::Result<()> {
            unsupported()
        }

        pub(crate) fn unlock(_file: &File, _byte: u64) -> io::Result<()> {
            unsupported()
        }

        pub(crate) fn is_blocked(_file: &File, _bytes: Range<u64>, _mode: Mode) -> io::Result<bool> {
            unsupported()
        }
    }
}
