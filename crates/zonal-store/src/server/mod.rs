//! The store in PostgreSQL: the backend's map as one table.
//!
//! A snapshot or a transaction has a connection to itself, at the isolation level `REPEATABLE READ`. What makes
//! transactions serializable all the same is explained in [`writer`].

mod address;
mod connection;
mod listing;
mod snapshot;
mod writer;

use self::address::Address;
use self::connection::{Connection, Pool};
use self::snapshot::ServerSnapshot;
use self::writer::ServerWriter;
use crate::backend::{Backend, Limits, Snapshot, Writer};
use crate::{Error, ErrorKind, Store, new_id, turn};

/// The lock keeps apart two clients that make the table at once, which `IF NOT EXISTS` alone does not.
const CREATE: &str = "SELECT pg_advisory_xact_lock(x'7a6f6e616c'::bigint);
    CREATE TABLE IF NOT EXISTS zonal_store_2 (key bytea PRIMARY KEY, value bytea NOT NULL)";

/// Bounds a wait for a lock that may never be released.
const LIMIT_WAITING: &str = "SET LOCAL lock_timeout = '5s'";

impl Store {
    /// Opens the store in a PostgreSQL database, and makes its table there if there is none. The URL has the form
    /// `postgres://user:password@host:port/database?sslmode=verify-full`;
    /// [the manual](crate::manual::store#postgresql) lists its options.
    ///
    /// Calls block, so an async program must make them on a thread that is allowed to block.
    ///
    /// ```
    /// use zonal_store::{ErrorKind, Store};
    ///
    /// let error = Store::connect("postgres://ada:secret@127.0.0.1/books?sslmode=maybe").unwrap_err();
    /// assert_eq!(error.kind(), ErrorKind::Server);
    /// assert!(!error.to_string().contains("secret"));
    /// ```
    ///
    /// # Errors
    ///
    /// [`Server`](ErrorKind::Server) if the URL is invalid, the server cannot be reached or trusted, or it refuses
    /// the login or the table.
    pub fn connect(url: &str) -> Result<Store, Error> {
        ServerBackend::connect(url, |connection| connection.execute(CREATE))
    }

    /// Like [`connect`](Self::connect), but makes no table, so a wrong database is left as it is.
    ///
    /// ```
    /// use zonal_store::{ErrorKind, Store};
    ///
    /// let error = Store::connect_existing("books.store").unwrap_err();
    /// assert_eq!(error.kind(), ErrorKind::Server);
    /// assert!(error.to_string().ends_with("it must start with postgres://"));
    /// ```
    ///
    /// # Errors
    ///
    /// As for `connect`, and [`NotAStore`](ErrorKind::NotAStore) if there is no table.
    pub fn connect_existing(url: &str) -> Result<Store, Error> {
        let message = "the database has no zonal store: its search path has no table zonal_store_2";
        ServerBackend::connect(url, |_| Err(Error::new(ErrorKind::NotAStore, message)))
    }
}

struct ServerBackend {
    pool: Pool,
    /// Its own, since writers through two stores need not wait for each other.
    name: u64,
}

impl ServerBackend {
    fn connect(
        url: &str,
        without_table: impl FnOnce(&mut Connection<'_>) -> Result<(), Error>,
    ) -> Result<Store, Error> {
        let pool = Pool::new(Address::parse(url)?);
        let mut connection = pool.take("")?;
        // A role that may only read is refused even a CREATE that would do nothing.
        if connection.query("SELECT WHERE to_regclass('zonal_store_2') IS NULL", &[])?.len() == 1 {
            without_table(&mut connection)?;
        }
        drop(connection);
        Ok(Store::on(ServerBackend { pool, name: new_id().get() }))
    }
}

impl Backend for ServerBackend {
    /// The server takes the snapshot at the first query, and not at `BEGIN`.
    fn read(&self) -> Result<Box<dyn Snapshot + '_>, Error> {
        let connection = self.pool.take("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SELECT")?;
        Ok(Box::new(ServerSnapshot::new(connection, None)))
    }

    fn read_latest(&self) -> Result<Box<dyn Snapshot + '_>, Error> {
        Ok(Box::new(ServerSnapshot::new(self.pool.take("")?, None)))
    }

    fn write(&self) -> Result<Box<dyn Writer + '_>, Error> {
        let mut begin = String::from("BEGIN ISOLATION LEVEL REPEATABLE READ");
        // The thread's other transaction may be on this table, and the server cannot see that deadlock.
        if turn::has_other_than(self.name) {
            begin = format!("{begin}; {LIMIT_WAITING}");
        }
        Ok(Box::new(ServerWriter::begin(&self.pool, begin)?))
    }

    fn names(&self) -> Vec<u64> {
        vec![self.name]
    }

    /// An entry of an index can take about a third of a page of 8 KiB, and a field or a message 1 GB.
    fn limits(&self) -> Limits {
        Limits { key: 2 << 10, image: 512 << 20 }
    }

    /// `VACUUM FULL` would do the same, but only warns a role that may not. Every other client queues behind the
    /// wait for the table's lock, so that is limited.
    fn compact(&self) -> Result<(), Error> {
        self.pool
            .take("")?
            .execute(&format!("{LIMIT_WAITING}; CLUSTER zonal_store_2 USING zonal_store_2_pkey"))
    }
}
