//! The images in `tests/images/v1` were written in version 1 of the format, and are never written again. Each must
//! open as the value that it was made from, and the command must look inside it.

use std::fmt::Debug;
use std::path::{Path, PathBuf};
use std::process::Command;

use zonal::{
    BTreeMap, Box, Boxed, Empty, HashMap, HashSet, Link, Nested, Ref, Region, Relocatable, Root, String, Vec,
    Zone, ZoneId, zoned,
};
use zonal_slab::Slab;
use zonal_writ::{Document, Writ, writ};

#[zoned]
#[derive(Debug, PartialEq)]
struct Catalog<D: Region = Relocatable> {
    scalars: Scalars,
    texts: Vec<String<D>, D>,
    by_name: HashMap<String<D>, Ref<Package<D>, D>, D>,
    by_version: HashMap<Version<D>, u8, D>,
    colliding: HashSet<u32, D>,
    ordered: BTreeMap<i16, bool, D>,
    chain: Option<Box<Chain<D>, D>>,
    symbol: Box<Symbol, D>,
    samples: Box<[f32], D>,
}

#[zoned]
#[derive(Clone, Copy, Debug, PartialEq)]
struct Scalars(bool, char, u8, u16, u32, u64, i8, i16, i32, i64, f32, f64, (), [u8; 3], zonal::Option<u16>);

#[zoned]
#[derive(Debug, PartialEq)]
struct Package<D: Region = Relocatable> {
    name: String<D>,
    state: State<D>,
    deps: Vec<Ref<Self, D>, D>,
}

#[zoned]
#[derive(Debug, PartialEq)]
#[repr(i16)]
enum State<D: Region> {
    Absent = -1,
    Broken(u32),
    Held { by: String<D>, since: zonal::Option<u64> } = 300,
}

#[zoned]
#[derive(Debug, PartialEq, Eq, Hash)]
struct Version<D: Region>(String<D>, Vec<i16, D>);

/// Long enough that some of its blocks are set aside, which shows in their order.
#[zoned]
#[derive(Debug, PartialEq)]
struct Chain<D: Region> {
    next: Option<Box<Self, D>>,
    label: Box<u8, D>,
}

#[zoned]
#[derive(Debug, PartialEq)]
struct Symbol {
    uses: u16,
    text: str,
}

/// Keys whose first hashes all start alike, so that their map changes to the strong hash.
fn colliding() -> impl Iterator<Item = u32> {
    let hash = |key: u32| {
        let product = u128::from(0x243f_6a88_85a3_08d3 ^ u64::from(key)) * 0x9e37_79b9_7f4a_7c15;
        product as u64 ^ (product >> 64) as u64
    };
    (0..).filter(move |&key| hash(key) >> 56 == 0).take(360)
}

fn catalog<D: Region>() -> Zone<Catalog<D>> {
    let mut zone = Zone::<Catalog<D>>::new(NewCatalog {
        scalars: Scalars(
            true,
            'λ',
            1,
            2,
            3,
            u64::MAX,
            -1,
            -2,
            -3,
            i64::MIN,
            0.1,
            -2.5e300,
            (),
            [4, 5, 6],
            Some(7).into(),
        ),
        texts: ["", "abc", "seven b", "eight by", "ünïcödé \u{1b}[2J", &"x".repeat(1014), &"y".repeat(1015)],
        by_name: Empty,
        by_version: (0..6).map(|n| (NewVersion("release ".repeat(n), [n as i16, -1]), n as u8)),
        colliding: zonal::Items(colliding()),
        ordered: (-20..20).map(|key| (key, key % 3 == 0)),
        chain: Empty,
        symbol: Boxed(NewSymbol { uses: 2, text: "a tail" }),
        samples: Boxed(&[0.5f32, -8.0, 1e-3][..]),
    });
    zone.set_id(ZoneId::new(7).unwrap());
    zone.edit(|z| {
        let libc = z.add(NewPackage { name: "libc6", state: NewState::Broken(3), deps: Empty });
        let held = NewState::Held { by: "the release team", since: Some(2024) };
        let gcc = z.add(NewPackage { name: "libgcc-s1", state: held, deps: [libc] });
        z[libc].deps_mut().push(gcc);
        for (name, package) in ["libc6", "c", "libgcc-s1", "gcc", "the runtime of gcc"]
            .into_iter()
            .zip([libc, libc, gcc, gcc, gcc])
        {
            z.by_name_mut().insert(name, package);
        }
        for label in 0..36 {
            let next = z.chain_mut().take();
            z.chain_mut().set(Some(Boxed(NewChain { next, label: Boxed(label) })));
        }
        let unlisted = z.add(NewPackage { name: "unlisted", state: NewState::Absent, deps: Empty });
        let links: [Link<Package<D>>; 3] = [gcc, libc, unlisted].map(|package| z.export(package).unwrap());
        z.withdraw(links[0]).unwrap();
    });
    zone
}

