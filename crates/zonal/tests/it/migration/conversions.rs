//! Conversions that a user names: which images each applies to, and how it fails.

use std::num::ParseIntError;
use std::sync::atomic::{AtomicU32, Ordering};

use zonal::{
    BTreeMap, Box, Boxed, Empty, ErrorKind, HashSet, Nested, Region, Relocatable, String, Vec, Zone,
    ZoneFile, with, zoned,
};

use super::{migrated, refusal, shown};
use crate::examples::custom_zone::Small;

#[zoned(try_from(String => Dep::parse))]
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Dep {
    name: String,
    least: u32,
}

impl Dep {
    fn parse(text: &str) -> Result<NewDep<&str, u32>, ParseIntError> {
        let (name, least) = text.split_once(">=").unwrap_or((text, "0"));
        Ok(NewDep { name, least: least.parse()? })
    }
}

#[zoned(from(bool => |&is_on| if is_on { State::On } else { State::Off }))]
#[derive(Clone, Copy, Debug)]
enum State {
    On,
    Off,
    Paused,
}

#[test]
fn a_type_converts_wherever_it_stands() {
    let texts = Zone::<Vec<String>>::new(["zlib>=12", "a library with a long name"]);
    let deps = r#"Dep { name: "zlib", least: 12 }, Dep { name: "a library with a long name", least: 0 }"#;
    assert_eq!(shown::<Vec<Dep>>(&texts), format!("[{deps}]"));
    assert_eq!(shown::<HashSet<Dep>>(&texts), format!("{{{deps}}}"));
    assert!(migrated::<HashSet<Dep>>(&texts).contains(&NewDep { name: "zlib", least: 12 }));
    assert_eq!(shown::<[Box<Dep>; 2]>(&migrated::<Vec<Box<str>>>(&texts)), format!("[{deps}]"));
    assert_eq!(
        shown::<Vec<zonal::Option<State>>>(&Zone::<Vec<bool>>::new([true, false])),
        "[Some(On), Some(Off)]"
    );
    assert_eq!(shown::<Vec<State, Small>>(&Zone::<Vec<bool>>::new([false])), "[Off]");

    let map = Zone::<BTreeMap<String, bool>>::new([("a>=10", true), ("a>=9", false)]);
    assert_eq!(
        format!("{:?}", migrated::<BTreeMap<Dep, State>>(&map).values().collect::<std::vec::Vec<_>>()),
        "[Off, On]"
    );
    let same = Zone::<HashSet<String>>::new(["a", "a>=0"]);
    assert_eq!(refusal::<HashSet<Dep>>(&same), "at /1, the key would become equal to another");
}

#[test]
fn a_failure_names_the_path() {
    let lists =
        Zone::<BTreeMap<String, Vec<String>>>::new([("git", ["a", "b"]), ("vim", ["c>=1", "d>=one"])]);
    assert_eq!(refusal::<BTreeMap<String, Vec<Dep>>>(&lists), "at /vim/1, invalid digit found in string");
    let lines = [
        "the root is `u8` in the image, which cannot be read as `Dep` or `String`",
        "the root is `u8` in the image, which does not convert to `Dep`",
        "the root is `u8` in the image, which does not convert to `String`",
    ];
    assert_eq!(refusal::<Dep>(&Zone::<u8>::new(1)), lines.join("\n  "));
}

/// Four releases of one type, as their programs wrote it.
mod written {
    use super::*;

    #[zoned(name = "Job")]
    pub struct First {
        pub secs: u16,
        pub owner: String,
    }

    #[zoned(name = "Job")]
    pub struct Second {
        pub timeout: String,
        pub owner: String,
    }

    #[zoned(name = "Job")]
    pub struct Third {
        pub timeout: u32,
        pub first: String,
        pub last: String,
    }
}

#[test]
fn fields_convert_from_each_shape_that_they_have_had() {
    #[zoned]
    #[derive(Debug)]
    struct Job<D: Region = Relocatable> {
        #[zoned(from(secs: u32 => |secs| u64::from(*secs) * 1000))]
        #[zoned(try_from(String<D> => |text| text.trim_end_matches("ms").parse::<u64>()))]
        timeout: u64,
        #[zoned(from(first: String<D>, last: String<D> => |first, last| format!("{first} {last}")))]
        owner: String<D>,
        #[zoned(from(owner: String<D> => |name| name.chars().next()), from(first: String<D> => |name| name.chars().next()))]
        initial: zonal::Option<char>,
    }

    fn check<D: Region>() {
        let job = r#"Job { timeout: 2000, owner: "Ada King", initial: Some('A') }"#;
        let first = Zone::<written::First>::new(written::NewFirst { secs: 2, owner: "Ada King" });
        let second =
            Zone::<written::Second>::new(written::NewSecond { timeout: "2000ms", owner: "Ada King" });
        let third =
            Zone::<written::Third>::new(written::NewThird { timeout: 2000, first: "Ada", last: "King" });
        assert_eq!([shown::<Job<D>>(&first), shown::<Job<D>>(&second), shown::<Job<D>>(&third)], [job; 3]);
        // A field that an image has is not worked out again.
        let edited = Zone::<Job>::new(NewJob { timeout: 1, owner: "Ada", initial: Some('X') });
        assert_eq!(migrated::<Box<Job<D>, D>>(&edited).initial.get(), Some('X'));
    }
    check::<Relocatable>();
    check::<Small>();
    let broken = Zone::<written::Second>::new(written::NewSecond { timeout: "soon", owner: "" });
    assert_eq!(refusal::<Job>(&broken), "at /timeout, invalid digit found in string");
}

