//! All of the crate's `unsafe`, and the safe code on which it relies.
//!
//! What this module exports is safe to call with any arguments and in any order, so code outside it can be wrong
//! without being unsound. In particular a [`SlabHeap`] can be read from outside, but not changed.
//!
//! | Module | What it holds |
//! |---|---|
//! | [`memory`] | address ranges from the operating system, and a packed heap's bytes |
//! | [`tables`] | size classes and the pool of pages. They are safe code, but the slab zone's allocator trusts them |
//! | [`zone`] | the slab zone's allocator, its collector and its kinds of pointer |

mod memory;
mod tables;
mod zone;

pub(crate) use memory::{GrowingBytes, ROOMY, Window, prefetch, share_of};
pub(crate) use tables::{Classes, Finder, Pool};
pub use tables::{NO_OBJECTS, RUN_HEAD, RUN_TAIL};
pub(crate) use zone::{
    Forecast, GRANULE, PAGE, Reachable, collect, collect_by, collect_for, inspect, pacing_mut, set_limit,
};
pub use zone::{Host, Hosted, Rooted, Slab, SlabHeap, Weak};
