//! Wide and non-zero numbers, times, addresses and `PhantomData`, in mirrors and in `#[zoned]` types.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::marker::PhantomData;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, SocketAddrV4, SocketAddrV6};
use std::num::NonZero;
use std::time::{Duration, UNIX_EPOCH};

use zonal::reflect::{Outline, Reader, Reflection};
use zonal::schema::Schema;
use zonal::{Mirror, Timestamp, Zone, zoned};

use super::round_trip;

/// The value as reflection names it, and so as the command prints it.
pub fn reflected<T: Mirror>(value: T) -> String {
    let bytes = zonal::to_bytes(&value).unwrap();
    let name = Reflection::new(&bytes).unwrap().root().as_name().unwrap().into_owned();
    match Reader::from_image(bytes).unwrap().root().outline().unwrap() {
        Outline::Text(text) => assert_eq!(text, name),
        number => assert!(format!("{number:?}").ends_with(&format!("igned({name})")), "{number:?}"),
    }
    name
}

#[test]
fn small_values_come_back_and_read_as_people_write_them() {
    macro_rules! check {
        ($($ty:ty: $($text:literal),*;)*) => {$($(
            let value: $ty = $text.parse().unwrap();
            assert_eq!([format!("{:?}", round_trip(value)), reflected(value)], [$text; 2]);
        )*)*};
    }
    check! {
        u128: "7", "340282366920938463463374607431768211455";
        i128: "-7", "9223372036854775808", "-170141183460469231731687303715884105728";
        NonZero<u8>: "255";
        NonZero<isize>: "-3";
        NonZero<u128>: "18446744073709551616";
        Ipv4Addr: "192.0.2.1";
        Ipv6Addr: "2001:db8::1";
        IpAddr: "192.0.2.1", "2001:db8::1";
        SocketAddrV4: "192.0.2.1:443";
        SocketAddrV6: "[2001:db8::1%7]:443";
        SocketAddr: "192.0.2.1:443", "[2001:db8::1%7]:443";
    }
    round_trip((Duration::MAX, SocketAddrV6::new(Ipv6Addr::UNSPECIFIED, 1, 2, 3)));
    let before = UNIX_EPOCH - Duration::from_millis(1500);
    assert_eq!(
        (round_trip(before).get(), reflected(before)),
        (Some(before), "1969-12-31T23:59:58.5Z".into())
    );
    assert!(
        round_trip(BTreeSet::from([-1 << 70, -1_i128, 1, 1 << 64])).iter().map(zonal::I128::get).is_sorted()
    );

    let bytes = zonal::to_bytes(&HashMap::from([(IpAddr::from([192, 0, 2, 1]), 80_u8)])).unwrap();
    assert_eq!(Reflection::new(&bytes).unwrap().root().get("192.0.2.1").unwrap().as_name().unwrap(), "80");
    let port = Reader::from_image(bytes).unwrap().root().get("192.0.2.1").unwrap().unwrap();
    assert_eq!(port.outline().unwrap(), Outline::Unsigned(80));
}

#[test]
fn a_timestamp_prints_its_date() {
    let printed = |secs: i64| Timestamp::from_nanos(i128::from(secs) * 1_000_000_000).unwrap().to_string();
    let mut days = -135_140;
    for year in 1600..=2000 {
        let leap = i64::from(year % 4 == 0 && (year % 100 != 0 || year % 400 == 0));
        for (month, length) in (1..).zip([31, 28 + leap, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31]) {
            assert_eq!(printed(days * 86_400), format!("{year}-{month:02}-01T00:00:00Z"));
            days += length;
            assert_eq!(printed(days * 86_400 - 1), format!("{year}-{month:02}-{length}T23:59:59Z"));
        }
    }
    assert_eq!(printed(i64::MAX), "+292277026596-12-04T15:30:07Z");
    assert_eq!(printed(i64::MIN), "-292277022657-01-27T08:29:52Z");
}

#[derive(Mirror, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Id<T>(NonZero<u32>, PhantomData<fn() -> T>);

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct HasNoMirror;

