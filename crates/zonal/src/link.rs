//! References between zones, as plain data.

use alloc::collections::BTreeMap;
use core::fmt;
use core::marker::PhantomData;
use core::num::NonZero;

use crate::raw::{Exporter, Extent, resolve};
use crate::{Digest, Key, Mix, PlaceError, Query, Region, Root, Zone, zoned};

/// The name of a zone in a [`Link`]. It comes from the caller, or from a store.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ZoneId(NonZero<u64>);

impl ZoneId {
    /// The id with this number; there is none for 0.
    pub const fn new(number: u64) -> Option<ZoneId> {
        match NonZero::new(number) {
            Some(number) => Some(ZoneId(number)),
            None => None,
        }
    }

    /// Its number.
    pub const fn get(self) -> u64 {
        self.0.get()
    }
}

impl fmt::Display for ZoneId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// What a link stores. It says nothing of the target's layout, so either zone can be migrated alone.
#[zoned(name = "zonal::Link")]
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Address {
    pub(crate) zone: u64,
    pub(crate) export: u64,
}

/// A reference to an object in another zone: that zone's id and the number of one of its exports. It is 16 bytes
/// of plain data, and holds when either zone is compacted, saved or opened. A number is never given out twice, so
/// a link never leads to another object.
///
/// ```
/// use zonal::{Empty, Link, Ref, Zone, ZoneId, Zones};
///
/// let mut authors = Zone::<zonal::Vec<Ref<zonal::String>>>::new(Empty);
/// authors.set_id(ZoneId::new(1).unwrap());
/// let link: Link<zonal::String> = authors.edit(|z| z.export(z.add("Anonymous")))?;
/// let books = Zone::<zonal::HashMap<zonal::String, Link<zonal::String>>>::new([("Beowulf", link)]);
///
/// authors.compact();
/// assert_eq!(authors.resolve(books["Beowulf"])?, "Anonymous");
/// assert_eq!(Zones::new().with(&authors).resolve(link)?, "Anonymous");
/// # Ok::<(), zonal::LinkError>(())
/// ```
#[repr(transparent)]
pub struct Link<T: ?Sized>(Address, PhantomData<fn() -> *const T>);

impl<T: ?Sized> Link<T> {
    pub(crate) fn at(address: Address) -> Link<T> {
        Link(address, PhantomData)
    }

    pub(crate) fn address(self) -> Address {
        self.0
    }

    /// The link to the export `number` of a zone, as [`zone`](Self::zone) and [`number`](Self::number) gave them.
    pub fn new(zone: ZoneId, number: u64) -> Link<T> {
        Link::at(Address { zone: zone.get(), export: number })
    }

    /// The zone that it points into.
    pub fn zone(self) -> Result<ZoneId, LinkError> {
        ZoneId::new(self.0.zone).ok_or(LinkError::MissingZone(0))
    }

    /// The number of the export in that zone.
    pub fn number(self) -> u64 {
        self.0.export
    }
}

impl<T: ?Sized> Clone for Link<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized> Copy for Link<T> {}

impl<T: ?Sized> PartialEq for Link<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T: ?Sized> Eq for Link<T> {}

impl<T: ?Sized> PartialOrd for Link<T> {
    fn partial_cmp(&self, other: &Self) -> Option<core::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl<T: ?Sized> Ord for Link<T> {
    fn cmp(&self, other: &Self) -> core::cmp::Ordering {
        self.0.cmp(&other.0)
    }
}

impl<T: ?Sized> core::hash::Hash for Link<T> {
    fn hash<H: core::hash::Hasher>(&self, state: &mut H) {
        self.0.hash(state);
    }
}

impl<T: ?Sized> Key for Link<T> {
    fn feed<'a, M: Mix>(&'a self, digest: &mut Digest<'a, M>) {
        self.0.feed(digest);
    }
}

impl<T: ?Sized> Query<Link<T>> for Link<T> {
    fn matches(&self, key: &Self) -> bool {
        self == key
    }
}

impl<T: ?Sized> fmt::Debug for Link<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Link(zone {}, export {})", self.0.zone, self.0.export)
    }
}

/// Why a [`Link`] could not be made or resolved.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LinkError {
    /// The zone with this id is not at hand.
    MissingZone(u64),
    /// The zone has no such export.
    Withdrawn,
    /// The export is of another type.
    WrongType,
    /// A zone without an id cannot export.
    NoId,
    /// No `Ref` to the object's type occurs in the root's type.
    UnknownType,
    /// The zone could not take the export.
    Place(PlaceError),
}

impl fmt::Display for LinkError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            LinkError::MissingZone(id) => write!(f, "the link points into zone {id}, which is missing"),
            LinkError::Withdrawn => f.write_str("the link's target has been withdrawn"),
            LinkError::WrongType => f.write_str("the link's target is of another type"),
            LinkError::NoId => f.write_str("the zone has no id: call `set_id` before exporting"),
            LinkError::UnknownType => {
                f.write_str("to export an object, a `Ref` to its type must occur in the zone's root type")
            }
            LinkError::Place(error) => error.fmt(f),
        }
    }
}

impl core::error::Error for LinkError {}

impl<T: Root<Discipline: Region>> Zone<T> {
    /// The object of this zone that `link` names.
    #[inline]
    pub fn resolve<U: Extent + ?Sized + 'static>(&self, link: Link<U>) -> Result<&U, LinkError> {
        resolve(self, link)
    }
}

/// Some zones of any types, in which to resolve links.
#[derive(Clone, Default)]
pub struct Zones<'a>(BTreeMap<ZoneId, &'a dyn Exporter>);

impl<'a> Zones<'a> {
    /// No zones.
    pub fn new() -> Zones<'a> {
        Zones::default()
    }

    /// These and `zone`.
    ///
    /// # Panics
    ///
    /// If the zone has no id, or one that is already here.
    #[track_caller]
    pub fn with<T: Root<Discipline: Region>>(mut self, zone: &'a Zone<T>) -> Zones<'a> {
        let id = zone.id().expect("a zone needs an id for links to find it: call `set_id`");
        assert!(self.0.insert(id, zone).is_none(), "two zones have the id {id}");
        self
    }

    /// The object that `link` names.
    pub fn resolve<U: Extent + ?Sized + 'static>(&self, link: Link<U>) -> Result<&'a U, LinkError> {
        resolve(*self.0.get(&link.zone()?).ok_or(LinkError::MissingZone(link.0.zone))?, link)
    }
}

impl fmt::Debug for Zones<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.0.keys()).finish()
    }
}
