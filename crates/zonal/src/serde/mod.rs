//! Serializes zoned values, and deserializes straight into a zone. The manual has
//! [a page on serde](crate::manual::from_serde).
//!
//! Write serde's derives and attributes below `#[zoned]`, and use a [`Zone`] as any other serde type.
//!
//! ```
//! use serde::{Deserialize, Serialize};
//! use zonal::{Zone, zoned};
//!
//! #[zoned]
//! #[derive(Serialize, Deserialize)]
//! #[serde(rename_all = "camelCase")]
//! struct Package { name: zonal::String, installed_size: u64 }
//!
//! let json = r#"[{"name":"libc6","installedSize":12}]"#;
//! let zone: Zone<zonal::Vec<Package>> = serde_json::from_str(json)?;
//! assert_eq!(zone[0].installed_size, 12);
//! assert_eq!(serde_json::to_string(&zone)?, json);
//! # Ok::<(), serde_json::Error>(())
//! ```

#![forbid(unsafe_code)]

mod collections;
#[doc(hidden)]
pub mod derived;
mod expansion;
mod reading;
mod serialize;
mod small;
mod values;
mod zones;

use core::marker::PhantomData;

use ::serde::de::{Deserialize, DeserializeSeed, Deserializer, Error};

use crate::raw::Context;
use crate::{
    Discipline, Filled, Heap, InScope, Own, Place, PlaceError, Placed, Relocatable, Root, Scope, Slot, Zone,
    Zoned,
};
#[doc(hidden)]
pub use expansion::{Entered, Expansion, NotATree};

/// How deep values may nest, since serde recurses: in structs and enums when deserializing, and in boxes, `Ref`s
/// and collections when serializing.
///
/// ```
/// use serde::Deserialize;
/// use serde_json::json;
///
/// #[zonal::zoned]
/// #[derive(Deserialize)]
/// struct Tree(zonal::Vec<Tree>);
///
/// let nested = |depth: u32| (1..depth).fold(json!([]), |inner, _| json!([inner]));
/// assert!(zonal::Zone::<Tree>::deserialize(nested(10)).is_ok());
/// assert!(zonal::Zone::<Tree>::deserialize(nested(zonal::serde::DEEPEST + 1)).is_err());
/// ```
pub const DEEPEST: u32 = 256;

/// A zoned type that can be deserialized into a zone. `#[derive(Deserialize)]` below `#[zoned]` implements it.
///
/// ```
/// use serde::{Deserialize, Deserializer};
/// use zonal::serde::{DeserializeIn, Target};
/// use zonal::{Relocatable, Zone, zoned};
///
/// #[zoned]
/// struct Words(zonal::Vec<zonal::String>);
///
/// impl DeserializeIn for Words {
///     fn deserialize_in<'de, 'z, F: Deserializer<'de>, T: Target<'z, Words, Relocatable>>(
///         from: F,
///         to: T,
///     ) -> Result<T::Output, F::Error> {
///         to.put(NewWords(String::deserialize(from)?.split(' ')))
///     }
/// }
///
/// let zone: Zone<Words> = serde_json::from_str(r#""two words""#)?;
/// assert_eq!(zone.0, ["two", "words"]);
/// # Ok::<(), serde_json::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be deserialized into a `{D}` zone",
    note = "write `#[derive(Deserialize)]` below its `#[zoned]`, or `#[serde(deserialize_with = \"..\")]` on the field"
)]
pub trait DeserializeIn<D: Discipline = Relocatable>: Zoned<D> {
    /// Reads a value, and gives a place for it to `to`.
    ///
    /// # Errors
    ///
    /// If the input is no such value or nests more than [`DEEPEST`] deep, or if the zone has no room for it.
    fn deserialize_in<'de, 'z, F: Deserializer<'de>, T: Target<'z, Self, D>>(
        from: F,
        to: T,
    ) -> Result<T::Output, F::Error>;
}

/// The destination of a deserialized `T`, such as a slot or the end of a vector.
///
/// ```
/// use zonal::serde::DeserializeIn;
/// use zonal::{Empty, InScope, String, Vec, Zone};
///
/// let mut zone = Zone::<Vec<String>>::new(Empty);
/// zone.edit(|z| {
///     // A scope is a target, whose output is a value that is in no container yet.
///     let word = String::deserialize_in(serde_json::json!("fig"), z.scope())?;
///     z.push(word);
///     Ok::<(), serde_json::Error>(())
/// })?;
/// assert_eq!(zone[0], "fig");
/// # Ok::<(), serde_json::Error>(())
/// ```
pub trait Target<'z, T: ?Sized, D: Discipline>: Sized {
    /// What storing the value returns.
    type Output;

    /// The zone, in which to build the value's parts.
    fn scope(&self) -> &Scope<'z, D>;

    /// Stores the value.
    ///
    /// # Errors
    ///
    /// If the zone has no room for the value, or its place fails.
    fn try_put(self, value: impl Place<'z, T, D>) -> Result<Self::Output, PlaceError>;

    /// Like [`try_put`](Self::try_put), with a deserializer's error.
    ///
    /// # Errors
    ///
    /// As for `try_put`.
    #[inline]
    fn put<E: Error>(self, value: impl Place<'z, T, D>) -> Result<Self::Output, E> {
        self.try_put(value).map_err(reading::unplaced)
    }
}

