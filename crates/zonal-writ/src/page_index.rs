//! The index of a paged map, which leads from the hash of a key to the pages that may hold it.
//!
//! It is an open-addressed table of about 20 bits a slot. A slot is 0 if it is empty. Otherwise its low bits are
//! those of the hash, and above them is the page's number plus one. A removed key leaves a 1. Any bytes are safe to
//! search as an index.

const CHECK_BITS: u32 = 5;

/// Each slot is read as 8 bytes, so this many follow the last.
const PADDING: usize = 8;

/// No key lies farther from its first slot. By chance alone, none would among a billion.
const MOST_PROBES: u64 = 2048;

/// A change to an index: an offset, and the bytes to write there.
pub(crate) type Patch = (usize, [u8; 8]);

#[inline]
pub(crate) fn hash(key: &str) -> u64 {
    rapidhash::v3::rapidhash_v3(key.as_bytes())
}

fn check_bits(hash: u64) -> u64 {
    hash & ((1 << CHECK_BITS) - 1)
}

fn slot_for(hash: u64, page: usize) -> u64 {
    (page as u64 + 1) << CHECK_BITS | check_bits(hash)
}

fn slot_bits(pages: usize) -> u64 {
    u64::from(CHECK_BITS + usize::BITS - pages.leading_zeros())
}

/// The bytes of an empty index, which `keys` fill to five sixths.
pub(crate) fn empty_index(keys: usize, pages: usize) -> Vec<u8> {
    let bits = (keys + keys / 5 + 1) as u64 * slot_bits(pages);
    vec![0; bits.div_ceil(8) as usize + PADDING]
}

/// How an index is cut into slots. Its calls are given a function that reads the 8 bytes at an offset of the index.
#[derive(Clone, Copy)]
pub(crate) struct Slots {
    bits: u64,
    count: u64,
}

impl Slots {
    /// For an index of `size` bytes.
    pub(crate) fn of(size: usize, pages: usize) -> Slots {
        let bits = slot_bits(pages);
        Slots { count: 8 * size.saturating_sub(PADDING) as u64 / bits, bits }
    }

    /// The offset of the 8 bytes around a slot, and the slot's first bit in them.
    fn place(self, slot: u64) -> (usize, u64) {
        ((slot * self.bits / 8) as usize, slot * self.bits % 8)
    }

    /// The slots that a search for `hash` may try, with what they hold.
    fn probes(self, hash: u64, window: impl Fn(usize) -> u64) -> impl Iterator<Item = (u64, u64)> {
        let first = ((u128::from(hash) * u128::from(self.count)) >> 64) as u64;
        (first..first + self.count.min(MOST_PROBES)).map(move |slot| {
            let slot = if slot < self.count { slot } else { slot - self.count };
            let (offset, shift) = self.place(slot);
            (slot, window(offset) >> shift & ((1 << self.bits) - 1))
        })
    }

    /// The numbers of the pages that may hold a key with this hash. Some may be out of range.
    pub(crate) fn candidates(self, hash: u64, window: impl Fn(usize) -> u64) -> impl Iterator<Item = usize> {
        let held = self.probes(hash, window).map(|(_, held)| held).take_while(|&held| held != 0);
        held.filter(move |held| check_bits(*held) == check_bits(hash))
            .map(|held| ((held >> CHECK_BITS) as usize).wrapping_sub(1))
    }
}

/// An index that is in memory.
#[derive(Clone, Copy)]
pub(crate) struct Index<'a> {
    bytes: &'a [u8],
    slots: Slots,
}

impl<'a> Index<'a> {
    pub(crate) fn over(bytes: &'a [u8], pages: usize) -> Index<'a> {
        Index { slots: Slots::of(bytes.len(), pages), bytes }
    }

    fn window(self, offset: usize) -> u64 {
        self.bytes[offset..].first_chunk().map_or(0, |bytes| u64::from_le_bytes(*bytes))
    }

    /// As for [`Slots::candidates`].
    pub(crate) fn candidates(self, hash: u64) -> impl Iterator<Item = usize> {
        self.slots.candidates(hash, move |offset| self.window(offset))
    }

    /// Changes the first slot under `hash` that holds `old`, if there is one.
    fn replacing(self, hash: u64, old: u64, new: u64) -> Option<Patch> {
        let (slot, _) =
            self.slots.probes(hash, |offset| self.window(offset)).find(|&(_, held)| held == old)?;
        let (offset, shift) = self.slots.place(slot);
        Some((offset, (self.window(offset) ^ (old ^ new) << shift).to_le_bytes()))
    }

    /// `None` if too many keys collide.
    pub(crate) fn inserting(self, hash: u64, page: usize) -> Option<Patch> {
        self.replacing(hash, 0, slot_for(hash, page))
    }

    /// Leaves no bit of the hash behind.
    pub(crate) fn removing(self, hash: u64, page: usize) -> Option<Patch> {
        self.replacing(hash, slot_for(hash, page), 1)
    }
}
