//! Images of older types, read as the present ones.

mod conversions;
mod files;
mod forged;
mod keys;
mod mirrors;
mod partial;
mod releases;
mod shapes;
mod sharing;
mod values;
mod zones;

use zonal::{
    BTreeMap, Box, Boxed, Discipline, Empty, ErrorKind, HashMap, Ref, Region, Relocatable, Root, String, Vec,
    Zone, zoned,
};

use crate::examples::custom_zone::Small;

fn migrated<New: Root<Discipline: Region>>(old: &Zone<impl Root<Discipline: Region>>) -> Zone<New> {
    Zone::migrate_bytes(&old.to_bytes()).unwrap()
}

fn shown<New: Root<Discipline: Region> + std::fmt::Debug>(
    old: &Zone<impl Root<Discipline: Region>>,
) -> std::string::String {
    format!("{:?}", migrated::<New>(old))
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
    let mut repacked = zone.clone();
    repacked.edit(|_| ());
    assert_eq!(zone.to_bytes(), repacked.to_bytes());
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
        "`Package.md5` would be lost: put `removed(md5)` on `Package` to drop it, or `alias = \"md5\"`, `moved(..)` or `from(..)` on the field that takes it",
        "`Package.added` is not in the image: put `default`, `alias` or `from(..)` on it",
        "`Package.title` is `String` in the image, which does not convert to `u64`: put `from(..)` on the field, or on the type that changed",
        "`Package.deps` is `Vec<Ref<Package>>` in the image, which does not convert to `Vec<String>`: put `from(..)` on the field, or on the type that changed",
    ];
    assert_eq!(refusal::<Index>(&v1::index(None)), lines.join("\n  "));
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
    std::thread::Builder::new().stack_size(crate::SMALL_STACK).spawn(migrate).unwrap().join().unwrap();
}
