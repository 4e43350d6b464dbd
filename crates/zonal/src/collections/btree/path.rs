//! Positions in a tree, as numbers. Keys are compared only to find one; all that follows needs no `Ord`.

const STEP_BITS: u32 = 5;

/// The most pairs in a node, so that the index of any child fits one step.
pub(crate) const CAPACITY: usize = (1 << STEP_BITS) - 1;

/// The most levels of a tree, which is room for over 2⁴⁰ entries.
pub(crate) const LEVELS: u32 = u64::BITS / STEP_BITS;

/// A gap between two entries, or at either end: the index of a child at each level, then an index in a leaf.
/// The root's step has the highest bits, so gaps compare as numbers. A step past a node's end means its end.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Gap(u64);

impl Gap {
    pub(super) const START: Gap = Gap(0);
    pub(super) const END: Gap = Gap(u64::MAX);

    #[inline]
    fn shift(level: u32) -> u32 {
        u64::BITS - STEP_BITS * (level + 1)
    }

    /// The bits of the step at `level` and of all below it.
    #[inline]
    fn mask(level: u32) -> u64 {
        u64::MAX >> (STEP_BITS * level)
    }

    #[inline]
    pub(super) fn step(self, level: u32) -> usize {
        (self.0 >> Gap::shift(level)) as usize & CAPACITY
    }

    /// The same but for its step at `level`.
    #[inline]
    pub(super) fn with(self, level: u32, step: usize) -> Gap {
        Gap(self.0 & !((CAPACITY as u64) << Gap::shift(level)) | (step as u64) << Gap::shift(level))
    }

    /// The first gap under index `step` of its node at `level`.
    #[inline]
    pub(super) fn start_of(self, level: u32, step: usize) -> Gap {
        Gap(self.0 & !Gap::mask(level) | (step as u64) << Gap::shift(level))
    }

    /// The last gap under index `step` of its node at `level`.
    #[inline]
    pub(super) fn end_of(self, level: u32, step: usize) -> Gap {
        Gap(self.0 | Gap::mask(level)).with(level, step)
    }

    /// Whether both lead to the same node at `level`.
    #[inline]
    pub(super) fn meets(self, other: Gap, level: u32) -> bool {
        (self.0 ^ other.0) <= Gap::mask(level)
    }

    /// The same gap, once the root has become the only child of a new one.
    pub(super) fn lowered(self) -> Gap {
        Gap(self.0 >> STEP_BITS)
    }
}

/// An index among the pairs of a node: the steps above `level` lead to the node, and the one at it is the index.
#[derive(Clone, Copy)]
pub(super) struct Path {
    pub(super) steps: Gap,
    pub(super) level: u32,
}

impl Path {
    #[inline(always)]
    pub(super) fn index(self) -> usize {
        self.steps.step(self.level)
    }
}
