//! A zone's exports, in two parts: those *stored* in the body of a live file, which are only read, and those *added*
//! since. In each, and from the first to the second, the numbers ascend.
//!
//! A transaction only appends to the second part, and lists what it withdraws. So undoing it is cutting that part
//! back, and an object whose export it withdrew is still held.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::ptr::NonNull;

use crate::raw::walks::shared_type::shared_type;
use crate::raw::{Export, Region, Root, pointer, try_push};
use crate::{PlaceError, ZoneId};

/// Keeps an object from being collected until it is dropped. See [`Region::hold`].
pub type Hold = Box<dyn Send + Sync>;

impl Export {
    /// The type of an entry that stays in its table, but is no export any more.
    pub(crate) const WITHDRAWN: u64 = u64::MAX;

    pub(crate) fn is_withdrawn(&self) -> bool {
        self.ty == Export::WITHDRAWN
    }

    pub(crate) fn object(&self, root: *const u8) -> *mut u8 {
        pointer(root.addr().wrapping_add(self.offset as usize))
    }

    /// Splits the body of an image into its blocks and its `count` exports.
    pub(crate) fn split_off(body: &[u8], count: usize) -> (&[u8], &[Export]) {
        let (blocks, table) = body.split_at(body.len() - count * size_of::<Export>());
        assert!(table.as_ptr().cast::<Export>().is_aligned());
        // SAFETY: the bytes are aligned, and any are an `Export`.
        (blocks, unsafe { core::slice::from_raw_parts(table.as_ptr().cast(), count) })
    }
}

/// Where the export with this number is. Numbers rise by one, so unless some were withdrawn it takes no search.
#[inline]
pub(super) fn position<E>(entries: &[E], number: u64, number_of: impl Fn(&E) -> u64) -> Option<usize> {
    let guess = usize::try_from(number.wrapping_sub(number_of(entries.first()?))).ok();
    guess
        .filter(|&guess| entries.get(guess).is_some_and(|entry| number_of(entry) == number))
        .or_else(|| entries.binary_search_by_key(&number, number_of).ok())
}

/// A zone's identity and its exports.
#[derive(Default)]
pub(crate) struct Exports {
    pub(crate) id: Option<ZoneId>,
    /// Above every number ever given out.
    pub(crate) next: u64,
    /// The address and length of the stored part, which lies in the zone's own memory.
    stored: (usize, usize),
    is_in_transaction: bool,
    /// Absent until it is needed. While a zone is packed, its exports are read from its image instead.
    changes: Option<Box<Changes>>,
}

#[derive(Default)]
struct Changes {
    /// A withdrawn export stays until half of all are.
    added: Vec<(Export, Option<Hold>)>,
    withdrawn_among_added: usize,
    /// What the open transaction has withdrawn: the object's offset, by the export's number.
    withdrawing: hashbrown::HashMap<u64, u64>,
    added_index: Index,
    stored_index: Index,
}

/// The latest number that each object was exported under, by its offset. Only exporting needs it, so it is brought up
/// to date then.
#[derive(Default)]
struct Index {
    numbers: hashbrown::HashMap<u64, u64>,
    /// Exports from this number on have yet to be entered.
    next: u64,
}

impl Index {
    fn look_up<E>(
        &mut self,
        offset: u64,
        entries: &[E],
        export_of: fn(&E) -> Export,
    ) -> Result<Option<u64>, PlaceError> {
        let unlisted = &entries[entries.partition_point(|entry| export_of(entry).number < self.next)..];
        self.numbers.try_reserve(unlisted.len()).map_err(|_| PlaceError::OutOfMemory)?;
        for export in unlisted.iter().map(export_of).filter(|export| !export.is_withdrawn()) {
            self.numbers.insert(export.offset, export.number);
            self.next = export.number.saturating_add(1);
        }
        Ok(self.numbers.get(&offset).copied())
    }

    fn forget(&mut self, export: Export) {
        if self.numbers.get(&export.offset) == Some(&export.number) {
            self.numbers.remove(&export.offset);
        }
    }
}

/// The next number when a transaction began.
#[derive(Clone, Copy)]
pub(crate) struct ExportsBefore(u64);

impl Exports {
    /// The same identity, for a copy of the zone that has yet to be given its exports.
    pub(crate) fn new(id: Option<ZoneId>, next: u64) -> Exports {
        Exports { id, next, ..Exports::default() }
    }

    /// # Safety
    ///
    /// `table` stays valid and unchanged until this is called again, and lists shared objects of this zone with their
    /// types. Its exports are withdrawn only in transactions that are then undone.
    #[cfg(feature = "std")]
    pub(super) unsafe fn set_stored(&mut self, table: &[Export]) {
        self.stored = (table.as_ptr().addr(), table.len());
    }

    pub(super) fn stored(&self) -> &[Export] {
        match self.stored {
            (_, 0) => &[],
            // SAFETY: `set_stored` was given this slice, which is still valid.
            (start, len) => unsafe { core::slice::from_raw_parts(pointer(start).cast(), len) },
        }
    }

