//! The stored form of a value, behind an interface that safe code cannot misuse. `docs/internals/writ-format.md` specifies
//! the bytes.
//!
//! A word is *valid* if it holds a value itself, or points at a whole block of the type that its form names, whose
//! words are valid in turn. Every word of a zone is valid, and every block but a shared one has exactly one owner.
//! Three things keep that true:
//!
//! - [`walk`] checks it when an image is opened.
//! - New values are made on a [`Stack`], and leave it as an [`Item`], which cannot be copied.
//! - Edits reach the words inside a value only through a [`Cursor`] and the calls in [`lists`].
//!
//! All other files only read.

mod buffer;
mod cursor;
mod dense;
mod form;
mod item;
mod kernel;
mod key;
mod kind;
mod lists;
mod map;
mod nodes;
mod pages;
mod run;
mod snippet;
mod stack;
mod stored;
mod usage;
mod value;
mod walk;
mod word;

pub(crate) use buffer::{KeyStack, Signature, append, append_ascii, append_snippet, make_room};
pub(crate) use cursor::{Cursor, dictionary};
pub(crate) use form::{AFTER_OWN_KEYS, AFTER_SHARED_KEYS, Form, NAME_IN_SCHEMA, untagged};
pub(crate) use item::{Item, SharedNode, copy_from};
pub(crate) use kernel::{Kernel, Portable, Scan, WINDOW, Window, with_best_kernel};
pub use kind::{Array, Kind};
pub(crate) use lists::{with_numbers, with_words};
pub(crate) use map::EntryRun;
pub use map::Map;
pub(crate) use pages::{Pages, entries_of, values_of};
pub(crate) use run::Run;
pub(crate) use snippet::{Snippet, TextSink};
pub(crate) use stack::{Keys, Stack};
pub use usage::{Tally, Usage};
pub use value::{Value, Writ};
pub(crate) use word::{Constant, FLAT, LARGEST_RECORD, TYPED, WIDEST_ROW};
