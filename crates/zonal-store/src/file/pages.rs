//! Checks each page of redb's trees as it is read from the file.
//!
//! Redb stores the checksum of every page beside the pointer to it, but looks at them only when it checks a whole
//! file. Otherwise it trusts what it reads: a flipped pointer can lead it to a freed page with an older value, a
//! flipped key hides a zone, and a flipped length makes it panic. The layouts here are those of its `docs/design.md`.
//!
//! Redb reaches a page only through its parent, and the root through the header. So when a page passes, the checksums
//! of its children are noted, and they are at hand when one of those is read. Invariant: the note for a page that
//! some snapshot can reach is right or absent. It is absent for a page that this process wrote.

use hashbrown::HashMap;
use twox_hash::XxHash3_128;

use super::header::{Geometry, Header, PAGE_SIZE};
use crate::checks;

const LEAF: u8 = 1;
const BRANCH: u8 = 2;

/// A leaf with one entry, whose key and value are empty. It stands for a lost page, so that a scan can go on.
const LOST_PAGE: [u8; 12] = [LEAF, 0, 1, 0, 12, 0, 0, 0, 12, 0, 0, 0];

/// The kind of tree that a page is in.
#[derive(Clone, Copy, Default)]
struct Tree {
    /// Whether its values describe tables, each with the root of another tree.
    lists_tables: bool,
    /// Keys or values that all have one width are stored without their offsets.
    key_width: Option<u16>,
    value_width: Option<u16>,
}

/// What a page's parent says of it.
#[derive(Clone, Copy)]
pub(super) struct Note {
    /// The low half.
    checksum: u64,
    tree: Tree,
    parent_is_whole: bool,
}

/// A page's number, and what is said of it.
type Child = (u64, Note);

/// The notes, by the offset of their page.
#[derive(Default)]
pub(super) struct Notes {
    geometry: Geometry,
    by_offset: HashMap<u64, Note>,
}

impl Notes {
    pub(super) fn get(&self, offset: u64) -> Option<Note> {
        self.by_offset.get(&offset).copied()
    }

    pub(super) fn add_roots(&mut self, header: &Header<'_>) {
        self.geometry = header.geometry();
        let tree = Tree { lists_tables: true, ..Tree::default() };
        self.add(header.roots().filter_map(|root| child(root, &root[8..], tree, true)));
    }

    pub(super) fn add(&mut self, children: impl IntoIterator<Item = Child>) {
        let Geometry { reserved_pages, data_pages } = self.geometry;
        for (number, note) in children {
            let (order, region) = (number >> 59, number >> 20 & 0xf_ffff);
            let in_region = (number & 0xf_ffff >> order) << order;
            let page = 1 + region * (reserved_pages + data_pages) + reserved_pages + in_region;
            self.by_offset.insert(page.wrapping_mul(PAGE_SIZE), note);
        }
    }

    /// Forgets the pages that this process is writing over.
    pub(super) fn forget(&mut self, offset: u64, len: usize) {
        for page in (offset..offset + len as u64).step_by(PAGE_SIZE as usize) {
            self.by_offset.remove(&page);
        }
    }
}

fn child(number: &[u8], checksum: &[u8], tree: Tree, parent_is_whole: bool) -> Option<Child> {
    let checksum = u64::from_le_bytes(*checksum.first_chunk()?);
    Some((u64::from_le_bytes(*number.first_chunk()?), Note { checksum, tree, parent_is_whole }))
}

/// A page whose offsets ascend and lie within it.
struct Page<'a> {
    bytes: &'a [u8],
    /// The number of keys.
    count: usize,
    /// Where the first key starts, then where each key ends, then where each value ends.
    offsets: Vec<usize>,
}

