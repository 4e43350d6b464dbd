//! Remembers the text between the values of maps, so that the parser can pass over it with one comparison.
//!
//! A *gap* is all from a map's brace or from the end of a value, up to the next value or past the closing brace. The
//! map `{"id": 7, "name": "Ada"}` has three: `{"id": `, `, "name": ` and `}`. Most JSON repeats a few such sequences
//! many times, white space and all. Once a list of keys has come up twice, its gaps become *steps* of a tree:
//!
//! ```text
//! root ─ `{"id": ` ┬ `, "name": ` ─ `}`   the keys id, name
//!                  └ `}`                  the key id
//! ```
//!
//! Each step guesses that the one which followed it last will follow again. While the guesses hold, no key is
//! scanned, copied or hashed, and the last step has the map's list of keys. A guess is only ever compared with text
//! that the grammar has accepted at the same point of a map, so it changes nothing but the time.

use std::ops::{Index, Range};

use hashbrown::HashMap;
use zonal::PlaceError;

use crate::raw::{Kernel, Keys, Portable, WINDOW, Window, make_room};

/// The position of a step.
pub(super) type StepId = u32;

/// Precedes the first gap of every map. It also stands in for the steps of a map that is not in the tree.
pub(super) const ROOT: StepId = 0;
const NO_STEP: StepId = StepId::MAX;

/// A map with this many keys is not learned, nor is anything once the tree has this many steps.
const MOST_KEYS: usize = 256;
const MOST_STEPS: usize = 1 << 14;

/// With fewer bytes of text to come, learning would take longer than it saves.
const LEAST_AHEAD: usize = 4096;

#[derive(Clone, Copy)]
pub(super) struct Step<'t, 'z> {
    /// The text from the start of the gap on.
    text: &'t [Window; 2],
    pub(super) len: u32,
    before: StepId,
    /// The guesses: of the step after this one, and of the first step of a map within the value that follows.
    pub(super) next: StepId,
    /// The guess that `next` has replaced.
    other: StepId,
    inner: StepId,
    /// The map's keys, if this gap closes it.
    pub(super) keys: Option<Keys<'z>>,
}

pub(super) struct Gaps<'t, 'z> {
    text: &'t [u8],
    /// Empty until something is learned.
    steps: Vec<Step<'t, 'z>>,
    /// Each step, by the one before it and its gap.
    branches: HashMap<(StepId, &'t [u8]), StepId>,
    /// The gaps of the open maps that are not in the tree, up to [`MOST_KEYS`] of each.
    noted: Vec<Range<usize>>,
}

#[inline(always)]
fn two_windows(text: &[u8], at: usize) -> Option<&[Window; 2]> {
    text[at..].first_chunk::<{ 2 * WINDOW }>()?.as_chunks().0.first_chunk()
}

impl<'t, 'z> Index<StepId> for Gaps<'t, 'z> {
    type Output = Step<'t, 'z>;

    #[inline(always)]
    fn index(&self, id: StepId) -> &Step<'t, 'z> {
        &self.steps[id as usize]
    }
}

impl<'t, 'z> Gaps<'t, 'z> {
    pub(super) fn new(text: &'t str) -> Gaps<'t, 'z> {
        Gaps { text: text.as_bytes(), steps: Vec::new(), branches: HashMap::new(), noted: Vec::new() }
    }

    #[inline(always)]
    pub(super) fn is_empty(&self) -> bool {
        self.steps.is_empty()
    }

    /// The step `guess`, if its gap is at `at`. It misses one that is longer than two windows, or near the end.
    #[inline(always)]
    pub(super) fn confirm(&self, kernel: impl Kernel, guess: StepId, at: usize) -> Option<&Step<'t, 'z>> {
        let (step, [first, second]) = (self.steps.get(guess as usize)?, two_windows(self.text, at)?);
        let same = u64::from(kernel.equal(first, &step.text[0]))
            | u64::from(kernel.equal(second, &step.text[1])) << WINDOW;
        (same.trailing_ones() >= step.len).then_some(step)
    }

    /// The guess of the first step of a map in a value after `outer`.
    #[inline(always)]
    pub(super) fn guess_within(&self, outer: StepId) -> StepId {
        self.steps.get(outer as usize).map_or(NO_STEP, |outer| outer.inner)
    }

