//! The header of redb's file, version 3, and the two things that the store keeps in its padding.
//!
//! The header has two slots, for the last commit and the one before, and one bit says which is which. Redb has no
//! checksum for that bit, so one flip would undo a commit in silence. The store writes a *seal*, a hash of the flags
//! and of the file's geometry, into the same sector with the same write. Redb ignores the padding, and writes zeros
//! there, so a seal of zero stands for none.

use std::ops::Range;

pub(super) const SIZE: usize = 320;
pub(super) const PAGE_SIZE: u64 = 4096;

const FLAGS: usize = 9;
const SECOND_SLOT_IS_LAST: u8 = 1;
const NOT_CLOSED: u8 = 2;
const TWO_PHASE: u8 = 4;
/// The last commit is not durable yet, so readers use the one before.
const NOT_SYNCED: u8 = 8;

/// The flags and the geometry. The counts of pages that follow are checked against the file's length.
const SEALED: Range<usize> = FLAGS..24;
const SEAL: Range<usize> = 56..60;

/// This byte is set, for good, before a compaction tries to put another file in this one's place.
pub(super) const MAY_BE_REPLACED: usize = 60;

/// Where the pages lie. The file is one page for the header, then regions.
#[derive(Clone, Copy, Default)]
pub(super) struct Geometry {
    /// The pages at the start of a region that hold no data.
    pub(super) reserved_pages: u64,
    pub(super) data_pages: u64,
}

pub(super) struct Header<'a>(pub(super) &'a mut [u8; SIZE]);

impl Header<'_> {
    fn number(&self, at: usize) -> u64 {
        u32::from_le_bytes(self.0[at..].as_chunks().0[0]).into()
    }

    fn right_seal(&self) -> [u8; 4] {
        (rapidhash::v3::rapidhash_v3(&self.0[SEALED]) as u32 | 0x8080_8080).to_le_bytes()
    }

    pub(super) fn seal(&mut self) {
        let seal = self.right_seal();
        self.0[SEAL].copy_from_slice(&seal);
    }

    pub(super) fn is_whole(&self) -> bool {
        self.0[SEAL] == self.right_seal() || self.0[SEAL] == [0; 4]
    }

    /// Puts back the flags that the seal was made of, if any fit, and hides the need for recovery.
    pub(super) fn mend(&mut self) {
        let found = self.0[FLAGS];
        let sealed = (0..16).find(|&flags| {
            self.0[FLAGS] = flags;
            self.0[SEAL] == self.right_seal()
        });
        self.0[FLAGS] = sealed.unwrap_or(found) & !NOT_CLOSED;
    }

    pub(super) fn geometry(&self) -> Geometry {
        Geometry { reserved_pages: self.number(16), data_pages: self.number(20) }
    }

    /// The length that the file has at least, since redb grows it before it counts pages and shrinks it after. Redb
    /// allows for torn counts in a file that was not closed. A sealed header already relies on a sector being whole.
    pub(super) fn least_len(&self) -> u64 {
        if self.0[FLAGS] & NOT_CLOSED != 0 && self.0[SEAL] == [0; 4] {
            return 0;
        }
        let Geometry { reserved_pages, data_pages } = self.geometry();
        let full_regions = self.number(24).saturating_mul(reserved_pages + data_pages);
        full_regions.saturating_add(1 + self.number(28)).saturating_mul(PAGE_SIZE)
    }

    /// The page numbers and checksums of the roots that redb may read next.
    ///
    /// There are none after a commit in one phase, as format 1 made them: its pages may be torn, and redb's recovery
    /// must see them to find that out.
    pub(super) fn roots(&self) -> impl Iterator<Item = &[u8]> {
        let flags = self.0[FLAGS];
        let last = usize::from(flags & SECOND_SLOT_IS_LAST);
        let count = if flags & TWO_PHASE == 0 { 0 } else { 1 + usize::from(flags & NOT_SYNCED != 0) };
        let slots = [last, 1 - last].into_iter().take(count).map(|slot| &self.0[64 + 128 * slot..]);
        // A slot has a root for the tables and one for redb's own, each with a byte that says whether it is there.
        slots.flat_map(|slot| {
            (0..2).filter(|tree| slot[1 + tree] != 0).map(|tree| &slot[8 + 32 * tree..][..24])
        })
    }
}
