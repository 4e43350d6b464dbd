//! An R7RS-small Scheme whose every object lives in the packed slab heap, on the host or inside 64K.
//!
//! - [`Scheme`] embeds it: evaluate, call, register Rust functions, and limit heap, steps and access.
//! - [`run`] runs a whole program, and [`fit`] finds the smallest heap in which one finishes.
//! - [`compile`] yields the [intermediate form](ir), for another back end.
//!
//! ```
//! use zonal_scheme::{ErrorKind, Options, Scheme, Value};
//!
//! let mut scheme = Scheme::new(&Options { steps: Some(10_000), ..Options::default() })?;
//! scheme.register("shout", |arguments| match arguments {
//!     [Value::String(text)] => Ok(text.to_uppercase().into()),
//!     _ => Err("expected one string".into()),
//! })?;
//! assert_eq!(scheme.eval(r#"(map shout '("a" "b"))"#)?.to_string(), r#"("A" "B")"#);
//! assert_eq!(scheme.eval("(let loop () (loop))").unwrap_err().kind(), ErrorKind::StepLimit);
//! # Ok::<(), zonal_scheme::Error>(())
//! ```

#![forbid(unsafe_code)]

mod error;
mod front;
pub mod ir;
mod number;
mod options;
mod run;
mod session;
mod source;
mod typed;
mod value;
mod vm;

pub use error::{Error, ErrorKind, Frame, Location};
pub use front::{compile, compile_with};
pub use ir::Machine;
pub use number::BigNumber;
pub use options::{Access, Capture, Console, Options};
pub use run::{Fit, Outcome, Report, fit, run};
pub use session::Scheme;
pub use source::Source;
pub use typed::Typed;
pub use value::{Object, Value};
