//! Builds values from a stream of events. Serde, literals and deep copies feed the one [`Builder`], and the parser
//! adds to its [`Parts`].

mod arrays;
mod builder;
mod copy;
mod parts;
mod shapes;
mod sources;

pub(crate) use arrays::Rows;
pub use builder::{Builder, Label};
pub use copy::Copies;
pub(crate) use parts::Parts;
pub use sources::{Bytes, Decimal, Packed, ToWrit};
pub(crate) use sources::{place, write_map};
