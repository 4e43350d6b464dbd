//! The store in PostgreSQL, beside its own records sent through the bare client, which checks and decodes nothing.

use std::thread;
use std::time::Instant;

use postgres::binary_copy::BinaryCopyInWriter;
use postgres::types::Type;
use postgres::{Client, NoTls, Statement};
use zonal_bench::{Report, Unit};
use zonal_store::Store;

use crate::store::{List, total_size};
use crate::zoned::{self, Group};

const PEER: &str = "bare client";

/// What each client does in one timed call, so that starting its thread counts for little.
const OPERATIONS: usize = 50;

struct Bare {
    client: Client,
    get: Statement,
    get_many: Statement,
    claim: Statement,
    set: Statement,
}

impl Bare {
    fn connect(url: &str) -> Bare {
        let mut client = Client::connect(url, NoTls).unwrap();
        let [get, get_many, claim, set] = [
            "SELECT value FROM bare WHERE key = $1",
            "SELECT key, value FROM bare WHERE key = ANY($1)",
            "SELECT value FROM bare WHERE key = $1 FOR UPDATE",
            "UPDATE bare SET value = $2 WHERE key = $1",
        ]
        .map(|query| client.prepare(query).unwrap());
        Bare { client, get, get_many, claim, set }
    }

    fn update(&mut self, key: &[u8]) {
        let mut transaction = self.client.transaction().unwrap();
        let row = transaction.query_one(&self.claim, &[&key]).unwrap();
        transaction.execute(&self.set, &[&key, &row.get::<_, &[u8]>(0)]).unwrap();
        transaction.commit().unwrap();
    }
}

/// It needs the server that `.ci/with-postgres` starts.
pub fn run(report: &mut Report, list: List<'_>) {
    let Ok(url) = std::env::var("ZONAL_TEST_POSTGRES") else {
        return eprintln!("PostgreSQL is skipped: run this under .ci/with-postgres");
    };
    let url = format!("{url}?sslmode=disable");
    let (store, mut client) = (Store::connect(&url).unwrap(), Client::connect(&url, NoTls).unwrap());
    let start = Instant::now();
    zoned::load(&store, &list, 1);
    let ours = start.elapsed().as_secs_f64();
    report.row("postgres-1", "load all", PEER, Unit::Seconds, (ours, load_bare(&mut client)));
    client.batch_execute("VACUUM ANALYZE").unwrap();

    let scan = client.prepare("SELECT key, value FROM bare ORDER BY key").unwrap();
    let bare_scan = || client.query(&scan, &[]).unwrap().len();
    report.time("postgres-1", "scan all", PEER, || total_size(&store.read().unwrap()), bare_scan);
    for (metric, clients) in [("postgres-1", 1), ("postgres-8", 8)] {
        let mut ours: Vec<Store> = (0..clients).map(|_| Store::connect(&url).unwrap()).collect();
        let mut theirs: Vec<Bare> = (0..clients).map(|_| Bare::connect(&url)).collect();
        let mut race = |input: &str, keys: usize, our: Operation<'_, Store>, their: Operation<'_, Bare>| {
            let times = zonal_bench::race(
                together(&mut ours, list, keys, our),
                together(&mut theirs, list, keys, their),
            );
            let count = (clients * OPERATIONS) as f64;
            report.row(metric, input, PEER, Unit::Seconds, (times.0 / count, times.1 / count));
        };
        race(
            "read one",
            1,
            &|store, keys, _| assert!(store.get::<Group>(keys[0]).unwrap().is_some()),
            &|bare, keys, _| {
                bare.client.query_one(&bare.get, &[&keys[0].as_bytes()]).unwrap();
            },
        );
        race(
            "read 100",
            100,
            &|store, keys, _| drop(store.get_many::<Group>(keys).unwrap()),
            &|bare, keys, _| {
                let keys: Vec<&[u8]> = keys.iter().map(|key| key.as_bytes()).collect();
                assert!(bare.client.query(&bare.get_many, &[&keys]).unwrap().len() > 90);
            },
        );
        race(
            "update one",
            1,
            &|store, keys, version| zoned::set_version(store, keys[0], 0, version),
            &|bare, keys, _| {
                bare.update(keys[0].as_bytes());
            },
        );
    }
}

/// Copies the store's records into a table of their own, by the client's fastest way, and returns the time of that.
fn load_bare(client: &mut Client) -> f64 {
    let rows = client.query("SELECT substr(key, 2), value FROM zonal_store_2 WHERE key >= 'z'", &[]).unwrap();
    client.batch_execute("CREATE TABLE bare (key bytea PRIMARY KEY, value bytea NOT NULL)").unwrap();
    let start = Instant::now();
    let sink = client.copy_in("COPY bare FROM STDIN BINARY").unwrap();
    let mut writer = BinaryCopyInWriter::new(sink, &[Type::BYTEA, Type::BYTEA]);
    for row in &rows {
        writer.write(&[&row.get::<_, &[u8]>(0), &row.get::<_, &[u8]>(1)]).unwrap();
    }
    writer.finish().unwrap();
    start.elapsed().as_secs_f64()
}

/// It is given random keys and a new version.
type Operation<'a, C> = &'a (dyn Fn(&mut C, &[&str], &str) + Sync);

/// Each call has all the clients do their operations at once.
fn together<C: Send>(
    clients: &mut [C],
    list: List<'_>,
    keys: usize,
    operation: Operation<'_, C>,
) -> impl FnMut() {
    let mut seeds = 0..;
    move || {
        thread::scope(|threads| {
            for (client, seed) in clients.iter_mut().zip(&mut seeds) {
                threads.spawn(move || {
                    let (mut rng, mut next) = (fastrand::Rng::with_seed(seed), list.changes(seed));
                    for _ in 0..OPERATIONS {
                        let keys: Vec<&str> =
                            (0..keys).map(|_| &*list.keys[rng.usize(..list.keys.len())]).collect();
                        operation(client, &keys, &next().1);
                    }
                });
            }
        });
    }
}
