//! What only the store in PostgreSQL does. The tests that need a server are ignored unless asked for.

use std::process::Command;
use std::sync::Barrier;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use postgres::{Client, NoTls};
use zonal::Zone;
use zonal_store::{Error, ErrorKind, KeyRange, Store, Transaction, new_id};

use crate::add;

pub const URL_VARIABLE: &str = "ZONAL_TEST_POSTGRES";

fn variable(name: &str) -> String {
    std::env::var(name).unwrap_or_else(|_| panic!("{name} is set by .ci/checks/postgres"))
}

/// The URL of an empty schema of its own.
pub fn new_url() -> String {
    let (url, schema) = (variable(URL_VARIABLE), format!("test_{}", new_id().get()));
    Client::connect(&url, NoTls).unwrap().batch_execute(&format!("CREATE SCHEMA {schema}")).unwrap();
    format!("{url}?options=-csearch_path%3D{schema}")
}

fn store_with(keys: &[&str]) -> (String, Store) {
    let url = new_url();
    let store = Store::connect(&url).unwrap();
    keys.iter().for_each(|key| _ = store.put(key, &Zone::<i64>::new(0)).unwrap());
    (url, store)
}

type Step = fn(&mut Transaction<'_>) -> Result<(), Error>;

fn put(changes: &mut Transaction<'_>, key: &str) -> Result<(), Error> {
    changes.put(key, &Zone::<u16>::new(1)).map(drop)
}

/// Runs both in transactions that are open together, commits them at once, and gives the failures.
fn overlap(store: &Store, steps: [Step; 2]) -> Vec<ErrorKind> {
    let both_are_ready = Barrier::new(2);
    let run = |step: Step| {
        store.transact(|changes| {
            let outcome = step(changes);
            both_are_ready.wait();
            outcome
        })
    };
    let outcomes = thread::scope(|threads| {
        steps.map(|step| threads.spawn(move || run(step))).map(|thread| thread.join().unwrap())
    });
    outcomes.into_iter().filter_map(Result::err).map(|error| error.kind()).collect()
}

#[test]
#[ignore = "it needs a server"]
fn writers_of_different_zones_neither_wait_nor_conflict() {
    let (_, store) = store_with(&["a", "b"]);
    assert_eq!(overlap(&store, [|t| add(t, "a", 1), |t| add(t, "b", 1)]), []);
    assert_eq!(overlap(&store, [|t| put(t, "new 1"), |t| put(t, "new 2")]), []);
    assert_eq!(overlap(&store, [|t| t.rename("a", "c"), |t| t.delete("b").map(drop)]), []);
    assert!(store.read().unwrap().keys(..).map(Result::unwrap).eq(["c", "new 1", "new 2"]));
    let evens: Step = |t| (0..100).try_for_each(|number| put(t, &(2 * number).to_string()));
    let odds: Step = |t| (0..100).try_for_each(|number| put(t, &(2 * number + 1).to_string()));
    assert_eq!(overlap(&store, [evens, odds]), []);
}

#[test]
#[ignore = "it needs a server"]
fn of_two_transactions_that_no_order_explains_one_gets_a_conflict() {
    fn put_unless(changes: &mut Transaction<'_>, key: &str, other: &str) -> Result<(), Error> {
        if changes.contains(other)? { Ok(()) } else { put(changes, key) }
    }
    fn put_first(changes: &mut Transaction<'_>, key: &str) -> Result<(), Error> {
        if changes.keys(KeyRange::prefix("seat/")).count() == 0 { put(changes, key) } else { Ok(()) }
    }
    /// After this many keys a transaction no longer asks whether one is there.
    fn load(changes: &mut Transaction<'_>, prefix: &str) -> Result<(), Error> {
        (0..50).try_for_each(|number| put(changes, &format!("{prefix}{number}")))
    }
    let pairs: [[Step; 2]; 7] = [
        [|t| load(t, "p").and_then(|()| put(t, "same")), |t| load(t, "q").and_then(|()| put(t, "same"))],
        [
            |t| load(t, "p").and_then(|()| put_unless(t, "x", "y")),
            |t| load(t, "q").and_then(|()| put_unless(t, "y", "x")),
        ],
        [|t| put(t, "same"), |t| put(t, "same")],
        [|t| add(t, "a", 1), |t| t.delete("a").map(drop)],
        [
            |t| t.get::<i64>("a").and_then(|_| add(t, "b", 1)),
            |t| t.get::<i64>("b").and_then(|_| add(t, "a", 1)),
        ],
        [|t| put_unless(t, "x", "y"), |t| put_unless(t, "y", "x")],
        [|t| put_first(t, "seat/1"), |t| put_first(t, "seat/2")],
    ];
    for (number, pair) in pairs.into_iter().enumerate() {
        let (_, store) = store_with(&["a", "b"]);
        assert_eq!(overlap(&store, pair), [ErrorKind::Conflict], "pair {number}");
        assert!(store.read().unwrap().check().unwrap().damage.is_empty());
    }
}

#[test]
#[ignore = "it needs a server"]
fn a_transaction_whose_conflict_was_ignored_does_not_commit() {
    let (url, store) = store_with(&["a", "b"]);
    let mut changes = store.write().unwrap();
    assert!(changes.contains("b").unwrap());
    Store::connect(&url).unwrap().transact(|other| add(other, "a", 1)).unwrap();
    assert_eq!(add(&mut changes, "a", 1).unwrap_err().kind(), ErrorKind::Conflict);
    assert_eq!(changes.commit().unwrap_err().kind(), ErrorKind::Conflict);
}

#[test]
#[ignore = "it needs a server"]
fn a_thread_does_not_wait_for_itself_for_ever_through_a_second_store() {
    let (url, store) = store_with(&["a"]);
    let mut changes = store.write().unwrap();
    add(&mut changes, "a", 1).unwrap();
    assert_eq!(Store::connect(&url).unwrap().delete("a").unwrap_err().kind(), ErrorKind::InUse);
    changes.commit().unwrap();
}

#[test]
#[ignore = "it needs a server"]
fn a_value_under_another_key_is_damage() {
    let (url, store) = store_with(&["a", "b"]);
    let moved = "UPDATE zonal_store_2 SET value = (SELECT value FROM zonal_store_2 WHERE key = 'zb') WHERE key = 'za'";
    Client::connect(&url, NoTls).unwrap().batch_execute(moved).unwrap();
    assert_eq!(store.get::<i64>("a").unwrap_err().kind(), ErrorKind::Damaged);
    assert_eq!(store.read().unwrap().check().unwrap().whole, 1);
}

#[test]
#[ignore = "it needs a server"]
fn a_connection_that_is_lost_during_a_commit_leaves_its_outcome_unknown() {
    let (url, store) = store_with(&["a"]);
    let mut client = Client::connect(&url, NoTls).unwrap();
    client
        .batch_execute(
            "CREATE FUNCTION leave() RETURNS trigger LANGUAGE plpgsql AS
                'BEGIN PERFORM pg_terminate_backend(pg_backend_pid()); PERFORM pg_sleep(5); RETURN NULL; END';
            CREATE CONSTRAINT TRIGGER leave AFTER UPDATE ON zonal_store_2 INITIALLY DEFERRED
                FOR EACH ROW EXECUTE FUNCTION leave()",
        )
        .unwrap();
    let error = store.transact(|changes| add(changes, "a", 1)).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::OutcomeUnknown, "{error}");
    assert_eq!(*store.get::<i64>("a").unwrap().unwrap(), 0);
}

