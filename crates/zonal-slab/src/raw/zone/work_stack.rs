//! A stack that grows and shrinks a piece at a time. A `Vec` would now and then copy all of itself, which for the
//! marker's millions of entries is a long pause.

use std::mem;

use zonal::PlaceError;

/// The entries in a full piece. It is a power of two, so that a growing `Vec` meets it.
const PIECE: usize = 2048;

#[derive(Clone)]
pub(super) struct WorkStack<T> {
    /// The newest entries. It may be empty while `below` is not.
    top: Vec<T>,
    /// Full pieces, the oldest first.
    below: Vec<Vec<T>>,
    /// An empty piece, so that going back and forth over a boundary does not allocate each time.
    spare: Vec<T>,
}

impl<T: Copy> WorkStack<T> {
    pub(super) const fn new() -> Self {
        Self { top: Vec::new(), below: Vec::new(), spare: Vec::new() }
    }

    #[inline(always)]
    pub(super) fn push(&mut self, entry: T) -> Result<(), PlaceError> {
        if self.top.len() == self.top.capacity() {
            return self.grow_and_push(entry);
        }
        self.top.push(entry);
        Ok(())
    }

    #[cold]
    #[inline(never)]
    fn grow_and_push(&mut self, entry: T) -> Result<(), PlaceError> {
        if self.top.len() >= PIECE {
            self.below.try_reserve(1)?;
            self.spare.try_reserve_exact(PIECE)?;
            self.below.push(mem::replace(&mut self.top, mem::take(&mut self.spare)));
        }
        zonal::raw::try_push(&mut self.top, entry)
    }

    #[inline(always)]
    pub(super) fn pop(&mut self) -> Option<T> {
        if self.top.is_empty() && !self.below.is_empty() {
            self.step_down();
        }
        self.top.pop()
    }

    #[cold]
    fn step_down(&mut self) {
        self.spare = mem::replace(&mut self.top, self.below.pop().unwrap_or_default());
    }

    /// Takes the newest entry if it is wanted. To stay short it finds none at the boundary between two pieces.
    #[inline(always)]
    pub(super) fn pop_if(&mut self, is_wanted: impl FnOnce(T) -> bool) -> Option<T> {
        self.top.pop_if(|entry| is_wanted(*entry))
    }

    pub(super) fn is_empty(&self) -> bool {
        self.top.is_empty() && self.below.is_empty()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = T> {
        self.below.iter().flatten().chain(&self.top).copied()
    }

    /// Keeps the room of one piece at most.
    pub(super) fn clear(&mut self) {
        self.top.clear();
        (self.below, self.spare) = (Vec::new(), Vec::new());
    }
}

#[cfg(test)]
mod tests {
    use super::{PIECE, WorkStack};

    #[test]
    fn it_is_a_stack_across_its_pieces() {
        let (mut stack, mut model) = (WorkStack::new(), Vec::new());
        for len in [PIECE + 1, PIECE - 1, 3 * PIECE, 2 * PIECE, 2 * PIECE + 5, 0] {
            for entry in model.len()..len {
                stack.push(entry).unwrap();
                model.push(entry);
            }
            (len..model.len()).for_each(|_| assert_eq!(stack.pop(), model.pop()));
            assert!(stack.iter().eq(model.iter().copied()) && stack.is_empty() == model.is_empty());
            assert!(stack.top.capacity() <= PIECE);
        }
    }
}
