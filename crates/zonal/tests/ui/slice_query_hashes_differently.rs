//! A slice of bytes is hashed in one piece, and any other element by element.

use zonal::{Empty, HashSet, Query, Zone, zoned};

#[zoned]
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Level(u8);

impl Query<Level> for u8 {
    fn matches(&self, key: &Level) -> bool {
        *self == key.0
    }
}

fn main() {
    Zone::<HashSet<zonal::Vec<Level>>>::new(Empty).contains(&[1u8, 2]);
}
