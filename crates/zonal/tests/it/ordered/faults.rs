//! Ordered maps under a full zone, a lying or panicking `Ord`, and damaged images.

use std::cell::RefCell;
use std::cmp::Ordering;
use std::collections::BTreeMap as StdMap;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use fastrand::Rng;
use zonal::{BTreeMap, BTreeSet, Empty, ErrorKind, Heap, PlaceError, Zone, zoned};

use crate::types::reopened;

#[test]
fn a_full_zone_refuses_insertions_and_allows_removals() {
    let mut rng = Rng::with_seed(1);
    let mut model: StdMap<u32, u32> = (0..3000).map(|_| (rng.u32(..6000), 0)).collect();
    let (mut zone, mut refused) = (Zone::<BTreeMap<u32, u32>>::new(&model), 0);
    for round in 0..150 {
        zone = reopened(&zone);
        zone.set_limit(zone.used_bytes() + if round % 3 == 0 { rng.usize(..2000) } else { 0 });
        zone.edit(|z| {
            for _ in 0..20 {
                let key = rng.u32(..6000);
                match z.try_insert(key, round) {
                    Ok(old) => assert_eq!(old, model.insert(key, round)),
                    Err(error) => refused += u32::from(error == PlaceError::Full),
                }
            }
            let start = rng.u32(..6000);
            for key in start..start + 150 {
                assert_eq!(z.remove(&key), model.remove(&key));
            }
            assert_eq!((z.pop_first(), z.pop_last()), (model.pop_first(), model.pop_last()));
            z.retain(|key, _| key % 400 != round);
            model.retain(|key, _| key % 400 != round);
            assert!(z.range(start..).eq(model.range(start..)));
            assert!(z.range(..=start).rev().eq(model.range(..=start).rev()));
        });
        assert_eq!(*zone, model);
    }
    assert!(refused > 1000);
}

#[zoned]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Liar<const N: usize>([u32; N]);

thread_local!(static LIES: RefCell<Rng> = const { RefCell::new(Rng::with_seed(1)) });

impl<const N: usize> Ord for Liar<N> {
    fn cmp(&self, _: &Self) -> Ordering {
        match LIES.with_borrow_mut(|rng| rng.u16(..1000)) {
            0 => resume_unwind(Box::new(())),
            1..30 => Ordering::Equal,
            30..515 => Ordering::Less,
            _ => Ordering::Greater,
        }
    }
}

impl<const N: usize> PartialOrd for Liar<N> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

fn edit_with_liars<const N: usize>() {
    let mut zone = Zone::<BTreeMap<Liar<N>, zonal::String<Heap>, Heap>>::new(Empty);
    let (key, mut expected) = (Liar([0; N]), 0);
    for n in 0..20_000 {
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            zone.edit(|z| match n % 4 {
                0 => -isize::from(z.remove(&key).is_some()),
                1 => isize::from(
                    z.range(key..key).rev().take(40).any(|(_, text)| text != "a value in a block"),
                ),
                _ => isize::from(z.insert(key, "a value in a block").is_none()),
            })
        }));
        expected += outcome.unwrap_or(0);
    }
    assert!(expected > 2000);
    assert_eq!([zone.len(), zone.range::<Liar<N>, _>(..).count()], [expected as usize; 2]);
}

#[test]
fn an_order_that_lies_or_panics_loses_no_entry() {
    edit_with_liars::<1>();
    edit_with_liars::<3>();
}

#[test]
fn a_place_that_panics_leaves_the_map_whole() {
    let mut zone = Zone::<BTreeMap<u32, u32>>::new(Empty);
    for key in 0..1100 {
        let insert = |zone: &mut Zone<BTreeMap<u32, u32>>| {
            zone.edit(|z| z.insert(key, zonal::with(|_| resume_unwind(Box::new(())))))
        };
        assert!(catch_unwind(AssertUnwindSafe(|| insert(&mut zone))).is_err());
        assert!(reopened(&zone).keys().copied().rev().eq((0..key).rev()));
        zone.edit(|z| z.insert(key, key));
    }
}

