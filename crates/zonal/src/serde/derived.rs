//! What `#[derive(Deserialize)]` below `#[zoned]` needs.
//!
//! The macro hands serde's derive a twin of the type, with the same attributes, in which each field that may
//! hold a pointer is a [`Loose`] value. So serde's own code reads the input, and each field lands in the zone.

use alloc::string::String;
use alloc::vec::Vec;
use core::any::Any;
use core::convert::Infallible;
use core::fmt::Display;
use core::marker::PhantomData;

pub use ::serde::de::{Deserialize, DeserializeOwned, Deserializer};
pub use ::serde::ser::Serialize;

use ::serde::de::Error;

use super::reading::{read_in, unplaced};
pub use super::{DeserializeIn, Target, on_heap};
pub use crate::raw::loose::{Loose, Receipt};
use crate::raw::{Hook, run_inline_hooks};
use crate::{Box, Boxed, Discipline, Own, Place, Placed, Relocatable, Scope, Slot, Zone, Zoned};

impl<'de, T: DeserializeIn<D>, D: Discipline> Deserialize<'de> for Loose<T, D> {
    #[inline]
    fn deserialize<F: Deserializer<'de>>(from: F) -> Result<Self, F::Error> {
        Loose::build(|scope| T::deserialize_in(from, scope).map(Ok))
    }
}

/// Reads the twin of a type.
#[inline]
pub fn twin<'de, 'z, W: Deserialize<'de>, D: Discipline, F: Deserializer<'de>>(
    from: F,
    scope: &Scope<'z, D>,
) -> (Result<W, F::Error>, Receipt<'z, D>) {
    read_in(from, scope, 1)
}

/// A field of a type that fits any discipline, from a place that may fit only the default one, as `Empty` does a `Writ`.
pub fn from_relocatable<T: Zoned<Relocatable> + Zoned<D>, D: Discipline>(
    place: impl for<'z> Place<'z, T, Relocatable>,
) -> Loose<T, D> {
    let mut loose: Option<Loose<T, D>> = None;
    if let Some(same) = <dyn Any>::downcast_mut::<Option<Loose<T, Relocatable>>>(&mut loose) {
        *same = Some(Loose::new(place));
        return loose.expect("it was just made");
    }
    let aside = Zone::<Box<T>>::try_new(Boxed(place));
    let Ok(copy) =
        Loose::build::<Infallible>(|scope| Ok(aside.and_then(|aside| scope.try_own::<T>(&**aside))));
    copy
}

/// std's containers, which the generated code cannot name in a crate without std.
pub mod on_std {
    pub use alloc::boxed::Box;
    pub use alloc::string::String;
    pub use alloc::vec::Vec;
    pub use core::option::Option;
    pub use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
}

/// Settles the type `P` that a field's function returns, if the function is generic in it, as `serde_bytes`'s is.
///
/// The generated code calls `Returned::<Std, _>::of(&place).prefer_std()`, where `Std` is the field's type in std's
/// containers. Method lookup tries the inherent method first, which makes an open `P` be `Std`. If `P` is already some
/// other type, it goes on to [`AnyReturned`].
pub struct Returned<Std: ?Sized, P: ?Sized>(PhantomData<(*const Std, *const P)>);

impl<Std: ?Sized, P: ?Sized> Returned<Std, P> {
    /// Takes `P` from the place.
    pub fn of(_place: &P) -> Self {
        Returned(PhantomData)
    }
}

impl<Std: ?Sized> Returned<Std, Std> {
    /// Only its type matters.
    pub fn prefer_std(&self) {}
}

/// The second choice for [`Returned`].
pub trait AnyReturned {
    /// Only its type matters.
    fn prefer_std(&self) {}
}

impl<Std: ?Sized, P: ?Sized> AnyReturned for Returned<Std, P> {}

fn invalid<V: ?Sized, E: Error>(why: impl Display) -> E {
    E::custom(format_args!("an invalid `{}`: {why}", core::any::type_name::<V>()))
}

/// Reads a type that holds no pointer with its own `Deserialize`.
#[inline]
pub fn plain<'de, 'z, V, D: Discipline, F: Deserializer<'de>, T: Target<'z, V, D>>(
    from: F,
    to: T,
) -> Result<T::Output, F::Error>
where
    V: Zoned<D> + Deserialize<'de>,
{
    let value = V::deserialize(from)?;
    run_inline_hooks(&value).map_err(invalid::<V, _>)?;
    to.put(&value)
}

/// A tail. It waits on the heap, since its length must be known before the record is made.
#[derive(Default)]
pub struct Waiting<C, D>(C, PhantomData<D>);

/// A tail of text.
pub type Text<D> = Waiting<String, D>;

/// A tail of elements.
pub type Tail<V, D> = Waiting<Vec<V>, D>;

impl<'de, C: Deserialize<'de>, D> Deserialize<'de> for Waiting<C, D> {
    fn deserialize<F: Deserializer<'de>>(from: F) -> Result<Self, F::Error> {
        C::deserialize(from).map(Waiting::new)
    }
}

impl<C, D> Waiting<C, D> {
    /// A tail that a field's function has made.
    pub fn new(content: C) -> Self {
        Waiting(content, PhantomData)
    }
}

impl<D> Text<D> {
    /// The text.
    pub fn checked<E>(&self) -> Result<&str, E> {
        Ok(&self.0)
    }
}

impl<V: Zoned<D>, D: Discipline> Tail<V, D> {
    /// The elements, if their `validate` hooks accept them.
    pub fn checked<E: Error>(&self) -> Result<&[V], E> {
        self.0.iter().try_for_each(run_inline_hooks).map_err(invalid::<V, E>)?;
        Ok(&self.0)
    }
}

/// Puts a value that its type's hook accepts.
pub fn put_valid<'z, V: Zoned<D>, D: Discipline, T: Target<'z, V, D>, E: Error>(
    to: T,
    value: impl Place<'z, V, D>,
    hook: Hook<V>,
) -> Result<T::Output, E> {
    let mut value = to.scope().try_own(value).map_err(unplaced)?;
    hook(value.try_open(to.scope()).map_err(unplaced)?.as_value()).map_err(invalid::<V, _>)?;
    to.put(value)
}

/// The same for a record with a tail, which cannot be moved, and so is copied from a box.
pub fn put_valid_tailed<'z, V: Zoned<D> + ?Sized, D: Discipline, T: Target<'z, V, D>, E: Error>(
    to: T,
    value: impl Place<'z, V, D>,
    hook: Hook<V>,
) -> Result<T::Output, E> {
    let tail_len = value.tail_len();
    let mut boxed = to.scope().try_own::<Box<V, D>>(Boxed(value)).map_err(unplaced)?;
    hook(boxed.try_open(to.scope()).map_err(unplaced)?.as_value()).map_err(invalid::<V, _>)?;
    to.put(Unboxed { boxed, tail_len })
}

struct Unboxed<'z, V: Zoned<D> + ?Sized, D: Discipline> {
    boxed: Own<'z, Box<V, D>, D>,
    tail_len: usize,
}

impl<'z, V: Zoned<D> + ?Sized, D: Discipline> Place<'z, V, D> for Unboxed<'z, V, D> {
    fn tail_len(&self) -> usize {
        self.tail_len
    }

    fn place<'s>(mut self, slot: Slot<'s, 'z, V, D>) -> Placed<'s> {
        let value: &V = self.boxed.try_open(slot.scope())?.as_value();
        slot.put(value)
    }
}
