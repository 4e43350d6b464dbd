//! A collection: a *cycle* of four phases, which can stop after any small piece of work and let edits run.
//!
//! Work is measured in *fuel*. Each phase takes what it uses from a count, and stops when that is not positive.

use std::ptr::NonNull;
use std::time::{Duration, Instant};

use zonal::{Root, Zone, Zoned};

use super::{PAGE, Slab, SlabHeap};
use crate::pacing::{Duty, Pacing};

/// More fuel than any cycle uses.
pub(super) const UNLIMITED: isize = isize::MAX;
/// The work between two looks at the clock.
const TIMED_PIECE: isize = 2048;
/// How many entries of the root table are looked at before what they reach is marked.
const ROOTS_AT_ONCE: usize = 64;

#[derive(Clone, Copy, Debug)]
pub(super) enum Phase {
    Idle,
    /// Marking what was reachable when the cycle began. Entries of the root table below this count are still to come.
    Marking {
        roots_left: usize,
    },
    /// The marks are final. Host values below this count are still to be dropped, if they are unmarked.
    Releasing {
        hosts_left: usize,
    },
    /// Freeing what is unmarked.
    Sweeping,
    /// Giving the system spare pages. Those below this count are still to come.
    Returning {
        pages_left: usize,
    },
}

/// Collects now, and gives the system every free page.
pub(crate) fn collect<T: Root<Discipline = Slab>>(zone: &mut Zone<T>) {
    let (root, start) = (zone.root_block(), Instant::now());
    // SAFETY: the root block holds the zone's `T`. The zone is borrowed exclusively, so no reference or handle into
    // it exists, and a collection keeps every block that the root reaches.
    let heap = unsafe {
        let heap = zone.context_mut();
        heap.whole_cycle::<T>(root);
        heap
    };
    if !heap.is_collecting() {
        heap.pages.give_back(0, &mut heap.pages.top(), &mut { UNLIMITED }, &mut heap.marker.marks);
    }
    heap.collections.record_pause(start.elapsed());
}

/// Works on a cycle, which it starts if none is running, for about this long. Tells whether the cycle has ended.
pub(crate) fn collect_for<T: Root<Discipline = Slab>>(zone: &mut Zone<T>, time: Duration) -> bool {
    collect_in_pieces(zone, TIMED_PIECE, |start| start.elapsed() < time)
}

/// Like [`collect_for`], for about this much work.
pub(crate) fn collect_by<T: Root<Discipline = Slab>>(zone: &mut Zone<T>, work: usize) -> bool {
    collect_in_pieces(zone, as_fuel(work), |_| false)
}

fn collect_in_pieces<T: Root<Discipline = Slab>>(
    zone: &mut Zone<T>,
    piece: isize,
    goes_on: impl Fn(Instant) -> bool,
) -> bool {
    let (root, start) = (zone.root_block(), Instant::now());
    // SAFETY: as in `collect`, no reference or handle exists, and a cycle keeps every block that the root reaches.
    let heap = unsafe { zone.context_mut() };
    loop {
        // SAFETY: the root block holds the zone's `T`, and the zone is borrowed exclusively.
        unsafe { heap.step::<T>(root, piece) };
        if !heap.is_collecting() || !goes_on(start) {
            heap.collections.record_pause(start.elapsed());
            return !heap.is_collecting();
        }
    }
}

fn as_fuel(work: usize) -> isize {
    isize::try_from(work).unwrap_or(UNLIMITED).max(1)
}

pub(crate) fn set_limit<T: Root<Discipline = Slab>>(zone: &mut Zone<T>, bytes: usize) {
    // SAFETY: the limit only decides which pages may be claimed later, so no block is touched.
    let heap = unsafe { zone.context_mut() };
    heap.pages.limit = heap.pages.reserved.min(bytes / PAGE);
    heap.pacing.demand_cycle();
}

pub(crate) fn pacing_mut<T: Root<Discipline = Slab>>(zone: &mut Zone<T>) -> &mut Pacing {
    // SAFETY: only the pacing is lent, through which no block can be reached.
    &mut unsafe { zone.context_mut() }.pacing
}

impl SlabHeap {
    pub(crate) fn is_collecting(&self) -> bool {
        !matches!(self.phase, Phase::Idle)
    }

    #[inline(always)]
    pub(super) fn is_marking(&self) -> bool {
        matches!(self.phase, Phase::Marking { .. })
    }

    /// Whether a new block must be marked, so that the coming sweep keeps it.
    pub(super) fn marks_new_blocks(&self) -> bool {
        matches!(self.phase, Phase::Marking { .. } | Phase::Releasing { .. })
    }

    /// # Safety
    ///
    /// `root` is a block of this heap that holds a valid `T`, and is the same in every call. Nothing but it and the
    /// root table refers into the heap.
    #[cold]
    #[inline(never)]
    pub(super) unsafe fn collect_when_due<T: Zoned<Slab>>(&mut self, root: NonNull<u8>) {
        let Some(duty) = self.pacing.duty() else { return };
        let start = Instant::now();
        // SAFETY: `root` holds the zone's `T`, and only it and the root table refer into the heap.
        unsafe {
            match duty {
                Duty::Step(work) => self.step::<T>(root, as_fuel(work)),
                Duty::Cycle => self.whole_cycle::<T>(root),
            }
        }
        self.collections.record_pause(start.elapsed());
    }