#[test]
fn a_phantom_parameter_needs_no_mirror() {
    let id = Id::<HasNoMirror>(NonZero::<u32>::MIN, PhantomData);
    assert_eq!(round_trip(BTreeMap::from([(id, 1_u8)])).keys().next().unwrap().0.get(), 1);
}

#[zoned]
#[derive(Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
struct Lease<Owner> {
    number: NonZero<u16>,
    length: zonal::Duration,
    total: zonal::U128,
    address: zonal::Option<zonal::net::IpAddr>,
    owner: PhantomData<fn() -> Owner>,
}

#[test]
fn zoned_types_hold_them_too() {
    let address = Some(IpAddr::from([192, 0, 2, 1]));
    let mut zone = Zone::<Lease<()>>::new(NewLease {
        number: NonZero::<u16>::MIN,
        length: Duration::ZERO,
        total: u128::MAX,
        address,
        owner: PhantomData,
    });
    zone.edit(|z| z.length_mut().set(Duration::from_millis(2500)));
    let zone = Zone::<Lease<()>>::from_bytes(&zone.to_bytes()).unwrap();
    assert!(zone.length == Duration::from_millis(2500) && zone.total == u128::MAX);
    #[cfg(feature = "serde")]
    assert_eq!(
        serde_json::to_string(&zone).unwrap(),
        format!(
            r#"{{"number":1,"length":{{"secs":2,"nanos":500000000}},"total":{},"address":"192.0.2.1","owner":null}}"#,
            u128::MAX
        )
    );
}

#[cfg(feature = "serde")]
#[test]
fn serde_reads_them_as_it_reads_the_types_of_std() {
    #[zoned]
    #[derive(serde::Deserialize)]
    struct Visit {
        page: zonal::String,
        count: NonZero<u8>,
        at: Timestamp,
        from: zonal::Vec<zonal::net::SocketAddr>,
    }

    let json = r#"{"page": "/", "count": 2, "at": {"secs_since_epoch": 60, "nanos_since_epoch": 0}, "from": ["192.0.2.1:1"]}"#;
    let visit: Zone<Visit> = serde_json::from_str(json).unwrap();
    assert_eq!(
        format!("{} {} {}", visit.count, visit.at, visit.from[0]),
        "2 1970-01-01T00:01:00Z 192.0.2.1:1"
    );
    assert!(serde_json::from_str::<Zone<Visit>>(&json.replace(": 2,", ": 0,")).is_err());
}

#[test]
fn bytes_that_the_rust_type_would_refuse_do_not_open() {
    #[zoned(name = "zonal::Duration")]
    struct AnyDuration {
        secs: u64,
        nanos: u32,
    }

    #[zoned(name = "zonal::NonZero")]
    struct AnyNumber(u16);

    assert_eq!(Schema::of::<AnyDuration>(), Schema::of::<zonal::Duration>());
    let durations = [0, 1_000_000_000].map(|nanos| NewAnyDuration { secs: u64::MAX, nanos });
    let bytes = Zone::<zonal::Vec<AnyDuration>>::new(durations).to_bytes();
    let error = zonal::from_bytes::<Vec<Duration>>(&bytes).unwrap_err().to_string();
    assert!(error.ends_with("a whole second or more (at /1)"), "{error}");
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("lengths.zone"), &*bytes).unwrap();
    let loaded = zonal::load::<Vec<Duration>>(folder.path().join("lengths.zone")).unwrap_err().to_string();
    assert!(loaded.ends_with(&format!("lengths.zone: {error}")), "{loaded}");

    let bytes = Zone::<zonal::Vec<AnyNumber>>::new([1, 1, 0].map(NewAnyNumber)).to_bytes();
    let error = zonal::from_bytes::<Vec<NonZero<u16>>>(&bytes).unwrap_err().to_string();
    assert!(error.ends_with("a `NonZero` that is zero (at /2)"), "{error}");

    let error = zonal::from_bytes::<[NonZero<u128>; 2]>(&zonal::to_bytes(&[1_u128, 0]).unwrap()).unwrap_err();
    assert_eq!(error.to_string(), "the value at /1 cannot be restored: it is zero");
}
