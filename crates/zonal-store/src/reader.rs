//! Reading one state of a store.

use std::any::Any;
use std::sync::{Mutex, PoisonError};
use std::{fmt, iter};

use hashbrown::HashMap;
use zonal::image::Checksum;
use zonal::raw::Extent;
use zonal::{Held, Image, Link, LinkError, Region, Root, Zone, ZoneId};

use crate::backend::Fetch;
use crate::entries::{Changes, Entries, Entry, Lookup};
use crate::record::{Record, Schemas};
use crate::{Error, KeyRange, checks, keys};

/// A reader forgets the zones that links led into when they would take more than this.
const LINKED_BYTES: usize = 32 << 20;

/// A zone that is copied into memory of its own discipline counts as at least this, since it reserves far more.
const LEAST_COPIED: usize = 64 << 10;

/// The zones that links have led into, so that following many links into one zone opens it once.
#[derive(Default)]
struct Linked {
    /// Each is a `Held<Target<T>>`.
    zones: HashMap<ZoneId, Box<dyn Any + Send + Sync>>,
    bytes: usize,
}

/// A zone that a link leads into.
pub(crate) struct Target<T: Root> {
    key: String,
    zone: Zone<T>,
}

impl<T: Root<Discipline: Region>> Target<T> {
    pub(crate) fn resolve<U: Extent + ?Sized + 'static>(
        this: Held<Self>,
        link: Link<U>,
    ) -> Result<Held<U>, Error> {
        Held::try_map(this, |Target { key, zone }| {
            zone.resolve(link).map_err(|error| Error::from(error).at_key(key))
        })
    }
}

/// A snapshot of the store at one commit. Later commits do not affect it. A [`Transaction`](crate::Transaction)
/// dereferences to one that also sees its writes.
///
/// ```
/// # use zonal::Zone;
/// # let folder = tempfile::tempdir().unwrap();
/// # let store = zonal_store::Store::open(folder.path().join("store"))?;
/// store.put("a", &Zone::<u8>::new(1))?;
/// let snapshot = store.read()?;
/// store.delete("a")?;
/// assert_eq!(*snapshot.get::<u8>("a")?.unwrap(), 1);
/// # Ok::<(), zonal_store::Error>(())
/// ```
pub struct Reader<'a> {
    pub(crate) entries: Entries<'a>,
    pub(crate) schemas: &'a Schemas,
    linked: Mutex<Linked>,
}

