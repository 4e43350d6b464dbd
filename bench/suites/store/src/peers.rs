//! The package list as one rkyv file, and as rkyv values in redb.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::Path;

use redb::{CompactionMode, Database, ReadOnlyTable, ReadableTable, TableDefinition};
use rkyv::rancor::Failure;
use rkyv::util::AlignedVec;
use rkyv::{Archive, Deserialize, Serialize};

use crate::store::List;

/// A dependency is a position in the one file, and a key in redb.
#[derive(Archive, Serialize, Deserialize)]
pub struct Package<D> {
    pub name: String,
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
    pub depends: Vec<D>,
}

fn package<D>(list: &List<'_>, index: usize, dependency: impl Fn(usize) -> D) -> Package<D> {
    let package = &list.packages[index];
    Package {
        name: package.name.into(),
        version: package.version.into(),
        architecture: package.architecture.into(),
        section: package.section.into(),
        maintainer: package.maintainer.into(),
        description: package.description.into(),
        homepage: package.homepage.map(String::from),
        filename: package.filename.into(),
        sha256: package.sha256.into(),
        installed_size: package.installed_size,
        size: package.size,
        depends: list.edges[index].iter().map(|&target| dependency(target as usize)).collect(),
    }
}

/// The one file, with a buffer that every update reuses.
pub struct OneFile<'a>(&'a Path, AlignedVec);

impl<'a> OneFile<'a> {
    pub fn create(path: &'a Path, list: &List<'_>) -> OneFile<'a> {
        let len = list.packages.len();
        let all = (0..list.copies * len)
            .map(|at| package(list, at % len, |target| (at / len * len + target) as u32));
        let mut file = OneFile(path, AlignedVec::new());
        file.save(&all.collect());
        file
    }

    pub fn load(&mut self) -> Vec<Package<u32>> {
        let mut file = File::open(self.0).unwrap();
        self.1.resize(file.metadata().unwrap().len() as usize, 0);
        file.read_exact(&mut self.1).unwrap();
        rkyv::from_bytes::<_, Failure>(&self.1).unwrap()
    }

    /// Atomic and durable, as a commit is.
    fn save(&mut self, packages: &Vec<Package<u32>>) {
        self.1.clear();
        rkyv::api::high::to_bytes_in::<_, Failure>(packages, &mut self.1).unwrap();
        let next = self.0.with_extension("next");
        let mut file = File::create(&next).unwrap();
        file.write_all(&self.1).and_then(|()| file.sync_all()).unwrap();
        fs::rename(next, self.0).unwrap();
        File::open(self.0.parent().unwrap()).unwrap().sync_all().unwrap();
    }

    pub fn set_version(&mut self, index: usize, version: &str) {
        let mut packages = self.load();
        packages[index].version = version.into();
        self.save(&packages);
    }
}

pub const TABLE: TableDefinition<'_, &[u8], &[u8]> = TableDefinition::new("packages");

pub fn create_database(path: &Path, list: &List<'_>) -> Database {
    let mut database = Database::create(path).unwrap();
    let transaction = database.begin_write().unwrap();
    let mut table = transaction.open_table(TABLE).unwrap();
    for index in 0..list.packages.len() {
        let value = rkyv::to_bytes::<Failure>(&package(list, index, |target| list.key(0, target))).unwrap();
        table.insert(list.key(0, index).as_bytes(), value.as_slice()).unwrap();
    }
    drop(table);
    transaction.commit().unwrap();
    database.compact(CompactionMode::Maximum).unwrap();
    database
}

type Table = ReadOnlyTable<&'static [u8], &'static [u8]>;

/// Redb's bytes are not aligned, so they are copied to a buffer, which the caller reuses.
fn validated<'a>(value: &[u8], buffer: &'a mut AlignedVec) -> &'a ArchivedPackage<String> {
    buffer.clear();
    buffer.extend_from_slice(value);
    rkyv::access::<_, Failure>(buffer).unwrap()
}

pub fn get<'a>(table: &Table, key: &str, buffer: &'a mut AlignedVec) -> &'a ArchivedPackage<String> {
    validated(table.get(key.as_bytes()).unwrap().unwrap().value(), buffer)
}

pub fn total_size(table: &Table, buffer: &mut AlignedVec) -> u64 {
    table.iter().unwrap().map(|entry| u64::from(validated(entry.unwrap().1.value(), buffer).size)).sum()
}
