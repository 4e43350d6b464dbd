//! Records every write and sync of a run of commits. One test fails each in turn. The other builds the files that a
//! power cut after each could leave, with the sectors since the last sync lost, reordered or torn.

use core::cell::RefCell;
use std::fs::{self, File};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::Path;
use std::string::ToString;
use std::vec::Vec;

use crate::{Error, ErrorKind, Image, ZoneFile};

#[derive(Clone)]
enum Call {
    Write(usize, Vec<u8>),
    Sync,
}

#[derive(Default)]
struct Recorder {
    calls: Vec<Call>,
    failing: Option<usize>,
}

std::thread_local! {
    static RECORDER: RefCell<Recorder> = RefCell::default();
}

/// Records a call, and tells whether it is the one to fail.
fn record(call: Call) -> bool {
    RECORDER.with_borrow_mut(|recorder| {
        recorder.calls.push(call);
        recorder.failing == Some(recorder.calls.len() - 1)
    })
}

/// The failing write stores half of its bytes, as one does when the disk fills up.
pub(super) fn before_write(mut file: &File, offset: u64, bytes: &[u8]) -> io::Result<()> {
    if !record(Call::Write(offset as usize, bytes.to_vec())) {
        return Ok(());
    }
    file.seek(SeekFrom::Start(offset))?;
    file.write_all(&bytes[..bytes.len() / 2])?;
    Err(io::ErrorKind::StorageFull.into())
}

/// Stands in for the sync, since only the record decides what a power cut keeps.
pub(super) fn sync() -> io::Result<()> {
    if record(Call::Sync) { Err(io::Error::other("the disk has failed")) } else { Ok(()) }
}

fn start_recording(failing: Option<usize>) {
    RECORDER.set(Recorder { calls: Vec::new(), failing });
}

fn calls() -> Vec<Call> {
    RECORDER.with_borrow(|recorder| recorder.calls.clone())
}

type Rows = crate::Vec<crate::Vec<u64>>;

const ROWS: usize = 200;
const COMMITS: usize = 9;
const LARGE_COMMIT: usize = 4;

/// It is large enough that these commits do not compact it, which would go by a rename.
fn create(path: &Path) -> ZoneFile<Rows> {
    let _ = fs::remove_file(path);
    ZoneFile::open_or_create(path, (0..ROWS).map(|_| 0..400_u64)).unwrap()
}

/// Every third commit touches enough pages for the next one to checkpoint.
fn commit(file: &mut ZoneFile<Rows>, number: usize) -> Result<(), Error> {
    file.transact(|z| {
        (0..if number % 3 == 1 { ROWS } else { 5 }).for_each(|row| z[row][number] += 1000);
        z.push(0..if number == LARGE_COMMIT { 33_000 } else { 80_u64 });
        Ok(())
    })
}

fn image_of(file: &ZoneFile<Rows>) -> Image {
    file.as_zone().to_bytes()
}

/// What the file holds, which each way of opening it must agree on.
#[allow(unsafe_code)]
fn reopened(path: &Path) -> Image {
    let image = image_of(&ZoneFile::open(path).unwrap());
    // SAFETY: nothing else writes to the file, which has just passed every check.
    assert_eq!(image_of(&unsafe { ZoneFile::map_unchecked(path) }.unwrap()), image);
    image
}

/// `durable` with some of `unsynced`: none, all, a choice of whole sectors in any order, or such with torn ones.
fn after_power_cut(
    durable: &[u8],
    unsynced: &[(usize, Vec<u8>)],
    way: usize,
    random: &mut fastrand::Rng,
) -> Vec<u8> {
    let mut sectors = Vec::new();
    for (offset, bytes) in unsynced {
        let (first, rest) = bytes.split_at(bytes.len().min(512 - offset % 512));
        sectors.push((*offset, first));
        sectors.extend((offset + first.len()..).step_by(512).zip(rest.chunks(512)));
    }
    match way {
        0 => sectors.clear(),
        1 => {}
        2 if !sectors.is_empty() => drop(sectors.remove(random.usize(..sectors.len()))),
        _ => {
            random.shuffle(&mut sectors);
            sectors.truncate(random.usize(..=sectors.len()));
        }
    }
    let mut file = durable.to_vec();
    for (offset, bytes) in sectors {
        let kept = if way == 3 && random.bool() { random.usize(..=bytes.len()) } else { bytes.len() };
        overwrite(&mut file, offset, &bytes[..kept]);
    }
    file
}

