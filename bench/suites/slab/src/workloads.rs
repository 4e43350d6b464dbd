//! The workloads, written once over the few operations that each side supplies. Each returns a checksum.
//!
//! A side that can collect only between operations gets the chance after each one.

use std::ops::Range;
use std::time::{Duration, Instant};

use fastrand::Rng;

/// Mutations in one operation.
const BATCH: usize = 256;
pub const ARRAY_LENGTH: usize = 500_000;

/// Trees whose nodes are two pointers.
pub trait BinaryTrees {
    /// Builds a tree from the leaves up, counts its nodes and drops it.
    fn temporary(&mut self, depth: u32) -> u64;
    fn keep(&mut self, depth: u32);
    fn count_kept(&mut self) -> u64;
}

/// Trees whose nodes are two pointers and two 32-bit integers.
pub trait GcBench {
    /// Builds a tree from the leaves up, and drops it.
    fn bottom_up(&mut self, depth: u32);
    /// Builds a tree by storing children into their parents, and drops it.
    fn top_down(&mut self, depth: u32);
    /// Keeps a top-down tree, and `ARRAY_LENGTH` floats given by `array_element`.
    fn keep(&mut self, depth: u32);
    /// The kept tree's node count, and element 1000.
    fn inspect_kept(&mut self) -> (u64, f64);
}

/// A table of nodes, each with a 64-bit value and edges to its two neighbours in a ring and to a peer.
pub trait Graph {
    /// Node `i` has the value `i` and the edges that `neighbours` gives.
    fn build(&mut self, nodes: usize);
    /// Puts a new node in the place of each, in the table and in its three neighbours. Its value is `mix` of
    /// the next node's and the peer's. Returns the wrapping sum of the new values.
    fn replace(&mut self, indices: &[usize]) -> u64;
}

/// A table of byte strings.
pub trait Churn {
    /// Every entry starts as one zero byte.
    fn build(&mut self, entries: usize);
    /// Stores a copy of the bytes at each index. Returns the sum of `digest` of what was there.
    fn replace(&mut self, entries: &[(usize, &[u8])]) -> u64;
}

/// A table of entities. Each has a position, a name, a list of items and another entity as its target.
pub trait Game {
    /// Entity `i` is made as `Frame::spawns` describes, with the entity `i / 2` as its target. The first has none.
    fn populate(&mut self, entities: usize);
    /// Does what the frame says, in the order of its fields. Returns the wrapping sum of the new positions.
    fn frame(&mut self, frame: &Frame) -> u64;
}

/// One operation of the game. Entities are given by their indices.
pub struct Frame {
    /// A new entity takes the place of the first of each pair, whose target is cleared. Its position is its index, its
    /// name is `NAME`, its items have the `WEIGHTS` from last to first, and its target is the second of the pair.
    pub spawns: [[usize; 2]; 500],
    /// The first of each pair gives its first item, if it has one, to the second.
    pub trades: [[usize; 2]; 200],
    /// Each of these entities moves to the position that `moved` gives.
    pub moves: Range<usize>,
}

pub const NAME: &str = "a goblin of the northern caves";
pub const WEIGHTS: [u32; 3] = [3, 5, 7];

/// An entity's next position. A target or an item that it lacks counts as 0.
pub fn moved(position: u64, target_position: u64, first_weight: u32, name_length: usize) -> u64 {
    (position + target_position) / 2 + u64::from(first_weight) + name_length as u64
}

pub fn array_element(index: usize) -> f64 {
    if index < ARRAY_LENGTH / 2 { 1.0 / index as f64 } else { 0.0 }
}

/// The next node, the previous one and the peer.
pub fn neighbours(index: usize, nodes: usize) -> [usize; 3] {
    [index + 1, index + nodes - 1, index + nodes / 2].map(|neighbour| neighbour % nodes)
}

pub fn mix(next: u64, peer: u64) -> u64 {
    next.rotate_left(7) ^ peer.wrapping_add(1)
}

pub fn digest(bytes: &[u8]) -> u64 {
    bytes.len() as u64 + u64::from(bytes[0])
}

/// The Benchmarks Game's binary-trees, on one thread.
pub fn binary_trees(side: &mut impl BinaryTrees, depth: u32) -> u64 {
    let mut sum = side.temporary(depth + 1);
    side.keep(depth);
    for small in (4..=depth).step_by(2) {
        sum += (0..1 << (depth - small + 4)).map(|_| side.temporary(small)).sum::<u64>();
    }
    sum + side.count_kept()
}

/// Ellis, Kovac and Boehm's GCBench, with its usual parameters.
pub fn gcbench(side: &mut impl GcBench) -> u64 {
    let nodes = |depth: u32| (2_u64 << depth) - 1;
    side.bottom_up(18);
    side.keep(16);
    for depth in (4..=16).step_by(2) {
        let repeats = 2 * nodes(18) / nodes(depth);
        (0..repeats).for_each(|_| side.top_down(depth));
        (0..repeats).for_each(|_| side.bottom_up(depth));
    }
    let (count, element) = side.inspect_kept();
    count ^ element.to_bits()
}

pub fn graph(side: &mut impl Graph, nodes: usize, replacements: usize) -> u64 {
    let mut rng = Rng::with_seed(1);
    side.build(nodes);
    let batch = |_| side.replace(&std::array::from_fn::<_, BATCH, _>(|_| rng.usize(..nodes)));
    (0..replacements / BATCH).map(batch).fold(0, u64::wrapping_add)
}

/// Each power of two from 8 B to 4 KiB is as likely as the next, and sizes within one are uniform.
pub fn churn(side: &mut impl Churn, entries: usize, replacements: usize) -> u64 {
    let mut rng = Rng::with_seed(2);
    let source: Vec<u8> = (0..4096 + 256).map(|_| rng.u8(..)).collect();
    let mut entry = || -> (usize, Range<usize>) {
        let (least, start) = (8 << rng.u32(..9), rng.usize(..256));
        (rng.usize(..entries), start..start + rng.usize(least..=2 * least))
    };
    side.build(entries);
    let batch = |_| {
        side.replace(
            &std::array::from_fn::<_, BATCH, _>(|_| entry()).map(|(index, range)| (index, &source[range])),
        )
    };
    (0..replacements / BATCH).map(batch).sum()
}

/// Also adds the time that each frame took, collection included, to `times`. `entities` is a multiple of 1,000.
pub fn game(side: &mut impl Game, entities: usize, times: &mut Vec<Duration>) -> u64 {
    const FRAMES: usize = 10_000;
    const MOVES: usize = 1_000;

    let mut rng = Rng::with_seed(4);
    side.populate(entities);
    let play = |number: usize| {
        let mut pair = |_| [rng.usize(..entities), rng.usize(..entities)];
        let (spawns, trades) = (std::array::from_fn(&mut pair), std::array::from_fn(&mut pair));
        let first = number * MOVES % entities;
        let frame = Frame { spawns, trades, moves: first..first + MOVES };
        let start = Instant::now();
        let sum = side.frame(&frame);
        times.push(start.elapsed());
        sum
    };
    (0..FRAMES).map(play).fold(0, u64::wrapping_add)
}
