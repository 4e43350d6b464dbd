//! Store and edit ordinary growable data in *zones*. A zone is a region of memory that holds one value and
//! everything that the value points at. By default its pointers are offsets, so its bytes can be saved and used
//! again as they are, with nothing to serialize and nothing to parse.
//!
//! ```
//! use zonal::{Empty, Ref, Zone, zoned};
//!
//! #[zoned]
//! struct Station { name: zonal::String, platforms: u8, next: zonal::Vec<Ref<Station>> }
//!
//! type Network = zonal::HashMap<zonal::String, Ref<Station>>;
//!
//! let mut zone = Zone::<Network>::new(Empty);
//! zone.edit(|z| {
//!     let harbour = z.add(NewStation { name: "Harbour", platforms: 2, next: Empty });
//!     let market = z.add(NewStation { name: "Market", platforms: 4, next: [harbour] });
//!     z[harbour].next_mut().push(market);
//!     z.extend([("HBR", harbour), ("MKT", market)]);
//! });
//!
//! let mut zone = Zone::<Network>::from_bytes(&zone.to_bytes())?;
//! zone.edit(|z| {
//!     let market = z.handle(&z.as_value()["MKT"]);
//!     z[market].platforms += 1;
//! });
//! assert_eq!(zone["HBR"].next[0].platforms, 5);
//! # Ok::<(), zonal::Error>(())
//! ```
//!
//! The [tutorial](manual::tutorial) takes a program from its own types to a shared file, and the [manual] has the
//! rest. The [glossary](manual::glossary) defines the words that these pages use, such as *place*, *image* and
//! *discipline*.
//!
//! - **Derive** [`Mirror`](derive@Mirror) on the types that you have, to use them with [`to_bytes`], [`from_bytes`]
//!   and everything below. See [Storing the types that you have](manual::mirror).
//! - **Declare** types that live only in zones with [`#[zoned]`](zoned), from [`String`], [`Vec`], [`HashMap`],
//!   [`HashSet`], [`BTreeMap`], [`BTreeSet`], [`Box`], [`Option`] and [`Ref`]. See [the guide](manual::guide).
//! - **Build** them from [places](Place), which are descriptions of values: `NewStation { .. }`, std's values and
//!   iterators, or a reference to copy.
//! - **Read** a [`Zone`] through plain references.
//! - **Edit** it in [`Zone::edit`]. The editing methods of every container are on [`Mut`], and those that add
//!   shared objects on [`Scope`].
//! - **Store** it with [`Zone::save`] or [`Zone::to_bytes`], and get it back with [`Zone::open`],
//!   [`Zone::from_bytes`], [`Zone::view`] or [`Zone::map`].
//! - **Keep** it in a [`ZoneFile`], which commits only what changed and is shared between processes. See
//!   [its page](manual::zone_file).
//! - **Combine** zones with [`Link`] and [`Nested`]. See [Zones together](manual::links).
//!
//! The compiler checks that no pointer leads from one zone into another or back to the heap, that no reference
//! outlives its zone, and that nothing in a zone has a destructor.
//!
//! Without the default feature `std`, the crate needs only `alloc`, and has no files.

#![no_std]
#![deny(unsafe_code)]

#[cfg(target_endian = "big")]
compile_error!("zonal's images are little-endian memory, so it does not support big-endian targets");

extern crate alloc;
extern crate self as zonal;
#[cfg(feature = "std")]
extern crate std;

mod collections;
mod compare;
mod debug;
mod error;
mod format;
mod hash;
pub mod image;
mod link;
#[cfg(feature = "std")]
mod live;
mod migrate;
pub mod mirror;
#[allow(unsafe_code)]
pub mod raw;
mod recent;
pub mod reflect;
pub mod schema;
#[cfg(feature = "serde")]
pub mod serde;
mod small;
mod zone;

