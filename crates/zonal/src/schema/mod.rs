//! The *schema*: the description of its types that every image carries. This module also has what a hand-written
//! zoned type needs to describe itself.

pub(crate) mod conversions;
pub(crate) mod defaults;

pub use defaults::default_image;

pub(crate) use crate::format::schema::MapType;
pub use crate::format::schema::{Field, PointerForm, Scalar, Schema, Shape, Type, TypeIndex, Variant};
pub(crate) use crate::raw::describe::Hints;
pub use crate::raw::describe::{Describer, Hint, Member};
