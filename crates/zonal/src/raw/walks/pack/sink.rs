//! Where a copy goes: memory that is written in place, or an [`Outlet`] that is handed finished bytes.
//!
//! A sink names the blocks of the copy by *addresses* that are multiples of 8. Pointers are lowered for those, whether
//! or not they are addresses in memory.

use alloc::vec::Vec;
use core::slice;

use crate::PlaceError;
use crate::raw::zones::memory::Allocation;
use crate::raw::zones::state::State;
use crate::raw::{Region, SHARED_HEADER, copy_bytes, pointer, try_push};

/// How much room to grow the vectors and long strings of a copy get.
#[derive(Clone, Copy, PartialEq)]
#[cfg_attr(not(feature = "std"), expect(dead_code))]
pub(crate) enum SpareRoom {
    None,
    /// Large ones get an eighth more.
    Some,
    /// The same, but those that have grown keep their capacity.
    Kept,
}

/// The packer's view of where the copy goes. The defaults are those of memory that is written in place.
pub(crate) trait Sink {
    /// Whether its addresses are those of uninitialized memory. Otherwise bytes that are never written are zero.
    const IN_PLACE: bool = true;

    /// A new block. `size` is a non-zero multiple of 8.
    fn alloc(&mut self, size: usize) -> Result<usize, PlaceError>;

    /// A new shared object of that size, behind its header if it has one.
    fn alloc_shared(&mut self, size: usize) -> Result<usize, PlaceError>;

    /// Writes bytes that are already as the copy will have them.
    ///
    /// # Safety
    ///
    /// `len` initialized bytes lie at `from`, and as many at `to` lie in a block of this sink.
    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn write(&mut self, to: usize, from: *const u8, len: usize) -> Result<(), PlaceError> {
        // SAFETY: the block is memory of the copy, which does not overlap the source.
        unsafe { copy_bytes(from, pointer(to), len) };
        Ok(())
    }

    /// Aligned memory in which to put together the `len` bytes at `to`, until the matching [`close`](Self::close).
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn open(&mut self, to: usize, _len: usize) -> Result<*mut u8, PlaceError> {
        Ok(pointer(to))
    }

    /// # Safety
    ///
    /// The arguments are those of the last `open` that is not yet closed, and all of its bytes are initialized.
    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn close(&mut self, _to: usize, _len: usize) -> Result<(), PlaceError> {
        Ok(())
    }

    /// See [`Outlet::spare_room`].
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn spare_room(&self) -> SpareRoom {
        SpareRoom::None
    }

    /// See [`Outlet::kept`].
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn kept(&self, _address: usize) -> Option<usize> {
        None
    }
}

/// The body of an image, in memory. It is [`PlaceError::Full`] when the room runs out.
pub(crate) struct Flat {
    pub(crate) cursor: usize,
    pub(crate) end: usize,
    pub(crate) shared: u64,
}

impl Sink for Flat {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn alloc(&mut self, size: usize) -> Result<usize, PlaceError> {
        let block = self.cursor;
        if size > self.end - block {
            return Err(PlaceError::Full);
        }
        self.cursor = block + size;
        Ok(block)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn alloc_shared(&mut self, size: usize) -> Result<usize, PlaceError> {
        let header = self.alloc(SHARED_HEADER + size)?;
        // SAFETY: the block has room for the header.
        unsafe { pointer(header).cast::<u64>().write(self.shared) };
        self.shared += 1;
        Ok(header + SHARED_HEADER)
    }
}

impl<D: Region> Sink for &mut State<D> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn alloc(&mut self, size: usize) -> Result<usize, PlaceError> {
        // SAFETY: the packer asks only for the size of a block.
        Ok(unsafe { D::alloc(&mut self.context, size)? }.addr().get())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn alloc_shared(&mut self, size: usize) -> Result<usize, PlaceError> {
        // SAFETY: the packer asks only for the size of a block.
        Ok(unsafe { State::alloc_shared(self, size)? }.addr().get())
    }
}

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

    /// What room to grow the copy has. Only a scattered body may have any.
    fn spare_room(&self) -> SpareRoom;

    /// The address in the copy of the source's block or shared object at `address`, if the copy already has it. A
    /// pointer to it is then only aimed anew, and nothing behind it is walked.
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
