//! Images of older types, read as the present ones.

use zonal::{
    BTreeMap, BTreeSet, Box, Boxed, Discipline, Empty, ErrorKind, HashMap, HashSet, Link, Nested, Place, Ref,
    Region, Relocatable, Root, String, Vec, Zone, ZoneId, zoned,
};

use crate::examples::custom_zone::Small;

fn migrated<New: Root<Discipline: Region>>(old: &Zone<impl Root<Discipline: Region>>) -> Zone<New> {
    Zone::migrate_bytes(&old.to_bytes()).unwrap()
}

/// What follows "the image cannot be migrated:".
fn refusal<New: Root<Discipline: Region>>(old: &Zone<impl Root<Discipline: Region>>) -> std::string::String {
    let error = Zone::<New>::migrate_bytes(&old.to_bytes()).err().expect("it was migrated");
    assert_eq!(error.kind(), ErrorKind::Migration, "{error}");
    error.to_string().strip_prefix("the image cannot be migrated:").unwrap().trim().into()
}

mod v1 {
    use super::*;

    #[zoned]
    pub struct Index {
        pub by_name: HashMap<String, Ref<Package>>,
    }

    #[zoned]
    pub struct Package {
        pub title: String,
        pub size: u32,
        pub md5: [u8; 16],
        pub home: String,
        pub priority: Priority,
        pub deps: Vec<Ref<Package>>,
    }

    #[zoned]
    pub enum Priority {
        Extra,
        Optional,
        Pinned { by: String, level: i8, note: String },
    }

    pub fn index(last: Option<Priority>) -> Zone<Index> {
        let mut zone = Zone::<Index>::new(NewIndex { by_name: Empty });
        zone.edit(|z| {
            let mut before = None;
            for n in 0..9 {
                let (title, home) = (format!("package-{n}"), "x".repeat(n * 300));
                let (size, priority) = (n as u32 * 100, Priority::Optional);
                let package = z.add(NewPackage {
                    title: &title,
                    size,
                    md5: [7; 16],
                    home,
                    priority,
                    deps: zonal::Items(before),
                });
                z.by_name_mut().insert(&title, package);
                before = Some(package);
            }
            let (first, newest) = (z.handle(&z.by_name["package-0"]), before.unwrap());
            z[first].deps_mut().push(newest);
            z[first].priority_mut().set(NewPriority::Pinned { by: "the admin", level: -3, note: "gone" });
            if let Some(priority) = last {
                z[newest].priority_mut().set(priority);
            }
        });
        zone
    }
}

mod v2 {
    use super::*;

    #[zoned]
    pub struct Index<D: Region = Relocatable> {
        #[zoned(default = "stable")]
        pub suite: String<D>,
        pub by_name: HashMap<String<D>, Ref<Package<D>, D>, D>,
    }

    #[zoned(removed(md5))]
    pub struct Package<D: Region = Relocatable> {
        pub deps: Vec<Ref<Self, D>, D>,
        pub priority: Priority<D>,
        #[zoned(alias = "label", alias = "title")]
        pub name: String<D>,
        pub home: Option<String<D>>,
        pub size: zonal::Option<i64>,
        #[zoned(default)]
        pub tags: Vec<String<D>, D>,
    }

    #[zoned]
    #[derive(Debug)]
    #[repr(u16)]
    pub enum Priority<D: Discipline = Relocatable> {
        Required,
        #[zoned(removed(note))]
        Pinned {
            level: i32,
            by: String<D>,
            #[zoned(default = true)]
            held: bool,
        },
        #[zoned(alias = "Optional")]
        Usual = 300,
    }
}

