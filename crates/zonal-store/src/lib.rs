//! A database of many zones, each under a text key, in one file or in PostgreSQL. It has transactions, and its
//! zones can link to each other.
//!
//! Start with [`Store`]. The [manual](manual::store) is the guide, and says
//! [when to choose the store](manual::store#an-image-a-zonefile-or-the-store) over a single file.
//!
//! ```
//! use zonal::Zone;
//! use zonal_store::{Error, Store};
//!
//! type Notes = zonal::Vec<zonal::String>;
//!
//! # let folder = tempfile::tempdir().unwrap();
//! # let path = folder.path().join("notes.store");
//! let store = Store::open(path)?;
//! store.put("monday", &Zone::<Notes>::new(["rain"]))?;
//! store.edit::<Notes, _, Error>("monday", |notes| Ok(notes.push("then sun")))?;
//! assert_eq!(*store.get::<Notes>("monday")?.unwrap(), ["rain", "then sun"]);
//! # Ok::<(), Error>(())
//! ```

#![deny(unsafe_code)]

mod backend;
mod checks;
mod entries;
mod error;
mod file;
mod keys;
mod pending;
mod reader;
mod record;
#[allow(unsafe_code)]
mod repair;
#[cfg(feature = "postgres")]
mod server;
mod store;
mod survey;
mod touch;
mod transaction;
mod turn;
mod views;

pub use error::{Error, ErrorKind};
pub use keys::KeyRange;
pub use reader::Reader;
pub use store::{Store, new_id};
pub use survey::Survey;
pub use transaction::Transaction;
pub use views::Views;

/// The manual of the [store](manual::store).
// The crate zonal-manual runs the pages' examples.
#[cfg(all(doc, not(doctest)))]
pub mod manual {
    zonal::__shared::manual! {
        "docs/reference/store.md",
    }
}
