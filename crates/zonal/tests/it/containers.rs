//! The containers: against std's, from std's, and under keys that collide or lie.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::fmt::Write;
use std::sync::atomic::{AtomicU64, Ordering};

use zonal::{Digest, Empty, Heap, Items, Key, Mix, Query, Relocatable, Zone, zoned};

use crate::model;
use crate::types::reopened;

#[test]
fn heap_containers_match_stds() {
    model::check_discipline::<Heap>();
}

#[test]
fn relocatable_containers_match_stds() {
    model::check_region::<Relocatable>();
}

#[test]
fn containers_match_stds_through_transactions() {
    model::check_transactions::<Relocatable>();
}

#[test]
fn a_users_disciplines_containers_match_stds() {
    model::check_region::<crate::examples::custom_zone::Small>();
}

type Lists = zonal::HashMap<zonal::String, zonal::Vec<u32>>;

#[test]
fn std_values_are_places() {
    let expected = BTreeMap::from([("a", vec![1, 2]), ("a longer key", vec![])]);
    let hashed: HashMap<String, VecDeque<u32>> =
        expected.iter().map(|(key, list)| (key.to_string(), list.clone().into())).collect();
    assert_eq!(*Zone::<Lists>::new(&expected), expected);
    assert_eq!(*Zone::<Lists>::new(expected.iter()), expected);
    assert_eq!(*Zone::<Lists>::new(&hashed), expected);
    assert_eq!(*Zone::<Lists>::new(hashed), expected);
    assert_eq!(*Zone::<Lists>::new([("a", 1..3), ("a longer key", 0..0)]), expected);
    assert_eq!(*Zone::<zonal::Vec<zonal::String>>::new(&["x", "y"][..]), ["x", "y"]);
    assert_eq!(*Zone::<zonal::Vec<u8>>::new(b"bytes"), b"bytes");
    assert_eq!(*Zone::<zonal::Vec<char>>::new(Items("abc".chars().peekable())), ['a', 'b', 'c']);
    assert_eq!(**Zone::<zonal::Box<u32>>::new(Box::new(3)), 3);
}

#[test]
fn the_random_order_of_stds_maps_does_not_reach_an_image() {
    let image = || Zone::<zonal::HashSet<u32>>::new((0..100).collect::<HashSet<u32>>()).to_bytes();
    assert_eq!(image(), image());
}

#[test]
fn heap_containers_are_ordinary_values() {
    let mut words: zonal::Vec<zonal::String<Heap>, Heap> = "one longer than a word".split(' ').collect();
    let before = words.clone();
    Heap::edit(&mut words, |words| write!(words[0], " of {}", 1_000_000).unwrap());
    let moved = [words];
    assert_eq!((format!("{:>16}", moved[0][0]).as_str(), before[0].as_str()), ("  one of 1000000", "one"));
    assert_eq!(zonal::HashMap::<u8, u8, Heap>::default().len(), 0);
}

#[test]
fn an_entry_has_a_default() {
    let mut lists = Zone::<Lists>::new([("old", [1])]);
    let mut counts = Zone::<zonal::BTreeMap<zonal::String, u32>>::new([("old", 1)]);
    for key in ["old", "new"] {
        lists.edit(|z| z.entry(key).or_default().push(2));
        counts.edit(|z| *z.entry(key).or_default() += 2);
    }
    assert_eq!(*lists, BTreeMap::from([("old", vec![1, 2]), ("new", vec![2])]));
    assert_eq!((counts["old"], counts["new"]), (3, 2));
}

#[test]
fn vectors_are_split_and_joined() {
    let words = ["the first long word", "two", "six", "the last long word"];
    for index in 0..=words.len() {
        let mut zone = Zone::<[zonal::Vec<zonal::String>; 2]>::new([words, words]);
        zone.edit(|z| {
            let mut rest = z[0].split_off(index);
            z[1].append(&mut rest);
            assert!(rest.open(z).is_empty() && z[1][1] == "two" && z[1][2] != "two");
        });
        assert_eq!(reopened(&zone)[0], words[..index]);
        assert_eq!(reopened(&zone)[1], [&words, &words[index..]].concat());
        zone.edit(|z| z[1].dedup_by_key(|word| word.len()));
        assert_eq!(zone[1][..3], [words[0], words[1], words[3]]);
    }
}

