//! The visitor that proves foreign bytes to be a zone.
//!
//! Every image is written by [`pack`](super::pack), so its blocks lie in the order in which this walk meets them.
//! Each pointer must therefore point exactly at a cursor, or at a shared object that was already met with the same
//! type. So no byte is claimed twice, none is left over, and the time is linear. Only integers are read until the
//! whole walk has passed; then the types' own hooks run.

use alloc::string::String;
use alloc::vec::Vec;
use core::any::{TypeId, type_name};
use core::{mem, ptr, slice};

use crate::raw::blocks::text::{LONG_HEADER, SHORT_HEADER, longest_inline, short_size};
use crate::raw::model::extent::bytes_for;
use crate::raw::model::visitor::{Descent, try_push};
use crate::raw::zones::state::header_number;
use crate::raw::{
    Hook, LIST_HEADER, List, Region, SHARED_HEADER, Visitor, Zoned, block_size, object_bytes, pointer,
    read_word, shared_offset, target, walk_elements,
};
use crate::{Error, ErrorKind, PlaceError};

const HIGH_BITS: u64 = 0x8080_8080_8080_8080;

const NOT_NEXT: &str = "a pointer that does not lead to the next object";

/// The walk has ended, and the validator holds the error.
struct Rejected;

type Walk<D> = unsafe fn(*mut u8, &mut Validator<D>) -> Result<(), Rejected>;

/// The type of a shared object.
struct Kind<D: Region> {
    id: TypeId,
    walk: Walk<D>,
}

/// A hook that waits for the end of the walk.
struct Postponed<D: Region> {
    at: *mut u8,
    hook: *const (),
    run: unsafe fn(&mut Validator<D>, *mut u8, *const ()) -> Result<(), Rejected>,
}

struct Validator<D: Region> {
    /// `start <= unchecked_text <= cursor <= end`, all multiples of 8. The bytes below `cursor` are claimed.
    start: usize,
    cursor: usize,
    end: usize,
    /// From here to `cursor` lie short strings, to be checked for UTF-8 in one run.
    unchecked_text: usize,
    descent: Descent<(*mut u8, Walk<D>)>,
    /// Each shared object met so far, by its number.
    shared: Vec<(usize, &'static Kind<D>)>,
    postponed: Vec<Postponed<D>>,
    error: Option<Error>,
}

/// Checks that `body` is a `T` followed by all that it reaches, with `shared` shared objects, whose offsets it
/// returns.
pub(crate) fn validate<T: Zoned<D>, D: Region>(
    body: &[u8],
    shared: u64,
) -> Result<impl Iterator<Item = usize> + use<T, D>, Error> {
    let start = body.as_ptr().expose_provenance();
    assert!(start.is_multiple_of(8) && body.len().is_multiple_of(8));
    let mut validator = Validator::<D> {
        start,
        cursor: start,
        end: start + body.len(),
        unchecked_text: start,
        descent: Descent::new(),
        shared: Vec::new(),
        postponed: Vec::new(),
        error: None,
    };
    validator.shared.try_reserve_exact((shared as usize).min(body.len() / 16)).map_err(PlaceError::from)?;
    match validator.run::<T>(shared) {
        Ok(()) => Ok(validator.shared.into_iter().map(move |(address, _)| address - start)),
        Err(Rejected) => Err(validator.error.expect("a rejection records its error")),
    }
}

impl<D: Region> Validator<D> {
    fn run<T: Zoned<D>>(&mut self, shared: u64) -> Result<(), Rejected> {
        let root = self.claim(Ok(size_of::<T>()))?;
        // SAFETY: each block was claimed for its type before it is walked, and the hooks come last.
        unsafe {
            T::walk(root, self)?;
            let mut next = 0;
            loop {
                while let Some((block, walk)) = self.descent.resume() {
                    walk(block, self)?;
                }
                let Some(&(object, kind)) = self.shared.get(next) else { break };
                next += 1;
                (kind.walk)(pointer(object), self)?;
            }
            self.check_text()?;
            self.ensure(self.cursor == self.end, self.cursor, "bytes that nothing points at")?;
            self.ensure(
                next as u64 == shared,
                self.start,
                "another number of shared objects than its header says",
            )?;
            for Postponed { at, hook, run } in mem::take(&mut self.postponed) {
                run(self, at, hook)?;
            }
        }
        Ok(())
    }

