//! The entries of a map: by the guesses of its [gaps](super::gaps) while they hold, and otherwise by the grammar.

use super::gaps::{ROOT, Step, StepId};
use super::parse::{Open, Parser};
use crate::error::Error;
use crate::raw::{Kernel, KeyStack, Portable, Stack, TextSink};

/// Where [`Parser::known_entries`] has stopped.
pub(super) enum Stop {
    /// At a value of a known map.
    AtValue,
    /// At a gap that is not in the tree.
    OffTree,
    /// After a map that lies in no known map, and follows this step.
    Closed(StepId),
}

impl<'z, const WRIT: bool> Parser<'_, 'z, WRIT> {
    /// Enters the map at `at`, in a value after `step`, if it starts as the last one there did. Returns the guess
    /// of its second step.
    #[inline(always)]
    pub(super) fn enter_guessed(
        &mut self,
        kernel: impl Kernel,
        at: &mut usize,
        step: &mut StepId,
        stack: &Stack<'_, 'z>,
    ) -> Result<Option<StepId>, Error> {
        let guess = self.gaps.guess_within(*step);
        let Some(&Step { len, next, .. }) = self.gaps.confirm(kernel, guess, *at) else { return Ok(None) };
        self.enter(Open::KnownMap, *step, stack.len())?;
        (*step, *at) = (guess, *at + len as usize);
        Ok(Some(next))
    }

    /// Goes on after the value that followed `step` in a known map, for as long as the gaps are in the tree. It takes
    /// [scalars](Self::scalar), and the maps that it guesses: within this one, or next in the array around it.
    #[inline(always)]
    pub(super) fn known_entries(
        &mut self,
        kernel: impl Kernel,
        at: &mut usize,
        step: &mut StepId,
        stack: &mut Stack<'_, 'z>,
    ) -> Result<Stop, Error> {
        let mut id = self.gaps[*step].next;
        loop {
            let &Step { len, keys, next, .. } = match self.gaps.confirm(kernel, id, *at) {
                Some(found) => found,
                None => {
                    std::hint::cold_path();
                    let Some(found) = self.find_gap(*step, *at)? else { return Ok(Stop::OffTree) };
                    id = found;
                    &self.gaps[id]
                }
            };
            (*step, id, *at) = (id, next, *at + len as usize);
            if let Some(keys) = keys {
                let ended = self.leave();
                stack.fold_map(ended.start, keys)?;
                *step = ended.outer_step;
                let outer = self.level().open;
                match outer {
                    Open::KnownMap => {
                        id = self.gaps[*step].next;
                        continue;
                    }
                    Open::Array if self.byte(*at) == b',' => {
                        let (_, mut next) = self.token(kernel, *at + 1)?;
                        let Some(guess) = self.enter_guessed(kernel, &mut next, step, stack)? else {
                            return Ok(Stop::Closed(ended.outer_step));
                        };
                        (*at, id) = (next, guess);
                        self.report(next);
                    }
                    _ => return Ok(Stop::Closed(ended.outer_step)),
                }
            }
            *at = loop {
                let first = self.byte(*at);
                if let Some(end) = self.scalar::<false>(kernel, first, *at, stack)? {
                    break end;
                } else if first == b'{'
                    && self.has_room()
                    && let Some(guess) = self.enter_guessed(kernel, at, step, stack)?
                {
                    id = guess;
                } else {
                    return Ok(Stop::AtValue);
                }
            };
        }
    }

    /// Parses the gap at `at`, and hands its key to `keys`. Returns its end, and whether it closes the map. A map's
    /// first gap starts with its brace, and the map is not empty.
    #[inline(always)]
    pub(super) fn gap(
        &mut self,
        kernel: impl Kernel,
        at: usize,
        is_first: bool,
        keys: &mut impl TextSink,
    ) -> Result<(usize, bool), Error> {
        let (byte, at) = self.token(kernel, at)?;
        if byte != b',' && !is_first {
            return if byte == b'}' { Ok((at + 1, true)) } else { Err(self.unexpected(at, "`,` or `}`")) };
        }
        let end = match self.token(kernel, at + 1)? {
            (b'"', at) => self.string(kernel, at, keys)?,
            (b'}', at) if WRIT => return Ok((at + 1, true)),
            (_, at) if WRIT => self.bare_key(at, keys)?,
            (_, at) => return Err(self.unexpected(at, "a key in double quotes")),
        };
        match self.token(kernel, end)? {
            (b':', colon) => Ok((self.token(kernel, colon + 1)?.1, false)),
            (_, at) => Err(self.unexpected(at, "`:`")),
        }
    }

    /// Looks in the tree for the gap at `at`, which follows `before`.
    #[inline(never)]
    pub(super) fn find_gap(&mut self, before: StepId, at: usize) -> Result<Option<StepId>, Error> {
        if let Some(second) = self.gaps.second_guess(before, at) {
            return Ok(Some(second));
        }
        let (end, _) = self.gap(Portable, at, before == ROOT, &mut ())?;
        Ok(self.gaps.find_next(before, at..end))
    }

    /// Makes up for the keys that a map has passed over before it leaves the tree at `last`. They are read from the
    /// earlier text that they were equal to.
    #[inline(never)]
    pub(super) fn leave_tree(&mut self, last: StepId, keys: &mut KeyStack) -> Result<(), Error> {
        let count = self.gaps.note_path(last)?;
        for back in (1..=count).rev() {
            self.gap(Portable, self.gaps.noted_start(back), back == count, keys)?;
        }
        Ok(())
    }
}