fn document() -> Document {
    Document::from_text(&std::fs::read_to_string(path("writ.writ")).unwrap()).unwrap()
}

#[zoned]
#[derive(Debug, PartialEq)]
struct Shelf {
    notes: Vec<Writ>,
    libc: Link<Package>,
    pages: Vec<Nested<String>>,
    heap: Nested<zonal_slab::Vec<Nested<Writ, Slab>>>,
}

fn shelf() -> Zone<Shelf> {
    let inner: Zone<Writ> = writ!({ depth: 2 }).into();
    Zone::new(NewShelf {
        notes: [writ!({ tags: ["new", 1.5] }), Document::from_text("&1 [*1]").unwrap()],
        libc: Link::new(ZoneId::new(7).unwrap(), 1),
        pages: [Zone::new("the first page"), Zone::new("")],
        heap: Zone::new([inner]),
    })
}

fn path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/images/v1").join(name)
}

fn opened<T: Root<Discipline: Region> + PartialEq + Debug>(name: &str, expected: Zone<T>) -> Zone<T> {
    let zone = Zone::<T>::open(path(name)).unwrap();
    // Both ways round, so that the keys of each map are looked up in the other.
    assert_eq!((&zone, &expected), (&expected, &zone));
    assert_eq!(format!("{zone:?}"), format!("{expected:?}"));
    zone
}

fn check_catalog<D: Region>(name: &str) {
    let zone = opened(name, catalog::<D>());
    let export = |number: u64| zone.resolve(Link::<Package<D>>::new(zone.id().unwrap(), number));
    assert!(export(0).is_err() && std::ptr::eq(export(1).unwrap(), &*zone.by_name["c"]));
    assert_eq!(export(2).unwrap().name, "unlisted");
}

#[test]
fn version_1_still_opens() {
    check_catalog::<Relocatable>("typed.zone");
    check_catalog::<Slab>("slab.zone");
    opened("nested.zone", shelf());
    let opened = Document::open(path("writ.zone")).unwrap();
    assert_eq!(opened.to_string(), document().to_string());
    assert!(opened["tables"][1]["a longer key"] == 1 && opened["ring"]["next"]["next"].get("next").is_some());
}

#[test]
fn a_slab_image_migrates_to_a_relocatable_zone_and_back() {
    let zone = Zone::<Catalog>::migrate(path("slab.zone")).unwrap();
    assert_eq!(zone, catalog());
    assert_eq!(Zone::<Catalog<Slab>>::migrate_bytes(&zone.to_bytes()).unwrap(), catalog());
}

