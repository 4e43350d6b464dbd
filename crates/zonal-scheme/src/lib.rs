//! An R7RS-small Scheme on the packed slab heap.

#![forbid(unsafe_code)]

pub mod ir;
