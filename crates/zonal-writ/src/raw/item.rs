//! A value that is in no container yet, and the places that put one into a zone.
//!
//! A stored word holds the distance to its block, so it means something only where it lies. A *loose* word holds the
//! block's address in those bits, and so can wait anywhere until it is stored.

use std::marker::PhantomData;

use zonal::raw::SHARED_HEADER;
use zonal::{InScope, Mut, Place, PlaceError, Placed, Relocatable, Scope, Slot};

use super::nodes::{NewNode, Node};
use super::stored::Stored;
use super::value::{Writ, at};
use super::word::*;
use crate::number::Scalar;

/// Ties a value to the edit `'z`, and so to one zone, whose blocks all live until the edit ends.
pub(super) type Brand<'z> = PhantomData<*mut &'z ()>;

/// Two addresses below the bias are within reach of each other. Systems give out no others unless asked to.
#[inline]
pub(super) fn in_reach(address: usize) -> Result<u64, PlaceError> {
    if (address as u64) < BIAS { Ok(address as u64) } else { Err(PlaceError::OutOfMemory) }
}

/// The loose word that points at `block`.
#[inline]
pub(super) fn pointing(form: u8, detail: u8, block: *mut u8) -> Result<u64, PlaceError> {
    Ok(head(form, detail) | in_reach(block.addr())?)
}

/// What a loose word is stored as at `address`, which is in reach.
#[inline]
pub(super) fn stored_at(address: u64, loose: u64) -> u64 {
    loose.wrapping_add(if points(loose) { BIAS - address } else { 0 })
}

/// Invariant: a valid loose word of the zone of `'z`, which is the only owner of its block. Placing it moves it.
pub(crate) struct Item<'z>(u64, Brand<'z>);

impl<'z> Item<'z> {
    pub(crate) const fn constant(constant: Constant) -> Item<'z> {
        Item(bare(constant as u8), PhantomData)
    }

    /// # Safety
    ///
    /// `loose` is valid in the zone of `'z`. Once the item is placed, nothing else that is used owns its block.
    #[inline]
    pub(super) unsafe fn new(loose: u64) -> Item<'z> {
        Item(loose, PhantomData)
    }

    /// Its number, unless that is a decimal.
    pub(crate) fn scalar(&self) -> Option<Scalar> {
        let block = (self.0 & DISTANCE) as usize;
        // SAFETY: each of these forms points at a number of that type.
        unsafe {
            match form(self.0) {
                INT => Some(Scalar::Int(*at(block))),
                UINT => Some(Scalar::Uint(*at(block))),
                FLOAT => Some(Scalar::Float(*at(block))),
                _ => to_scalar(self.0),
            }
        }
    }

    /// The loose word of a new shared node that holds this value.
    pub(super) fn into_node(self, scope: &Scope<'z>) -> Result<u64, PlaceError> {
        let node = scope.try_add::<Node>(NewNode { value: self })?;
        pointing(SHARED, 0, node.as_raw().as_ptr().wrapping_sub(SHARED_HEADER))
    }
}

impl<'z> Place<'z, Writ> for Item<'z> {
    #[inline]
    fn place<'s>(self, slot: Slot<'s, 'z, Writ>) -> Placed<'s> {
        let word = stored_at(in_reach(slot.spot().anchor)?, self.0);
        // SAFETY: the brand shows that slot and value are in one zone, and a `Writ` is this one word.
        unsafe {
            slot.spot().write_word::<Relocatable>(word);
            Ok(slot.assume_filled())
        }
    }
}

/// Invariant: the loose word of a shared node in the zone of `'z`. Any number of words may point at one.
#[derive(Clone, Copy)]
pub(crate) struct SharedNode<'z>(u64, Brand<'z>);

impl<'z> SharedNode<'z> {
    /// The node that `value` is. If it is none yet, it moves into a new one.
    pub(crate) fn of(value: &mut Mut<'z, Writ>) -> Result<SharedNode<'z>, PlaceError> {
        let stored = Stored::of(value.as_value());
        let (word, is_shared) = (stored.word(), stored.form() == SHARED);
        let loose = if points(word) { word & !DISTANCE | in_reach(stored.target())? } else { word };
        if is_shared {
            return Ok(SharedNode(loose, PhantomData));
        }
        // SAFETY: the word is in the zone of `'z`. Either it is overwritten next, or the new node is never used.
        let node = SharedNode(unsafe { Item::new(loose) }.into_node(value.scope())?, PhantomData);
        value.try_set(node.item()).map(|()| node)
    }

    pub(crate) fn item(self) -> Item<'z> {
        Item(self.0, PhantomData)
    }

    pub(super) fn block(self) -> usize {
        (self.0 & DISTANCE) as usize
    }
}

/// Makes a reference to each type a place of the `Writ` that is in scope, which `$place(source, slot)` fills.
macro_rules! copy_from {
    ($place:path, converts: $converts:literal, $($source:ty),*) => {$(
        #[allow(unsafe_code)]
        // SAFETY: a place that succeeds has filled its whole spot.
        unsafe impl<'z> zonal::raw::CopyFrom<'z, $source, zonal::Relocatable> for Writ {
            const CONVERTS: bool = $converts;

            unsafe fn copy_from(
                source: &$source,
                to: zonal::raw::Spot,
                copier: &mut zonal::raw::Copier<'_, 'z, zonal::Relocatable>,
            ) -> Result<(), zonal::PlaceError> {
                // SAFETY: `copy_from` is given an unused spot in the copier's zone, as `fill` requires.
                unsafe { copier.scope().fill::<Self>(to, zonal::with(|slot| $place(source, slot))) }
            }
        }
    )*};
}
pub(crate) use copy_from;
