//! Nothing recurses on data, and shared nodes do not multiply.

use std::cell::Cell;
use std::cmp::Ordering;
use std::hash::{BuildHasher, RandomState};

use zonal::{Boxed, Discipline, Empty, Heap, Import, Nested, Ref, Relocatable, Zone, zoned};

use crate::types::reopened;

const DEPTH: u32 = if cfg!(zonal_asan) { 20_000 } else { 1_000_000 };
const DOLLS: usize = if cfg!(zonal_asan) { 500 } else { 5000 };

fn on_a_small_stack(test: fn()) {
    std::thread::Builder::new().stack_size(crate::SMALL_STACK).spawn(test).unwrap().join().unwrap();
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
        let zone = (0..DOLLS).fold(smallest, |inner, _| Zone::new(NewDoll { inner: Some(inner) }));
        let opened = reopened(&zone);
        assert!(opened == zone);
        assert_eq!(std::iter::successors(Some(&*opened), |doll| doll.inner.as_deref()).count(), DOLLS + 1);
    });
}

#[zoned]
#[derive(PartialEq, PartialOrd)]
struct Tagged<L, T> {
    label: L,
    value: T,
}

#[zoned]
#[derive(PartialEq, PartialOrd)]
struct Wrapped {
    inner: Option<zonal::Box<Tagged<u8, Tagged<zonal::String, Wrapped>>>>,
    number: u32,
}

#[test]
fn a_chain_through_the_parameters_of_generic_types() {
    fn chain(innermost: u32) -> Zone<Wrapped> {
        let mut zone = Zone::<Wrapped>::new(NewWrapped { inner: Empty, number: innermost });
        zone.edit(|z| {
            for _ in 0..DEPTH / 10 {
                let value = z.replace(NewWrapped { inner: Empty, number: 0 });
                z.inner_mut().set(Some(Boxed(NewTagged { label: 1, value: NewTagged { label: "", value } })));
            }
        });
        zone
    }

    on_a_small_stack(|| assert!(chain(1) == chain(1) && chain(1) != chain(2) && *chain(1) < *chain(2)));
}

thread_local!(static COMPARISONS: Cell<usize> = const { Cell::new(0) });

#[zoned]
struct Counted(u32);

impl PartialEq for Counted {
    fn eq(&self, other: &Counted) -> bool {
        COMPARISONS.set(COMPARISONS.get() + 1);
        self.0 == other.0
    }
}

#[zoned]
#[derive(PartialEq)]
struct Stop {
    number: Counted,
    next: Option<Ref<Stop>>,
}

#[test]
fn a_container_of_refs_compares_each_object_once() {
    macro_rules! check {
        ($root:ty, |$index:pat_param, $stop:ident| $item:expr) => {
            let ring = |last: u32| {
                let mut zone = Zone::<$root>::new(Empty);
                zone.edit(|z| {
                    let stops: Vec<_> = (0..99)
                        .chain([last])
                        .map(|n| z.add(NewStop { number: NewCounted(n), next: Empty }))
                        .collect();
                    for ($index, (&$stop, &next)) in (0..).zip(stops.iter().zip(stops.iter().cycle().skip(1)))
                    {
                        z[$stop].next_mut().set(Some(next));
                        z.extend([$item]);
                    }
                });
                zone
            };
            COMPARISONS.set(0);
            assert!(ring(1) == ring(1) && COMPARISONS.get() == 100 && ring(1) != ring(2));
        };
    }

    check!(zonal::Vec<Ref<Stop>>, |_, stop| stop);
    check!(zonal::Vec<Option<zonal::Box<Ref<Stop>>>>, |_, stop| Some(Boxed(stop)));
    check!(zonal::HashMap<u32, zonal::Vec<Ref<Stop>>>, |index, stop| (index, [stop]));
    check!(zonal::BTreeMap<u32, Ref<Stop>>, |index, stop| (index, stop));
}
