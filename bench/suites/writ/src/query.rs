//! `zonal query` on an image, beside jq and jaq on the text, as whole processes.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use serde_json::json;
use zonal_bench::Report;
use zonal_writ::Document;

const METRICS: [&str; 2] = ["query-one", "query-group"];

/// For each metric, a filter on browser-compat. Its records are the web's features, which lie at any depth.
/// Some have no status, and jaq 2 refuses a key of null.
const ON_COMPAT: [&str; 2] = [
    ".css.properties.color.__compat.mdn_url",
    "[.. | objects | .__compat // empty | select((.status // {}).deprecated | not)]
     | group_by(.source_file) | map({file: .[0].source_file, features: length})",
];

const ON_ORDERS: [&str; 2] = [
    ".[50000].customer.name",
    r#"map(select(.status != "cancelled"))
     | group_by(.customer.country) | map({country: .[0].customer.country, cents: map(.cents) | add})"#,
];

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../target/command")
}

/// The command, built as `cargo install` builds it.
static ZONAL: LazyLock<PathBuf> = LazyLock::new(|| {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--release", "--manifest-path"]);
    cargo.arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../crates/zonal-cli/Cargo.toml"));
    assert!(cargo.arg("--target-dir").arg(folder()).status().unwrap().success(), "the command did not build");
    folder().join("release/zonal")
});

/// Runs the rows of one of the suite's inputs, if it is the one of 20 MB.
pub fn run_on(report: &mut Report, name: &str, text: &str) {
    if name == "browser-compat" {
        race(report, name, || text.into(), ON_COMPAT);
    }
}

pub fn run_on_orders(report: &mut Report) {
    race(report, "orders", orders, ON_ORDERS);
}

/// 20 MB of small records, where the filter's own work counts for most.
fn orders() -> String {
    let mut rng = fastrand::Rng::with_seed(1);
    let order = |id: u32| {
        let word =
            |rng: &mut fastrand::Rng, len: usize| (0..len).map(|_| rng.lowercase()).collect::<String>();
        let status = ["paid", "shipped", "returned", "cancelled"][rng.usize(..4)];
        json!({
            "id": id,
            "placed": format!("2024-{:02}-{:02}T{:02}:00:00Z", rng.u8(1..13), rng.u8(1..29), rng.u8(..24)),
            "status": status,
            "cents": rng.u32(..100_000),
            "customer": { "name": word(&mut rng, 12), "country": word(&mut rng, 1) },
            "items": (0..rng.u8(1..4)).map(|_| json!({ "sku": word(&mut rng, 8), "count": rng.u8(1..9) })).collect::<Vec<_>>(),
        })
    };
    serde_json::Value::from_iter((0..100_000).map(order)).to_string()
}

fn race(report: &mut Report, name: &str, text: impl FnOnce() -> String, filters: [&str; 2]) {
    if !METRICS.iter().any(|metric| report.wants(metric, name)) {
        return;
    }
    let (text, json, image) = (text(), folder().join("input.json"), folder().join("input.zone"));
    fs::create_dir_all(folder()).unwrap();
    fs::write(&json, &text).unwrap();
    Document::from_json(&text).unwrap().save(&image).unwrap();
    for peer in ["jq", "jaq"] {
        if Command::new(peer).arg("--version").output().is_err() {
            eprintln!("skipping {peer}: it is not on the PATH");
            continue;
        }
        for (metric, filter) in METRICS.into_iter().zip(filters) {
            let ours = || output_of(Command::new(&*ZONAL).args(["query", "-c"]).arg(&image).arg(filter));
            let theirs = || output_of(Command::new(peer).args(["-c", filter]).arg(&json));
            assert!(ours() == theirs(), "{peer} has another answer to {filter}");
            report.time(metric, name, peer, ours, theirs);
        }
    }
}

fn output_of(command: &mut Command) -> Vec<u8> {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}