impl<'a> Reader<'a> {
    pub(crate) fn new(entries: Entries<'a>, schemas: &'a Schemas) -> Reader<'a> {
        Reader { entries, schemas, linked: Mutex::default() }
    }

    /// A transaction's changes, for a write, after which any zone may differ.
    pub(crate) fn changes(&mut self) -> &mut Changes<'a> {
        let linked = self.linked.get_mut().unwrap_or_else(PoisonError::into_inner);
        if linked.bytes != 0 {
            *linked = Linked::default();
        }
        let Entries::Writing(changes) = &mut self.entries else { unreachable!("a snapshot is only read") };
        changes
    }

    /// The zone under `key`, validated. It is a copy, so it can outlive the reader.
    ///
    /// ```
    /// # use zonal::Zone;
    /// # let folder = tempfile::tempdir().unwrap();
    /// # let store = zonal_store::Store::open(folder.path().join("store"))?;
    /// store.put("a", &Zone::<u8>::new(1))?;
    /// let zone = store.read()?.get::<u8>("a")?;
    /// assert_eq!(zone.as_deref(), Some(&1));
    /// assert!(store.read()?.get::<u16>("a").is_err());
    /// # Ok::<(), zonal_store::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Zone`](crate::ErrorKind::Zone) if it has another type or a `validate` hook refuses it, and
    /// [`Damaged`](crate::ErrorKind::Damaged) if it fails its checksum. The file or the server may also fail.
    pub fn get<T: Root<Discipline: Region>>(&self, key: &str) -> Result<Option<Zone<T>>, Error> {
        self.unsealed_image(key, Lookup::Get)?.map(|image| opened(key, image)).transpose()
    }

    /// Like [`get`](Self::get) for each key, in their order. A server is asked for all of them at once.
    ///
    /// ```
    /// # let folder = tempfile::tempdir().unwrap();
    /// # let store = zonal_store::Store::open(folder.path().join("store"))?;
    /// store.put("b", &zonal::Zone::<u8>::new(2))?;
    /// let zones = store.read()?.get_many::<u8>(["a", "b"])?;
    /// assert!(zones[0].is_none());
    /// assert_eq!(zones[1].as_deref(), Some(&2));
    /// # Ok::<(), zonal_store::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`get`](Self::get), at the first key that fails.
    pub fn get_many<T: Root<Discipline: Region>>(
        &self,
        keys: impl IntoIterator<Item: AsRef<str>>,
    ) -> Result<Vec<Option<Zone<T>>>, Error> {
        let keys: Vec<Vec<u8>> = keys.into_iter().map(|key| keys::of_zone(key.as_ref())).collect();
        let zones =
            self.entries.values(&keys, |position, value| Ok(self.zone_in((&keys[position], value))?.1))?;
        zones.into_iter().map(Option::transpose).collect()
    }

    /// Like [`get`](Self::get), but the zone may have been written with older types, as for [`Zone::migrate`].
    ///
    /// ```
    /// # use zonal::Zone;
    /// # let folder = tempfile::tempdir().unwrap();
    /// # let store = zonal_store::Store::open(folder.path().join("store"))?;
    /// store.put("a", &Zone::<u8>::new(200))?;
    /// assert_eq!(*store.read()?.get_migrated::<u32>("a")?.unwrap(), 200);
    /// # Ok::<(), zonal_store::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`get`](Self::get), but another type is an error only if the zone cannot be converted.
    pub fn get_migrated<T: Root<Discipline: Region>>(&self, key: &str) -> Result<Option<Zone<T>>, Error> {
        self.image(key)?.map(|image| Zone::migrate_image(image).map_err(at_key(key))).transpose()
    }

    /// Like [`get_migrated`](Self::get_migrated), but the zone may also have newer types, as for [`Zone::open_partial`].
    ///
    /// ```
    /// use zonal::{Zone, zoned};
    ///
    /// #[zoned]
    /// struct Newer { pages: u16, stars: u8 }
    ///
    /// #[zoned]
    /// struct Book { pages: u16 }
    ///
    /// # let folder = tempfile::tempdir().unwrap();
    /// # let store = zonal_store::Store::open(folder.path().join("books.store"))?;
    /// store.put("emma", &Zone::<Newer>::new(Newer { pages: 474, stars: 5 }))?;
    /// assert_eq!(store.read()?.get_partial::<Book>("emma")?.unwrap().pages, 474);
    /// # Ok::<(), zonal_store::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the store cannot be read, and as for `Zone::open_partial`.
    pub fn get_partial<T: Root<Discipline: Region>>(
        &self,
        key: &str,
    ) -> Result<Option<zonal::Partial<Zone<T>>>, Error> {
        self.image(key)?.map(|image| Zone::from_bytes_partial(&image).map_err(at_key(key))).transpose()
    }

    /// The image of the zone under `key`, whatever its type. It has not been validated.
    ///
    /// ```
    /// # use zonal::Zone;
    /// # let folder = tempfile::tempdir().unwrap();
    /// # let store = zonal_store::Store::open(folder.path().join("store"))?;
    /// store.put("a", &Zone::<u8>::new(7))?;
    /// let image = store.read()?.image("a")?.unwrap();
    /// assert_eq!(*Zone::<u8>::from_bytes(&image)?, 7);
    /// # Ok::<(), zonal_store::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If reading the file or asking the server fails, or the store is damaged.
    pub fn image(&self, key: &str) -> Result<Option<Image>, Error> {
        let mut image = self.unsealed_image(key, Lookup::Get)?;
        image.iter_mut().for_each(|image| zonal::image::seal(image));
        Ok(image)
    }

    /// Like [`image`](Self::image), without the work of giving it a checksum.
    pub(crate) fn unsealed_image(&self, key: &str, lookup: Lookup) -> Result<Option<Image>, Error> {
        let read = |content: &[u8]| self.schemas.image(Record::read(content)?, &self.entries);
        self.entries.content(&keys::of_zone(key), lookup, read).map_err(at_key(key))
    }

    /// Whether there is a zone under `key`.
    ///
    /// ```
    /// # use zonal::Zone;
    /// # let folder = tempfile::tempdir().unwrap();
    /// # let store = zonal_store::Store::open(folder.path().join("store"))?;
    /// store.put("a", &Zone::<u8>::new(1))?;
    /// let snapshot = store.read()?;
    /// assert!(snapshot.contains("a")? && !snapshot.contains("b")?);
    /// # Ok::<(), zonal_store::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If reading the file or asking the server fails, or the store is damaged.
    pub fn contains(&self, key: &str) -> Result<bool, Error> {
        self.entries.contains(&keys::of_zone(key))
    }

    /// The key of the zone with this id, if it is in the store.
    ///
    /// ```
    /// # use zonal::Zone;
    /// # let folder = tempfile::tempdir().unwrap();
    /// # let store = zonal_store::Store::open(folder.path().join("store"))?;
    /// let id = store.put("a", &Zone::<u8>::new(1))?;
    /// assert_eq!(store.read()?.key_of(id)?.as_deref(), Some("a"));
    /// # Ok::<(), zonal_store::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If reading the file or asking the server fails, or the store is damaged.
    pub fn key_of(&self, id: ZoneId) -> Result<Option<String>, Error> {
        let name = |key: &[u8]| (!key.is_empty()).then(|| keys::name_in(key).map(String::from)).transpose();
        Ok(self.entries.content(&keys::of_id(id), Lookup::Get, name)?.flatten())
    }

    /// The object that `link` names, in a zone whose root is `T`: write `resolve::<Root, _>(link)`. The
    /// reader keeps up to 32 MiB of such zones open, so further links into them cost no read.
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
    /// assert_eq!(*store.read()?.resolve::<Names, _>(ada)?, "Ada");
    /// # Ok::<(), zonal_store::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Link`](crate::ErrorKind::Link) if the zone is gone, or the object was withdrawn or is not a `U`. Otherwise
    /// as for [`get`](Self::get).
    pub fn resolve<T: Root<Discipline: Region>, U: Extent + ?Sized + 'static>(
        &self,
        link: Link<U>,
    ) -> Result<Held<U>, Error> {
        let (id, linked) = (link.zone()?, || self.linked.lock().unwrap_or_else(PoisonError::into_inner));
        let known =
            linked().zones.get(&id).and_then(|target| target.downcast_ref::<Held<Target<T>>>()).cloned();
        if let Some(target) = known {
            return Target::resolve(target, link);
        }
        let (target, bytes) = self.target::<T>(id)?;
        let mut linked = linked();
        if linked.bytes + bytes > LINKED_BYTES {
            *linked = Linked::default();
        }
        linked.bytes += bytes;
        linked.zones.insert(id, Box::new(target.clone()));
        Target::resolve(target, link)
    }

    /// Opens the zone with this id, and tells about how much memory it takes.
    pub(crate) fn target<T: Root<Discipline: Region>>(
        &self,
        id: ZoneId,
    ) -> Result<(Held<Target<T>>, usize), Error> {
        let missing = LinkError::MissingZone(id.get());
        let key = self.key_of(id)?.ok_or(missing)?;
        // Removing a record whose id could not be read leaves that id in the index.
        let image = self.unsealed_image(&key, Lookup::Get)?.ok_or(missing)?;
        if zonal::image::Header::read(&image)?.id != Some(id) {
            return Err(missing.into());
        }
        let bytes = image.len() + key.len() + size_of::<Target<T>>();
        let zone = opened(&key, image)?;
        Ok((
            Held::new(Target { key, zone }),
            if T::Discipline::ADOPTS { bytes } else { bytes.max(LEAST_COPIED) },
        ))
    }

    /// The keys in `range`, in order.
    ///
    /// ```
    /// # use zonal::Zone;
    /// # let folder = tempfile::tempdir().unwrap();
    /// # let store = zonal_store::Store::open(folder.path().join("store"))?;
    /// for key in ["c", "a", "b"] {
    ///     store.put(key, &Zone::<u8>::new(1))?;
    /// }
    /// let keys: Result<Vec<String>, _> = store.read()?.keys("b"..).collect();
    /// assert_eq!(keys?, ["b", "c"]);
    /// # Ok::<(), zonal_store::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// An item is an error if its key is damaged. If a page is damaged, or the file or the server fails, that is
    /// the last item.
    pub fn keys(&self, range: impl Into<KeyRange>) -> impl Iterator<Item = Result<String, Error>> {
        self.map_entries(range.into(), Fetch::Checks, |(key, value)| match keys::name_in(key)? {
            name if checks::key_is_whole(key, value) => Ok(name.to_string()),
            name => Err(Error::damaged("the key does not match its checksum").at_key(name)),
        })
    }

    /// The zones in `range` with their keys, in order. A zone of another type gives an error, and the scan goes on.
    ///
    /// ```
    /// # use zonal::Zone;
    /// # let folder = tempfile::tempdir().unwrap();
    /// # let store = zonal_store::Store::open(folder.path().join("store"))?;
    /// store.put("a", &Zone::<u8>::new(1))?;
    /// store.put("b", &Zone::<u8>::new(2))?;
    /// let mut found = Vec::new();
    /// for entry in store.read()?.scan::<u8>(..) {
    ///     let (key, zone) = entry?;
    ///     found.push(format!("{key}={}", *zone));
    /// }
    /// assert_eq!(found, ["a=1", "b=2"]);
    /// # Ok::<(), zonal_store::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Each item can fail as [`get`](Self::get) does. A damaged page, or a failure of the file or the server, ends the scan.
    pub fn scan<T: Root<Discipline: Region>>(
        &self,
        range: impl Into<KeyRange>,
    ) -> impl Iterator<Item = Result<(String, Zone<T>), Error>> {
        self.map_entries(range.into(), Fetch::Whole, |entry| {
            self.zone_in(entry).map(|(key, zone)| (key.to_string(), zone))
        })
    }

    fn map_entries<R>(
        &self,
        range: KeyRange,
        fetch: Fetch,
        read: impl Fn(Entry<'_>) -> Result<R, Error>,
    ) -> impl Iterator<Item = Result<R, Error>> {
        let mut scan = self.entries.scan(&range, fetch);
        iter::from_fn(move || Some(scan.next().transpose()?.and_then(&read)))
    }

    /// The key and the image, without its checksum, of a zone's entry.
    pub(crate) fn image_in<'e>(&self, (key, value): Entry<'e>) -> Result<(&'e str, Image), Error> {
        let name = keys::name_in(key)?;
        let image = checks::content(key, value)
            .and_then(|content| self.schemas.image(Record::read(content)?, &self.entries));
        Ok((name, image.map_err(at_key(name))?))
    }

    fn zone_in<'e, T: Root<Discipline: Region>>(
        &self,
        entry: Entry<'e>,
    ) -> Result<(&'e str, Zone<T>), Error> {
        let (key, image) = self.image_in(entry)?;
        Ok((key, opened(key, image)?))
    }
}

/// Validates the image of a record whose checks have passed.
pub(crate) fn opened<T: Root<Discipline: Region>>(key: &str, image: Image) -> Result<Zone<T>, Error> {
    zonal::image::read(image, Checksum::Skip).map_err(at_key(key))
}

/// Names the key in a failure.
pub(crate) fn at_key<E: Into<Error>>(key: &str) -> impl Fn(E) -> Error {
    move |error| error.into().at_key(key)
}

impl fmt::Debug for Reader<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reader").finish_non_exhaustive()
    }
}
