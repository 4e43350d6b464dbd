//! Files that are not stores, or no longer whole.

use std::fs;

use zonal::Zone;
use zonal_store::{Error, ErrorKind, Store};

use crate::new_store;

#[test]
fn another_kind_of_file_is_refused_and_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("file");
    for content in [&b"x"[..], &b"name,size\n".repeat(1000), &Zone::<u8>::new(1).to_bytes()] {
        fs::write(&path, content).unwrap();
        let error = Store::open(&path).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::NotAStore, "{error}");
        assert!(error.to_string().starts_with(path.to_str().unwrap()));
        assert_eq!(fs::read(&path).unwrap(), content);
    }
    let absent = Store::open(folder.path().join("no/such/folder")).unwrap_err();
    assert_eq!(absent.kind(), ErrorKind::Io(std::io::ErrorKind::NotFound));
    assert!(matches!(Store::open(folder.path()).unwrap_err().kind(), ErrorKind::Io(_)));
}

#[test]
fn another_programs_database_is_refused() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let database = redb::Database::create(file.path()).unwrap();
    let transaction = database.begin_write().unwrap();
    transaction.open_table(redb::TableDefinition::<u8, u8>::new("theirs")).unwrap();
    transaction.commit().unwrap();
    drop(database);
    assert_eq!(Store::open(file.path()).unwrap_err().kind(), ErrorKind::NotAStore);
}

#[test]
fn an_empty_file_becomes_a_store() {
    let file = tempfile::NamedTempFile::new().unwrap();
    Store::open(file.path()).unwrap().put("a", &Zone::<u8>::new(1)).unwrap();
    assert_eq!(*Store::open(file.path()).unwrap().get::<u8>("a").unwrap().unwrap(), 1);
}

fn text_of(number: u32) -> String {
    format!("the text of zone {number:03}")
}

fn filled_file() -> Vec<u8> {
    let (folder, mut store) = new_store();
    let mut all = store.write().unwrap();
    for number in 0..100 {
        let mut zone = Zone::<zonal::String>::new(text_of(number));
        zone.set_id(zonal::ZoneId::new(u64::from(number) + 1).unwrap());
        all.put(&number.to_string(), &zone).unwrap();
    }
    all.commit().unwrap();
    store.compact().unwrap();
    drop(store);
    fs::read(folder.path().join("store")).unwrap()
}

/// How many zones are there. Each that is must be right.
fn count_zones(store: Result<Store, Error>) -> Result<usize, Error> {
    let (store, mut count) = (store?, 0);
    for number in 0..100 {
        let zone = store.get::<zonal::String>(&number.to_string())?;
        count += usize::from(zone.inspect(|zone| assert_eq!(**zone, text_of(number))).is_some());
    }
    Ok(count)
}

#[test]
fn a_file_that_is_cut_short_is_refused() {
    let (whole, file) = (filled_file(), tempfile::NamedTempFile::new().unwrap());
    for len in [20, 400, 4096, whole.len() / 2, whole.len() - 1] {
        fs::write(file.path(), &whole[..len]).unwrap();
        let error = count_zones(Store::open(file.path())).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Damaged, "{len}: {error}");
    }
}

#[test]
fn a_damaged_zone_is_named_and_the_others_are_read() {
    let (mut bytes, file) = (filled_file(), tempfile::NamedTempFile::new().unwrap());
    while let Some(at) = bytes.windows(8).position(|bytes| bytes == b"zone 042") {
        bytes[at] = b'b';
    }
    fs::write(file.path(), &bytes).unwrap();
    let store = Store::open(file.path()).unwrap();
    let reader = store.read().unwrap();
    let errors: Vec<_> =
        reader.scan::<zonal::String>(..).filter_map(Result::err).map(|error| error.to_string()).collect();
    assert_eq!(errors, [r#"zone "42": the image is damaged: its checksum does not match"#]);
    assert!(store.delete("42").unwrap());
}

#[test]
fn random_damage_never_gives_a_wrong_zone() {
    let (whole, file) = (filled_file(), tempfile::NamedTempFile::new().unwrap());
    let used: Vec<usize> = (0..whole.len()).filter(|&at| whole[at] != 0 && whole[at] != 0xff).collect();
    let (mut rng, mut refused) = (fastrand::Rng::with_seed(1), 0);
    for _ in 0..150 {
        let mut bytes = whole.clone();
        bytes[used[rng.usize(..used.len())]] ^= 1 << rng.u8(..8);
        fs::write(file.path(), &bytes).unwrap();
        match count_zones(Store::open_checked(file.path())) {
            Ok(count) => assert_eq!(count, 100),
            Err(_) => refused += 1,
        }
        fs::write(file.path(), &bytes).unwrap();
        drop(count_zones(Store::open(file.path())));
    }
    assert!(refused > 50, "{refused}");
}
