//! Opening a file by mapping it, which is the only part of [`ZoneFile`] that trusts others.
//!
//! The mapping is private, and the commits that no checkpoint has written yet are replayed onto it. A writer changes
//! the body only in checkpoints, which stop at this reader's [pin](super::signals). So every byte that it changes is one
//! that the replay has overwritten, in a page that is by then the reader's own.

use std::fs::File;
use std::path::Path;

use super::format::{Head, cut_short};
use super::log::{Backlog, Log};
use super::snapshot::{Position, Snapshot};
use super::{Loading, ZoneFile};
use crate::image::file::OpenFile;
use crate::raw::{Body, LiveZone};
use crate::{Error, Relocatable, Root, Zone};

/// # Safety
///
/// Only zonal changes the file, and it is pinned before all commits.
unsafe fn map_and_replay(
    file: &File,
    head: &Head,
    log: &mut Log<'_, &File>,
    backlog: &Backlog,
) -> Result<Body, Error> {
    // SAFETY: the backlog lies within the file, which zonal never shortens. It changes only the bytes that are
    // replayed here, before anything reads them.
    let mut body = unsafe { Body::mapped(file, head.body_start(), backlog.body_len()?)? };
    backlog.replay(log, |offset, bytes| body.write(offset, bytes))?;
    Ok(body)
}

impl<T: Root<Discipline = Relocatable>> Snapshot<T> {
    /// # Safety
    ///
    /// As for [`ZoneFile::map`], and unless `checks`, as for [`ZoneFile::map_unchecked`].
    unsafe fn map(file: OpenFile, checks: bool) -> Result<Snapshot<T>, Error> {
        let Some(head) = Head::read_if_live(&*file)? else {
            // SAFETY: zonal never writes to an image, and the caller vouches for the rest.
            let zone = unsafe { Zone::map_open_file(&file, checks)? };
            return Ok(Snapshot::of_image(file, zone));
        };
        let (position, body) = Position::load::<T>(&file, head, |head, log, backlog| {
            // SAFETY: the caller vouches for other programs, and `load` has pinned the file.
            let body = unsafe { map_and_replay(&file, head, log, backlog)? };
            if checks {
                backlog.verify(head, body.bytes())?;
            }
            Ok(body)
        })?;
        let tally = position.latest.tally;
        let zone = if checks {
            LiveZone::checked(body, tally)?
        } else {
            // SAFETY: without checks, the caller vouches that they would pass.
            unsafe { LiveZone::trusted(body, tally)? }
        };
        Ok(Snapshot { zone, position: Some(position), file })
    }

    /// Replays the commits that others have made, and returns whether that could be done in this mapping.
    ///
    /// # Safety
    ///
    /// As for [`ZoneFile::map_unchecked`].
    unsafe fn follow(&mut self) -> Result<bool, Error> {
        let Some(position) = &mut self.position else { return Ok(false) };
        let mut log = Log::new(&position.head, &*self.file);
        let (start, records) = (position.latest.end(), log.all_after(position.latest, &position.mark)?);
        let Some(&latest) = records.last() else { return Ok(true) };
        if !self.zone.make_room(usize::try_from(latest.end() - start).unwrap_or(usize::MAX))? {
            return Ok(false);
        }
        // All that can fail comes first, so that the memory is never between two commits.
        let bytes = log.read_to_vec(start, latest.end() - start)?.ok_or_else(cut_short)?;
        for record in records {
            let commit = &bytes[(record.at - start) as usize..(record.end() - start) as usize];
            // SAFETY: this is the file's next commit, which the caller trusts.
            unsafe { self.zone.apply_trusted(commit, record.patches as usize, record.tally) };
        }
        position.advance(&self.file, self.zone.as_zone().origin(), latest);
        Ok(true)
    }
}

impl<T: Root<Discipline = Relocatable>> ZoneFile<T> {
    /// Memory-maps the file and checks everything, as [`open`](Self::open) does. Processes that map one file share
    /// its memory.
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("count.zone");
    /// zonal::ZoneFile::<u64>::open_or_create(&path, 7)?;
    /// // SAFETY: only zonal writes to this file.
    /// assert_eq!(*unsafe { zonal::ZoneFile::<u64>::map(&path)? }, 7);
    /// # Ok::<(), zonal::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`open`](Self::open).
    ///
    /// # Safety
    ///
    /// Only zonal, on this machine, writes to the file or truncates it while this `ZoneFile` exists. Replacing it
    /// by a rename is fine.
    pub unsafe fn map(path: impl AsRef<Path>) -> Result<ZoneFile<T>, Error> {
        // SAFETY: the caller vouches for every file that this handle will find at the path.
        let load = |file| unsafe { Snapshot::map(file, true) };
        ZoneFile::load(path.as_ref(), Loading { load, follow: |_| Ok(false) })
    }

    /// Memory-maps the file and checks only its header and schema. That takes the same time at any size, also after
    /// a crash, and the file may be larger than memory. A refresh costs only what others have changed.
    ///
    /// ```
    /// use zonal::ZoneFile;
    ///
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("squares.zone");
    /// ZoneFile::<zonal::Vec<u64>>::open_or_create(&path, (0..1000).map(|n| n * n))?;
    /// // SAFETY: only zonal writes to this file, and nothing has damaged it.
    /// let squares = unsafe { ZoneFile::<zonal::Vec<u64>>::map_unchecked(&path)? };
    /// assert_eq!(squares[12], 144);
    /// # Ok::<(), zonal::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the file cannot be mapped, holds another type, or is damaged in its header or its last commits.
    ///
    /// # Safety
    ///
    /// As for [`map`](Self::map). Also, the contents are trusted: whenever this `ZoneFile` reads the file at the
    /// path, that file is neither damaged nor forged. That is, if its header and schema pass their checks, `map`
    /// would accept all of it.
    pub unsafe fn map_unchecked(path: impl AsRef<Path>) -> Result<ZoneFile<T>, Error> {
        let loading = Loading {
            // SAFETY: the caller vouches for every file that this handle will find at the path.
            load: |file| unsafe { Snapshot::map(file, false) },
            // SAFETY: the caller vouches for every commit to those files too.
            follow: |snapshot| unsafe { snapshot.follow() },
        };
        ZoneFile::load(path.as_ref(), loading)
    }
}
