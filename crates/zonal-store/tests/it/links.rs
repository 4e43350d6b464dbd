//! A link through the store leads to its object or to an error, never to another object.

use zonal::{Empty, Link, LinkError, Ref, Zone};
use zonal_store::{Error, ErrorKind, Store, Transaction, new_id};

use crate::new_store;

type Words = zonal::Vec<Ref<zonal::String>>;
type Word = Link<zonal::String>;

fn export(transaction: &mut Transaction<'_>, key: &str, word: &str) -> Result<Word, Error> {
    transaction.edit::<Words, _, _>(key, |z| Ok(z.export(z.add(word))?))
}

fn new_word(store: &Store, key: &str, word: &str) -> Word {
    store.put(key, &Zone::<Words>::new(Empty)).unwrap();
    store.transact(|transaction| export(transaction, key, word)).unwrap()
}

fn resolve(store: &Store, link: Word) -> Result<String, ErrorKind> {
    store.resolve::<Words, _>(link).map(|word| word.to_string()).map_err(|error| error.kind())
}

fn missing(link: Word) -> Result<String, ErrorKind> {
    Err(ErrorKind::Link(LinkError::MissingZone(link.zone().unwrap().get())))
}

#[test]
fn a_link_holds_through_edits_renames_and_reopening() {
    let (home, mut store) = new_store();
    let (first, other) = (new_word(&store, "a", "first"), new_word(&store, "b", "other"));
    let second = store.transact(|transaction| export(transaction, "a", "second")).unwrap();
    store.edit::<Words, _, Error>("a", |z| Ok(z.withdraw(first).map(drop)?)).unwrap();
    store.transact(|transaction| transaction.rename("a", "")).unwrap();
    store.compact().unwrap();
    drop(store);
    let store = home.open();
    assert_eq!([second, other].map(|link| resolve(&store, link).unwrap()), ["second", "other"]);
    assert_eq!(resolve(&store, first), Err(ErrorKind::Link(LinkError::Withdrawn)));
    let mistyped = store.resolve::<Words, u64>(Link::new(second.zone().unwrap(), second.number()));
    assert_eq!(mistyped.unwrap_err().kind(), ErrorKind::Link(LinkError::WrongType));
    let wrong_root = store.resolve::<u64, _>(second);
    assert_eq!(wrong_root.unwrap_err().kind(), ErrorKind::Zone(zonal::ErrorKind::WrongType));
}

#[test]
fn a_link_into_a_replaced_or_deleted_zone_or_another_store_is_missing() {
    let ((_first, store), (_second, elsewhere)) = (new_store(), new_store());
    let [replaced, deleted] = ["a", "b"].map(|key| new_word(&store, key, "old"));
    let held = store.resolve::<Words, _>(deleted).unwrap();
    assert!(store.delete("b").unwrap());
    for key in ["a", "b"] {
        assert_eq!(resolve(&store, new_word(&store, key, "new")).unwrap(), "new");
    }
    for link in [replaced, deleted, new_word(&elsewhere, "a", "foreign")] {
        assert_eq!(resolve(&store, link), missing(link));
    }
    assert_eq!(*held, "old");
}

#[test]
fn a_zone_with_exports_enters_once() {
    let (_home, store) = new_store();
    let mut zone = Zone::<Words>::new(Empty);
    zone.set_id(new_id());
    let mut twin = zone.clone();
    let link = zone.edit(|z| z.export(z.add("original"))).unwrap();
    assert_eq!(twin.edit(|z| z.export(z.add("impostor"))), Ok(link));
    assert_eq!(store.put("a", &zone).ok(), zone.id());
    for key in ["a", "b"] {
        assert_eq!(store.put(key, &twin).unwrap_err().kind(), ErrorKind::AlreadyStored);
    }
    assert_eq!(resolve(&store, link).unwrap(), "original");
    store.delete("a").unwrap();
    assert_eq!(store.put("a", &twin).unwrap_err().kind(), ErrorKind::AlreadyStored);
    assert_eq!(resolve(&store, link), missing(link));
}

#[test]
fn a_copy_without_exports_gets_an_id_of_its_own() {
    let (_home, store) = new_store();
    let id = store.put("a", &Zone::<Words>::new(Empty)).unwrap();
    store.edit::<Words, _, Error>("a", |z| Ok(z.pop().is_some())).unwrap();
    let copy = store.get::<Words>("a").unwrap().unwrap();
    assert_ne!(store.put("b", &copy).unwrap(), id);
    assert_eq!(store.read().unwrap().key_of(id).unwrap().unwrap(), "a");
}

#[test]
fn a_link_from_a_discarded_edit_stays_dead() {
    let (home, store) = new_store();
    new_word(&store, "a", "kept");
    let mut dead = vec![export(&mut store.write().unwrap(), "a", "discarded").unwrap()];
    let mut transaction = store.write().unwrap();
    export(&mut transaction, "a", "committed").unwrap();
    let failed = transaction.edit::<Words, (), Error>("a", |z| {
        dead.push(z.export(z.add("failed"))?);
        Err(LinkError::NoId.into())
    });
    assert!(failed.is_err());
    transaction.commit().unwrap();
    let panicking = || {
        store.edit::<Words, (), Error>("a", |z| {
            dead.push(z.export(z.add("panicked")).unwrap());
            std::panic::resume_unwind(Box::new(()))
        })
    };
    assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(panicking)).is_err());
    // Another opening knows as little of those edits as another process would.
    for word in ["later", "later still", "last"] {
        home.open().transact(|transaction| export(transaction, "a", word)).unwrap();
    }
    for link in dead {
        assert_eq!(resolve(&store, link), Err(ErrorKind::Link(LinkError::Withdrawn)));
    }
}

#[test]
fn a_reader_opens_a_linked_zone_once_and_a_transaction_sees_its_own_writes() {
    let (_home, store) = new_store();
    let link = new_word(&store, "a", "old");
    let reader = store.read().unwrap();
    let first = reader.resolve::<Words, _>(link).unwrap();

    let mut transaction = store.write().unwrap();
    assert_eq!(*transaction.resolve::<Words, _>(link).unwrap(), "old");
    let edit =
        transaction.edit::<Words, _, Error>("a", |z| Ok(z.follow(link).map(|word| z[word].set("new"))?));
    edit.unwrap();
    assert_eq!(*transaction.resolve::<Words, _>(link).unwrap(), "new");
    transaction.delete("a").unwrap();
    assert!(transaction.resolve::<Words, _>(link).is_err());
    transaction.commit().unwrap();

    assert!(zonal::Held::ptr_eq(&first, &reader.resolve::<Words, _>(link).unwrap()));
    assert!(reader.resolve::<u64, _>(link).is_err());
}