impl<'s, 'z, T: Zoned<D> + ?Sized, D: Discipline> Target<'z, T, D> for Slot<'s, 'z, T, D> {
    type Output = Filled<'s>;

    fn scope(&self) -> &Scope<'z, D> {
        Slot::scope(self)
    }

    #[inline]
    fn try_put(self, value: impl Place<'z, T, D>) -> Placed<'s> {
        value.place(self)
    }
}

/// A value that is in no container yet.
impl<'z, T: Zoned<D>, D: Discipline> Target<'z, T, D> for &Scope<'z, D> {
    type Output = Own<'z, T, D>;

    #[inline]
    fn scope(&self) -> &Scope<'z, D> {
        self
    }

    #[inline]
    fn try_put(self, value: impl Place<'z, T, D>) -> Result<Own<'z, T, D>, PlaceError> {
        self.try_own(value)
    }
}

/// Deserializes a `V` into a target. It is also the visitor of each kind of `V`.
struct Seed<'z, V: ?Sized, D, T>(T, PhantomData<(&'z (), *const V, D)>);

impl<V: ?Sized, D, T> Seed<'_, V, D, T> {
    #[inline]
    fn new(target: T) -> Self {
        Seed(target, PhantomData)
    }
}

impl<'de, 'z, V: DeserializeIn<D> + ?Sized, D: Discipline, T: Target<'z, V, D>> DeserializeSeed<'de>
    for Seed<'z, V, D, T>
{
    type Value = T::Output;

    #[inline]
    fn deserialize<F: Deserializer<'de>>(self, from: F) -> Result<T::Output, F::Error> {
        V::deserialize_in(from, self.0)
    }
}

/// A `DeserializeSeed` that builds a value in a zone that is being edited. The result can then be stored anywhere
/// in that zone.
///
/// ```
/// use serde::de::DeserializeSeed;
///
/// let mut zone = zonal::Zone::<zonal::Vec<zonal::Vec<u32>>>::new(zonal::Empty);
/// zone.edit(|z| {
///     for line in ["[1, 2]", "[3]"] {
///         let mut json = serde_json::Deserializer::from_str(line);
///         let row = zonal::serde::seed::<zonal::Vec<u32>, _>(z).deserialize(&mut json)?;
///         z.push(row);
///     }
///     Ok::<(), serde_json::Error>(())
/// })?;
/// assert_eq!(zone[1], [3]);
/// # Ok::<(), serde_json::Error>(())
/// ```
pub fn seed<'a, 'de, 'z: 'a, V: DeserializeIn<D>, D: Discipline>(
    zone: &'a (impl InScope<'z, D> + ?Sized),
) -> impl DeserializeSeed<'de, Value = Own<'z, V, D>> {
    Seed::<V, D, _>::new(zone.scope())
}

/// What is left of a deserializer's error, for a call that has room only for a [`PlaceError`].
fn aside<'s, E>(outcome: Result<Filled<'s>, E>, error: &mut Option<E>) -> Placed<'s> {
    outcome.map_err(|cause| {
        *error = Some(cause);
        PlaceError::Full
    })
}

impl<T: Root + DeserializeIn<T::Discipline>> Zone<T> {
    /// Like [`Deserialize::deserialize`], with an allocator that the caller has set up, such as one with a limit.
    ///
    /// ```
    /// use zonal::{Arena, String, Zone};
    ///
    /// let read = |text: &str| Zone::<String>::deserialize_with(Arena::new().with_limit(4096), serde_json::json!(text));
    /// assert_eq!(*read("short")?, "short");
    /// assert!(read(&"long".repeat(2000)).is_err());
    /// # Ok::<(), serde_json::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the input is no such value or nests more than [`DEEPEST`] deep, or if the zone has no room for it.
    pub fn deserialize_with<'de, F: Deserializer<'de>>(
        context: Context<T>,
        from: F,
    ) -> Result<Zone<T>, F::Error> {
        let mut error = None;
        let zone = Zone::try_build_in(context, |slot| aside(T::deserialize_in(from, slot), &mut error));
        zone.map_err(|cause| error.unwrap_or_else(|| reading::unplaced(cause)))
    }
}

impl<'de, T: Root + DeserializeIn<T::Discipline>> Deserialize<'de> for Zone<T> {
    fn deserialize<F: Deserializer<'de>>(from: F) -> Result<Zone<T>, F::Error> {
        Zone::deserialize_with(T::Discipline::context().map_err(reading::unplaced)?, from)
    }
}

/// The place of what a deserializer holds.
struct Read<'a, 'de, F: Deserializer<'de>>(F, &'a mut Option<F::Error>);

impl<'de, 'z, T: DeserializeIn<Heap>, F: Deserializer<'de>> Place<'z, T, Heap> for Read<'_, 'de, F> {
    fn place<'s>(self, slot: Slot<'s, 'z, T, Heap>) -> Placed<'s> {
        aside(T::deserialize_in(self.0, slot), self.1)
    }
}

/// A value on the heap is an ordinary one, and so is deserialized as any other.
#[doc(hidden)]
pub fn on_heap<'de, T: DeserializeIn<Heap>, F: Deserializer<'de>>(from: F) -> Result<T, F::Error> {
    let mut error = None;
    Heap::try_build(Read(from, &mut error)).map_err(|cause| error.unwrap_or_else(|| reading::unplaced(cause)))
}
