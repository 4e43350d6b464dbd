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

mod objects;
mod scattered;
mod text;

use alloc::vec::Vec;

use crate::format::codec::{CLASSES, Filling, capacity_of, saturate};
use crate::format::{BlockOrder, Blocks};
use crate::raw::{Export, LIST_HEADER, SHARED_HEADER, block_size};
use crate::{Error, ErrorKind};
use objects::SharedObjects;
use scattered::Scattered;
pub(super) use text::union_of;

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
    shared: SharedObjects<Ty>,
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
    .at_offset(offset)
}

impl<'a, Ty: Copy + Ord> Claims<'a, Ty> {
    /// Claims nothing yet. It cannot fail, so it is built in place: moving it would take as long as checking a small body.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn new(blocks: &Blocks<'a>) -> Claims<'a, Ty> {
        assert!(blocks.bytes.len().is_multiple_of(8));
        Claims {
            words: blocks.bytes.as_chunks().0,
            cursor: 0,
            unchecked_text: 0,
            scattered: None,
            shared: SharedObjects::new(),
            shared_bound: blocks.shared,
            walked: 0,
            error: None,
        }
    }

    /// Claims the root of the same `blocks`, of `root_size` bytes, and checks the numbers of the exports. It comes before
    /// any other claim. `Ref`s lead to at most `shared_types` types.
    #[inline]
    pub(crate) fn start(
        &mut self,
        blocks: &Blocks<'_>,
        root_size: usize,
        shared_types: usize,
        exports: impl Iterator<Item = Export>,
    ) -> Claimed {
        let (len, cursor) = (self.bytes().len(), block_size(root_size));
        let ascend =
            exports.map(|export| export.number).chain([blocks.next_export]).is_sorted_by(|a, b| a < b);
        self.ensure(ascend, len, "exports whose numbers are out of order")?;
        self.ensure(cursor <= len, 0, PAST_THE_END)?;
        (self.cursor, self.unchecked_text) = (cursor, cursor);
        self.shared.reserve(len / 8, self.shared_bound, shared_types).map_err(|error| self.stop(error))?;
        if blocks.order == BlockOrder::Scattered {
            let scattered = Scattered::new(len, self.shared_bound, blocks.reserved.clone());
            self.scattered = Some(scattered.map_err(|error| self.stop(error))?);
        }
        Ok(())
    }

    /// Ends the check, given the outcome of its walk. Returns the offset of each shared object, in the order in
    /// which they were met. In canonical order that is by number.
    #[inline]
    pub(crate) fn finish(&mut self, walked: Claimed) -> Result<Vec<usize>, Error> {
        match walked.and_then(|()| self.check_the_end()) {
            Ok(()) => Ok(core::mem::take(&mut self.shared.offsets)),
            Err(Rejected) => Err(self.error.take().expect("a rejection records its error")),
        }
    }

    fn check_the_end(&mut self) -> Claimed {
        self.close_run()?;
        if self.scattered.is_some() {
            return Ok(());
        }
        self.ensure(self.cursor == self.bytes().len(), self.cursor, "bytes that nothing points at")?;
        let is_counted = self.shared.offsets.len() == self.shared_bound;
        self.ensure(is_counted, 0, "another number of shared objects than its header says")
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn bytes(&self) -> &'a [u8] {
        self.words.as_flattened()
    }

    /// Where the block that was claimed last ends.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn cursor(&self) -> usize {
        self.cursor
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

    /// Rejects the body unless a condition `holds`. `otherwise` ends the sentence "at byte `at` of its zone it has".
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
        // As for a string, the end is found from the pointer, so that no claim waits for the one before.
        match self.exact_list(block, element) {
            Some((len, end)) if block == self.cursor => {
                self.check_short_texts()?;
                (self.cursor, self.unchecked_text) = (end, end);
                Ok(len)
            }
            _ => self.unusual_list(block, slot, element),
        }
    }

    /// The length of a list and the end of its block, if it has no spare room and lies within the body.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn exact_list(&self, block: usize, element: usize) -> Option<(usize, usize)> {
        let Filling { len, class } = Filling::of_list(self.word(block)?);
        let end = block.rotate_right(3) + len.checked_mul(element)?.checked_add(LIST_HEADER + 7)? / 8;
        (class == 0 && end <= self.words.len()).then(|| (len, end * 8))
    }

    #[cold]
    #[inline(never)]
    fn unusual_list(&mut self, block: usize, slot: usize, element: usize) -> Claimed<usize> {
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
        if self.is_shared(object, ty) { Ok(()) } else { self.new_shared(object, slot, ty, size) }
    }

    /// The first half of [`shared`](Self::shared).
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn is_shared(&self, object: usize, ty: Ty) -> bool {
        self.shared.type_at(object) == Some(ty)
    }

    /// The second half of [`shared`](Self::shared).
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn new_shared(&mut self, object: usize, slot: usize, ty: Ty, size: ObjectSize) -> Claimed {
        let (block, number) = (object.wrapping_sub(SHARED_HEADER), self.shared.offsets.len());
        let is_next = block == self.cursor && self.word(block) == Some(number as u64);
        if !is_next || number >= self.shared_bound || self.scattered.is_some() {
            self.seek_shared(object, slot)?;
        }
        let tail = self.word(object).map_or(usize::MAX, saturate);
        self.claim(ObjectSize { fixed: SHARED_HEADER + size.fixed.max(1), ..size }, tail)?;
        self.shared.insert(object, ty).map_err(|error| self.stop(error))
    }

    /// Deals with a new shared object that is not the next in canonical order.
    #[inline(never)]
    fn seek_shared(&mut self, object: usize, slot: usize) -> Claimed {
        let block = object.wrapping_sub(SHARED_HEADER);
        let can_be_new = block == self.cursor || self.scattered.is_some();
        let is_new = can_be_new && self.shared.type_at(object).is_none();
        self.ensure(is_new, slot, "a Ref that leads to no shared object of its type")?;
        let header = self.seek(block, slot)?;
        let is_numbered = self.scattered.as_mut().is_some_and(|scattered| scattered.take_number(header));
        self.ensure(is_numbered, block, "a shared object with the wrong number")
    }

    /// The offset and type of the next shared object in the order in which they were claimed.
    #[inline]
    pub(crate) fn next_shared(&mut self) -> Option<(usize, Ty)> {
        let object = *self.shared.offsets.get(self.walked)?;
        self.walked += 1;
        Some((object, self.shared.type_at(object).expect("each claimed object has a code")))
    }
}
