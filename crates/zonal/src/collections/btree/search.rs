//! Finding a key. This is the only code that compares, and it changes nothing.

use core::cmp::Ordering;

use super::OrdQuery;
use super::path::{Gap, LEVELS, Path};
use crate::raw::{Node, Pair, field_reader};
use crate::{Discipline, Mut, Vec, Zoned};

/// The index of `key` among `pairs`, or where it would go.
#[inline(always)]
fn position<K: Zoned<D>, V, D: Discipline, Q: OrdQuery<K> + ?Sized>(
    pairs: &[Pair<K, V>],
    key: &Q,
) -> Result<usize, usize> {
    if K::POINTERS || size_of::<K>() > 8 { stride(pairs, key) } else { count(pairs, key) }
}

/// For keys that are costly to compare: it strides over every fourth, then steps within one group. That takes
/// more comparisons than bisecting, but fewer mispredicted branches, and the next keys load meanwhile.
#[inline(always)]
fn stride<K, V, Q: OrdQuery<K> + ?Sized>(pairs: &[Pair<K, V>], key: &Q) -> Result<usize, usize> {
    let mut index = 0;
    while pairs.get(index + 3).is_some_and(|pair| key.order(&pair.key).is_gt()) {
        index += 4;
    }
    while let Some(pair) = pairs.get(index) {
        match key.order(&pair.key) {
            Ordering::Less => break,
            Ordering::Equal => return Ok(index),
            Ordering::Greater => index += 1,
        }
    }
    Err(index)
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

/// A node, borrowed for reading or for editing.
pub(super) trait Cursor<K: Zoned<D>, V: Zoned<D>, D: Discipline>: Sized {
    fn node(&self) -> &Node<K, V, D>;
    fn into_child(self, index: usize) -> Self;

    /// Goes down from this root as `choose` says: `Ok` stops at a pair, and `Err` is a child or a gap in a leaf.
    #[inline(always)]
    fn seek(self, mut choose: impl FnMut(&[Pair<K, V>]) -> Result<usize, usize>) -> Found<Self> {
        let (mut node, mut steps, mut level) = (self, Gap::START, 0);
        loop {
            let chosen = choose(&node.node().pairs);
            let (Ok(index) | Err(index)) = chosen;
            steps = steps.with(level, index);
            if chosen.is_ok() || node.node().child(level, index).is_none() {
                return Found { node, index, is_present: chosen.is_ok(), path: Path { steps, level } };
            }
            (node, level) = (node.into_child(index), level + 1);
        }
    }

    #[inline(always)]
    fn find<Q: OrdQuery<K> + ?Sized>(self, key: &Q) -> Found<Self> {
        self.seek(|pairs| position::<K, V, D, Q>(pairs, key))
    }

    /// Like [`find`](Self::find), and quick for a key past the greatest, as inserted keys often are.
    #[inline(always)]
    fn find_new<Q: OrdQuery<K> + ?Sized>(self, key: &Q) -> Found<Self> {
        let mut at_end = true;
        self.seek(|pairs| {
            at_end = at_end && pairs.last().is_none_or(|last| key.order(&last.key).is_gt());
            if at_end { Err(pairs.len()) } else { position::<K, V, D, Q>(pairs, key) }
        })
    }
}

/// Where a search ended: at a pair of any node, or at a gap in a leaf.
pub(super) struct Found<N> {
    pub(super) node: N,
    pub(super) index: usize,
    pub(super) is_present: bool,
    pub(super) path: Path,
}

impl<K: Zoned<D>, V: Zoned<D>, D: Discipline> Cursor<K, V, D> for &Node<K, V, D> {
    #[inline]
    fn node(&self) -> &Node<K, V, D> {
        self
    }

    #[inline]
    fn into_child(self, index: usize) -> Self {
        &self.children[index]
    }
}

impl<'z, K: Zoned<D>, V: Zoned<D>, D: Discipline> Mut<'z, Node<K, V, D>, D> {
    field_reader!(pub(super) fn read_pairs(Node<K, V, D>, pairs) -> Vec<Pair<K, V>, D>);
    field_reader!(fn read_children(Node<K, V, D>, children) -> Vec<Node<K, V, D>, D>);
}

impl<K: Zoned<D>, V: Zoned<D>, D: Discipline> Cursor<K, V, D> for &Mut<'_, Node<K, V, D>, D> {
    #[inline]
    fn node(&self) -> &Node<K, V, D> {
        self.as_value()
    }

    #[inline]
    fn into_child(self, index: usize) -> Self {
        self.read_children().element(index)
    }
}

impl<K: Zoned<D>, V: Zoned<D>, D: Discipline> Cursor<K, V, D> for &mut Mut<'_, Node<K, V, D>, D> {
    #[inline]
    fn node(&self) -> &Node<K, V, D> {
        self.as_value()
    }

    #[inline]
    fn into_child(self, index: usize) -> Self {
        self.children_mut().at(index)
    }
}

impl<K: Zoned<D>, V: Zoned<D>, D: Discipline> Node<K, V, D> {
    /// A child of this node at `level`. The hook of another type may read a tree that has not been checked yet,
    /// so reading counts on nothing about its shape.
    #[inline]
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
        let Found { path, index, is_present, .. } = self.find(key);
        match (is_present, after) {
            (false, _) => path.steps,
            (true, true) => path.steps.start_of(path.level, index + 1),
            (true, false) => path.steps.end_of(path.level, index),
        }
    }
}
