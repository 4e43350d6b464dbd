//! What a map needs when the type of its keys changes, and with it their hash or their order.

use alloc::vec::Vec;

use super::{Boxes, open_converted};
use crate::schema::{Describer, Hint, described};
use crate::{Error, Image, Region, Zone, Zoned};

/// How a map must hold its converted keys.
pub(crate) enum Arrangement {
    /// In the same order, with these bytes as its index.
    Index(Vec<u8>),
    /// With the key that had each of these positions.
    Order(Vec<usize>),
    /// It cannot: the key at this position has become equal to another.
    Duplicate(usize),
}

/// The typed code of one type of map.
#[derive(Clone, Copy)]
pub struct Keys {
    /// What the image of its keys as [`Boxes`] starts with.
    pub(super) head: fn() -> &'static [u8],
    pub(super) arrange: fn(Image) -> Result<Arrangement, Error>,
}

impl Keys {
    pub(crate) fn new<K: Zoned<D>, D: Region>(arrange: fn(Image) -> Result<Arrangement, Error>) -> Keys {
        Keys { head: || &described::<Boxes<K, D>>().head, arrange }
    }

    /// The keys that `arrange` was given.
    pub(crate) fn open<K: Zoned<D>, D: Region>(image: Image) -> Result<Zone<Boxes<K, D>>, Error> {
        open_converted(image)
    }
}

/// Tells migration that the type being described is a map in the order of its keys.
pub(crate) fn hint_order<K: Zoned<D> + Ord, D: Region>(describer: &mut Describer) {
    describer.hint("", Hint::Keys(Keys::new::<K, D>(sort::<K, D>)));
}

fn sort<K: Zoned<D> + Ord, D: Region>(image: Image) -> Result<Arrangement, Error> {
    let keys = Keys::open::<K, D>(image)?;
    let mut order: Vec<usize> = (0..keys.len()).collect();
    order.sort_by(|&a, &b| K::cmp(&keys[a], &keys[b]));
    let equal = order.windows(2).find(|pair| K::cmp(&keys[pair[0]], &keys[pair[1]]).is_eq());
    Ok(equal.map(|pair| pair[1]).map_or(Arrangement::Order(order), Arrangement::Duplicate))
}
