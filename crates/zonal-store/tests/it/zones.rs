//! Putting, editing, deleting and scanning, alone and in transactions.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, Ordering};

use zonal::{PlaceError, Zone, zoned};
use zonal_slab::Slab;
use zonal_store::{Error, ErrorKind, KeyRange, Reader, Store};

use crate::new_store;

type Numbers = zonal::Vec<u32>;

fn content(reader: &Reader<'_>, range: impl Into<KeyRange>) -> BTreeMap<String, Vec<u32>> {
    reader.scan::<Numbers>(range).map(Result::unwrap).map(|(key, zone)| (key, zone.to_vec())).collect()
}

#[test]
fn random_transactions_match_a_model() {
    let (folder, mut store) = new_store();
    let (mut committed, mut rng) = (BTreeMap::<String, Vec<u32>>::new(), fastrand::Rng::with_seed(1));
    for round in 0..60 {
        let (snapshot, before) = (store.read().unwrap(), committed.clone());
        let (mut transaction, mut model) = (store.write().unwrap(), committed.clone());
        for _ in 0..30 {
            let [key, other] = [(); 2].map(|()| {
                (0..rng.u8(..4)).map(|_| ['a', 'b', 'é', '\0'][rng.usize(..4)]).collect::<String>()
            });
            match rng.u8(..6) {
                0 | 1 => {
                    let numbers = vec![round; rng.usize(..20).pow(3)];
                    transaction.put(&key, &Zone::<Numbers>::new(&numbers)).unwrap();
                    model.insert(key.clone(), numbers);
                }
                2 => assert_eq!(transaction.delete(&key).unwrap(), model.remove(&key).is_some()),
                3 => {
                    let edited = transaction.edit::<Numbers, _>(&key, |numbers| numbers.push(round));
                    let expected = model.get_mut(&key).map(|numbers| numbers.push(round));
                    assert_eq!(edited.map_err(|error| error.kind()), expected.ok_or(ErrorKind::NoSuchKey));
                }
                4 => {
                    let expected = match (model.contains_key(&key), model.contains_key(&other)) {
                        (false, _) => Some(ErrorKind::NoSuchKey),
                        (true, true) => Some(ErrorKind::KeyTaken),
                        (true, false) => {
                            model.remove(&key).and_then(|zone| model.insert(other.clone(), zone)).and(None)
                        }
                    };
                    assert_eq!(transaction.rename(&key, &other).err().map(|error| error.kind()), expected);
                }
                _ => {
                    let listed = |range: KeyRange| transaction.keys(range).map(Result::unwrap);
                    let range = key.as_str()..=other.as_str();
                    assert!(
                        listed(range.clone().into())
                            .eq(model.keys().filter(|k| range.contains(&k.as_str())).cloned())
                    );
                    assert!(
                        listed(KeyRange::prefix(&key))
                            .eq(model.keys().filter(|k| k.starts_with(&key)).cloned())
                    );
                }
            }
            let zone = transaction.get::<Numbers>(&key).unwrap();
            assert_eq!(zone.as_ref().map(|zone| zone.to_vec()).as_ref(), model.get(&key));
            zone.inspect(|zone| assert_eq!(transaction.key_of(zone.id().unwrap()).unwrap(), Some(key)));
        }
        assert_eq!(content(&transaction, ..), model);
        if rng.u8(..4) != 0 {
            transaction.commit().unwrap();
            committed = model;
        } else {
            drop(transaction);
        }
        assert_eq!(content(&snapshot, ..), before);
        drop(snapshot);
        if round % 20 == 19 {
            store.compact().unwrap();
            drop(store);
            store = Store::open_checked(folder.path().join("store")).unwrap();
        }
        assert_eq!(content(&store.read().unwrap(), ..), committed);
    }
}

#[test]
fn a_failed_edit_changes_nothing() {
    let (_folder, store) = new_store();
    store.put("a", &Zone::<Numbers>::new([1])).unwrap();
    let mut transaction = store.write().unwrap();
    let failed = transaction.try_edit::<Numbers, (), Error>("a", |numbers| {
        numbers.clear();
        Err(PlaceError::Full.into())
    });
    assert!(failed.is_err());
    transaction.commit().unwrap();
    let panics = || {
        store.edit::<Numbers, ()>("a", |numbers| {
            numbers.clear();
            resume_unwind(Box::new(()))
        })
    };
    assert!(catch_unwind(AssertUnwindSafe(panics)).is_err());
    store.edit::<Numbers, _>("a", |numbers| numbers.push(2)).unwrap();
    assert_eq!(*store.get::<Numbers>("a").unwrap().unwrap(), [1, 2]);
}

