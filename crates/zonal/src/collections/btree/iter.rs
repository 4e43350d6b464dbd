//! Iteration. It keeps no stack: a few steps from the root lead to the next leaf, whose pairs are one slice.

use core::iter::FusedIterator;
use core::ops::{Bound, RangeBounds};
use core::slice;

use super::OrdQuery;
use super::path::{CAPACITY, Gap, Path};
use crate::raw::{Node, Pair};
use crate::{Discipline, Relocatable, Zoned};

/// The entries between two gaps.
#[derive(Clone, Copy)]
pub(super) struct Span {
    start: Gap,
    end: Gap,
}

/// Neighbours within one node, with the path of the first. There is at least one.
type Stretch<'a, K, V> = (Path, &'a [Pair<K, V>]);

impl Span {
    pub(super) const ALL: Span = Span { start: Gap::START, end: Gap::END };

    #[inline]
    pub(super) fn of<K: Zoned<D>, V: Zoned<D>, D: Discipline, Q: OrdQuery<K> + ?Sized>(
        root: &Node<K, V, D>,
        range: impl RangeBounds<Q>,
    ) -> Span {
        let gap = |bound: Bound<&Q>, is_end: bool| match bound {
            Bound::Included(key) => Some(root.gap_beside(key, is_end)),
            Bound::Excluded(key) => Some(root.gap_beside(key, !is_end)),
            Bound::Unbounded => None,
        };
        Span {
            start: gap(range.start_bound(), false).unwrap_or(Gap::START),
            end: gap(range.end_bound(), true).unwrap_or(Gap::END),
        }
    }

    /// Takes a run off the front.
    #[inline]
    pub(super) fn pop_first<'a, K: Zoned<D>, V: Zoned<D>, D: Discipline>(
        &mut self,
        root: &'a Node<K, V, D>,
    ) -> Option<Stretch<'a, K, V>> {
        let Span { mut start, end } = *self;
        if start >= end {
            return None;
        }
        let (mut node, mut level, mut above) = (root, 0, None);
        let first = loop {
            let step = start.step(level).min(node.pairs.len());
            start = start.with(level, step);
            let Some(child) = node.child(level, step) else { break step };
            above = node.pairs.get(step).map(|pair| (level, pair)).or(above);
            (node, level) = (child, level + 1);
        };
        let stop = if start.meets(end, level) { end.step(level) } else { CAPACITY }.min(node.pairs.len());
        if first < stop {
            self.start = start.with(level, stop);
            return Some((Path { steps: start, level }, &node.pairs[first..stop]));
        }
        let (level, pair) = above?;
        self.start = start.start_of(level, start.step(level) + 1);
        (start < self.start && self.start <= end)
            .then(|| (Path { steps: start, level }, slice::from_ref(pair)))
    }

    /// Takes a run off the back.
    #[inline]
    pub(super) fn pop_last<'a, K: Zoned<D>, V: Zoned<D>, D: Discipline>(
        &mut self,
        root: &'a Node<K, V, D>,
    ) -> Option<Stretch<'a, K, V>> {
        let Span { start, mut end } = *self;
        let (mut node, mut level, mut above) = (root, 0, None);
        let stop = loop {
            let step = end.step(level).min(node.pairs.len());
            end = end.with(level, step);
            let Some(child) = node.child(level, step) else { break step };
            above = step.checked_sub(1).map(|index| (level, index, &node.pairs[index])).or(above);
            (node, level) = (child, level + 1);
        };
        if start >= end {
            return None;
        }
        let first = if start.meets(end, level) { start.step(level) } else { 0 };
        if first < stop {
            self.end = end.start_of(level, first);
            return Some((Path { steps: self.end, level }, &node.pairs[first..stop]));
        }
        let (level, index, pair) = above?;
        self.end = end.end_of(level, index);
        (start <= self.end).then(|| (Path { steps: self.end, level }, slice::from_ref(pair)))
    }
}

/// The entries of a [`BTreeMap`](super::BTreeMap) within a range, in order.
///
/// ```
/// use zonal::Zone;
///
/// let squares = Zone::<zonal::BTreeMap<u32, u32>>::new((0..10).map(|n| (n, n * n)));
/// assert!(squares.range(3..5).eq([(&3, &9), (&4, &16)]));
/// ```
pub struct Range<'a, K: Zoned<D>, V: Zoned<D>, D: Discipline = Relocatable> {
    root: &'a Node<K, V, D>,
    front: slice::Iter<'a, Pair<K, V>>,
    middle: Span,
    back: slice::Iter<'a, Pair<K, V>>,
}

