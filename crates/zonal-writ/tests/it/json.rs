//! JSON in and out.

use zonal_writ::{Document, Element, ErrorKind, Format, MAX_DEPTH, Syntax};

use crate::{json, random, reopened, text};

#[test]
fn random_documents_print_as_serde_json_prints_them() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..1500 / crate::SLOWDOWN {
        let model = random::value(&mut rng, 3);
        let (compact, indented) = (model.to_string(), format!("{model:#}"));
        let doc = json(&indented);
        assert_eq!(doc.to_json().unwrap(), compact);
        assert_eq!(reopened(&doc).to_format(Format::IndentedJson).unwrap(), indented);
        assert_eq!(text(&compact).to_bytes(), doc.to_bytes());
        assert_eq!(text(&format!("{doc:#}")).to_bytes(), doc.to_bytes());
        assert_eq!(Document::new(&doc).unwrap().to_bytes(), doc.to_bytes());
        assert_eq!(Document::from_serialize(&model).unwrap().to_bytes(), doc.to_bytes());
        assert_eq!(doc.read::<serde_json::Value>().unwrap(), model);
    }
}

#[test]
fn key_order_is_kept_and_the_last_duplicate_wins() {
    assert_eq!(json(r#"{"b":1,"a":2,"b":3,"":4}"#).to_json().unwrap(), r#"{"b":3,"a":2,"":4}"#);
    for len in [12, 5000] {
        let entries: String = (0..len).map(|key| format!("\"{key}\":0,")).collect();
        let doc = reopened(&json(&format!("{{{entries}\"3\":1}}")));
        let map = doc.as_map().unwrap();
        assert_eq!((map.len(), map.position("3"), doc["3"].as_i64()), (len, Some(3), Some(1)));
    }
}

#[test]
fn a_syntax_error_shows_its_place_and_cause() {
    let error = Document::from_json("{\r\n  \"名前\": [1, 2,]\r\n}").unwrap_err().in_file("a.json");
    let expected = "a.json:2:15: expected a value, found `]`: JSON has no trailing commas, though Writ text has\n      \"名前\": [1, 2,]\n                    ^";
    assert_eq!(error.to_string(), expected);
    let causes = [
        ("", "empty"),
        ("[1", "the text ends"),
        ("{a:1}", "double quotes"),
        ("'a'", "straight"),
        ("[01]", "needless 0"),
        ("1.", "lacks a digit"),
        ("-", "lacks a digit"),
        ("[.5]", "before its point"),
        ("[01       ]", "needless 0"),
        ("[1.       ]", "lacks a digit"),
        ("\"a", "never ends"),
        ("\"a\nb\"", "line ends"),
        (r#""C:\dir""#, "no escape"),
        (r#""\ud800""#, "surrogate"),
        (r#""\u12""#, "four hex"),
        ("{}\n{}", "JSON Lines"),
        ("[NaN]", "NaN"),
        ("[-Infinity]", "infinities"),
        ("//\n1", "comments"),
        ("[True]", "write true"),
        ("\u{a0}1", "U+00A0"),
        ("\"\u{1b}[2J\"", "\\u{1b}[2J"),
        ("1d", "found `d`"),
    ];
    for (bad, cause) in causes {
        let error = Document::from_json(bad).unwrap_err();
        assert!(error.kind() == ErrorKind::Syntax && error.to_string().contains(cause), "{bad}: {error}");
    }
}

#[test]
fn files_as_people_save_them_read_alike() {
    let clean = "{\"ключ\": [1, \"😀\"]}";
    let utf16 =
        |bytes: fn(u16) -> [u8; 2]| format!("\u{feff}{clean}\r\n").encode_utf16().flat_map(bytes).collect();
    let saved: [Vec<u8>; 3] =
        [format!("\u{feff}\r\n{clean}\r\n\r\n").into(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)];
    for bytes in &saved {
        assert_eq!(Document::parse(bytes, Syntax::Json).unwrap(), json(clean));
        assert_eq!(Document::parse(bytes, Syntax::JsonLines).unwrap()[0], json(clean));
    }
    for bytes in [&b"\"caf\xe9\""[..], &saved[1][2..], b"[\x001\x00]\x00"] {
        assert_eq!(Document::parse(bytes, Syntax::Json).unwrap_err().kind(), ErrorKind::NotText);
    }
}

#[test]
fn json_lines_are_an_array() {
    let lines = |text: &str| Document::parse(text.as_bytes(), Syntax::JsonLines);
    assert_eq!(lines("[1,2]\r\n\r\n[3,4]\n\"x\"").unwrap(), json(r#"[[1,2],[3,4],"x"]"#));
    assert_eq!(lines("\n").unwrap(), json("[]"));
    assert_eq!(lines("1\n2 3").unwrap_err().line_and_column(), Some((2, 3)));
}

#[test]
fn joined_files_of_json_lines_may_each_have_a_byte_order_mark() {
    let joined = "\u{feff}1\r\n\u{feff}\u{feff}[2]\u{feff}\"\u{feff}\"\n\n\u{feff}4\u{feff}";
    let utf16: Vec<u8> = joined.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [joined.as_bytes(), &utf16] {
        assert_eq!(Document::parse(bytes, Syntax::JsonLines).unwrap(), json("[1,[2],\"\u{feff}\",4]"));
    }
    assert!(Document::parse("[1,\u{feff}2]".as_bytes(), Syntax::JsonLines).is_err());
}

#[test]
fn what_json_cannot_say_is_an_error_with_its_path() {
    for (source, pointer) in
        [("{a: [1, inf]}", "/a/1"), ("{\"a/b\": x\"00\"}", "/a~1b"), ("&1 {up: [*1]}", "/up/0"), ("nan", "")]
    {
        let error = text(source).to_json().unwrap_err();
        assert_eq!(error.pointer(), pointer);
        assert!(error.to_string().contains(pointer) && error.to_string().contains("Writ text"), "{error}");
    }
    let (late, mut output) = (text(&format!("[{} nan]", "\"padding\",".repeat(20_000))), Vec::new());
    assert_eq!(late.write(&mut output, Format::Json).unwrap_err().kind(), ErrorKind::NotJson);
    assert!(output.is_empty());
    late.write(&mut output, Format::Text).unwrap();
    assert_eq!(output, late.to_string().as_bytes());
}

#[test]
#[cfg_attr(zonal_asan, ignore = "too large to run unoptimized under the sanitizer")]
fn nothing_overflows_the_stack_up_to_the_limit() {
    let source = format!("{}1{}", "[{\"a\":".repeat(MAX_DEPTH / 2), "}]".repeat(MAX_DEPTH / 2));
    let doc = reopened(&json(&source));
    assert!(doc.to_json().unwrap() == source);
    assert!(Document::new(&doc).unwrap() == text(&format!("{doc:#}")));
    assert!(serde_json::to_string(&doc).unwrap() == source);
    assert!(doc.read::<Document>().unwrap() == Document::from_serialize(&doc).unwrap());
    assert_eq!(Document::from_json(&format!("[{source}]")).unwrap_err().kind(), ErrorKind::TooDeep);
}

#[test]
fn long_arrays_of_numbers_stay_exact_whatever_comes_late() {
    let cases = [
        ("7", "7", Some(Element::U8)),
        ("7", "-70000", Some(Element::I32)),
        ("-7", "0.1", Some(Element::Mixed)),
        ("0.5", "0.1", Some(Element::F64)),
        ("7", "1.0", None),
        ("7", "[1]", None),
        ("7", "\"x\"", None),
        ("[1,2]", "[3,300]", Some(Element::U16)),
        ("[1,2]", "[3]", None),
        ("[1,2]", "3", None),
        ("[1,2]", "[1.0,2.0]", None),
    ];
    for (early, late, element) in cases {
        let run = format!("{early},").repeat(300);
        for source in [format!("[{run}{late}]"), format!("[{run}{late},{run}{early}]")] {
            let doc = json(&source);
            assert_eq!(doc.as_array().unwrap().element(), element, "{early} {late}");
            assert!(doc.to_json().unwrap() == source, "{early} {late}");
        }
    }
}
