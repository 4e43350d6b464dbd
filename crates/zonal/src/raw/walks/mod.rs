//! The visitors of [`Zoned::walk`](crate::Zoned::walk).

pub(crate) mod pack;
pub(crate) mod release;
pub(crate) mod relocate;
pub(crate) mod validate;
