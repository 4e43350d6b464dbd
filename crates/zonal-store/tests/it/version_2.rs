//! `tests/stores/version-2.store` was written in the format `zonal-store 2`, and must open whole for ever.

use tempfile::NamedTempFile;
use zonal::{Empty, Link, LinkError, Ref, Zone, ZoneId};
use zonal_slab::Slab;
use zonal_store::{ErrorKind, Store};

const FILE: &[u8] = include_bytes!("../stores/version-2.store");

type Authors = zonal::Vec<Ref<zonal::String>>;
type Books = zonal::BTreeMap<zonal::String, Link<zonal::String>>;

fn id(number: u64) -> ZoneId {
    ZoneId::new(number).unwrap()
}

fn expect_whole(store: &Store) {
    let reader = store.read().unwrap();
    let keys = ["authors", "books", "large", "é\0"];
    assert_eq!(reader.keys(..).map(Result::unwrap).collect::<Vec<_>>(), keys);
    for (key, number) in keys.into_iter().zip([1, 3, 4, 5]) {
        assert_eq!(reader.key_of(id(number)).unwrap().as_deref(), Some(key));
    }
    let books = reader.get::<Books>("books").unwrap().unwrap();
    assert_eq!(*reader.resolve::<Authors, _>(books["Emma"]).unwrap(), "Jane Austen");
    let lost = reader.resolve::<Authors, _>(books["Lost"]).unwrap_err();
    assert_eq!((books.len(), lost.kind()), (2, ErrorKind::Link(LinkError::MissingZone(2))));
    assert!(reader.get::<zonal::Vec<u32>>("large").unwrap().unwrap().iter().copied().eq(0..5000));
    assert_eq!(*reader.get::<zonal::String<Slab>>("é\0").unwrap().unwrap(), "in a slab zone");
    let survey = reader.check().unwrap();
    assert_eq!((survey.whole, survey.damage.len()), (4, 0));
}

#[test]
fn it_is_read_and_written() {
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, FILE).unwrap();
    let mut store = Store::open_checked(file.path()).unwrap();
    expect_whole(&store);

    let mut retired = Zone::<Authors>::new(Empty);
    retired.set_id(id(2));
    retired.edit(|z| z.export(z.add::<zonal::String>("impostor"))).unwrap();
    assert_eq!(store.put("gone", &retired).unwrap_err().kind(), ErrorKind::AlreadyStored);
    store.put("added", &Zone::<u8>::new(1)).unwrap();
    store.delete("added").unwrap();
    store.compact().unwrap();
    expect_whole(&store);
}
