//! A seeded game save: players with nested records, enums, options and short lists.

use fastrand::Rng;
use rkyv::Archived;
use zonal::{Arena, Place, Placed, Slot, Zone};

use super::{both_sides, weigh};
use crate::images::Data;

pub const BYTES_EACH: usize = 1550;

both_sides! {
    pub struct Player {
        pub name: String,
        pub mode: Mode,
        pub experience: u32,
        pub body: Entity,
        pub spawn: Maybe<[i32; 3]>,
        pub mount: Maybe<Entity>,
        pub inventory: Vec<Item>,
        pub recipes: Vec<String>,
        pub quests: Vec<Quest>,
    }

    pub enum Mode { Survival, Creative, Spectator }

    pub struct Entity {
        pub kind: String,
        pub nickname: Option<String>,
        pub position: [f64; 3],
        pub rotation: [f32; 2],
        pub health: u16,
        pub on_ground: bool,
    }

    pub struct Item {
        pub id: String,
        pub enchantments: Vec<u16>,
        pub slot: u8,
        pub count: u8,
    }

    pub enum Quest {
        Offered,
        Collect { wanted: u32, item: String },
        Visit([i32; 3]),
    }
}

const THINGS: [&str; 10] = [
    "dirt",
    "torch",
    "bread",
    "arrow",
    "iron_ingot",
    "oak_planks",
    "diamond_pickaxe",
    "potion_of_healing",
    "map",
    "leather_boots",
];

pub struct Game(Vec<owned::Player>);

impl Game {
    pub fn new(count: usize) -> Game {
        let mut rng = Rng::with_seed(3);
        Game((0..count).map(|_| random_player(&mut rng)).collect())
    }
}

fn several<T>(rng: &mut Rng, most: usize, make: impl Fn(&mut Rng) -> T) -> Vec<T> {
    (0..rng.usize(..=most)).map(|_| make(rng)).collect()
}

fn random_thing(rng: &mut Rng) -> String {
    THINGS[rng.usize(..THINGS.len())].into()
}

fn random_block(rng: &mut Rng) -> [i32; 3] {
    [(); 3].map(|()| rng.i32(-5000..5000))
}

fn random_entity(rng: &mut Rng) -> owned::Entity {
    owned::Entity {
        kind: ["horse", "boat", "wandering_trader", "human"][rng.usize(..4)].into(),
        nickname: rng.bool().then(|| format!("the {}", random_thing(rng))),
        position: random_block(rng).map(f64::from),
        rotation: [rng.f32(), rng.f32()],
        health: rng.u16(..100),
        on_ground: rng.bool(),
    }
}

fn random_player(rng: &mut Rng) -> owned::Player {
    let item = |rng: &mut Rng| owned::Item {
        id: random_thing(rng),
        enchantments: if rng.u8(..4) == 0 { several(rng, 5, |rng| rng.u16(..40)) } else { Vec::new() },
        slot: rng.u8(..36),
        count: rng.u8(1..65),
    };
    let quest = |rng: &mut Rng| match rng.u8(..3) {
        0 => owned::Quest::Offered,
        1 => owned::Quest::Collect { wanted: rng.u32(1..100), item: random_thing(rng) },
        _ => owned::Quest::Visit(random_block(rng)),
    };
    owned::Player {
        name: format!("player_{}", rng.u32(..1_000_000)),
        mode: rng.choice([owned::Mode::Survival, owned::Mode::Creative, owned::Mode::Spectator]).unwrap(),
        experience: rng.u32(..100_000),
        body: random_entity(rng),
        spawn: rng.bool().then(|| random_block(rng)),
        mount: (rng.u8(..4) == 0).then(|| random_entity(rng)),
        inventory: several(rng, 36, item),
        recipes: several(rng, 30, |rng| format!("recipes/{}", random_thing(rng))),
        quests: several(rng, 8, quest),
    }
}

