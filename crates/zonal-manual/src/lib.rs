//! Compiles and runs the Rust snippets of the README and of `docs/`, as a user's crate would. They lie outside
//! every published crate, so none of those can include them.

#![cfg(doctest)]

#[doc = include_str!("../../../README.md")]
mod readme {}

#[doc = include_str!("../../../docs/cpm.md")]
mod cpm {}

#[doc = include_str!("../../../docs/custom-zones.md")]
mod custom_zones {}

#[doc = include_str!("../../../docs/format.md")]
mod format {}

#[doc = include_str!("../../../docs/from-serde.md")]
mod from_serde {}

#[doc = include_str!("../../../docs/guide.md")]
mod guide {}

#[doc = include_str!("../../../docs/holding.md")]
mod holding {}

#[doc = include_str!("../../../docs/links.md")]
mod links {}

#[doc = include_str!("../../../docs/migration.md")]
mod migration {}

#[doc = include_str!("../../../docs/mirror.md")]
mod mirror {}

#[doc = include_str!("../../../docs/nesting.md")]
mod nesting {}

#[doc = include_str!("../../../docs/ordered.md")]
mod ordered {}

#[doc = include_str!("../../../docs/packed-heap.md")]
mod packed_heap {}

#[doc = include_str!("../../../docs/query.md")]
mod query {}

#[doc = include_str!("../../../docs/reflection.md")]
mod reflection {}

#[doc = include_str!("../../../docs/scheme.md")]
mod scheme {}

#[doc = include_str!("../../../docs/shared-memory.md")]
mod shared_memory {}

#[doc = include_str!("../../../docs/slab.md")]
mod slab {}

#[doc = include_str!("../../../docs/store.md")]
mod store {}

#[doc = include_str!("../../../docs/writ.md")]
mod writ {}

#[doc = include_str!("../../../docs/zone-file.md")]
mod zone_file {}

#[doc = include_str!("../../../docs/learn/questions.md")]
mod questions {}

#[doc = include_str!("../../../docs/learn/tutorial.md")]
mod tutorial {}