    /// Frees all that is unreachable now. A cycle that is running would keep what has died since it began.
    ///
    /// # Safety
    ///
    /// As for [`collect_when_due`](Self::collect_when_due).
    unsafe fn whole_cycle<T: Zoned<Slab>>(&mut self, root: NonNull<u8>) {
        // SAFETY: `root` holds the zone's `T`, and only it and the root table refer into the heap.
        unsafe {
            match self.phase {
                Phase::Idle => {}
                Phase::Marking { .. } => self.abandon_marking(),
                _ => self.step::<T>(root, UNLIMITED),
            }
            let ended_before = self.collections.count;
            self.step::<T>(root, UNLIMITED);
            if self.collections.count != ended_before {
                self.pacing.satisfy_demand();
            }
        }
    }

    /// Works on a cycle, which it starts if none is running, until the fuel or the cycle ends.
    ///
    /// # Safety
    ///
    /// As for [`collect_when_due`](Self::collect_when_due).
    unsafe fn step<T: Zoned<Slab>>(&mut self, root: NonNull<u8>, fuel: isize) {
        if !self.is_collecting() {
            self.begin_cycle();
            // SAFETY: `root` holds a `T` of this heap. Every edit has the root open without saying so, and so its
            // pointers are followed now.
            unsafe {
                self.marker.object::<T>(root.as_ptr());
                self.marker.keep_targets::<T>(root.as_ptr(), 1);
            }
        }
        // SAFETY: no edit is open.
        unsafe { self.advance(fuel) }
    }

    fn begin_cycle(&mut self) {
        // From now on each slot is marked as it enters a batch.
        self.retire_batches();
        self.phase = Phase::Marking { roots_left: self.roots.begin_scan() };
        self.pacing.begin_cycle();
    }

    /// # Safety
    ///
    /// No edit is open, and each edit since the cycle began has called the barrier.
    unsafe fn advance(&mut self, mut fuel: isize) {
        while fuel > 0 {
            let before = fuel;
            let next = match self.phase {
                Phase::Idle => return,
                // SAFETY: no edit is open, and the barrier has kept the marker's invariant.
                Phase::Marking { roots_left } => unsafe { self.mark(roots_left, &mut fuel) },
                Phase::Releasing { hosts_left } => self.release(hosts_left, &mut fuel),
                Phase::Sweeping => self.sweep_and_plan(&mut fuel),
                Phase::Returning { pages_left } => self.give_back(pages_left, &mut fuel),
            };
            if self.marker.has_failed() {
                return self.abandon_marking();
            }
            self.phase = next;
            self.pacing.credit(before.abs_diff(fuel));
            if !self.is_collecting() {
                self.collections.count += 1;
                self.pacing.end_cycle();
            }
        }
    }

    /// # Safety
    ///
    /// As for [`advance`](Self::advance).
    unsafe fn mark(&mut self, mut roots_left: usize, fuel: &mut isize) -> Phase {
        // SAFETY: no edit is open, so each block that the marker has noted holds valid values, and an entry of the root
        // table holds an object of the type that its `visits` are for.
        unsafe {
            while self.marker.follow_pointers(fuel) && *fuel > 0 {
                if roots_left == 0 {
                    if !self.marker.settle_weak_references(fuel) {
                        break;
                    }
                    self.marker.reset();
                    return Phase::Releasing { hosts_left: self.hosts.len() };
                }
                for _ in 0..roots_left.min(ROOTS_AT_ONCE).min(fuel.unsigned_abs()) {
                    roots_left -= 1;
                    if let Some((object, visits)) = self.roots.scan(roots_left) {
                        (visits.mark)(&mut self.marker, object);
                    }
                    *fuel -= 4;
                }
            }
        }
        Phase::Marking { roots_left }
    }

    /// Nothing is freed, and the allocator goes on with what the last sweep gave it.
    fn abandon_marking(&mut self) {
        self.marker.reset();
        self.pages.claimed().for_each(|page| self.marker.marks.clear_page(page));
        self.allocated_marked = Default::default();
        self.phase = Phase::Idle;
        self.pacing.abandon_cycle();
    }

    /// A destructor may panic. The phase then goes over the same entries again, which is harmless.
    fn release(&mut self, mut hosts_left: usize, fuel: &mut isize) -> Phase {
        self.hosts.drop_unmarked(&mut hosts_left, &self.marker.marks, fuel);
        if hosts_left > 0 {
            return Phase::Releasing { hosts_left };
        }
        self.begin_sweep();
        Phase::Sweeping
    }

    fn sweep_and_plan(&mut self, fuel: &mut isize) -> Phase {
        if !self.sweep(fuel) {
            return Phase::Sweeping;
        }
        let survivors = self.survivors();
        self.pacing.plan(survivors, self.fullness());
        Phase::Returning { pages_left: self.pages.top() }
    }

    fn give_back(&mut self, mut pages_left: usize, fuel: &mut isize) -> Phase {
        let keep = self.pacing.worth_keeping() / PAGE;
        self.pages.give_back(keep, &mut pages_left, fuel, &mut self.marker.marks);
        if pages_left > 0 { Phase::Returning { pages_left } } else { Phase::Idle }
    }
}
