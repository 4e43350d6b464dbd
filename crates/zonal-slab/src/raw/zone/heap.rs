//! The allocator of a slab zone.
//!
//! A slot is free if it is in its class's batch or chain, or the last sweep found it unmarked and it lies in the unread
//! part of its class's current page or in a page that is waiting. Nothing else is handed out until the next sweep.
//!
//! Say a page of 32-byte slots has marks on slots 0 and 2 after a collection. The sweep only adds the page to those
//! that wait. When the class's batch is next empty, the marks of 64 slots are read into one word, `…11111010`, and
//! each allocation takes its lowest set bit: slot 1, then 3, then 4. A slot that `set` frees meanwhile goes on the
//! class's chain, which is used up before more marks are read.
//!
//! From the start of a cycle until its sweep, each slot is marked as it enters a batch, and each run as it is claimed.

use std::collections::VecDeque;
use std::ptr::NonNull;

use zonal::PlaceError;
use zonal::raw::pointer;

use super::collect::{Phase, UNLIMITED};
use super::host_table::HostTable;
use super::mark::Marker;
use super::marks::Marks;
use super::pages::Pages;
use super::root_table::RootTable;
use super::sweep::{Sweep, WORK_PER_PAGE};
use super::{GRANULE, PAGE};
use crate::pacing::{Fullness, Pacing, Settings, Survivors};
use crate::pauses::Collections;
use crate::raw::memory::{ROOMY, poison, share_of, unpoison};
use crate::raw::tables::{Classes, Pool, RUN_HEAD};

/// The larger sizes are the most that fits some number of times in a page.
const SIZES: [usize; 52] = [
    8, 16, 24, 32, 40, 48, 56, 64, 72, 80, 88, 96, 104, 112, 120, 128, 144, 160, 176, 192, 208, 224, 240,
    256, 280, 312, 344, 376, 408, 440, 480, 528, 584, 648, 712, 776, 856, 960, 1024, 1168, 1256, 1360, 1488,
    1632, 1816, 2048, 2336, 2728, 3272, 4096, 5456, 8192,
];
/// Up to here every multiple of 8 has a class, so a size known at compile time needs no table.
const LARGEST_EXACT: usize = 128;
/// Every class is below this power of two, so an index that is cut to it needs no bounds check.
const CLASS_BOUND: usize = 64;
/// While a sweep is under way, each page that the allocator needs makes it sweep this many, so that the heap hardly grows.
const SWEPT_PER_PAGE: isize = 64;

/// What a stored pointer spans, less a page so that it is never zero.
pub(super) const REACH: u64 = (8 << 30) - PAGE as u64;

/// Up to 64 free slots of one class: bit `n` stands for the `n`th slot from the address `first`.
#[derive(Clone, Copy, Debug, Default)]
struct Batch {
    free: u64,
    first: usize,
}

/// Where a class's next batches come from.
#[derive(Debug, Default)]
struct Supply {
    /// The offset of the current page's first unread slot, and how many are unread.
    next: usize,
    unread: usize,
    /// Whether the current page came from the pool, so that all its slots are free.
    fresh: bool,
    /// Pages with free slots, lowest first.
    waiting: VecDeque<usize>,
    /// The address of the slot that was recycled last, or 0. Each holds the address of the one before.
    chain: usize,
}

/// The memory of one slab zone. Make one to choose its limit from the start:
///
/// ```
/// use zonal_slab::{SlabHeap, Zone};
///
/// let zone = Zone::<zonal_slab::String>::try_new_in(SlabHeap::with_limit(1 << 20)?, "some text")?;
/// assert_eq!(*zone, "some text");
/// # Ok::<(), zonal::PlaceError>(())
/// ```
#[derive(Debug)]
pub struct SlabHeap {
    batches: [Batch; CLASS_BOUND],
    supplies: [Supply; CLASS_BOUND],
    classes: Classes,
    pub(super) pages: Pages,
    /// Bytes of the slots that survived the last collection, and of the batches and runs taken since.
    pub(super) taken: usize,
    /// Bytes of those that are on the chains.
    chained: usize,
    pub(super) phase: Phase,
    /// Its marks are clear for each page in use, unless the running cycle has yet to sweep that page.
    pub(super) marker: Marker<()>,
    /// The blocks that the running cycle has marked because they are new.
    pub(super) allocated_marked: Survivors,
    pub(super) sweep: Sweep,
    pub(super) pacing: Pacing,
    pub(super) roots: RootTable,
    pub(super) hosts: HostTable,
    pub(super) collections: Collections,
}

