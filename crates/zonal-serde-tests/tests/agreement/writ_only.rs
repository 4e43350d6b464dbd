//! Documents themselves through serde, serde_json's own types, and where Writ is more exact.

use serde::Deserialize;
use zonal::Zone;
use zonal_writ::{Document, Writ, writ};

use crate::{check, has_arbitrary_precision, parsed};

#[test]
fn a_document_is_read_from_serde_json_as_it_is_parsed() {
    let json = r#"{"b":[1.5,-0.0,1e300,-7,18446744073709551615],"a":{},"c":{"d":[]}}"#;
    let document: Document = serde_json::from_str(json).unwrap();
    assert_eq!(document.to_json().unwrap(), parsed(json).to_json().unwrap());
    let value: serde_json::Value = serde_json::from_str(json).unwrap();
    assert_eq!(Document::from_serialize(&value).unwrap(), document);
    assert_eq!(Document::deserialize(value).unwrap(), document);
    assert_eq!(serde_json::to_string(&document).unwrap(), document.to_json().unwrap());
}

#[test]
fn serde_jsons_own_types() {
    check::<serde_json::Value>(&[r#"{"b":[1,-2.5],"a":"c"}"#], None);
    check::<serde_json::Number>(&["1.5"], None);
}

#[test]
fn an_f32_keeps_its_digits_and_its_value() {
    assert_eq!(Document::from_serialize(&7.3_f32).unwrap().to_json().unwrap(), "7.3");
    // The digits of the first are nearest to an `f64` that lies just between it and the next `f32`.
    for single in [7.038531e-26, f32::MAX, f32::MIN_POSITIVE, 1e-45, f32::NEG_INFINITY] {
        assert_eq!(Document::from_serialize(&single).unwrap().read::<f32>().unwrap(), single);
    }
    assert!(parsed("1e39").read::<f32>().unwrap_err().to_string().contains("too large for an f32"));
}

#[test]
fn a_decimal_stays_exact_from_document_to_document() {
    let document = Document::from_text("[90071992547409.93, 1.10d, 1e999, 18446744073709551616]").unwrap();
    assert_eq!(document.read::<Document>().unwrap(), document);
    assert_eq!(document[0].read::<String>().unwrap(), "90071992547409.93");
}

#[test]
fn bytes_are_read_as_the_array_that_serde_json_writes() {
    let document = Document::from_serialize(serde_bytes::Bytes::new(b"hi")).unwrap();
    assert_eq!(document, writ!(zonal_writ::Bytes(b"hi")));
    assert_eq!(document.read::<Vec<u8>>().unwrap(), b"hi");
}

#[test]
fn digits_pass_through_serde_json_if_it_keeps_them() {
    let exact = r#"{"amount":90071992547409.93,"inner":[{"big":-18446744073709551617}]}"#;
    let through_serde_json = serde_json::from_str::<Document>(exact).unwrap();
    assert_eq!(through_serde_json == parsed(exact), has_arbitrary_precision());
    let value = parsed(exact).read::<serde_json::Value>().unwrap();
    assert_eq!(serde_json::to_string(&value).unwrap() == exact, has_arbitrary_precision());

    // Only then is this how serde_json says a number.
    let private = r#"{"$serde_json::private::Number":"1"}"#;
    let expected = if has_arbitrary_precision() { "1" } else { private };
    assert_eq!(serde_json::from_str::<Document>(private).unwrap(), parsed(expected));
}

#[cfg(feature = "raw_value")]
#[test]
fn a_raw_value_is_its_json() {
    check::<(u8, Box<serde_json::value::RawValue>, u8)>(&[r#"[1,{"a":[2.5,"b"]},3]"#], None);
}

#[test]
fn a_zone_is_read_from_a_document_and_written_to_one() {
    let document = parsed(r#"{"a":[90071992547409.93,"text"],"b":[]}"#);
    let zone: Zone<zonal::BTreeMap<zonal::String, zonal::Vec<Writ>>> = document.read().unwrap();
    assert_eq!(*zone["a"][0], document["a"][0]);
    assert_eq!(Document::from_serialize(&zone).unwrap()["a"][1], "text");
}

#[test]
fn a_document_behind_many_refs_counts_as_often_as_it_is_written() {
    let mut zone = Zone::<zonal::Vec<zonal::Ref<Writ>>>::new(zonal::Empty);
    zone.edit(|z| {
        let shared = z.add::<Writ>(&*writ!(zonal_writ::Bytes(&vec![0; 1 << 20])));
        z.extend([shared; 2000]);
    });
    let error = rmp_serde::encode::write(&mut std::io::sink(), &zone).unwrap_err();
    assert!(error.to_string().contains("over 1,000 times as large"), "{error}");
}
