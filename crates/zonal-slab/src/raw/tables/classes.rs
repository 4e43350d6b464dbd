//! Rounds an object's size up to a slot size.

use std::collections::TryReserveError;

/// The slot size of each class. Classes count from 1, since a class is also an entry of the page table.
#[derive(Clone, Debug)]
pub(crate) struct Classes {
    /// Indexed by class.
    sizes: Vec<usize>,
    /// Indexed by an object's size, up to the largest slot's.
    fitting: Vec<u8>,
}

impl Classes {
    /// `dedicated` classes serve one kind of object each; any other takes the least of `rounded`, which rise.
    pub(crate) fn new(dedicated: &[usize], rounded: &[usize]) -> Result<Self, TryReserveError> {
        let mut fitting = Vec::new();
        fitting.try_reserve_exact(rounded.last().map_or(0, |largest| largest + 1))?;
        for (class, size) in (1 + dedicated.len() as u8..).zip(rounded) {
            fitting.resize(size + 1, class);
        }
        Ok(Self { sizes: [&[0], dedicated, rounded].concat(), fitting })
    }

    /// The class for an object of `size` bytes, or `None` if it needs a run of pages.
    #[inline(always)]
    pub(crate) fn fit(&self, size: usize) -> Option<u8> {
        self.fitting.get(size).copied()
    }

    #[inline(always)]
    pub(crate) fn size(&self, class: u8) -> usize {
        self.sizes[usize::from(class)]
    }

    pub(crate) fn all(&self) -> std::ops::Range<u8> {
        1..self.sizes.len() as u8
    }
}
