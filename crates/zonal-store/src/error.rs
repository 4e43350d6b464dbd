//! The store's one error type.

use std::{fmt, io};

use zonal::{LinkError, PlaceError};

/// The cause of an [`Error`], for programs to match on.
///
/// ```
/// # use zonal::Zone;
/// # use zonal_store::ErrorKind;
/// # let folder = tempfile::tempdir().unwrap();
/// # let store = zonal_store::Store::open(folder.path().join("store"))?;
/// store.put("a", &Zone::<u8>::new(1))?;
/// let error = store.get::<bool>("a").unwrap_err();
/// assert!(matches!(error.kind(), ErrorKind::Zone(_)));
/// # Ok::<(), zonal_store::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// Something else has exclusive use of the store, such as a program built with an earlier version of this
    /// crate.
    InUse,
    /// The thread tried to write through the store while it had a transaction open, which would have deadlocked.
    NestedWrite,
    /// Another writer changed what this transaction had read or written. Nothing was committed, and running the
    /// transaction again may succeed. A store in a file never gives it.
    Conflict,
    /// The commit may or may not have happened, as a whole: a sync failed, or the server's answer was lost.
    OutcomeUnknown,
    /// The last writer did not close the file, and the caller may not write to it, which recovery needs.
    NeedsRecovery,
    /// The URL is invalid, or the server could not be reached or refused a request.
    Server,
    /// The file is not a store, or is in a format that this build does not read. On a server, the database has no
    /// store.
    NotAStore,
    /// The file has been cut short or changed since it was written.
    Damaged,
    /// There is no zone to change under that key.
    NoSuchKey,
    /// The new key of a rename is already in use, or the target of a copy is not empty.
    KeyTaken,
    /// A zone that has exported objects was stored a second time. Its id cannot change, and two zones cannot share
    /// one.
    AlreadyStored,
    /// The zone's image or key is larger than a store can hold.
    TooLarge,
    /// A link could not be made or resolved.
    Link(LinkError),
    /// A zone could not be read or written: it is of another type, for example.
    Zone(zonal::ErrorKind),
    /// Reading or writing the file failed.
    Io(io::ErrorKind),
}

/// Why a call of the store failed.
///
/// ```
/// # let folder = tempfile::tempdir().unwrap();
/// # let store = zonal_store::Store::open(folder.path().join("store"))?;
/// let error = store.write()?.rename("a", "b").unwrap_err();
/// assert_eq!(error.to_string(), r#"zone "a": the store has none under that key"#);
/// # Ok::<(), zonal_store::Error>(())
/// ```
pub struct Error(Box<(ErrorKind, String)>);

impl Error {
    #[cold]
    pub(crate) fn new(kind: ErrorKind, message: impl fmt::Display) -> Error {
        Error(Box::new((kind, message.to_string())))
    }

    #[cold]
    pub(crate) fn damaged(what: impl fmt::Display) -> Error {
        Error::new(ErrorKind::Damaged, format_args!("the store is damaged: {what}"))
    }

    /// Names the file or zone that the error is about.
    #[cold]
    pub(crate) fn about(self, subject: impl fmt::Display) -> Error {
        Error::new(self.kind(), format_args!("{subject}: {self}"))
    }

    #[cold]
    pub(crate) fn at_key(self, key: &str) -> Error {
        self.about(format_args!("zone {key:?}"))
    }

    #[cold]
    pub(crate) fn outcome_unknown(self) -> Error {
        Error::new(ErrorKind::OutcomeUnknown, format_args!("the outcome of the commit is unknown: {self}"))
    }

    /// The kind of error, to match on.
    ///
    /// ```
    /// # let folder = tempfile::tempdir().unwrap();
    /// # let store = zonal_store::Store::open(folder.path().join("store"))?;
    /// let error = store.write()?.rename("a", "b").unwrap_err();
    /// assert_eq!(error.kind(), zonal_store::ErrorKind::NoSuchKey);
    /// # Ok::<(), zonal_store::Error>(())
    /// ```
    pub fn kind(&self) -> ErrorKind {
        self.0.0
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.1)
    }
}

/// Shows the message, since this is what `main` and `unwrap` print.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

impl From<zonal::Error> for Error {
    fn from(error: zonal::Error) -> Error {
        use zonal::ErrorKind::{Checksum, Extended, NotAnImage, Truncated};
        match error.kind() {
            Checksum | Extended | NotAnImage | Truncated => Error::new(ErrorKind::Damaged, error),
            zonal::ErrorKind::Io(kind) => Error::new(ErrorKind::Io(kind), error),
            zonal::ErrorKind::OutcomeUnknown => Error::new(ErrorKind::OutcomeUnknown, error),
            kind => Error::new(ErrorKind::Zone(kind), error),
        }
    }
}

impl From<PlaceError> for Error {
    fn from(error: PlaceError) -> Error {
        zonal::Error::from(error).into()
    }
}

impl From<LinkError> for Error {
    fn from(error: LinkError) -> Error {
        Error::new(ErrorKind::Link(error), error)
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Error {
        Error::new(ErrorKind::Io(error.kind()), error)
    }
}
