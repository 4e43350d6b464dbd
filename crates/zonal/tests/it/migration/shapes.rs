//! Changes of shape that need no code: wrappers, moved fields, sharing, and other kinds of collection.

use zonal::{BTreeMap, BTreeSet, Box, Empty, HashMap, HashSet, Ref, String, Vec, Zone, zoned};

use super::{migrated, refusal, shown};

#[zoned]
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Name(String);

#[zoned]
#[derive(Debug)]
struct Server {
    host: String,
    port: u16,
}

#[test]
fn a_value_is_wrapped_and_unwrapped() {
    #[zoned]
    #[derive(Debug)]
    struct Label {
        text: str,
    }

    #[zoned]
    #[derive(Debug)]
    struct Maybe(Option<String>);

    #[zoned]
    #[derive(Debug)]
    struct Primary(Server);

    let texts = Zone::<Vec<String>>::new(["a", "in a block of its own"]);
    let names: Zone<Vec<Name>> = migrated(&texts);
    assert_eq!(format!("{names:?}"), r#"[Name("a"), Name("in a block of its own")]"#);
    let labels: Zone<Vec<Box<Label>>> = migrated(&names);
    assert_eq!(&labels[1].text, "in a block of its own");
    assert_eq!(migrated::<Vec<String>>(&labels).to_bytes(), texts.to_bytes());

    let nothing = Zone::<Option<String>>::new(Empty);
    assert_eq!(shown::<Maybe>(&nothing), "Maybe(None)");
    assert_eq!(shown::<Option<String>>(&migrated::<Maybe>(&nothing)), "None");
    assert_eq!(shown::<zonal::Option<Maybe>>(&migrated::<Maybe>(&nothing)), "Some(Maybe(None))");

    let server = Zone::<Server>::new(NewServer { host: "a", port: 1 });
    assert_eq!(shown::<Primary>(&server), r#"Primary(Server { host: "a", port: 1 })"#);
    assert_eq!(migrated::<Server>(&migrated::<Primary>(&server)).to_bytes(), server.to_bytes());
    assert_eq!(
        refusal::<Name>(&Zone::<u8>::new(1)),
        "the root is `u8` in the image, which does not convert to `Name`"
    );
}

#[test]
fn a_type_that_only_wraps_itself_takes_nothing() {
    #[zoned]
    struct Endless(Option<Box<Endless>>);

    assert!(refusal::<Endless>(&Zone::<u8>::new(1)).ends_with("does not convert to `Endless`"));
}

#[test]
fn a_field_that_wraps_takes_the_whole_old_value() {
    #[zoned]
    struct Before {
        deps: Vec<Ref<Before>>,
        source: String,
    }

    #[zoned]
    struct After {
        deps: Vec<Dep>,
        source: Source,
    }

    #[zoned]
    struct Dep {
        #[zoned(default = true)]
        is_required: bool,
        #[zoned(wraps)]
        target: Ref<After>,
    }

    #[zoned]
    #[derive(Debug)]
    enum Source {
        Unknown,
        Url(#[zoned(wraps)] String),
    }

    let mut zone = Zone::<Vec<Ref<Before>>>::new(Empty);
    zone.edit(|z| {
        let package = z.add(NewBefore { deps: Empty, source: "somewhere" });
        z[package].deps_mut().push(package);
        z.push(package);
    });
    let zone: Zone<Vec<Ref<After>>> = migrated(&zone);
    assert!(Ref::ptr_eq(&zone[0], &zone[0].deps[0].target) && zone[0].deps[0].is_required);
    assert_eq!(format!("{:?}", zone[0].source), r#"Url("somewhere")"#);
    // The types that have wrapped it are still read as they are.
    assert_eq!(migrated::<Vec<Option<Ref<After>>>>(&zone)[0].as_ref().unwrap().deps.len(), 1);
}

#[zoned]
#[derive(Debug)]
struct Flat {
    name: String,
    host: String,
    port: u16,
}

fn flat() -> Zone<Flat> {
    Zone::new(NewFlat { name: "main", host: "a host with a long name", port: 80 })
}

#[test]
fn fields_move_into_a_struct_and_out_of_it() {
    #[zoned]
    #[derive(Debug)]
    struct Grouped {
        server: Box<Server>,
        name: String,
    }

    #[zoned]
    #[derive(Debug)]
    struct Network {
        server: Server,
        #[zoned(default = 3)]
        retries: u8,
    }

    #[zoned]
    #[derive(Debug)]
    struct Deeper {
        name: String,
        network: Network,
    }

    #[zoned]
    struct Host {
        host: String,
    }

    #[zoned]
    struct Half {
        name: String,
        port: u16,
        server: Host,
    }

    #[zoned]
    #[derive(Debug)]
    struct Whole {
        name: String,
        server: Server,
    }

    let server = r#"Server { host: "a host with a long name", port: 80 }"#;
    assert_eq!(shown::<Grouped>(&flat()), format!(r#"Grouped {{ server: {server}, name: "main" }}"#));
    assert!(shown::<Deeper>(&flat()).ends_with(&format!("Network {{ server: {server}, retries: 3 }} }}")));
    let (half, whole) = (migrated::<Half>(&flat()), migrated::<Whole>(&flat()));
    assert_eq!(migrated::<Whole>(&half).to_bytes(), whole.to_bytes());
    assert_eq!(migrated::<Half>(&whole).to_bytes(), half.to_bytes());
    assert_eq!(migrated::<Flat>(&whole).to_bytes(), flat().to_bytes());

    #[zoned]
    struct OnlyHost {
        name: String,
        host: String,
    }

    assert!(refusal::<OnlyHost>(&whole).starts_with("`OnlyHost.server.port` would be lost"));
}

#[test]
fn a_move_that_would_be_a_guess_must_be_named() {
    #[zoned]
    struct Either {
        name: String,
        primary: Server,
        backup: Server,
    }

    #[zoned]
    struct Defaulted {
        name: String,
        #[zoned(default)]
        server: zonal::Option<Server>,
    }

    #[zoned]
    #[derive(Debug)]
    struct Named {
        name: String,
        #[zoned(default, moved(host, port))]
        server: zonal::Option<Server>,
    }

    #[zoned]
    struct Both {
        first: Server,
        second: Server,
    }

    #[zoned(removed(first, second))]
    #[derive(Debug)]
    struct Picked {
        #[zoned(alias = "second.port")]
        number: u32,
    }

    assert!(refusal::<Either>(&flat()).starts_with("`Either.host` would be lost"));
    assert!(refusal::<Defaulted>(&flat()).starts_with("`Defaulted.host` would be lost"));
    assert!(shown::<Named>(&flat()).ends_with("port: 80 }) }"));
    let both = NewBoth { first: NewServer { host: "a", port: 1 }, second: NewServer { host: "b", port: 2 } };
    let both = Zone::<Both>::new(both);
    assert!(refusal::<Server>(&both).contains("`Server.host` is not in the image"));
    assert_eq!(shown::<Picked>(&both), "Picked { number: 2 }");
}

#[test]
fn an_owned_value_becomes_a_shared_object_of_its_own() {
    let texts = Zone::<Vec<Option<String>>>::new([Some("same"), None, Some("same")]);
    let shared: Zone<Vec<Option<Ref<String>>>> = migrated(&texts);
    assert_eq!(format!("{shared:?}"), r#"[Some(#1 "same"), None, Some(#2 "same")]"#);
    assert_eq!(shown::<Vec<Ref<Option<String>>>>(&texts), r#"[#1 Some("same"), #2 None, #3 Some("same")]"#);
    assert_eq!(shown::<Vec<Option<Ref<str>>>>(&texts), format!("{shared:?}"));
    assert!(refusal::<Vec<Option<String>>>(&shared).contains("does not convert"));
}

#[test]
fn collections_change_their_kind() {
    for len in [0, 1, 2, 5, 31, 32, 63, 64, 1023, 1024, 1100] {
        let key = |n: u32| format!("key {} of many", n * 7919 % 2003);
        let hashed = Zone::<HashMap<String, Vec<u32>>>::new((0..len).map(|n| (key(n), [n])));
        let mut ordered: Zone<BTreeMap<Name, Vec<u64>>> = migrated(&hashed);
        let back: Zone<HashMap<Ref<str>, Box<[u32]>>> = migrated(&ordered);
        assert_eq!([ordered.len(), back.len()], [len as usize; 2]);
        assert!((0..len).all(|n| ordered[&NewName(key(n))] == [u64::from(n)] && *back[&key(n)] == [n]));
        ordered.edit(|z| (0..len).for_each(|n| assert!(z.remove(&NewName(key(n))).is_some())));
        assert!(crate::types::reopened(&ordered).is_empty());

        let list = Zone::<Vec<String>>::new((0..len).map(key));
        let set: Zone<HashSet<String>> = migrated(&list);
        assert!(list.iter().all(|key| set.contains(key)));
        assert_eq!(migrated::<Vec<String>>(&set).to_bytes(), list.to_bytes());
        let sorted: Zone<Vec<String>> = migrated(&migrated::<BTreeSet<String>>(&set));
        assert!(sorted.is_sorted() && sorted.len() == list.len());
    }
}

#[test]
fn a_map_and_a_list_of_pairs_become_each_other() {
    #[zoned]
    #[derive(Debug)]
    struct Entry(String, u64);

    let list: Zone<Vec<Entry>> = migrated(&Zone::<HashMap<String, u8>>::new([("b", 1), ("a", 2)]));
    assert_eq!(format!("{list:?}"), r#"[Entry("b", 1), Entry("a", 2)]"#);
    assert_eq!(shown::<BTreeMap<String, u8>>(&list), r#"{"a": 2, "b": 1}"#);
    assert!(refusal::<HashSet<String>>(&migrated::<HashMap<String, u8>>(&list)).contains("does not convert"));
}

#[test]
fn a_set_does_not_swallow_a_repeated_element() {
    let list = Zone::<Vec<String>>::new(["a", "b", "a"]);
    assert_eq!(refusal::<HashSet<String>>(&list), "at /2, the key would become equal to another");
    assert_eq!(refusal::<BTreeSet<String>>(&list), "at /2, the key would become equal to another");
}

#[test]
fn maps_in_maps_are_rebuilt_at_any_depth() {
    #[zoned]
    struct Hashed(HashMap<u8, Hashed>);

    #[zoned]
    struct Ordered(BTreeMap<u8, Ordered>);

    let mut zone = Zone::<Hashed>::new(NewHashed(Empty));
    zone.edit(|z| {
        for _ in 0..2_000 {
            let inner = z.replace(NewHashed([(9, NewHashed(Empty))]));
            z._0_mut().insert(1, inner);
        }
    });
    let migrate = move || {
        let zone: Zone<Ordered> = migrated(&zone);
        assert_eq!(std::iter::successors(Some(&*zone), |level| level.0.get(&1)).count(), 2_001);
    };
    std::thread::Builder::new().stack_size(2 * crate::SMALL_STACK).spawn(migrate).unwrap().join().unwrap();
}
