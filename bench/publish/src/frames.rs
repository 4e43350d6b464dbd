//! Draws the distribution of a game's frame times: a line for each side, through the time at each percentile.

use svg::node::element::{Line, Polyline, Rectangle};
use svg::{Document, Node};
use zonal_bench::{Row, Series, Unit};

use crate::chart::label;
use crate::{Result, rows_of};

const LEFT: f64 = 70.0;
const RIGHT: f64 = 600.0;
const TOP: f64 = 44.0;
const BOTTOM: f64 = 340.0;
/// Ours comes first.
const COLOURS: [&str; 5] = ["#0b5cad", "#666666", "#b3541e", "#8a4fa3", "#3c8d8a"];
/// The time between two frames at 60 a second.
const BUDGET: f64 = 1.0 / 60.0;

/// A side's name, and its seconds at each percentile.
type Curve<'a> = (&'a str, Vec<f64>);

/// The powers of ten at the two ends of the axis of time.
struct Decades(i32, i32);

impl Decades {
    fn around(curves: &[Curve<'_>]) -> Decades {
        let powers = || curves.iter().flat_map(|(_, times)| times).chain([&BUDGET]).map(|time| time.log10());
        Decades(
            powers().fold(f64::MAX, f64::min).floor() as i32,
            powers().fold(f64::MIN, f64::max).ceil() as i32,
        )
    }

    fn y_of(&self, seconds: f64) -> f64 {
        (BOTTOM - (BOTTOM - TOP) * (seconds.log10() - f64::from(self.0)) / f64::from(self.1 - self.0)).round()
    }
}

fn level(y: f64, colour: &str) -> Line {
    Line::new().set("x1", LEFT).set("x2", RIGHT).set("y1", y).set("y2", y).set("stroke", colour)
}

/// Draws the rows of the metric `frame`, whose inputs are the percentiles.
pub fn draw(suite: &[Row]) -> Result<Document> {
    let rows = rows_of(suite, "frame")?;
    let beside = |peer: &str| -> Vec<&Row> { rows.iter().copied().filter(|row| row.peer == peer).collect() };
    let percentiles = beside(&rows[0].peer);
    let mut curves: Vec<Curve<'_>> = vec![("zonal", percentiles.iter().map(|row| row.ours).collect())];
    for Series { peer, .. } in Series::of(rows.iter().copied()) {
        curves.push((peer, beside(peer).iter().map(|row| row.theirs).collect()));
    }
    let decades = Decades::around(&curves);
    let x_of = |index: usize| (LEFT + (RIGHT - LEFT) * index as f64 / (percentiles.len() - 1) as f64).round();

    let mut chart = Document::new()
        .set("viewBox", (0, 0, 820, 392))
        .set("font-family", "sans-serif")
        .set("font-size", 13);
    chart.append(Rectangle::new().set("width", "100%").set("height", "100%").set("fill", "white"));
    chart.append(label("How long a frame takes, in a game of a million entities", 410.0, 22.0, "middle"));
    for seconds in (decades.0..=decades.1).map(|power| 10f64.powi(power)) {
        chart.append(level(decades.y_of(seconds), "#ddd"));
        chart.append(label(Unit::Seconds.show(seconds), LEFT - 8.0, decades.y_of(seconds) + 4.0, "end"));
    }
    chart.append(level(decades.y_of(BUDGET), "#333").set("stroke-dasharray", "4 4"));
    chart.append(label("60 frames a second", LEFT + 4.0, decades.y_of(BUDGET) - 6.0, "start"));
    for (index, row) in percentiles.iter().enumerate() {
        chart.append(label(&row.input, x_of(index), BOTTOM + 18.0, "middle"));
    }
    chart.append(label(
        "The share of frames that take no longer",
        (LEFT + RIGHT) / 2.0,
        BOTTOM + 40.0,
        "middle",
    ));

    // The names are listed in the order in which their lines end.
    let mut coloured: Vec<_> = curves.iter().zip(COLOURS.into_iter().cycle()).collect();
    coloured.sort_by(|((_, a), _), ((_, b), _)| b[b.len() - 1].total_cmp(&a[a.len() - 1]));
    let mut name_y = 0.0;
    for ((name, times), colour) in coloured {
        let points: Vec<_> =
            times.iter().enumerate().map(|(index, &time)| (x_of(index), decades.y_of(time))).collect();
        let line = Polyline::new().set("points", points).set("fill", "none").set("stroke", colour);
        chart.append(line.set("stroke-width", if *name == "zonal" { 3.5 } else { 1.5 }));
        let worst = times[times.len() - 1];
        name_y = f64::max(name_y + 16.0, decades.y_of(worst) + 4.0);
        chart.append(
            label(format!("{name}: {}", Unit::Seconds.show(worst)), RIGHT + 10.0, name_y, "start")
                .set("fill", colour),
        );
    }
    Ok(chart)
}
