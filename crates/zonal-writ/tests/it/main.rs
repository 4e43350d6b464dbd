//! Tests of the public API.

mod edits;
mod graphs;
mod guesses;
mod images;
mod json;
mod large;
mod lines;
mod memory;
mod numbers;
mod patches;
#[cfg(feature = "query")]
mod query;
mod random;
mod reader;
mod reading;
mod serde;
mod text;
mod transactions;
mod version_1;

use zonal_writ::Document;

/// The longest tests do this many times fewer rounds, since under AddressSanitizer they run unoptimized.
const SLOWDOWN: usize = if cfg!(zonal_asan) { 5 } else { 1 };

fn json(text: &str) -> Document {
    Document::from_json(text).unwrap()
}

fn text(text: &str) -> Document {
    Document::from_text(text).unwrap()
}

/// The document after a trip through its image.
fn reopened(doc: &Document) -> Document {
    Document::from_bytes(&doc.to_bytes()).unwrap()
}

/// Every form that a value is stored in.
const EVERY_FORM: &str = r#"{constants: [null, true, false, [], {}], "short é": "", long: "more than seven bytes", integers: [0, "", -36028797018963969, 18446744073709551615], floats: [1.5, "", -0.0, 1e+300, inf, -inf, nan], exact: 1.10d, bytes: [x"", x"00ff"], packed: [[1, 2], [-1], [300], [-300], [70000], [-70000], [5000000000], [0.5], [0.1], [1, 0.5]], matrix: [[1, 2], [3, 4]], typed: [<u64>[18446744073709551615], <f32>[0.1, inf], <i8>[]], ring: &1 {next: *1}}"#;