    fn is_current(&self, export: &Export) -> bool {
        let is_withdrawing = |changes: &Changes| changes.withdrawing.contains_key(&export.number);
        !export.is_withdrawn() && !self.changes.as_deref().is_some_and(is_withdrawing)
    }

    pub(super) fn get(&self, number: u64) -> Option<Export> {
        let added = self.changes.as_ref().map_or(&[][..], |changes| &changes.added);
        position(self.stored(), number, |export| export.number)
            .map(|at| self.stored()[at])
            .or_else(|| position(added, number, |entry| entry.0.number).map(|at| added[at].0))
            .filter(|export| self.is_current(export))
    }

    /// The exports that are not stored, in order of number.
    pub(super) fn added(&self) -> impl Iterator<Item = Export> {
        let entries = self.changes.iter().flat_map(|changes| &changes.added);
        entries.map(|entry| entry.0).filter(|export| self.is_current(export))
    }

    /// The stored exports that have not been withdrawn.
    pub(super) fn current_stored(&self) -> impl Iterator<Item = Export> {
        self.stored().iter().copied().filter(|export| self.is_current(export))
    }

    /// All exports, in order of number.
    pub(super) fn all(&self) -> impl Iterator<Item = Export> {
        self.current_stored().chain(self.added())
    }

    /// The numbers of the exports that the open transaction has withdrawn, in any order.
    #[cfg(feature = "std")]
    pub(super) fn withdrawing(&self) -> impl Iterator<Item = u64> {
        self.changes.iter().flat_map(|changes| changes.withdrawing.keys().copied())
    }

    /// The number under which the object at `offset` is exported. Only an object that `is_stored` can be in that part,
    /// which is otherwise not indexed: exporting a new object costs the same however many there are.
    pub(super) fn number_at(&mut self, offset: u64, is_stored: bool) -> Result<Option<u64>, PlaceError> {
        let mut changes = self.changes.take().unwrap_or_default();
        let mut number = changes.added_index.look_up(offset, &changes.added, |entry| entry.0);
        if is_stored && number == Ok(None) {
            number = changes.stored_index.look_up(offset, self.stored(), |&export| export);
        }
        self.changes = Some(changes);
        Ok(number?.filter(|&number| self.get(number).is_some()))
    }

    /// # Safety
    ///
    /// `export` names a live shared object, and its type, in the zone of `T` with this root and context.
    /// Its number is above all others.
    pub(super) unsafe fn insert<T: Root<Discipline = D>, D: Region>(
        &mut self,
        export: Export,
        root: *const u8,
        context: &mut D::Context,
    ) -> Result<(), PlaceError> {
        let ty = shared_type::<T>(export.ty).expect("an export has a shared type");
        // SAFETY: the object is live, so not at null, and has the type that `hold` is for.
        let hold = unsafe { (ty.hold)(context, NonNull::new_unchecked(export.object(root)))? };
        try_push(&mut self.changes.get_or_insert_default().added, (export, hold))
    }

    pub(super) fn withdraw(&mut self, export: Export) -> Result<(), PlaceError> {
        let changes = self.changes.get_or_insert_default();
        if self.is_in_transaction {
            changes.withdrawing.try_reserve(1).map_err(|_| PlaceError::OutOfMemory)?;
            changes.withdrawing.insert(export.number, export.offset);
        } else {
            changes.withdraw_added(export.number);
        }
        Ok(())
    }

    pub(super) fn begin_transaction(&mut self) -> ExportsBefore {
        self.is_in_transaction = true;
        ExportsBefore(self.next)
    }

    pub(super) fn keep_transaction(&mut self) {
        self.is_in_transaction = false;
        let Some(changes) = &mut self.changes else { return };
        for number in core::mem::take(&mut changes.withdrawing).into_keys() {
            changes.withdraw_added(number);
        }
    }

    pub(super) fn undo_transaction(&mut self, ExportsBefore(first_new): ExportsBefore) {
        self.is_in_transaction = false;
        let Some(changes) = &mut self.changes else { return };
        // An object that was withdrawn and exported anew goes back to its old number.
        for (number, offset) in core::mem::take(&mut changes.withdrawing) {
            let is_added = position(&changes.added, number, |entry| entry.0.number).is_some();
            if let Some(latest) =
                changes.added_index.numbers.get_mut(&offset).filter(|_| is_added && number < first_new)
            {
                *latest = number;
            }
        }
        while let Some((export, _hold)) = changes.added.pop_if(|entry| entry.0.number >= first_new) {
            changes.added_index.forget(export);
        }
    }
}

impl Changes {
    fn withdraw_added(&mut self, number: u64) {
        let Some(at) = position(&self.added, number, |entry| entry.0.number) else { return };
        let (export, hold) = &mut self.added[at];
        self.added_index.forget(*export);
        (export.ty, *hold) = (Export::WITHDRAWN, None);
        self.withdrawn_among_added += 1;
        if 2 * self.withdrawn_among_added > self.added.len() {
            self.added.retain(|entry| !entry.0.is_withdrawn());
            self.withdrawn_among_added = 0;
        }
    }
}
