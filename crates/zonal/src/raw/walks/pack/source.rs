//! Copying a whole zone: its root, then its exports.

use alloc::vec::Vec;
use core::ptr;

use super::{Flat, Numbering, Packer, Sink};
#[cfg(feature = "std")]
use super::{Outlet, Staged};
use crate::PlaceError;
use crate::raw::walks::driver::Driver;
use crate::raw::walks::shared_type::shared_type;
use crate::raw::zones::state::State;
use crate::raw::{Export, Region, Root, Zoned, block_size, pointer, try_collect, try_push};

/// What is copied: a live zone, or a valid body.
///
/// Each method requires that the root is a valid `T`, with these exports and its shared objects numbered as said.
#[derive(Clone, Copy)]
pub(crate) struct Source<'a, D: Region> {
    pub(crate) root: *mut u8,
    pub(crate) numbering: Numbering<'a, D>,
    pub(crate) exports: &'a [Export],
}

/// The address of an object's copy.
type Copied = Result<usize, PlaceError>;

/// The address of the root's copy, the exports as they are in the copy, and the packer that has made it.
type Finished<'a, D, S> = (usize, Vec<Export>, Packer<'a, D, S>);

type CopyShared<'a, D, S> = unsafe fn(&mut Packer<'a, D, S>, *mut u8) -> Copied;

