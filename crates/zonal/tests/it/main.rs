//! The tests of `zonal`, through its public API.

#![deny(unsafe_code)]

mod examples;
mod ordered;
mod types;
