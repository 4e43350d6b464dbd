//! From a transaction to the file: as a commit that is appended, or as a whole new file.

use core::panic::AssertUnwindSafe;
use std::panic::{catch_unwind, resume_unwind};

use super::ZoneFile;
use super::format::Record;
use super::snapshot::Snapshot;
use super::writer::{Writer, note_durable_name, record_of, write_new};
use crate::image::file::{OpenFile, Turn};
use crate::{Editor, Error, ErrorKind, Relocatable, Root, ZoneId};

/// A file is not compacted before it has grown by this many bytes, so that a small one is not at every few commits.
const LEAST_GROWTH: u64 = 64 << 10;

/// What a commit is asked for besides the closure's changes.
#[derive(Clone, Copy, Default)]
pub(super) struct Request {
    pub(super) compact: bool,
    pub(super) id: Option<ZoneId>,
}

impl<T: Root<Discipline = Relocatable>> ZoneFile<T> {
    /// Runs `edit` on the latest commit, in this writer's turn, and commits if it succeeds.
    pub(super) fn commit<R, E: From<Error>>(
        &mut self,
        request: Request,
        edit: impl for<'z> FnOnce(&mut Editor<'z, T>) -> Result<R, E>,
    ) -> Result<R, E> {
        let mut turn = self.take_turn().map_err(|error| error.in_file(&self.path))?;
        let next_export = self.as_zone().identity().next;
        let outcome = catch_unwind(AssertUnwindSafe(|| self.commit_in(&mut turn, request, edit)));
        if !matches!(outcome, Ok(Ok(_))) && self.as_zone().identity().next != next_export && !self.is_in_doubt
        {
            // The closure may have let a link out, so no other process may give that link's number again. In
            // doubt, memory may lag behind the file, and this would write over the commit that has just been made.
            let _ = self.commit_in(&mut turn, Request::default(), |_| Ok::<_, Error>(()));
        }
        outcome.unwrap_or_else(|panic| resume_unwind(panic))
    }

    /// Waits for other writers, and catches up with them.
    fn take_turn(&mut self) -> Result<Turn, Error> {
        if self.is_in_doubt {
            let message =
                "the outcome of an earlier commit is unknown: open the file again to see what it holds";
            return Err(Error::new(ErrorKind::Io(std::io::ErrorKind::Other), message));
        }
        let kept = self.writer.as_ref().map(|writer| writer.file.clone());
        let turn = Turn::take_with(&self.path, &kept.map_or_else(|| OpenFile::for_writing(&self.path), Ok)?)?;
        if self.writer.as_ref().is_none_or(|writer| writer.file != *turn.file()) {
            self.writer = Some(Writer::new(turn.file().clone()));
        }
        self.catch_up(self.snapshot.file == *turn.file())?;
        if self.snapshot.file != *turn.file() {
            return Err(Error::new(ErrorKind::Conflict, "another program replaced the file out of turn"));
        }
        Ok(turn)
    }

    fn commit_in<R, E: From<Error>>(
        &mut self,
        turn: &mut Turn,
        request: Request,
        edit: impl for<'z> FnOnce(&mut Editor<'z, T>) -> Result<R, E>,
    ) -> Result<R, E> {
        // The closure is taken out of the generic code here, which is then compiled once for each `T`.
        let (mut edit, mut outcome) = (Some(edit), None);
        let is_in_memory = self.store(turn, request, &mut |z| {
            outcome = edit.take().map(|edit| edit(z));
            matches!(outcome, Some(Ok(_)))
        });
        let loaded =
            is_in_memory.and_then(|is_in_memory| if is_in_memory { Ok(()) } else { self.load_own_commit() });
        self.is_in_doubt = loaded.as_ref().is_err_and(|error| error.kind() == ErrorKind::OutcomeUnknown);
        loaded.map_err(|error| error.in_file(&self.path))?;
        outcome.expect("the closure has run")
    }

    /// Runs `edit`, and stores its changes if it says so. Tells whether memory then shows the file's latest commit.
    fn store(
        &mut self,
        turn: &mut Turn,
        request: Request,
        edit: &mut dyn for<'z> FnMut(&mut Editor<'z, T>) -> bool,
    ) -> Result<bool, Error> {
        let Snapshot { zone, position, file } = &mut self.snapshot;
        let (pending, has_succeeded) = zone.run(edit);
        if !has_succeeded {
            return Ok(true);
        }
        pending.zone().run_users_hooks()?;
        let id = request.id.or(pending.zone().id());
        let mut rewrite = || {
            note_durable_name(&*turn.replace(|file| write_new(pending.zone(), id, file))?);
            Ok::<_, Error>(false)
        };
        let Some(position) = position.as_mut().filter(|_| !request.compact) else { return rewrite() };

        let (size, first) = (position.latest.end() + pending.allocated() as u64, position.mark.first);
        if size >= first.saturating_add(first.max(LEAST_GROWTH)).max(self.compact_again_at) {
            match rewrite() {
                // The commit may still succeed: the folder may be read-only, or the disk too full for a second file.
                Err(error) if !matches!(error.kind(), ErrorKind::OutcomeUnknown | ErrorKind::Conflict) => {
                    self.compact_again_at = size + size / 2;
                }
                rewritten => return rewritten,
            }
        }

        let Some(mut change) = pending.into_change(Record::SIZE, id)? else { return Ok(true) };
        let record = record_of(&change, zone.body(), &position.latest, position.head.salt);
        change.gap_mut().copy_from_slice(&record.to_bytes(position.head.salt));
        let has_room = zone.make_room(change.bytes().len())?;
        let writer = self.writer.as_mut().expect("it is opened with the turn");
        if position.mark.sequence == 0 {
            turn.sync_name()?;
        }
        if position.mark.synced < position.latest.at {
            writer.catch_mark_up(file, &position.head, &mut position.mark, &position.latest)?;
        }
        writer.commit(file, &position.head, position.mark, &record, change.bytes())?;
        if has_room {
            zone.apply(&change);
            position.advance(file, zone.as_zone().origin(), record);
        }
        Ok(has_room)
    }

    fn load_own_commit(&mut self) -> Result<(), Error> {
        self.catch_up(false).map(drop).map_err(|error| {
            let message = format_args!("the commit was written, but the file cannot be read again: {error}");
            Error::new(ErrorKind::OutcomeUnknown, message)
        })
    }
}

impl<T: Root<Discipline = Relocatable>> Drop for ZoneFile<T> {
    fn drop(&mut self) {
        let Snapshot { position: Some(position), file, .. } = &self.snapshot else { return };
        if let Some(writer) = self.writer.as_ref().filter(|writer| !self.is_in_doubt && writer.file == *file)
            && let Some(_turn) = Turn::if_free(&self.path, &writer.file)
        {
            // Every commit is durable without this.
            let _ = writer.checkpoint_at_close(file, &position.head);
        }
    }
}
