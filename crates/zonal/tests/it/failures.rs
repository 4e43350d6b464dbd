//! A zone stays valid when memory runs out, a callback panics or an iterator lies.

use std::panic::{AssertUnwindSafe, catch_unwind};

use zonal::{Arena, Editor, Empty, ErrorKind, Items, PlaceError, Ref, Zone, zoned};

use crate::images::Hinted;
use crate::types::reopened;

#[zoned]
#[derive(Debug, PartialEq)]
struct Node {
    texts: zonal::Vec<zonal::String>,
    map: zonal::HashMap<zonal::String, u32>,
    others: zonal::Vec<Ref<Node>>,
}

fn node() -> Zone<Node> {
    let texts = ["the third text", "the first text", "the second text"];
    Zone::new(NewNode { texts, map: (0..9).map(|n| (format!("key number {n}"), n)), others: Empty })
}

#[test]
fn every_allocation_can_fail_at_a_limit() {
    let work = |z: &mut Editor<'_, Node>| -> Result<(), PlaceError> {
        for n in 0..12 {
            z.texts_mut().try_insert(0, "a text in a block")?;
            z.texts_mut()[0].try_push_str(" that grows")?;
            z.map_mut().try_insert(format!("another key {n}"), n)?;
            let other = z.try_add::<Node>(z.as_value())?;
            z.others_mut().try_push(other)?;
        }
        Ok(())
    };
    let mut whole = node();
    whole.edit(work).unwrap();
    for limit in (node().used_bytes()..whole.used_bytes() - 2000).step_by(8) {
        let mut zone = node();
        zone.set_limit(limit);
        assert_eq!(zone.edit(work), Err(PlaceError::Full));
        assert!(zone.used_bytes() <= limit);
        assert_eq!(reopened(&zone), zone);
        assert!(zone.map.iter().all(|(key, value)| zone.map.get(key) == Some(value)));
    }
}

#[test]
fn compacting_a_full_zone_makes_room_under_the_same_limit() {
    let mut zone = Zone::<zonal::String>::new_in(Arena::new().with_limit(1000), Empty);
    let fill = |zone: &mut Zone<zonal::String>| {
        (0..).take_while(|_| zone.edit(|z| z.try_set("fourteen bytes")).is_ok()).count()
    };
    assert_eq!(fill(&mut zone), 62);
    zone.compact();
    assert_eq!(fill(&mut zone), 61);
    let error =
        Zone::<zonal::String>::from_image_in(Arena::new().with_limit(16), zone.to_bytes()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Place(PlaceError::Full));
}

#[test]
fn impossible_sizes_are_errors() {
    let mut zone = node();
    zone.edit(|z| {
        for huge in [usize::MAX, usize::MAX / 8 + 1, isize::MAX as usize, usize::MAX >> 18] {
            assert_eq!(z.texts_mut().try_reserve(huge), Err(PlaceError::OutOfMemory));
            assert_eq!(z.map_mut().try_reserve(huge), Err(PlaceError::OutOfMemory));
            assert_eq!(z.texts_mut().try_set(std::iter::repeat_n("", huge)), Err(PlaceError::OutOfMemory));
        }
        assert_eq!(z.texts_mut()[0].try_reserve(usize::MAX), Err(PlaceError::OutOfMemory));
    });
    assert_eq!(zone, node());
}

#[test]
fn an_iterators_length_is_only_a_hint() {
    for (len, hint) in [(0, 9), (3, 9), (9, 3), (9, 0)] {
        let texts = || Hinted((0..len).map(|n| format!("text number {n}")), hint);
        let mut zone = Zone::<zonal::Vec<zonal::String>>::new(Items(texts()));
        assert_eq!(*reopened(&zone), texts().collect::<Vec<_>>());
        zone.edit(|z| z.extend(texts()));
        assert_eq!(*reopened(&zone), texts().chain(texts()).collect::<Vec<_>>());
    }
}

#[test]
fn a_panic_in_any_callback_loses_nothing() {
    /// Panics on its `n`th call.
    struct Fuse(u32);

    impl Fuse {
        fn burn<T>(&mut self, value: T) -> T {
            self.0 = self.0.checked_sub(1).unwrap_or_else(|| std::panic::resume_unwind(Box::new(())));
            value
        }
    }

    let edits: [fn(&mut Editor<'_, Node>, &mut Fuse); 6] = [
        |z, fuse| z.texts_mut().sort_by(|a, b| fuse.burn(a.cmp(b))),
        |z, fuse| z.texts_mut().retain(|_| fuse.burn(false)),
        |z, fuse| z.texts_mut().dedup_by(|_, _| fuse.burn(true)),
        |z, fuse| z.map_mut().retain(|_, _| fuse.burn(false)),
        |z, fuse| z.texts_mut().set((0..3).map(|_| fuse.burn("a replacement"))),
        |z, fuse| {
            let other =
                z.add(NewNode { texts: (0..3).map(|_| fuse.burn("half built")), map: Empty, others: Empty });
            z.others_mut().push(other);
        },
    ];
    for (edit, calls) in edits.into_iter().flat_map(|edit| [(edit, 0), (edit, 1)]) {
        let mut zone = node();
        assert!(catch_unwind(AssertUnwindSafe(|| zone.edit(|z| edit(z, &mut Fuse(calls))))).is_err());
        assert_eq!(zone.to_bytes(), node().to_bytes());
    }

    let (mut zone, mut fuse) = (node(), Fuse(2));
    let extend = || zone.edit(|z| z.texts_mut().extend((0..5).map(|_| fuse.burn("appended text"))));
    assert!(catch_unwind(AssertUnwindSafe(extend)).is_err());
    assert_eq!(reopened(&zone).texts[3..], ["appended text"; 2]);
}

#[test]
fn a_callback_that_reaches_its_container_through_a_ref_sees_it_whole() {
    let mut zone = node();
    zone.edit(|z| {
        let (a, b) = (z.add::<Node>(z.as_value()), z.add::<Node>(z.as_value()));
        z[a].others_mut().extend([a, b, a]);
        z[a].others_mut().retain(|other| other.others.len() == 3);
        assert_eq!(z[a].others.len(), 2);
        z[a].texts_mut().set(zonal::with(|slot| {
            let old = &slot.scope()[a].texts;
            slot.put(old.iter().rev().map(|text| format!("{text} of {}", old.len())))
        }));
        assert_eq!(z[a].texts[0], "the second text of 3");
    });
}
