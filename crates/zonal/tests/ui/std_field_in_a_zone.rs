//! Nor through std's containers.

use zonal::zoned;

#[zoned]
struct Bare {
    name: String,
}

fn main() {}
