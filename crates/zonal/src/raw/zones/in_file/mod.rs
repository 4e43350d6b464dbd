//! A zone whose memory is the body of a live file.
//!
//! Invariant: between calls, the memory is a valid scattered body, and is byte for byte what the file's commit leaves.
//! A transaction is always undone. What it did is first turned into a [`Change`], which the caller stores, and which is
//! then applied to the body just as another process's commit would be. So there is one way in which the body changes,
//! and no padding or half-built value is ever left in it.

mod body;
mod change;
mod patch;

use alloc::vec::Vec;
use core::ops::Range;
use core::ptr::NonNull;
use core::sync::atomic::{AtomicUsize, Ordering};

pub(crate) use body::Body;
use change::Draft;
pub(crate) use patch::patches_in;

use super::state::State;
use super::transaction::Transaction;
use crate::format::origin::Origin;
use crate::format::{BlockOrder, Blocks, ZoneId};
use crate::raw::walks::claims::malformed;
use crate::raw::walks::hooks::Hooks;
use crate::raw::walks::validate::validate;
use crate::raw::{Arena, Editor, Export, Relocatable, Root, Zone, pointer, try_collect};
use crate::{Error, PlaceError};

/// What a commit says of the zone, besides its bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Tally {
    /// Every shared object has a number below this.
    pub(crate) shared: u64,
    /// The offset of the table of exports, how many entries it has, and how many it has room for.
    pub(crate) exports_at: u64,
    pub(crate) exports: u64,
    pub(crate) export_room: u64,
    /// The zone's id, or 0.
    pub(crate) id: u64,
    pub(crate) next_export: u64,
}

impl Tally {
    fn entries(&self, count: u64) -> Range<usize> {
        self.exports_at as usize..(self.exports_at + count * size_of::<Export>() as u64) as usize
    }

    /// Where the entries of the table of exports are, if this tally fits a body of `len` bytes.
    pub(crate) fn table(&self, len: usize) -> Result<Range<usize>, Error> {
        let room = (len as u64).checked_sub(self.exports_at).map(|rest| rest / size_of::<Export>() as u64);
        let fits = room.is_some_and(|room| self.exports <= self.export_room && self.export_room <= room)
            && self.exports_at.is_multiple_of(8)
            && self.shared <= len as u64 / 16;
        fits.then(|| self.entries(self.exports))
            .ok_or_else(|| malformed(0, "counts that do not fit its size"))
    }
}

/// Tells apart the zones that a [`Change`] could be applied to.
static SERIALS: AtomicUsize = AtomicUsize::new(0);

pub(crate) struct LiveZone<T: Root<Discipline = Relocatable>> {
    /// It points into `body`, so it is dropped first, and is never handed out mutably.
    zone: Zone<T>,
    /// Absent if the file is still an image. The zone is then an ordinary one, and gives no `Change`.
    body: Option<Body>,
    tally: Tally,
    serial: usize,
}

impl<T: Root<Discipline = Relocatable>> LiveZone<T> {
    fn new(zone: Zone<T>, body: Option<Body>, tally: Tally) -> LiveZone<T> {
        LiveZone { zone, body, tally, serial: SERIALS.fetch_add(1, Ordering::Relaxed) }
    }

    pub(crate) fn of_image(zone: Zone<T>) -> LiveZone<T> {
        LiveZone::new(zone, None, Tally::default())
    }

    /// Validates `body`, and runs the types' hooks.
    pub(crate) fn checked(body: Body, tally: Tally) -> Result<LiveZone<T>, Error> {
        let entries = Export::read_all(&body.bytes()[tally.table(body.bytes().len())?]);
        let exports = try_collect(entries.filter(|export| !export.is_withdrawn()))?;
        let blocks = Blocks {
            bytes: body.bytes(),
            order: BlockOrder::Scattered,
            shared: tally.shared as usize,
            next_export: tally.next_export,
            // Later commits write there, so it must be nothing else too.
            reserved: tally.entries(tally.export_room),
        };
        drop(validate::<T, Relocatable>(&blocks, &exports, Some(Hooks::All))?);
        // SAFETY: the body has just passed.
        unsafe { LiveZone::trusted(body, tally) }
    }

    /// # Safety
    ///
    /// [`checked`](Self::checked) would accept the body, if the tally fits its size.
    pub(crate) unsafe fn trusted(body: Body, tally: Tally) -> Result<LiveZone<T>, Error> {
        tally.table(body.bytes().len())?;
        // SAFETY: the body starts with a valid `T`, and is kept for as long as the zone.
        let zone = unsafe { Zone::from_parts(NonNull::from(body.bytes()).cast(), State::new(Arena::new())) };
        let mut live = LiveZone::new(zone, Some(body), tally);
        live.aim_at_body();
        Ok(live)
    }

