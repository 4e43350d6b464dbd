//! A way to convert a type, which need not be its own. The containers are written once for any way, so that
//! `Vec<T>` and `with = Vec<Adapter>` share their code: the first goes by `Elements<Itself>`, and the derive spells the
//! second as `Elements<By<Adapter>>`.

use core::fmt::Debug;
use core::marker::PhantomData;

use super::raw::Plain;
use super::restorer::{Restorer, ToRestore};
use super::walk::Restored;
use super::writer::{ToWrite, Writer};
use super::{Mirror, Restore};
use crate::raw::StdOptional;
use crate::{Place, Placed, Relocatable, Root, Slot, Zoned};

/// [`Mirror`], as a way to write a `T`.
#[expect(missing_docs, reason = "the items are those of `Mirror`")]
#[diagnostic::on_unimplemented(
    message = "this field's `with` or `as_str` does not fit `{T}`",
    note = "`as_str` needs `Display` and `FromStr`, and `with = A` needs `A: zonal::mirror::Adapter<{T}>`",
    note = "to adapt what a container holds, spell the container with `_` for the rest: `with = Vec<A>`, `with = HashMap<_, zonal::mirror::AsStr>`"
)]
pub trait Via<T: ?Sized>: 'static {
    type Zoned: Root<Discipline = Relocatable> + Debug;
    type Optional: OptionOf<Self::Zoned>;
    const RECURSES: bool;
    const PLAIN: Option<Plain<T, Self::Zoned>> = None;

    fn write<'s, 'z>(value: &T, slot: Slot<'s, 'z, Self::Zoned>, writer: &Writer<'z>) -> Placed<'s>;

    fn list_to_write<'a>(_value: &'a T, _blocks: &mut ToWrite<'a>) {}
}

/// [`Restore`], as a way to make a `T`.
#[expect(missing_docs, reason = "the items are those of `Restore`")]
#[diagnostic::on_unimplemented(
    message = "this field's `with` or `as_str` cannot make a `{T}`",
    note = "what it stores must be able to come back; put `#[mirror(write_only)]` on a type that is only ever written"
)]
pub trait RestoreVia<'a, T>: Via<T> {
    fn restore(zoned: &'a Self::Zoned, restorer: &Restorer<'a>) -> Restored<T>;

    fn list_to_restore(_zoned: &'a Self::Zoned, _blocks: &mut ToRestore<'a>) {}
}

/// The way of `with = A`.
pub struct By<A: ?Sized>(PhantomData<A>);

/// A type's own way.
pub struct Itself;

impl<T: Mirror + ?Sized> Via<T> for Itself {
    type Zoned = T::Zoned;
    type Optional = T::Optional;
    const RECURSES: bool = T::RECURSES;
    const PLAIN: Option<Plain<T, T::Zoned>> = T::PLAIN;

    #[inline(always)]
    fn write<'s, 'z>(value: &T, slot: Slot<'s, 'z, T::Zoned>, writer: &Writer<'z>) -> Placed<'s> {
        value.write(slot, writer)
    }

    #[inline(always)]
    fn list_to_write<'a>(value: &'a T, blocks: &mut ToWrite<'a>) {
        value.list_to_write(blocks);
    }
}

impl<'a, T: Restore<'a>> RestoreVia<'a, T> for Itself {
    #[inline(always)]
    fn restore(zoned: &'a T::Zoned, restorer: &Restorer<'a>) -> Restored<T> {
        T::restore(zoned, restorer)
    }

    #[inline(always)]
    fn list_to_restore(zoned: &'a T::Zoned, blocks: &mut ToRestore<'a>) {
        T::list_to_restore(zoned, blocks);
    }
}

/// Implements `Mirror` for `$ty` by passing on to the way `$way` of `$inner`. The bounds after `restore` add the way back.
macro_rules! pass_on {
    ($(#[$cfg:meta])? [$($generics:tt)*] $ty:ty => $way:ty: $inner:ty $({ $($more:tt)* })?, |$value:ident| $view:expr
        $(, restore[$($bounds:tt)*] as $made:ty, |$restored:ident| $make:expr)?) => {
        $(#[$cfg])?
        impl<$($generics)*> $crate::Mirror for $ty {
            type Zoned = <$way as $crate::mirror::via::Via<$inner>>::Zoned;
            type Optional = <$way as $crate::mirror::via::Via<$inner>>::Optional;
            const RECURSES: bool = <$way as $crate::mirror::via::Via<$inner>>::RECURSES;
            $($($more)*)?

            #[inline(always)]
            fn write<'s, 'z>(
                &self,
                slot: $crate::Slot<'s, 'z, Self::Zoned>,
                writer: &$crate::mirror::Writer<'z>,
            ) -> $crate::Placed<'s> {
                let $value = self;
                <$way as $crate::mirror::via::Via<$inner>>::write($view, slot, writer)
            }

            #[inline]
            fn list_to_write<'l>(&'l self, blocks: &mut $crate::mirror::ToWrite<'l>) {
                let $value = self;
                <$way as $crate::mirror::via::Via<$inner>>::list_to_write($view, blocks);
            }
        }

        $crate::mirror::via::pass_on!(@back $(#[$cfg])? [$($generics)*] $ty => $way $(, [$($bounds)*] $made, |$restored| $make)?);
    };
    (@back $(#[$cfg:meta])? [$($generics:tt)*] $ty:ty => $way:ty) => {};
    (@back $(#[$cfg:meta])? [$($generics:tt)*] $ty:ty => $way:ty, [$($bounds:tt)*] $made:ty, |$restored:ident| $make:expr) => {
        $(#[$cfg])?
        impl<'a, $($generics)*> $crate::Restore<'a> for $ty where $($bounds)* {
            #[inline(always)]
            fn restore(
                zoned: &'a Self::Zoned,
                restorer: &$crate::mirror::Restorer<'a>,
            ) -> $crate::mirror::Restored<Self> {
                let $restored = <$way as $crate::mirror::via::RestoreVia<'a, $made>>::restore(zoned, restorer)?;
                Ok($make)
            }

            #[inline]
            fn list_to_restore(zoned: &'a Self::Zoned, blocks: &mut $crate::mirror::ToRestore<'a>) {
                <$way as $crate::mirror::via::RestoreVia<'a, $made>>::list_to_restore(zoned, blocks);
            }
        }
    };
}
pub(super) use pass_on;

/// One of the two kinds of option, holding a `Z`.
pub trait OptionOf<Z>: Root<Discipline = Relocatable> + Debug + Sized {
    fn value(&self) -> Option<&Z>;

    fn fill<'s, 'z>(slot: Slot<'s, 'z, Self>, value: Option<impl Place<'z, Z>>) -> Placed<'s>;
}

macro_rules! options {
    ($($option:ty where Z: $bound:ident;)*) => {$(
        impl<Z: Root<Discipline = Relocatable> + $bound<Relocatable> + Debug> OptionOf<Z> for $option {
            #[inline(always)]
            fn value(&self) -> Option<&Z> {
                self.as_ref()
            }

            #[inline(always)]
            fn fill<'s, 'z>(slot: Slot<'s, 'z, Self>, value: Option<impl Place<'z, Z>>) -> Placed<'s> {
                slot.put(value)
            }
        }
    )*};
}

options! {
    Option<Z> where Z: StdOptional;
    crate::Option<Z> where Z: Zoned;
}
