//! Std's `Option` has a known layout only around a pointer or a number.

use zonal::zoned;

#[zoned]
struct Limit(Option<[u8; 4]>);

fn main() {}