#[test]
fn conversions_chain() {
    #[zoned(from(written::First => |old| NewSecond { timeout: format!("{}000", old.secs), owner: &old.owner }))]
    struct Second {
        timeout: String,
        owner: String,
    }

    #[zoned(try_from(Second => |old| old.timeout.parse::<u32>().map(|millis| NewJob { millis, owners: [&old.owner] })))]
    #[derive(Debug)]
    struct Job {
        millis: u32,
        owners: Vec<String>,
    }

    let first = Zone::<Vec<written::First>>::new([written::NewFirst { secs: 2, owner: "Ada" }]);
    let second: Zone<Vec<Second>> = migrated(&first);
    assert_eq!(
        [shown::<Vec<Job>>(&first), shown::<Vec<Job>>(&second)],
        [r#"[Job { millis: 2000, owners: ["Ada"] }]"#; 2]
    );
}

#[test]
fn conversions_that_lead_in_a_circle_end() {
    #[zoned(from(Odd => |odd| Even { half: odd.rest, is_exact: false }))]
    #[derive(Clone, Copy, Debug)]
    struct Even {
        half: u8,
        is_exact: bool,
    }

    #[zoned(from(Even => |even| Odd { rest: even.half, one: 1 }))]
    struct Odd {
        rest: u8,
        one: u8,
    }

    assert_eq!(
        shown::<Even>(&Zone::<Odd>::new(Odd { rest: 3, one: 1 })),
        "Even { half: 3, is_exact: false }"
    );
    assert!(refusal::<Even>(&Zone::<char>::new('x')).contains("cannot be read as `Even` or `Odd`"));
}

#[test]
fn a_type_that_two_routes_could_read_is_refused() {
    #[zoned]
    struct Stored<N> {
        price: N,
    }

    #[zoned]
    #[derive(Debug)]
    struct Item {
        #[zoned(from(f64 => |euros| (euros * 100.0).round() as u64))]
        price: u64,
    }

    #[zoned]
    #[derive(Debug)]
    struct Settled {
        #[zoned(from(f64 => |euros| (euros * 100.0).round() as u64), from(u32 => |&cents| u64::from(cents)))]
        price: u64,
    }

    assert_eq!(shown::<Item>(&Zone::<Stored<f64>>::new(Stored { price: 5.0 })), "Item { price: 500 }");
    assert_eq!(shown::<Item>(&Zone::<Stored<u64>>::new(Stored { price: 5 })), "Item { price: 5 }");
    let unclear = Zone::<Stored<u32>>::new(Stored { price: 5 });
    assert!(
        refusal::<Item>(&unclear)
            .starts_with("`Item.price` is `u32` in the image, which could be read as `u64` or `f64`")
    );
    assert_eq!(shown::<Settled>(&unclear), "Settled { price: 5 }");
}

#[test]
fn names_tell_types_of_one_shape_apart() {
    #[zoned]
    struct Fahrenheit(f32);

    #[zoned(from(Fahrenheit => |old| Celsius((old.0 - 32.0) / 1.8)))]
    #[derive(Clone, Copy, Debug)]
    struct Celsius(f32);

    #[zoned]
    struct Degrees(f32);

    assert_eq!(shown::<Celsius>(&Zone::<Fahrenheit>::new(Fahrenheit(32.0))), "Celsius(0.0)");
    assert_eq!(shown::<Box<Celsius>>(&Zone::<Celsius>::new(Celsius(32.0))), "Celsius(32.0)");
    assert!(
        refusal::<Celsius>(&Zone::<Degrees>::new(Degrees(32.0)))
            .contains("could be read as `Celsius` or `Fahrenheit`")
    );
}

#[test]
fn an_enum_with_a_conversion_can_still_gain_variants() {
    #[zoned]
    enum First {
        Number(u8),
        Word(String),
    }

    #[zoned]
    enum Second {
        Text(String),
        Count(u64),
    }

    #[zoned(from(First => |old| with(move |slot| match old {
        First::Number(number) => slot.put(NewThird::Count(u64::from(*number))),
        First::Word(word) => slot.put(NewThird::Text(word)),
    })))]
    #[derive(Debug)]
    enum Third {
        Text(String),
        Count(u64),
        Nothing,
    }

    assert_eq!(shown::<Third>(&Zone::<First>::new(NewFirst::Word("a"))), r#"Text("a")"#);
    assert_eq!(shown::<Third>(&Zone::<Second>::new(NewSecond::Count(7))), "Count(7)");
}

