//! Ordinary growable data in zones.

#![no_std]
#![deny(unsafe_code)]

#[cfg(target_endian = "big")]
compile_error!("zonal's images are little-endian memory, so it does not support big-endian targets");

extern crate alloc;
extern crate self as zonal;
#[cfg(feature = "std")]
extern crate std;

mod collections;
mod compare;
mod debug;
mod error;
pub mod image;
mod link;
#[allow(unsafe_code)]
pub mod raw;
pub mod schema;
mod zone;

pub use collections::btree::{self, BTreeMap, BTreeSet, OrdQuery};
pub use collections::key::{Digest, Key, Mix, Query};
pub use collections::map::{self, HashMap};
pub use collections::option::Option;
pub use collections::set::HashSet;
pub use error::{Error, ErrorKind, PlaceError};
pub use link::{Link, LinkError, ZoneId, Zones};
pub use raw::public::*;
pub use zonal_macros::zoned;

/// What the code that `#[zoned]` generates needs besides [`raw`].
#[doc(hidden)]
pub mod __generated {
    /// Takes the hook as an `Fn`, which an `unsafe fn` is not.
    pub fn verdict<T: ?Sized, E: core::fmt::Display>(
        hook: impl Fn(&T) -> Result<(), E>,
        value: &T,
    ) -> Result<(), alloc::string::String> {
        hook(value).map_err(|error| alloc::format!("{error}"))
    }

    pub use crate::collections::key::std_hash;
    pub use crate::compare::{Both, Comparer, Deep, Equality, Order, Step, StepDeep, StepLeaf, compare};
}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/custom-zones.md")]
struct CustomZones;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/ordered.md")]
struct Ordered;
