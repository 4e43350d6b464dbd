//! Deserializes scalars, text, options and pointers.

use core::fmt::{self, Formatter};
use core::option::Option as StdOption;

use ::serde::de::{Deserialize, Deserializer, Error, Unexpected, Visitor};

use super::reading::read_in;
use super::{DeserializeIn, Seed, Target, on_heap};
use crate::raw::StdOptional;
use crate::raw::loose::{Claimed, Loose};
use crate::{Box, Boxed, Discipline, Heap, Option, Place, PlaceError, Ref, Region, Scope, String, Zoned};

/// Implements [`DeserializeIn`] for each type, given the call that does it.
macro_rules! deserialize_in {
    ($([$($generics:tt)*] $ty:ty, |$from:ident, $to:ident| $call:expr;)*) => {$(
        impl<$($generics)*> DeserializeIn<D> for $ty {
            #[inline]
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
    // Not `deserialize_str`, which some formats refuse for text that is longer than their buffer.
    [D: Discipline] str, |from, to| from.deserialize_string(Seed::<Self, D, T>::new(to));
    [D: Discipline] String<D>, |from, to| from.deserialize_string(Seed::<Self, D, T>::new(to));
    [V: DeserializeIn<D> + StdOptional<D>, D: Discipline] StdOption<V>,
        |from, to| read_option::<V, D, F>(from, to.scope()).and_then(|option| to.put(option));
    [V: DeserializeIn<D>, D: Discipline] Option<V>,
        |from, to| read_option::<V, D, F>(from, to.scope()).and_then(|option| to.put(option));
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

/// Reads an option with serde's code for std's, since only that can read a flattened one.
#[inline]
fn read_option<'de, 'z, V: DeserializeIn<D>, D: Discipline, F: Deserializer<'de>>(
    from: F,
    scope: &Scope<'z, D>,
) -> Result<StdOption<Claimed<'z, V, D>>, F::Error> {
    let (option, receipt) = read_in::<StdOption<Loose<V, D>>, D, F>(from, scope, 0);
    Ok(option?.map(|value| receipt.claim(value)))
}

/// The content of a box, whose target is `T`.
struct InBox<T>(T);

impl<'z, V: Zoned<D> + ?Sized, D: Discipline, T: Target<'z, Box<V, D>, D>> Target<'z, V, D> for InBox<T> {
    type Output = T::Output;

    fn scope(&self) -> &Scope<'z, D> {
        self.0.scope()
    }

    #[inline]
    fn try_put(self, value: impl Place<'z, V, D>) -> Result<T::Output, PlaceError> {
        self.0.try_put(Boxed(value))
    }
}

/// The object of a `Ref`, whose target is `T`.
struct InShared<T>(T);

impl<'z, V: Zoned<D> + ?Sized, D: Region, T: Target<'z, Ref<V, D>, D>> Target<'z, V, D> for InShared<T> {
    type Output = T::Output;

    fn scope(&self) -> &Scope<'z, D> {
        self.0.scope()
    }

    #[inline]
    fn try_put(self, value: impl Place<'z, V, D>) -> Result<T::Output, PlaceError> {
        let object = self.0.scope().try_add(value)?;
        self.0.try_put(object)
    }
}
