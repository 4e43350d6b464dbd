//! Migration in terms of ordinary types: conversions between them, and the calls that tell more than [`load`](super::load).

use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::marker::PhantomData;
#[cfg(feature = "std")]
use std::path::Path;

use super::naming::with_path;
use super::restorer::Restorer;
use super::via::Via;
use super::walk::Walk;
use super::writer::Writer;
use super::{Mirror, Mirrored, Restore};
use crate::format::Parts;
use crate::raw::describe::Stopped;
use crate::raw::try_push;
use crate::schema::conversions::{convert_all, output};
use crate::{Error, ErrorKind, Image, Partial, Relocatable, Zone};

/// Fills in a worksheet by restoring each input, converting it, and writing the result in the way `W`.
///
/// One restorer and one writer serve all the rows, and the writer is told which object each `Rc` was restored from. So an
/// `Rc` that a conversion passes on is still the object that the rest of the image shares.
pub fn convert_mirrored<I: for<'a> Restore<'a>, W: Via<T>, T>(
    image: Image,
    convert: impl Fn(I) -> Result<T, String>,
) -> Result<Image, Stopped> {
    convert_all::<I::Zoned, W::Zoned, Relocatable>(image, |inputs, scope| {
        let (restorer, mut outputs) = (Restorer::noting_origins(), Vec::new());
        let writer = Writer { walk: Walk::default(), brand: PhantomData };
        for (row, input) in inputs.enumerate() {
            let Ok(old) = I::restore(input, &restorer) else {
                return Err(Stopped::AtRow(row, restorer.into_error().to_string()));
            };
            restorer.take_origins().into_iter().try_for_each(|tell| tell(&writer, scope))?;
            let new = convert(old).map_err(|why| Stopped::AtRow(row, why))?;
            let placed = output(scope, writer.content::<W, T>(&new));
            match placed {
                Ok(output) => try_push(&mut outputs, output)?,
                Err(error) => {
                    let refusal = writer.walk.into_error(ErrorKind::Invalid, "stored");
                    return Err(refusal.map_or(error.into(), |why| Stopped::AtRow(row, why.to_string())));
                }
            }
        }
        Ok(outputs)
    })
}

/// A value that has been read by [`migrate`](fn@crate::migrate) or [`migrate_bytes`].
///
/// ```
/// let read = zonal::migrate_bytes::<Option<u64>>(&zonal::to_bytes(&7_u8)?)?;
/// assert_eq!((read.value, read.was_migrated), (Some(7), true));
/// # Ok::<(), zonal::Error>(())
/// ```
#[derive(Debug)]
#[non_exhaustive]
pub struct Migrated<T> {
    /// What the image holds, as the present type.
    pub value: T,
    /// Whether the image had other types, in which case saving the value avoids converting it again next time.
    pub was_migrated: bool,
}

fn restored<T: for<'a> Restore<'a>>(zone: Zone<Mirrored<T>>) -> Result<Migrated<T>, Error> {
    Ok(Migrated { value: T::from_zoned(&zone)?, was_migrated: zone.was_migrated() })
}

/// Like [`from_bytes`](crate::from_bytes), and also returns whether the image had older types.
///
/// ```
/// let bytes = zonal::to_bytes(&7_u8)?;
/// assert!(zonal::migrate_bytes::<u64>(&bytes)?.was_migrated);
/// assert!(!zonal::migrate_bytes::<u8>(&bytes)?.was_migrated);
/// # Ok::<(), zonal::Error>(())
/// ```
///
/// # Errors
///
/// As for `from_bytes`.
pub fn migrate_bytes<T: for<'a> Restore<'a>>(image: &[u8]) -> Result<Migrated<T>, Error> {
    let named = |error| with_path(error, image);
    if Parts::can_be_viewed_as::<Mirrored<T>>(image) {
        return Ok(Migrated {
            value: T::from_zoned(Zone::view(image).map_err(named)?)?,
            was_migrated: false,
        });
    }
    restored(Zone::migrate_bytes(image).map_err(named)?)
}

