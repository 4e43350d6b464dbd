//! `#[derive(Mirror)]`, and the mirrors of std's types.

mod adapters;
#[cfg(all(
    feature = "bytes",
    feature = "indexmap",
    feature = "jiff",
    feature = "smallvec",
    feature = "url",
    feature = "uuid"
))]
mod crates;
mod depth;
mod generics;
mod keys;
mod refusals;
mod shapes;
mod sharing;
mod small;

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet, LinkedList, VecDeque};
use std::fmt::Debug;
use std::hash::{BuildHasherDefault, DefaultHasher};
use std::num::Wrapping;
use std::ops::Bound;
use std::path::PathBuf;

use zonal::schema::Schema;
use zonal::{Mirror, Mirrored, Restore, Zone};

/// Checks that the value comes back, and that every way to write it gives the same bytes.
#[track_caller]
fn round_trip<T: for<'a> Restore<'a> + PartialEq + Debug>(value: T) -> Zone<Mirrored<T>> {
    let bytes = zonal::to_bytes(&value).unwrap();
    assert_eq!(zonal::from_bytes::<T>(&bytes).unwrap(), value);
    let mut zone = zonal::to_zone(&value).unwrap();
    assert_eq!(*zone.to_bytes(), *bytes);
    zone.edit(|_| ());
    assert_eq!(*zone.to_bytes(), *bytes, "packing gives other bytes");
    zone
}

#[derive(Mirror, Clone, Debug, Default, PartialEq)]
struct Package {
    name: String,
    size: usize,
    homepage: Option<String>,
    rank: Option<u32>,
    position: (f32, f32),
    kind: Kind,
    sources: Vec<Source>,
}

#[derive(Mirror, Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Kind {
    #[default]
    Library,
    Program = 5,
}

#[derive(Mirror, Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Source {
    Unknown,
    Path(PathBuf),
    Git { url: String, depth: u8 },
}

fn package() -> Package {
    Package {
        name: "a package's name".into(),
        size: 70,
        homepage: Some("none yet".into()),
        rank: Some(3),
        position: (0.5, -2.0),
        kind: Kind::Program,
        sources: vec![
            Source::Path("/src".into()),
            Source::Git { url: "git".into(), depth: 1 },
            Source::Unknown,
        ],
    }
}

#[test]
fn a_mirror_reads_and_prints_as_its_source() {
    let zone = round_trip(package());
    assert_eq!((zone.size, zone.homepage.as_deref(), zone.rank), (70, Some("none yet"), Some(3)));
    assert!(zone.kind == Kind::Program && zone.kind != Kind::Library && zone.position == (0.5, -2.0));
    assert!(matches!(&zone.sources[1], ZonedSource::Git { url, depth: 1 } if url == "git"));
    assert_eq!(format!("{zone:#?}"), format!("{:#?}", package()));
}

#[test]
fn a_mirror_is_edited_and_takes_references_as_places() {
    let mut zone = zonal::to_zone(&vec![Package::default()]).unwrap();
    zone.edit(|z| {
        z.push(&package());
        z[1].size += 1;
        z[1].name_mut().push('!');
        z[1].position_mut().set((1.0, 1.0));
        z[0].sources_mut().push(&Source::Unknown);
    });
    let edited = Package { size: 71, name: "a package's name!".into(), position: (1.0, 1.0), ..package() };
    let first = Package { sources: vec![Source::Unknown], ..Package::default() };
    assert_eq!(Vec::<Package>::from_zoned(&zone).unwrap(), [first, edited]);
}

mod by_hand {
    use zonal::{String, Vec, zoned};

    #[zoned]
    pub struct Package {
        pub name: String,
        pub size: u64,
        pub homepage: Option<String>,
        pub rank: zonal::Option<u32>,
        pub position: zonal::mirror::Tuple2<f32, f32>,
        pub kind: Kind,
        pub sources: Vec<Source>,
    }

    #[zoned]
    pub enum Kind {
        Library,
        Program = 5,
    }

    #[zoned]
    #[derive(PartialEq, Eq, Hash, PartialOrd, Ord)]
    pub enum Source {
        Unknown,
        Path(String),
        Git { url: String, depth: u8 },
    }
}

