//! One side running one workload, in a process of its own so that its peak memory is its own.

use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, fs};

use crate::workloads::{self, BinaryTrees, Churn, GcBench, Graph};
use crate::{arena, boehm, boxed, slab};

/// Set in a child to "SIDE/SETTING/INPUT".
const JOB: &str = "BENCH_SLAB_JOB";

#[derive(Clone, Copy)]
pub enum Workload {
    BinaryTrees { depth: u32 },
    GcBench,
    Graph { nodes: usize, replacements: usize },
    Churn { entries: usize, replacements: usize },
}

pub struct Input {
    pub name: &'static str,
    pub workload: Workload,
}

pub const INPUTS: [Input; 6] = [
    Input { name: "binary-trees 18", workload: Workload::BinaryTrees { depth: 18 } },
    Input { name: "GCBench", workload: Workload::GcBench },
    Input { name: "cyclic graph", workload: Workload::Graph { nodes: 1_000_000, replacements: 5_000_000 } },
    Input { name: "churn", workload: Workload::Churn { entries: 50_000, replacements: 5_000_000 } },
    Input { name: "large graph", workload: Workload::Graph { nodes: 5_000_000, replacements: 10_000_000 } },
    Input { name: "large table", workload: Workload::Churn { entries: 500_000, replacements: 3_000_000 } },
];

#[derive(Clone, Copy)]
pub struct Measurement {
    pub checksum: u64,
    pub seconds: f64,
    pub longest_pause: f64,
    pub peak_bytes: f64,
}

/// Runs `side` ("zonal", "boehm", "gc-arena" or "Box") in a child, with the setting of that number.
pub fn measure(side: &str, setting: usize, input: &Input) -> Measurement {
    let mut command = Command::new(env::current_exe().unwrap());
    if matches!(side, "zonal" | "boehm") {
        // These keep only a few tables in mimalloc, which would round them up to 4 to 8 MiB of huge pages.
        command.env("MIMALLOC_ARENA_EAGER_COMMIT", "0");
    }
    let output = command.env(JOB, format!("{side}/{setting}/{}", input.name)).output().unwrap();
    assert!(output.status.success(), "{side} failed: {}", String::from_utf8_lossy(&output.stderr));
    let text = String::from_utf8(output.stdout).unwrap();
    let numbers: Vec<u64> = text.split_whitespace().map(|number| number.parse().unwrap()).collect();
    let [seconds, longest_pause] = [numbers[1], numbers[2]].map(|micros| micros as f64 / 1e6);
    Measurement { checksum: numbers[0], seconds, longest_pause, peak_bytes: numbers[3] as f64 * 1024.0 }
}

/// If this process is a child, does its job and returns true.
pub fn serve() -> bool {
    let Ok(job) = env::var(JOB) else { return false };
    let [side, setting, name] = job.split('/').collect::<Vec<_>>().try_into().unwrap();
    let setting: usize = setting.parse().unwrap();
    let workload = INPUTS.iter().find(|input| input.name == name).unwrap().workload;
    let start = Instant::now();
    // The clock stops before a side is dropped: Boehm's heap never is.
    let report = |checksum: u64, pause: Duration| {
        println!("{checksum} {} {} {}", start.elapsed().as_micros(), pause.as_micros(), peak_kib());
    };
    match side {
        "zonal" => {
            let mut side = slab::Side::new();
            report(run_any(&mut side, workload), side.longest_pause());
        }
        "boehm" => {
            let mut side = boehm::Side::new(setting == 1);
            report(run_any(&mut side, workload), side.longest_pause());
        }
        "Box" => report(run_acyclic(&mut boxed::Side::default(), workload), Duration::ZERO),
        _ => {
            let mut side = arena::Side::new(arena::PACINGS[setting]);
            report(run_any(&mut side, workload), side.longest_pause);
        }
    }
    true
}

fn run_any(side: &mut (impl BinaryTrees + GcBench + Churn + Graph), workload: Workload) -> u64 {
    match workload {
        Workload::Graph { nodes, replacements } => workloads::graph(side, nodes, replacements),
        _ => run_acyclic(side, workload),
    }
}

fn run_acyclic(side: &mut (impl BinaryTrees + GcBench + Churn), workload: Workload) -> u64 {
    match workload {
        Workload::BinaryTrees { depth } => workloads::binary_trees(side, depth),
        Workload::GcBench => workloads::gcbench(side),
        Workload::Churn { entries, replacements } => workloads::churn(side, entries, replacements),
        Workload::Graph { .. } => panic!("this side cannot hold a cycle"),
    }
}

/// The most memory that this process has had resident, as Linux counts it.
fn peak_kib() -> u64 {
    let status = fs::read_to_string("/proc/self/status").expect("this suite needs Linux");
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    line.trim_end_matches("kB").trim().parse().unwrap()
}