#[test]
#[ignore = "it needs a server"]
fn tls_follows_sslmode() {
    let (url, certificates) = (new_url(), variable("ZONAL_TEST_CERTIFICATES"));
    let is_encrypted = |host: &str, options: &str| {
        let name = new_id().get().to_string();
        let options = options.replace("ROOTS", &format!("sslrootcert={certificates}"));
        let url_with_options =
            format!("{}&application_name={name}&{options}", url.replace("127.0.0.1", host));
        let _store = Store::connect(&url_with_options).ok()?;
        let query =
            "SELECT ssl FROM pg_stat_ssl JOIN pg_stat_activity USING (pid) WHERE application_name = $1";
        Some(Client::connect(&url, NoTls).unwrap().query_one(query, &[&name]).unwrap().get::<_, bool>(0))
    };
    // The server's certificate names localhost and not its address.
    for (host, options, expected) in [
        ("127.0.0.1", "sslmode=disable", Some(false)),
        ("127.0.0.1", "", Some(true)),
        ("127.0.0.1", "sslmode=require", Some(true)),
        ("127.0.0.1", "sslmode=require&ROOTS/other.crt", None),
        ("127.0.0.1", "sslmode=verify-ca&ROOTS/server.crt", Some(true)),
        ("127.0.0.1", "sslmode=verify-ca&ROOTS/other.crt", None),
        ("127.0.0.1", "sslmode=verify-full&ROOTS/server.crt", None),
        ("localhost", "sslmode=verify-full&ROOTS/server.crt", Some(true)),
        ("localhost", "sslmode=verify-full", None),
    ] {
        assert_eq!(is_encrypted(host, options), expected, "{host} {options}");
    }
}

