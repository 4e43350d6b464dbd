//! Every kind of query hashes, matches and orders as the key that it stands for.

use std::borrow::Cow;
use std::fmt::Debug;

use zonal::{
    BTreeMap, BTreeSet, Boxed, Empty, HashMap, HashSet, Heap, Import, Items, OrdQuery, Place, Query, Ref,
    Relocatable, Zone, Zoned, zoned,
};

use crate::types::reopened;

type Bytes = zonal::Vec<u8>;

/// More than a map searches without its index, and enough for every length that the hash treats apart.
const COUNT: u8 = 40;

fn bytes(n: u8) -> Vec<u8> {
    (0..n).map(|index| n.wrapping_mul(97) ^ index).collect()
}

fn text(n: u8) -> String {
    ["", "\0", "é", "shared start"][usize::from(n % 4)].repeat(usize::from(n / 4 + 1))
        + &"z".repeat(usize::from(n / 4))
}

/// `queries[i]` must find `keys[i]` and no other.
#[track_caller]
fn check_hashed<K: Zoned<Relocatable> + Query<K>, Q: Query<K> + ?Sized>(keys: &[K], queries: &[&Q]) {
    let set = Zone::<HashSet<K>>::new(keys);
    assert_eq!([set.len(), queries.len()], [keys.len(); 2]);
    for (index, query) in queries.iter().enumerate() {
        assert!(keys.iter().enumerate().all(|(other, key)| query.matches(key) == (other == index)));
        assert!(set.get(*query).is_some_and(|found| keys[index].matches(found)), "query {index}");
    }
}

#[track_caller]
fn check_ordered<K: Ord + Debug, Q: OrdQuery<K> + ?Sized>(keys: &[K], queries: &[&Q]) {
    assert_eq!(queries.len(), keys.len());
    for (own, query) in keys.iter().zip(queries) {
        keys.iter().for_each(|key| assert_eq!(query.order(key), own.cmp(key), "{own:?} to {key:?}"));
    }
}

/// Checks against the keys each way of making a query from `$source`, which runs over `$sources`.
macro_rules! check {
    ($check:ident, $keys:expr, $source:ident in $sources:expr => $($query:expr),+) => {$({
        let queries: Vec<_> = $sources.iter().map(|$source| $query).collect();
        $check(&$keys, &queries.iter().collect::<Vec<_>>());
    })+};
}

fn stored<K: Zoned<Relocatable>>(
    places: impl IntoIterator<Item: for<'z> Place<'z, K>>,
) -> Zone<zonal::Vec<K>> {
    Zone::new(Items(places))
}

#[test]
fn numbers_are_found_by_themselves_and_by_references() {
    macro_rules! numbers {
        ($($ty:ty),*) => {$({
            let keys: Vec<$ty> = (-20i64..20).map(|n| n.wrapping_mul(0x0123_4567_89ab_cdef) as $ty).collect();
            check!(check_hashed, keys, n in keys => *n, n);
            check!(check_ordered, keys, n in keys => *n, n);
        })*};
    }
    numbers!(u8, u16, u32, u64, i8, i16, i32, i64);
}

#[test]
fn strings_are_found_by_every_form_of_text() {
    let texts: Vec<String> = (0..COUNT).map(text).collect();
    let (keys, strs) =
        (stored::<zonal::String>(&texts), texts.iter().map(String::as_str).collect::<Vec<_>>());
    check!(check_hashed, keys, s in strs => *s, s, s.to_string(), Cow::from(*s), zonal::String::<Heap>::from(*s));
    check!(check_ordered, keys, s in strs => *s, s, s.to_string(), Cow::from(*s));
    check_hashed(&keys, &strs);
    check_ordered(&keys, &strs);
    let boxes = stored::<zonal::Box<str>>(strs.iter().map(|s| Boxed(*s)));
    check!(check_hashed, boxes, s in strs => Heap::build::<zonal::Box<str, Heap>>(Boxed(*s)));
}

#[test]
fn shared_strings_are_found_by_every_form_of_text() {
    let texts: Vec<String> = (0..COUNT).map(text).collect();
    let (keys, strs) = (stored::<Ref<str>>(&texts), texts.iter().map(String::as_str).collect::<Vec<_>>());
    check!(check_ordered, keys, s in strs => *s, s, s.to_string(), Cow::from(*s));
    let set = Zone::<HashSet<Ref<str>>>::new(&strs);
    for (text, key) in texts.iter().zip(keys.iter()) {
        let found = [set.get(text), set.get(text.as_str()), set.get(&Cow::from(text)), set.get(key)];
        assert!(found.iter().all(|found| found.is_some_and(|found| **found == **text)));
    }
}

#[zoned]
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Release(Ref<str>, u8);

#[zoned]
struct Catalogue {
    hashed: HashMap<Ref<str>, u32>,
    ordered: BTreeMap<Ref<str>, u32>,
    releases: HashSet<Release>,
    history: BTreeSet<Release>,
}

