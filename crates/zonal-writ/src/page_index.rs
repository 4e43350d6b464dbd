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

#[derive(Clone, Copy)]
pub(crate) struct Index<'a> {
    bytes: &'a [u8],
    bits: u64,
    slots: u64,
}

impl<'a> Index<'a> {
    pub(crate) fn over(bytes: &'a [u8], pages: usize) -> Index<'a> {
        let bits = slot_bits(pages);
        Index { slots: 8 * bytes.len().saturating_sub(PADDING) as u64 / bits, bytes, bits }
    }

    /// The offset of the 8 bytes around a slot, what they hold, and the slot's first bit in that.
    fn window(self, slot: u64) -> (usize, u64, u64) {
        let (offset, shift) = ((slot * self.bits / 8) as usize, slot * self.bits % 8);
        (offset, self.bytes[offset..].first_chunk().map_or(0, |bytes| u64::from_le_bytes(*bytes)), shift)
    }

    /// The slots that a search for `hash` may try, with what they hold.
    fn probes(self, hash: u64) -> impl Iterator<Item = (u64, u64)> {
        let first = ((u128::from(hash) * u128::from(self.slots)) >> 64) as u64;
        (first..first + self.slots.min(MOST_PROBES)).map(move |slot| {
            let slot = if slot < self.slots { slot } else { slot - self.slots };
            let (_, window, shift) = self.window(slot);
            (slot, window >> shift & ((1 << self.bits) - 1))
        })
    }

    /// The numbers of the pages that may hold a key with this hash. Some may be out of range.
    pub(crate) fn candidates(self, hash: u64) -> impl Iterator<Item = usize> {
        let held = self.probes(hash).map(|(_, held)| held).take_while(|&held| held != 0);
        held.filter(move |held| check_bits(*held) == check_bits(hash))
            .map(|held| ((held >> CHECK_BITS) as usize).wrapping_sub(1))
    }

    /// Changes the first slot under `hash` that holds `old`, if there is one.
    fn replacing(self, hash: u64, old: u64, new: u64) -> Option<Patch> {
        let (slot, _) = self.probes(hash).find(|&(_, held)| held == old)?;
        let (offset, window, shift) = self.window(slot);
        Some((offset, (window ^ (old ^ new) << shift).to_le_bytes()))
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
