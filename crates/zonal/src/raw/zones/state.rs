//! What a zone keeps beside its objects, and how a shared object is told from any other address.

use alloc::vec::Vec;
use core::ptr::{self, NonNull};

use super::exports::Exports;
use crate::PlaceError;
use crate::raw::{Discipline, Region, SHARED_HEADER, Scope, pointer};

/// How far past the target of a [`Ref`](crate::Ref) its object lies. A `Ref` points at the header where there
/// is one, so that an object's pointer to itself is not zero.
pub const fn shared_offset<D: Region>() -> usize {
    if D::NUMBERS_OBJECTS { 0 } else { SHARED_HEADER }
}

/// The number in the header of the shared object at `object`.
///
/// # Safety
///
/// The object has a header.
#[inline(always)]
pub(crate) unsafe fn header_number(object: *const u8) -> u64 {
    // SAFETY: by the contract.
    unsafe { pointer(object.addr() - SHARED_HEADER).cast::<u64>().read() }
}

pub(crate) struct State<D: Discipline> {
    pub(crate) context: D::Context,
    /// The address of each shared object, by the number in its header.
    pub(crate) shared: Vec<usize>,
    pub(crate) exports: Exports,
    /// Whether the zone is still [as one place built it](crate::raw::walks::order).
    pub(crate) in_order: bool,
    /// The used bytes when the zone was last opened or compacted, or 0.
    pub(crate) compacted: usize,
}

impl<D: Discipline> State<D> {
    #[inline]
    pub(crate) fn new(context: D::Context) -> State<D> {
        State { context, shared: Vec::new(), exports: Exports::default(), in_order: false, compacted: 0 }
    }

    /// # Safety
    ///
    /// `'z` brands nothing of another zone, and nothing with that brand outlives this borrow.
    #[inline(always)]
    pub(crate) unsafe fn scope<'z>(&mut self) -> &Scope<'z, D> {
        // SAFETY: by the contract.
        unsafe { Scope::at(ptr::from_mut(self).expose_provenance()) }
    }
}

impl<D: Region> State<D> {
    /// Room for a shared object of `size` bytes.
    ///
    /// # Safety
    ///
    /// As for [`Discipline::alloc`].
    #[inline(always)]
    pub(crate) unsafe fn alloc_shared(&mut self, size: usize) -> Result<NonNull<u8>, PlaceError> {
        // SAFETY: by the contract; the second block has room for the header and the object.
        let object = unsafe {
            if D::NUMBERS_OBJECTS {
                return D::alloc(&mut self.context, size);
            }
            let header = D::alloc(&mut self.context, SHARED_HEADER + size)?;
            header.cast::<u64>().write(self.shared.len() as u64);
            header.add(SHARED_HEADER)
        };
        crate::raw::model::visitor::try_push(&mut self.shared, object.addr().get())?;
        Ok(object)
    }

    /// Whether a shared object belongs to this zone. A range of addresses would not do: an image in one of the
    /// zone's byte vectors lies in that range too.
    ///
    /// # Safety
    ///
    /// `object` is a shared object of some zone or image of this discipline.
    #[inline(always)]
    pub(crate) unsafe fn owns(&self, object: *const u8) -> bool {
        if D::NUMBERS_OBJECTS {
            return D::number(&self.context, object.addr()).is_some();
        }
        // SAFETY: shared objects of this discipline have headers.
        self.shared.get(unsafe { header_number(object) } as usize) == Some(&object.addr())
    }
}
