//! Reads that borrow a buffer and make no zone.
//!
//! A backend's bytes are not aligned, so a record is still copied once. But the buffer is used again, and nothing is
//! set up for editing.

use std::fmt;
use std::marker::PhantomData;

use zonal::image::Checksum;
use zonal::{Image, Root, Viewable};

use crate::backend::Fetch;
use crate::entries::{Lookup, Scan};
use crate::reader::at_key;
use crate::record::{Record, fingerprint_of};
use crate::{Error, KeyRange, Reader, checks, keys};

impl Reader<'_> {
    /// The root of the zone under `key`, validated and read in `buffer`, which grows as needed and can be used
    /// again. It is faster than [`get`](Self::get).
    ///
    /// ```
    /// # let folder = tempfile::tempdir().unwrap();
    /// # let store = zonal_store::Store::open(folder.path().join("store"))?;
    /// store.put("greeting", &zonal::Zone::<zonal::String>::new("hello"))?;
    /// let mut buffer = zonal::Image::new();
    /// let text = store.read()?.view::<zonal::String>("greeting", &mut buffer)?;
    /// assert_eq!(*text.unwrap(), "hello");
    /// # Ok::<(), zonal_store::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`get`](Self::get).
    pub fn view<'b, T: Root<Discipline: Viewable>>(
        &self,
        key: &str,
        buffer: &'b mut Image,
    ) -> Result<Option<&'b T>, Error> {
        let stored_key = keys::of_zone(key);
        let Some(len) =
            self.entries.value(&stored_key, Lookup::Get, |value| copy(value, buffer)).map_err(at_key(key))?
        else {
            return Ok(None);
        };
        let root = len.and_then(|len| self.root_in((&stored_key, &buffer[..len]), fingerprint_for::<T>()));
        root.map(Some).map_err(at_key(key))
    }

    /// Like [`scan`](Self::scan), but each root is borrowed from one reused buffer, as by [`view`](Self::view).
    ///
    /// ```
    /// # let folder = tempfile::tempdir().unwrap();
    /// # let store = zonal_store::Store::open(folder.path().join("store"))?;
    /// store.put("a", &zonal::Zone::<u32>::new(1))?;
    /// store.put("b", &zonal::Zone::<u32>::new(2))?;
    /// let snapshot = store.read()?;
    /// let (mut views, mut sum) = (snapshot.views::<u32>(..), 0);
    /// while let Some((_key, number)) = views.try_next()? {
    ///     sum += number;
    /// }
    /// assert_eq!(sum, 3);
    /// # Ok::<(), zonal_store::Error>(())
    /// ```
    pub fn views<T: Root<Discipline: Viewable>>(&self, range: impl Into<KeyRange>) -> Views<'_, T> {
        let scan = self.entries.scan(&range.into(), Fetch::Whole);
        Views {
            reader: self,
            scan,
            buffer: Image::new(),
            fingerprint: fingerprint_for::<T>(),
            root: PhantomData,
        }
    }

    /// The root in an entry whose value is aligned. `fingerprint` is that of `T`, so no schema need be compared.
    fn root_in<'b, T: Root<Discipline: Viewable>>(
        &self,
        (key, value): (&[u8], &'b [u8]),
        fingerprint: u64,
    ) -> Result<&'b T, Error> {
        let record = Record::read(checks::content(key, value)?)?;
        if record.fingerprint != fingerprint {
            // The whole image has the schema, by which the error names the difference.
            zonal::raw::view::<T>(&self.schemas.image(record, &self.entries)?, Checksum::Skip)?;
        }
        Ok(zonal::raw::view_body(
            record.body,
            record.shared as usize,
            record.exports as usize,
            record.next_export,
        )?)
    }
}

fn fingerprint_for<T: Root<Discipline: Viewable>>() -> u64 {
    fingerprint_of(zonal::raw::encoded_schema::<T>())
}

/// Puts `value` at the start of `buffer`, and returns its length.
#[inline]
fn copy(value: &[u8], buffer: &mut Image) -> Result<usize, Error> {
    match buffer.get_mut(..value.len()) {
        Some(room) => room.copy_from_slice(value),
        None => *buffer = Image::copy_of(value)?,
    }
    Ok(value.len())
}

/// The scan that [`Reader::views`] begins.
///
/// ```
/// # use zonal::Zone;
/// # let folder = tempfile::tempdir().unwrap();
/// # let store = zonal_store::Store::open(folder.path().join("store"))?;
/// store.put("a", &Zone::<u8>::new(1))?;
/// let snapshot = store.read()?;
/// let mut views = snapshot.views::<u8>(..);
/// assert_eq!(views.try_next()?, Some(("a", &1)));
/// assert_eq!(views.try_next()?, None);
/// # Ok::<(), zonal_store::Error>(())
/// ```
pub struct Views<'a, T> {
    reader: &'a Reader<'a>,
    scan: Scan<'a>,
    buffer: Image,
    fingerprint: u64,
    root: PhantomData<fn() -> T>,
}

impl<T: Root<Discipline: Viewable>> Views<'_, T> {
    /// The next key and its root, which last until the next call. A zone of another type gives an error, and the
    /// scan can go on.
    ///
    /// ```
    /// # use zonal::Zone;
    /// # let folder = tempfile::tempdir().unwrap();
    /// # let store = zonal_store::Store::open(folder.path().join("store"))?;
    /// store.put("a", &Zone::<bool>::new(true))?;
    /// store.put("b", &Zone::<u8>::new(2))?;
    /// let snapshot = store.read()?;
    /// let mut views = snapshot.views::<u8>(..);
    /// assert!(views.try_next().is_err());
    /// assert_eq!(views.try_next()?, Some(("b", &2)));
    /// # Ok::<(), zonal_store::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for an item of [`Reader::scan`].
    pub fn try_next(&mut self) -> Result<Option<(&str, &T)>, Error> {
        let Some((key, value)) = self.scan.next()? else { return Ok(None) };
        let name = keys::name_in(key)?;
        let root = copy(value, &mut self.buffer)
            .and_then(|len| self.reader.root_in((key, &self.buffer[..len]), self.fingerprint));
        Ok(Some((name, root.map_err(at_key(name))?)))
    }
}

impl<T> fmt::Debug for Views<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Views").finish_non_exhaustive()
    }
}
