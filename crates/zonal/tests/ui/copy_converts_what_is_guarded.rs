//! Each copy would keep an order or an index that is wrong for the new type.

use zonal::{BTreeMap, BTreeSet, HashMap, HashSet, Zone, zoned};

mod ranges {
    #[zonal::zoned]
    pub struct Ascending<T> { low: T, high: T }

    pub fn ascending<T: Ord>(a: T, b: T) -> Ascending<T> {
        if a <= b { Ascending { low: a, high: b } } else { Ascending { low: b, high: a } }
    }
}

#[zoned(validate = Self::check)]
struct Distinct<T: PartialEq>(T, T);

impl<T: PartialEq> Distinct<T> {
    fn check(&self) -> Result<(), &'static str> {
        if self.0 == self.1 { Err("they are equal") } else { Ok(()) }
    }
}

type Old = [u8; 2];
type New = BTreeSet<u8>;

fn main() {
    let keys: [Old; 2] = [[1, 3], [3, 1]];
    Zone::<BTreeSet<New>>::new(&*Zone::<BTreeSet<Old>>::new(keys));
    Zone::<BTreeMap<New, u8>>::new(&*Zone::<BTreeMap<Old, u8>>::new(keys.map(|key| (key, 0))));
    Zone::<HashSet<zonal::Vec<u8>>>::new(&*Zone::<HashSet<Old>>::new(keys));
    Zone::<HashMap<zonal::Vec<u8>, u8>>::new(&*Zone::<HashMap<Old, u8>>::new(keys.map(|key| (key, 0))));
    Zone::<ranges::Ascending<New>>::new(&ranges::ascending(keys[0], keys[1]));
    Zone::<Distinct<zonal::Option<[New; 1]>>>::new(&Distinct(Some([keys[0]]), Some([keys[1]])));
}
