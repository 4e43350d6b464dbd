//! Which file a zone was opened from, and what that held, so that saving over it cannot lose another writer's update.
//!
//! Invariant: the stamp is taken before the file is read, and is compared and renewed only under the file's turn.
//! The file is not kept open, so a program may hold any number of zones.

use std::fs::{File, Metadata};
use std::io;
use std::path::Path;

use super::positioned::read_up_to;
use super::{Turn, open_for_reading};
use crate::format::Header;
use crate::format::origin::{Origin, Record, Stamp};
use crate::{Error, ErrorKind, Region, Root, Zone};

impl Stamp {
    fn read(file: &File, metadata: &Metadata) -> io::Result<Stamp> {
        let mut head = [0; Header::SIZE];
        read_up_to(file, 0, &mut head)?;
        Ok(Stamp { head, modified: metadata.modified().ok(), created: metadata.created().ok(), commit: 0 })
    }

    fn with_latest_commit(self, file: &File) -> Stamp {
        let is_live = Header::read(&self.head).is_ok_and(|header| header.is_live());
        // Damage is reported by whoever reads the file, and is a change to whoever saves.
        Stamp { commit: if is_live { crate::live::latest_commit(file).unwrap_or(0) } else { 0 }, ..self }
    }

    fn of(file: &File) -> io::Result<Stamp> {
        Ok(Stamp::read(file, &file.metadata()?)?.with_latest_commit(file))
    }

    /// A replacement changes both times, which catches it even if the checksums agree. `touch` changes only one, and
    /// an overlay file system only the other, when it copies a file up.
    fn matches(&self, other: &Stamp) -> bool {
        (self.head, self.commit) == (other.head, other.commit)
            && (self.commit != 0
                || self.modified == other.modified
                || (self.created.is_some() && self.created == other.created))
    }
}

impl Record {
    fn is_of(&self, turn: &Turn) -> bool {
        turn.file().is_at(&self.path).unwrap_or(false)
    }
}

impl Origin {
    /// The origin of a file that has just been opened at the absolute `path`. For a live one, the caller goes on to
    /// [set the commit](Self::set_commit).
    pub(crate) fn of_open_file(path: &Path, file: &File, metadata: &Metadata) -> io::Result<Origin> {
        Ok(Origin::at(path.into(), Stamp::read(file, metadata)?))
    }

    pub(crate) fn set_commit(&self, commit: u64) {
        if let Some(record) = &self.0 {
            record.stamp().commit = commit;
        }
    }

    /// Like [`save`](Self::save), with a file that `fill` writes.
    pub(crate) fn save_with(&self, path: &Path, fill: &Fill<'_>) -> Result<(), Error> {
        self.write(path, IfChanged::Refuse, fill)
    }

    /// Saves `zone` as [`Zone::save`] would if this were its origin.
    ///
    /// ```
    /// use zonal::Zone;
    ///
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("count.zone");
    /// Zone::<u8>::new(1).save(&path)?;
    /// let opened = Zone::<u8>::open(&path)?;
    /// opened.origin().save(&Zone::<u8>::new(*opened + 1), &path)?;
    /// assert_eq!(*Zone::<u8>::open(&path)?, 2);
    /// # Ok::<(), zonal::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`Zone::save`].
    pub fn save<T: Root<Discipline: Region>>(
        &self,
        zone: &Zone<T>,
        path: impl AsRef<Path>,
    ) -> Result<(), Error> {
        self.save_with(path.as_ref(), &|file| zone.write_image_to(file))
    }

