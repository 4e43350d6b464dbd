//! A value that owns its zone.

use std::borrow::Borrow;
use std::ops::Deref;
use std::path::Path as FilePath;

use zonal::{Arena, Image, Mut, Place, Placed, Slot, Zone};

use crate::build::{Builder, ToWrit, place};
use crate::edit::Edit;
use crate::error::Error;
use crate::pointer::Path;
use crate::raw::{Constant, Item, Value, Writ, copy_from};

/// A JSON-like document: a value, together with the zone (the region of memory) that holds it. It dereferences to
/// its root [`Value`].
///
/// ```
/// use zonal_writ::Document;
///
/// let mut doc = Document::from_json(r#"{"name": "zonal", "tags": ["zones"]}"#)?;
/// doc.push("/tags", "documents")?;
///
/// let image = doc.to_bytes();
/// assert_eq!(Document::view(&image)?["tags"][1], "documents");
/// # Ok::<(), zonal_writ::Error>(())
/// ```
///
/// The manual explains [reading](crate::manual::writ#reading) and [editing](crate::manual::writ#editing) one.
#[derive(Clone)]
pub struct Document {
    zone: Zone<Writ>,
    /// The zone's used bytes when it was built or opened, and those that edits have taken since.
    settled: usize,
    grown: usize,
}

impl Document {
    /// A document that holds a deep copy of `value`.
    ///
    /// ```
    /// use zonal_writ::Document;
    ///
    /// let doc = Document::new(["red", "green"])?;
    /// assert_eq!(doc.to_json()?, r#"["red","green"]"#);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If memory runs out, or if the value cannot be written, such as a [`Decimal`](crate::Decimal) that is not a
    /// number.
    pub fn new(value: impl ToWrit) -> Result<Document, Error> {
        Document::build(|builder| value.write_to(builder))
    }

    /// The document that `events` describes to a [`Builder`].
    ///
    /// ```
    /// use zonal_writ::{Document, writ};
    ///
    /// let squares = Document::build(|builder| {
    ///     builder.begin_array();
    ///     (1..4).for_each(|number| builder.int(number * number));
    ///     builder.end_array();
    ///     Ok(())
    /// })?;
    /// assert_eq!(squares, writ!([1, 4, 9]));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// The error that `events` returns, or an error if memory runs out.
    pub fn build(events: impl FnOnce(&mut Builder<'_, '_>) -> Result<(), Error>) -> Result<Document, Error> {
        Document::build_in(Arena::with_capacity(256), events)
    }

    pub(crate) fn build_in(
        arena: Arena,
        events: impl FnOnce(&mut Builder<'_, '_>) -> Result<(), Error>,
    ) -> Result<Document, Error> {
        // A zone can be refused only with a `PlaceError`, so after any error it gets null and is dropped.
        let mut outcome = Ok(());
        let zone = Zone::try_build_in(arena, |root| {
            let value = Builder::run(root.scope(), events).map_err(|error| outcome = Err(error));
            root.put(value.unwrap_or(Item::constant(Constant::Null)))
        });
        outcome?;
        Ok(zone?.into())
    }

    /// Reads and validates an *image*, the binary file that [`save`](Self::save) writes. Editing the document does
    /// not change the file.
    ///
    /// ```
    /// use zonal_writ::{Document, writ};
    ///
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("data.zone");
    /// writ!({ theme: "dark" }).save(&path)?;
    /// assert_eq!(Document::open(&path)?["theme"], "dark");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the file cannot be read, is damaged, or holds no document.
    pub fn open(path: impl AsRef<FilePath>) -> Result<Document, Error> {
        Ok(Zone::<Writ>::open(path)?.into())
    }

