//! A heap of tagged values for a language runtime: pairs, bindings, closures, strings, vectors and objects.
//!
//! A *binding* is a cell that holds one variable. A *raw* object holds bytes, and a *traced* one holds values,
//! which the collector follows. [The packed heap](crate::manual::packed_heap) is the guide.
//!
//! [`Heap<Narrow>`] has 16-bit payloads and 256-byte pages in a 64K address space, laid out so that a Z80 can
//! run the same heap. [`Heap<Wide>`] is the same code with 64-bit payloads and 16 KiB pages.
//!
//! ```
//! use zonal_slab::packed::{Config, Heap, Narrow, Tag, Value};
//!
//! let mut heap = Heap::<Narrow>::new(Config::default())?;
//! let mut list = Value::new(Tag::Immediate, 0);
//! for n in 0..9_000 {
//!     list = heap.cons(Value::new(Tag::Integer, n), list, ())?;
//! }
//! assert_eq!(heap.car(list).signed(), 8_999);
//! heap.collect([list]);
//! assert_eq!(heap.census().used.live, 45_000);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The runtime checks tags and names its [`Roots`]. Using a value of the wrong tag, or one that a collection
//! has freed, gives a wrong answer, a damaged heap or a panic, but never touches memory outside the heap.

mod access;
mod alloc;
mod collect;
mod config;
mod constants;
mod geometry;
mod heap;
pub mod layout;
mod roots;
mod space;
mod survey;
mod value;
mod verify;

pub use crate::Corruption;
pub use config::{Config, ConfigError};
pub use geometry::{Geometry, Narrow, Wide};
pub use heap::Heap;
pub use roots::{NoCollect, Roots, RootsFn};
pub use value::{Subtype, Tag, Value};
