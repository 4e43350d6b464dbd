//! Several writers of one file lose no update.

use std::path::{Path, PathBuf};
use std::{fs, io, thread};

use tempfile::TempDir;
use zonal::image::Update;
use zonal::{Error, ErrorKind, Zone};

type Count = Zone<u64>;

fn file_of(count: u64) -> (TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("count");
    Count::new(count).save(&path).unwrap();
    (folder, path)
}

fn count_in(path: &Path) -> u64 {
    *Count::open(path).unwrap()
}

fn increment(path: &Path) -> Result<(), Error> {
    Count::update(path, |count| {
        let next = *count.as_value() + 1;
        count.set(next);
        Ok(())
    })
}

#[test]
#[allow(unsafe_code)]
fn saving_over_a_replaced_file_is_a_conflict_however_it_was_opened() {
    let (_folder, path) = file_of(0);
    let opened = Count::open(&path).unwrap();
    let mut compacted = Count::open(&path).unwrap();
    compacted.edit(|count| count.set(9));
    compacted.compact();
    // SAFETY: the file is a whole image, and is only ever replaced.
    let (mapped, unchecked) = unsafe { (Count::map(&path).unwrap(), Count::map_unchecked(&path).unwrap()) };
    let zones = [opened.clone(), opened, compacted, mapped, unchecked, Count::migrate(&path).unwrap()];
    // Whether a file gets its predecessor's inode depends on how many came between.
    for count in 1..5 {
        increment(&path).unwrap();
        for zone in &zones {
            assert_eq!(zone.save(&path).unwrap_err().kind(), ErrorKind::Conflict);
        }
        assert_eq!(count_in(&path), count);
    }
}

#[test]
fn a_converted_zone_knows_its_file_too() {
    let (_folder, path) = file_of(0);
    Zone::<u8>::new(1).save(&path).unwrap();
    let (first, second) = (Count::migrate(&path).unwrap(), Count::migrate(&path).unwrap());
    first.save(&path).unwrap();
    assert_eq!(second.save(&path).unwrap_err().kind(), ErrorKind::Conflict);
}

#[cfg(unix)]
#[test]
fn a_conflict_is_found_under_every_spelling_of_the_path() {
    let (folder, path) = file_of(0);
    let folder = folder.path();
    fs::create_dir(folder.join("below")).unwrap();
    std::os::unix::fs::symlink("count", folder.join("link")).unwrap();
    std::os::unix::fs::symlink(folder, folder.join("here")).unwrap();
    let up: PathBuf = std::env::current_dir().unwrap().iter().skip(1).map(|_| "..").collect();
    let mut spellings =
        ["count", "./count", "below/../count", "link", "here/link"].map(|end| folder.join(end));
    spellings[1] = up.join(path.strip_prefix("/").unwrap());
    for opened_as in &spellings {
        let zone = Count::open(opened_as).unwrap();
        increment(&path).unwrap();
        for saved_as in &spellings {
            assert_eq!(zone.save(saved_as).unwrap_err().kind(), ErrorKind::Conflict);
        }
    }
}

#[test]
fn a_zone_saves_again_and_again_while_it_is_the_only_writer() {
    let (folder, path) = file_of(0);
    let mut zone = Count::open(&path).unwrap();
    let early_clone = zone.clone();
    for count in 1..5 {
        zone.edit(|z| z.set(count));
        zone.save(&path).unwrap();
        zone.save(folder.path().join("copy")).unwrap();
        Count::new(99).save(folder.path().join("copy")).unwrap();
    }
    assert_eq!(early_clone.save(&path).unwrap_err().kind(), ErrorKind::Conflict);
    fs::remove_file(&path).unwrap();
    zone.edit(|z| z.set(5));
    zone.save(&path).unwrap();
    zone.save(&path).unwrap();
    increment(&path).unwrap();
    assert_eq!(zone.save(&path).unwrap_err().kind(), ErrorKind::Conflict);
    zone.overwrite(&path).unwrap();
    zone.save(&path).unwrap();
    assert_eq!(count_in(&path), 5);
}

#[test]
fn writing_into_the_file_is_a_conflict_and_touching_it_is_not() {
    let (_folder, path) = file_of(0);
    let zone = Count::open(&path).unwrap();
    let file = fs::File::options().write(true).open(&path).unwrap();
    if file.metadata().unwrap().created().is_ok() {
        file.set_modified(std::time::UNIX_EPOCH).unwrap();
    }
    zone.save(&path).unwrap();
    for bytes in [&Count::new(1).to_bytes()[..], b"text", b""] {
        fs::write(&path, bytes).unwrap();
        assert_eq!(zone.save(&path).unwrap_err().kind(), ErrorKind::Conflict);
    }
}

#[test]
fn writers_at_the_same_time_lose_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("count");
    let by_saving = || {
        let mut zone = Count::open(&path)?;
        let next = *zone + 1;
        zone.edit(|count| count.set(next));
        zone.save(&path)
    };
    let work = || {
        let created = Count::new(0).save_if_absent(&path).unwrap();
        for _ in 0..10 {
            increment(&path).unwrap();
            while let Err(error) = by_saving() {
                assert_eq!(error.kind(), ErrorKind::Conflict);
            }
        }
        u32::from(created)
    };
    let created = thread::scope(|scope| [(); 4].map(|()| scope.spawn(work)).map(|done| done.join().unwrap()));
    assert_eq!((created.iter().sum::<u32>(), count_in(&path)), (1, 80));
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
fn an_update_that_fails_changes_nothing_and_ends_its_turn() {
    let (_folder, path) = file_of(1);
    let failed = Count::update(&path, |count| {
        count.set(2);
        Err::<(), _>(io::Error::other("no"))
    });
    assert_eq!(failed.unwrap_err().to_string(), "no");
    let panicked = std::panic::catch_unwind(|| {
        Count::update::<(), Error>(&path, |count| {
            count.set(3);
            panic!("no")
        })
    });
    assert!(panicked.is_err());
    increment(&path).unwrap();
    assert_eq!(count_in(&path), 2);
    let missing = increment(&path.with_file_name("none")).unwrap_err();
    assert_eq!(missing.kind(), ErrorKind::Io(io::ErrorKind::NotFound));
}

#[test]
fn within_its_turn_a_thread_can_read_the_file_and_write_others_but_not_wait_for_itself() {
    let (folder, path) = file_of(1);
    let update = Update::begin(&path).unwrap();
    for error in [increment(&path), Count::new(5).save(&path), Count::new(5).overwrite(&path)] {
        assert_eq!(error.unwrap_err().kind(), ErrorKind::Io(io::ErrorKind::Deadlock));
    }
    Count::open(&path).unwrap().save(folder.path().join("copy")).unwrap();
    increment(&folder.path().join("copy")).unwrap();
    update.save(&Count::new(7)).unwrap();
    assert_eq!((count_in(&path), count_in(&folder.path().join("copy"))), (7, 2));
}

#[test]
fn a_file_with_another_name_is_not_replaced() {
    let (folder, path) = file_of(1);
    let other = folder.path().join("other");
    fs::hard_link(&path, &other).unwrap();
    for error in [Count::new(2).save(&path), Count::new(2).overwrite(&path), increment(&other)] {
        assert!(error.unwrap_err().to_string().contains("2 hard links"));
    }
    assert_eq!((count_in(&path), count_in(&other)), (1, 1));
}

#[cfg(unix)]
#[test]
fn a_name_may_be_as_long_as_the_system_allows() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("n".repeat(255));
    Count::new(1).save(&path).unwrap();
    increment(&path).unwrap();
    assert_eq!(count_in(&path), 2);
}
