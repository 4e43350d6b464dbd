//! Changing a value in place.
//!
//! An edit first builds all that it needs, which may fail, and only then changes what the document holds. Storage
//! that values share by chance, a list of keys, is never written to: the map that changes gets its own.

mod arrays;
mod calls;
mod maps;
mod merge;
mod parents;
mod patch;
mod paths;
mod shifts;
mod words;

pub use calls::Edit;