    /// Memory-maps an image file and validates it. The document can be edited, which never changes the file.
    ///
    /// ```
    /// use zonal_writ::{Document, writ};
    ///
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("data.zone");
    /// writ!([1, 2, 3]).save(&path)?;
    /// // SAFETY: nothing writes to this file.
    /// assert_eq!(unsafe { Document::map(&path)? }[2], 3);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`open`](Self::open), and if the file is live.
    ///
    /// # Safety
    ///
    /// As for [`Zone::map`]: nothing writes to the file while the document lives. Replacing it is fine.
    #[allow(unsafe_code)]
    pub unsafe fn map(path: impl AsRef<FilePath>) -> Result<Document, Error> {
        // SAFETY: the caller keeps the file unchanged while the zone lives.
        Ok(unsafe { Zone::<Writ>::map(path) }?.into())
    }

    /// Memory-maps an image file without validating it, in a time that does not depend on its size.
    ///
    /// ```
    /// use zonal_writ::{Document, writ};
    ///
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("data.zone");
    /// writ!([1, 2, 3]).save(&path)?;
    /// // SAFETY: the file was saved just now, and nothing writes to it.
    /// assert_eq!(unsafe { Document::map_unchecked(&path)? }[2], 3);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the file cannot be mapped, is live, or holds no document.
    ///
    /// # Safety
    ///
    /// As for [`Zone::map_unchecked`]: also, the file is one that [`map`](Self::map) would accept.
    #[allow(unsafe_code)]
    pub unsafe fn map_unchecked(path: impl AsRef<FilePath>) -> Result<Document, Error> {
        // SAFETY: the caller keeps the file unchanged, and knows that it is a valid image.
        Ok(unsafe { Zone::<Writ>::map_unchecked(path) }?.into())
    }

    /// Makes a document from the bytes of an image, by copying and validating them. They need not be aligned.
    ///
    /// ```
    /// use zonal_writ::{Document, writ};
    ///
    /// let bytes: Vec<u8> = writ!({ id: 7 }).to_bytes().to_vec();
    /// assert_eq!(Document::from_bytes(&bytes)?["id"], 7);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the bytes are not the whole, undamaged image of a document, or memory runs out.
    pub fn from_bytes(image: &[u8]) -> Result<Document, Error> {
        Ok(Zone::<Writ>::from_bytes(image)?.into())
    }

    /// Validates an image and uses its buffer as the document's memory, without copying it.
    ///
    /// ```
    /// use zonal_writ::{Document, writ};
    ///
    /// let mut doc = Document::from_image(writ!([1]).to_bytes())?;
    /// doc.push("", 2)?;
    /// assert_eq!(doc, writ!([1, 2]));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`from_bytes`](Self::from_bytes).
    pub fn from_image(image: Image) -> Result<Document, Error> {
        Ok(Zone::<Writ>::from_image(image)?.into())
    }

    /// Validates an image and returns a reference to its root, without copying it. The bytes must be aligned to 8.
    ///
    /// ```
    /// use zonal_writ::{Document, writ};
    ///
    /// let image = writ!({ name: "read in place" }).to_bytes();
    /// assert_eq!(Document::view(&image)?["name"], "read in place");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`from_bytes`](Self::from_bytes), and if the bytes are not aligned.
    pub fn view(image: &[u8]) -> Result<&Value, Error> {
        Ok(Zone::<Writ>::view(image)?)
    }

    /// Reads an image where it lies and checks nothing, in a time that does not depend on its size.
    /// [`Zone::<Writ>::view_unchecked`](Zone::view_unchecked) checks the header and the schema first.
    ///
    /// ```
    /// use zonal_writ::{Document, writ};
    ///
    /// let image = writ!({ id: 7 }).to_bytes();
    /// // SAFETY: the image was made just now, and an `Image` is aligned.
    /// assert_eq!(unsafe { Document::view_unchecked(&image) }["id"], 7);
    /// ```
    ///
    /// # Safety
    ///
    /// The image is one that [`view`](Self::view) would accept, also in its alignment.
    #[allow(unsafe_code)]
    #[inline]
    pub unsafe fn view_unchecked(image: &[u8]) -> &Value {
        // SAFETY: the caller knows that these bytes are a valid, aligned image of a `Writ`.
        unsafe { zonal::raw::root_of::<Writ>(image) }
    }

