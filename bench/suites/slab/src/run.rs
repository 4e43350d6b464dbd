//! One side running one workload, in a process of its own so that its peak memory is its own.

use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, fs};

use serde::{Deserialize, Serialize};
use zonal_slab::Collected;

use crate::workloads::{self, BinaryTrees, Churn, Game, GcBench, Graph};
use crate::{arena, boehm, boxed, slab};

/// Set in a child to its side, its setting and its workload, as JSON.
const JOB: &str = "BENCH_SLAB_JOB";

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Workload {
    BinaryTrees { depth: u32 },
    GcBench,
    Graph { nodes: usize, replacements: usize },
    Churn { entries: usize, replacements: usize },
    Game { entities: usize },
}

impl Workload {
    /// The same work on a tenth of the live data, for those whose operations keep their size.
    pub fn tenth(self) -> Option<Workload> {
        match self {
            Workload::Graph { nodes, replacements } => {
                Some(Workload::Graph { nodes: nodes / 10, replacements })
            }
            Workload::Churn { entries, replacements } => {
                Some(Workload::Churn { entries: entries / 10, replacements })
            }
            Workload::Game { entities } => Some(Workload::Game { entities: entities / 10 }),
            Workload::BinaryTrees { .. } | Workload::GcBench => None,
        }
    }
}

pub struct Input {
    pub name: &'static str,
    pub workload: Workload,
}

pub const INPUTS: [Input; 8] = [
    Input { name: "binary-trees 18", workload: Workload::BinaryTrees { depth: 18 } },
    Input { name: "GCBench", workload: Workload::GcBench },
    Input { name: "cyclic graph", workload: Workload::Graph { nodes: 1_000_000, replacements: 5_000_000 } },
    Input { name: "churn", workload: Workload::Churn { entries: 50_000, replacements: 5_000_000 } },
    Input { name: "game", workload: Workload::Game { entities: 100_000 } },
    Input { name: "large graph", workload: Workload::Graph { nodes: 5_000_000, replacements: 10_000_000 } },
    Input { name: "large table", workload: Workload::Churn { entries: 500_000, replacements: 3_000_000 } },
    Input { name: "large game", workload: Workload::Game { entities: 1_000_000 } },
];

/// The shares of a game's frames, in percent, for which the longest time is reported.
pub const PERCENTILES: [f64; 9] = [50.0, 75.0, 90.0, 97.0, 99.0, 99.7, 99.9, 99.97, 100.0];

#[derive(Serialize, Deserialize)]
pub struct Measurement {
    pub checksum: u64,
    pub seconds: f64,
    pub longest_pause: f64,
    pub peak_bytes: f64,
    /// For a game, the seconds that a frame takes at each of the `PERCENTILES`.
    pub frames: Option<[f64; PERCENTILES.len()]>,
}

/// Runs the side of this name in a child, with the setting of that number.
pub fn measure(side: &str, setting: usize, workload: Workload) -> Measurement {
    let mut command = Command::new(env::current_exe().unwrap());
    if matches!(side, "zonal" | "stop-the-world" | "boehm") {
        // These keep only a few tables in mimalloc, which would round them up to 4 to 8 MiB of huge pages.
        command.env("MIMALLOC_ARENA_EAGER_COMMIT", "0");
    }
    let output =
        command.env(JOB, serde_json::to_string(&(side, setting, workload)).unwrap()).output().unwrap();
    assert!(output.status.success(), "{side} failed: {}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

/// If this process is a child, does its job and returns true.
pub fn serve() -> bool {
    let Ok(job) = env::var(JOB) else { return false };
    let (name, setting, workload): (&str, usize, Workload) = serde_json::from_str(&job).unwrap();
    let start = Instant::now();
    // The clock stops before a side is dropped: Boehm's heap never is.
    let report = |(checksum, frames): (u64, Vec<Duration>), pause: Duration| {
        let (seconds, longest_pause) = (start.elapsed().as_secs_f64(), pause.as_secs_f64());
        let (peak_bytes, frames) = (peak_kib() as f64 * 1024.0, percentiles(frames));
        let measurement = Measurement { checksum, seconds, longest_pause, peak_bytes, frames };
        println!("{}", serde_json::to_string(&measurement).unwrap());
    };
    match name {
        "zonal" | "stop-the-world" => {
            let mut side = slab::Side::new();
            if name == "stop-the-world" {
                side.0.set_incremental(false);
            }
            report(run_any(&mut side, workload), side.longest_pause());
        }
        "boehm" => {
            let mut side = boehm::Side::new(setting == 1);
            report(run_any(&mut side, workload), side.longest_pause());
        }
        "Box" => report((run_acyclic(&mut boxed::Side::default(), workload), Vec::new()), Duration::ZERO),
        _ => {
            let pacings: &[_] = if name == "gc-arena" { &arena::PACINGS } else { &arena::SLOW_PACINGS };
            let mut side = arena::Side::new(pacings[setting]);
            report(run_any(&mut side, workload), side.longest_pause);
        }
    }
    true
}

fn percentiles(mut times: Vec<Duration>) -> Option<[f64; PERCENTILES.len()]> {
    times.sort();
    let last = times.len().checked_sub(1)? as f64;
    Some(PERCENTILES.map(|percent| times[(last * percent / 100.0) as usize].as_secs_f64()))
}

/// Returns the checksum, and the time of each frame if there are frames.
fn run_any(
    side: &mut (impl BinaryTrees + GcBench + Churn + Graph + Game),
    workload: Workload,
) -> (u64, Vec<Duration>) {
    let mut frames = Vec::new();
    let checksum = match workload {
        Workload::Graph { nodes, replacements } => workloads::graph(side, nodes, replacements),
        Workload::Game { entities } => workloads::game(side, entities, &mut frames),
        _ => run_acyclic(side, workload),
    };
    (checksum, frames)
}

fn run_acyclic(side: &mut (impl BinaryTrees + GcBench + Churn), workload: Workload) -> u64 {
    match workload {
        Workload::BinaryTrees { depth } => workloads::binary_trees(side, depth),
        Workload::GcBench => workloads::gcbench(side),
        Workload::Churn { entries, replacements } => workloads::churn(side, entries, replacements),
        Workload::Graph { .. } | Workload::Game { .. } => panic!("this side cannot hold a cycle"),
    }
}

/// The most memory that this process has had resident, as Linux counts it.
fn peak_kib() -> u64 {
    let status = fs::read_to_string("/proc/self/status").expect("this suite needs Linux");
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    line.trim_end_matches("kB").trim().parse().unwrap()
}
