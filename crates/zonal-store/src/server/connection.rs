//! Connections to the server, and the translation of its failures.
//!
//! Invariant: a connection goes back to the pool only if it works and is in no transaction.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::error::Error as _;
use std::sync::{Mutex, MutexGuard, PoisonError};

use postgres::binary_copy::BinaryCopyInWriter;
use postgres::error::{Severity, SqlState};
use postgres::types::{ToSql, Type};
use postgres::{Client, Row, Statement};

use super::address::Address;
use crate::{Error, ErrorKind};

/// A server takes 100 connections by default, from all of its clients together.
const MOST_IDLE: usize = 8;

/// A commit must be durable whatever the server's default, and a stricter setting stays. Every query here is best
/// served by the primary key, so planning it again for each value is wasted.
const SET_UP: &str = "SET plan_cache_mode = force_generic_plan; SET enable_seqscan = off; SET jit = off;
    SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'";

pub(super) type Parameters<'a> = [&'a (dyn ToSql + Sync)];

pub(super) struct Pool {
    address: Address,
    idle: Mutex<Vec<Session>>,
}

/// A client with the statements that it has prepared.
struct Session {
    client: Client,
    statements: HashMap<&'static str, Statement>,
}

impl Pool {
    pub(super) fn new(address: Address) -> Pool {
        Pool { address, idle: Mutex::default() }
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Session>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A connection that has run `begin`, which starts a transaction unless it is empty.
    pub(super) fn take(&self, begin: &str) -> Result<Connection<'_>, Error> {
        let session = self.idle().pop();
        let mut connection = Connection { pool: self, session, is_proven: false, is_in_transaction: false };
        if !begin.is_empty() {
            connection.execute(begin)?;
            connection.is_in_transaction = true;
        }
        Ok(connection)
    }

    fn connect(&self) -> Result<Session, postgres::Error> {
        let mut client = self.address.connect()?;
        client.batch_execute(SET_UP)?;
        Ok(Session { client, statements: HashMap::new() })
    }
}

pub(super) struct Connection<'a> {
    pool: &'a Pool,
    /// `None` until it is needed, and after it has broken.
    session: Option<Session>,
    /// Whether it has been used. One from the pool may have died with a restart of the server.
    is_proven: bool,
    is_in_transaction: bool,
}

impl Connection<'_> {
    /// Runs statements that have no parameters, in one round trip.
    pub(super) fn execute(&mut self, statements: &str) -> Result<(), Error> {
        self.request(|session| session.client.batch_execute(statements))
    }

    pub(super) fn query(
        &mut self,
        query: &'static str,
        parameters: &Parameters<'_>,
    ) -> Result<Vec<Row>, Error> {
        self.request(|Session { client, statements }| {
            let statement = match statements.entry(query) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => new.insert(client.prepare(query)?),
            };
            client.query(&*statement, parameters)
        })
    }

    /// Adds rows whose keys the table lacks, by the server's fastest way. One that another writer added is a conflict.
    pub(super) fn add_rows(&mut self, keys: &[&[u8]], values: &[impl ToSql + Sync]) -> Result<(), Error> {
        self.request(|session| {
            let sink =
                session.client.copy_in("COPY zonal_store_2 (key, value) FROM STDIN (FORMAT binary)")?;
            let mut rows = BinaryCopyInWriter::new(sink, &[Type::BYTEA, Type::BYTEA]);
            keys.iter().zip(values).try_for_each(|(key, value)| rows.write(&[key, value]))?;
            rows.finish().map(drop)
        })
    }

    /// A refusal means that the transaction was rolled back. With a broken connection it may have been committed.
    pub(super) fn commit(&mut self) -> Result<(), Error> {
        let committed = self.execute("COMMIT");
        self.is_in_transaction = false;
        committed.map_err(|error| if self.session.is_none() { error.outcome_unknown() } else { error })
    }

    /// A first request is one that is safe to repeat, so a stale connection is replaced unnoticed.
    fn request<R>(
        &mut self,
        request: impl Fn(&mut Session) -> Result<R, postgres::Error>,
    ) -> Result<R, Error> {
        if !std::mem::replace(&mut self.is_proven, true) {
            match self.send(&request) {
                Err(_) if self.session.is_none() => {
                    self.session = Some(self.pool.connect().map_err(explain)?)
                }
                outcome => return outcome,
            }
        }
        self.send(&request)
    }

    fn send<R>(&mut self, request: impl Fn(&mut Session) -> Result<R, postgres::Error>) -> Result<R, Error> {
        let lost = || Error::new(ErrorKind::Server, "PostgreSQL: the connection was lost");
        request(self.session.as_mut().ok_or_else(lost)?).map_err(|error| {
            if error.as_db_error().and_then(|error| error.parsed_severity()) != Some(Severity::Error) {
                self.session = None;
            }
            explain(error)
        })
    }
}

impl Drop for Connection<'_> {
    fn drop(&mut self) {
        if self.is_in_transaction && self.execute("ROLLBACK").is_err() {
            return;
        }
        let mut idle = self.pool.idle();
        if idle.len() < MOST_IDLE {
            idle.extend(self.session.take());
        }
    }
}

pub(super) fn conflict() -> Error {
    Error::new(ErrorKind::Conflict, "another writer changed what this transaction used: run it again")
}

fn explain(error: postgres::Error) -> Error {
    let kind = match error.code() {
        Some(
            &SqlState::T_R_SERIALIZATION_FAILURE
            | &SqlState::T_R_DEADLOCK_DETECTED
            | &SqlState::UNIQUE_VIOLATION,
        ) => return conflict(),
        Some(&SqlState::LOCK_NOT_AVAILABLE) => ErrorKind::InUse,
        _ => ErrorKind::Server,
    };
    match (error.as_db_error(), error.source()) {
        (Some(refusal), _) => Error::new(kind, format_args!("PostgreSQL: {}", refusal.message())),
        (None, Some(cause)) => Error::new(kind, format_args!("PostgreSQL: {error}: {cause}")),
        (None, None) => Error::new(kind, format_args!("PostgreSQL: {error}")),
    }
}
