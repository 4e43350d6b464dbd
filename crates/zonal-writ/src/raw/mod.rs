//! The tagged word and its nodes: all of this crate's `unsafe` code but the calls that map a file.
//! `docs/writ-format.md` specifies the bytes.

pub(crate) mod buffer;
pub(crate) mod edit;
mod key;
pub(crate) mod store;
pub(crate) mod usage;
pub(crate) mod value;
pub(crate) mod word;
pub(crate) mod writ;
