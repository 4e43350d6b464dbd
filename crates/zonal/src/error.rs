//! The error types: small ones for placing values and for links, and a descriptive one for images.

use alloc::boxed::Box;
use alloc::string::{String, ToString};
use core::fmt;

/// Why a value could not be stored in a zone. The zone is still valid afterwards.
///
/// Each call that allocates has a twin whose name starts with `try_`. The twin returns this error where the plain call
/// panics.
///
/// ```
/// use zonal::{Empty, PlaceError, Zone};
///
/// let mut zone = Zone::<zonal::Vec<u64>>::new(Empty);
/// zone.set_limit(1024);
/// assert_eq!(zone.edit(|z| z.try_extend(0..1000)), Err(PlaceError::Full));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PlaceError {
    /// The system refused the memory, or the size does not fit in the address space.
    OutOfMemory,
    /// The zone is at the limit set for it, or its fixed buffer is full.
    Full,
    /// A deep copy met a [`Ref`](crate::Ref) into another zone.
    ForeignRef,
    /// A zone that was to be [nested](crate::Nested) holds a value that fails its type's `validate` hook.
    InvalidChild,
    /// An ordinary value cannot be converted to its [mirror](crate::mirror), for example a path that is not UTF-8.
    NoMirror,
    /// A slab zone's host value (a Rust value that it keeps on the heap, such as an open file) cannot be saved,
    /// nested or copied into another zone.
    HostValue,
}

impl fmt::Display for PlaceError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            PlaceError::OutOfMemory => "out of memory",
            PlaceError::Full => "the zone is full: compact it or give it more room",
            PlaceError::ForeignRef => "this Ref points into another zone: use `import` to copy its target",
            PlaceError::NoMirror => "a value cannot be stored: `zonal::to_zone` tells which, and why",
            PlaceError::InvalidChild => {
                "a `validate` hook refuses the zone that was to be nested: its `try_to_bytes` tells why"
            }
            PlaceError::HostValue => {
                "a host value cannot be saved, nested or imported: remove it first, or `clone` its zone"
            }
        })
    }
}

impl core::error::Error for PlaceError {}

impl From<alloc::collections::TryReserveError> for PlaceError {
    fn from(_: alloc::collections::TryReserveError) -> PlaceError {
        PlaceError::OutOfMemory
    }
}

/// Turns a `try_` call into its panicking twin.
#[inline(always)]
#[track_caller]
pub(crate) fn or_panic<T>(result: Result<T, PlaceError>) -> T {
    #[cold]
    #[track_caller]
    fn fail(error: PlaceError) -> ! {
        panic!("{error}")
    }
    match result {
        Ok(value) => value,
        Err(error) => fail(error),
    }
}

/// The cause of an [`Error`], for programs to match on.
///
/// ```
/// use zonal::{ErrorKind, Zone};
///
/// let error = Zone::<u32>::open("no such file").unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::Io(std::io::ErrorKind::NotFound));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The bytes do not start with the signature of a zonal image.
    NotAnImage,
    /// The image is in a format version that this build does not read.
    Version,
    /// The bytes end before the image does.
    Truncated,
    /// More bytes follow the image.
    Extended,
    /// The checksum does not match.
    Checksum,
    /// The image holds another type.
    WrongType,
    /// Migrating the image to the program's types would lose or reinterpret data.
    Migration,
    /// The checksum matches, but the content breaks the format or a type's `validate` hook.
    Malformed,
    /// The zone holds a value that its type's `validate` hook refuses, so its image would not open. Nothing was
    /// written.
    Invalid,
    /// Bytes to be read in place do not start at a multiple of 8.
    Misaligned,
    /// The data could not be stored in the zone, for example because memory ran out.
    Place(PlaceError),
    /// Reading or writing failed.
    #[cfg(feature = "std")]
    Io(std::io::ErrorKind),
    /// Another writer has changed the file since it was read, and saving would lose that change. Nothing was written.
    Conflict,
    /// The change was written but could not be synced, so a crash may or may not undo it. After any other error a
    /// file is as it was.
    OutcomeUnknown,
}