    #[cold]
    fn fail(&mut self, at: usize, what: &str) -> Rejected {
        let offset = at - self.start;
        let message = format_args!("the image is malformed: at byte {offset} of its zone it has {what}");
        self.error = Some(Error::new(ErrorKind::Malformed, message));
        Rejected
    }

    #[inline(always)]
    fn ensure(&mut self, holds: bool, at: usize, otherwise: &str) -> Result<(), Rejected> {
        if holds { Ok(()) } else { Err(self.fail(at, otherwise)) }
    }

    #[inline(always)]
    fn stored(&mut self, outcome: Result<(), PlaceError>) -> Result<(), Rejected> {
        outcome.map_err(|error| {
            self.error = Some(error.into());
            Rejected
        })
    }

    /// Checks that `word` at `slot` points at the cursor, and that a word can be read there.
    #[inline(always)]
    fn expect_next(&mut self, word: u64, slot: *mut u8, tag: usize) -> Result<*mut u8, Rejected> {
        let block = target::<D>(word, slot, tag);
        let points_next = word & 1 == 0 && word != 0 && block.addr() == self.cursor && self.cursor < self.end;
        self.ensure(points_next, slot.addr(), NOT_NEXT)?;
        Ok(block)
    }

    /// Claims the next block, which is not a short string.
    #[inline(always)]
    fn claim(&mut self, bytes: Result<usize, PlaceError>) -> Result<*mut u8, Rejected> {
        self.check_text()?;
        let (block, size) = (self.cursor, bytes.map_or(usize::MAX, block_size));
        self.ensure(size <= self.end - block, block, "an object that runs past the end")?;
        self.cursor = block + size;
        self.unchecked_text = self.cursor;
        Ok(pointer(block))
    }

    /// Checks the run of short strings behind the cursor. Their headers and padding are ASCII, so the run is
    /// UTF-8 exactly if each string is.
    #[inline(always)]
    fn check_text(&mut self) -> Result<(), Rejected> {
        let (start, len) = (self.unchecked_text, self.cursor - self.unchecked_text);
        // SAFETY: these are claimed, aligned bytes of the body.
        unsafe {
            if len <= 1024 {
                let words = slice::from_raw_parts(pointer(start).cast::<u64>(), len / 8);
                if words.iter().fold(0, |all, word| all | word) & HIGH_BITS == 0 {
                    return Ok(());
                }
            }
            self.check_utf8(start, len)
        }
    }

    #[inline(never)]
    unsafe fn check_utf8(&mut self, start: usize, len: usize) -> Result<(), Rejected> {
        // SAFETY: the caller vouches that these are bytes of the body.
        match simdutf8::compat::from_utf8(unsafe { slice::from_raw_parts(pointer(start), len) }) {
            Ok(_) => Ok(()),
            Err(error) => Err(self.fail(start + error.valid_up_to(), "text that is not UTF-8")),
        }
    }

    #[inline(never)]
    fn check_inline_text(&mut self, word: u64, slot: *mut u8) -> Result<(), Rejected> {
        let len = usize::from(word as u8 >> 1);
        self.ensure(len <= longest_inline::<D>(), slot.addr(), "inline text that is too long")?;
        // SAFETY: the text lies within the word.
        unsafe { self.check_utf8(slot.addr() + 1, len) }
    }

