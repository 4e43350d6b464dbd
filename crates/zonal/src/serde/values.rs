//! Deserializes scalars, text, options and pointers.

use core::fmt::{self, Formatter};
use core::option::Option as StdOption;

use ::serde::de::{Deserialize, Deserializer, Error, Unexpected, Visitor};

use super::{DeserializeIn, Seed, Target, on_heap};
use crate::raw::NonZeroWord;
use crate::{
    Box, Boxed, Discipline, Empty, Heap, Option, Place, PlaceError, Ref, Region, Scope, String, Zoned,
};

/// Implements [`DeserializeIn`] for each type, given the call that does it.
macro_rules! deserialize_in {
    ($([$($generics:tt)*] $ty:ty, |$from:ident, $to:ident| $call:expr;)*) => {$(
        impl<$($generics)*> DeserializeIn<D> for $ty {
            #[inline(always)]
            fn deserialize_in<'de, 'z, F: Deserializer<'de>, T: Target<'z, Self, D>>(
                $from: F,
                $to: T,
            ) -> Result<T::Output, F::Error> {
                $call
            }
        }
    )*};
}
pub(super) use deserialize_in;

/// Implements `Deserialize` for each container on the heap.
macro_rules! deserialize_on_heap {
    ($([$($generics:tt)*] $ty:ty;)*) => {$(
        impl<'de, $($generics)*> Deserialize<'de> for $ty where Self: DeserializeIn<Heap> {
            fn deserialize<F: Deserializer<'de>>(from: F) -> Result<Self, F::Error> {
                on_heap(from)
            }
        }
    )*};
}
pub(super) use deserialize_on_heap;

macro_rules! scalars {
    ($($ty:ty),*) => {
        deserialize_in! {$([D: Discipline] $ty, |from, to| to.put(<$ty>::deserialize(from)?);)*}
    };
}
scalars!((), bool, char, u8, u16, u32, u64, i8, i16, i32, i64, f32, f64);

deserialize_in! {
    [D: Discipline] str, |from, to| from.deserialize_str(Seed::<Self, D, T>::new(to));
    [D: Discipline] String<D>, |from, to| from.deserialize_str(Seed::<Self, D, T>::new(to));
    [V: DeserializeIn<D> + NonZeroWord<D>, D: Discipline] StdOption<V>,
        |from, to| from.deserialize_option(Seed::<Self, D, T>::new(to));
    [V: DeserializeIn<D>, D: Discipline] Option<V>, |from, to| from.deserialize_option(Seed::<Self, D, T>::new(to));
    [V: DeserializeIn<D> + ?Sized, D: Discipline] Box<V, D>, |from, to| V::deserialize_in(from, InBox(to));
    [V: DeserializeIn<D> + ?Sized, D: Region] Ref<V, D>, |from, to| V::deserialize_in(from, InShared(to));
}

deserialize_on_heap! {
    [] String<Heap>;
    [V: Zoned<Heap> + ?Sized] Box<V, Heap>;
}

/// For the fields of types without pointers, which serde's own derive reads.
impl<'de, V: Deserialize<'de>> Deserialize<'de> for Option<V> {
    fn deserialize<F: Deserializer<'de>>(from: F) -> Result<Self, F::Error> {
        StdOption::deserialize(from).map(Option::from)
    }
}

macro_rules! text_visitors {
    ($($ty:ty),*) => {$(
        impl<'z, D: Discipline, T: Target<'z, $ty, D>> Visitor<'_> for Seed<'z, $ty, D, T> {
            type Value = T::Output;

            fn expecting(&self, f: &mut Formatter<'_>) -> fmt::Result {
                f.write_str("a string")
            }

            #[inline]
            fn visit_str<E: Error>(self, text: &str) -> Result<T::Output, E> {
                self.0.put(text)
            }

            fn visit_bytes<E: Error>(self, bytes: &[u8]) -> Result<T::Output, E> {
                let text = str::from_utf8(bytes).map_err(|_| E::invalid_value(Unexpected::Bytes(bytes), &self))?;
                self.0.put(text)
            }
        }
    )*};
}
text_visitors!(str, String<D>);

/// Defines targets that wrap the value, and hand it on to another target.
macro_rules! wrappers {
    ($($name:ident [$($generics:tt)*] $outer:ty, |$to:ident, $value:ident| $wrapped:expr;)*) => {$(
        struct $name<T>(T);

        impl<'z, $($generics)*, T: Target<'z, $outer, D>> Target<'z, V, D> for $name<T> {
            type Output = T::Output;

            #[inline(always)]
            fn scope(&self) -> &Scope<'z, D> {
                self.0.scope()
            }

            #[inline(always)]
            fn try_put(self, $value: impl Place<'z, V, D>) -> Result<T::Output, PlaceError> {
                let $to = self.0;
                let wrapped = $wrapped;
                $to.try_put(wrapped)
            }
        }
    )*};
}

wrappers! {
    InBox [V: Zoned<D> + ?Sized, D: Discipline] Box<V, D>, |to, value| Boxed(value);
    InShared [V: Zoned<D> + ?Sized, D: Region] Ref<V, D>, |to, value| to.scope().try_add(value)?;
    InStdOption [V: NonZeroWord<D>, D: Discipline] StdOption<V>, |to, value| Some(value);
    InOption [V: Zoned<D>, D: Discipline] Option<V>, |to, value| Some(value);
}

macro_rules! option_visitors {
    ($($option:ident where V: $bound:ident, $some:ident;)*) => {$(
        impl<'de, 'z, V: DeserializeIn<D> + $bound<D>, D: Discipline, T: Target<'z, $option<V>, D>> Visitor<'de>
            for Seed<'z, $option<V>, D, T>
        {
            type Value = T::Output;

            fn expecting(&self, f: &mut Formatter<'_>) -> fmt::Result {
                f.write_str("an option")
            }

            #[inline]
            fn visit_none<E: Error>(self) -> Result<T::Output, E> {
                self.0.put(Empty)
            }

            fn visit_unit<E: Error>(self) -> Result<T::Output, E> {
                self.visit_none()
            }

            #[inline]
            fn visit_some<F: Deserializer<'de>>(self, from: F) -> Result<T::Output, F::Error> {
                V::deserialize_in(from, $some(self.0))
            }
        }
    )*};
}

option_visitors! {
    StdOption where V: NonZeroWord, InStdOption;
    Option where V: Zoned, InOption;
}
