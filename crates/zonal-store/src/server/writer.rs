//! Transactions that behave as if they ran one at a time, as they do in a file.
//!
//! PostgreSQL's own `SERIALIZABLE` tracks reads by index page, so it would fail writers of different zones whose keys
//! are neighbours. Here a transaction runs at `REPEATABLE READ`, where the server refuses to change or lock a row
//! that has changed since the snapshot. That covers the rows that it writes. Before it commits, it also
//!
//! 1. locks the rows that it only read, which fails if one has changed, and keeps them as they are;
//! 2. asks, on another connection, whether a row has appeared where it found none.
//!
//! Say that A finds no "x" and writes "y", while B finds no "y" and writes "x". Neither would see the other's row in
//! step 2, since it is not committed. So transactions take that step and commit one at a time, and the second fails.

use std::borrow::Cow;
use std::sync::{Mutex, MutexGuard, PoisonError};

use hashbrown::HashSet;

use super::connection::{Pool, conflict};
use super::listing::{self, Listing};
use super::snapshot::{Reads, ServerSnapshot, State};
use crate::backend::{Cursor, Fetch, Snapshot, Writer};
use crate::pending::Pending;
use crate::{Error, ErrorKind, KeyRange, keys};

const CLAIM: &str = "SELECT key, value FROM zonal_store_2 WHERE key = $1 FOR UPDATE";
const SET: &str = "INSERT INTO zonal_store_2 SELECT * FROM unnest($1::bytea[], $2::bytea[])
    ON CONFLICT (key) DO UPDATE SET value = excluded.value";
const REMOVE: &str = "DELETE FROM zonal_store_2 WHERE key = ANY($1) RETURNING key";
const HOLD: &str = "SELECT FROM zonal_store_2 WHERE key = ANY($1) FOR SHARE";
const WAIT_TO_COMMIT: &str =
    "SELECT pg_advisory_xact_lock(x'7a6f6e61'::int, 'zonal_store_2'::regclass::oid::int)";
const KEYS_IN: &str = "SELECT key FROM unnest($1::bytea[], $2::bytea[]) AS gap (first, beyond)
    JOIN zonal_store_2 ON key >= first AND key < beyond";

/// A request holds about this much, far below the server's limit of 1 GB.
const REQUEST_BYTES: usize = 16 << 20;
const REQUEST_KEYS: usize = 4096;

/// Knowing that this many rows are new saves about the time of one round trip.
const CHANGES_FOR_A_MISS: usize = 32;

pub(super) struct ServerWriter<'a> {
    pool: &'a Pool,
    /// The statements that began the transaction.
    begin: String,
    snapshot: ServerSnapshot<'a>,
    /// The keys of the rows that it has written or deleted, and so has locked.
    written: HashSet<Vec<u8>>,
    listing: Mutex<Listing>,
    has_changes: bool,
}

/// Changes that are gathered for one request of each kind.
#[derive(Default)]
struct Requests<'a> {
    /// Rows whose keys the table is known to lack.
    added: (Vec<&'a [u8]>, Vec<Cow<'a, [u8]>>),
    set: (Vec<&'a [u8]>, Vec<Cow<'a, [u8]>>),
    removed: Vec<&'a [u8]>,
    bytes: usize,
}