fn check_packages<D: Region>() {
    let zone: Zone<v2::Index<D>> = migrated(&v1::index(None));
    assert_eq!((zone.suite.as_str(), zone.by_name.len()), ("stable", 9));
    for n in 0..9 {
        let package = &zone.by_name[format!("package-{n}").as_str()];
        assert_eq!(package.name, format!("package-{n}"));
        assert_eq!(package.home.as_deref(), Some("x".repeat(n * 300).as_str()));
        assert_eq!((package.size.get(), package.tags.len()), (Some(n as i64 * 100), 0));
        assert!(Ref::ptr_eq(&package.deps[0], &zone.by_name[format!("package-{}", (n + 8) % 9).as_str()]));
        let priority = if n == 0 { r#"Pinned { level: -3, by: "the admin", held: true }"# } else { "Usual" };
        assert_eq!(format!("{:?}", package.priority), priority);
    }
    // What the converter wrote is what packing would have.
    assert_eq!(zone.to_bytes(), zone.clone().to_bytes());
    assert_eq!(migrated::<v2::Index>(&zone).to_bytes(), migrated::<v2::Index>(&v1::index(None)).to_bytes());
}

#[test]
fn a_graph_survives_every_kind_of_change() {
    check_packages::<Relocatable>();
    check_packages::<Small>();
}

#[test]
fn a_file_is_migrated_and_left_as_it_was() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("index.zone");
    v1::index(None).save(&path).unwrap();
    let before = std::fs::read(&path).unwrap();
    let mut zone = Zone::<v2::Index>::migrate(&path).unwrap();
    zone.edit(|z| {
        let package = z.handle(&z.by_name["package-3"]);
        z[package].tags_mut().push("edited afterwards");
    });
    assert_eq!(std::fs::read(&path).unwrap(), before);
    zone.save(&path).unwrap();
    assert_eq!(
        Zone::<v2::Index>::migrate(&path).unwrap().by_name["package-4"].deps[0].tags,
        ["edited afterwards"]
    );
    let error = Zone::<u8>::migrate(&path).unwrap_err().to_string();
    assert!(error.contains("index.zone: the image cannot be migrated"), "{error}");
}

#[test]
fn a_damaged_image_is_refused_as_when_opening() {
    let mut image = v1::index(None).to_bytes();
    let error = |image: &[u8]| Zone::<v2::Index>::migrate_bytes(image).err().unwrap().kind();
    assert_eq!(error(&image[..image.len() - 8]), ErrorKind::Truncated);
    assert_eq!(error(b"plain text"), ErrorKind::NotAnImage);
    let last = image.len() - 1;
    image[last] ^= 1;
    assert_eq!(error(&image), ErrorKind::Checksum);
}

#[test]
fn a_variant_that_is_gone_matters_only_in_use() {
    assert_eq!(
        refusal::<v2::Index>(&v1::index(Some(v1::Priority::Extra))),
        "at /by_name/package-8/priority, `Priority::Extra` is in use, and no variant has that name or alias"
    );
}

#[test]
fn every_conflict_is_listed_at_once() {
    #[zoned]
    struct Index {
        by_name: HashMap<String, Ref<Package>>,
    }

    #[zoned(removed(priority, home))]
    struct Package {
        title: u64,
        size: u32,
        added: bool,
        deps: Vec<String>,
    }

    let lines = [
        "`Package.md5` would be lost: put `#[zoned(removed(md5))]` on `Package` to drop it, or `#[zoned(alias = \"md5\")]` on the field that takes its place",
        "`Package.added` is not in the image: put `#[zoned(default)]` or an `alias` on it",
        "`Package.title` is `String` in the image, which does not convert to `u64`",
        "`Package.deps` is `Vec<Ref<Package>>` in the image, which does not convert to `Vec<String>`",
    ];
    assert_eq!(refusal::<Index>(&v1::index(None)), lines.join("\n  "));
}

#[test]
fn a_number_converts_only_exactly() {
    fn convert<Old, New>(number: Old) -> Option<New>
    where
        Old: Root<Discipline = Relocatable> + for<'z> Place<'z, Old>,
        New: Root<Discipline = Relocatable> + Copy,
    {
        Zone::<New>::migrate_bytes(&Zone::<Old>::new(number).to_bytes()).ok().map(|zone| *zone)
    }

    assert_eq!((convert::<u64, u8>(255), convert::<u64, u8>(256)), (Some(255), None));
    assert_eq!(
        (convert::<i16, i8>(-128), convert::<i16, i8>(-129), convert::<u8, i8>(128)),
        (Some(-128), None, None)
    );
    assert_eq!(
        (convert::<i8, i64>(-1), convert::<i8, u64>(-1), convert::<u64, i64>(1 << 63)),
        (Some(-1), None, None)
    );
    assert_eq!(
        (convert::<u64, f64>(1 << 53), convert::<u64, f64>((1 << 53) + 1)),
        (Some(2f64.powi(53)), None)
    );
    assert_eq!((convert::<u64, f64>(u64::MAX), convert::<i32, f32>((1 << 24) + 1)), (None, None));
    assert_eq!((convert::<f32, f64>(0.1), convert::<f64, f32>(0.5)), (Some(0.1f32.into()), Some(0.5)));
    assert_eq!((convert::<f64, f32>(0.1), convert::<f64, f32>(1e300)), (None, None));
    assert!(convert::<f64, f32>(f64::NAN).unwrap().is_nan());
    assert_eq!(convert::<f64, i8>(-3.0), Some(-3));
    for float in [0.5, -0.0, f64::NAN, f64::INFINITY, 2f64.powi(64), 2f64.powi(127)] {
        assert_eq!(convert::<f64, u64>(float), None, "{float}");
    }
    assert_eq!((convert::<bool, u8>(true), convert::<u32, char>(65)), (None, None));
}

