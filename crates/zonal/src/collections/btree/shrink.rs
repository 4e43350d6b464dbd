//! Removing from a tree, which never fails. A sparse node is merged with a neighbour or takes pairs from it; if a
//! full zone has no room for that it stays sparse, so a node may hold any number of pairs, even none.

use super::path::{CAPACITY, Path};
use crate::raw::{Node, Pair, Transfer};
use crate::{Discipline, Mut, Own, PlaceError, Zoned};

/// A node with fewer pairs is sparse.
const FEWEST: usize = CAPACITY / 4;

/// A merged node is well short of full, or inserting and removing one key could allocate a node each time.
const MOST_MERGED: usize = CAPACITY * 3 / 4;

impl<'z, K: Zoned<D>, V: Zoned<D>, D: Discipline> Mut<'z, Node<K, V, D>, D> {
    /// Removes a pair of this node, if that calls for no other change.
    #[inline]
    pub(super) fn remove_quickly(&mut self, index: usize, level: u32) -> Option<Own<'z, Pair<K, V>, D>> {
        let suffices = self.children.is_empty() && (self.pairs.len() > FEWEST || level == 0);
        if suffices { self.pairs_mut().remove_own(index) } else { None }
    }

    /// Removes the pair at `path` under this root.
    #[inline(never)]
    pub(super) fn remove(&mut self, path: Path) -> Own<'z, Pair<K, V>, D> {
        let pair = self.descend(path.steps, path.level).remove_here(path.index());
        for level in (0..=path.level).rev() {
            self.descend(path.steps, level).mend(path.steps.step(level));
        }
        self.shorten();
        pair
    }

    /// Removes one of this node's own pairs. The one before it takes its place, if that is in a child.
    fn remove_here(&mut self, index: usize) -> Own<'z, Pair<K, V>, D> {
        if !self.children.is_empty() {
            match self.children_mut().at(index).pop_last() {
                Some(before) => return self.pairs_mut().at(index).replace(before),
                None => drop(self.children_mut().remove(index)),
            }
        }
        self.pairs_mut().remove(index)
    }

    fn pop_last(&mut self) -> Option<Own<'z, Pair<K, V>, D>> {
        let last = self.pairs.len();
        if let Some(pair) = self.children_mut().get_mut(last).and_then(Self::pop_last) {
            self.mend(last);
            return Some(pair);
        }
        let pair = self.pairs_mut().pop()?;
        self.children_mut().truncate(last);
        Some(pair)
    }

    /// Replaces a root that has no pairs with its child.
    fn shorten(&mut self) {
        while self.pairs.is_empty()
            && let Some(child) = self.children_mut().pop()
        {
            self.set(child);
        }
    }

    /// Fills up the child at `index` if there is one and it is sparse, and returns whether that was done.
    #[inline]
    fn mend(&mut self, index: usize) -> bool {
        let is_sparse = self.children.get(index).is_some_and(|child| child.pairs.len() < FEWEST);
        is_sparse && !self.pairs.is_empty() && self.balance(index.saturating_sub(1)).is_ok()
    }

    /// Merges the children on either side of the pair at `left`, or evens them out.
    fn balance(&mut self, left: usize) -> Result<(), PlaceError> {
        let right = left + 1;
        let (lefts, rights) = (self.children[left].pairs.len(), self.children[right].pairs.len());
        let share = (lefts + rights) / 2;
        if lefts + rights < MOST_MERGED {
            self.reserve_in(left, rights + 1)?;
            let between = self.pairs_mut().remove(left);
            self.pull(left, between, rights);
            self.children_mut().remove(right);
        } else if lefts < rights {
            self.reserve_in(left, share - lefts)?;
            let rising = self.children_mut().at(right).pairs_mut().remove(share - lefts - 1);
            let between = self.pairs_mut().at(left).replace(rising);
            self.pull(left, between, share - lefts - 1);
        } else {
            self.reserve_in(right, lefts - share)?;
            let rising = self.children_mut().at(left).pairs_mut().remove(share);
            let between = self.pairs_mut().at(left).replace(rising);
            let (grandchildren, siblings) = (self.children[left].children.len(), self.children_mut());
            siblings.at(right).pairs_mut().insert(0, between);
            siblings.move_pairs(Transfer { from: left, range: share..lefts - 1, to: right, at: 0 });
            siblings.move_children(Transfer {
                from: left,
                range: share + 1..grandchildren,
                to: right,
                at: 0,
            });
        }
        Ok(())
    }

    /// Makes room in a child for more pairs, and for their children.
    fn reserve_in(&mut self, index: usize, additional: usize) -> Result<(), PlaceError> {
        let child = self.children_mut().at(index);
        if !child.children.is_empty() {
            child.children_mut().try_reserve(additional)?;
        }
        child.pairs_mut().try_reserve(additional)
    }

    /// Appends `between` to the child at `left`, then the first `count` pairs of the next, with their children.
    fn pull(&mut self, left: usize, between: Own<'z, Pair<K, V>, D>, count: usize) {
        let (at, is_leaf) = (self.children[left].pairs.len() + 1, self.children[left].children.is_empty());
        let siblings = self.children_mut();
        siblings.at(left).pairs_mut().push(between);
        siblings.move_pairs(Transfer { from: left + 1, range: 0..count, to: left, at });
        if !is_leaf {
            siblings.move_children(Transfer { from: left + 1, range: 0..count + 1, to: left, at });
        }
    }

    /// Keeps the pairs under this root that are marked, in order.
    pub(super) fn retain_marked(&mut self, mut kept: &[bool]) {
        self.filter(&mut kept);
        while self.mend_all() {}
        self.shorten();
    }

    fn filter(&mut self, kept: &mut &[bool]) {
        let len = self.pairs.len();
        if self.children.is_empty() {
            return self.pairs_mut().retain_marked(kept.split_off(..len).expect("each pair has a mark"));
        }
        let mut own = [true; CAPACITY];
        for (index, keep) in own[..len].iter_mut().enumerate() {
            self.children_mut().at(index).filter(kept);
            *keep = *kept.split_off_first().expect("each pair has a mark");
        }
        self.children_mut().at(len).filter(kept);
        for index in (0..len).rev().filter(|&index| !own[index]) {
            self.remove_here(index);
        }
    }

    /// Mends each sparse node below this one, and returns whether there was any.
    fn mend_all(&mut self) -> bool {
        let mut mended = false;
        self.children_mut().for_each_mut(|child| mended |= child.mend_all());
        (0..self.children.len()).rev().fold(mended, |mended, index| self.mend(index) | mended)
    }
}
