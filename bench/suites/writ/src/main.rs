//! Writ beside serde_json, sonic-rs, FlexBuffers and jsonb. `docs/benchmarks/writ.md` has the method.

mod counting;
mod inputs;
mod query;
mod reading;
mod sonic;

use serde_json::Value as Json;
use zonal_bench::{Report, Unit};
use zonal_writ::Document;

use crate::counting::held;
use crate::inputs::{Input, Step};
use crate::sonic::Sonic;

/// What `edit` puts in the place of one string, or of one number if there is no string.
const NEW: &str = "a string that was changed";

fn main() {
    let mut report = Report::from_arguments();
    for input in inputs::all(report.options.data.as_deref()) {
        let document = Document::from_json(&input.text).unwrap();
        let (image, minified) = (document.to_bytes(), document.to_json().unwrap());
        assert!(sonic_rs::from_str::<Json>(&minified).unwrap() == input.exact);
        let path =
            input.paths(Json::is_string, 1).pop().unwrap_or_else(|| input.paths(|_| true, 1).remove(0));
        let mut sonic = Sonic::start(&input.text, &minified, &path, NEW);

        report.row(
            "size",
            &input.name,
            "minified JSON",
            Unit::Bytes,
            (image.len() as f64, minified.len() as f64),
        );
        text(&mut report, &input, &document, &mut sonic);
        edit(&mut report, &input, &image, &path, &mut sonic);
        reading::run(&mut report, &input, &image);
        query::run_on(&mut report, &input.name, &input.text);
    }
    query::run_on_orders(&mut report);
    report.finish();
}

fn text(report: &mut Report, Input { name, text, .. }: &Input, document: &Document, sonic: &mut Sonic) {
    let ours = || Document::from_json(text).unwrap();
    let serde = || serde_json::from_str::<Json>(text).unwrap();
    let jsonb = || jsonb::parse_owned_jsonb_standard_mode(text.as_bytes()).unwrap();
    report.row("size", name, "jsonb", Unit::Bytes, (document.to_bytes().len() as f64, jsonb().len() as f64));

    sonic.race(report, ["load", name, "sonic-rs"], "load", ours);
    report.time("load", name, "serde_json", ours, serde);
    report.time("load", name, "jsonb", ours, jsonb);

    let sonic_bytes = held(|| sonic_rs::from_str::<sonic_rs::Value>(text).unwrap());
    report.row("memory", name, "sonic-rs", Unit::Bytes, (held(ours), sonic_bytes));
    report.row("memory", name, "serde_json", Unit::Bytes, (held(ours), held(serde)));

    let (serde, ours) = (serde(), || document.to_json().unwrap());
    assert!(Document::from_json(&sonic.output_of("print")).unwrap() == *document);
    sonic.race(report, ["print", name, "sonic-rs"], "print", ours);
    report.time("print", name, "serde_json", ours, || serde_json::to_string(&serde).unwrap());
}

/// From stored bytes, all of which are checked, to stored bytes in which one value differs.
fn edit(report: &mut Report, input: &Input, image: &[u8], path: &[Step], sonic: &mut Sonic) {
    let steps: Vec<String> = path.iter().map(Step::to_string).collect();
    let ours = || {
        let mut document = Document::from_bytes(image).unwrap();
        document.set(&steps[..], NEW).unwrap();
        document.to_bytes()
    };
    let edited = Document::from_image(ours()).unwrap();
    assert!(edited.find(&steps[..]).unwrap() == NEW);
    for (job, peer) in [("edit", "sonic-rs"), ("splice", "sonic-rs, spliced")] {
        assert!(Document::from_json(&sonic.output_of(job)).unwrap() == edited);
        sonic.race(report, ["edit", &input.name, peer], job, ours);
    }
}
