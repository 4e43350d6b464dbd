//! One commit of a file, in memory, and the safe way to get it there.

use std::fs::File;

use super::format::{Head, Mark, Record};
use super::log::{Backlog, Log};
use super::signals::{BEFORE_ALL, pin, unpin};
use crate::image::Origin;
use crate::image::file::{OpenFile, read_open_file};
use crate::raw::{Body, LiveZone};
use crate::schema::Schema;
use crate::{Error, Relocatable, Root, Zone};

/// Which commit of a live file is in memory.
pub(super) struct Position {
    pub(super) head: Head,
    pub(super) latest: Record,
    /// The file's mark when it was last read.
    pub(super) mark: Mark,
    /// Whether that commit is pinned, because the memory is a mapping of the file.
    pub(super) is_pinned: bool,
}

impl Position {
    /// Finds the latest commit of a live file of `T`, and has `load` bring it into memory.
    pub(super) fn load<T: Root<Discipline = Relocatable>>(
        file: &File,
        head: Head,
        load: impl FnOnce(&Head, &mut Log<'_, &File>, &Backlog) -> Result<Body, Error>,
    ) -> Result<(Position, Body), Error> {
        if head.schema != super::schema_of::<T>() {
            return Err(Schema::of::<T>().refusal_of(&Schema::decode(&head.schema)?));
        }
        pin(file, BEFORE_ALL)?;
        let mut log = Log::new(&head, file);
        let backlog = Backlog::read(&mut log)?;
        let body = load(&head, &mut log, &backlog)?;
        if body.is_mapped() {
            pin(file, backlog.latest.at)?;
        }
        unpin(file, BEFORE_ALL)?;
        Ok((Position { head, latest: backlog.latest, mark: backlog.mark, is_pinned: body.is_mapped() }, body))
    }

    /// Notes that the memory has moved on to `latest`.
    pub(super) fn advance(&mut self, file: &File, origin: &Origin, latest: Record) {
        origin.set_commit(latest.at);
        let before = core::mem::replace(&mut self.latest, latest);
        // The old pin goes only once the new one is there. If it stays, checkpoints merely wait.
        if self.is_pinned && pin(file, latest.at).is_ok() {
            let _ = unpin(file, before.at);
        }
    }
}

/// A file, and the commit of it that is in memory.
pub(super) struct Snapshot<T: Root<Discipline = Relocatable>> {
    pub(super) zone: LiveZone<T>,
    /// Absent if the file is an image, which never changes.
    pub(super) position: Option<Position>,
    /// Open for reading. Declared last, so that its pin outlasts the memory.
    pub(super) file: OpenFile,
}

impl<T: Root<Discipline = Relocatable>> Snapshot<T> {
    pub(super) fn of_image(file: OpenFile, zone: Zone<T>) -> Snapshot<T> {
        Snapshot { zone: LiveZone::of_image(zone), position: None, file }
    }

    /// Reads the file into memory of its own, and checks everything.
    pub(super) fn read(file: OpenFile) -> Result<Snapshot<T>, Error> {
        let Some(head) = Head::read_if_live(&*file)? else {
            let zone = Zone::from_image(read_open_file(&file, Some(file.metadata()?.len()))?)?;
            return Ok(Snapshot::of_image(file, zone));
        };
        let (position, body) = Position::load::<T>(&file, head, |_, log, backlog| {
            Body::filled(backlog.body_len()?, |bytes| backlog.load(log, bytes))
        })?;
        Ok(Snapshot { zone: LiveZone::checked(body, position.latest.tally)?, position: Some(position), file })
    }

    /// Whether the file, which must still be at its path, has no later commit.
    pub(super) fn is_latest(&mut self) -> Result<bool, Error> {
        let Some(position) = &mut self.position else { return Ok(true) };
        let mut log = Log::new(&position.head, &*self.file);
        position.mark = log.mark()?;
        Ok(log.after(&position.latest, &position.mark)?.is_none())
    }
}
