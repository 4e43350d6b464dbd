//! Nothing in a zone changes through a shared reference.

use zonal::zoned;

#[zoned]
struct Counter(std::cell::Cell<u32>);

fn main() {}
