//! The `Slab` discipline: a zone whose garbage is collected.
//!
//! Blocks have no headers. A collection walks the root and each `Rooted` object by its type, and sets a side
//! bit for the first 8 bytes of every block that it reaches. Allocation then takes the slots whose bits are clear.
//! A collection needs `&mut Zone`, so no reference, `Handle` or `Own` can outlive the block that it points at.
//!
//! The invariant: a block that the root, a `Rooted` or the edit under way can reach is never handed out again. A
//! transaction neither collects nor recycles, so its rollback finds every old block as it was.

mod collect;
mod discipline;
mod heap;
mod inspect;
mod mark;
mod marks;
mod pages;
mod recycle;
mod root_table;
mod rooted;
mod weak;

pub(crate) use collect::{collect, pacing_mut, set_limit};
pub use discipline::Slab;
pub use heap::SlabHeap;
pub(crate) use inspect::{Reachable, inspect};
pub use rooted::Rooted;
pub use weak::Weak;

/// Bytes in a page.
pub(crate) const PAGE: usize = 16 << 10;
/// Every block starts at a multiple of this, and has a mark bit for it.
pub(crate) const GRANULE: usize = 8;
