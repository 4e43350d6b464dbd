//! Migration of derived types, with conversions between ordinary Rust types.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fmt::Debug;
use std::net::Ipv4Addr;
use std::sync::Arc;

use zonal::{Mirror, Restore};

fn read<New: for<'a> Restore<'a>>(old: &impl Mirror) -> New {
    zonal::from_bytes(&zonal::to_bytes(old).unwrap()).unwrap()
}

fn refusal<New: for<'a> Restore<'a> + Debug>(old: &impl Mirror) -> String {
    let error = zonal::from_bytes::<New>(&zonal::to_bytes(old).unwrap()).unwrap_err();
    error.to_string().strip_prefix("the image cannot be migrated:").unwrap().trim().into()
}

#[derive(Mirror)]
struct First {
    address: u32,
    secs: usize,
    tags: String,
}

#[derive(Mirror)]
#[mirror(from(First))]
struct Second {
    host: String,
    port: usize,
    secs: usize,
    tags: Vec<String>,
}

impl From<First> for Second {
    fn from(old: First) -> Second {
        let tags = old.tags.split(',').map(String::from).collect();
        Second { host: Ipv4Addr::from(old.address).to_string(), port: 80, secs: old.secs, tags }
    }
}

#[derive(Mirror, Debug, PartialEq)]
struct ByField {
    #[mirror(as_str, try_from(host: String, port: usize => |host, port| format!("{host}:{port}").parse()))]
    peer: std::net::SocketAddr,
    #[mirror(from(secs: usize => |secs| (secs / 60, secs % 60)))]
    timeout: (usize, usize),
    tags: BTreeSet<String>,
}

#[derive(Mirror, Debug, PartialEq)]
#[mirror(try_from(Second => Self::of))]
struct Whole {
    port: u16,
    tags: usize,
}

impl Whole {
    fn of(old: Second) -> Result<Whole, std::num::TryFromIntError> {
        Ok(Whole { port: old.port.try_into()?, tags: old.tags.len() })
    }
}

#[test]
fn conversions_take_and_return_ordinary_values() {
    let first = || First { address: 0xc000_0201, secs: 90, tags: "b,a".into() };
    let expected = ByField {
        peer: "192.0.2.1:80".parse().unwrap(),
        timeout: (1, 30),
        tags: ["a".into(), "b".into()].into(),
    };
    assert_eq!(read::<ByField>(&Second::from(first())), expected);
    assert_eq!(read::<Vec<Whole>>(&vec![first()]), [Whole { port: 80, tags: 2 }]);
    let far = vec![Second::from(first()), Second { port: 70_000, ..first().into() }];
    assert_eq!(refusal::<Vec<Whole>>(&far), "at /1, out of range integral type conversion attempted");
    assert_eq!(refusal::<Vec<ByField>>(&far), "at /1, invalid socket address syntax");
}

#[test]
fn a_generic_type_has_conversions() {
    #[derive(Mirror)]
    struct Before {
        item: u8,
        count: String,
    }

    #[derive(Mirror, Debug, PartialEq)]
    struct Counted<T> {
        item: T,
        #[mirror(try_from(String => |text| text.parse()))]
        count: usize,
    }

    assert_eq!(read::<Counted<u32>>(&Before { item: 1, count: "2".into() }), Counted { item: 1, count: 2 });
}

#[test]
fn an_arc_stays_shared_through_a_conversion() {
    #[derive(Mirror)]
    struct Before {
        licence: Arc<str>,
    }

    #[derive(Mirror)]
    struct After {
        #[mirror(from(licence: Arc<str> => |licence| vec![licence, "new".into()]))]
        licences: Vec<Arc<str>>,
    }

    let licence: Arc<str> = "MIT".into();
    let packages = vec![Before { licence: licence.clone() }, Before { licence: licence.clone() }];
    let (packages, licence): (Vec<After>, Arc<str>) = read(&(packages, licence));
    assert!(packages.iter().all(|new| Arc::ptr_eq(&new.licences[0], &licence) && &*new.licences[1] == "new"));
}

#[test]
fn the_shapes_of_std_migrate() {
    assert_eq!(read::<(u64, Option<String>)>(&(1_u8, "a")), (1, Some("a".into())));
    assert!(refusal::<(u8, u8)>(&(1_u8, 2_u8, 3_u8)).starts_with("`Tuple.2` would be lost"));
    assert!(refusal::<(u8, u8)>(&(1_u8,)).starts_with("`Tuple.1` is not in the image"));
    assert_eq!(read::<Vec<Option<usize>>>(&vec![Some(1_u16), None]), [Some(1), None]);
    assert_eq!(refusal::<usize>(&-1_isize), "at the root, -1 does not fit in `u64`");
    assert_eq!(read::<Result<u64, Arc<str>>>(&Err::<u8, _>("no")), Err("no".into()));
    let map: HashMap<String, usize> = read(&vec![("b", 1_u8), ("a", 2)]);
    assert_eq!(
        read::<Vec<(String, u8)>>(&read::<BTreeMap<String, u8>>(&map)),
        [("a".into(), 2), ("b".into(), 1)]
    );
}

#[test]
fn wide_and_nonzero_numbers_convert_only_exactly() {
    use std::num::NonZero;

    assert_eq!(
        (read::<u128>(&u64::MAX), read::<i128>(&-1_i8), read::<i8>(&-128_i128)),
        (u64::MAX.into(), -1, -128)
    );
    assert_eq!(
        (read::<f64>(&(1_u128 << 127)), read::<i128>(&-2_f64.powi(127))),
        (2_f64.powi(127), i128::MIN)
    );
    assert_eq!((read::<NonZero<u32>>(&7_u8).get(), read::<i64>(&NonZero::<u8>::MAX)), (7, 255));
    assert_eq!(read::<NonZero<u64>>(&NonZero::<u8>::MAX).get(), 255);
    assert_eq!(refusal::<Vec<NonZero<u8>>>(&vec![1_u8, 0]), "at /1, 0 does not fit in `NonZero<u8>`");
    assert_eq!(refusal::<u64>(&(1_u128 << 64)), "at the root, 18446744073709551616 does not fit in `u64`");
    for refused in [
        refusal::<u128>(&-1_i8),
        refusal::<i128>(&u128::MAX),
        refusal::<f64>(&u128::MAX),
        refusal::<f32>(&((1_i128 << 24) + 1)),
        refusal::<u128>(&2_f64.powi(128)),
        refusal::<u128>(&0.5_f32),
        refusal::<i128>(&-0.0_f64),
        refusal::<i128>(&f64::NAN),
    ] {
        assert!(refused.contains("does not fit"), "{refused}");
    }
    let set: HashSet<u128> = read(&(0..40_u8).collect::<HashSet<u8>>());
    assert!(set.len() == 40 && set.contains(&39));
}

#[test]
fn types_that_only_look_alike_do_not_convert() {
    use std::time::{Duration, SystemTime};

    assert!(refusal::<SystemTime>(&Duration::ZERO).contains("does not convert"));
    assert!(refusal::<Duration>(&90_u64).contains("does not convert"));
    assert!(refusal::<u128>(&Duration::ZERO).contains("does not convert"));
    assert!(refusal::<std::ops::RangeInclusive<u8>>(&(1..4_u8)).contains("would be lost"));
    assert_eq!(read::<std::ops::Range<usize>>(&(1..4_u8)), 1..4);
    assert_eq!(read::<std::net::IpAddr>(&Ipv4Addr::new(192, 0, 2, 1)), Ipv4Addr::new(192, 0, 2, 1));
}
