//! `zonal store`, run as a user would.

use std::fs;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;
use zonal::{Empty, Link, Ref, Zone, zoned};
use zonal_store::{Error, Store};

type Authors = zonal::Vec<Ref<zonal::String>>;

#[zoned]
struct Book {
    title: zonal::String,
    author: Link<zonal::String>,
}

/// The output of the command, or its messages if it fails.
fn zonal(folder: &TempDir, line: &str) -> Result<String, String> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_zonal"));
    let output = command.arg("store").args(line.split(' ')).current_dir(folder).output().unwrap();
    let text = |bytes: Vec<u8>| String::from_utf8(bytes).unwrap();
    assert!(matches!(output.status.code(), Some(0..=2)), "{output:?}");
    if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
}

/// A folder with the store `library`.
fn library() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::open(folder.path().join("library")).unwrap();
    store.put("authors", &Zone::<Authors>::new(Empty)).unwrap();
    let author = store.edit::<Authors, _, Error>("authors", |z| Ok(z.export(z.add("Jane Austen"))?)).unwrap();
    for (key, title) in [("book/1", "Emma"), ("book/2", "Persuasion")] {
        store.put(key, &Zone::<Book>::new(NewBook { title, author })).unwrap();
    }
    store.put("notes", zonal_writ::writ!({"open": [9, 17]}).zone()).unwrap();
    folder
}

fn author_in(copy: &Path) -> String {
    let store = Store::open_checked(copy).unwrap();
    let book = store.get::<Book>("book/1").unwrap().unwrap();
    store.resolve::<Authors, _>(book.author).unwrap().to_string()
}

#[test]
fn it_lists_gets_and_checks_without_changing_the_file() {
    let folder = library();
    let before = fs::read(folder.path().join("library")).unwrap();
    for (line, output) in [
        ("list library", "authors\nbook/1\nbook/2\nnotes\n"),
        ("list library book/ -0", "book/1\0book/2\0"),
        ("get library book/2 /title --raw", "Persuasion\n"),
        ("get library notes", "{\"open\":[9,17]}\n"),
        ("check library", "4 zones whole\n"),
        ("copy library backup", "4 zones copied\n"),
    ] {
        assert_eq!(zonal(&folder, line).as_deref(), Ok(output), "{line}");
    }
    assert_eq!(author_in(&folder.path().join("backup")), "Jane Austen");
    assert!(fs::read(folder.path().join("library")).unwrap() == before);
}

#[test]
fn a_mistake_is_named_and_makes_no_file() {
    let folder = library();
    fs::write(folder.path().join("empty"), "").unwrap();
    fs::write(folder.path().join("text"), "some text").unwrap();
    for (line, message) in [
        ("list absent", "absent: No such file"),
        ("copy absent new", "absent: No such file"),
        ("check empty", "empty: the file is empty"),
        ("copy library text", "text: not a zonal store"),
        ("copy library library", "has zones"),
        ("get library book/3", "no zone \"book/3\""),
        ("get library book/1 /pages", "zone \"book/1\""),
        ("list postgress://ada:hunter2@127.0.0.1/books", "postgres"),
        ("postgres://ada:hunter2@127.0.0.1/books", "unrecognized subcommand"),
    ] {
        let error = zonal(&folder, line).unwrap_err();
        assert!(error.contains(message) && !error.contains("hunter2"), "{line}: {error}");
    }
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 3);
    assert_eq!(fs::read(folder.path().join("text")).unwrap(), b"some text");
}

#[test]
fn from_a_damaged_store_it_copies_what_is_whole_and_names_the_rest() {
    let folder = library();
    let mut bytes = fs::read(folder.path().join("library")).unwrap();
    while let Some(at) = bytes.windows(10).position(|bytes| bytes == b"Persuasion") {
        bytes[at] ^= 1;
    }
    fs::write(folder.path().join("library"), bytes).unwrap();
    for (line, summary) in [("check library", "3 zones whole"), ("copy library rescued", "3 zones copied")] {
        let error = zonal(&folder, line).unwrap_err();
        assert!(
            error.contains("zone \"book/2\": the image is damaged") && error.contains(summary),
            "{error}"
        );
    }
    assert_eq!(zonal(&folder, "list rescued").unwrap(), "authors\nbook/1\nnotes\n");
    assert_eq!(author_in(&folder.path().join("rescued")), "Jane Austen");
}

#[cfg(feature = "postgres")]
#[test]
#[ignore = "it needs a server"]
fn it_copies_to_postgresql_and_back() {
    let (folder, url) = (library(), std::env::var("ZONAL_TEST_POSTGRES").unwrap());
    for line in [format!("list {url}"), format!("check {url}"), format!("copy {url} back")] {
        assert!(zonal(&folder, &line).unwrap_err().contains("the database has no zonal store"));
    }
    assert_eq!(zonal(&folder, &format!("copy library {url}")).unwrap(), "4 zones copied\n");
    assert_eq!(zonal(&folder, &format!("get {url} book/1 /title")).unwrap(), "\"Emma\"\n");
    assert_eq!(zonal(&folder, &format!("check {url}")).unwrap(), "4 zones whole\n");
    assert_eq!(zonal(&folder, &format!("copy {url} back")).unwrap(), "4 zones copied\n");
    assert_eq!(author_in(&folder.path().join("back")), "Jane Austen");
}
