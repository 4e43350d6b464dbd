//! The calls of [`Zone`] that open and save files and streams.

use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;

use super::origin::IfChanged;
use super::{Origin, Turn, open_with, read_image, read_open_file};
use crate::{Editor, Error, ErrorKind, Region, Root, Zone};

impl<T: Root> Zone<T> {
    /// The file that the zone was opened from. [`Origin`] has an example.
    pub fn origin(&self) -> &Origin {
        &self.origin
    }

    /// Makes the zone count as opened from another zone's file, or with `Origin::default()` from none. [`Origin`] has
    /// an example.
    pub fn set_origin(&mut self, origin: Origin) {
        self.origin = origin;
    }
}

impl<T: Root<Discipline: Region>> Zone<T> {
    /// Reads a file that [`save`](Self::save) wrote, or the latest commit of a [live file](crate::ZoneFile), and
    /// validates it. Editing the zone does not change the file.
    ///
    /// ```
    /// use zonal::Zone;
    ///
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("data.zone");
    /// Zone::<zonal::Vec<u32>>::new([2, 3]).save(&path)?;
    ///
    /// let mut primes = Zone::<zonal::Vec<u32>>::open(&path)?;
    /// primes.edit(|z| z.push(5));
    /// primes.save(&path)?;
    /// assert_eq!(*Zone::<zonal::Vec<u32>>::open(&path)?, [2, 3, 5]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// [Saving and opening](crate::manual::images#saving-and-opening) compares the ways to open an image.
    ///
    /// # Errors
    ///
    /// If the file cannot be read, and as for [`from_bytes`](Self::from_bytes). A file that an older version of the
    /// type wrote needs [`migrate`](Self::migrate).
    pub fn open(path: impl AsRef<Path>) -> Result<Zone<T>, Error> {
        open_with(path.as_ref(), |file, len| Zone::from_image(read_open_file(file, len)?))
    }

    /// Reads and validates one image from a stream, and leaves what follows it unread.
    ///
    /// ```
    /// use zonal::Zone;
    ///
    /// let mut stream = Vec::new();
    /// Zone::<u8>::new(1).write_to(&mut stream)?;
    /// Zone::<zonal::String>::new("two").write_to(&mut stream)?;
    ///
    /// let mut source = stream.as_slice();
    /// assert_eq!(*Zone::<u8>::read_from(&mut source)?, 1);
    /// assert_eq!(*Zone::<zonal::String>::read_from(&mut source)?, "two");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If reading fails, and as for [`from_bytes`](Self::from_bytes).
    pub fn read_from(source: impl Read) -> Result<Zone<T>, Error> {
        Zone::from_image(read_image(source, None)?)
    }