#[test]
fn writ_values_migrate_with_the_struct_that_holds_them() {
    #[zoned(removed(libc, pages))]
    struct Later {
        #[zoned(default = writ!({ added: true }))]
        extra: Writ,
        heap: Nested<Vec<Nested<Writ>>>,
        notes: Vec<Option<Writ>>,
    }

    let zone = Zone::<Later>::migrate(path("nested.zone")).unwrap();
    assert_eq!(zone.notes[0].as_ref().unwrap().to_string(), r#"{tags: ["new", 1.5]}"#);
    assert_eq!(zone.notes[1].as_ref().unwrap().to_string(), "&1 [*1]");
    assert!(zone.extra["added"] == true && zone.heap[0]["depth"] == 2);
    let boxed = Zone::<Box<Writ>>::migrate(path("writ.zone")).unwrap();
    assert_eq!(boxed.to_string(), document().to_string());
}

/// The output of the command, or its message if it fails with the status 1.
fn zonal(line: &str) -> Result<std::string::String, std::string::String> {
    let output = Command::new(env!("CARGO_BIN_EXE_zonal"))
        .args(line.split(' '))
        .current_dir(path(""))
        .output()
        .unwrap();
    let text =
        |bytes: std::vec::Vec<u8>| std::string::String::from_utf8(bytes).unwrap().trim_end().to_string();
    assert!(matches!(output.status.code(), Some(0 | 1)), "{line}: {output:?}");
    if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
}

#[test]
fn the_command_prints_all_of_each_image() {
    for (image, text) in [("typed", "typed"), ("slab", "typed"), ("nested", "nested"), ("writ", "writ")] {
        assert_eq!(zonal(&format!("check {image}.zone")).unwrap(), format!("{image}.zone: ok"));
        let expected =
            Document::from_text(&std::fs::read_to_string(path(&format!("{text}.writ"))).unwrap()).unwrap();
        assert_eq!(zonal(&format!("dump {image}.zone --to writ")).unwrap(), expected.to_string());
    }
}

#[test]
fn get_follows_a_pointer_through_any_zone() {
    let found = [
        ("typed.zone /by_name/gcc/deps/0/deps/0/state", r#"{"Held":{"by":"the release team","since":2024}}"#),
        ("slab.zone /by_version/1", r#"{"key":["release ",[1,-1]],"value":1}"#),
        ("slab.zone /ordered/-18", "true"),
        ("typed.zone /scalars/10", "0.1"),
        ("typed.zone /symbol/text --raw", "a tail"),
        ("typed.zone /name --export 2", r#""unlisted""#),
        ("nested.zone /notes/0/tags/1", "1.5"),
        ("nested.zone /heap/0/depth", "2"),
        ("nested.zone /libc", r#"{"zone":7,"export":1}"#),
    ];
    for (arguments, expected) in found {
        assert_eq!(zonal(&format!("get {arguments}")).as_deref(), Ok(expected));
    }
    let refused = [
        (
            "get typed.zone /symbol/txt",
            r#"typed.zone: at /symbol: no key "txt"; the keys are "uses", "text""#,
        ),
        ("get nested.zone /notes/0/tags/2", r#"at /notes/0/tags: no element "2""#),
        ("get slab.zone /by_name/c", "at /by_name/c/deps/0/deps/0: it closes a cycle"),
        ("dump typed.zone --export 0", "it has no export 0; its exports are 1, 2"),
        ("dump writ.zone --export 0", "it has no export 0"),
        ("set typed.zone /texts 1", "only Writ documents"),
    ];
    for (line, cause) in refused {
        let message = zonal(line).unwrap_err();
        assert!(message.contains(cause), "{line}: {message}");
    }
}

#[test]
fn info_shows_the_types_and_where_the_bytes_go() {
    let info = zonal("info slab.zone").unwrap();
    let lines: std::vec::Vec<_> =
        info.lines().map(|line| line.split_whitespace().collect::<std::vec::Vec<_>>().join(" ")).collect();
    for expected in [
        "discipline Slab",
        "zone id 7",
        "exports 2",
        "by_name: HashMap<String, Ref<Package>>,",
        "Symbol 1 8 0.1%",
        "text 6 0.1%",
    ] {
        assert!(lines.iter().any(|line| line == expected), "{expected}:\n{info}");
    }
    assert!(
        zonal("info nested.zone")
            .unwrap()
            .contains("heap: Nested<Vec<Nested<zonal_writ::Writ in Relocatable>> in Slab>,")
    );
}

#[test]
fn info_counts_a_writ_value_toward_its_field() {
    let info = zonal("info nested.zone").unwrap();
    let notes = info.lines().find_map(|line| line.strip_prefix("  notes ")).unwrap();
    assert!(notes.trim().starts_with("120 ") && !info.contains("Record"), "{info}");
}

#[test]
fn odd_images_are_printed_as_text_or_refused() {
    #[zoned(name = "Ring\u{1b}[2J")]
    struct Ring(Option<Ref<Ring>>);

    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("odd.zone");
    let run = |command: &str| zonal(&command.replace("FILE", file.to_str().unwrap()));
    let mut ring = Zone::<Ring>::new(NewRing(Empty));
    ring.edit(|z| {
        let only = z.add(NewRing(Empty));
        z[only]._0_mut().set(Some(only));
        z._0_mut().set(Some(only));
    });
    ring.save(&file).unwrap();
    assert_eq!(run("dump FILE --to writ").unwrap(), "&1 [*1]");
    assert!(run("info FILE").unwrap().contains(r"struct Ring\u{1b}[2J(Option<Ref<Ring\u{1b}[2J>>);"));

    let mut image = Zone::<[Writ; 1]>::new([true]).to_bytes();
    *image.last_mut().unwrap() = 0x3f;
    zonal::image::seal(&mut image);
    std::fs::write(&file, image).unwrap();
    assert!(run("check FILE").unwrap_err().contains("an invalid inline value"));
}
