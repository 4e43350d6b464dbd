//! Makes the index of a map whose keys a migration has changed.

use super::HashMap;
use crate::collections::key::strong_hash;
use crate::raw::{Arrangement, Describer, Hint, Keys};
use crate::{Digest, Empty, Error, Image, Key, Mix, Place, Placed, Query, Region, Slot, Zone, Zoned};

/// A key that stands for its 128-bit hash, since a map's keys need not be comparable with each other.
struct Hashed<'a, K>(&'a K);

impl<K: Key> Hashed<'_, K> {
    fn digest(self) -> [u64; 2] {
        [1, 3].map(|seed| strong_hash(self.0, seed))
    }
}

impl<K: Key> Key for Hashed<'_, K> {
    fn feed<'a, M: Mix>(&'a self, digest: &mut Digest<'a, M>) {
        self.0.feed(digest);
    }
}

impl<K: Key> Query<K> for Hashed<'_, K> {
    fn matches(&self, key: &K) -> bool {
        Hashed(self.0).digest() == Hashed(key).digest()
    }
}

impl<'z, K: Zoned<D>, D: Region> Place<'z, K, D> for Hashed<'_, K> {
    fn place<'s>(self, slot: Slot<'s, 'z, K, D>) -> Placed<'s> {
        slot.put(crate::Import(self.0))
    }
}

fn arrange<K: Zoned<D> + Key, D: Region>(image: Image) -> Result<Arrangement, Error> {
    let keys = Keys::open::<K, D>(image)?;
    Zone::<HashMap<K, u8, D>>::try_new(Empty)?.edit(|map| {
        map.try_reserve(keys.len())?;
        for (position, key) in keys.iter().enumerate() {
            if map.try_insert(Hashed::<K>(key), 0)?.is_some() {
                return Ok(Arrangement::Duplicate(position));
            }
        }
        Ok(Arrangement::Index(map.slots.to_vec()))
    })
}

pub(super) fn hint<K: Zoned<D> + Key, D: Region>(describer: &mut Describer) {
    describer.hint("", Hint::Keys(Keys::new::<K, D>(arrange::<K, D>)));
}
