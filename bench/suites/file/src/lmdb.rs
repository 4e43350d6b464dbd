//! LMDB through heed, holding rkyv records that are read in place and never checked.
//!
//! No one layout is best at everything, so there are two. `lmdb` keys records by number, which is what edges hold, and
//! has a table of names. `lmdb-by-name` has one table, so a lookup is one search, and its edges are names.

use std::path::Path;

use heed::byteorder::NativeEndian;
use heed::types::{Bytes, Str, U32};
use heed::{Env, EnvFlags, EnvOpenOptions, IntegerComparator, PutFlags};
use rkyv::api::high::HighSerializer;
use rkyv::rancor::Failure;
use rkyv::ser::allocator::ArenaHandle;
use rkyv::util::AlignedVec;
use rkyv::{Archive, Deserialize, Serialize};

use crate::graph::{Change, Graph, Id, Record};
use crate::side::{Access, Database, Side, Walker, choose, walk_from};

pub const BY_NUMBER: Side = Side {
    name: "lmdb",
    create: ByNumber::create,
    open: |path, access| Box::new(ByNumber::open(path, access)),
};
pub const BY_NAME: Side = Side {
    name: "lmdb-by-name",
    create: ByName::create,
    open: |path, access| Box::new(ByName::open(path, access)),
};

#[derive(Archive, Serialize, Deserialize)]
struct Package<Edge> {
    /// Empty where the name is the key.
    name: String,
    version: String,
    maintainer: String,
    description: String,
    filename: String,
    sha256: String,
    size: u64,
    depends: Vec<Edge>,
}

impl<Edge: Archive> Package<Edge> {
    fn new(name: &str, Record { fields, .. }: &Record<'_>, depends: Vec<Edge>) -> Self {
        Package {
            name: name.into(),
            version: fields.version.into(),
            maintainer: fields.maintainer.into(),
            description: fields.description.into(),
            filename: fields.filename.into(),
            sha256: fields.sha256.into(),
            size: fields.size,
            depends,
        }
    }

    fn in_place(bytes: &[u8]) -> &ArchivedPackage<Edge> {
        // SAFETY: each layout reads only what it wrote, with its one type of edge, and these archives need no alignment.
        unsafe { rkyv::access_unchecked(bytes) }
    }
}

fn archive(
    package: &impl for<'a> Serialize<HighSerializer<AlignedVec, ArenaHandle<'a>, Failure>>,
) -> AlignedVec {
    rkyv::to_bytes(package).unwrap()
}

/// LMDB's default syncing, which is the least that keeps every commit through a power cut.
fn environment(path: &Path, access: Access) -> Env {
    let mode = if access == Access::Read { EnvFlags::READ_ONLY } else { EnvFlags::NO_MEM_INIT };
    // SAFETY: the suite made the file in a folder of its own, and changes it only through LMDB, with its locks on.
    unsafe {
        EnvOpenOptions::new().map_size(16 << 30).max_dbs(2).flags(EnvFlags::NO_SUB_DIR | mode).open(path)
    }
    .unwrap()
}

/// The packages in the order of their names, in which a table can be appended to and so has full pages.
fn sorted_names(graph: &Graph<'_>) -> Vec<(String, Id)> {
    let mut names: Vec<(String, Id)> = (0..graph.len()).map(|id| (graph.name(id), id)).collect();
    names.sort_unstable();
    names
}

type Number = U32<NativeEndian>;

struct ByNumber {
    env: Env,
    names: heed::Database<Str, Number>,
    records: heed::Database<Number, Bytes, IntegerComparator>,
}

impl ByNumber {
    fn create(path: &Path, graph: &Graph<'_>) {
        let env = environment(path, Access::Write);
        let mut txn = env.write_txn().unwrap();
        let mut options =
            env.database_options().types::<Number, Bytes>().key_comparator::<IntegerComparator>();
        let records = options.name("records").create(&mut txn).unwrap();
        for record in (0..graph.len()).map(|id| graph.record(id)) {
            let bytes = archive(&Package::new(&record.name, &record, record.depends.clone()));
            records.put_with_flags(&mut txn, PutFlags::APPEND, &record.id, &bytes).unwrap();
        }
        let names = env.create_database::<Str, Number>(&mut txn, Some("names")).unwrap();
        for (name, id) in sorted_names(graph) {
            names.put_with_flags(&mut txn, PutFlags::APPEND, &name, &id).unwrap();
        }
        txn.commit().unwrap();
    }

    fn open(path: &Path, access: Access) -> ByNumber {
        let env = environment(path, access);
        let txn = env.read_txn().unwrap();
        let mut options =
            env.database_options().types::<Number, Bytes>().key_comparator::<IntegerComparator>();
        let records = options.name("records").open(&txn).unwrap().unwrap();
        let names = env.open_database(&txn, Some("names")).unwrap().unwrap();
        txn.commit().unwrap();
        ByNumber { env, names, records }
    }

    fn record<'t>(&self, txn: &'t heed::RoTxn<'_>, id: Id) -> &'t ArchivedPackage<Id> {
        Package::<Id>::in_place(self.records.get(txn, &id).unwrap().unwrap())
    }

    fn id(&self, txn: &heed::RoTxn<'_>, name: &str) -> Option<Id> {
        self.names.get(txn, name).unwrap()
    }
}