impl<'a> Page<'a> {
    fn parse(bytes: &'a [u8], tree: Tree) -> Option<Page<'a>> {
        let count = usize::from(u16::from_le_bytes(*bytes.get(2..)?.first_chunk()?));
        let (mut table, widths) = match bytes[0] {
            LEAF => (4, &[tree.key_width, tree.value_width][..]),
            BRANCH => (8 + 24 * (count + 1), &[tree.key_width][..]),
            _ => return None,
        };
        let mut end = table + 4 * count * widths.iter().filter(|width| width.is_none()).count();
        let mut offsets = Vec::with_capacity(1 + count * widths.len());
        offsets.push(end);
        for width in widths {
            for _ in 0..count {
                end = match width {
                    Some(width) => end.checked_add(usize::from(*width))?,
                    None => u32::from_le_bytes(*bytes.get(table..)?.first_chunk()?) as usize,
                };
                table += if width.is_none() { 4 } else { 0 };
                offsets.push(end);
            }
        }
        (count > 0 && offsets.is_sorted() && end <= bytes.len()).then_some(Page { bytes, count, offsets })
    }

    fn checksum(&self) -> u64 {
        XxHash3_128::oneshot(&self.bytes[..self.offsets[self.offsets.len() - 1]]) as u64
    }

    /// The keys and values of a leaf. A branch has none.
    fn entries(&self) -> impl Iterator<Item = (&'a [u8], &'a [u8])> {
        let pieces = self.offsets.windows(2).map(|ends| &self.bytes[ends[0]..ends[1]]);
        pieces.clone().zip(pieces.skip(self.count))
    }

    fn children(&self, tree: Tree, is_whole: bool) -> Vec<Child> {
        if self.bytes[0] == BRANCH {
            let (checksums, numbers) = self.bytes[8..].split_at(16 * (self.count + 1));
            let pairs = numbers.chunks(8).zip(checksums.chunks(16));
            pairs.filter_map(|(number, checksum)| child(number, checksum, tree, is_whole)).collect()
        } else if tree.lists_tables {
            self.entries().filter_map(|(_, table)| root_of(table, is_whole)).collect()
        } else {
            Vec::new()
        }
    }

    /// Whether an entry fails its own checks. If none does, the page may be an older one in the wrong place.
    fn has_damaged_entry(&self) -> bool {
        self.entries().any(|(key, value)| checks::content(key, value).is_err())
    }
}

/// The root in the description of a table, unless that is empty or a multimap, which the store never reads.
fn root_of(table: &[u8], is_whole: bool) -> Option<Child> {
    const ORDINARY: u8 = 3;
    // Its kind, its length, then three optional fields, each after a byte that says whether it is there.
    let table: &[u8; 52] = table.first_chunk()?;
    let width = |at: usize| (table[at] != 0).then(|| u16::from_le_bytes([table[at + 1], table[at + 2]]));
    let tree = Tree { lists_tables: false, key_width: width(42), value_width: width(47) };
    child(&table[10..], &table[18..], tree, is_whole).filter(|_| table[0] == ORDINARY && table[9] != 0)
}

impl Note {
    /// The page's children, if redb may have the page.
    ///
    /// It may have a damaged leaf whose keys are all whole, since the damaged values then fail their own checks. So
    /// such damage costs one zone and not its neighbours.
    pub(super) fn admit(self, bytes: &[u8]) -> Option<Vec<Child>> {
        let page = Page::parse(bytes, self.tree)?;
        if page.checksum() == self.checksum {
            return Some(page.children(self.tree, true));
        }
        let keys_are_whole = page.entries().all(|(key, value)| checks::key_is_whole(key, value));
        (self.parent_is_whole && keys_are_whole && page.has_damaged_entry()).then(Vec::new)
    }

    /// Like [`admit`](Self::admit) for a page that was refused there, in order to reach as many records as possible.
    /// What lies below a damaged branch must match exactly, so a flipped pointer still leads to nothing old.
    pub(super) fn salvage(self, bytes: &mut [u8], file_len: u64) -> Option<Vec<Child>> {
        let children = Page::parse(bytes, self.tree)
            .filter(|page| self.parent_is_whole && (bytes[0] == BRANCH || page.has_damaged_entry()))
            .map(|page| page.children(self.tree, false))
            // Redb would ask for the memory before it found that the page is not there.
            .filter(|children| children.iter().all(|(number, _)| PAGE_SIZE << (number >> 59) <= file_len));
        if children.is_some() || self.tree.lists_tables {
            return children;
        }
        bytes.get_mut(..LOST_PAGE.len())?.copy_from_slice(&LOST_PAGE);
        Some(Vec::new())
    }
}
