//! Edits that are undone, and edits that are committed to a live file.

use std::fs;
use std::path::Path;

use fastrand::Rng;
use serde_json::json;
use zonal::ZoneFile;
use zonal_writ::{Document, DocumentFile, Edit, Error, ErrorKind, Packed, Writ, writ};

use crate::edits::edit_both_at;
use crate::large::large;
use crate::version_1::STORED;
use crate::{json, random, text};

fn refusal() -> Error {
    Error::new(ErrorKind::Mismatch, "not now")
}

/// Opens the file in one of the two ways in which a commit is applied.
fn opened(path: &Path, is_mapped: bool) -> DocumentFile {
    if is_mapped {
        // SAFETY: only this test's handles write to the file.
        unsafe { ZoneFile::<Writ>::map(path) }.unwrap().into()
    } else {
        DocumentFile::open(path).unwrap()
    }
}

#[test]
fn random_edits_agree_with_a_model_through_commits_rollbacks_and_reopenings() {
    let folder = tempfile::tempdir().unwrap();
    for seed in 0..15 {
        let (mut rng, path) = (Rng::with_seed(seed as u64), folder.path().join(seed.to_string()));
        let twin = random::value(&mut rng, 2);
        let mut doc = match seed % 5 {
            0 | 1 => json(&json!([twin, twin, {}]).to_string()),
            2 => json(&json!([large(&mut rng)]).to_string()),
            _ => Document::from_bytes(STORED[1 + seed % 3].0).unwrap(),
        };
        let mut model: serde_json::Value = doc.read().unwrap();
        doc.save(&path).unwrap();
        let mut file = opened(&path, rng.bool());
        for _ in 0..14 {
            let (count, is_kept, mut changed) = (rng.usize(1..8), rng.u8(..3) != 0, model.clone());
            let edit = |root: &mut zonal::Mut<'_, Writ>| {
                let (mut rng, mut model) = (rng.clone(), model.clone());
                (0..count).for_each(|_| edit_both_at(&mut rng, &mut model, root));
                if is_kept { Ok(model) } else { Err(refusal()) }
            };
            for outcome in [doc.transact(edit), file.transact(edit)] {
                assert_eq!(outcome.map(|kept| changed = kept).is_ok(), is_kept);
            }
            (model, rng) = (changed, rng.fork());
            match rng.u8(..8) {
                0 => file.compact().unwrap(),
                1 | 2 => file = opened(&path, rng.bool()),
                _ => {}
            }
            let (expected, reread) = (json(&model.to_string()), Document::open(&path).unwrap());
            assert!(expected == doc && expected == *file && expected == reread, "seed {seed}");
        }
    }
}

#[test]
fn links_merges_and_cuts_are_undone_or_committed_whole() {
    let folder = tempfile::tempdir().unwrap();
    let (path, keys) =
        (folder.path().join("doc.zone"), (0..900).map(|key| format!("k{key}: [{key}, null], ")));
    let mut doc = text(&format!(
        "{{ring: &1 {{next: *1}}, rows: [[1, 2], [3, 4]], map: {{{}}}}}",
        keys.collect::<String>()
    ));
    let mut file = DocumentFile::open_or_create(&path, &doc).unwrap();
    for round in 0..4 {
        let edit = |root: &mut zonal::Mut<'_, Writ>, is_kept: bool| {
            root.link_at(format!("/map/k{}", 899 - round), format!("/ring/next/link{round}"))?;
            root.push_at(format!("/ring/link{round}"), "through the link")?;
            root.merge_at("/ring", &writ!({ next: { next: { round: round } } }))?;
            root.set_at("/rows/1/0", round)?;
            (200 * round..200 * (round + 1)).try_for_each(|key| root.remove_at(format!("/map/k{key}")))?;
            (0..300).try_for_each(|key| root.set_at(format!("/map/new{round}-{key}"), key))?;
            if is_kept { Ok(()) } else { Err(refusal()) }
        };
        let before = doc.to_string();
        assert!(
            doc.transact(|root| edit(root, false)).is_err()
                && file.transact(|root| edit(root, false)).is_err()
        );
        assert_eq!([doc.to_string(), file.to_string()], [&*before; 2]);
        doc.edit(|root| edit(root, true)).and_then(|()| file.transact(|root| edit(root, true))).unwrap();
        assert_eq!(file.to_string(), doc.to_string());
        file = opened(&path, round % 2 == 0);
        assert_eq!(file.to_string(), doc.to_string());
        assert_eq!(file["map"]["k899"][2], "through the link");
    }
    assert!(file["map"].usage().maps.count > 10, "the map has been cut into pages");
}

#[test]
fn a_commit_of_one_edit_writes_in_proportion_to_it() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("doc.zone");
    let records: Vec<_> = (0..20_000).map(|id| json!({ "id": id, "name": format!("record {id}") })).collect();
    let map: std::collections::BTreeMap<_, _> = (0..20_000).map(|key| (format!("key {key}"), key)).collect();
    let doc = writ!({ records: records, map: map, rows: vec![[0.5, 0.1]; 20_000], typed: Packed(&[7_i32; 20_000]) });
    let mut file = DocumentFile::open_or_create(&path, &doc).unwrap();
    // The first insertion moves a container that has no spare room.
    file.push("/records", ())
        .and_then(|()| file.push("/typed", 1))
        .and_then(|()| file.set("/map/first", 1))
        .unwrap();

    type Change = fn(&mut DocumentFile) -> Result<(), Error>;
    let changes: [Change; 8] = [
        |file| file.set("/records/12345/name", "a new name for it"),
        |file| file.set("/records/12345/added", true),
        |file| file.set("/map/key 777", "replaced"),
        |file| file.set("/map/second", 2),
        |file| file.set("/rows/9999/1", 0.3),
        |file| file.set("/typed/9999", -1),
        |file| file.push("/typed", 2),
        |file| file.push("/records", writ!({ id: 1 })),
    ];
    for (number, change) in changes.into_iter().enumerate() {
        let before = fs::read(&path).unwrap();
        change(&mut DocumentFile::open(&path).unwrap()).unwrap();
        let after = fs::read(&path).unwrap();
        let old = before.iter().chain(std::iter::repeat(&0));
        let written = after.iter().zip(old).filter(|(new, old)| new != old).count();
        assert!((1..1000).contains(&written), "change {number} wrote {written} bytes");
    }
}
