//! Seeded random operations on every container, beside the same on std's. Generic over the discipline, so that
//! other crates' tests can run it too.

pub mod graph;
pub mod links;
pub mod maps;
pub mod sequences;
pub mod trees;

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use fastrand::Rng;
use zonal::image::Header;
use zonal::{Discipline, Editor, Error, PlaceError, Region, Root, Zone};

const SEEDS: u64 = if cfg!(zonal_asan) { 4 } else { 12 };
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
pub trait Model<D: Discipline>: Clone + Default {
    type Root: Root<Discipline = D>;

    fn empty_zone() -> Zone<Self::Root>;
    fn step(&mut self, z: &mut Editor<'_, Self::Root>, rng: &mut Rng);
    fn compare(&self, root: &Self::Root);

    /// Notes what outlives a transaction that was undone, after which the model had been `_attempt`.
    fn after_rollback(&mut self, _attempt: Self) {}
}

fn run<M: Model<D>, D: Discipline>(between: impl Fn(&mut Zone<M::Root>, &mut Rng)) {
    for seed in 0..SEEDS {
        let (mut model, mut zone, mut rng) = (M::default(), M::empty_zone(), Rng::with_seed(seed));
        for _ in 0..STEPS {
            zone.edit(|z| model.step(z, &mut rng));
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

/// What a transaction runs.
pub type Body<'a, T> = &'a mut dyn FnMut(&mut Editor<'_, T>) -> Result<(), Error>;

/// Makes a few steps in one transaction, which is kept, or fails, or panics. Tells whether it was kept.
pub fn transact_steps<M: Model<D>, D: Discipline>(
    model: &mut M,
    rng: &mut Rng,
    transact: impl FnOnce(Body<'_, M::Root>) -> Result<(), Error>,
) -> bool {
    let (mut attempt, fate, mut has_stepped) = (model.clone(), rng.u8(..6), false);
    let mut body = |z: &mut Editor<'_, M::Root>| {
        (0..rng.u8(1..5)).for_each(|_| attempt.step(z, rng));
        attempt.compare(z.as_value());
        has_stepped = true;
        match fate {
            0 => resume_unwind(Box::new(())),
            1 => Err(PlaceError::Full.into()),
            _ => Ok(()),
        }
    };
    let outcome = catch_unwind(AssertUnwindSafe(|| transact(&mut body)));
    assert!(has_stepped, "{outcome:?}");
    match (fate, outcome) {
        (0, Err(_)) | (1, Ok(Err(_))) => model.after_rollback(attempt),
        (2.., Ok(Ok(()))) => *model = attempt,
        (_, outcome) => panic!("{outcome:?}"),
    }
    fate >= 2
}

/// The part of an image that a rollback leaves as it was. The header counts the export numbers that are spent.
pub fn content(image: &[u8]) -> &[u8] {
    &image[Header::SIZE..]
}

/// What happens to a zone before each transaction.
pub trait Interlude<D: Discipline> {
    fn run<T: Root<Discipline = D>>(_zone: &mut Zone<T>, _rng: &mut Rng) {}
}

impl<D: Discipline> Interlude<D> for () {}

/// A write that passed the barrier by would outlive its rollback, and show in the image.
fn run_in_transactions<M: Model<D>, D: Region, I: Interlude<D>>() {
    for seed in 0..SEEDS / 4 {
        let (mut model, mut zone, mut rng) = (M::default(), M::empty_zone(), Rng::with_seed(seed));
        for _ in 0..STEPS / 2 {
            I::run(&mut zone, &mut rng);
            let before = zone.to_bytes();
            if !transact_steps(&mut model, &mut rng, |body| zone.transact(body)) {
                assert!(content(&zone.to_bytes()) == content(&before), "seed {seed}");
            }
            model.compare(&zone);
            if rng.u8(..8) == 0 {
                zone.edit(|z| model.step(z, &mut rng));
            }
            relocate(&mut zone, &mut rng);
        }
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

/// Checks the same, and trees, exports and nested zones, through transactions that are kept and undone.
#[allow(dead_code, reason = "a crate that shares this module may have an interlude")]
pub fn check_transactions<D: Region>() {
    check_transactions_with::<D, ()>();
}

pub fn check_transactions_with<D: Region, I: Interlude<D>>() {
    run_in_transactions::<sequences::Sequences, D, I>();
    run_in_transactions::<maps::Maps, D, I>();
    run_in_transactions::<graph::Graph, D, I>();
    run_in_transactions::<trees::Trees, D, I>();
    run_in_transactions::<links::Links, D, I>();
}
