//! The slab zone beside gc-arena, Boehm's collector (Debian's libgc-dev) and `Box`.

mod arena;
mod boehm;
mod boxed;
mod images;
mod run;
mod slab;
mod workloads;

use run::{INPUTS, Input, Measurement, PERCENTILES, Workload, measure};
use zonal_bench::{Report, Unit, median};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Where a measurement has one of its figures.
type Figure = fn(&Measurement) -> f64;

const TIME: Figure = |run| run.seconds;
const PAUSE: Figure = |run| run.longest_pause;
const METRICS: [(&str, Unit, Figure); 3] = [
    ("time", Unit::Seconds, TIME),
    ("memory", Unit::Bytes, |run| run.peak_bytes),
    ("pause", Unit::Seconds, PAUSE),
];
const ROUNDS: usize = 3;
/// The input whose frames are reported.
const CHARTED: &str = "large game";

fn main() {
    if run::serve() {
        return;
    }
    let mut report = Report::from_arguments();
    for input in &INPUTS {
        let wants_frames =
            input.name == CHARTED && PERCENTILES.iter().any(|&at| report.wants("frame", &share(at)));
        if wants_frames || METRICS.iter().any(|(metric, ..)| report.wants(metric, input.name)) {
            compare(&mut report, input);
        }
        compare_with_a_tenth(&mut report, input);
    }
    images::run(&mut report);
    report.finish();
}

/// One side's runs of one workload.
struct Side {
    name: &'static str,
    /// The runs with each of its settings.
    runs: Vec<Vec<Measurement>>,
    /// The setting that is run again: the one whose first run was best at the side's purpose.
    favourite: usize,
}

impl Side {
    /// Runs each setting once.
    fn try_settings(name: &'static str, settings: usize, workload: Workload) -> Side {
        let runs: Vec<_> = (0..settings).map(|setting| vec![measure(name, setting, workload)]).collect();
        let purpose = if name == "gc-arena-paced" { PAUSE } else { TIME };
        let favourite = (0..settings).min_by(|&a, &b| purpose(&runs[a][0]).total_cmp(&purpose(&runs[b][0])));
        Side { name, runs, favourite: favourite.unwrap() }
    }

    fn repeat_favourite(&mut self, workload: Workload) {
        self.runs[self.favourite].push(measure(self.name, self.favourite, workload));
    }

    /// The median with the setting that is best for this figure.
    fn best(&self, figure: Figure) -> f64 {
        let median = |runs: &Vec<Measurement>| median(runs.iter().map(figure).collect());
        self.runs.iter().map(median).fold(f64::INFINITY, f64::min)
    }

    /// The median of the favourite setting's frame times at the percentile of this index.
    fn frame(&self, index: usize) -> f64 {
        median(self.runs[self.favourite].iter().map(|run| run.frames.unwrap()[index]).collect())
    }
}

/// Each side that can run the workload, with the count of its settings. Ours is the first.
fn sides_of(workload: Workload) -> Vec<(&'static str, usize)> {
    // Here Boehm may free at once or not, and gc-arena has nothing to collect.
    if let Workload::Churn { .. } = workload {
        return vec![("zonal", 1), ("boehm", 2), ("gc-arena", 1), ("Box", 1)];
    }
    let arenas = [("gc-arena", arena::PACINGS.len()), ("gc-arena-paced", arena::SLOW_PACINGS.len())];
    let can_box = matches!(workload, Workload::BinaryTrees { .. } | Workload::GcBench);
    [("zonal", 1), ("boehm", 1)].into_iter().chain(arenas).chain(can_box.then_some(("Box", 1))).collect()
}

fn compare(report: &mut Report, &Input { name, workload }: &Input) {
    let all = sides_of(workload).into_iter().chain((name == CHARTED).then_some(("stop-the-world", 1)));
    let mut sides: Vec<Side> = all.map(|(side, count)| Side::try_settings(side, count, workload)).collect();
    for _ in 1..ROUNDS {
        sides.iter_mut().for_each(|side| side.repeat_favourite(workload));
    }
    let (ours, peers) = sides.split_first().unwrap();
    let mut runs = sides.iter().flat_map(|side| side.runs.iter().flatten());
    assert!(runs.all(|run| run.checksum == ours.runs[0][0].checksum), "the answers differ on {name}");

    for (metric, unit, figure) in METRICS {
        // A side that never pauses has no ratio.
        for peer in peers.iter().filter(|peer| peer.name != "stop-the-world" && peer.best(figure) > 0.0) {
            report.row(metric, name, peer.name, unit, (ours.best(figure), peer.best(figure)));
        }
    }
    if name == CHARTED {
        for (index, percent) in PERCENTILES.into_iter().enumerate() {
            for peer in peers {
                report.row(
                    "frame",
                    &share(percent),
                    peer.name,
                    Unit::Seconds,
                    (ours.frame(index), peer.frame(index)),
                );
            }
        }
    }
}

fn share(percent: f64) -> String {
    format!("{percent}%")
}

/// Our longest pause on a large input, beside our own with a tenth of its live data.
fn compare_with_a_tenth(report: &mut Report, &Input { name, workload }: &Input) {
    if let Some(tenth) = workload.tenth()
        && name.starts_with("large")
        && report.wants("growth", name)
    {
        let pause = |workload: Workload| measure("zonal", 0, workload).longest_pause;
        let (large, small) = (0..ROUNDS).map(|_| (pause(workload), pause(tenth))).unzip();
        report.row("growth", name, "a tenth", Unit::Seconds, (median(large), median(small)));
    }
}
