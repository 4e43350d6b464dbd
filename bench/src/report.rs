//! Prints rows as they are measured, then each metric's geometric mean.

use std::path::PathBuf;

use clap::Parser;

use crate::{Row, Series, Unit, race};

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

/// A suite's results.
pub struct Report {
    pub options: Options,
    rows: Vec<Row>,
}

impl Report {
    /// Reads the options from the command line.
    pub fn from_arguments() -> Report {
        Report::new(Options::parse())
    }

    /// For a suite that has options of its own besides these.
    pub fn new(options: Options) -> Report {
        Report { options, rows: Vec::new() }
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
        let row =
            Row { metric: metric.into(), input: input.into(), peer: peer.into(), ratio, ours, theirs, unit };
        if self.options.json {
            println!("{}", serde_json::to_string(&row).expect("a row is text and numbers"));
        } else {
            if self.rows.is_empty() {
                println!(
                    "{:<18} {:<28} {:>11} {:>11} {:>7}  peer",
                    "metric", "input", "zonal", "peer", "ratio"
                );
            }
            let (ours, theirs) = (unit.show(ours), unit.show(theirs));
            println!("{metric:<18} {input:<28} {ours:>11} {theirs:>11} {ratio:>7.2}  {peer}");
        }
        self.rows.push(row);
    }

    /// Prints the summary.
    pub fn finish(self) {
        if self.options.json {
            return;
        }
        println!("\n{:<18} {:<16} {:>9} {:>7}", "metric", "peer", "geo. mean", "worst");
        for series in Series::of(&self.rows) {
            println!(
                "{:<18} {:<16} {:>9.2} {:>7.2}",
                series.metric,
                series.peer,
                series.mean(),
                series.worst()
            );
        }
    }
}
