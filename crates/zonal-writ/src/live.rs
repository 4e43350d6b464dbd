//! A document that lives in its file. The core's [`ZoneFile`] does the work, and this gives it a document's calls.

use std::fmt;
use std::ops::Deref;
use std::path::Path as FilePath;

use zonal::{Mut, ZoneFile};

use crate::build::ToWrit;
use crate::document::Document;
use crate::edit::Edit;
use crate::error::Error;
use crate::pointer::Path;
use crate::raw::{Value, Writ};

/// A document that stays in its file, which we call a *live file*. Each edit is committed to the file, at a cost in
/// proportion to the change. It dereferences to the root [`Value`] as of one commit. Any number of processes may
/// have the file open: see [`ZoneFile`].
///
/// ```
/// use zonal_writ::{DocumentFile, writ};
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("log.zone");
/// let mut log = DocumentFile::open_or_create(&path, writ!({ lines: [] }))?;
/// let mut reader = DocumentFile::open(&path)?;
/// log.push("/lines", "started")?;
/// assert!(reader["lines"][0].is_absent() && reader.refresh()?);
/// assert_eq!(reader["lines"][0], "started");
/// # Ok::<(), zonal_writ::Error>(())
/// ```
///
/// See [In a live file](crate::manual::writ#in-a-live-file) in the manual.
pub struct DocumentFile(ZoneFile<Writ>);

/// Each of a document's edits, with a call of it and what that makes of `{a: [1]}`.
macro_rules! commits {
    ($($name:ident($($argument:ident: $ty:ty),*) by $edit:ident, $call:literal gives $result:literal;)*) => {$(
        #[doc = concat!("[`Document::", stringify!($name), "`] as one commit. After an error nothing has changed.")]
        ///
        /// ```
        /// # use zonal_writ::{DocumentFile, writ};
        /// # let folder = tempfile::tempdir()?;
        /// # let path = folder.path().join("doc.zone");
        /// let mut file = DocumentFile::open_or_create(&path, writ!({ a: [1] }))?;
        #[doc = concat!("file.", stringify!($name), "(", $call, ")?;")]
        #[doc = concat!("assert_eq!(DocumentFile::open(&path)?.to_string(), ", stringify!($result), ");")]
        /// # Ok::<(), zonal_writ::Error>(())
        /// ```
        pub fn $name(&mut self, $($argument: $ty),*) -> Result<(), Error> {
            self.transact(|root| root.$edit($($argument),*))
        }
    )*};
}

impl DocumentFile {
    /// Reads a live file or an image, and checks everything. The first commit to an image converts it to a live
    /// file. [`DocumentFile`] has an example.
    ///
    /// # Errors
    ///
    /// If the file cannot be read, is damaged, or holds no document.
    pub fn open(path: impl AsRef<FilePath>) -> Result<DocumentFile, Error> {
        Ok(DocumentFile(ZoneFile::open(path)?))
    }

    /// Like [`open`](Self::open), but if there is no file it first makes one that holds `root`.
    ///
    /// [`DocumentFile`] has an example.
    ///
    /// # Errors
    ///
    /// As for [`open`](Self::open), and if a new file cannot be written.
    pub fn open_or_create(path: impl AsRef<FilePath>, root: impl ToWrit) -> Result<DocumentFile, Error> {
        Ok(DocumentFile(ZoneFile::open_or_create(path, &Document::new(root)?)?))
    }

    /// Moves on to the latest commit, and returns whether there was a later one. [`DocumentFile`] has an example.
    ///
    /// # Errors
    ///
    /// As for [`open`](Self::open).
    pub fn refresh(&mut self) -> Result<bool, Error> {
        Ok(self.0.refresh()?)
    }

    /// Waits for other writers, lets the closure change the latest root through [`Edit`], and commits all its
    /// changes durably. If the closure returns `Err` or panics, nothing changes.
    ///
    /// ```
    /// use zonal_writ::{DocumentFile, Edit, writ};
    ///
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("counter.zone");
    /// let mut file = DocumentFile::open_or_create(&path, writ!({ runs: 0 }))?;
    /// file.transact(|root| root.set_at("/runs", root["runs"].as_i64().unwrap_or(0) + 1))?;
    /// assert_eq!(DocumentFile::open(&path)?["runs"], 1);
    /// # Ok::<(), zonal_writ::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`zonal::ZoneFile::transact`].
    pub fn transact<R, E: From<Error>>(
        &mut self,
        edit: impl for<'z> FnOnce(&mut Mut<'z, Writ>) -> Result<R, E>,
    ) -> Result<R, E> {
        /// Lets the core's error become an `E`, by way of ours.
        struct Failure<E>(E);
        impl<E: From<Error>> From<zonal::Error> for Failure<E> {
            fn from(error: zonal::Error) -> Failure<E> {
                Failure(Error::from(error).into())
            }
        }
        self.0.transact(|root| edit(root).map_err(Failure)).map_err(|Failure(error)| error)
    }

    commits! {
        set(path: impl Path, value: impl ToWrit) by set_at, r#""/a/0", 2"# gives "{a: [2]}";
        set_with_parents(path: impl Path, value: impl ToWrit) by set_with_parents_at, r#""/b/c", 2"# gives "{a: [1], b: {c: 2}}";
        insert(path: impl Path, value: impl ToWrit) by insert_at, r#""/a/0", 2"# gives "{a: [2, 1]}";
        push(path: impl Path, value: impl ToWrit) by push_at, r#""/a", 2"# gives "{a: [1, 2]}";
        extend(path: impl Path, values: impl IntoIterator<Item: ToWrit>) by extend_at, r#""/a", [2, 3]"# gives "{a: [1, 2, 3]}";
        remove(path: impl Path) by remove_at, r#""/a/0""# gives "{a: []}";
        merge(path: impl Path, patch: &Value) by merge_at, r#""", &writ!({ b: 2 })"# gives "{a: [1], b: 2}";
        patch(patch: &Value) by apply_patch, r#"&writ!([{ op: "remove", path: "/a/0" }])"# gives "{a: []}";
        copy(from: impl Path, to: impl Path) by copy_at, r#""/a", "/b""# gives "{a: [1], b: [1]}";
        link(from: impl Path, to: impl Path) by link_at, r#""/a", "/b""# gives "{a: &1 [1], b: *1}";
    }

    /// Rewrites the file without what was removed. A commit does so by itself when the file has doubled.
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("note.zone");
    /// let mut note = zonal_writ::DocumentFile::open_or_create(&path, "the password is swordfish")?;
    /// note.set("", ())?;
    /// note.compact()?;
    /// assert!(!std::fs::read(&path)?.windows(9).any(|bytes| bytes == b"swordfish"));
    /// # Ok::<(), zonal_writ::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`zonal::ZoneFile::compact`].
    pub fn compact(&mut self) -> Result<(), Error> {
        Ok(self.0.compact()?)
    }
}

impl Deref for DocumentFile {
    type Target = Value;

    #[inline]
    fn deref(&self) -> &Value {
        &self.0
    }
}

/// Use this for a memory-mapped document, opened with [`ZoneFile::map`] or [`ZoneFile::map_unchecked`].
impl From<ZoneFile<Writ>> for DocumentFile {
    fn from(file: ZoneFile<Writ>) -> DocumentFile {
        DocumentFile(file)
    }
}

impl fmt::Debug for DocumentFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        <Value as fmt::Debug>::fmt(self, f)
    }
}
