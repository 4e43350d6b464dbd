//! The visitor that proves foreign bytes to be a zone.
//!
//! Every image is written by [`pack`](super::pack), so its blocks lie in the order in which this walk meets them.
//! Each pointer must therefore point exactly at a cursor, or at a shared object that was already met with the same
//! type. So no byte is claimed twice, none is left over, and the time is linear. Only integers are read until the
//! whole walk has passed; then the types' own hooks run.
//!
//! Inlining is forced only in optimized builds, since in others it would multiply the code for each type.

mod text;

use alloc::string::String;
use alloc::vec::Vec;
use core::any::{TypeId, type_name};
use core::ops::Range;
use core::{mem, ptr};

use super::landing::Landing;
use crate::image::{Checksum, Parts};

use crate::raw::model::codec::bytes_for;
use crate::raw::model::visitor::{Descent, try_push};
use crate::raw::walks::shared_type::shared_type;
use crate::raw::zones::state::header_number;
use crate::raw::{
    Counts, Export, Extent, Hook, LIST_HEADER, List, Region, Root, SHARED_HEADER, Visitor, Zoned, block_size,
    object_bytes, pointer, read_word, shared_offset, target, walk_elements,
};
use crate::{Error, ErrorKind, Image, PlaceError};

/// The walk has ended, and the validator holds the error.
struct Rejected;

type Walk<D> = unsafe fn(*mut u8, &mut Validator<D>) -> Result<(), Rejected>;

/// The type of a shared object.
pub(crate) struct SharedCheck<D: Region> {
    pub(crate) id: TypeId,
    walk: Walk<D>,
    refer: unsafe fn(&mut Validator<D>, *mut u8, usize) -> Result<usize, Rejected>,
}

impl<D: Region> SharedCheck<D> {
    pub(crate) const fn of<T: Zoned<D> + ?Sized>() -> SharedCheck<D> {
        SharedCheck { id: TypeId::of::<T>(), walk: T::walk, refer: Validator::refer::<T> }
    }
}

/// A type's hook, and the value to run it on.
struct Postponed {
    at: *mut u8,
    offset: usize,
    hook: *const (),
    run: unsafe fn(*mut u8, *const ()) -> Result<(), String>,
}

impl Postponed {
    /// # Safety
    ///
    /// All that the value reaches has been validated.
    unsafe fn check(&self) -> Result<(), Error> {
        // SAFETY: by the contract.
        unsafe { (self.run)(self.at, self.hook) }.map_err(|what| malformed(self.offset, &what))
    }
}

/// The image of a nested zone, and how to check it.
type Child = (*const [u8], fn(&[u8], &mut Later) -> Result<(), Error>);

/// What waits for the end of a zone's walk. Nested zones come first, so that a hook can read them.
#[derive(Default)]
struct Later {
    children: Vec<Child>,
    hooks: Vec<Postponed>,
    /// The addresses of the outermost body.
    outermost: Range<usize>,
    /// Children that were copied out of it, and that hooks have yet to read.
    copies: Vec<Image>,
}

#[cold]
fn malformed(offset: usize, what: &str) -> Error {
    Error::new(
        ErrorKind::Malformed,
        format_args!("the image is malformed: at byte {offset} of its zone it has {what}"),
    )
}

