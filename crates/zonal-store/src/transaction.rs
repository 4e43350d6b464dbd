//! Changing a store.
//!
//! A link must never lead to another object. So an id that has had exports names one line of edits for ever: a
//! zone enters under it once, changes only through `edit`, and leaves the id retired.
//!
//! Each call does all that can fail before its first change, so one that fails leaves the transaction as it was.

use std::collections::BTreeSet;
use std::ops::Deref;

use zonal::image::{Checksum, Header, Parts};
use zonal::schema::Schema;
use zonal::{Editor, Image, Region, Root, Zone, ZoneId};

use crate::backend::Limits;
use crate::entries::{Entries, Lookup};
use crate::reader::{at_key, opened};
use crate::record::{self, Record};
use crate::turn::Turn;
use crate::{Error, ErrorKind, KeyRange, Reader, checks, keys, new_id};

/// Changes to any number of zones, which [`commit`](Self::commit) applies atomically. Dropping it discards them. It
/// dereferences to a [`Reader`] that sees them.
///
/// ```
/// # use zonal::Zone;
/// # let folder = tempfile::tempdir().unwrap();
/// # let store = zonal_store::Store::open(folder.path().join("store"))?;
/// let mut changes = store.write()?;
/// changes.put("a", &Zone::<u8>::new(1))?;
/// assert!(changes.contains("a")?);
/// drop(changes);
/// assert!(!store.read()?.contains("a")?);
/// # Ok::<(), zonal_store::Error>(())
/// ```
///
/// See [Transactions](crate::manual::store#transactions) in the manual.
#[derive(Debug)]
#[must_use = "nothing changes until it is committed"]
pub struct Transaction<'a> {
    pub(crate) reader: Reader<'a>,
    limits: Limits,
    /// The fingerprints of the schemas that are known to be stored.
    stored_schemas: BTreeSet<u64>,
    /// The id that `put` last gave out. The next follows it, so that a bulk load appends to the index of ids.
    last_id: Option<ZoneId>,
    /// The image that was last written, kept for its memory.
    buffer: Image,
    _turn: Turn,
}

impl<'a> Transaction<'a> {
    pub(crate) fn new(reader: Reader<'a>, limits: Limits, turn: Turn) -> Transaction<'a> {
        let (stored_schemas, buffer) = (BTreeSet::new(), Image::new());
        Transaction { reader, limits, stored_schemas, last_id: None, buffer, _turn: turn }
    }

    /// Stores a new zone under `key`, and returns its id. Links into a zone that it replaces give
    /// [`MissingZone`](zonal::LinkError::MissingZone) from then on; to keep them, use [`edit`](Self::edit).
    ///
    /// If the zone has an id that the store has not seen, it keeps that id. Otherwise it gets a fresh one. If it
    /// has had exports it cannot change its id, so putting it a second time is an error.
    ///
    /// ```
    /// # use zonal::Zone;
    /// # let folder = tempfile::tempdir().unwrap();
    /// # let store = zonal_store::Store::open(folder.path().join("store"))?;
    /// let mut changes = store.write()?;
    /// let first = changes.put("a", &Zone::<u8>::new(1))?;
    /// let second = changes.put("a", &Zone::<u8>::new(2))?;
    /// assert_eq!(changes.key_of(first)?, None);
    /// assert_eq!(changes.key_of(second)?.as_deref(), Some("a"));
    /// # Ok::<(), zonal_store::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`AlreadyStored`](ErrorKind::AlreadyStored) in that case, [`TooLarge`](ErrorKind::TooLarge) for a key or an
    /// image past the store's limits, and [`Zone`](ErrorKind::Zone) if a `validate` hook refuses a value. The file
    /// or the server may also fail.
    pub fn put<T: Root<Discipline: Region>>(&mut self, key: &str, zone: &Zone<T>) -> Result<ZoneId, Error> {
        let mut image = self.image_of(key, zone)?;
        let id = match zone.id() {
            Some(id) if !self.entries.contains(&keys::of_id(id))? => id,
            Some(id) if Header::read(&image)?.next_export != 0 => {
                let why =
                    "a zone with exports has been stored under its id before: change that one with `edit`";
                return Err(Error::new(ErrorKind::AlreadyStored, format_args!("{why} (id {id})")).at_key(key));
            }
            _ => {
                let id = self.last_id.and_then(|last| ZoneId::new(last.get().wrapping_add(1)));
                let id = *self.last_id.insert(id.unwrap_or_else(new_id));
                record::amend(&mut image, |header| header.id = Some(id))?;
                id
            }
        };
        let old = self.occupant(key)?;
        self.store_new(key, id, &image)?;
        if let Some(old) = old {
            self.retire(old);
        }
        self.buffer = image;
        Ok(id)
    }

    /// Edits the zone under `key`, which keeps its id and its links, and returns what the closure returns. If the
    /// closure fails or panics, or a `validate` hook refuses the result, the zone stays as it was.
    ///
    /// ```
    /// use zonal_store::Error;
    /// type Numbers = zonal::Vec<u32>;
    ///
    /// # let folder = tempfile::tempdir().unwrap();
    /// # let store = zonal_store::Store::open(folder.path().join("store"))?;
    /// let mut changes = store.write()?;
    /// changes.put("a", &zonal::Zone::<Numbers>::new([1]))?;
    /// changes.edit::<Numbers, _, Error>("a", |numbers| Ok(numbers.push(2)))?;
    /// let failed = changes.edit::<Numbers, _, Box<dyn std::error::Error>>("a", |numbers| {
    ///     numbers.clear();
    ///     Ok(numbers.push("three".parse::<u32>()?))
    /// });
    /// assert!(failed.is_err());
    /// assert_eq!(*changes.get::<Numbers>("a")?.unwrap(), [1, 2]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// The closure's error, [`NoSuchKey`](ErrorKind::NoSuchKey) if there is no such zone, or one of [`Reader::get`] or
    /// [`put`](Self::put).
    pub fn edit<T: Root<Discipline: Region>, R, E: From<Error>>(
        &mut self,
        key: &str,
        edit: impl for<'z> FnOnce(&mut Editor<'z, T>) -> Result<R, E>,
    ) -> Result<R, E> {
        self.change(key, |image| opened(key, image), edit)
    }

