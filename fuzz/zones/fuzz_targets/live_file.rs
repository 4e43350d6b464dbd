//! Commits edits to a live file, then damages it as the input says. One changed byte must give an error or the last
//! commit. If the input also has the checksums forged, whatever opens must be sound to read, edit and commit to.

#![no_main]

mod forgery;
#[expect(dead_code, reason = "only its type and its edits are used here")]
mod script;

use std::fs;
use std::path::Path;

use libfuzzer_sys::arbitrary::{self, Arbitrary};
use zonal::reflect::Reader;
use zonal::{Error, Relocatable as D, Zone, ZoneFile, ZoneId};

use crate::forgery::Layout;
use crate::script::{Root, apply};

#[derive(Arbitrary, Debug)]
struct Input {
    /// A part of the file, an offset in it, and the bits to flip there.
    damage: Vec<(u8, u16, u8)>,
    is_forged: bool,
    cut: Option<u16>,
    /// The edits of the packed zone, and then those of each commit.
    commits: Vec<Vec<[u8; 2]>>,
}

fn commit(file: &mut ZoneFile<Root>, edits: &[[u8; 2]]) -> Result<(), Error> {
    file.transact(|z| {
        edits.iter().take(12).for_each(|edit| apply(z, edit));
        Ok(())
    })
}

/// Returns what the last commit holds.
fn write(path: &Path, commits: &[Vec<[u8; 2]>]) -> String {
    let mut zone = script::empty();
    zone.set_id(ZoneId::new(1).unwrap());
    zone.edit(|z| commits.iter().take(1).flatten().take(30).for_each(|edit| apply(z, edit)));
    zone.save_live(path).unwrap();
    let mut file = ZoneFile::<Root>::open(path).unwrap();
    commits.iter().skip(1).take(5).for_each(|edits| commit(&mut file, edits).unwrap());
    format!("{:?}", *file)
}

fn damage(bytes: &mut Vec<u8>, input: &Input) {
    let (layout, before) = (Layout::of(bytes), bytes.clone());
    layout.forge(bytes);
    assert!(*bytes == before, "the checksums are not those that docs/internals/format.md describes");
    let parts = layout.parts();
    for &(part, offset, bits) in input.damage.iter().take(6) {
        let part = &parts[usize::from(part) % parts.len()];
        bytes[part.start + usize::from(offset) % part.len()] ^= bits;
    }
    if input.is_forged {
        layout.forge(bytes);
    }
    bytes.truncate(input.cut.map_or(usize::MAX, usize::from));
}

fn run(input: &Input) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("live");
    let expected = write(&path, &input.commits);
    let mut bytes = fs::read(&path).unwrap();
    damage(&mut bytes, input);
    fs::write(&path, &bytes).unwrap();

    let faults = input.damage.len() + usize::from(input.cut.is_some());
    let check = |read: Result<String, &Error>| match read {
        Ok(text) if faults == 0 || (faults == 1 && !input.is_forged) => assert_eq!(text, expected),
        Ok(text) => assert!(std::str::from_utf8(text.as_bytes()).is_ok()),
        Err(error) => assert!(faults > 0, "{error}"),
    };
    check(Zone::<Root>::from_bytes(&bytes).as_ref().map(|zone| format!("{:?}", **zone)));
    let by_position = Reader::open(&path).and_then(|reader| reader.root().to_zone::<Root>());
    check(by_position.as_ref().map(|zone| format!("{:?}", **zone)));
    let opened = ZoneFile::<Root>::open(&path);
    check(opened.as_ref().map(|file| format!("{:?}", **file)));

    let Ok(mut file) = opened else { return };
    file.links.iter().for_each(|&link| drop(format!("{:?}", file.as_zone().resolve(link))));
    for edits in input.commits.iter().take(2) {
        if let Err(error) = commit(&mut file, edits) {
            return assert!(faults > 0, "{error}");
        }
        assert_eq!(format!("{:?}", *ZoneFile::<Root>::open(&path).unwrap()), format!("{:?}", *file));
    }
}

libfuzzer_sys::fuzz_target!(|input: Input| run(&input));
