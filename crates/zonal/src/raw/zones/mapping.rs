//! Zones in mapped files.

use core::ptr::NonNull;
use std::path::Path;

use memmap2::MmapOptions;

use crate::Error;
use crate::image::Checksum;
use crate::image::file::open_for_reading;
use crate::raw::{Discipline, Memory, Root, Viewable, Zone};

/// # Safety
///
/// The file does not change while the memory lives.
unsafe fn map_privately(path: &Path) -> Result<Memory, Error> {
    // SAFETY: by the contract. The mapping is page-aligned and copy-on-write, so edits never reach the file, and
    // its bytes stay where they are when the handle moves.
    unsafe {
        let mut mapping = MmapOptions::new().no_reserve_swap().map_copy(&open_for_reading(path)?)?;
        Ok(Memory::owned_by(NonNull::from(&mut *mapping), mapping))
    }
}

impl<T: Root<Discipline: Viewable>> Zone<T> {
    /// Maps a file and validates it. The zone can be edited and grown, which never changes the file.
    ///
    /// # Safety
    ///
    /// Nothing writes to the file or truncates it while the zone lives. Replacing it, as [`save`](Self::save)
    /// does, is fine.
    pub unsafe fn map(path: impl AsRef<Path>) -> Result<Zone<T>, Error> {
        let path = path.as_ref();
        let map = || {
            // SAFETY: by the contract.
            Zone::from_memory(unsafe { map_privately(path)? }, T::Discipline::context()?, Checksum::Verify)
        };
        map().map_err(|error| error.in_file(path))
    }

    /// Maps a file and checks only its header and schema, in a time that does not depend on its size. If the zone
    /// has shared objects, its first edit walks it once to list them.
    ///
    /// # Safety
    ///
    /// As for [`map`](Self::map); and the file is one that `map` would accept, if its header and schema are.
    pub unsafe fn map_unchecked(path: impl AsRef<Path>) -> Result<Zone<T>, Error> {
        let path = path.as_ref();
        // SAFETY: by the contract.
        let map = || unsafe { Zone::from_trusted_memory(map_privately(path)?) };
        map().map_err(|error| error.in_file(path))
    }
}
