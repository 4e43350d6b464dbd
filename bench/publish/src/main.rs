//! Publishes the suites' figures: `bench-publish FOLDER`, where the folder holds `--json` output as `SUITE.jsonl`.
//!
//! It rewrites the marked tables of the README and of `docs/benchmarks`, and draws the README's chart and that of
//! the slab zone's frame times. A table whose suite has no file stays as it is, and so does a chart unless all of its
//! suites have one.

mod chart;
mod frames;
mod tables;

use std::collections::BTreeMap;
use std::error::Error;
use std::path::Path;
use std::{env, fs};

use zonal_bench::Row;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Each suite's rows, by its name.
type Suites = BTreeMap<String, Vec<Row>>;

fn main() -> Result<()> {
    let suites = read(env::args_os().nth(1).ok_or("usage: bench-publish FOLDER")?.as_ref())?;
    let repository = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let mut pages = vec![repository.join("README.md")];
    for entry in fs::read_dir(repository.join("docs/benchmarks"))? {
        pages.push(entry?.path());
    }
    for page in pages {
        let text = tables::refresh(&fs::read_to_string(&page)?, &suites);
        fs::write(&page, text.map_err(|error| format!("{}: {error}", page.display()))?)?;
    }
    if let Some(slab) = suites.get("slab") {
        svg::save(repository.join("docs/images/frames.svg"), &frames::draw(slab)?)?;
    }
    match chart::suites().find(|suite| !suites.contains_key(*suite)) {
        Some(suite) => eprintln!("the chart was not redrawn: there is no {suite}.jsonl"),
        None => svg::save(repository.join("docs/images/speed.svg"), &chart::draw(&suites)?)?,
    }
    Ok(())
}

fn read(folder: &Path) -> Result<Suites> {
    let mut suites = Suites::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if let Some(suite) = entry.file_name().to_str().and_then(|name| name.strip_suffix(".jsonl")) {
            let text = fs::read_to_string(entry.path())?;
            let rows = text.lines().map(serde_json::from_str).collect::<serde_json::Result<Vec<Row>>>();
            suites.insert(suite.into(), rows.map_err(|error| format!("{suite}.jsonl: {error}"))?);
        }
    }
    Ok(suites)
}

/// The rows of one metric. That there are none is an error, since a page or the chart names it.
fn rows_of<'a>(rows: &'a [Row], metric: &str) -> Result<Vec<&'a Row>> {
    let found: Vec<&Row> = rows.iter().filter(|row| row.metric == metric).collect();
    if found.is_empty() { Err(format!("no row has the metric `{metric}`").into()) } else { Ok(found) }
}

/// Three digits, or two below 1.
fn show_ratio(ratio: f64) -> String {
    let decimals = if ratio < 1.0 { 1 - ratio.log10().floor() as i32 } else { 2 - ratio.log10() as i32 };
    format!("{ratio:.0$}", decimals.clamp(0, 9) as usize)
}
