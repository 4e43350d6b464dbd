//! The tests of `zonal`, through its public API.

#![deny(unsafe_code)]

mod buffers;
mod comparisons;
mod containers;
mod conveniences;
mod conversions;
mod depth;
mod derives;
mod differences;
mod examples;
mod failures;
mod files;
mod held;
mod hooks;
mod images;
mod in_order;
mod keys;
mod links;
#[allow(unsafe_code)]
mod live;
mod memory;
mod migration;
mod mirror;
mod model;
mod ordered;
mod reader;
mod reflection;
#[cfg(feature = "serde")]
mod serde;
mod soundness;
mod together;
mod transactions;
mod types;

/// Too small for recursion over deep data. AddressSanitizer's frames are many times as large.
const SMALL_STACK: usize = if cfg!(zonal_asan) { 4 << 20 } else { 256 << 10 };
