//! The races of commits. Every side makes the same changes, and a time is the mean of all of them, so that it has its
//! share of checkpoints. The sides take short turns, so that all meet the same disk.

use std::path::PathBuf;
use std::time::Instant;

use zonal_bench::Unit;

use crate::graph::{Change, Changes};
use crate::side::{Access, Database};
use crate::{Contest, counters};

const COMMITS: usize = 3_000;
const BATCHES: usize = 40;
const RUNS: usize = 600;
const TURNS: usize = 10;

/// What one side's commits cost.
#[derive(Clone, Copy, Default)]
struct Cost {
    seconds: f64,
    slowest: f64,
    bytes: f64,
}

/// Has the side of each file make all the commits.
fn take_turns(
    files: &[PathBuf],
    commits: &[Vec<Change<'_>>],
    mut commit: impl FnMut(usize, &[Change<'_>]),
) -> Vec<Cost> {
    let (mut costs, count) = (vec![Cost::default(); files.len()], commits.len() as f64);
    for turn in commits.chunks(commits.len() / TURNS) {
        for (side, cost) in costs.iter_mut().enumerate() {
            let written = || counters::bytes_written(&files[side]).unwrap_or(0.0);
            let before = written();
            for changes in turn {
                let start = Instant::now();
                commit(side, changes);
                let seconds = start.elapsed().as_secs_f64();
                cost.seconds += seconds / count;
                cost.slowest = cost.slowest.max(seconds);
            }
            cost.bytes += (written() - before) / count;
        }
    }
    costs
}

impl Contest<'_> {
    pub fn writes(&mut self, changes: &mut Changes<'_, '_>) {
        if self.wants("commit") {
            self.in_open_files("commit", &(0..COMMITS).map(|_| vec![changes.upgrade()]).collect::<Vec<_>>());
        }
        if self.wants("batch") {
            self.in_open_files("batch", &(0..BATCHES).map(|_| changes.batch(1_000)).collect::<Vec<_>>());
        }
        if self.wants("run") {
            let commits: Vec<_> = (0..RUNS).map(|_| vec![changes.upgrade()]).collect();
            let run = |side: usize, changes: &[Change<'_>]| self.open(side, Access::Write).commit(changes);
            let costs = take_turns(&self.files, &commits, run);
            self.publish("run", &costs, &commits);
        }
    }

    fn in_open_files(&mut self, metric: &str, commits: &[Vec<Change<'_>>]) {
        let mut open: Vec<Box<dyn Database>> =
            (0..self.files.len()).map(|side| self.open(side, Access::Write)).collect();
        let costs = take_turns(&self.files, commits, |side, changes| open[side].commit(changes));
        drop(open);
        self.publish(metric, &costs, commits);
    }

    fn publish(&mut self, metric: &str, costs: &[Cost], commits: &[Vec<Change<'_>>]) {
        let names: Vec<String> = commits.iter().flatten().map(|change| change.name().into()).collect();
        let digest = |database: Box<dyn Database>| (database.scan(), database.look_up(&names));
        let expected = digest(self.open(0, Access::Read));
        for (peer, (ours, theirs)) in (1..).zip(costs[1..].iter().map(|theirs| (costs[0], theirs))) {
            assert_eq!(
                digest(self.open(peer, Access::Read)),
                expected,
                "the files disagree after `{metric}`"
            );
            self.row(metric, peer, Unit::Seconds, (ours.seconds, theirs.seconds));
            self.row(&format!("{metric}-slowest"), peer, Unit::Seconds, (ours.slowest, theirs.slowest));
            if ours.bytes > 0.0 {
                self.row(&format!("{metric}-written"), peer, Unit::Bytes, (ours.bytes, theirs.bytes));
            }
        }
    }
}
