//! The inputs: ordinary Rust types, which all three libraries take as they are.

pub mod logs;
pub mod mesh;
pub mod packages;
pub mod saves;
pub mod updates;

use std::ops::RangeInclusive;

use fastrand::Rng;

/// Gives each type the derives of zonal, rkyv and bitcode.
macro_rules! model {
    ($($item:item)*) => {$(
        #[derive(PartialEq, zonal::Mirror)]
        #[derive(rkyv::Archive, rkyv::Serialize, rkyv::Deserialize, bitcode::Encode, bitcode::Decode)]
        $item
    )*};
}
use model;

/// The first `count` records of a fixed sequence.
pub fn seeded<T>(count: usize, record: fn(&mut Rng) -> T) -> Vec<T> {
    several(&mut Rng::with_seed(1), count..=count, record)
}

fn several<T>(rng: &mut Rng, count: RangeInclusive<usize>, make: impl Fn(&mut Rng) -> T) -> Vec<T> {
    (0..rng.usize(count)).map(|_| make(rng)).collect()
}

fn pick(rng: &mut Rng, choices: &[&'static str]) -> &'static str {
    choices[rng.usize(..choices.len())]
}
