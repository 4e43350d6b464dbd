//! Links as keys, and resolving them in one zone or several.

use alloc::collections::BTreeMap;
use core::fmt;

use crate::raw::{Exporter, Extent, resolve};
use crate::{Digest, Key, Link, LinkError, Mix, Query, Region, Root, Zone, ZoneId};

impl<T: ?Sized> Key for Link<T> {
    fn feed<'a, M: Mix>(&'a self, digest: &mut Digest<'a, M>) {
        digest.number(self.address().zone);
        digest.number(self.number());
    }
}

impl<T: ?Sized> Query<Link<T>> for Link<T> {
    fn matches(&self, key: &Self) -> bool {
        self == key
    }
}

impl<T: Root<Discipline: Region>> Zone<T> {
    /// The object that `link` leads to, which must be in this zone.
    ///
    /// ```
    /// use zonal::{Empty, Ref, Zone, ZoneId};
    ///
    /// let mut zone = Zone::<zonal::Vec<Ref<u32>>>::new(Empty);
    /// zone.set_id(ZoneId::new(1).unwrap());
    /// let link = zone.edit(|z| z.export(z.add(42_u32)))?;
    /// assert_eq!(zone.resolve(link), Ok(&42));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the link leads into another zone, its export has been withdrawn, or the object has another type.
    #[inline]
    pub fn resolve<U: Extent + ?Sized + 'static>(&self, link: Link<U>) -> Result<&U, LinkError> {
        resolve(self, link)
    }
}

/// A set of borrowed zones, of any types, in which to resolve links.
///
/// ```
/// use zonal::{Empty, LinkError, Ref, Zone, ZoneId, Zones};
///
/// let mut prices = Zone::<zonal::Vec<Ref<u32>>>::new(Empty);
/// prices.set_id(ZoneId::new(1).unwrap());
/// let price = prices.edit(|z| z.export(z.add(250_u32)))?;
///
/// assert_eq!(Zones::new().resolve(price), Err(LinkError::MissingZone(1)));
/// assert_eq!(Zones::new().with(&prices).resolve(price), Ok(&250));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Default)]
pub struct Zones<'a>(BTreeMap<ZoneId, &'a dyn Exporter>);

impl<'a> Zones<'a> {
    /// An empty set of zones.
    pub fn new() -> Zones<'a> {
        Zones::default()
    }

    /// Adds `zone` to the set. [`Zones`] has an example.
    ///
    /// # Panics
    ///
    /// If the zone has no id, or the set already has a zone with that id.
    #[track_caller]
    pub fn with<T: Root<Discipline: Region>>(mut self, zone: &'a Zone<T>) -> Zones<'a> {
        let id = zone.id().expect("a zone needs an id for links to find it: call `set_id`");
        assert!(self.0.insert(id, zone).is_none(), "two zones have the id {id}");
        self
    }

    /// The object that `link` names.
    ///
    /// [`Zones`] has an example.
    ///
    /// # Errors
    ///
    /// If the link's zone is not among these, its export has been withdrawn, or the object has another type.
    pub fn resolve<U: Extent + ?Sized + 'static>(&self, link: Link<U>) -> Result<&'a U, LinkError> {
        resolve(*self.0.get(&link.zone()?).ok_or(LinkError::MissingZone(link.address().zone))?, link)
    }
}

impl fmt::Debug for Zones<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.0.keys()).finish()
    }
}
