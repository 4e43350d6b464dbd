//! Garbage-collected heaps built out of slabs: aligned pages, each holding slots of one size.
//!
//! - [`packed`] is a heap of tagged values for a language runtime, from a Z80's 64K up.
//! - A [`Census`] says where a heap's space goes.

mod census;
mod engine;
mod memory;
pub mod packed;

pub use census::{Census, ClassCensus, Collections, PageCensus, PageUse, Usage};
pub use engine::AllocError;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/packed-heap.md")]
struct PackedGuide;
