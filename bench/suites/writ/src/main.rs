//! Writ beside serde_json, sonic-rs, FlexBuffers and jsonb. `docs/benchmarks/writ.md` has the method.

mod counting;
mod inputs;
mod reading;

use serde_json::Value as Json;
use sonic_rs::JsonValueMutTrait;
use zonal_bench::{Report, Unit};
use zonal_writ::Document;

use crate::counting::held;
use crate::inputs::{Input, Step};

fn main() {
    let mut report = Report::from_arguments();
    for input in inputs::all(report.options.data.as_deref()) {
        let document = Document::from_json(&input.text).unwrap();
        text(&mut report, &input, &document);
        reading::run(&mut report, &input, &document.to_bytes());
        edit(&mut report, &input, &document);
    }
    report.finish();
}

fn text(report: &mut Report, input: &Input, document: &Document) {
    let Input { name, text, exact, .. } = input;
    let minified = document.to_json().unwrap();
    assert!(sonic_rs::from_str::<Json>(&minified).unwrap() == *exact);

    let ours = || Document::from_json(text).unwrap();
    let serde = || serde_json::from_str::<Json>(text).unwrap();
    let sonic = || sonic_rs::from_str::<sonic_rs::Value>(text).unwrap();
    let jsonb = || jsonb::parse_owned_jsonb_standard_mode(text.as_bytes()).unwrap();
    report.time(&input.metric("load"), name, "serde_json", ours, serde);
    report.time(&input.metric("load"), name, "sonic-rs", ours, sonic);
    report.time(&input.metric("load"), name, "jsonb", ours, jsonb);

    report.row(&input.metric("memory"), name, "serde_json", Unit::Bytes, (held(ours), held(serde)));
    report.row(&input.metric("memory"), name, "sonic-rs", Unit::Bytes, (held(ours), held(sonic)));
    let image = document.to_bytes().len() as f64;
    report.row(&input.metric("size"), name, "minified JSON", Unit::Bytes, (image, minified.len() as f64));
    report.row(&input.metric("size"), name, "jsonb", Unit::Bytes, (image, jsonb().len() as f64));

    let (serde, sonic, ours) = (serde(), sonic(), || document.to_json().unwrap());
    report.time(&input.metric("print"), name, "serde_json", ours, || serde_json::to_string(&serde).unwrap());
    report.time(&input.metric("print"), name, "sonic-rs", ours, || sonic_rs::to_string(&sonic).unwrap());
}

/// From stored bytes, with full checks, to stored bytes in which one string differs, or one number if there is none.
fn edit(report: &mut Report, input: &Input, document: &Document) {
    const NEW: &str = "a string that was changed";
    let path = input.paths(Json::is_string, 1).pop().unwrap_or_else(|| input.paths(|_| true, 1).remove(0));
    let steps: Vec<String> = path.iter().map(Step::to_string).collect();
    let pointer: Vec<sonic_rs::PointerNode> = path
        .iter()
        .map(|step| match step {
            Step::Key(key) => key.as_str().into(),
            Step::Index(index) => (*index).into(),
        })
        .collect();
    let (image, minified) = (document.to_bytes(), document.to_json().unwrap());
    let ours = || {
        let mut document = Document::from_bytes(&image).unwrap();
        document.set(&steps[..], NEW).unwrap();
        document.to_bytes()
    };
    let sonic = || {
        let mut value: sonic_rs::Value = sonic_rs::from_slice(minified.as_bytes()).unwrap();
        *value.pointer_mut(&pointer).unwrap() = NEW.into();
        sonic_rs::to_vec(&value).unwrap()
    };
    let edited = Document::from_image(ours()).unwrap();
    assert!(edited != *document && edited == Document::from_json(str::from_utf8(&sonic()).unwrap()).unwrap());
    report.time(&input.metric("edit"), &input.name, "sonic-rs", ours, sonic);
}
