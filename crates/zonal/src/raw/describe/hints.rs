//! What a type tells migration beyond its shape. None of it enters an image.

use alloc::string::String;
use alloc::vec::Vec;
use core::any::TypeId;

use super::described;
use crate::format::Checksum;
use crate::format::schema::{Schema, TypeIndex};
use crate::raw::{self, Image, Region, Root, Zone, Zoned};
use crate::{Error, PlaceError};

/// One migration annotation of a type, for [`Describer::hint`](super::Describer::hint).
///
/// ```
/// #[zonal::zoned]
/// struct Port {
///     // This gives `Hint::Alias("number", "start")`.
///     #[zoned(alias = "start")]
///     number: u16,
/// }
///
/// assert_eq!(zonal::Zone::<Port>::migrate_bytes(&zonal::to_bytes(&(80_u8..))?)?.number, 80);
/// # Ok::<(), zonal::Error>(())
/// ```
#[derive(Clone, Copy)]
#[non_exhaustive]
pub enum Hint {
    /// The field or variant named by the first string used to have the second as its name.
    Alias(&'static str, &'static str),
    /// The value of the field where an image lacks it, as made by [`default_image`](crate::schema::default_image).
    Added(&'static str, fn() -> Result<Image, Error>),
    /// A field of this name may be dropped.
    Removed(&'static str),
    /// The field with the first name is a struct, into which the old field with the second name has moved.
    Moved(&'static str, &'static str),
    /// If an image has another type where this one is expected, its value may be wrapped as the field with this
    /// name.
    Wraps(&'static str),
    /// The field of this name, or with `""` the type, has a conversion.
    #[doc(hidden)]
    Converts(&'static str, Conversion),
    /// The type is one of this crate's maps.
    #[doc(hidden)]
    Keys(Keys),
    /// The type is a nested zone.
    #[doc(hidden)]
    Child(Target),
}

#[derive(Default)]
pub(crate) struct Hints {
    /// Each hint with its type and the name of its variant, in order of type.
    pub(super) all: Vec<(TypeIndex, &'static str, Hint)>,
    /// The Rust type behind each index of the schema.
    pub(crate) types: Vec<TypeId>,
}

impl Hints {
    /// The hints of one variant, or with `""` of the type itself. Each has a number of its own.
    pub(crate) fn of(&self, ty: TypeIndex, variant: &str) -> impl Iterator<Item = (usize, Hint)> {
        let first = self.all.partition_point(|hint| hint.0 < ty);
        let of_type = self.all.iter().enumerate().skip(first).take_while(move |(_, hint)| hint.0 == ty);
        of_type.filter(move |(_, hint)| hint.1 == variant).map(|(number, hint)| (number, hint.2))
    }

    /// All of them, by number, each with what identifies it in any schema: its type, and its position among that type's.
    pub(crate) fn identified(&self) -> impl Iterator<Item = ((TypeId, usize), Hint)> {
        let by_type = self.all.chunk_by(|a, b| a.0 == b.0);
        by_type
            .flat_map(|hints| hints.iter().enumerate().map(|(nth, hint)| ((self.types[hint.0], nth), hint.2)))
    }
}

/// A user's conversion from an old type, as [`conversion`](crate::__generated::conversion) makes it.
#[derive(Clone, Copy)]
pub struct Conversion {
    /// The old fields that it reads. Without any, it reads the value that it replaces.
    pub(crate) fields: &'static [&'static str],
    pub(crate) worksheet: Target,
    /// Fills in the outputs of a worksheet.
    pub(crate) run: fn(Image) -> Result<Image, Stopped>,
}

/// Why a worksheet was not filled in.
pub enum Stopped {
    /// The conversion refused the input of this row.
    AtRow(usize, String),
    /// The worksheet could not be opened or written.
    Other(Error),
}

impl From<PlaceError> for Stopped {
    fn from(error: PlaceError) -> Stopped {
        Stopped::Other(error.into())
    }
}

/// The types to migrate to.
#[derive(Clone, Copy)]
pub struct Target {
    pub(crate) head: fn() -> &'static [u8],
    pub(crate) describe: fn() -> (Schema, Hints),
}

impl Target {
    pub(crate) fn of<T: Root<Discipline: Region>>() -> Target {
        Target { head: || &described::<T>().head, describe: Schema::with_hints::<T> }
    }
}

/// Values of any type. They are boxed, since a vector takes no elements with a tail or without a size.
pub(crate) type Boxes<T, D> = raw::Vec<raw::Box<T, D>, D>;

/// How a map must hold its converted keys.
pub(crate) enum Arrangement {
    /// In the same order, with these bytes as its index.
    Index(Vec<u8>),
    /// With the key that had each of these positions.
    Order(Vec<usize>),
    /// It cannot: the key at this position has become equal to another.
    Duplicate(usize),
}

/// The typed code of one type of map.
#[derive(Clone, Copy)]
pub struct Keys {
    /// What the image of its keys as [`Boxes`] starts with.
    pub(crate) head: fn() -> &'static [u8],
    pub(crate) arrange: fn(Image) -> Result<Arrangement, Error>,
}

impl Keys {
    pub(crate) fn new<K: Zoned<D>, D: Region>(arrange: fn(Image) -> Result<Arrangement, Error>) -> Keys {
        Keys { head: || &described::<Boxes<K, D>>().head, arrange }
    }

    /// The keys that `arrange` was given.
    pub(crate) fn open<K: Zoned<D>, D: Region>(image: Image) -> Result<Zone<Boxes<K, D>>, Error> {
        Zone::from_memory(image.into(), D::context()?, Checksum::Skip)
    }
}
