//! What the suites share: their options, interleaved timing, their rows and the report.

pub mod debian;
mod report;
mod row;
mod timing;

pub use report::{Options, Report};
pub use row::{Row, Series, Unit, geometric_mean};
pub use timing::{median, race, race_samplers, sample};
