//! An R7RS-small Scheme on the packed slab heap.

#![forbid(unsafe_code)]

mod error;
mod front;
pub mod ir;
mod source;

pub use error::{Error, ErrorKind, Frame, Location};
pub use front::compile;
pub use ir::Machine;
pub use source::Source;
