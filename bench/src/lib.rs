//! What the suites share: their options, interleaved timing and the report.

pub mod debian;
mod report;
mod timing;

pub use report::{Options, Report, Unit, geometric_mean};
pub use timing::race;
