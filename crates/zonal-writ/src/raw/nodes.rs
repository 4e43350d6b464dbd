//! The blocks that a word can point at, apart from strings, numbers and lists.

use zonal::raw::SHARED_HEADER;
use zonal::{HashMap, Ref, String, Vec, zoned};

use super::stored::Stored;
use super::value::{Writ, at, list_at, slice_at};
use super::word::{ARRAY, DICTIONARY, LAST_RECORD, RECORD, SHARED, TABLE};

/// The keys of a large map, in order.
pub(super) type KeyIndex = HashMap<String, ()>;

/// A small map. Its keys are shared with other maps, so they never change.
#[zoned]
pub struct Record<const N: usize> {
    pub keys: Ref<[String; N]>,
    pub values: [Writ; N],
}

/// A large map whose keys are shared with other maps, so they never change.
#[zoned(invariant = Self::check)]
pub struct Table {
    pub keys: Ref<KeyIndex>,
    pub values: Vec<Writ>,
}

/// A large map that owns its keys.
#[zoned(invariant = Self::check)]
pub struct Dictionary {
    pub keys: KeyIndex,
    pub values: Vec<Writ>,
}

/// A value that several words may point at.
#[zoned(invariant = Self::check)]
pub struct Node {
    pub value: Writ,
}

fn paired(keys: &KeyIndex, values: &[Writ]) -> Result<(), &'static str> {
    if keys.len() == values.len() { Ok(()) } else { Err("its keys and values differ in number") }
}

impl Table {
    fn check(&self) -> Result<(), &'static str> {
        paired(&self.keys, &self.values)
    }
}

impl Dictionary {
    fn check(&self) -> Result<(), &'static str> {
        paired(&self.keys, &self.values)
    }
}

impl Node {
    fn check(&self) -> Result<(), &'static str> {
        if self.value.shared_id().is_none() { Ok(()) } else { Err("it holds only another node") }
    }
}

impl<'a> Stored<'a> {
    /// The words that it owns or shares directly: the elements of an array, the values of a map, the list of a
    /// paged one, or the one value of a shared node. Other forms have none.
    #[inline(always)]
    pub(super) fn words(self) -> &'a [Writ] {
        let block = self.target();
        // SAFETY: the form says what the block is. A record is one `Ref`, then as many values as its form counts.
        unsafe {
            match self.form() {
                SHARED => slice_at(block + SHARED_HEADER, 1),
                ARRAY => list_at(block),
                TABLE => &at::<Table>(block).values,
                DICTIONARY => &at::<Dictionary>(block).values,
                form @ RECORD..=LAST_RECORD => {
                    slice_at(block + size_of::<u64>(), usize::from(form - RECORD) + 1)
                }
                _ => &[],
            }
        }
    }
}
