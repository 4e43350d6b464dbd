//! Where a copy goes: memory that is written in place, or an outlet that is handed finished bytes.
//!
//! A sink names the blocks of the copy by *addresses* that are multiples of 8. Pointers are lowered for those, whether
//! or not they are addresses in memory.

use crate::PlaceError;
use crate::raw::zones::state::State;
use crate::raw::{Region, SHARED_HEADER, copy_bytes, pointer};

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

    /// Whether the copy is a zone with a context of its own, and not an image.
    const IS_ZONE: bool = false;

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

    /// What room to grow the copy has. Only a scattered body may have any.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn spare_room(&self) -> SpareRoom {
        SpareRoom::None
    }

    /// The address in the copy of the source's block or shared object at `address`, if the copy already has it. A
    /// pointer to it is then only aimed anew, and nothing behind it is walked.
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
    const IS_ZONE: bool = true;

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
