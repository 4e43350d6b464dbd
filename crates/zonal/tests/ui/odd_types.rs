//! Each error says what to write instead.

use zonal::zoned;

#[zoned]
struct Size(usize);

#[zoned]
struct Wide(u128);

#[zoned]
struct Tuple(zonal::Vec<(u8, u32)>);

#[zoned]
struct Borrowed<'a>(&'a str);

#[zoned]
struct Static(&'static str);

#[zoned]
struct Std(std::vec::Vec<u8>);

#[zoned]
#[repr(packed)]
struct Packed(u8, u32);

#[zoned]
#[repr(align(64))]
struct Aligned(u8);

#[zoned]
union Either {
    number: u32,
    flag: bool,
}

#[zoned]
struct Conditional {
    #[cfg(unix)]
    mode: u32,
}

#[zoned]
enum Never {}

fn main() {}
