//! Reading the table: by key, by many keys, and a range in pages.

use std::sync::{Mutex, MutexGuard, PoisonError};

use hashbrown::HashSet;
use postgres::Row;

use super::connection::{Connection, Parameters};
use crate::backend::{Cursor, Fetch, Snapshot};
use crate::{Error, ErrorKind, KeyRange, checks, keys};

const GET: &str = "SELECT key, value FROM zonal_store_2 WHERE key = $1";
const GET_MANY: &str = "SELECT key, value, position
    FROM unnest($1::bytea[]) WITH ORDINALITY AS sought (key, position) JOIN zonal_store_2 USING (key)";

/// Up to `$3` rows, with no value that is longer than `$4`. The length of a value is known without fetching it.
const PAGE: &str = "SELECT key, CASE WHEN length(value) <= $4::bigint THEN value END
    FROM zonal_store_2 WHERE key >= $1 AND key < $2 ORDER BY key LIMIT $3";
const PAGE_OF_KEYS: &str =
    "SELECT key, substr(value, 1, 8) FROM zonal_store_2 WHERE key >= $1 AND key < $2 ORDER BY key LIMIT $3";
const _: () = assert!(checks::SIZE == 8);

/// Many scans want only their first entries, so pages start small and grow.
const FIRST_PAGE_ROWS: i64 = 16;
const MOST_PAGE_ROWS: i64 = 4096;

/// A page asks for as many rows as would take this much, if they are like those of the last.
const USUAL_PAGE_BYTES: i64 = 4 << 20;

/// A value that would take more than its share of this is fetched by itself.
const MOST_PAGE_BYTES: i64 = 64 << 20;

/// What a transaction's outcome may depend on.
#[derive(Default)]
pub(super) struct Reads {
    /// The keys that it found.
    pub(super) present: HashSet<Vec<u8>>,
    /// The keys that it looked for and did not find.
    pub(super) absent: HashSet<Vec<u8>>,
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
        self.request(|connection| connection.query(query, parameters))
    }

    pub(super) fn request<R>(
        &mut self,
        request: impl FnOnce(&mut Connection<'_>) -> Result<R, Error>,
    ) -> Result<R, Error> {
        self.expect_no_failure()?;
        self.has_queried = true;
        request(&mut self.connection).inspect_err(|error| self.failure = Some(error.kind()))
    }

    /// Runs a query whose rows start with their key, and notes what it shows of the keys that are `sought`.
    pub(super) fn read<'k>(
        &mut self,
        query: &'static str,
        parameters: &Parameters<'_>,
        sought: impl IntoIterator<Item = &'k [u8]>,
    ) -> Result<Vec<Row>, Error> {
        let rows = self.query(query, parameters)?;
        self.note(&rows, sought);
        Ok(rows)
    }

    pub(super) fn note<'k>(&mut self, rows: &[Row], sought: impl IntoIterator<Item = &'k [u8]>) {
        if let Some(Reads { present, absent, .. }) = &mut self.reads {
            // A schema never changes.
            let can_change = |key: &&[u8]| keys::fingerprint_in(key).is_none();
            present.extend(rows.iter().map(|row| row.get(0)).filter(can_change).map(<[u8]>::to_vec));
            let missed = sought.into_iter().filter(can_change).filter(|key| !present.contains(*key));
            absent.extend(missed.map(<[u8]>::to_vec));
        }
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
        let (rest, page) = (range.clone(), Vec::new().into_iter());
        Ok(Box::new(Pages { snapshot: self, fetch, rest, page, row: None, rows_given: 0, bytes_given: 0 }))
    }
}

/// A scan that asks for each page by the last key of the one before, so the server keeps nothing for it.
struct Pages<'s, 'a> {
    snapshot: &'s ServerSnapshot<'a>,
    fetch: Fetch,
    /// What has not been fetched.
    rest: KeyRange,
    page: std::vec::IntoIter<Row>,
    row: Option<Row>,
    /// The rows of this page so far, and their bytes.
    rows_given: i64,
    bytes_given: i64,
}

impl Pages<'_, '_> {
    fn fetch_page(&mut self) -> Result<(), Error> {
        let fitting = USUAL_PAGE_BYTES * self.rows_given / self.bytes_given.max(1);
        let count = fitting.min(4 * self.rows_given).clamp(FIRST_PAGE_ROWS, MOST_PAGE_ROWS);
        let (KeyRange { start, end }, mut state) = (&self.rest, self.snapshot.state());
        let rows = match self.fetch {
            Fetch::Whole => state.read(PAGE, &[start, end, &count, &(MOST_PAGE_BYTES / count)], [])?,
            Fetch::Checks => state.read(PAGE_OF_KEYS, &[start, end, &count], [])?,
        };
        let end = rows.get(count as usize - 1).map_or_else(|| end.clone(), |row| keys::after(row.get(0)));
        let start = std::mem::replace(&mut self.rest.start, end.clone());
        if let Some(reads) = &mut state.reads {
            reads.ranges.push(KeyRange { start, end });
        }
        (self.page, self.rows_given, self.bytes_given) = (rows.into_iter(), 0, 0);
        Ok(())
    }
}

impl Cursor for Pages<'_, '_> {
    fn advance(&mut self) -> Result<(), Error> {
        if self.page.len() == 0 && self.rest.start < self.rest.end {
            self.fetch_page()?;
        }
        self.row = self.page.next();
        if let Some(row) = self.row.as_ref().filter(|row| row.get::<_, Option<&[u8]>>(1).is_none()) {
            self.row = self.snapshot.state().query(GET, &[&row.get::<_, &[u8]>(0)])?.pop();
        }
        self.rows_given += 1;
        self.bytes_given += self.row.as_ref().map_or(0, |row| row.raw_size_bytes() as i64);
        Ok(())
    }

    fn entry(&self) -> Option<(&[u8], &[u8])> {
        self.row.as_ref().map(|row| (row.get(0), row.get(1)))
    }
}
