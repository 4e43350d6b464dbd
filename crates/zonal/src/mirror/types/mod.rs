//! The mirrors of std's types, and of those of other crates.

mod crates;
pub(super) mod maps;
pub(super) mod options;
pub(super) mod pointers;
pub(super) mod records;
mod scalars;
pub(super) mod sequences;
#[cfg(feature = "serde")]
mod serialized;
mod small;
mod text;
pub(super) mod tuples;
pub(super) mod weak;

/// Implements `Mirror` and `Restore` for types that hold no other mirror. Each has a place and a way back, and both
/// give a `Result` whose error says why the value is refused.
macro_rules! leaves {
    ($($(#[$cfg:meta])? [$($generics:tt)*] $ty:ty => $option:ident<$zoned:ty> $({ $($more:tt)* })?,
        |$value:pat_param| $place:expr $(, |$stored:pat_param| $restore:expr)?;)*) => {$(
        $(#[$cfg])?
        impl<$($generics)*> $crate::Mirror for $ty {
            type Zoned = $zoned;
            type Optional = $crate::mirror::types::$option<$zoned>;
            const RECURSES: bool = false;
            $($($more)*)?

            #[inline(always)]
            fn write<'s, 'z>(
                &self,
                slot: $crate::Slot<'s, 'z, $zoned>,
                writer: &$crate::mirror::Writer<'z>,
            ) -> $crate::Placed<'s> {
                let $value = self;
                match $place {
                    Ok(place) => slot.put(place),
                    Err(why) => Err(writer.refuse(why)),
                }
            }
        }

        $crate::mirror::types::leaves!(@back $(#[$cfg])? [$($generics)*] $ty $(, |$stored| $restore)?);
    )*};
    (@back $(#[$cfg:meta])? [$($generics:tt)*] $ty:ty) => {};
    (@back $(#[$cfg:meta])? [$($generics:tt)*] $ty:ty, |$stored:pat_param| $restore:expr) => {
        $(#[$cfg])?
        impl<'a, $($generics)*> $crate::Restore<'a> for $ty {
            #[inline(always)]
            fn restore(
                $stored: &'a Self::Zoned,
                restorer: &$crate::mirror::Restorer<'a>,
            ) -> $crate::mirror::Restored<Self> {
                $restore.map_err(|why| restorer.refuse(why))
            }
        }
    };
}
use leaves;

/// The option of a mirror that is one word.
type Word<Z> = Option<Z>;

/// The option of a number.
type Number<Z> = Option<Z>;

/// The option of any other.
type Inline<Z> = crate::Option<Z>;

/// A conversion that cannot fail.
#[inline(always)]
fn always<T>(value: T) -> Result<T, core::convert::Infallible> {
    Ok(value)
}
