//! Writers in other processes are killed at random moments, among readers of every kind.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use zonal::{Error, ZoneFile, zoned};

const PATH_VARIABLE: &str = "ZONAL_TEST_LEDGER";
const ACCOUNTS: usize = 4000;

/// Each commit adds 1 to `commits` and 8 to the accounts, and writes a note that makes the file grow.
#[zoned]
struct Ledger {
    commits: u64,
    accounts: zonal::Vec<u64>,
    note: zonal::String,
}

fn checked_commits(ledger: &Ledger) -> u64 {
    assert_eq!(ledger.accounts.iter().sum::<u64>(), 8 * ledger.commits);
    assert_eq!(ledger.note.trim(), ledger.commits.to_string());
    ledger.commits
}

fn open(path: &Path, is_mapped: bool) -> ZoneFile<Ledger> {
    // SAFETY: only zonal writes to the file.
    if is_mapped { unsafe { ZoneFile::map_unchecked(path) } } else { ZoneFile::open(path) }.unwrap()
}

/// Commits without end, and prints the number of each commit once it has been reported as done.
fn write_until_killed(path: &Path) {
    let mut file = open(path, fastrand::bool());
    loop {
        let commits = file.transact(|z| {
            z.commits += 1;
            (0..8).for_each(|_| z.accounts_mut()[fastrand::usize(..ACCOUNTS)] += 1);
            let commits = z.commits;
            z.note_mut().set(format_args!("{commits:1500}"));
            Ok::<_, Error>(commits)
        });
        println!("\ncommitted {}", commits.unwrap());
    }
}

#[test]
fn killed_writers_lose_no_reported_commit_and_disturb_no_reader() {
    if let Some(path) = std::env::var_os(PATH_VARIABLE) {
        return write_until_killed(Path::new(&path));
    }
    let folder = tempfile::tempdir().unwrap();
    let (path, is_over) = (folder.path().join("ledger"), AtomicBool::new(false));
    ZoneFile::<Ledger>::open_or_create(
        &path,
        NewLedger { commits: 0, accounts: vec![0; ACCOUNTS], note: "0" },
    )
    .unwrap();
    let name = "live::kills::killed_writers_lose_no_reported_commit_and_disturb_no_reader";
    let kill_writers = || {
        for _ in 0..100 {
            let mut command = Command::new(std::env::current_exe().unwrap());
            command.args(["--exact", name, "--nocapture"]).env(PATH_VARIABLE, &path).stdout(Stdio::piped());
            let mut writer = command.spawn().unwrap();
            let lines = BufReader::new(writer.stdout.take().unwrap()).lines().map_while(Result::ok);
            let mut reported = lines.filter_map(|line| line.strip_prefix("committed ")?.parse::<u64>().ok());
            let first = reported.next().expect("the writer commits");
            std::thread::sleep(Duration::from_micros(fastrand::u64(..8000)));
            writer.kill().unwrap();
            assert_ne!(writer.wait().unwrap().code(), Some(101), "the writer panicked");
            assert!(reported.last().unwrap_or(first) <= checked_commits(&open(&path, false)));
        }
    };
    let read = |is_mapped: bool| {
        let (mut file, mut latest) = (open(&path, is_mapped), 0);
        while !is_over.load(Ordering::Relaxed) {
            std::thread::sleep(Duration::from_micros(fastrand::u64(..5000)));
            latest = latest.max(checked_commits(&file));
            if fastrand::bool() {
                file = open(&path, is_mapped);
            } else {
                file.refresh().unwrap();
            }
            assert!(checked_commits(&file) >= latest);
        }
    };
    std::thread::scope(|threads| {
        threads.spawn(|| read(false));
        threads.spawn(|| read(true));
        let killers = [threads.spawn(kill_writers), threads.spawn(kill_writers)].map(|killer| killer.join());
        is_over.store(true, Ordering::Relaxed);
        assert!(killers.iter().all(Result::is_ok));
    });
    let mut file = open(&path, false);
    file.compact().unwrap();
    assert!(checked_commits(&file) >= 200);
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 1, "a temporary file is left");
}
