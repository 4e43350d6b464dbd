//! Counts the bytes of each kind of node.

use hashbrown::HashSet;
use zonal::raw::{LIST_HEADER, SHARED_HEADER, block_size};

use super::kind::Kind;
use super::nodes::{Dictionary, Table};
use super::value::Value;
use super::word::*;
use crate::depth::deeper;

/// How many nodes of one kind there are, and their bytes in an image.
///
/// [`Value::usage`] has an example.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    /// The number of nodes.
    pub count: usize,
    /// Their bytes.
    pub bytes: usize,
}

/// How many bytes a value and its contents take, by kind. A value that fits in 8 bytes counts with the array or map
/// that holds it. Lists of keys are left out, since maps elsewhere may share them.
///
/// ```
/// let usage = zonal_writ::writ!({ name: "more than a word", at: [[1, 2], [3, 4]] }).usage();
/// assert_eq!((usage.maps.bytes, usage.strings.bytes, usage.packed.bytes), (24, 24, 16));
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Usage {
    /// Maps, without their keys.
    pub maps: Tally,
    /// Arrays that are not packed, and lists of pages.
    pub arrays: Tally,
    /// Packed arrays and matrices, and the indexes of pages.
    pub packed: Tally,
    /// Dense blocks, with all that they hold. Only images of format version 1 have them.
    pub dense: Tally,
    /// Strings of more than 7 bytes.
    pub strings: Tally,
    /// Bytes.
    pub bytes: Tally,
    /// Decimals, and other numbers that do not fit in a word.
    pub numbers: Tally,
    /// Shared nodes, without what they hold.
    pub shared: Tally,
}

impl Tally {
    fn add(&mut self, bytes: usize) {
        self.count += 1;
        self.bytes += block_size(bytes);
    }
}

impl Usage {
    fn add(&mut self, value: &Value, met: &mut HashSet<usize>, depth: usize) {
        let Some(mut stored) = value.stored() else { return };
        if let Some(id) = value.shared_id() {
            if !met.insert(id) {
                return;
            }
            self.shared.add(SHARED_HEADER + size_of_val(stored.words()));
            stored = stored.resolved();
        }
        let words = size_of_val(stored.words());
        let up_to_end_of = |text: &str| text.as_ptr().addr() + text.len() - stored.target();
        match (stored.form(), value.kind()) {
            (TEXT, Kind::Str(text)) => self.strings.add(up_to_end_of(text)),
            (DECIMAL, Kind::Decimal(digits)) => self.numbers.add(up_to_end_of(digits)),
            (BYTES, Kind::Bytes(bytes)) => self.bytes.add(LIST_HEADER + bytes.len()),
            (BYTES, _) => self.dense.add(LIST_HEADER + stored.dense().map_or(0, <[u8]>::len)),
            (INT | UINT | FLOAT, _) => self.numbers.add(size_of::<u64>()),
            (ARRAY, _) => self.arrays.add(LIST_HEADER + words),
            (TABLE, _) => self.maps.add(size_of::<Table>() + LIST_HEADER + words),
            (DICTIONARY, _) => self.maps.add(size_of::<Dictionary>() + LIST_HEADER + words),
            (RECORD..=LAST_RECORD, _) => self.maps.add(size_of::<u64>() + words),
            (PACKED..=LAST_PACKED, Kind::Array(array)) => {
                self.packed.add(LIST_HEADER + array.run.packed().map_or(0, |(_, bytes)| bytes.len()));
            }
            _ => {}
        }
        deeper(depth, |depth| stored.words().iter().for_each(|part| self.add(part, met, depth)));
    }
}

impl Value {
    /// Where its bytes go.
    ///
    /// ```
    /// use zonal_writ::writ;
    ///
    /// let usage = writ!([{ id: 1 }, { id: 2 }]).usage();
    /// assert_eq!((usage.arrays.count, usage.maps.count), (1, 2));
    /// ```
    pub fn usage(&self) -> Usage {
        let mut usage = Usage::default();
        usage.add(self, &mut HashSet::new(), 0);
        usage
    }
}
