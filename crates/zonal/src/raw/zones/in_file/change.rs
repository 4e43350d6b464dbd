//! What a transaction did, as the bytes of a commit.
//!
//! A transaction writes in the body, and allocates its new blocks elsewhere, on the heap. Every new block that is still
//! in use is reached from something that the [barrier](crate::raw::edit::barrier) listed as dirty, or from a new export.
//! So the packer starts from those, and stops at each pointer into the body:
//!
//! ```text
//! in memory:  body [ root | list: a b ]            heap [ garbage ] [ text ]      b is dirty, and points at text
//! the commit:                          [ gap | text | patch of b ]                b is aimed at where text will be
//! ```
//!
//! The packer clears padding, and leaves garbage and spare room behind. So nothing but data reaches the file.

use alloc::vec::Vec;
use core::ops::Range;

use super::Tally;
use super::patch::push_differences;
use crate::PlaceError;
use crate::format::codec::SCATTERED_BIT;
use crate::raw::blocks::list_room::filling_to_store;
use crate::raw::edit::barrier::{Content, Dirty};
use crate::raw::model::discipline::Repack;
use crate::raw::walks::driver::Driver;
use crate::raw::walks::pack::{Numbering, Outlet, Packer, SpareRoom, Staged};
use crate::raw::walks::shared_type::shared_type;
use crate::raw::zones::export_table::position;
use crate::raw::zones::state::State;
use crate::raw::{Export, LIST_HEADER, Relocatable, Root, SHARED_HEADER, Zoned, pointer, try_push};

type CommitPacker<'a> = Packer<'a, Relocatable, Staged<'a>>;

impl Repack {
    /// `None` if a `T` is nothing but its bytes.
    pub(in crate::raw) const fn of<T: Zoned<Relocatable> + ?Sized>() -> Option<Repack> {
        if !T::POINTERS && !T::PADDED {
            return None;
        }
        // SAFETY: `Draft::pack` alone calls this, with its packer and a dirty `T` of that many bytes.
        Some(Repack(|packer, from, to, bytes| unsafe {
            (*packer.cast::<CommitPacker<'_>>()).value::<T>(from, to, bytes)
        }))
    }
}

/// The new bytes of a commit, before the overwritten ones have been compared with the old. Its addresses are offsets in
/// the body as that will be.
pub(super) struct Draft {
    /// The addresses of the body in memory.
    body: Range<usize>,
    /// What follows the body: a gap for the file's record, and the new blocks.
    tail: Vec<u8>,
    /// Runs of the body that may have changed: the offset of each, and where in `overwritten` its new bytes are.
    runs: Vec<(usize, Range<usize>)>,
    overwritten: Vec<u8>,
    pub(super) tally: Tally,
}

impl Draft {
    /// # Safety
    ///
    /// `state` is that of a zone of `T` in a file with this tally, in a transaction whose edit has ended and has dirtied
    /// `dirty`.
    pub(super) unsafe fn pack<T: Root<Discipline = Relocatable>>(
        state: &State<Relocatable>,
        mut dirty: Vec<Dirty>,
        tally: Tally,
        gap: usize,
    ) -> Result<Draft, PlaceError> {
        let (body, root) = (state.file_body.clone(), pointer(state.file_body.start));
        let mut draft = Draft { body, tail: Vec::new(), runs: Vec::new(), overwritten: Vec::new(), tally };
        draft.alloc(gap)?;
        dirty.sort_unstable_by_key(|dirty| dirty.block + dirty.bytes.start);
        let new_objects = Numbering::Headers(state.shared.len());
        let mut added = Vec::new();
        // SAFETY: the zone is valid, and all of its shared objects that are not kept have those numbers. An export's
        // object is of the type that it names.
        unsafe {
            let mut packer = Packer::new::<T>(Staged::new(&mut draft), root, new_objects)?
                .counting_from(state.first_shared);
            let mut done = 0;
            for dirty in &dirty {
                done = pack_dirty(&mut packer, dirty, root.addr(), done)?;
            }
            for export in state.exports.added() {
                let ty = shared_type::<T>(export.ty).expect("an export has a shared type");
                let offset = (ty.packing.staged)(&mut packer, export.object(root))? as u64;
                try_push(&mut added, Export { offset, ..export })?;
            }
            packer.walk_the_rest()?;
        }
        draft.write_exports(state, &added)?;
        Ok(draft)
    }

