//! An attribute below `#[zoned]` leaves the layout, but not what is in it.

use zonal::zoned;
use zonal_misuse::becomes;

#[zoned]
#[becomes(#[repr(C)] struct Added { number: u32, byte: u8, in_the_padding: bool })]
struct Added { number: u32, byte: u8 }

#[zoned]
#[becomes(#[repr(u8)] enum Grown { First, Second })]
enum Grown { First }

// A reference to this field would coerce to one of the type that was written.
#[zoned]
#[becomes(#[repr(C)] struct Retyped { number: &'static u64 })]
struct Retyped { number: u64 }

#[zoned]
#[becomes(#[repr(C)] struct Dropped(u8); impl Drop for Dropped { fn drop(&mut self) {} })]
struct Dropped(u8);

fn main() {}
