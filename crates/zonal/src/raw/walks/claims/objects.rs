//! Which shared objects have been claimed, and as what.
//!
//! Most `Ref`s of a graph lead to an object that was met before, anywhere in the body. Reading that object's header
//! would miss the cache each time. So a small *code* for each 8 bytes of the body says which type of object starts there,
//! or 0 for none. A code has as few bits as the schema allows: with one shared type, a gigabyte takes 16 megabytes.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use crate::PlaceError;
use crate::raw::{Image, try_push};

pub(super) struct SharedObjects<Ty> {
    /// The offset of each, in the order in which they were claimed.
    pub(super) offsets: Vec<usize>,
    /// The codes, packed into little-endian words. A body with no shared object has none.
    codes: Image,
    /// A code has `1 << scale` bits, which `mask` has set.
    scale: u32,
    mask: u64,
    /// The type of code 1. Most schemas have no other, and then nothing is allocated for the types.
    first_type: Option<Ty>,
    /// The type of each code from 2 on, and the code of each of those types.
    types: Vec<Ty>,
    known: BTreeMap<Ty, u64>,
}

impl<Ty: Copy + Ord> SharedObjects<Ty> {
    #[inline]
    pub(super) fn new() -> SharedObjects<Ty> {
        let (offsets, codes, types, known) = (Vec::new(), Image::new(), Vec::new(), BTreeMap::new());
        SharedObjects { offsets, codes, scale: 0, mask: 1, first_type: None, types, known }
    }

    /// Makes room for a body of `words` words, with at most `count` objects of at most `types` types.
    #[inline]
    pub(super) fn reserve(&mut self, words: usize, count: usize, types: usize) -> Result<(), PlaceError> {
        if count != 0 {
            let width = ((types | 1).ilog2() + 1).next_power_of_two();
            (self.scale, self.mask) = (width.ilog2(), u64::MAX >> (64 - width));
            self.offsets.try_reserve_exact(count.min(words / 2))?;
            let bits = words.checked_mul(width as usize).ok_or(PlaceError::OutOfMemory)?;
            self.codes = Image::zeroed(bits.div_ceil(64) * 8)?;
        }
        Ok(())
    }

    /// The type of the object that starts at `offset`, if one does.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn type_at(&self, offset: usize) -> Option<Ty> {
        let (word, bit) = self.place_of(offset)?;
        let code = u64::from_le_bytes(*self.codes.as_chunks().0.get(word)?) >> bit & self.mask;
        if code == 1 { self.first_type } else { self.types.get((code as usize).wrapping_sub(2)).copied() }
    }

    /// Which word of the codes has that of `offset`, if it is aligned, and at which bit.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn place_of(&self, offset: usize) -> Option<(usize, usize)> {
        let index = offset.is_multiple_of(8).then_some(offset / 8)?;
        Some((index >> (6 - self.scale), (index << self.scale) % 64))
    }

    /// Enters the object at `offset`, which is aligned, lies in the body and has no code yet. `count` was not 0.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn insert(&mut self, offset: usize, ty: Ty) -> Result<(), PlaceError> {
        let code = if *self.first_type.get_or_insert(ty) == ty { 1 } else { self.code_of(ty)? };
        let (word, bit) = self.place_of(offset).expect("the object is aligned");
        let word = &mut self.codes.as_chunks_mut().0[word];
        *word = (u64::from_le_bytes(*word) | code << bit).to_le_bytes();
        try_push(&mut self.offsets, offset)
    }

    #[inline(never)]
    fn code_of(&mut self, ty: Ty) -> Result<u64, PlaceError> {
        if let Some(&code) = self.known.get(&ty) {
            return Ok(code);
        }
        try_push(&mut self.types, ty)?;
        let code = self.types.len() as u64 + 1;
        assert!(code <= self.mask, "a type walks a `Ref` that it does not describe");
        self.known.insert(ty, code);
        Ok(code)
    }
}
