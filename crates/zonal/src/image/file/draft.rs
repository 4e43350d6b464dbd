//! A file that is being written, and does not have its name yet.
//!
//! Where the system can, a draft has no name at all, so it vanishes with its process. It still needs one for the
//! instant before it is renamed over another file, and elsewhere it needs one throughout. That name follows from
//! the target's, so the next save finds an abandoned draft without listing the folder.
//!
//! Invariant: a draft's writer holds its lock, and only the holder of that lock removes or renames a draft.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use super::turn::Lock;
use super::{OpenFile, system};

pub(super) struct Draft {
    /// Declared first, so that the name is removed while the lock is held.
    name: Option<TempPath>,
    lock: Lock,
}

impl Draft {
    /// How many of the names are searched even if they are free. Only writers that create one file at the same
    /// time use more than the first.
    const USUAL_NAMES: u32 = 4;

    /// A draft beside `target` that only its owner may open, until it gets the access of the file that it replaces.
    pub(super) fn private(target: &Path) -> io::Result<Draft> {
        Draft::new(target, 0o600)
    }

    /// A draft beside `target` with the access that any new file gets there.
    pub(super) fn ordinary(target: &Path) -> io::Result<Draft> {
        Draft::new(target, 0o666)
    }

    fn new(target: &Path, mode: u32) -> io::Result<Draft> {
        if let Some(file) = target.parent().and_then(|folder| system::create_nameless(folder, mode)) {
            return Ok(Draft { name: None, lock: Lock::wait_for(OpenFile::new(file)?)? });
        }
        let (name, lock) = claim_name(target, |name| {
            let locked = OpenFile::new(system::create_named(name, mode)?).and_then(Lock::wait_for);
            // Where locking fails, no later save could remove it.
            let lock = locked.inspect_err(|_| drop(fs::remove_file(name)))?;
            // Until it was locked it looked abandoned, and another writer may have removed it.
            if lock.file().is_at(name)? { Ok(lock) } else { Err(io::ErrorKind::AlreadyExists.into()) }
        })?;
        Ok(Draft { name: Some(name), lock })
    }

    pub(super) fn file(&self) -> &OpenFile {
        self.lock.file()
    }

    pub(super) fn into_lock(self) -> Lock {
        self.lock
    }

    /// Puts the draft in the place of the file at `target`.
    pub(super) fn rename_over(&mut self, target: &Path) -> io::Result<()> {
        let mut name = match self.name.take() {
            Some(name) => name,
            None => claim_name(target, |name| system::give_name(self.file(), name))?.0,
        };
        // On Windows std's rename can replace a file that is open, as the target is, and tempfile's cannot.
        fs::rename(&name, target)?;
        name.disable_cleanup(true);
        Ok(())
    }

    /// Gives the draft the name `target`, unless something has it.
    pub(super) fn name_if_free(&mut self, target: &Path) -> io::Result<()> {
        match self.name.take() {
            Some(name) => Ok(name.persist_noclobber(target)?),
            None => system::give_name(self.file(), target),
        }
    }

    /// Removes the drafts for `target` whose writers died, as far as the caller may. `locked` is the file at
    /// `target`: a writer that was creating it may have died between linking it and removing the draft's name.
    pub(super) fn clear_abandoned(target: &Path, locked: Option<&OpenFile>) {
        for number in 0.. {
            let name = draft_name(target, number);
            match fs::symlink_metadata(&name) {
                Ok(found) if found.is_file() => drop(remove_if_abandoned(&name, locked)),
                Err(_) if number >= Draft::USUAL_NAMES => return,
                _ => {}
            }
        }
    }
}

fn remove_if_abandoned(name: &Path, locked: Option<&OpenFile>) -> io::Result<()> {
    let file = OpenFile::new(File::options().read(true).write(true).open(name)?)?;
    let lock = Lock::if_free(file.clone());
    if (lock.is_some() || locked == Some(&file)) && file.is_at(name)? {
        fs::remove_file(name)?;
    }
    Ok(())
}

/// A hash stands for the target's name, which may already be as long as a name can be.
fn draft_name(target: &Path, number: u32) -> PathBuf {
    let hash = crc32fast::hash(target.file_name().unwrap_or_default().as_encoded_bytes());
    target.with_file_name(std::format!(".zonal-{hash:08x}-{number}"))
}

/// Offers `claim` one draft's name after another, until it finds one that does not exist.
fn claim_name<R>(target: &Path, claim: impl Fn(&Path) -> io::Result<R>) -> io::Result<(TempPath, R)> {
    let mut number = 0;
    loop {
        let name = draft_name(target, number);
        match claim(&name) {
            Ok(claimed) => return Ok((TempPath::try_from_path(name)?, claimed)),
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => number += 1,
            Err(error) => return Err(error),
        }
    }
}
