//! JSON Patch, diffs, and the edits that add more than one value.

use fastrand::Rng;
use serde_json::Value as Json;
use zonal_writ::{Document, ErrorKind, writ};

use crate::{EVERY_FORM, json, random, reopened, text};

#[test]
fn each_operation_does_what_the_rfc_says() {
    for (operation, expected) in [
        (r#"{op: "add", path: "/a/1", value: null}"#, "{a: [1, null, 2], m: {k: 1}}"),
        (r#"{op: "add", path: "/a/-", value: [3], ignored: 0}"#, "{a: [1, 2, [3]], m: {k: 1}}"),
        (r#"{op: "add", path: "/m/k", value: 2}"#, "{a: [1, 2], m: {k: 2}}"),
        (r#"{op: "add", path: "/~1~0", value: 2}"#, r#"{a: [1, 2], m: {k: 1}, "/~": 2}"#),
        (r#"{op: "add", path: "", value: 2}"#, "2"),
        (r#"{op: "remove", path: "/a/0"}"#, "{a: [2], m: {k: 1}}"),
        (r#"{op: "replace", path: "/a/0", value: "x"}"#, r#"{a: ["x", 2], m: {k: 1}}"#),
        (r#"{op: "move", from: "/a/0", path: "/a/1"}"#, "{a: [2, 1], m: {k: 1}}"),
        (r#"{op: "move", from: "/a", path: "/a"}"#, "{a: [1, 2], m: {k: 1}}"),
        (r#"{op: "move", from: "/m/k", path: "/m"}"#, "{a: [1, 2], m: 1}"),
        (r#"{op: "copy", from: "/m", path: "/a/0"}"#, "{a: [{k: 1}, 1, 2], m: {k: 1}}"),
        (r#"{op: "test", path: "", value: {m: {k: 1.0}, a: [0.10e1d, 2]}}"#, "{a: [1, 2], m: {k: 1}}"),
    ] {
        let mut doc = text("{a: [1, 2], m: {k: 1}}");
        doc.patch(&text(&format!("[{operation}]"))).unwrap();
        assert_eq!(reopened(&doc).to_string(), expected, "{operation}");
    }
}

#[test]
fn a_patch_that_fails_changes_nothing_and_names_its_operation() {
    for (operation, kind) in [
        (r#"{op: "add", path: "/a/3", value: 0}"#, ErrorKind::Missing),
        (r#"{op: "add", path: "/a/01", value: 0}"#, ErrorKind::Missing),
        (r#"{op: "add", path: "/x/y", value: 0}"#, ErrorKind::Missing),
        (r#"{op: "add", path: "/x"}"#, ErrorKind::Patch),
        (r#"{op: "add", path: "x", value: 0}"#, ErrorKind::Pointer),
        (r#"{op: "replace", path: "/x", value: 0}"#, ErrorKind::Missing),
        (r#"{op: "replace", path: "/a/-", value: 0}"#, ErrorKind::Missing),
        (r#"{op: "remove", path: "/a/2"}"#, ErrorKind::Missing),
        (r#"{op: "move", from: "/a", path: "/a/0"}"#, ErrorKind::Mismatch),
        (r#"{op: "move", from: "/a/0", path: "/x/y"}"#, ErrorKind::Missing),
        (r#"{op: "copy", path: "/x"}"#, ErrorKind::Patch),
        (r#"{op: "test", path: "/a/0", value: "1"}"#, ErrorKind::Mismatch),
        (r#"{op: "test", path: "/a/0", value: 1.00000000000000000001}"#, ErrorKind::Mismatch),
        (r#"{op: "test", path: "/a", value: [1]}"#, ErrorKind::Mismatch),
        (r#"{op: "test", path: "/ring", value: &r [*r]}"#, ErrorKind::NotATree),
        (r#"{op: "rename", path: "/a"}"#, ErrorKind::Patch),
        ("7", ErrorKind::Patch),
    ] {
        let mut doc = text("{a: [1, 2], b: 0, ring: &1 [*1]}");
        let error = doc.patch(&text(&format!(r#"[{{op: "remove", path: "/b"}}, {operation}]"#))).unwrap_err();
        assert!(error.kind() == kind && error.to_string().contains("operation 2"), "{operation}: {error}");
        assert_eq!(doc.to_string(), "{a: [1, 2], b: 0, ring: &1 [*1]}");
    }
}

/// Replaces, removes and inserts a few parts.
fn change(value: &mut Json, rng: &mut Rng) {
    match value {
        _ if rng.u8(..12) == 0 => *value = random::value(rng, 1),
        Json::Array(elements) => {
            elements.retain_mut(|element| (change(element, rng), rng.u8(..8) != 0).1);
            for _ in 0..rng.u8(..3) {
                elements.insert(rng.usize(..=elements.len()), random::value(rng, 0));
            }
        }
        Json::Object(map) => {
            map.retain(|_, value| (change(value, rng), rng.u8(..8) != 0).1);
            map.insert(random::key(rng), random::value(rng, 0));
        }
        _ => {}
    }
}

#[test]
fn a_diff_patches_one_value_into_the_other() {
    let mut rng = Rng::with_seed(6902);
    for _ in 0..100 {
        let mut value = random::value(&mut rng, 2);
        let mut doc = json(&value.to_string());
        change(&mut value, &mut rng);
        let new = json(&value.to_string());
        doc.patch(&json(&doc.diff(&new).unwrap().to_json().unwrap())).unwrap();
        assert_eq!(doc, new);
        assert_eq!(doc.diff(&new).unwrap(), writ!([]));
    }
}

#[test]
fn a_diff_says_only_what_has_changed() {
    let diff = |old: &str, new: &str| {
        let (mut doc, new) = (text(old), text(new));
        let patch = doc.diff(&new).unwrap();
        doc.patch(&patch).unwrap();
        assert_eq!(doc, new);
        let operations = patch.as_array().unwrap().iter();
        let words =
            operations.flat_map(|operation| ["op", "path"].map(|key| operation[key].as_str().unwrap()));
        words.collect::<Vec<_>>().join(" ")
    };
    assert_eq!(diff("[1, 2, 3, 4, 5, 6]", "[0, 1, 2, 5, 6, 7]"), "add /0 remove /4 remove /3 add /5");
    assert_eq!(diff("[{a: 1, b: 2}, 3]", "[{b: 2, a: 1.0}, 3]"), "replace /0/a");
    assert_eq!(diff(r#"{"a/b": 1}"#, r#"{"~": 1}"#), "remove /a~1b add /~0");
    assert_eq!(diff("{a: &1 {n: 1}, b: *1}", "{a: {n: 2}, b: {n: 1}}"), "replace /a");
    assert_eq!(diff("{r: {n: {n: 1}}}", "{r: &1 {n: *1}}"), "replace /r/n/n");
    assert_eq!(diff("[<u8>[1, 2], <u8>[1, 2]]", "[[1, 300], <u8>[1, 3]]"), "replace /0 replace /1/1");
    assert_eq!(diff(EVERY_FORM, EVERY_FORM), "");
    let deep = |leaf: u8| format!("{}{leaf}{}", "[0,".repeat(5000), "]".repeat(5000));
    assert_eq!(diff(&deep(1), &deep(2)), format!("replace {}", "/1".repeat(5000)));
}

#[test]
fn parents_are_made_only_where_nothing_is_lost() {
    let mut doc = writ!({ none: (), list: [], n: 1 });
    for pointer in ["/none/a", "/list/-/-/0", "/list/1/b", "/new"] {
        doc.set_with_parents(pointer, true).unwrap();
    }
    for pointer in ["/n/a/b", "/list/5/a", "/list/key/a"] {
        assert_eq!(doc.set_with_parents(pointer, true).unwrap_err().kind(), ErrorKind::Missing);
    }
    assert_eq!(doc, text(r#"{none: {a: true}, list: [[{"0": true}], {b: true}], n: 1, new: true}"#));
}

#[test]
fn extending_shares_key_lists_and_is_all_or_nothing() {
    let records = json(&format!("[{}]", [r#"{"a rather long key": [1, 2]}"#; 50].join(",")));
    let mut doc = writ!([]);
    doc.extend("", records.as_array().unwrap()).unwrap();
    assert_eq!(doc, records);
    assert_eq!(doc.zone().to_bytes().len(), records.to_bytes().len());

    let mut typed: Document = text("{bytes: <u8>[1]}");
    assert!(typed.extend("/bytes", [2, 300]).is_err() && typed.extend("", [0; 0]).is_err());
    assert_eq!(typed.to_string(), "{bytes: <u8>[1]}");
}

#[test]
fn a_test_does_not_take_a_missing_key_for_null() {
    let patch = crate::json(r#"[{"op": "test", "path": "", "value": {"b": null}}]"#);
    assert_eq!(crate::json(r#"{"a": null}"#).patch(&patch).unwrap_err().kind(), ErrorKind::Mismatch);
}

/// Enough operations that the array is cut into pages, and either joined again or moved to another key first.
#[test]
fn many_operations_on_a_long_array_give_what_a_vector_does() {
    for last_key in ["log", "moved"] {
        let mut rng = Rng::with_seed(1);
        let mut model: Vec<Json> = (0..1500).map(|id| serde_json::json!({ "id": id })).collect();
        let before = Document::from_serialize(&serde_json::json!({ "log": model })).unwrap();
        let mut operations = Vec::new();
        for step in 0..1500 {
            // The later steps empty whole pages.
            let at = if step < 900 { rng.usize(..model.len()) } else { 100 };
            let (path, value) = (format!("/log/{at}"), serde_json::json!({ "id": -step }));
            operations.push(match rng.u8(..5) {
                0 => {
                    model.insert(at, value.clone());
                    serde_json::json!({ "op": "add", "path": path, "value": value })
                }
                1 => {
                    model[at]["id"] = step.into();
                    serde_json::json!({ "op": "replace", "path": format!("{path}/id"), "value": step })
                }
                2 => {
                    let moved = model.remove(at);
                    model.push(moved);
                    serde_json::json!({ "op": "move", "from": path, "path": "/log/-" })
                }
                _ => {
                    model.remove(at);
                    serde_json::json!({ "op": "remove", "path": path })
                }
            });
        }
        operations.push(serde_json::json!({ "op": "move", "from": "/log", "path": format!("/{last_key}") }));
        let expected = Document::from_serialize(&serde_json::json!({ last_key: model })).unwrap();
        let mut doc = before.clone();
        doc.patch(&Document::from_serialize(&operations).unwrap()).unwrap();
        assert_eq!(doc, expected);
        assert_eq!(Document::from_bytes(&doc.zone().to_bytes()).unwrap(), expected);

        operations.push(serde_json::json!({ "op": "remove", "path": "/missing" }));
        let mut doc = before.clone();
        assert!(doc.patch(&Document::from_serialize(&operations).unwrap()).is_err());
        assert_eq!(doc, before);
    }
}

/// Moving the rest of the array for each operation would make the long one take 400 times as long.
#[test]
fn a_patch_does_not_move_a_long_array_for_each_operation() {
    let time = |len: usize| {
        let mut doc = Document::new(vec!["some text"; len]).unwrap();
        let removals = (0..len / 2).map(|at| writ!({ op: "remove", path: format!("/{at}") }));
        let patch = Document::new(removals.collect::<Vec<_>>()).unwrap();
        let start = std::time::Instant::now();
        doc.patch(&patch).unwrap();
        assert_eq!(doc.as_array().unwrap().len(), len / 2);
        start.elapsed()
    };
    let (short, long) = (time(2_000), time(40_000));
    assert!(long < short * 150, "{short:?} and {long:?}");
}
