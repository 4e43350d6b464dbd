//! Draws the README's chart. A bar is a geometric mean, and a dot is one row.

use svg::node::element::{Circle, Line, Rectangle, Text};
use svg::{Document, Node};
use zonal_bench::{Row, Series};

use crate::{Result, Suites, rows_of, show_ratio};

/// A suite, a metric, and what to call them.
const BARS: &[[&str; 3]] = &[
    ["file", "lookup", "ZoneFile: look up"],
    ["file", "hop", "follow edges"],
    ["file", "scan", "scan"],
    ["file", "open", "open unchecked"],
    ["file", "commit", "commit one change"],
    ["file", "batch", "commit 1,000"],
    ["file", "run", "open, commit, close"],
    ["mirror", "serialize", "Mirror: serialize"],
    ["mirror", "validate", "validate"],
    ["mirror", "deserialize", "deserialize"],
    ["zones", "build", "Zones: write std's types"],
    ["zones", "image", "write a zone"],
    ["zones", "validate", "validate"],
    ["zones", "edit", "open, edit, write"],
    ["zones", "read", "read"],
    ["zones", "size", "size"],
    ["zones", "bulk", "copy arrays in and out"],
    ["slab", "time", "Slab zone: time"],
    ["slab", "memory", "memory"],
    ["writ", "load", "Writ: load JSON"],
    ["writ", "memory", "memory"],
    ["writ", "print", "print JSON"],
    ["writ", "open", "check and look up"],
    ["writ", "lookup", "look up"],
];

const ROW: f64 = 24.0;
const GRID: [f64; 9] = [0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 64.0];

/// The suites that the chart needs.
pub fn suites() -> impl Iterator<Item = &'static str> {
    BARS.iter().map(|[suite, ..]| *suite)
}

/// Of the peers that ran all of a metric's inputs, the one beside which zonal does worst.
fn strongest_peer(rows: Vec<&Row>) -> Series<'_> {
    let rank = |a: &Series<'_>, b: &Series<'_>| {
        b.ratios.len().cmp(&a.ratios.len()).then(a.mean().total_cmp(&b.mean()))
    };
    Series::of(rows).into_iter().min_by(rank).expect("a metric has rows")
}

/// Each doubling of the ratio is as wide.
fn x_of(ratio: f64) -> f64 {
    394.0 + 60.0 * ratio.clamp(GRID[0], GRID[GRID.len() - 1]).log2()
}

pub fn label(text: impl Into<String>, x: f64, y: f64, anchor: &str) -> Text {
    Text::new(text).set("x", x.round()).set("y", y).set("text-anchor", anchor)
}

pub fn draw(suites: &Suites) -> Result<Document> {
    let bottom = 36.0 + ROW * BARS.len() as f64;
    let mut chart = Document::new()
        .set("viewBox", (-50, 0, 870, bottom + 30.0))
        .set("font-family", "sans-serif")
        .set("font-size", 13);
    chart.append(
        Rectangle::new().set("x", -50).set("width", "100%").set("height", "100%").set("fill", "white"),
    );
    chart.append(label(
        "Times better than the best peer: the geometric mean, and a dot for each input",
        410.0,
        20.0,
        "middle",
    ));
    for ratio in GRID {
        let (x, colour) = (x_of(ratio), if ratio == 1.0 { "#333" } else { "#ddd" });
        chart.append(
            Line::new().set("x1", x).set("x2", x).set("y1", 32).set("y2", bottom).set("stroke", colour),
        );
        chart.append(label(format!("{ratio}×"), x, bottom + 18.0, "middle"));
    }
    for (index, &[suite, metric, name]) in BARS.iter().enumerate() {
        let series = strongest_peer(rows_of(&suites[suite], metric)?);
        let (mean, y) = (series.mean(), 46.0 + ROW * index as f64);
        let bar = Rectangle::new()
            .set("x", x_of(mean.min(1.0)).round())
            .set("width", (x_of(mean) - x_of(1.0)).abs().round());
        chart.append(
            bar.set("y", y - 8.0)
                .set("height", 16)
                .set("fill", if mean < 1.0 { "#f0b48c" } else { "#9cc5e8" }),
        );
        for &ratio in &series.ratios {
            chart.append(
                Circle::new().set("cx", x_of(ratio).round()).set("cy", y).set("r", 2).set("fill", "#244a6b"),
            );
        }
        chart.append(label(format!("{name}, beside {}", series.peer), 260.0, y + 4.0, "end"));
        chart.append(
            label(format!("{}×", show_ratio(mean)), 810.0, y + 4.0, "end").set("font-weight", "bold"),
        );
    }
    Ok(chart)
}
