//! Sharing and cycles.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};

use zonal_writ::{Document, Edit, ErrorKind};

use crate::{EVERY_FORM, reopened, text};

#[test]
fn equal_values_hash_alike_however_they_are_stored() {
    let classes: [&[&str]; 10] = [
        &["{a: 1, b: [2]}", "{b: <i64>[2], a: &x 1}"],
        &["[[1, 2], [1, 2]]", "[&r [1, 2], *r]"],
        &["&a [*a]", "&a [[*a]]", "[&a [[[*a]]]]"],
        &["&a [*a, 1]"],
        &["[nan, 0.0]", "<f32>[nan, -0.0]"],
        &["1"],
        &["1.0"],
        &["1d"],
        &["x\"01\""],
        &[EVERY_FORM, EVERY_FORM],
    ];
    let all = || {
        classes
            .iter()
            .enumerate()
            .flat_map(|(class, sources)| sources.iter().map(move |source| (class, text(source))))
    };
    let hasher = RandomState::new();
    for (class, a) in all() {
        for (other, b) in all() {
            assert_eq!(a == b, class == other, "{a} {b}");
            assert_eq!(hasher.hash_one(&a) == hasher.hash_one(&b), class == other, "{a} {b}");
        }
    }
    assert!(all().map(|(_, doc)| doc).collect::<HashSet<_>>().contains(&text("[1.0]")[0]));
}

#[test]
fn a_node_is_shared_until_it_is_copied() {
    let mut doc = reopened(&text("{a: &x {n: 1}, b: *x}"));
    doc.copy("/a", "/c").unwrap();
    doc.link("/a", "/d").unwrap();
    doc.set("/b/m", 2).unwrap();
    doc.set("/a", 0).unwrap();
    assert_eq!(reopened(&doc).to_string(), "{a: 0, b: &1 {n: 1, m: 2}, c: &2 {n: 1}, d: *1}");
    assert_eq!(doc["b"].shared_id(), doc["d"].shared_id());
    assert_eq!(doc.to_json().unwrap(), r#"{"a":0,"b":{"n":1,"m":2},"c":{"n":1},"d":{"n":1,"m":2}}"#);
}

#[test]
#[cfg_attr(zonal_asan, ignore = "too large to run unoptimized under the sanitizer")]
fn sharing_that_would_grow_without_bound_is_walked_once_or_refused() {
    let levels: String = (1..80).map(|level| format!("&n{level} [*n{0}, *n{0}],", level - 1)).collect();
    let doc = text(&format!("[&n0 \"{}\", {levels}]", "x".repeat(4000)));
    let copy = Document::new(&doc).unwrap();
    let hasher = RandomState::new();
    assert!(doc == copy && hasher.hash_one(&doc) == hasher.hash_one(&copy) && doc.to_string().len() < 6000);
    assert_eq!(doc.to_json().unwrap_err().kind(), ErrorKind::NotATree);
    assert!(serde_json::to_writer(std::io::sink(), &doc).is_err());
}

#[test]
fn labels_in_a_row_name_one_node() {
    let doc = Document::build(|builder| {
        builder.begin_array();
        let (outer, inner) = (builder.begin_shared(), builder.begin_shared());
        builder.int(1);
        builder.end_shared();
        builder.end_shared();
        let alias = builder.begin_shared();
        builder.reference(inner);
        builder.end_shared();
        builder.reference(outer);
        builder.reference(alias);
        builder.end_array();
        Ok(())
    });
    assert_eq!(reopened(&doc.unwrap()).to_string(), "[&1 1, *1, *1, *1]");
}

#[test]
#[should_panic(expected = "one value for each key")]
fn a_key_without_its_value_panics() {
    let _ = Document::build(|builder| {
        builder.begin_map();
        builder.key("a");
        builder.end_map();
        Ok(())
    });
}

#[test]
fn a_part_of_a_node_cannot_be_moved_by_an_edit_that_starts_from_it() {
    let mut doc = text("&r [0, {up: *r}, {other: 1}]");
    doc.edit(|root| {
        let first = root.open_at("/1").unwrap();
        assert!(first.remove_at("/up/0").unwrap_err().to_string().contains("start from the root"));
        assert!(first.merge_at("/up/2", &text("{other: 2}")).is_err());
        first.set_at("/mark", true).unwrap();
    });
    doc.remove("/1/up/0").unwrap();
    assert_eq!(doc.to_string(), "&1 [{up: *1, mark: true}, {other: 1}]");
}

#[test]
fn a_merge_can_come_back_to_a_node_that_it_is_within() {
    let mut doc = text("&r {a: {up: *r}}");
    doc.merge("", &text("{a: {up: {x: 1}, y: 2}}")).unwrap();
    assert_eq!(doc.to_string(), "&1 {a: {up: *1, y: 2}, x: 1}");

    let keys: String = (0..40_000).map(|key| format!("n{key}: 1, ")).collect();
    doc.merge("/a/up", &text(&format!("{{a: {{up: {{{keys}}}, z: 3}}}}"))).unwrap();
    assert!(doc.as_map().unwrap().len() == 40_002 && doc["n39999"] == 1 && doc["a"]["z"] == 3);
}

#[test]
fn a_column_is_not_the_list_of_its_numbers() {
    assert!(text("[1, 2, 3]") != text("[[1], [2], [3]]"));
}
