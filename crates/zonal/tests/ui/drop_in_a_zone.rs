//! No zoned type has a destructor.

use zonal::zoned;

#[zoned]
struct Noisy(u32);

impl Drop for Noisy {
    fn drop(&mut self) {}
}

fn main() {}
