//! Stores the types that a program already has. [`#[derive(Mirror)]`](derive@crate::Mirror) is where to start. This
//! module has what some fields need as well: adapters, and the zoned forms of std's tuples, ranges and results.
//!
//! A type's *mirror* is the zoned type that holds the same data: `zonal::Vec<zonal::String>` for `Vec<String>`.
//!
//! [Storing the types that you have](crate::manual::mirror) is the guide.

mod adapters;
mod calls;
mod fields;
mod formatting;
mod migration;
mod naming;
#[allow(unsafe_code)]
mod raw;
mod restorer;
mod types;
mod via;
mod walk;
mod writer;

use core::fmt::Debug;

pub use adapters::{Adapter, AsStr, Content};
pub use calls::{from_bytes, to_bytes, to_zone, write_into};
#[cfg(feature = "std")]
pub use calls::{load, save, update};
pub use migration::{Migrated, from_bytes_partial, migrate_bytes};
#[cfg(feature = "std")]
pub use migration::{load_partial, migrate};
use raw::Plain;
use restorer::{Restorer, ToRestore};
pub use types::maps::{HashKey, OrderedKey};
pub use types::records::{Bound, Range, RangeFrom, RangeInclusive, RangeTo, RangeToInclusive, Result};
pub use types::tuples::{
    Tuple1, Tuple2, Tuple3, Tuple4, Tuple5, Tuple6, Tuple7, Tuple8, Tuple9, Tuple10, Tuple11, Tuple12,
};
use via::OptionOf;
use walk::Restored;
pub use writer::place;
use writer::{ToWrite, Writer};

use crate::{Error, Placed, Relocatable, Root, Slot, Zoned};

/// An ordinary type that can be stored in a zone. [Derive it](derive@crate::Mirror).
///
/// ```
/// use zonal::Mirror;
///
/// let zone = zonal::to_zone(&vec![("fig", 1_usize), ("pear", 3)])?;
/// assert_eq!(zone[1].0, "pear");
/// assert_eq!(<(&str, usize)>::from_zoned(&zone[1])?, ("pear", 3));
/// # Ok::<(), zonal::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no mirror, so it cannot be stored",
    note = "put `#[derive(zonal::Mirror)]` on your own type; uuid, jiff, url, bytes, smallvec and indexmap need zonal's feature of that name",
    note = "or mark the field: `#[mirror(as_str)]` for `Display` and `FromStr`, `#[mirror(with = zonal::mirror::Content)]` for a cell or lock, `#[mirror(with = Weak<_>)]`, `#[mirror(with = MyAdapter)]` or `#[mirror(skip)]`"
)]
pub trait Mirror {
    /// The zoned type that holds the same data.
    type Zoned: Root<Discipline = Relocatable> + Debug;

    /// Converts a zoned value back to the ordinary type. Borrowed text borrows from the zone.
    ///
    /// # Errors
    ///
    /// If the Rust type refuses a value, as `usize` does one that is too large for this platform, or if shared objects
    /// form a cycle. The message has the value's path.
    #[inline]
    fn from_zoned<'a>(zoned: &'a Self::Zoned) -> core::result::Result<Self, Error>
    where
        Self: Restore<'a>,
    {
        let restorer = Restorer::new();
        Self::restore(zoned, &restorer).map_err(|_| restorer.into_error())
    }

    /// The mirror of `Option<Self>`: std's option around a number or one word, and zonal's around anything else.
    #[doc(hidden)]
    type Optional: OptionOf<Self::Zoned>;

    /// Whether a value may hold another of its own type. Only blocks of such values count towards the depth.
    #[doc(hidden)]
    const RECURSES: bool = <Self::Zoned as Zoned<Relocatable>>::POINTERS;

    /// Present if a value and its mirror have the same bytes.
    #[doc(hidden)]
    const PLAIN: Option<Plain<Self, Self::Zoned>> = None;

    #[doc(hidden)]
    fn write<'s, 'z>(&self, slot: Slot<'s, 'z, Self::Zoned>, writer: &Writer<'z>) -> Placed<'s>;

    /// Lists the blocks that `write` would enter first. It runs only on deep data.
    #[doc(hidden)]
    #[inline]
    fn list_to_write<'a>(&'a self, _blocks: &mut ToWrite<'a>) {}
}

/// A [`Mirror`] that can be converted back from zoned data that lives for `'a`. The derive implements it too. A
/// type that borrows nothing has it for every lifetime, which is the bound that generic code writes:
///
/// ```
/// fn copy<T: for<'a> zonal::Restore<'a>>(value: &T) -> Result<T, zonal::Error> {
///     zonal::from_bytes(&zonal::to_bytes(value)?)
/// }
/// assert_eq!(copy(&[Some(1), None])?, [Some(1), None]);
/// # Ok::<(), zonal::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be made again from its mirror",
    note = "it needs `#[derive(zonal::Mirror)]`, and among references only `&str`, `&[u8]` and `&Path` can borrow from a zone",
    note = "own the value or use `Cow`, or put `#[mirror(write_only)]` on a type that is only ever written"
)]
pub trait Restore<'a>: Mirror + Sized {
    #[doc(hidden)]
    fn restore(zoned: &'a Self::Zoned, restorer: &Restorer<'a>) -> Restored<Self>;

    /// Lists the blocks that `restore` would enter first. It runs only on deep data.
    #[doc(hidden)]
    #[inline]
    fn list_to_restore(_zoned: &'a Self::Zoned, _blocks: &mut ToRestore<'a>) {}
}

/// The zoned type that holds the data of a `T`.
///
/// ```
/// use zonal::{Mirrored, Zone};
///
/// let bytes = zonal::to_bytes(&vec![Some(String::from("in place")), None])?;
/// let view = Zone::<Mirrored<Vec<Option<String>>>>::view(&bytes)?;
/// assert_eq!(view[0].as_deref(), Some("in place"));
/// # Ok::<(), zonal::Error>(())
/// ```
pub type Mirrored<T> = <T as Mirror>::Zoned;

/// What the code that `#[derive(Mirror)]` generates needs.
#[doc(hidden)]
pub mod __derived {
    pub use super::fields::{KeyPart, OrdQueryPart, QueryPart, Then, has_way};
    pub use super::formatting::{debug_named, debug_unnamed};
    pub use super::migration::convert_mirrored;
    pub use super::raw::{Plain, PlainField, copy};
    pub use super::restorer::{Restorer, Skipped, ToRestore};
    pub use super::types::maps::{Entries, Keys};
    pub use super::types::options::Optional;
    pub use super::types::pointers::Pointer;
    pub use super::types::sequences::Elements;
    pub use super::types::weak::Upgraded;
    pub use super::via::{By, Itself, RestoreVia, Via};
    pub use super::walk::Restored;
    pub use super::writer::{ToWrite, Writer, owned};
}
