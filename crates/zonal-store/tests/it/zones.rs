//! Putting, editing, deleting and scanning, alone and in transactions.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, Ordering};

use zonal::{PlaceError, Zone, zoned};
use zonal_slab::Slab;
use zonal_store::{Error, ErrorKind, KeyRange, Reader, Store, Transaction};

use crate::{add, new_file_store, new_store};

type Numbers = zonal::Vec<u32>;

fn push(changes: &mut Transaction<'_>, key: &str, number: u32) -> Result<(), Error> {
    changes.edit::<Numbers, _, _>(key, |numbers| Ok(numbers.try_push(number)?))
}

fn content(reader: &Reader<'_>, range: impl Into<KeyRange>) -> BTreeMap<String, Vec<u32>> {
    reader.scan::<Numbers>(range).map(Result::unwrap).map(|(key, zone)| (key, zone.to_vec())).collect()
}

/// The content as the borrowing reads give it.
fn viewed(reader: &Reader<'_>) -> BTreeMap<String, Vec<u32>> {
    let (mut views, mut buffer, mut all) =
        (reader.views::<Numbers>(..), zonal::Image::new(), BTreeMap::new());
    while let Some((key, numbers)) = views.try_next().unwrap() {
        assert_eq!(reader.view::<Numbers>(key, &mut buffer).unwrap(), Some(numbers));
        all.insert(key.to_string(), numbers.to_vec());
    }
    assert_eq!(reader.view::<Numbers>("absent", &mut buffer).unwrap(), None);
    all
}

#[test]
fn random_transactions_match_a_model() {
    let (home, mut store) = new_store();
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
                    let edited = push(&mut transaction, &key, round);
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
        assert_eq!(viewed(&transaction), model);
        let sought = ["b", "a", "", "absent", "a", "é"];
        let many = transaction.get_many::<Numbers>(sought).unwrap();
        assert!(
            many.iter()
                .map(|zone| zone.as_ref().map(|zone| zone.to_vec()))
                .eq(sought.map(|key| model.get(key).cloned()))
        );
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
            store = home.open();
            assert!(store.read().unwrap().check().unwrap().damage.is_empty());
        }
        assert_eq!(content(&store.read().unwrap(), ..), committed);
    }
}

#[test]
fn a_failed_edit_changes_nothing() {
    let (_home, store) = new_store();
    store.put("a", &Zone::<Numbers>::new([1])).unwrap();
    let mut transaction = store.write().unwrap();
    let failed = transaction.edit::<Numbers, (), Error>("a", |numbers| {
        numbers.clear();
        Err(PlaceError::Full.into())
    });
    assert!(failed.is_err());
    transaction.commit().unwrap();
    let panics = || {
        store.edit::<Numbers, (), Error>("a", |numbers| {
            numbers.clear();
            resume_unwind(Box::new(()))
        })
    };
    assert!(catch_unwind(AssertUnwindSafe(panics)).is_err());
    let failed = store.edit::<Numbers, u32, Box<dyn std::error::Error>>("a", |numbers| {
        numbers.clear();
        Ok("no number".parse()?)
    });
    assert!(failed.is_err_and(|error| error.is::<std::num::ParseIntError>()));
    store.transact(|changes| push(changes, "a", 2)).unwrap();
    assert_eq!(*store.get::<Numbers>("a").unwrap().unwrap(), [1, 2]);
}

