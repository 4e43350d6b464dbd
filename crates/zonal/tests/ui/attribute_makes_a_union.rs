use zonal::zoned;
use zonal_misuse::becomes;

#[zoned]
#[becomes(#[repr(C)] union Flag { set: bool, any: u8 })]
struct Flag { set: bool }

fn main() {}