pub use collections::btree::{self, BTreeMap, BTreeSet, OrdQuery};
pub use collections::key::{Digest, Key, Mix, Query};
pub use collections::map::{self, HashMap};
pub use collections::set::HashSet;
pub use error::{Error, ErrorKind, LinkError, PlaceError};
pub use format::ZoneId;
pub use link::Zones;
#[cfg(feature = "std")]
pub use live::ZoneFile;
pub use migrate::Partial;
pub use mirror::{
    Migrated, Mirror, Mirrored, Restore, from_bytes, from_bytes_partial, migrate_bytes, to_bytes, to_zone,
    write_into,
};
#[cfg(feature = "std")]
pub use mirror::{load, load_partial, migrate, save, update};
pub use raw::public::*;
pub use small::{Duration, I128, Timestamp, U128, net};
/// Makes an ordinary struct or enum storable, by generating a zoned type with the same fields and the conversions
/// between the two.
///
/// ```
/// use zonal::{Mirror, Mirrored, Zone};
///
/// #[derive(Mirror, Debug, PartialEq)]
/// struct Package { name: String, size: Option<usize>, position: (f32, f32) }
///
/// let packages = vec![Package { name: "libc6".into(), size: Some(13), position: (0.5, 2.0) }];
/// let bytes = zonal::to_bytes(&packages)?;
/// assert_eq!(zonal::from_bytes::<Vec<Package>>(&bytes)?, packages);
///
/// let view = Zone::<Mirrored<Vec<Package>>>::view(&bytes)?;
/// assert_eq!((view[0].name.as_str(), view[0].position.1), ("libc6", 2.0));
/// assert_eq!(Package::from_zoned(&view[0])?, packages[0]);
/// # Ok::<(), zonal::Error>(())
/// ```
///
/// For a type `T` it makes `ZonedT`, an ordinary [`#[zoned]`](zoned) type that is as visible as `T`, and implements
/// [`Mirror`](trait@Mirror) and [`Restore`]. A `&T` is a [`Place`] for a `ZonedT`.
///
/// | In `#[mirror(..)]` on a field | Meaning |
/// |---|---|
/// | `skip` | it is not stored, and comes back as its default |
/// | `as_str` | it is stored as text, through `Display` and `FromStr`; also inside an option, pointer, array, sequence or set |
/// | `with = A` | it is stored through the [`Adapter`](mirror::Adapter) `A` |
/// | `with = Vec<A>`, `with = HashMap<_, A>` | the same for what a container holds, where `_` is stored as usual |
/// | `with = Weak<_>` | it is stored as the `Option<Rc>` or `Option<Arc>` that it upgrades to |
/// | `default`, `default = VALUE` | its value where it is skipped, or where an older image lacks it |
///
/// | On the type | Meaning |
/// |---|---|
/// | `as_str`, `with = A` | the whole type is stored in that way, and gets no `ZonedT` |
/// | `derive(..)` | more derives for `ZonedT`, which always has `Debug` |
/// | `bound(..)` | the bounds on the type parameters, in place of those that the derive infers |
/// | `owned` | its lifetimes are only those of `Cow`s in other types, so it borrows nothing when it is restored |
/// | `write_only` | it does not implement [`Restore`] |
///
/// On a field or a type, `from(Old => f)` and `try_from(Old => f)` convert what an older image holds. `Old` is an
/// ordinary type that borrows nothing, `f` takes it by value, and without `=> f` the conversion is `From` or
/// `TryFrom`.
///
/// Any other option, such as `alias`, `removed` or `validate`, is passed on to `#[zoned]`.
///
/// [Storing the types that you have](crate::manual::mirror) is the guide, and
/// [Changing your types](crate::manual::migration) covers older files.
pub use zonal_macros::Mirror;
/// Lets a struct or enum be stored in a zone and used there in place.
///
/// Put it above any `#[derive]`, and below any attribute macro that changes the definition: the compiler refuses a
/// type whose fields or layout were changed afterwards.
///
/// ```
/// use zonal::{Zone, zoned};
///
/// #[zoned]
/// #[derive(Debug, PartialEq)]
/// enum Event { Tick, Key(char), Resize { width: u16, title: zonal::String } }
///
/// let mut zone = Zone::<Event>::new(NewEvent::Resize { width: 80, title: "main" });
/// zone.edit(|event| {
///     let resize = event.resize_mut().unwrap();
///     resize.width *= 2;
///     resize.title_mut().push('*');
/// });
/// assert_eq!(format!("{zone:?}"), r#"Resize { width: 160, title: "main*" }"#);
/// ```
///
/// For a type `T` it fixes the layout and generates these items, each as visible as the type and its fields:
///
/// - `NewT`, a [`Place`] with a place for each field; for an enum, `NewT::Variant`.
/// - `TMut<'z>`, the *view* that a [`Mut`] of `T` dereferences to. Fields that are numbers or arrays of numbers are
///   assigned directly. Any other field `name` is edited through a method `name_mut`, and so is a variant `Name`.
///   Your own mutating methods go in `impl TMut<'_>`. A `Copy` type needs no view, and is edited as a plain
///   `&mut T`.
/// - If you derive `PartialEq`, `PartialOrd`, `Ord` or `Hash`, an impl that gives the same results as std's derive
///   but cannot overflow the stack on deep data. `Hash` also implements [`Key`]. To use another crate's derive of
///   such a name, write its path.
/// - If you derive `Default` on a struct that holds pointers, an impl that makes [`Empty`] a place for the default
///   value.
///
/// A struct may end in a field of `str` or `[T]`, its *tail*, which is stored inline. Such a struct must be behind
/// a [`Box`] or [`Ref`].
///
/// A type with pointers is [`Relocatable`], unless it has a parameter bound by [`Discipline`] or [`Region`], or has
/// the option `in D`. A type without pointers fits every discipline.
///
/// | Option | Meaning |
/// |---|---|
/// | `in D` | the type lives under the discipline `D` |
/// | `name = "Old"` | the name that images record, so that the Rust type can be renamed |
/// | `removed(a, b)` | [`Zone::migrate`] may drop these fields of an older image; also on a variant |
/// | `from(Old => f)`, `try_from(Old => f)` | where an older image has an `Old`, `f(&old)` gives the place of this type, or a `Result` of one |
/// | `validate = path` | a `fn(&Self) -> Result<(), impl Display>` that each value must pass to be saved or opened |
///
/// | On a field | Meaning for [`Zone::migrate`] |
/// |---|---|
/// | `#[zoned(default)]` | where an image lacks the field, it is `Default::default()` or [`Empty`] |
/// | `#[zoned(default = PLACE)]` | the same with any place |
/// | `#[zoned(alias = "old")]` | an image may have the field under this name, or a path such as `"server.port"`; also on a variant |
/// | `#[zoned(moved(a, b))]` | these old fields have moved into this one, which holds a struct |
/// | `#[zoned(wraps)]` | an image may have just this field's value in the place of the whole type |
/// | `#[zoned(from(Old => f))]`, `try_from(..)` | as on a type; `from(a: A, b: B => f)` reads the old fields `a` and `b` |
///
/// With the `serde` feature, serde's derives and attributes work below `#[zoned]`.
///
/// [The guide](crate::manual::guide#types) explains these types, and
/// [Changing your types](crate::manual::migration#annotations) the annotations.
pub use zonal_macros::zoned;

