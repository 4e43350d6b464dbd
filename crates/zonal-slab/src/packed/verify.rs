//! The heap's invariants, as code: for tests, and for bytes that another machine wrote.

use super::collect::Tracer;
use super::config::check_classes;
use super::layout::{BINDING_CLASS, CLOSURE, FIRST_RAW, MARKED, NO_OBJECTS, PAIR_CLASS, RUN_HEAD, RUN_TAIL};
use super::space::{Space, load};
use super::{Config, Geometry, Heap, Subtype, Tag, Value};
use crate::error::{Corruption, require};

impl<G: Geometry> Heap<G> {
    /// Copies an address space whose bookkeeping is at `base`, and verifies it. The heap is ready to run on.
    ///
    /// ```
    /// use zonal_slab::packed::{Config, Heap, Narrow};
    ///
    /// let mut heap = Heap::<Narrow>::new(Config::default())?;
    /// let text = heap.string(b"copied", ())?;
    /// let copy = Heap::<Narrow>::open(heap.memory(), heap.base())?;
    /// assert_eq!(copy.bytes(text), b"copied");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// The first thing that [`verify`](Self::verify) finds wrong.
    pub fn open(memory: &[u8], base: usize) -> Result<Self, Corruption> {
        require(memory.len() <= G::PAGES * G::PAGE, 0, "there are more bytes than addresses")?;
        require(
            base != 0 && base.is_multiple_of(G::PAGE),
            base,
            "the base is not the start of a page above 0",
        )?;
        require(memory.len().saturating_sub(base) >= G::BOOKKEEPING, base, "the bookkeeping is cut off")?;
        let field = |offset: usize| usize::try_from(load::<G>(memory, base + offset)).unwrap_or(usize::MAX);

        let (first, ceiling, end) = (field(G::FIRST_PAGE), field(G::CEILING_PAGE), field(G::END_PAGE));
        let bounds = [(base + G::BOOKKEEPING) / G::PAGE, first, ceiling, end, G::PAGES];
        require(bounds.is_sorted(), base, "the first, ceiling and end pages are out of order")?;
        require(first <= memory.len() / G::PAGE, base, "the bytes end before the first page")?;
        require(field(G::CONSTANTS) <= base, base + G::CONSTANTS, "the constants start above the base")?;

        let size = |index: usize| field(G::CLASS_TABLE + index * G::CLASS_RECORD + G::WORD);
        let sizes: Vec<usize> = (2..G::MAX_CLASSES).map(size).take_while(|&size| size != 0).collect();
        let sound = size(0) == G::PAIR_SIZE && size(1) == G::CELL && check_classes::<G>(&sizes).is_ok();
        require(sound, base + G::CLASS_TABLE, "the slot sizes are not a pair's, a binding's, then rising")?;

        let mut space = Space::new(memory.len(), memory.len().max(end * G::PAGE))
            .ok_or(Corruption { address: base, problem: "it is larger than the system will reserve" })?;
        space.bytes_mut()[..memory.len()].copy_from_slice(memory);
        let mut heap = Self::over(space, base, Self::classes_with(&sizes), Config::default());
        heap.verify_pages(memory.len() / G::PAGE)?;
        heap.verify_slots()?;
        heap.used_pages = heap.backed_pages().filter(|&page| heap.kind(page) != NO_OBJECTS).count();
        heap.set_budget(0);
        heap.collections.count = field(G::COLLECTIONS).min(isize::MAX as usize) as u64;
        Ok(heap)
    }

    /// Checks the tables, every page, every free list, and that every address in an object is a constant or an
    /// object of the kind that its tag says.
    ///
    /// ```
    /// use zonal_slab::packed::{Config, Heap, Narrow, Value};
    ///
    /// let mut heap = Heap::<Narrow>::new(Config::default())?;
    /// let [one, two] = [1, 2].map(|number| Value::integer(number).unwrap());
    /// let (pair, freed) = (heap.cons(one, two, ())?, heap.string(b"not a root", ())?);
    /// heap.collect([pair]);
    /// heap.set_car(pair, freed);
    /// assert!(heap.verify().is_err());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// The first thing that is wrong, with its address.
    pub fn verify(&self) -> Result<(), Corruption> {
        self.verify_pages(self.backed_pages().end)?;
        self.verify_slots()
    }

    /// Whether a value is safe to use: not an address, a constant, or an object of the kind that its tag says.
    pub fn is_valid(&self, value: Value<G>) -> bool {
        let address = value.address();
        if !value.tag.is_pointer() {
            return true;
        }
        if self.is_constant(value) {
            return address < self.memory().len();
        }
        let kind = self.kind(address / G::PAGE);
        let tag = || if kind == PAIR_CLASS { Tag::Pair } else { self.subtype(value).tag() };
        self.is_slot(address, kind) && self.is_allocated(address, kind) && value.tag == tag()
    }

