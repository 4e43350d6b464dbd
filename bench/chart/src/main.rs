//! Draws the README's chart from the `--json` output of the suites: `bench-chart FOLDER`, where the folder holds a
//! `SUITE.jsonl` for each. A bar is a geometric mean, and a dot is one row.

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs, io};

use serde_json::Value;
use svg::node::element::{Circle, Line, Rectangle, Text};
use svg::{Document, Node};

/// A suite, a metric, a peer, and what to call them.
const BARS: [[&str; 4]; 14] = [
    ["zones", "build", "rkyv", "Zones: build and write"],
    ["zones", "image", "rkyv", "write live data"],
    ["zones", "validate", "rkyv", "validate"],
    ["zones", "edit", "rkyv", "open, edit, write"],
    ["zones", "read", "rkyv", "read"],
    ["zones", "size", "rkyv", "size"],
    ["slab", "time", "gc-arena", "Slab zone: time"],
    ["slab", "time", "boehm", "time"],
    ["slab", "memory", "boehm", "memory"],
    ["writ", "load", "serde_json", "Writ: load JSON"],
    ["writ", "memory", "serde_json", "memory"],
    ["writ", "print", "serde_json", "print JSON"],
    ["writ", "edit", "sonic-rs", "open, edit, write"],
    ["writ", "lookup", "flexbuffers", "look up"],
];

const ROW: f64 = 24.0;

/// Each doubling of the ratio is as wide.
fn x_of(ratio: f64) -> f64 {
    340.0 + 68.0 * ratio.clamp(0.5, 64.0).log2()
}

fn label(text: impl Into<String>, x: f64, y: f64, anchor: &str) -> Text {
    Text::new(text).set("x", x.round()).set("y", y).set("text-anchor", anchor)
}

fn main() -> Result<(), Box<dyn Error>> {
    let folder = PathBuf::from(env::args_os().nth(1).ok_or("usage: bench-chart FOLDER > chart.svg")?);
    let bottom = 36.0 + ROW * BARS.len() as f64;
    let mut chart = Document::new()
        .set("viewBox", (0, 0, 820, bottom + 30.0))
        .set("font-family", "sans-serif")
        .set("font-size", 13);
    chart.append(Rectangle::new().set("width", "100%").set("height", "100%").set("fill", "white"));
    chart.append(label(
        "Times better than the peer: the geometric mean, and a dot for each input",
        410.0,
        20.0,
        "middle",
    ));
    for ratio in [0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 64.0] {
        let (x, colour) = (x_of(ratio), if ratio == 1.0 { "#333" } else { "#ddd" });
        chart.append(
            Line::new().set("x1", x).set("x2", x).set("y1", 32).set("y2", bottom).set("stroke", colour),
        );
        chart.append(label(format!("{ratio}×"), x, bottom + 18.0, "middle"));
    }
    for (index, [suite, metric, peer, name]) in BARS.into_iter().enumerate() {
        let text = fs::read_to_string(folder.join(suite).with_extension("jsonl"))?;
        let rows: Vec<Value> = text.lines().map(serde_json::from_str).collect::<Result<_, _>>()?;
        let rows = rows.iter().filter(|row| row["metric"] == metric && row["peer"] == peer);
        let ratios: Vec<f64> = rows.filter_map(|row| row["ratio"].as_f64()).collect();
        if ratios.is_empty() {
            return Err(format!("{suite} has no row of {metric} beside {peer}").into());
        }
        let (mean, y) = (zonal_bench::geometric_mean(&ratios), 46.0 + ROW * index as f64);
        let bar = Rectangle::new()
            .set("x", x_of(mean.min(1.0)).round())
            .set("width", (x_of(mean) - x_of(1.0)).abs().round());
        chart.append(
            bar.set("y", y - 8.0)
                .set("height", 16)
                .set("fill", if mean < 1.0 { "#f0b48c" } else { "#9cc5e8" }),
        );
        for ratio in ratios {
            chart.append(
                Circle::new().set("cx", x_of(ratio).round()).set("cy", y).set("r", 2).set("fill", "#244a6b"),
            );
        }
        chart.append(label(format!("{name}, beside {peer}"), 260.0, y + 4.0, "end"));
        chart.append(
            label(format!("{mean:.0$}×", if mean < 1.0 { 2 } else { 1 }), 810.0, y + 4.0, "end")
                .set("font-weight", "bold"),
        );
    }
    Ok(svg::write(io::stdout(), &chart)?)
}
