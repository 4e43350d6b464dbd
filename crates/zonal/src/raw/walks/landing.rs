//! Opens an image for a region that cannot adopt one, by copying each block as soon as it is validated.
//!
//! It is a visitor around the [`Validator`], which knows nothing of it. Validating and then packing would do the same
//! with less code, but with a second walk and larger tables. A block is copied whole when it has been claimed, and each pointer is
//! mended in the copy once it has been checked. So the copy is a valid zone exactly when the walk has passed, and nothing
//! reads it before.

use alloc::vec::Vec;

use super::claims::{Claimed, Rejected};
use super::driver::Driver;
use super::hooks::Hooks;
use super::validate::{Validator, with_later};
use crate::format::codec::{saturate, shared_number};
use crate::format::{BlockOrder, Blocks};
use crate::raw::{
    Descent, Export, Hook, List, Region, Root, SHARED_HEADER, Spot, Visitor, Zoned, block_size, copy_bytes,
    pointer, try_collect, try_push, walk_elements,
};
use crate::{Error, PlaceError};

/// Validates `blocks` as [`validate`](super::validate::validate) does, and copies them into `context`. Returns that, the
/// root's copy, and the exports as they are there. The hooks see the image, and not the copy.
///
/// # Panics
///
/// Unless the order is canonical and the region numbers its objects, so that their copies need no header.
pub(crate) fn land<T: Root<Discipline = D>, D: Region>(
    blocks: &Blocks<'_>,
    exports: &[Export],
    hooks: Option<Hooks>,
    context: D::Context,
) -> Result<(D::Context, *mut u8, Vec<Export>), Error> {
    assert!(D::NUMBERS_OBJECTS && blocks.order == BlockOrder::Canonical);
    with_later::<T, _>(blocks, exports, hooks, |later| {
        let mut copies = Vec::new();
        copies.try_reserve_exact(blocks.shared).map_err(PlaceError::from)?;
        // SAFETY: the validator ends with this call, while the blocks are borrowed.
        let validator = unsafe { Validator::new(blocks, later) };
        let mut landing =
            Landing { validator, context, descent: Descent::new(), shift: 0, root: 0, copies, walked: 0 };
        let walked =
            landing.validator.start::<T>(blocks, exports).and_then(|()| landing.walk_image::<T>(exports));
        let Landing { mut validator, context, root, copies, .. } = landing;
        validator.finish(walked, later)?;
        let moved = exports.iter().map(|export| {
            // SAFETY: each export has passed as a shared object of the image.
            let copy =
                D::materialize(copies[unsafe { number_of(export.object(blocks.bytes.as_ptr())) }], root);
            Export { offset: copy.wrapping_sub(root) as u64, ..*export }
        });
        Ok((context, pointer(root), try_collect(moved)?))
    })
}

/// # Safety
///
/// `object` is a claimed shared object.
#[cfg_attr(not(debug_assertions), inline(always))]
unsafe fn number_of(object: *mut u8) -> usize {
    // SAFETY: its header was claimed with it.
    shared_number(unsafe { object.sub(SHARED_HEADER).cast::<u64>().read() })
}

pub(super) type Land<D> = unsafe fn(*mut u8, &mut Landing<D>) -> Claimed;

/// A block that was claimed for the type that `walk` is of, and copied `shift` bytes on.
pub(super) struct Landed<D: Region> {
    at: *mut u8,
    shift: usize,
    walk: Land<D>,
}

pub(super) struct Landing<D: Region> {
    validator: Validator<D>,
    context: D::Context,
    descent: Descent<Landed<D>>,
    /// The distance from the block being walked to its copy.
    shift: usize,
    /// The address of the root's copy.
    root: usize,
    /// Each shared object's copy by its number, as a pointer from the root, which is half the size of an address. The
    /// first `walked` are done.
    copies: Vec<D::Word>,
    walked: usize,
}

impl<D: Region> Landing<D> {
    fn walk_image<T: Root<Discipline = D>>(&mut self, exports: &[Export]) -> Claimed {
        let at = self.validator.address(0);
        self.root = self.copy(at, None)?;
        self.walk_zone(Landed { at, shift: self.root.wrapping_sub(at.addr()), walk: T::walk }, |landing| {
            exports.iter().try_for_each(|export| {
                landing.validator.claim_export::<T>(export)?;
                let object = landing.validator.address(saturate(export.offset));
                // SAFETY: the export has just passed as a shared object.
                let is_new = unsafe { number_of(object) } == landing.copies.len();
                if is_new { landing.copy_shared(object, None).map(drop) } else { Ok(()) }
            })
        })
    }

