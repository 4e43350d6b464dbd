//! References between zones. As a zoned type a link is plain data: its address, whatever it points at.

use core::fmt;
use core::marker::PhantomData;

use crate::format::schema::Shape;
use crate::raw::{
    Copier, CopyFrom, Describer, Direct, Discipline, Place, Placed, Region, Root, Slot, Spot, Visitor, Zoned,
};
use crate::{LinkError, PlaceError, Relocatable, ZoneId, zoned};

/// What a link stores. It says nothing of the target's layout, so either zone can be migrated alone.
#[zoned(name = "zonal::Link")]
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Address {
    pub(crate) zone: u64,
    pub(crate) export: u64,
}

/// A reference to an object in another zone. It consists of that zone's id and the number of one of its *exports*,
/// which are the objects that [`Editor::export`](crate::Editor::export) has made linkable.
///
/// It is 16 bytes of plain data, and stays valid when either zone is compacted, saved or opened. A number is never
/// given out twice, so a link never leads to the wrong object.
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
///
/// See [Links between zones](crate::manual::links#links-between-zones) in the manual.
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
    ///
    /// ```
    /// use zonal::{Link, ZoneId};
    ///
    /// let link = Link::<u32>::new(ZoneId::new(3).unwrap(), 8);
    /// assert_eq!((link.zone()?.get(), link.number()), (3, 8));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn new(zone: ZoneId, number: u64) -> Link<T> {
        Link::at(Address { zone: zone.get(), export: number })
    }

    /// The id of the zone that the link leads into. [`new`](Self::new) has an example.
    ///
    /// # Errors
    ///
    /// If the stored id is 0, which no zone has.
    pub fn zone(self) -> Result<ZoneId, LinkError> {
        ZoneId::new(self.0.zone).ok_or(LinkError::MissingZone(0))
    }

    /// The number of the export in that zone. [`new`](Self::new) has an example.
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
        (self.0.zone, self.0.export).hash(state);
    }
}

impl<T: ?Sized> fmt::Debug for Link<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Link(zone {}, export {})", self.0.zone, self.0.export)
    }
}

// SAFETY: it is two integers, of which any are valid.
unsafe impl<T: ?Sized + 'static, D: Discipline> Zoned<D> for Link<T> {
    const POINTERS: bool = false;
    const CHECKED: bool = false;
    const PADDED: bool = false;
    type Access = Direct;
    type View<'z> = Self;

    #[inline(always)]
    fn view<'z>(at: *mut u8, _: usize) -> *mut Self::View<'z> {
        at.cast()
    }

    #[inline(always)]
    unsafe fn walk<V: Visitor<D>>(_: *mut u8, _: &mut V) -> Result<(), V::Stop> {
        Ok(())
    }

    fn describe(describer: &mut Describer) -> Shape
    where
        D: Region,
    {
        <Address as Zoned<D>>::describe(describer)
    }
}

impl<T: ?Sized + 'static> Root for Link<T> {
    type Discipline = Relocatable;
}

// SAFETY: it writes the whole value.
unsafe impl<'z, T: ?Sized, D: Discipline> CopyFrom<'z, Link<T>, D> for Link<T> {
    const BITWISE: bool = true;

    #[inline(always)]
    unsafe fn copy_from(source: &Self, to: Spot, _: &mut Copier<'_, 'z, D>) -> Result<(), PlaceError> {
        // SAFETY: `to` is aligned and writable for a link, which means the same anywhere.
        unsafe { to.at.cast::<Self>().write(*source) };
        Ok(())
    }
}

impl<'z, T: ?Sized + 'static, D: Discipline> Place<'z, Link<T>, D> for Link<T> {
    #[inline(always)]
    fn place<'s>(self, slot: Slot<'s, 'z, Self, D>) -> Placed<'s> {
        slot.write(self)
    }
}
