//! Reads the words and blocks of an image by offset. Whatever lies outside it, or has no meaning, is `None`.

use core::ops::Range;

use crate::format::codec::{Filling, inline_len, shared_number, text_extent};
use crate::raw::{LIST_HEADER, SHARED_HEADER, block_size};
use crate::schema::PointerForm;

impl PointerForm {
    /// A word as a signed number.
    #[inline(always)]
    fn signed(&self, word: u64) -> i64 {
        if self.bytes == 4 { (word as i32).into() } else { word as i64 }
    }

    #[inline(always)]
    fn base(&self, slot: usize) -> u64 {
        self.bias.wrapping_add(if slot & 4 == 0 { 0 } else { self.second_half })
    }

    /// What `word` points at when it is stored at `slot`.
    #[inline(always)]
    fn target(&self, word: u64, slot: usize) -> Option<usize> {
        let mut distance = self.signed(word.wrapping_sub(self.base(slot)));
        if self.step != 8 {
            let (scaled, step) = (distance.checked_mul(8)?, self.signed(self.step));
            distance = scaled.checked_div(step).filter(|distance| distance * step == scaled)?;
        }
        (slot & !7).checked_add_signed(distance.try_into().ok()?)
    }

    /// The block that `word` at `slot` points at, unless it is odd or 0.
    #[inline(always)]
    pub(super) fn follow(&self, word: u64, slot: usize) -> Option<usize> {
        if word & 1 == 0 && word != 0 { self.target(word, slot) } else { None }
    }

    /// The word at `slot` that points at `target`.
    #[inline(always)]
    pub(crate) fn word(&self, target: usize, slot: usize) -> u64 {
        let distance = target.wrapping_sub(slot & !7) as isize as i64;
        self.base(slot).wrapping_add((distance.wrapping_mul(self.signed(self.step)) >> 3) as u64)
    }
}

/// If a [tagged word](crate::schema::Shape::Custom) points: which part it is, and what it has added to the pointer.
#[inline(always)]
pub(crate) fn tag_of(word: u64) -> Option<(usize, u64)> {
    (word >> 62 == 1).then_some(((word >> 56) as usize & 63, word >> 50 << 50 | 1 << 49))
}

/// The bytes of a zone, starting with its root.
#[derive(Clone, Copy)]
pub(crate) struct Body<'a> {
    pub(crate) bytes: &'a [u8],
    pub(crate) form: PointerForm,
}

impl<'a> Body<'a> {
    #[inline(always)]
    pub(crate) fn array<const N: usize>(&self, at: usize) -> Option<[u8; N]> {
        self.bytes.get(at..at.wrapping_add(N))?.try_into().ok()
    }

    /// The unsigned number in `size` bytes: 0, 1, 2, 4 or 8.
    #[inline(always)]
    pub(crate) fn number(&self, at: usize, size: usize) -> Option<u64> {
        match size {
            8 => self.array(at).map(u64::from_le_bytes),
            4 => self.array(at).map(u32::from_le_bytes).map(u64::from),
            2 => self.array(at).map(u16::from_le_bytes).map(u64::from),
            1 => self.array(at).map(u8::from_le_bytes).map(u64::from),
            _ => Some(0),
        }
    }

    /// The length of a tail.
    #[inline(always)]
    pub(crate) fn count(&self, at: usize) -> Option<usize> {
        self.number(at, 8)?.try_into().ok()
    }

    #[inline(always)]
    pub(crate) fn word(&self, slot: usize) -> Option<u64> {
        if self.form.bytes == 8 { self.number(slot, 8) } else { self.number(slot, 4) }
    }

    /// The block that `word` at `slot` points at.
    #[inline(always)]
    pub(crate) fn follow(&self, word: u64, slot: usize) -> Option<usize> {
        self.form.follow(word, slot)
    }

    /// The shared object that a `Ref` to `block` means.
    #[inline(always)]
    pub(crate) fn shared_object(&self, block: usize) -> usize {
        block.wrapping_add(self.form.shared_offset as usize)
    }

    /// The number of the shared object at `object`.
    #[inline(always)]
    pub(crate) fn shared_number(&self, object: usize) -> Option<usize> {
        self.number(object.checked_sub(SHARED_HEADER)?, 8).map(shared_number)
    }

    /// The size of the string's block at `block`, without any spare room, and where its text lies.
    #[inline(always)]
    pub(crate) fn text_block(&self, block: usize) -> Option<(usize, Range<usize>)> {
        let (start, len) = text_extent(self.number(block, 8)?);
        let fits = len <= self.bytes.len() - block - start;
        fits.then(|| (block_size(start + len), block + start..block + start + len))
    }

    /// The text of the string whose `word` is at `slot`.
    #[inline(always)]
    pub(crate) fn text(&self, word: u64, slot: usize) -> Option<&'a [u8]> {
        if word & 1 == 0 {
            return self.bytes.get(self.text_block(self.follow(word, slot)?)?.1);
        }
        self.bytes.get(slot + 1..slot + self.form.bytes as usize)?.get(..inline_len(word))
    }

    /// Where the elements of the vector whose `word` is at `slot` start, and how many there are.
    #[inline(always)]
    pub(crate) fn list(&self, word: u64, slot: usize) -> Option<(usize, usize)> {
        if word == 1 {
            return Some((0, 0));
        }
        let block = self.follow(word, slot)?;
        Some((block + LIST_HEADER, Filling::of_list(self.number(block, 8)?).len))
    }
}
