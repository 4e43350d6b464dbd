//! From a Rust type to its schema, and to what else can be known of it once and for all.

mod cache;
mod describer;
mod hints;

pub(crate) use cache::described;
pub use describer::{Describer, Member};
pub(crate) use hints::{Arrangement, Boxes, Hints, Keys, Target};
pub use hints::{Conversion, Hint, Stopped};
