//! Fills in a page's tables. Each lies between a marker, which names a suite and some of its metrics, and an end:
//!
//! ```text
//! <!-- means zones: build; edit -->
//! (a line for each metric and peer, with the mean and the range of its ratios)
//! <!-- end -->
//!
//! <!-- rows zones: build; edit -->
//! (a line for each input, with zonal's figure for each metric and its ratio beside each peer)
//! <!-- end -->
//! ```

use zonal_bench::{Row, Series};

use crate::{Result, Suites, rows_of, show_ratio};

const END: &str = "<!-- end -->";

/// Lines of cells, the first of which is the heading.
type Table = Vec<Vec<String>>;

/// The page with the tables of these suites written anew.
pub fn refresh(page: &str, suites: &Suites) -> Result<String> {
    let (mut refreshed, mut lines) = (String::new(), page.lines());
    while let Some(line) = lines.next() {
        refreshed.extend([line, "\n"]);
        if let Some(table) = table_for(line, suites)? {
            let end = lines.find(|line| line.starts_with("<!--"));
            if end != Some(END) {
                return Err(format!("{line} has no {END}").into());
            }
            refreshed.extend([&markdown(&table), END, "\n"]);
        }
    }
    Ok(refreshed)
}

/// The table that a line asks for, if it is a marker of one of these suites.
fn table_for(line: &str, suites: &Suites) -> Result<Option<Table>> {
    let marker = || {
        let (form, rest) = line.strip_prefix("<!-- ")?.strip_suffix(" -->")?.split_once(' ')?;
        let (suite, metrics) = rest.split_once(": ")?;
        Some((form, suites.get(suite)?, metrics))
    };
    let Some((form, all, metrics)) = marker() else { return Ok(None) };
    let metrics = metrics.split("; ").map(|metric| rows_of(all, metric)).collect::<Result<Vec<_>>>()?;
    match form {
        "means" => Ok(Some(means(&metrics))),
        "rows" => Ok(Some(rows(&metrics))),
        _ => Err(format!("{line} asks for neither `means` nor `rows`").into()),
    }
}

fn means(metrics: &[Vec<&Row>]) -> Table {
    let mut table = vec![["Metric", "Peer", "Mean", "Worst", "Best"].map(String::from).to_vec()];
    for series in Series::of(metrics.concat()) {
        let names = [format!("`{}`", series.metric), series.peer.into()];
        table.push(
            names.into_iter().chain([series.mean(), series.worst(), series.best()].map(ratio_cell)).collect(),
        );
    }
    table
}

fn rows(metrics: &[Vec<&Row>]) -> Table {
    let mut inputs: Vec<&str> = Vec::new();
    for row in metrics.iter().flatten() {
        if !inputs.contains(&row.input.as_str()) {
            inputs.push(&row.input);
        }
    }
    let mut table: Table = ["Input"].iter().chain(&inputs).map(|&input| vec![input.into()]).collect();
    for rows in metrics {
        let mut add_column = |heading: String, cell: &dyn Fn(&Row) -> Option<String>| {
            table[0].push(heading);
            for (line, input) in table[1..].iter_mut().zip(&inputs) {
                let found = rows.iter().copied().filter(|row| row.input == *input).find_map(cell);
                line.push(found.unwrap_or_default());
            }
        };
        add_column(format!("`{}`", rows[0].metric), &|row| Some(row.unit.show(row.ours)));
        for Series { peer, .. } in Series::of(rows.iter().copied()) {
            add_column(format!("beside {peer}"), &|row| (row.peer == peer).then(|| ratio_cell(row.ratio)));
        }
    }
    table
}

/// A race that zonal loses stands out.
fn ratio_cell(ratio: f64) -> String {
    if ratio < 0.995 { format!("**{}**", show_ratio(ratio)) } else { show_ratio(ratio.max(1.0)) }
}

fn markdown(table: &Table) -> String {
    let mut lines: Vec<String> = table.iter().map(|cells| format!("| {} |\n", cells.join(" | "))).collect();
    lines.insert(1, format!("{}|\n", "|---".repeat(table[0].len())));
    // The blank lines keep the markers out of the table.
    format!("\n{}\n", lines.concat())
}