impl Database for ByNumber {
    fn look_up(&self, names: &[String]) -> u64 {
        let txn = self.env.read_txn().unwrap();
        names
            .iter()
            .filter_map(|name| self.id(&txn, name))
            .map(|id| self.record(&txn, id).size.to_native())
            .sum()
    }

    fn walker<'a>(&'a self, starts: &'a [String]) -> Walker<'a> {
        let txn = self.env.read_txn().unwrap();
        let starts: Vec<Id> = starts.iter().map(|name| self.id(&txn, name).unwrap()).collect();
        Box::new(move |range| {
            let visit = |id: Id, walk: usize| {
                let package = self.record(&txn, id);
                (package.size.to_native(), choose(&package.depends, walk).map(|next| next.to_native()))
            };
            walk_from(range, |walk| starts[walk], visit)
        })
    }

    fn scan(&self) -> u64 {
        let txn = self.env.read_txn().unwrap();
        let records = self.records.iter(&txn).unwrap();
        records.map(|entry| Package::<Id>::in_place(entry.unwrap().1).size.to_native()).sum()
    }

    fn commit(&mut self, changes: &[Change<'_>]) {
        let mut txn = self.env.write_txn().unwrap();
        for change in changes {
            match change {
                Change::Upgrade { name, version, size } => {
                    let id = self.id(&txn, name).unwrap();
                    let old = rkyv::deserialize::<Package<Id>, Failure>(self.record(&txn, id)).unwrap();
                    let new = Package { version: version.clone(), size: *size, ..old };
                    self.records.put(&mut txn, &id, &archive(&new)).unwrap();
                }
                Change::Add(record, names) => {
                    let depends: Vec<Id> = names.iter().map(|name| self.id(&txn, name).unwrap()).collect();
                    let bytes = archive(&Package::new(&record.name, record, depends));
                    self.records.put_with_flags(&mut txn, PutFlags::APPEND, &record.id, &bytes).unwrap();
                    self.names.put(&mut txn, &record.name, &record.id).unwrap();
                }
                Change::Remove { name } => {
                    let id = self.id(&txn, name).unwrap();
                    assert!(
                        self.names.delete(&mut txn, name).unwrap()
                            && self.records.delete(&mut txn, &id).unwrap()
                    );
                }
            }
        }
        txn.commit().unwrap();
    }
}

struct ByName {
    env: Env,
    records: heed::Database<Bytes, Bytes>,
}

impl ByName {
    fn create(path: &Path, graph: &Graph<'_>) {
        let ByName { env, records } = ByName::open(path, Access::Write);
        let mut txn = env.write_txn().unwrap();
        for (name, id) in sorted_names(graph) {
            let depends: Vec<String> = graph.depends(id).map(|edge| graph.name(edge)).collect();
            let bytes = archive(&Package::new("", &graph.record(id), depends));
            records.put_with_flags(&mut txn, PutFlags::APPEND, name.as_bytes(), &bytes).unwrap();
        }
        txn.commit().unwrap();
    }

    fn open(path: &Path, access: Access) -> ByName {
        let env = environment(path, access);
        let records = env.open_database(&env.read_txn().unwrap(), None).unwrap().unwrap();
        ByName { env, records }
    }

    fn record<'t>(&self, txn: &'t heed::RoTxn<'_>, name: &str) -> Option<&'t ArchivedPackage<String>> {
        self.records.get(txn, name.as_bytes()).unwrap().map(Package::<String>::in_place)
    }
}

impl Database for ByName {
    fn look_up(&self, names: &[String]) -> u64 {
        let txn = self.env.read_txn().unwrap();
        names.iter().filter_map(|name| self.record(&txn, name)).map(|package| package.size.to_native()).sum()
    }

    fn walker<'a>(&'a self, starts: &'a [String]) -> Walker<'a> {
        Box::new(move |range| {
            let txn = self.env.read_txn().unwrap();
            let visit = |name: &str, walk: usize| {
                let package = self.record(&txn, name).unwrap();
                (package.size.to_native(), choose(&package.depends, walk).map(|next| next.as_str()))
            };
            walk_from(range, |walk| starts[walk].as_str(), visit)
        })
    }

    fn scan(&self) -> u64 {
        let txn = self.env.read_txn().unwrap();
        let records = self.records.iter(&txn).unwrap();
        records.map(|entry| Package::<String>::in_place(entry.unwrap().1).size.to_native()).sum()
    }

    fn commit(&mut self, changes: &[Change<'_>]) {
        let mut txn = self.env.write_txn().unwrap();
        for change in changes {
            match change {
                Change::Upgrade { name, version, size } => {
                    let old = rkyv::deserialize::<Package<String>, Failure>(self.record(&txn, name).unwrap())
                        .unwrap();
                    let new = Package { version: version.clone(), size: *size, ..old };
                    self.records.put(&mut txn, name.as_bytes(), &archive(&new)).unwrap();
                }
                Change::Add(record, names) => {
                    let bytes = archive(&Package::new("", record, names.clone()));
                    self.records.put(&mut txn, record.name.as_bytes(), &bytes).unwrap();
                }
                Change::Remove { name } => assert!(self.records.delete(&mut txn, name.as_bytes()).unwrap()),
            }
        }
        txn.commit().unwrap();
    }
}
