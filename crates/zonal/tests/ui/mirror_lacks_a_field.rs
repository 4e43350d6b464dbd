//! Each field gets one error.

use std::cell::Cell;
use std::collections::{HashMap, HashSet};

use zonal::Mirror;

#[derive(Mirror)]
struct Counter {
    hits: Cell<u32>,
}

#[derive(Mirror)]
struct Counters {
    #[mirror(with = zonal::mirror::Content)]
    hits: Vec<Cell<u32>>,
    #[mirror(as_str)]
    names: HashMap<u8, u8>,
    weights: HashSet<Weight>,
}

#[derive(Mirror)]
struct Weight(f32);

fn main() {}
