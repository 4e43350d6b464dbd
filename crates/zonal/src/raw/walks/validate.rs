//! The visitor that proves foreign bytes to be a zone of a Rust type.
//!
//! The types' own walks say what each byte should be. This visitor turns each pointer that they report into a
//! [claim](super::claims), which has a worked example, and walks the claimed block in the [driver](super::driver)'s
//! order. Its invariant is that a walk is only ever given a block that was claimed for its type, so no read leaves the
//! body. A value becomes a reference, for a hook, only once all that it reaches has passed.
//!
//! A rule about a block's length or header belongs in the claims, where the check by schema meets it too.
//!
//! Inlining is forced only in optimized builds, since in others it would multiply the code for each type.

use alloc::vec::Vec;
use core::any::TypeId;
use core::cmp::Ordering;
use core::{mem, ptr, slice};

use super::claims::{Claimed, Claims, ObjectSize, Rejected, malformed, union_of};
use super::driver::Driver;
use super::hooks::{HookCall, Hooks, run_hooks};
use super::landing::Land;
use super::shared_type::shared_type;
use crate::format::codec::saturate;
use crate::format::{Blocks, Checksum, Parts};
use crate::raw::model::word::EMPTY;
use crate::raw::{
    Descent, Export, Hook, List, Region, Root, Visitor, Zoned, described, pointer, read_word, shared_offset,
    target, try_push, walk_elements,
};
use crate::{Error, PlaceError};

/// Checks that `blocks`, which start at a multiple of 8, are a `T` and all that it and the exports reach. Then it runs
/// the `hooks`, if any. Returns the offset of each shared object, which in canonical order is by number.
pub(crate) fn validate<T: Root<Discipline = D>, D: Region>(
    blocks: &Blocks<'_>,
    exports: &[Export],
    hooks: Option<Hooks>,
) -> Result<Vec<usize>, Error> {
    with_later::<T, _>(blocks, exports, hooks, |later| Validator::<D>::check::<T>(blocks, exports, later))
}

/// Runs `check`, which validates the blocks as a `T`, and then all that this leaves for later.
pub(super) fn with_later<T: Root<Discipline: Region>, R>(
    blocks: &Blocks<'_>,
    exports: &[Export],
    hooks: Option<Hooks>,
    check: impl FnOnce(&mut Later) -> Result<R, Error>,
) -> Result<R, Error> {
    let runs_hooks = hooks.is_some_and(runs_hooks_itself::<T>);
    let mut later = Later { runs_hooks, ..Later::default() };
    let checked = check(&mut later)?;
    while let Some((image, check)) = later.children.pop() {
        // SAFETY: the image lies within the blocks, which are still borrowed.
        check(unsafe { &*image }, &mut later).map_err(Error::in_nested_zone)?;
    }
    for (offset, call) in later.hooks {
        // SAFETY: every value of the zone and of its children has been validated.
        unsafe { call.run() }.map_err(|what| malformed(offset, &what))?;
    }
    if let Some(hooks) = hooks.filter(|_| !runs_hooks) {
        // SAFETY: the blocks have just passed as a zone of `T` with these exports.
        unsafe { run_hooks::<T>(pointer(blocks.bytes.as_ptr().addr()), exports, hooks)? };
    }
    Ok(checked)
}

/// Whether validation can run these hooks in the order in which it meets them, and so spare them a walk of their own.
pub(crate) fn runs_hooks_itself<T: Root<Discipline: Region>>(hooks: Hooks) -> bool {
    hooks == Hooks::All && !described::<T>().hooks.need_order
}

/// The image of a nested zone, and how to check it.
type Child = (*const [u8], fn(&[u8], &mut Later) -> Result<(), Error>);

/// What waits for the end of a zone's walk.
#[derive(Default)]
pub(super) struct Later {
    children: Vec<Child>,
    runs_hooks: bool,
    /// With the offset of each value in its zone.
    hooks: Vec<(usize, HookCall)>,
}

fn check_child<C: Root<Discipline: Region>>(image: &[u8], later: &mut Later) -> Result<(), Error> {
    let parts = Parts::of_type::<C>(image, Checksum::Skip)?.canonical()?;
    Validator::check::<C>(&parts.blocks(), parts.exports(), later).map(drop)
}

type Walk<D> = unsafe fn(*mut u8, &mut Validator<D>) -> Claimed;

