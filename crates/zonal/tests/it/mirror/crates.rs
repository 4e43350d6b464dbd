//! The types of the crates that have a feature.

use std::collections::HashMap;
use std::hash::RandomState;

use indexmap::{IndexMap, IndexSet};
use smallvec::SmallVec;
use uuid::Uuid;

use super::round_trip;
use super::small::reflected;

#[test]
fn ids_urls_and_bytes_come_back() {
    let id = Uuid::from_u128(0x0011_2233_4455_6677_8899_aabb_ccdd_eeff);
    let url = url::Url::parse("https://example.org/a?b").unwrap();
    assert_eq!(round_trip(HashMap::from([(id, url)]))[&id], "https://example.org/a?b");
    assert_eq!(reflected(id), id.to_string());
    assert_eq!(*round_trip(bytes::Bytes::from_static(b"abc")), *b"abc");
    round_trip(bytes::BytesMut::from("abc"));
    let error = zonal::from_bytes::<[url::Url; 1]>(&zonal::to_bytes(&["no url"]).unwrap()).unwrap_err();
    assert!(error.to_string().starts_with("the value at /0 cannot be restored: relative URL"), "{error}");
}

#[test]
fn times_come_back() {
    for time in [jiff::Timestamp::MAX, jiff::Timestamp::new(-1, -500).unwrap(), jiff::Timestamp::MIN] {
        round_trip(time);
        assert_eq!(reflected(time), time.to_string());
    }
    let date = jiff::civil::date(2000, 2, 29);
    let zoned = date.to_zoned_datetime(jiff::tz::TimeZone::fixed(jiff::tz::offset(2))).unwrap();
    let zone =
        round_trip((date, date.at(1, 2, 3, 4), jiff::civil::Time::MAX, zoned, jiff::SignedDuration::MIN));
    assert_eq!(zone.0, "2000-02-29");
    let span = jiff::Span::new().months(-1).milliseconds(1500);
    assert_eq!(zonal::from_bytes::<jiff::Span>(&zonal::to_bytes(&span).unwrap()).unwrap().fieldwise(), span);
}

#[test]
fn collections_keep_their_order() {
    let map: IndexMap<String, u8, RandomState> = (0..20).rev().map(|n| (n.to_string(), n)).collect();
    let zone = round_trip(map.clone());
    assert!(zone.values().eq(map.values()) && zone["7"] == 7);
    assert!(
        IndexMap::<String, u8, RandomState>::keys(&zonal::Mirror::from_zoned(&*zone).unwrap()).eq(map.keys())
    );
    assert!(round_trip(IndexSet::<_, RandomState>::from_iter([3, 1, 2])).iter().eq(&[3, 1, 2]));

    let bytes = round_trip(SmallVec::<[u16; 4]>::from_slice(&[1, 2])).to_bytes();
    assert!(!zonal::from_bytes::<SmallVec<[u16; 4]>>(&bytes).unwrap().spilled());
}
