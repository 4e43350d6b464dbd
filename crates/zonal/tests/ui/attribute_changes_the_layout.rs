//! An attribute below `#[zoned]` keeps the fields, but not where they lie.

use zonal::zoned;
use zonal_misuse::becomes;

#[zoned]
#[becomes(#[repr(C, align(4096))] struct Aligned(u8);)]
struct Aligned(u8);

#[zoned]
#[becomes(#[repr(C)] struct Swapped { number: u64, text: zonal::String })]
struct Swapped { text: zonal::String, number: u64 }

#[zoned]
#[becomes(#[repr(C, u8)] enum Union { Narrow(u8, u64), Wide(u64) })]
enum Union { Narrow(u8, u64), Wide(u64) }

#[zoned]
#[becomes(#[repr(u8)] enum Retagged { Text(zonal::String) = 1, Number(u64) = 0 })]
enum Retagged { Text(zonal::String), Number(u64) }

#[zoned]
#[becomes(#[repr(u8)] enum Alone { Only(u8) = 5 })]
enum Alone { Only(u8) }

#[zoned]
#[becomes(#[repr(u16)] enum WiderTag { Number(u64) })]
enum WiderTag { Number(u64) }

#[zoned]
#[repr(u32)]
#[becomes(#[repr(u8)] enum NarrowerTag { Number(u64) })]
enum NarrowerTag { Number(u64) }

#[zoned]
#[becomes(#[repr(C)] struct Tailed { small: u8, large: u32, tail: str })]
struct Tailed { large: u32, small: u8, tail: str }

fn main() {}
