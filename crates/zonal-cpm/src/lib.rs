//! Compiles Scheme to native Z80 programs for CP/M 2.2, and runs them on an embedded emulator.
//!
//! ```
//! use zonal_cpm::{Executable, Streams, System, Watch};
//! use zonal_scheme::Source;
//!
//! let executable = Executable::build(&Source::new("squares.scm", "(display (map square '(1 2 3)))"))?;
//! assert!(executable.bytes().len() < 4096); // the contents of SQUARES.COM
//!
//! let mut output = Vec::new();
//! let streams = Streams { input: &mut std::io::empty(), output: &mut output, errors: &mut std::io::stderr() };
//! let outcome = executable.run(&System::default(), streams, Watch::default())?;
//! assert_eq!((outcome.status, &output[..]), (0, &b"(1 4 9)"[..]));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![forbid(unsafe_code)]

mod asm;
mod codegen;
mod emulator;
mod executable;
mod fit;
mod flow;
mod run;
mod runtime;
mod space;

pub use emulator::{Emulator, RunError, Streams, System};
pub use executable::{BuildError, BuildOptions, Executable};
pub use run::{Outcome, Watch, time_at_4_mhz};
pub use space::{Part, Space};
