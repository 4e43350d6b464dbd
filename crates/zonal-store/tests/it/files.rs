//! The store's file: what is refused, what is left alone, and what compaction removes.

use std::fs;

use zonal::Zone;
use zonal_store::{Error, ErrorKind, Store};

use crate::{add, new_file_store};

#[test]
fn another_kind_of_file_is_refused_and_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("file");
    for content in [&b"x"[..], &b"name,size\n".repeat(1000), &Zone::<u8>::new(1).to_bytes()] {
        fs::write(&path, content).unwrap();
        let error = Store::open(&path).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::NotAStore, "{error}");
        assert!(error.to_string().starts_with(path.to_str().unwrap()));
        assert_eq!(fs::read(&path).unwrap(), content);
    }
    let absent = Store::open(folder.path().join("no/such/folder")).unwrap_err();
    assert_eq!(absent.kind(), ErrorKind::Io(std::io::ErrorKind::NotFound));
    assert!(matches!(Store::open(folder.path()).unwrap_err().kind(), ErrorKind::Io(_)));
}

#[test]
fn another_programs_database_is_refused_and_left_alone() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let database = redb::Database::create(file.path()).unwrap();
    let transaction = database.begin_write().unwrap();
    transaction.open_table(redb::TableDefinition::<u8, u8>::new("theirs")).unwrap();
    transaction.commit().unwrap();
    let not_closed = fs::read(file.path()).unwrap();
    drop(database);
    for content in [fs::read(file.path()).unwrap(), not_closed] {
        fs::write(file.path(), &content).unwrap();
        for error in [Store::open(file.path()).err(), Store::open_checked(file.path()).err()] {
            assert_eq!(error.unwrap().kind(), ErrorKind::NotAStore);
        }
        assert!(fs::read(file.path()).unwrap() == content);
    }
}

#[test]
fn an_empty_file_becomes_a_store_unless_it_is_checked() {
    let file = tempfile::NamedTempFile::new().unwrap();
    assert_eq!(Store::open_checked(file.path()).unwrap_err().kind(), ErrorKind::Damaged);
    assert_eq!(fs::read(file.path()).unwrap(), []);
    Store::open(file.path()).unwrap().put("a", &Zone::<u8>::new(1)).unwrap();
    assert_eq!(*Store::open(file.path()).unwrap().get::<u8>("a").unwrap().unwrap(), 1);
}

#[test]
fn reading_changes_nothing() {
    let (home, store) = new_file_store();
    store.put("a", &Zone::<u8>::new(1)).unwrap();
    drop(store);
    let state = || (fs::read(home.path()).unwrap(), fs::metadata(home.path()).unwrap().modified().unwrap());
    let before = state();
    for store in
        [Store::open(home.path()), Store::open_checked(home.path()), Store::open_damaged(home.path())]
    {
        assert_eq!(*store.unwrap().get::<u8>("a").unwrap().unwrap(), 1);
    }
    assert!(state() == before);
}

/// Runs the calling test again as a user who may read `path` and not write it, and there calls `test`.
#[cfg(unix)]
fn as_a_mere_reader(prepare: fn(&std::path::Path), test: fn(&std::path::Path)) {
    use std::os::unix::fs::{MetadataExt, PermissionsExt};
    use std::os::unix::process::CommandExt;

    if let Some(path) = std::env::var_os("ZONAL_TEST_READ_ONLY") {
        return test(path.as_ref());
    }
    let folder = tempfile::tempdir().unwrap();
    let [path, program] = ["store", "program"].map(|name| folder.path().join(name));
    prepare(&path);
    fs::set_permissions(&path, fs::Permissions::from_mode(0o444)).unwrap();
    if fs::metadata(&path).unwrap().uid() != 0 {
        return test(&path);
    }
    // Root may write to any file. Another user may not be able to reach the program where it lies. `cp` copies it,
    // since a child of another test could inherit a descriptor that writes to it, and keep it from being run.
    fs::set_permissions(folder.path(), fs::Permissions::from_mode(0o755)).unwrap();
    let mut copy = std::process::Command::new("cp");
    assert!(copy.arg(std::env::current_exe().unwrap()).arg(&program).status().unwrap().success());
    let mut command = std::process::Command::new(program);
    command.args(["--exact", std::thread::current().name().unwrap()]).current_dir(folder.path());
    let output = command.uid(65_534).env("ZONAL_TEST_READ_ONLY", path).output().unwrap().stdout;
    let output = String::from_utf8_lossy(&output);
    assert!(output.contains(" 1 passed"), "{output}");
}

