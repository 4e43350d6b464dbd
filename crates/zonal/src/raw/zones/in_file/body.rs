//! The memory that holds the body of a live file: an allocation, or a private mapping of the file.

use std::fs::File;

use memmap2::{MmapOptions, MmapRaw};

use crate::raw::pointer;
use crate::raw::zones::memory::Allocation;
use crate::{Error, PlaceError};

/// A page that has been written is the process's own, and the system cannot drop it when memory is short. After about
/// this many, the mapping is given up for a new one.
const MOST_PRIVATE_PAGES: usize = 1 << 16;

enum Storage {
    Own(Allocation),
    Mapped { mapping: MmapRaw, written_pages: usize },
}

pub(crate) struct Body {
    /// A multiple of 8, with exposed provenance. From here on the storage has `len` initialized bytes.
    start: usize,
    len: usize,
    storage: Storage,
}

impl Body {
    /// `len` bytes of its own, which `fill` writes.
    pub(crate) fn filled(
        len: usize,
        fill: impl FnOnce(&mut [u8]) -> Result<(), Error>,
    ) -> Result<Body, Error> {
        let allocation = Allocation::zeroed(with_room(len))?;
        // SAFETY: the allocation is new, zeroed and at least this long.
        fill(unsafe { core::slice::from_raw_parts_mut(allocation.start(), len) })?;
        Ok(Body { start: allocation.start().addr(), len, storage: Storage::Own(allocation) })
    }

    /// The `len` bytes of `file` from `offset` on, which is a multiple of 8.
    ///
    /// # Safety
    ///
    /// The file has those bytes, and is never shortened. It has each further byte before that is
    /// [appended](Self::append). Nobody changes a byte of the body in the file, unless it is [written](Self::write) here
    /// before it is read.
    pub(crate) unsafe fn mapped(file: &File, offset: u64, len: usize) -> Result<Body, Error> {
        let offset = usize::try_from(offset).ok().filter(|offset| offset.is_multiple_of(8));
        let end = offset.and_then(|offset| offset.checked_add(len)).ok_or(PlaceError::OutOfMemory)?;
        // On Unix a mapping may reach past the file's end, where the file will grow. Windows refuses that.
        let size = if cfg!(unix) {
            end.saturating_add(len.max(1 << 20))
        } else {
            usize::try_from(file.metadata()?.len()).unwrap_or(end).max(end)
        };
        // SAFETY: the mapping is copy-on-write, and only bytes that the caller vouches for are ever touched.
        let mapping =
            MmapRaw::from(unsafe { MmapOptions::new().len(size).no_reserve_swap().map_copy(file)? });
        let start = mapping.as_mut_ptr().expose_provenance() + (end - len);
        Ok(Body { start, len, storage: Storage::Mapped { mapping, written_pages: 0 } })
    }

    pub(crate) fn is_mapped(&self) -> bool {
        matches!(self.storage, Storage::Mapped { .. })
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        // SAFETY: `len` bytes are initialized, and only change through `&mut self`.
        unsafe { core::slice::from_raw_parts(pointer(self.start), self.len) }
    }

    pub(super) fn addresses(&self) -> core::ops::Range<usize> {
        self.start..self.start + self.len
    }

    /// # Panics
    ///
    /// If the body has no such bytes.
    pub(crate) fn write(&mut self, offset: usize, bytes: &[u8]) {
        assert!(offset <= self.len && bytes.len() <= self.len - offset);
        if let Storage::Mapped { written_pages, .. } = &mut self.storage {
            *written_pages += 1 + bytes.len() / 4096;
        }
        // SAFETY: the range lies within the body, which is writable, and `bytes` cannot borrow from it.
        unsafe { pointer(self.start + offset).copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
    }

    fn spare(&self) -> usize {
        let end = match &self.storage {
            Storage::Own(allocation) => allocation.start().addr() + allocation.size(),
            Storage::Mapped { mapping, .. } => mapping.as_ptr().addr() + mapping.len(),
        };
        end - (self.start + self.len)
    }

    /// Makes room to append `more` bytes, which may move the body. A mapping cannot, and returns whether it has
    /// room.
    pub(super) fn make_room(&mut self, more: usize) -> Result<bool, PlaceError> {
        let fits = more <= self.spare();
        match &mut self.storage {
            Storage::Mapped { written_pages, .. } => {
                Ok(fits && *written_pages + more / 4096 < MOST_PRIVATE_PAGES)
            }
            Storage::Own(_) if fits => Ok(true),
            Storage::Own(allocation) => {
                allocation.resize(with_room(self.len.saturating_add(more)))?;
                self.start = allocation.start().addr();
                Ok(true)
            }
        }
    }

    /// # Panics
    ///
    /// If there is no room.
    pub(super) fn append(&mut self, bytes: &[u8]) {
        assert!(bytes.len() <= self.spare());
        self.len += bytes.len();
        self.write(self.len - bytes.len(), bytes);
    }
}

/// Room that is never touched costs only addresses.
fn with_room(len: usize) -> usize {
    len.saturating_add((len / 4).max(4096))
}
