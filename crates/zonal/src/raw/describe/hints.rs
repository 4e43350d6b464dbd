//! What a type tells migration beyond its shape. None of it enters an image.

use alloc::vec::Vec;

use super::described;
use crate::Error;
use crate::format::Checksum;
use crate::format::schema::{Schema, TypeIndex};
use crate::raw::{self, Image, Region, Root, Zone, Zoned};

/// One annotation of a type, for [`Describer::hint`](super::Describer::hint).
#[derive(Clone, Copy)]
#[non_exhaustive]
pub enum Hint {
    /// The field or variant with the first name was once called by the second.
    Alias(&'static str, &'static str),
    /// The value of the field where an image lacks it, as made by [`default_image`](crate::schema::default_image).
    Added(&'static str, fn() -> Result<Image, Error>),
    /// A field of this name may be dropped.
    Removed(&'static str),
    /// The type is one of this crate's maps.
    #[doc(hidden)]
    Keys(Keys),
    /// The type is a nested zone.
    #[doc(hidden)]
    Child(Target),
}

/// Each hint with its type and the name of its variant, in order of type.
#[derive(Default)]
pub(crate) struct Hints(pub(super) Vec<(TypeIndex, &'static str, Hint)>);

impl Hints {
    /// The hints of one variant, or with `""` of the type itself. Each has a number of its own.
    pub(crate) fn of(&self, ty: TypeIndex, variant: &str) -> impl Iterator<Item = (usize, Hint)> {
        let first = self.0.partition_point(|hint| hint.0 < ty);
        let of_type = self.0.iter().enumerate().skip(first).take_while(move |(_, hint)| hint.0 == ty);
        of_type.filter(move |(_, hint)| hint.1 == variant).map(|(number, hint)| (number, hint.2))
    }

    /// All of them, by number.
    pub(crate) fn iter(&self) -> impl Iterator<Item = Hint> {
        self.0.iter().map(|hint| hint.2)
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