/// Keeps the code that `#[zoned]` generates for `#[derive(Deserialize)]`, which needs the `serde` feature.
#[cfg(feature = "serde")]
#[doc(hidden)]
#[macro_export]
macro_rules! __with_serde {
    ($need:ident $($item:item)*) => { $($item)* };
}

/// Drops that code, or says that it is needed.
#[cfg(not(feature = "serde"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __with_serde {
    (if_enabled $($item:item)*) => {};
    (required $($item:item)*) => {
        ::core::compile_error!("to deserialize a type with pointers, turn on zonal's `serde` feature");
    };
}

/// What the code that `#[zoned]` generates needs besides [`raw`].
#[doc(hidden)]
pub mod __generated {
    /// Takes the hook as an `Fn`, which an `unsafe fn` is not.
    pub fn verdict<T: ?Sized, E: core::fmt::Display>(
        hook: impl Fn(&T) -> Result<(), E>,
        value: &T,
    ) -> Result<(), alloc::string::String> {
        hook(value).map_err(|error| alloc::format!("{error}"))
    }

    /// std's derives without the traits of the same names, which the private types hide.
    #[expect(hidden_glob_reexports, dead_code, reason = "hiding is their use")]
    pub mod std_derives {
        pub use core::prelude::v1::*;

        enum Clone {}
        enum Default {}
        enum Ord {}
        enum PartialEq {}
        enum PartialOrd {}
    }

    pub use zonal_macros::SerdeAttributes;

    pub use crate::collections::places::OneOf;
    pub use crate::compare::{
        CompareParts, Compared, Comparer, EqualParts, Equality, FieldPair, FirstChoice, LastChoice,
        ParametersByParts, PartialOrder, SecondChoice, TotalOrder, WholeParameters, compare,
    };
    pub use crate::hash::{
        HashFirstChoice, HashLastChoice, HashParts, HashSecondChoice, HashedField, Hashing, hash,
    };
    pub use crate::schema::conversions::{accepted, conversion, convert_each, output};
    pub use crate::schema::defaults::{ByDefault, ByEmpty, Usual};
    #[cfg(feature = "serde")]
    pub use crate::serde::derived as serde;
}

/// What zonal's other crates share with this one. It may change in any release.
#[doc(hidden)]
pub mod __shared {
    pub use zonal_macros::manual;

    pub use crate::compare::UnionFind;
}

/// The manual. Start with the [tutorial](manual::tutorial), and look words up in the [glossary](manual::glossary).
// The crate zonal-manual runs the pages' examples.
#[cfg(all(doc, not(doctest)))]
pub mod manual {
    zonal_macros::manual! {
        "docs/learn/tutorial.md",
        "docs/learn/mirror.md",
        "docs/learn/guide.md",
        "docs/learn/zone-file.md",
        "docs/learn/migration.md",
        "docs/learn/from-serde.md",
        "docs/learn/questions.md",
        "docs/learn/glossary.md",
        "docs/learn/comparison.md",
        "docs/reference/images.md",
        "docs/reference/maps.md",
        "docs/reference/memory.md",
        "docs/reference/links.md",
        "docs/reference/reflection.md",
        "docs/reference/custom-zones.md",
        "docs/internals/design.md",
        "docs/internals/format.md",
    }
}
