//! Zoned types through serde, beside the same types on std's containers.

use ::serde::de::{DeserializeOwned, Deserializer};
use ::serde::{Deserialize, Serialize};
use zonal::serde::DeserializeIn;
use zonal::{Arena, Discipline, Empty, Heap, Ref, Region, Relocatable, Root, Zone, zoned};

use crate::examples::custom_zone::Small;

/// Defines the types twice: zoned, and as a serde user has them today.
macro_rules! twice {
    ($($item:item)*) => {
        mod in_zone {
            use zonal::{BTreeMap, BTreeSet, Box, Option as Maybe, String, Vec, zoned};

            use super::*;
            $(#[zoned] #[derive(Serialize, Deserialize)] $item)*
        }

        #[expect(dead_code, reason = "a skipped field is never read")]
        mod on_std {
            use std::collections::{BTreeMap, BTreeSet};
            use std::option::Option as Maybe;

            use super::*;
            $(#[derive(Serialize, Deserialize)] $item)*
        }
    };
}

fn main_branch() -> String {
    "the main branch".into()
}

fn shouted<'de, F: Deserializer<'de>>(from: F) -> Result<String, F::Error> {
    String::deserialize(from).map(|text| text.to_uppercase())
}

twice! {
    #[serde(rename_all = "kebab-case", deny_unknown_fields)]
    pub struct Project {
        pub full_name: String,
        #[cfg_attr(test, serde(alias = "stars"))]
        pub star_count: u32,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub home: Option<String>,
        pub fork_of: Option<Box<Project>>,
        pub score: Maybe<f64>,
        #[serde(default = "main_branch")]
        pub branch: String,
        #[serde(default, deserialize_with = "shouted")]
        pub code: String,
        #[serde(skip)]
        pub cache: Vec<u8>,
        #[serde(default)]
        pub level: Level,
        #[serde(default)]
        pub labels: BTreeMap<u16, BTreeSet<String>>,
    }

    #[derive(Clone, Copy, Default)]
    #[serde(rename_all = "lowercase")]
    pub enum Level { Low, #[default] Usual }

    pub enum External { Unit, New(String), Tuple(u8, Vec<u8>), Record { pair: [String; 2] } }

    #[serde(tag = "type")]
    pub enum Internal { Push { commits: Vec<String> }, Wrapped(Point), #[serde(other)] Other }

    #[serde(tag = "t", content = "c")]
    pub enum Adjacent { Text(String), Nothing }

    #[serde(untagged)]
    pub enum Untagged { Number(i64), Text(String), List(Vec<Untagged>) }

    pub struct Point { pub x: f32, pub y: [i8; 2] }

    #[serde(transparent)]
    pub struct Id(pub String);

    pub struct Flat<T> { pub id: Id, #[serde(flatten)] pub point: Point, #[serde(flatten)] pub rest: BTreeMap<String, T> }
}

/// Both sides must print the same value, or the same error.
fn agree<
    Z: Root<Discipline: Region> + DeserializeIn<Z::Discipline> + Serialize,
    S: DeserializeOwned + Serialize,
>(
    accepted: &[&str],
    refused: &[&str],
) {
    for json in accepted {
        let zone: Zone<Z> = serde_json::from_str(json).unwrap();
        let expected = serde_json::to_string(&serde_json::from_str::<S>(json).unwrap()).unwrap();
        assert_eq!(serde_json::to_string(&crate::types::reopened(&zone)).unwrap(), expected);
        let streamed: Zone<Z> = serde_json::from_reader(json.as_bytes()).unwrap();
        assert_eq!(streamed.to_bytes(), zone.to_bytes());
    }
    for json in refused {
        let error = serde_json::from_str::<Zone<Z>>(json).err().unwrap().to_string();
        assert_eq!(error, serde_json::from_str::<S>(json).err().unwrap().to_string());
    }
}

#[test]
fn field_attributes_mean_what_they_do_in_serde() {
    let parent =
        r#"{"full-name": "a \"quoted\" ñame", "stars": 3, "code": "abc", "level": "low", "score": 1.5}"#;
    let child = format!(
        r#"{{"labels": {{"7": ["b", "a", "b"], "3": [], "7": ["z"]}}, "star-count": 0, "full-name": "", "home": "here", "fork-of": {parent}}}"#
    );
    let refused = [
        r#"{"stars": 3}"#,
        r#"{"full-name": 3}"#,
        r#"{"full-name": "a", "stars": -1}"#,
        r#"{"full-name": "a", "full-name": "b"}"#,
        r#"{"full-name": "a", "cache": []}"#,
        r#"{"labels": {"x": []}}"#,
        r#"{"level": "high"}"#,
        "7",
    ];
    agree::<in_zone::Project, on_std::Project>(&[parent, &child], &refused);
}

#[test]
fn every_form_of_enum_is_read() {
    agree::<zonal::Vec<in_zone::External>, Vec<on_std::External>>(
        &[
            r#"["Unit", {"New": "a long enough text"}, {"Tuple": [1, [2]]}, {"Record": {"pair": ["a", "b"]}}]"#,
        ],
        &[r#"["Other"]"#, r#"[{"Record": {"pair": ["a"]}}]"#, "{}"],
    );
    agree::<zonal::Vec<in_zone::Internal>, Vec<on_std::Internal>>(
        &[
            r#"[{"commits": ["the tag comes last"], "type": "Push"}, {"type": "Wrapped", "x": 1, "y": [1, 2]}, {"type": "?"}]"#,
        ],
        &[r#"[{"commits": []}]"#],
    );
    agree::<in_zone::Adjacent, on_std::Adjacent>(
        &[r#"{"c": "content first", "t": "Text"}"#, r#"{"t": "Nothing"}"#],
        &[],
    );
    agree::<in_zone::Untagged, on_std::Untagged>(&[r#"[1, ["a long enough text", []], -2]"#], &["[null]"]);
    agree::<in_zone::Flat<u8>, on_std::Flat<u8>>(
        &[r#"{"b": 2, "x": 0.5, "id": "flat", "y": [0, 1], "a": 1}"#],
        &[],
    );
}

#[zoned]
#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Tree<T, D: Discipline = Relocatable> {
    value: T,
    #[serde(default)]
    children: zonal::HashMap<zonal::String<D>, Self, D>,
}

#[test]
fn one_derive_serves_every_discipline() {
    let json = r#"{"value":1,"children":{"the first child":{"value":2,"children":{}},"b":{"value":3,"children":{}}}}"#;
    let small: Zone<Tree<u8, Small>> = serde_json::from_str(json).unwrap();
    let on_heap: Tree<u8, Heap> = serde_json::from_str(json).unwrap();
    assert_eq!(small.children["the first child"].value, 2);
    assert_eq!(serde_json::to_string(&small).unwrap(), json);
    assert_eq!(serde_json::to_string(&on_heap).unwrap(), json);
    assert!(serde_json::from_str::<Tree<u8, Heap>>(&json[..70]).unwrap_err().is_eof());
}

#[test]
fn a_default_serves_every_discipline() {
    fn three() -> Option<u8> {
        Some(3)
    }

    #[zoned]
    #[derive(Deserialize)]
    struct Limit(u8, #[serde(default = "three")] zonal::Option<u8>);

    let small: Zone<zonal::Vec<Limit, Small>> = serde_json::from_str("[[1]]").unwrap();
    let usual: Zone<Limit> = serde_json::from_str("[1]").unwrap();
    assert_eq!((small[0].1.get(), usual.1.get()), (Some(3), Some(3)));
}

#[test]
fn a_binary_format_round_trips() {
    #[zoned]
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Blob {
        bytes: zonal::Vec<u8>,
        symbol: Ref<Symbol>,
        samples: zonal::Box<[f32]>,
        seen: zonal::HashSet<u64>,
    }

    #[zoned]
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Symbol(u8, str);

    let json = r#"{"bytes": [1, 2], "symbol": [3, "a tail"], "samples": [0.5], "seen": [9, 8, 7, 6, 5, 9]}"#;
    let zone: Zone<Blob> = serde_json::from_str(json).unwrap();
    assert_eq!((&zone.symbol.1, zone.seen.len()), ("a tail", 5));
    let packed = rmp_serde::to_vec_named(&zone).unwrap();
    assert_eq!(rmp_serde::from_slice::<Zone<Blob>>(&packed).unwrap(), zone);
    assert_eq!(*rmp_serde::from_slice::<Zone<zonal::Vec<u8>>>(b"\xc4\x02hi").unwrap(), *b"hi");
}

#[test]
fn hooks_guard_what_is_deserialized() {
    #[zoned(validate = Self::check)]
    #[derive(Clone, Copy, Deserialize)]
    struct Percent(u8);

    #[zoned]
    #[derive(Clone, Copy, Deserialize)]
    struct Span(Percent, zonal::Option<Percent>);

    #[zoned(validate = Self::check)]
    #[derive(Deserialize)]
    struct Spans(zonal::Vec<Span>, zonal::Box<Name>);

    #[zoned(validate = Self::check)]
    #[derive(Deserialize)]
    struct Name(str);

    impl Percent {
        fn check(&self) -> Result<(), &'static str> {
            if self.0 <= 100 { Ok(()) } else { Err("over 100") }
        }
    }

    impl Spans {
        fn check(&self) -> Result<(), &'static str> {
            if self.0.is_empty() { Err("no span") } else { Ok(()) }
        }
    }

    impl Name {
        fn check(&self) -> Result<(), &'static str> {
            if self.0.is_empty() { Err("no name") } else { Ok(()) }
        }
    }

    let read = |json: &str| serde_json::from_str::<Zone<Spans>>(json).map_err(|error| error.to_string());
    assert_eq!(&read(r#"[[[1, 100]], "a name"]"#).unwrap().1.0, "a name");
    for (json, why) in [
        (r#"[[[1, 101]], "a"]"#, "over 100"),
        (r#"[[], "a"]"#, "no span"),
        (r#"[[[1, null]], ""]"#, "no name"),
    ] {
        assert!(read(json).err().unwrap().contains(why), "{json}");
    }
}

#[test]
fn a_full_zone_is_the_deserializers_error() {
    let json = serde_json::to_string(&vec!["a long enough text"; 1000]).unwrap();
    let mut from = serde_json::Deserializer::from_str(&json);
    let error = Zone::<zonal::Vec<zonal::String>>::deserialize_with(Arena::new().with_limit(4096), &mut from)
        .unwrap_err();
    assert!(error.to_string().starts_with("the zone is full"), "{error}");
}

#[test]
fn a_limit_is_reported_where_serde_would_try_something_else() {
    #[zoned]
    #[derive(Debug, Deserialize)]
    #[serde(untagged)]
    enum Either {
        Text { text: zonal::String },
        Deeper(zonal::Vec<Either>),
        Other {},
    }

    #[zoned]
    #[derive(Debug, Deserialize)]
    struct Flat(zonal::Option<Reply>);

    #[zoned]
    #[derive(Debug, Deserialize)]
    struct Reply {
        #[serde(flatten)]
        page: zonal::Option<Page>,
    }

    #[zoned]
    #[derive(Debug, Deserialize)]
    struct Page {
        text: zonal::String,
    }

    let (long, small) = (serde_json::json!({"text": "x".repeat(10_000)}), || Arena::new().with_limit(4096));
    let full = [
        Zone::<Either>::deserialize_with(small(), &long).unwrap_err(),
        Zone::<Flat>::deserialize_with(small(), &long).unwrap_err(),
    ];
    assert!(full.iter().all(|error| error.to_string().starts_with("the zone is full")), "{full:?}");
    let deep = (0..300).fold(serde_json::json!([]), |inner, _| serde_json::Value::Array(vec![inner]));
    assert!(Zone::<Either>::deserialize(&deep).unwrap_err().to_string().contains("nests more than 256 deep"));
    // The failure is forgotten with the call that had it.
    assert_eq!(Zone::<Reply>::deserialize(&long).unwrap().page.as_ref().unwrap().text.len(), 10_000);
}

#[test]
fn one_large_object_behind_many_refs_is_refused() {
    let written = |refs: usize| {
        let mut zone = Zone::<zonal::Vec<Ref<str>>>::new(Empty);
        zone.edit(|z| {
            let text = z.add::<str>(&*"x".repeat(1 << 20));
            z.extend(vec![text; refs]);
        });
        rmp_serde::encode::write(&mut std::io::sink(), &zone).map_err(|error| error.to_string())
    };
    assert_eq!(written(1000), Ok(()));
    assert!(written(2000).unwrap_err().contains("over 1,000 times as large"));
}

#[zoned]
#[derive(Serialize, Deserialize)]
struct Node(zonal::Vec<Ref<Node>>);

/// A chain in which each node points `width` times at the next.
fn chain(len: usize, width: usize) -> Zone<Node> {
    let mut zone = Zone::<Node>::new(NewNode(Empty));
    zone.edit(|z| {
        let last = z.add(NewNode(Empty));
        let first = (1..len).fold(last, |next, _| z.add(NewNode(vec![next; width])));
        z._0_mut().push(first);
    });
    zone
}

#[test]
fn what_a_tree_cannot_say_is_an_error() {
    let error = |zone: &Zone<Node>| serde_json::to_writer(std::io::sink(), zone).unwrap_err().to_string();
    assert!(error(&chain(100_000, 1)).contains("nests more than 256 deep"));
    assert!(error(&chain(60, 2)).contains("over 1,000 times as large"));
    let mut cycle = chain(1, 1);
    cycle.edit(|z| {
        let node = z.handle(&z.0[0]);
        z[node]._0_mut().push(node);
    });
    assert!(error(&cycle).contains("a cycle"));
    assert_eq!(serde_json::to_string(&chain(2, 2)).unwrap(), "[[[],[]]]");

    let deep = (0..300).fold(serde_json::json!([]), |inner, _| serde_json::Value::Array(vec![inner]));
    assert!(Zone::<Node>::deserialize(&deep).err().unwrap().to_string().contains("nests more than 256 deep"));
}

#[test]
fn a_zone_can_be_read_within_the_reading_of_another() {
    fn embedded<'de, F: Deserializer<'de>>(from: F) -> Result<String, F::Error> {
        let inner: Zone<Tree<zonal::String>> = Deserialize::deserialize(from)?;
        Ok(inner.value.to_string())
    }

    #[zoned]
    #[derive(Deserialize)]
    struct Outer(zonal::String, #[serde(deserialize_with = "embedded")] zonal::String, zonal::String);

    let zone: Zone<Outer> =
        serde_json::from_str(r#"["before the other", {"value": "in the other"}, "after the other"]"#)
            .unwrap();
    let zone = crate::types::reopened(&zone);
    assert_eq!([&*zone.0, &zone.1, &zone.2], ["before the other", "in the other", "after the other"]);
}

#[test]
fn links_and_nested_zones_round_trip() {
    #[zoned]
    #[derive(Serialize, Deserialize)]
    struct Book {
        author: zonal::Link<Node>,
        pages: zonal::Vec<zonal::Nested<Tree<u8, Small>>>,
    }

    let json = r#"{"author":{"zone":7,"export":0},"pages":[{"value":1,"children":{}}]}"#;
    let book: Zone<Book> = serde_json::from_str(json).unwrap();
    assert_eq!((book.author.number(), book.pages[0].to_zone().unwrap().value), (0, 1));
    assert_eq!(serde_json::to_string(&book).unwrap(), json);
}
