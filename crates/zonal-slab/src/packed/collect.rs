//! Stop-the-world mark and sweep.
//!
//! While marking, a marked object has had its fields followed, or is on the mark stack, or lies in a page
//! flagged `UNFINISHED`. The page flags are gone again when the sweep ends.

use super::layout::{
    CLOSURE, FIRST_TRACED, MARKED, NO_OBJECTS, PAIR_CLASS, RUN_HEAD, RUN_TAIL, SUBTYPE_MASK,
};
use super::{Geometry, Heap, Roots, Tag, Value};
use crate::raw::prefetch;
use std::time::Instant;

const PREFETCH_DISTANCE: usize = 1024;

/// In the page table: something in the page is marked. The sweep frees other pages without reading them.
const REACHED: u8 = 0x80;
/// In the page table: an object in the page was marked while the mark stack was full.
const UNFINISHED: u8 = 0x40;
const KIND_MASK: u8 = !(REACHED | UNFINISHED);

impl<G: Geometry> Heap<G> {
    /// Frees every object that `roots` do not reach. Panics if given [`NoCollect`](super::NoCollect).
    ///
    /// ```
    /// use zonal_slab::packed::{Config, Heap, Narrow, Value};
    ///
    /// let mut heap = Heap::<Narrow>::new(Config::default())?;
    /// let [one, two] = [1, 2].map(|number| Value::integer(number).unwrap());
    /// let kept = heap.cons(one, two, ())?;
    /// let dropped = heap.cons(two, one, [kept])?;
    /// heap.collect([kept]);
    /// assert!(heap.is_valid(kept) && !heap.is_valid(dropped));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn collect(&mut self, roots: impl Roots<G>) {
        assert!(roots.are_known(), "a collection needs the roots");
        self.collect_from(&roots);
        self.expects_retry = true;
    }

    pub(super) fn collect_from(&mut self, roots: &dyn Roots<G>) {
        let start = Instant::now();
        let mut root_count = 0;
        let mut marker =
            Marker { heap: self, depth: 0, lowest_unfinished: usize::MAX, highest_unfinished: 0 };
        roots.each(&mut |root| {
            root_count += 1;
            if root.tag.is_pointer() {
                marker.reach(root.address());
                marker.drain();
            }
        });
        marker.finish();
        self.sweep();
        if let Some(bytes) = roots.stack_bytes() {
            self.move_ceiling(bytes.min(self.stack_bytes()));
        }
        // Room in proportion to this collection's work keeps the total work linear.
        let work = self.used_pages + root_count * G::CELL / G::PAGE;
        self.set_budget(work);
        self.allocations_since_collection = 0;
        self.set_field(G::COLLECTIONS, self.field(G::COLLECTIONS).wrapping_add(1));
        self.collections.record(start.elapsed());
        if self.config.track_peak {
            self.note_peak();
        }
    }

    /// Sets how many pages may be in use before the next collection.
    pub(super) fn set_budget(&mut self, work: usize) {
        let free = self.pages().len().saturating_sub(self.used_pages);
        let room = work.max(self.config.headroom.div_ceil(G::PAGE));
        let share = if self.config.pace > 1 { free.div_ceil(self.config.pace) } else { usize::MAX };
        self.budget = self.used_pages + room.min(share);
    }

    /// Goes from the highest page down, so that each chain starts in its lowest page.
    fn sweep(&mut self) {
        for class in self.classes.all() {
            self.space.set_word(self.chain(class), 0);
        }
        self.finder.freed(0);
        for page in self.backed_pages().rev() {
            let (kind, reached) = (self.kind(page) & KIND_MASK, self.kind(page) & REACHED != 0);
            *self.kind_mut(page) = kind;
            match kind {
                NO_OBJECTS | RUN_TAIL => {}
                _ if !reached => {
                    let count = self.pool().run_length(page);
                    self.pool_mut().release(page..page + count);
                    self.used_pages -= count;
                }
                RUN_HEAD => self.space.window_mut(page * G::PAGE)[G::FLAGS] &= !MARKED,
                _ => {
                    self.chain_slots(page, kind, |flags| std::mem::replace(flags, *flags & !MARKED) >= MARKED)
                }
            }
        }
    }
}

/// Something that looks at the addresses that objects hold.
pub(super) trait Tracer<G: Geometry> {
    fn heap(&self) -> &Heap<G>;

    fn pointer(&mut self, field: Value<G>);