fn overwrite(file: &mut Vec<u8>, offset: usize, bytes: &[u8]) {
    file.resize(file.len().max(offset + bytes.len()), 0);
    file[offset..][..bytes.len()].copy_from_slice(bytes);
}

#[test]
fn a_power_cut_leaves_the_last_reported_commit_or_the_next() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("rows");
    let mut file = create(&path);
    let mut durable = fs::read(&path).unwrap();
    start_recording(None);
    // Each state, with the number of calls that had been made when it was reported.
    let mut states = std::vec![(0, image_of(&file))];
    for number in 0..COMMITS {
        let before = calls().len();
        commit(&mut file, number).unwrap();
        let syncs = calls()[before..].iter().filter(|call| matches!(call, Call::Sync)).count();
        assert_eq!(syncs, if number == LARGE_COMMIT { 2 } else { 1 });
        states.push((calls().len(), image_of(&file)));
    }
    drop(file);

    let (calls, mut unsynced, mut random) = (calls(), Vec::new(), fastrand::Rng::with_seed(1));
    let (mut old_seen, mut new_seen) = (0, 0);
    for (index, call) in calls.iter().enumerate() {
        match call {
            Call::Write(offset, bytes) => unsynced.push((*offset, bytes.clone())),
            Call::Sync => {
                unsynced.drain(..).for_each(|(offset, bytes)| overwrite(&mut durable, offset, &bytes))
            }
        }
        // A cut in the middle of a run of writes is a choice of the sectors of the whole run.
        let reported = states.iter().rposition(|state| state.0 <= index + 1).unwrap();
        if matches!(calls.get(index + 1), Some(Call::Write(..))) && states[reported].0 != index + 1 {
            continue;
        }
        for way in 0..6 {
            fs::write(&path, after_power_cut(&durable, &unsynced, way, &mut random)).unwrap();
            let found = reopened(&path);
            if found == states[reported].1 {
                old_seen += 1;
            } else {
                assert_eq!(found, states[reported + 1].1, "after call {index}, way {way}");
                new_seen += 1;
            }
            let mut file = ZoneFile::open(&path).unwrap();
            commit(&mut file, 0).unwrap();
            assert_eq!(image_of(&ZoneFile::open(&path).unwrap()), image_of(&file));
        }
    }
    assert!(old_seen > 50 && new_seen >= COMMITS, "{old_seen}, {new_seen}");
}

#[test]
fn a_failed_write_or_sync_changes_nothing_or_says_that_it_may_have() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("rows");
    let mut file = create(&path);
    let (mut unknown, mut refused) = (0, 0);
    for number in 0..=LARGE_COMMIT + 1 {
        let (stored, before) = (fs::read(&path).unwrap(), image_of(&file));
        start_recording(None);
        commit(&mut file, number).unwrap();
        let (count, after, copy) = (calls().len(), image_of(&file), folder.path().join("copy"));
        // The writes of a checkpoint are all alike.
        for failing in (0..count).filter(|&call| call < 2 || call % 100 == 0 || call + 7 > count) {
            fs::write(&copy, &stored).unwrap();
            let mut file = ZoneFile::<Rows>::open(&copy).unwrap();
            start_recording(Some(failing));
            match commit(&mut file, number).map_err(|error| error.kind()) {
                Ok(()) => assert_eq!(reopened(&copy), after),
                Err(ErrorKind::OutcomeUnknown) => {
                    assert!([&before, &after].contains(&&reopened(&copy)));
                    assert!(
                        commit(&mut file, number).unwrap_err().to_string().contains("open the file again")
                    );
                    unknown += 1;
                }
                Err(kind) => {
                    assert_eq!(kind, ErrorKind::Io(io::ErrorKind::StorageFull));
                    assert_eq!([image_of(&file), reopened(&copy)], [before.clone(), before.clone()]);
                    commit(&mut file, number).unwrap();
                    assert_eq!(reopened(&copy), after);
                    refused += 1;
                }
            }
        }
    }
    assert_eq!(unknown, LARGE_COMMIT + 3);
    assert!(refused > 2 * LARGE_COMMIT);
}
