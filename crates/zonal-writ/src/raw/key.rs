//! Finds a key among stored ones, which is most of the time of a lookup.
//!
//! The key that is sought is encoded once, as the core would store it. Turning down a stored key then takes one
//! comparison of words: of the word itself if the key is short enough to be inline, and otherwise of the first word
//! of its block, which holds its length and its first 6 bytes. `docs/internals/format.md` specifies both forms.

use std::ptr;

use zonal::raw::{little_endian, pointer};
use zonal::{Digest, Key, Mix, Query, String};

use super::nodes::KeyIndex;
use super::value::{at, slice_at};

#[inline]
fn word_of(key: &String) -> u64 {
    // SAFETY: a string is one initialized word.
    unsafe { ptr::from_ref(key).cast::<u64>().read() }
}

/// A key that is being looked for. `INLINE` says whether it is short enough to be stored in a word.
struct Sought<'a, const INLINE: bool> {
    text: &'a str,
    /// The word that it is stored as, or that its block starts with if that is a short one.
    word: u64,
}

/// The bytes of text in the first word of a short block, after its size and its spare bytes.
const IN_FIRST_WORD: usize = 6;
const LONGEST_SHORT: usize = 127 * 8 - 2;

impl Sought<'_, true> {
    #[inline(always)]
    fn inline(text: &str) -> Option<Sought<'_, true>> {
        let word = || little_endian(text.as_bytes()) << 8 | (text.len() as u64) << 1 | 1;
        (text.len() < 8).then(|| Sought { text, word: word() })
    }
}

impl Sought<'_, false> {
    #[inline(always)]
    fn in_short_block(text: &str) -> Option<Sought<'_, false>> {
        let start = text.as_bytes().first_chunk().filter(|_| text.len() <= LONGEST_SHORT)?;
        let (len, words) = (text.len() as u64, (text.len() as u64 + 2).div_ceil(8));
        Some(Sought { text, word: u64::from_le_bytes(*start) << 16 | (8 * words - len) << 8 | words })
    }
}

impl<const INLINE: bool> Key for Sought<'_, INLINE> {
    #[inline(always)]
    fn feed<'a, M: Mix>(&'a self, digest: &mut Digest<'a, M>) {
        // SAFETY: `inline` takes only text below 8 bytes, and `in_short_block` only longer text. Saying so spares the
        // hash the cases that cannot occur.
        unsafe { std::hint::assert_unchecked((self.text.len() < 8) == INLINE) };
        self.text.feed(digest);
    }
}

impl<const INLINE: bool> Query<String> for Sought<'_, INLINE> {
    #[inline(always)]
    fn matches(&self, key: &String) -> bool {
        let word = word_of(key);
        if INLINE {
            return word == self.word;
        }
        let (block, text) = (ptr::from_ref(key).addr().wrapping_add(word as usize), self.text.as_ptr());
        // SAFETY: an even word is the distance to a block of at least a word. If that agrees, the block's text is as
        // long as this one, which has 8 bytes or more.
        unsafe {
            if word & 1 != 0 || *at::<u64>(block) != self.word {
                return false;
            }
            let stored = pointer(block + 8 - IN_FIRST_WORD);
            let agree = |offset: usize| {
                stored.add(offset).cast::<u64>().read_unaligned()
                    == text.add(offset).cast::<u64>().read_unaligned()
            };
            let mut offset = self.text.len() - 8;
            while agree(offset) {
                if offset <= IN_FIRST_WORD {
                    return true;
                }
                offset = offset.saturating_sub(8);
            }
            false
        }
    }
}

/// The keys of an index, in order.
#[inline]
pub(super) fn listed(index: &KeyIndex) -> &[String] {
    let address = |key: Option<&String>| key.map_or(8, |key| ptr::from_ref(key).addr());
    let (first, last) = (address(index.keys().next()), address(index.keys().next_back()));
    assert!(last.wrapping_sub(first) == index.len().saturating_sub(1) * size_of::<String>());
    // SAFETY: the entries of an index are one vector, and with no values they are just the keys, as was checked.
    unsafe { slice_at(first, index.len()) }
}

#[inline(always)]
pub(super) fn listed_position(keys: &[String], key: &str) -> Option<usize> {
    #[cold]
    fn of_any_length(keys: &[String], key: &str) -> Option<usize> {
        keys.iter().position(|stored| stored == key)
    }
    if let Some(key) = Sought::inline(key) {
        keys.iter().position(|stored| key.matches(stored))
    } else if let Some(key) = Sought::in_short_block(key) {
        keys.iter().position(|stored| key.matches(stored))
    } else {
        of_any_length(keys, key)
    }
}

/// Each length of key has a function of its own, which then needs few registers.
#[inline(always)]
pub(super) fn indexed_position(index: &KeyIndex, key: &str) -> Option<usize> {
    #[inline(never)]
    fn of_inline(index: &KeyIndex, key: &str) -> Option<usize> {
        Some(index.get_full(&Sought::inline(key)?)?.0)
    }
    #[inline(never)]
    fn of_longer(index: &KeyIndex, key: &str) -> Option<usize> {
        Sought::in_short_block(key)
            .map_or_else(|| of_any_length(index, key), |key| Some(index.get_full(&key)?.0))
    }
    #[cold]
    #[inline(never)]
    fn of_any_length(index: &KeyIndex, key: &str) -> Option<usize> {
        Some(index.get_full(key)?.0)
    }
    if key.len() < 8 { of_inline(index, key) } else { of_longer(index, key) }
}
