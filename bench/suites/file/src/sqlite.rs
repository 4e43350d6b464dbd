//! SQLite with its write-ahead log, full syncing and a mapping of the whole file. Statements are prepared once, and
//! many reads share one transaction. A record's edges are a blob of row numbers, which needs no second table.

use std::path::Path;

use rusqlite::{Connection, OptionalExtension, params};

use crate::graph::{Change, Graph, Id, Record};
use crate::side::{Access, Database, Side, Walker, choose, walk_from};

pub const SIDE: Side = Side { name: "sqlite", create, open: |path, access| Box::new(open(path, access)) };

fn create(path: &Path, graph: &Graph<'_>) {
    let connection = Connection::open(path).unwrap();
    let table =
        "CREATE TABLE packages (id INTEGER PRIMARY KEY, size INTEGER, depends BLOB, name TEXT, version TEXT,
        maintainer TEXT, description TEXT, filename TEXT, sha256 TEXT)";
    connection.execute_batch(&format!("PRAGMA journal_mode = OFF; BEGIN; {table}")).unwrap();
    for record in (0..graph.len()).map(|id| graph.record(id)) {
        insert(&connection, &record, &record.depends);
    }
    let finish = "CREATE UNIQUE INDEX names ON packages (name); COMMIT; PRAGMA journal_mode = WAL";
    connection.execute_batch(finish).unwrap();
}

fn open(path: &Path, access: Access) -> Connection {
    let connection = Connection::open(path).unwrap();
    connection.execute_batch("PRAGMA mmap_size = 2147418112").unwrap();
    if access == Access::Write {
        // The cache holds a whole batch, which would otherwise spill into the log early.
        let settings = "PRAGMA synchronous = FULL; PRAGMA secure_delete = OFF; PRAGMA cache_size = -65536";
        connection.execute_batch(settings).unwrap();
    }
    connection
}

fn insert(connection: &Connection, Record { id, name, fields, .. }: &Record<'_>, depends: &[Id]) {
    let depends: Vec<u8> = depends.iter().flat_map(|id| id.to_le_bytes()).collect();
    let mut insert =
        connection.prepare_cached("INSERT INTO packages VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)").unwrap();
    let (size, f) = (fields.size, fields);
    insert
        .execute(params![
            id,
            size,
            depends,
            name,
            f.version,
            f.maintainer,
            f.description,
            f.filename,
            f.sha256
        ])
        .unwrap();
}

fn ids(connection: &Connection, names: &[String]) -> Vec<Id> {
    let mut select = connection.prepare_cached("SELECT id FROM packages WHERE name = ?").unwrap();
    names.iter().map(|name| select.query_row([name], |row| row.get(0)).unwrap()).collect()
}

fn change_one(connection: &Connection, sql: &str, values: impl rusqlite::Params) {
    assert_eq!(connection.prepare_cached(sql).unwrap().execute(values).unwrap(), 1);
}

impl Database for Connection {
    fn look_up(&self, names: &[String]) -> u64 {
        let _reading = (names.len() > 1).then(|| self.unchecked_transaction().unwrap());
        let mut select = self.prepare_cached("SELECT size FROM packages WHERE name = ?").unwrap();
        names
            .iter()
            .filter_map(|name| select.query_row([name], |row| row.get::<_, u64>(0)).optional().unwrap())
            .sum()
    }

    fn walker<'a>(&'a self, starts: &'a [String]) -> Walker<'a> {
        let reading = self.unchecked_transaction().unwrap();
        let starts = ids(self, starts);
        Box::new(move |range| {
            let mut select =
                reading.prepare_cached("SELECT size, depends FROM packages WHERE id = ?").unwrap();
            let visit = |id: Id, walk: usize| {
                let read = |row: &rusqlite::Row<'_>| {
                    let (edges, _) = row.get_ref(1)?.as_blob()?.as_chunks();
                    Ok((row.get(0)?, choose(edges, walk).copied().map(Id::from_le_bytes)))
                };
                select.query_row([id], read).unwrap()
            };
            walk_from(range, |walk| starts[walk], visit)
        })
    }

    fn scan(&self) -> u64 {
        self.query_row("SELECT sum(size) FROM packages", [], |row| row.get(0)).unwrap()
    }

    fn commit(&mut self, changes: &[Change<'_>]) {
        let writing = (changes.len() > 1).then(|| self.unchecked_transaction().unwrap());
        for change in changes {
            match change {
                Change::Upgrade { name, version, size } => {
                    change_one(
                        self,
                        "UPDATE packages SET version = ?, size = ? WHERE name = ?",
                        params![version, size, name],
                    );
                }
                Change::Add(record, names) => insert(self, record, &ids(self, names)),
                Change::Remove { name } => change_one(self, "DELETE FROM packages WHERE name = ?", [name]),
            }
        }
        if let Some(transaction) = writing {
            transaction.commit().unwrap();
        }
    }
}
