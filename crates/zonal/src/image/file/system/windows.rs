//! Files on Windows. A `File` there is opened for synchronous calls, and lets others read, write and delete it.

use core::ptr::null_mut;
use std::fs::File;
use std::io;
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::AsRawHandle;
use std::path::Path;

use windows_sys::Win32::Foundation::{GENERIC_READ, GENERIC_WRITE, LocalFree};
use windows_sys::Win32::Security::Authorization::{GetSecurityInfo, SE_FILE_OBJECT, SetSecurityInfo};
use windows_sys::Win32::Security::{
    DACL_SECURITY_INFORMATION, GetSecurityDescriptorControl, PROTECTED_DACL_SECURITY_INFORMATION,
    SE_DACL_PROTECTED, UNPROTECTED_DACL_SECURITY_INFORMATION,
};
use windows_sys::Win32::Storage::FileSystem::WRITE_DAC;

/// Tells a file from all others that exist at the same time. A later file may get the id of one that is gone.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct FileId {
    volume: u64,
    index: u64,
}

impl FileId {
    pub(crate) fn of(file: &File) -> io::Result<FileId> {
        let information = winapi_util::file::information(file)?;
        Ok(FileId { volume: information.volume_serial_number(), index: information.file_index() })
    }

    pub(crate) fn at(path: &Path) -> io::Result<FileId> {
        FileId::of(&File::options().access_mode(0).open(path)?)
    }
}

fn outcome(succeeded: i32) -> io::Result<()> {
    if succeeded != 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

fn status(code: u32) -> io::Result<()> {
    if code == 0 { Ok(()) } else { Err(io::Error::from_raw_os_error(code as i32)) }
}

pub(crate) fn count_names(file: &File) -> io::Result<u64> {
    Ok(winapi_util::file::information(file)?.number_of_links())
}

/// Fails if `name` exists. Windows has no modes: the file inherits its folder's ACL, and is opened to be given another.
pub(crate) fn create_named(name: &Path, _mode: u32) -> io::Result<File> {
    File::options()
        .write(true)
        .create_new(true)
        .access_mode(GENERIC_READ | GENERIC_WRITE | WRITE_DAC)
        .open(name)
}

/// Gives `new` the ACL of `old`, which goes on inheriting from the folder only if that one did.
pub(crate) fn copy_access(old: &File, new: &File) -> io::Result<()> {
    let (from, to, part) = (old.as_raw_handle(), new.as_raw_handle(), DACL_SECURITY_INFORMATION);
    let (mut acl, mut descriptor, none) = (null_mut(), null_mut(), null_mut());
    // SAFETY: the handle is open while `old` is borrowed, and the outputs for parts not asked for may be null.
    status(unsafe {
        GetSecurityInfo(from, SE_FILE_OBJECT, part, none, none, &mut acl, null_mut(), &mut descriptor)
    })?;
    let (mut control, mut revision) = (0, 0);
    // SAFETY: that call succeeded, so `descriptor` is a whole one, and `acl` is null or points into it. It is ours to
    // free, which happens after the last use of both. The handle is open while `new` is borrowed.
    unsafe {
        let copied =
            outcome(GetSecurityDescriptorControl(descriptor, &mut control, &mut revision)).and_then(|()| {
                let inheritance = match control & SE_DACL_PROTECTED {
                    0 => UNPROTECTED_DACL_SECURITY_INFORMATION,
                    _ => PROTECTED_DACL_SECURITY_INFORMATION,
                };
                status(SetSecurityInfo(
                    to,
                    SE_FILE_OBJECT,
                    part | inheritance,
                    null_mut(),
                    null_mut(),
                    acl,
                    null_mut(),
                ))
            });
        LocalFree(descriptor);
        copied
    }
}

/// Windows syncs no folder. It records a rename with the file, which is synced after it.
pub(crate) struct Folder;

impl Folder {
    pub(crate) fn open(_path: &Path) -> io::Result<Folder> {
        Ok(Folder)
    }

    pub(crate) fn sync(&self) -> io::Result<()> {
        Ok(())
    }
}
