//! `get` and `query` read and check only what they are asked for.

use std::io::{BufRead, BufReader};

use zonal::{Nested, Zone};
use zonal_writ::Document;

use super::Folder;

type Texts = zonal::Vec<zonal::String>;

/// A megabyte, which is far more than a pipe holds.
fn texts(letter: &str) -> Vec<String> {
    (0..1000).map(|index| format!("text {index} {}", letter.repeat(1000))).collect()
}

/// The same list as a document, and in a typed, a slab and a nested zone.
fn images(letter: &str) -> [Vec<u8>; 4] {
    let texts = texts(letter);
    let typed = Zone::<Texts>::new(texts.iter());
    let slab = Zone::<zonal_slab::Vec<zonal_slab::String>>::new(texts.iter());
    let nested = Zone::<Nested<zonal_slab::Vec<zonal_slab::String>>>::new(&slab);
    [Document::new(&texts).unwrap().to_bytes(), typed.to_bytes(), slab.to_bytes(), nested.to_bytes()]
        .map(|image| image.to_vec())
}

fn damaged_in_text_700(mut file: Vec<u8>) -> Vec<u8> {
    let at = file.windows(9).position(|bytes| bytes == b"text 700 ").unwrap();
    file[at] = b'n';
    file
}

#[test]
fn damage_is_an_error_only_in_what_is_read() {
    let (folder, texts) = (Folder::new(), texts("a"));
    for image in images("a") {
        folder.write("large", damaged_in_text_700(image));
        assert_eq!(folder.ok("get large /300 --raw"), texts[300]);
        assert_eq!(folder.ok("query large .[300],length -r"), format!("{}\n1000", texts[300]));
        folder.fails("get large /300 /700", 1, "damaged");
        folder.fails("query large .[700]?", 2, "damaged");
        folder.fails("check large", 1, "damaged");
    }
}

#[test]
fn damage_anywhere_in_a_live_file_is_an_error() {
    let folder = Folder::new();
    Zone::<Texts>::new(texts("a").iter()).save_live(folder.0.path().join("live")).unwrap();
    folder.write("live", damaged_in_text_700(folder.read("live")));
    folder.fails("get live /300", 1, "damaged");
    folder.fails("query live .[300]", 2, "damaged");
}

#[test]
fn a_file_that_is_overwritten_or_emptied_meanwhile_is_an_error() {
    let (folder, texts) = (Folder::new(), texts("a"));
    for (old, new) in images("a").into_iter().zip(images("b")) {
        for (new, cause) in [(new, "overwritten"), (Vec::new(), "cut short")] {
            folder.write("large", &old);
            let mut child = folder.command("query large .[] -r").spawn().unwrap();
            let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
            // The command has the file open now, and cannot get to its end before the pipe is read.
            let first = lines.next().unwrap();
            folder.write("large", new);
            let printed: Vec<String> = [first].into_iter().chain(lines).collect();
            let output = child.wait_with_output().unwrap();
            let message = String::from_utf8(output.stderr).unwrap();
            // Writing a file empties it first, which the command may be quick enough to see.
            assert!(message.contains(cause) || message.contains("cut short"), "{message}");
            assert!(output.status.code() == Some(2) && texts.starts_with(&printed), "{message}");
        }
    }
}
