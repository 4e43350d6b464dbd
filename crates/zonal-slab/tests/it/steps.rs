//! Collection in steps: how it is paced, and each way in which an edit could hide a block from it.

use std::time::Duration;

use zonal::{Boxed, Editor, Empty, PlaceError, ZoneId, zoned};
use zonal_slab::{Collected, Ref, Rooted, Slab, SlabHeap, String, Vec, Weak, Zone};

const TEXT: &str = "a text that needs a block of its own";

#[zoned(in Slab)]
struct Side {
    strong: Vec<Ref<String>>,
    weak: Vec<Weak<String>>,
    boxed: Option<zonal_slab::Box<Weak<String>>>,
    count: u32,
}

type Sides = [Ref<Side>; 2];

/// Each side has 6 texts, and 7 weak references to texts that nothing else holds.
fn sides() -> Zone<Sides> {
    Zone::build(|root| {
        let z = root.scope();
        let texts = || [(); 6].map(|()| z.add::<String>(TEXT));
        let side =
            || z.add(NewSide { strong: texts(), weak: texts(), boxed: Some(Boxed(texts()[0])), count: 0 });
        root.put([side(), side()])
    })
}

/// Runs `edit` once at each point of a cycle and in each direction, as an edit and as a transaction that is kept or
/// undone. Then it ends the cycle, reuses what that has freed, and reads all that is left.
fn at_each_point(edit: impl for<'z> Fn(&mut Editor<'z, Sides>, [zonal_slab::Handle<'z, Side>; 2])) {
    for (from, way) in [(0, 0), (1, 0), (0, 1), (1, 2)] {
        for steps in 1.. {
            let mut zone = sides();
            if (0..steps).any(|_| zone.collect_by(1)) {
                assert!(steps > 20);
                break;
            }
            let edit = |z: &mut Editor<'_, Sides>| {
                let both = [from, 1 - from].map(|side| z.handle(&z.as_value()[side]));
                edit(z, both);
                (way == 1).then_some(()).ok_or(())
            };
            _ = if way == 0 { zone.edit(edit) } else { zone.transact(edit) };
            assert!(zone.is_collecting());
            zone.verify().unwrap();
            assert!(zone.collect_by(usize::MAX));
            zone.edit(|z| (0..40).for_each(|_| _ = z.add::<String>("another text, in a block of that size")));
            for side in zone.iter() {
                let weak = side.weak.iter().chain(side.boxed.as_deref()).filter_map(Weak::get);
                assert!(side.strong.iter().chain(weak).all(|text| **text == TEXT));
            }
        }
    }
}

#[test]
fn a_pointer_may_move_behind_the_marker() {
    at_each_point(|z, [from, to]| {
        let text = z[from].strong_mut().pop().unwrap();
        z[to].strong_mut().push(text);
    });
    at_each_point(|z, [from, _]| _ = z[from].strong_mut().swap_remove(0));
    at_each_point(|z, [from, _]| z[from].strong_mut().rotate_left(5));
    at_each_point(|z, [from, _]| z[from].strong_mut().truncate(1));
}

#[test]
fn verify_notices_a_move_that_the_barrier_missed() {
    let complaint = |(steps, from): (usize, usize)| {
        let mut zone = sides();
        (0..steps).for_each(|_| _ = zone.collect_by(1));
        zone.edit(|z| {
            let [from, to] = [from, 1 - from].map(|side| z.raw_part::<Side>(Ref::addr(&z.as_value()[side])));
            // SAFETY: these are two live objects. They are not announced, so the zone is never collected again.
            unsafe { (*to).strong_mut().set((*from).strong_mut().take()) };
        });
        zone.verify().err().map(|error| error.to_string())
    };
    let found = (1..10).flat_map(|steps| [(steps, 0), (steps, 1)]).find_map(complaint);
    assert!(found.is_some_and(|text| text.contains("would free a reachable block")));
}

