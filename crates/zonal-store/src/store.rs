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
/// # Panics
///
/// If the system has no source of random numbers.
pub fn new_id() -> ZoneId {
    let number = getrandom::u64().expect("the system gives random numbers");
    ZoneId::new(number).unwrap_or_else(new_id)
}

/// Zones of any types under text keys, in a file or on a server. Threads and processes may share it.
pub struct Store {
    backend: Box<dyn Backend>,
    schemas: Schemas,
}

impl Store {
    pub(crate) fn on(backend: impl Backend + 'static) -> Store {
        Store { backend: Box::new(backend), schemas: Schemas::default() }
    }

    /// A snapshot of the last commit. It neither waits for a writer nor holds one up.
    pub fn read(&self) -> Result<Reader<'_>, Error> {
        Ok(Reader::new(Entries::Reading(self.backend.read()?), &self.schemas))
    }

    /// Begins a transaction. In a file it waits until no other is open, in any process. A thread that already has
    /// one on this store gets [`NestedWrite`](ErrorKind::NestedWrite).
    pub fn write(&self) -> Result<Transaction<'_>, Error> {
        let turn = Turn::take(self.backend.names())?;
        let entries = Entries::Writing(Changes::new(self.backend.write()?));
        Ok(Transaction::new(Reader::new(entries, &self.schemas), self.backend.limits(), turn))
    }

    /// Runs `change` in a transaction, and commits if it succeeds.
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
    pub fn get<T: Root<Discipline: Region>>(&self, key: &str) -> Result<Option<Zone<T>>, Error> {
        Reader::new(Entries::Reading(self.backend.read_latest()?), &self.schemas).get(key)
    }

    /// [`Reader::get_many`] on the last commit. On a server it takes one round trip, where a snapshot adds two.
    ///
    /// ```
    /// # let folder = tempfile::tempdir().unwrap();
    /// # let store = zonal_store::Store::open(folder.path().join("store"))?;
    /// store.put("b", &zonal::Zone::<u8>::new(2))?;
    /// let zones = store.get_many::<u8>(["a", "b"])?;
    /// assert_eq!([zones[0].as_deref(), zones[1].as_deref()], [None, Some(&2)]);
    /// # Ok::<(), zonal_store::Error>(())
    /// ```
    pub fn get_many<T: Root<Discipline: Region>>(
        &self,
        keys: impl IntoIterator<Item: AsRef<str>>,
    ) -> Result<Vec<Option<Zone<T>>>, Error> {
        Reader::new(Entries::Reading(self.backend.read_latest()?), &self.schemas).get_many(keys)
    }

    /// [`Reader::resolve`] on the last commit.
    pub fn resolve<T: Root<Discipline: Region>, U: Extent + ?Sized + 'static>(
        &self,
        link: Link<U>,
    ) -> Result<Held<U>, Error> {
        Target::resolve(self.read()?.target::<T>(link.zone()?)?.0, link)
    }

    /// [`Transaction::put`], committed at once.
    pub fn put<T: Root<Discipline: Region>>(&self, key: &str, zone: &Zone<T>) -> Result<ZoneId, Error> {
        self.transact_until_first(|transaction| transaction.put(key, zone))
    }

    /// [`Transaction::edit`], committed at once if the closure succeeds.
    pub fn edit<T: Root<Discipline: Region>, R, E: From<Error>>(
        &self,
        key: &str,
        edit: impl for<'z> FnOnce(&mut Editor<'z, T>) -> Result<R, E>,
    ) -> Result<R, E> {
        self.transact(|transaction| transaction.edit(key, edit))
    }

    /// [`Transaction::delete`], committed at once.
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