    /// Writes the zone to a file, atomically and durably: after a crash or a full disk, either the old file or the
    /// new one is there, complete.
    ///
    /// If the zone was opened from this file, and another writer has changed the file since, it refuses to save.
    /// [`update`](Self::update) avoids that by making writers take turns. See
    /// [Files and other writers](crate::manual::images#files-and-other-writers).
    ///
    /// ```
    /// use zonal::{ErrorKind, Zone};
    ///
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("count.zone");
    /// Zone::<u64>::new(1).save(&path)?;
    /// let (mut first, second) = (Zone::<u64>::open(&path)?, Zone::<u64>::open(&path)?);
    /// first.edit(|count| count.set(2));
    /// first.save(&path)?;
    /// assert_eq!(second.save(&path).unwrap_err().kind(), ErrorKind::Conflict);
    /// # Ok::<(), zonal::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Conflict`] in that case. It also fails if a `validate` hook refuses a value, memory runs out,
    /// or the file cannot be written. After an error the file is as it was, unless the kind is
    /// [`ErrorKind::OutcomeUnknown`].
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        self.origin.save(self, path)
    }

    /// Like [`save`](Self::save), but whatever other writers have done to the file is lost.
    ///
    /// ```
    /// use zonal::Zone;
    ///
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("count.zone");
    /// Zone::<u64>::new(1).save(&path)?;
    /// let before = Zone::<u64>::open(&path)?;
    /// Zone::<u64>::new(2).save(&path)?;
    /// before.overwrite(&path)?;
    /// assert_eq!(*Zone::<u64>::open(&path)?, 1);
    /// # Ok::<(), zonal::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`save`](Self::save), but never a conflict.
    pub fn overwrite(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        self.origin.overwrite(self, path)
    }

    /// Saves the zone only if there is no file at `path`, and returns whether it did. If several writers try to
    /// create the file at once, exactly one succeeds, and then all can [`update`](Self::update) it.
    ///
    /// ```
    /// use zonal::Zone;
    ///
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("count.zone");
    /// assert!(Zone::<u64>::new(1).save_if_absent(&path)?);
    /// assert!(!Zone::<u64>::new(2).save_if_absent(&path)?);
    /// assert_eq!(*Zone::<u64>::open(&path)?, 1);
    /// # Ok::<(), zonal::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`save`](Self::save). A file that is already there is not an error.
    pub fn save_if_absent(&self, path: impl AsRef<Path>) -> Result<bool, Error> {
        let path = path.as_ref();
        if path.exists() {
            return Ok(false);
        }
        match self.origin.create(path, &|file| self.write_image_to(file)) {
            Ok(()) => Ok(true),
            Err(error) if error.kind() == ErrorKind::Conflict => Ok(false),
            Err(error) => Err(error.in_file(path)),
        }
    }

    /// Waits for other writers, then opens the file, edits it and saves it, so that no update is lost. If the closure
    /// returns `Err` or panics, the file stays as it was. Readers never wait.
    ///
    /// ```
    /// use zonal::Zone;
    ///
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("log.zone");
    /// type Log = zonal::Vec<zonal::String>;
    ///
    /// Zone::<Log>::new(["started"]).save_if_absent(&path)?;
    /// let len = Zone::<Log>::update(&path, |log| {
    ///     log.push("updated");
    ///     Ok::<_, zonal::Error>(log.len())
    /// })?;
    /// assert_eq!((len, Zone::<Log>::open(&path)?.len()), (2, 2));
    /// # Ok::<(), zonal::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// The closure's own, and those of [`open`](Self::open) and [`save`](Self::save).
    pub fn update<R, E: From<Error>>(
        path: impl AsRef<Path>,
        edit: impl for<'z> FnOnce(&mut Editor<'z, T>) -> Result<R, E>,
    ) -> Result<R, E> {
        let update = Update::begin(&path)?;
        let mut zone = Zone::<T>::open(&path)?;
        let result = zone.edit(edit)?;
        update.save(&zone)?;
        Ok(result)
    }

    /// Writes the zone's image to a stream, and flushes it.
    ///
    /// [`read_from`](Self::read_from) has an example.
    ///
    /// # Errors
    ///
    /// If a `validate` hook refuses a value, in which case nothing is written, or if writing fails.
    pub fn write_to(&self, mut sink: impl Write) -> Result<(), Error> {
        sink.write_all(&self.try_to_bytes()?)?;
        Ok(sink.flush()?)
    }

    /// Fills an empty file with the zone's image.
    pub(super) fn write_image_to(&self, mut file: &File) -> Result<(), Error> {
        self.stream_image(&mut file, crate::image::BlockOrder::Canonical)
    }
}

/// An exclusive lock on a file, for an update that does more than [`Zone::update`], such as migrating. Other
/// writers wait until you call [`save`](Self::save) or drop this value. Another write to the file on the same
/// thread is an error.
///
/// ```
/// use zonal::Zone;
/// use zonal::image::Update;
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("count.zone");
/// Zone::<u8>::new(255).save(&path)?;
///
/// let update = Update::begin(&path)?;
/// let mut zone = Zone::<u64>::migrate(&path)?;
/// zone.edit(|count| count.set(256));
/// update.save(&zone)?;
/// assert_eq!(*Zone::<u64>::open(&path)?, 256);
/// # Ok::<(), zonal::Error>(())
/// ```
#[must_use = "the turn ends when this is dropped"]
pub struct Update {
    turn: Turn,
    /// The path as the caller spelled it, for errors.
    path: std::path::PathBuf,
}

impl Update {
    /// Waits for the other writers of the file, which must exist and be one that the caller may write.
    ///
    /// [`Update`] has an example.
    ///
    /// # Errors
    ///
    /// If the file does not exist, or the caller may not write it.
    pub fn begin(path: impl AsRef<Path>) -> Result<Update, Error> {
        let path = path.as_ref();
        Ok(Update { turn: Turn::take(path).map_err(|error| error.in_file(path))?, path: path.into() })
    }

    /// Saves `zone` to the file, as [`Zone::save`] does, and releases the lock.
    ///
    /// # Errors
    ///
    /// As for [`Zone::save`].
    pub fn save<T: Root<Discipline: Region>>(self, zone: &Zone<T>) -> Result<(), Error> {
        let saved = zone.origin.replace(self.turn, IfChanged::Refuse, &|file| zone.write_image_to(file));
        saved.map_err(|error| error.in_file(&self.path))
    }
}
