//! What a game's server sends each tick: small numbers, in many short vectors.

use fastrand::Rng;

use super::{model, several};

model! {
    pub struct Update {
        pub tick: u32,
        pub sight: f32,
        pub units: Vec<Unit>,
        pub patches: Vec<Patch>,
    }

    pub struct Unit {
        pub id: u32,
        pub class: Option<Class>,
        pub owner: Option<u16>,
        pub damage: u8,
        pub pose: Pose,
        pub order: Order,
        pub loaded: Vec<bool>,
        pub aims: Vec<u16>,
    }

    #[derive(Clone, Copy)]
    pub enum Class { Crate, Missile, Scout, Tank, Artillery, Fortress }

    pub struct Pose {
        pub position: (f32, f32),
        pub height: i8,
        pub heading: u16,
        pub speed: i16,
    }

    pub struct Order {
        pub heading: u16,
        pub speed: i16,
        pub takes_cover: bool,
    }

    pub struct Patch {
        pub cell: (i8, i8),
        pub heights: Vec<u8>,
    }
}

/// Each class, with its number of weapons and of turrets.
const CLASSES: [(Class, usize, usize); 6] = [
    (Class::Crate, 0, 0),
    (Class::Missile, 0, 0),
    (Class::Scout, 3, 1),
    (Class::Tank, 7, 2),
    (Class::Artillery, 12, 3),
    (Class::Fortress, 26, 5),
];

fn unit(rng: &mut Rng) -> Unit {
    let (class, weapons, turrets) = CLASSES[rng.usize(..CLASSES.len())];
    Unit {
        id: rng.u32(..),
        class: (rng.u8(..5) != 0).then_some(class),
        owner: (weapons != 0).then(|| rng.u16(..200)),
        damage: if rng.u8(..4) == 0 { rng.u8(..) } else { 0 },
        pose: Pose {
            position: (rng.f32() * 4000.0, rng.f32() * 4000.0),
            height: rng.i8(-20..60),
            heading: rng.u16(..),
            speed: rng.i16(0..400),
        },
        order: Order { heading: rng.u16(..), speed: rng.i16(0..400), takes_cover: rng.bool() },
        loaded: several(rng, weapons..=weapons, Rng::bool),
        aims: several(rng, turrets..=turrets, |rng| rng.u16(..)),
    }
}

fn patch(rng: &mut Rng) -> Patch {
    Patch { cell: (rng.i8(..), rng.i8(..)), heights: several(rng, 4..=100, |rng| rng.u8(..)) }
}

pub fn update(rng: &mut Rng) -> Update {
    Update {
        tick: rng.u32(..),
        sight: rng.f32() * 1000.0,
        units: several(rng, 10..=40, unit),
        patches: several(rng, 0..=4, patch),
    }
}
