//! The box: one word that points at one object.

use core::marker::PhantomData;
use core::ops::Deref;
use core::ptr::{self, NonNull};

use super::owning_word;
use crate::PlaceError;
use crate::format::schema::Shape;
use crate::raw::edit::copy::address_of;
use crate::raw::model::word::Field;
use crate::raw::{
    Copier, CopyFrom, Discipline, Extent, Mut, Own, Place, Placed, Relocatable, Slot, Spot, Zoned, read_word,
    target,
};

/// An owning pointer to one value in a zone, like std's `Box`. Use it for recursive types, and for structs that end
/// in a `str` or a slice.
///
/// ```
/// use zonal::{Boxed, Empty, Zone, zoned};
///
/// #[zoned]
/// struct Link { value: u32, next: Option<zonal::Box<Link>> }
///
/// let last = NewLink { value: 2, next: Empty };
/// let mut zone = Zone::<Link>::new(NewLink { value: 1, next: Some(Boxed(last)) });
/// zone.edit(|z| z.next_mut().as_mut().unwrap().as_mut().value += 1);
/// assert_eq!(zone.next.as_ref().unwrap().value, 3);
/// ```
#[repr(transparent)]
pub struct Box<T: Zoned<D> + ?Sized, D: Discipline = Relocatable>(
    Field<D, Self>,
    PhantomData<fn() -> *const T>,
);

owning_word!([T: Zoned<D> + ?Sized,] Box<T, D>, boxed::<T>, |describer| Shape::Box(describer.type_of::<T, D>()));

impl<T: Zoned<D> + ?Sized, D: Discipline> Box<T, D> {
    const VALID: bool = true;

    /// # Safety
    ///
    /// As for [`CopyFrom::copy_from`], with the object of an `S` at `source`.
    #[inline(always)]
    unsafe fn copy_object<'z, S: Extent + ?Sized>(
        source: *const u8,
        to: Spot,
        copier: &mut Copier<'_, 'z, D>,
    ) -> Result<(), PlaceError>
    where
        T: CopyFrom<'z, S, D>,
    {
        // SAFETY: `source` is the object of an `S` that stays borrowed, and `to` is a word of the copier's zone.
        unsafe { copier.copy_object::<T, S>(source).map(|object| to.point_at::<D>(object)) }
    }

    #[inline(always)]
    fn object(&self) -> *mut u8 {
        let slot = ptr::from_ref(self).cast();
        // SAFETY: this is the box's word, which always points.
        target::<D>(unsafe { read_word::<D>(slot) }, slot, 0)
    }
}

impl<T: Zoned<D> + ?Sized, D: Discipline> Deref for Box<T, D> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        // SAFETY: a box owns a valid object.
        unsafe { &*T::value(self.object()) }
    }
}

impl<'z, T: Zoned<D> + ?Sized, D: Discipline> Mut<'z, Box<T, D>, D> {
    /// The boxed value, open for editing.
    ///
    /// ```
    /// use zonal::{Boxed, Zone};
    ///
    /// let mut zone = Zone::<zonal::Box<zonal::String>>::new(Boxed("in"));
    /// zone.edit(|z| z.as_mut().push_str("side"));
    /// assert_eq!(**zone, "inside");
    /// ```
    #[inline(always)]
    #[expect(clippy::should_implement_trait, reason = "`AsMut` would hide the containers' own `as_mut`")]
    pub fn as_mut(&mut self) -> &mut Mut<'z, T, D> {
        // SAFETY: the object is part of this box, which stays borrowed.
        unsafe { self.open_object(self.as_value().object()) }
    }
}

impl<'z, T: Zoned<D>, D: Discipline> Own<'z, Box<T, D>, D> {
    /// Moves the value out of the box.
    ///
    /// ```
    /// use zonal::{Boxed, Empty, Zone, zoned};
    ///
    /// #[zoned]
    /// struct Shelves { boxed: zonal::Vec<zonal::Box<zonal::String>>, loose: zonal::Vec<zonal::String> }
    ///
    /// let mut zone = Zone::<Shelves>::new(NewShelves { boxed: [Boxed("book")], loose: Empty });
    /// zone.edit(|z| {
    ///     let book = z.boxed_mut().remove(0).unbox();
    ///     z.loose_mut().push(book);
    /// });
    /// assert_eq!(zone.loose, ["book"]);
    /// ```
    #[inline]
    pub fn unbox(self) -> Own<'z, T, D> {
        let (boxed, anchor) = self.into_parts();
        let boxed = core::mem::ManuallyDrop::new(boxed);
        // SAFETY: the box is forgotten, so its object is moved out once and then its block is free.
        unsafe {
            let object = target::<D>(read_word::<D>(address_of(&*boxed)), ptr::without_provenance(anchor), 0);
            let value = Own::read(object);
            D::free(NonNull::new_unchecked(object));
            value
        }
    }
}

/// A [place](crate::Place) for a [`Box`]: `Boxed(place)` builds a box around the value that `place` describes.
///
/// ```
/// use zonal::{Boxed, Zone, zoned};
///
/// #[zoned]
/// enum Sum { Number(i32), Negated(zonal::Box<Sum>) }
///
/// let zone = Zone::<Sum>::new(NewSum::Negated(Boxed(NewSum::Number(4))));
/// assert!(matches!(&*zone, Sum::Negated(inner) if matches!(**inner, Sum::Number(4))));
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Boxed<P>(pub P);

impl<'z, T: Zoned<D> + ?Sized, P: Place<'z, T, D>, D: Discipline> Place<'z, Box<T, D>, D> for Boxed<P> {
    #[inline(always)]
    fn place<'s>(self, slot: Slot<'s, 'z, Box<T, D>, D>) -> Placed<'s> {
        let object = slot.new_object::<T>(self.0)?.as_ptr();
        // SAFETY: the object is whole, and belongs to the slot's zone.
        unsafe {
            slot.spot().point_at::<D>(object);
            Ok(slot.assume_filled())
        }
    }
}

// SAFETY: the copier fills the new object.
unsafe impl<'z, T, S, D: Discipline, E: Discipline> CopyFrom<'z, Box<S, E>, D> for Box<T, D>
where
    T: Zoned<D> + CopyFrom<'z, S, D> + ?Sized,
    S: Zoned<E> + ?Sized,
{
    const CONVERTS: bool = <T as CopyFrom<'z, S, D>>::CONVERTS;

    #[inline]
    unsafe fn copy_from(
        source: &Box<S, E>,
        to: Spot,
        copier: &mut Copier<'_, 'z, D>,
    ) -> Result<(), PlaceError> {
        // SAFETY: a box's object is an `S`, borrowed with the box, and `to` is a word of the copier's zone.
        unsafe { Self::copy_object::<S>(source.object(), to, copier) }
    }
}

// SAFETY: the copier fills the new object.
unsafe impl<'z, T: Zoned<D> + CopyFrom<'z, S, D>, S, D: Discipline> CopyFrom<'z, alloc::boxed::Box<S>, D>
    for Box<T, D>
{
    const CONVERTS: bool = <T as CopyFrom<'z, S, D>>::CONVERTS;

    #[inline]
    unsafe fn copy_from(
        source: &alloc::boxed::Box<S>,
        to: Spot,
        copier: &mut Copier<'_, 'z, D>,
    ) -> Result<(), PlaceError> {
        // SAFETY: std's box holds an `S`, borrowed with the box, and `to` is a word of the copier's zone.
        unsafe { Self::copy_object::<S>(address_of::<S>(source), to, copier) }
    }
}