/// Like [`load`](crate::load), and also returns whether the file had older types. The file is not changed.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("sizes.zone");
/// zonal::save(&path, &vec![1_u16, 2])?;
/// let sizes = zonal::migrate::<Vec<u64>>(&path)?;
/// if sizes.was_migrated {
///     zonal::save(&path, &sizes.value)?;
/// }
/// assert!(!zonal::migrate::<Vec<u64>>(&path)?.was_migrated);
/// # Ok::<(), zonal::Error>(())
/// ```
///
/// # Errors
///
/// As for `load`.
#[cfg(feature = "std")]
pub fn migrate<T: for<'a> Restore<'a>>(path: impl AsRef<Path>) -> Result<Migrated<T>, Error> {
    let path = path.as_ref();
    let image = || crate::image::read_file(path);
    let zone = Zone::migrate(path).map_err(|error| match error.offset().map(|_| image()) {
        Some(Ok(image)) => with_path(error, &image),
        _ => error,
    })?;
    restored(zone).map_err(|error| error.in_file(path))
}

impl<T: Mirror> Partial<T> {
    /// The value, which must not be saved over the image that it came from. There is no `Deref` to it, so that code which
    /// saves a `&T` does not take a `Partial` unnoticed.
    ///
    /// ```
    /// let bytes = zonal::to_bytes(&(1_u8, 2_u8, 3_u8))?;
    /// assert_eq!(*zonal::from_bytes_partial::<(u8, u8)>(&bytes)?.read_only(), (1, 2));
    /// # Ok::<(), zonal::Error>(())
    /// ```
    pub fn read_only(&self) -> &T {
        &self.known
    }
}

fn restored_partly<T: for<'a> Restore<'a>>(zone: Partial<Zone<Mirrored<T>>>) -> Result<Partial<T>, Error> {
    Ok(Partial { known: T::from_zoned(&zone)?, skipped: zone.skipped })
}

/// Like [`from_bytes`](crate::from_bytes), but the image may also have newer types, as for [`Zone::from_bytes_partial`].
///
/// ```
/// #[derive(zonal::Mirror)]
/// struct Newer { name: String, stars: u32 }
///
/// #[derive(zonal::Mirror)]
/// struct Package { name: String }
///
/// let bytes = zonal::to_bytes(&Newer { name: "zlib".into(), stars: 5 })?;
/// assert_eq!(zonal::from_bytes_partial::<Package>(&bytes)?.read_only().name, "zlib");
/// # Ok::<(), zonal::Error>(())
/// ```
///
/// # Errors
///
/// As for `from_bytes`, except that fields which `T` lacks are skipped.
pub fn from_bytes_partial<T: for<'a> Restore<'a>>(image: &[u8]) -> Result<Partial<T>, Error> {
    restored_partly(Zone::from_bytes_partial(image).map_err(|error| with_path(error, image))?)
}

/// Like [`load`](crate::load), but the file may also have newer types, as for [`Zone::open_partial`].
///
/// ```
/// #[derive(zonal::Mirror)]
/// struct Newer { port: u16, threads: u8 }
///
/// #[derive(zonal::Mirror)]
/// struct Settings { port: u16 }
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("settings.zone");
/// zonal::save(&path, &Newer { port: 8080, threads: 4 })?;
/// let settings = zonal::load_partial::<Settings>(&path)?;
/// assert_eq!(settings.read_only().port, 8080);
/// assert_eq!(settings.skipped(), ["Settings.threads"]);
/// # Ok::<(), zonal::Error>(())
/// ```
///
/// # Errors
///
/// As for `load`, except that fields which `T` lacks are skipped.
#[cfg(feature = "std")]
pub fn load_partial<T: for<'a> Restore<'a>>(path: impl AsRef<Path>) -> Result<Partial<T>, Error> {
    let path = path.as_ref();
    from_bytes_partial(&crate::image::read_file(path)?).map_err(|error| error.in_file(path))
}