/// The stored form of a `BTreeSet<u32>` without its checks, under the same names.
mod forged {
    use zonal::zoned;

    #[zoned(name = "zonal::BTreeSet")]
    pub struct Set {
        pub map: Map,
    }

    #[zoned(name = "zonal::BTreeMap")]
    pub struct Map {
        pub count: u64,
        pub root: Node,
    }

    #[zoned(name = "zonal::BTreeNode")]
    pub struct Node {
        pub pairs: zonal::Vec<Pair>,
        pub children: zonal::Vec<Node>,
    }

    #[zoned(name = "zonal::Pair")]
    pub struct Pair {
        pub key: u32,
        pub value: (),
    }
}

struct Shape(Vec<u32>, Vec<Shape>);

impl<'z> zonal::Place<'z, forged::Node> for Shape {
    fn place<'s>(self, slot: zonal::Slot<'s, 'z, forged::Node>) -> zonal::Placed<'s> {
        let pairs = self.0.into_iter().map(|key| forged::NewPair { key, value: () });
        slot.put(forged::NewNode { pairs, children: self.1 })
    }
}

fn open(count: u64, root: Shape) -> Result<Zone<BTreeSet<u32>>, zonal::Error> {
    Zone::from_bytes(
        &Zone::<forged::Set>::new(forged::NewSet { map: forged::NewMap { count, root } }).to_bytes(),
    )
}

fn leaf(keys: impl IntoIterator<Item = u32>) -> Shape {
    Shape(keys.into_iter().collect(), Vec::new())
}

fn chain(levels: u32) -> Shape {
    (1..levels).fold(leaf([7]), |child, _| Shape(Vec::new(), vec![child]))
}

#[test]
fn a_malformed_tree_is_refused() {
    let (shape, order) = ("do not form a B-tree of its length", "keys are out of order");
    for (count, root, message) in [
        (3, leaf([1, 2]), shape),
        (32, leaf(0..32), shape),
        (2, Shape(vec![2], vec![leaf([1])]), shape),
        (3, Shape(vec![2], vec![leaf([1]), chain(2)]), shape),
        (1, chain(13), shape),
        (2, leaf([2, 1]), order),
        (3, Shape(vec![2], vec![leaf([1]), leaf([2])]), order),
    ] {
        let error = open(count, root).unwrap_err();
        assert!(error.kind() == ErrorKind::Malformed && error.to_string().ends_with(message), "{error}");
    }
}

#[test]
fn a_sparse_tree_of_the_greatest_height_works() {
    let mut set = open(1, chain(12)).unwrap();
    set.edit(|z| z.extend(0..3000));
    assert!(reopened(&set).iter().copied().eq(0..3000));
    set.edit(|z| (0..3000).for_each(|key| assert_eq!(z.pop_first(), Some(key))));
    assert_eq!(set.to_bytes(), Zone::<BTreeSet<u32>>::new(Empty).to_bytes());
}

#[test]
fn a_damaged_image_is_refused_or_is_a_working_map() {
    let image = Zone::<BTreeMap<u16, u16>>::new((0..120).map(|n| (n * 9, n))).to_bytes();
    let (mut rng, mut opened) = (Rng::with_seed(1), 0);
    for _ in 0..5000 {
        let mut damaged = image.clone();
        damaged[image.len() - rng.usize(1..640)] ^= 1 << rng.u8(..8);
        zonal::image::seal(&mut damaged);
        let Ok(mut zone) = Zone::<BTreeMap<u16, u16>>::from_image(damaged) else { continue };
        opened += 1;
        let keys: Vec<u16> = zone.keys().copied().collect();
        zone.edit(|z| assert!(keys.iter().all(|key| z.remove(key).is_some()) && z.is_empty()));
    }
    assert!((1000..4000).contains(&opened), "{opened}");
}
