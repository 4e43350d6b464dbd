//! The tests of `zonal`, through its public API.

#![forbid(unsafe_code)]

mod types;
