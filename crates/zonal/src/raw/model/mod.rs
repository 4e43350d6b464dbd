//! The traits of the model, and the types that are zoned without a block of their own.

pub(crate) mod array;
pub(crate) mod discipline;
pub(crate) mod extent;
pub(crate) mod fields;
pub(super) mod layout_check;
pub(crate) mod link;
pub(crate) mod option;
pub(crate) mod scalars;
pub(crate) mod visitor;
pub(crate) mod word;
pub(crate) mod zoned;
