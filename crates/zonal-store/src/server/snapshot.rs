//! Reading the table: by key, by many keys, and a range in pages.

use std::collections::BTreeSet;
use std::sync::{Mutex, MutexGuard, PoisonError};

use postgres::Row;

use super::connection::{Connection, Parameters};
use crate::backend::{Cursor, Fetch, Snapshot};
use crate::{Error, ErrorKind, KeyRange, checks, keys};

const GET: &str = "SELECT key, value FROM zonal_store_2 WHERE key = $1";
const GET_MANY: &str = "SELECT key, value, position
    FROM unnest($1::bytea[]) WITH ORDINALITY AS sought (key, position) JOIN zonal_store_2 USING (key)";

/// Up to `$3` rows, which end with the one that passes 4 MiB. The length of a value is known without fetching it.
const PAGE: &str = "SELECT key, value FROM (
        SELECT key, value, sum(length(value)) OVER (ORDER BY key ROWS UNBOUNDED PRECEDING) - length(value) AS before
        FROM zonal_store_2 WHERE key >= $1 AND key < $2 ORDER BY key LIMIT $3
    ) AS page WHERE before < 4194304 ORDER BY key";
const PAGE_OF_KEYS: &str =
    "SELECT key, substr(value, 1, 8) FROM zonal_store_2 WHERE key >= $1 AND key < $2 ORDER BY key LIMIT $3";
const _: () = assert!(checks::SIZE == 8);

/// Many scans want only their first entries, so pages start small and grow.
const FIRST_PAGE_ROWS: i64 = 16;
const MOST_PAGE_ROWS: i64 = 4096;

/// What a transaction's outcome may depend on.
#[derive(Default)]
pub(super) struct Reads {
    /// The keys that it found.
    pub(super) present: BTreeSet<Vec<u8>>,
    /// The keys that it looked for and did not find.
    pub(super) absent: BTreeSet<Vec<u8>>,
    /// The ranges in which it found nothing but `present` keys.
    pub(super) ranges: Vec<KeyRange>,
}

pub(super) struct State<'a> {
    pub(super) connection: Connection<'a>,
    /// Kept only by a transaction.
    pub(super) reads: Option<Reads>,
    /// Whether the server has taken the snapshot.
    pub(super) has_queried: bool,
    /// After a failure the server answers even `COMMIT` by rolling back, with no error.
    pub(super) failure: Option<ErrorKind>,
}

impl State<'_> {
    pub(super) fn expect_no_failure(&self) -> Result<(), Error> {
        let message = "an earlier request of this snapshot or transaction failed: begin a new one";
        self.failure.map_or(Ok(()), |kind| Err(Error::new(kind, message)))
    }

    pub(super) fn query(
        &mut self,
        query: &'static str,
        parameters: &Parameters<'_>,
    ) -> Result<Vec<Row>, Error> {
        self.expect_no_failure()?;
        self.has_queried = true;
        self.connection.query(query, parameters).inspect_err(|error| self.failure = Some(error.kind()))
    }

    /// Runs a query whose rows start with their key, and notes what it shows of the keys that are `sought`.
    pub(super) fn read<'k>(
        &mut self,
        query: &'static str,
        parameters: &Parameters<'_>,
        sought: impl IntoIterator<Item = &'k [u8]>,
    ) -> Result<Vec<Row>, Error> {
        let rows = self.query(query, parameters)?;
        if let Some(Reads { present, absent, .. }) = &mut self.reads {
            // A schema never changes.
            let can_change = |key: &&[u8]| keys::fingerprint_in(key).is_none();
            present.extend(rows.iter().map(|row| row.get(0)).filter(can_change).map(<[u8]>::to_vec));
            let missed = sought.into_iter().filter(can_change).filter(|key| !present.contains(*key));
            absent.extend(missed.map(<[u8]>::to_vec));
        }
        Ok(rows)
    }
}

/// Threads that share it take turns on its connection. Callbacks run after the turn has ended.
pub(super) struct ServerSnapshot<'a>(Mutex<State<'a>>);

impl<'a> ServerSnapshot<'a> {
    pub(super) fn new(connection: Connection<'a>, reads: Option<Reads>) -> ServerSnapshot<'a> {
        ServerSnapshot(Mutex::new(State { connection, reads, has_queried: false, failure: None }))
    }

    pub(super) fn state(&self) -> MutexGuard<'_, State<'a>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Snapshot for ServerSnapshot<'_> {
    fn get(&self, key: &[u8], found: &mut dyn FnMut(&[u8])) -> Result<(), Error> {
        let rows = self.state().read(GET, &[&key], [key])?;
        rows.iter().for_each(|row| found(row.get(1)));
        Ok(())
    }

    fn get_many(&self, keys: &[Vec<u8>], found: &mut dyn FnMut(usize, &[u8])) -> Result<(), Error> {
        let rows = self.state().read(GET_MANY, &[&keys], keys.iter().map(Vec::as_slice))?;
        rows.iter().for_each(|row| found(row.get::<_, i64>(2) as usize - 1, row.get(1)));
        Ok(())
    }

    fn scan(&self, range: &KeyRange, fetch: Fetch) -> Result<Box<dyn Cursor + '_>, Error> {
        let query = if fetch == Fetch::Whole { PAGE } else { PAGE_OF_KEYS };
        let (rest, page) = (range.clone(), Vec::new().into_iter());
        Ok(Box::new(Pages { snapshot: self, query, rest, page_rows: FIRST_PAGE_ROWS, page, row: None }))
    }
}

/// A scan that asks for each page by the last key of the one before, so the server keeps nothing for it.
struct Pages<'s, 'a> {
    snapshot: &'s ServerSnapshot<'a>,
    query: &'static str,
    /// What has not been fetched.
    rest: KeyRange,
    page_rows: i64,
    page: std::vec::IntoIter<Row>,
    row: Option<Row>,
}

impl Cursor for Pages<'_, '_> {
    fn advance(&mut self) -> Result<(), Error> {
        if self.page.len() == 0 {
            let mut state = self.snapshot.state();
            let rows = state.read(self.query, &[&self.rest.start, &self.rest.end, &self.page_rows], [])?;
            let end = rows.last().map_or_else(|| self.rest.end.clone(), |row| keys::after(row.get(0)));
            let start = std::mem::replace(&mut self.rest.start, end.clone());
            if let Some(reads) = &mut state.reads {
                reads.ranges.push(KeyRange { start, end });
            }
            self.page_rows = (4 * rows.len() as i64).clamp(FIRST_PAGE_ROWS, MOST_PAGE_ROWS);
            self.page = rows.into_iter();
        }
        self.row = self.page.next();
        Ok(())
    }

    fn entry(&self) -> Option<(&[u8], &[u8])> {
        self.row.as_ref().map(|row| (row.get(0), row.get(1)))
    }
}
