//! The tests of `zonal-store`, through its public API.
//!
//! Those that start with [`new_store`] run on a file, or in PostgreSQL if the feature is on and
//! `ZONAL_TEST_POSTGRES` has the URL of a database. `.ci/checks/postgres` sets one up.

#![deny(unsafe_code)]

mod copies;
mod damage;
#[path = "../../examples/store.rs"]
mod example;
mod files;
mod hooks;
mod kills;
#[cfg(target_os = "linux")]
mod limits;
mod links;
mod migration;
mod panics;
#[cfg(feature = "postgres")]
mod server;
mod version_1;
mod version_2;
mod zones;

use std::path::PathBuf;

use tempfile::TempDir;
use zonal_store::{Error, Store, Transaction};

/// Where a store is kept.
enum Home {
    Folder(TempDir),
    #[cfg(feature = "postgres")]
    Url(String),
}

impl Home {
    fn open(&self) -> Store {
        match self {
            Home::Folder(_) => Store::open(self.path()).unwrap(),
            #[cfg(feature = "postgres")]
            Home::Url(url) => Store::connect(url).unwrap(),
        }
    }

    fn path(&self) -> PathBuf {
        match self {
            Home::Folder(folder) => folder.path().join("store"),
            #[cfg(feature = "postgres")]
            Home::Url(_) => panic!("the store is in no file"),
        }
    }

    fn with_store(self) -> (Home, Store) {
        let store = self.open();
        (self, store)
    }
}

/// A new store on the backend that is being tested, which lasts as long as the first of the two.
fn new_store() -> (Home, Store) {
    #[cfg(feature = "postgres")]
    if std::env::var_os(server::URL_VARIABLE).is_some() {
        return Home::Url(server::new_url()).with_store();
    }
    new_file_store()
}

fn new_file_store() -> (Home, Store) {
    Home::Folder(tempfile::tempdir().unwrap()).with_store()
}

fn add(changes: &mut Transaction<'_>, key: &str, amount: i64) -> Result<(), Error> {
    changes.edit::<i64, _, _>(key, |number| {
        *number.as_plain_mut() += amount;
        Ok(())
    })
}

#[test]
fn the_example_runs() {
    example::main().unwrap();
}
