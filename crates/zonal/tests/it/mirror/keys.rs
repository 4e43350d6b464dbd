//! A value of a derived type finds its mirror in a map.

use std::collections::{BTreeMap, HashMap};

use zonal::Mirror;

#[derive(Mirror, Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Name(String);

#[derive(Mirror, Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Address {
    Nowhere,
    Offset(isize),
    Member { group: Name, user: Name, port: u16, token: Vec<u8> },
}

fn addresses() -> Vec<Address> {
    let member = |n: u8| Address::Member {
        group: Name(format!("group {}", n % 3)),
        user: Name(format!("user {}", n % 2)),
        port: u16::from(n / 12),
        token: vec![n, 0],
    };
    [Address::Nowhere].into_iter().chain((-20..20).map(Address::Offset)).chain((0..40).map(member)).collect()
}

#[test]
fn a_value_finds_and_inserts_its_mirror() {
    let all: Vec<(Address, u32)> = addresses().into_iter().zip(0..).collect();
    let half = || all.iter().step_by(2).cloned();
    let mut hashed = zonal::to_zone(&half().collect::<HashMap<_, _>>()).unwrap();
    let mut ordered = zonal::to_zone(&half().collect::<BTreeMap<_, _>>()).unwrap();
    for (address, number) in all.iter().rev() {
        let expected = (number % 2 == 0).then_some(*number);
        assert_eq!(hashed.get(address).copied(), expected);
        assert_eq!(ordered.get(address).copied(), expected);
        assert_eq!(hashed.edit(|z| z.insert(address, *number)), expected);
        assert_eq!(ordered.edit(|z| z.insert(address, *number)), expected);
    }

    // Loading checks each key's hash or order, as its mirror gives them.
    let hashed: HashMap<Address, u32> = zonal::from_bytes(&hashed.to_bytes()).unwrap();
    let ordered: BTreeMap<Address, u32> = zonal::from_bytes(&ordered.to_bytes()).unwrap();
    assert_eq!(hashed, all.iter().cloned().collect());
    assert_eq!(ordered, all.into_iter().collect());
}

#[test]
fn a_skipped_field_is_no_part_of_the_key() {
    #[derive(Mirror, PartialEq, Eq, Hash)]
    struct Label<'a, T>(#[mirror(skip)] u8, &'a str, T);

    let zone = zonal::to_zone(&HashMap::from([(Label(1, "a", 2_u32), true)])).unwrap();
    assert_eq!(zone.get(&Label(9, "a", 2_u32)), Some(&true));
    assert_eq!(zone.get(&Label(1, "a", 3_u32)), None);
}
