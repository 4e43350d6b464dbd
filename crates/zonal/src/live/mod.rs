//! A zone that lives in its file.
//!
//! The file is a packed zone followed by commits ([`format`]). A commit holds the blocks that a transaction made, at
//! the place where they will stay, and patches to earlier bytes. Memory always holds exactly the bytes that some
//! commit leaves: a writer undoes its own transaction, and applies the commit as any reader would.
//!
//! | Module | Job |
//! |---|---|
//! | [`log`] | finds the latest commit |
//! | [`snapshot`], [`mapped`], [`as_image`] | bring it into memory |
//! | [`commit`] | turns a transaction into a commit, or into a compacted file |
//! | [`writer`] | writes and syncs in an order that survives a crash |
//! | [`retype`](mod@retype) | replaces a file of other types |
//! | [`signals`] | keeps readers and the writer out of each other's way |

mod as_image;
mod by_position;
mod commit;
#[cfg(test)]
mod crash_tests;
mod format;
mod log;
#[allow(unsafe_code)]
mod mapped;
mod retype;
mod signals;
mod snapshot;
mod writer;

use core::fmt;
use core::ops::Deref;
use std::path::{Path, PathBuf};

pub(crate) use as_image::{image_of_bytes, image_of_file, latest_commit};
pub(crate) use by_position::PinnedCommit;
use commit::Request;
pub(crate) use retype::retype;
use snapshot::Snapshot;
use writer::{Writer, note_durable_name, write_new};

use crate::image::file::{OpenFile, Turn, open_for_reading};
use crate::image::{Header, Origin};
use crate::{Editor, Error, ErrorKind, Place, Relocatable, Root, Zone, ZoneId};

fn schema_of<T: Root<Discipline = Relocatable>>() -> &'static [u8] {
    &crate::raw::described::<T>().head[Header::SIZE..]
}

/// A zone that stays in its file, and is updated there by transactions. We call such a file a *live file*.
///
/// It dereferences to the root as of one commit, and [`transact`](Self::transact) writes only what changed.
///
/// Any number of processes and threads may each have the file open. They read at the same time and take turns to
/// write. A reader never waits, and is never waited for.
///
/// ```
/// use zonal::{Empty, ZoneFile};
///
/// type Visits = zonal::HashMap<zonal::String, u64>;
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("visits.zone");
/// let mut visits = ZoneFile::<Visits>::open_or_create(&path, Empty)?;
/// let mut other = ZoneFile::<Visits>::open(&path)?;
///
/// visits.transact(|z| {
///     *z.entry("/index.html").or_default() += 1;
///     Ok::<_, zonal::Error>(())
/// })?;
/// assert!(other.is_empty());
/// other.refresh()?;
/// assert_eq!(other["/index.html"], 1);
/// # Ok::<(), zonal::Error>(())
/// ```
///
/// [The manual](crate::manual::zone_file) compares the
/// [three ways to open it](crate::manual::zone_file#three-ways-to-open-it), and says
/// [what happens when something fails](crate::manual::zone_file#when-something-fails).
pub struct ZoneFile<T: Root<Discipline = Relocatable>> {
    snapshot: Snapshot<T>,
    /// It is absolute, so that it outlasts a change of the working folder.
    path: PathBuf,
    loading: Loading<T>,
    /// Opened by the first transaction, so that reading needs no right to write.
    writer: Option<Writer>,
    /// After a compaction has failed, the size below which no other is tried.
    compact_again_at: u64,
    /// Whether a commit's outcome is unknown, so that no more are made. After a failed sync the system may have dropped
    /// any write since the one before, and a second try would not say so.
    is_in_doubt: bool,
}

/// How a handle brings commits into memory: with checks or without, in a mapping or not.
struct Loading<T: Root<Discipline = Relocatable>> {
    load: fn(OpenFile) -> Result<Snapshot<T>, Error>,
    /// Moves a snapshot on to the latest commit of the same file, or tells that it must be loaded anew.
    follow: fn(&mut Snapshot<T>) -> Result<bool, Error>,
}

impl<T: Root<Discipline = Relocatable>> Loading<T> {
    fn open(&self, path: &Path) -> Result<Snapshot<T>, Error> {
        let (file, metadata) = open_for_reading(path)?;
        let origin = Origin::of_open_file(path, &file, &metadata)?;
        let mut snapshot = (self.load)(OpenFile::new(file)?)?;
        origin.set_commit(snapshot.position.as_ref().map_or(0, |position| position.latest.at));
        snapshot.zone.set_origin(origin);
        Ok(snapshot)
    }
}