    /// A link can outlive an edit that is never committed, and no other process knows its number. So each edit
    /// numbers its exports from a random place ahead, up to 2³² on, and a later edit gives that number to another
    /// object only by a chance of about one in a billion. An edit that exports nothing uses no numbers.
    pub(crate) fn change<T: Root<Discipline: Region>, R, E: From<Error>>(
        &mut self,
        key: &str,
        open: impl FnOnce(Image) -> Result<Zone<T>, Error>,
        edit: impl for<'z> FnOnce(&mut Editor<'z, T>) -> Result<R, E>,
    ) -> Result<R, E> {
        let mut image = self.check_out(key)?;
        let stored_next = Header::read(&image).map_err(at_key(key))?.next_export;
        let first = stored_next.saturating_add(new_id().get() >> 32);
        record::amend(&mut image, |header| header.next_export = first)?;
        let mut zone = open(image)?;
        let result = zone.edit(edit)?;
        let mut image = self.image_of(key, &zone)?;
        record::amend(&mut image, |header| {
            if header.next_export == first {
                header.next_export = stored_next;
            }
        })?;
        self.store(key, &image)?;
        self.buffer = image;
        Ok(result)
    }

    /// Rewrites as a `T` each zone in `range` that has older types, as for [`Zone::migrate`], and returns how many
    /// it rewrote. Links into them stay valid. It stops at the first zone that cannot be converted.
    ///
    /// ```
    /// # use zonal::Zone;
    /// # let folder = tempfile::tempdir().unwrap();
    /// # let store = zonal_store::Store::open(folder.path().join("store"))?;
    /// let mut changes = store.write()?;
    /// changes.put("old", &Zone::<u8>::new(1))?;
    /// changes.put("new", &Zone::<u32>::new(2))?;
    /// assert_eq!(changes.migrate::<u32>(..)?, 1);
    /// assert_eq!(*changes.get::<u32>("old")?.unwrap(), 1);
    /// # Ok::<(), zonal_store::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`Reader::get_migrated`] and [`put`](Self::put). The zones before the one that failed stay converted in this
    /// transaction.
    pub fn migrate<T: Root<Discipline: Region>>(
        &mut self,
        range: impl Into<KeyRange>,
    ) -> Result<usize, Error> {
        let (current, mut count) = (zonal::raw::encoded_schema::<T>(), 0);
        for key in self.keys(range).collect::<Result<Vec<_>, _>>()? {
            let image = self.image(&key)?.ok_or_else(|| no_such(&key))?;
            if Parts::of(&image, Checksum::Skip).map_err(at_key(&key))?.schema != current {
                let converted = Zone::<T>::migrate_image(image).map_err(at_key(&key))?;
                let image = self.image_of(&key, &converted)?;
                self.store(&key, &image)?;
                count += 1;
            }
        }
        Ok(count)
    }

    /// Moves a zone to a key that is free. Links into it stay valid.
    ///
    /// ```
    /// # use zonal::Zone;
    /// # let folder = tempfile::tempdir().unwrap();
    /// # let store = zonal_store::Store::open(folder.path().join("store"))?;
    /// let mut changes = store.write()?;
    /// let id = changes.put("draft", &Zone::<u8>::new(1))?;
    /// changes.rename("draft", "final")?;
    /// assert_eq!(changes.key_of(id)?.as_deref(), Some("final"));
    /// # Ok::<(), zonal_store::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`NoSuchKey`](ErrorKind::NoSuchKey) if `from` has no zone, [`KeyTaken`](ErrorKind::KeyTaken) if `to` has one, and
    /// [`TooLarge`](ErrorKind::TooLarge) if `to` is too long. The file or the server may also fail, or be damaged.
    pub fn rename(&mut self, from: &str, to: &str) -> Result<(), Error> {
        let image = self.check_out(from)?;
        let id = id_of(&image)?;
        if self.contains(to)? {
            return Err(Error::new(ErrorKind::KeyTaken, "there already is one: delete it first").at_key(to));
        }
        self.store_new(to, id, &image)?;
        self.reader.changes().remove(&keys::of_zone(from));
        Ok(())
    }

    /// Removes the zone under `key`, and returns whether there was one.
    ///
    /// ```
    /// # use zonal::Zone;
    /// # let folder = tempfile::tempdir().unwrap();
    /// # let store = zonal_store::Store::open(folder.path().join("store"))?;
    /// let mut changes = store.write()?;
    /// changes.put("a", &Zone::<u8>::new(1))?;
    /// assert!(changes.delete("a")? && !changes.contains("a")?);
    /// # Ok::<(), zonal_store::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the file or the server fails, or a page is damaged. A zone whose own data is damaged can be deleted.
    pub fn delete(&mut self, key: &str) -> Result<bool, Error> {
        let Some(old) = self.occupant(key)? else { return Ok(false) };
        self.reader.changes().make_room()?;
        self.retire(old);
        self.reader.changes().remove(&keys::of_zone(key));
        Ok(true)
    }

    /// Makes the changes visible and durable: once it has returned, they survive a crash or a loss of power.
    ///
    /// ```
    /// # use zonal::Zone;
    /// # let folder = tempfile::tempdir().unwrap();
    /// # let store = zonal_store::Store::open(folder.path().join("store"))?;
    /// let mut changes = store.write()?;
    /// changes.put("a", &Zone::<u8>::new(1))?;
    /// assert!(!store.read()?.contains("a")?);
    /// changes.commit()?;
    /// assert!(store.read()?.contains("a")?);
    /// # Ok::<(), zonal_store::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Conflict`](ErrorKind::Conflict) if another writer in PostgreSQL committed a conflicting change first, or a
    /// failure of the file or the server. Then nothing has changed, unless the kind is
    /// [`OutcomeUnknown`](ErrorKind::OutcomeUnknown).
    pub fn commit(self) -> Result<(), Error> {
        let Entries::Writing(changes) = self.reader.entries else { unreachable!("a transaction writes") };
        changes.commit()
    }

    /// The image of a zone that is about to change.
    fn check_out(&mut self, key: &str) -> Result<Image, Error> {
        let image = self.unsealed_image(key, Lookup::Claim)?.ok_or_else(|| no_such(key))?;
        self.stored_schemas.insert(Record::of(&image).map_err(at_key(key))?.0.fingerprint);
        Ok(image)
    }

    /// The zone's image, without its checksum, in the transaction's buffer.
    fn image_of<T: Root<Discipline: Region>>(&mut self, key: &str, zone: &Zone<T>) -> Result<Image, Error> {
        let mut image = std::mem::take(&mut self.buffer);
        zonal::image::write(zone, &mut image, Checksum::Skip).map_err(at_key(key))?;
        Ok(image)
    }

    /// Stores `image` under `key`, and points its id there.
    pub(crate) fn store_new(&mut self, key: &str, id: ZoneId, image: &[u8]) -> Result<(), Error> {
        self.store(key, image)?;
        self.reader.changes().set(&keys::of_id(id), &[&keys::of_zone(key)]);
        Ok(())
    }

    /// Stores `image` under `key`, and its schema if that is new.
    fn store(&mut self, key: &str, image: &[u8]) -> Result<(), Error> {
        let (record, schema) = Record::of(image).map_err(at_key(key))?;
        expect_at_most("key", key.len(), self.limits.key)?;
        expect_at_most("image", image.len(), self.limits.image).map_err(at_key(key))?;
        expect_at_most("schema", schema.len(), Schema::MAX_BYTES).map_err(at_key(key))?;
        self.reader.changes().make_room()?;
        if !self.stored_schemas.contains(&record.fingerprint) {
            self.store_schema(record.fingerprint, schema)?;
        }
        self.reader.changes().set(&keys::of_zone(key), &[&record.head(), record.body]);
        Ok(())
    }

    fn store_schema(&mut self, fingerprint: u64, schema: &[u8]) -> Result<(), Error> {
        let key = keys::of_schema(fingerprint);
        let compare = |value: &[u8]| checks::content(&key, value).ok().map(|stored| stored == schema);
        match self.entries.value(&key, Lookup::Get, compare)?.flatten() {
            Some(true) => {}
            Some(false) => return Err(Error::damaged("it has another schema under this one's fingerprint")),
            // This also mends one that is damaged.
            None => self.reader.changes().set(&key, &[schema]),
        }
        self.schemas.remember(fingerprint, schema.to_vec());
        self.stored_schemas.insert(fingerprint);
        Ok(())
    }

    /// What is under `key`. It may be damaged, since replacing or deleting it is the cure.
    fn occupant(&self, key: &str) -> Result<Option<Occupant>, Error> {
        let stored_key = keys::of_zone(key);
        let read = |value: &[u8]| {
            let record = value.get(checks::SIZE..).and_then(|content| Record::read(content).ok());
            let said = record.map(|record| Occupant { id: record.id, had_exports: record.next_export != 0 });
            (said, checks::content(&stored_key, value).is_ok())
        };
        Ok(match self.entries.value(&stored_key, Lookup::Get, read).map_err(at_key(key))? {
            None => None,
            Some((Some(said), true)) => Some(said),
            Some((said, _)) => {
                let is_its_own =
                    |id: &ZoneId| self.key_of(*id).is_ok_and(|found| found.as_deref() == Some(key));
                Some(Occupant { id: said.and_then(|said| said.id).filter(is_its_own), had_exports: true })
            }
        })
    }

    /// An id that no link can name leaves no trace.
    fn retire(&mut self, old: Occupant) {
        match old.id {
            Some(id) if old.had_exports => self.reader.changes().set(&keys::of_id(id), &[]),
            Some(id) => self.reader.changes().remove(&keys::of_id(id)),
            None => {}
        }
    }
}

/// A zone that is about to be replaced or deleted.
#[derive(Clone, Copy)]
struct Occupant {
    /// `None` if damage has hidden it.
    id: Option<ZoneId>,
    had_exports: bool,
}

pub(crate) fn id_of(image: &[u8]) -> Result<ZoneId, Error> {
    Header::read(image)?.id.ok_or_else(|| Error::damaged("a zone has no id"))
}

fn expect_at_most(what: &str, len: usize, most: usize) -> Result<(), Error> {
    if len <= most {
        return Ok(());
    }
    let message = format_args!("the {what} takes {len} bytes, and this store allows {most}");
    Err(Error::new(ErrorKind::TooLarge, message))
}

fn no_such(key: &str) -> Error {
    Error::new(ErrorKind::NoSuchKey, "the store has none under that key").at_key(key)
}

impl<'a> Deref for Transaction<'a> {
    type Target = Reader<'a>;

    fn deref(&self) -> &Reader<'a> {
        &self.reader
    }
}
