//! No pointer leads from a zone back to the heap.

use zonal::zoned;

#[zoned]
struct Mixed {
    name: zonal::String<zonal::Heap>,
}

fn main() {}
