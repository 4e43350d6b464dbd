//! How std's types that can live in a zone are compared, and the macros that zonal's containers share with them.

use core::marker::PhantomData;
use core::num::NonZero;

use super::{CompareParts, Compared, Comparer, EqualByParts};

/// Types without parts. They need [`CompareParts`] to be the argument of a generic type, or the element of a container.
macro_rules! compared_whole {
    ($([$($generics:tt)*] $ty:ty;)*) => {$(
        impl<$($generics)*> EqualByParts for $ty {}

        impl<M, P, $($generics)*> CompareParts<M, P> for $ty
        where
            Self: $crate::compare::CompareWhole<M>,
            [Self]: $crate::compare::CompareWhole<M>,
        {
            #[inline]
            fn compare_parts<'a>(&'a self, other: &'a Self, comparer: &mut Comparer<'a, M>) -> Compared {
                comparer.whole(self, other)
            }

            #[inline]
            fn compare_slices<'a>(own: &'a [Self], others: &'a [Self], comparer: &mut Comparer<'a, M>) -> Compared {
                comparer.whole(own, others)
            }
        }
    )*};
}
pub(crate) use compared_whole;

/// The [`EqualByParts::EQUAL_PARTS`] of a container, which has it if its content `$ty` does.
macro_rules! equal_by_parts_of {
    ($ty:ty, |$a:ident, $b:ident, $comparer:ident, $equal_parts:ident| $compared:expr) => {
        const EQUAL_PARTS: Option<$crate::compare::EqualParts<Self>> = match <$ty>::EQUAL_PARTS {
            None => None,
            // A function pointer captures nothing, so it reads the constant again.
            Some(_) => Some(|$a, $b, $comparer| {
                let $equal_parts = <$ty>::EQUAL_PARTS.expect("the content has it");
                $compared
            }),
        };
    };
}
pub(crate) use equal_by_parts_of;

/// Types that are compared as the slice of `T` that their `as_slice` gives.
macro_rules! compared_as_content {
    ($([$($generics:tt)*] $ty:ty;)*) => {$(
        impl<$($generics)*> EqualByParts for $ty where T: EqualByParts {
            equal_by_parts_of!(T, |a, b, comparer, elements| comparer.slices(a.as_slice(), b.as_slice(), elements));
        }

        impl<$($generics)*, M, P> CompareParts<M, P> for $ty where T: CompareParts<M, P> {
            #[inline]
            fn compare_parts<'a>(&'a self, other: &'a Self, comparer: &mut Comparer<'a, M>) -> Compared {
                T::compare_slices(self.as_slice(), other.as_slice(), comparer)
            }
        }
    )*};
}
pub(crate) use compared_as_content;

compared_whole! {
    [] (); [] bool; [] char; [] u8; [] u16; [] u32; [] u64; [] i8; [] i16; [] i32; [] i64; [] f32; [] f64;
    [] NonZero<u8>; [] NonZero<u16>; [] NonZero<u32>; [] NonZero<u64>;
    [] NonZero<i8>; [] NonZero<i16>; [] NonZero<i32>; [] NonZero<i64>;
    [T: ?Sized] PhantomData<T>;
}

#[cfg(feature = "uuid")]
compared_whole!([] uuid::Uuid;);

compared_as_content! {
    [T, const N: usize] [T; N];
    [T] Option<T>;
}

impl<T: CompareParts<M, P>, M, P> CompareParts<M, P> for [T] {
    #[inline]
    fn compare_parts<'a>(&'a self, other: &'a [T], comparer: &mut Comparer<'a, M>) -> Compared {
        T::compare_slices(self, other, comparer)
    }
}

// As zoned types these are tails, which hold no pointer.
impl<T> EqualByParts for [T] {}
impl EqualByParts for str {}
