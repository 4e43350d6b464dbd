//! Seeded random operations on every container, beside the same on std's. Generic over the discipline, so that
//! other crates' tests can run it too.

mod graph;
mod maps;
mod sequences;

use fastrand::Rng;
use zonal::{Discipline, Region, Root, Zone};

const SEEDS: u64 = 12;
const STEPS: usize = 400;

/// Text of every stored form, near the lengths at which the form changes.
fn random_text(rng: &mut Rng) -> String {
    let len = match rng.u8(..20) {
        0 => rng.usize(1000..1030),
        1..6 => rng.usize(..140),
        _ => rng.usize(..10),
    };
    (0..len)
        .map(|_| {
            if rng.u8(..16) == 0 { rng.choice(['é', '語', '🦀', '\0']).unwrap() } else { rng.lowercase() }
        })
        .collect()
}

/// A zone and its model.
trait Model<D: Discipline>: Default {
    type Root: Root<Discipline = D>;

    fn empty_zone() -> Zone<Self::Root>;
    fn step(&mut self, zone: &mut Zone<Self::Root>, rng: &mut Rng);
    fn compare(&self, root: &Self::Root);
}

fn run<M: Model<D>, D: Discipline>(between: impl Fn(&mut Zone<M::Root>, &mut Rng)) {
    for seed in 0..SEEDS {
        let (mut model, mut zone, mut rng) = (M::default(), M::empty_zone(), Rng::with_seed(seed));
        for _ in 0..STEPS {
            model.step(&mut zone, &mut rng);
            model.compare(&zone);
            between(&mut zone, &mut rng);
            model.compare(&zone);
        }
    }
}

/// Now and then moves the zone's data, none of which may change its image.
fn relocate<T: Root<Discipline: Region>>(zone: &mut Zone<T>, rng: &mut Rng) {
    let way = rng.u8(..24);
    if way < 3 {
        let image = zone.to_bytes();
        match way {
            0 => zone.compact(),
            1 => *zone = Zone::from_bytes(&image).unwrap(),
            _ => *zone = zone.clone(),
        }
        assert_eq!(zone.to_bytes(), image);
    }
}

/// Checks the containers of a discipline that has no images.
#[allow(dead_code, reason = "not every crate that shares this module has such a discipline")]
pub fn check_discipline<D: Discipline>() {
    run::<sequences::Sequences, D>(|_, _| ());
    run::<maps::Maps, D>(|_, _| ());
}

/// Checks the containers and shared objects of a region, with compaction and images between steps.
pub fn check_region<D: Region>() {
    run::<sequences::Sequences, D>(relocate);
    run::<maps::Maps, D>(relocate);
    run::<graph::Graph, D>(relocate);
}
