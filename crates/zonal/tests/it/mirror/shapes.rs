//! Definitions that are legal Rust, and unusual.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;
use std::sync::Arc;

use zonal::Mirror;

use super::round_trip;

macro_rules! mirrored {
    ($($item:item)*) => { $(#[derive(Mirror, Debug, PartialEq)] $item)* };
}

#[test]
fn odd_layouts_and_names_come_back() {
    mirrored! {
        struct Unit;
        #[repr(u64)] enum Wide { Low = 1 << 40, High }
        #[repr(align(64))] struct Aligned(u8);
        struct Names { r#type: String, new: String, name: String, name_mut: u8 }
        struct Nothing(Box<()>, Rc<Unit>, [String; 0], HashMap<u8, ()>, Option<Unit>);
        enum Size { Mb(String), MB(String) }
        struct Lenient<T: ?Sized>(Box<T>);
    }

    let names = Names { r#type: "a".into(), new: "b".into(), name: "c".into(), name_mut: 4 };
    let nothing = Nothing(Box::new(()), Rc::new(Unit), [], [(1, ())].into(), Some(Unit));
    let zone =
        round_trip(([Wide::Low, Wide::High], vec![Aligned(1)], names, nothing, Lenient(Box::new(5_u8))));
    assert_eq!(zone.2.r#type, "a");
    assert_eq!(
        round_trip(Size::MB("1".into())).edit(|z| (z.mb_mut().is_some(), z.MB_mut().is_some())),
        (false, true)
    );
}

#[test]
fn a_type_holds_itself_through_an_alias() {
    type Link = Option<Box<Node>>;

    mirrored!(
        struct Node {
            value: u8,
            next: Link,
        }
    );

    let zone = round_trip(Node { value: 1, next: Some(Box::new(Node { value: 2, next: None })) });
    assert_eq!(zone.next.as_ref().unwrap().value, 2);
}

#[test]
fn keys_can_be_recursive_and_shared() {
    #[derive(Mirror, Debug, PartialEq, Eq, PartialOrd, Ord)]
    #[mirror(derive(PartialEq, Eq, PartialOrd, Ord))]
    enum Term {
        Atom(Arc<str>),
        Map(BTreeMap<Term, Term>),
    }

    let name = Arc::<str>::from("name");
    let term = Term::Map(BTreeMap::from([(Term::Atom(name.clone()), Term::Map(BTreeMap::new()))]));
    let zone = round_trip((term, HashSet::from([name.clone()]), name));
    assert!(zone.1.contains("name"));
    let (_, set, name) = <(Term, HashSet<Arc<str>>, Arc<str>)>::from_zoned(&zone).unwrap();
    assert!(Arc::ptr_eq(set.get("name").unwrap(), &name));
}