#[test]
#[ignore = "it needs a server"]
fn no_message_shows_a_password() {
    let url = variable(URL_VARIABLE);
    let (_, server) = url.split_once('@').unwrap();
    for url in [
        format!("postgres://zonal:hunter2@{server}"),
        format!("postgres://zonal:hunter2@{server}?sslmode=hunter2"),
        format!("postgres://zonal:hunter2@hunter2@{server}"),
        format!("postgres://zonal:hunter2/hunter2@{server}"),
        format!("postgres://{server}?password=hunter2&hunter2=x"),
        format!("mysql://zonal:hunter2@{server}"),
    ] {
        let error = Store::connect(&url).unwrap_err();
        assert!(error.kind() == ErrorKind::Server && !error.to_string().contains("hunter2"), "{error}");
    }
    assert_eq!(format!("{:?}", Store::connect(&new_url()).unwrap()), "Store { .. }");
}

/// It must run alone.
#[test]
#[ignore = "it needs a server, and restarts it"]
fn restarts_lose_no_acknowledged_commit_and_leave_no_half_of_one() {
    let pairs = [["a", "A"], ["b", "B"], ["c", "C"]];
    let ((_, store), is_over) = (store_with(pairs.as_flattened()), AtomicBool::new(false));
    let write = |[debit, credit]: [&str; 2]| {
        let (mut acknowledged, mut unknown, mut refused) = (0, 0, 0);
        while !is_over.load(Ordering::Relaxed) {
            match store.transact(|t| add(t, debit, -1).and_then(|()| add(t, credit, 1))).map_err(|e| e.kind())
            {
                Ok(()) => acknowledged += 1,
                Err(ErrorKind::OutcomeUnknown) => unknown += 1,
                Err(kind) => {
                    assert_eq!(kind, ErrorKind::Server);
                    refused += 1;
                    thread::sleep(Duration::from_millis(20));
                }
            }
        }
        let [debit, credit] = [debit, credit].map(|key| *store.get::<i64>(key).unwrap().unwrap());
        assert!(debit == -credit && (acknowledged..=acknowledged + unknown).contains(&credit) && refused > 0);
    };
    let commits_go_on = || {
        let (count, start) = (|| store.get::<i64>("A").ok().map(|count| *count.unwrap()), Instant::now());
        let before = count().unwrap_or(0);
        while count().is_none_or(|count| count < before + 20) && start.elapsed().as_secs() < 30 {
            thread::sleep(Duration::from_millis(10));
        }
        start.elapsed().as_secs() < 30
    };
    let restart = variable("ZONAL_TEST_RESTART");
    thread::scope(|threads| {
        pairs.into_iter().for_each(|pair| drop(threads.spawn(move || write(pair))));
        let restarts =
            |mode: &str| Command::new(&restart).arg(mode).status().is_ok_and(|status| status.success());
        let went_on =
            ["immediate", "fast", "immediate"].into_iter().all(|mode| commits_go_on() && restarts(mode));
        let went_on = went_on && commits_go_on();
        is_over.store(true, Ordering::Relaxed);
        assert!(went_on);
    });
}