impl<'a, K: Zoned<D>, V: Zoned<D>, D: Discipline> Range<'a, K, V, D> {
    #[inline]
    pub(super) fn new(root: &'a Node<K, V, D>, span: Span) -> Self {
        Range { root, front: [].iter(), middle: span, back: [].iter() }
    }
}

impl<'a, K: Zoned<D>, V: Zoned<D>, D: Discipline> Iterator for Range<'a, K, V, D> {
    type Item = (&'a K, &'a V);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        if self.front.len() == 0 {
            let run = self.middle.pop_first(self.root);
            self.front = run.map_or_else(|| core::mem::take(&mut self.back), |(_, pairs)| pairs.iter());
        }
        self.front.next().map(Pair::halves)
    }

    #[inline]
    fn last(mut self) -> Option<Self::Item> {
        self.next_back()
    }

    #[inline]
    fn fold<B, F: FnMut(B, Self::Item) -> B>(mut self, first: B, mut step: F) -> B {
        let mut folded = self.front.map(Pair::halves).fold(first, &mut step);
        while let Some((_, pairs)) = self.middle.pop_first(self.root) {
            folded = pairs.iter().map(Pair::halves).fold(folded, &mut step);
        }
        self.back.map(Pair::halves).fold(folded, step)
    }
}

impl<K: Zoned<D>, V: Zoned<D>, D: Discipline> DoubleEndedIterator for Range<'_, K, V, D> {
    #[inline]
    fn next_back(&mut self) -> Option<Self::Item> {
        if self.back.len() == 0 {
            let run = self.middle.pop_last(self.root);
            self.back = run.map_or_else(|| core::mem::take(&mut self.front), |(_, pairs)| pairs.iter());
        }
        self.back.next_back().map(Pair::halves)
    }
}

impl<K: Zoned<D>, V: Zoned<D>, D: Discipline> FusedIterator for Range<'_, K, V, D> {}

impl<K: Zoned<D>, V: Zoned<D>, D: Discipline> Clone for Range<'_, K, V, D> {
    fn clone(&self) -> Self {
        Range { front: self.front.clone(), back: self.back.clone(), ..*self }
    }
}

/// All entries of a [`BTreeMap`](super::BTreeMap), in order.
///
/// ```
/// use zonal::Zone;
///
/// let zone = Zone::<zonal::BTreeMap<char, u8>>::new([('z', 1), ('a', 2)]);
/// assert!(zone.iter().eq([(&'a', &2), (&'z', &1)]));
/// ```
pub struct Iter<'a, K: Zoned<D>, V: Zoned<D>, D: Discipline = Relocatable> {
    pub(super) range: Range<'a, K, V, D>,
    pub(super) len: usize,
}

impl<'a, K: Zoned<D>, V: Zoned<D>, D: Discipline> Iterator for Iter<'a, K, V, D> {
    type Item = (&'a K, &'a V);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        self.len = self.len.checked_sub(1)?;
        self.range.next()
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.len, Some(self.len))
    }

    #[inline]
    fn last(mut self) -> Option<Self::Item> {
        self.next_back()
    }

    #[inline]
    fn fold<B, F: FnMut(B, Self::Item) -> B>(self, first: B, step: F) -> B {
        self.range.fold(first, step)
    }
}

impl<K: Zoned<D>, V: Zoned<D>, D: Discipline> DoubleEndedIterator for Iter<'_, K, V, D> {
    #[inline]
    fn next_back(&mut self) -> Option<Self::Item> {
        self.len = self.len.checked_sub(1)?;
        self.range.next_back()
    }
}

impl<K: Zoned<D>, V: Zoned<D>, D: Discipline> ExactSizeIterator for Iter<'_, K, V, D> {}

impl<K: Zoned<D>, V: Zoned<D>, D: Discipline> FusedIterator for Iter<'_, K, V, D> {}

impl<K: Zoned<D>, V: Zoned<D>, D: Discipline> Clone for Iter<'_, K, V, D> {
    fn clone(&self) -> Self {
        Iter { range: self.range.clone(), len: self.len }
    }
}

impl<K, V> Pair<K, V> {
    #[inline]
    pub(super) fn halves(&self) -> (&K, &V) {
        (&self.key, &self.value)
    }
}
