//! Reads and writes the same JSON through std's types with serde_json, through a zone, and through Writ.
//!
//! Each sample is also tried with every value in it removed, and replaced by each of [`ODD_VALUES`]. A zone must give the
//! same value or the very same error. Writ must too, apart from an error's position, except where [`Case::writ_agrees`]
//! says that it is more exact.

mod attributes;
mod enums;
mod numbers;
mod writ_only;

use serde::Serialize;
use serde::de::DeserializeOwned;
use zonal_writ::{Document, Kind, Value};

/// Defines types twice: in `zoned`, and in `on_std` as a serde user has them. `Maybe` is the option that fits any type.
macro_rules! twice {
    ($($item:item)*) => {
        #[allow(unused_imports, reason = "not every file uses every container")]
        mod zoned {
            use serde::{Deserialize, Serialize};
            use zonal::{BTreeMap, BTreeSet, Box, HashMap, HashSet, Option as Maybe, String, Vec};
            use zonal_writ::Writ as Any;

            use super::*;
            $(#[zonal::zoned] #[derive(Serialize, Deserialize)] $item)*
        }

        #[allow(unused_imports, dead_code, reason = "as above, and a skipped field is never read")]
        mod on_std {
            // zonal's hash maps keep the order of insertion, and the samples' keys are sorted.
            use std::collections::{BTreeMap, BTreeMap as HashMap, BTreeSet, BTreeSet as HashSet};
            use std::option::Option as Maybe;

            use serde::{Deserialize, Serialize};
            use serde_json::Value as Any;

            use super::*;
            $(#[derive(Serialize, Deserialize)] $item)*
        }
    };
}
use twice;

/// Checks types of [`twice`], each with its samples.
macro_rules! agree {
    ($($name:ident $(<$argument:ty>)?: $($sample:literal),+;)*) => {$(
        crate::check::<on_std::$name$(<$argument>)?>(
            &[$($sample),+],
            Some(crate::through_json::<zonal::Zone<zoned::$name$(<$argument>)?>>),
        );
    )*};
}
use agree;

const ODD_VALUES: [&str; 15] = [
    "null",
    "true",
    "0",
    "1",
    "-1",
    "1.5",
    "300",
    "18446744073709551615",
    "18446744073709551616",
    r#""""#,
    r#""x""#,
    "[]",
    "[1]",
    "{}",
    r#"{"k":1}"#,
];

/// The JSON of the value that was read, or the error.
type Outcome = Result<String, String>;

fn written(value: &impl Serialize) -> Outcome {
    serde_json::to_string(value).map_err(|error| format!("writing: {error}"))
}

fn through_json<T: DeserializeOwned + Serialize>(json: &str) -> Outcome {
    written(&serde_json::from_str::<T>(json).map_err(|error| error.to_string())?)
}

/// Also checks that the value gives the document that its JSON does.
fn through_writ<T: DeserializeOwned + Serialize>(document: &Document) -> Outcome {
    let value: T = document.read().map_err(|error| error.to_string())?;
    let (json, mut direct) = (written(&value), Document::from_serialize(&value).ok());
    // Writ keeps bytes as bytes, where JSON has an array.
    if let Some(document) =
        direct.as_mut().filter(|document| has(document, |kind| matches!(kind, Kind::Bytes(_))))
    {
        *document = parsed(&written(document).unwrap());
    }
    assert_eq!(direct, json.as_ref().ok().map(|json| parsed(json)), "writing {json:?}");
    json
}

fn has_arbitrary_precision() -> bool {
    written(&"1.50".parse::<serde_json::Number>().unwrap()).unwrap() == "1.50"
}

fn parsed(json: &str) -> Document {
    Document::from_json(json).unwrap()
}

/// The pointer of each value within `value`, and its own.
fn pointers(value: &Value, pointer: &str) -> Vec<String> {
    let inner: Vec<(String, &Value)> = match value.kind() {
        Kind::Array(array) => {
            array.iter().enumerate().map(|(index, element)| (index.to_string(), element)).collect()
        }
        Kind::Map(map) => map.iter().map(|(key, value)| (key.to_owned(), value)).collect(),
        _ => Vec::new(),
    };
    let below = inner.iter().flat_map(|(step, value)| pointers(value, &format!("{pointer}/{step}")));
    below.chain([pointer.to_owned()]).collect()
}

fn has(document: &Document, wanted: fn(&Kind<'_>) -> bool) -> bool {
    pointers(document, "").iter().any(|pointer| wanted(&document.pointer(pointer).unwrap().kind()))
}

/// The sample, and each that differs from it in one place.
fn variations(sample: &str) -> Vec<String> {
    let mut all = vec![sample.to_owned()];
    for pointer in pointers(&parsed(sample), "") {
        let mut vary = |change: &dyn Fn(&mut Document) -> bool| {
            let mut document = parsed(sample);
            all.extend(change(&mut document).then(|| document.to_json().unwrap()));
        };
        vary(&|document| document.remove(&*pointer).is_ok());
        vary(&|document| document.set(&*format!("{pointer}/zzz"), 1).is_ok());
        for odd in ODD_VALUES {
            vary(&|document| document.set(&*pointer, &*parsed(odd)).is_ok());
        }
    }
    all
}

/// One input, and what std's type makes of it with serde_json.
struct Case {
    json: String,
    document: Document,
    expected: Outcome,
}

impl Case {
    fn writ_agrees(&self, outcome: &Outcome) -> bool {
        let has_decimal = has(&self.document, |kind| matches!(kind, Kind::Decimal(_)));
        // With `arbitrary_precision`, serde_json itself turns these into maps, which changes its errors, and fails
        // where serde buffers them.
        let is_mangled = has_arbitrary_precision()
            && (has_decimal || has(&self.document, |kind| matches!(kind, Kind::Float(_))));
        match (&self.expected, outcome) {
            (Ok(expected), Ok(json)) => expected == json,
            // Without `float_roundtrip`, serde_json reads an infinity.
            (_, Err(error)) if error.contains("too large for an f32") => {
                self.json.contains("e+300") || self.json.contains("e999")
            }
            // A decimal can be read as a string.
            (Err(expected), _) if has_decimal && expected.contains("expected a string") => true,
            (Err(expected), _) if is_mangled => outcome.is_err() || is_about_a_mangled_number(expected),
            (Err(expected), Err(error)) => {
                let message = expected.split(" at line ").next().unwrap();
                error.ends_with(message) || is_in_the_parsers_words(message)
            }
            _ => false,
        }
    }
}

fn is_about_a_mangled_number(error: &str) -> bool {
    ["invalid type: map", "$serde_json::private::Number", "did not match any variant"]
        .iter()
        .any(|sign| error.contains(sign))
}

/// serde_json reports some mismatches as faults of syntax, where Writ names the mismatch.
fn is_in_the_parsers_words(message: &str) -> bool {
    [
        "expected value",
        "expected `",
        "trailing",
        "invalid number",
        "number out of range",
        "key must be",
        "invalid value: expected key",
    ]
    .iter()
    .any(|start| message.starts_with(start))
}

fn check<T: DeserializeOwned + Serialize>(samples: &[&str], through_zone: Option<fn(&str) -> Outcome>) {
    assert_eq!(through_json::<T>(samples[0]).err(), None, "the first sample must be valid");
    check_all(samples, through_json::<T>, through_zone, through_writ::<T>);
}

/// Not generic, so that it is compiled once.
fn check_all(
    samples: &[&str],
    on_std: fn(&str) -> Outcome,
    through_zone: Option<fn(&str) -> Outcome>,
    through_writ: fn(&Document) -> Outcome,
) {
    let mut differences = Vec::new();
    for json in samples.iter().flat_map(|sample| variations(sample)) {
        let case = Case { document: parsed(&json), expected: on_std(&json), json };
        let in_zone = through_zone.map(|read| read(&case.json)).filter(|outcome| *outcome != case.expected);
        let in_writ = Some(through_writ(&case.document)).filter(|outcome| !case.writ_agrees(outcome));
        for (way, outcome) in [("zone", in_zone), ("Writ", in_writ)] {
            let Case { json, expected, .. } = &case;
            differences
                .extend(outcome.map(|outcome| format!("{json}\n  std:  {expected:?}\n  {way}: {outcome:?}")));
        }
    }
    assert!(
        differences.is_empty(),
        "{} differ:\n{}",
        differences.len(),
        differences[..differences.len().min(8)].join("\n")
    );
}
