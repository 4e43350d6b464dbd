//! Edits that can be undone.
//!
//! During a transaction the [barrier](crate::raw::edit::barrier) saves old bytes, and no block is freed, reused or
//! grown in place. So putting those bytes back restores the zone, and leaves every new block unreachable.

use super::export_table::ExportsBefore;
use crate::raw::edit::barrier::{Watch, journal_is_full};
use crate::raw::{Editor, Region, Root, Zone};

/// A zone in a transaction, which is undone when this is dropped, unless it was [kept](Self::keep).
pub(crate) struct Transaction<'a, T: Root<Discipline: Region>> {
    pub(super) zone: &'a mut Zone<T>,
    shared_before: usize,
    exports_before: ExportsBefore,
    is_kept: bool,
}

impl<'a, T: Root<Discipline = D>, D: Region> Transaction<'a, T> {
    /// Runs `edit` in a new transaction, which stays open.
    #[inline]
    pub(crate) fn run<R>(
        zone: &'a mut Zone<T>,
        edit: impl for<'z> FnOnce(&mut Editor<'z, T>) -> R,
    ) -> (Transaction<'a, T>, R) {
        let transaction = Transaction::begin(zone);
        let root = transaction.zone.root_block().as_ptr();
        // SAFETY: the zone is borrowed exclusively and has a watch, and the closure accepts any brand.
        let result = unsafe {
            let scope = transaction.zone.state.scope().for_edit().watched();
            scope.announce_object::<T>(root);
            edit(&mut Editor::new(root, scope))
        };
        // The closure may have caught the barrier's panic, and gone on.
        if transaction.zone.state.watch.as_ref().is_some_and(|watch| watch.has_failed) {
            journal_is_full();
        }
        (transaction, result)
    }

    fn begin(zone: &'a mut Zone<T>) -> Transaction<'a, T> {
        zone.prepare_for_edit();
        let state = &mut zone.state;
        D::begin_transaction(&mut state.context);
        state.watch = Some(Watch::new(D::is_new, !state.file_body.is_empty()));
        let (shared_before, exports_before) = (state.shared.len(), state.exports.begin_transaction());
        Transaction { zone, shared_before, exports_before, is_kept: false }
    }

    fn keep(mut self) {
        self.is_kept = true;
    }
}

impl<T: Root<Discipline: Region>> Drop for Transaction<'_, T> {
    fn drop(&mut self) {
        let state = &mut self.zone.state;
        let watch = state.watch.take().expect("a transaction has a watch");
        if self.is_kept {
            state.exports.keep_transaction();
        } else {
            // SAFETY: no block was freed since the journal began, and the edit's borrows have ended.
            unsafe { watch.journal.restore() };
            state.shared.truncate(self.shared_before);
            state.exports.undo_transaction(self.exports_before);
        }
        // SAFETY: unless the changes are kept, the zone is as it was when the transaction began.
        unsafe { T::Discipline::end_transaction(&mut state.context, self.is_kept) };
    }
}

impl<T: Root<Discipline: Region>> Zone<T> {
    /// Edits the zone, and undoes every change if the closure returns `Err` or panics.
    ///
    /// It takes time and memory in proportion to what the closure borrows mutably: each struct or element as a
    /// whole, and all of a slice. An export's number is never given twice, so it stays used after a rollback.
    ///
    /// ```
    /// let mut accounts = zonal::Zone::<zonal::Vec<u32>>::new([10, 0]);
    /// let transfer = accounts.transact(|z| {
    ///     z[1] += 25;
    ///     z[0] = z[0].checked_sub(25).ok_or("not enough money")?;
    ///     Ok(())
    /// });
    /// assert_eq!(transfer, Err("not enough money"));
    /// assert_eq!(*accounts, [10, 0]);
    /// ```
    ///
    /// See [Undoing an edit](crate::manual::zone_file#undoing-an-edit) in the manual.
    ///
    /// # Errors
    ///
    /// The closure's own, after which the zone is as it was.
    ///
    /// # Panics
    ///
    /// If there is no memory to keep the old bytes. The changes are undone then too.
    pub fn transact<R, E>(
        &mut self,
        edit: impl for<'z> FnOnce(&mut Editor<'z, T>) -> Result<R, E>,
    ) -> Result<R, E> {
        let (transaction, result) = Transaction::run(self, edit);
        result.inspect(|_| transaction.keep())
    }
}
