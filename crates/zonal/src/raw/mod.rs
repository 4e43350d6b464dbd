//! For crates that define a discipline, or a zoned type by hand. Programs that use zones need nothing here.
//!
//! All of this crate's `unsafe` code is in the private modules behind these names.
//!
//! A zone is made of *blocks*, which are its allocations. Each is aligned to 8, and a multiple of 8 bytes long. A
//! *word* is a stored pointer, or a small value held inline in its place. Each block is owned by exactly one word,
//! unless it is a shared object. To *lower* an address is to encode it as a word. [`Zoned::walk`] reports a value's
//! words to a [`Visitor`]; a [`Spot`] is where a value is written.
//!
//! [Your own zone type](crate::manual::custom_zones) is the guide, and [Design](crate::manual::design) explains the
//! model.

mod blocks;
pub(crate) mod describe;
mod edit;
mod model;
mod walks;
mod zones;

pub use crate::format::codec::{LIST_HEADER, SHARED_HEADER, SHORT_HEADER, block_size};
pub use blocks::bytes::{copy_bytes, little_endian, same_bytes};
pub use blocks::list::List;
pub use blocks::text::{text_block, text_in};
pub use edit::access::{Access, Direct, Fat};
pub use edit::copy::{Copier, CopyFrom};
pub use edit::fat::ReadOnly;
pub use model::extent::{Extent, Tail, object_bytes};
pub use model::option::{Optional, StdOptional};
pub use model::visitor::{Hook, Visitor, try_collect, try_push, walk_elements};
pub use model::word::{Spot, Word, follow, pointer, read_word, target};
pub use walks::pack::Compactor;
pub use zones::export_table::Hold;
pub use zones::memory::Memory;
pub use zones::opening::{root_of, view, view_body};
pub use zones::state::shared_offset;
pub use zones::typed_parts::encoded_schema;
pub use zones::zone::Context;

// For the code that `#[zoned]` generates.
#[doc(hidden)]
pub use {
    crate::format::codec::TAIL_HEADER,
    edit::fat::{field_mut, record_of, with_scope},
    edit::scope::Marker,
    edit::undo::Finished,
    model::extent::tailed,
    model::fields::{Fields, end_of},
    model::layout_check::{Found, LayoutCheck},
};

#[doc(inline)]
pub use crate::__read_only_view as read_only_view;
pub use crate::compare::EqualByParts;

pub(crate) use crate::format::codec::Export;
pub(crate) use blocks::bytes::copy_varied;
pub(crate) use blocks::list_moves::Ranked;
pub(crate) use blocks::list_parts::Parts;
pub(crate) use blocks::node::{NewNode, Node, Room, Transfer};
pub(crate) use blocks::pair::{NewPair, Pair};
pub(crate) use describe::{Arrangement, Boxes, Describer, Hint, Keys, Target, described};
pub(crate) use edit::access::ByHandle;
pub(crate) use edit::safe_macros::{copy_by_placing, field_reader};
pub(crate) use edit::undo::Unlinked;
pub(crate) use model::extent::tail_len;
pub(crate) use model::visitor::{Descent, RECURSION_LIMIT, concerns};
pub(crate) use public::*;
#[cfg(feature = "std")]
pub(crate) use walks::claims::malformed;
pub(crate) use walks::claims::{Claimed, Claims, ObjectSize, Rejected};
pub(crate) use walks::driver::Driver;
pub(crate) use walks::hooks::{HookFacts, Hooks};
pub(crate) use walks::order::{batch_len, is_placed_in_order};
pub(crate) use walks::relocate::relocate;
pub(crate) use walks::shared_type::SharedType;
#[cfg(test)]
pub(crate) use walks::validate::validate;
pub(crate) use zones::exports::{Exporter, resolve};
#[cfg(feature = "std")]
pub(crate) use zones::in_file::{Body, Change, LiveZone, Tally, patches_in};
#[cfg(feature = "serde")]
pub(crate) use {edit::loose, walks::hooks::inline::run_inline_hooks};

/// What the crate's root exports.
pub(crate) mod public {
    pub use super::blocks::boxed::{Box, Boxed};
    pub use super::blocks::list::{Items, Vec};
    pub use super::blocks::nested::Nested;
    pub use super::blocks::shared::{Handle, Ref};
    pub use super::blocks::text::String;
    pub use super::edit::access::{Edit, Taken};
    pub use super::edit::copy::Import;
    pub use super::edit::editor::Editor;
    pub use super::edit::fat::Mut;
    pub use super::edit::own::Own;
    pub use super::edit::place::{Empty, Filled, Place, Placed, Slot, with};
    pub use super::edit::scope::{InScope, Scope};
    pub use super::model::discipline::{Discipline, Region, Viewable};
    pub use super::model::link::Link;
    pub use super::model::option::Option;
    pub use super::model::zoned::{Root, Zoned};
    pub use super::zones::arena::Arena;
    pub use super::zones::heap::Heap;
    pub use super::zones::held::Held;
    pub use super::zones::memory::Image;
    pub use super::zones::relocatable::Relocatable;
    pub use super::zones::zone::Zone;
}
