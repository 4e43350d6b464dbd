//! What saving needs of the operating system. Each system's module has the same names.

#[allow(unsafe_code)]
pub(crate) mod byte_locks;
pub(crate) mod positioned;
mod writers_lock;

pub(super) use writers_lock::{lock, try_lock, unlock};

core::cfg_select! {
    unix => {
        mod access;
        mod unix;
        pub(super) use access::copy_access;
        pub(super) use unix::*;
    }
    windows => {
        #[allow(unsafe_code)]
        mod windows;
        pub(super) use windows::*;
    }
    _ => {
        mod unsupported;
        pub(super) use unsupported::*;
    }
}

core::cfg_select! {
    target_os = "linux" => {
        mod nameless;
        pub(super) use nameless::{create_nameless, give_name};
    }
    _ => {
        use std::{fs::File, io, path::Path};

        pub(super) fn create_nameless(_folder: &Path, _mode: u32) -> Option<File> {
            None
        }

        pub(super) fn give_name(_file: &File, _name: &Path) -> io::Result<()> {
            Err(io::ErrorKind::Unsupported.into())
        }
    }
}
