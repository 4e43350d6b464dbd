//! The backend's map as one table of redb's. The table's name gives the version of the store's format.

use std::fs::File;
use std::io;
use std::ops::Bound;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use redb::{
    CursorError, ReadOnlyTable, ReadTransaction, ReadableTable, ReadableTableMetadata, Table,
    TableDefinition, TableError, TableHandle, WriteTransaction,
};

use super::cursor::FileCursor;
use super::database::Database;
use super::version_1::Converted;
use crate::backend::{Cursor, Fetch, Snapshot, Writer};
use crate::pending::{NewValue, Pending};
use crate::{Error, KeyRange};

pub(super) type Bytes = &'static [u8];
type CommittedTable = ReadOnlyTable<Bytes, Bytes>;

const TABLE: TableDefinition<'_, Bytes, Bytes> = TableDefinition::new("zonal-store 2");
const TABLE_1: TableDefinition<'_, Bytes, Bytes> = TableDefinition::new("zonal-store 1");

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Format {
    One,
    Two,
}

/// The store's table. A database with no table at all is a store that is just being made.
fn find_table(snapshot: &ReadTransaction) -> Result<Option<(Format, CommittedTable)>, TableError> {
    match snapshot.open_table(TABLE) {
        Err(TableError::TableDoesNotExist(_)) => {}
        table => return Ok(Some((Format::Two, table?))),
    }
    if snapshot.list_tables()?.count() + snapshot.list_multimap_tables()?.count() == 0 {
        return Ok(None);
    }
    Ok(Some((Format::One, snapshot.open_table(TABLE_1)?)))
}

/// It is an error if the database is no store.
pub(super) fn format_of(database: &Database) -> Result<Option<Format>, Error> {
    database.call(|| Ok(find_table(&database.begin_read()?)?.map(|(format, _)| format)))
}

/// The last commit, in the current format.
pub(super) fn snapshot(database: &Arc<Database>) -> Result<Box<dyn Snapshot>, Error> {
    let (format, table) = database.call(|| Ok(find_table(&database.begin_read()?)?))?.unzip();
    let snapshot = FileSnapshot { table, database: database.clone() };
    Ok(if format == Some(Format::One) { Box::new(Converted(snapshot)) } else { Box::new(snapshot) })
}

fn get(
    database: &Database,
    table: &impl ReadableTable<Bytes, Bytes>,
    key: &[u8],
    found: &mut dyn FnMut(&[u8]),
) -> Result<(), Error> {
    if let Some(value) = database.call(|| Ok(table.get(key)?))? {
        found(value.value());
    }
    Ok(())
}

fn scan<'a>(
    database: &'a Database,
    table: Option<&'a impl ReadableTable<Bytes, Bytes>>,
    range: &KeyRange,
    fetch: Fetch,
) -> Result<Box<dyn Cursor + 'a>, Error> {
    let rest = database.call(|| Ok(table.map(|table| table.range(range.bounds())).transpose()?))?;
    Ok(Box::new(FileCursor::new(database, rest, fetch)))
}

pub(super) struct FileSnapshot {
    /// Declared first, so that it is dropped while the database is open.
    table: Option<CommittedTable>,
    database: Arc<Database>,
}

impl Snapshot for FileSnapshot {
    fn get(&self, key: &[u8], found: &mut dyn FnMut(&[u8])) -> Result<(), Error> {
        self.table.as_ref().map_or(Ok(()), |table| get(&self.database, table, key, found))
    }

    fn scan(&self, range: &KeyRange, fetch: Fetch) -> Result<Box<dyn Cursor + '_>, Error> {
        scan(&self.database, self.table.as_ref(), range, fetch)
    }
}

type WritableTable<'a> = Table<'a, Bytes, Bytes>;

self_cell::self_cell! {
    /// A transaction with its table open, since opening that costs more than a lookup.
    struct OpenTable {
        owner: WriteTransaction,
        #[covariant]
        dependent: WritableTable,
    }
}

pub(super) struct FileWriter {
    /// `None` once the transaction has ended.
    open: Option<OpenTable>,
    has_changes: bool,
    /// Whether the table has no entry, so that loading a new store needs no lookups.
    is_empty: bool,
    /// Where a scratch file can be made.
    folder: Option<Arc<Path>>,
    database: Arc<Database>,
}

impl FileWriter {
    /// Waits for the turn to write, and tells the format that the store has. It writes the current one.
    pub(super) fn begin(database: &Arc<Database>) -> Result<(FileWriter, Option<Format>), Error> {
        database.call(|| {
            let transaction = database.begin_write()?;
            let format = if database.is_current.load(Ordering::Relaxed)
                || transaction.list_tables()?.any(|table| table.name() == TABLE.name())
            {
                database.is_current.store(true, Ordering::Relaxed);
                Some(Format::Two)
            } else {
                find_table(&database.begin_read()?)?.map(|(format, _)| format)
            };
            let open = OpenTable::try_new(transaction, |transaction| transaction.open_table(TABLE))?;
            let is_empty = open.borrow_dependent().is_empty()?;
            Ok((
                FileWriter {
                    open: Some(open),
                    has_changes: false,
                    is_empty,
                    folder: None,
                    database: database.clone(),
                },
                format,
            ))
        })
    }

