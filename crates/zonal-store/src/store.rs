//! The store on any backend, and the calls that need no transaction of the caller's.

use std::fmt;

use zonal::raw::Extent;
use zonal::{Editor, Held, Link, Region, Root, Zone, ZoneId};

use crate::backend::Backend;
use crate::entries::{Changes, Entries};
use crate::reader::Target;
use crate::record::Schemas;
use crate::turn::Turn;
use crate::{Error, ErrorKind, Reader, Transaction};

/// A random id, for a zone that exports objects before it is [put](Transaction::put). Since ids are random, a link
/// into one store leads nowhere in another.
///
/// ```
/// # use zonal::Zone;
/// # let folder = tempfile::tempdir().unwrap();
/// # let store = zonal_store::Store::open(folder.path().join("store"))?;
/// let mut zone = Zone::<u8>::new(1);
/// let id = zonal_store::new_id();
/// zone.set_id(id);
/// assert_eq!(store.put("a", &zone)?, id);
/// # Ok::<(), zonal_store::Error>(())
/// ```
///
/// # Panics
///
/// If the system has no source of random numbers.
pub fn new_id() -> ZoneId {
    let number = getrandom::u64().expect("the system gives random numbers");
    ZoneId::new(number).unwrap_or_else(new_id)
}

/// Zones of any types under text keys, in a file or on a server. Threads and processes may share it.
///
/// ```
/// # use zonal::Zone;
/// # let folder = tempfile::tempdir().unwrap();
/// # let store = zonal_store::Store::open(folder.path().join("store"))?;
/// std::thread::scope(|threads| {
///     for key in ["a", "b"] {
///         let store = &store;
///         threads.spawn(move || store.put(key, &Zone::<u8>::new(1)).unwrap());
///     }
/// });
/// assert_eq!(store.read()?.keys(..).count(), 2);
/// # Ok::<(), zonal_store::Error>(())
/// ```
///
/// [The manual](crate::manual::store) explains [transactions](crate::manual::store#transactions),
/// [links](crate::manual::store#links) and [what to do about damage](crate::manual::store#damage).
pub struct Store {
    backend: Box<dyn Backend>,
    schemas: Schemas,
}

impl Store {
    pub(crate) fn on(backend: impl Backend + 'static) -> Store {
        Store { backend: Box::new(backend), schemas: Schemas::default() }
    }