#[test]
fn a_full_zone_refuses_to_split_join_or_write_and_loses_nothing() {
    use std::io::{ErrorKind, Write};

    let mut zone = Zone::<[zonal::Vec<u8>; 2]>::new([0..200, 0..200]);
    zone.edit(|z| write!(z[0], "{}", 42)).unwrap();
    assert_eq!(zone[0][199..], [199, b'4', b'2']);
    let before = zone.to_bytes();
    zone.set_limit(zone.used_bytes());
    zone.edit(|z| {
        assert!(z[0].try_split_off(1).is_err());
        assert_eq!(z[0].write(&[0; 4000]).unwrap_err().kind(), ErrorKind::OutOfMemory);
        let mut first = z[0].take();
        assert!(z[1].try_append(&mut first).is_err());
        z[0].set(first);
    });
    assert_eq!(zone.to_bytes(), before);
}

#[test]
fn a_shortened_string_has_the_image_of_its_text() {
    let text = "0123456789".repeat(110);
    for (from, to) in [7, 8, 14, 15, 1100].into_iter().flat_map(|from| [0, 6, 7].map(|to| (from, to))) {
        let mut zone = Zone::<zonal::String>::new(&text[..from]);
        zone.edit(|z| z.truncate(to));
        assert_eq!(zone.to_bytes(), Zone::<zonal::String>::new(&text[..to]).to_bytes());
    }
}

#[test]
fn sets_combine() {
    let zone = Zone::<[zonal::HashSet<u8>; 2]>::new([1..7, 5..9]);
    let [a, b] = &*zone;
    assert!(a.intersection(b).eq(&[5, 6]) && a.difference(b).eq(&[1, 2, 3, 4]) && a.union(b).count() == 8);
    assert!(a.is_subset(a) && !a.is_superset(b) && !a.is_disjoint(b));
}

/// Stored hashes must never change, on any platform: these bytes hold an index of numbers and one of text.
#[test]
fn hashes_are_pinned() {
    let crc = |image: &[u8]| {
        crc32fast::hash(zonal::image::Parts::of(image, zonal::image::Checksum::Verify).unwrap().body)
    };
    let texts = Zone::<zonal::HashSet<zonal::String>>::new((0..70).map(|len| "x".repeat(len)));
    assert_eq!(
        (crc(&Zone::<zonal::HashSet<i32>>::new(-20..20).to_bytes()), crc(&texts.to_bytes())),
        (2493432418, 2856331180)
    );
}

static COMPARISONS: AtomicU64 = AtomicU64::new(0);

/// A key that counts how often it is compared, and feeds two numbers.
#[zoned]
#[derive(Clone, Copy)]
struct Counted(u64, u64);

impl Key for Counted {
    fn feed<M: Mix>(&self, digest: &mut Digest<'_, M>) {
        digest.number(self.0);
        digest.number(self.1);
    }
}

impl Query<Counted> for Counted {
    fn matches(&self, key: &Counted) -> bool {
        COMPARISONS.fetch_add(1, Ordering::Relaxed);
        (self.0, self.1) == (key.0, key.1)
    }
}

#[test]
fn maps_stay_fast_under_collisions_and_in_another_maps_order() {
    // The second number cancels the state that the first leaves, so under the fixed seed every hash is the same.
    let colliding = |first: u64| {
        let product = u128::from(first ^ 0x243f_6a88_85a3_08d3) * 0x9e37_79b9_7f4a_7c15;
        Counted(first, product as u64 ^ (product >> 64) as u64)
    };
    let comparisons = |keys: &mut dyn Iterator<Item = Counted>| {
        let before = COMPARISONS.load(Ordering::Relaxed);
        let mut zone = Zone::<zonal::HashSet<Counted>>::new(Empty);
        zone.edit(|z| keys.for_each(|key| assert!(z.insert(key))));
        (COMPARISONS.load(Ordering::Relaxed) - before, zone)
    };
    assert!(comparisons(&mut (0..200).map(colliding)).0 > 200 * 90, "the keys must really collide");
    let (count, zone) = comparisons(&mut (0..100_000).map(colliding));
    assert!(count < 200_000, "{count} comparisons");
    assert_eq!(comparisons(&mut (0..100_000).map(colliding)).1.to_bytes(), zone.to_bytes());
    assert!(reopened(&zone).contains(&colliding(99_999)));

    let first = comparisons(&mut (0..100_000).map(|n| Counted(n, 0))).1;
    assert!(comparisons(&mut first.iter().copied()).0 < 50_000);
}