/// How to check a shared object of one type.
pub(super) struct SharedCheck<D: Region> {
    id: TypeId,
    size: ObjectSize,
    walk: Walk<D>,
    /// Present if the region numbers its objects.
    pub(super) land: Option<Land<D>>,
}

impl<D: Region> SharedCheck<D> {
    pub(super) const fn of<T: Zoned<D> + ?Sized>() -> &'static SharedCheck<D> {
        &const {
            let land: Option<Land<D>> = if D::NUMBERS_OBJECTS { Some(T::walk) } else { None };
            SharedCheck { id: TypeId::of::<T>(), size: size_of_objects::<T, D>(), walk: T::walk, land }
        }
    }
}

/// One type may have its check at several addresses.
impl<D: Region> PartialEq for SharedCheck<D> {
    #[inline]
    fn eq(&self, other: &SharedCheck<D>) -> bool {
        ptr::eq(self, other) || self.id == other.id
    }
}

impl<D: Region> Eq for SharedCheck<D> {}

impl<D: Region> Ord for SharedCheck<D> {
    fn cmp(&self, other: &SharedCheck<D>) -> Ordering {
        self.id.cmp(&other.id)
    }
}

impl<D: Region> PartialOrd for SharedCheck<D> {
    fn partial_cmp(&self, other: &SharedCheck<D>) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

const fn size_of_objects<T: Zoned<D> + ?Sized, D: Region>() -> ObjectSize {
    ObjectSize { fixed: T::FIXED, element: T::ELEMENT }
}

/// Whether each byte of a list's block after the header is 0 or 1, tested a word at a time. That includes the padding, so
/// a list for which this is false may still be valid.
///
/// # Safety
///
/// `block` was claimed for a list of bytes.
#[cfg_attr(not(debug_assertions), inline(always))]
unsafe fn holds_only_bools(block: *mut u8) -> bool {
    // SAFETY: a claim covers whole words, and all bytes of a body are initialized.
    let words = unsafe {
        let list = List::<u8>::in_block(block);
        slice::from_raw_parts(list.element(0).cast(), (list.count() + 7) >> 3)
    };
    union_of(words) & !0x0101_0101_0101_0101 == 0
}

/// A block that was claimed for the type that `walk` is of.
pub(super) struct ClaimedBlock<D: Region> {
    at: *mut u8,
    walk: Walk<D>,
}

pub(super) struct Validator<D: Region> {
    /// The bytes are borrowed for as long as the validator lives. A lifetime here would be part of each walk's type.
    claims: Claims<'static, &'static SharedCheck<D>>,
    descent: Descent<ClaimedBlock<D>>,
    later: Later,
}

impl<D: Region> Validator<D> {
    fn check<T: Root<Discipline = D>>(
        blocks: &Blocks<'_>,
        exports: &[Export],
        later: &mut Later,
    ) -> Result<Vec<usize>, Error> {
        // SAFETY: the validator ends with this call, while the blocks are borrowed.
        let mut validator = unsafe { Validator::new(blocks, later) };
        let root = ClaimedBlock { at: validator.address(0), walk: T::walk };
        let walked = validator.start::<T>(blocks, exports).and_then(|()| {
            validator.walk_zone(root, |validator| {
                exports.iter().try_for_each(|export| validator.claim_export::<T>(export))
            })
        });
        validator.finish(walked, later)
    }

    /// A validator that has yet to [start](Self::start), and holds `later` until it [finishes](Self::finish).
    ///
    /// # Safety
    ///
    /// The blocks outlive the validator.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) unsafe fn new(blocks: &Blocks<'_>, later: &mut Later) -> Validator<D> {
        assert!(blocks.bytes.as_ptr().expose_provenance().is_multiple_of(8));
        // SAFETY: the caller keeps the bytes borrowed for as long as this reference exists.
        let blocks = Blocks { bytes: unsafe { &*ptr::from_ref(blocks.bytes) }, ..blocks.clone() };
        Validator { claims: Claims::new(&blocks), descent: Descent::new(), later: mem::take(later) }
    }

    /// Claims the root of the same `blocks`. No walk may begin unless this has succeeded.
    #[inline]
    pub(super) fn start<T: Root<Discipline = D>>(
        &mut self,
        blocks: &Blocks<'_>,
        exports: &[Export],
    ) -> Claimed {
        let shared_types = if blocks.shared == 0 { 0 } else { described::<T>().shared_types.len() };
        self.claims.start(blocks, size_of::<T>(), shared_types, exports.iter().copied())
    }