    /// The document as bytes, which we call its *image*. It holds nothing that was removed.
    ///
    /// ```
    /// use zonal_writ::writ;
    ///
    /// let mut doc = writ!({ name: "kept", password: "removed for good" });
    /// doc.remove("/password")?;
    /// assert!(!doc.to_bytes().windows(7).any(|bytes| bytes == b"removed"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Panics
    ///
    /// If there is no memory for it.
    pub fn to_bytes(&self) -> Image {
        self.try_to_bytes().unwrap_or_else(|error| panic!("{error}"))
    }

    /// Like [`to_bytes`](Self::to_bytes), but returns an error instead of panicking.
    pub fn try_to_bytes(&self) -> Result<Image, Error> {
        self.with_zone_to_write(Zone::try_to_bytes)
    }

    /// Writes the image to a file, atomically and durably. As for [`Zone::save`], it is a conflict if the document
    /// was opened from this file and another writer has changed it since.
    ///
    /// ```
    /// use zonal_writ::{Document, writ};
    ///
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("data.zone");
    /// writ!({ count: 1 }).save(&path)?;
    /// let mut doc = Document::open(&path)?;
    /// doc.set("/count", 2)?;
    /// doc.save(&path)?;
    /// assert_eq!(Document::open(&path)?["count"], 2);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`Zone::save`].
    pub fn save(&self, path: impl AsRef<FilePath>) -> Result<(), Error> {
        self.with_zone_to_write(|zone| self.zone.origin().save(zone, path))
    }

    /// Like [`save`](Self::save), but whatever other writers have done to the file is lost.
    ///
    /// ```
    /// use zonal_writ::{Document, writ};
    ///
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("config.zone");
    /// writ!({ port: 80 }).save(&path)?;
    /// let before = Document::open(&path)?;
    /// writ!({ port: 8080 }).save(&path)?;
    /// assert!(before.save(&path).is_err());
    /// before.overwrite(&path)?;
    /// assert_eq!(Document::open(&path)?["port"], 80);
    /// # Ok::<(), zonal_writ::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`Zone::overwrite`].
    pub fn overwrite(&self, path: impl AsRef<FilePath>) -> Result<(), Error> {
        self.with_zone_to_write(|zone| self.zone.origin().overwrite(zone, path))
    }

    /// Like [`save`](Self::save), but writes a live file, to which a [`DocumentFile`](crate::DocumentFile) can commit
    /// without converting it.
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("config.zone");
    /// zonal_writ::writ!({ port: 80 }).save_live(&path)?;
    /// assert_eq!(zonal_writ::DocumentFile::open(&path)?["port"], 80);
    /// # Ok::<(), zonal_writ::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`Zone::save`].
    pub fn save_live(&self, path: impl AsRef<FilePath>) -> Result<(), Error> {
        Ok(self.zone.save_live(path)?)
    }

    /// Waits for other writers, then opens the file, edits it and saves it, so that no update is lost. If the closure
    /// returns `Err` or panics, the file stays as it was.
    ///
    /// ```
    /// use zonal_writ::{Document, writ};
    ///
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("config.zone");
    /// writ!({ hosts: [] }).save(&path)?;
    /// Document::update(&path, |config| config.push("/hosts", "alpha"))?;
    /// assert_eq!(Document::open(&path)?["hosts"][0], "alpha");
    /// # Ok::<(), zonal_writ::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// The closure's own, and those of [`open`](Self::open) and [`save`](Self::save).
    pub fn update<R, E: From<Error>>(
        path: impl AsRef<FilePath>,
        edit: impl FnOnce(&mut Document) -> Result<R, E>,
    ) -> Result<R, E> {
        let update = zonal::image::Update::begin(&path).map_err(Error::from)?;
        let mut document = Document::open(&path)?;
        let result = edit(&mut document)?;
        document.with_zone_to_write(|zone| update.save(zone))?;
        Ok(result)
    }

