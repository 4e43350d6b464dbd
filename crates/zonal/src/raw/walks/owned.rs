//! The visitor of all that a value owns. It frees a heap value, which is all of dropping, since no zoned type has a
//! destructor; or it only looks for a `Ref`.

use core::any::TypeId;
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
    // SAFETY: the value is valid and never used again, so its blocks may be freed.
    let _ = unsafe { walk_owned::<T, D, true>(at) };
}

/// Whether `value` is known to reach only what it owns, and shared text, which no edit changes.
#[inline(always)]
pub(crate) fn holds_no_ref<T: Zoned<D>, D: Discipline>(value: &T) -> bool {
    // SAFETY: the value is valid, and this walk changes nothing.
    unsafe { walk_owned::<T, D, false>(core::ptr::from_ref(value).cast_mut().cast()) }.is_ok()
}

#[inline(always)]
unsafe fn walk_owned<T: Zoned<D>, D: Discipline, const FREES: bool>(at: *mut u8) -> Result<(), PlaceError> {
    let mut owner = Owner::<D, FREES> { descent: Descent::new(), discipline: PhantomData };
    // SAFETY: `at` holds a valid `T`; each block has one owner, so is met once.
    unsafe {
        T::walk(at, &mut owner)?;
        while let Some((block, walk)) = owner.descent.resume() {
            owner.finish(block, walk)?;
        }
    }
    Ok(())
}

type Walk<V> = unsafe fn(*mut u8, &mut V) -> Result<(), PlaceError>;

struct Owner<D, const FREES: bool> {
    descent: Descent<(*mut u8, Walk<Self>)>,
    discipline: PhantomData<D>,
}

impl<D: Discipline, const FREES: bool> Owner<D, FREES> {
    #[inline(always)]
    unsafe fn finish(&mut self, block: *mut u8, walk: Walk<Self>) -> Result<(), PlaceError> {
        // SAFETY: the block is walked before it is freed.
        unsafe {
            walk(block, self)?;
            if FREES {
                D::free(NonNull::new_unchecked(block));
            }
        }
        Ok(())
    }

    #[inline(always)]
    unsafe fn visit(
        &mut self,
        slot: *mut u8,
        tag: u64,
        nests: bool,
        walk: Walk<Self>,
    ) -> Result<(), PlaceError> {
        // SAFETY: the slot owns the block that `walk` is for.
        unsafe {
            let Some(block) = follow::<D>(slot, tag) else { return Ok(()) };
            if !nests {
                return self.finish(block, walk);
            }
            if !self.descent.enter() {
                return self.descent.defer((block, walk));
            }
            self.finish(block, walk)?;
        }
        self.descent.leave();
        Ok(())
    }
}

impl<D: Discipline, const FREES: bool> Visitor<D> for Owner<D, FREES> {
    type Stop = PlaceError;

    #[inline]
    unsafe fn text(&mut self, slot: *mut u8, tag: u64) -> Result<(), PlaceError> {
        // SAFETY: the slot is a string's, whose block holds nothing to walk.
        unsafe { self.visit(slot, tag, false, |_, _| Ok(())) }
    }

    #[inline]
    unsafe fn list<T: Zoned<D>>(&mut self, slot: *mut u8, tag: u64) -> Result<(), PlaceError> {
        // SAFETY: the slot is a `Vec<T>`'s, so its block is a list of `T`.
        unsafe {
            self.visit(slot, tag, T::POINTERS, |block, owner| {
                let list = List::<T>::in_block(block);
                walk_elements::<T, D, _>(list.element(0), list.count(), owner)
            })
        }
    }

    #[inline]
    unsafe fn boxed<T: Zoned<D> + ?Sized>(&mut self, slot: *mut u8, tag: u64) -> Result<(), PlaceError> {
        // SAFETY: the slot is a `Box<T>`'s, so its block is a `T`.
        unsafe { self.visit(slot, tag, T::POINTERS, T::walk) }
    }

    unsafe fn shared<T: Zoned<D> + ?Sized>(&mut self, _: *mut u8, _: u64) -> Result<(), PlaceError>
    where
        D: Region,
    {
        if TypeId::of::<T>() == TypeId::of::<str>() { Ok(()) } else { Err(PlaceError::ForeignRef) }
    }
}