impl SlabHeap {
    /// A heap that may grow to 8 GiB, which is as far as its pointers reach. Under a cap on the process's
    /// addresses, such as `ulimit -v`, it takes a quarter to a half of those that are left.
    ///
    /// ```
    /// use zonal_slab::{SlabHeap, String, Zone};
    ///
    /// let zone = Zone::<String>::try_new_in(SlabHeap::new()?, "text")?;
    /// assert_eq!(*zone, "text");
    /// # Ok::<(), zonal::PlaceError>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`PlaceError::OutOfMemory`] if the system refuses the addresses.
    pub fn new() -> Result<Self, PlaceError> {
        Self::with_limit(ROOMY).or_else(|_| Self::with_limit(share_of(REACH.min(ROOMY as u64) as usize)))
    }

    /// A heap that never grows past `bytes`, rounded down to 16 KiB pages, and reserves no more addresses.
    ///
    /// ```
    /// use zonal::PlaceError;
    /// use zonal_slab::{SlabHeap, Vec, Zone};
    ///
    /// let too_large = Zone::<Vec<u64>>::try_new_in(SlabHeap::with_limit(64 << 10)?, 0..10_000);
    /// assert_eq!(too_large.err(), Some(PlaceError::Full));
    /// # Ok::<(), PlaceError>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`PlaceError::OutOfMemory`] if the system refuses the addresses.
    pub fn with_limit(bytes: usize) -> Result<Self, PlaceError> {
        let pages = (bytes as u64).min(REACH) as usize / PAGE;
        Self::empty(pages, pages, Settings::DEFAULT)
    }

    /// An empty heap with the same settings.
    pub(super) fn like(&self) -> Result<Self, PlaceError> {
        Self::empty(self.pages.reserved, self.pages.limit, self.pacing.settings())
    }

    fn empty(reserved_pages: usize, page_limit: usize, settings: Settings) -> Result<Self, PlaceError> {
        let mut pages = Pages::new(reserved_pages)?;
        pages.limit = page_limit;
        Ok(Self {
            batches: [Batch::default(); CLASS_BOUND],
            supplies: std::array::from_fn(|_| Supply::default()),
            classes: Classes::new(&[], &SIZES)?,
            taken: 0,
            chained: 0,
            phase: Phase::Idle,
            marker: Marker::new(pages.base(), Marks::default(), ()),
            pages,
            allocated_marked: Survivors::default(),
            sweep: Sweep::default(),
            pacing: Pacing::new(settings, Fullness { used_pages: 0, page_limit, room: page_limit * PAGE }),
            roots: RootTable::default(),
            hosts: HostTable::default(),
            collections: Collections::default(),
        })
    }

    /// A block of `size` bytes, a non-zero multiple of 8.
    #[inline(always)]
    pub(super) fn alloc(&mut self, size: usize) -> Result<NonNull<u8>, PlaceError> {
        let (class, slot) = if size <= LARGEST_EXACT {
            ((size / GRANULE) as u8, size)
        } else if let Some(class) = self.classes.fit(size) {
            (class, self.classes.size(class))
        } else {
            return self.alloc_run(size);
        };
        if self.batches[usize::from(class) % CLASS_BOUND].free == 0 {
            self.refill(class)?;
        }
        let batch = &mut self.batches[usize::from(class) % CLASS_BOUND];
        let address = batch.first + batch.free.trailing_zeros() as usize * slot;
        batch.free &= batch.free.wrapping_sub(1);
        unpoison(address..address + slot);
        // SAFETY: a batch lies in the heap's pages, which are not at address 0.
        Ok(unsafe { NonNull::new_unchecked(pointer(address)) })
    }

    /// Puts at least one slot in a class's batch.
    #[cold]
    #[inline(never)]
    fn refill(&mut self, class: u8) -> Result<(), PlaceError> {
        let (size, chain) =
            (self.classes.size(class), &mut self.supplies[usize::from(class) % CLASS_BOUND].chain);
        if *chain == 0 {
            return self.refill_from_pages(class, size);
        }
        let slot = *chain;
        self.batches[usize::from(class) % CLASS_BOUND] = Batch { free: 1, first: slot };
        // SAFETY: `recycle` wrote an address at the start of each slot on a chain.
        *chain = unsafe { pointer(slot).cast::<usize>().read() };
        self.chained -= size;
        if self.marks_new_blocks() {
            // It takes the place of a block that may have been counted as alive, so it is not counted as new.
            self.marker.marks.insert(slot - self.pages.base());
        }
        Ok(())
    }

