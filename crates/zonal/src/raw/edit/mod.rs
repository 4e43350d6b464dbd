//! The references and places through which a zone is changed.

pub(crate) mod access;
pub(crate) mod barrier;
pub(crate) mod copy;
pub(crate) mod editor;
pub(crate) mod fat;
mod journal;
#[cfg(feature = "serde")]
pub(crate) mod loose;
pub(crate) mod own;
pub(crate) mod place;
pub(crate) mod safe_macros;
pub(crate) mod scope;
pub(crate) mod undo;
