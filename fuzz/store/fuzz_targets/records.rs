//! Changes a store, damages its keys, records and schemas, repairs the checksums, and uses it further. Every call
//! must give a value or an error, and while nothing is damaged a link leads to its own object or to none.
//!
//! The store's own modules are compiled here over another backend, in [`memory`].

#![no_main]
#![allow(dead_code, reason = "only the real backends use some of the store's items")]

#[path = "../../../crates/zonal-store/src/backend.rs"]
mod backend;
#[path = "../../../crates/zonal-store/src/checks.rs"]
mod checks;
#[path = "../../../crates/zonal-store/src/entries.rs"]
mod entries;
#[path = "../../../crates/zonal-store/src/error.rs"]
mod error;
#[path = "../../../crates/zonal-store/src/keys.rs"]
mod keys;
mod memory;
#[path = "../../../crates/zonal-store/src/pending.rs"]
mod pending;
#[path = "../../../crates/zonal-store/src/reader.rs"]
mod reader;
#[path = "../../../crates/zonal-store/src/record.rs"]
mod record;
#[path = "../../../crates/zonal-store/src/store.rs"]
mod store;
#[path = "../../../crates/zonal-store/src/survey.rs"]
mod survey;
#[path = "../../../crates/zonal-store/src/touch.rs"]
mod touch;
#[path = "../../../crates/zonal-store/src/transaction.rs"]
mod transaction;
#[path = "../../../crates/zonal-store/src/turn.rs"]
mod turn;
#[path = "../../../crates/zonal-store/src/views.rs"]
mod views;

use error::{Error, ErrorKind};
use keys::KeyRange;
use memory::{FILE, Map, Memory};
use reader::Reader;
use store::Store;
use transaction::Transaction;
use zonal::{Empty, Link, Nested, Ref, Zone, ZoneId, zoned};

#[zoned]
#[derive(Debug)]
struct Page {
    notes: zonal::Vec<Ref<Note>>,
    child: Option<Nested<zonal::String>>,
}

#[zoned]
#[derive(Debug)]
struct Note {
    serial: u32,
    text: zonal::String,
}

/// An earlier version of [`Page`].
#[zoned]
struct OldPage {
    child: Nested<zonal::String>,
    notes: zonal::Vec<Ref<Note>>,
}

const KEYS: [&str; 4] = ["", "a", "a/b", "é"];

thread_local! {
    static IDS: std::cell::Cell<u64> = const { std::cell::Cell::new(0) };
}

/// Looks random, and is the same on each run of an input.
fn new_id() -> ZoneId {
    let count = IDS.replace(IDS.get() + 1) + 1;
    ZoneId::new(rapidhash::v3::rapidhash_v3(&count.to_le_bytes())).unwrap()
}

/// The position of a link in `links` is the serial number of its note.
fn apply(store: &Store, links: &mut Vec<Link<Note>>, [operation, argument]: [u8; 2]) -> Result<(), Error> {
    let (key, other) = (KEYS[usize::from(argument % 4)], KEYS[usize::from(argument / 4 % 4)]);
    let (serial, link) = (links.len() as u32, links.get(usize::from(argument / 4)).copied());
    let mut changes = store.write()?;
    match operation % 9 {
        0 => _ = changes.put(key, &Zone::<Page>::new(NewPage { notes: Empty, child: Empty }))?,
        1 => {
            _ = changes.put(key, &Zone::<OldPage>::new(NewOldPage { child: Zone::new(key), notes: Empty }))?
        }
        2 | 3 => links.push(changes.edit::<Page, _, Error>(key, |z| {
            let text = "é".repeat(argument.into());
            let note = z.add(NewNote { serial, text });
            z.notes_mut().extend((operation % 9 == 2).then_some(note));
            Ok(z.export(note)?)
        })?),
        4 => _ = changes.edit::<Page, _, Error>(key, |z| Ok(link.map(|link| z.withdraw(link).is_ok())))?,
        5 => changes.rename(key, other)?,
        6 => _ = changes.delete(key)?,
        7 => _ = changes.migrate::<Page>(key..=other)?,
        _ => _ = changes.get::<Page>(key)?.map(|zone| changes.put(other, &zone)).transpose()?,
    }
    if operation < 224 { changes.commit() } else { Ok(()) }
}

fn damage(entries: &mut Map, (entry, how, at, byte): (u8, u8, u16, u8)) {
    let Some(key) = entries.keys().nth(usize::from(entry) % entries.len().max(1)) else { return };
    let (mut key, mut value) = entries.remove_entry(&key.clone()).unwrap();
    let at = usize::from(at);
    match (how % 8, key.len(), value.len()) {
        (0, ..) => return,
        (1, len @ 1.., _) => key[at % len] ^= byte,
        (2, ..) => value.resize(at % 1024, byte),
        (3, ..) => value = entries.values().nth(at % 8).cloned().unwrap_or_default(),
        (4 | 5, _, len @ 1..) => value[at % len] ^= byte,
        (_, _, len @ 1..) => value[len - 1 - at % len] ^= byte,
        _ => {}
    }
    entries.insert(key, value);
}

/// Gives a value the checks of its key and content.
fn repair(key: &[u8], value: &mut Vec<u8>) {
    let Some(content) = value.get(checks::SIZE..).map(<[u8]>::to_vec) else { return };
    value.clear();
    checks::append_value(value, key, &[&content]);
}

fn read_all(store: &Store, links: &[Link<Note>], is_whole: bool) {
    let snapshot = store.read().unwrap();
    for key in snapshot.keys(..) {
        let page = key.and_then(|key| snapshot.get_migrated::<Page>(&key));
        assert!(!is_whole || matches!(page, Ok(Some(_))), "{page:?}");
    }
    snapshot.scan::<Page>(KeyRange::prefix("a")).for_each(drop);
    let _ = snapshot.view::<Page>("a", &mut zonal::Image::new());
    let survey = snapshot.check();
    assert!(!is_whole || survey.is_ok_and(|survey| survey.damage.is_empty()));
    for (serial, &link) in (0..).zip(links) {
        match snapshot.resolve::<Page, _>(link) {
            Ok(note) => assert!(!is_whole || note.serial == serial),
            Err(error) => assert!(!is_whole || error.kind() != ErrorKind::Damaged, "{error}"),
        }
    }
}

libfuzzer_sys::fuzz_target!(|input: (Vec<[u8; 2]>, Vec<(u8, u8, u16, u8)>, Vec<[u8; 2]>)| {
    let (before, damages, after) = input;
    FILE.take();
    IDS.take();
    let (mut links, store) = (Vec::new(), Store::on(Memory));
    before.into_iter().take(16).for_each(|step| _ = apply(&store, &mut links, step));
    let is_whole = damages.is_empty();
    FILE.with_borrow_mut(|entries| {
        damages.into_iter().take(6).for_each(|how| damage(entries, how));
        entries.iter_mut().for_each(|(key, value)| repair(key, value));
    });

    // A store that stays open remembers its schemas.
    let store = if is_whole { store } else { Store::on(Memory) };
    read_all(&store, &links, is_whole);
    after.into_iter().take(8).for_each(|step| _ = apply(&store, &mut links, step));
    read_all(&store, &links, is_whole);
});
