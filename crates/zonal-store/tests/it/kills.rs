//! Writers in other processes, killed at random moments.

use std::io::{BufRead, BufReader, Lines};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Duration;

use zonal::{Empty, Link, Ref, Zone};
use zonal_store::{Error, KeyRange, Reader, Store};

const PATH_VARIABLE: &str = "ZONAL_TEST_STORE";

/// The number of the last commit, and a link to the text that it wrote.
#[zonal::zoned]
struct Head {
    commit: u64,
    text: Link<zonal::String>,
}

type Texts = zonal::Vec<Ref<zonal::String>>;

/// Each commit adds one zone and deletes the oldest of this many.
const WINDOW: u64 = 5;

fn key_of(commit: u64) -> String {
    format!("commit/{commit:09}")
}

/// Of varying length, so that commits span several pages and grow the file.
fn text_of(commit: u64) -> String {
    commit.to_string().repeat((commit * 7919 % 3000) as usize)
}

fn last_commit(reader: &Reader<'_>) -> u64 {
    reader.get::<Head>("head").unwrap().map_or(0, |head| head.commit)
}

/// Commits and compacts until it is killed, and prints the number of each commit that has returned.
#[test]
#[ignore = "the other tests run it as a process of its own"]
fn writer() -> Result<(), Error> {
    let Some(path) = std::env::var_os(PATH_VARIABLE) else { return Ok(()) };
    println!("\nstarting");
    let mut store = Store::open(path)?;
    loop {
        let commit = store.transact(|changes| {
            let commit = last_commit(changes) + 1;
            changes.put(&key_of(commit), &Zone::<Texts>::new(Empty))?;
            let text = changes
                .edit::<Texts, _, Error>(&key_of(commit), |z| Ok(z.export(z.add(text_of(commit)))?))?;
            changes.delete(&key_of(commit.saturating_sub(WINDOW)))?;
            changes.put("head", &Zone::<Head>::new(NewHead { commit, text })).map(|_| commit)
        })?;
        println!("{commit}");
        if commit.is_multiple_of(16) {
            store.compact()?;
        }
    }
}

/// Kills the process also when an assertion fails.
struct Writer(Child, Lines<BufReader<ChildStdout>>);

impl Writer {
    /// Returns when the process is about to open the store.
    fn start(path: &Path) -> Writer {
        let mut command = Command::new(std::env::current_exe().unwrap());
        command.args(["--exact", "kills::writer", "--ignored", "--nocapture"]).env(PATH_VARIABLE, path);
        let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
        let lines = BufReader::new(child.stdout.take().unwrap()).lines();
        let mut writer = Writer(child, lines);
        assert!(writer.1.any(|line| line.unwrap() == "starting"));
        writer
    }

    fn acknowledged(&mut self) -> Option<u64> {
        self.1.next().map(|line| line.unwrap().parse().expect("the writer has failed"))
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// The last commit, after checking that the store is exactly as that one left it.
fn checked_commit(store: &Store) -> u64 {
    let reader = store.read().unwrap();
    let last = last_commit(&reader);
    let keys: Vec<String> = reader.keys(KeyRange::prefix("commit/")).map(Result::unwrap).collect();
    assert_eq!(keys, (last.saturating_sub(WINDOW) + 1..=last).map(key_of).collect::<Vec<_>>());
    assert!(reader.scan::<Texts>(KeyRange::prefix("commit/")).all(|zone| zone.is_ok()));
    if let Some(head) = reader.get::<Head>("head").unwrap() {
        assert_eq!(*reader.resolve::<Texts, _>(head.text).unwrap(), text_of(last));
    }
    last
}

#[test]
fn a_killed_writer_loses_no_acknowledged_commit_and_leaves_no_half_of_one() {
    let (folder, mut rng) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(1));
    for file in 0..20 {
        let (path, mut known, mut unchecked) = (folder.path().join(file.to_string()), 0, 0);
        for kill in 0..15 {
            let mut writer = Writer::start(&path);
            // Some are killed while they create the file or recover it, the others between and within commits.
            if kill != 0 && rng.u8(..4) != 0 {
                (known, unchecked) = (writer.acknowledged().filter(|&first| first > known).unwrap(), 0);
            }
            std::thread::sleep(Duration::from_micros(rng.u64(..4000)));
            writer.0.kill().unwrap();
            while let Some(commit) = writer.acknowledged() {
                (known, unchecked) = (commit, 0);
            }
            drop(writer);
            // Each writer may have made one commit that it had no time to report.
            unchecked += 1;
            if kill == 14 || rng.u8(..4) != 0 {
                let last = checked_commit(&Store::open(&path).unwrap());
                assert!((known..=known + unchecked).contains(&last), "{last} is there after {known}");
                (known, unchecked) = (last, 0);
            }
        }
        assert!(known > 0);
    }
}

#[test]
fn processes_take_turns_beside_a_reader_while_some_are_killed() {
    let (home, store) = crate::new_file_store();
    let (mut rng, mut seen, mut acknowledged) = (fastrand::Rng::with_seed(2), 0, Vec::new());
    let mut writers: Vec<Writer> = (0..3).map(|_| Writer::start(&home.path())).collect();
    for round in 0..30 {
        let mut writer = writers.swap_remove(rng.usize(..3));
        acknowledged.push(writer.acknowledged().unwrap());
        for _ in 0..10 {
            let last = checked_commit(&store);
            assert!(last >= seen && acknowledged.iter().all(|&commit| commit <= last));
            seen = last;
        }
        writer.0.kill().unwrap();
        acknowledged.extend(std::iter::from_fn(|| writer.acknowledged()));
        writers.push(Writer::start(&home.path()));
        // A reader that comes and goes meets files that killed writers left.
        assert!(checked_commit(&home.open()) >= seen, "round {round}");
    }
    drop(writers);
    acknowledged.sort_unstable();
    assert!(acknowledged.is_sorted_by(|earlier, later| earlier < later), "two writers made one commit");
    assert!(checked_commit(&home.open()) >= acknowledged[acknowledged.len() - 1]);
}
