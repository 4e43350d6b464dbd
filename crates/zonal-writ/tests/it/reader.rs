//! Reading parts of a file by position.

use fastrand::Rng;
use zonal::{Empty, Image, Nested, Ref, Zone, zoned};
use zonal_writ::{Document, Error, ErrorKind, Kind, Outline, Part, Reader, Value, Writ, writ};

use crate::version_1::STORED;
use crate::{EVERY_FORM, SLOWDOWN, json, random, text};

fn root_of(image: Image) -> Part {
    Reader::from_image(image).unwrap().root().unwrap()
}

/// Compares a part with the same value in memory, down to a depth. Of many parts it looks closely at some.
fn assert_agrees(part: &Part, value: &Value, depth: usize) {
    let (outline, children) = (part.outline().unwrap(), part.children().unwrap());
    let expected: Vec<(Option<&str>, &Value)> = match value.kind() {
        Kind::Array(array) => array.iter().map(|element| (None, element)).collect(),
        Kind::Map(map) => map.iter().map(|(key, value)| (Some(key), value)).collect(),
        _ => Vec::new(),
    };
    match (value.kind(), &outline) {
        (Kind::Array(_), &Outline::Array(len)) | (Kind::Map(_), &Outline::Map(len)) => {
            assert_eq!(len, expected.len())
        }
        (kind, outline) => assert_eq!(format!("{kind:?}"), format!("{outline:?}")),
    }
    assert_eq!(part.to_document().unwrap().to_string(), value.to_string());
    assert!(part.get("no such part").unwrap().is_none() && part.at(expected.len()).unwrap().is_none());
    let (children, stride) = (children.map(Result::unwrap).collect::<Vec<_>>(), 1 + expected.len() / 12);
    assert!(children.iter().map(|child| child.0.as_deref()).eq(expected.iter().map(|entry| entry.0)));
    for (position, (key, value)) in expected.into_iter().enumerate().step_by(stride).filter(|_| depth != 0) {
        let found = part.get(key.unwrap_or(&position.to_string())).unwrap().unwrap();
        assert_agrees(&found, value, depth - 1);
        for other in [&children[position].1, &part.at(position).unwrap().unwrap()] {
            assert_eq!(format!("{other:?}"), format!("{found:?}"));
        }
    }
}

#[test]
fn every_form_reads_as_it_does_in_memory() {
    let mut rng = Rng::with_seed(5);
    let random = (0..30 / SLOWDOWN).map(|_| json(&random::value(&mut rng, 2).to_string()));
    let dictionary =
        Document::new((0..4200).map(|n| (format!("k{n}"), n)).collect::<std::collections::BTreeMap<_, _>>());
    for doc in random.chain([text(EVERY_FORM), dictionary.unwrap()]) {
        let image = doc.to_bytes();
        assert_agrees(&root_of(image.clone()), Document::view(&image).unwrap(), 3);
    }
}

#[test]
fn dense_blocks_and_pages_read_too() {
    for (image, _) in STORED {
        assert_agrees(&root_of(Image::copy_of(image).unwrap()), &Document::from_bytes(image).unwrap(), 2);
    }
}

#[test]
fn shared_nodes_have_ids_and_are_copied_once() {
    let levels: String = (1..60).map(|level| format!(", &{} [*{level}, *{level}]", level + 1)).collect();
    let doc = text(&format!("[&1 []{levels}]"));
    let top = root_of(doc.to_bytes()).find("/59").unwrap();
    let ids = ["", "/0", "/1"].map(|path| top.find(path).unwrap().shared_id().unwrap().unwrap());
    assert!(ids[0] != ids[1] && ids[1] == ids[2]);
    assert_eq!(Document::new(&top).unwrap().to_string(), doc[59].to_string());
}

#[zoned]
struct Event {
    ratio: f32,
    details: Option<Ref<Writ>>,
    attachment: Nested<Writ>,
}

#[test]
fn a_path_leads_through_typed_values_into_writ() {
    let attachment: Zone<Writ> = writ!({ rows: [[1, 2], [3, 4]] }).into();
    let mut zone = Zone::<Event>::new(NewEvent { ratio: 0.1, details: Empty, attachment });
    zone.edit(|z| {
        let details = z.add::<Writ>(writ!({ tags: ["new"] }));
        z.details_mut().set(Some(details));
    });
    let root = root_of(zone.to_bytes());
    let outline = |path: &str| root.find(path).unwrap().outline().unwrap();
    assert_eq!([outline(""), outline("/ratio")], [Outline::Map(3), Outline::Float(0.1)]);
    assert_eq!(
        [outline("/details/tags/0"), outline("/attachment/rows/1/0")],
        [Outline::Str("new".into()), Outline::Int(3)]
    );
    assert!(root.find("/details").unwrap().shared_id().unwrap().is_some());
    let expected = r#"{"ratio":0.1,"details":{"tags":["new"]},"attachment":{"rows":[[1,2],[3,4]]}}"#;
    assert_eq!(root.to_document().unwrap().to_json().unwrap(), expected);
    let whole = root.to_document().unwrap();
    for path in ["/nothing", "/ratio/0", "/details/tags/1", "/attachment/rows/0/x"] {
        assert_eq!(root.find(path).unwrap_err().to_string(), whole.find(path).unwrap_err().to_string());
    }
}

#[test]
fn damage_on_a_path_is_an_error() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("log.zone");
    let mut image =
        writ!({ first: "here", long: ("x".repeat(40_000)), last: ["at the very end"] }).to_bytes();
    let at = image.windows(8).position(|bytes| bytes == b"very end").unwrap();
    image[at] = b'V';
    std::fs::write(&path, &image).unwrap();
    let error = Reader::open(&path).unwrap().root().unwrap().find("/last/0").unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Zone(zonal::ErrorKind::Checksum), "{error}");
}

fn read_all(part: &Part, depth: usize) -> Result<(), Error> {
    part.outline()?;
    for child in part.children()?.take(12).filter(|_| depth != 0) {
        let (key, child) = child?;
        part.get(key.as_deref().unwrap_or("1"))?;
        read_all(&child, depth - 1)?;
    }
    Ok(())
}

#[test]
fn forged_bytes_are_refused_or_read_without_a_panic() {
    let (mut rng, mut refused) = (Rng::with_seed(8), 0);
    let paged = Document::from_bytes(STORED[3].0).unwrap().zone().to_bytes();
    for (image, rounds) in [(text(EVERY_FORM).to_bytes(), 400), (paged, 60)] {
        let body =
            image.len() - zonal::image::Parts::of(&image, zonal::image::Checksum::Skip).unwrap().body.len();
        for _ in 0..rounds / SLOWDOWN {
            let mut forged = image.clone();
            forged[rng.usize(body..image.len().min(body + 900))] ^= 1 << rng.u8(..8);
            zonal::image::seal(&mut forged);
            let whole = Document::from_bytes(&forged);
            let read = Reader::from_image(forged).and_then(|reader| reader.root()).and_then(|root| {
                read_all(&root, 3)?;
                root.to_document()
            });
            refused += usize::from(read.is_err());
            if let Ok(whole) = whole {
                assert_eq!(read.unwrap().to_string(), whole.to_string());
            }
        }
    }
    assert!(refused > 10);
}
