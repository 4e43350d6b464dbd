//! Nothing on the heap would own a shared object.

use zonal::zoned;

#[zoned(in zonal::Heap)]
struct Node(zonal::Ref<u32, zonal::Heap>);

fn main() {}
