//! What a zone remembers of the file that it was opened from. Reading and comparing that is the work of `image::file`.

use std::boxed::Box;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use super::Header;

/// What tells one state of a file from another. Its inode's number does not, since the file after next gets it again.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Stamp {
    /// The file's first bytes, among which an image has its length and its checksum.
    pub(crate) head: [u8; Header::SIZE],
    pub(crate) modified: Option<SystemTime>,
    pub(crate) created: Option<SystemTime>,
    /// A live file changes in place, and this names its commit. It is 0 for an image.
    pub(crate) commit: u64,
}

#[derive(Debug)]
pub(crate) struct Record {
    /// It is absolute, and is resolved when saving, so that all spellings of it agree.
    pub(crate) path: PathBuf,
    stamp: Mutex<Stamp>,
}

impl Record {
    pub(crate) fn stamp(&self) -> MutexGuard<'_, Stamp> {
        self.stamp.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Records which file a zone was opened from, if any, and the state of that file at the time.
/// [`Zone::save`](crate::Zone::save) uses it to notice that another writer has changed the file.
///
/// A program that builds a new zone out of an opened one can give it the same origin, and so get the same check.
/// Clones are independent: once one has saved, it counts as another writer to the rest.
///
/// ```
/// use zonal::{ErrorKind, Zone};
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("count.zone");
/// Zone::<u8>::new(1).save(&path)?;
/// let opened = Zone::<u8>::open(&path)?;
/// let mut wider = Zone::<u64>::new(u64::from(*opened));
/// wider.set_origin(opened.origin().clone());
///
/// Zone::<u8>::new(2).save(&path)?;
/// assert_eq!(wider.save(&path).unwrap_err().kind(), ErrorKind::Conflict);
/// # Ok::<(), zonal::Error>(())
/// ```
#[derive(Debug, Default)]
pub struct Origin(pub(crate) Option<Box<Record>>);

impl Clone for Origin {
    fn clone(&self) -> Origin {
        self.0.as_ref().map_or(Origin(None), |record| Origin::at(record.path.clone(), *record.stamp()))
    }
}

impl Origin {
    pub(crate) fn at(path: PathBuf, stamp: Stamp) -> Origin {
        Origin(Some(Box::new(Record { path, stamp: Mutex::new(stamp) })))
    }
}