#[test]
fn a_weak_reference_may_move_or_be_upgraded() {
    at_each_point(|z, [from, to]| {
        let weak = z[from].boxed_mut().take().unwrap().unbox();
        z[to].weak_mut().push(weak);
    });
    at_each_point(|z, [from, _]| z[from].weak_mut().swap(0, 5));
    at_each_point(|z, [from, _]| z[from].weak_mut().rotate_left(5));
    at_each_point(|z, [from, _]| _ = z[from].weak_mut().remove(0));
    at_each_point(|z, [from, to]| {
        if let Some(text) = z[from].weak[3].get().map(|text| z.handle(text)) {
            z[to].strong_mut().push(text);
        }
    });
}

#[test]
fn editing_beside_a_weak_reference_does_not_keep_its_object() {
    let mut zone = sides();
    while !zone.collect_by(1) {
        zone.edit(|z| {
            let side = z.handle(&z.as_value()[0]);
            z[side].count += 1;
            z[side].weak_mut().for_each_mut(|_| ());
            z[side].boxed_mut().as_mut().unwrap().as_mut();
        });
    }
    assert!(zone[0].weak.iter().chain(zone[0].boxed.as_deref()).all(|weak| weak.get().is_none()));
}

#[test]
fn a_root_or_an_export_may_be_linked_and_then_given_up() {
    let mut zone = Zone::<Vec<Ref<String>>>::new(Empty);
    zone.set_id(ZoneId::new(1).unwrap());
    let (rooted, link) =
        zone.edit(|z| (Rooted::new(z, z.add(TEXT)), z.export(z.add::<String>(TEXT)).unwrap()));
    assert!(!zone.collect_by(1));
    zone.edit(|z| {
        let texts = [rooted.handle(z), z.withdraw(link).unwrap()];
        z.extend(texts);
    });
    drop(rooted);
    zone.verify().unwrap();
}

#[test]
fn a_block_that_waits_to_be_walked_is_not_reused() {
    let mut zone = Zone::<Vec<Vec<Vec<u32>>>>::new([[[1; 2]; 2]; 2]);
    assert!(!zone.collect_by(1));
    zone.edit(|z| {
        z[0].set(Empty);
        z[1].push([2]);
        // Blocks of the same size, which would be wild pointers to a task for the old ones.
        (0..4).for_each(|_| z[1].push([0x4000_0000; 2]));
    });
    assert!(zone.collect_by(usize::MAX));
    zone.verify().unwrap();
}

#[test]
fn text_that_set_replaces_is_reused_while_marking() {
    let mut zone = Zone::<Vec<Vec<u8>>>::new_in(SlabHeap::with_limit(1 << 20).unwrap(), [[0_u8; 1]; 10]);
    let size = |n: usize| [9, 700, 50_000][n % 3];
    assert!(!zone.collect_by(1));
    zone.edit(|z| (0..600).for_each(|n| z[n % 10].set(&vec![n as u8; size(n)][..])));
    zone.verify().unwrap();
    assert!(zone.collect_by(usize::MAX));
    zone.verify().unwrap();
    assert!((590..600).all(|n| zone[n % 10] == vec![n as u8; size(n)]));
}

#[test]
fn long_vectors_and_chains_and_many_roots_are_marked_in_pieces() {
    #[zoned(in Slab)]
    struct Link {
        next: Option<Ref<Link>>,
    }
    const COUNT: usize = 20_000;
    for shape in 0..3 {
        let mut zone = Zone::<Vec<Ref<Link>>>::new(Empty);
        let _roots: std::vec::Vec<_> = zone.edit(|z| {
            let first = z.add(NewLink { next: Empty });
            match shape {
                0 => z.resize(COUNT, first),
                1 => {
                    let last = (0..COUNT).fold(first, |next, _| z.add(NewLink { next: Some(next) }));
                    z.push(last);
                }
                _ => return (0..COUNT).map(|_| Rooted::new(z, first)).collect(),
            }
            vec![]
        });
        let steps = (0..).take_while(|_| !zone.collect_by(100)).count();
        assert!(steps >= COUNT / 110, "{steps} steps for shape {shape}");
    }
}

/// Replaces the objects of a table with new ones, `per_edit` at a time. Returns how many edits began within a cycle.
fn churn(zone: &mut Zone<Vec<Ref<[u8; 400]>>>, edits: usize, per_edit: usize) -> usize {
    let mut next = 0;
    let mut edit = |_: &usize| {
        zone.edit(|z| {
            for _ in 0..per_edit {
                let (bytes, index) = (z.add([7; 400]), next % z.len());
                z[index].set(bytes);
                next += 7;
            }
        });
        zone.is_collecting()
    };
    (0..edits).filter(&mut edit).count()
}

