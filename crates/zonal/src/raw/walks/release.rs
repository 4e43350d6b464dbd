//! The visitor that frees a heap value. No zoned type has a destructor, so freeing its blocks is all of dropping.

use core::marker::PhantomData;
use core::ptr::NonNull;

use crate::PlaceError;
use crate::raw::model::visitor::Descent;
use crate::raw::{Discipline, List, Region, Visitor, Zoned, follow, walk_elements};

/// Frees all that the value at `at` owns. If there is no memory for the work list, the rest is leaked.
///
/// # Safety
///
/// `at` holds a valid `T` that is never used again.
#[inline]
pub(crate) unsafe fn release<T: Zoned<D>, D: Discipline>(at: *mut u8) {
    let mut releaser = Releaser { descent: Descent::new(), discipline: PhantomData };
    // SAFETY: by the contract; each block has one owner, so is freed once.
    unsafe {
        let mut outcome = T::walk(at, &mut releaser);
        while let (Ok(()), Some((block, walk))) = (outcome, releaser.descent.resume()) {
            outcome = releaser.free(block, walk);
        }
    }
}

type Walk<D> = unsafe fn(*mut u8, &mut Releaser<D>) -> Result<(), PlaceError>;

struct Releaser<D> {
    descent: Descent<(*mut u8, Walk<D>)>,
    discipline: PhantomData<D>,
}

impl<D: Discipline> Releaser<D> {
    #[inline(always)]
    unsafe fn free(&mut self, block: *mut u8, walk: Walk<D>) -> Result<(), PlaceError> {
        // SAFETY: the block is walked before it is freed.
        unsafe { walk(block, self).map(|()| D::free(NonNull::new_unchecked(block))) }
    }

    #[inline(always)]
    unsafe fn visit(
        &mut self,
        slot: *mut u8,
        tag: u64,
        nests: bool,
        walk: Walk<D>,
    ) -> Result<(), PlaceError> {
        // SAFETY: the slot owns the block that `walk` is for.
        unsafe {
            let Some(block) = follow::<D>(slot, tag) else { return Ok(()) };
            if !nests {
                return self.free(block, walk);
            }
            if !self.descent.enter() {
                return self.descent.defer((block, walk));
            }
            self.free(block, walk)?;
        }
        self.descent.leave();
        Ok(())
    }
}

impl<D: Discipline> Visitor<D> for Releaser<D> {
    type Stop = PlaceError;

    #[inline]
    unsafe fn text(&mut self, slot: *mut u8, tag: u64) -> Result<(), PlaceError> {
        // SAFETY: by the contract.
        unsafe { self.visit(slot, tag, false, |_, _| Ok(())) }
    }

    #[inline]
    unsafe fn list<T: Zoned<D>>(&mut self, slot: *mut u8, tag: u64) -> Result<(), PlaceError> {
        // SAFETY: by the contract.
        unsafe {
            self.visit(slot, tag, T::POINTERS, |block, releaser| {
                let list = List::<T>::in_block(block);
                walk_elements::<T, D, _>(list.element(0), list.count(), releaser)
            })
        }
    }

    #[inline]
    unsafe fn boxed<T: Zoned<D> + ?Sized>(&mut self, slot: *mut u8, tag: u64) -> Result<(), PlaceError> {
        // SAFETY: by the contract.
        unsafe { self.visit(slot, tag, T::POINTERS, T::walk) }
    }

    unsafe fn shared<T: Zoned<D> + ?Sized>(&mut self, _: *mut u8, _: u64) -> Result<(), PlaceError>
    where
        D: Region,
    {
        Ok(())
    }
}
