//! The backend's map as one table of redb's. The table's name gives the version of the store's format.

use std::ops::Bound;
use std::sync::Arc;

use redb::{
    AccessGuard, CursorError, ReadOnlyTable, ReadTransaction, ReadableTable, Table, TableDefinition,
    TableError, TableHandle, WriteTransaction,
};

use super::database::Database;
use super::version_1::Converted;
use crate::backend::{Batch, Cursor, Fetch, Snapshot, Writer};
use crate::{Error, KeyRange};

type Bytes = &'static [u8];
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
) -> Result<Box<dyn Cursor + 'a>, Error> {
    let rest = database.call(|| Ok(table.map(|table| table.range(range.bounds())).transpose()?))?;
    Ok(Box::new(FileCursor { database, rest, entry: None }))
}

struct FileCursor<'a> {
    database: &'a Database,
    rest: Option<redb::Range<'a, Bytes, Bytes>>,
    entry: Option<(AccessGuard<'a, Bytes>, AccessGuard<'a, Bytes>)>,
}

impl Cursor for FileCursor<'_> {
    fn advance(&mut self) -> Result<(), Error> {
        self.database.call(|| {
            self.entry = self.rest.as_mut().and_then(Iterator::next).transpose()?;
            Ok(())
        })
    }

    fn entry(&self) -> Option<(&[u8], &[u8])> {
        self.entry.as_ref().map(|(key, value)| (key.value(), value.value()))
    }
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

    fn scan(&self, range: &KeyRange, _: Fetch) -> Result<Box<dyn Cursor + '_>, Error> {
        scan(&self.database, self.table.as_ref(), range)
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
    database: Arc<Database>,
}

impl FileWriter {
    /// Waits for the turn to write, and tells the format that the store has. It writes the current one.
    pub(super) fn begin(database: &Arc<Database>) -> Result<(FileWriter, Option<Format>), Error> {
        database.call(|| {
            let transaction = database.begin_write()?;
            let format = if transaction.list_tables()?.any(|table| table.name() == TABLE.name()) {
                Some(Format::Two)
            } else {
                find_table(&database.begin_read()?)?.map(|(format, _)| format)
            };
            let open = OpenTable::try_new(transaction, |transaction| transaction.open_table(TABLE))?;
            Ok((FileWriter { open: Some(open), has_changes: false, database: database.clone() }, format))
        })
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
        self.has_changes = true;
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
        get(&self.database, self.open().borrow_dependent(), key, found)
    }

    fn scan(&self, range: &KeyRange, _: Fetch) -> Result<Box<dyn Cursor + '_>, Error> {
        scan(&self.database, Some(self.open().borrow_dependent()), range)
    }
}

impl Writer for FileWriter {
    fn apply(&mut self, batch: &Batch) -> Result<(), Error> {
        if batch.is_empty() { Ok(()) } else { self.change(|table| apply(table, batch)) }
    }

    fn commit(self: Box<Self>) -> Result<(), Error> {
        if self.has_changes { self.finish() } else { Ok(()) }
    }
}

/// New keys that follow each other with no old one between go in through one cursor, which fills whole pages.
fn apply(table: &mut WritableTable<'_>, batch: &Batch) -> Result<(), redb::Error> {
    let mut changes = batch.iter().map(|(key, value)| (key.as_slice(), value.as_deref())).peekable();
    while let Some((key, value)) = changes.next() {
        let Some(value) = value else {
            table.remove(key)?;
            continue;
        };
        if table.insert(key, value)?.is_some() || changes.peek().is_none() {
            continue;
        }
        let mut gap = table.lower_bound_mut(Bound::Excluded(key))?;
        while let Some(&(key, Some(value))) = changes.peek() {
            match gap.insert_before(key, value) {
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
