//! A link as a zoned type: its address, whatever it points at.

use crate::link::Address;
use crate::raw::{
    Copier, CopyFrom, Direct, Discipline, Place, Placed, Region, Root, Slot, Spot, Visitor, Zoned,
};
use crate::schema::{Describer, Shape};
use crate::{Link, PlaceError, Relocatable};

// SAFETY: it is two integers, of which any are valid.
unsafe impl<T: ?Sized + 'static, D: Discipline> Zoned<D> for Link<T> {
    const POINTERS: bool = false;
    const CHECKED: bool = false;
    const PADDED: bool = false;
    type Access = Direct;
    type View<'z> = Self;

    #[inline(always)]
    fn view<'z>(at: *mut u8, _: usize) -> *mut Self::View<'z> {
        at.cast()
    }

    #[inline(always)]
    unsafe fn walk<V: Visitor<D>>(_: *mut u8, _: &mut V) -> Result<(), V::Stop> {
        Ok(())
    }

    fn describe(describer: &mut Describer) -> Shape
    where
        D: Region,
    {
        <Address as Zoned<D>>::describe(describer)
    }
}

impl<T: ?Sized + 'static> Root for Link<T> {
    type Discipline = Relocatable;
}

// SAFETY: it writes the whole value.
unsafe impl<'z, T: ?Sized, D: Discipline> CopyFrom<'z, Link<T>, D> for Link<T> {
    const BITWISE: bool = true;

    #[inline(always)]
    unsafe fn copy_from(source: &Self, to: Spot, _: &mut Copier<'_, 'z, D>) -> Result<(), PlaceError> {
        // SAFETY: by the contract.
        unsafe { to.at.cast::<Self>().write(*source) };
        Ok(())
    }
}

impl<'z, T: ?Sized + 'static, D: Discipline> Place<'z, Link<T>, D> for Link<T> {
    #[inline(always)]
    fn place<'s>(self, slot: Slot<'s, 'z, Self, D>) -> Placed<'s> {
        slot.write(self)
    }
}
