//! Writ is a JSON-like document whose bytes in memory are its file. Parse the JSON once; from then on open it
//! at once, query it and change it, with no parsing.
//!
//! ```
//! use zonal_writ::{Document, writ};
//!
//! # let folder = tempfile::tempdir().unwrap();
//! # let path = folder.path().join("users.zone");
//! Document::from_json(r#"{"users": [{"name": "Ada", "born": 1815}]}"#)?.save(&path)?;
//!
//! let mut doc = Document::open(&path)?;
//! assert_eq!(doc["users"][0]["name"], "Ada");
//! doc.push("/users", writ!({ name: "Alan", born: 1912 }))?;
//! assert_eq!(doc["users"][1].to_json()?, r#"{"name":"Alan","born":1912}"#);
//! # Ok::<(), zonal_writ::Error>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | make a document | [`Document::from_json`], [`Document::parse`], [`JsonLines`], [`writ!`], [`Document::from_serialize`], [`Builder`] |
//! | store and open it | [`Document::save`], [`Document::open`], [`Document::view`], [`Document::map`] |
//! | read it | indexing, [`Value::pointer`], [`Value::kind`], [`Value::read`] for serde types |
//! | read parts of a large file | [`Reader`] |
//! | run jq's language on it | `Query`, with the feature `query` |
//! | change it | [`Document::set`], [`Document::push`], [`Document::remove`], [`Document::link`] |
//! | compare and patch it | [`Value::diff`], [`Document::patch`], [`Document::merge`] |
//! | commit each change to its file | [`DocumentFile`] |
//! | print it | [`Value::to_json`], [`Value::write`], `Display` for Writ text |
//! | keep one in a `#[zoned]` struct | [`Writ`], [`Edit`] |
//!
//! The [manual](manual::writ) is the guide. It also has pages on [queries](manual::query),
//! [the `zonal` command](manual::command) and [the stored bytes](manual::writ_format).

#![deny(unsafe_code)]

#[cfg(all(target_os = "android", target_pointer_width = "64"))]
compile_error!("a Writ value keeps its kind in the top bits of a pointer, so it needs untagged pointers");

mod build;
mod compare;
mod containers;
mod depth;
mod diff;
mod document;
mod edit;
mod error;
mod graph;
mod iter;
mod lines;
mod literal;
mod live;
mod number;
mod numeric;
mod page_index;
mod pointer;
#[cfg(feature = "query")]
mod query;
#[allow(unsafe_code)]
mod raw;
mod reader;
mod serde;
mod text;
mod value;

pub use self::serde::Serde;
pub use build::{Builder, Bytes, Copies, Decimal, Label, Packed, ToWrit};
pub use document::Document;
pub use edit::Edit;
pub use error::{Error, ErrorKind};
pub use iter::{Elements, Entries};
pub use lines::JsonLines;
pub use live::DocumentFile;
pub use number::{Element, Number};
pub use pointer::Path;
#[cfg(feature = "query")]
pub use query::{Event, Input, Query, Start};
pub use raw::{Array, Kind, Map, Tally, Usage, Value, Writ};
pub use reader::{Children, Outline, Part, Reader, check_embedded};
pub use text::{Format, MAX_DEPTH, Syntax};
pub use value::Step;

/// What the code that `writ!` expands to needs.
#[doc(hidden)]
pub mod __literal {
    pub use crate::literal::{Capture, Part, ViaSerde, ViaWrit, document};
}

/// The manual of [Writ](manual::writ), its [queries](manual::query) and the [command](manual::command).
// The crate zonal-manual runs the pages' examples.
#[cfg(all(doc, not(doctest)))]
pub mod manual {
    zonal::__shared::manual! {
        "docs/reference/writ.md",
        "docs/reference/query.md",
        "docs/reference/command.md",
        "docs/internals/writ-format.md",
    }
}
