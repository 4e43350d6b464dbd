//! The `unsafe` code of mirrors.

mod collect;
mod converted;
mod plain;
mod shared;

pub(super) use collect::collect;
pub(super) use converted::Converted;
pub(super) use plain::plain_tuple;
pub use plain::{Plain, PlainField};
pub use shared::copy;