    /// The step at `at`, if it is the other one that followed `before` lately. That becomes the guess.
    #[inline]
    pub(super) fn second_guess(&mut self, before: StepId, at: usize) -> Option<StepId> {
        let other = self[before].other;
        self.confirm(Portable, other, at)?;
        Some(self.expect_after(before, other))
    }

    /// The step for `gap` after `before`, which becomes the guess.
    #[inline]
    pub(super) fn find_next(&mut self, before: StepId, gap: Range<usize>) -> Option<StepId> {
        let found = *self.branches.get(&(before, &self.text[gap]))?;
        Some(self.expect_after(before, found))
    }

    fn expect_after(&mut self, before: StepId, next: StepId) -> StepId {
        let before = &mut self.steps[before as usize];
        (before.other, before.next) = (before.next, next);
        next
    }

    /// Makes `first` the guess for a map in a value after `outer`.
    pub(super) fn expect_within(&mut self, outer: StepId, first: StepId) {
        self.steps[outer as usize].inner = first;
    }

    #[inline(always)]
    fn is_noting(&self) -> bool {
        self.text.len() > LEAST_AHEAD
    }

    /// Notes a gap of a map that is not in the tree, and has had `values` so far.
    #[inline(always)]
    pub(super) fn note(&mut self, gap: Range<usize>, values: usize) -> Result<(), PlaceError> {
        if values < MOST_KEYS && self.is_noting() {
            make_room(&mut self.noted, 1)?;
            self.noted.push(gap);
        }
        Ok(())
    }

    /// Notes the gaps up to `last` for a map that leaves the tree there, and returns their number.
    pub(super) fn note_path(&mut self, mut last: StepId) -> Result<usize, PlaceError> {
        let first = self.noted.len();
        while last != ROOT {
            let step = self.steps[last as usize];
            let start = step.text.as_ptr().addr() - self.text.as_ptr().addr();
            make_room(&mut self.noted, 1)?;
            self.noted.push(start..start + step.len as usize);
            last = step.before;
        }
        self.noted[first..].reverse();
        Ok(self.noted.len() - first)
    }

    /// The start of the gap that was noted `back` gaps ago, counted from 1.
    pub(super) fn noted_start(&self, back: usize) -> usize {
        self.noted[self.noted.len() - back].start
    }

    /// Drops the notes of a map with that many `values`, whose last gap has been noted. If it has `repeated` the keys
    /// of an earlier map, its gaps are learned.
    #[inline(always)]
    pub(super) fn end_map(&mut self, values: usize, repeated: Option<Keys<'z>>) -> Result<(), PlaceError> {
        if self.is_noting() {
            let first = self.noted.len() - (values + 1).min(MOST_KEYS);
            if let Some(keys) = repeated.filter(|_| values < MOST_KEYS) {
                self.learn(first, keys)?;
            }
            self.noted.truncate(first);
        }
        Ok(())
    }

    #[inline(never)]
    fn learn(&mut self, first: usize, keys: Keys<'z>) -> Result<(), PlaceError> {
        let Gaps { text, steps, branches, noted } = self;
        let (gaps, end) = (&noted[first..], noted[noted.len() - 1].end);
        if text.len() - end < LEAST_AHEAD || steps.len() >= MOST_STEPS {
            return Ok(());
        }
        make_room(steps, gaps.len() + 1)?;
        branches.try_reserve(gaps.len().max(28)).map_err(|_| PlaceError::OutOfMemory)?;
        let mut before = ROOT;
        for gap in gaps {
            let (Some(windows), Ok(len)) = (two_windows(text, gap.start), gap.len().try_into()) else {
                break;
            };
            let step = Step {
                text: windows,
                len,
                before,
                next: NO_STEP,
                other: NO_STEP,
                inner: NO_STEP,
                keys: None,
            };
            if steps.is_empty() {
                // Nothing guesses the root, so its text is never compared.
                steps.push(step);
            }
            let id = *branches.entry((before, &text[gap.clone()])).or_insert(steps.len() as StepId);
            if id as usize == steps.len() {
                steps.push(Step { keys: (gap.end == end).then_some(keys), ..step });
            }
            steps[before as usize].next = id;
            before = id;
        }
        Ok(())
    }
}
