//! The bits and table entries that every geometry shares. Byte offsets are constants of [`Geometry`].
//!
//! [`Geometry`]: super::Geometry

pub use crate::raw::{NO_OBJECTS, RUN_HEAD, RUN_TAIL};

/// Page table entry, and class, of pairs.
pub const PAIR_CLASS: u8 = 1;
/// Page table entry, and class, of bindings and of anything else that is as small. Larger classes follow.
pub const BINDING_CLASS: u8 = 2;

/// Flag: the collector has reached the object. Clear except during a collection.
pub const MARKED: u8 = 0x80;
/// Flag: the slot holds an object. The flags of a free slot are 0.
pub const ALLOCATED: u8 = 0x40;
/// The bits of a tag: a pair's car's, a binding's or an element's.
pub const TAG_MASK: u8 = 0x07;
/// How far left a pair's flags hold the tag of its cdr.
pub const CDR_TAG_SHIFT: u32 = 3;
/// Payloads with this tag or a higher one are addresses.
pub const FIRST_POINTER_TAG: u8 = 3;

/// The bits of the flags that hold the subtype, in everything but a pair.
pub const SUBTYPE_MASK: u8 = 0x3F;
/// The subtype of a closure. Those below it are bindings, and give the tag of the value bound.
pub const CLOSURE: u8 = 0x08;
/// The first raw subtype, whose length counts bytes; it is the string's.
pub const FIRST_RAW: u8 = 0x10;
/// The first traced subtype, whose length counts elements; it is the vector's. This bit is set in them all.
pub const FIRST_TRACED: u8 = 0x20;
