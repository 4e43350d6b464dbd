//! A vector of nothing could claim any length in an image.

use zonal::zoned;

#[zoned]
struct Marks(zonal::Vec<()>);

fn main() {}
