//! Links and nesting among relocatable zones. The tests of `zonal-slab` mix disciplines.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use zonal::{Empty, Error, ErrorKind, LinkError, Nested, PlaceError, Relocatable, Zone, ZoneId, zoned};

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
        let removed = z.folders_mut()[0].edit(|child| {
            child.index_mut().edit(|index| Ok::<_, Error>(index.by_name_mut().remove("libc6").is_some()))
        });
        assert!(removed.unwrap());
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
    let grown =
        zone.edit(|z| z.index_mut().edit(|index| Ok::<_, Error>(index.by_name_mut().try_reserve(1000)?)));
    assert_eq!(grown.unwrap_err().kind(), ErrorKind::Place(PlaceError::Full));
    assert_eq!(zone, folder());
}

#[test]
fn a_child_that_does_not_grow_is_edited_in_a_full_parent() {
    let mut parent = Zone::<Nested<zonal::Vec<u64>>>::new(Zone::<zonal::Vec<u64>>::new(0..9));
    parent.set_limit(parent.used_bytes());
    for len in [9, 2, 0, 9] {
        parent.edit(|z| z.edit(|child| Ok::<_, Error>(child.try_set(100..100 + len)?))).unwrap();
        assert!(reopened(&parent).iter().copied().eq(100..100 + len));
    }
}

#[test]
fn a_closure_that_fails_or_panics_changes_no_child() {
    let mut zone = folder();
    for panics in [false, true] {
        let edit = || {
            zone.edit(|z| {
                z.index_mut().edit(|index| {
                    index.by_name_mut().clear();
                    if panics {
                        resume_unwind(Box::new(()))
                    } else {
                        Err::<(), Error>(PlaceError::Full.into())
                    }
                })
            })
        };
        assert_eq!(
            catch_unwind(AssertUnwindSafe(edit)).ok().map(|edited| edited.is_err()),
            (!panics).then_some(true)
        );
        assert_eq!(zone.to_bytes(), folder().to_bytes());
    }
}

#[test]
fn a_link_from_a_failed_edit_of_a_child_never_means_another_object() {
    type Child = Option<zonal::Ref<u32>>;
    let mut child = Zone::<Child>::new(Empty);
    child.set_id(ZoneId::new(1).unwrap());
    let (mut parent, mut links) = (Zone::<Nested<Child>>::new(child), Vec::new());
    for outcome in [Err(PlaceError::Full), Ok(())] {
        let edited = parent.edit(|z| {
            z.edit(|child| {
                links.push(child.export(child.add::<u32>(links.len() as u32)).unwrap());
                outcome.map_err(Error::from)
            })
        });
        assert_eq!(edited.is_ok(), outcome.is_ok());
    }
    let child = reopened(&parent).to_zone().unwrap();
    assert_eq!((child.resolve(links[0]), child.resolve(links[1])), (Err(LinkError::Withdrawn), Ok(&1)));
}

#[test]
fn a_parent_is_refused_if_its_childs_types_differ() {
    let image = Zone::<Nested<u32>>::new(Zone::<u32>::new(1)).to_bytes();
    assert_eq!(Zone::<Nested<f32>>::from_bytes(&image).unwrap_err().kind(), ErrorKind::WrongType);
}
