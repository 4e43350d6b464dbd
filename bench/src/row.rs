//! One race's result, as `--json` prints it, and the means over many.

use serde::{Deserialize, Serialize};

/// What a row's two figures count. Less is better in each.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Unit {
    Seconds,
    Bytes,
    Count,
}

impl Unit {
    /// The value to three digits, with the prefix that suits it.
    pub fn show(self, value: f64) -> String {
        let (smallest, names) = match self {
            Unit::Seconds => (1e-9, [" ns", " µs", " ms", " s"]),
            Unit::Bytes => (1.0, [" B", " KB", " MB", " GB"]),
            Unit::Count => (1.0, ["", " k", " M", " G"]),
        };
        let step = (((value / smallest).log10() / 3.0) as i32).clamp(0, 3);
        let scaled = value / smallest / 1000f64.powi(step);
        let decimals = (2 - scaled.log10() as i32).clamp(0, 2) as usize;
        format!("{scaled:.decimals$}{}", names[step as usize])
    }
}

/// zonal beside one peer, on one input.
#[derive(Serialize, Deserialize)]
pub struct Row {
    pub metric: String,
    pub input: String,
    pub peer: String,
    /// `theirs` over `ours`, so above 1 zonal is better.
    pub ratio: f64,
    pub ours: f64,
    pub theirs: f64,
    pub unit: Unit,
}

/// The mean that treats twice as good and half as good alike.
pub fn geometric_mean(ratios: &[f64]) -> f64 {
    (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp()
}

/// The ratios of one metric beside one peer.
pub struct Series<'a> {
    pub metric: &'a str,
    pub peer: &'a str,
    pub ratios: Vec<f64>,
}

impl<'a> Series<'a> {
    /// Groups rows by metric and peer, in the order of first appearance.
    pub fn of(rows: impl IntoIterator<Item = &'a Row>) -> Vec<Series<'a>> {
        let mut all: Vec<Series<'a>> = Vec::new();
        for Row { metric, peer, ratio, .. } in rows {
            match all.iter_mut().find(|series| series.metric == metric && series.peer == peer) {
                Some(series) => series.ratios.push(*ratio),
                None => all.push(Series { metric, peer, ratios: vec![*ratio] }),
            }
        }
        all
    }

    pub fn mean(&self) -> f64 {
        geometric_mean(&self.ratios)
    }

    pub fn worst(&self) -> f64 {
        self.ratios.iter().copied().fold(f64::INFINITY, f64::min)
    }

    pub fn best(&self) -> f64 {
        self.ratios.iter().copied().fold(0.0, f64::max)
    }
}
