//! A map is a run of values, and keys that are stored apart from them in one of a few layouts. The value at each
//! position belongs to the key at that position.

use std::marker::PhantomData;
use std::ptr;

use zonal::{Ref, String};

use super::dense;
use super::key::{indexed_position, listed, listed_position};
use super::nodes::{Dictionary, KeyIndex, Table};
use super::run::Run;
use super::stored::Stored;
use super::value::{Value, Writ, at, slice_at};
use super::word::{DICTIONARY, LAST_RECORD, RECORD, TABLE};

/// Up to this many keys, trying each is faster than the chain of loads through the index.
const MOST_SCANNED: usize = 24;

/// A map of a document: string keys, in the order of insertion.
///
/// ```
/// let doc = zonal_writ::writ!({ b: 1, a: 2 });
/// assert_eq!(doc.as_map().unwrap().keys().collect::<Vec<_>>(), ["b", "a"]);
/// ```
#[derive(Clone, Copy)]
pub struct Map<'a> {
    /// The address and the number of its values: slots if it is dense, none if it is paged, and otherwise words.
    first: usize,
    len: usize,
    /// What `layout` says lies here for all of `'a`. An enum of references would make slower code for every `Kind`.
    keys: usize,
    layout: Layout,
    borrow: PhantomData<&'a Writ>,
}

/// What lies at the address of a map's keys.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Layout {
    /// A string for each value.
    Listed,
    /// A [`KeyIndex`].
    Indexed,
    /// A dense block's list, with a key for each value.
    Dense,
    /// The word of the whole map.
    Paged,
}

impl<'a> Map<'a> {
    pub(super) const EMPTY: Map<'a> =
        Map { first: 8, len: 0, keys: 8, layout: Layout::Listed, borrow: PhantomData };

    #[inline]
    fn with_words(values: &'a [Writ]) -> Map<'a> {
        Map { first: values.as_ptr().addr(), len: values.len(), ..Map::EMPTY }
    }

    #[inline(always)]
    pub(super) fn of_record(stored: Stored<'a>) -> Option<Map<'a>> {
        (RECORD..=LAST_RECORD).contains(&stored.form()).then(|| {
            // SAFETY: a record of any size starts with the `Ref` to its keys, of which there is at least one.
            let keys = Ref::addr(unsafe { at::<Ref<[String; 1]>>(stored.target()) });
            Map { keys, ..Map::with_words(stored.words()) }
        })
    }

    #[inline(always)]
    pub(super) fn of_indexed(stored: Stored<'a>) -> Option<Map<'a>> {
        // SAFETY: the form says what the block is.
        let (keys, values): (&KeyIndex, &[Writ]) = unsafe {
            match stored.form() {
                TABLE => (&at::<Table>(stored.target()).keys, stored.words()),
                DICTIONARY => (&at::<Dictionary>(stored.target()).keys, stored.words()),
                _ => return None,
            }
        };
        Some(Map { keys: ptr::from_ref(keys).addr(), layout: Layout::Indexed, ..Map::with_words(values) })
    }

    /// # Safety
    ///
    /// These are the addresses of a map's slots and of its list of keys, in a block that is sound during `'a`.
    #[inline]
    pub(super) unsafe fn dense(first: usize, keys: usize) -> Map<'a> {
        // SAFETY: the caller knows of a list of keys there.
        Map { first, len: unsafe { dense::keys_at(keys) }.len(), keys, layout: Layout::Dense, ..Map::EMPTY }
    }

    #[inline]
    pub(super) fn of_pages(word: &'a Writ) -> Map<'a> {
        Map { keys: ptr::from_ref(word).addr(), layout: Layout::Paged, ..Map::EMPTY }
    }

    /// The map's word, if it is paged.
    #[inline]
    pub(super) fn paged(self) -> Option<&'a Writ> {
        // SAFETY: in that layout `keys` is the address of the word.
        (self.layout == Layout::Paged).then(|| unsafe { at(self.keys) })
    }

    /// Its values, unless it is paged.
    #[inline]
    pub(crate) fn value_run(self) -> Run<'a> {
        // SAFETY: `len` values lie at `first`, which are slots in the dense layout and words in the others.
        unsafe {
            match self.layout {
                Layout::Dense => Run::of_slots(self.first, self.len),
                _ => Run::of_words(slice_at(self.first, self.len)),
            }
        }
    }

    /// Its entries, unless it is paged.
    #[inline(always)]
    pub(crate) fn entry_run(self) -> EntryRun<'a> {
        let entries = EntryRun { values: self.value_run(), keys: self.keys, skipped: 0 };
        if self.layout != Layout::Indexed {
            return entries;
        }
        // SAFETY: in this layout a `KeyIndex` lies at `keys`.
        let keys = listed(unsafe { at(self.keys) });
        // Only a hook compares the numbers of keys and values, and that is too late to rely on.
        EntryRun { keys: keys.as_ptr().addr(), ..entries.truncated(keys.len()) }
    }