impl<'a> ServerWriter<'a> {
    pub(super) fn begin(pool: &'a Pool, begin: String) -> Result<ServerWriter<'a>, Error> {
        let snapshot = ServerSnapshot::new(pool.take(&begin)?, Some(Reads::default()));
        Ok(ServerWriter {
            pool,
            begin,
            snapshot,
            written: HashSet::new(),
            listing: Mutex::default(),
            has_changes: false,
        })
    }

    fn listing(&self) -> MutexGuard<'_, Listing> {
        self.listing.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn count_misses(&self, count: usize) -> Result<(), Error> {
        let mut listing = self.listing();
        if let Some(start) = listing.count_misses(count) {
            listing.add_page(&self.snapshot.state().query(listing::PAGE, &[&start, &listing::PAGE_KEYS])?);
        }
        Ok(())
    }

    /// Within the transaction, two writers of different zones of one new type would conflict over its schema.
    fn store_schema(&self, key: &[u8], schema: &[u8]) -> Result<(), Error> {
        let mut own = self.pool.take("BEGIN ISOLATION LEVEL READ COMMITTED")?;
        own.query(SET, &[&[key].as_slice(), &[schema].as_slice()])?;
        // Whatever became of the schema, the transaction has not been committed.
        own.commit().map_err(|_| Error::new(ErrorKind::Server, "PostgreSQL did not store a schema"))
    }

    fn send(&mut self, Requests { added, set, removed, .. }: Requests<'_>) -> Result<(), Error> {
        let mut state = self.snapshot.state();
        if !added.0.is_empty() {
            state.request(|connection| connection.add_rows(&added.0, &added.1))?;
        }
        if !set.0.is_empty() {
            state.query(SET, &[&set.0, &set.1])?;
        }
        if !removed.is_empty() {
            self.written.extend(state.query(REMOVE, &[&removed])?.iter().map(|row| row.get::<_, Vec<u8>>(0)));
        }
        self.written.extend(added.0.into_iter().chain(set.0).map(<[u8]>::to_vec));
        Ok(())
    }

    /// The two steps at the top of this file.
    fn expect_reads_to_hold(&self, state: &mut State<'_>) -> Result<(), Error> {
        let Reads { present, absent, mut ranges } = state.reads.take().unwrap_or_default();
        for keys in present.difference(&self.written).collect::<Vec<_>>().chunks(REQUEST_KEYS) {
            state.query(HOLD, &[&keys])?;
        }
        let only = |key: &Vec<u8>| KeyRange { start: key.clone(), end: keys::after(key) };
        ranges.extend(absent.difference(&self.written).map(only));
        if ranges.is_empty() {
            return Ok(());
        }
        let mut latest = self.pool.take("")?;
        state.query(WAIT_TO_COMMIT, &[])?;
        let is_new = |key: &[u8]| {
            !present.contains(key) && !self.written.contains(key) && keys::fingerprint_in(key).is_none()
        };
        for ranges in ranges.chunks(REQUEST_KEYS) {
            let (starts, ends): (Vec<_>, Vec<_>) =
                ranges.iter().map(|range| (&range.start, &range.end)).unzip();
            if latest.query(KEYS_IN, &[&starts, &ends])?.iter().any(|row| is_new(row.get(0))) {
                return Err(conflict());
            }
        }
        Ok(())
    }
}

impl Snapshot for ServerWriter<'_> {
    fn get(&self, key: &[u8], found: &mut dyn FnMut(&[u8])) -> Result<(), Error> {
        if self.listing().lacks(key) {
            let mut state = self.snapshot.state();
            state.note(&[], [key]);
            return state.expect_no_failure();
        }
        let mut misses = 1;
        self.snapshot.get(key, &mut |value| {
            misses = 0;
            found(value);
        })?;
        self.count_misses(misses)
    }

    fn get_many(&self, keys: &[Vec<u8>], found: &mut dyn FnMut(usize, &[u8])) -> Result<(), Error> {
        self.snapshot.get_many(keys, found)
    }

    fn scan(&self, range: &KeyRange, fetch: Fetch) -> Result<Box<dyn Cursor + '_>, Error> {
        self.snapshot.scan(range, fetch)
    }
}

impl Writer for ServerWriter<'_> {
    /// If the writer that it waited for changed the row, a transaction that has read nothing else just starts again.
    fn claim(&self, key: &[u8], found: &mut dyn FnMut(&[u8])) -> Result<(), Error> {
        let mut state = self.snapshot.state();
        let is_first = !state.has_queried;
        let rows = loop {
            match state.read(CLAIM, &[&key], [key]) {
                Err(error) if is_first && error.kind() == ErrorKind::Conflict => {
                    state.connection.execute(&format!("ROLLBACK; {}", self.begin))?;
                    state.failure = None;
                }
                rows => break rows?,
            }
        };
        drop(state);
        rows.iter().for_each(|row| found(row.get(1)));
        Ok(())
    }

    fn apply(&mut self, batch: &Pending) -> Result<(), Error> {
        self.has_changes = true;
        // A copy looks up no key before it writes it.
        self.count_misses(batch.len() / CHANGES_FOR_A_MISS)?;
        let mut requests = Requests::default();
        for change in batch.in_order() {
            let (key, value) = change?;
            requests.bytes += key.len() + value.as_ref().map_or(0, |value| value.len());
            match value {
                Some(schema) if keys::fingerprint_in(key).is_some() => self.store_schema(key, &schema)?,
                Some(value) => {
                    let mut listing = self.listing();
                    let (keys, values) =
                        if listing.lacks(key) { &mut requests.added } else { &mut requests.set };
                    keys.push(key);
                    values.push(value);
                    listing.add(key);
                }
                None => requests.removed.push(key),
            }
            if requests.bytes >= REQUEST_BYTES {
                self.send(std::mem::take(&mut requests))?;
            }
        }
        self.send(requests)
    }

    fn commit(self: Box<Self>) -> Result<(), Error> {
        let mut state = self.snapshot.state();
        state.expect_no_failure()?;
        if !self.has_changes {
            return Ok(());
        }
        self.expect_reads_to_hold(&mut state)?;
        state.connection.commit()
    }
}
