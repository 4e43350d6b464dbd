//! What each side must do. A read returns a digest of what it saw, on which all sides must agree.

use std::ops::Range;
use std::path::Path;

use crate::graph::{Change, Graph};

/// The edges that one walk follows, unless it meets a package with none.
const WALK: usize = 4;

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Read,
    Write,
}

/// One way to keep the graph in a file.
pub struct Side {
    pub name: &'static str,
    pub create: fn(&Path, &Graph<'_>),
    /// Opens without checking the data.
    pub open: fn(&Path, Access) -> Box<dyn Database>,
}

/// Walks from each of a range of starts, and returns the sum of the sizes met and the number of packages visited.
pub type Walker<'a> = Box<dyn FnMut(Range<usize>) -> (u64, usize) + 'a>;

pub trait Database {
    /// The sum of the sizes of those of the packages that exist.
    fn look_up(&self, names: &[String]) -> u64;

    /// Finds the starts, so that the walks need no name.
    fn walker<'a>(&'a self, starts: &'a [String]) -> Walker<'a>;

    /// The sum of all sizes.
    fn scan(&self) -> u64;

    /// Makes the changes in one transaction, which is durable when this returns.
    fn commit(&mut self, changes: &[Change<'_>]);
}

/// The walks that every side takes. `visit` is given a package and the walk's number, and returns the package's size
/// and the dependency that [`choose`] picks.
pub fn walk_from<Key>(
    walks: Range<usize>,
    start: impl Fn(usize) -> Key,
    mut visit: impl FnMut(Key, usize) -> (u64, Option<Key>),
) -> (u64, usize) {
    let (mut sum, mut visits) = (0, 0);
    for walk in walks {
        let mut key = start(walk);
        for _ in 0..=WALK {
            let (size, next) = visit(key, walk);
            (sum, visits) = (sum + size, visits + 1);
            let Some(next) = next else { break };
            key = next;
        }
    }
    (sum, visits)
}

pub fn choose<Edge>(edges: &[Edge], walk: usize) -> Option<&Edge> {
    // A multiplication scales a hash of the number to the count, as a division would cost more than a step in a zone.
    let hash = (walk as u32).wrapping_mul(0x9E37_79B9);
    edges.get(((u64::from(hash) * edges.len() as u64) >> 32) as usize)
}
