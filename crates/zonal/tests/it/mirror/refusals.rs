//! Values that one side cannot hold.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::net::Ipv4Addr;
use std::rc::Rc;

use zonal::{ErrorKind, Mirror, PlaceError};

use super::sharing::Node;

#[derive(Mirror, Debug)]
enum Route<A> {
    Via { hops: Vec<(u8, A)> },
}

#[derive(Mirror, Debug)]
struct Host(#[mirror(as_str)] Ipv4Addr);

#[derive(Mirror)]
struct Text(String);

#[test]
fn a_refused_value_is_named_by_its_path() {
    let hops = vec![(0, Text("192.0.2.1".into())), (0, Text("nowhere".into()))];
    let bytes = zonal::to_bytes(&HashMap::from([("a/b", Route::Via { hops })])).unwrap();
    let error = zonal::from_bytes::<HashMap<String, Route<Host>>>(&bytes).unwrap_err();
    assert_eq!(
        error.to_string(),
        "the value at /a~1b/Via/hops/1/1 cannot be restored: invalid IPv4 address syntax"
    );
    assert_eq!(error.kind(), ErrorKind::Malformed);
}

#[cfg(unix)]
#[test]
fn a_path_that_is_not_unicode_is_refused_and_nothing_is_lost() {
    use std::os::unix::ffi::OsStrExt;

    let source = super::Source::Path(std::ffi::OsStr::from_bytes(b"a\xff").into());
    let package = super::Package { sources: vec![source], ..super::package() };
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("package.zone");
    zonal::save(&path, &super::package()).unwrap();
    let error = zonal::save(&path, &package).unwrap_err();
    assert!(
        error.to_string().ends_with(r#"at /sources/0/Path cannot be stored: "a\xFF" is not UTF-8"#),
        "{error}"
    );
    assert_eq!(error.kind(), ErrorKind::Invalid);
    assert_eq!(zonal::load::<super::Package>(&path).unwrap(), super::package());

    let mut zone = zonal::to_zone(&vec![super::package()]).unwrap();
    assert_eq!(zone.edit(|z| z.try_push(&package)), Err(PlaceError::NoMirror));
    assert_eq!(zone.len(), 1);
}

#[derive(Mirror, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct Partial(u8, #[mirror(skip)] u8);

#[test]
fn keys_that_collide_are_refused_in_both_directions() {
    let keys = || [Partial(1, 1), Partial(2, 0), Partial(1, 2)];
    let errors = [
        zonal::to_bytes(&HashSet::from(keys())),
        zonal::to_bytes(&BTreeSet::from(keys())),
        zonal::to_bytes(&HashMap::from(keys().map(|key| (key, 0)))),
        zonal::to_bytes(&BTreeMap::from(keys().map(|key| (key, 0)))),
    ];
    for error in errors.map(Result::unwrap_err) {
        assert_eq!(
            error.to_string(),
            "the value cannot be stored: two of its keys are both stored as Partial(1)"
        );
    }
    let bytes = zonal::to_bytes(&[BTreeSet::from(["L1", "L01"])]).unwrap();
    let error = zonal::from_bytes::<[BTreeSet<super::Level>; 1]>(&bytes).unwrap_err().to_string();
    assert!(
        error.starts_with(r#"the value at /0 cannot be restored: its key "L1" equals another"#),
        "{error}"
    );
}

#[test]
fn cycles_borrowed_cells_and_spent_ranges_are_refused() {
    let node = Rc::new(RefCell::new(Node::default()));
    let root = Node { next: vec![node.clone()], ..Node::default() };
    node.borrow_mut().next.push(node.clone());
    let error = zonal::to_bytes(&root).unwrap_err().to_string();
    assert!(
        error.starts_with(
            "the value at /next/0/next/0 cannot be stored: it is a shared object that holds itself"
        ),
        "{error}"
    );
    let mut open = node.borrow_mut();
    open.next.clear();
    assert!(zonal::to_bytes(&root).unwrap_err().to_string().contains("borrowed"));

    let mut spent = 1..=1;
    spent.next();
    assert!(zonal::to_bytes(&spent).unwrap_err().to_string().contains("iterated to its end"));
}

#[test]
fn a_hook_guards_a_private_invariant() {
    #[derive(Mirror, Debug)]
    #[mirror(name = "Text", validate = is_word)]
    struct Word(String);

    fn is_word(word: &ZonedWord) -> Result<(), &'static str> {
        if word.0.contains(' ') { Err("it has a space") } else { Ok(()) }
    }

    let bytes = zonal::to_bytes(&Text("two words".into())).unwrap();
    assert!(zonal::from_bytes::<Word>(&bytes).unwrap_err().to_string().contains("it has a space"));
    assert_eq!(zonal::to_bytes(&Word("two words".into())).unwrap_err().kind(), ErrorKind::Invalid);
}
