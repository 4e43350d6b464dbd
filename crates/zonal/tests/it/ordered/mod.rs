//! `BTreeMap` and `BTreeSet`.

mod faults;

use std::collections::{BTreeMap as StdMap, BTreeSet as StdSet};

use zonal::{BTreeMap, BTreeSet, Discipline, Empty, Heap, Ref, Relocatable, Zone, zoned};

use crate::examples::custom_zone::Small;
use crate::model::trees;
use crate::types::reopened;

#[test]
fn edits_match_std_in_a_relocatable_zone() {
    trees::edits_match_std_through_images::<Relocatable>();
}

#[test]
fn edits_match_std_under_a_users_discipline() {
    trees::edits_match_std_through_images::<Small>();
}

#[test]
fn edits_match_std_on_the_heap() {
    trees::edits_match_std::<Heap>(|zone, _| *zone = Zone::new(&**zone));
}

#[test]
fn number_keys_are_found_in_nodes_of_every_length() {
    for len in (0..70).chain([1000, 40_000]) {
        let ascending = Zone::<BTreeSet<i32>>::new((0..len).map(|n| 2 * n));
        let descending = Zone::<BTreeSet<i32>>::new((0..len).rev().map(|n| 2 * n));
        for set in [reopened(&ascending), reopened(&descending)] {
            for sought in -1..=2 * len {
                assert_eq!(set.contains(&sought), sought % 2 == 0 && sought < 2 * len);
                assert_eq!(
                    set.range(sought..).next().copied(),
                    Some((sought + 1) & !1).filter(|&n| n < 2 * len)
                );
            }
            // Keys that come in order fill their nodes.
            assert!(set.live_bytes() < 64 + 11 * len as usize / 2, "{len} keys take {}", set.live_bytes());
        }
    }
}

#[test]
fn stds_values_are_places() {
    type Counts = BTreeMap<zonal::String, u32>;
    let pairs = [("b".to_string(), 2), ("a".to_string(), 1), ("b".to_string(), 3)];
    let (ordered, hashed) = (StdMap::from(pairs.clone()), std::collections::HashMap::from(pairs.clone()));
    let on_heap: BTreeMap<zonal::String<Heap>, u32, Heap> = pairs.iter().cloned().collect();
    let zones = [
        Zone::<Counts>::new(&pairs),
        Zone::<Counts>::new(&[("a", 1), ("b", 3)][..]),
        Zone::<Counts>::new(&ordered),
        Zone::<Counts>::new(&hashed),
        Zone::<Counts>::new(ordered.clone()),
        Zone::<Counts>::new(hashed),
        Zone::<Counts>::new(on_heap.clone()),
    ];
    for zone in zones {
        assert!(*zone == ordered && *zone == on_heap && zone["b"] == 3);
    }
    let letters = StdSet::from(['x', 'y']);
    assert_eq!(*Zone::<BTreeSet<char>>::new(&letters), letters);
    assert_eq!(format!("{:?}", Zone::<BTreeSet<char>>::new("yxy".chars())), "{'x', 'y'}");
}

#[test]
fn sets_combine_as_stds_do() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..200 {
        let [a, b] = [(); 2].map(|()| (0..rng.u8(..6).pow(3)).map(|_| rng.u8(..90)).collect::<StdSet<u8>>());
        let [x, y] = [&a, &b].map(Zone::<BTreeSet<u8>>::new);
        assert!(x.union(&y).eq(a.union(&b)) && x.intersection(&y).eq(a.intersection(&b)));
        assert!(x.difference(&y).eq(a.difference(&b)));
        assert!(x.symmetric_difference(&y).eq(a.symmetric_difference(&b)));
        assert_eq!((x.is_subset(&y), x.is_superset(&y)), (a.is_subset(&b), a.is_superset(&b)));
        assert_eq!((x.is_disjoint(&y), (*x).cmp(&y)), (a.is_disjoint(&b), a.cmp(&b)));
        assert_eq!((x.first(), x.last(), x.iter().len()), (a.first(), a.last(), a.len()));
    }
}

