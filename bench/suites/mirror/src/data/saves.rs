//! Saved games: nested records with tuples, options, enums and lists of short names.

use fastrand::Rng;

use super::{model, pick, several};

model! {
    pub struct Save {
        pub hero: Creature,
        pub difficulty: Difficulty,
        pub region: String,
        pub score: i64,
        pub level: u32,
        pub hunger: f32,
        pub held: Stack,
        pub camp: Option<(String, (i64, i64, i64))>,
        pub is_hardcore: Option<bool>,
        pub last_death: Option<(f64, f64, f64)>,
        pub backpack: Vec<Stack>,
        pub storage: Vec<Stack>,
        pub mount: Option<([u32; 4], Creature)>,
        pub pet: Option<Creature>,
        pub journal: Journal,
    }

    pub enum Difficulty { Story, Easy, Normal, Hard }

    pub struct Creature {
        pub species: String,
        pub nickname: Option<String>,
        pub position: (f64, f64, f64),
        pub velocity: (f64, f64, f64),
        pub facing: (f32, f32),
        pub health: u16,
        pub breath: u16,
        pub is_grounded: bool,
        pub is_hidden: bool,
        pub id: [u32; 4],
    }

    pub struct Stack {
        pub count: u8,
        pub slot: u8,
        pub item: String,
    }

    pub struct Journal {
        pub known: Vec<String>,
        pub unread: Vec<String>,
        pub is_open: bool,
        pub is_sorted: bool,
        pub shows_hints: bool,
    }
}

const ITEMS: [&str; 10] = [
    "rope",
    "torch",
    "bread",
    "arrow",
    "iron_ingot",
    "oak_planks",
    "climbing_axe",
    "potion_of_healing",
    "map",
    "leather_boots",
];
const REGIONS: [&str; 4] = ["coast", "highlands", "the_sunken_city", "marsh"];

fn stack(rng: &mut Rng) -> Stack {
    Stack { count: rng.u8(1..65), slot: rng.u8(..40), item: pick(rng, &ITEMS).into() }
}

fn recipe(rng: &mut Rng) -> String {
    format!("craft/{}", pick(rng, &ITEMS))
}

fn point(rng: &mut Rng) -> (f64, f64, f64) {
    (rng.f64(), rng.f64(), rng.f64())
}

fn id(rng: &mut Rng) -> [u32; 4] {
    [(); 4].map(|()| rng.u32(..))
}

fn creature(rng: &mut Rng) -> Creature {
    Creature {
        species: pick(rng, &["horse", "wolf", "mountain_goat", "human"]).into(),
        nickname: rng.bool().then(|| pick(rng, &["Ash", "Biscuit", "Old Thunder", "Nightingale"]).into()),
        position: point(rng),
        velocity: point(rng),
        facing: (rng.f32(), rng.f32()),
        health: rng.u16(..100),
        breath: rng.u16(..300),
        is_grounded: rng.bool(),
        is_hidden: rng.bool(),
        id: id(rng),
    }
}

pub fn save(rng: &mut Rng) -> Save {
    let tile = |rng: &mut Rng| (rng.i64(-9000..9000), rng.i64(0..256), rng.i64(-9000..9000));
    Save {
        hero: creature(rng),
        difficulty: rng
            .choice([Difficulty::Story, Difficulty::Easy, Difficulty::Normal, Difficulty::Hard])
            .unwrap(),
        region: pick(rng, &REGIONS).into(),
        score: rng.i64(0..1_000_000),
        level: rng.u32(..100),
        hunger: rng.f32(),
        held: stack(rng),
        camp: rng.bool().then(|| (pick(rng, &REGIONS).into(), tile(rng))),
        is_hardcore: rng.bool().then(|| rng.bool()),
        last_death: rng.bool().then(|| point(rng)),
        backpack: several(rng, 0..=40, stack),
        storage: several(rng, 0..=24, stack),
        mount: rng.bool().then(|| (id(rng), creature(rng))),
        pet: rng.bool().then(|| creature(rng)),
        journal: Journal {
            known: several(rng, 0..=30, recipe),
            unread: several(rng, 0..=10, recipe),
            is_open: rng.bool(),
            is_sorted: rng.bool(),
            shows_hints: rng.bool(),
        },
    }
}
