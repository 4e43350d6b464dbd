//! Finding a key. This is the only code that compares, and it changes nothing.

use core::cmp::Ordering;

use super::OrdQuery;
use super::path::{Gap, LEVELS, Path};
use crate::raw::{Node, Pair};
use crate::{Discipline, Zoned};

/// The index of `key` among `pairs`, or where it would go.
#[inline(always)]
fn position<K: Zoned<D>, V, D: Discipline, Q: OrdQuery<K> + ?Sized>(
    pairs: &[Pair<K, V>],
    key: &Q,
) -> Result<usize, usize> {
    if K::POINTERS || size_of::<K>() > 8 { bisect(pairs, key) } else { count(pairs, key) }
}

/// For keys that are costly to compare: the fewest comparisons.
#[inline(always)]
fn bisect<K, V, Q: OrdQuery<K> + ?Sized>(pairs: &[Pair<K, V>], key: &Q) -> Result<usize, usize> {
    let (mut low, mut high) = (0, pairs.len());
    while low < high {
        let middle = (low + high) / 2;
        match key.order(&pairs[middle].key) {
            Ordering::Less => high = middle,
            Ordering::Equal => return Ok(middle),
            Ordering::Greater => low = middle + 1,
        }
    }
    Err(low)
}

/// For keys that are cheap to compare: it counts the lesser among every fourth, then within one group of four.
/// No branch depends on a key, and the node's cache lines load side by side.
#[inline(always)]
fn count<K, V, Q: OrdQuery<K> + ?Sized>(pairs: &[Pair<K, V>], key: &Q) -> Result<usize, usize> {
    let Some(last) = pairs.len().checked_sub(1) else { return Err(0) };
    let lesser = |index: usize| usize::from(key.order(&pairs[index.min(last)].key).is_gt());
    let mut groups = lesser(3);
    if last > 6 {
        groups += lesser(7) + lesser(11);
        if last > 14 {
            groups += lesser(15) + lesser(19) + lesser(23) + lesser(27);
        }
    }
    let start = 4 * groups;
    let index = start + lesser(start) + lesser(start + 1) + lesser(start + 2);
    let index = index.min(pairs.len());
    if key.order(&pairs[index.min(last)].key).is_eq() { Ok(index.min(last)) } else { Err(index) }
}

impl<K: Zoned<D>, V: Zoned<D>, D: Discipline> Node<K, V, D> {
    /// Where `key` is, with its pair; or else its gap, as a path into a leaf.
    #[inline(always)]
    pub(super) fn find<Q: OrdQuery<K> + ?Sized>(&self, key: &Q) -> (Path, Option<&Pair<K, V>>) {
        let (mut node, mut steps, mut level) = (self, Gap::START, 0);
        loop {
            let pairs = node.pairs.as_slice();
            let found = position::<K, V, D, Q>(pairs, key);
            let (Ok(index) | Err(index)) = found;
            steps = steps.with(level, index);
            if found.is_ok() {
                return (Path { steps, level }, pairs.get(index));
            }
            let Some(child) = node.child(level, index) else { return (Path { steps, level }, None) };
            (node, level) = (child, level + 1);
        }
    }

    /// A child of this node at `level`. The hook of another type may read a tree that has not been checked yet,
    /// so reading counts on nothing about its shape.
    #[inline(always)]
    pub(super) fn child(&self, level: u32, index: usize) -> Option<&Self> {
        self.children.get(index).filter(|_| level + 1 < LEVELS)
    }

    /// Whether `gap` is the one after the last pair.
    #[inline]
    pub(super) fn ends_at(&self, gap: Path) -> bool {
        let rightmost = core::iter::successors(Some(self), |node| node.children.last());
        rightmost.zip(0..).all(|(node, level)| gap.steps.step(level) == node.pairs.len())
    }

    /// The gap in which `key` would go; if it is there, the one after it or before it.
    #[inline]
    pub(super) fn gap_beside<Q: OrdQuery<K> + ?Sized>(&self, key: &Q, after: bool) -> Gap {
        match self.find(key) {
            (path, None) => path.steps,
            (path, Some(_)) if after => path.steps.start_of(path.level, path.index() + 1),
            (path, Some(_)) => path.steps.end_of(path.level, path.index()),
        }
    }
}
