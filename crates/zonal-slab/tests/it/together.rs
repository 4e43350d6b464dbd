//! The core's containers, links and nesting under `Slab`.

use zonal::{Empty, Nested, Ref, Zone, zoned};
use zonal_slab::{Collected, Slab};

#[test]
fn containers_match_stds() {
    crate::model::check_region::<Slab>();
}

#[test]
fn links_hold_through_collection_and_every_move() {
    crate::links::check_links::<Slab>();
}

#[zoned(in Slab)]
#[derive(Debug, PartialEq)]
struct Session {
    notes: zonal::Vec<Ref<Nested<zonal::String, Slab>, Slab>, Slab>,
}

#[zoned]
#[derive(Debug, PartialEq)]
struct Server {
    motd: Nested<zonal::String>,
    session: Nested<Session>,
}

#[test]
fn zones_of_mixed_types_nest() {
    let note = Zone::<zonal::String>::new("a relocatable zone in a slab zone");
    let mut session = Zone::<Session>::new(NewSession { notes: Empty });
    session.edit(|z| {
        let notes = [z.add(&note), z.add(&note)];
        z.notes_mut().push(notes[1]);
    });
    session.collect();
    session.verify().unwrap();
    assert_eq!(**session.notes[0], *note);

    let mut server = Zone::<Server>::new(NewServer { motd: &note, session: &session });
    let edited = server.edit(|z| {
        z.session_mut().edit(|session| {
            let first = session.notes_mut()[0].handle();
            session[first].edit(|note| note.try_push_str(" in a relocatable one").map_err(zonal::Error::from))
        })
    });
    edited.unwrap();
    server.compact();
    let opened = Zone::<Server>::from_bytes(&server.to_bytes()).unwrap();
    assert_eq!(opened, server);
    assert_eq!(
        **opened.session.to_zone().unwrap().notes[0],
        "a relocatable zone in a slab zone in a relocatable one"
    );
}

#[test]
fn a_type_that_a_slab_child_shares_too_can_be_exported() {
    #[zoned]
    struct Parent {
        child: Nested<Option<Ref<u64, Slab>>>,
        deeper: zonal::Vec<zonal::Vec<Ref<u64>>>,
    }

    let mut zone = Zone::<Parent>::new(NewParent { child: Zone::new(Empty), deeper: Empty });
    zone.set_id(zonal::ZoneId::new(1).unwrap());
    let link = zone.edit(|z| z.export(z.add::<u64>(7))).unwrap();
    assert_eq!(Zone::<Parent>::from_bytes(&zone.to_bytes()).unwrap().resolve(link), Ok(&7));
}

/// A slab zone knows its objects by their address, and the viewed bytes may lie in one of its vectors.
#[test]
fn a_hook_sees_no_slab_ref_into_viewed_bytes() {
    thread_local!(static SEEN: std::cell::Cell<usize> = const { std::cell::Cell::new(0) });

    #[zoned(in Slab, validate = Self::note)]
    struct Child {
        object: Ref<u64, Slab>,
    }

    impl Child {
        fn note(&self) -> Result<(), &'static str> {
            SEEN.set(Ref::addr(&self.object));
            if *self.object == 7 { Ok(()) } else { Err("its number is wrong") }
        }
    }

    let child = Zone::<Child>::build(|root| {
        let object = root.scope().add(7);
        root.put(NewChild { object })
    });
    let image = Zone::<Nested<Child>>::new(child).to_bytes();
    Zone::<Nested<Child>>::view(&image).unwrap();
    assert!(SEEN.get() != 0 && SEEN.get().wrapping_sub(image.as_ptr().addr()) >= image.len());
}

/// `from_bytes` reads an aligned image where it lies, so the same holds there.
#[test]
fn a_hook_sees_the_opened_zone_at_any_alignment() {
    thread_local!(static SEEN: std::cell::Cell<usize> = const { std::cell::Cell::new(0) });

    #[zoned(in Slab, validate = Self::note)]
    struct Holder {
        object: Ref<u64, Slab>,
    }

    impl Holder {
        fn note(&self) -> Result<(), &'static str> {
            SEEN.set(Ref::addr(&self.object));
            Ok(())
        }
    }

    let mut zone = Zone::<zonal_slab::Vec<Holder>>::new(Empty);
    zone.edit(|z| {
        let object = z.add(7);
        z.push(NewHolder { object });
    });
    let image = zone.to_bytes();
    for bytes in [&*image, &[&[0], &*image].concat()[1..]] {
        let opened = Zone::<zonal_slab::Vec<Holder>>::from_bytes(bytes).unwrap();
        assert_eq!((SEEN.get(), *opened[0].object), (Ref::addr(&opened[0].object), 7));
    }
}
