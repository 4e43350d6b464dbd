//! What the suites share: their options, interleaved timing and the report.

mod report;
mod timing;

pub use report::{Options, Report, Unit};
pub use timing::race;