#[test]
fn an_old_field_is_not_dropped_because_the_new_one_is_there() {
    #[zoned]
    struct Between {
        secs: u32,
        millis: u64,
    }

    #[zoned]
    struct After {
        #[zoned(from(secs: u32 => |secs| u64::from(*secs) * 1000))]
        millis: u64,
    }

    #[zoned]
    #[derive(Debug)]
    struct Settled {
        #[zoned(from(secs: u32 => |secs| u64::from(*secs) * 1000))]
        #[zoned(from(secs: u32, millis: u64 => |&secs, &millis| millis.max(u64::from(secs) * 1000)))]
        millis: u64,
    }

    let between = Zone::<Between>::new(Between { secs: 2, millis: 0 });
    assert!(refusal::<After>(&between).contains("`After.secs` would be lost"));
    assert_eq!(shown::<Settled>(&between), "Settled { millis: 2000 }");
}

#[test]
fn a_conversion_sees_only_values_that_pass_their_hooks() {
    #[zoned(validate = check)]
    struct Divisor(u8);

    fn check(old: &Divisor) -> Result<(), &'static str> {
        if old.0 == 0 { Err("it is zero") } else { Ok(()) }
    }

    #[zoned(from(Divisor => |old| Share { percent: 100 / old.0, is_exact: 100 % old.0 == 0 }))]
    #[derive(Clone, Copy)]
    struct Share {
        percent: u8,
        is_exact: bool,
    }

    assert_eq!(migrated::<Share>(&Zone::<u8>::new(4)).percent, 25);
    assert!(refusal::<Share>(&Zone::<u8>::new(0)).ends_with("it is zero"));
}

#[test]
fn a_tail_is_converted() {
    #[zoned(from(u32 => |number| NewWord { uses: 1, text: if *number == 0 { "zero" } else { "more than zero" } }))]
    #[derive(Debug)]
    struct Word {
        uses: u8,
        text: str,
    }

    let words = r#"[Word { uses: 1, text: "more than zero" }, Word { uses: 1, text: "zero" }]"#;
    assert_eq!(shown::<Vec<Box<Word>>>(&Zone::<Vec<u32>>::new([1, 0])), words);
}

#[test]
fn a_tree_is_converted_from_its_leaves_up_and_each_node_once() {
    static CALLS: AtomicU32 = AtomicU32::new(0);

    #[zoned]
    struct Stored {
        below: Option<Box<Stored>>,
        size: u8,
    }

    #[zoned]
    struct Old {
        below: Option<Box<Node>>,
        size: u8,
    }

    #[zoned(from(Old => |old| {
        CALLS.fetch_add(1, Ordering::Relaxed);
        NewNode { child: &old.below, total: u32::from(old.size) + old.below.as_ref().map_or(0, |node| node.total) }
    }))]
    struct Node {
        child: Option<Box<Node>>,
        total: u32,
    }

    let chain = |depth: u32| {
        let mut zone = Zone::<Stored>::new(NewStored { below: Empty, size: 2 });
        for _ in 1..depth {
            zone.edit(|z| {
                let below = z.replace(NewStored { below: Empty, size: 2 });
                z.below_mut().set(Some(Boxed(below)));
            });
        }
        zone
    };
    assert_eq!((migrated::<Node>(&chain(128)).total, CALLS.load(Ordering::Relaxed)), (256, 128));
    assert!(refusal::<Node>(&chain(129)).contains("more than 128 deep"));
}

#[test]
fn nested_zones_convert_and_are_converted() {
    #[zoned]
    struct Before {
        page: Nested<Vec<String>>,
    }

    #[zoned]
    #[derive(Debug)]
    struct After {
        page: Nested<Vec<Dep>>,
        #[zoned(from(page: Nested<HashSet<String>> => |page| page.contains("a>=1")))]
        has_a: bool,
    }

    let shelf =
        |words: [&str; 2]| Zone::<Vec<Before>>::new([NewBefore { page: &Zone::<Vec<String>>::new(words) }]);
    let after: Zone<Vec<After>> = migrated(&shelf(["a>=1", "b"]));
    assert_eq!((after[0].page[0].least, after[0].has_a), (1, true));
    assert_eq!(refusal::<Vec<After>>(&shelf(["a", "b>=x"])), "at /0/page/1, invalid digit found in string");
}

#[test]
fn a_live_file_is_converted_and_tells_that_it_was() -> Result<(), zonal::Error> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("deps.zone");
    let mut file = ZoneFile::<Vec<String>>::open_or_create(&path, ["a"])?;
    file.transact(|z| z.try_push("a long name that came later>=2").map_err(zonal::Error::from))?;
    assert_eq!(Zone::<Vec<Dep>>::migrate_bytes(&std::fs::read(&path)?)?[1].least, 2);
    let mut zone = Zone::<Vec<Dep>>::migrate(&path)?;
    zone.compact();
    assert!(zone.was_migrated() && zone.clone().was_migrated());
    zone.save_live(&path)?;
    assert!(!Zone::<Vec<Dep>>::migrate(&path)?.was_migrated());
    assert_eq!(ZoneFile::<Vec<Dep>>::open(&path)?[1].least, 2);
    assert_eq!(file.refresh().unwrap_err().kind(), ErrorKind::WrongType);
    Ok(())
}
