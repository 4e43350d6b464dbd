//! Links and nesting among relocatable zones. The tests of `zonal-slab` mix disciplines.

use zonal::{Empty, ErrorKind, Nested, PlaceError, Relocatable, Zone, zoned};

use crate::types::{Index, reopened, two_packages};

#[test]
fn links_hold_through_every_move() {
    crate::links::check_links::<Relocatable>();
}

#[zoned]
#[derive(Debug, PartialEq)]
struct Folder {
    index: Nested<Index>,
    folders: zonal::Vec<Nested<Folder>>,
}

fn folder() -> Zone<Folder> {
    Zone::new(NewFolder { index: two_packages(), folders: Empty })
}

#[test]
fn a_child_is_read_edited_replaced_and_lifted_out() {
    let mut zone = folder();
    zone.edit(|z| {
        z.folders_mut().extend([folder(), folder()]);
        let removed = z.folders_mut()[0]
            .edit(|child| child.index_mut().edit(|index| index.by_name_mut().remove("libc6").is_some()));
        assert!(removed.unwrap().unwrap());
        let emptied = z.folders[0].index.to_zone().unwrap();
        z.index_mut().set(emptied);
    });
    zone.compact();
    let zone = reopened(&zone);
    assert!(zone.index.by_name.is_empty() && zone.folders[0].index.by_name.is_empty());
    assert_eq!(zone.folders[1].index.by_name["libc6"].deps[0].name, "libgcc-s1");
    assert_eq!(zone.folders[1].to_bytes(), folder().to_bytes());
}

#[test]
fn a_childs_ref_is_foreign_to_its_parent() {
    folder()
        .edit(|z| assert_eq!(z.try_handle(&z.index.by_name["libc6"]).unwrap_err(), PlaceError::ForeignRef));
}

#[test]
fn a_child_that_does_not_fit_stays_as_it_was() {
    let mut zone = folder();
    zone.set_limit(zone.used_bytes());
    let grown = zone.edit(|z| z.index_mut().edit(|index| index.by_name_mut().reserve(1000)));
    assert_eq!(grown.unwrap_err().kind(), ErrorKind::Place(PlaceError::Full));
    assert_eq!(zone, folder());
}

#[test]
fn a_parent_is_refused_if_its_childs_types_differ() {
    let image = Zone::<Nested<u32>>::new(Zone::<u32>::new(1)).to_bytes();
    assert_eq!(Zone::<Nested<f32>>::from_bytes(&image).unwrap_err().kind(), ErrorKind::WrongType);
}