    /// The position of `key` and its value, unless the map is paged.
    #[inline(always)]
    pub(crate) fn find_in_run(self, key: &str) -> Option<(usize, &'a Value)> {
        // SAFETY: each arm reads at `keys` what its layout says lies there.
        let position = unsafe {
            match self.layout {
                Layout::Listed => listed_position(slice_at(self.keys, self.len), key)?,
                Layout::Indexed if self.len <= MOST_SCANNED => listed_position(listed(at(self.keys)), key)?,
                Layout::Indexed => indexed_position(at(self.keys), key)?,
                Layout::Dense => dense::keys_at(self.keys).position(|stored| stored == key)?,
                Layout::Paged => return None,
            }
        };
        Some((position, self.value_run().get(position)?))
    }
}

impl Value {
    /// The map, if its own word is that of a record.
    #[inline(always)]
    pub(crate) fn as_record(&self) -> Option<Map<'_>> {
        Map::of_record(self.stored()?)
    }

    /// The map, if its own word is that of a table or a dictionary.
    #[inline(always)]
    pub(crate) fn as_indexed_map(&self) -> Option<Map<'_>> {
        Map::of_indexed(self.stored()?)
    }
}

/// Entries that lie side by side.
#[derive(Clone, Copy)]
pub(crate) struct EntryRun<'a> {
    values: Run<'a>,
    /// The address of a dense list of keys if the values are slots, and otherwise of strings. After the first
    /// `skipped` keys there is one for each value.
    keys: usize,
    skipped: usize,
}

impl<'a> EntryRun<'a> {
    pub(crate) const EMPTY: EntryRun<'a> = EntryRun { values: Run::EMPTY, keys: 8, skipped: 0 };

    #[inline]
    pub(crate) fn len(self) -> usize {
        self.values.len()
    }

    #[inline(always)]
    pub(crate) fn first(self) -> Option<(&'a str, &'a Value)> {
        let value = self.values.get(0)?;
        // SAFETY: there is a value, and so a key after the skipped ones, in the form that goes with the values.
        let key = unsafe {
            if self.values.is_dense() {
                dense::key_at(self.keys, self.skipped)
            } else {
                at::<String>(self.keys + self.skipped * size_of::<String>()).as_str()
            }
        };
        Some((key, value))
    }

    #[inline(always)]
    pub(crate) fn fold<B>(mut self, mut all: B, mut add: impl FnMut(B, (&'a str, &'a Value)) -> B) -> B {
        while let Some(entry) = self.first() {
            (self, all) = (self.without_first(1), add(all, entry));
        }
        all
    }

    #[inline]
    pub(crate) fn without_first(self, count: usize) -> EntryRun<'a> {
        let skipped = self.skipped + count.min(self.len());
        EntryRun { values: self.values.without_first(count), skipped, ..self }
    }

    #[inline]
    pub(crate) fn truncated(self, len: usize) -> EntryRun<'a> {
        EntryRun { values: self.values.truncated(len), ..self }
    }
}