    #[inline(never)]
    fn long_text(&mut self, word: u64, slot: *mut u8, tag: usize) -> Result<(), Rejected> {
        let block = self.expect_next(word, slot, tag)?;
        // SAFETY: the header exists, and the text is claimed before it is read.
        unsafe {
            let header = block.cast::<u64>().read();
            let len = usize::try_from(header >> 16).unwrap_or(usize::MAX);
            self.ensure(header as u16 == 0, block.addr(), "text with an impossible length")?;
            self.claim(bytes_for(LONG_HEADER, 1, len))?;
            self.check_utf8(block.addr() + LONG_HEADER, len)
        }
    }

    /// Walks a claimed block now, or sets it aside exactly when packing did.
    #[inline(always)]
    unsafe fn descend(&mut self, nests: bool, block: *mut u8, walk: Walk<D>) -> Result<(), Rejected> {
        if nests && !self.descent.enter() {
            let deferred = self.descent.defer((block, walk));
            return self.stored(deferred);
        }
        // SAFETY: the block was claimed for this walk.
        unsafe { walk(block, self)? };
        if nests {
            self.descent.leave();
        }
        Ok(())
    }

    #[inline]
    unsafe fn walk_list<T: Zoned<D>>(block: *mut u8, validator: &mut Self) -> Result<(), Rejected> {
        // SAFETY: the block was claimed for as many elements as its header says.
        unsafe {
            let list = List::<T>::in_block(block);
            walk_elements::<T, D, Self>(list.element(0), list.count(), validator)
        }
    }

    /// Claims the shared object whose header is at the cursor.
    #[inline]
    unsafe fn claim_shared<T: Zoned<D> + ?Sized>(&mut self, kind: &'static Kind<D>) -> Result<(), Rejected> {
        let object = pointer(self.cursor + SHARED_HEADER);
        self.ensure(self.end - self.cursor > SHARED_HEADER, self.cursor, "an object that runs past the end")?;
        // SAFETY: the header and the object's first word are readable.
        let (number, bytes) = unsafe { (header_number(object), object_bytes::<T>(object)) };
        self.ensure(
            number == self.shared.len() as u64,
            self.cursor,
            "a shared object with the wrong number",
        )?;
        self.claim(bytes.map(|bytes| SHARED_HEADER + block_size(bytes)))?;
        let pushed = try_push(&mut self.shared, (object.addr(), kind));
        self.stored(pushed)
    }

    unsafe fn run_hook<T: Zoned<D> + ?Sized>(
        &mut self,
        at: *mut u8,
        hook: *const (),
    ) -> Result<(), Rejected> {
        // SAFETY: `hook` is a `Hook<T>`, and all that the value reaches has been validated.
        let verdict: Result<(), String> =
            unsafe { mem::transmute::<*const (), Hook<T>>(hook)(&*T::value(at)) };
        verdict
            .map_err(|why| self.fail(at.addr(), &alloc::format!("an invalid `{}`: {why}", type_name::<T>())))
    }
}

impl<D: Region> Visitor<D> for Validator<D> {
    type Stop = Rejected;
    const VALIDATES: bool = true;

    #[inline(always)]
    unsafe fn text(&mut self, slot: *mut u8, tag: usize) -> Result<(), Rejected> {
        // SAFETY: the slot lies in a claimed block; a block's first word is read once it is known to exist, and
        // its last once its size is known to fit.
        unsafe {
            let word = read_word::<D>(slot);
            if word & 1 != 0 {
                let too_long = 0xff & !(2 * longest_inline::<D>() as u64 + 1);
                return if word & (HIGH_BITS | too_long) == 0 {
                    Ok(())
                } else {
                    self.check_inline_text(word, slot)
                };
            }
            // The block is read before it is compared with the cursor. Otherwise the compiler reads it through
            // the cursor, and each string waits for the length of the one before.
            let block = target::<D>(word, slot, tag);
            let offset = block.addr().wrapping_sub(self.start);
            self.ensure(offset < self.end - self.start, slot.addr(), "a pointer that leads outside")?;
            let size = short_size(block);
            if size == 0 || size >= 128 * 8 || size > self.end - block.addr() {
                return self.long_text(word, slot, tag);
            }
            let padding = usize::from(block.add(1).read()).wrapping_sub(SHORT_HEADER);
            let last = block.add(size - 8).cast::<u64>().read_unaligned();
            // A one-word block that claimed 7 bytes of padding fails too, on its own header.
            let is_padded = padding < 8 && last >> 1 >> (63 - 8 * padding) == 0;
            self.ensure(is_padded, slot.addr(), "text that is not padded with zeros")?;
            self.ensure(block.addr() == self.cursor, slot.addr(), NOT_NEXT)?;
            self.cursor = block.addr() + size;
        }
        Ok(())
    }