#[test]
fn maps_that_share_their_keys_stay_right_wherever_they_go() {
    let check = |catalogue: &Catalogue| {
        assert_eq!([catalogue.hashed.len(), catalogue.ordered.len()], [usize::from(COUNT) - 1; 2]);
        assert!(catalogue.ordered.keys().map(|key| &**key).is_sorted());
        for n in 1..COUNT {
            let (key, value) = catalogue.hashed.get_key_value(&text(n)).unwrap();
            let (same_key, length) = catalogue.ordered.get_key_value(&text(n)).unwrap();
            assert_eq!((*value, *length), (u32::from(n) + *length, text(n).len() as u32));
            let release = catalogue.releases.get(&NewRelease(text(n), n)).unwrap();
            assert!(Ref::ptr_eq(key, same_key) && Ref::ptr_eq(key, &release.0));
            assert!(catalogue.history.contains(release));
        }
    };
    let empty = NewCatalogue { hashed: Empty, ordered: Empty, releases: Empty, history: Empty };
    let mut zone = Zone::<Catalogue>::new(empty);
    zone.edit(|z| {
        for n in 0..COUNT {
            let name = z.add::<str>(text(n).as_str());
            z.hashed_mut().insert(name, u32::from(n));
            z.ordered_mut().insert(name, 0);
            z.releases_mut().insert(NewRelease(name, n));
            z.history_mut().insert(NewRelease(name, n));
        }
        z.hashed_mut().for_each_entry_mut(|key, value| *value += key.len() as u32);
        z.ordered_mut().for_each_entry_mut(|key, value| *value = key.len() as u32);
        assert!(z.hashed_mut().remove(&text(0)).is_some() && z.ordered_mut().remove(&text(0)).is_some());
    });
    check(&zone);
    check(&Zone::from_bytes(&zone.to_bytes()).unwrap());
    check(&Zone::new(Import(&*zone)));
    zone.compact();
    check(&zone);
    let image = zone.to_bytes();
    let reflection = zonal::reflect::Reflection::new(&image).unwrap();
    assert!(reflection.root().pointer(&format!("/hashed/{}", text(3))).is_some());
}

#[test]
fn byte_vectors_are_found_by_bytes_and_by_references_to_bytes() {
    let lists: Vec<Vec<u8>> = (0..COUNT).map(bytes).collect();
    let references: Vec<Vec<&u8>> = lists.iter().map(|list| list.iter().collect()).collect();
    let keys = stored::<Bytes>(&lists);
    check!(check_hashed, keys, list in lists => list, &list[..], Heap::build::<zonal::Vec<u8, Heap>>(list));
    check!(check_hashed, keys, list in references => list, &list[..], list.iter().collect::<Vec<&&u8>>());
    check!(check_ordered, keys, list in lists => list, &list[..]);
    check!(check_ordered, keys, list in references => list, &list[..]);

    let pairs: Vec<[u8; 2]> = (0..COUNT).map(|n| [n % 7, n]).collect();
    check!(check_hashed, pairs, pair in pairs => *pair, pair.each_ref());
    check!(check_hashed, stored::<Bytes>(&pairs), pair in pairs => *pair, pair.each_ref());
    check!(check_ordered, stored::<Bytes>(&pairs), pair in pairs => *pair, pair.each_ref());
}

#[test]
fn vectors_and_options_are_found_by_queries_for_their_content() {
    let lists: Vec<Vec<u16>> = (0..COUNT).map(|n| bytes(n).into_iter().map(u16::from).collect()).collect();
    let keys = stored::<zonal::Vec<u16>>(&lists);
    check!(check_hashed, keys, list in lists => list, list.iter().collect::<Vec<_>>());
    check!(check_ordered, keys, list in lists => list, list.iter().collect::<Vec<_>>());

    let lists: Vec<Vec<u8>> = (0..COUNT).map(bytes).collect();
    let keys = stored::<zonal::Vec<Bytes>>(lists.iter().map(|list| [list]));
    check!(check_hashed, keys, list in lists => [list], [list.iter().collect::<Vec<_>>()]);
    check!(check_ordered, keys, list in lists => [list], [list.iter().collect::<Vec<_>>()]);

    let options: Vec<Option<Vec<u8>>> = (0..COUNT).map(|n| n.checked_sub(1).map(bytes)).collect();
    check!(check_hashed, stored::<Option<Bytes>>(&options), list in options => list, list.as_ref().map(Vec::from_iter));
    check!(check_hashed, stored::<zonal::Option<Bytes>>(&options), list in options =>
        list, list.as_ref().map(Vec::from_iter), zonal::Option::from(list.as_ref()));
}

#[zoned]
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(i8)]
enum Token {
    Word(zonal::String) = 3,
    Blob { kind: u8, data: Bytes } = -2,
}

#[zoned]
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Twice<T>([T; 2]);

#[test]
fn zoned_keys_are_found_by_their_new_forms_and_with_other_arguments() {
    let lists: Vec<Vec<u8>> = (0..COUNT).map(bytes).collect();
    let keys = stored::<Token>(lists.iter().map(|data| NewToken::Blob { kind: data.len() as u8 % 3, data }));
    check!(check_hashed, keys, data in lists => NewToken::Blob { kind: data.len() as u8 % 3, data: Vec::from_iter(data) });
    check!(check_ordered, keys, data in lists => NewToken::Blob { kind: data.len() as u8 % 3, data: Vec::from_iter(data) });
    assert!(keys.iter().all(|key| NewToken::Word("").order(key).is_gt() && !NewToken::Word("").matches(key)));

    let keys: Vec<Twice<u8>> = (0..COUNT).map(|n| Twice([n, !n])).collect();
    check!(check_hashed, keys, key in keys => Twice(key.0.each_ref()), NewTwice(key.0.each_ref()));
}

#[test]
fn a_key_inserted_through_references_is_found_as_itself() {
    let (mut hashed, mut ordered) = (Zone::<HashSet<Bytes>>::new(Empty), Zone::<BTreeSet<Bytes>>::new(Empty));
    for list in (0..COUNT).map(bytes) {
        assert!(hashed.edit(|z| z.insert(Vec::from_iter(&list)) && !z.insert(&list)));
        assert!(ordered.edit(|z| z.insert(Vec::from_iter(&list)) && !z.insert(&list)));
    }
    assert!(reopened(&hashed).iter().all(|key| hashed.contains(key) && ordered.contains(key)));
}
