//! Proves that each byte of a foreign body has at most one owner, and so at most one type.
//!
//! Both checks of an image, by Rust types and by its schema, walk it with the [driver](super::driver) and *claim* each
//! block that a pointer leads to. All that they must know of blocks is here, in safe code that works on offsets.
//!
//! Claimed bytes grow as a *run* that ends at the *cursor*. A block at the cursor lengthens the run, which costs one
//! comparison. The two [orders](BlockOrder) differ in what a block elsewhere means:
//!
//! - In canonical order it is an error. So the body is one run, and nothing can be claimed twice.
//! - In scattered order the run is closed and marked in a bitmap, where an overlap shows, and a new one starts. Only
//!   the open run can overlap unnoticed, so a forged body is refused after work of at most twice its size.
//!
//! # Example
//!
//! A `Vec<String>` of two long words, in canonical order:
//!
//! | Offset | Holds | Claim | Cursor after it |
//! |---|---|---|---|
//! | 0 | the root: a pointer to 8 | the root's 8 bytes | 8 |
//! | 8 | the length 2, and pointers to 32 and 48 | 8 is the cursor; a header and two words fit | 32 |
//! | 32 | the first text | 32 is the cursor; its 16 bytes fit | 48 |
//! | 48 | the second text | 48 is the cursor; its 16 bytes fit | 64, the end |
//!
//! A forger who aims both pointers at 32, so that editing one string would change the other, fails in the last row: 32
//! is not the cursor. If he calls the body scattered, that row closes the run `0..48` and opens `32..48`, which cannot
//! be marked as well.

#![forbid(unsafe_code)]

mod scattered;
mod text;

use alloc::vec::Vec;

use crate::format::codec::{CLASSES, Filling, SCATTERED_BIT, capacity_of, saturate, shared_number};
use crate::format::{BlockOrder, Blocks};
use crate::raw::zones::memory::prefer_huge_pages;
use crate::raw::{Export, LIST_HEADER, SHARED_HEADER, block_size, try_push};
use crate::{Error, ErrorKind, PlaceError};
use scattered::Scattered;

/// How large the objects of a type are, as [`Extent`](crate::raw::Extent) says it.
#[derive(Clone, Copy)]
pub(crate) struct ObjectSize {
    pub(crate) fixed: usize,
    pub(crate) element: usize,
}

/// The check has ended, and its [`Claims`] hold the error. It has no size, so a result fits a register.
pub(crate) struct Rejected;

pub(crate) type Claimed<T = ()> = Result<T, Rejected>;

const PAST_THE_END: &str = "an object that runs past the end";

/// The bytes claimed so far. `Ty` tells the types of shared objects apart.
pub(crate) struct Claims<'a, Ty> {
    words: &'a [[u8; 8]],
    /// `unchecked_text <= cursor <= 8 * words.len()`, all multiples of 8.
    cursor: usize,
    /// From here to the cursor lie short strings, to be checked for UTF-8 together.
    unchecked_text: usize,
    /// Absent in canonical order.
    scattered: Option<Scattered>,
    /// The offset and type of each shared object, by its number. The offset is 0 for a number that was not met.
    shared: Vec<(usize, Ty)>,
    shared_bound: usize,
    /// How many shared objects [`next_shared`](Self::next_shared) has given.
    walked: usize,
    error: Option<Error>,
}

#[cold]
pub(crate) fn malformed(offset: usize, what: &str) -> Error {
    Error::new(
        ErrorKind::Malformed,
        format_args!("the image is malformed: at byte {offset} of its zone it has {what}"),
    )
}