#[test]
fn readers_see_whole_commits_beside_writers() {
    let (_home, store) = new_store();
    let put = |key: &str| store.put(key, &Zone::<i64>::new(0)).unwrap();
    let (_, done) = (["debit", "credit"].map(put), AtomicBool::new(false));
    let transfer = || {
        for _ in 0..100 {
            let mut transaction = store.write().unwrap();
            add(&mut transaction, "debit", -1).unwrap();
            add(&mut transaction, "credit", 1).unwrap();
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
    let (home, store) = new_file_store();
    let zone = Zone::<Reading>::new(NewReading { an_unmistakable_field_name: 7 });
    store.transact(|all| (0..500).try_for_each(|n| all.put(&n.to_string(), &zone).map(drop))).unwrap();
    drop(store);
    let file = std::fs::read(home.path()).unwrap();
    assert_eq!(file.windows(15).filter(|bytes| bytes == b"an_unmistakable").count(), 1);
    let store = Store::open(home.path()).unwrap();
    let image = store.read().unwrap().image("499").unwrap().unwrap();
    assert_eq!(Zone::<Reading>::view(&image).unwrap().an_unmistakable_field_name, 7);
}

#[test]
fn types_and_disciplines_mix_and_a_wrong_one_is_named() {
    let (_home, store) = new_store();
    store.put("a", &Zone::<Reading>::new(NewReading { an_unmistakable_field_name: 7 })).unwrap();
    store.put("b", &Zone::<zonal::Vec<u32, Slab>>::new([1])).unwrap();
    store.edit::<zonal::Vec<u32, Slab>, _, Error>("b", |numbers| Ok(numbers.try_push(2)?)).unwrap();
    let reader = store.read().unwrap();
    let [first, second] = reader.scan::<zonal::Vec<u32, Slab>>(..).collect::<Vec<_>>().try_into().unwrap();
    assert_eq!(*second.unwrap().1, [1, 2]);
    let error = first.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Zone(zonal::ErrorKind::WrongType));
    assert!(error.to_string().starts_with(r#"zone "a": "#), "{error}");
}

#[test]
fn threads_can_read_one_transaction_at_once() {
    let (_home, store) = new_store();
    let mut transaction = store.write().unwrap();
    transaction.put("a", &Zone::<Numbers>::new(0..10_000)).unwrap();
    let read = || (0..2000).for_each(|_| assert!(transaction.image("a").unwrap().is_some()));
    std::thread::scope(|threads| (0..4).for_each(|_| drop(threads.spawn(read))));
}

#[test]
fn a_range_that_runs_backwards_is_empty() {
    let (_home, store) = new_store();
    store.put("b", &Zone::<Numbers>::new([1])).unwrap();
    assert_eq!(store.read().unwrap().keys("c".."a").count(), 0);
}

#[test]
fn a_transaction_larger_than_its_buffer_reads_its_writes_and_is_still_all_or_nothing() {
    let (_home, store) = new_store();
    let large = Zone::<zonal::Vec<u8>>::new(&vec![7; 3 << 20][..]);
    store.put("old", &large).unwrap();
    for commits in [false, true] {
        let mut changes = store.write().unwrap();
        assert!(changes.delete("old").unwrap());
        let keys: Vec<String> = (10..34).map(|number| number.to_string()).collect();
        keys.iter().for_each(|key| _ = changes.put(key, &large).unwrap());
        assert!(changes.delete("10").unwrap());
        assert!(
            changes.scan::<zonal::Vec<u8>>(..).map(|entry| entry.unwrap().0).eq(keys[1..].iter().cloned())
        );
        if commits {
            changes.commit().unwrap();
        } else {
            drop(changes);
        }
        assert_eq!(store.read().unwrap().keys(..).count(), if commits { 23 } else { 1 });
    }
}

/// On a server, such a transaction soon knows which keys are new without asking.
#[test]
fn a_bulk_load_finds_each_zone_that_it_replaces() {
    let (_home, store) = new_store();
    let key = |number: u32| format!("{number:04}");
    let put = |changes: &mut Transaction<'_>, number: u32, value: u32| {
        changes.put(&key(number), &Zone::<Numbers>::new([value])).unwrap()
    };
    let mut changes = store.write().unwrap();
    let old_ids: Vec<_> = (0..1200).step_by(2).map(|number| put(&mut changes, number, 0)).collect();
    changes.commit().unwrap();

    let mut changes = store.write().unwrap();
    let is_replaced = |number: u32| number % 2 == 1 || number.is_multiple_of(20);
    (0..1200).filter(|&number| is_replaced(number)).for_each(|number| _ = put(&mut changes, number, 1));
    changes.commit().unwrap();

    let reader = store.read().unwrap();
    let expected = (0..1200).map(|number| (key(number), vec![is_replaced(number).into()]));
    assert!(content(&reader, ..).into_iter().eq(expected));
    assert!(old_ids.iter().step_by(10).all(|&id| reader.key_of(id).unwrap().is_none()));
    assert!(reader.check().unwrap().damage.is_empty());
}

/// On a server, a page of many small zones leaves out a large one, which is fetched by itself.
#[test]
fn a_scan_gives_large_zones_among_small_ones() {
    let (_home, store) = new_store();
    let len_of = |number: usize| if number == 100 || number == 199 { 300_000 } else { 1 };
    let mut changes = store.write().unwrap();
    for number in 0..200 {
        changes
            .put(&format!("{number:03}"), &Zone::<zonal::Vec<u8>>::new(&vec![7; len_of(number)][..]))
            .unwrap();
    }
    changes.commit().unwrap();
    let reader = store.read().unwrap();
    assert!(reader.scan::<zonal::Vec<u8>>(..).map(|entry| entry.unwrap().1.len()).eq((0..200).map(len_of)));
}

#[test]
fn a_view_of_another_type_names_the_difference() {
    let (_home, store) = new_store();
    store.put("a", &Zone::<i32>::new(-1)).unwrap();
    let reader = store.read().unwrap();
    let expected = reader.get::<u32>("a").unwrap_err().to_string();
    assert_eq!(reader.view::<u32>("a", &mut zonal::Image::new()).unwrap_err().to_string(), expected);
    assert_eq!(reader.views::<u32>(..).try_next().unwrap_err().to_string(), expected);
}

#[test]
fn a_stored_zone_gives_back_the_image_that_it_had() {
    let (_home, store) = new_store();
    for len in [1, 20_000] {
        let mut zone = Zone::<Numbers>::new(0..len);
        zone.set_id(store.put("a", &zone).unwrap());
        assert_eq!(store.read().unwrap().image("a").unwrap().unwrap(), zone.to_bytes());
    }
}

#[test]
fn writing_through_the_store_inside_a_transaction_is_an_error() {
    let (_home, store) = new_store();
    let (zone, mut changes) = (Zone::<i64>::new(1), store.write().unwrap());
    changes.put("a", &zone).unwrap();
    let errors = [store.put("b", &zone).err(), store.delete("a").err(), store.write().err()];
    assert_eq!(errors.map(|error| error.unwrap().kind()), [ErrorKind::NestedWrite; 3]);
    assert!(store.get::<i64>("a").unwrap().is_none());
    changes.commit().unwrap();
    let nested = store.edit::<i64, _, _>("a", |_| store.put("b", &zone));
    assert_eq!(nested.unwrap_err().kind(), ErrorKind::NestedWrite);
    store.put("b", &zone).unwrap();
}

#[test]
fn a_key_past_the_limit_is_refused_and_the_transaction_goes_on() {
    let (_home, store) = new_store();
    let (zone, mut changes, mut rng) =
        (Zone::<u8>::new(1), store.write().unwrap(), fastrand::Rng::with_seed(1));
    let longest_everywhere: String = (0..2048).map(|_| rng.alphanumeric()).collect();
    assert_eq!(changes.put(&"k".repeat(2 << 20), &zone).unwrap_err().kind(), ErrorKind::TooLarge);
    changes.put(&longest_everywhere, &zone).unwrap();
    changes.commit().unwrap();
    assert!(store.read().unwrap().keys(..).map(Result::unwrap).eq([longest_everywhere]));
}

#[test]
fn edits_of_one_zone_from_many_stores_are_all_kept() {
    let (home, store) = new_store();
    store.put("count", &Zone::<i64>::new(0)).unwrap();
    let count = |store: Store| {
        for _ in 0..25 {
            store.transact(|changes| add(changes, "count", 1)).unwrap();
            store.put("last", &Zone::<u8>::new(1)).unwrap();
        }
    };
    std::thread::scope(|threads| (0..4).for_each(|_| drop(threads.spawn(|| count(home.open())))));
    assert_eq!(*store.get::<i64>("count").unwrap().unwrap(), 100);
    assert!(store.read().unwrap().check().unwrap().damage.is_empty());
}
