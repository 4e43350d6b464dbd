//! A damaged file gives what was last committed or an error: no other zone, no older one, no gap and no panic.

use std::cell::Cell;
use std::fs;
use std::path::Path;
use std::sync::Once;

use tempfile::NamedTempFile;
use zonal::{Zone, ZoneId};
use zonal_store::{Error, ErrorKind, Store};

use crate::new_file_store;

const ZONES: u32 = 100;

type Open = fn(&Path) -> Result<Store, Error>;

fn text_of(number: u32) -> String {
    format!("the text of zone {number:03}")
}

/// A file with older texts in its free pages, as it is before it is closed and after.
fn filled_files() -> [Vec<u8>; 2] {
    let (home, store) = new_file_store();
    let mut all = store.write().unwrap();
    for number in 0..ZONES {
        let mut zone = Zone::<zonal::String>::new("an older text");
        zone.set_id(ZoneId::new(u64::from(number) + 1).unwrap());
        all.put(&format!("key {number}"), &zone).unwrap();
    }
    all.commit().unwrap();
    for part in 0..4 {
        let mut changes = store.write().unwrap();
        for number in (part..ZONES).step_by(4) {
            let key = format!("key {number}");
            changes.edit::<zonal::String, _, Error>(&key, |text| Ok(text.try_set(text_of(number))?)).unwrap();
        }
        changes.commit().unwrap();
    }
    let not_closed = fs::read(home.path()).unwrap();
    drop(store);
    [not_closed, fs::read(home.path()).unwrap()]
}

/// How many reads failed. Each other must be right.
fn failures(path: &Path, open: Open) -> usize {
    let Ok(store) = open(path) else { return ZONES as usize };
    let is_right = |number: &u32| {
        let text = store.get::<zonal::String>(&format!("key {number}"));
        text.map(|text| assert_eq!(*text.expect("a zone is hidden"), text_of(*number))).is_ok()
    };
    let failures = ZONES as usize - (0..ZONES).filter(is_right).count();
    if let Ok(keys) = store.read().and_then(|reader| reader.keys(..).collect::<Result<Vec<_>, _>>()) {
        assert_eq!(keys.len(), ZONES as usize);
    }
    if store.put("new", &Zone::<u8>::new(1)).is_ok() {
        assert!(!matches!(store.get::<u8>("new"), Ok(None)));
    }
    failures
}

/// Also fails if a panic was caught, which would have ended a program that aborts on one.
fn failures_of(bytes: &[u8]) -> [usize; 2] {
    thread_local!(static PANICS: Cell<usize> = const { Cell::new(0) });
    static COUNT_PANICS: Once = Once::new();
    COUNT_PANICS.call_once(|| {
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            PANICS.set(PANICS.get() + 1);
            report(panic);
        }));
    });
    let opens: [Open; 2] = [|path| Store::open(path), |path| Store::open_checked(path)];
    let failures = opens.map(|open| failures(file_of(bytes).path(), open));
    assert_eq!(PANICS.get(), 0);
    failures
}

fn file_of(bytes: &[u8]) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    fs::write(file.path(), bytes).unwrap();
    file
}

fn flipped(bytes: &[u8], at: usize, bit: u8) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    bytes[at] ^= 1 << bit;
    bytes
}

/// Changes the last byte of `text` wherever it occurs.
fn spoiled(mut bytes: Vec<u8>, text: &[u8]) -> Vec<u8> {
    while let Some(at) = bytes.windows(text.len()).position(|bytes| bytes == text) {
        bytes[at + text.len() - 1] ^= 1;
    }
    bytes
}

#[test]
fn a_file_that_is_cut_short_is_refused() {
    let [not_closed, closed] = filled_files();
    for len in [20, 400, 4096, closed.len() / 2, closed.len() - 4096, closed.len() - 1] {
        let error = Store::open(file_of(&closed[..len]).path()).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Damaged, "{len}: {error}");
    }
    for len in (4096..not_closed.len()).step_by(8192) {
        assert_eq!(failures_of(&not_closed[..len]), [ZONES as usize; 2], "{len}");
    }
}

