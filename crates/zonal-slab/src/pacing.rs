//! Decides when a slab zone collects, and how much at a time. A mistake here costs time or memory, and never data.
//!
//! Between the starts of two cycles the program may allocate in proportion to what the last one found alive, which
//! keeps the total work linear. After marking a million small blocks it may allocate 16 MB; after marking a thousand,
//! the least, which is 8 MiB.
//!
//! Within a cycle, allocation earns the collector work to do, at two rates. At the *eager* rate it takes steps of one
//! size, at most one for each edit, so that the cycle is soon over. If edits allocate too much for that, steps grow
//! just enough to keep up the *least* rate, at which a cycle like the last ends within a third of the headroom. Say that
//! took 5 million units and the headroom is 15 MB, so the least rate is 1. Edits of 1 KiB then bring a step at every 8th,
//! and edits of 1 MiB bring one each, of 32 times that size. The largest edit of a cycle is left out of the least rate,
//! so that loading one big texture is not followed by a long step.
//!
//! Work is counted and not timed, so the same program frees the same objects at the same edits in every run. A unit
//! is about what it takes to mark through one element of a vector of `Ref`s.

const LEAST_HEADROOM: usize = 8 << 20;
/// Bytes that may be allocated for each block that the last cycle marked.
const HEADROOM_PER_BLOCK: usize = 16;
/// The units of work in a step, unless the collector has fallen behind.
const STEP: usize = 32 << 10;
/// Units of work for each byte allocated.
const EAGER_RATE: f64 = 4.0;
const LEAST_RATE: f64 = 0.25;
/// During a cycle an edit counts as this many bytes, so that the cycle also ends in a program that stops allocating.
const BYTES_PER_EDIT: usize = 16;

/// What the user has chosen. A copy of the zone keeps it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Settings {
    /// Replaces the headroom that the last cycle earned.
    pub(crate) headroom: Option<usize>,
    pub(crate) is_incremental: bool,
}

impl Settings {
    pub(crate) const DEFAULT: Settings = Settings { headroom: None, is_incremental: true };
}

/// What a cycle left.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Survivors {
    /// The blocks, roots and host values that it had to look at.
    pub(crate) visited: usize,
    /// What they take up, in the heap and outside.
    pub(crate) bytes: usize,
}

/// How full a heap is.
#[derive(Clone, Copy)]
pub(crate) struct Fullness {
    pub(crate) used_pages: usize,
    pub(crate) page_limit: usize,
    /// The bytes that could still be allocated below the limit.
    pub(crate) room: usize,
}

/// What the collector does at the start of an edit.
pub(crate) enum Duty {
    /// This many units of work, on a new cycle if none is running.
    Step(usize),
    /// A whole cycle, from its start.
    Cycle,
}

#[derive(Debug)]
pub(crate) struct Pacing {
    /// Whether the next edit must ask for its [duty](Self::duty). It stays set while a cycle runs.
    pub(crate) due: bool,
    settings: Settings,
    /// The headroom that the last cycle's work allows, and the most that the limit leaves room for.
    earned: usize,
    affordable: usize,
    /// The bytes allocated since the latest cycle began, and between its start and that of the one before.
    allocated: usize,
    allocated_before: usize,
    /// What `allocated` was when the latest edit began, and the most that one edit of the running cycle has added.
    allocated_before_edit: usize,
    largest_edit: usize,
    /// The work of the running cycle so far, if there is one, and all the work of the last.
    work_done: Option<usize>,
    last_work: usize,
    /// While a cycle runs, no step is owed until `allocated` reaches this.
    next_step: usize,
    /// The heap is short of room when more pages than this are in use, or an allocation has failed.
    page_allowance: usize,
    is_short: bool,
}

impl Pacing {
    pub(crate) fn new(settings: Settings, fullness: Fullness) -> Self {
        let mut pacing = Self {
            due: false,
            settings,
            earned: 0,
            affordable: 0,
            allocated: 0,
            allocated_before: 0,
            allocated_before_edit: 0,
            largest_edit: 0,
            work_done: None,
            last_work: 0,
            next_step: 0,
            page_allowance: 0,
            is_short: false,
        };
        pacing.plan(Survivors::default(), fullness);
        pacing.refresh();
        pacing
    }

    pub(crate) fn settings(&self) -> Settings {
        self.settings
    }

    pub(crate) fn change_settings(&mut self, change: impl FnOnce(&mut Settings)) {
        change(&mut self.settings);
        self.next_step = 0;
        self.refresh();
    }