fn table(heap: SlabHeap, len: usize) -> Zone<Vec<Ref<[u8; 400]>>> {
    let mut zone = Zone::<Vec<Ref<[u8; 400]>>>::new_in(heap, Empty);
    zone.edit(|z| {
        let objects: std::vec::Vec<_> = (0..len).map(|_| z.add([7; 400])).collect();
        z.extend(objects);
    });
    zone
}

#[test]
fn edits_collect_in_steps_unless_told_to_stop_the_world() {
    for (is_incremental, per_edit) in [(true, 10), (true, 2_000), (false, 10)] {
        let mut zone = table(SlabHeap::new().unwrap(), 10_000);
        zone.set_incremental(is_incremental);
        let in_cycle = churn(&mut zone, 80_000 / per_edit, per_edit);
        assert_eq!(in_cycle > 0, is_incremental);
        assert!(zone.collections().count >= 3 && zone.census().heap_bytes < 20 << 20);
    }
}

#[test]
fn steps_grow_for_many_large_edits_but_not_for_one() {
    let mut zone = Zone::<Vec<String>>::new(vec![""; 150_000]);
    assert!(!zone.collect_by(1));
    let mut allocate = |bytes: usize| {
        zone.edit(|z| z.own::<Vec<u8>>(Empty).open(z).reserve(bytes));
        zone.edit(|_| ());
        zone.is_collecting()
    };
    assert!(allocate(50 << 20));
    assert!(!allocate(20 << 20));
}

#[test]
fn steps_keep_up_under_a_limit() {
    let mut zone = table(SlabHeap::with_limit(18 << 20).unwrap(), 35_000);
    assert!(churn(&mut zone, 2_000, 10) > 20);
    zone.verify().unwrap();
}

#[test]
fn a_zone_that_fills_up_in_the_middle_of_a_cycle_gets_all_its_room_back() {
    let mut zone = Zone::<Vec<String>>::new_in(SlabHeap::with_limit(1 << 20).unwrap(), [TEXT; 100]);
    let fill = |z: &mut Editor<'_, Vec<String>>| (0..).take_while(|_| z.try_add::<str>(TEXT).is_ok()).count();
    let first = zone.edit(fill);
    for steps in [1, 10, 1_000] {
        zone.collect();
        assert!(!(0..steps).all(|_| zone.collect_by(1)));
        assert!(zone.edit(fill) >= first - 100);
        assert_eq!(zone.edit(|z| z.try_push(TEXT)), Ok::<_, PlaceError>(()));
        zone.verify().unwrap();
    }
}

#[test]
fn a_cycle_ends_in_a_program_that_stops_allocating() {
    let mut zone = Zone::<Vec<String>>::new(vec![TEXT; 50_000]);
    assert!(!zone.collect_for(Duration::ZERO));
    (0..5_000).for_each(|_| zone.edit(|_| ()));
    assert!(!zone.is_collecting() && zone.collections().count == 1);
}

#[test]
fn images_and_the_census_do_not_depend_on_how_far_a_cycle_has_come() {
    let mut zone = sides();
    let (image, live) = (zone.to_bytes(), zone.census().used.live);
    while !zone.collect_by(1) {
        assert!(zone.to_bytes() == image && zone.clone().to_bytes() == image);
        assert_eq!(zone.census().used.live, live);
    }
}

#[test]
fn a_cycle_in_steps_gives_spare_memory_back() {
    let mut zone = Zone::<Vec<Vec<u8>>>::new(Empty);
    zone.edit(|z| {
        z.push(Empty);
        z[0].reserve(100 << 20);
        z.clear();
    });
    // The first cycle keeps the pages, in case the program needs as many again.
    assert!(zone.collect_by(usize::MAX) && zone.census().heap_bytes > 100 << 20);
    let steps = (0..).take_while(|_| !zone.collect_by(30_000)).count();
    assert!(steps > 20 && zone.census().heap_bytes < 17 << 20);
}
