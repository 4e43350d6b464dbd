//! An ordered map and set, and the types that their methods return.

mod edit;
mod entry;
mod grow;
mod iter;
mod path;
mod query;
mod rekey;
mod search;
mod set;
mod shrink;
mod traits;

use core::ops::RangeBounds;

pub use entry::Entry;
use iter::Span;
pub use iter::{Iter, Range};
pub(crate) use path::{CAPACITY, LEVELS};
pub(crate) use query::Borrowed;
pub use query::OrdQuery;
use search::Cursor;
pub use stored::{BTreeMap, BTreeSet};
use stored::{NewBTreeMap, NewBTreeSet};

use crate::raw::{Node, Pair};
use crate::{Discipline, Zoned};

/// Keeps what `#[zoned]` generates out of the public API.
mod stored {
    use crate::raw::Node;
    use crate::{Discipline, Relocatable, zoned};

    /// A map that is sorted by its keys. The methods that change it are on [`Mut`](crate::Mut).
    ///
    /// ```
    /// let mut zone = zonal::Zone::<zonal::BTreeMap<zonal::String, u32>>::new([("pear", 3), ("fig", 1)]);
    /// zone.edit(|stock| *stock.entry("lime").or_insert(0) += 2);
    /// assert_eq!(format!("{zone:?}"), r#"{"fig": 1, "lime": 2, "pear": 3}"#);
    /// assert_eq!(zone.range("g"..).map(|(_, count)| count).sum::<u32>(), 5);
    /// ```
    ///
    /// See [Ordered maps and sets](crate::manual::maps#ordered-maps-and-sets) in the manual.
    #[zoned(name = "zonal::BTreeMap", converts = V, invariant = Self::check_tree, hints = super::rekey::hint::<K, D>)]
    pub struct BTreeMap<K: Ord, V, D: Discipline = Relocatable> {
        pub(super) count: u64,
        pub(super) root: Node<K, V, D>,
    }

    /// A sorted set. The methods that change it are on [`Mut`](crate::Mut).
    ///
    /// ```
    /// let mut zone = zonal::Zone::<zonal::BTreeSet<u32>>::new([30, 10, 20]);
    /// assert_eq!(zone.edit(|times| times.pop_first()), Some(10));
    /// assert_eq!(zone.range(..25).next_back(), Some(&20));
    /// ```
    ///
    /// See [Ordered maps and sets](crate::manual::maps#ordered-maps-and-sets) in the manual.
    #[zoned(name = "zonal::BTreeSet")]
    pub struct BTreeSet<K: Ord, D: Discipline = Relocatable> {
        pub(super) map: BTreeMap<K, (), D>,
    }
}

impl<K: Zoned<D> + Ord, V: Zoned<D>, D: Discipline> BTreeMap<K, V, D> {
    /// The number of entries.
    #[inline]
    pub fn len(&self) -> usize {
        self.count as usize
    }

    /// Whether it is empty.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    /// The stored key that matches `key`, and its value.
    #[inline]
    pub fn get_key_value<Q: OrdQuery<K> + ?Sized>(&self, key: &Q) -> Option<(&K, &V)> {
        let found = (&self.root).find(key);
        found.is_present.then(|| found.node.pairs[found.index].halves())
    }

    /// The least key, and its value.
    #[inline]
    pub fn first_key_value(&self) -> Option<(&K, &V)> {
        // Only a tree that was shrunk in a full zone has an empty leaf.
        let leaf = (&self.root).seek(|_| Err(0)).node;
        leaf.pairs.first().map(Pair::halves).or_else(|| self.iter().next())
    }

    /// The greatest key, and its value.
    #[inline]
    pub fn last_key_value(&self) -> Option<(&K, &V)> {
        let leaf = (&self.root).seek(|pairs| Err(pairs.len())).node;
        leaf.pairs.last().map(Pair::halves).or_else(|| self.iter().next_back())
    }

    /// The entries whose keys lie in `range`. There are none if it ends before it starts.
    #[inline]
    pub fn range<Q: OrdQuery<K> + ?Sized, R: RangeBounds<Q>>(&self, range: R) -> Range<'_, K, V, D> {
        Range::new(&self.root, Span::of(&self.root, range))
    }

    /// The keys and their values.
    #[inline]
    pub fn iter(&self) -> Iter<'_, K, V, D> {
        Iter { range: Range::new(&self.root, Span::ALL), len: self.len() }
    }

    fn check_tree(&self) -> Result<(), &'static str> {
        let leftmost = core::iter::successors(Some(&self.root), |node| node.children.first());
        let levels = leftmost.take(LEVELS as usize).count();
        if self.root.checked_count(levels - 1) != Some(self.count) {
            return Err("its nodes do not form a B-tree of its length");
        }
        if self.keys().is_sorted_by(|a, b| a.cmp(b).is_lt()) {
            Ok(())
        } else {
            Err("its keys are out of order")
        }
    }
}

impl<K: Zoned<D>, V: Zoned<D>, D: Discipline> Node<K, V, D> {
    /// The number of pairs, if this is a well-formed tree with `height` levels below it.
    fn checked_count(&self, height: usize) -> Option<u64> {
        let len = self.pairs.len();
        if len > CAPACITY || self.children.len() != if height == 0 { 0 } else { len + 1 } {
            return None;
        }
        self.children
            .iter()
            .try_fold(len as u64, |count, child| Some(count + child.checked_count(height - 1)?))
    }
}