    #[inline(always)]
    fn field(&mut self, field: Value<G>) {
        if field.tag.is_pointer() {
            self.pointer(field);
        }
    }

    /// Visits the fields of the object in a slot of a page of `kind`.
    ///
    /// A pair's car comes last so that it is popped first: the stack then grows with nesting, not with length.
    #[inline(always)]
    fn fields(&mut self, slot: usize, kind: u8) {
        let (heap, object) = (self.heap(), Value::at(Tag::Object, slot));
        if kind == PAIR_CLASS {
            let (car, cdr) = (heap.car(object), heap.cdr(object));
            self.field(cdr);
            return self.field(car);
        }
        match heap.space.window(slot)[G::FLAGS] & SUBTYPE_MASK {
            ..CLOSURE => self.field(heap.bound(object)),
            CLOSURE => {
                for index in 0..(heap.slot_size(slot / G::PAGE, kind) - G::BODY) / G::WORD {
                    self.pointer(self.heap().captured(object, index));
                }
            }
            FIRST_TRACED.. => {
                for index in 0..heap.length(object) {
                    self.field(self.heap().cell(slot + G::BODY + index * G::CELL));
                }
            }
            _ => {}
        }
    }
}

struct Marker<'a, G: Geometry> {
    heap: &'a mut Heap<G>,
    /// Entries on the mark stack.
    depth: usize,
    /// No page outside these two is `UNFINISHED`.
    lowest_unfinished: usize,
    highest_unfinished: usize,
}

impl<G: Geometry> Tracer<G> for Marker<'_, G> {
    #[inline(always)]
    fn heap(&self) -> &Heap<G> {
        self.heap
    }

    #[inline(always)]
    fn pointer(&mut self, field: Value<G>) {
        self.reach(field.address());
    }
}

impl<G: Geometry> Marker<'_, G> {
    /// Marks the object at `address`, unless it is a constant, and queues it to have its fields followed.
    #[inline(always)]
    fn reach(&mut self, address: usize) {
        let page = address / G::PAGE;
        let entry = self.heap.kind(page);
        if entry == NO_OBJECTS {
            return;
        }
        let flags = &mut self.heap.space.window_mut(address)[Heap::<G>::flags_offset(entry & KIND_MASK)];
        if *flags & MARKED != 0 {
            return;
        }
        *flags |= MARKED;
        if entry & REACHED == 0 {
            *self.heap.kind_mut(page) |= REACHED;
        }
        if self.depth < G::MARK_STACK_DEPTH {
            self.heap.space.set_word(self.top(), address);
            self.depth += 1;
        } else {
            *self.heap.kind_mut(page) |= UNFINISHED;
            self.lowest_unfinished = self.lowest_unfinished.min(page);
            self.highest_unfinished = self.highest_unfinished.max(page);
        }
    }

    #[inline(always)]
    fn top(&self) -> usize {
        self.heap.base + G::MARK_STACK + self.depth * G::WORD
    }

    fn drain(&mut self) {
        while self.depth > 0 {
            self.depth -= 1;
            self.follow(self.heap.space.word(self.top()));
        }
    }

    #[inline(always)]
    fn follow(&mut self, slot: usize) {
        let kind = self.heap.kind(slot / G::PAGE) & KIND_MASK;
        // Objects that were made together lie together, but are not reached in an order that hardware predicts.
        let near = self.heap.memory().as_ptr().wrapping_add(slot);
        prefetch(near.wrapping_sub(PREFETCH_DISTANCE));
        prefetch(near.wrapping_add(PREFETCH_DISTANCE));
        self.fields(slot, kind);
    }

    /// Follows the fields of every marked object in the pages where the mark stack overflowed.
    fn finish(&mut self) {
        while self.lowest_unfinished <= self.highest_unfinished {
            let page = self.lowest_unfinished;
            if page == self.highest_unfinished {
                (self.lowest_unfinished, self.highest_unfinished) = (usize::MAX, 0);
            } else {
                self.lowest_unfinished += 1;
            }
            let entry = self.heap.kind(page);
            if entry & UNFINISHED == 0 {
                continue;
            }
            *self.heap.kind_mut(page) = entry & !UNFINISHED;
            let kind = entry & KIND_MASK;
            for slot in self.heap.slots(page, kind) {
                if self.heap.space.window(slot)[Heap::<G>::flags_offset(kind)] & MARKED != 0 {
                    self.follow(slot);
                    self.drain();
                }
            }
        }
    }
}