    /// A snapshot of the last commit. It neither waits for a writer nor blocks one.
    ///
    /// ```
    /// # use zonal::Zone;
    /// # let folder = tempfile::tempdir().unwrap();
    /// # let store = zonal_store::Store::open(folder.path().join("store"))?;
    /// let before = store.read()?;
    /// store.put("a", &Zone::<u8>::new(1))?;
    /// assert!(!before.contains("a")?);
    /// assert!(store.read()?.contains("a")?);
    /// # Ok::<(), zonal_store::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If reading the file or asking the server fails, or the store is damaged.
    pub fn read(&self) -> Result<Reader<'_>, Error> {
        Ok(Reader::new(Entries::Reading(self.backend.read()?), &self.schemas))
    }

    /// Begins a transaction. In a file it waits until no other transaction is open, in any process.
    ///
    /// ```
    /// # use zonal::Zone;
    /// # use zonal_store::ErrorKind;
    /// # let folder = tempfile::tempdir().unwrap();
    /// # let store = zonal_store::Store::open(folder.path().join("store"))?;
    /// let mut changes = store.write()?;
    /// changes.put("a", &Zone::<u8>::new(1))?;
    /// assert_eq!(store.write().unwrap_err().kind(), ErrorKind::NestedWrite);
    /// changes.commit()?;
    /// # Ok::<(), zonal_store::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`NestedWrite`](ErrorKind::NestedWrite) if this thread already has a transaction on the store, and
    /// [`Io`](ErrorKind::Io) if the file may not be written. Otherwise as for [`read`](Self::read).
    pub fn write(&self) -> Result<Transaction<'_>, Error> {
        let turn = Turn::take(self.backend.names())?;
        let entries = Entries::Writing(Changes::new(self.backend.write()?));
        Ok(Transaction::new(Reader::new(entries, &self.schemas), self.backend.limits(), turn))
    }

    /// Runs `change` in a transaction, and commits if it succeeds.
    ///
    /// ```
    /// # use zonal::Zone;
    /// # let folder = tempfile::tempdir().unwrap();
    /// # let store = zonal_store::Store::open(folder.path().join("store"))?;
    /// let failed = store.transact(|changes| {
    ///     changes.put("a", &Zone::<u8>::new(1))?;
    ///     changes.rename("missing", "b")
    /// });
    /// assert!(failed.is_err() && !store.read()?.contains("a")?);
    /// # Ok::<(), zonal_store::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// The error of `change`, or one of [`write`](Self::write) or [`Transaction::commit`].
    pub fn transact<R, E: From<Error>>(
        &self,
        change: impl FnOnce(&mut Transaction<'_>) -> Result<R, E>,
    ) -> Result<R, E> {
        let mut transaction = self.write()?;
        let result = change(&mut transaction)?;
        transaction.commit()?;
        Ok(result)
    }

    /// [`Reader::get`] on the last commit.
    ///
    /// ```
    /// # use zonal::Zone;
    /// # let folder = tempfile::tempdir().unwrap();
    /// # let store = zonal_store::Store::open(folder.path().join("store"))?;
    /// store.put("a", &Zone::<u8>::new(1))?;
    /// assert_eq!(store.get::<u8>("a")?.as_deref(), Some(&1));
    /// assert!(store.get::<u8>("b")?.is_none());
    /// # Ok::<(), zonal_store::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`Reader::get`].
    pub fn get<T: Root<Discipline: Region>>(&self, key: &str) -> Result<Option<Zone<T>>, Error> {
        Reader::new(Entries::Reading(self.backend.read_latest()?), &self.schemas).get(key)
    }

    /// [`Reader::get_many`] on the last commit. On a server it takes one round trip, and taking a snapshot first
    /// would add two more.
    ///
    /// ```
    /// # let folder = tempfile::tempdir().unwrap();
    /// # let store = zonal_store::Store::open(folder.path().join("store"))?;
    /// store.put("b", &zonal::Zone::<u8>::new(2))?;
    /// let zones = store.get_many::<u8>(["a", "b"])?;
    /// assert_eq!([zones[0].as_deref(), zones[1].as_deref()], [None, Some(&2)]);
    /// # Ok::<(), zonal_store::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`Reader::get`], at the first key that fails.
    pub fn get_many<T: Root<Discipline: Region>>(
        &self,
        keys: impl IntoIterator<Item: AsRef<str>>,
    ) -> Result<Vec<Option<Zone<T>>>, Error> {
        Reader::new(Entries::Reading(self.backend.read_latest()?), &self.schemas).get_many(keys)
    }

    /// [`Reader::resolve`] on the last commit.
    ///
    /// ```
    /// # use zonal::Zone;
    /// # use zonal_store::Error;
    /// # let folder = tempfile::tempdir().unwrap();
    /// # let store = zonal_store::Store::open(folder.path().join("store"))?;
    /// type Names = zonal::Vec<zonal::Ref<zonal::String>>;
    ///
    /// store.put("names", &Zone::<Names>::new(zonal::Empty))?;
    /// let ada: zonal::Link<zonal::String> =
    ///     store.edit::<Names, _, Error>("names", |z| Ok(z.export(z.add("Ada"))?))?;
    /// assert_eq!(*store.resolve::<Names, _>(ada)?, "Ada");
    /// # Ok::<(), zonal_store::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`Reader::resolve`].
    pub fn resolve<T: Root<Discipline: Region>, U: Extent + ?Sized + 'static>(
        &self,
        link: Link<U>,
    ) -> Result<Held<U>, Error> {
        Target::resolve(self.read()?.target::<T>(link.zone()?)?.0, link)
    }

    /// [`Transaction::put`], committed at once.
    ///
    /// ```
    /// # use zonal::Zone;
    /// # let folder = tempfile::tempdir().unwrap();
    /// # let store = zonal_store::Store::open(folder.path().join("store"))?;
    /// let id = store.put("a", &Zone::<u8>::new(1))?;
    /// assert_eq!(store.get::<u8>("a")?.unwrap().id(), Some(id));
    /// # Ok::<(), zonal_store::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`write`](Self::write), [`Transaction::put`] and [`Transaction::commit`], but a conflict is retried.
    pub fn put<T: Root<Discipline: Region>>(&self, key: &str, zone: &Zone<T>) -> Result<ZoneId, Error> {
        self.transact_until_first(|transaction| transaction.put(key, zone))
    }

    /// [`Transaction::edit`], committed at once if the closure succeeds.
    ///
    /// ```
    /// # use zonal::Zone;
    /// # use zonal_store::Error;
    /// # let folder = tempfile::tempdir().unwrap();
    /// # let store = zonal_store::Store::open(folder.path().join("store"))?;
    /// store.put("a", &Zone::<zonal::Vec<u8>>::new([1, 2]))?;
    /// let last = store.edit::<zonal::Vec<u8>, _, Error>("a", |numbers| Ok(numbers.pop()))?;
    /// assert_eq!(last, Some(2));
    /// assert_eq!(*store.get::<zonal::Vec<u8>>("a")?.unwrap(), [1]);
    /// # Ok::<(), zonal_store::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`write`](Self::write), [`Transaction::edit`] and [`Transaction::commit`], but it waits for another writer of
    /// the zone, and so meets no conflict.
    pub fn edit<T: Root<Discipline: Region>, R, E: From<Error>>(
        &self,
        key: &str,
        edit: impl for<'z> FnOnce(&mut Editor<'z, T>) -> Result<R, E>,
    ) -> Result<R, E> {
        self.transact(|transaction| transaction.edit(key, edit))
    }

    /// [`Transaction::delete`], committed at once.
    ///
    /// ```
    /// # use zonal::Zone;
    /// # let folder = tempfile::tempdir().unwrap();
    /// # let store = zonal_store::Store::open(folder.path().join("store"))?;
    /// store.put("a", &Zone::<u8>::new(1))?;
    /// assert!(store.delete("a")?);
    /// assert!(!store.delete("a")?);
    /// # Ok::<(), zonal_store::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`write`](Self::write) and [`Transaction::commit`], but a conflict is retried.
    pub fn delete(&self, key: &str) -> Result<bool, Error> {
        self.transact_until_first(|transaction| transaction.delete(key))
    }

    /// Like [`transact`](Self::transact), but starts again whenever another writer was first.
    fn transact_until_first<R>(
        &self,
        change: impl Fn(&mut Transaction<'_>) -> Result<R, Error>,
    ) -> Result<R, Error> {
        loop {
            match self.transact(&change) {
                Err(error) if error.kind() == ErrorKind::Conflict => {}
                outcome => return outcome,
            }
        }
    }

    /// Rewrites the store so that it takes only the space that its zones need, and holds nothing of what was deleted
    /// or replaced. Writers wait meanwhile. It needs room for a second copy.
    ///
    /// ```
    /// # use zonal_store::Store;
    /// # let folder = tempfile::tempdir().unwrap();
    /// # let path = folder.path().join("store");
    /// let mut store = Store::open(&path)?;
    /// store.put("key", &zonal::Zone::<zonal::String>::new("a secret"))?;
    /// store.delete("key")?;
    /// store.compact()?;
    /// assert!(!std::fs::read(&path)?.windows(6).any(|bytes| bytes == b"secret"));
    /// # Ok::<(), zonal_store::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`write`](Self::write). It refuses a file with a second hard link or a damaged page, and in PostgreSQL gives
    /// [`InUse`](ErrorKind::InUse) if snapshots keep the table locked for five seconds.
    pub fn compact(&mut self) -> Result<(), Error> {
        let _turn = Turn::take(self.backend.names())?;
        self.backend.compact()
    }
}

impl fmt::Debug for Store {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Store").finish_non_exhaustive()
    }
}