    /// Calls `write` with the zone whose image is the document's.
    fn with_zone_to_write<R>(
        &self,
        write: impl FnOnce(&Zone<Writ>) -> Result<R, zonal::Error>,
    ) -> Result<R, Error> {
        // Edits unpack arrays and give maps keys of their own. After many, building anew pays for itself.
        if self.grown > self.settled / 4 {
            return Ok(write(&self.rebuilt()?.zone)?);
        }
        Ok(write(&self.zone)?)
    }

    fn rebuilt(&self) -> Result<Document, Error> {
        Document::build_in(Arena::with_capacity(self.settled), |builder| self.write_to(builder))
    }

    /// Frees what edits have left behind, and packs arrays and shares key lists again.
    ///
    /// ```
    /// use zonal_writ::writ;
    ///
    /// let mut doc = writ!({ text: "x".repeat(1000) });
    /// doc.set("/text", "short")?;
    /// doc.compact()?;
    /// assert!(doc.zone().used_bytes() < 200);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If there is no memory for the copy.
    pub fn compact(&mut self) -> Result<(), Error> {
        let mut zone = self.rebuilt()?.zone;
        zone.try_compact()?;
        zone.set_origin(self.zone.origin().clone());
        *self = zone.into();
        Ok(())
    }

    /// The zone that holds the document.
    ///
    /// ```
    /// use zonal_writ::{Document, writ};
    ///
    /// let doc = writ!([true]);
    /// assert_eq!(Document::from(doc.zone().clone()), doc);
    /// ```
    pub fn zone(&self) -> &Zone<Writ> {
        &self.zone
    }