struct Validator<D: Region> {
    /// `start <= unchecked_text <= cursor <= end`, all multiples of 8. The bytes below `cursor` are claimed.
    start: usize,
    cursor: usize,
    end: usize,
    /// From here to `cursor` lie short strings, to be checked for UTF-8 in one run.
    unchecked_text: usize,
    descent: Descent<(*mut u8, usize, Walk<D>)>,
    /// Null, or where a copy is made. `shift` is the distance from the block being walked to its copy, or 0.
    landing: *mut Landing<D>,
    shift: usize,
    /// Each shared object met so far, by its number.
    shared: Vec<(usize, &'static SharedCheck<D>)>,
    later: Later,
    error: Option<Error>,
}

/// Checks that `body` is a `T` followed by all that it reaches and by its exports, which are numbered below
/// `next_export`. Returns the offsets of its shared objects. With a `landing`, the hooks see the copy.
pub(crate) fn validate<T: Root<Discipline = D>, D: Region>(
    body: &[u8],
    counts: Counts,
    next_export: u64,
    landing: Option<&mut Landing<D>>,
) -> Result<impl Iterator<Item = usize> + use<T, D>, Error> {
    let start = body.as_ptr().addr();
    let mut later = Later { outermost: start..start + body.len(), ..Later::default() };
    let shared = Validator::<D>::check::<T>(body, counts, next_export, &mut later, landing)?;
    while let Some((image, check)) = later.children.pop() {
        // SAFETY: the image lies within the body, or within a copy that `later` keeps.
        let checked = check(unsafe { &*image }, &mut later);
        checked.map_err(|error| Error::new(error.kind(), format_args!("in a nested zone: {error}")))?;
    }
    // SAFETY: everything has been validated.
    later.hooks.iter().try_for_each(|hook| unsafe { hook.check() })?;
    Ok(shared.into_iter().map(move |(address, _)| address - start))
}

fn check_child<C: Root<Discipline: Region>>(image: &[u8], later: &mut Later) -> Result<(), Error> {
    // The bytes may lie in a live zone of the child's region, which would take a `Ref` that a hook sees for its own.
    if C::Discipline::NUMBERS_OBJECTS && later.outermost.contains(&image.as_ptr().addr()) {
        let copy = Image::copy_of(image)?;
        check_child::<C>(&copy, later)?;
        return Ok(try_push(&mut later.copies, copy)?);
    }
    let Parts { header, body, .. } = Parts::of_type::<C>(image, Checksum::Skip)?;
    Validator::check::<C>(body, header.counts(), header.next_export, later, None).map(drop)
}

impl<D: Region> Validator<D> {
    fn check<T: Root<Discipline = D>>(
        body: &[u8],
        counts: Counts,
        next_export: u64,
        later: &mut Later,
        landing: Option<&mut Landing<D>>,
    ) -> Result<Vec<(usize, &'static SharedCheck<D>)>, Error> {
        let start = body.as_ptr().expose_provenance();
        assert!(start.is_multiple_of(8) && body.len().is_multiple_of(8));
        let (blocks, exports) = Export::split_off(body, counts.exports);
        let mut shared = Vec::new();
        shared.try_reserve_exact(counts.shared.min(blocks.len() / 16)).map_err(PlaceError::from)?;
        let mut validator = Validator {
            start,
            cursor: start,
            end: start + blocks.len(),
            unchecked_text: start,
            descent: Descent::new(),
            landing: landing.map_or(ptr::null_mut(), ptr::from_mut),
            shift: 0,
            shared,
            later: mem::take(later),
            error: None,
        };
        if validator.run::<T>(exports, next_export).is_err() {
            return Err(validator.error.expect("a rejection records its error"));
        }
        if validator.shared.len() != counts.shared {
            return Err(malformed(0, "another number of shared objects than its header says"));
        }
        *later = validator.later;
        Ok(validator.shared)
    }

    fn run<T: Root<Discipline = D>>(&mut self, exports: &[Export], next_export: u64) -> Result<(), Rejected> {
        let root = self.claim(Ok(size_of::<T>()))?;
        let numbers = exports.iter().map(|export| export.number).chain([next_export]);
        self.ensure(numbers.is_sorted_by(|a, b| a < b), self.end, "exports whose numbers are out of order")?;
        // SAFETY: each block is claimed for its type before it is walked.
        unsafe {
            self.shift = self.land(root)?;
            let copy = root.addr().wrapping_add(self.shift);
            self.landing().into_iter().for_each(|landing| landing.root = copy);
            T::walk(root, self)?;
            for export in exports {
                let ty = shared_type::<T>(export.ty)
                    .ok_or_else(|| self.fail(self.end, "an export of an unknown type"))?;
                (ty.validation.refer)(self, export.object(root), self.end)?;
            }
            let mut next = 0;
            loop {
                while let Some((block, shift, walk)) = self.descent.resume() {
                    self.shift = shift;
                    walk(block, self)?;
                }
                let Some(&(object, kind)) = self.shared.get(next) else { break };
                self.shift = self.landing().map_or(0, |landing| landing.shared(next).wrapping_sub(object));
                next += 1;
                (kind.walk)(pointer(object), self)?;
            }
        }
        self.check_text()?;
        self.ensure(self.cursor == self.end, self.cursor, "bytes that nothing points at")
    }