#[test]
fn readers_see_whole_commits_beside_writers() {
    let (_folder, store) = new_store();
    let put = |key: &str| store.put(key, &Zone::<i64>::new(0)).unwrap();
    let (_, done) = (["debit", "credit"].map(put), AtomicBool::new(false));
    let transfer = || {
        for _ in 0..100 {
            let mut transaction = store.write().unwrap();
            transaction.edit::<i64, _>("debit", |z| *z.as_plain_mut() -= 1).unwrap();
            transaction.edit::<i64, _>("credit", |z| *z.as_plain_mut() += 1).unwrap();
            transaction.commit().unwrap();
        }
    };
    std::thread::scope(|threads| {
        threads.spawn(|| {
            while !done.load(Ordering::Relaxed) {
                let snapshot = store.read().unwrap();
                let [debit, credit] = ["debit", "credit"].map(|key| {
                    std::thread::yield_now();
                    *snapshot.get::<i64>(key).unwrap().unwrap()
                });
                assert_eq!(debit + credit, 0);
            }
        });
        let outcomes = [threads.spawn(transfer), threads.spawn(transfer)].map(|writer| writer.join().is_ok());
        done.store(true, Ordering::Relaxed);
        assert_eq!(outcomes, [true; 2]);
    });
    assert_eq!(*store.get::<i64>("credit").unwrap().unwrap(), 200);
}

#[zoned]
#[derive(Debug)]
struct Reading {
    an_unmistakable_field_name: u32,
}

#[test]
fn each_schema_is_stored_once() {
    let (folder, store) = new_store();
    let zone = Zone::<Reading>::new(NewReading { an_unmistakable_field_name: 7 });
    store.transact(|all| (0..500).try_for_each(|n| all.put(&n.to_string(), &zone).map(drop))).unwrap();
    drop(store);
    let file = std::fs::read(folder.path().join("store")).unwrap();
    assert_eq!(file.windows(15).filter(|bytes| bytes == b"an_unmistakable").count(), 1);
    let store = Store::open(folder.path().join("store")).unwrap();
    let image = store.read().unwrap().image("499").unwrap().unwrap();
    assert_eq!(Zone::<Reading>::view(&image).unwrap().an_unmistakable_field_name, 7);
}

#[test]
fn types_and_disciplines_mix_and_a_wrong_one_is_named() {
    let (_folder, store) = new_store();
    store.put("a", &Zone::<Reading>::new(NewReading { an_unmistakable_field_name: 7 })).unwrap();
    store.put("b", &Zone::<zonal::Vec<u32, Slab>>::new([1])).unwrap();
    store.edit::<zonal::Vec<u32, Slab>, _>("b", |numbers| numbers.push(2)).unwrap();
    let reader = store.read().unwrap();
    let [first, second] = reader.scan::<zonal::Vec<u32, Slab>>(..).collect::<Vec<_>>().try_into().unwrap();
    assert_eq!(*second.unwrap().1, [1, 2]);
    let error = first.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Zone(zonal::ErrorKind::WrongType));
    assert!(error.to_string().starts_with(r#"zone "a": "#), "{error}");
}

#[test]
fn threads_can_read_one_transaction_at_once() {
    let (_folder, store) = new_store();
    let mut transaction = store.write().unwrap();
    transaction.put("a", &Zone::<Numbers>::new(0..10_000)).unwrap();
    let read = || (0..2000).for_each(|_| assert!(transaction.image("a").unwrap().is_some()));
    std::thread::scope(|threads| (0..4).for_each(|_| drop(threads.spawn(read))));
}

#[test]
fn a_range_that_runs_backwards_is_empty() {
    let (_folder, store) = new_store();
    store.put("b", &Zone::<Numbers>::new([1])).unwrap();
    assert_eq!(store.read().unwrap().keys("c".."a").count(), 0);
}
