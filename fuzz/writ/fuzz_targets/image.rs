//! A damaged image with a good checksum is refused, or can be read, edited and saved like any other.

#![no_main]

use std::hash::{BuildHasher, RandomState};
use std::sync::LazyLock;

use libfuzzer_sys::fuzz_target;
use zonal::Image;
use zonal_writ::Document;

const TEXT: &str = r#"{
  a: [null, "é", "more than a word", 1.10d, x"00", 1e300, 18446744073709551615, <f32>[1]], b: [[1, 2], [3, 4]],
  c: &ring {next: *ring, "a long key": [0.5, 1]}, d: {}, e: 1, f: 2, g: 3, h: 4, i: 5,
}"#;
const PATHS: [&str; 7] = ["/a/0", "/a/7/0", "/b/1/1", "/c/next/new", "/c/next", "/new", "/e"];

/// An image, and the length of its body.
static SOUND: LazyLock<(Image, usize)> = LazyLock::new(|| {
    let document = Document::from_text(TEXT).unwrap();
    (document.to_bytes(), document.zone().live_bytes())
});

fuzz_target!(|input: (Vec<(u16, u8)>, Vec<(u8, u8)>)| {
    let ((damage, edits), (mut image, body)) = (input, SOUND.clone());
    for (offset, byte) in damage {
        let at = image.len() - 1 - usize::from(offset) % body;
        image[at] = byte;
    }
    zonal::image::seal(&mut image);
    let Ok(mut document) = Document::from_image(image) else { return };
    for (edit, path) in edits.into_iter().take(8) {
        let [path, other] = [path % 7, edit / 4 % 7].map(|index| PATHS[usize::from(index)]);
        let _ = match edit % 4 {
            0 => document.set(path, u32::from(edit) * 3),
            1 => document.remove(path),
            2 => document.link(other, path),
            _ => document.copy(other, path),
        };
    }
    let _ = (document.to_json(), document.usage(), RandomState::new().hash_one(&document));
    Document::from_text(&document.to_string()).unwrap();
    assert!(Document::from_bytes(&document.zone().to_bytes()).unwrap() == document);
});
