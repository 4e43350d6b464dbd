//! The files in `tests/images` were written in one version of the format each, and are never written again. Each must open as
//! the value that it was made from, which is built here. Nothing here opens a path, so `.ci/platforms` can run it on any target.

pub mod version_1;
pub mod version_2;

use std::fmt::Debug;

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
    Document::from_text(include_str!("../../images/v1/writ.writ")).unwrap()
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

fn opened<T: Root<Discipline: Region> + PartialEq + Debug>(image: &[u8], expected: Zone<T>) -> Zone<T> {
    let zone = Zone::<T>::from_bytes(image).unwrap();
    // Both ways round, so that the keys of each map are looked up in the other.
    assert_eq!((&zone, &expected), (&expected, &zone));
    assert_eq!(format!("{zone:?}"), format!("{expected:?}"));
    zone
}

fn check_catalog<D: Region>(image: &[u8]) {
    let zone = opened(image, catalog::<D>());
    let export = |number: u64| zone.resolve(Link::<Package<D>>::new(zone.id().unwrap(), number));
    assert!(export(0).is_err() && std::ptr::eq(export(1).unwrap(), &*zone.by_name["c"]));
    assert_eq!(export(2).unwrap().name, "unlisted");
}

fn check_document(image: &[u8]) {
    let opened = Document::from_bytes(image).unwrap();
    assert_eq!(opened.to_string(), document().to_string());
    assert!(opened["tables"][1]["a longer key"] == 1 && opened["ring"]["next"]["next"].get("next").is_some());
}
