//! The store in a file, on redb, in the mode in which any number of processes take turns to write.
//!
//! In that mode every commit syncs twice and records the allocator's state. So a commit is never taken back for
//! looking torn, and recovery reads nothing but that state.
//!
//! The file is opened only for reading until the first write, since redb marks a file that it may write to.
//! Compaction puts a new file at the path. Invariant: a snapshot or a transaction is on the file that the path named
//! when it began.

mod compact;
mod cursor;
mod database;
mod gather;
mod header;
mod pages;
mod storage;
mod tables;
mod version_1;

use std::fs::{self, File};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, PoisonError, RwLock};

use self::database::{Access, Database};
use self::tables::{FileWriter, Format};
use crate::backend::{Backend, Limits, Snapshot, Writer};
use crate::{Error, ErrorKind, Store};

impl Store {
    /// Opens the store in a file. If there is no file, or an empty one, it makes a store there.
    ///
    /// Any number of processes may have it open. Until the first write the file need not be writable and is not
    /// changed, except to recover after a writer that did not close it. That takes milliseconds.
    ///
    /// ```
    /// # use zonal_store::Store;
    /// # let folder = tempfile::tempdir().unwrap();
    /// # let path = folder.path().join("store");
    /// Store::open(&path)?.put("answer", &zonal::Zone::<u8>::new(42))?;
    /// assert_eq!(*Store::open(&path)?.get::<u8>("answer")?.unwrap(), 42);
    /// # Ok::<(), zonal_store::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`NotAStore`](ErrorKind::NotAStore) for another kind of file, which is left as it is. [`Damaged`](ErrorKind::Damaged)
    /// for a store that is cut short or has a bad header. [`NeedsRecovery`](ErrorKind::NeedsRecovery),
    /// [`InUse`](ErrorKind::InUse) and [`Io`](ErrorKind::Io) as they describe.
    pub fn open(path: impl AsRef<Path>) -> Result<Store, Error> {
        FileBackend::open(path.as_ref(), Access::Read)
    }

    /// Like [`open`](Self::open), but first checks every page that holds a zone or a key: for a file that was copied
    /// or downloaded. An empty file is an error, but where there is no file it makes a store too.
    ///
    /// ```
    /// # use zonal_store::{ErrorKind, Store};
    /// # let folder = tempfile::tempdir().unwrap();
    /// # let path = folder.path().join("store");
    /// Store::open(&path)?.put("answer", &zonal::Zone::<u8>::new(42))?;
    /// assert!(Store::open_checked(&path)?.read()?.contains("answer")?);
    ///
    /// std::fs::write(&path, "")?;
    /// assert_eq!(Store::open_checked(&path).unwrap_err().kind(), ErrorKind::Damaged);
    /// # Ok::<(), zonal_store::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`open`](Self::open), and [`Damaged`](ErrorKind::Damaged) if any page fails its check.
    pub fn open_checked(path: impl AsRef<Path>) -> Result<Store, Error> {
        FileBackend::open(path.as_ref(), Access::ReadChecked)
    }

    /// Opens a damaged file for [`check`](crate::Reader::check) and [`copy_to`](crate::Reader::copy_to), which then
    /// go on past the pages that are lost. It never writes to the file. Other reads never return a wrong zone, but
    /// may miss one.
    ///
    /// ```
    /// # use zonal_store::Store;
    /// # let folder = tempfile::tempdir().unwrap();
    /// # let [path, rescued] = ["store", "rescued"].map(|name| folder.path().join(name));
    /// Store::open(&path)?.transact(|changes| {
    ///     changes.put("first", &zonal::Zone::<u8>::new(1))?;
    ///     changes.put("second", &zonal::Zone::<zonal::String>::new("unlucky"))
    /// })?;
    /// let mut bytes = std::fs::read(&path)?;
    /// let at = bytes.windows(7).position(|bytes| bytes == b"unlucky").unwrap();
    /// bytes[at] ^= 1;
    /// std::fs::write(&path, bytes)?;
    ///
    /// let survey = Store::open_damaged(&path)?.read()?.copy_to(&Store::open(&rescued)?)?;
    /// assert_eq!(survey.whole, 1);
    /// assert!(survey.damage[0].to_string().starts_with(r#"zone "second""#));
    /// # Ok::<(), zonal_store::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the file is missing or is not a store, or if the damage makes its table unreachable.
    pub fn open_damaged(path: impl AsRef<Path>) -> Result<Store, Error> {
        FileBackend::open(path.as_ref(), Access::Salvage)
    }
}

struct FileBackend {
    /// Canonical, so that it names the same file later.
    path: PathBuf,
    folder: Arc<Path>,
    /// How the file is opened again for a snapshot.
    reading: Access,
    /// Snapshots and transactions keep the one that they began on.
    current: RwLock<Arc<Database>>,
}

impl FileBackend {
    fn open(path: &Path, access: Access) -> Result<Store, Error> {
        let open = || {
            prepare(path, access)?;
            let path = fs::canonicalize(path)?;
            let current = RwLock::new(Arc::new(open_for_reading(&path, access)?));
            let reading = if access == Access::Salvage { access } else { Access::Read };
            let folder = path.parent().expect("a file is in a folder").into();
            Ok(Store::on(FileBackend { path, folder, reading, current }))
        };
        open().map_err(|error: Error| error.about(path.display()))
    }