    /// Copies the block that was claimed last, from `start` on, and returns the address of the copy. Its `size`, if the
    /// type tells it, is a constant, which spares the allocator and the copying their branches.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn copy(&mut self, start: *mut u8, size: Option<usize>) -> Claimed<usize> {
        let claimed = self.validator.claimed_end().addr() - start.addr();
        let size = size.inspect(|&size| assert!(size == claimed)).unwrap_or(claimed);
        // SAFETY: a claimed block is readable, and its size is a non-zero multiple of 8. The copy is new and as large.
        let copy = unsafe {
            D::alloc(&mut self.context, size).inspect(|copy| copy_bytes(start, copy.as_ptr(), size))
        };
        copy.map(|copy| copy.addr().get()).map_err(|error| self.out_of_memory(error))
    }

    /// One call keeps each type's walk small.
    #[inline(never)]
    fn meet_new_shared<T: Zoned<D> + ?Sized>(&mut self, object: *mut u8, slot: *mut u8) -> Claimed<usize> {
        self.validator.claim_shared::<T>(object, slot)?;
        self.copy_shared(object, (T::ELEMENT == 0).then(|| block_size(T::FIXED.max(1))))
    }

    /// Copies the shared object that was claimed last.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn copy_shared(&mut self, object: *mut u8, size: Option<usize>) -> Claimed<usize> {
        let copy = self.copy(object, size)?;
        try_push(&mut self.copies, D::lower(copy, self.root)).map_err(|error| self.out_of_memory(error))?;
        Ok(copy)
    }

    /// # Safety
    ///
    /// `slot` is a word of the block being walked.
    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn link(&self, slot: *mut u8, copy: usize, tag: u64) {
        // SAFETY: the block being walked has been copied, `shift` bytes on.
        unsafe {
            Spot::at(pointer(slot.addr().wrapping_add(self.shift))).point_tagged::<D>(pointer(copy), tag)
        }
    }

    /// Copies the block that `slot` was just found to own, and returns the distance to the copy.
    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn copy_owned(&mut self, slot: *mut u8, block: *mut u8, tag: u64) -> Claimed<usize> {
        let copy = self.copy(block, None)?;
        // SAFETY: the caller has the slot from the walk of the current block.
        unsafe { self.link(slot, copy, tag) };
        Ok(copy.wrapping_sub(block.addr()))
    }

    unsafe fn walk_list<T: Zoned<D>>(block: *mut u8, landing: &mut Self) -> Claimed {
        // SAFETY: the block was claimed for as many elements as its header says.
        unsafe {
            let list = List::<T>::in_block(block);
            walk_elements::<T, D, Self>(list.element(0), list.count(), landing)
        }
    }
}

impl<D: Region> Driver for Landing<D> {
    type Block = Landed<D>;
    type Stop = Rejected;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn descent(&mut self) -> &mut Descent<Landed<D>> {
        &mut self.descent
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn walk(&mut self, block: Landed<D>) -> Claimed {
        let outer = core::mem::replace(&mut self.shift, block.shift);
        // SAFETY: the block was claimed for this walk, so it is aligned, initialized and large enough.
        unsafe { (block.walk)(block.at, self)? };
        self.shift = outer;
        Ok(())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn next_shared(&mut self) -> Option<Landed<D>> {
        let (at, check) = self.validator.next_shared_object()?;
        let copy = D::materialize(self.copies[self.walked], self.root);
        self.walked += 1;
        Some(Landed {
            at,
            shift: copy.wrapping_sub(at.addr()),
            walk: check.land.expect("this region numbers its objects"),
        })
    }

    fn out_of_memory(&mut self, error: PlaceError) -> Rejected {
        self.validator.out_of_memory(error)
    }
}

impl<D: Region> Visitor<D> for Landing<D> {
    type Stop = Rejected;
    const VALIDATES: bool = true;

    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn text(&mut self, slot: *mut u8, tag: u64) -> Claimed {
        // SAFETY: the slot lies in the claimed block being walked.
        unsafe {
            let Some(block) = self.validator.claim_text(slot, tag)? else { return Ok(()) };
            self.copy_owned(slot, block, tag).map(drop)
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn list<T: Zoned<D>>(&mut self, slot: *mut u8, tag: u64) -> Claimed {
        // SAFETY: the slot lies in the claimed block being walked.
        unsafe {
            let Some(at) = self.validator.claim_list::<T>(slot, tag)? else { return Ok(()) };
            let shift = self.copy_owned(slot, at, tag)?;
            self.descend(T::POINTERS, Landed { at, shift, walk: Self::walk_list::<T> })
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn boxed<T: Zoned<D> + ?Sized>(&mut self, slot: *mut u8, tag: u64) -> Claimed {
        // SAFETY: the slot lies in the claimed block being walked.
        unsafe {
            let at = self.validator.claim_boxed::<T>(slot, tag)?;
            let shift = self.copy_owned(slot, at, tag)?;
            self.descend(T::POINTERS, Landed { at, shift, walk: T::walk })
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn shared<T: Zoned<D> + ?Sized>(&mut self, slot: *mut u8, tag: u64) -> Claimed {
        // SAFETY: the slot lies in the claimed block being walked. In this region a `Ref` points at the object itself,
        // and one that has been claimed has its header.
        unsafe {
            let copy = match self.validator.follow_shared::<T>(slot, tag)? {
                (object, true) => D::materialize(self.copies[number_of(object)], self.root),
                (object, false) => self.meet_new_shared::<T>(object, slot)?,
            };
            self.link(slot, copy, tag);
            Ok(())
        }
    }

    unsafe fn nested<C: Root<Discipline: Region>>(&mut self, slot: *mut u8) -> Claimed {
        // SAFETY: the slot lies in the claimed block being walked, and is claimed as a vector before it is noted.
        unsafe { self.list::<u8>(slot, 0).and_then(|()| self.validator.note_child::<C>(slot)) }
    }

    fn reject(&mut self, at: *mut u8, what: &'static str) -> Rejected {
        self.validator.reject(at, what)
    }

    #[inline]
    unsafe fn hook<T: Zoned<D> + ?Sized>(&mut self, at: *mut u8, hook: Hook<T>) -> Claimed {
        // SAFETY: the value's parts have been reported to the validator.
        unsafe { self.validator.hook(at, hook) }
    }
}
