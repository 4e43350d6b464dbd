//! Any text is refused or round-trips, and strict JSON is what serde_json takes it to be.

#![no_main]

use libfuzzer_sys::fuzz_target;
use serde_json::Value as Json;
use zonal_writ::{Document, Syntax};

fuzz_target!(|bytes: &[u8]| {
    let _ = Document::parse(bytes, Syntax::JsonLines).map_err(|error| error.to_string());
    let writ = Document::parse(bytes, Syntax::Writ).map_err(|error| error.to_string());
    if let Ok(document) = &writ {
        let image = document.to_bytes();
        let printed = format!("{:#}", Document::view(&image).unwrap());
        let again = Document::from_text(&printed).unwrap();
        assert!(again == *document && format!("{again:#}") == printed);
    }
    let Some(text) = str::from_utf8(bytes).ok().filter(|text| !text.starts_with('\u{feff}')) else { return };
    // The parser guesses only in a long text, and only maps like earlier ones.
    let repeated = format!("[{text},{text},{text},{text}]");
    let image = |text: &str| Document::from_text(text).ok().map(|document| document.to_bytes());
    assert!(image(&repeated) == image(&(repeated.clone() + &" ".repeat(4200))));
    match (Document::from_json(text), serde_json::from_str::<Json>(text)) {
        (Ok(ours), Ok(theirs)) => {
            assert_eq!(serde_json::from_str::<Json>(&ours.to_json().unwrap()).unwrap(), theirs);
            assert!(writ.unwrap() == ours);
        }
        (Ok(_), Err(error)) => {
            assert!(["out of range", "recursion"].iter().any(|limit| error.to_string().contains(limit)))
        }
        (Err(error), theirs) => assert!(theirs.is_err(), "{error}"),
    }
});
