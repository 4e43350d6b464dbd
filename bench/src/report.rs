//! Prints rows as they are measured, then each metric's geometric mean beside its target.

use std::path::PathBuf;

use clap::Parser;

use crate::race;

/// The options of every suite.
#[derive(Parser)]
pub struct Options {
    /// The folder that holds the JSON corpus
    #[arg(long, value_name = "DIR")]
    pub data: Option<PathBuf>,
    /// Print one JSON object a row instead of a table
    #[arg(long)]
    pub json: bool,
    /// Measure only the rows whose "METRIC INPUT" contains this text
    #[arg(long, value_name = "TEXT")]
    pub only: Option<String>,
}

/// What a row's two figures count. Less is better in each.
#[derive(Clone, Copy)]
pub enum Unit {
    Seconds,
    Bytes,
    Count,
}

impl Unit {
    fn show(self, value: f64) -> String {
        let (smallest, names) = match self {
            Unit::Seconds => (1e-9, ["ns", "µs", "ms", "s"]),
            Unit::Bytes => (1.0, ["B", "KB", "MB", "GB"]),
            Unit::Count => (1.0, ["", "k", "M", "G"]),
        };
        let step = (((value / smallest).log10() / 3.0) as i32).clamp(0, 3);
        format!("{:.2} {}", value / smallest / 1000f64.powi(step), names[step as usize])
    }
}

/// The mean that treats twice as good and half as good alike.
pub fn geometric_mean(ratios: &[f64]) -> f64 {
    (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp()
}

/// The ratios of one metric beside one peer.
struct Series {
    metric: String,
    peer: String,
    ratios: Vec<f64>,
}

/// A suite's results.
pub struct Report {
    pub options: Options,
    series: Vec<Series>,
}

impl Report {
    /// Reads the options from the command line.
    pub fn from_arguments() -> Report {
        Report { options: Options::parse(), series: Vec::new() }
    }

    /// Whether `--only` lets this row through.
    pub fn wants(&self, metric: &str, input: &str) -> bool {
        self.options.only.as_ref().is_none_or(|text| format!("{metric} {input}").contains(text))
    }

    /// Races two sides and records their times.
    pub fn time<A, B>(
        &mut self,
        metric: &str,
        input: &str,
        peer: &str,
        zonal_side: impl FnMut() -> A,
        peer_side: impl FnMut() -> B,
    ) {
        if self.wants(metric, input) {
            self.row(metric, input, peer, Unit::Seconds, race(zonal_side, peer_side));
        }
    }

    /// Records zonal's figure and the peer's, in that order.
    pub fn row(&mut self, metric: &str, input: &str, peer: &str, unit: Unit, (ours, theirs): (f64, f64)) {
        if !self.wants(metric, input) {
            return;
        }
        let ratio = theirs / ours;
        if self.options.json {
            println!(
                "{}",
                serde_json::json!({ "metric": metric, "input": input, "peer": peer, "ratio": ratio })
            );
        } else {
            if self.series.is_empty() {
                println!(
                    "{:<18} {:<28} {:>11} {:>11} {:>7}  peer",
                    "metric", "input", "zonal", "peer", "ratio"
                );
            }
            let (ours, theirs) = (unit.show(ours), unit.show(theirs));
            println!("{metric:<18} {input:<28} {ours:>11} {theirs:>11} {ratio:>7.2}  {peer}");
        }
        match self.series.iter_mut().find(|series| series.metric == metric && series.peer == peer) {
            Some(series) => series.ratios.push(ratio),
            None => {
                self.series.push(Series { metric: metric.into(), peer: peer.into(), ratios: vec![ratio] })
            }
        }
    }

    /// Prints the summary. A target is a metric, a peer and the geometric mean to reach.
    pub fn finish(self, targets: &[(&str, &str, f64)]) {
        if self.options.json {
            return;
        }
        println!("\n{:<18} {:<16} {:>9} {:>7} {:>7}", "metric", "peer", "geo. mean", "worst", "target");
        for Series { metric, peer, ratios } in &self.series {
            let mean = geometric_mean(ratios);
            let worst = ratios.iter().copied().fold(f64::INFINITY, f64::min);
            let target = targets.iter().find(|target| target.0 == metric && target.1 == peer);
            let verdict = target.map_or(String::new(), |&(_, _, target)| {
                format!("{target:>7.2}  {}", if mean >= target { "met" } else { "missed" })
            });
            println!("{metric:<18} {peer:<16} {mean:>9.2} {worst:>7.2} {verdict}");
        }
    }
}