/// A key whose hash and equality are noise, or, with no noise, always the same hash.
#[zoned]
#[derive(Clone, Copy)]
struct Liar {
    number: u32,
    noisy: bool,
}

impl Key for Liar {
    fn feed<M: Mix>(&self, digest: &mut Digest<'_, M>) {
        digest.number(if self.noisy { fastrand::u64(..4) } else { 0 });
    }
}

impl Query<Liar> for Liar {
    fn matches(&self, key: &Liar) -> bool {
        if self.noisy { fastrand::u8(..200) == 0 } else { self.number == key.number }
    }
}

#[test]
fn a_lying_key_leaves_the_map_sound() {
    fastrand::seed(1);
    for noisy in [false, true] {
        let (mut zone, mut len) = (Zone::<zonal::HashMap<Liar, zonal::String>>::new(Empty), 0);
        zone.edit(|z| {
            for number in 0..3000 {
                len += usize::from(z.insert(Liar { number, noisy }, "a value in a block").is_none());
                len -=
                    usize::from(number % 3 == 0 && z.remove(&Liar { number: number / 2, noisy }).is_some());
            }
        });
        assert_eq!(reopened(&zone).values().filter(|value| *value == "a value in a block").count(), len);
    }
}

#[test]
fn texts_sort_as_stds_do_however_much_they_share() {
    let mut rng = fastrand::Rng::with_seed(1);
    for shared in (0..24).chain(105..125) {
        let mut text = |_| {
            "p".repeat(shared)
                + &(0..rng.u8(..10)).map(|_| ['\0', 'a', 'é'][rng.usize(..3)]).collect::<String>()
        };
        let mut texts: Vec<String> = (0..300).map(&mut text).collect();
        let mut zone = Zone::<zonal::Vec<zonal::String>>::new(&texts);
        zone.edit(|z| z.sort());
        texts.sort();
        assert_eq!(*reopened(&zone), texts);
    }
}

#[test]
fn a_range_is_read_and_drained_in_an_edit() {
    let mut zone =
        Zone::<zonal::Vec<zonal::String>>::new(["one", "the second text", "the third text", "four"]);
    zone.edit(|z| {
        assert!(z[1..3] == ["the second text", "the third text"] && z[..].len() == 4 && z[3..] == ["four"]);
        let middle = z.drain(1..3);
        z.extend(middle);
    });
    assert_eq!(*zone, ["one", "four", "the second text", "the third text"]);
}

#[test]
fn values_are_edited_with_their_keys() {
    let pairs = || (0..200).map(|n| (format!("key number {n:03}"), Empty));
    let mut hashed = Zone::<zonal::HashMap<zonal::String, zonal::String>>::new(pairs());
    let mut ordered = Zone::<zonal::BTreeMap<zonal::String, zonal::String>>::new(pairs());
    hashed.edit(|z| z.for_each_entry_mut(|key, value| value.push_str(key)));
    ordered.edit(|z| z.for_each_entry_mut(|key, value| value.push_str(key)));
    assert!(hashed.iter().chain(&*ordered).all(|(key, value)| key == value));
    ordered.edit(|z| z.for_each_entry_mut_in("key number 190".., |key, value| value.set(&key[11..])));
    assert!(ordered.values().skip(189).take(3).eq(["key number 189", "190", "191"]));
}

#[test]
#[should_panic(expected = "a key that holds a `Ref` cannot be read")]
fn a_key_that_could_reach_its_value_is_not_shown_beside_it() {
    #[zoned]
    struct Reaching(zonal::Vec<zonal::Ref<u8>>);

    impl Key for Reaching {
        fn feed<M: Mix>(&self, _: &mut Digest<'_, M>) {}
    }

    impl Query<Reaching> for Reaching {
        fn matches(&self, _: &Reaching) -> bool {
            false
        }
    }

    let mut zone = Zone::<zonal::HashMap<Reaching, u8>>::new(Empty);
    zone.edit(|z| {
        let mut key = z.own::<Reaching>(NewReaching([z.add(1)]));
        let map = z.own::<zonal::HashMap<Reaching, u8>>(Items([(key.open(z).as_value(), 2)]));
        z.set(map);
        z.for_each_entry_mut(|_, _| ());
    });
}
