//! Changing documents.

use serde_json::Value as Model;
use zonal_writ::{Document, Edit, ErrorKind, Serde, Value, Writ, writ};

use crate::{json, random, reopened, text};

/// A random container of the model, and the steps to it.
fn container<'a>(rng: &mut fastrand::Rng, value: &'a mut Model, steps: &mut Vec<String>) -> &'a mut Model {
    let nests = |part: &Model| part.is_array() || part.is_object();
    let parts: Vec<String> = match &*value {
        Model::Array(array) => {
            (0..array.len()).filter(|&index| nests(&array[index])).map(|index| index.to_string()).collect()
        }
        map => map
            .as_object()
            .unwrap()
            .iter()
            .filter(|(_, part)| nests(part))
            .map(|(key, _)| key.clone())
            .collect(),
    };
    let Some(step) = rng.choice(parts).filter(|_| rng.u8(..4) != 0) else { return value };
    steps.push(step.clone());
    let part = if value.is_array() { &mut value[step.parse::<usize>().unwrap()] } else { &mut value[step] };
    container(rng, part, steps)
}

/// Makes the same random edit in both.
pub fn edit_both(rng: &mut fastrand::Rng, model: &mut Model, doc: &mut Document) {
    doc.edit(|root| edit_both_at(rng, model, root));
}

pub fn edit_both_at(rng: &mut fastrand::Rng, model: &mut Model, doc: &mut zonal::Mut<'_, Writ>) {
    let (mut steps, levels) = (Vec::new(), rng.u8(..3) / 2);
    let (target, new) = (container(rng, model, &mut steps), random::value(rng, levels));
    let below = |step: String| [&steps[..], &[step]].concat();
    match (target, rng.u8(..4)) {
        (Model::Array(array), 0) => doc.push_at(&steps[..], Serde(&new)).map(|()| array.push(new)),
        (Model::Array(array), edit) if edit == 1 || array.is_empty() => {
            let index = rng.usize(..=array.len());
            doc.insert_at(&below(index.to_string())[..], Serde(&new)).map(|()| array.insert(index, new))
        }
        (Model::Array(array), edit) => match rng.usize(..array.len()) {
            index if edit == 2 => {
                doc.remove_at(&below(index.to_string())[..]).map(|()| drop(array.remove(index)))
            }
            index => doc.set_at(&below(index.to_string())[..], Serde(&new)).map(|()| array[index] = new),
        },
        (Model::Object(map), 0) if !map.is_empty() => {
            let key = map.keys().nth(rng.usize(..map.len())).unwrap().clone();
            doc.remove_at(&below(key.clone())[..]).map(|()| drop(map.remove(&key)))
        }
        (map, _) => {
            let key = random::key(rng);
            doc.set_at(&below(key.clone())[..], Serde(&new)).map(|()| map[key] = new)
        }
    }
    .unwrap();
}

#[test]
fn random_edits_agree_with_a_model() {
    for seed in 0..150 / crate::SLOWDOWN as u64 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let twin = random::value(&mut rng, 2);
        let mut model = serde_json::json!([twin, twin, {}]);
        let mut doc = json(&model.to_string());
        for _ in 0..60 {
            edit_both(&mut rng, &mut model, &mut doc);
            match rng.u8(..20) {
                0 => doc = reopened(&doc),
                1 => doc = Document::from_bytes(&doc.zone().to_bytes()).unwrap(),
                2 => doc = doc.clone(),
                3 => doc.compact().unwrap(),
                _ => {}
            }
            assert_eq!(json(&model.to_string()), doc, "seed {seed}");
        }
    }
}

#[test]
fn maps_keep_their_order_and_their_neighbours_keys() {
    for len in [3, 8, 9, 30] {
        let entries = |keys: &mut dyn Iterator<Item = usize>| {
            keys.map(|key| format!("k{key}: {key}, ")).collect::<String>()
        };
        let map = format!("{{{}}}", entries(&mut (0..len)));
        let mut doc = text(&format!("[{map}, {map}]"));
        doc.set("/0/new", 1).unwrap();
        doc.remove("/0/k1").unwrap();
        doc.set("/0/last", 2).unwrap();
        doc.remove("/0/last").unwrap();
        let expected = format!("[{{{} new: 1}}, {map}]", entries(&mut (0..len).filter(|&key| key != 1)));
        assert_eq!(doc.to_string(), text(&expected).to_string());
    }
}

#[test]
fn a_typed_array_keeps_its_type() {
    let mut doc = text("{bytes: <u8>[1], floats: <f32>[]}");
    doc.push("/bytes", 255).unwrap();
    doc.insert("/bytes/0", 0).unwrap();
    doc.remove("/bytes/1").unwrap();
    doc.push("/floats", 2).unwrap();
    doc.set("/floats/-", 0.1).unwrap();
    for refused in [
        doc.push("/bytes", 256),
        doc.set("/bytes/0", "x"),
        doc.push("/floats", 1e300),
        doc.link("/bytes/0", "/x"),
    ] {
        assert_eq!(refused.unwrap_err().kind(), ErrorKind::Mismatch);
    }
    assert_eq!(reopened(&doc).to_string(), "{bytes: <u8>[0, 255], floats: <f32>[2.0, 0.1]}");
}

