//! The parser guesses from what it has seen, and takes other paths near the end of a text. Neither may show.

use std::collections::BTreeMap;

use fastrand::Rng;
use serde_json::Value as Json;
use zonal_writ::{Document, ErrorKind, MAX_DEPTH, Syntax};

use crate::{json, random, text};

/// The parser learns only while plenty of text is still to come.
fn padded(text: &str) -> String {
    format!("{text}{}", " ".repeat(4200))
}

/// Mostly the first choice.
fn pick<'a>(rng: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[if rng.u8(..8) == 0 { rng.usize(..choices.len()) } else { 0 }]
}

/// A map much like the others, whose keys and white space vary now and then.
fn record(rng: &mut Rng, levels: u8) -> String {
    let (long, indent) = ("k".repeat(70), format!("\n{:66}", ""));
    let keys: [&[&str]; 4] =
        [&["id", "i", "id "], &["name", r"n\u0061me", "id"], &["é", r"\n", &long], &["more"]];
    let count = if rng.u8(..6) == 0 { rng.usize(..=keys.len()) } else { keys.len() };
    let mut entries = Vec::new();
    for (position, keys) in keys[..count].iter().enumerate() {
        let value = match position {
            2 if levels > 0 => record(rng, levels - 1),
            3 if levels > 0 => format!("[{}, {},0]", record(rng, levels - 1), record(rng, levels - 1)),
            _ => random::value(rng, 0).to_string(),
        };
        let [a, b, c] = [(); 3].map(|()| pick(rng, &["", "", " ", "\r\n\t", &indent]));
        entries.push(format!("{a}\"{}\"{b}:{c}{value}", pick(rng, keys)));
    }
    format!("{{{}{}}}", entries.join(","), pick(rng, &["", " "]))
}

#[test]
fn records_parse_in_a_crowd_as_each_does_alone() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..5 {
        let records: Vec<String> = (0..40).map(|_| record(&mut rng, 2)).collect();
        let source = padded(&format!("[{}]", records.join(",")));
        let doc = json(&source);
        assert_eq!(doc.read::<Json>().unwrap(), serde_json::from_str::<Json>(&source).unwrap());
        let alone: Vec<Document> = records.iter().map(|record| json(record)).collect();
        let image = Document::new(alone).unwrap().to_bytes();
        assert!(doc.to_bytes() == image && text(&source).to_bytes() == image);
        let lines = Document::parse(padded(&records.join("\n")).as_bytes(), Syntax::JsonLines);
        assert!(lines.unwrap().to_bytes() == image);
    }
}

#[test]
fn a_fault_is_the_same_after_elements_like_it_as_after_others() {
    for good in [r#"{"id": 10, "at": {"x": "é", "y": true}}"#, "[10,-2.5]"] {
        let edits = good.char_indices().flat_map(|(at, old)| {
            ["", ",", "}", "]", "\"", "0", "e", "\\", "\u{1}"]
                .map(|new| format!("{}{new}{}", &good[..at], &good[at + old.len_utf8()..]))
        });
        for edited in edits {
            let [after_others, after_its_like] = ["null", good].map(|earlier| {
                let source = padded(&format!("[{}\n{edited}]", format!("{earlier},").repeat(5)));
                Document::from_json(&source).map(|doc| doc[5].to_string()).map_err(|error| error.to_string())
            });
            assert_eq!(after_others, after_its_like, "{edited}");
        }
    }
}

#[test]
fn guessed_maps_may_have_comments_bare_keys_and_labels() {
    let map = |label: u8| format!("{{ a /* b */ : // c\n *s, b: [&{label} {{a: 1,}},], }},");
    let source = format!("[&s {{a: 0}}, {}]", (0..6).map(map).collect::<String>());
    assert_eq!(text(&padded(&source)).to_string(), text(&source).to_string());
}

#[test]
fn maps_of_every_size_may_repeat_and_then_differ() {
    for len in [1, 8, 9, 254, 255, 256, 257] {
        let entries: String = (1..len).map(|key| format!("\"{key}\":{key},")).collect();
        let maps = ["\"a\":0", "\"a\":1", "\"a\":2", "\"b\":3", "\"a\":4,\"b\":5", "\"a\":6"];
        let source = format!("[{}]", maps.map(|last| format!("{{{entries}{last}}}")).join(","));
        assert!(json(&padded(&source)).to_json().unwrap() == source, "{len}");
    }
}

#[test]
#[cfg_attr(zonal_asan, ignore = "too large to run unoptimized under the sanitizer")]
fn guessed_maps_count_toward_the_limit_of_depth() {
    let nested = |depth: usize| format!("{}0{}", r#"{"a":"#.repeat(depth), "}".repeat(depth));
    let source = format!("[{0},{0},{1}]", nested(3), nested(MAX_DEPTH));
    let error = Document::from_json(&source).unwrap_err();
    let column = source.rfind('{').unwrap() + 1;
    assert_eq!((error.kind(), error.line_and_column()), (ErrorKind::TooDeep, Some((1, column))));
}

#[test]
fn strings_of_every_length_may_end_at_any_distance_from_the_end() {
    for len in (0..70).chain(252..257) {
        for last in ["", "é", "\\n", "\\u20ac", "\\ud83d\\ude00x"] {
            let string = format!("\"{}{last}\"", "a".repeat(len));
            let model: String = serde_json::from_str(&string).unwrap();
            let image = Document::new(BTreeMap::from([(&model, &model)])).unwrap().to_bytes();
            for after in [0, 1, 29_usize.saturating_sub(len), 30_usize.saturating_sub(len), 99] {
                // The text ends where its allocation does, so a sanitizer sees a read past it.
                let source: Box<str> = format!("{{{string}:{string}}}{:after$}", "").into();
                assert!(json(&source).to_bytes() == image, "{source}");
            }
        }
    }
}

#[test]
fn integers_of_every_length_come_back_wherever_they_stand() {
    let powers = (0..20).map(|exponent| 10_i128.pow(exponent));
    for int in
        powers.flat_map(|power| [power - 1, power, power + 1, power * 7 / 9]).flat_map(|int| [int, -int])
    {
        for source in [format!("[{int},{int}]"), format!("[[{int}],[{int}],[1]]"), format!("{{\"a\":{int}}}")]
        {
            assert_eq!(json(&source).to_json().unwrap(), source);
            assert_eq!(json(&format!("{source:99}")).to_json().unwrap(), source);
        }
    }
    // Every four digits, before and after the last four.
    let all: Vec<i32> =
        (0..10_000).map(|low| (low % 1000 * 10_000 + low) * if low % 3 == 0 { -1 } else { 1 }).collect();
    assert!(Document::new(&all).unwrap().to_json().unwrap() == serde_json::to_string(&all).unwrap());
}
