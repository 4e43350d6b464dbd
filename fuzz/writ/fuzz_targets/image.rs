//! A damaged image with a good checksum is refused, or can be read, edited and saved like any other. The reader
//! by position gets it too, and its copy of a valid one must be the same.

#![no_main]

use std::hash::{BuildHasher, RandomState};
use std::sync::LazyLock;

use libfuzzer_sys::fuzz_target;
use zonal::Image;
use zonal_writ::{Document, Edit, Reader};

const TEXT: &str = r#"{
  a: [null, "é", "more than a word", 1.10d, x"00", 1e300, 18446744073709551615, <f32>[1]], b: [[1, 2], [3, 4]],
  c: &ring {next: *ring, "a long key": [0.5, 1]}, d: {}, e: 1, f: 2, g: 3, h: 4, i: 5,
}"#;
/// Images with dense blocks and pages.
const STORED: [&[u8]; 3] = [
    include_bytes!("../../../crates/zonal-writ/tests/images/v1/block.zone"),
    include_bytes!("../../../crates/zonal-writ/tests/images/v1/paged_arrays.zone"),
    include_bytes!("../../../crates/zonal-writ/tests/images/v1/paged_map_edited.zone"),
];
const PATHS: [&str; 15] = [
    "/a/0",
    "/a/7/0",
    "/b/1/1",
    "/c/next/new",
    "/c/next",
    "/new",
    "/e",
    "/block/records/1/é",
    "/block/wide/5",
    "/numbers/1005/0",
    "/rows/7/0",
    "/rows/2000",
    "/map/k5",
    "/map/k50/up/k139",
    "/map/new",
];

/// Images, and the lengths of their bodies.
static SOUND: LazyLock<Vec<(Image, usize)>> = LazyLock::new(|| {
    let documents = STORED.map(Document::from_bytes).into_iter().chain([Document::from_text(TEXT)]);
    documents.map(Result::unwrap).map(|sound| (sound.zone().to_bytes(), sound.zone().live_bytes())).collect()
});

fuzz_target!(|input: (u8, Vec<(u16, u8)>, Vec<(u8, u8)>)| {
    let (choice, damage, edits) = input;
    let (mut image, body) = SOUND[usize::from(choice) % SOUND.len()].clone();
    for (offset, byte) in damage {
        let at = image.len() - 1 - usize::from(offset) % body;
        image[at] = byte;
    }
    zonal::image::seal(&mut image);
    let copy = Reader::from_image(image.clone()).and_then(|reader| reader.root()).and_then(|root| {
        // A forged key or index can hide an entry from one kind of lookup and not from the other, so these are not compared.
        for part in
            edits.iter().take(3).flat_map(|&(_, path)| root.find(PATHS[usize::from(path) % PATHS.len()]))
        {
            let _ = (
                part.outline(),
                part.children().map(|children| children.take(4).count()),
                part.to_document(),
            );
        }
        root.to_document()
    });
    let Ok(mut document) = Document::from_image(image) else { return };
    assert_eq!(copy.unwrap().to_string(), document.to_string());
    for (edit, path) in edits.into_iter().take(8) {
        let [path, other] = [path, edit / 6].map(|index| PATHS[usize::from(index) % PATHS.len()]);
        let _ = match edit % 6 {
            0 => document.set(path, u32::from(edit) * 3),
            1 => document.remove(path),
            2 => document.link(other, path),
            3 => Document::new(document.pointer(other)).and_then(|patch| document.merge(path, &patch)),
            4 => document.edit(|root| {
                let part = root.open_at(path)?;
                part.set_at(other, 1).or_else(|_| part.remove_at(other)).and_then(|()| part.set_at("/new", 2))
            }),
            _ => document.copy(other, path),
        };
    }
    let _ = (document.to_json(), document.usage(), RandomState::new().hash_one(&document));
    Document::from_text(&document.to_string()).unwrap();
    assert_eq!(Document::from_bytes(&document.zone().to_bytes()).unwrap().to_string(), document.to_string());
});
