//! Reading parts of a file by position.

use std::fs::{self, File};
use std::io::{Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use zonal::image::{Header, seal};
use zonal::reflect::{Kind, Outline, Part, Reader, Reflection, Value};
use zonal::{
    BTreeMap, BTreeSet, Boxed, Digest, Empty, Error, ErrorKind, HashMap, Image, Key, Mix, Query, Ref, Region,
    Root, Zone, ZoneFile, zoned,
};

use crate::images::{Everything, everything};
use crate::types::{Colour, Index, Package};

type Texts = zonal::Vec<zonal::String>;

fn root_of<T: Root<Discipline: Region>>(zone: &Zone<T>) -> Part {
    Reader::from_image(zone.to_bytes()).unwrap().root()
}

fn new_path() -> (tempfile::TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("parts.zone");
    (folder, path)
}

fn write_at(path: &Path, offset: usize, bytes: &[u8]) {
    let mut file = File::options().write(true).open(path).unwrap();
    file.seek(SeekFrom::Start(offset as u64)).unwrap();
    file.write_all(bytes).unwrap();
}

/// 400 texts that fill ten chunks.
fn texts(letter: &str) -> Zone<Texts> {
    Zone::new((0..400).map(|index| format!("{index} {}", letter.repeat(400))))
}

fn text_at(root: &Part, index: usize) -> Result<String, Error> {
    match root.get(&index.to_string())?.unwrap().outline()? {
        Outline::Text(text) => Ok(text),
        other => panic!("{other:?}"),
    }
}

/// Compares a part with what reflection says of the same value, down to a depth. Its copy must say the same.
fn assert_agrees(part: &Part, value: Value<'_>, depth: usize) {
    let (outline, copy) = (part.outline().unwrap(), part.to_image().unwrap());
    Reflection::new(&copy).unwrap();
    assert_eq!(Reader::from_image(copy).unwrap().root().outline().unwrap(), outline);
    match (value.unwrapped().kind(), &outline) {
        (Kind::Text(text) | Kind::Variant { name: text, content: None }, Outline::Text(read)) => {
            assert_eq!(text, read)
        }
        (Kind::Char(letter), Outline::Text(read)) => assert_eq!(letter.to_string(), *read),
        (Kind::Unit | Kind::Option(None), Outline::Null) | (Kind::Variant { .. }, Outline::Map(1)) => {}
        (Kind::Sequence(elements), &Outline::List(len)) => assert_eq!(elements.len(), len),
        (Kind::Struct(fields), &(Outline::List(len) | Outline::Map(len))) => assert_eq!(fields.len(), len),
        (Kind::Map(entries) | Kind::Set(entries), &(Outline::List(len) | Outline::Map(len))) => {
            assert_eq!(entries.count(), len);
        }
        (kind, outline) => assert_eq!(format!("{kind:?}"), format!("{outline:?}")),
    }
    for (index, child) in part.children().unwrap().enumerate().filter(|_| depth != 0) {
        let (name, child) = child.unwrap();
        let step = name.unwrap_or_else(|| index.to_string());
        assert_eq!(part.get(&step).unwrap().unwrap().offset(), child.offset());
        assert_agrees(&child, value.get(&step).unwrap(), depth - 1);
    }
    assert!(part.get("no such part").unwrap().is_none());
}

#[test]
fn every_part_reads_and_copies_as_reflection_sees_it() {
    let image = everything().to_bytes();
    let (reader, reflection) = (Reader::from_image(image.clone()).unwrap(), Reflection::new(&image).unwrap());
    assert_agrees(&reader.root(), reflection.root(), 6);
    assert_eq!(reader.root().to_zone::<Everything>().unwrap(), everything());

    let (number, label) = reflection.exports().next().unwrap();
    assert_eq!(reader.export_numbers().map(Result::unwrap).collect::<Vec<_>>(), [number]);
    assert_agrees(&reader.export(number).unwrap().unwrap(), label, 1);
    assert!(reader.export(number + 1).unwrap().is_none());

    // A part has the very schema of its Rust type, so it opens without migration.
    let part = |pointer: &str| reader.root().pointer(pointer).unwrap().unwrap();
    let package = Zone::<Package>::from_image(part("/packages/0").unwrapped().unwrap().to_image().unwrap());
    assert_eq!(package.unwrap().name, "libc6");
    assert!(Zone::<Index>::from_image(part("/child").unwrapped().unwrap().to_image().unwrap()).is_ok());
    assert_eq!(*part("/counts/3").unwrapped().unwrap().to_zone::<zonal::String>().unwrap(), "tail");
    let ids = ["/packages/0", "/packages/1", "/label", "/flag"].map(|at| part(at).shared_id().unwrap());
    assert!(ids[0].is_some() && ids[0] == ids[1] && ids[0] != ids[2] && ids[3].is_none());
}

#[test]
fn keys_are_found_through_the_index_or_the_order() {
    fn check<T: Root<Discipline: Region>>(zone: Zone<T>, absent: &[&str]) {
        let root = root_of(&zone);
        let entries: Vec<_> = root.children().unwrap().map(Result::unwrap).collect();
        assert_eq!(root.outline().unwrap(), Outline::Map(entries.len()));
        for (index, (name, value)) in entries.iter().enumerate().step_by(7) {
            assert_eq!(root.get(name.as_ref().unwrap()).unwrap().unwrap().offset(), value.offset());
            assert_eq!(root.children().unwrap().nth(index).unwrap().unwrap().0, *name);
        }
        assert!(absent.iter().all(|name| root.get(name).unwrap().is_none()));
    }
    let words = || (0..1200).map(|n: u32| (format!("{n}{}", "é".repeat(n as usize % 9)), n));
    check(Zone::<HashMap<zonal::String, u32>>::new(words()), &["", "1", "x"]);
    check(Zone::<BTreeMap<zonal::String, u32>>::new(words()), &["", "1", "x"]);
    check(Zone::<HashMap<i16, ()>>::new((-300..300).map(|n| (n, ()))), &["300", "+1", "01", "65535", "a"]);
    check(Zone::<BTreeMap<i16, ()>>::new((-300..300).map(|n| (n, ()))), &["300", "-301", "-0"]);
    check(Zone::<HashMap<char, ()>>::new(('a'..='z').map(|letter| (letter, ()))), &["", "ab", "97"]);
    check(Zone::<HashMap<bool, ()>>::new([(true, ())]), &["false", "1"]);
    check(Zone::<HashMap<Odd, ()>>::new((0..50).map(|n| (Odd(n), ()))), &["50"]);
    check(Zone::<BTreeMap<Backwards, ()>>::new((0..99).map(|n| (Backwards(n), ()))), &["99"]);

    let set = root_of(&Zone::<BTreeSet<u32>>::new(0..2000));
    assert_eq!(set.get("1234").unwrap().unwrap().outline().unwrap(), Outline::Unsigned(1234));
    assert_eq!(
        root_of(&Zone::<Colour>::new(Colour::Green)).outline().unwrap(),
        Outline::Text("Green".into())
    );
}

/// A key whose hash its schema does not show.
#[zoned]
#[derive(Clone, Copy, PartialEq, Eq)]
struct Odd(u32);

impl Key for Odd {
    fn feed<M: Mix>(&self, digest: &mut Digest<'_, M>) {
        digest.number(u64::from(self.0) * 2 + 1);
    }
}

impl Query<Odd> for Odd {
    fn matches(&self, key: &Odd) -> bool {
        self == key
    }
}

/// A key whose order its schema does not show.
#[zoned]
#[derive(Clone, Copy, PartialEq, Eq)]
struct Backwards(u32);

impl Ord for Backwards {
    fn cmp(&self, other: &Backwards) -> std::cmp::Ordering {
        other.0.cmp(&self.0)
    }
}

impl PartialOrd for Backwards {
    fn partial_cmp(&self, other: &Backwards) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

#[test]
fn a_lookup_reads_little_of_a_large_map() {
    fn check<T: Root<Discipline: Region>>(zone: Zone<T>) {
        let ((_folder, path), image) = (new_path(), zone.to_bytes());
        let (mut needed, chunks) = (0, (200..image.len() - 200).step_by(16 << 10));
        for at in chunks.clone() {
            fs::write(&path, &image).unwrap();
            write_at(&path, at, &[!image[at]]);
            match Reader::open(&path).and_then(|reader| reader.root().get("7777")?.unwrap().outline()) {
                Ok(found) => assert_eq!(found, Outline::Unsigned(7778)),
                Err(_) => needed += 1,
            }
        }
        assert!((2..=5).contains(&needed) && chunks.len() > 18, "{needed} of {}", chunks.len());
    }
    let entries = || (0..20_000_u64).map(|n| (n, n + 1));
    check(Zone::<HashMap<u64, u64>>::new(entries()));
    check(Zone::<BTreeMap<u64, u64>>::new(entries()));
}

#[test]
fn damage_is_an_error_where_it_is_read_and_nowhere_else() {
    let ((_folder, path), zone) = (new_path(), texts("a"));
    let image = zone.to_bytes();
    for at in (8..image.len()).step_by(9973).chain([12, 40, 60, image.len() - 8]) {
        fs::write(&path, &image).unwrap();
        write_at(&path, at, &[image[at] ^ 16]);
        let Ok(reader) = Reader::open(&path) else {
            assert!(at < 17 << 10, "byte {at}");
            continue;
        };
        let read =
            (0..400).map(|index| text_at(&reader.root(), index).map(|text| assert_eq!(zone[index], *text)));
        let errors: Vec<Error> = read.filter_map(Result::err).collect();
        assert!((1..=42).contains(&errors.len()), "byte {at}");
        assert!(errors.iter().all(|error| error.kind() == ErrorKind::Checksum));
        assert!(reader.root().to_image().is_err());
    }
}

#[test]
fn a_file_that_changes_meanwhile_gives_its_old_values_or_an_error() {
    let ((_folder, path), old) = (new_path(), texts("a"));
    let open = || old.overwrite(&path).and_then(|()| Reader::open(&path)).unwrap().root();

    let root = open();
    texts("b").overwrite(&path).unwrap();
    assert_eq!(old[399], *text_at(&root, 399).unwrap());

    let root = open();
    write_at(&path, 0, &texts("b").to_bytes());
    assert_eq!(old[0], *text_at(&root, 0).unwrap());
    let error = text_at(&root, 399).unwrap_err();
    assert!(error.kind() == ErrorKind::Checksum && error.to_string().contains("overwritten"), "{error}");

    let root = open();
    File::options().write(true).open(&path).unwrap().set_len(50_000).unwrap();
    assert_eq!(text_at(&root, 399).unwrap_err().kind(), ErrorKind::Truncated);
    assert_eq!(Reader::open(&path).unwrap_err().kind(), ErrorKind::Truncated);
}

#[test]
fn a_file_larger_than_the_cache_reads_whole() {
    let (_folder, path) = new_path();
    let zone = Zone::<Texts>::new((0..100).map(|index| format!("{index:02}").repeat(25_000)));
    zone.save(&path).unwrap();
    let root = Reader::open(&path).unwrap().root();
    assert_eq!(root.to_image().unwrap(), zone.to_bytes());
    assert!([0, 99, 1, 50].into_iter().all(|index| zone[index] == *text_at(&root, index).unwrap()));
}

#[test]
fn an_image_of_version_1_is_checked_whole() {
    let ((_folder, path), image) = (new_path(), texts("a").to_bytes());
    let mut header = Header::read(&image).unwrap();
    (header.len, header.version) = (header.len - header.table_len(), 1);
    let mut old = image[..header.len as usize].to_vec();
    header.write(&mut old);
    seal(&mut old);
    fs::write(&path, &old).unwrap();
    assert!(text_at(&Reader::open(&path).unwrap().root(), 399).unwrap().starts_with("399 a"));
    write_at(&path, old.len() - 100, b"b");
    assert_eq!(Reader::open(&path).unwrap_err().kind(), ErrorKind::Checksum);
}

#[test]
fn a_live_file_is_read_at_one_commit_while_a_writer_works() {
    let (_folder, path) = new_path();
    texts("a").save_live(&path).unwrap();
    let mut file = ZoneFile::<Texts>::open(&path).unwrap();
    let mut commit = |round: usize| {
        let change = |texts: &mut zonal::Editor<'_, Texts>| {
            texts[round * 37 % 400].clear();
            texts[round * 37 % 400].push_str(&format!("round {round}"));
            texts.push("one more");
            Ok::<_, Error>(())
        };
        file.transact(change).unwrap();
        file.as_zone().to_bytes()
    };
    let mut readers = Vec::new();
    for round in 0..90 {
        let image = commit(round);
        readers.extend((round % 40 == 2).then(|| (Reader::open(&path).unwrap().root(), image)));
    }
    drop(file);
    for (root, image) in readers {
        assert_eq!(root.to_image().unwrap(), image);
    }

    let root = Reader::open(&path).unwrap().root();
    write_at(&path, 100_000, b"\xff");
    assert_eq!(root.to_image().unwrap_err().kind(), ErrorKind::Checksum);
    assert_eq!(Reader::open(&path).unwrap_err().kind(), ErrorKind::Checksum);
}

#[zoned]
struct Circle(Option<Ref<Circle>>);

#[zoned]
struct Tree {
    left: Option<zonal::Box<Tree>>,
    right: Option<zonal::Box<Tree>>,
}

#[test]
fn circles_and_forged_sharing_end() {
    let mut zone = Zone::<Circle>::new(NewCircle(Empty));
    zone.edit(|z| {
        let ring: Vec<_> = (0..5).map(|_| z.add::<Circle>(NewCircle(Empty))).collect();
        (0..5).for_each(|index| z[ring[index]]._0_mut().set(Some(ring[(index + 1) % 5])));
        z._0_mut().set(Some(ring[0]));
    });
    let root = root_of(&zone);
    assert_eq!(root.pointer("/0/0/0").unwrap().unwrap().outline().unwrap(), Outline::List(1));
    assert_eq!(root.to_image().unwrap(), zone.to_bytes());

    let mut zone = Zone::<Tree>::new(NewTree { left: Empty, right: Empty });
    for _ in 0..30 {
        zone.edit(|z| {
            let left = z.left_mut().take();
            z.left_mut().set(Some(Boxed(NewTree { left, right: Empty })));
        });
    }
    let forged = |right: i64| {
        let mut image = zone.to_bytes();
        let body = image.len() - 31 * 16;
        image[body..]
            .chunks_mut(16)
            .take(30)
            .for_each(|node| node[8..].copy_from_slice(&right.to_le_bytes()));
        seal(&mut image);
        Reader::from_image(image).unwrap().root()
    };
    // Both children of each node are the next one, so the tree seems to have a billion.
    assert!(forged(8).to_image().unwrap_err().to_string().contains("two owners"));
    assert!(forged(-8).pointer("/right/right").unwrap_err().to_string().contains("leads back"));
}

/// Reads all that it can, and tells whether that was all.
fn read_all(part: &Part, depth: usize) -> Result<(), Error> {
    part.outline()?;
    for child in part.children()?.take(8).filter(|_| depth != 0) {
        let (name, child) = child?;
        part.get(name.as_deref().unwrap_or("1"))?;
        read_all(&child, depth - 1)?;
    }
    Ok(())
}

#[test]
fn forged_bytes_are_refused_or_read_without_a_panic() {
    let (image, mut rng, mut refused) = (everything().to_bytes(), fastrand::Rng::with_seed(3), 0);
    for _ in 0..if cfg!(zonal_asan) { 60 } else { 400 } {
        let mut forged: Image = image.clone();
        forged[rng.usize(24..image.len())] ^= 1 << rng.u8(..8);
        seal(&mut forged);
        let is_valid = Reflection::new(&forged).is_ok();
        let Ok(reader) = Reader::from_image(forged) else { continue };
        refused += usize::from(read_all(&reader.root(), 4).is_err());
        let copied = reader.root().to_image().and_then(|copy| Reflection::new(&copy).map(drop));
        assert!(copied.is_ok() || !is_valid);
    }
    assert!(refused > 3);
}
