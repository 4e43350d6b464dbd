//! Rollback in a zone, and the room that a vector keeps.

use std::panic::{AssertUnwindSafe, catch_unwind};

use zonal::{Arena, Boxed, Editor, Empty, LinkError, PlaceError, Ref, Zone, ZoneId, zoned};

#[zoned]
#[derive(Debug, PartialEq)]
pub(crate) struct Shop {
    pub sold: u64,
    pub motto: zonal::String,
    pub shelves: zonal::Vec<zonal::Vec<zonal::String>>,
    pub prices: zonal::Vec<u16>,
    pub owner: zonal::Box<Person>,
    pub staff: zonal::Vec<Ref<Person>>,
}

#[zoned]
#[derive(Debug, PartialEq)]
pub(crate) struct Person {
    pub grade: u8,
    pub name: zonal::String,
    pub mood: Mood,
}

#[zoned]
#[derive(Debug, PartialEq)]
pub(crate) enum Mood {
    Calm,
    Busy(u8, u64),
    Says(zonal::String),
}

pub(crate) fn shop() -> Zone<Shop> {
    Zone::new(NewShop {
        sold: 0,
        motto: "long ".repeat(300),
        shelves: [["tea", "a tin of biscuits"], ["jam", "a jar of honey"]],
        prices: 0..600,
        owner: Boxed(NewPerson { grade: 9, name: "the owner", mood: NewMood::Calm }),
        staff: Empty,
    })
}

/// One change of any kind, decided by `random`.
pub(crate) fn change(z: &mut Editor<'_, Shop>, random: &mut fastrand::Rng) {
    let len = [3, 20, 1100][random.usize(..3)];
    let text = random.alphabetic().to_string().repeat(random.usize(..len));
    let (price, shelf) = (random.usize(..=z.prices.len()), random.usize(..z.shelves.len()));
    match random.u8(..18) {
        0 => z.sold += 1,
        1 => z.motto_mut().push_str(&text),
        2 => z.motto_mut().truncate(random.usize(..2000)),
        3 => z.motto_mut().insert_str(0, &text),
        4 => z.prices_mut().insert(price, random.u16(..)),
        5 => z.prices_mut().truncate(price),
        6 => z.prices_mut().extend((0..random.u16(..400)).filter(|price| price % 3 != 0)),
        7 => z.prices_mut().as_mut_slice().reverse(),
        8 => z.shelves_mut()[shelf].push(&text),
        9 => drop(z.shelves_mut()[shelf].pop()),
        10 => z.shelves_mut()[shelf].for_each_mut(|item| item.push('!')),
        11 => z.shelves_mut()[shelf].sort(),
        12 => {
            let moved = z.shelves_mut()[shelf].take();
            z.shelves_mut().insert(0, moved);
        }
        13 => z.owner_mut().as_mut().mood_mut().set(NewMood::Says(&text)),
        14 => z.owner_mut().as_mut().mood_mut().set(NewMood::Busy(1, 2)),
        15 => {
            let hired = z.add(NewPerson { grade: 1, name: &text, mood: NewMood::Calm });
            z.staff_mut().extend([hired, hired]);
        }
        _ if z.staff.is_empty() => {}
        16 => drop(z.staff_mut().swap_remove(0)),
        _ => {
            let person = z.handle(&z.staff[random.usize(..z.staff.len())]);
            z[person].grade ^= 1;
            z[person].name_mut().set(&text);
        }
    }
}

#[test]
fn a_transaction_is_an_edit_or_nothing() {
    for seed in 0..30 {
        let (mut random, mut zone, mut edited) = (fastrand::Rng::with_seed(seed), shop(), shop());
        for round in 0..30 {
            if round % 10 == seed % 10 {
                zone = Zone::from_image(zone.to_bytes()).unwrap();
            }
            let (mut same, used, outcome) = (random.clone(), zone.used_bytes(), round % 3);
            let transact = AssertUnwindSafe(|| {
                zone.transact(|z| {
                    (0..8).for_each(|_| change(z, &mut random));
                    match outcome {
                        0 => Ok(()),
                        1 => Err("refused"),
                        _ => std::panic::resume_unwind(Box::new(())),
                    }
                })
            });
            if let Ok(Ok(())) = catch_unwind(transact) {
                edited.edit(|z| (0..8).for_each(|_| change(z, &mut same)));
            } else {
                assert_eq!(zone.used_bytes(), used);
            }
            assert_eq!(zone.to_bytes(), edited.to_bytes(), "seed {seed}, round {round}");
        }
    }
}

#[test]
fn a_rollback_gives_a_buffer_its_room_back() {
    let arena = Arena::in_buffer(crate::buffers::static_buffer(1024));
    let mut zone = Zone::<zonal::Vec<zonal::String>>::new_in(arena, ["kept"]);
    for _ in 0..3 {
        let mut pushed = 0;
        let full = zone.transact(|z| {
            loop {
                z.try_push("text that needs a block")?;
                pushed += 1;
            }
        });
        assert_eq!((full, pushed > 10), (Err::<(), _>(PlaceError::Full), true));
        assert_eq!(*zone, ["kept"]);
    }
}

#[test]
fn exports_roll_back_and_their_numbers_stay_used() {
    let mut zone = Zone::<Option<Ref<u32>>>::new(Empty);
    zone.set_id(ZoneId::new(1).unwrap());
    let old = zone.edit(|z| z.export(z.add(1_u32))).unwrap();
    let undone = zone.transact(|z| {
        let object = z.withdraw(old).unwrap();
        assert_eq!(z.follow(old), Err(LinkError::Withdrawn));
        Err::<(), _>([z.export(object).unwrap(), z.export(z.add(2_u32)).unwrap()])
    });
    let undone = undone.unwrap_err();
    zone.edit(|z| {
        assert_eq!(z.export(z.follow(old).unwrap()), Ok(old));
        assert_eq!(undone.map(|link| z.follow(link)), [Err(LinkError::Withdrawn); 2]);
        assert!(!undone.contains(&z.export(z.add(3_u32)).unwrap()));
    });
    assert_eq!(zone.transact(|z| z.withdraw(old).map(drop)), Ok(()));
    assert_eq!(zone.edit(|z| z.follow(old).map(drop)), Err(LinkError::Withdrawn));
}

#[test]
fn a_vector_keeps_its_room_however_it_was_made_and_shrunk() {
    for len in [1, 9, 100, 255, 256, 1001] {
        let built = Zone::<zonal::Vec<u8>>::new(vec![7; len]);
        for mut zone in [Zone::from_image(built.to_bytes()).unwrap(), built.clone(), built] {
            zone.set_limit(zone.used_bytes());
            for way in 0..6 {
                zone.edit(|z| {
                    match way {
                        0 => drop(z.pop()),
                        1 => z.clear(),
                        2 => drop(z.swap_remove(0)),
                        3 => drop(z.drain(..len.div_ceil(2))),
                        4 => z.retain(|_| false),
                        _ => z.truncate(len / 3),
                    }
                    assert_eq!(z.capacity(), len);
                    assert_eq!(
                        z.try_push(zonal::with(|_| Err(PlaceError::ForeignRef))),
                        Err(PlaceError::ForeignRef)
                    );
                    z.push(7);
                    assert_eq!(z.capacity(), len);
                    z.resize(len, 7);
                    assert_eq!(z.try_push(7), Err(PlaceError::Full));
                });
                assert_eq!(*zone, vec![7; len]);
            }
        }
    }
}