impl<T: Root<Discipline = Relocatable>> ZoneFile<T> {
    /// Reads a live file or an image into memory, and validates all of it. It does so again whenever it finds that
    /// others have committed, so nothing that happens to the file can harm the program.
    ///
    /// ```
    /// use zonal::{Zone, ZoneFile};
    ///
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("primes.zone");
    /// Zone::<zonal::Vec<u32>>::new([2, 3, 5]).save(&path)?;
    /// assert_eq!(*ZoneFile::<zonal::Vec<u32>>::open(&path)?, [2, 3, 5]);
    /// # Ok::<(), zonal::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the file cannot be read, is damaged, or holds another type. [`migrate_file`](Self::migrate_file) converts
    /// a file of older types.
    pub fn open(path: impl AsRef<Path>) -> Result<ZoneFile<T>, Error> {
        ZoneFile::load(path.as_ref(), Loading { load: Snapshot::read, follow: |_| Ok(false) })
    }

    /// Like [`open`](Self::open), but if there is no file it first makes one with this root. If several programs do
    /// so at once, one creates the file and all of them open it. [`ZoneFile`] has an example.
    ///
    /// # Errors
    ///
    /// As for [`open`](Self::open), and if a new file cannot be written.
    pub fn open_or_create(
        path: impl AsRef<Path>,
        root: impl for<'z> Place<'z, T, Relocatable>,
    ) -> Result<ZoneFile<T>, Error> {
        let path = path.as_ref();
        if !path.exists() {
            let zone = Zone::<T>::try_new(root)?;
            zone.run_users_hooks()?;
            match Turn::create(path, |file| write_new(&zone, None, file)) {
                Ok(turn) => note_durable_name(turn.file()),
                Err(error) if error.kind() == ErrorKind::Conflict => {}
                Err(error) => return Err(error.in_file(path)),
            }
        }
        ZoneFile::open(path)
    }

    fn load(path: &Path, loading: Loading<T>) -> Result<ZoneFile<T>, Error> {
        let load = || {
            let path = std::path::absolute(path)?;
            let snapshot = loading.open(&path)?;
            Ok(ZoneFile { snapshot, path, loading, writer: None, compact_again_at: 0, is_in_doubt: false })
        };
        load().map_err(|error: Error| error.in_file(path))
    }

    /// Moves on to the latest commit, and returns whether there was a later one. It follows the path, so it also
    /// sees a file that has been compacted or saved anew. [`ZoneFile`] has an example.
    ///
    /// # Errors
    ///
    /// As for [`open`](Self::open). The commit that was in memory then stays there.
    pub fn refresh(&mut self) -> Result<bool, Error> {
        let is_same_file = self.snapshot.file.is_at(&self.path).map_err(Error::from);
        is_same_file
            .and_then(|is_same_file| self.catch_up(is_same_file))
            .map_err(|error| error.in_file(&self.path))
    }

    fn catch_up(&mut self, is_same_file: bool) -> Result<bool, Error> {
        if is_same_file && self.snapshot.is_latest()? {
            return Ok(false);
        }
        if !is_same_file || !(self.loading.follow)(&mut self.snapshot)? {
            self.snapshot = self.loading.open(&self.path)?;
            // It would keep a file that has been replaced from being freed.
            if self.writer.take_if(|writer| writer.file != self.snapshot.file).is_some() {
                self.compact_again_at = 0;
            }
        }
        Ok(true)
    }