    #[inline]
    pub(super) fn finish(&mut self, walked: Claimed, later: &mut Later) -> Result<Vec<usize>, Error> {
        mem::swap(later, &mut self.later);
        self.claims.finish(walked)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn address(&self, offset: usize) -> *mut u8 {
        pointer(self.claims.bytes().as_ptr().addr().wrapping_add(offset))
    }

    /// Where the block that was claimed last ends.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn claimed_end(&self) -> *mut u8 {
        self.address(self.claims.cursor())
    }

    #[inline]
    pub(super) fn next_shared_object(&mut self) -> Option<(*mut u8, &'static SharedCheck<D>)> {
        self.claims.next_shared().map(|(object, check)| (self.address(object), check))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn offset(&self, at: *mut u8) -> usize {
        at.addr().wrapping_sub(self.claims.bytes().as_ptr().addr())
    }

    /// The block that `word` at `slot` leads to, and its offset. It may lie anywhere.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn follow(&mut self, word: u64, slot: *mut u8, tag: u64) -> Claimed<(*mut u8, usize)> {
        // Rotated, an odd word is negative, so one test finds that and zero.
        if word.rotate_right(1) as i64 <= 0 {
            return Err(self.claims.fail(self.offset(slot), "a word that is no pointer"));
        }
        let block = target::<D>(word, slot, tag);
        Ok((block, self.offset(block)))
    }

    /// # Safety
    ///
    /// The block was claimed as that of a `Vec<T>`.
    unsafe fn walk_list<T: Zoned<D>>(block: *mut u8, validator: &mut Self) -> Claimed {
        // SAFETY: the claim covers as many elements as the header says.
        unsafe {
            let list = List::<T>::in_block(block);
            walk_elements::<T, D, Self>(list.element(0), list.count(), validator)
        }
    }
}

/// Each of these claims what a word leads to, and returns its address. The slot must lie in a claimed block.
impl<D: Region> Validator<D> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) unsafe fn claim_text(&mut self, slot: *mut u8, tag: u64) -> Claimed<Option<*mut u8>> {
        // SAFETY: the slot lies in a claimed block.
        let word = unsafe { read_word::<D>(slot) };
        if word & 1 != 0 {
            return self.claims.inline_text(word, self.offset(slot), size_of::<D::Word>()).map(|()| None);
        }
        let (at, block) = self.follow(word, slot, tag)?;
        self.claims.text(block, self.offset(slot)).map(|()| Some(at))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) unsafe fn claim_list<T>(&mut self, slot: *mut u8, tag: u64) -> Claimed<Option<*mut u8>> {
        // SAFETY: the slot lies in a claimed block.
        let word = unsafe { read_word::<D>(slot) };
        if word == EMPTY {
            return Ok(None);
        }
        let (at, block) = self.follow(word, slot, tag)?;
        self.claims.list(block, self.offset(slot), size_of::<T>()).map(|_| Some(at))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) unsafe fn claim_boxed<T: Zoned<D> + ?Sized>(
        &mut self,
        slot: *mut u8,
        tag: u64,
    ) -> Claimed<*mut u8> {
        // SAFETY: the slot lies in a claimed block.
        let (at, block) = self.follow(unsafe { read_word::<D>(slot) }, slot, tag)?;
        self.claims.object(block, self.offset(slot), size_of_objects::<T, D>()).map(|()| at)
    }

    /// Claims nothing, but says whether the object has been claimed as a `T`. If not, it may lie anywhere.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) unsafe fn follow_shared<T: Zoned<D> + ?Sized>(
        &mut self,
        slot: *mut u8,
        tag: u64,
    ) -> Claimed<(*mut u8, bool)> {
        // SAFETY: the slot lies in a claimed block.
        let (at, _) = self.follow(unsafe { read_word::<D>(slot) }, slot, tag)?;
        let object = at.wrapping_add(shared_offset::<D>());
        Ok((object, self.claims.is_shared(self.offset(object), SharedCheck::of::<T>())))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn claim_shared<T: Zoned<D> + ?Sized>(&mut self, object: *mut u8, slot: *mut u8) -> Claimed {
        let (object, slot) = (self.offset(object), self.offset(slot));
        self.claims.new_shared(object, slot, SharedCheck::of::<T>(), size_of_objects::<T, D>())
    }

    /// One call keeps each type's walk small, and one for each type makes the object's size a constant.
    #[inline(never)]
    fn meet_new_shared<T: Zoned<D> + ?Sized>(&mut self, object: *mut u8, slot: *mut u8) -> Claimed {
        self.claim_shared::<T>(object, slot)
    }

    pub(super) fn claim_export<T: Root<Discipline = D>>(&mut self, export: &Export) -> Claimed {
        let (ty, end) = (shared_type::<T>(export.ty), self.claims.bytes().len());
        let check = ty.ok_or_else(|| self.claims.fail(end, "an export of an unknown type"))?.validation;
        self.claims.shared(saturate(export.offset), end, check, check.size)
    }

    /// Leaves a nested zone for later. Its slot must have been claimed as that of a vector of bytes.
    pub(super) unsafe fn note_child<C: Root<Discipline: Region>>(&mut self, slot: *mut u8) -> Claimed {
        // SAFETY: any bytes in a claimed list are a valid vector.
        let image = ptr::from_ref(unsafe { &*slot.cast::<crate::raw::Vec<u8, D>>() }.as_slice());
        try_push(&mut self.later.children, (image, check_child::<C>)).map_err(|error| self.claims.stop(error))
    }
}

