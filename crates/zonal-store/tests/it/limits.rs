//! Enormous input is refused with an error, by a process that has little memory and processor time.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;
use std::process::Command;
use std::{env, iter, thread};

use rapidhash::v3::rapidhash_v3;
use zonal::image::{Header, read_file, seal};
use zonal::reflect::Reflection;
use zonal::schema::{Field, Scalar, Schema, Shape, Type};
use zonal::{ErrorKind, Zone};
use zonal_store::Store;

use crate::new_file_store;

type Numbers = zonal::Vec<u32>;

const TERABYTE: u64 = 1 << 40;

/// Runs the calling test again in a process with 256 MiB and 20 s of processor time, and there calls `test`.
fn under_a_cap(test: fn()) {
    if env::var_os("ZONAL_IS_CAPPED").is_some() {
        return test();
    }
    let mut shell = Command::new("sh");
    shell.args(["-c", r#"ulimit -d 262144 && ulimit -t 20 && exec "$0" --exact "$1" --nocapture"#]);
    shell.arg(env::current_exe().unwrap()).arg(thread::current().name().unwrap());
    let run = shell.env("ZONAL_IS_CAPPED", "1").output().unwrap();
    let [output, errors] = [&run.stdout, &run.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(run.status.success() && output.contains(" 1 passed"), "{}\n{output}{errors}", run.status);
}

/// A sparse file, which takes no room on the disk.
fn write_padded(path: &Path, start: &[u8], len: u64) {
    fs::write(path, start).unwrap();
    File::options().write(true).open(path).unwrap().set_len(len).unwrap();
}

fn image_that_claims(len: u64) -> Vec<u8> {
    let mut image = Zone::<Numbers>::new([1, 2]).to_bytes().to_vec();
    let mut header = Header::read(&image).unwrap();
    header.len = len;
    header.write(&mut image);
    image
}

#[test]
fn an_enormous_file_is_not_read() {
    under_a_cap(|| {
        let file = tempfile::NamedTempFile::new().unwrap();
        for (start, kind) in [
            (Vec::new(), ErrorKind::NotAnImage),
            (image_that_claims(128), ErrorKind::Extended),
            (image_that_claims(u64::MAX), ErrorKind::Truncated),
            (image_that_claims(TERABYTE), ErrorKind::Place(zonal::PlaceError::OutOfMemory)),
        ] {
            write_padded(file.path(), &start, TERABYTE);
            let path = file.path();
            let errors = [
                Zone::<Numbers>::open(path).err(),
                Zone::<Numbers>::migrate(path).err(),
                read_file(path).err(),
            ];
            assert_eq!(errors.map(|error| error.unwrap().kind()), [kind; 3]);
        }
    });
}

#[test]
fn an_endless_stream_ends_in_an_error() {
    under_a_cap(|| {
        let kind = |start: &[u8]| Zone::<Numbers>::read_from(start.chain(io::repeat(0))).unwrap_err().kind();
        assert_eq!(kind(&[]), ErrorKind::NotAnImage);
        assert_eq!(kind(&image_that_claims(TERABYTE)), ErrorKind::Io(io::ErrorKind::OutOfMemory));
    });
}

/// An image of the types, whose body is eight zeros.
fn image_of(types: impl Iterator<Item = Type>) -> Vec<u8> {
    let mut schema = Schema::of::<Numbers>();
    schema.types = types.collect();
    let mut bytes = Vec::new();
    schema.encode(&mut bytes);
    image_with(&bytes)
}

fn image_with(schema: &[u8]) -> Vec<u8> {
    let mut header = Header::read(&image_that_claims(0)).unwrap();
    let mut image = [&[0; Header::SIZE], schema, &[0; 8]].concat();
    (header.len, header.schema_len) = (image.len() as u64, schema.len() as u32);
    header.write(&mut image);
    seal(&mut image);
    image
}

/// The message of each reader, which must be of a length that a person could read.
#[track_caller]
fn refusals(image: &[u8]) -> [String; 3] {
    let errors = [
        Zone::<Numbers>::from_bytes(image).err(),
        Zone::<Numbers>::migrate_bytes(image).err(),
        Reflection::new(image).err(),
    ];
    let messages = errors.map(|error| error.expect("it was accepted").to_string());
    assert!(messages.iter().all(|message| message.len() < 2000));
    messages
}

fn word(shape: Shape) -> Type {
    Type { size: 8, shape }
}

#[test]
fn a_schema_past_a_limit_is_refused() {
    under_a_cap(|| {
        let unit = Type { size: 0, shape: Shape::Scalar(Scalar::Unit) };
        let named =
            |len: usize| iter::once(word(Shape::Struct { name: "x".repeat(len), fields: Vec::new() }));
        for (image, cause) in [
            (image_with(&vec![0; 16 << 20]), "is larger than 4 MiB"),
            (image_of(iter::repeat_n(unit.clone(), 65_537)), "has more than 65,536 types"),
            (image_of(named(1025)), "has a name of more than 1,024 bytes"),
        ] {
            let expected = format!("the image is malformed: its schema {cause}");
            assert_eq!(refusals(&image), [&*expected; 3]);
        }
        Reflection::new(&image_of(named(1024).chain(iter::repeat_n(unit, 65_535)))).unwrap();
    });
}

#[test]
fn the_deepest_and_widest_schemas_within_the_limits_fit() {
    under_a_cap(|| {
        let number = || word(Shape::Scalar(Scalar::U64));
        refusals(&image_of((1..65_536).map(|next| word(Shape::Vec(next))).chain([number()])));
        refusals(&image_of(iter::once(word(Shape::Vec(0)))));

        let fields = vec![Field { name: String::new(), offset: 0, ty: 2 }; Schema::MAX_BYTES / 3 - 20];
        let wide = word(Shape::Struct { name: "Wide".into(), fields });
        refusals(&image_of([word(Shape::Vec(1)), wide, number()].into_iter()));
    });
}

#[test]
fn an_enormous_file_is_no_store() {
    under_a_cap(|| {
        let (home, store) = new_file_store();
        store.put("a", &Zone::<u8>::new(1)).unwrap();
        drop(store);
        let path = home.path();
        let whole = fs::read(&path).unwrap();

        write_padded(&path, &[], TERABYTE);
        assert_eq!(Store::open(&path).unwrap_err().kind(), zonal_store::ErrorKind::NotAStore);

        // A crash while the file grows leaves zeros at its end too, so these may be accepted.
        write_padded(&path, &whole, TERABYTE);
        match Store::open(&path).and_then(|store| store.get::<u8>("a")) {
            Ok(zone) => assert_eq!(*zone.unwrap(), 1),
            Err(error) => assert_eq!(error.kind(), zonal_store::ErrorKind::Damaged, "{error}"),
        }
    });
}

/// The record's checksum is forged too, so that only its counts are wrong.
#[test]
fn a_record_gets_no_memory_for_objects_that_it_only_claims() {
    const TABLE: redb::TableDefinition<'_, &[u8], &[u8]> = redb::TableDefinition::new("zonal-store 2");
    under_a_cap(|| {
        for count_at in [32, 36] {
            let (home, store) = new_file_store();
            store.put("a", &Zone::<u8>::new(1)).unwrap();
            drop(store);
            let mode = redb::ConcurrencyMode::MultiWriter;
            let database = redb::Builder::new().set_concurrency_mode(mode).open(home.path()).unwrap();
            let forgery = database.begin_write().unwrap();
            let mut table = forgery.open_table(TABLE).unwrap();
            let mut value = table.remove(&b"za"[..]).unwrap().unwrap().value().to_vec();
            value[count_at..][..4].fill(0xff);
            let checks = rapidhash_v3(b"za") ^ rapidhash_v3(&value[8..]) << 32;
            value[..8].copy_from_slice(&checks.to_le_bytes());
            table.insert(&b"za"[..], &*value).unwrap();
            drop(table);
            forgery.commit().unwrap();
            drop(database);

            let store = home.open();
            let viewed = store.read().unwrap().view::<u8>("a", &mut zonal::Image::new()).unwrap_err();
            for error in [viewed, store.get::<u8>("a").unwrap_err()] {
                assert_eq!(error.kind(), zonal_store::ErrorKind::Zone(ErrorKind::Malformed), "{error}");
            }
        }
    });
}

#[test]
#[ignore = "it needs 7 GB of memory"]
fn a_zone_past_3_gib_is_refused() {
    let (_home, store) = new_file_store();
    let mut changes = store.write().unwrap();
    let zone = Zone::<zonal::Vec<u8>>::new(&vec![0; 3 << 30][..]);
    assert_eq!(changes.put("large", &zone).unwrap_err().kind(), zonal_store::ErrorKind::TooLarge);
    changes.put("small", &Zone::<u8>::new(1)).unwrap();
    changes.commit().unwrap();
}