impl<'a, Ty: Copy + PartialEq> Claims<'a, Ty> {
    /// Claims the root, of `root_size` bytes, and checks the numbers of the exports.
    pub(crate) fn start(
        blocks: &Blocks<'a>,
        root_size: usize,
        exports: impl Iterator<Item = Export>,
    ) -> Result<Claims<'a, Ty>, Error> {
        let &Blocks { bytes, order, shared: shared_bound, next_export, ref reserved } = blocks;
        assert!(bytes.len().is_multiple_of(8));
        if !exports.map(|export| export.number).chain([next_export]).is_sorted_by(|a, b| a < b) {
            return Err(malformed(bytes.len(), "exports whose numbers are out of order"));
        }
        let cursor = block_size(root_size);
        if cursor > bytes.len() {
            return Err(malformed(0, PAST_THE_END));
        }
        let mut shared: Vec<(usize, Ty)> = Vec::new();
        shared.try_reserve_exact(shared_bound.min(bytes.len() / 16)).map_err(PlaceError::from)?;
        prefer_huge_pages(shared.as_ptr().cast(), shared.capacity() * size_of::<(usize, Ty)>());
        let scattered = match order {
            BlockOrder::Canonical => None,
            BlockOrder::Scattered => Some(Scattered::new(bytes.len(), reserved.clone())?),
        };
        let unchecked_text = cursor;
        Ok(Claims {
            words: bytes.as_chunks().0,
            cursor,
            unchecked_text,
            scattered,
            shared,
            shared_bound,
            walked: 0,
            error: None,
        })
    }

    /// Ends the check, given the outcome of its walk. Returns the offset of each shared object, by its number.
    pub(crate) fn finish(mut self, walked: Claimed) -> Result<impl Iterator<Item = usize> + use<Ty>, Error> {
        match walked.and_then(|()| self.check_the_end()) {
            Ok(()) => Ok(self.shared.into_iter().map(|(object, _)| object)),
            Err(Rejected) => Err(self.error.expect("a rejection records its error")),
        }
    }

    fn check_the_end(&mut self) -> Claimed {
        self.close_run()?;
        if self.scattered.is_some() {
            return Ok(());
        }
        self.ensure(self.cursor == self.bytes().len(), self.cursor, "bytes that nothing points at")?;
        let is_counted = self.shared.len() == self.shared_bound;
        self.ensure(is_counted, 0, "another number of shared objects than its header says")
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn bytes(&self) -> &'a [u8] {
        self.words.as_flattened()
    }

    /// Rejects the body for having `what` at an offset.
    #[cold]
    #[inline(never)]
    pub(crate) fn fail(&mut self, at: usize, what: &str) -> Rejected {
        self.stop(malformed(at, what))
    }

    /// Ends the check with any error.
    #[cold]
    pub(crate) fn stop(&mut self, error: impl Into<Error>) -> Rejected {
        self.error = Some(error.into());
        Rejected
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn ensure(&mut self, holds: bool, at: usize, otherwise: &str) -> Claimed {
        if holds { Ok(()) } else { Err(self.fail(at, otherwise)) }
    }

    /// The word at an offset, if that is aligned and inside. Rotating makes an unaligned one huge, so one test does both.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn word(&self, at: usize) -> Option<u64> {
        self.words.get(at.rotate_right(3)).copied().map(u64::from_le_bytes)
    }

    /// Brings the cursor to the block that the pointer at `slot` leads to, and returns the block's first word.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn seek(&mut self, block: usize, slot: usize) -> Claimed<u64> {
        match self.word(block) {
            Some(first) if block == self.cursor => Ok(first),
            _ => self.start_run(block, slot),
        }
    }

    /// Deals with a block that is not at the cursor.
    #[cold]
    #[inline(never)]
    fn start_run(&mut self, block: usize, slot: usize) -> Claimed<u64> {
        self.ensure(self.scattered.is_some(), slot, "a pointer that does not lead to the next object")?;
        let first = self.word(block).ok_or_else(|| self.fail(slot, "a pointer that leads outside"))?;
        self.close_run()?;
        (self.cursor, self.unchecked_text) = (block, block);
        self.scattered.iter_mut().for_each(|scattered| scattered.run_start = block);
        Ok(first)
    }

    fn close_run(&mut self) -> Claimed {
        self.check_short_texts()?;
        let overlap = self.scattered.as_mut().and_then(|scattered| scattered.mark_run(self.cursor));
        overlap.map_or(Ok(()), |at| Err(self.fail(at, "bytes that have two owners")))
    }

    /// Claims `count` elements and what is before them, at the cursor, where a word lies. They are not a short string.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn claim(&mut self, ObjectSize { fixed, element }: ObjectSize, count: usize) -> Claimed {
        self.check_short_texts()?;
        let bytes = element.saturating_mul(count).saturating_add(fixed);
        self.ensure(bytes <= self.bytes().len() - self.cursor, self.cursor, PAST_THE_END)?;
        self.cursor += block_size(bytes);
        self.unchecked_text = self.cursor;
        Ok(())
    }

    /// Claims a list or a long text with all of its room, since a later push will write there.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn claim_room(&mut self, filling: Filling, element: usize) -> Claimed {
        let capacity = if filling.class == 0 { filling.len } else { self.spare_room(filling)? };
        self.claim(ObjectSize { fixed: LIST_HEADER, element }, capacity)
    }

    #[cold]
    fn spare_room(&mut self, filling: Filling) -> Claimed<usize> {
        self.ensure(self.scattered.is_some(), self.cursor, "a vector or text with spare room")?;
        let is_possible = CLASSES.contains(&filling.class) && filling.len <= capacity_of(filling.class);
        self.ensure(is_possible, self.cursor, "an impossible capacity").map(|()| filling.capacity())
    }

    /// Claims the block of a vector whose elements have `element` bytes, and returns its length.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn list(&mut self, block: usize, slot: usize, element: usize) -> Claimed<usize> {
        let filling = Filling::of_list(self.seek(block, slot)?);
        self.claim_room(filling, element).map(|()| filling.len)
    }

    /// Claims the object of a box.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn object(&mut self, block: usize, slot: usize, size: ObjectSize) -> Claimed {
        let tail = saturate(self.seek(block, slot)?);
        self.claim(size, tail)
    }

    /// Checks that `object` is a shared object that was met before with the same type, or else claims it as a new one.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn shared(&mut self, object: usize, slot: usize, ty: Ty, size: ObjectSize) -> Claimed {
        // The first test is redundant, but it spares a new object the wait for the table.
        if object.wrapping_sub(SHARED_HEADER) != self.cursor && self.was_met(object, ty) {
            return Ok(());
        }
        self.new_shared(object, slot, ty, size)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn was_met(&self, object: usize, ty: Ty) -> bool {
        let number = self.word(object.wrapping_sub(SHARED_HEADER)).map(shared_number);
        number.and_then(|number| self.shared.get(number)).is_some_and(|met| met.0 == object && met.1 == ty)
    }

    #[inline]
    fn new_shared(&mut self, object: usize, slot: usize, ty: Ty, size: ObjectSize) -> Claimed {
        let block = object.wrapping_sub(SHARED_HEADER);
        if self.scattered.is_some() {
            if self.was_met(object, ty) {
                return Ok(());
            }
            self.number_scattered(object, slot, ty)?;
        } else {
            self.ensure(block == self.cursor, slot, "a Ref that leads to no shared object of its type")?;
            let is_next = self.word(block) == Some(self.shared.len() as u64);
            self.ensure(is_next, block, "a shared object with the wrong number")?;
            try_push(&mut self.shared, (object, ty)).map_err(|error| self.stop(error))?;
        }
        let tail = self.word(object).map_or(usize::MAX, saturate);
        self.claim(ObjectSize { fixed: SHARED_HEADER + size.fixed.max(1), ..size }, tail)
    }

    /// Brings the cursor to a new shared object of a scattered body, and enters it under whatever number it has.
    #[cold]
    fn number_scattered(&mut self, object: usize, slot: usize, ty: Ty) -> Claimed {
        let header = self.seek(object.wrapping_sub(SHARED_HEADER), slot)?;
        let number = shared_number(header);
        let is_numbered = header & SCATTERED_BIT != 0 && number < self.shared_bound;
        self.ensure(is_numbered, self.cursor, "a shared object with the wrong number")?;
        if let Some(missing) = (number + 1).checked_sub(self.shared.len()) {
            self.shared.try_reserve(missing).map_err(|error| self.stop(PlaceError::from(error)))?;
            self.shared.resize(number + 1, (0, ty));
        }
        self.ensure(self.shared[number].0 == 0, slot, "a Ref that leads to no shared object of its type")?;
        self.shared[number] = (object, ty);
        let queued = self.scattered.as_mut().map(|scattered| try_push(&mut scattered.queue, number));
        queued.transpose().map(drop).map_err(|error| self.stop(error))
    }

    /// The offset and type of the next shared object in the order in which they were claimed.
    #[inline]
    pub(crate) fn next_shared(&mut self) -> Option<(usize, Ty)> {
        let number = match &self.scattered {
            Some(scattered) => *scattered.queue.get(self.walked)?,
            None => self.walked,
        };
        self.shared.get(number).copied().inspect(|_| self.walked += 1)
    }
}
