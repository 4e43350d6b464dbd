//! The slab zone beside gc-arena, Boehm's collector (Debian's libgc-dev) and `Box`.

mod arena;
mod boehm;
mod boxed;
mod images;
mod run;
mod slab;
mod workloads;

use run::{INPUTS, Input, Measurement, Workload, measure};
use zonal_bench::{Report, Unit};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// A metric's name, its unit, and where a measurement has it.
type Metric = (&'static str, Unit, fn(&Measurement) -> f64);

const METRICS: [Metric; 3] = [
    ("time", Unit::Seconds, |run| run.seconds),
    ("memory", Unit::Bytes, |run| run.peak_bytes),
    ("pause", Unit::Seconds, |run| run.longest_pause),
];
const ROUNDS: usize = 3;

fn main() {
    if run::serve() {
        return;
    }
    let mut report = Report::from_arguments();
    for input in &INPUTS {
        if METRICS.iter().any(|(metric, ..)| report.wants(metric, input.name)) {
            compare(&mut report, input);
        }
    }
    images::run(&mut report);
    report.finish();
}

/// One side's runs of one input.
struct Side {
    name: &'static str,
    /// The runs with each of its settings.
    runs: Vec<Vec<Measurement>>,
}

impl Side {
    /// Runs each setting once.
    fn try_settings(name: &'static str, settings: usize, input: &Input) -> Side {
        Side { name, runs: (0..settings).map(|setting| vec![measure(name, setting, input)]).collect() }
    }

    fn repeat_fastest(&mut self, input: &Input) {
        let by_time = |a: &usize, b: &usize| self.runs[*a][0].seconds.total_cmp(&self.runs[*b][0].seconds);
        let fastest = (0..self.runs.len()).min_by(by_time).unwrap();
        self.runs[fastest].push(measure(self.name, fastest, input));
    }

    /// The median with the setting that is best for this figure.
    fn best(&self, figure: fn(&Measurement) -> f64) -> f64 {
        let median = |runs: &Vec<Measurement>| zonal_bench::median(runs.iter().map(figure).collect());
        self.runs.iter().map(median).fold(f64::INFINITY, f64::min)
    }
}

fn compare(report: &mut Report, input: &Input) {
    let settings: &[(&str, usize)] = match input.workload {
        Workload::Graph { .. } => &[("zonal", 1), ("boehm", 1), ("gc-arena", arena::PACINGS.len())],
        // Here Boehm may free at once or not, and gc-arena has nothing to collect.
        Workload::Churn { .. } => &[("zonal", 1), ("boehm", 2), ("gc-arena", 1), ("Box", 1)],
        _ => &[("zonal", 1), ("boehm", 1), ("gc-arena", arena::PACINGS.len()), ("Box", 1)],
    };
    let mut sides: Vec<Side> =
        settings.iter().map(|&(name, count)| Side::try_settings(name, count, input)).collect();
    for _ in 1..ROUNDS {
        sides.iter_mut().for_each(|side| side.repeat_fastest(input));
    }
    let mut runs = sides.iter().flat_map(|side| side.runs.iter().flatten());
    assert!(
        runs.all(|run| run.checksum == sides[0].runs[0][0].checksum),
        "the answers differ on {}",
        input.name
    );

    for (metric, unit, figure) in METRICS {
        // A side that never pauses has no ratio.
        for peer in sides[1..].iter().filter(|peer| peer.best(figure) > 0.0) {
            report.row(metric, input.name, peer.name, unit, (sides[0].best(figure), peer.best(figure)));
        }
    }
}
