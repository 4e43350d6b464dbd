//! The shared objects that wait to be copied. There may be millions, so each takes only one word here: neighbours are
//! mostly of one type, and share one note of how to fill them.

use alloc::vec::Vec;

use super::{Fill, Packed};
use crate::raw::try_push;

pub(super) struct Queue<P> {
    /// Every object that was ever pushed, of which the first `taken` are out.
    objects: Vec<*mut u8>,
    taken: usize,
    /// For each change of type, the position of the first object that has the new one, and how to fill it.
    fills: Vec<(usize, Fill<P>)>,
    /// How many of those changes the taken objects have passed.
    passed: usize,
}

impl<P> Queue<P> {
    #[inline]
    pub(super) fn with_capacity(count: usize) -> Packed<Queue<P>> {
        let mut objects = Vec::new();
        objects.try_reserve_exact(count)?;
        Ok(Queue { objects, taken: 0, fills: Vec::new(), passed: 0 })
    }

    #[inline]
    pub(super) fn push(&mut self, object: *mut u8, fill: Fill<P>) -> Packed {
        // Functions at one address do the same. One function at two addresses costs only another note.
        if !self.fills.last().is_some_and(|last| core::ptr::fn_addr_eq(last.1, fill)) {
            try_push(&mut self.fills, (self.objects.len(), fill))?;
        }
        try_push(&mut self.objects, object)
    }

    #[inline]
    pub(super) fn next(&mut self) -> Option<(*mut u8, Fill<P>)> {
        let object = *self.objects.get(self.taken)?;
        if self.fills.get(self.passed).is_some_and(|change| change.0 == self.taken) {
            self.passed += 1;
        }
        self.taken += 1;
        Some((object, self.fills[self.passed - 1].1))
    }

    pub(super) fn all(&self) -> &[*mut u8] {
        &self.objects
    }
}