    #[inline(never)]
    fn refill_from_pages(&mut self, class: u8, size: usize) -> Result<(), PlaceError> {
        loop {
            if self.supplies[usize::from(class)].unread == 0 {
                self.turn_page(class, size)?;
            }
            let supply = &mut self.supplies[usize::from(class)];
            let (first, count) = (supply.next, supply.unread.min(64));
            (supply.next, supply.unread) = (first + count * size, supply.unread - count);
            let mut free = u64::MAX >> (64 - count);
            if !supply.fresh {
                let marked = |slot: usize| u64::from(self.pages.occupied.get(first + slot * size));
                free ^= (0..count).fold(0, |taken, slot| taken | marked(slot) << slot);
            }
            if free != 0 {
                self.batches[usize::from(class)] = Batch { free, first: self.pages.base() + first };
                self.take_new(first, size, free);
                return Ok(());
            }
        }
    }

    fn turn_page(&mut self, class: u8, size: usize) -> Result<(), PlaceError> {
        let (page, fresh) =
            self.with_sweeping(1, |heap| match heap.supplies[usize::from(class)].waiting.pop_front() {
                Some(page) => Ok((page, false)),
                None => Ok((heap.claim(1, class)?, true)),
            })?;
        let supply = &mut self.supplies[usize::from(class)];
        (supply.next, supply.unread, supply.fresh) = (page * PAGE, PAGE / size, fresh);
        Ok(())
    }

    #[inline(never)]
    fn alloc_run(&mut self, size: usize) -> Result<NonNull<u8>, PlaceError> {
        let count = size.div_ceil(PAGE);
        let page = self.with_sweeping(count, |heap| heap.claim(count, RUN_HEAD))?;
        self.take_new(page * PAGE, count * PAGE, 1);
        NonNull::new(pointer(self.pages.base() + page * PAGE)).ok_or(PlaceError::OutOfMemory)
    }

    /// Looks for `count` pages after some of the sweep that is under way, and failing that after all of it. A failure
    /// makes a collection due, so that the next edit has all the room that there is.
    fn with_sweeping<R>(
        &mut self,
        count: usize,
        find: impl Fn(&mut Self) -> Result<R, PlaceError>,
    ) -> Result<R, PlaceError> {
        self.sweep(&mut (count as isize).saturating_mul(SWEPT_PER_PAGE * WORK_PER_PAGE));
        let found = find(self).or_else(|_| {
            self.sweep(&mut { UNLIMITED });
            find(self)
        });
        found.inspect_err(|_| self.pacing.demand_cycle())
    }

    fn claim(&mut self, count: usize, kind: u8) -> Result<usize, PlaceError> {
        self.pages.claim(count, kind, &mut self.marker.marks).inspect(|&page| self.spare_from_sweep(page))
    }

    /// Counts blocks of `size` bytes as handed out: bit `n` of `blocks` stands for the `n`th from the offset `first`.
    fn take_new(&mut self, first: usize, size: usize, blocks: u64) {
        let count = blocks.count_ones() as usize;
        self.charge(count * size);
        if self.marks_new_blocks() {
            self.marker.marks.insert_slots(first, size, blocks);
            self.allocated_marked.visited += count;
            self.allocated_marked.bytes = self.allocated_marked.bytes.saturating_add(count * size);
        }
    }

    fn charge(&mut self, bytes: usize) {
        self.taken += bytes;
        self.pacing.charge(bytes, self.pages.used);
    }

    /// The size of the slot or run that holds the block at `offset`.
    pub(crate) fn room_at(&self, offset: usize) -> usize {
        match self.pages.pool.kinds[offset / PAGE] {
            RUN_HEAD => self.pages.pool.run_length(offset / PAGE) * PAGE,
            class => self.classes.size(class),
        }
    }

    /// Makes room for `size` bytes in the block at `offset` without moving it, if that can be done.
    pub(super) fn grow_in_place(&mut self, offset: usize, size: usize) -> bool {
        let room = self.room_at(offset);
        if size <= room || room < PAGE {
            return size <= room;
        }
        let more = (offset + room) / PAGE..(offset / PAGE).saturating_add(size.div_ceil(PAGE));
        let grown = self.pages.extend(more.clone(), &mut self.marker.marks);
        if grown {
            self.charge(more.len() * PAGE);
        }
        grown
    }

