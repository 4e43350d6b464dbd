//! Zones and the memory behind them.

pub(crate) mod arena;
mod buffer;
pub(crate) mod export_table;
pub(crate) mod exports;
pub(crate) mod heap;
pub(crate) mod held;
#[cfg(feature = "std")]
pub(crate) mod in_file;
mod in_image;
#[cfg(feature = "std")]
pub(crate) mod mapping;
pub(crate) mod memory;
pub(crate) mod opening;
pub(crate) mod packing;
pub(crate) mod relocatable;
pub(crate) mod state;
#[cfg(feature = "std")]
pub(crate) mod stream;
pub(crate) mod transaction;
pub(crate) mod typed_parts;
mod writing;
pub(crate) mod zone;
