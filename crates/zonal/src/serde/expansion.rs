//! The guard of a walk that writes a graph as a tree, as serde and JSON must. Such a walk repeats a shared object for
//! each pointer to it, so a cycle would never end, and 60 objects that each point twice at the next would become 2⁶⁰.
//!
//! The walk reports each shared object that it enters and leaves, and the size of what it writes. What it writes within
//! an object that it has met before is *repeated*, and all else is *new*. Invariant: the repeated part never grows past
//! [`FREE_REPEATS`] plus [`REPEATS_PER_NEW`] times the new part, so the output is linear in the graph.

use core::fmt;

/// In words of 8 bytes. A small graph may repeat this much, whatever its own size.
const FREE_REPEATS: u64 = 1 << 24;
const REPEATS_PER_NEW: u64 = 1000;

/// Guards one walk against cycles, and against output that is out of all proportion to the graph.
///
/// ```
/// use zonal::serde::{Expansion, NotATree};
///
/// let mut walk = Expansion::default();
/// let first_visit = walk.enter(7)?;
/// assert_eq!(walk.count(1 << 40), Ok(()));
/// walk.leave(first_visit);
///
/// let _second_visit = walk.enter(7)?;
/// assert_eq!(walk.count(1 << 60), Err(NotATree::TooRepetitive));
/// assert_eq!(walk.enter(7).err(), Some(NotATree::Cycle));
/// # Ok::<(), NotATree>(())
/// ```
#[derive(Default)]
pub struct Expansion {
    /// Each shared object met, by its id, and whether the walk is still within it.
    pub(super) objects: hashbrown::HashMap<usize, bool>,
    /// How many shared objects the walk is within.
    within: usize,
    /// How many of those it had met before.
    repeating: usize,
    new: u64,
    repeated: u64,
}

/// A shared object that the walk is within.
#[must_use = "pass it to `Expansion::leave`"]
pub struct Entered {
    id: usize,
    was_met: bool,
}

/// Why a graph cannot be written as a tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NotATree {
    /// A shared object lies within itself.
    Cycle,
    /// Its shared objects would be repeated too often.
    TooRepetitive,
}

impl fmt::Display for NotATree {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            NotATree::Cycle => f.write_str("it closes a cycle"),
            NotATree::TooRepetitive => {
                f.write_str("repeating what it shares would make it over 1,000 times as large")
            }
        }
    }
}

impl core::error::Error for NotATree {}

impl Expansion {
    /// Enters the shared object with this id, such as its address.
    pub fn enter(&mut self, id: usize) -> Result<Entered, NotATree> {
        let before = self.objects.insert(id, true);
        if before == Some(true) {
            return Err(NotATree::Cycle);
        }
        self.within += 1;
        self.repeating += usize::from(before.is_some());
        Ok(Entered { id, was_met: before.is_some() })
    }

    /// Leaves the shared object that was entered last.
    pub fn leave(&mut self, object: Entered) {
        self.objects.insert(object.id, false);
        self.within -= 1;
        self.repeating -= usize::from(object.was_met);
    }

    /// Counts output: 1 for a value, and 1 for each 8 bytes of its text.
    #[inline]
    pub fn count(&mut self, words: u64) -> Result<(), NotATree> {
        if !self.is_repeating() {
            self.new += words;
            return Ok(());
        }
        self.repeated += words;
        let allowed = FREE_REPEATS.saturating_add(self.new.saturating_mul(REPEATS_PER_NEW));
        if self.repeated <= allowed { Ok(()) } else { Err(NotATree::TooRepetitive) }
    }

    /// Whether the walk is within a shared object. What lies in none is never repeated.
    #[inline]
    pub fn is_within_shared(&self) -> bool {
        self.within != 0
    }

    /// Whether the walk is within an object that it had met before.
    #[inline]
    pub fn is_repeating(&self) -> bool {
        self.repeating != 0
    }

    /// Ends a walk that was part of serializing a zoned value, whose own guard then counts this walk's output too.
    pub fn add_to_enclosing(self) {
        super::serialize::count(self.new + self.repeated);
    }
}
