//! What `#[zoned]` and `#[derive(Mirror)]` add to the compile time of 200 types, beside rkyv's three derives.
//!
//! Four crates declare the same types: with no attribute, with each of zonal's and with rkyv's. Their dependencies are
//! built first; then each is compiled again from nothing, in turn, and the plain crate's time is taken off the others.

use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use zonal_bench::{Report, Unit};

const TYPES: usize = 200;
const ROUNDS: usize = 2;

/// A crate's name and dependency, what stands before its types and before each, and a function that uses them all.
const SIDES: [[&str; 5]; 4] = [
    ["plain", "", "", "", "pub fn round_trip(root: T0) -> T0 { root }"],
    [
        "zoned",
        concat!("zonal.path = '", env!("CARGO_MANIFEST_DIR"), "/../../../crates/zonal'"),
        "use zonal::{String, Vec};",
        "#[zonal::zoned]",
        "pub fn round_trip(root: &zonal::Zone<T0>) -> zonal::Zone<T0> { zonal::Zone::from_bytes(&root.to_bytes()).unwrap() }",
    ],
    [
        "mirrored",
        concat!("zonal.path = '", env!("CARGO_MANIFEST_DIR"), "/../../../crates/zonal'"),
        "",
        "#[derive(zonal::Mirror)]",
        "pub fn round_trip(root: &T0) -> T0 { zonal::from_bytes(&zonal::to_bytes(root).unwrap()).unwrap() }",
    ],
    [
        "archived",
        "rkyv = '0.8'",
        "use rkyv::rancor::Failure as Error;",
        "#[derive(rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]",
        "pub fn round_trip(root: &T0) -> T0 { rkyv::from_bytes::<T0, Error>(&rkyv::to_bytes::<Error>(root).unwrap()).unwrap() }",
    ],
];

/// Structs of six fields and, for every fifth type, an enum. Each holds up to two others, so the first reaches all.
fn types(attribute: &str) -> String {
    let mut source = String::new();
    for index in 0..TYPES {
        let [left, right] = [1, 2]
            .map(|step| 2 * index + step)
            .map(|child| if child < TYPES { format!("T{child}") } else { "u16".into() });
        let _ = match index % 5 {
            4 => writeln!(
                source,
                "{attribute} pub enum T{index} {{ None, Text(String), Left(Vec<{left}>), Both {{ id: u32, right: {right} }} }}"
            ),
            _ => writeln!(
                source,
                "{attribute} pub struct T{index} {{ pub id: u64, pub name: String, pub note: Option<String>, pub left: Vec<{left}>, pub right: {right}, pub done: bool }}"
            ),
        };
    }
    source
}

/// The seconds that `cargo` takes for one crate, after its source is written anew.
fn time_cargo(folder: &Path, command: &[&str], name: &str, source: &str) -> f64 {
    fs::write(folder.join(name).join("src/lib.rs"), source).unwrap();
    let start = Instant::now();
    let mut cargo = Command::new(env!("CARGO"));
    cargo
        .args(command)
        .args(["--quiet", "--package", name, "--target-dir", "target"])
        .env("CARGO_INCREMENTAL", "0");
    assert!(cargo.current_dir(folder).status().unwrap().success(), "{name} does not compile");
    start.elapsed().as_secs_f64()
}

fn build_dependencies(folder: &Path, command: &[&str]) {
    for [name, ..] in SIDES {
        time_cargo(folder, command, name, "");
    }
}

fn compile(
    folder: &Path,
    command: &[&str],
    [name, _, prelude, attribute, user]: [&str; 5],
    is_used: bool,
) -> f64 {
    let (types, user) = (types(attribute), if is_used { user } else { "" });
    time_cargo(folder, command, name, &format!("#![allow(unused_imports)]\n{prelude}\n{types}{user}\n"))
}

fn main() {
    let mut report = Report::from_arguments();
    let folder = std::env::current_exe().unwrap().with_file_name("compiled-crates");
    for [name, dependency, ..] in SIDES {
        fs::create_dir_all(folder.join(name).join("src")).unwrap();
        fs::write(folder.join(name).join("src/lib.rs"), "").unwrap();
        let manifest =
            format!("[package]\nname = '{name}'\nedition = '2024'\n[dependencies]\n{dependency}\n");
        fs::write(folder.join(name).join("Cargo.toml"), manifest).unwrap();
    }
    fs::write(
        folder.join("Cargo.toml"),
        "[workspace]\nresolver = '3'\nmembers = ['plain', 'zoned', 'mirrored', 'archived']\n",
    )
    .unwrap();

    let rows: [(&str, &str, &[&str], bool); 4] = [
        ("compile", "200 types, check", &["check"], false),
        ("compile", "200 types, debug", &["build"], false),
        ("compile-used", "200 types, debug", &["build"], true),
        ("compile-used", "200 types, release", &["build", "--release"], true),
    ];
    for (metric, input, command, is_used) in rows {
        let mirror_metric = format!("{metric}-mirror");
        if report.wants(metric, input) || report.wants(&mirror_metric, input) {
            build_dependencies(&folder, command);
            let rounds = (0..ROUNDS).map(|_| SIDES.map(|side| compile(&folder, command, side, is_used)));
            let [plain, zoned, mirrored, theirs] =
                rounds.reduce(|a, b| [0, 1, 2, 3].map(|side| a[side].min(b[side]))).unwrap();
            report.row(metric, input, "rkyv", Unit::Seconds, (zoned - plain, theirs - plain));
            report.row(&mirror_metric, input, "rkyv", Unit::Seconds, (mirrored - plain, theirs - plain));
        }
    }
    report.finish();
}