    #[cold]
    #[inline(never)]
    fn fail(&mut self, at: usize, what: &str) -> Rejected {
        self.error = Some(malformed(at - self.start, what));
        Rejected
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn ensure(&mut self, holds: bool, at: usize, otherwise: &str) -> Result<(), Rejected> {
        if holds { Ok(()) } else { Err(self.fail(at, otherwise)) }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn stored<V>(&mut self, outcome: Result<V, impl Into<Error>>) -> Result<V, Rejected> {
        outcome.map_err(|error| {
            self.error = Some(error.into());
            Rejected
        })
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn landing(&mut self) -> Option<&mut Landing<D>> {
        // SAFETY: `check` holds the borrow that the pointer was made of.
        if D::NUMBERS_OBJECTS { unsafe { self.landing.as_mut() } } else { None }
    }

    /// Copies the bytes claimed from `block` on, if there is a landing, and returns the distance to the copy.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn land(&mut self, block: *mut u8) -> Result<usize, Rejected> {
        let size = self.cursor - block.addr();
        let Some(landing) = self.landing() else { return Ok(0) };
        // SAFETY: these bytes were just claimed as a block.
        let shift = unsafe { landing.block(block, size) };
        self.stored(shift)
    }

    /// Also points the copy of `slot`, which lies in the block being walked, at the new copy.
    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn land_from(&mut self, slot: *mut u8, tag: u64, block: *mut u8) -> Result<usize, Rejected> {
        let shift = self.land(block)?;
        if self.landing().is_some() {
            // SAFETY: the block being walked has been copied.
            unsafe { Landing::<D>::link(slot, self.shift, block.addr().wrapping_add(shift), tag) };
        }
        Ok(shift)
    }

    /// Checks that `word` at `slot` points at the cursor, and that a word can be read there.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn expect_next(&mut self, word: u64, slot: *mut u8, tag: u64) -> Result<*mut u8, Rejected> {
        let block = target::<D>(word, slot, tag);
        let points_next = word & 1 == 0 && word != 0 && block.addr() == self.cursor && self.cursor < self.end;
        self.ensure(points_next, slot.addr(), "a pointer that does not lead to the next object")?;
        Ok(block)
    }

    /// Claims the next block, which is not a short string.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn claim(&mut self, bytes: Result<usize, PlaceError>) -> Result<*mut u8, Rejected> {
        self.check_text()?;
        let (block, size) = (self.cursor, bytes.map_or(usize::MAX, block_size));
        self.ensure(size <= self.end - block, block, "an object that runs past the end")?;
        self.cursor = block + size;
        self.unchecked_text = self.cursor;
        Ok(pointer(block))
    }

    #[cold]
    #[inline(never)]
    fn defer(&mut self, block: *mut u8, shift: usize, walk: Walk<D>) -> Result<(), Rejected> {
        let deferred = self.descent.defer((block, shift, walk));
        self.stored(deferred)
    }

    /// Walks a claimed block now, or sets it aside exactly when packing did.
    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn descend(
        &mut self,
        nests: bool,
        block: *mut u8,
        shift: usize,
        walk: Walk<D>,
    ) -> Result<(), Rejected> {
        if nests && !self.descent.enter() {
            return self.defer(block, shift, walk);
        }
        let outer = self.shift;
        if D::NUMBERS_OBJECTS {
            self.shift = shift;
        }
        // SAFETY: the block was claimed for this walk.
        unsafe { walk(block, self)? };
        if D::NUMBERS_OBJECTS {
            self.shift = outer;
        }
        if nests {
            self.descent.leave();
        }
        Ok(())
    }

    unsafe fn walk_list<T: Zoned<D>>(block: *mut u8, validator: &mut Self) -> Result<(), Rejected> {
        // SAFETY: the block was claimed for as many elements as its header says.
        unsafe {
            let list = List::<T>::in_block(block);
            walk_elements::<T, D, Self>(list.element(0), list.count(), validator)
        }
    }

    /// Claims the shared object whose header is at the cursor, and returns its number.
    #[inline]
    fn claim_shared<T: Zoned<D> + ?Sized>(
        &mut self,
        kind: &'static SharedCheck<D>,
    ) -> Result<usize, Rejected> {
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
        let copy = object.addr().wrapping_add(self.land(object)?);
        if let Some(landing) = self.landing() {
            let pushed = landing.push_shared(copy);
            self.stored(pushed)?;
        }
        let pushed = try_push(&mut self.shared, (object.addr(), kind));
        self.stored(pushed).map(|()| number as usize)
    }

