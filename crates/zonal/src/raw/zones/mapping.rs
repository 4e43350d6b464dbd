//! Zones in mapped files.

use core::ptr::NonNull;
use std::fs::File;

use memmap2::MmapOptions;

use crate::Error;
use crate::format::Checksum;
use crate::raw::{Discipline, Memory, Root, Viewable, Zone};

/// # Safety
///
/// The file does not change while the memory lives.
unsafe fn map_privately(file: &File) -> Result<Memory, Error> {
    // SAFETY: the caller keeps the file unchanged. The mapping is page-aligned and copy-on-write, so edits never reach the file, and
    // its bytes stay where they are when the handle moves.
    unsafe {
        let mut mapping = MmapOptions::new().no_reserve_swap().map_copy(file)?;
        Ok(Memory::owned_by(NonNull::from(&mut *mapping), mapping))
    }
}

impl<T: Root<Discipline: Viewable>> Zone<T> {
    /// # Safety
    ///
    /// As for [`map`](Self::map), and unless `checks`, as for [`map_unchecked`](Self::map_unchecked).
    pub(crate) unsafe fn map_open_file(file: &File, checks: bool) -> Result<Zone<T>, Error> {
        // SAFETY: the zone owns the memory, so the file is unchanged while that lives. The caller vouches for the body.
        unsafe {
            let memory = map_privately(file)?;
            if checks {
                Zone::from_memory(memory, T::Discipline::context()?, Checksum::Verify)
            } else {
                Zone::from_trusted_memory(memory)
            }
        }
    }
}