#[test]
fn a_failed_edit_names_its_place_and_changes_nothing() {
    let mut doc = writ!({ a: { list: [[1, 2], [3, 4]], text: "x" } });
    let before = doc.clone();
    let failures = [
        (doc.set("/a/b/c", 1), r#"at /a: no key "b"; the keys are "list", "text""#),
        (
            doc.set("/a/list/0/3", 1),
            r#"at /a/list/0: no element "3": the array's indices are 0 to 1, and "-" appends"#,
        ),
        (doc.set("/a/text/0", 1), r#"at /a/text: no "0": the value is a string, which has no parts"#),
        (doc.push("/a", 1), "at /a: the value is a map, and only an array can be pushed to"),
        (doc.remove(""), "the root cannot be removed, only set"),
        (doc.set("/a", &before["none"]), "the value is absent"),
    ];
    for (failure, message) in failures {
        assert_eq!(failure.unwrap_err().to_string(), message);
    }
    assert_eq!(doc, before);
}

#[test]
fn growing_costs_space_in_proportion_and_saving_shares_keys_again() {
    let mut doc = writ!({ map: {}, rows: [] });
    doc.edit(|root| {
        (0..20_000).try_for_each(|index| {
            root.set_at(["map", &index.to_string()], index)?;
            root.push_at("/rows", writ!({ "a rather long key": index }))
        })
    })
    .unwrap();
    assert!(doc.zone().used_bytes() < 20_000 * 200);
    assert_eq!(doc.to_bytes(), json(&doc.to_json().unwrap()).to_bytes());
}

#[test]
fn a_value_that_was_taken_out_cannot_change_a_node_that_the_zone_is_read_through() {
    let mut doc = writ!({ a: { k: "hello" }, b: [0] });
    doc.link("/a", "/b/0").unwrap();
    doc.edit(|root| {
        let mut taken = root.open_at("/b").unwrap().replace(());
        let text = root.as_value()["a"]["k"].as_str().unwrap();
        let open = taken.open(root);
        for refused in [open.set_at("/0/k", -1), open.remove_at("/0/k"), open.open_at("/0/k").map(drop)] {
            assert_eq!(refused.unwrap_err().kind(), ErrorKind::Mismatch);
        }
        open.push_at("", 7).unwrap();
        assert_eq!(text, "hello");
        root.open_at("/b").unwrap().set(taken);
        root.set_at("/b/0/k", -1).unwrap();
    });
    assert_eq!(doc.to_json().unwrap(), r#"{"a":{"k":-1},"b":[{"k":-1},7]}"#);
}

#[test]
fn a_patch_merges_maps_removes_by_null_and_replaces_all_else() {
    for (before, patch, after) in [
        ("{a: {b: 1, c: 2}, d: 3}", "{a: {b: null, e: [null]}, x: null}", "{a: {c: 2, e: [null]}, d: 3}"),
        ("{a: [1]}", "{a: {b: {c: null}}, new: 1}", "{a: {b: {}}, new: 1}"),
        ("{a: {b: 1}}", "[2]", "[2]"),
        ("{a: &1 {b: 1}, twin: *1}", "{a: {b: 2}}", "{a: &1 {b: 2}, twin: *1}"),
    ] {
        let mut doc = text(&format!("[{before}]"));
        doc.merge("/0", &text(patch)).unwrap();
        assert_eq!(doc[0].to_string(), after);
    }
    let mut doc = writ!({ a: 1 });
    let error = doc.merge("", &text("&1 {a: 2, again: *1}")).unwrap_err();
    assert_eq!(error.to_string(), "at /again: it closes a cycle in the patch");
    assert!(doc.merge("", Value::absent()).is_err() && doc == writ!({ a: 1 }));
}

#[test]
fn arrays_that_grow_large_move_without_loss() {
    let mut doc = writ!({ words: [null], numbers: [0] });
    for index in 1..100_000_u32 {
        doc.push("/words", format!("string {index}"))
            .and_then(|()| doc.push("/numbers", index % 200))
            .unwrap();
    }
    assert!((1..100_000).all(|index| doc["words"][index] == format!("string {index}")));
    assert!(doc["numbers"].as_slice::<u8>().unwrap().iter().copied().eq((0..200).cycle().take(100_000)));
}

#[test]
fn a_document_that_is_edited_for_long_frees_what_it_replaces() {
    let mut doc = text("{ring: &1 {next: *1}}");
    for round in 0..50_000 {
        doc.set("/ring/next/status", format!("the status in round {round}")).unwrap();
        assert!(doc.zone().used_bytes() < 8 << 10);
    }
    assert_eq!(doc.to_string(), r#"{ring: &1 {next: *1, status: "the status in round 49999"}}"#);
}
