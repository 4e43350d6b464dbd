//! The tests of `zonal`, through its public API.

#![deny(unsafe_code)]

mod buffers;
mod containers;
mod depth;
mod examples;
mod failures;
mod files;
mod held;
mod images;
mod links;
mod misuse;
mod model;
mod ordered;
mod soundness;
mod together;
mod types;