    /// Waits for other writers, moves on to the latest commit, edits it, and commits durably. If the closure
    /// returns `Err` or panics, nothing changes. If the file is an image, as `Zone::save` writes, the first commit
    /// converts it to a live file.
    ///
    /// A commit costs time, memory and writes in proportion to what changed, and from time to time one
    /// [compacts](Self::compact) the file. If your types have `validate` hooks, each commit also walks the whole zone to
    /// run them.
    ///
    /// ```
    /// use zonal::ZoneFile;
    ///
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("accounts.zone");
    /// let mut accounts = ZoneFile::<zonal::Vec<u32>>::open_or_create(&path, [10, 0])?;
    /// let mut pay = |amount: u32| {
    ///     accounts.transact(|z| {
    ///         z[1] += amount;
    ///         z[0] = z[0].checked_sub(amount).ok_or("not enough money")?;
    ///         Ok::<_, Box<dyn std::error::Error>>(())
    ///     })
    /// };
    /// assert!(pay(7).is_ok() && pay(7).is_err());
    /// assert_eq!(*ZoneFile::<zonal::Vec<u32>>::open(&path)?, [3, 7]);
    /// # Ok::<(), zonal::Error>(())
    /// ```
    ///
    /// See [What a commit costs](crate::manual::zone_file#what-a-commit-costs) in the manual.
    ///
    /// # Errors
    ///
    /// The closure's own, a hook's, or one of reading or writing. Nothing has changed then, unless the kind is
    /// [`ErrorKind::OutcomeUnknown`]: open the file again to see which commit it has.
    ///
    /// # Panics
    ///
    /// As [`Zone::transact`] does.
    pub fn transact<R, E: From<Error>>(
        &mut self,
        edit: impl for<'z> FnOnce(&mut Editor<'z, T>) -> Result<R, E>,
    ) -> Result<R, E> {
        self.commit(Request::default(), edit)
    }

    /// Replaces the file by one that holds only what the root and the exports reach, and nothing that was removed. A
    /// commit does this by itself when the file has doubled.
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("note.zone");
    /// let mut note = zonal::ZoneFile::<zonal::String>::open_or_create(&path, "the password is swordfish")?;
    /// note.transact(|z| Ok::<_, zonal::Error>(z.set("nothing to see")))?;
    /// note.compact()?;
    /// assert!(!std::fs::read(&path)?.windows(9).any(|bytes| bytes == b"swordfish"));
    /// # Ok::<(), zonal::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`transact`](Self::transact). The folder must be writable, with room for the new file beside the old one.
    pub fn compact(&mut self) -> Result<(), Error> {
        self.commit(Request { compact: true, id: None }, |_| Ok(()))
    }

    /// Sets the id by which [links](crate::Link) name this zone, and commits it. See [`Zone::set_id`].
    ///
    /// ```
    /// use zonal::{Empty, Ref, ZoneFile, ZoneId};
    ///
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("numbers.zone");
    /// let mut file = ZoneFile::<zonal::Vec<Ref<u32>>>::open_or_create(&path, Empty)?;
    /// file.set_id(ZoneId::new(1).unwrap())?;
    /// let link = file.transact(|z| Ok::<_, Box<dyn std::error::Error>>(z.export(z.add(42_u32))?))?;
    /// assert_eq!(file.as_zone().resolve(link), Ok(&42));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`transact`](Self::transact).
    pub fn set_id(&mut self, id: ZoneId) -> Result<(), Error> {
        self.commit(Request { compact: false, id: Some(id) }, |_| Ok(()))
    }

    /// The commit that is in memory, as a zone: to resolve links in it, to clone it, or to save it as an image.
    ///
    /// ```
    /// use zonal::{Zone, ZoneFile};
    ///
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("count.zone");
    /// let file = ZoneFile::<u64>::open_or_create(&path, 7)?;
    /// assert_eq!(file.as_zone().to_bytes(), Zone::<u64>::new(7).to_bytes());
    /// # Ok::<(), zonal::Error>(())
    /// ```
    #[inline]
    pub fn as_zone(&self) -> &Zone<T> {
        self.snapshot.zone.as_zone()
    }
}

impl<T: Root<Discipline = Relocatable>> Zone<T> {
    /// Like [`save`](Self::save), but writes a live file, to which a [`ZoneFile`] can commit without converting it.
    ///
    /// ```
    /// use zonal::{Zone, ZoneFile};
    ///
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("numbers.zone");
    /// Zone::<zonal::Vec<u32>>::new(0..1000).save_live(&path)?;
    /// assert_eq!(ZoneFile::<zonal::Vec<u32>>::open(&path)?.len(), 1000);
    /// # Ok::<(), zonal::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`save`](Self::save).
    pub fn save_live(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        self.run_users_hooks()?;
        self.origin().save_with(path.as_ref(), &|file| write_new(self, self.id(), file))?;
        // The save's turn has ended, so the path may name another new file by now.
        if let Ok(turn) = Turn::take(path.as_ref())
            && turn.sync_name().is_ok()
        {
            note_durable_name(turn.file());
        }
        Ok(())
    }
}

impl<T: Root<Discipline = Relocatable>> Deref for ZoneFile<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        self.as_zone()
    }
}

impl<T: Root<Discipline = Relocatable> + fmt::Debug> fmt::Debug for ZoneFile<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        T::fmt(self, f)
    }
}
