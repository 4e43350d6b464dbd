//! Inserting into a tree. Full nodes are split first, from the top, and each split allocates before it moves
//! anything. So the tree is whole when an allocation fails, and while the new pair's place runs.

use super::path::{CAPACITY, Gap, LEVELS, Path};
use crate::raw::{NewNode, Node, Room, Transfer};
use crate::{Discipline, Mut, PlaceError, Zoned};

impl<'z, K: Zoned<D>, V: Zoned<D>, D: Discipline> Mut<'z, Node<K, V, D>, D> {
    /// The node that `steps` reach at `level`, from this root.
    #[inline(always)]
    pub(super) fn descend(&mut self, steps: Gap, level: u32) -> &mut Self {
        (0..level).fold(self, |node, level| node.children_mut().at(steps.step(level)))
    }

    /// Splits the full leaf of `gap`, and the full nodes above it. Returns the same gap in the new tree.
    #[inline(never)]
    pub(super) fn make_room(&mut self, gap: Path) -> Result<Path, PlaceError> {
        let Path { mut steps, mut level } = gap;
        let (mut node, mut first_full) = (self.as_value(), 0);
        for above in 0..level {
            first_full = if node.pairs.len() < CAPACITY { above + 1 } else { first_full };
            node = &node.children[steps.step(above)];
        }
        // Keys that come in order leave full nodes behind them.
        let median = match steps {
            Gap::START => 0,
            _ if self.ends_at(gap) => CAPACITY - 1,
            _ => CAPACITY / 2,
        };
        if first_full == 0 {
            if level + 1 == LEVELS {
                return Err(PlaceError::Full);
            }
            let old = self.try_replace(NewNode { pairs: Room(1), children: Room(2) })?;
            self.children_mut().push(old);
            (steps, level, first_full) = (steps.lowered(), level + 1, 1);
        }
        for full in first_full..=level {
            let (child, step) = (steps.step(full - 1), steps.step(full));
            self.descend(steps, full - 1).split(child, median)?;
            if step > median {
                steps = steps.with(full - 1, child + 1).with(full, step - median - 1);
            }
        }
        Ok(Path { steps, level })
    }

    /// Splits a full child around its pair at `median`, which moves up into this node.
    fn split(&mut self, left: usize, median: usize) -> Result<(), PlaceError> {
        let (right, grandchildren) = (left + 1, self.children[left].children.len());
        self.pairs_mut().try_reserve(1)?;
        let siblings = self.children_mut();
        siblings.try_insert(right, NewNode { pairs: Room(CAPACITY), children: Room(grandchildren) })?;
        siblings.move_pairs(Transfer { from: left, range: median + 1..CAPACITY, to: right, at: 0 });
        siblings.move_children(Transfer { from: left, range: median + 1..grandchildren, to: right, at: 0 });
        let pair = siblings.at(left).pairs_mut().remove(median);
        self.pairs_mut().insert(left, pair);
        Ok(())
    }
}
