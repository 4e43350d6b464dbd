//! Writ text.

use zonal_writ::{Document, ErrorKind, Format};

use crate::{EVERY_FORM, json, reopened, text};

#[test]
fn every_form_round_trips() {
    let doc = reopened(&text(EVERY_FORM));
    assert_eq!(doc.to_string(), EVERY_FORM);
    assert_eq!(text(&format!("{doc:#}")).to_bytes(), doc.to_bytes());
}

#[test]
fn it_adds_comments_bare_keys_and_trailing_commas() {
    let doc = text(
        "// head\n{ content-type: 1, /* a */ имя /* b */ : [2, 3, ], 4: <f64> [1, /**/ 2,], null: x\"0A ff\" } // end",
    );
    assert_eq!(doc.to_string(), r#"{content-type: 1, "имя": [2, 3], "4": <f64>[1.0, 2.0], null: x"0aff"}"#);
    assert_eq!(
        text("[Infinity, -Infinity, NaN, 1d, -2.50d, 1e400d]").to_string(),
        "[inf, -inf, nan, 1d, -2.50d, 1e400d]"
    );
}

#[test]
fn indented_text_keeps_a_row_of_numbers_on_its_line() {
    let doc = json(r#"{"at": [[1, 2], [3, 4]], "none": {}}"#);
    assert_eq!(
        doc.to_format(Format::IndentedText).unwrap(),
        "{\n  at: [\n    [1, 2],\n    [3, 4]\n  ],\n  none: {}\n}"
    );
}

#[test]
fn faults_name_their_cause() {
    let causes = [
        ("[*a, &a 1]", "no label"),
        ("[&a 1, &a 2]", "already taken"),
        ("&a *a", "another label"),
        ("& 1", "name of a label"),
        ("<u8>[256]", "fit in u8"),
        ("<i8>[1.5]", "fit in i8"),
        ("<u64>[-1]", "fit in u64"),
        ("<f32>[1e39]", "fit in f32"),
        ("<f32>[16777217]", "fit in f32"),
        ("<int>[]", "one of u8"),
        ("<u8>[1 2]", "`,` or `]`"),
        ("x\"0\"", "hex digit"),
        ("/* open", "never ends"),
        ("[,]", "a value"),
        ("{,}", "a key"),
        ("[1,,]", "a value"),
        ("word", "a value"),
        ("-info", "a value"),
    ];
    for (bad, cause) in causes {
        let error = Document::from_text(bad).unwrap_err();
        assert!(error.kind() == ErrorKind::Syntax && error.to_string().contains(cause), "{bad}: {error}");
    }
}

#[test]
fn every_prefix_is_refused_without_a_panic() {
    for (end, _) in EVERY_FORM.char_indices() {
        assert!(Document::from_text(&EVERY_FORM[..end]).is_err());
    }
}
