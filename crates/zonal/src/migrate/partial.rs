//! Reads an image of newer types, for the fields that the program knows.

use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;
use core::ops::Deref;

use super::{Mode, Target, open_converted};
use crate::raw::Extent;
use crate::{Error, Link, LinkError, Region, Root, Zone};

/// Data that was read from an image of newer types, without the fields that this program does not know.
///
/// A `Partial` of a zone dereferences to the root. For an ordinary value, call [`read_only`](Self::read_only).
///
/// It may lack what a newer program stored, so it can be neither edited nor saved, and gives no access to its zone.
///
/// ```
/// use zonal::{Zone, zoned};
///
/// #[zoned]
/// struct Newer { name: zonal::String, stars: u32 }
///
/// #[zoned]
/// struct Package { name: zonal::String }
///
/// let image = Zone::<Newer>::new(NewNewer { name: "zlib", stars: 5 }).to_bytes();
/// assert!(Zone::<Package>::migrate_bytes(&image).is_err());
///
/// let package = Zone::<Package>::from_bytes_partial(&image)?;
/// assert_eq!(package.name, "zlib");
/// assert_eq!(package.skipped(), ["Package.stars"]);
/// # Ok::<(), zonal::Error>(())
/// ```
///
/// See [Reading a newer file](crate::manual::migration#reading-a-newer-file) in the manual.
pub struct Partial<P> {
    pub(crate) known: P,
    pub(crate) skipped: Vec<String>,
}

impl<P> Partial<P> {
    /// The names of what was skipped because the program's types lack it, such as `Package.stars`.
    ///
    /// ```
    /// let bytes = zonal::to_bytes(&(1_u8, 2_u8, 3_u8))?;
    /// assert_eq!(zonal::from_bytes_partial::<(u8, u8)>(&bytes)?.skipped(), ["Tuple.2"]);
    /// # Ok::<(), zonal::Error>(())
    /// ```
    pub fn skipped(&self) -> &[String] {
        &self.skipped
    }
}

impl<T: Root<Discipline: Region>> Partial<Zone<T>> {
    /// Like [`Zone::resolve`].
    ///
    /// ```
    /// use zonal::{Empty, Ref, Zone, ZoneId};
    ///
    /// let mut zone = Zone::<zonal::Vec<Ref<u32>>>::new(Empty);
    /// zone.set_id(ZoneId::new(1).unwrap());
    /// let link = zone.edit(|z| z.export(z.add(42_u32)))?;
    /// let partial = Zone::<zonal::Vec<Ref<u32>>>::from_bytes_partial(&zone.to_bytes())?;
    /// assert_eq!(partial.resolve(link), Ok(&42));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for `Zone::resolve`. An export of a type that the program lacks counts as withdrawn.
    pub fn resolve<U: Extent + ?Sized + 'static>(&self, link: Link<U>) -> Result<&U, LinkError> {
        self.known.resolve(link)
    }
}

impl<T: Root<Discipline: Region>> Deref for Partial<Zone<T>> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        &self.known
    }
}

impl<P: fmt::Debug> fmt::Debug for Partial<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.known.fmt(f)
    }
}

impl<T: Root<Discipline: Region>> Zone<T> {
    /// Like [`migrate`](Self::migrate), but the file may also have been written with newer types: fields that `T`
    /// lacks are skipped. The result can only be read, since saving it would lose them.
    ///
    /// ```
    /// use zonal::{Zone, zoned};
    ///
    /// #[zoned]
    /// struct Newer { port: u16, threads: u8 }
    ///
    /// #[zoned]
    /// struct Settings { port: u16 }
    ///
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("settings.zone");
    /// Zone::<Newer>::new(Newer { port: 8080, threads: 4 }).save(&path)?;
    /// assert_eq!(Zone::<Settings>::open_partial(&path)?.port, 8080);
    /// # Ok::<(), zonal::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the file cannot be read or is damaged, if it lacks a field that has no default, or if a value does not
    /// fit `T`, for example because `T` lacks its variant.
    #[cfg(feature = "std")]
    pub fn open_partial(path: impl AsRef<std::path::Path>) -> Result<Partial<Zone<T>>, Error> {
        let path = path.as_ref();
        Zone::from_bytes_partial(&crate::image::read_file(path)?).map_err(|error| error.in_file(path))
    }

    /// Like [`open_partial`](Self::open_partial), from bytes.
    ///
    /// ```
    /// use zonal::{Mirrored, Zone};
    ///
    /// let bytes = zonal::to_bytes(&(1_u8, 2_u8, 3_u8))?;
    /// assert_eq!(Zone::<Mirrored<(u8, u8)>>::from_bytes_partial(&bytes)?.1, 2);
    /// # Ok::<(), zonal::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for `open_partial`.
    pub fn from_bytes_partial(image: &[u8]) -> Result<Partial<Zone<T>>, Error> {
        #[cfg(feature = "std")]
        if crate::image::Header::read(image)?.is_live() {
            return Zone::from_bytes_partial(&crate::live::image_of_bytes(image)?);
        }
        let target = Target::of::<T>();
        if !target.differs_from(image) {
            return Ok(Partial { known: Zone::from_bytes(image)?, skipped: Vec::new() });
        }
        let (converted, skipped) = target.convert(image, Mode::Partial)?;
        Ok(Partial { known: open_converted(converted)?, skipped })
    }
}
