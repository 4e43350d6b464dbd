//! `Rc` and `Arc` stay shared.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::{Arc, Mutex};

use zonal::mirror::Content;
use zonal::{Mirror, Mirrored, Ref, Zone};

use super::round_trip;

#[derive(Mirror, Clone, Debug, PartialEq)]
struct Entry {
    licence: Arc<str>,
    again: Option<Arc<str>>,
    tags: Rc<[String]>,
}

fn entries() -> Vec<Entry> {
    let licence = Arc::<str>::from("free");
    let entry = Entry { again: Some(licence.clone()), licence, tags: Rc::from([String::from("tag")]) };
    vec![entry.clone(), entry.clone(), Entry { licence: "free".into(), ..entry }]
}

#[test]
fn what_is_shared_stays_so_in_both_directions() {
    let zone = round_trip(entries());
    assert!(
        Ref::ptr_eq(&zone[0].licence, &zone[1].licence) && !Ref::ptr_eq(&zone[0].licence, &zone[2].licence)
    );
    let back = Vec::<Entry>::from_zoned(&zone).unwrap();
    assert!(
        Arc::ptr_eq(&back[0].licence, &back[1].licence) && !Arc::ptr_eq(&back[0].licence, &back[2].licence)
    );
    assert_eq!((Arc::strong_count(&back[0].licence), Rc::strong_count(&back[0].tags)), (5, 3));
}

#[test]
fn a_reference_is_a_place_that_keeps_sharing() {
    let entries = entries();
    let mut zone = Zone::<Mirrored<Vec<Entry>>>::new(&entries);
    assert_eq!(*zone.to_bytes(), *zonal::to_bytes(&entries).unwrap());
    zone.edit(|z| z.push(&entries[0]));
    assert!(Ref::ptr_eq(&zone[3].licence, zone[3].again.as_ref().unwrap()));
    assert_eq!(Arc::strong_count(&entries[0].licence), 5);
}

#[test]
fn sharing_in_a_hashed_map_gives_the_same_bytes() {
    let shared = [Rc::new(1_u8), Rc::new(2)];
    let map = || (0..30_usize).map(|n| (n, shared[n % 2].clone())).collect::<HashMap<_, _>>();
    assert_eq!(*round_trip(map()).to_bytes(), *round_trip(map()).to_bytes());
}

#[derive(Mirror, Default)]
pub struct Node {
    #[mirror(with = Vec<Rc<Content>>)]
    pub next: Vec<Rc<RefCell<Node>>>,
    #[mirror(with = Content)]
    pub visits: Mutex<u8>,
}

#[test]
fn cells_behind_a_shared_pointer_stay_shared() {
    let leaf = Rc::new(RefCell::new(Node { next: vec![], visits: 7.into() }));
    let bytes = zonal::to_bytes(&Node { next: vec![leaf.clone(), leaf], ..Node::default() }).unwrap();
    let back: Node = zonal::from_bytes(&bytes).unwrap();
    assert!(Rc::ptr_eq(&back.next[0], &back.next[1]));
    assert_eq!(*back.next[0].borrow().visits.lock().unwrap(), 7);
}

/// Each `Rc` that this makes is freed at once, and the next would get its address.
struct Fresh;

impl zonal::mirror::Adapter<u8> for Fresh {
    type Stored = Rc<u8>;

    fn store(value: &u8) -> Result<Rc<u8>, Box<dyn std::error::Error>> {
        Ok(Rc::new(*value))
    }

    fn restore(stored: Rc<u8>) -> Result<u8, Box<dyn std::error::Error>> {
        Ok(*stored)
    }
}

#[test]
fn short_lived_pointers_are_not_taken_for_each_other() {
    #[derive(Mirror, Debug, PartialEq)]
    struct Numbers(#[mirror(with = Vec<Fresh>)] Vec<u8>);

    round_trip(Numbers(vec![1, 2, 3]));
}