    /// Takes back a block without waiting for a collection.
    ///
    /// # Safety
    ///
    /// `address` starts a live block of this heap that is never used again, and for which the marker has no task.
    #[inline]
    pub(super) unsafe fn recycle(&mut self, address: usize) {
        let page = (address - self.pages.base()) / PAGE;
        let class = self.pages.pool.kinds[page];
        if class == RUN_HEAD {
            return self.recycle_run(page);
        }
        let next = std::mem::replace(&mut self.supplies[usize::from(class) % CLASS_BOUND].chain, address);
        // SAFETY: the block is ours again, and has at least 8 bytes.
        unsafe { pointer(address).cast::<usize>().write(next) };
        self.chained += self.classes.size(class);
        poison(address + GRANULE..address + self.classes.size(class));
    }

    #[inline(never)]
    fn recycle_run(&mut self, page: usize) {
        let room = self.room_at(page * PAGE);
        self.pages.release(page);
        self.taken -= room;
        self.pacing.refund(room);
    }

    /// Bytes of the slots and runs that are handed out.
    pub(super) fn used_bytes(&self) -> usize {
        self.taken - self.chained - self.bytes_in_batches()
    }

    fn bytes_in_batches(&self) -> usize {
        let in_batch = |class: u8| {
            self.batches[usize::from(class)].free.count_ones() as usize * self.classes.size(class)
        };
        self.classes.all().map(in_batch).sum()
    }

    pub(super) fn fullness(&self) -> Fullness {
        let (used_pages, page_limit) = (self.pages.used, self.pages.limit);
        Fullness { used_pages, page_limit, room: (page_limit * PAGE).saturating_sub(self.taken) }
    }

    /// Leaves the slots in the batches to the next sweep.
    pub(super) fn retire_batches(&mut self) {
        self.taken -= self.bytes_in_batches();
        self.batches.fill(Batch::default());
    }

    /// Forgets every free slot, which the sweep will find again.
    pub(super) fn retire_supplies(&mut self) {
        self.batches.fill(Batch::default());
        self.chained = 0;
        for supply in &mut self.supplies {
            (supply.unread, supply.chain) = (0, 0);
            supply.waiting.clear();
        }
    }

    /// Lets a class use the free slots of a page that has just been swept.
    pub(super) fn offer_page(&mut self, page: usize, class: u8) {
        let waiting = &mut self.supplies[usize::from(class)].waiting;
        // Without memory to note the page, its free slots wait for the next sweep.
        if waiting.try_reserve(1).is_ok() {
            waiting.push_back(page);
        }
    }
}

/// What the census and `verify` read.
impl SlabHeap {
    pub(crate) fn pool(&self) -> &Pool<Vec<u8>> {
        &self.pages.pool
    }

    pub(crate) fn classes(&self) -> &Classes {
        &self.classes
    }

    pub(crate) fn used_pages(&self) -> usize {
        self.pages.used
    }

    pub(crate) fn bookkeeping_bytes(&self) -> usize {
        self.pages.bookkeeping_bytes()
    }

    pub(crate) fn collections(&self) -> Collections {
        self.collections
    }

    /// The offsets of the slots on the chains.
    pub(crate) fn chained_slots(&self) -> impl Iterator<Item = usize> {
        let slot = |address: usize| Some(address).filter(|&address| address != 0);
        // SAFETY: `recycle` wrote an address at the start of each slot on a chain.
        let next = move |&address: &usize| slot(unsafe { pointer(address).cast::<usize>().read() });
        let chains =
            self.supplies.iter().flat_map(move |supply| std::iter::successors(slot(supply.chain), next));
        chains.map(|address| address - self.pages.base())
    }

    /// Whether the allocator could hand out the slot at `offset`, which is of `class` and on no chain.
    pub(crate) fn is_free_slot(&self, offset: usize, class: u8) -> bool {
        let (batch, supply) = (self.batches[usize::from(class)], &self.supplies[usize::from(class)]);
        let size = self.classes.size(class);
        let index = (self.pages.base() + offset).wrapping_sub(batch.first) / size;
        let unread = (supply.next..supply.next + supply.unread * size).contains(&offset);
        let waiting = supply.waiting.binary_search(&(offset / PAGE)).is_ok();
        (index < 64 && batch.free >> index & 1 != 0)
            || (unread && supply.fresh)
            || ((unread || waiting) && !self.pages.occupied.get(offset))
    }
}