#[test]
fn a_mirror_is_the_type_that_one_would_write_by_hand() {
    assert_eq!(Schema::of::<ZonedPackage>(), Schema::of::<by_hand::Package>());
    let sources = || (0..40).map(|depth| Source::Git { url: "git".into(), depth }).chain(package().sources);
    let bytes = zonal::to_bytes(&sources().collect::<HashSet<_>>()).unwrap();
    let hashed = Zone::<zonal::HashSet<by_hand::Source>>::view(&bytes).unwrap();
    assert!(hashed.len() == 42 && hashed.iter().all(|source| hashed.contains(source)));
    let bytes = zonal::to_bytes(&sources().collect::<BTreeSet<_>>()).unwrap();
    assert_eq!(Zone::<zonal::BTreeSet<by_hand::Source>>::view(&bytes).unwrap().len(), 42);
}

#[test]
fn std_types_come_back() {
    round_trip(((), true, 'é', -1_i8, usize::MAX, isize::MIN, f64::MIN_POSITIVE, Wrapping(3_u16)));
    round_trip((1_u8, 2_u16, 3_u32, 4_u64, 5_i8, 6_i16, 7_i32, 8_i64, 9_f32, 10_f64, 'b', (false,)));
    round_trip([Some(Some(1_u8)), Some(None), None]);
    round_trip([Some(Some(String::new())), Some(None), None]);
    round_trip(vec![Ok(1_u8), Err(String::from("a long complaint"))]);
    round_trip((1..2_u8, 'a'..='z', 3_usize.., ..4_i8, ..=5_u16, .., [Bound::Excluded(1), Bound::Unbounded]));
    round_trip((
        Box::new(1_u8),
        Box::<str>::from("boxed"),
        Box::<[u16]>::from([1, 2]),
        Box::new([[7_u8; 3]; 2]),
    ));
    round_trip((Cow::from("borrowed"), Cow::from(&[1_u32][..]), Cow::<Kind>::Owned(Kind::Program)));
    round_trip((PathBuf::from("a/b"), std::ffi::OsString::from("name"), c"text".to_owned()));
    round_trip((VecDeque::from([1, 2]), LinkedList::from([String::from("link")])));
    let heap = zonal::to_zone(&BinaryHeap::from([2, 9, 4])).unwrap();
    assert_eq!(*heap, [2, 4, 9]);
    assert_eq!(BinaryHeap::<i32>::from_zoned(&heap).unwrap().pop(), Some(9));
}

#[test]
fn maps_come_back_and_are_searched_in_place() {
    let pairs = || (0..100_usize).map(|n| ((format!("a key of some length {n}"), n), vec![n as u8]));
    let hashed = round_trip(pairs().collect::<HashMap<_, _>>());
    assert_eq!(hashed.get(&("a key of some length 7", 7_u64)).unwrap()[..], [7]);
    let ordered = round_trip(pairs().collect::<BTreeMap<_, _>>());
    assert_eq!(ordered.get(&("a key of some length 8", 8_u64)).unwrap()[..], [8]);
    let kinds = round_trip(BTreeMap::from([
        (Kind::Program, HashSet::from([Source::Unknown])),
        (Kind::Library, HashSet::new()),
    ]));
    assert!(kinds[&ZonedKind::Program].contains(&*zonal::to_zone(&Source::Unknown).unwrap()));

    let other_history: HashMap<_, _, BuildHasherDefault<DefaultHasher>> = pairs().rev().collect();
    assert_eq!(*round_trip(other_history).to_bytes(), *hashed.to_bytes());
    // As text these sort the other way round, since `/` is greater than `-`.
    let paths = round_trip(BTreeSet::from([PathBuf::from("a/b"), PathBuf::from("a-b")]));
    assert!(paths.iter().eq(["a-b", "a/b"]));
}

#[derive(Mirror, Clone, Copy, Debug, PartialEq)]
#[repr(C)]
struct Vertex {
    at: [f32; 3],
    shade: (u16, u16),
}

#[derive(Mirror, Clone, Copy, Debug, PartialEq)]
#[repr(C)]
struct Triangle([Vertex; 3], char);

/// Rust puts `wide` first.
#[derive(Mirror, Clone, Copy, Debug, PartialEq)]
struct Reordered {
    first: u16,
    wide: u32,
    last: u16,
}

#[derive(Mirror, Clone, Copy, Debug, PartialEq)]
#[repr(C)]
struct Padded(u8, u32);

