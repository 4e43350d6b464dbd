//! Std's `Option` has a fixed layout only around a pointer.

use zonal::zoned;

#[zoned]
struct Limit(Option<u32>);

fn main() {}
