//! A key holds no `Ref`.

use zonal::zoned;

#[zoned]
struct Map(zonal::HashMap<zonal::Ref<u32>, u32>);

fn main() {}
