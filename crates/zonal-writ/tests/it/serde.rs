//! serde in both directions.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use zonal_writ::{Document, ErrorKind, writ};

use crate::{json, text};

#[derive(Serialize, Deserialize, Debug, PartialEq)]
enum Shape {
    Empty,
    Circle(f32),
    Line(i8, i8),
    Box { side: u64 },
}

#[derive(Serialize, Deserialize, Debug, PartialEq)]
struct Drawing<'a> {
    title: &'a str,
    shapes: Vec<Shape>,
    layers: BTreeMap<i32, (char, ())>,
    serial: u128,
    author: Option<String>,
    extra: Document,
}

#[test]
fn types_are_written_as_serde_json_writes_them_and_read_back_borrowed() {
    let drawing = Drawing {
        title: "a \"quoted\" title",
        shapes: vec![Shape::Empty, Shape::Circle(0.5), Shape::Line(-1, 1), Shape::Box { side: u64::MAX }],
        layers: [(-3, ('é', ()))].into(),
        serial: u128::MAX,
        author: None,
        extra: writ!({ any: [1, 2.5] }),
    };
    let doc = Document::from_serialize(&drawing).unwrap();
    assert_eq!(doc.to_json().unwrap(), serde_json::to_string(&drawing).unwrap());
    assert_eq!(serde_json::to_string(&doc).unwrap(), doc.to_json().unwrap());

    let image = doc.to_bytes();
    let view: Drawing<'_> = Document::view(&image).unwrap().read().unwrap();
    assert_eq!(view, drawing);
    assert!(image.as_ptr_range().contains(&view.title.as_ptr()));
}

#[test]
fn a_document_comes_from_any_self_describing_format() {
    let source = r#"{"a":[[1,2],[3,4]],"b":{"c":null}}"#;
    assert_eq!(serde_json::from_str::<Document>(source).unwrap().to_bytes(), json(source).to_bytes());
    assert!(serde_json::from_str::<Document>("[1, {").unwrap_err().is_eof());
}

#[test]
fn a_mismatch_names_its_path() {
    let error = writ!([{ Line: [1, 300] }]).read::<Vec<Shape>>().unwrap_err();
    assert_eq!(error.to_string(), "at /0/Line/1: invalid value: integer `300`, expected i8");
    assert_eq!(
        writ!([1, 2, 3]).read::<(u8, u8)>().unwrap_err().to_string(),
        "invalid length 3, expected 2 elements"
    );
    let keyed_by_pairs = BTreeMap::from([((1, 2), 3)]);
    assert_eq!(Document::from_serialize(&keyed_by_pairs).unwrap_err().kind(), ErrorKind::Mismatch);
}

#[test]
fn a_view_skips_cycles_that_it_does_not_read() {
    #[derive(Deserialize)]
    struct Named<'a> {
        name: &'a [u8],
        exact: &'a str,
    }
    let doc = text("&1 {name: x\"6869\", exact: 1.10d, parent: *1}");
    let named: Named<'_> = doc.read().unwrap();
    assert_eq!((named.name, named.exact), (&b"hi"[..], "1.10"));
    let error = doc.read::<Document>().unwrap_err();
    assert_eq!((error.kind(), &*error.pointer()), (ErrorKind::NotATree, "/parent"));
}

#[test]
fn a_writ_field_of_a_zoned_type_takes_any_value() {
    #[zonal::zoned]
    #[derive(Serialize, Deserialize)]
    struct Event {
        id: u64,
        details: zonal::Vec<zonal_writ::Writ>,
    }

    let json = r#"{"id":7,"details":[{"tags":["a long enough text",1.5]},null]}"#;
    let event: zonal::Zone<Event> = serde_json::from_str(json).unwrap();
    assert_eq!(event.details[0]["tags"][1], 1.5);
    assert_eq!(serde_json::to_string(&event).unwrap(), json);
}
