//! Every container's model, through the commits, rollbacks, compactions and reopenings of a `ZoneFile`.
//!
//! A write that passed the barrier by would be lost from its commit, or outlive its rollback. So after each transaction
//! the file, read afresh, must give the same image as the writer's memory and as a plain zone that had the same edits.

use fastrand::Rng;
use zonal::Relocatable;

use super::{open, scratch};
use crate::model::{Model, graph, links, maps, sequences, transact_steps, trees};

const SEEDS: u64 = 2;
const TRANSACTIONS: usize = 150;

fn run<M: Model<Relocatable>>() {
    for seed in 0..SEEDS {
        let (_folder, path) = scratch();
        let (mut model, mut plain, mut rng) = (M::default(), M::empty_zone(), Rng::with_seed(seed));
        plain.save(&path).unwrap();
        // A handle of each kind, with the model of the commit that it last saw.
        let mut handles = [0, 1, 2].map(|way| (open::<M::Root>(&path, way), model.clone()));
        let mut writer = seed as usize % 3;
        for round in 0..TRANSACTIONS {
            transact_steps(&mut model.clone(), &mut rng.clone(), |body| plain.transact(body));
            let (file, seen) = &mut handles[writer];
            transact_steps(&mut model, &mut rng, |body| file.transact(body));
            *seen = model.clone();
            let image = plain.to_bytes();
            assert!(file.as_zone().to_bytes() == image, "the writer, seed {seed}, round {round}");
            let fresh = open::<M::Root>(&path, round % 3);
            assert!(fresh.as_zone().to_bytes() == image, "the file, seed {seed}, round {round}");

            let way = rng.usize(..3);
            match rng.u8(..30) {
                0 => {
                    handles[way].0.compact().unwrap();
                    handles[way].1 = model.clone();
                }
                1..3 => handles[way] = (open(&path, way), model.clone()),
                3..8 => {
                    handles[way].0.refresh().unwrap();
                    handles[way].1 = model.clone();
                }
                8..12 => writer = way,
                _ => {}
            }
            handles.iter().for_each(|(file, seen)| seen.compare(file));
        }
    }
}

#[test]
fn vectors_and_strings() {
    run::<sequences::Sequences>();
}

#[test]
fn hash_maps_and_sets() {
    run::<maps::Maps>();
}

#[test]
fn ordered_maps() {
    run::<trees::Trees>();
}

#[test]
fn graphs() {
    run::<graph::Graph>();
}

#[test]
fn exports_nested_zones_and_boxes() {
    run::<links::Links>();
}
