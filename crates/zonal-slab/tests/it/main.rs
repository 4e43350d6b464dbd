//! The crate's tests, in one binary.

mod packed;
mod packed_model;
mod zone;
mod zone_model;
