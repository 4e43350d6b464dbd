//! From an ordinary value to a zone, an image or a file, and back.

#[cfg(feature = "std")]
use std::path::Path;

use super::writer::Writer;
use super::{Mirror, Mirrored, Restore};
use crate::{Arena, Error, Image, Zone};

/// Converts `value` to its *mirror*, the zoned type with the same data, and returns a zone that holds it, to read,
/// edit or store.
///
/// ```
/// let mut zone = zonal::to_zone(&vec![String::from("one")])?;
/// zone.edit(|words| words.push("two"));
/// assert_eq!(*zone, ["one", "two"]);
/// # Ok::<(), zonal::Error>(())
/// ```
///
/// # Errors
///
/// If there is no memory, or a value has no mirror: a path that is not UTF-8, two keys of a map that are stored alike,
/// a cycle of `Rc`s, or what an adapter refuses. The message has the value's path.
pub fn to_zone<T: Mirror + ?Sized>(value: &T) -> Result<Zone<Mirrored<T>>, Error> {
    let mut refusal = None;
    Zone::try_build_in(Arena::new(), |slot| Writer::run(value, slot, &mut refusal))
        .map_err(|error| refusal.unwrap_or_else(|| error.into()))
}

/// Serializes `value` to bytes, which we call an *image*. The same value always gives the same bytes.
///
/// ```
/// let bytes = zonal::to_bytes(&("answer", 42_u8))?;
/// assert_eq!(zonal::from_bytes::<(String, u8)>(&bytes)?, ("answer".into(), 42));
/// # Ok::<(), zonal::Error>(())
/// ```
///
/// # Errors
///
/// As for [`to_zone`], and if a `validate` hook refuses a value.
pub fn to_bytes<T: Mirror + ?Sized>(value: &T) -> Result<Image, Error> {
    let mut image = Image::new();
    write_into(value, &mut image)?;
    image.trim();
    Ok(image)
}

/// Like [`to_bytes`], but it replaces the content of `image` and reuses its memory. Once that is large enough, a value with
/// no map and nothing shared is written straight into it, which is about twice as fast.
///
/// ```
/// let mut image = zonal::Image::new();
/// for tick in 1..=3_u32 {
///     zonal::write_into(&(tick, "running"), &mut image)?;
///     assert_eq!(zonal::from_bytes::<(u32, String)>(&image)?.0, tick);
/// }
/// # Ok::<(), zonal::Error>(())
/// ```
///
/// # Errors
///
/// As for [`to_bytes`]. The image is then empty.
pub fn write_into<T: Mirror + ?Sized>(value: &T, image: &mut Image) -> Result<(), Error> {
    let mut refusal = None;
    Zone::write_built(|slot| Writer::run(value, slot, &mut refusal), image)
        .map_err(|error| refusal.unwrap_or(error))
}

/// Deserializes a value from the bytes of an image, which need not be aligned. An image of older types is
/// [migrated](Zone::migrate_bytes). An image of the present types is read in place if it is aligned to 8, as an
/// [`Image`] is. Any other is copied first.
///
/// ```
/// let bytes = zonal::to_bytes(&vec![1_u16, 2])?;
/// assert_eq!(zonal::from_bytes::<Vec<u64>>(&bytes)?, [1, 2]);
/// # Ok::<(), zonal::Error>(())
/// ```
///
/// # Errors
///
/// If the image is damaged or cannot be migrated, and as for [`Mirror::from_zoned`].
pub fn from_bytes<T: for<'a> Restore<'a>>(image: &[u8]) -> Result<T, Error> {
    Ok(super::migrate_bytes(image)?.value)
}

/// Writes the image of `value` to a file, atomically and durably, as [`Zone::save`] does. It replaces whatever
/// the file holds, so use [`update`] to change a file that has other writers.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("primes.zone");
/// zonal::save(&path, &vec![2_u32, 3, 5])?;
/// assert_eq!(zonal::load::<Vec<u32>>(&path)?, [2, 3, 5]);
/// # Ok::<(), zonal::Error>(())
/// ```
///
/// # Errors
///
/// As for [`to_bytes`], and if the file cannot be written.
#[cfg(feature = "std")]
pub fn save<T: Mirror + ?Sized>(path: impl AsRef<Path>, value: &T) -> Result<(), Error> {
    let path = path.as_ref();
    to_zone(value).map_err(|error| error.in_file(path))?.save(path)
}

/// Reads a value from a file. An image of older types is [migrated](Zone::migrate), and the file is not changed.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("name.zone");
/// zonal::save(&path, "borrowed")?;
/// assert_eq!(zonal::load::<String>(&path)?, "borrowed");
/// # Ok::<(), zonal::Error>(())
/// ```
///
/// # Errors
///
/// If the file cannot be read, and as for [`from_bytes`].
#[cfg(feature = "std")]
pub fn load<T: for<'a> Restore<'a>>(path: impl AsRef<Path>) -> Result<T, Error> {
    Ok(super::migrate(path)?.value)
}

/// Waits for the file's other writers, then [loads](load) the value, changes it and [saves](save) it, so that no update
/// is lost. If the closure returns `Err` or panics, the file stays as it was. Readers never wait.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("primes.zone");
/// zonal::save(&path, &vec![2_u32, 3])?;
/// let count = zonal::update(&path, |primes: &mut Vec<u32>| {
///     primes.push(5);
///     Ok::<_, zonal::Error>(primes.len())
/// })?;
/// assert_eq!((count, zonal::load::<Vec<u32>>(&path)?), (3, vec![2, 3, 5]));
/// # Ok::<(), zonal::Error>(())
/// ```
///
/// # Errors
///
/// The closure's own, and those of [`load`] and [`save`]. The file must exist: create it with
/// `zonal::to_zone(&value)?.save_if_absent(path)`.
#[cfg(feature = "std")]
pub fn update<T: for<'a> Restore<'a>, R, E: From<Error>>(
    path: impl AsRef<Path>,
    change: impl FnOnce(&mut T) -> Result<R, E>,
) -> Result<R, E> {
    let path = path.as_ref();
    let turn = crate::image::Update::begin(path)?;
    let mut value = load::<T>(path)?;
    let result = change(&mut value)?;
    turn.save(&to_zone(&value).map_err(|error| error.in_file(path))?)?;
    Ok(result)
}