    /// Saves `zone` as [`Zone::overwrite`] would if this were its origin.
    ///
    /// ```
    /// use zonal::Zone;
    ///
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("count.zone");
    /// Zone::<u8>::new(1).save(&path)?;
    /// let opened = Zone::<u8>::open(&path)?;
    /// Zone::<u8>::new(2).save(&path)?;
    /// opened.origin().overwrite(&Zone::<u8>::new(3), &path)?;
    /// assert_eq!(*Zone::<u8>::open(&path)?, 3);
    /// # Ok::<(), zonal::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`Zone::overwrite`].
    pub fn overwrite<T: Root<Discipline: Region>>(
        &self,
        zone: &Zone<T>,
        path: impl AsRef<Path>,
    ) -> Result<(), Error> {
        self.write(path.as_ref(), IfChanged::Overwrite, &|file| zone.write_image_to(file))
    }

    /// Replaces or creates the file at `path`. `fill` is called again, with an empty file, if another writer creates
    /// the file first.
    pub(super) fn write(&self, path: &Path, if_changed: IfChanged, fill: &Fill<'_>) -> Result<(), Error> {
        let write = || {
            let turn = match Turn::take_if_present(path)? {
                Some(turn) => turn,
                None => match self.create(path, fill) {
                    Err(error) if error.kind() == ErrorKind::Conflict => Turn::take(path)?,
                    created => return created,
                },
            };
            self.replace(turn, if_changed, fill)
        };
        write().map_err(|error| error.in_file(path))
    }

    pub(super) fn create(&self, path: &Path, fill: &Fill<'_>) -> Result<(), Error> {
        let mut stamp = None;
        let turn = Turn::create(path, stamping(fill, &mut stamp))?;
        self.renew(&turn, stamp);
        Ok(())
    }

    pub(super) fn replace(
        &self,
        mut turn: Turn,
        if_changed: IfChanged,
        fill: &Fill<'_>,
    ) -> Result<(), Error> {
        if let (IfChanged::Refuse, Some(record)) = (if_changed, &self.0)
            && record.is_of(&turn)
            && !record.stamp().matches(&Stamp::of(turn.file())?)
        {
            let message = "another writer has changed the file since it was opened, and saving would undo that: \
                           open it again, use `update` to take turns, or `overwrite` it";
            return Err(Error::new(ErrorKind::Conflict, message));
        }
        let (old, mut stamp) = (turn.file().clone(), None);
        let outcome = turn.replace(stamping(fill, &mut stamp));
        // An unknown outcome has replaced the file too, and trying again is then no conflict.
        if *turn.file() != old {
            self.renew(&turn, stamp);
        }
        outcome.map(drop)
    }

    fn renew(&self, turn: &Turn, stamp: Option<Stamp>) {
        if let (Some(record), Some(stamp)) = (&self.0, stamp)
            && record.is_of(turn)
        {
            *record.stamp() = stamp;
        }
    }
}

/// Writes the content of a new file.
pub(crate) type Fill<'a> = dyn Fn(&File) -> Result<(), Error> + 'a;

/// What to do about a file that has changed since it was opened.
#[derive(Clone, Copy)]
pub(super) enum IfChanged {
    Refuse,
    Overwrite,
}

/// Takes the new file's stamp before it has its name, when a failure still changes nothing.
fn stamping(fill: &Fill<'_>, stamp: &mut Option<Stamp>) -> impl FnOnce(&File) -> Result<(), Error> {
    move |file| {
        fill(file)?;
        *stamp = Some(Stamp::of(file)?);
        Ok(())
    }
}

/// The zone that `open` makes of the file at `path`, with that as its origin. `open` is also given the file's
/// length, unless it is a stream. An error names the path.
pub(crate) fn open_with<T: Root>(
    path: &Path,
    open: impl FnOnce(&File, Option<u64>) -> Result<Zone<T>, Error>,
) -> Result<Zone<T>, Error> {
    let opened = || {
        let (file, metadata) = open_for_reading(path)?;
        if !metadata.is_file() {
            return open(&file, None);
        }
        let origin =
            Origin::at(std::path::absolute(path)?, Stamp::read(&file, &metadata)?.with_latest_commit(&file));
        let mut zone = open(&file, Some(metadata.len()))?;
        zone.set_origin(origin);
        Ok(zone)
    };
    opened().map_err(|error| error.in_file(path))
}
