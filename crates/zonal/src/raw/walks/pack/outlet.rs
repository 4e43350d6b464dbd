//! The sink for a copy that is not made in memory: a file being saved, or the record of a commit.

use alloc::vec::Vec;
use core::slice;

use super::{Sink, SpareRoom};
use crate::PlaceError;
use crate::raw::try_push;
use crate::raw::zones::memory::Allocation;

/// Takes a copy that is not made in place, such as one in a file. It sees only finished bytes, with no padding of the
/// source's and no pointer into it, but sees them in any order. Bytes that it is never given must be zero.
///
/// All outlets share one instance of the packer for each type, and a wrong one cannot harm memory.
pub(crate) trait Outlet {
    /// The address of a new block of `size` bytes: a multiple of 8.
    fn alloc(&mut self, size: usize) -> Result<usize, PlaceError>;

    /// The address of a new shared object of `size` bytes. The outlet writes the header before it.
    fn alloc_shared(&mut self, size: usize) -> Result<usize, PlaceError>;

    fn write(&mut self, to: usize, bytes: &[u8]) -> Result<(), PlaceError>;

    /// See [`Sink::spare_room`].
    fn spare_room(&self) -> SpareRoom;

    /// See [`Sink::kept`].
    fn kept(&self, _address: usize) -> Option<usize> {
        None
    }
}

/// The sink of an outlet. Each value is put together on a stack of buffers, one for each level of the walk.
pub(crate) struct Staged<'a> {
    outlet: &'a mut dyn Outlet,
    stages: Vec<Allocation>,
    /// How many of the stages are open.
    depth: usize,
}

impl<'a> Staged<'a> {
    pub(crate) fn new(outlet: &'a mut dyn Outlet) -> Staged<'a> {
        Staged { outlet, stages: Vec::new(), depth: 0 }
    }
}

impl Sink for Staged<'_> {
    const IN_PLACE: bool = false;

    fn alloc(&mut self, size: usize) -> Result<usize, PlaceError> {
        self.outlet.alloc(size)
    }

    fn alloc_shared(&mut self, size: usize) -> Result<usize, PlaceError> {
        self.outlet.alloc_shared(size)
    }

    unsafe fn write(&mut self, to: usize, from: *const u8, len: usize) -> Result<(), PlaceError> {
        // SAFETY: the caller vouches that these bytes are initialized.
        self.outlet.write(to, unsafe { slice::from_raw_parts(from, len) })
    }

    fn open(&mut self, _: usize, len: usize) -> Result<*mut u8, PlaceError> {
        if self.stages.get(self.depth).is_none_or(|stage| stage.size() < len) {
            self.stages.truncate(self.depth);
            try_push(&mut self.stages, Allocation::new(len.max(256))?)?;
        }
        self.depth += 1;
        Ok(self.stages[self.depth - 1].start())
    }

    unsafe fn close(&mut self, to: usize, len: usize) -> Result<(), PlaceError> {
        self.depth -= 1;
        // SAFETY: this stage was opened for `len` bytes, which the caller has initialized.
        unsafe { self.write(to, self.stages[self.depth].start(), len) }
    }

    fn spare_room(&self) -> SpareRoom {
        self.outlet.spare_room()
    }

    fn kept(&self, address: usize) -> Option<usize> {
        self.outlet.kept(address)
    }
}
