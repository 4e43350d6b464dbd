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

const METRICS: [&str; 3] = ["time", "memory", "pause"];
const ROUNDS: usize = 3;

fn main() {
    if run::serve() {
        return;
    }
    let mut report = Report::from_arguments();
    for input in &INPUTS {
        if METRICS.iter().any(|metric| report.wants(&format!("{metric}{}", input.suffix), input.name)) {
            compare(&mut report, input);
        }
    }
    images::run(&mut report);
    report.finish();
}

/// gc-arena at the pacing that runs this input fastest.
fn fastest_arena(input: &Input) -> String {
    let pacings = (0..arena::PACINGS.len()).map(|pacing| format!("gc-arena {pacing}"));
    let timed = pacings.map(|side| (measure(&side, input).seconds, side));
    timed.min_by(|a, b| a.0.total_cmp(&b.0)).unwrap().1
}

fn compare(report: &mut Report, input: &Input) {
    // Trying every pacing on the large heaps would take minutes.
    let arena = input.suffix.is_empty().then(|| fastest_arena(input));
    let mut sides = vec!["zonal", "boehm"];
    sides.extend(arena.as_deref());
    if !matches!(input.workload, Workload::Graph { .. }) {
        sides.push("Box");
    }

    let rounds: Vec<Vec<Measurement>> =
        (0..ROUNDS).map(|_| sides.iter().map(|side| measure(side, input)).collect()).collect();
    let agree = rounds.iter().flatten().all(|run| run.checksum == rounds[0][0].checksum);
    assert!(agree, "the sides' answers differ on {}", input.name);

    let median = |side: usize, figure: fn(&Measurement) -> f64| {
        let mut figures: Vec<f64> = rounds.iter().map(|round| figure(&round[side])).collect();
        figures.sort_by(f64::total_cmp);
        figures[figures.len() / 2]
    };
    let figures: [fn(&Measurement) -> f64; 3] =
        [|run| run.seconds, |run| run.peak_bytes, |run| run.longest_pause];
    for ((metric, figure), unit) in
        METRICS.iter().zip(figures).zip([Unit::Seconds, Unit::Bytes, Unit::Seconds])
    {
        for (side, name) in sides.iter().enumerate().skip(1).filter(|&(side, _)| median(side, figure) > 0.0) {
            let peer = name.split(' ').next().unwrap();
            let metric = format!("{metric}{}", input.suffix);
            report.row(&metric, input.name, peer, unit, (median(0, figure), median(side, figure)));
        }
    }
}
