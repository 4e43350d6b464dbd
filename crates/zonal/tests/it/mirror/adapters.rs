//! `with` and `as_str` inside containers, and the types that need them.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};
use std::error::Error;
use std::net::Ipv4Addr;
use std::rc::{Rc, Weak};

use zonal::Mirror;
use zonal::mirror::{Adapter, AsStr, Content};

use super::round_trip;

#[derive(Mirror, Debug, Default, PartialEq)]
struct Hosts {
    #[mirror(with = HashMap<AsStr, _>)]
    names: HashMap<Ipv4Addr, String>,
    #[mirror(with = BTreeMap<_, VecDeque<Box<Content>>>)]
    hits: BTreeMap<u8, VecDeque<Box<Cell<usize>>>>,
    #[mirror(as_str)]
    banned: [BTreeSet<Ipv4Addr>; 1],
}

#[test]
fn adapters_reach_into_containers() {
    let [low, high] = [9, 10].map(|last| Ipv4Addr::new(192, 0, 2, last));
    let zone = round_trip(Hosts {
        names: HashMap::from([(low, "low".into())]),
        hits: BTreeMap::from([(1, VecDeque::from([Box::new(Cell::new(7))]))]),
        banned: [BTreeSet::from([low, high])],
    });
    assert_eq!((zone.names["192.0.2.9"].as_str(), *zone.hits[&1][0]), ("low", 7));
    assert!(zone.banned[0].iter().eq(["192.0.2.10", "192.0.2.9"]));

    let mut zone = zone;
    zone.edit(|z| _ = z.names_mut().insert("nowhere", ""));
    assert_eq!(
        Hosts::from_zoned(&zone).unwrap_err().to_string(),
        "the value at /names/nowhere cannot be restored: invalid IPv4 address syntax"
    );
}

#[derive(Mirror, Default)]
struct Window {
    #[mirror(with = Vec<Weak<Content>>)]
    recent: Vec<Weak<RefCell<Window>>>,
    #[mirror(with = Vec<Rc<Content>>)]
    children: Vec<Rc<RefCell<Window>>>,
}

#[test]
fn a_weak_pointer_leads_to_what_the_value_owns() {
    let (child, outside) = (Rc::<RefCell<Window>>::default(), Rc::default());
    let recent = vec![Rc::downgrade(&child), Rc::downgrade(&outside), Weak::new()];
    let root = Window { recent, children: vec![child.clone()] };
    let back: Window = zonal::from_bytes(&zonal::to_bytes(&root).unwrap()).unwrap();
    assert!(Rc::ptr_eq(&back.recent[0].upgrade().unwrap(), &back.children[0]));
    assert_eq!(back.recent.iter().map(Weak::strong_count).collect::<Vec<_>>(), [1, 0, 0]);

    child.borrow_mut().recent.push(Rc::downgrade(&child));
    let error = zonal::to_bytes(&root).unwrap_err().to_string();
    assert!(
        error.contains("at /recent/0/recent/0") && error.ends_with("skip the field that leads back"),
        "{error}"
    );
}

#[derive(Debug, PartialEq)]
struct Token;

struct AsByte;

impl Adapter<Token> for AsByte {
    type Stored = u8;

    fn store(_: &Token) -> Result<u8, Box<dyn Error>> {
        Ok(0)
    }

    fn restore(_: u8) -> Result<Token, Box<dyn Error>> {
        Ok(Token)
    }
}

#[test]
fn elements_without_a_size_get_one_from_an_adapter() {
    #[derive(Mirror, Debug, PartialEq)]
    struct Tokens(#[mirror(with = Vec<AsByte>)] Vec<Token>);

    assert_eq!(round_trip(Tokens(vec![Token, Token])).0, [0, 0]);
}
