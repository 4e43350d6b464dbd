//! Annotations for migration that could mean two things, or nothing.

use zonal::zoned;

#[zoned(removed(size))]
struct RemovedAndPresent {
    size: u64,
}

#[zoned]
struct Swapped {
    #[zoned(alias = "last")]
    first: u8,
    last: u8,
}

#[zoned]
struct Mirror(zonal::String);

#[zoned]
struct WithoutDefault {
    #[zoned(default)]
    mirror: Mirror,
}

fn main() {}
