//! Lends the block of an array to the core's vector, which knows how to grow and shift it, and tells the zone what it
//! writes.

use std::ptr;

use zonal::raw::follow;
use zonal::{Discipline, Mut, Relocatable, Vec, Zoned};

use super::item::{Item, pointing};
use super::stored::Stored;
use super::value::Writ;
use super::word::{ARRAY, Constant, PACKED, detail, form, has_head};
use crate::number::{Element, Number};

/// Edits an array of words.
///
/// # Panics
///
/// If it is stored in any other way.
pub(crate) fn with_words<'z, R>(
    array: &mut Mut<'z, Writ>,
    edit: impl FnOnce(&mut Mut<'z, Vec<Writ>>) -> R,
) -> R {
    assert!(has_head(Stored::of(array.as_value()).word(), ARRAY, 0));
    // SAFETY: that form points at a list of words.
    unsafe { with_list(array, edit) }
}

/// Edits the numbers of a packed array or of a matrix, or their bits.
///
/// # Panics
///
/// Unless it is packed in a type of the size of `T`.
pub(crate) fn with_numbers<'z, T: Number + Zoned<Relocatable>, R>(
    array: &mut Mut<'z, Writ>,
    edit: impl FnOnce(&mut Mut<'z, Vec<T>>) -> R,
) -> R {
    let element = Element::ALL[usize::from(Stored::of(array.as_value()).form().wrapping_sub(PACKED))];
    assert!(element.size() == size_of::<T>());
    // SAFETY: the form points at a list of numbers of this size, and any bits are a number of either type.
    unsafe { with_list(array, edit) }
}

/// # Safety
///
/// `array` points at a list of `T`, and is valid with any other.
unsafe fn with_list<'z, T: Zoned<Relocatable>, R>(
    array: &mut Mut<'z, Writ>,
    edit: impl FnOnce(&mut Mut<'z, Vec<T>>) -> R,
) -> R {
    let stored = Stored::of(array.as_value());
    let (word, block) = (stored.word(), stored.target());
    // The block moves to a vector on the stack, so it has one owner even if `edit` panics.
    array.set(Item::constant(Constant::EmptyArray));
    let mut vector = 0_u64;
    let slot = ptr::from_mut(&mut vector);
    // SAFETY: a `Vec<T>` is the untagged word of a list of `T`. It is lent only while `array` is borrowed, and then
    // gives up the block that it has by that time.
    unsafe {
        slot.write(Relocatable::lower(block, slot.expose_provenance()));
        let outcome = edit(&mut *array.raw_part::<Vec<T>>(slot.addr()));
        if let Some(block) = follow::<Relocatable>(slot.cast(), 0) {
            let moved = pointing(form(word), detail(word), block).expect("the list is within reach");
            array.set(Item::new(moved));
        }
        outcome
    }
}