    /// Changes the table of exports where it is if that has room, and otherwise moves it, as a vector would.
    fn write_exports(&mut self, state: &State<Relocatable>, added: &[Export]) -> Result<(), PlaceError> {
        const ENTRY: usize = size_of::<Export>();
        let (stored, mut moved) = (state.exports.stored(), Vec::new());
        if stored.len() + added.len() > self.tally.export_room as usize {
            moved = crate::raw::try_collect(state.exports.current_stored())?;
            let room = (moved.len() + added.len()).saturating_mul(3) / 2 + 4;
            self.tally.exports_at = self.alloc(room.saturating_mul(ENTRY))? as u64;
            (self.tally.exports, self.tally.export_room) = (0, room as u64);
        } else {
            for at in state
                .exports
                .withdrawing()
                .filter_map(|number| position(stored, number, |export| export.number))
            {
                self.write_export(at, Export { ty: Export::WITHDRAWN, ..stored[at] })?;
            }
        }
        for &export in moved.iter().chain(added) {
            self.write_export(self.tally.exports as usize, export)?;
            self.tally.exports += 1;
        }
        self.tally.next_export = state.exports.next;
        Ok(())
    }

    fn write_export(&mut self, index: usize, export: Export) -> Result<(), PlaceError> {
        let at = self.tally.exports_at as usize + index * size_of::<Export>();
        self.write(at, export.words().map(u64::to_le_bytes).as_flattened())
    }

    /// The gap, the new blocks and the patches to `old`, with the length of those. The patches ascend and do not overlap.
    pub(super) fn finish(mut self, old: &[u8]) -> Result<(Vec<u8>, usize), PlaceError> {
        let blocks_end = self.tail.len();
        self.runs.sort_unstable_by_key(|run| run.0);
        for (offset, new) in self.runs {
            push_differences(
                &mut self.tail,
                offset,
                &old[offset..offset + new.len()],
                &self.overwritten[new],
            )?;
        }
        let patches = self.tail.len() - blocks_end;
        Ok((self.tail, patches))
    }
}

/// Packs the part of a dirty block that lies after the address `done`, and returns the address up to which all is done.
///
/// # Safety
///
/// `dirty` is of the packer's zone, whose body starts at `root`.
unsafe fn pack_dirty(
    packer: &mut CommitPacker<'_>,
    dirty: &Dirty,
    root: usize,
    done: usize,
) -> Result<usize, PlaceError> {
    let Dirty { block, ref bytes, content, repack } = *dirty;
    let mut todo = (block + bytes.start).max(done)..block + bytes.end;
    let mut unit = todo.len();
    if let Content::Elements { size } = content {
        // SAFETY: the block is a list's, whose elements have this size.
        let list = unsafe { filling_to_store(pointer(block), size) };
        if todo.start == block {
            // SAFETY: an outlet checks where it is told to write.
            unsafe { packer.bytes(block - root, &list.list_header().to_le_bytes())? };
        }
        // Whole elements are packed, and only those that are still in the list.
        let first = block + LIST_HEADER;
        let indices =
            todo.start.saturating_sub(first) / size..(todo.end - first).div_ceil(size).min(list.len);
        (todo, unit) = (first + indices.start * size..first + indices.end * size, size);
    }
    match repack {
        _ if todo.is_empty() => {}
        // SAFETY: these bytes hold valid values with no padding, or text that has been written.
        None => unsafe {
            packer.bytes(todo.start - root, core::slice::from_raw_parts(pointer(todo.start), todo.len()))?
        },
        Some(Repack(repack)) => {
            for value in todo.clone().step_by(unit) {
                // SAFETY: a valid value of the type that `repack` is for lies there.
                unsafe { repack(core::ptr::from_mut(packer).cast(), pointer(value), value - root, unit)? };
            }
        }
    }
    Ok(done.max(todo.end))
}

impl Outlet for Draft {
    fn alloc(&mut self, size: usize) -> Result<usize, PlaceError> {
        let block = self.body.len() + self.tail.len();
        self.tail.try_reserve(size)?;
        self.tail.resize(self.tail.len() + size, 0);
        Ok(block)
    }

    fn alloc_shared(&mut self, size: usize) -> Result<usize, PlaceError> {
        let header = self.alloc(SHARED_HEADER + size)?;
        self.write(header, &(self.tally.shared | SCATTERED_BIT).to_le_bytes())?;
        self.tally.shared += 1;
        Ok(header + SHARED_HEADER)
    }

    fn write(&mut self, to: usize, bytes: &[u8]) -> Result<(), PlaceError> {
        if let Some(in_tail) = to.checked_sub(self.body.len()) {
            self.tail[in_tail..in_tail + bytes.len()].copy_from_slice(bytes);
            return Ok(());
        }
        let start = self.overwritten.len();
        self.overwritten.try_reserve(bytes.len())?;
        self.overwritten.extend_from_slice(bytes);
        match self.runs.last_mut() {
            Some((offset, run)) if *offset + run.len() == to => run.end += bytes.len(),
            _ => try_push(&mut self.runs, (to, start..start + bytes.len()))?,
        }
        Ok(())
    }

    fn spare_room(&self) -> SpareRoom {
        SpareRoom::Kept
    }

    fn kept(&self, address: usize) -> Option<usize> {
        self.body.contains(&address).then(|| address - self.body.start)
    }
}