#[test]
fn a_damaged_zone_is_named_and_the_others_are_read() {
    let [_, closed] = filled_files();
    let file = file_of(&spoiled(closed, b"zone 042"));
    let store = Store::open(file.path()).unwrap();
    let reader = store.read().unwrap();
    let errors: Vec<_> =
        reader.scan::<zonal::String>(..).filter_map(Result::err).map(|error| error.to_string()).collect();
    assert_eq!(errors, [r#"zone "key 42": the image is damaged: its checksum does not match"#]);
    assert_eq!(Store::open_checked(file.path()).unwrap_err().kind(), ErrorKind::Damaged);
    assert!(store.delete("key 42").unwrap());
    assert!(store.read().unwrap().check().unwrap().damage.is_empty());
}

#[test]
fn a_damaged_key_gives_no_other_zone_and_costs_only_its_page() {
    let [_, closed] = filled_files();
    let [plain, checked] = failures_of(&spoiled(closed, b"zkey 42zkey 43"));
    assert!((1..50).contains(&plain) && checked == ZONES as usize, "{plain}, {checked}");
}

#[test]
fn no_flip_in_the_header_undoes_a_commit() {
    for file in filled_files() {
        assert_eq!(failures_of(&file), [0, 0]);
        assert!((0..8).all(|bit| failures_of(&flipped(&file, 9, bit)) == [ZONES as usize; 2]));
        (10..32)
            .chain((32..320).step_by(7))
            .for_each(|at| _ = failures_of(&flipped(&file, at, at as u8 % 8)));
    }
}

#[test]
fn no_flip_in_a_page_gives_a_wrong_answer() {
    let mut rng = fastrand::Rng::with_seed(1);
    for file in filled_files() {
        // A page starts with its offsets and pointers.
        let used: Vec<usize> = (4096..file.len()).filter(|&at| at % 4096 < 200 && file[at] != 0).collect();
        let noticed = (0..100)
            .filter(|_| failures_of(&flipped(&file, used[rng.usize(..used.len())], rng.u8(..8)))[0] > 0);
        assert!(noticed.count() > 5);
    }
}

#[test]
fn an_older_page_in_place_of_a_newer_one_is_noticed() {
    let [file, _] = filled_files();
    let pages_with = |text: &'static [u8]| {
        file.chunks(4096)
            .enumerate()
            .filter(move |(_, page)| page.windows(text.len()).any(|bytes| bytes == text))
    };
    let (_, older) = pages_with(b"an older text").next().unwrap();
    let noticed = pages_with(b"zone 0").filter(|(number, _)| {
        let mut bytes = file.clone();
        bytes[number * 4096..][..4096].copy_from_slice(older);
        failures_of(&bytes)[0] > 0
    });
    assert!(noticed.count() >= 3);
}

/// The numbers of the zones that a copy of `bytes` lacks, each of which the copy must have named.
fn lost_from_copy(bytes: &[u8]) -> Vec<u32> {
    let (file, (_home, copy)) = (file_of(bytes), new_file_store());
    let survey = Store::open_damaged(file.path()).unwrap().read().unwrap().copy_to(&copy).unwrap();
    assert!(fs::read(file.path()).unwrap() == bytes);
    assert!(copy.read().unwrap().check().unwrap().damage.is_empty());
    let is_lost = |number: &u32| {
        let zone = copy.get::<zonal::String>(&format!("key {number}")).unwrap();
        let named = format!("zone \"key {number}\"");
        assert!(zone.is_some() || survey.damage.iter().any(|error| error.to_string().starts_with(&named)));
        zone.inspect(|text| assert_eq!(**text, text_of(*number))).is_none()
    };
    let lost: Vec<u32> = (0..ZONES).filter(is_lost).collect();
    assert_eq!(survey.whole + lost.len(), ZONES as usize);
    lost
}

#[test]
fn a_copy_takes_what_is_whole_and_names_the_rest() {
    for file in filled_files() {
        assert_eq!(lost_from_copy(&flipped(&file, 9, 0)), []);
        assert_eq!(lost_from_copy(&spoiled(file.clone(), b"zone 042")), [42]);
        assert_eq!(lost_from_copy(&spoiled(file.clone(), b"zkey 42zkey 43")), [43]);
        let mut wiped = file.clone();
        let holds_zone = |page: &&mut [u8]| page.windows(8).any(|bytes| bytes == b"zone 042");
        wiped.chunks_mut(4096).filter(holds_zone).for_each(|page| page.fill(0));
        assert!((1..50).contains(&lost_from_copy(&wiped).len()));
    }
}