    #[inline(always)]
    unsafe fn list<T: Zoned<D>>(&mut self, slot: *mut u8, tag: usize) -> Result<(), Rejected> {
        // SAFETY: the slot lies in a claimed block, and the header is read once it is known to exist.
        unsafe {
            let word = read_word::<D>(slot);
            if word == 1 {
                return Ok(());
            }
            let block = self.expect_next(word, slot, tag)?;
            let header = block.cast::<u64>().read();
            self.ensure(header as u8 == 0, block.addr(), "a vector with spare room")?;
            self.claim(bytes_for(
                LIST_HEADER,
                size_of::<T>(),
                usize::try_from(header >> 8).unwrap_or(usize::MAX),
            ))?;
            self.descend(T::POINTERS, block, Self::walk_list::<T>)
        }
    }

    #[inline(always)]
    unsafe fn boxed<T: Zoned<D> + ?Sized>(&mut self, slot: *mut u8, tag: usize) -> Result<(), Rejected> {
        // SAFETY: the slot lies in a claimed block, and a tail's length is read once it is known to exist.
        unsafe {
            let object = self.expect_next(read_word::<D>(slot), slot, tag)?;
            self.claim(object_bytes::<T>(object))?;
            self.descend(T::POINTERS, object, T::walk)
        }
    }

    #[inline(always)]
    unsafe fn shared<T: Zoned<D> + ?Sized>(&mut self, slot: *mut u8, tag: usize) -> Result<(), Rejected> {
        let kind: &'static Kind<D> = const { &Kind { id: TypeId::of::<T>(), walk: T::walk } };
        // SAFETY: the slot lies in a claimed block, and a header is read only from aligned, claimed bytes.
        unsafe {
            let word = read_word::<D>(slot);
            self.ensure(word & 1 == 0 && word != 0, slot.addr(), "a Ref that is no pointer")?;
            let object = target::<D>(word, slot, tag).wrapping_add(shared_offset::<D>());
            let header = object.addr().wrapping_sub(SHARED_HEADER);
            if header == self.cursor {
                return self.claim_shared::<T>(kind);
            }
            let claimed =
                header.is_multiple_of(8) && header.wrapping_sub(self.start) < self.cursor - self.start;
            let met = claimed.then(|| self.shared.get(header_number(object) as usize)).flatten();
            let same = |known: &Kind<D>| ptr::eq(known, kind) || known.id == kind.id;
            let matches = met.is_some_and(|&(address, known)| address == object.addr() && same(known));
            self.ensure(matches, slot.addr(), "a Ref that leads to no shared object of its type")
        }
    }

    fn reject(&mut self, at: *mut u8, what: &'static str) -> Rejected {
        self.fail(at.addr(), what)
    }

    #[inline]
    unsafe fn hook<T: Zoned<D> + ?Sized>(&mut self, at: *mut u8, hook: Hook<T>) -> Result<(), Rejected> {
        if !T::POINTERS {
            // SAFETY: the value reaches nothing, and its own bytes have been validated.
            return unsafe { self.run_hook::<T>(at, hook as *const ()) };
        }
        let pushed = try_push(
            &mut self.postponed,
            Postponed { at, hook: hook as *const (), run: Self::run_hook::<T> },
        );
        self.stored(pushed)
    }
}
