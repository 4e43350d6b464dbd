//! Types with parameters and lifetimes, and recursive ones.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::fmt::Debug;
use std::hash::Hash;
use std::path::Path;
use std::rc::Rc;

use zonal::Mirror;
use zonal::mirror::HashKey;

use super::round_trip;

#[derive(Mirror, Debug, PartialEq)]
#[mirror(derive(PartialEq, Eq, PartialOrd, Ord, Hash))]
pub struct Tree<T = u8> {
    value: Option<T>,
    children: Vec<(u8, Self)>,
}

#[derive(Mirror, Debug, PartialEq)]
enum Expression<T: Clone + Debug> {
    Leaf(T),
    Block(Vec<Statement<T>>),
}

#[derive(Mirror, Debug, PartialEq)]
struct Statement<T>(Box<Expression<T>>, Rc<T>)
where
    T: Clone + Debug;

#[test]
fn recursive_generic_types_come_back() {
    let tree = |text: &str| Tree {
        value: None,
        children: vec![(1, Tree { value: Some(text.to_owned()), children: vec![] })],
    };
    let zone = round_trip(tree("leaf"));
    assert_eq!(zone.children[0].1.value.as_deref(), Some("leaf"));
    assert!(*zone == *round_trip(tree("leaf")) && *zone < *round_trip(tree("more")));
    round_trip(Expression::Block(vec![Statement(Box::new(Expression::Leaf(1_usize)), Rc::new(2))]));
}

trait Language {
    type Word;
}

#[derive(Debug, PartialEq)]
struct Numbers;

impl Language for Numbers {
    type Word = u32;
}

#[derive(Mirror, Debug, PartialEq)]
struct Text<L: Language, Cache, const N: usize> {
    words: [L::Word; N],
    #[mirror(skip)]
    cache: Option<Cache>,
}

#[derive(Mirror, Debug)]
struct Index<K, V, S = std::hash::RandomState> {
    hashed: HashMap<K, V, S>,
    ordered: BTreeMap<(K, u8), Index<K, V, S>>,
}

#[derive(Mirror, Debug)]
#[mirror(bound(K: Mirror<Zoned: HashKey + Ord> + Hash + Ord))]
struct Outer<K>(Index<K, u8>);

#[derive(Mirror, Debug, PartialEq)]
struct Parsed<T>(#[mirror(as_str)] T);

#[test]
fn parameters_get_only_the_bounds_that_they_need() {
    assert_eq!(round_trip(Text::<Numbers, Numbers, 2> { words: [4, 5], cache: None }).words, [4, 5]);
    assert_eq!(round_trip(Parsed(std::net::Ipv4Addr::BROADCAST)).0, "255.255.255.255");
    let outer = Outer(Index { hashed: HashMap::from([('k', 1)]), ordered: BTreeMap::new() });
    assert_eq!(
        zonal::from_bytes::<Outer<char>>(&zonal::to_bytes(&outer).unwrap()).unwrap().0.hashed[&'k'],
        1
    );
}

#[derive(Mirror, Debug, PartialEq)]
struct Line<'a, 'b, T: 'a> {
    host: &'a str,
    body: Option<&'a [u8]>,
    file: Part<'b>,
    extra: T,
}

#[derive(Mirror, Debug, PartialEq)]
struct Part<'a>(&'a Path, Vec<Part<'a>>);

#[derive(Mirror, Clone, Debug, PartialEq)]
struct Note<'a>(Cow<'a, str>);

#[derive(Mirror, Debug, PartialEq)]
#[mirror(owned)]
struct Notes<'a>(Vec<Note<'a>>);

#[derive(Mirror)]
#[mirror(name = "Notes", write_only)]
struct LentNotes<'a>(&'a [&'a Note<'a>]);

#[test]
fn borrowed_text_borrows_from_the_zone() {
    let host = String::from("a host of some length");
    let line = Line { host: &host, body: Some(b"body"), file: Part(Path::new("a"), vec![]), extra: 1_u8 };
    let zone = zonal::to_zone(&line).unwrap();
    let back = Line::from_zoned(&zone).unwrap();
    assert_eq!((&back, back.host.as_ptr()), (&line, zone.host.as_ptr()));

    let note = Note(Cow::from(&host));
    let notes: Notes<'static> = zonal::from_bytes(&zonal::to_bytes(&LentNotes(&[&note])).unwrap()).unwrap();
    assert_eq!(notes.0, [note]);
}