#[test]
fn an_error_names_the_path_to_the_value() {
    let rows = Zone::<BTreeMap<String, Vec<i32>>>::new([("a", [1, 2]), ("b/\n", [3, -4])]);
    assert_eq!(refusal::<BTreeMap<String, Vec<u32>>>(&rows), r"at /b~1\n/1, -4 does not fit in `u32`");
    assert_eq!(refusal::<BTreeMap<String, [i32; 3]>>(&rows), "at /a, there are 2 elements for an array of 3");
    let options = Zone::<Vec<zonal::Option<u8>>>::new([Some(1), None]);
    assert_eq!(refusal::<Vec<u8>>(&options), "at /1, there is no value, and its new type is no option");
    assert_eq!(refusal::<u8>(&Zone::<f32>::new(1.5)), "at the root, 1.5 does not fit in `u8`");
}

#[test]
fn containers_convert_where_nothing_is_lost() {
    let texts = Zone::<[String; 3]>::new(["", "inline", "in a block of its own"]);
    let boxed: Zone<Box<Vec<Option<Box<str>>>>> = migrated(&texts);
    assert_eq!(format!("{boxed:?}"), r#"[Some(""), Some("inline"), Some("in a block of its own")]"#);
    assert_eq!(migrated::<[String; 3]>(&boxed).to_bytes(), texts.to_bytes());
    let tail: Zone<Box<[u64]>> = migrated(&Zone::<Vec<u8>>::new([1, 2, 3]));
    assert_eq!(*migrated::<Vec<f32>>(&tail), [1.0, 2.0, 3.0]);
    let nested: Zone<zonal::Option<Option<String>>> = migrated(&Zone::<Option<String>>::new(Empty));
    assert!(nested.is_none());
}

#[test]
fn tails_are_converted_added_and_dropped() {
    #[zoned]
    struct Symbol {
        uses: u8,
        text: str,
    }

    #[zoned]
    #[derive(Debug)]
    struct Counted {
        text: String,
        uses: u64,
        #[zoned(default = &[4u16, 5][..])]
        counts: [u16],
    }

    #[zoned(removed(counts))]
    struct Back {
        uses: u8,
        text: str,
    }

    let symbol = Zone::<Ref<Symbol>>::build(|root| {
        let symbol = root.scope().add(NewSymbol { uses: 2, text: "a long λ" });
        root.put(symbol)
    });
    let counted: Zone<Ref<Counted>> = migrated(&symbol);
    assert_eq!(format!("{counted:?}"), r#"#1 Counted { text: "a long λ", uses: 2, counts: [4, 5] }"#);
    assert_eq!(migrated::<Ref<Symbol>>(&migrated::<Ref<Back>>(&counted)).to_bytes(), symbol.to_bytes());
}

#[test]
fn a_default_is_the_types_own_or_any_place() {
    #[zoned]
    #[derive(Clone, Copy, Debug)]
    struct Port(u16);

    impl Default for Port {
        fn default() -> Port {
            Port(8080)
        }
    }

    #[zoned]
    #[derive(Debug)]
    struct Mirror(String, u8);

    #[zoned]
    struct Before {
        id: u8,
    }

    #[zoned]
    #[derive(Debug)]
    struct After<T> {
        id: u8,
        #[zoned(default)]
        port: Port,
        #[zoned(default)]
        any: Vec<T>,
        #[zoned(default)]
        map: BTreeMap<u8, u8>,
        #[zoned(default)]
        maybe: zonal::Option<f32>,
        #[zoned(default = [NewMirror("the first mirror", 1)], alias = "servers")]
        mirrors: Vec<Mirror>,
        #[zoned(default = (0..6).map(|n| (n, n > 4)),)]
        flags: HashMap<u8, bool>,
    }

    let zone: Zone<Vec<After<String>>> =
        migrated(&Zone::<Vec<Before>>::new([Before { id: 1 }, Before { id: 2 }]));
    let expected = r#"After { id: 2, port: Port(8080), any: [], map: {}, maybe: None, mirrors: [Mirror("the first mirror", 1)], flags: {0: false, 1: false, 2: false, 3: false, 4: false, 5: true} }"#;
    assert_eq!(format!("{:?}", zone[1]), expected);
    assert!(zone[0].flags[&5]);

    #[zoned]
    struct WithoutContainers {
        id: u8,
        #[zoned(default = NewMirror("a mirror by default", 2))]
        mirror: Mirror,
    }

    assert_eq!(
        migrated::<WithoutContainers>(&Zone::<Before>::new(Before { id: 1 })).mirror.0,
        "a mirror by default"
    );
}

#[zoned]
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct NameFirst {
    name: String,
    rank: u8,
}

#[zoned]
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct RankFirst {
    rank: u32,
    name: String,
}

#[zoned(removed(name))]
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct RankOnly {
    rank: u8,
}

#[test]
fn maps_are_rearranged_when_their_keys_change() {
    for len in [0, 1, 4, 5, 3000] {
        let entries =
            || (0..len).map(|n: u32| (NewNameFirst { name: format!("name number {n}"), rank: n as u8 }, [n]));
        let hashed: Zone<HashMap<RankFirst, Vec<u64>>> =
            migrated(&Zone::<HashMap<NameFirst, Vec<u32>>>::new(entries()));
        let ordered: Zone<BTreeMap<RankFirst, Vec<u64>>> =
            migrated(&Zone::<BTreeMap<NameFirst, Vec<u32>>>::new(entries()));
        assert_eq!((hashed.len(), ordered.len()), (len as usize, len as usize));
        assert!(ordered.keys().is_sorted());
        for n in 0..len {
            let key = NewRankFirst { rank: n % 256, name: format!("name number {n}") };
            assert_eq!((&*hashed[&key], &*ordered[&key]), (&[n.into()][..], &[n.into()][..]));
            assert_eq!(hashed.get_full(&key).unwrap().0, n as usize);
        }
    }
    let bytes = Zone::<HashSet<Vec<u8>>>::new((0..40).map(|n| [n, 1]));
    assert!(migrated::<HashSet<Vec<u16>>>(&bytes).contains(&[39, 1]));
}

#[test]
fn reordered_variants_reorder_a_set() {
    #[zoned]
    #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
    enum Before {
        Low,
        High,
    }

    #[zoned]
    #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
    enum After {
        High,
        Middle,
        Low,
    }

    let set: Zone<BTreeSet<After>> = migrated(&Zone::<BTreeSet<Before>>::new([Before::Low, Before::High]));
    assert_eq!(format!("{set:?}"), "{High, Low}");
}

#[test]
fn keys_that_would_merge_are_refused() {
    let keys = || [("a", 1), ("b", 2), ("c", 1)].map(|(name, rank)| NewNameFirst { name, rank });
    let message = "at /2, the key would become equal to another";
    assert_eq!(refusal::<HashSet<RankOnly>>(&Zone::<HashSet<NameFirst>>::new(keys())), message);
    assert_eq!(refusal::<BTreeSet<RankOnly>>(&Zone::<BTreeSet<NameFirst>>::new(keys())), message);
}

#[test]
fn a_shared_object_cannot_split_into_two_types() {
    #[zoned]
    struct Before(Ref<u8>, Ref<u8>);

    #[zoned]
    struct After(Ref<u8>, Ref<u16>);

    let zone = Zone::<Before>::build(|root| {
        let one = root.scope().add(1);
        root.put(NewBefore(one, one))
    });
    assert_eq!(refusal::<After>(&zone), "at /0, one shared object would have two types");
}

#[test]
fn the_new_types_hooks_run() {
    #[zoned(validate = check)]
    struct Even(u32);

    fn check(even: &Even) -> Result<(), &'static str> {
        if even.0.is_multiple_of(2) { Ok(()) } else { Err("it is odd") }
    }

    #[zoned]
    struct Any(u8);

    assert_eq!(migrated::<Even>(&Zone::<Any>::new(Any(4))).0, 4);
    assert!(refusal::<Even>(&Zone::<Any>::new(Any(5))).ends_with("Even`: it is odd"));
}

#[test]
fn a_deep_chain_needs_little_stack() {
    #[zoned]
    struct Chain<N> {
        value: N,
        next: Option<Box<Self>>,
        branch: Vec<String>,
    }

    let migrate = || {
        let mut zone = Zone::<Option<Box<Chain<u32>>>>::new(Empty);
        zone.edit(|z| {
            for value in (0..200_000).rev() {
                let next = z.take();
                z.set(Some(Boxed(NewChain { value, next, branch: ["a string in a block"] })));
            }
        });
        let wide: Zone<Option<Box<Chain<u64>>>> = migrated(&zone);
        let links = std::iter::successors(wide.as_ref(), |link| link.next.as_ref());
        assert!(links.map(|link| link.value).eq(0..200_000));
        let message = refusal::<Option<Box<Chain<u16>>>>(&zone);
        assert!(
            message.ends_with("/next/value, 65536 does not fit in `u16`") && message.len() < 300,
            "{message}"
        );
    };
    std::thread::Builder::new().stack_size(256 << 10).spawn(migrate).unwrap().join().unwrap();
}

#[test]
fn links_survive_the_migration_of_either_end() {
    let mut index = v1::index(None);
    index.set_id(ZoneId::new(7).unwrap());
    let [listed, withdrawn, unlisted] = index.edit(|z| {
        let mut links =
            ["package-2", "package-3"].map(|name| z.export(z.handle(&z.by_name[name])).unwrap()).to_vec();
        let priority = v1::Priority::Optional;
        let unlisted = z.add(v1::NewPackage {
            title: "only exported",
            size: 70_000,
            md5: [0; 16],
            home: "",
            priority,
            deps: Empty,
        });
        links.push(z.export(unlisted).unwrap());
        z.withdraw(links[1]).unwrap();
        <[_; 3]>::try_from(links).unwrap()
    });
    let links: Zone<Vec<Link<v2::Package>>> =
        migrated(&Zone::<[Link<v1::Package>; 3]>::new([listed, withdrawn, unlisted]));
    let mut zone: Zone<v2::Index> = migrated(&index);
    assert!(std::ptr::eq(zone.resolve(links[0]).unwrap(), &*zone.by_name["package-2"]));
    assert_eq!(zone.resolve(links[1]).err(), Some(zonal::LinkError::Withdrawn));
    assert_eq!(zone.resolve(links[2]).unwrap().name, "only exported");
    assert_eq!(zone.edit(|z| z.export(z.handle(&z.by_name["package-3"]))).unwrap().number(), 3);

    #[zoned(removed(by_name))]
    struct Emptied<T> {
        #[zoned(default)]
        other: Vec<Ref<T>>,
    }

    #[zoned(removed(title, md5, home, priority, deps))]
    struct Package {
        size: u16,
    }

    assert_eq!(refusal::<Emptied<Package>>(&index), "at /(export 2)/size, 70000 does not fit in `u16`");
    assert!(refusal::<Emptied<u8>>(&index).starts_with("its exports of `Package` would be lost"));
}

#[test]
fn nested_zones_are_migrated_with_their_parent() {
    #[zoned]
    struct Shelf<A: Root<Discipline: Region>> {
        pages: Vec<Nested<A>>,
        cover: Nested<String>,
    }

    let mut page = v1::index(None);
    page.set_id(ZoneId::new(3).unwrap());
    let cover = Zone::<String>::new("as it was");
    let shelf = Zone::<Shelf<v1::Index>>::new(NewShelf { pages: [&page, &v1::index(None)], cover: &cover });
    let shelf: Zone<Shelf<v2::Index<Small>>> = migrated(&shelf);
    assert_eq!(shelf.pages[0].to_bytes(), migrated::<v2::Index<Small>>(&page).to_bytes());
    assert_eq!(
        (shelf.pages[0].to_zone().unwrap().id(), shelf.pages[1].to_zone().unwrap().id()),
        (page.id(), None)
    );
    assert_eq!(*shelf.cover, "as it was");

    let pages = [&page, &v1::index(Some(v1::Priority::Extra))];
    let shelf = Zone::<Shelf<v1::Index>>::new(NewShelf { pages, cover: &cover });
    assert!(refusal::<Shelf<v2::Index>>(&shelf).starts_with("at /pages/1/by_name/package-8/priority, "));
}

#[test]
fn deeply_nested_zones_need_little_stack() {
    #[zoned]
    struct Doll<N> {
        size: N,
        inner: Vec<Nested<Self>>,
    }

    let nest = |depth: u16| {
        let smallest = Zone::<Doll<u16>>::new(NewDoll { size: 0, inner: Empty });
        (1..=depth).fold(smallest, |inner, size| Zone::new(NewDoll { size, inner: [&inner] }))
    };
    let migrate = move || {
        let dolls: Zone<Doll<f32>> = migrated(&nest(1000));
        let sizes = std::iter::successors(Some(&*dolls), |doll| doll.inner.first().map(|inner| &**inner));
        assert!(sizes.map(|doll| doll.size as u16).eq((0..=1000).rev()));
        assert_eq!(refusal::<Doll<f32>>(&nest(1001)), "its zones nest more than 1000 deep");
    };
    std::thread::Builder::new().stack_size(256 << 10).spawn(migrate).unwrap().join().unwrap();
}