impl<D: Region> Driver for Validator<D> {
    type Block = ClaimedBlock<D>;
    type Stop = Rejected;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn descent(&mut self) -> &mut Descent<ClaimedBlock<D>> {
        &mut self.descent
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn walk(&mut self, block: ClaimedBlock<D>) -> Claimed {
        // SAFETY: the block was claimed for this walk, so it is aligned, initialized and large enough.
        unsafe { (block.walk)(block.at, self) }
    }

    #[inline]
    fn next_shared(&mut self) -> Option<ClaimedBlock<D>> {
        self.next_shared_object().map(|(at, check)| ClaimedBlock { at, walk: check.walk })
    }

    fn out_of_memory(&mut self, error: PlaceError) -> Rejected {
        self.claims.stop(error)
    }
}

impl<D: Region> Visitor<D> for Validator<D> {
    type Stop = Rejected;
    const VALIDATES: bool = true;

    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn text(&mut self, slot: *mut u8, tag: u64) -> Claimed {
        // SAFETY: the slot lies in a claimed block.
        unsafe { self.claim_text(slot, tag) }.map(drop)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn list<T: Zoned<D>>(&mut self, slot: *mut u8, tag: u64) -> Claimed {
        // SAFETY: the slot lies in a claimed block.
        let Some(at) = (unsafe { self.claim_list::<T>(slot, tag)? }) else { return Ok(()) };
        // SAFETY: the block was just claimed as a list of this type.
        if TypeId::of::<T>() == TypeId::of::<bool>() && unsafe { holds_only_bools(at) } {
            return Ok(());
        }
        self.descend(T::POINTERS, ClaimedBlock { at, walk: Self::walk_list::<T> })
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn boxed<T: Zoned<D> + ?Sized>(&mut self, slot: *mut u8, tag: u64) -> Claimed {
        // SAFETY: the slot lies in a claimed block.
        let at = unsafe { self.claim_boxed::<T>(slot, tag)? };
        self.descend(T::POINTERS, ClaimedBlock { at, walk: T::walk })
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn shared<T: Zoned<D> + ?Sized>(&mut self, slot: *mut u8, tag: u64) -> Claimed {
        // SAFETY: the slot lies in a claimed block.
        let (object, is_claimed) = unsafe { self.follow_shared::<T>(slot, tag)? };
        if is_claimed { Ok(()) } else { self.meet_new_shared::<T>(object, slot) }
    }

    unsafe fn nested<C: Root<Discipline: Region>>(&mut self, slot: *mut u8) -> Claimed {
        // SAFETY: the slot lies in a claimed block, and is claimed as a vector before it is noted.
        unsafe { self.list::<u8>(slot, 0).and_then(|()| self.note_child::<C>(slot)) }
    }

    fn reject(&mut self, at: *mut u8, what: &'static str) -> Rejected {
        self.claims.fail(self.offset(at), what)
    }

    #[inline]
    unsafe fn hook<T: Zoned<D> + ?Sized>(&mut self, at: *mut u8, hook: Hook<T>) -> Claimed {
        let (offset, call) = (self.offset(at), HookCall::new(at, hook));
        if !self.later.runs_hooks {
            Ok(())
        } else if T::POINTERS {
            try_push(&mut self.later.hooks, (offset, call)).map_err(|error| self.claims.stop(error))
        } else {
            // SAFETY: the value reaches nothing, and its own bytes have been validated.
            unsafe { call.run() }.map_err(|what| self.claims.fail(offset, &what))
        }
    }
}