    fn is_slot(&self, address: usize, kind: u8) -> bool {
        let offset = address % G::PAGE;
        match kind {
            NO_OBJECTS | RUN_TAIL => false,
            RUN_HEAD => offset == 0,
            _ => {
                offset.is_multiple_of(self.classes.size(kind)) && offset + self.classes.size(kind) <= G::PAGE
            }
        }
    }

    /// Checks the page table against the bitmap. Only the pages below `present` have bytes.
    fn verify_pages(&self, present: usize) -> Result<(), Corruption> {
        let (pool, pages, end) = (self.pool(), self.pages(), self.field(G::END_PAGE));
        let top = pages.end.min(present).max(pages.start);
        for (range, free, problem) in [
            (0..pages.start, false, "a page below the heap is in the pool or the page table"),
            (top..end, true, "a page that is cut off or lent to the stack is in use"),
            (end..G::PAGES, false, "a page above the heap is in the pool or the page table"),
        ] {
            let wrong = pool.next(range.clone(), !free);
            require(wrong == range.end, wrong * G::PAGE, problem)?;
            // Without an early exit this compiles to vector instructions, and the wide table is long.
            if pool.kinds[range.clone()].iter().fold(0, |all, kind| all | kind) != NO_OBJECTS {
                let page = range.clone().find(|&page| pool.kinds[page] != NO_OBJECTS).unwrap_or(range.start);
                return Err(Corruption { address: page * G::PAGE, problem });
            }
        }
        pool.verify(pages.start..top, G::PAGE, &self.classes)
    }

    fn verify_slots(&self) -> Result<(), Corruption> {
        let mut free_slots = [0; RUN_HEAD as usize];
        for page in self.backed_pages() {
            let kind = self.kind(page);
            if matches!(kind, NO_OBJECTS | RUN_TAIL) {
                continue;
            }
            for slot in self.slots(page, kind) {
                if self.is_allocated(slot, kind) {
                    self.verify_object(slot, kind)?;
                } else {
                    require(kind != RUN_HEAD, slot, "a run holds no object")?;
                    let flags = self.space.window(slot)[Self::flags_offset(kind)];
                    require(flags == 0, slot, "a free slot has flags")?;
                    free_slots[usize::from(kind)] += 1;
                }
            }
        }
        self.classes.all().try_for_each(|class| self.verify_chain(class, free_slots[usize::from(class)]))
    }

    fn verify_object(&self, slot: usize, kind: u8) -> Result<(), Corruption> {
        let flags = self.space.window(slot)[Self::flags_offset(kind)];
        require(flags & MARKED == 0, slot, "an object is marked outside a collection")?;
        let subtype = (kind != PAIR_CLASS).then(|| Subtype::from_flags(flags));
        if let Some(subtype) = subtype {
            require(!(CLOSURE + 1..FIRST_RAW).contains(&subtype.bits()), slot, "no such subtype exists")?;
            let placed = subtype != Subtype::BINDING || kind == BINDING_CLASS;
            require(placed, slot, "a binding is outside its class")?;
            let fits = self.object_size(slot, kind) <= self.slot_size(slot / G::PAGE, kind);
            require(fits, slot, "an object is longer than its slot")?;
        }
        let mut check =
            FieldCheck { heap: self, in_closure: subtype == Some(Subtype::CLOSURE), problem: None };
        check.fields(slot, kind);
        check.problem.map_or(Ok(()), |problem| Err(Corruption { address: slot, problem }))
    }

    /// A chain of exactly `free_slots` free slots that ends cannot visit one twice, so it has them all.
    fn verify_chain(&self, class: u8, free_slots: usize) -> Result<(), Corruption> {
        let mut link = self.chain(class);
        for _ in 0..free_slots {
            let slot = self.space.word(link);
            require(slot != 0, link, "a chain ends before it has every free slot of its class")?;
            let in_class = self.pages().contains(&(slot / G::PAGE)) && self.kind(slot / G::PAGE) == class;
            let free = in_class && self.is_slot(slot, class) && !self.is_allocated(slot, class);
            require(free, link, "a chain leads to something other than a free slot of its class")?;
            link = slot;
        }
        require(self.space.word(link) == 0, link, "a chain goes on after the last free slot of its class")
    }
}

struct FieldCheck<'a, G: Geometry> {
    heap: &'a Heap<G>,
    in_closure: bool,
    problem: Option<&'static str>,
}

impl<G: Geometry> Tracer<G> for FieldCheck<'_, G> {
    fn heap(&self) -> &Heap<G> {
        self.heap
    }

    fn pointer(&mut self, field: Value<G>) {
        if !self.heap.is_valid(field) {
            self.problem = Some("a field points at no object of the kind that its tag says");
        } else if self.in_closure
            && !self.heap.is_constant(field)
            && self.heap.subtype(field) != Subtype::BINDING
        {
            self.problem = Some("a closure points at something other than a binding");
        }
    }
}
