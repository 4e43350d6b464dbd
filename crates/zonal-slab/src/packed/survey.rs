//! The packed heap's census.

use super::layout::{ALLOCATED, PAIR_CLASS};
use super::{Geometry, Heap, Subtype, Tag, Value};
use crate::census::{Census, Occupancy, Survey};

impl<G: Geometry> Heap<G> {
    /// Where the heap's space goes now. A heap that grows counts the pages that it has grown to.
    ///
    /// ```
    /// use zonal_slab::packed::{Config, Heap, Narrow};
    ///
    /// let mut heap = Heap::<Narrow>::new(Config::default())?;
    /// heap.string(b"abcd", ())?;
    /// assert!(heap.census().used.live >= 4);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn census(&self) -> Census {
        let pages = self.backed_pages();
        // Each page has a byte in the table and a bit in the bitmap.
        let spare_pages = G::PAGES - self.memory().len() / G::PAGE;
        let survey = Survey {
            page_size: G::PAGE,
            kinds: &self.pool().kinds[pages.clone()],
            stack_pages: self.stack_bytes() / G::PAGE,
            classes: &self.classes,
            names: &["pairs", "bindings"],
            bookkeeping_bytes: G::BOOKKEEPING - spare_pages - spare_pages / 8,
            collections: self.collections,
        };
        survey.count(|index| {
            let (page, mut found) = (pages.start + index, Occupancy::default());
            let kind = self.kind(page);
            for slot in self.slots(page, kind).filter(|&slot| self.is_allocated(slot, kind)) {
                found.objects += 1;
                found.bytes += self.object_size(slot, kind);
            }
            found
        })
    }

    /// The census with the most live bytes of those taken after each collection, under
    /// [`Config::track_peak`](super::Config::track_peak). `None` before the first.
    ///
    /// ```
    /// use zonal_slab::packed::{Config, Heap, Narrow};
    ///
    /// let mut heap = Heap::<Narrow>::new(Config { track_peak: true, ..Config::default() })?;
    /// let text = heap.string(&[0; 1000], ())?;
    /// heap.collect([text]);
    /// heap.collect(());
    /// assert!(heap.peak().unwrap().used.live >= 1000 && heap.census().used.live == 0);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn peak(&self) -> Option<&Census> {
        self.peak.as_ref()
    }

    pub(super) fn note_peak(&mut self) {
        let most = self.peak.as_ref().map(|peak| peak.used.live);
        if Some(self.used_pages * G::PAGE) > most {
            let census = self.census();
            if Some(census.used.live) > most {
                self.peak = Some(census);
            }
        }
    }

    pub(super) fn is_allocated(&self, slot: usize, kind: u8) -> bool {
        self.space.window(slot)[Self::flags_offset(kind)] & ALLOCATED != 0
    }

    /// The bytes that an object needs. A closure ends with its last pointer that is not null.
    pub(super) fn object_size(&self, slot: usize, kind: u8) -> usize {
        if kind == PAIR_CLASS {
            return G::PAIR_SIZE;
        }
        let object = Value::at(Tag::Object, slot);
        match self.subtype(object) {
            Subtype::BINDING => G::CELL,
            Subtype::CLOSURE => {
                let room = (self.slot_size(slot / G::PAGE, kind) - G::BODY) / G::WORD;
                let last = (0..room).rfind(|&index| self.captured(object, index).address() != 0);
                Self::size_with(last.map_or(0, |index| index + 1), G::WORD)
            }
            subtype => Self::size_with(self.length(object), if subtype.is_traced() { G::CELL } else { 1 }),
        }
    }
}
