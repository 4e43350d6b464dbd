//! The crate's tests, in one binary.

mod packed_model;
