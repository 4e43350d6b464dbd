//! Relocatable zones beside rkyv, bitcode, bumpalo and std's containers, all on mimalloc.

mod allocation;
mod bulk;
mod containers;
mod data;
mod images;

use zonal_bench::{Report, debian};

use crate::data::{game, graph, logs, records};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const SIZES: [(&str, usize); 3] = [("20 KB", 20_000), ("1 MB", 1_000_000), ("25 MB", 25_000_000)];

fn main() {
    let mut report = Report::from_arguments();
    let list = debian::list();
    let packages = debian::parse(&list);
    for (label, bytes) in SIZES {
        let some = |each: usize| &packages[..(bytes / each).min(packages.len())];

        images::run(&mut report, &format!("packages {label}"), || {
            records::Records::new(some(records::BYTES_EACH))
        });
        images::run(&mut report, &format!("graph {label}"), || graph::Graph::new(some(graph::BYTES_EACH)));
        images::run(&mut report, &format!("logs {label}"), || logs::Logs::new(bytes / logs::BYTES_EACH));
        images::run(&mut report, &format!("game {label}"), || game::Game::new(bytes / game::BYTES_EACH));
    }
    bulk::run(&mut report);
    allocation::run(&mut report);
    containers::run(&mut report, &packages);
    report.finish();
}
