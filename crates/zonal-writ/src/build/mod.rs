//! Builds values from a stream of events. Parsers, serde, literals and deep copies all feed the one [`Builder`].

mod arrays;
mod builder;
mod copy;
mod shapes;
mod sources;

pub(crate) use builder::Open;
pub use builder::{Builder, Label};
pub use copy::Copies;
pub use sources::{Bytes, Decimal, Packed, ToWrit};
pub(crate) use sources::{place, write_map};
