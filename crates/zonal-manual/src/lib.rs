//! Compiles and runs the Rust snippets of the README and of `docs/`, as a user's crate would. They lie outside
//! every published crate, so none of those can include them.

#![cfg(doctest)]

#[doc = include_str!("../../../README.md")]
mod readme {}

#[doc = include_str!("../../../docs/internals/format.md")]
mod format {}

#[doc = include_str!("../../../docs/internals/packed-heap.md")]
mod packed_heap {}

#[doc = include_str!("../../../docs/learn/from-serde.md")]
mod from_serde {}

#[doc = include_str!("../../../docs/learn/guide.md")]
mod guide {}

#[doc = include_str!("../../../docs/learn/migration.md")]
mod migration {}

#[doc = include_str!("../../../docs/learn/mirror.md")]
mod mirror {}

#[doc = include_str!("../../../docs/learn/questions.md")]
mod questions {}

#[doc = include_str!("../../../docs/learn/tutorial.md")]
mod tutorial {}

#[doc = include_str!("../../../docs/learn/zone-file.md")]
mod zone_file {}

#[doc = include_str!("../../../docs/reference/cpm.md")]
mod cpm {}

#[doc = include_str!("../../../docs/reference/custom-zones.md")]
mod custom_zones {}

#[doc = include_str!("../../../docs/reference/images.md")]
mod images {}

#[doc = include_str!("../../../docs/reference/links.md")]
mod links {}

#[doc = include_str!("../../../docs/reference/maps.md")]
mod maps {}

#[doc = include_str!("../../../docs/reference/memory.md")]
mod memory {}

#[doc = include_str!("../../../docs/reference/query.md")]
mod query {}

#[doc = include_str!("../../../docs/reference/reflection.md")]
mod reflection {}

#[doc = include_str!("../../../docs/reference/scheme.md")]
mod scheme {}

#[doc = include_str!("../../../docs/reference/slab.md")]
mod slab {}

#[doc = include_str!("../../../docs/reference/store.md")]
mod store {}

#[doc = include_str!("../../../docs/reference/writ.md")]
mod writ {}