    /// Lets a large transaction keep a scratch file in `folder`.
    pub(super) fn with_scratch_in(mut self, folder: Arc<Path>) -> FileWriter {
        self.folder = Some(folder);
        self
    }

    pub(super) fn database(&self) -> &Arc<Database> {
        &self.database
    }

    fn open(&self) -> &OpenTable {
        self.open.as_ref().expect("the transaction has not ended")
    }

    fn change<R>(
        &mut self,
        change: impl FnOnce(&mut WritableTable<'_>) -> Result<R, redb::Error>,
    ) -> Result<R, Error> {
        let open = self.open.as_mut().expect("the transaction has not ended");
        (self.has_changes, self.is_empty) = (true, false);
        self.database.call(|| open.with_dependent_mut(|_, table| change(table)))
    }

    /// Fills an empty table with the entries of `source` that are `wanted`.
    pub(super) fn append(
        &mut self,
        source: &mut dyn Cursor,
        mut wanted: impl FnMut(&[u8], &[u8]) -> bool,
    ) -> Result<(), Error> {
        self.change(|table| {
            let mut end = table.upper_bound_mut(Bound::<&[u8]>::Unbounded)?;
            loop {
                if let Err(error) = source.advance() {
                    return Ok(Err(error));
                }
                match source.entry() {
                    Some((key, value)) if wanted(key, value) => end.insert_before(key, value)?,
                    Some(_) => {}
                    None => return Ok(Ok(end.close()?)),
                }
            }
        })?
    }

    pub(super) fn delete_version_1(&self) -> Result<(), Error> {
        self.database.call(|| Ok(self.open().borrow_owner().delete_table(TABLE_1).map(drop)?))
    }

    /// Commits, even if no entry has changed.
    pub(super) fn finish(mut self) -> Result<(), Error> {
        let open = self.open.take().expect("the transaction has not ended");
        self.database.call(|| Ok(open.into_owner().commit()?)).map_err(Error::outcome_unknown)
    }
}

impl Snapshot for FileWriter {
    fn get(&self, key: &[u8], found: &mut dyn FnMut(&[u8])) -> Result<(), Error> {
        if self.is_empty { Ok(()) } else { get(&self.database, self.open().borrow_dependent(), key, found) }
    }

    fn scan(&self, range: &KeyRange, fetch: Fetch) -> Result<Box<dyn Cursor + '_>, Error> {
        scan(&self.database, Some(self.open().borrow_dependent()), range, fetch)
    }
}

impl Writer for FileWriter {
    /// It lies beside the store, since the system's temporary folder may be in memory, or on a disk that is not
    /// encrypted. A writer that may not make files there still works, with more rewriting of pages.
    fn scratch_file(&self) -> Option<File> {
        tempfile::tempfile_in(self.folder.as_ref()?).ok()
    }

    fn apply(&mut self, batch: &Pending) -> Result<(), Error> {
        self.change(|table| apply(table, batch.in_order()))
    }

    fn commit(self: Box<Self>) -> Result<(), Error> {
        if self.has_changes { self.finish() } else { Ok(()) }
    }
}

/// New keys that follow each other with no old one between go in through one cursor, which fills whole pages.
fn apply<'a>(
    table: &mut WritableTable<'_>,
    changes: impl Iterator<Item = io::Result<(&'a [u8], NewValue<'a>)>>,
) -> Result<(), redb::Error> {
    let mut changes = changes.peekable();
    while let Some((key, value)) = changes.next().transpose().map_err(redb::Error::Io)? {
        let Some(value) = value else {
            table.remove(key)?;
            continue;
        };
        if table.insert(key, &*value)?.is_some() || changes.peek().is_none() {
            continue;
        }
        let mut gap = table.lower_bound_mut(Bound::Excluded(key))?;
        while let Some(Ok((key, Some(value)))) = changes.peek() {
            match gap.insert_before(*key, &**value) {
                Err(CursorError::UnorderedKey) => break,
                inserted => inserted?,
            }
            changes.next();
        }
        gap.close()?;
    }
    Ok(())
}

impl Drop for FileWriter {
    /// Redb does not abort a transaction that a panic drops, and then leaves the file in need of recovery.
    fn drop(&mut self) {
        if let Some(open) = self.open.take() {
            let _ = self.database.call(|| Ok(open.into_owner().abort()?));
        }
    }
}