    fn refresh(&mut self) {
        self.due = self.is_short || self.work_done.is_some() || self.allocated >= self.headroom();
    }

    /// The bytes that may be allocated between the starts of two cycles.
    fn headroom(&self) -> usize {
        let wanted = self.settings.headroom.unwrap_or(self.earned);
        if self.settings.is_incremental { wanted.min(self.affordable) } else { wanted }
    }

    /// The bytes of free pages to hold on to: enough for two cycles like the last, since faulting them in again is slow.
    pub(crate) fn worth_keeping(&self) -> usize {
        self.allocated_before.max(self.headroom()).saturating_mul(2)
    }

    /// Counts an allocation, after which `pages` are in use.
    pub(crate) fn charge(&mut self, bytes: usize, pages: usize) {
        self.allocated = self.allocated.saturating_add(bytes);
        self.is_short |= pages > self.page_allowance;
        self.refresh();
    }

    /// Counts bytes that were freed without a collection.
    pub(crate) fn refund(&mut self, bytes: usize) {
        self.allocated = self.allocated.saturating_sub(bytes);
    }

    /// Has the next edit start with a whole cycle, so that it gets all the room that there is.
    pub(crate) fn demand_cycle(&mut self) {
        (self.is_short, self.due) = (true, true);
    }

    /// Counts an edit, and tells what the collector must do before it.
    #[inline]
    pub(crate) fn duty(&mut self) -> Option<Duty> {
        if self.is_short {
            return Some(Duty::Cycle);
        }
        let Some(done) = self.work_done else {
            return Some(if self.takes_steps() { Duty::Step(STEP) } else { Duty::Cycle });
        };
        self.largest_edit = self.largest_edit.max(self.allocated.saturating_sub(self.allocated_before_edit));
        self.allocated = self.allocated.saturating_add(BYTES_PER_EDIT);
        self.allocated_before_edit = self.allocated;
        (self.allocated >= self.next_step).then(|| self.duty_in_cycle(done))
    }

    fn takes_steps(&self) -> bool {
        self.settings.is_incremental && self.headroom() > 0
    }

    fn duty_in_cycle(&self, done: usize) -> Duty {
        if !self.takes_steps() {
            return Duty::Cycle;
        }
        let needed = self.allocated.saturating_sub(self.largest_edit) as f64 * self.least_rate();
        Duty::Step((needed as usize).saturating_sub(done).max(STEP))
    }

    /// It is higher for a heap of many small blocks, and if a limit or the user leaves little headroom.
    fn least_rate(&self) -> f64 {
        LEAST_RATE.max(3.0 * self.last_work as f64 / self.headroom().max(1) as f64)
    }

    pub(crate) fn begin_cycle(&mut self) {
        self.allocated_before = std::mem::take(&mut self.allocated);
        (self.allocated_before_edit, self.largest_edit) = (0, 0);
        (self.work_done, self.due) = (Some(0), true);
    }

    /// Counts work on the running cycle. No step is owed until allocation has earned a whole one more.
    pub(crate) fn credit(&mut self, work: usize) {
        let done = self.work_done.unwrap_or(0).saturating_add(work);
        self.work_done = Some(done);
        self.next_step = (done.saturating_add(STEP) as f64 / EAGER_RATE.max(self.least_rate())) as usize;
    }

    /// Sets the next cycle's headroom, once the running one has swept.
    ///
    /// An edit cannot collect, so each one starts with at least half of the pages that are free now. Cycles in steps
    /// come early enough to keep well above that.
    pub(crate) fn plan(&mut self, survivors: Survivors, fullness: Fullness) {
        let Fullness { used_pages, page_limit, room } = fullness;
        self.earned =
            survivors.visited.saturating_mul(HEADROOM_PER_BLOCK).max(survivors.bytes / 4).max(LEAST_HEADROOM);
        self.affordable = (room / 4).max(crate::raw::PAGE);
        self.page_allowance = used_pages + page_limit.saturating_sub(used_pages) / 2;
    }

    pub(crate) fn end_cycle(&mut self) {
        self.last_work = self.work_done.take().unwrap_or(0);
        self.refresh();
    }

    /// Notes that a whole cycle has run with no edit in between, so that there is no more room to be had.
    pub(crate) fn satisfy_demand(&mut self) {
        self.is_short = false;
        self.refresh();
    }

    /// Forgets a cycle that was given up. The next edit starts with a whole one.
    pub(crate) fn abandon_cycle(&mut self) {
        self.work_done = None;
        self.demand_cycle();
    }
}
