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
    /// The codes, packed into little-endian words.
    codes: Image,
    /// How many there are: one for each word of the body, or none if it has no shared object.
    len: usize,
    /// A code has `width` bits, a power of two, which `mask` has set.
    width: usize,
    mask: u64,
    /// The type of each code, from 1 on; and the code of each type but the first.
    types: Vec<Ty>,
    known: BTreeMap<Ty, u64>,
}

impl<Ty: Copy + Ord> SharedObjects<Ty> {
    /// For a body of `words` words, with at most `count` objects of at most `types` types.
    #[inline]
    pub(super) fn new(words: usize, count: usize, types: usize) -> Result<SharedObjects<Ty>, PlaceError> {
        let width = ((types | 1).ilog2() + 1).next_power_of_two() as usize;
        let (mut offsets, mut codes, mut len) = (Vec::new(), Image::new(), 0);
        if count != 0 {
            offsets.try_reserve_exact(count.min(words / 2))?;
            let bits = words.checked_mul(width).ok_or(PlaceError::OutOfMemory)?;
            (codes, len) = (Image::zeroed(bits.div_ceil(64) * 8)?, words);
        }
        let mask = u64::MAX >> (64 - width);
        Ok(SharedObjects { offsets, codes, len, width, mask, types: Vec::new(), known: BTreeMap::new() })
    }

    /// The type of the object that starts at `offset`, if one does.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn type_at(&self, offset: usize) -> Option<Ty> {
        // Rotating makes an unaligned offset huge.
        let bit = Some(offset.rotate_right(3)).filter(|&index| index < self.len)? * self.width;
        let code = u64::from_le_bytes(self.codes.as_chunks().0[bit / 64]) >> (bit % 64) & self.mask;
        self.types.get((code as usize).wrapping_sub(1)).copied()
    }

    /// Enters the object at `offset`, which is aligned, lies in the body and has no code yet. `count` was not 0.
    #[inline]
    pub(super) fn insert(&mut self, offset: usize, ty: Ty) -> Result<(), PlaceError> {
        let code = if self.types.first() == Some(&ty) { 1 } else { self.code_of(ty)? };
        let bit = offset / 8 * self.width;
        let word = &mut self.codes.as_chunks_mut().0[bit / 64];
        *word = (u64::from_le_bytes(*word) | code << (bit % 64)).to_le_bytes();
        try_push(&mut self.offsets, offset)
    }

    #[inline(never)]
    fn code_of(&mut self, ty: Ty) -> Result<u64, PlaceError> {
        if let Some(&code) = self.known.get(&ty) {
            return Ok(code);
        }
        try_push(&mut self.types, ty)?;
        let code = self.types.len() as u64;
        assert!(code <= self.mask, "a type walks a `Ref` that it does not describe");
        self.known.extend((code != 1).then_some((ty, code)));
        Ok(code)
    }
}
