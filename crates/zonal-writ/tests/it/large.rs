//! Arrays and maps that are large enough to be stored or changed in special ways.

use fastrand::Rng;
use serde_json::{Value as Model, json};
use zonal_writ::{Document, Kind, Syntax, Value};

use crate::edits::edit_both;
use crate::{json, random, reopened};

fn map_of(count: usize, entry: impl FnMut(usize) -> String) -> String {
    format!("{{{}}}", (0..count).map(entry).collect::<Vec<_>>().join(","))
}

pub fn large(rng: &mut Rng) -> Model {
    let (len, family) = ([9, 25, 63, 300, 4200][rng.usize(..5)], rng.u8(..9));
    let part = |rng: &mut Rng| match family {
        ..6 => random::number(rng, family),
        6 => json!([rng.i8(..), rng.u8(..)]),
        7 => json!({ "id": rng.u16(..) }),
        _ => random::value(rng, 0),
    };
    if rng.bool() {
        return (0..len).map(|_| part(rng)).collect();
    }
    Model::Object((0..len).map(|index| (format!("k{index}"), part(rng))).collect())
}

/// Reads `value` in every way there is.
pub fn assert_reads_as(value: &Value, model: &Model) {
    match (value.kind(), model) {
        (Kind::Array(array), Model::Array(parts)) => {
            assert!(array.len() == parts.len() && array.get(parts.len()).is_none());
            assert!(array.iter().rev().eq((0..parts.len()).rev().map(|index| &value[index])));
            assert!(array.iter().step_by(97).eq((0..parts.len()).step_by(97).map(|index| &value[index])));
            array.iter().zip(parts).for_each(|(value, part)| assert_reads_as(value, part));
        }
        (Kind::Map(map), Model::Object(parts)) => {
            assert!(
                map.len() == parts.len() && map.iter().count() == parts.len() && !map.contains_key("none")
            );
            assert!(map.keys().enumerate().all(|(position, key)| map.position(key) == Some(position)));
            assert!(map.iter().rev().zip(map.values().rev()).all(|((key, a), b)| a == b && *a == value[key]));
            let mut entries = map.iter();
            let skipped = entries.nth(200).map(|(key, _)| map.position(key));
            assert_eq!(
                (skipped, entries.len()),
                ((parts.len() > 200).then_some(Some(200)), parts.len().saturating_sub(201))
            );
            parts.iter().for_each(|(key, part)| assert_reads_as(&value[key], part));
        }
        _ => assert_eq!(value.read::<Model>().unwrap().to_string(), model.to_string()),
    }
}

#[test]
fn short_values_are_parsed_once_into_words() {
    let lines: String = (0..100_000).map(|index| format!("[\"\",{}]\r\n", index % 7)).collect();
    let mut shares = Vec::new();
    let doc = Document::parse_with_progress(lines.as_bytes(), Syntax::JsonLines, |share| shares.push(share));
    assert!(doc.is_ok_and(|doc| doc.usage().arrays.count == 100_001 && doc[99_999][1] == 99_999 % 7));
    assert!(shares.len() > 4 && shares.is_sorted_by(|earlier, later| earlier < later));
    let error = Document::parse((lines + "[1,]").as_bytes(), Syntax::JsonLines).unwrap_err();
    assert_eq!(error.line_and_column(), Some((100_001, 4)));
}

#[test]
fn random_containers_read_and_change_like_a_model() {
    for seed in 0..30 {
        let mut rng = Rng::with_seed(seed);
        let mut model = json!([large(&mut rng)]);
        let mut doc = json(&model.to_string());
        for _ in 0..2 {
            assert_reads_as(&doc, &model);
            (0..60).for_each(|_| edit_both(&mut rng, &mut model, &mut doc));
            doc = reopened(&doc);
        }
        assert!(doc == json(&model.to_string()), "seed {seed}");
    }
}

#[test]
fn setting_a_number_in_a_matrix_keeps_the_matrix() {
    let mut doc = Document::new(vec![[1, 2]; 1000]).unwrap();
    doc.set("/500/1", 200).unwrap();
    assert_eq!(doc.as_array().unwrap().as_matrix::<u8>().unwrap().0[1000..1003], [1, 200, 1]);
    doc.set("/500/2", 3).and_then(|()| doc.set("/501/0", -1)).unwrap();
    assert_eq!(format!("{} {} {}", &doc[500], &doc[501], &doc[502]), "[1, 200, 3] [-1, 2] [1, 2]");
}

#[test]
fn a_large_map_keeps_its_order_through_many_removals() {
    let mut doc = json("{}");
    for round in 0..3 {
        for index in round * 6000..(round + 1) * 6000 {
            doc.set(format!("/a key that is number {index}"), [index.to_string()]).unwrap();
        }
        for index in (round * 6000..(round + 1) * 6000).filter(|index| index % 3 != 0) {
            doc.remove(format!("/a key that is number {index}")).unwrap();
        }
    }
    let expected = map_of(6000, |index| format!(r#""a key that is number {0}":["{0}"]"#, 3 * index));
    assert!(doc.usage().maps.count > 100, "the map has been cut into pages");
    assert_reads_as(&doc, &serde_json::from_str(&expected).unwrap());
    assert!(Document::view(&doc.zone().to_bytes()).unwrap().to_json().unwrap() == expected);
}
