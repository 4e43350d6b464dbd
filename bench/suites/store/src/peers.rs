//! The package list as rkyv values in redb, which is opened in the store's mode, for many processes.

use std::ops::Bound;
use std::path::Path;

use redb::{ConcurrencyMode, Database, ReadOnlyTable, ReadableDatabase, ReadableTable, TableDefinition};
use rkyv::rancor::Failure;
use rkyv::util::AlignedVec;
use rkyv::with::{AsString, Map};
use rkyv::{Archive, Deserialize, Serialize};

use crate::store::List;

pub const PEER: &str = "redb-rkyv";

/// A dependency is a key.
#[derive(Archive, Serialize, Deserialize)]
pub struct Package {
    name: String,
    pub version: String,
    architecture: String,
    section: String,
    maintainer: String,
    description: String,
    homepage: Option<String>,
    filename: String,
    sha256: String,
    installed_size: u32,
    pub size: u64,
    pub depends: Vec<String>,
}

/// Serializes as a [`Package`] does, with no copy of the text first.
#[derive(Archive, Serialize)]
struct Borrowed<'a> {
    #[rkyv(with = AsString)]
    name: &'a str,
    #[rkyv(with = AsString)]
    version: &'a str,
    #[rkyv(with = AsString)]
    architecture: &'a str,
    #[rkyv(with = AsString)]
    section: &'a str,
    #[rkyv(with = AsString)]
    maintainer: &'a str,
    #[rkyv(with = AsString)]
    description: &'a str,
    #[rkyv(with = Map<AsString>)]
    homepage: Option<&'a str>,
    #[rkyv(with = AsString)]
    filename: &'a str,
    #[rkyv(with = AsString)]
    sha256: &'a str,
    installed_size: u32,
    size: u64,
    #[rkyv(with = Map<AsString>)]
    depends: Vec<&'a str>,
}

const TABLE: TableDefinition<'_, &[u8], &[u8]> = TableDefinition::new("packages");

pub type Table = ReadOnlyTable<&'static [u8], &'static [u8]>;

pub fn open(path: &Path) -> Database {
    Database::builder().set_concurrency_mode(ConcurrencyMode::MultiWriter).create(path).unwrap()
}

pub fn snapshot(database: &Database) -> Table {
    database.begin_read().unwrap().open_table(TABLE).unwrap()
}

/// Redb's fastest way to load: the keys are sorted first, and appended through a cursor.
pub fn load(path: &Path, list: &List<'_>) -> Database {
    let (database, mut buffer, keys) = (open(path), AlignedVec::<16>::new(), list.keys);
    let mut order: Vec<usize> = (0..keys.len()).collect();
    order.sort_unstable_by_key(|&at| &keys[at]);
    let transaction = database.begin_write().unwrap();
    let mut table = transaction.open_table(TABLE).unwrap();
    let mut end = table.upper_bound_mut(Bound::<&[u8]>::Unbounded).unwrap();
    for at in order {
        let package = list.package(at);
        let package = Borrowed {
            name: package.name,
            version: package.version,
            architecture: package.architecture,
            section: package.section,
            maintainer: package.maintainer,
            description: package.description,
            homepage: package.homepage,
            filename: package.filename,
            sha256: package.sha256,
            installed_size: package.installed_size,
            size: package.size,
            depends: list.dependencies(at).map(|target| keys[target].as_str()).collect(),
        };
        buffer.clear();
        rkyv::api::high::to_bytes_in::<_, Failure>(&package, &mut buffer).unwrap();
        end.insert_before(keys[at].as_bytes(), buffer.as_slice()).unwrap();
    }
    end.close().unwrap();
    drop(table);
    transaction.commit().unwrap();
    database
}

/// Redb's bytes are not aligned, so they are copied to a buffer, which the caller reuses.
fn validated<'a>(value: &[u8], buffer: &'a mut AlignedVec) -> &'a ArchivedPackage {
    buffer.clear();
    buffer.extend_from_slice(value);
    rkyv::access::<_, Failure>(buffer).unwrap()
}

pub fn view<'a>(
    table: &impl ReadableTable<&'static [u8], &'static [u8]>,
    key: &str,
    buffer: &'a mut AlignedVec,
) -> &'a ArchivedPackage {
    validated(table.get(key.as_bytes()).unwrap().unwrap().value(), buffer)
}

pub fn owned(package: &ArchivedPackage) -> Package {
    rkyv::deserialize::<_, Failure>(package).unwrap()
}

pub fn set_version(database: &Database, key: &str, version: &str, buffer: &mut AlignedVec) {
    let transaction = database.begin_write().unwrap();
    let mut table = transaction.open_table(TABLE).unwrap();
    let mut package = owned(view(&table, key, buffer));
    version.clone_into(&mut package.version);
    buffer.clear();
    rkyv::api::high::to_bytes_in::<_, Failure>(&package, &mut *buffer).unwrap();
    table.insert(key.as_bytes(), buffer.as_slice()).unwrap();
    drop(table);
    transaction.commit().unwrap();
}

/// The sum of `size` over all packages.
pub fn scan(table: &Table, buffer: &mut AlignedVec, size: impl Fn(&ArchivedPackage) -> u64) -> u64 {
    table.iter().unwrap().map(|entry| size(validated(entry.unwrap().1.value(), buffer))).sum()
}