/// How to copy a shared object of one type, for each sink. Each requires that the object is of that type.
pub(crate) struct SharedCopy<D: Region> {
    flat: unsafe fn(&mut Packer<'_, D, Flat>, *mut u8) -> Copied,
    live: unsafe fn(&mut Packer<'_, D, &mut State<D>>, *mut u8) -> Copied,
    #[cfg(feature = "std")]
    pub(crate) staged: unsafe fn(&mut Packer<'_, D, Staged<'_>>, *mut u8) -> Copied,
}

impl<D: Region> SharedCopy<D> {
    pub(crate) fn of<T: Zoned<D> + ?Sized>() -> SharedCopy<D> {
        SharedCopy {
            // SAFETY: whoever calls this vouches that the object is a shared `T`.
            flat: |packer, object| unsafe { packer.copy_of_shared::<T>(object) },
            live: |packer, object| {
                if const { D::ADOPTS } {
                    unreachable!("a region that adopts is copied as an image")
                } else {
                    // SAFETY: whoever calls this vouches that the object is a shared `T`.
                    unsafe { packer.copy_of_shared::<T>(object) }
                }
            },
            #[cfg(feature = "std")]
            // SAFETY: whoever calls this vouches that the object is a shared `T`.
            staged: |packer, object| unsafe { packer.copy_of_shared::<T>(object) },
        }
    }
}

/// A copy of a zone in progress, for [`Region::carry_over`] and [`Region::share_host_values`].
#[repr(transparent)]
pub struct Compactor<'a, 's, D: Region>(Packer<'a, D, &'s mut State<D>>);

impl<D: Region> Compactor<'_, '_, D> {
    /// Where the copy of a shared object will be. It is whole only once the compaction has succeeded.
    ///
    /// # Errors
    ///
    /// If there is no room for the copy.
    ///
    /// # Safety
    ///
    /// `object` is a live shared `T` of the zone being compacted.
    pub unsafe fn shared<T: Zoned<D> + ?Sized>(&mut self, object: *mut u8) -> Result<*mut u8, PlaceError> {
        // SAFETY: the zone being compacted is the packer's source.
        unsafe { self.0.copy_of_shared::<T>(object) }.map(pointer)
    }

    /// Where the copy of a shared object is, if anything that was copied points at it.
    ///
    /// # Safety
    ///
    /// `object` is a shared object of the zone being copied, which has not been freed.
    pub unsafe fn copy_of(&self, object: *mut u8) -> Option<*mut u8> {
        // SAFETY: the object is the source's, so the table has an entry for it, which is zero or its copy's address.
        let copy = unsafe { self.0.entry_of(object).read() };
        (copy != 0).then(|| pointer(copy))
    }

    /// The allocator of the copy.
    ///
    /// # Safety
    ///
    /// Its blocks stay live and unchanged.
    pub unsafe fn context(&mut self) -> &mut D::Context {
        &mut self.0.sink.context
    }
}

impl<'a, D: Region> Source<'a, D> {
    /// Writes a body, with its exports. `listed` receives the offset of each shared object in it.
    ///
    /// # Safety
    ///
    /// See the type; and the room of `flat` is unused and 8-aligned, with exposed provenance.
    pub(crate) unsafe fn pack_flat<T: Root<Discipline = D>>(
        self,
        flat: Flat,
        listed: Option<&mut Vec<usize>>,
    ) -> Result<Flat, PlaceError> {
        // SAFETY: the source is a valid zone of `T`, and the exports go to a block of their size.
        unsafe {
            let (root, exports, mut packer) = self.pack::<T, Flat>(flat, |copy| copy.flat, |_| Ok(()))?;
            if let Some(listed) = listed {
                *listed = try_collect(packer.shared_copies().map(|copy| copy - root))?;
            }
            let table = packer.sink.alloc(size_of_val(&*exports))?;
            pointer(table).cast::<Export>().copy_from_nonoverlapping(exports.as_ptr(), exports.len());
            Ok(packer.sink)
        }
    }

    /// Hands the blocks to an outlet, the root's first, and returns the exports as they are there.
    ///
    /// # Safety
    ///
    /// See the type.
    #[cfg(feature = "std")]
    pub(crate) unsafe fn pack_to<T: Root<Discipline = D>>(
        self,
        outlet: &mut dyn Outlet,
    ) -> Result<Vec<Export>, PlaceError> {
        // SAFETY: the source is a valid zone of `T`.
        unsafe { self.pack::<T, _>(Staged::new(outlet), |copy| copy.staged, |_| Ok(())) }
            .map(|(_, exports, _)| exports)
    }

    /// Copies into a zone, and returns the root and the exports there. If the copy `replaces` a source whose
    /// region numbers its objects, it takes along what the region carries over.
    ///
    /// # Safety
    ///
    /// See the type.
    pub(crate) unsafe fn pack_live<T: Root<Discipline = D>>(
        self,
        state: &mut State<D>,
        replaces: bool,
    ) -> Result<(*mut u8, Vec<Export>), PlaceError> {
        let carry_over = |packer: &mut Packer<'a, D, &mut State<D>>| match packer.numbering {
            // SAFETY: `old` is the source's context, and a `Compactor` is a transparent wrapper of this packer.
            Numbering::Region(old) if replaces => unsafe {
                D::carry_over(old, &mut *ptr::from_mut(packer).cast::<Compactor<'_, '_, D>>())
            },
            _ => Ok(()),
        };
        // SAFETY: the source is a valid zone of `T`.
        let (root, exports, packer) = unsafe { self.pack::<T, _>(state, |copy| copy.live, carry_over)? };
        if let Numbering::Region(old) = self.numbering {
            // SAFETY: `old` is the source's context, and the packer has finished.
            unsafe { D::share_host_values(old, &mut Compactor(packer))? };
        }
        Ok((pointer(root), exports))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn pack<T: Root<Discipline = D>, S: Sink>(
        self,
        sink: S,
        for_sink: impl Fn(&SharedCopy<D>) -> CopyShared<'a, D, S>,
        more_roots: impl FnOnce(&mut Packer<'a, D, S>) -> Result<(), PlaceError>,
    ) -> Result<Finished<'a, D, S>, PlaceError> {
        let Source { root, numbering, exports } = self;
        // SAFETY: the root is that of a valid zone of `T`, which is numbered so.
        let mut packer = unsafe { Packer::new::<T>(sink, root, numbering)? };
        let (copy, mut copied) = (packer.sink.alloc(block_size(size_of::<T>()))?, Vec::new());
        packer.walk_zone(Packer::object::<T>(root, copy), |packer| {
            for export in exports {
                let ty = shared_type::<T>(export.ty).expect("an export has a shared type");
                // SAFETY: the object of an export is of the type that the export names.
                let object = unsafe { for_sink(&ty.packing)(packer, export.object(root))? };
                try_push(&mut copied, Export { offset: object.wrapping_sub(copy) as u64, ..*export })?;
            }
            more_roots(packer)
        })?;
        Ok((copy, copied, packer))
    }
}
