//! The data sets. Each declares its types once for both sides, so that they cannot drift apart.

pub mod game;
pub mod graph;
pub mod logs;
pub mod records;

/// Declares the types in a module `zoned` with zonal's containers, and in a module `owned` with std's and the peers'
/// derives. `Maybe` is an option of something other than a pointer.
macro_rules! both_sides {
    ($($item:item)*) => {
        pub mod zoned {
            #[allow(unused_imports)]
            use zonal::{Option as Maybe, String, Vec};
            $(#[zonal::zoned] $item)*
        }

        pub mod owned {
            #[allow(unused_imports)]
            use std::option::Option as Maybe;
            $(#[derive(Clone, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize, bitcode::Encode, bitcode::Decode)] $item)*
        }
    };
}
use both_sides;

/// Reads a text's length and its last byte, so that a scan touches every string.
#[inline(always)]
fn weigh(text: &str) -> u64 {
    text.len() as u64 + u64::from(text.as_bytes().last().copied().unwrap_or(0))
}
