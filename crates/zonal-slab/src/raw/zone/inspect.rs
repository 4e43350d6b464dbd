//! Finds what a collection would keep. It marks into a bitmap of its own, and so changes nothing.

use zonal::raw::{try_collect, try_push};
use zonal::{PlaceError, Root, Zone, Zoned};

use super::collect::UNLIMITED;
use super::mark::{Marker, Observer};
use super::marks::Marks;
use super::{PAGE, Slab, SlabHeap};

/// The blocks that a zone's root and its `Rooted` objects reach.
pub(crate) struct Reachable {
    pub(super) marks: Marks,
    /// An entry for each page of the heap.
    pub(crate) pages: Vec<PageTally>,
    /// The offsets of each weak reference in them whose object is not among them, and of that object.
    pub(crate) only_weakly: Vec<(usize, usize)>,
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
        let only_weakly = unsafe {
            marker.object::<T>(root);
            let roots = self.roots.objects_below(self.roots.len());
            roots.for_each(|(object, visits)| (visits.inspect)(&mut marker, object));
            marker.follow_pointers(&mut { UNLIMITED });
            let mut found = Ok(Vec::new());
            marker.each_doomed_weak_reference(|slot, object| {
                let pair = (marker.offset_of(slot), marker.offset_of(object));
                if let Err(error) = found.as_mut().map_or(Ok(()), |pairs| try_push(pairs, pair)) {
                    found = Err(error);
                }
            });
            found?
        };
        if marker.has_failed() {
            return Err(PlaceError::OutOfMemory);
        }
        Ok(Reachable { marks: marker.marks, pages: marker.observer, only_weakly })
    }
}
