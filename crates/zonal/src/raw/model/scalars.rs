//! Numbers, `bool`, `char` and `()` as zoned types.

use crate::format::schema::{Scalar, Shape};
use crate::raw::{
    Copier, CopyFrom, Describer, Direct, Discipline, Place, Placed, Root, Slot, Spot, Visitor, Zoned,
};
use crate::{PlaceError, Relocatable};

macro_rules! scalars {
    ($($ty:ty: $name:ident $(if $bits:ty, $valid:expr, $what:literal)?;)*) => {$(
        // SAFETY: no pointer and no padding, and the walk rejects every invalid bit pattern.
        unsafe impl<D: Discipline> Zoned<D> for $ty {
            const POINTERS: bool = false;
            const CHECKED: bool = !<[&str]>::is_empty(&[$($what)?]);
            const PADDED: bool = false;
            type Access = Direct;
            type View<'z> = $ty;

            #[inline(always)]
            fn view<'z>(at: *mut u8, _: usize) -> *mut Self::View<'z> {
                at.cast()
            }

            #[inline(always)]
            unsafe fn walk<V: Visitor<D>>(_at: *mut u8, _visitor: &mut V) -> Result<(), V::Stop> {
                $(
                    // SAFETY: the bytes are aligned and initialized.
                    if V::VALIDATES && !$valid(unsafe { _at.cast::<$bits>().read() }) {
                        return Err(_visitor.reject(_at, $what));
                    }
                )?
                Ok(())
            }

            fn describe(_: &mut Describer) -> Shape {
                Shape::Scalar(Scalar::$name)
            }
        }

        impl Root for $ty {
            type Discipline = Relocatable;
        }

        // SAFETY: it writes the whole value.
        unsafe impl<'z, D: Discipline> CopyFrom<'z, $ty, D> for $ty {
            const BITWISE: bool = true;

            #[inline(always)]
            unsafe fn copy_from(source: &$ty, to: Spot, _: &mut Copier<'_, 'z, D>) -> Result<(), PlaceError> {
                // SAFETY: `to` is aligned and writable for this type.
                unsafe { to.at.cast::<$ty>().write(*source) };
                Ok(())
            }
        }

        impl<'z, D: Discipline> Place<'z, $ty, D> for $ty {
            #[inline(always)]
            fn place<'s>(self, slot: Slot<'s, 'z, $ty, D>) -> Placed<'s> {
                slot.write(self)
            }
        }
    )*};
}

scalars! {
    (): Unit;
    u8: U8;
    u16: U16;
    u32: U32;
    u64: U64;
    i8: I8;
    i16: I16;
    i32: I32;
    i64: I64;
    f32: F32;
    f64: F64;
    bool: Bool if u8, |bits| bits <= 1, "a bool that is neither 0 nor 1";
    char: Char if u32, |bits| char::from_u32(bits).is_some(), "a char that is no Unicode scalar value";
}
