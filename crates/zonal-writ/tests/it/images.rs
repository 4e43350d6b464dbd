//! Images, files, and values in other zones.

use zonal::{Arena, Empty, PlaceError, Zone, zoned};
use zonal_writ::{Document, Edit, ErrorKind, Writ, writ};

use crate::{EVERY_FORM, text};

#[test]
fn a_mapped_file_can_be_edited_without_changing() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("doc.zone");
    text(EVERY_FORM).save(&path).unwrap();
    // SAFETY: nothing writes to the file, and it is an image that was just saved.
    for mut doc in unsafe { [Document::map(&path).unwrap(), Document::map_unchecked(&path).unwrap()] } {
        doc.set("/matrix/1/0", 9).unwrap();
        doc.set("/ring/next/name", "a new name").unwrap();
        doc.push("/packed/0", 3).unwrap();
        let doc = Document::from_image(doc.zone().to_bytes()).unwrap();
        assert_eq!(
            (&doc["matrix"][1][0], &doc["ring"]["name"], &doc["packed"][0][2]),
            (&*writ!(9), &*writ!("a new name"), &*writ!(3))
        );
    }
    assert_eq!(Document::open(&path).unwrap().to_string(), EVERY_FORM);
}

#[test]
fn removed_text_does_not_reach_the_image() {
    let mut doc = writ!({ "secret key": "secret value", keep: ["secret", "x".repeat(5000)] });
    doc.remove("/secret key").unwrap();
    doc.set("/keep/0", "s").unwrap();
    assert!(!doc.to_bytes().windows(5).any(|bytes| bytes == b"ecret"));
}

#[test]
fn a_damaged_image_is_refused_or_is_a_sound_document() {
    let image = text(EVERY_FORM).to_bytes();
    let body = image.len() - text(EVERY_FORM).zone().live_bytes();
    let mut refused = 0;
    for bit in (body * 8..image.len() * 8).step_by(crate::SLOWDOWN) {
        let mut damaged = image.clone();
        damaged[bit / 8] ^= 1 << (bit % 8);
        zonal::image::seal(&mut damaged);
        let Ok(mut doc) = Document::from_image(damaged) else {
            refused += 1;
            continue;
        };
        let printed = doc.to_string();
        assert!(
            str::from_utf8(printed.as_bytes()).is_ok()
                && Document::from_text(&printed).is_ok()
                && doc == doc.clone()
        );
        if doc.set("/new", 1).is_ok() {
            assert_eq!(Document::from_bytes(&doc.zone().to_bytes()).unwrap()["new"], 1);
        }
    }
    assert!(refused > (image.len() - body) * 2 / crate::SLOWDOWN);
}

#[zoned]
#[derive(Debug, PartialEq)]
struct Event {
    id: u32,
    details: Writ,
    note: Option<Writ>,
    history: zonal::Vec<Writ>,
}

#[test]
fn a_value_is_a_field_of_a_zoned_struct() {
    let every = text(EVERY_FORM);
    let mut zone = Zone::<Event>::new(NewEvent { id: 1, details: &every, note: Empty, history: Empty });
    zone.edit(|event| {
        for step in 0..40 {
            event.history_mut().insert(0, writ!({ step: step }));
        }
        let old = event.details_mut().replace("replaced by text");
        event.history_mut().push(old);
        event.note_mut().set(Some(&every["matrix"][1]));
        event.history_mut().at(0).set_at("/last", true).unwrap();
    });
    let zone = Zone::<Event>::from_bytes(&zone.to_bytes()).unwrap();
    assert_eq!(zone.history[40].to_string(), EVERY_FORM);
    assert_eq!(
        format!("{} {:?} {}", zone.details, zone.note, zone.history[0]),
        r#""replaced by text" Some([3, 4]) {step: 39, last: true}"#
    );
    assert_eq!(Zone::<Event>::new(&*zone), zone);
    assert_eq!(
        Document::from_bytes(&zone.to_bytes()).unwrap_err().kind(),
        ErrorKind::Zone(zonal::ErrorKind::WrongType)
    );
}

#[test]
fn a_full_zone_is_an_error_at_every_allocation() {
    let (every, mut limit) = (text(EVERY_FORM), 0);
    let zone = loop {
        match Zone::<Writ>::try_new_in(Arena::new().with_limit(limit), &every) {
            Ok(zone) => break zone,
            Err(error) => assert_eq!(error, PlaceError::Full),
        }
        limit += 8;
    };
    let mut doc = Document::from(zone);
    assert_eq!(
        doc.set("/more", 1).unwrap_err().kind(),
        ErrorKind::Zone(zonal::ErrorKind::Place(PlaceError::Full))
    );
    assert_eq!(doc.to_string(), EVERY_FORM);
}

#[test]
fn an_edit_that_fills_the_zone_at_any_point_changes_nothing() {
    let keys = |count: usize| (0..count).map(|key| format!("k{key}: [{key}], ")).collect::<String>();
    let before = text(&format!("{{record: {{{}}}, table: {{{}}}, rows: [[1], [2]]}}", keys(8), keys(20)));
    let used = Zone::<Writ>::new(&before).used_bytes();
    type Change = fn(&mut Document) -> Result<(), zonal_writ::Error>;
    let changes: [Change; 6] = [
        |doc| doc.set("/record/a new key", ["a new value"]),
        |doc| doc.remove("/record/k3"),
        |doc| doc.remove("/table/k3"),
        |doc| doc.push("/rows/1", "no number"),
        |doc| doc.push("/record/k0", 1),
        |doc| doc.link("/table", "/rows/-"),
    ];
    for change in changes {
        let mut expected = before.clone();
        change(&mut expected).unwrap();
        for room in (0..).step_by(8) {
            let mut doc = Document::from(Zone::<Writ>::new_in(Arena::new().with_limit(used + room), &before));
            if change(&mut doc).is_ok() {
                assert!(room != 0 && doc == expected);
                break;
            }
            assert!(doc == before, "{doc} with {room} bytes of room");
        }
    }
}

#[test]
fn the_bytes_are_those_of_the_specification() {
    let rows =
        include_str!("../../../../docs/internals/writ-format.md").split_once("## Example").unwrap().1.lines();
    let words = rows.filter(|row| row.starts_with('|')).filter_map(|row| row.split('`').nth(1));
    let body: Vec<u8> = words
        .flat_map(|word| u64::from_str_radix(&word.replace(' ', ""), 16).unwrap().to_le_bytes())
        .collect();
    let image = text("{id: 7, at: [[1, 2], [3, 4]]}").to_bytes();
    assert_eq!(zonal::image::Parts::of(&image, zonal::image::Checksum::Verify).unwrap().body, body);
}