/// Why an image could not be read or written.
///
/// Its message names the cause, and the file if there is one. Programs match on its [`kind`](Self::kind).
///
/// ```
/// use zonal::{ErrorKind, Zone};
///
/// let image = Zone::<u32>::new(7).to_bytes();
/// let error = Zone::<zonal::String>::from_bytes(&image).unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::WrongType);
/// assert!(error.to_string().contains("u32"));
/// ```
pub struct Error(Box<(ErrorKind, String, Option<usize>)>);

impl Error {
    /// Makes an error of this kind, with this message.
    ///
    /// ```
    /// use zonal::ErrorKind;
    ///
    /// let error = zonal::Error::new(ErrorKind::Invalid, "the balance is negative");
    /// assert_eq!(error.to_string(), "the balance is negative");
    /// ```
    #[cold]
    pub fn new(kind: ErrorKind, message: impl fmt::Display) -> Error {
        Error(Box::new((kind, message.to_string(), None)))
    }

    /// Notes the byte of the zone that the error is about.
    #[cold]
    pub(crate) fn at_offset(mut self, offset: usize) -> Error {
        self.0.2 = Some(offset);
        self
    }

    pub(crate) fn offset(&self) -> Option<usize> {
        self.0.2
    }

    /// The kind of error, to match on.
    ///
    /// ```
    /// use zonal::{ErrorKind, Zone};
    ///
    /// let image = Zone::<u8>::new(7).to_bytes();
    /// assert_eq!(Zone::<u64>::from_bytes(&image).unwrap_err().kind(), ErrorKind::WrongType);
    /// ```
    pub fn kind(&self) -> ErrorKind {
        self.0.0
    }

    #[cold]
    pub(crate) fn in_nested_zone(self) -> Error {
        Error::new(self.kind(), format_args!("in a nested zone: {self}"))
    }

    /// Names the file that the error is about.
    #[cfg(feature = "std")]
    pub(crate) fn in_file(mut self, path: &std::path::Path) -> Error {
        self.0.1 = alloc::format!("{}: {self}", path.display());
        self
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

impl core::error::Error for Error {}

impl From<PlaceError> for Error {
    fn from(error: PlaceError) -> Error {
        Error::new(ErrorKind::Place(error), error)
    }
}

#[cfg(feature = "std")]
impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Error {
        Error::new(ErrorKind::Io(error.kind()), error)
    }
}

#[cfg(feature = "std")]
impl From<Error> for std::io::Error {
    fn from(error: Error) -> std::io::Error {
        let kind = match error.kind() {
            ErrorKind::Io(kind) => kind,
            ErrorKind::Place(PlaceError::OutOfMemory) => std::io::ErrorKind::OutOfMemory,
            ErrorKind::Conflict | ErrorKind::OutcomeUnknown => std::io::ErrorKind::Other,
            _ => std::io::ErrorKind::InvalidData,
        };
        std::io::Error::new(kind, error)
    }
}

/// Why a [`Link`](crate::Link) could not be made or resolved.
///
/// ```
/// use zonal::{Empty, LinkError, Ref, Zone};
///
/// let mut zone = Zone::<zonal::Vec<Ref<u32>>>::new(Empty);
/// assert_eq!(zone.edit(|z| z.export(z.add(7_u32))), Err(LinkError::NoId));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LinkError {
    /// The link leads to the zone with this id, which is not among those that were searched.
    MissingZone(u64),
    /// The zone has no such export: it was withdrawn, or never made.
    Withdrawn,
    /// The export is of another type.
    WrongType,
    /// A zone without an id cannot export.
    NoId,
    /// The object's type cannot be exported, because the root's type contains no `Ref` to it.
    UnknownType,
    /// The zone had no room to record the export.
    Place(PlaceError),
}

impl fmt::Display for LinkError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            LinkError::MissingZone(id) => write!(f, "the link points into zone {id}, which is missing"),
            LinkError::Withdrawn => f.write_str("the link's target has been withdrawn"),
            LinkError::WrongType => f.write_str("the link's target is of another type"),
            LinkError::NoId => f.write_str("the zone has no id: call `set_id` before exporting"),
            LinkError::UnknownType => {
                f.write_str("to export an object, a `Ref` to its type must occur in the zone's root type")
            }
            LinkError::Place(error) => error.fmt(f),
        }
    }
}

impl core::error::Error for LinkError {}
