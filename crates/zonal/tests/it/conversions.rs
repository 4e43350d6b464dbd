//! The copies to another type that compile keep that type's invariants. The others are in `tests/ui`.

use zonal::{BTreeMap, BTreeSet, Discipline, HashMap, Heap, Zone, zoned};

use crate::types::reopened;

const PAIRS: [[u8; 2]; 6] = [[1, 3], [2, 1], [9, 0], [4, 4], [3, 1], [7, 5]];

#[test]
fn a_maps_values_may_be_converted() {
    let hashed = Zone::<HashMap<u8, [u8; 2]>>::new((0..6).zip(PAIRS));
    let ordered = Zone::<BTreeMap<u8, [u8; 2]>>::new((0..6).zip(PAIRS));
    let hashed = reopened(&Zone::<HashMap<u8, BTreeSet<u8>>>::new(&*hashed));
    let ordered = reopened(&Zone::<BTreeMap<u8, BTreeSet<u8>>>::new(&*ordered));
    for (key, pair) in (0..6).zip(PAIRS) {
        let expected = std::collections::BTreeSet::from(pair);
        assert!(hashed[&key] == expected && ordered[&key] == expected);
    }
}

#[test]
fn keys_that_are_converted_one_by_one_are_sorted_anew() {
    let source = Zone::<BTreeSet<[u8; 2]>>::new(PAIRS);
    let converted = Zone::<zonal::Vec<BTreeSet<u8>>>::new(zonal::Items(source.iter()));
    let copy = reopened(&Zone::<BTreeSet<BTreeSet<u8>>>::new(converted.iter()));
    assert!(copy.len() == 5 && converted.iter().all(|key| copy.contains(key)));
}

#[zoned(validate = Self::is_ascending)]
struct Sorted<T: Ord, D: Discipline>(zonal::Vec<T, D>);

impl<T: zonal::Zoned<D> + Ord, D: Discipline> Sorted<T, D> {
    fn is_ascending(&self) -> Result<(), &'static str> {
        self.0.is_sorted().then_some(()).ok_or("it is out of order")
    }
}

#[zoned]
struct Labelled<T> {
    label: u8,
    value: T,
}

#[test]
fn a_type_with_an_invariant_changes_discipline_and_one_without_converts() {
    type Names<D> = Sorted<BTreeSet<Option<zonal::String<D>>, D>, D>;
    let sets = ["a", "b"].map(|name| [Heap::build::<Option<zonal::String<Heap>>>(Some(name))]);
    let copy: Zone<Names<zonal::Relocatable>> = Zone::new(Heap::build::<Names<Heap>>(NewSorted(sets)));
    assert_eq!(format!("{:?}", reopened(&copy).0), r#"[{Some("a")}, {Some("b")}]"#);

    let converted = Zone::<Labelled<BTreeSet<u8>>>::new(&Labelled { label: 1, value: [2u8, 1] });
    assert!(converted.value.iter().eq(&[1, 2]));
}
