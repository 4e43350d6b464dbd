//! What every slab heap is made of, whatever its page size and wherever it keeps its tables.
//!
//! A *class* is a size of slot, and a slab page holds slots of one class. An object too large for any class takes a
//! *run* of consecutive pages. A page's *kind* is its entry in the page table: its class, or that it is free or part
//! of a run.

mod classes;
mod finder;
mod pool;

pub(crate) use classes::Classes;
pub(crate) use finder::Finder;
pub(crate) use pool::Pool;
pub use pool::{NO_OBJECTS, RUN_HEAD, RUN_TAIL};