    /// Checks that `object` is the next shared object, or one that was already met with the same type. `from` is
    /// where the reference to it lies. Returns its number.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn refer<T: Zoned<D> + ?Sized>(&mut self, object: *mut u8, from: usize) -> Result<usize, Rejected> {
        let kind: &'static SharedCheck<D> = const { &SharedCheck::of::<T>() };
        let header = object.addr().wrapping_sub(SHARED_HEADER);
        if header == self.cursor {
            return self.claim_shared::<T>(kind);
        }
        let claimed = header.is_multiple_of(8) && header.wrapping_sub(self.start) < self.cursor - self.start;
        // SAFETY: the header is read only from aligned, claimed bytes.
        let number = if claimed { (unsafe { header_number(object) }) as usize } else { usize::MAX };
        let met = self.shared.get(number);
        let same = |known: &SharedCheck<D>| ptr::eq(known, kind) || known.id == kind.id;
        let matches = met.is_some_and(|&(address, known)| address == object.addr() && same(known));
        self.ensure(matches, from, "a Ref that leads to no shared object of its type").map(|()| number)
    }
}

/// # Safety
///
/// `hook` is a `Hook<T>`, and `at` holds a valid `T`.
unsafe fn run_hook<T: Extent + ?Sized>(at: *mut u8, hook: *const ()) -> Result<(), String> {
    // SAFETY: by the contract.
    let verdict = unsafe { mem::transmute::<*const (), Hook<T>>(hook)(&*T::value(at)) };
    verdict.map_err(|why| alloc::format!("an invalid `{}`: {why}", type_name::<T>()))
}

impl<D: Region> Visitor<D> for Validator<D> {
    type Stop = Rejected;
    const VALIDATES: bool = true;

    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn text(&mut self, slot: *mut u8, tag: u64) -> Result<(), Rejected> {
        // SAFETY: by the contract.
        unsafe { self.claim_text(slot, tag) }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn list<T: Zoned<D>>(&mut self, slot: *mut u8, tag: u64) -> Result<(), Rejected> {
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
            let shift = self.land_from(slot, tag, block)?;
            self.descend(T::POINTERS, block, shift, Self::walk_list::<T>)
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn boxed<T: Zoned<D> + ?Sized>(&mut self, slot: *mut u8, tag: u64) -> Result<(), Rejected> {
        // SAFETY: the slot lies in a claimed block, and a tail's length is read once it is known to exist.
        unsafe {
            let object = self.expect_next(read_word::<D>(slot), slot, tag)?;
            self.claim(object_bytes::<T>(object))?;
            let shift = self.land_from(slot, tag, object)?;
            self.descend(T::POINTERS, object, shift, T::walk)
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn shared<T: Zoned<D> + ?Sized>(&mut self, slot: *mut u8, tag: u64) -> Result<(), Rejected> {
        // SAFETY: the slot lies in a claimed block.
        let word = unsafe { read_word::<D>(slot) };
        self.ensure(word & 1 == 0 && word != 0, slot.addr(), "a Ref that is no pointer")?;
        let number =
            self.refer::<T>(target::<D>(word, slot, tag).wrapping_add(shared_offset::<D>()), slot.addr())?;
        if let Some(copy) = self.landing().map(|landing| landing.shared(number)) {
            // SAFETY: the block being walked has been copied.
            unsafe { Landing::<D>::link(slot, self.shift, copy, tag) };
        }
        Ok(())
    }

    unsafe fn nested<C: Root<Discipline: Region>>(&mut self, slot: *mut u8) -> Result<(), Rejected> {
        // SAFETY: the slot is read as a vector's once that has been claimed.
        let image = unsafe {
            self.list::<u8>(slot, 0)?;
            ptr::from_ref((*slot.cast::<crate::Vec<u8, D>>()).as_slice())
        };
        let pushed = try_push(&mut self.later.children, (image, check_child::<C>));
        self.stored(pushed)
    }

    fn reject(&mut self, at: *mut u8, what: &'static str) -> Rejected {
        self.fail(at.addr(), what)
    }

    #[inline]
    unsafe fn hook<T: Zoned<D> + ?Sized>(&mut self, at: *mut u8, hook: Hook<T>) -> Result<(), Rejected> {
        let copy = if D::NUMBERS_OBJECTS { pointer(at.addr().wrapping_add(self.shift)) } else { at };
        let hook = Postponed {
            at: copy,
            offset: at.addr() - self.start,
            hook: hook as *const (),
            run: run_hook::<T>,
        };
        if !T::POINTERS {
            // SAFETY: the value reaches nothing, and its own bytes have been validated.
            return self.stored(unsafe { hook.check() });
        }
        let pushed = try_push(&mut self.later.hooks, hook);
        self.stored(pushed)
    }
}
