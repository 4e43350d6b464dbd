//! Each of these could make the generated code disagree with the type, by its spelling alone.

use zonal::zoned;

#[zoned]
#[r#repr(C)]
enum RawRepr { Named(u32, zonal::String) }

#[zoned]
#[cfg_attr(all(), r#repr(r#align(4096)))]
struct RawAlign(u8);

#[zoned]
struct RawCfg(#[r#cfg(any())] u64, u64);

#[zoned]
struct Captured<__raw>(__raw);

macro_rules! byte { () => { u8 } }

#[zoned]
struct InABound<T: Into<byte!()>>(T);

mod shadowed {
    use core::prelude::v1::Debug as Hash;

    #[zonal::zoned]
    #[derive(Hash)]
    struct NotStds(zonal::String);
}

fn main() {}
