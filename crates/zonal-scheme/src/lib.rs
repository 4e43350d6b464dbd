//! An R7RS-small Scheme on the packed slab heap.

#![forbid(unsafe_code)]

mod error;
mod front;
pub mod ir;
mod options;
mod run;
mod session;
mod source;
mod value;
mod vm;

pub use error::{Error, ErrorKind, Frame, Location};
pub use front::compile;
pub use ir::Machine;
pub use options::{Access, Capture, Console, Options};
pub use run::{Fit, Outcome, Report, fit, run};
pub use session::Scheme;
pub use source::Source;
pub use value::{Object, Value};
