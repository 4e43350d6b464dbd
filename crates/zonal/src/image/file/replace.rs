//! Putting a whole new file at a path, so that a crash, a kill or a full disk leaves the old one or the new one.
//!
//! Invariant: all that can fail is done before the new file gets its name, except for the syncs that make the name
//! last. So an error means that nothing has changed, unless it is [`ErrorKind::OutcomeUnknown`].

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use super::draft::Draft;
use super::system::{self, Folder};
use super::turn::Lock;
use super::{OpenFile, Turn};
use crate::{Error, ErrorKind};

impl Turn {
    /// Replaces the file with one that `write` fills, and that the same people may use. The turn goes on, for the
    /// new file, which is returned. That is also so after [`ErrorKind::OutcomeUnknown`].
    pub(crate) fn replace(
        &mut self,
        write: impl FnOnce(&File) -> Result<(), Error>,
    ) -> Result<OpenFile, Error> {
        let (lock, target) = put_in_place_of(self.file(), &self.path, write)?;
        self.lock = lock;
        target.sync_name(self.file())?;
        Ok(self.file().clone())
    }

    /// Makes the file's name durable, which whoever made the file may not have lived to do.
    pub(crate) fn sync_name(&self) -> Result<(), Error> {
        Target::of(&self.path)?.sync_name(self.file())
    }

    /// Makes a file that `write` fills, and gives the turn for it. It is an [`ErrorKind::Conflict`] if there is a
    /// file at `path` by the time that this one is whole.
    pub(crate) fn create(path: &Path, write: impl FnOnce(&File) -> Result<(), Error>) -> Result<Turn, Error> {
        let path = std::path::absolute(path)?;
        let target = Target::of(&path)?;
        Draft::clear_abandoned(&target.path, None);
        let mut draft = Draft::ordinary(&target.path).map_err(in_folder)?;
        write(draft.file())?;
        draft.file().sync_all()?;
        let named = draft.name_if_free(&target.path);
        target.expect_named(draft.file(), named).map_err(|error| match error.kind() {
            io::ErrorKind::AlreadyExists => {
                Error::new(ErrorKind::Conflict, "another writer has created the file meanwhile")
            }
            _ => error.into(),
        })?;
        target.sync_name(draft.file())?;
        Ok(Turn { lock: draft.into_lock(), path })
    }
}

/// Replaces a file as [`Turn::replace`] does, for a caller that has its own way to keep other writers away.
pub(super) fn replace_out_of_turn(
    path: &Path,
    write: impl FnOnce(&File) -> Result<(), Error>,
) -> Result<(), Error> {
    let (lock, target) = put_in_place_of(&OpenFile::for_writing(path)?, &std::path::absolute(path)?, write)?;
    target.sync_name(lock.file())
}

/// Gives the name of `old`, which is at the absolute `path`, to a new file. That name has yet to be synced.
fn put_in_place_of(
    old: &OpenFile,
    path: &Path,
    write: impl FnOnce(&File) -> Result<(), Error>,
) -> Result<(Lock, Target), Error> {
    let target = Target::of(path)?;
    Draft::clear_abandoned(&target.path, Some(old));
    expect_one_name(old)?;
    let mut draft = Draft::private(&target.path).map_err(in_folder)?;
    system::copy_access(old, draft.file())?;
    write(draft.file())?;
    draft.file().sync_all()?;
    if !old.is_at(&target.path)? {
        let message = "another program moved or replaced the file while it was being saved";
        return Err(Error::new(ErrorKind::Conflict, message));
    }
    let renamed = draft.rename_over(&target.path);
    target.expect_named(draft.file(), renamed)?;
    Ok((draft.into_lock(), target))
}

/// A rename changes one name, and writing in place would be neither atomic nor safe for those who map the file.
fn expect_one_name(file: &File) -> io::Result<()> {
    match system::count_names(file)? {
        0 | 1 => Ok(()),
        names => Err(io::Error::new(
            io::ErrorKind::TooManyLinks,
            std::format!(
                "the file has {names} hard links, and replacing it would leave the others with the old content: \
                 make them symbolic links, or put a copy in its place"
            ),
        )),
    }
}

/// Says that it is the folder that failed, since the user may well be able to write to the file.
fn in_folder(error: io::Error) -> Error {
    Error::new(ErrorKind::Io(error.kind()), format_args!("cannot write a new file in its folder: {error}"))
}

/// Where the new file goes.
struct Target {
    /// Its last part is no symbolic link.
    path: PathBuf,
    folder: Folder,
}

impl Target {
    /// The most symbolic links that any system follows in one path.
    const MOST_LINKS: usize = 64;

    /// Follows the absolute `path` to a name that need not exist.
    fn of(path: &Path) -> Result<Target, Error> {
        let mut path = path.to_path_buf();
        for _ in 0..Target::MOST_LINKS {
            let Ok(link) = fs::read_link(&path) else {
                let folder = path.parent().ok_or(io::Error::from(io::ErrorKind::IsADirectory))?;
                let folder = Folder::open(folder).map_err(|error| {
                    Error::new(ErrorKind::Io(error.kind()), format_args!("cannot open its folder: {error}"))
                })?;
                return Ok(Target { path, folder });
            };
            path.pop();
            path.push(link);
        }
        Err(io::Error::other("too many levels of symbolic links").into())
    }

    /// A file server that lost its answer reports a failure for a rename that it has done, so the name decides.
    fn expect_named(&self, file: &OpenFile, outcome: io::Result<()>) -> io::Result<()> {
        outcome.or_else(|error| if file.is_at(&self.path).unwrap_or(false) { Ok(()) } else { Err(error) })
    }

    /// The name is recorded in the folder, and the count of names, which may have been 0, in the file.
    fn sync_name(&self, file: &File) -> Result<(), Error> {
        file.sync_all().and_then(|()| self.folder.sync()).map_err(|error| {
            let message = format_args!(
                "the outcome is unknown: the new file is in place, but a crash may undo that, because syncing \
                 failed: {error}"
            );
            Error::new(ErrorKind::OutcomeUnknown, message)
        })
    }
}