#[cfg(unix)]
#[test]
fn a_file_that_may_not_be_written_is_read() {
    as_a_mere_reader(
        |path| _ = Store::open(path).unwrap().put("a", &Zone::<u8>::new(1)).unwrap(),
        |path| {
            let store = Store::open_checked(path).unwrap();
            assert_eq!(
                store.delete("a").unwrap_err().kind(),
                ErrorKind::Io(std::io::ErrorKind::PermissionDenied)
            );
            assert_eq!(*store.get::<u8>("a").unwrap().unwrap(), 1);
        },
    );
}

#[cfg(unix)]
#[test]
fn recovery_that_is_not_permitted_is_named() {
    as_a_mere_reader(
        |path| {
            let (home, store) = new_file_store();
            store.put("a", &Zone::<u8>::new(1)).unwrap();
            fs::copy(home.path(), path).unwrap();
        },
        |path| {
            let error = Store::open(path).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::NeedsRecovery);
            assert!(error.to_string().contains("needs permission to write"), "{error}");
        },
    );
}

/// Redb asks for leave before it goes through a whole file, and here it is not given.
#[test]
fn recovery_does_not_go_through_the_file() {
    let (home, mut store) = new_file_store();
    let copy = tempfile::NamedTempFile::new().unwrap();
    let recovers_at_once = || {
        fs::copy(home.path(), copy.path()).unwrap();
        redb::Builder::new().set_repair_callback(|repair| repair.abort()).open(copy.path()).is_ok()
    };
    store.put("a", &Zone::<i64>::new(1)).unwrap();
    assert!(recovers_at_once());
    let panics = || store.edit::<i64, (), Error>("a", |_| std::panic::resume_unwind(Box::new(())));
    assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(panics)).is_err());
    store.transact(|changes| add(changes, "a", 1)).unwrap();
    assert!(recovers_at_once());
    store.compact().unwrap();
    assert!(recovers_at_once());
}

#[test]
fn a_thread_does_not_wait_for_itself_through_a_second_store() {
    let (home, store) = new_file_store();
    let _changes = store.write().unwrap();
    let other_name = home.path().with_extension("link");
    fs::hard_link(home.path(), &other_name).unwrap();
    for mut second in [home.open(), Store::open(other_name).unwrap()] {
        assert_eq!(second.delete("a").unwrap_err().kind(), ErrorKind::NestedWrite);
        assert_eq!(second.compact().unwrap_err().kind(), ErrorKind::NestedWrite);
    }
}

#[zonal::zoned]
struct Note {
    secret_field: u8,
}

#[test]
fn compaction_leaves_nothing_that_was_deleted_or_replaced() {
    let (home, mut store) = new_file_store();
    let text =
        |word: &str, number: usize| Zone::<zonal::String>::new(word.repeat(1 + number % 50 * number % 900));
    let keys = |word: &str| (0..300).map(|number| format!("{number:03} {word}")).collect::<Vec<_>>();
    store.put("note", &Zone::<Note>::new(NewNote { secret_field: 1 })).unwrap();
    let mut changes = store.write().unwrap();
    for (number, key) in [keys("secret"), keys("replaced"), keys("edited")].concat().iter().enumerate() {
        changes.put(key, &text("secret", number)).unwrap();
    }
    changes.commit().unwrap();
    let mut changes = store.write().unwrap();
    assert!(keys("secret").iter().all(|key| changes.delete(key).unwrap()) && changes.delete("note").unwrap());
    keys("replaced").iter().for_each(|key| _ = changes.put(key, &text("public", 1)).unwrap());
    for key in keys("edited") {
        changes.edit::<zonal::String, _, Error>(&key, |text| Ok(text.try_set("public")?)).unwrap();
    }
    changes.commit().unwrap();
    let has_secret = || fs::read(home.path()).unwrap().windows(6).any(|bytes| bytes == b"secret");
    assert!(has_secret());
    store.compact().unwrap();
    assert!(!has_secret());
    assert!(fs::metadata(home.path()).unwrap().len() < 256 << 10);
    assert_eq!(store.read().unwrap().check().unwrap().whole, 600);
    assert_eq!(fs::read_dir(home.path().parent().unwrap()).unwrap().count(), 1);
}

#[test]
fn other_openings_follow_a_compaction_and_their_snapshots_stay() {
    let (home, mut store) = new_file_store();
    let (reader, writer) = (home.open(), home.open());
    writer.put("a", &Zone::<i64>::new(1)).unwrap();
    let snapshot = reader.read().unwrap();
    let closes_late = home.open();
    closes_late.put("b", &Zone::<i64>::new(0)).unwrap();
    store.compact().unwrap();
    drop(closes_late);
    writer.transact(|changes| add(changes, "a", 1)).unwrap();
    assert_eq!([&reader, &store, &home.open()].map(|store| *store.get::<i64>("a").unwrap().unwrap()), [2; 3]);
    assert_eq!(*snapshot.get::<i64>("a").unwrap().unwrap(), 1);
}
