//! Checks a folder of JSONTestSuite's cases: each `y_` file must come back as the same JSON, also through an image
//! and as Writ text, and each `n_` file must be refused.

use std::error::Error;
use std::{env, fs};

use serde_json::Value as Json;
use zonal_writ::{Document, Syntax};

fn round_trip(bytes: &[u8]) -> Result<(), Box<dyn Error>> {
    let document = Document::from_bytes(&Document::parse(bytes, Syntax::Json)?.to_bytes())?;
    let same_json =
        serde_json::from_str::<Json>(&document.to_json()?)? == serde_json::from_slice::<Json>(bytes)?;
    let same_text = Document::parse(bytes, Syntax::Writ)? == document
        && Document::from_text(&document.to_string())? == document;
    if same_json && same_text { Ok(()) } else { Err("it came back changed".into()) }
}

fn main() -> Result<(), Box<dyn Error>> {
    let (mut accepted, mut refused) = (0, 0);
    for entry in fs::read_dir(env::args_os().nth(1).ok_or("usage: conformance FOLDER")?)? {
        let entry = entry?;
        let name = entry.file_name().display().to_string();
        if name.starts_with("y_") {
            round_trip(&fs::read(entry.path())?).map_err(|error| format!("{name}: {error}"))?;
            accepted += 1;
        } else if name.starts_with("n_") {
            Document::parse(&fs::read(entry.path())?, Syntax::Json)
                .err()
                .ok_or(format!("{name} was accepted"))?;
            refused += 1;
        }
    }
    println!("{accepted} files round-trip, and {refused} are refused");
    if accepted == 0 || refused == 0 { Err("the folder lacks y_ or n_ files".into()) } else { Ok(()) }
}
