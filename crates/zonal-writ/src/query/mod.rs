//! jq's language. The jaq crates parse and run a filter and bring most of its builtins, for any type of value. This
//! module gives them the type: one whose arrays and objects stay in their image until the filter looks inside.

mod builtins;
mod compile;
mod convert;
mod fault;
mod host;
mod number;
mod operators;
mod parts;
mod patterns;
mod run;
mod stored;
mod updates;
mod value;

pub use run::{Event, Input, Query, Start};
