//! Finds what a collection would keep. It marks into a bitmap of its own, and so changes nothing.

use zonal::raw::try_collect;
use zonal::{PlaceError, Root, Zone, Zoned};

use super::mark::{Marker, Observer};
use super::marks::Marks;
use super::{PAGE, Slab, SlabHeap};

/// The blocks that a zone's root and its `Rooted` objects reach.
pub(crate) struct Reachable {
    pub(super) marks: Marks,
    /// An entry for each page of the heap.
    pub(crate) pages: Vec<PageTally>,
}

impl Reachable {
    /// Whether one of them starts this many bytes into the heap.
    pub(crate) fn has_block_at(&self, offset: usize) -> bool {
        self.marks.get(offset)
    }
}

/// The reachable blocks that start in one page.
#[derive(Clone, Copy, Default)]
pub(crate) struct PageTally {
    pub(crate) blocks: usize,
    /// The bytes that they need, all together and the largest alone.
    pub(crate) bytes: usize,
    pub(crate) largest: usize,
}

impl Observer for Vec<PageTally> {
    fn block(&mut self, offset: usize, size: impl FnOnce() -> usize) {
        let (tally, size) = (&mut self[offset / PAGE], size());
        tally.blocks += 1;
        tally.bytes += size;
        tally.largest = tally.largest.max(size);
    }
}

pub(crate) fn inspect<T: Root<Discipline = Slab>>(zone: &Zone<T>) -> Result<Reachable, PlaceError> {
    // SAFETY: a zone's root block holds its `T`, and no edit is open while the zone is borrowed.
    unsafe { zone.context().inspect::<T>(zone.root_block().as_ptr()) }
}

impl SlabHeap {
    /// # Safety
    ///
    /// `root` is a block of this heap that holds a valid `T`, and no edit is open.
    pub(super) unsafe fn inspect<T: Zoned<Slab>>(&self, root: *mut u8) -> Result<Reachable, PlaceError> {
        let mut marks = Marks::default();
        if !marks.cover(self.pages.top()) {
            return Err(PlaceError::OutOfMemory);
        }
        let tallies = try_collect(std::iter::repeat_n(PageTally::default(), self.pages.top()))?;
        let mut marker = Marker::new(self.pages.base(), marks, tallies);
        // SAFETY: `root` holds a `T` of this heap, an entry of the root table holds an object of the type that its
        // `visits` are for, and with no edit open none of them changes.
        unsafe {
            marker.object::<T>(root);
            self.roots.objects().for_each(|(object, visits)| (visits.inspect)(&mut marker, object));
        }
        marker.finish()?;
        Ok(Reachable { marks: marker.marks, pages: marker.observer })
    }
}
