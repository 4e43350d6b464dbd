//! The mirrors of std's types, and of those of other crates.

mod crates;
pub(super) mod maps;
mod options;
mod pointers;
pub(super) mod records;
mod scalars;
mod sequences;
#[cfg(feature = "serde")]
mod serialized;
mod small;
mod text;
pub(super) mod tuples;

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

/// Lets `with = $container<A>` adapt what the container holds, by its way `$way`.
macro_rules! adapted {
    ($container:ident, $way:ident $(, $lifetime:lifetime)?) => {
        impl<A: 'static, T $(: $lifetime)?> Via<$container<T>> for By<$container<A>>
        where
            By<A>: Via<T>,
        {
            type Zoned = <$way<By<A>> as Via<$container<T>>>::Zoned;
            type Optional = <$way<By<A>> as Via<$container<T>>>::Optional;
            const RECURSES: bool = <By<A>>::RECURSES;

            #[inline(always)]
            fn write<'s, 'z>(value: &$container<T>, slot: Slot<'s, 'z, Self::Zoned>, writer: &Writer<'z>) -> Placed<'s> {
                <$way<By<A>>>::write(value, slot, writer)
            }

            fn list_to_write<'a>(value: &'a $container<T>, blocks: &mut ToWrite<'a>) {
                <$way<By<A>>>::list_to_write(value, blocks);
            }
        }

        impl<'a, A: 'static, T $(: $lifetime)?> RestoreVia<'a, $container<T>> for By<$container<A>>
        where
            By<A>: RestoreVia<'a, T>,
        {
            #[inline(always)]
            fn restore(zoned: &'a Self::Zoned, restorer: &Restorer<'a>) -> Restored<$container<T>> {
                <$way<By<A>>>::restore(zoned, restorer)
            }

            fn list_to_restore(zoned: &'a Self::Zoned, blocks: &mut ToRestore<'a>) {
                <$way<By<A>> as RestoreVia<'a, $container<T>>>::list_to_restore(zoned, blocks);
            }
        }
    };
}
use adapted;