impl<'z> Place<'z, zoned::Entity> for &owned::Entity {
    fn place<'s>(self, slot: Slot<'s, 'z, zoned::Entity>) -> Placed<'s> {
        let owned::Entity { kind, nickname, position, rotation, health, on_ground } = self;
        slot.put(zoned::NewEntity { kind, nickname, position, rotation, health, on_ground })
    }
}

impl<'z> Place<'z, zoned::Quest> for &owned::Quest {
    fn place<'s>(self, slot: Slot<'s, 'z, zoned::Quest>) -> Placed<'s> {
        match self {
            owned::Quest::Offered => slot.put(zoned::NewQuest::Offered),
            owned::Quest::Collect { wanted, item } => slot.put(zoned::NewQuest::Collect { wanted, item }),
            owned::Quest::Visit(block) => slot.put(zoned::NewQuest::Visit(block)),
        }
    }
}

macro_rules! scan {
    ($players:expr, $entity:ty, $quest:ident) => {{
        let entity = |e: &$entity| {
            weigh(&e.kind)
                + e.nickname.as_deref().map_or(0, weigh)
                + f64::from(e.position[0]).to_bits() % 256
                + u64::from(u16::from(e.health))
                + u64::from(e.on_ground)
        };
        let quest = |quest: &$quest| match quest {
            $quest::Offered => 1,
            $quest::Collect { wanted, item } => u64::from(u32::from(*wanted)) + weigh(item),
            $quest::Visit(block) => u64::from(i32::from(block[1]).unsigned_abs()),
        };
        $players.iter().fold(0, |sum, p| {
            let items = p.inventory.iter().map(|item| {
                weigh(&item.id)
                    + u64::from(item.count)
                    + item.enchantments.iter().map(|&level| u64::from(u16::from(level))).sum::<u64>()
            });
            sum + weigh(&p.name)
                + u64::from(u32::from(p.experience))
                + entity(&p.body)
                + p.mount.as_ref().map_or(0, entity)
                + u64::from(p.spawn.is_some())
                + items.sum::<u64>()
                + p.quests.iter().map(quest).sum::<u64>()
                + p.recipes.iter().map(|recipe| weigh(recipe)).sum::<u64>()
        })
    }};
}

impl Data for Game {
    type Zoned = zonal::Vec<zoned::Player>;
    type Owned = Vec<owned::Player>;

    fn build_zone(&self, arena: Arena) -> Zone<Self::Zoned> {
        let players = self.0.iter().map(|player| zoned::NewPlayer {
            name: &player.name,
            mode: match player.mode {
                owned::Mode::Survival => zoned::Mode::Survival,
                owned::Mode::Creative => zoned::Mode::Creative,
                owned::Mode::Spectator => zoned::Mode::Spectator,
            },
            experience: player.experience,
            body: &player.body,
            spawn: player.spawn,
            mount: player.mount.as_ref(),
            inventory: player.inventory.iter().map(|owned::Item { id, enchantments, slot, count }| {
                zoned::NewItem { id, enchantments, slot, count }
            }),
            recipes: &player.recipes,
            quests: player.quests.iter(),
        });
        Zone::new_in(arena, players)
    }

    fn owned(&self) -> &Self::Owned {
        &self.0
    }

    fn records(&self) -> usize {
        self.0.len()
    }

    fn grow_zone(&self, zone: &mut Zone<Self::Zoned>, record: usize) {
        let item = zoned::NewItem { id: "golden_apple", enchantments: [3], slot: 1, count: 2 };
        zone.edit(|z| z[record].inventory_mut().push(item));
    }

    fn grow_owned(&self, owned: &mut Self::Owned, record: usize) {
        let item = owned::Item { id: "golden_apple".into(), enchantments: vec![3], slot: 1, count: 2 };
        owned[record].inventory.push(item);
    }

    fn scan_zoned(root: &Self::Zoned) -> u64 {
        use zoned::Quest;
        scan!(root, zoned::Entity, Quest)
    }

    fn scan_archived(root: &Archived<Self::Owned>) -> u64 {
        use owned::ArchivedQuest;
        scan!(root, owned::ArchivedEntity, ArchivedQuest)
    }
}
