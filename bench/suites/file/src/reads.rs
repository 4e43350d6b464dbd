//! The races that change nothing. Every file is in the system's cache.

use std::ops::Range;

use zonal_bench::{Unit, race};

use crate::Contest;
use crate::side::{Access, Database};

/// The most names that are asked for. Their records are far larger than the processor's caches.
const NAMES: usize = 400_000;
/// One timed call takes the next so many of them.
const STEP: usize = 5_000;

/// Gives a side the next range of `0..count` at each call, round and round.
fn in_steps<T>(count: usize, step: usize, mut side: impl FnMut(Range<usize>) -> T) -> impl FnMut() -> T {
    let mut starts = (0..=count - step).step_by(step).cycle();
    move || side(starts.next().map(|start| start..start + step).unwrap())
}

impl Contest<'_> {
    pub fn reads(&mut self) {
        let names: Vec<String> =
            self.graph.shuffled(3).iter().take(NAMES).map(|&id| self.graph.name(id)).collect();
        self.opens(&names);
        let ours = self.open(0, Access::Read);
        for peer in 1..self.files.len() {
            let theirs = self.open(peer, Access::Read);
            self.lookups(&*ours, &*theirs, peer, &names);
            self.hops(&*ours, &*theirs, peer, &names);
            if self.wants("scan") {
                assert_eq!(ours.scan(), theirs.scan(), "the scans disagree");
                self.time_each("scan", peer, race(|| ours.scan(), || theirs.scan()), self.graph.len().into());
            }
        }
    }

    fn opens(&mut self, names: &[String]) {
        for peer in 1..self.files.len() {
            if self.wants("open") {
                let side = |side: usize| {
                    let contest = &*self;
                    in_steps(names.len(), 1, move |range| {
                        contest.open(side, Access::Read).look_up(&names[range])
                    })
                };
                let times = race(side(0), side(peer));
                self.row("open", peer, Unit::Seconds, times);
            }
        }
    }

    /// Comparing the answers also faults in the pages of both mappings.
    fn lookups(&mut self, ours: &dyn Database, theirs: &dyn Database, peer: usize, names: &[String]) {
        if self.wants("lookup") {
            assert_eq!(ours.look_up(names), theirs.look_up(names), "the lookups disagree");
            let [ours, theirs] =
                [ours, theirs].map(|side| in_steps(names.len(), STEP, |range| side.look_up(&names[range])));
            self.time_each("lookup", peer, race(ours, theirs), STEP as f64);
        }
    }

    fn hops(&mut self, ours: &dyn Database, theirs: &dyn Database, peer: usize, names: &[String]) {
        if self.wants("hop") {
            let (mut ours, mut theirs) = (ours.walker(names), theirs.walker(names));
            let (sum, visits) = ours(0..names.len());
            assert_eq!((sum, visits), theirs(0..names.len()), "the walks disagree");
            let times = race(in_steps(names.len(), STEP, ours), in_steps(names.len(), STEP, theirs));
            self.time_each("hop", peer, times, (visits * STEP) as f64 / names.len() as f64);
        }
    }

    fn time_each(&mut self, metric: &str, peer: usize, (ours, theirs): (f64, f64), count: f64) {
        self.row(metric, peer, Unit::Seconds, (ours / count, theirs / count));
    }
}
