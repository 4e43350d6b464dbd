//! Numbers, `bool`, `char` and `()` as zoned types, and the other types of std and uuid that have a fixed layout.

use core::marker::PhantomData;
use core::num::NonZero;

use crate::format::schema::{Scalar, Shape};
use crate::raw::describe::Member;
use crate::raw::{
    Copier, CopyFrom, Describer, Direct, Discipline, Place, Placed, Region, Root, Slot, Spot, Visitor, Zoned,
};
use crate::{PlaceError, Relocatable};

macro_rules! scalars {
    ($([$($generics:tt)*] $ty:ty: |$describer:pat_param| $shape:expr $(, if $bits:ty, $valid:expr, $what:literal)?;)*) => {$(
        // SAFETY: no pointer and no padding, and the walk rejects every invalid bit pattern.
        unsafe impl<D: Discipline, $($generics)*> Zoned<D> for $ty {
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

            fn describe(describer: &mut Describer) -> Shape
            where
                D: Region,
            {
                let $describer = describer;
                $shape
            }
        }

        impl<$($generics)*> Root for $ty {
            type Discipline = Relocatable;
        }

        // SAFETY: it writes the whole value.
        unsafe impl<'z, D: Discipline, $($generics)*> CopyFrom<'z, $ty, D> for $ty {
            const BITWISE: bool = true;

            #[inline(always)]
            unsafe fn copy_from(source: &$ty, to: Spot, _: &mut Copier<'_, 'z, D>) -> Result<(), PlaceError> {
                // SAFETY: `to` is aligned and writable for this type.
                unsafe { to.at.cast::<$ty>().write(*source) };
                Ok(())
            }
        }

        impl<'z, D: Discipline, $($generics)*> Place<'z, $ty, D> for $ty {
            #[inline(always)]
            fn place<'s>(self, slot: Slot<'s, 'z, $ty, D>) -> Placed<'s> {
                slot.write(self)
            }
        }
    )*};
}

scalars! {
    [] (): |_| Shape::Scalar(Scalar::Unit);
    [] u8: |_| Shape::Scalar(Scalar::U8);
    [] u16: |_| Shape::Scalar(Scalar::U16);
    [] u32: |_| Shape::Scalar(Scalar::U32);
    [] u64: |_| Shape::Scalar(Scalar::U64);
    [] i8: |_| Shape::Scalar(Scalar::I8);
    [] i16: |_| Shape::Scalar(Scalar::I16);
    [] i32: |_| Shape::Scalar(Scalar::I32);
    [] i64: |_| Shape::Scalar(Scalar::I64);
    [] f32: |_| Shape::Scalar(Scalar::F32);
    [] f64: |_| Shape::Scalar(Scalar::F64);
    [] bool: |_| Shape::Scalar(Scalar::Bool), if u8, |bits| bits <= 1, "a bool that is neither 0 nor 1";
    [] char: |_| Shape::Scalar(Scalar::Char), if u32, |bits| char::from_u32(bits).is_some(), "a char that is no Unicode scalar value";
    [T: ?Sized + Send + Sync + 'static] PhantomData<T>: |describer| describer.record("zonal::PhantomData", &[]);
}

/// std guarantees that each has the layout of its integer, and every value but zero.
macro_rules! non_zero {
    ($($ty:ty),*) => {
        scalars! {$(
            [] NonZero<$ty>: |describer| describer.record("zonal::NonZero", &[Member::field::<$ty, D>("0")]),
                if $ty, |bits| bits != 0, "a `NonZero` that is zero";
        )*}
    };
}

non_zero!(u8, u16, u32, u64, i8, i16, i32, i64);

// uuid guarantees the layout of `[u8; 16]`, and any bytes are an id.
#[cfg(feature = "uuid")]
scalars!([] uuid::Uuid: |describer| describer.record("zonal::Uuid", &[Member::field::<[u8; 16], D>("bytes")]););
