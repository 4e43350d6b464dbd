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
            session[first].edit(|note| note.push_str(" in a relocatable one"))
        })
    });
    edited.unwrap().unwrap();
    server.compact();
    let opened = Zone::<Server>::from_bytes(&server.to_bytes()).unwrap();
    assert_eq!(opened, server);
    assert_eq!(
        **opened.session.to_zone().unwrap().notes[0],
        "a relocatable zone in a slab zone in a relocatable one"
    );
}