    /// Runs a closure that changes the root through the methods of [`Edit`].
    ///
    /// ```
    /// use zonal_writ::{Edit, writ};
    ///
    /// let mut doc = writ!({ settings: { sizes: [] } });
    /// doc.edit(|root| {
    ///     let sizes = root.open_at("/settings/sizes")?;
    ///     (1..4).try_for_each(|size| sizes.push_at("", size))
    /// })?;
    /// assert_eq!(doc["settings"]["sizes"].to_json()?, "[1,2,3]");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn edit<R>(&mut self, edit: impl for<'z> FnOnce(&mut Mut<'z, Writ>) -> R) -> R {
        self.collecting_garbage(|zone| zone.edit(|root| edit(root)))
    }

    /// Like [`edit`](Self::edit), but every change is undone if the closure returns `Err` or panics.
    ///
    /// ```
    /// use zonal_writ::{Edit, writ};
    ///
    /// let mut doc = writ!({ todo: ["write"] });
    /// let moved = doc.transact(|root| {
    ///     root.remove_at("/todo/0")?;
    ///     root.push_at("/done", "write")
    /// });
    /// assert!(moved.is_err() && doc == writ!({ todo: ["write"] }));
    /// ```
    ///
    /// # Errors
    ///
    /// The closure's own, after which the document is as it was.
    pub fn transact<R, E>(
        &mut self,
        edit: impl for<'z> FnOnce(&mut Mut<'z, Writ>) -> Result<R, E>,
    ) -> Result<R, E> {
        self.collecting_garbage(|zone| zone.transact(|root| edit(root)))
    }

    fn collecting_garbage<R>(&mut self, change: impl FnOnce(&mut Zone<Writ>) -> R) -> R {
        let before = self.zone.used_bytes();
        let outcome = change(&mut self.zone);
        self.grown = self.grown.saturating_add(self.zone.used_bytes().saturating_sub(before));
        if self.zone.used_bytes() / 4 > self.settled {
            // With no memory for that the garbage stays, and the edit has still been made.
            let _ = self.zone.compact_if_grown();
        }
        outcome
    }

    /// Replaces the value at `path`, or adds it: a new key goes last in its map, and the index `-` appends to an
    /// array. If the old value was a shared node, only this reference to it is replaced.
    ///
    /// ```
    /// let mut doc = zonal_writ::writ!({ size: 1 });
    /// doc.set("/size", 2)?;
    /// doc.set(["a/b"], [true])?;
    /// assert_eq!(doc.to_json()?, r#"{"size":2,"a/b":[true]}"#);
    /// # Ok::<(), zonal_writ::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the parent does not exist or cannot hold the value, or memory runs out. The document is then equal to what it
    /// was, as after every edit that fails.
    pub fn set(&mut self, path: impl Path, value: impl ToWrit) -> Result<(), Error> {
        self.edit(|root| root.set_at(path, value))
    }

    /// Like [`set`](Self::set), but makes the parents that are missing or null. Each is a map, or an array if the step
    /// into it is `-`.
    ///
    /// ```
    /// let mut doc = zonal_writ::writ!({});
    /// doc.set_with_parents("/years/2024/tags/-", "leap")?;
    /// assert_eq!(doc.to_json()?, r#"{"years":{"2024":{"tags":["leap"]}}}"#);
    /// # Ok::<(), zonal_writ::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If a parent is a value of another kind, or an index is past its array's end.
    pub fn set_with_parents(&mut self, path: impl Path, value: impl ToWrit) -> Result<(), Error> {
        self.edit(|root| root.set_with_parents_at(path, value))
    }

    /// Like [`set`](Self::set), but in an array the elements from that index on shift to the right.
    ///
    /// ```
    /// use zonal_writ::writ;
    ///
    /// let mut doc = writ!(["a", "c"]);
    /// doc.insert("/1", "b")?;
    /// assert_eq!(doc, writ!(["a", "b", "c"]));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`set`](Self::set).
    pub fn insert(&mut self, path: impl Path, value: impl ToWrit) -> Result<(), Error> {
        self.edit(|root| root.insert_at(path, value))
    }

    /// Appends to the array at `path`.
    ///
    /// ```
    /// use zonal_writ::writ;
    ///
    /// let mut doc = writ!({ tags: [] });
    /// doc.push("/tags", "new")?;
    /// assert_eq!(doc["tags"][0], "new");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If there is no array at `path`, or it cannot hold the value.
    pub fn push(&mut self, path: impl Path, value: impl ToWrit) -> Result<(), Error> {
        self.edit(|root| root.push_at(path, value))
    }

    /// Appends all of `values` to the array at `path`, or none of them if there is an error. Maps among them that
    /// have the same keys share one list of keys, which they would not if each were pushed.
    ///
    /// ```
    /// let mut doc = zonal_writ::writ!({ sizes: [1] });
    /// doc.extend("/sizes", [2, 3])?;
    /// assert_eq!(doc.to_json()?, r#"{"sizes":[1,2,3]}"#);
    /// # Ok::<(), zonal_writ::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If there is no array at `path`, and as for [`push`](Self::push).
    pub fn extend(&mut self, path: impl Path, values: impl IntoIterator<Item: ToWrit>) -> Result<(), Error> {
        self.transact(|root| root.extend_at(path, values))
    }

    /// Removes a key or an element. The others keep their order.
    ///
    /// ```
    /// use zonal_writ::writ;
    ///
    /// let mut doc = writ!({ a: 1, b: 2, c: 3 });
    /// doc.remove("/b")?;
    /// assert_eq!(doc.to_json()?, r#"{"a":1,"c":3}"#);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If there is no value at `path`.
    pub fn remove(&mut self, path: impl Path) -> Result<(), Error> {
        self.edit(|root| root.remove_at(path))
    }

    /// Merges `patch` into the value at `path`, as a JSON Merge Patch (RFC 7396): maps are merged key by key, null
    /// removes a key, and any other value replaces the old one. Running out of memory can leave it partly done.
    ///
    /// ```
    /// use zonal_writ::writ;
    ///
    /// let mut config = writ!({ log: { level: "info", file: "out.log" }, port: 80 });
    /// config.merge("", &writ!({ log: { level: "debug", file: null } }))?;
    /// assert_eq!(config, writ!({ log: { level: "debug" }, port: 80 }));
    /// # Ok::<(), zonal_writ::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`set`](Self::set).
    pub fn merge(&mut self, path: impl Path, patch: &Value) -> Result<(), Error> {
        self.edit(|root| root.merge_at(path, patch))
    }

    /// Applies a JSON Patch (RFC 6902): all of its operations, or none of them if there is an error. A `test`
    /// compares numbers by value, so 1 is 1.0.
    ///
    /// ```
    /// use zonal_writ::writ;
    ///
    /// let mut doc = writ!({ version: 1, draft: "text" });
    /// let publish = writ!([
    ///     { op: "move", from: "/draft", path: "/body" },
    ///     { op: "test", path: "/version", value: 1 },
    /// ]);
    /// doc.patch(&publish)?;
    /// assert_eq!(doc, writ!({ version: 1, body: "text" }));
    /// assert!(doc.patch(&publish).is_err());
    /// # Ok::<(), zonal_writ::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the patch is malformed, a path is missing or a `test` fails. The error names the operation.
    pub fn patch(&mut self, patch: &Value) -> Result<(), Error> {
        self.transact(|root| root.apply_patch(patch))
    }

    /// [Sets](Self::set) `to` to a deep copy of the value at `from`.
    ///
    /// ```
    /// use zonal_writ::writ;
    ///
    /// let mut doc = writ!({ defaults: { retries: 3 } });
    /// doc.copy("/defaults", "/mine")?;
    /// doc.set("/mine/retries", 5)?;
    /// assert_eq!(doc["defaults"]["retries"], 3);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If there is no value at `from`, and as for [`set`](Self::set).
    pub fn copy(&mut self, from: impl Path, to: impl Path) -> Result<(), Error> {
        self.edit(|root| root.copy_at(from, to))
    }

    /// Makes the value at `from` a shared node, and [sets](Self::set) `to` to that same node: an edit within it
    /// then shows in both places.
    ///
    /// ```
    /// let mut doc = zonal_writ::writ!({ name: "loop" });
    /// doc.link("", "/itself")?;
    /// doc.set("/itself/itself/name", "ring")?;
    /// assert_eq!(doc["name"], "ring");
    /// # Ok::<(), zonal_writ::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`copy`](Self::copy).
    pub fn link(&mut self, from: impl Path, to: impl Path) -> Result<(), Error> {
        self.edit(|root| root.link_at(from, to))
    }
}

/// Null.
impl Default for Document {
    fn default() -> Document {
        Zone::<Writ>::new(()).into()
    }
}

impl Deref for Document {
    type Target = Value;

    #[inline]
    fn deref(&self) -> &Value {
        &self.zone
    }
}

impl Borrow<Value> for Document {
    fn borrow(&self) -> &Value {
        self
    }
}

impl From<Zone<Writ>> for Document {
    fn from(zone: Zone<Writ>) -> Document {
        Document { settled: zone.used_bytes(), grown: 0, zone }
    }
}

impl From<Document> for Zone<Writ> {
    fn from(document: Document) -> Zone<Writ> {
        document.zone
    }
}

impl ToWrit for Document {
    fn write_to(&self, builder: &mut Builder<'_, '_>) -> Result<(), Error> {
        Value::write_to(self, builder)
    }
}

impl<'z> Place<'z, Writ> for Document {
    fn place<'s>(self, slot: Slot<'s, 'z, Writ>) -> Placed<'s> {
        place(&self, slot)
    }
}

copy_from!(place, converts: false, Document);
