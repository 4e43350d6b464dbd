//! What an image is, with no Rust type in sight: its header, its schema and the encoding of its blocks.
//!
//! This is the lowest layer. It is safe code on integers and bytes, and everything that reads or writes an image
//! shares it. `docs/internals/format.md` says the same in prose.

pub(crate) mod checksums;
pub(crate) mod codec;
mod header;
#[cfg(feature = "std")]
pub(crate) mod origin;
mod parts;
pub(crate) mod schema;
mod zone_id;

pub use checksums::seal;
pub(crate) use header::Counts;
pub use header::{BlockOrder, Header, VERSION};
pub(crate) use parts::Blocks;
pub use parts::{Checksum, Parts};
pub use zone_id::ZoneId;
