//! The objects that are held from outside a zone, by a [`Rooted`](super::Rooted).
//!
//! A `Rooted` is an index into the table and a share of that entry's token. An entry is given to another object only
//! when nobody shares its token, so whoever has the token finds there the object that it was given for, or none.

use std::ptr::NonNull;
use std::sync::Arc;

use zonal::raw::{Compactor, pointer, try_push};
use zonal::{PlaceError, Zoned};

use super::Slab;
use super::inspect::PageTally;
use super::mark::Marker;

/// The visitors' entry points for one type of object.
#[derive(Debug)]
pub(super) struct Visits {
    pub(super) mark: unsafe fn(&mut Marker<()>, *mut u8),
    pub(super) inspect: unsafe fn(&mut Marker<Vec<PageTally>>, *mut u8),
    copy: unsafe fn(&mut Compactor<'_, '_, Slab>, *mut u8) -> Result<*mut u8, PlaceError>,
}

impl Visits {
    const fn of<T: Zoned<Slab> + ?Sized>() -> Self {
        Self {
            mark: Marker::object::<T>,
            inspect: Marker::object::<T>,
            // SAFETY: whoever calls `copy` vouches that the object is a shared `T`.
            copy: |compactor, object| unsafe { compactor.shared::<T>(object) },
        }
    }
}

/// What a `Rooted` finds its entry with.
#[derive(Clone)]
pub(super) struct Ticket {
    pub(super) index: usize,
    token: Arc<()>,
}

#[derive(Debug, Default)]
struct Entry {
    /// The entry is taken while a `Rooted` shares this, so dropping one needs no access to the zone.
    token: Arc<()>,
    /// The object's address. Stale unless the token is shared, and `None` if its transaction was undone.
    object: Option<(usize, &'static Visits)>,
}

impl Entry {
    fn is_taken(&self) -> bool {
        Arc::strong_count(&self.token) > 1
    }

    fn live_object(&self) -> Option<(*mut u8, &'static Visits)> {
        let (address, visits) = self.object.filter(|_| self.is_taken())?;
        Some((pointer(address), visits))
    }
}

#[derive(Debug, Default)]
pub(super) struct RootTable {
    entries: Vec<Entry>,
    /// Some entries that are not taken. Those past the table's end have been dropped since.
    vacant: Vec<usize>,
    /// How many taken entries the latest scan has met, and the one before.
    taken: usize,
    taken_before: usize,
    /// During a transaction, the entries that it has filled.
    provisional: Option<Vec<usize>>,
}

impl RootTable {
    /// # Safety
    ///
    /// `object` is a live shared `T` of the table's heap.
    #[inline]
    pub(super) unsafe fn insert<T: Zoned<Slab> + ?Sized>(
        &mut self,
        object: NonNull<u8>,
    ) -> Result<Ticket, PlaceError> {
        let index = self.vacancy()?;
        if let Some(provisional) = &mut self.provisional {
            try_push(provisional, index)?;
        }
        let entry = &mut self.entries[index];
        entry.object = Some((object.addr().get(), const { &Visits::of::<T>() }));
        Ok(Ticket { index, token: Arc::clone(&entry.token) })
    }

    /// The object that the ticket was given for, if that was by this table and has not been undone.
    #[inline]
    pub(super) fn get(&self, ticket: &Ticket) -> Option<NonNull<u8>> {
        let entry =
            self.entries.get(ticket.index).filter(|entry| Arc::ptr_eq(&entry.token, &ticket.token))?;
        NonNull::new(pointer(entry.object?.0))
    }

    pub(super) fn begin_transaction(&mut self) {
        self.provisional = Some(Vec::new());
    }

    /// After a rollback a new object may own a block that an old one owns again, so no root may lead to it.
    pub(super) fn end_transaction(&mut self, kept: bool) {
        if let Some(provisional) = self.provisional.take().filter(|_| !kept) {
            provisional.into_iter().for_each(|index| self.entries[index].object = None);
        }
    }

    #[inline]
    fn vacancy(&mut self) -> Result<usize, PlaceError> {
        loop {
            match self.vacant.pop() {
                Some(index) if index < self.entries.len() => return Ok(index),
                Some(_) => {}
                None => self.find_vacancies()?,
            }
        }
    }

    /// Leaves at least half of the entries vacant, so that the search costs a constant for each root.
    #[cold]
    fn find_vacancies(&mut self) -> Result<(), PlaceError> {
        let len = self.entries.len();
        self.vacant.try_reserve(len + 8)?;
        self.vacant.extend((0..len).filter(|&index| !self.entries[index].is_taken()));
        let more = (2 * (len - self.vacant.len()) + 8).saturating_sub(len);
        self.entries.try_reserve(more)?;
        self.entries.resize_with(len + more, Entry::default);
        self.vacant.extend(len..len + more);
        Ok(())
    }

    /// The entries that a collection must look at, in use or not.
    pub(super) fn len(&self) -> usize {
        self.entries.len()
    }

    /// Returns the count of entries, which are then [scanned](Self::scan) from the last down.
    pub(super) fn begin_scan(&mut self) -> usize {
        self.taken_before = std::mem::take(&mut self.taken);
        if self.entries.len() + 64 < self.entries.capacity() / 4 {
            self.entries.shrink_to_fit();
            self.vacant = Vec::new();
        }
        self.entries.len()
    }

    /// The object of an entry, if it has one. A vacant entry at the end is dropped, if most of the table was vacant.
    pub(super) fn scan(&mut self, index: usize) -> Option<(*mut u8, &'static Visits)> {
        let (entry, len) = (&self.entries[index], self.entries.len());
        let object = entry.live_object();
        if entry.is_taken() {
            self.taken += 1;
        } else if index + 1 == len && len > 4 * (self.taken_before + 64) {
            self.entries.pop();
        }
        object
    }

    pub(super) fn objects_below(&self, end: usize) -> impl Iterator<Item = (*mut u8, &'static Visits)> {
        self.entries[..end].iter().filter_map(Entry::live_object)
    }

    /// The same entries, pointing at the compactor's copies. Only one of the two tables may be kept.
    ///
    /// # Safety
    ///
    /// The compactor copies out of this table's heap.
    pub(super) unsafe fn copied(&self, compactor: &mut Compactor<'_, '_, Slab>) -> Result<Self, PlaceError> {
        let mut copy = |entry: &Entry| -> Result<Entry, PlaceError> {
            let Some((object, visits)) = entry.live_object() else { return Ok(Entry::default()) };
            // SAFETY: a taken entry holds a live object of the type that `visits` is for.
            let copy = unsafe { (visits.copy)(compactor, object)? };
            Ok(Entry { token: Arc::clone(&entry.token), object: Some((copy.addr(), visits)) })
        };
        let mut entries = Vec::new();
        self.entries.iter().try_for_each(|entry| try_push(&mut entries, copy(entry)?))?;
        Ok(Self { entries, ..Self::default() })
    }
}
