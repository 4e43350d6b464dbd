//! Nothing recurses on data, and shared nodes do not multiply.

use std::cmp::Ordering;
use std::hash::{BuildHasher, RandomState};

use zonal::{Boxed, Discipline, Empty, Heap, Import, Nested, Ref, Relocatable, Zone, zoned};

use crate::types::reopened;

const DEPTH: u32 = 1_000_000;

fn on_a_small_stack(test: fn()) {
    std::thread::Builder::new().stack_size(256 * 1024).spawn(test).unwrap().join().unwrap();
}

/// The number follows the rest of the chain, so an order is decided at the far end.
#[zoned]
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Chain<D: Discipline = Relocatable> {
    boxed: Option<zonal::Box<Self, D>>,
    listed: zonal::Vec<Self, D>,
    number: u32,
}

fn chain<D: Discipline>(innermost: u32, others: u32) -> Zone<Chain<D>> {
    let mut zone = Zone::<Chain<D>>::new(NewChain { boxed: Empty, listed: Empty, number: innermost });
    zone.edit(|z| {
        for level in 1..DEPTH {
            let rest = z.replace(NewChain { boxed: Empty, listed: Empty, number: others });
            if level % 3 == 0 { z.listed_mut().push(rest) } else { z.boxed_mut().set(Some(Boxed(rest))) }
        }
    });
    zone
}

#[test]
fn a_chain_of_owners_a_million_deep() {
    on_a_small_stack(|| {
        let (mut zone, greater) = (chain::<Relocatable>(1, 9), chain::<Relocatable>(2, 0));
        let opened = reopened(&zone);
        zone.compact();
        assert!(opened == zone && zone != greater);
        assert_eq!(Chain::cmp(&zone, &greater), Ordering::Less);
        let state = RandomState::new();
        assert_eq!(state.hash_one(&*opened), state.hash_one(&*zone));
        assert!(format!("{zone:?}").contains(".."));

        let on_heap: Chain<Heap> = Heap::build(&*zone);
        assert!(on_heap == *chain::<Heap>(1, 9));
        assert!(Zone::<Chain>::new(&on_heap) == zone);
    });
}

#[zoned]
#[derive(Debug, PartialEq)]
struct Shared {
    next: zonal::Vec<Ref<Shared>>,
    number: u32,
}

/// Each of `depth` nodes points `fan` times at the next.
fn ladder(depth: u32, fan: usize, last: u32) -> Zone<Ref<Shared>> {
    Zone::build(|root| {
        let end = root.scope().add(NewShared { next: Empty, number: last });
        let link = |next, _| root.scope().add(NewShared { next: vec![next; fan], number: 0 });
        let start = (1..depth).fold(end, link);
        root.put(start)
    })
}

#[test]
fn a_chain_of_shared_objects_a_million_deep() {
    on_a_small_stack(|| {
        let mut zone = ladder(DEPTH, 1, 1);
        let (opened, imported) = (reopened(&zone), Zone::<Ref<Shared>>::new(Import(&*zone)));
        zone.compact();
        assert!(opened == zone && imported == zone && zone != ladder(DEPTH, 1, 2));
    });
}

#[test]
fn shared_nodes_are_visited_once() {
    let zone = ladder(40, 2, 1);
    assert!(reopened(&zone) == zone && zone != ladder(40, 2, 2));
    assert!(format!("{zone:?}").len() < 2000 && zone.live_bytes() < 2000);
}

#[zoned]
#[derive(PartialEq)]
struct Doll {
    inner: Option<Nested<Doll>>,
}

#[test]
fn zones_nested_thousands_deep() {
    on_a_small_stack(|| {
        let smallest = Zone::<Doll>::new(NewDoll { inner: Empty });
        let zone = (0..5000).fold(smallest, |inner, _| Zone::new(NewDoll { inner: Some(inner) }));
        let opened = reopened(&zone);
        assert!(opened == zone);
        assert_eq!(std::iter::successors(Some(&*opened), |doll| doll.inner.as_deref()).count(), 5001);
    });
}
