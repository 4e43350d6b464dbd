//! `#[derive(Mirror)]` beside rkyv and bitcode, from std's types to std's types, all on mimalloc.

mod data;
mod races;

use zonal_bench::{Report, debian};

use crate::data::{logs, mesh, packages, saves, seeded, updates};
use crate::races::Model;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const SIZES: [(&str, usize); 3] = [("20 KB", 20_000), ("1 MB", 1_000_000), ("25 MB", 25_000_000)];

fn main() {
    let mut report = Report::from_arguments();
    let list = debian::list();
    let all = debian::parse(&list);
    let first_packages = |count: usize| all.iter().take(count).map(packages::owned).collect::<Vec<_>>();
    for size in SIZES {
        run(&mut report, "logs", size, races::RECORDS, |count| seeded(count, logs::line));
        run(&mut report, "saves", size, races::RECORDS, |count| seeded(count, saves::save));
        run(&mut report, "updates", size, races::RECORDS, |count| seeded(count, updates::update));
        run(&mut report, "packages", size, races::RECORDS, first_packages);
    }
    for size in SIZES {
        run(&mut report, "mesh", size, races::BULK, |count| seeded(count, mesh::triangle));
    }
    report.finish();
}

/// Races on as many records as make an image of about that many `bytes`.
fn run<T: Model>(
    report: &mut Report,
    name: &str,
    (label, bytes): (&str, usize),
    metrics: races::Metrics,
    records: impl Fn(usize) -> T,
) {
    const SAMPLE: usize = 2000;

    let input = format!("{name} {label}");
    if metrics.all().any(|metric| report.wants(metric, &input)) {
        let sample = zonal::to_bytes(&records(SAMPLE)).unwrap().len();
        races::run(report, metrics, &input, &records(bytes * SAMPLE / sample));
    }
}
