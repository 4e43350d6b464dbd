//! `tests/stores/version-1.store` was written in the format `zonal-store 1`, and must open whole for ever.

use std::fs;

use tempfile::NamedTempFile;
use zonal::{Empty, Link, LinkError, Ref, Zone, ZoneId, zoned};
use zonal_slab::Slab;
use zonal_store::{Error, ErrorKind, Store};

use crate::hooks::{Percent, set};
use crate::new_store;

const FILE: &[u8] = include_bytes!("../stores/version-1.store");

type Authors = zonal::Vec<Ref<zonal::String>>;

#[zoned]
#[derive(Debug)]
struct Book {
    title: zonal::String,
    pages: u32,
    author: Link<zonal::String>,
}

fn file_of(bytes: &[u8]) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    fs::write(file.path(), bytes).unwrap();
    file
}

fn expect_whole(store: &Store) {
    let reader = store.read().unwrap();
    let books = ["book/beowulf", "book/emma", "book/lost", "book/origin"];
    let keys = [&["", "authors"][..], &books, &["percent", "slab", "é\0"]].concat();
    assert_eq!(reader.keys(..).map(Result::unwrap).collect::<Vec<_>>(), keys);
    for (key, id) in keys.into_iter().zip([20, 1, 12, 10, 13, 11, 23, 22, 21]) {
        assert_eq!(reader.key_of(ZoneId::new(id).unwrap()).unwrap().as_deref(), Some(key));
    }
    let expected = [
        ("Beowulf", 213, Err(ErrorKind::Link(LinkError::Withdrawn))),
        ("Emma", 474, Ok("Jane Austen")),
        ("Lost", 1, Err(ErrorKind::Link(LinkError::MissingZone(2)))),
        ("On the Origin of Species", 502, Ok("Charles Darwin")),
    ];
    for (key, (title, pages, author)) in books.into_iter().zip(expected) {
        let book = reader.get::<Book>(key).unwrap().unwrap();
        let found = reader.resolve::<Authors, _>(book.author);
        assert_eq!((&*book.title, book.pages), (title, pages));
        assert_eq!(found.as_ref().map(|name| name.as_str()).map_err(Error::kind), author);
    }
    assert_eq!(*reader.get::<u8>("").unwrap().unwrap(), 7);
    let map = reader.get::<zonal::HashMap<zonal::String, i64>>("é\0").unwrap().unwrap();
    assert_eq!((map.len(), map["minus one"], map["two"]), (2, -1, 2));
    assert!(reader.get::<zonal::Vec<u32, Slab>>("slab").unwrap().unwrap().iter().copied().eq(0..2000));
    let survey = reader.check().unwrap();
    assert_eq!((survey.whole, survey.damage.len()), (9, 0));
}

#[test]
fn it_is_read_as_it_is_and_can_be_copied() {
    let (file, (_home, copy)) = (file_of(FILE), new_store());
    let store = Store::open_checked(file.path()).unwrap();
    expect_whole(&store);
    store.read().unwrap().copy_to(&copy).unwrap();
    expect_whole(&copy);
    drop(store);
    assert!(fs::read(file.path()).unwrap() == FILE);
}

#[test]
fn its_first_write_converts_it_whole() {
    let file = file_of(FILE);
    let (mut store, watcher) = (Store::open(file.path()).unwrap(), Store::open(file.path()).unwrap());
    let added = store
        .edit::<Authors, _, Error>("authors", |z| Ok(z.export(z.add::<zonal::String>("Mary Shelley"))?))
        .unwrap();
    assert_eq!(*watcher.resolve::<Authors, _>(added).unwrap(), "Mary Shelley");
    expect_whole(&watcher);
    let mut retired = Zone::<Authors>::new(Empty);
    retired.set_id(ZoneId::new(2).unwrap());
    retired.edit(|z| z.export(z.add::<zonal::String>("impostor"))).unwrap();
    assert_eq!(store.put("gone", &retired).unwrap_err().kind(), ErrorKind::AlreadyStored);
    store.compact().unwrap();
    expect_whole(&Store::open_checked(file.path()).unwrap());
}

#[test]
fn it_is_recovered_if_its_last_writer_crashed() {
    let file = file_of(FILE);
    let database = redb::Database::open(file.path()).unwrap();
    database.begin_write().unwrap().commit().unwrap();
    expect_whole(&Store::open(file_of(&fs::read(file.path()).unwrap()).path()).unwrap());
}

/// Damage that a later commit wrote again has a valid checksum in redb, and only the store can find it.
#[test]
fn converting_hides_no_damage() {
    let file = file_of(FILE);
    let database = redb::Database::open(file.path()).unwrap();
    let changes = database.begin_write().unwrap();
    let mut table = changes.open_table(redb::TableDefinition::<&[u8], &[u8]>::new("zonal-store 1")).unwrap();
    let [emma, mut lost] = ["zbook/emma", "zbook/lost"]
        .map(|key| table.remove(key.as_bytes()).unwrap().unwrap().value().to_vec());
    *lost.last_mut().unwrap() ^= 1;
    table.insert(&b"zbook/elma"[..], &*emma).unwrap();
    table.insert(&b"zbook/lost"[..], &*lost).unwrap();
    drop(table);
    changes.commit().unwrap();
    drop(database);

    let store = Store::open(file.path()).unwrap();
    for _before_and_after in 0..2 {
        let kinds = ["book/elma", "book/lost"].map(|key| store.get::<Book>(key).unwrap_err().kind());
        assert_eq!(kinds, [ErrorKind::Damaged; 2]);
        assert_eq!(store.get::<Book>("book/origin").unwrap().unwrap().pages, 502);
        store.delete("slab").unwrap();
    }
}

#[test]
fn a_zone_that_its_hook_refuses_can_be_repaired() {
    let file = file_of(FILE);
    let store = Store::open(file.path()).unwrap();
    assert!(store.get::<Percent>("percent").unwrap_err().to_string().contains("over 100"));
    #[allow(unsafe_code)]
    // SAFETY: no `unsafe` code relies on the hook of `Percent`.
    let repair =
        |value: u8| store.transact(|changes| unsafe { changes.repair("percent", |z| set(z, value)) });
    assert!(repair(101).unwrap_err().to_string().contains("over 100"));
    repair(100).unwrap();
    let repaired = store.get::<Percent>("percent").unwrap().unwrap();
    assert_eq!((repaired.value, repaired.id()), (100, ZoneId::new(23)));
}
