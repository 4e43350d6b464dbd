//! Indexing, pointers, packed arrays and literals.

use std::collections::HashMap;

use zonal_writ::{Bytes, Decimal, Document, Element, ErrorKind, Packed, writ};

use crate::{json, text};

#[test]
fn absent_is_not_null() {
    let doc = writ!({ nothing: null });
    assert!(doc["nothing"].is_null() && !doc["nothing"].is_absent());
    assert!(doc["other"].is_absent() && !doc["other"].is_null() && doc["other"][3]["deeper"].is_absent());
    assert_ne!(doc["nothing"], doc["other"]);
    assert_eq!(doc["other"].to_json().unwrap_err().kind(), ErrorKind::Missing);
    assert_eq!(Document::new(&doc["other"]).unwrap_err().kind(), ErrorKind::Missing);
}

#[test]
fn pointers_follow_rfc_6901() {
    let doc = json(r#"{"": {"": 1}, "a/b": 2, "~1": 3, "7": [[4, 5], [6, 7]]}"#);
    for (pointer, found) in [("//", 1), ("/a~1b", 2), ("/~01", 3), ("/7/1/0", 6)] {
        assert_eq!(doc.pointer(pointer).unwrap(), found);
        assert_eq!(doc.find(pointer).unwrap(), found);
    }
    assert_eq!(doc.pointer("").unwrap(), doc);
    for nowhere in ["/7/01", "/7/+1", "/7/-", "/7/2", "/7/", "/a~1b/c"] {
        assert!(doc.pointer(nowhere).is_none());
        assert_eq!(doc.find(nowhere).unwrap_err().kind(), ErrorKind::Missing);
    }
    for malformed in ["7", "/~2", "/~"] {
        assert!(doc.pointer(malformed).is_none());
        assert_eq!(doc.find(malformed).unwrap_err().kind(), ErrorKind::Pointer);
    }
}

#[test]
fn a_missing_key_among_many_lists_those_most_like_it() {
    let doc =
        Document::new((0..500).map(|key| (format!("key{key}"), key)).collect::<HashMap<_, _>>()).unwrap();
    let message = doc.find("/Key499").unwrap_err().to_string();
    assert!(message.contains("the keys are \"key499\", ") && message.ends_with("and 460 more"), "{message}");
}

#[test]
fn numbers_are_packed_as_narrowly_as_they_read_back() {
    use Element::{F32, F64, I8, I16, I32, I64, Mixed, U8, U16, U32};
    let cases = [
        ("[0,255]", U8),
        ("[-128,127]", I8),
        ("[256]", U16),
        ("[-1,128]", I16),
        ("[65536]", U32),
        ("[-32769]", I32),
        ("[-1,2147483648]", I64),
        ("[0.5,-0.0]", F32),
        ("[0.1,1.0]", F64),
        ("[1,0.5]", Mixed),
    ];
    for (source, element) in cases {
        let doc = json(source);
        assert_eq!((doc.as_array().unwrap().element(), &*doc.to_json().unwrap()), (Some(element), source));
    }
    let matrix = json("[[1,-2],[3,400]]");
    assert_eq!(matrix.as_array().unwrap().as_matrix::<i16>(), Some((&[1, -2, 3, 400][..], 2)));
    assert_eq!((matrix[1].as_slice::<i16>(), matrix[1].as_slice::<u16>()), (Some(&[3, 400][..]), None));
    assert_eq!(matrix.as_slice::<i16>(), None);
    assert_eq!(json("[1,0.5]").as_slice::<f64>(), Some(&[1.0, 0.5][..]));
}

#[test]
fn an_image_of_rows_is_smaller_than_their_json() {
    let rows: Vec<String> = (0..5000)
        .map(|row| format!(r#"{{"id":{row},"name":"user {row}","at":[[{row},-3],[12,7]]}}"#))
        .collect();
    let source = format!("[{}]", rows.join(","));
    let points = format!("[{}]", vec!["[1200,-345]"; 5000].join(","));
    assert!(json(&points).to_bytes().len() < points.len() / 2);
    // A map of three words, its place in the array, a name and a matrix.
    assert!(json(&source).to_bytes().len() < 5000 * (32 + 8 + 16 + 16) + 2000);
}

#[test]
fn literals_capture_rust_values() -> Result<(), std::num::ParseIntError> {
    #[derive(serde::Serialize)]
    struct Point {
        x: i8,
    }
    let (inner, key, point) = (text("&1 [*1]"), String::from("made"), Point { x: -1 });
    let doc = writ!({
        r#type: [null, -1, "2".parse::<u8>()? + 1, [], {},],
        (key): point,
        "graph": inner,
        rest: [Bytes(b"\x01"), Decimal("1.50"), Packed(&[1_u16]), None::<u8>, u128::MAX, 'c', inner[0][0][9].is_absent()],
    });
    let expected = r#"{type: [null, -1, 3, [], {}], made: {x: -1}, graph: &1 [*1], rest: [x"01", 1.50d, <u16>[1], null, 340282366920938463463374607431768211455d, "c", true]}"#;
    assert_eq!(doc.to_string(), expected);
    assert_eq!(writ! { a: 1, b: [key, point.x] }, json(r#"{"a": 1, "b": ["made", -1]}"#));
    assert_eq!([writ!(null), writ!(1 + 1), writ! {}].map(|doc| doc.to_string()), ["null", "2", "{}"]);
    Ok(())
}
