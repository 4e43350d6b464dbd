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
struct SameType {
    #[zoned(from(u64 => |secs| secs * 1000))]
    timeout: u64,
}

#[zoned(removed(secs))]
struct RemovedAndRead {
    #[zoned(from(secs: u64 => |secs| secs * 1000))]
    millis: u64,
}

#[zoned(from(bool))]
struct WithoutFunction(u8);

#[zoned]
struct Mirror(zonal::String);

#[zoned]
struct WithoutDefault {
    #[zoned(default)]
    mirror: Mirror,
}

fn main() {}