#[test]
fn vectors_are_found_by_slices() {
    let mut paths = Zone::<BTreeSet<zonal::Vec<zonal::String>>>::new(Empty);
    paths.edit(|z| z.extend([vec!["usr", "lib"], vec!["usr"], vec!["etc", "apt"]]));
    assert!(paths.contains(&["usr"]) && !paths.contains(&["etc"][..]));
    assert_eq!(paths.range(["usr"]..).count(), 2);
}

#[test]
fn values_are_edited_in_place_and_may_be_shared() {
    let mut zone = Zone::<BTreeMap<u32, zonal::Vec<Ref<zonal::String>>>>::new(Empty);
    zone.edit(|z| {
        let word = z.add("a shared word");
        (0..500).for_each(|n| z.entry(n % 200).or_insert(Empty).push(word));
        z[&7].clear();
        z.get_mut(&8).unwrap().pop();
        z.for_each_mut(|words| words.push(word));
        let moved = z.remove(&9).unwrap();
        z.insert(1000, moved);
        assert_eq!(z[&1000].len(), 4);
    });
    let zone = reopened(&zone);
    assert_eq!(zone.range(6..11).map(|(_, words)| words.len()).collect::<Vec<_>>(), [4, 1, 3, 4]);
    assert!(zone.values().flatten().all(|word| Ref::ptr_eq(word, &zone[&0][0])));
}

#[zoned]
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Nest<D: Discipline = Relocatable> {
    Leaf(u8),
    Map(BTreeMap<zonal::String<D>, Nest<D>, D>),
}

fn nest(depth: u32, leaf: u8) -> Zone<Nest> {
    let mut zone = Zone::<Nest>::new(NewNest::Map(Empty));
    zone.edit(|z| {
        let innermost = (0..depth)
            .fold(&mut **z, |nest, _| nest.map_mut().unwrap().entry("in").or_insert(NewNest::Map(Empty)));
        innermost.set(NewNest::Leaf(leaf));
    });
    zone
}

#[test]
fn deep_nesting_needs_no_deep_stack() {
    let (low, high) = (nest(100_000, 1), nest(100_000, 2));
    assert!(reopened(&low) == low && low != high && *low < *high);
    drop(Heap::build::<Nest<Heap>>(&*low));
    assert!(format!("{low:?}").contains(".."));
}

#[test]
fn nothing_removed_reaches_an_image() {
    let keys = (0..3000).map(|n| format!("{n:04} {}", if n % 5 == 0 { "kept" } else { "SECRET" }));
    let mut zone = Zone::<BTreeMap<zonal::String, [u8; 6]>>::new(Empty);
    zone.edit(|z| {
        for key in keys.clone() {
            z.insert(&key, if key.ends_with("kept") { [0; 6] } else { *b"SECRET" });
        }
        keys.take(2000)
            .filter(|key| key.ends_with("SECRET"))
            .for_each(|key| assert!(z.remove(&key).is_some()));
        z.retain(|key, _| key.ends_with("kept"));
    });
    let image = zone.to_bytes();
    assert!(zone.len() == 600 && !image.windows(6).any(|bytes| bytes == b"SECRET"));
    assert!(zone.live_bytes() < 600 * 36, "{}", zone.live_bytes());
    zone.edit(|z| z.retain(|_, _| false));
    assert_eq!(zone.to_bytes(), Zone::<BTreeMap<zonal::String, [u8; 6]>>::new(Empty).to_bytes());
}

#[test]
fn inserting_and_removing_one_key_allocates_once() {
    for len in 0..100 {
        let mut zone = Zone::<BTreeSet<u32>>::new(0..len);
        let churn = |zone: &mut Zone<BTreeSet<u32>>| {
            zone.edit(|z| (0..50).for_each(|_| assert!(z.insert(len) && z.remove(&len))));
            zone.used_bytes()
        };
        assert_eq!(churn(&mut zone), churn(&mut zone));
    }
}

#[zoned]
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Release(zonal::String, u32);

#[test]
fn keys_with_pointers_are_found_by_their_places() {
    let releases = (0..300).map(|n| NewRelease(["zlib", "a longer name"][n as usize % 2], n));
    let releases = reopened(&Zone::<BTreeSet<Release>>::new(releases));
    let found = releases.range(NewRelease("a longer name", 297)..NewRelease("zlib", 4));
    assert_eq!(found.map(|release| release.1).collect::<Vec<_>>(), [297, 299, 0, 2]);
}
