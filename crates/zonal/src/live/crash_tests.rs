//! Records every write and sync of a run of commits. One test fails each in turn. The other builds the files that a
//! power cut after each could leave, with the sectors since the last sync lost, reordered or torn.

use core::cell::{Cell, RefCell};
use core::ops::Range;
use std::fs::{self, File};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::Path;
use std::string::ToString;
use std::vec::Vec;

use super::format::{Head, Mark, SCHEMA_START};
use crate::{Empty, Error, ErrorKind, Image, Ref, Zone, ZoneFile, ZoneId, zoned};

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

/// Records a call, and returns whether it is the one to fail.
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

/// Every third commit touches enough pages for the next one to checkpoint. Each patches the commit before it.
fn commit(file: &mut ZoneFile<Rows>, number: usize) -> Result<(), Error> {
    file.transact(|z| {
        (0..if number % 3 == 1 { ROWS } else { 5 }).for_each(|row| z[row][number] += 1000);
        let last = z.len() - 1;
        z[last][0] += 1;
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

/// `durable` with some of `unsynced`: none, all, all but one sector, all but the marks, or a choice of sectors in any
/// order, which may be torn.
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
        4 => sectors.retain(|sector| sector.0 >= SCHEMA_START),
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
    cut_power_during(0..COMMITS, 0);
}

#[test]
fn a_second_power_cut_loses_no_commit_whose_mark_the_first_one_lost() {
    (1..=2).for_each(|lost_marks| cut_power_during(1..3, lost_marks));
}

/// The file starts with `lost_marks` commits that no mark tells of.
fn cut_power_during(commits: Range<usize>, lost_marks: usize) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("rows");
    let mut file = create(&path);
    let first_marks = fs::read(&path).unwrap()[..SCHEMA_START].to_vec();
    (0..lost_marks).for_each(|_| commit(&mut file, 0).unwrap());
    let mut durable = fs::read(&path).unwrap();
    overwrite(&mut durable, 0, &first_marks);
    fs::write(&path, &durable).unwrap();
    start_recording(None);
    // Each state, with the number of calls that had been made when it was reported.
    let mut states = std::vec![(0, image_of(&file))];
    for number in commits.clone() {
        let before = calls().len();
        commit(&mut file, number).unwrap();
        let syncs = calls()[before..].iter().filter(|call| matches!(call, Call::Sync)).count();
        assert!(lost_marks != 0 || syncs == if number == LARGE_COMMIT { 2 } else { 1 });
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
    assert!(old_seen > 5 * commits.len() && new_seen >= commits.len(), "{old_seen}, {new_seen}");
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

std::thread_local! {
    /// Which call of [`Guarded::check`] from now on fails, counted from 1.
    static FAILING_CHECK: Cell<u32> = const { Cell::new(0) };
}

#[zoned(validate = Self::check)]
struct Guarded {
    numbers: crate::Vec<Ref<u32>>,
}

impl Guarded {
    fn check(&self) -> Result<(), &'static str> {
        let fails = FAILING_CHECK.replace(FAILING_CHECK.get().saturating_sub(1)) == 1;
        if fails { Err("it fails this once") } else { Ok(()) }
    }
}

#[test]
fn a_handle_that_cannot_read_its_own_commit_does_not_write_over_it() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("numbers");
    let mut zone = Zone::<Guarded>::new(NewGuarded { numbers: Empty });
    zone.set_id(ZoneId::new(1).unwrap());
    zone.save(&path).unwrap();
    let mut file = ZoneFile::<Guarded>::open(&path).unwrap();
    let mut export = || {
        file.transact(|z| {
            let number = z.add(42_u32);
            z.numbers_mut().push(number);
            Ok::<_, Error>(z.export(number).unwrap())
        })
    };
    // The first call is the commit's, and the second is for reading the converted file.
    FAILING_CHECK.set(2);
    assert_eq!(export().unwrap_err().kind(), ErrorKind::OutcomeUnknown);
    assert_eq!(ZoneFile::<Guarded>::open(&path).unwrap().numbers.len(), 1);
    assert!(export().unwrap_err().to_string().contains("open the file again"));
}

#[test]
fn a_new_file_tells_whether_its_name_is_durable_and_takes_commits_either_way() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("rows");
    let sequence = || {
        let file = File::open(&path).unwrap();
        Mark::read(&file, Head::read(&file).unwrap().salt).unwrap().sequence
    };
    let mut file = create(&path);
    assert_eq!(sequence(), 1);
    file.compact().unwrap();
    assert_eq!(sequence(), 1);
    file.as_zone().save_live(&path).unwrap();
    assert_eq!(sequence(), 1);

    // This is what a writer leaves that is killed just after its rename.
    crate::image::replace_file(&path, |new| super::write_new(file.as_zone(), None, new)).unwrap();
    assert_eq!(sequence(), 0);
    commit(&mut file, 0).unwrap();
    assert_eq!((sequence(), reopened(&path)), (1, image_of(&file)));
}
