//! What a zone keeps beside its objects, and how a shared object is told from any other address.

use alloc::vec::Vec;
use core::ops::Range;
use core::ptr::{self, NonNull};

use super::exports::Exports;
use crate::PlaceError;
use crate::format::codec::SCATTERED_BIT;
use crate::raw::edit::barrier::Watch;
use crate::raw::{Discipline, Placed, Region, SHARED_HEADER, Scope, Slot, Zoned, pointer, with};

/// How far past the target of a [`Ref`](crate::Ref) its object lies. A `Ref` points at the header where there
/// is one, so that an object's pointer to itself is not zero.
///
/// ```
/// assert_eq!(zonal::raw::shared_offset::<zonal::Relocatable>(), zonal::raw::SHARED_HEADER);
/// ```
pub const fn shared_offset<D: Region>() -> usize {
    if D::NUMBERS_OBJECTS { 0 } else { SHARED_HEADER }
}

/// It is aligned so that its address has low bits to spare, for the marks of a [`Scope`].
#[repr(align(8))]
pub(crate) struct State<D: Discipline> {
    pub(crate) context: D::Context,
    /// The address of each shared object outside `file_body`, by the number in its header less `first_shared`.
    pub(crate) shared: Vec<usize>,
    /// The addresses of the body of a live file, if the zone lives in one. Its objects are not listed, so that opening
    /// it need not walk them. They have the numbers below `first_shared`.
    pub(crate) file_body: Range<usize>,
    pub(crate) first_shared: usize,
    /// Present during a transaction.
    pub(crate) watch: Option<Watch<D>>,
    pub(crate) exports: Exports,
    /// Whether the zone is still [as one place built it](crate::raw::walks::order).
    pub(crate) in_order: bool,
    /// How many blocks that hold pointers are being filled, one within the other. It is right only while `in_order`.
    pub(crate) depth: u32,
    /// The used bytes when the zone was last opened or compacted, or 0.
    pub(crate) compacted: usize,
}

impl<D: Discipline> State<D> {
    #[inline]
    pub(crate) fn new(context: D::Context) -> State<D> {
        State {
            context,
            shared: Vec::new(),
            file_body: 0..0,
            first_shared: 0,
            watch: None,
            exports: Exports::default(),
            in_order: false,
            depth: 0,
            compacted: 0,
        }
    }

    /// Builds the root of a new zone, [in order](crate::raw::walks::order) if it can be. Returns its block once it is whole.
    #[inline(always)]
    pub(super) fn build_root<T: Zoned<D>>(
        &mut self,
        root: impl for<'s, 'z> FnOnce(Slot<'s, 'z, T, D>) -> Placed<'s>,
    ) -> Result<NonNull<u8>, PlaceError> {
        self.in_order = true;
        // SAFETY: the closure accepts any brand.
        unsafe { self.scope() }.new_object::<T>(with(|slot| root(slot)))
    }

    /// # Safety
    ///
    /// `'z` brands nothing of another zone, and nothing with that brand outlives this borrow.
    #[inline(always)]
    pub(crate) unsafe fn scope<'z>(&mut self) -> &Scope<'z, D> {
        // SAFETY: this is the state's exposed address, and the scope borrows the state exclusively.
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
        // SAFETY: `size` is a block's size, also with a header added, and that block has room for header and object.
        let object = unsafe {
            if D::NUMBERS_OBJECTS {
                return D::alloc(&mut self.context, size);
            }
            let header = D::alloc(&mut self.context, SHARED_HEADER + size)?;
            header.cast::<u64>().write((self.first_shared + self.shared.len()) as u64);
            header.add(SHARED_HEADER)
        };
        crate::raw::model::visitor::try_push(&mut self.shared, object.addr().get())?;
        Ok(object)
    }

    /// Whether a shared object belongs to this zone. A range of addresses alone would not do: an image in one of
    /// the zone's byte vectors lies in that range too. But no object of an image has the [`SCATTERED_BIT`].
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
        let header = unsafe { pointer(object.addr() - SHARED_HEADER).cast::<u64>().read() };
        if header & SCATTERED_BIT != 0 {
            return self.file_body.contains(&object.addr());
        }
        self.shared.get((header as usize).wrapping_sub(self.first_shared)) == Some(&object.addr())
    }
}
