//! Sorts the keys of a map again when a migration has changed them.

use alloc::vec::Vec;

use crate::raw::{Arrangement, Describer, Hint, Keys};
use crate::{Error, Image, Region, Zoned};

/// Tells migration that the type being described is a map in the order of its keys.
pub(super) fn hint<K: Zoned<D> + Ord, D: Region>(describer: &mut Describer) {
    describer.hint("", Hint::Keys(Keys::new::<K, D>(sort::<K, D>)));
}

fn sort<K: Zoned<D> + Ord, D: Region>(image: Image) -> Result<Arrangement, Error> {
    let keys = Keys::open::<K, D>(image)?;
    let mut order: Vec<usize> = (0..keys.len()).collect();
    order.sort_by(|&a, &b| K::cmp(&keys[a], &keys[b]));
    let equal = order.windows(2).find(|pair| K::cmp(&keys[pair[0]], &keys[pair[1]]).is_eq());
    Ok(equal.map(|pair| pair[1]).map_or(Arrangement::Order(order), Arrangement::Duplicate))
}
