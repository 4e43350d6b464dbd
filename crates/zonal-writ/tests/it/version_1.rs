//! Images of format version 1 with dense blocks and pages. Each `.zone` was written by the release that made those,
//! and the `.writ` beside it is what that release printed for it.

use fastrand::Rng;
use serde_json::Value as Model;
use zonal::Image;
use zonal_writ::Document;

use crate::edits::edit_both;
use crate::large::assert_reads_as;
use crate::{json, text};

macro_rules! stored {
    ($($name:literal),*) => {
        [$((
            include_bytes!(concat!("../images/v1/", $name, ".zone")),
            include_str!(concat!("../images/v1/", $name, ".writ")),
        )),*]
    };
}

pub const STORED: [(&[u8], &str); 5] =
    stored!("block", "paged_arrays", "paged_map", "paged_map_in_words", "paged_map_edited");

fn as_it_is(doc: &Document) -> Document {
    Document::from_image(doc.zone().to_bytes()).unwrap()
}

#[test]
fn each_image_opens_views_and_compacts_whole() {
    for (bytes, expected) in STORED {
        let (mut doc, image) = (Document::from_bytes(bytes).unwrap(), Image::copy_of(bytes).unwrap());
        assert_eq!(Document::view(&image).unwrap().to_string(), expected.trim_end());
        assert!(doc == text(expected) && text(expected) == doc && as_it_is(&doc).usage() == doc.usage());
        doc.compact().unwrap();
        assert_eq!((&*doc.to_string(), doc.usage().dense.count), (expected.trim_end(), 0));
    }
}

#[test]
fn each_image_reads_and_changes_like_a_model() {
    for seed in 0..40 {
        // The last has a cycle, which a model cannot have.
        let (bytes, mut rng) = (STORED[seed % 4].0, Rng::with_seed(seed as u64));
        let mut doc = Document::from_bytes(bytes).unwrap();
        if doc.get("block").is_some() {
            assert_reads_as(&doc["block"]["wide"], &text(STORED[0].1)["block"]["wide"].read().unwrap());
            doc.remove("/block/decimals").unwrap();
        }
        let mut model: Model = doc.read().unwrap();
        for _ in 0..3 {
            assert_reads_as(&doc, &model);
            (0..8).for_each(|_| edit_both(&mut rng, &mut model, &mut doc));
            doc = as_it_is(&doc);
        }
        assert!(doc == json(&model.to_string()), "seed {seed}");
    }
}

#[test]
fn a_paged_map_with_a_cycle_can_lose_and_gain_many_keys() {
    let (bytes, expected) = STORED[4];
    let mut both = [Document::from_bytes(bytes).unwrap(), text(expected)];
    for doc in &mut both {
        (0..2000).for_each(|key| doc.set(format!("/map/k50/up/new{key}"), key).unwrap());
        (0..1900).for_each(|key| doc.remove(format!("/map/linked/up/new{key}")).unwrap());
        (100..290).for_each(|key| doc.remove(format!("/map/k{key}")).unwrap());
    }
    assert_eq!(as_it_is(&both[0]).to_string(), both[1].to_string());
    assert!(both[0] == both[1]);
}

#[test]
fn an_edit_expands_only_the_block_that_it_touches() {
    let mut doc = Document::from_bytes(STORED[2].0).unwrap();
    assert_eq!(doc.usage().dense.count, 3);
    doc.set("/map/k150/a/0", "new").unwrap();
    assert!(doc.usage().dense.count == 2 && doc["map"]["k150"]["a"][0] == "new");
}

#[test]
fn a_damaged_image_is_refused_or_can_be_used() {
    let mut rng = Rng::with_seed(3);
    for (sound, _) in [STORED[0], STORED[2]] {
        let (body, mut refused) = (Document::from_bytes(sound).unwrap().zone().live_bytes(), 0);
        for offset in (sound.len() - body..sound.len()).step_by(3 * crate::SLOWDOWN) {
            let mut image = Image::copy_of(sound).unwrap();
            image[offset] ^= 1 << rng.u8(..8);
            zonal::image::seal(&mut image);
            let Ok(mut doc) = Document::from_image(image) else {
                refused += 1;
                continue;
            };
            assert!(str::from_utf8(doc.to_string().as_bytes()).is_ok());
            let _ = (doc.set("/block/records/3/new", 1), doc.remove("/map/k5"), doc.set("/map/k139", 2));
            assert!(as_it_is(&doc).usage() == doc.usage());
        }
        assert!(refused > body / 15 / crate::SLOWDOWN, "{refused} of {body}");
    }
}