    /// Brings the zone up to date with where the body is, how long it is, and the tally.
    fn aim_at_body(&mut self) {
        let Some(body) = &self.body else { return };
        let (state, addresses) = (&mut self.zone.state, body.addresses());
        state.context = Arena::after(addresses.len());
        state.first_shared = self.tally.shared as usize;
        state.exports.id = ZoneId::new(self.tally.id);
        // A transaction that was undone may have used numbers that no commit tells of.
        state.exports.next = state.exports.next.max(self.tally.next_export);
        state.file_body = addresses.clone();
        // SAFETY: the body is valid with this tally, so it starts with the root and has that aligned table. This is
        // called whenever the body has moved or changed, and no transaction on the zone is kept.
        unsafe {
            let table = pointer(addresses.start + self.tally.exports_at as usize);
            state.exports.set_stored(core::slice::from_raw_parts(table.cast(), self.tally.exports as usize));
            self.zone.set_root(NonNull::new_unchecked(pointer(addresses.start)));
        }
    }

    #[inline]
    pub(crate) fn as_zone(&self) -> &Zone<T> {
        &self.zone
    }

    pub(crate) fn set_origin(&mut self, origin: Origin) {
        self.zone.origin = origin;
    }

    pub(crate) fn body(&self) -> &[u8] {
        self.body.as_ref().map_or(&[], Body::bytes)
    }

    /// Runs `edit` in a transaction, which is undone when the result is dropped.
    pub(crate) fn run<R>(
        &mut self,
        edit: impl for<'z> FnOnce(&mut Editor<'z, T>) -> R,
    ) -> (Pending<'_, T>, R) {
        let (transaction, result) = Transaction::run(&mut self.zone, edit);
        (Pending { transaction, body: self.body.as_ref(), tally: self.tally, serial: self.serial }, result)
    }

    /// Makes room to apply a commit of `len` bytes. If it says that it cannot, the file must be mapped anew.
    pub(crate) fn make_room(&mut self, len: usize) -> Result<bool, PlaceError> {
        let has_room = self.body.as_mut().map_or(Ok(false), |body| body.make_room(len));
        self.aim_at_body();
        has_room
    }

    /// # Panics
    ///
    /// If the change was not made on this zone as it now is, or there is no room for it.
    pub(crate) fn apply(&mut self, change: &Change) {
        assert!(change.made_on == (self.serial, self.body().len()));
        // SAFETY: a transaction on this very body left a valid zone, of which these are the bytes.
        unsafe { self.apply_trusted(&change.bytes, change.patches, change.tally) }
    }

    /// Appends `commit`, and applies the patches that are its last `patches` bytes.
    ///
    /// # Safety
    ///
    /// The result is a valid body with this tally.
    pub(crate) unsafe fn apply_trusted(&mut self, commit: &[u8], patches: usize, tally: Tally) {
        let body = self.body.as_mut().expect("an image takes no commit");
        body.append(commit);
        for (offset, bytes) in patches_in(&commit[commit.len() - patches..]).flatten() {
            body.write(offset, bytes);
        }
        self.tally = tally;
        self.aim_at_body();
    }
}

/// A transaction on a [`LiveZone`] whose edit has ended.
pub(crate) struct Pending<'a, T: Root<Discipline = Relocatable>> {
    transaction: Transaction<'a, T>,
    body: Option<&'a Body>,
    tally: Tally,
    serial: usize,
}

impl<T: Root<Discipline = Relocatable>> Pending<'_, T> {
    /// The zone with the transaction's changes.
    pub(crate) fn zone(&self) -> &Zone<T> {
        self.transaction.zone
    }

    /// The bytes that the transaction has allocated, garbage included.
    pub(crate) fn allocated(&self) -> usize {
        self.zone().used_bytes() - self.zone().state.file_body.len()
    }

    /// Undoes the transaction, and tells what it did, if anything. `gap` is a multiple of 8.
    ///
    /// # Panics
    ///
    /// If the zone is that of an image.
    pub(crate) fn into_change(self, gap: usize, id: Option<ZoneId>) -> Result<Option<Change>, PlaceError> {
        let Pending { transaction, body, tally: before, serial } = self;
        let (body, state) = (body.expect("an image takes no commit"), &mut transaction.zone.state);
        assert!(gap.is_multiple_of(8));
        let dirty = state.watch.as_mut().and_then(|watch| watch.dirty.take()).expect("a file's watch lists");
        // SAFETY: this is the transaction's state, and its own list.
        let draft = unsafe { Draft::pack::<T>(state, dirty, before, gap)? };
        drop(transaction);
        let tally = Tally { id: id.map_or(0, ZoneId::get), ..draft.tally };
        let (bytes, patches) = draft.finish(body.bytes())?;
        let made_on = (serial, body.bytes().len());
        Ok((patches != 0 || tally != before).then_some(Change { bytes, gap, patches, tally, made_on }))
    }
}

/// The bytes that a commit appends to the body: a gap for the caller to fill, new blocks, and patches.
pub(crate) struct Change {
    bytes: Vec<u8>,
    gap: usize,
    patches: usize,
    tally: Tally,
    /// The zone's serial number, and the length of its body.
    made_on: (usize, usize),
}

impl Change {
    pub(crate) fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Nothing in the zone points here.
    pub(crate) fn gap_mut(&mut self) -> &mut [u8] {
        &mut self.bytes[..self.gap]
    }

    /// They ascend, and do not overlap.
    pub(crate) fn patches(&self) -> &[u8] {
        &self.bytes[self.bytes.len() - self.patches..]
    }

    pub(crate) fn tally(&self) -> Tally {
        self.tally
    }
}
