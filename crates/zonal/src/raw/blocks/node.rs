//! A node of a B-tree, and the moves between two siblings, which need both open at once.

use core::mem::offset_of;
use core::ops::Range;

use zonal_macros::zoned;

use super::list::List;
use super::list_moves::transfer;
use crate::raw::{Discipline, InScope, Mut, Pair, Place, Placed, Slot, Vec, Zoned};

// Its fields are `pub` since it keeps no invariant itself. Its name is not exported.
#[zoned(name = "zonal::BTreeNode")]
pub struct Node<K, V, D: Discipline> {
    pub pairs: Vec<Pair<K, V>, D>,
    /// None in a leaf, and otherwise one more than there are pairs.
    pub children: Vec<Node<K, V, D>, D>,
}

/// The place of an empty vector with room for this many elements.
pub(crate) struct Room(pub(crate) usize);

impl<'z, T: Zoned<D>, D: Discipline> Place<'z, Vec<T, D>, D> for Room {
    #[inline]
    fn place<'s>(self, slot: Slot<'s, 'z, Vec<T, D>, D>) -> Placed<'s> {
        // SAFETY: a list without a block belongs to any zone, and the new block is linked at once.
        unsafe {
            let list = if self.0 == 0 { List::<T>::NONE } else { List::NONE.grown(slot.scope(), self.0)? };
            list.link::<D>(slot.spot());
            Ok(slot.assume_filled())
        }
    }
}

/// Elements that go from one sibling to another, which has room for them.
pub(crate) struct Transfer {
    pub(crate) from: usize,
    pub(crate) range: Range<usize>,
    pub(crate) to: usize,
    /// Where among the elements of `to` they are inserted.
    pub(crate) at: usize,
}

impl<K: Zoned<D>, V: Zoned<D>, D: Discipline> Mut<'_, Vec<Node<K, V, D>, D>, D> {
    pub(crate) fn move_pairs(&mut self, elements: Transfer) {
        // SAFETY: that field is a vector of pairs.
        unsafe { self.transfer::<Pair<K, V>>(offset_of!(Node<K, V, D>, pairs), elements) }
    }

    pub(crate) fn move_children(&mut self, elements: Transfer) {
        // SAFETY: that field is a vector of nodes.
        unsafe { self.transfer::<Node<K, V, D>>(offset_of!(Node<K, V, D>, children), elements) }
    }

    /// # Safety
    ///
    /// A node has a `Vec<T, D>` at the offset `field`.
    unsafe fn transfer<T: Zoned<D>>(&mut self, field: usize, Transfer { from, range, to, at }: Transfer) {
        assert!(from != to);
        // SAFETY: the caller names a field that is such a vector. `element` checks that both siblings exist, and
        // they differ, so these are two vectors of one zone, which `self` borrows exclusively.
        unsafe {
            let list = |sibling: usize| List::<T>::of::<D>(self.element(sibling).raw_address().add(field));
            transfer::<T, D>(self.scope(), list(from), range, list(to), at);
        }
    }
}