    fn current(&self) -> Arc<Database> {
        self.current.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Opening may wait for a writer, so it is done before the lock is taken that snapshots need.
    fn switch_to(&self, opened: Result<Database, Error>) -> Result<Arc<Database>, Error> {
        let database = Arc::new(opened.map_err(|error| error.about(self.path.display()))?);
        let mut current = self.current.write().unwrap_or_else(PoisonError::into_inner);
        let _closed_later = std::mem::replace(&mut *current, database.clone());
        drop(current);
        Ok(database)
    }

    /// Waits for the turn to write. A store in the old format is converted first.
    fn begin(&self) -> Result<FileWriter, Error> {
        if self.reading == Access::Salvage {
            let message = "a store that was opened as damaged is only read";
            return Err(io::Error::new(io::ErrorKind::PermissionDenied, message).into());
        }
        let mut database = self.current();
        loop {
            if database.is_writable() && !database.has_met_damage() {
                let (writer, format) = FileWriter::begin(&database)?;
                if !database.is_replaced(&self.path)? {
                    match format {
                        Some(Format::One) => version_1::convert(&database, writer)?,
                        _ => return Ok(writer),
                    }
                    continue;
                }
            }
            database = self.switch_to(Database::open(&self.path, Access::Write))?;
        }
    }
}

/// Sees to it that there is a database at `path`.
fn prepare(path: &Path, access: Access) -> Result<(), Error> {
    match fs::metadata(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound && access != Access::Salvage => create(path),
        Err(error) => Err(error.into()),
        Ok(metadata) if metadata.is_dir() => Err(io::Error::from(io::ErrorKind::IsADirectory).into()),
        Ok(metadata) if !metadata.is_file() => {
            Err(Error::new(ErrorKind::NotAStore, "not a zonal store: it is not a regular file"))
        }
        Ok(metadata) if metadata.len() > 0 => Ok(()),
        Ok(_) if access == Access::Read => initialize(File::options().read(true).write(true).open(path)?),
        Ok(_) => Err(Error::damaged("the file is empty")),
    }
}

/// The file gets its name only when it is whole, so a crash leaves no half of one.
fn create(path: &Path) -> Result<(), Error> {
    match compact::fill_new(|fill| zonal::image::create_file(path, fill), initialize) {
        Err(error) if error.kind() == ErrorKind::Zone(zonal::ErrorKind::Conflict) => Ok(()),
        outcome => outcome,
    }
}

fn initialize(file: File) -> Result<(), Error> {
    let database = Arc::new(Database::on(file, Access::Write)?);
    FileWriter::begin(&database)?.0.finish()
}

/// Opens a store, after recovering it if it needs that. Another program's database is left untouched.
fn open_for_reading(path: &Path, access: Access) -> Result<Database, Error> {
    let open_ours = |access: Access| {
        let database = Database::open(path, access)?;
        tables::format_of(&database).map(|_| database)
    };
    match open_ours(access) {
        Err(error) if error.kind() == ErrorKind::NeedsRecovery => {}
        opened => return opened,
    }
    if let Err(error) = open_ours(Access::Salvage)
        && error.kind() == ErrorKind::NotAStore
    {
        return Err(error);
    }
    let recovered = open_ours(Access::Write).map_err(|error| match error.kind() {
        ErrorKind::Io(io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem) => Error::new(
            ErrorKind::NeedsRecovery,
            format_args!(
                "its last writer did not close it, and recovering it needs permission to write ({error}): open \
                 it once as a user who may"
            ),
        ),
        _ => error,
    })?;
    // While a writer has it open it counts as recovered, whatever other processes do meanwhile.
    let opened = open_ours(access);
    drop(recovered);
    opened
}

fn hash_of(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

impl Backend for FileBackend {
    fn read(&self) -> Result<Box<dyn Snapshot + '_>, Error> {
        let mut database = self.current();
        loop {
            if !database.has_met_damage() {
                let snapshot = tables::snapshot(&database)?;
                if !database.is_replaced(&self.path)? {
                    return Ok(snapshot);
                }
            }
            database = self.switch_to(open_for_reading(&self.path, self.reading))?;
        }
    }

    fn write(&self) -> Result<Box<dyn Writer + '_>, Error> {
        Ok(Box::new(self.begin()?.with_scratch_in(self.folder.clone())))
    }

    /// The path stays the same through a compaction, and the file through a hard link.
    fn names(&self) -> Vec<u64> {
        vec![hash_of(&self.path), hash_of(self.current().file())]
    }

    /// Redb takes 3 GiB for a key and its value, and a record is a little longer than some images.
    fn limits(&self) -> Limits {
        Limits { key: 1 << 20, image: (3 << 30) - (2 << 20) }
    }

    fn compact(&self) -> Result<(), Error> {
        let writer = self.begin()?;
        compact::replace(writer.database(), &self.path)?;
        drop(writer);
        self.switch_to(open_for_reading(&self.path, self.reading)).map(drop)
    }
}