#[test]
fn only_records_with_the_same_bytes_are_copied_whole() {
    assert!(Triangle::PLAIN.is_some() && <[(bool, bool); 2]>::PLAIN.is_some());
    assert!(Reordered::PLAIN.is_none() && Padded::PLAIN.is_none() && <(u8, u32)>::PLAIN.is_none());
    let vertex = |n: u16| Vertex { at: [n.into(), 0.5, -1.0], shade: (n, !n) };
    let mesh = round_trip((0..5).map(|n| Triangle([n, n + 1, n + 2].map(vertex), 'x')).collect::<Vec<_>>());
    assert_eq!((mesh[4].0[2].at[0], mesh[4].0[1].shade.1), (6.0, !5));
    assert_eq!(round_trip(vec![Reordered { first: 1, wide: 2, last: 3 }; 2])[1].first, 1);
    assert_eq!(round_trip(vec![Padded(1, 2); 2])[1].1, 2);
}

#[derive(Mirror, Debug, PartialEq)]
struct Marked {
    #[mirror(skip)]
    cache: Vec<u8>,
    #[mirror(skip, default = BTreeMap::<u8, u8>::from_iter(Some((1, 2))))]
    table: BTreeMap<u8, u8>,
    #[mirror(as_str)]
    hosts: Option<Vec<std::net::Ipv4Addr>>,
    tuple: Skipping,
    level: Level,
}

#[derive(Mirror, Debug, PartialEq)]
struct Skipping(#[mirror(skip)] u8, u16);

#[derive(Mirror, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[mirror(as_str)]
struct Level(u8);

impl std::fmt::Display for Level {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "L{}", self.0)
    }
}

impl std::str::FromStr for Level {
    type Err = std::num::ParseIntError;

    fn from_str(text: &str) -> Result<Level, Self::Err> {
        text.trim_start_matches('L').parse().map(Level)
    }
}

#[test]
fn fields_are_skipped_and_stored_as_text() {
    let marked = |cache: Vec<u8>, table, first| Marked {
        cache,
        table,
        hosts: Some(vec![[192, 0, 2, 1].into()]),
        tuple: Skipping(first, 2),
        level: Level(4),
    };
    let zone = zonal::to_zone(&marked(vec![1], BTreeMap::new(), 1)).unwrap();
    assert_eq!(
        format!("{zone:?}"),
        r#"Marked { hosts: Some(["192.0.2.1"]), tuple: Skipping(2), level: "L4" }"#
    );
    assert_eq!(Marked::from_zoned(&zone).unwrap(), marked(vec![], BTreeMap::from([(1, 2)]), 0));
}

#[test]
fn older_images_are_migrated() {
    #[derive(Mirror, Debug, PartialEq)]
    #[mirror(name = "Package", removed(homepage, rank, position, sources))]
    struct Newer {
        #[mirror(alias = "name")]
        title: String,
        size: usize,
        kind: NewerKind,
        #[mirror(default = "free".into())]
        licence: String,
        #[mirror(default)]
        origin: Package,
    }

    #[derive(Mirror, Debug, PartialEq)]
    enum NewerKind {
        #[mirror(alias = "Program")]
        Tool,
        Library,
    }

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("package.zone");
    zonal::save(&path, &package()).unwrap();
    let newer = Newer {
        title: package().name,
        size: 70,
        kind: NewerKind::Tool,
        licence: "free".into(),
        origin: Package::default(),
    };
    assert_eq!(zonal::load::<Newer>(&path).unwrap(), newer);
    assert_eq!(zonal::load::<Package>(&path).unwrap(), package());
}

#[test]
fn a_mirror_lives_in_a_zone_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("packages.zone");
    let mut file = zonal::ZoneFile::<Mirrored<Vec<Package>>>::open_or_create(&path, zonal::Empty).unwrap();
    file.transact(|z| z.try_push(&package()).map_err(zonal::Error::from)).unwrap();
    assert_eq!(zonal::load::<Vec<Package>>(&path).unwrap(), [package()]);
}

#[test]
fn updates_take_turns_and_a_failed_one_changes_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("count.zone");
    zonal::save(&path, &0_u8).unwrap();
    let add = |outcome: std::io::Result<()>| {
        zonal::update(&path, |count: &mut usize| {
            *count += 1;
            std::thread::yield_now();
            outcome
        })
    };
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| (0..5).for_each(|_| add(Ok(())).unwrap()));
        }
    });
    assert_eq!(add(Err(std::io::Error::other("no"))).unwrap_err().to_string(), "no");
    assert_eq!(zonal::load::<usize>(&path).unwrap(), 20);
}
