//! Making objects: a slot from the class's chain, else a fresh page, else a collection.

use super::access::write_cell;
use super::layout::{ALLOCATED, BINDING_CLASS, CDR_TAG_SHIFT, PAIR_CLASS, RUN_HEAD};
use super::space::store;
use super::{Geometry, Heap, Roots, Subtype, Tag, Value};
use crate::AllocError;

/// Memory is asked of the system this many pages at a time.
const GROWTH_PAGES: usize = 16;

impl<G: Geometry> Heap<G> {
    /// A new pair.
    ///
    /// ```
    /// use zonal_slab::packed::{Config, Heap, Narrow, Value};
    ///
    /// let mut heap = Heap::<Narrow>::new(Config::default())?;
    /// let [one, two] = [1, 2].map(|number| Value::integer(number).unwrap());
    /// let pair = heap.cons(one, two, ())?;
    /// heap.set_cdr(pair, pair);
    /// assert_eq!(heap.car(heap.cdr(pair)), one);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If there is no room even after a collection.
    #[inline(always)]
    pub fn cons(
        &mut self,
        car: Value<G>,
        cdr: Value<G>,
        roots: impl Roots<G>,
    ) -> Result<Value<G>, AllocError> {
        let slot = match self.pop(PAIR_CLASS, self.gate) {
            Some(slot) => slot,
            None => self.allocate_slowly(PAIR_CLASS, G::PAIR_SIZE, &([car, cdr], roots))?,
        };
        Ok(self.write_pair(slot, car, cdr))
    }

    /// A new binding that holds `value`. Its tag is [`Tag::Object`].
    ///
    /// ```
    /// use zonal_slab::packed::{Config, Heap, Narrow, Value};
    ///
    /// let mut heap = Heap::<Narrow>::new(Config::default())?;
    /// let [one, two] = [1, 2].map(|number| Value::integer(number).unwrap());
    /// let variable = heap.binding(one, ())?;
    /// heap.set_bound(variable, two);
    /// assert_eq!(heap.bound(variable), two);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If there is no room even after a collection.
    #[inline(always)]
    pub fn binding(&mut self, value: Value<G>, roots: impl Roots<G>) -> Result<Value<G>, AllocError> {
        let slot = match self.pop(BINDING_CLASS, self.gate) {
            Some(slot) => slot,
            None => self.allocate_slowly(BINDING_CLASS, G::CELL, &([value], roots))?,
        };
        Ok(self.write_binding(slot, value))
    }

    /// A new closure with room for `count` bindings, which [`set_captured`](Self::set_captured) fills in.
    ///
    /// ```
    /// use zonal_slab::packed::{Config, Heap, Narrow, Value};
    ///
    /// let mut heap = Heap::<Narrow>::new(Config::default())?;
    /// let variable = heap.binding(Value::integer(1).unwrap(), ())?;
    /// let closure = heap.closure(7, 1, [variable])?;
    /// heap.set_captured(closure, 0, variable);
    /// assert_eq!((heap.descriptor(closure), heap.captured(closure, 0)), (7, variable));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If there is no room even after a collection.
    #[inline]
    pub fn closure(
        &mut self,
        descriptor: usize,
        count: usize,
        roots: impl Roots<G>,
    ) -> Result<Value<G>, AllocError> {
        let (slot, kind) = self.allocate(Self::size_with(count, G::WORD), roots)?;
        // The collector follows every pointer in the slot, so the spare ones must be null too.
        let size = self.slot_size(slot / G::PAGE, kind);
        if size <= 64 {
            (0..(size - G::BODY) / G::WORD)
                .for_each(|at| self.space.set_word(slot + G::BODY + at * G::WORD, 0));
        } else {
            self.space.bytes_mut()[slot..slot + size].fill(0);
        }
        Ok(self.write_header(slot, descriptor, Subtype::CLOSURE))
    }

    /// A new string.
    ///
    /// ```
    /// use zonal_slab::packed::{Config, Heap, Narrow};
    ///
    /// let mut heap = Heap::<Narrow>::new(Config::default())?;
    /// let text = heap.string(b"cat", ())?;
    /// heap.bytes_mut(text)[0] = b'h';
    /// assert_eq!((heap.bytes(text), heap.length(text)), (&b"hat"[..], 3));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If there is no room even after a collection.
    #[inline]
    pub fn string(&mut self, bytes: &[u8], roots: impl Roots<G>) -> Result<Value<G>, AllocError> {
        let string = self.raw(Subtype::STRING, bytes.len(), roots)?;
        self.bytes_mut(string).copy_from_slice(bytes);
        Ok(string)
    }

    /// A new raw object of `length` zeros. Panics unless `subtype` is raw.
    ///
    /// ```
    /// use zonal_slab::packed::{Config, Heap, Narrow, Subtype};
    ///
    /// const BYTEVECTOR: Subtype = Subtype::raw(1);
    ///
    /// let mut heap = Heap::<Narrow>::new(Config::default())?;
    /// let bytes = heap.raw(BYTEVECTOR, 2, ())?;
    /// assert_eq!((heap.subtype(bytes), heap.bytes(bytes)), (BYTEVECTOR, &[0, 0][..]));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If there is no room even after a collection.
    #[inline]
    pub fn raw(
        &mut self,
        subtype: Subtype,
        length: usize,
        roots: impl Roots<G>,
    ) -> Result<Value<G>, AllocError> {
        assert!(subtype.is_raw(), "{subtype:?} is not a raw subtype");
        let (slot, _) = self.allocate(Self::size_with(length, 1), roots)?;
        let object = self.write_header(slot, length, subtype);
        self.bytes_mut(object).fill(0);
        Ok(object)
    }

    /// A new vector of `length` copies of `fill`.
    ///
    /// ```
    /// use zonal_slab::packed::{Config, Heap, Narrow, Value};
    ///
    /// let mut heap = Heap::<Narrow>::new(Config::default())?;
    /// let [one, two] = [1, 2].map(|number| Value::integer(number).unwrap());
    /// let vector = heap.vector(2, one, ())?;
    /// heap.set_element(vector, 1, two).unwrap();
    /// assert_eq!([0, 1, 2].map(|index| heap.element(vector, index)), [Some(one), Some(two), None]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If there is no room even after a collection.
    #[inline]
    pub fn vector(
        &mut self,
        length: usize,
        fill: Value<G>,
        roots: impl Roots<G>,
    ) -> Result<Value<G>, AllocError> {
        self.traced(Subtype::VECTOR, length, fill, roots)
    }

    /// A new traced object of `length` copies of `fill`. Panics unless `subtype` is traced.
    ///
    /// ```
    /// use zonal_slab::packed::{Config, Heap, Narrow, Subtype, Value};
    ///
    /// let mut heap = Heap::<Narrow>::new(Config::default())?;
    /// let zero = Value::integer(0).unwrap();
    /// let record = heap.traced(Subtype::traced(1), 4, zero, ())?;
    /// assert_eq!((heap.length(record), heap.subtype(record)), (4, Subtype::traced(1)));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If there is no room even after a collection.
    #[inline]
    pub fn traced(
        &mut self,
        subtype: Subtype,
        length: usize,
        fill: Value<G>,
        roots: impl Roots<G>,
    ) -> Result<Value<G>, AllocError> {
        let (slot, _) = self.allocate(Self::size_with(length, G::CELL), ([fill], roots))?;
        Ok(self.write_traced(slot, subtype, length, std::iter::repeat(fill)))
    }

    /// A new traced object that holds `elements`. Panics unless `subtype` is traced.
    ///
    /// ```
    /// use zonal_slab::packed::{Config, Heap, Narrow, Subtype, Value};
    ///
    /// const RECORD: Subtype = Subtype::traced(1);
    ///
    /// let mut heap = Heap::<Narrow>::new(Config::default())?;
    /// let [one, two] = [1, 2].map(|number| Value::integer(number).unwrap());
    /// let record = heap.traced_from(RECORD, &[one, two], ())?;
    /// assert_eq!(heap.element(record, 1), Some(two));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If there is no room even after a collection.
    #[inline]
    pub fn traced_from(
        &mut self,
        subtype: Subtype,
        elements: &[Value<G>],
        roots: impl Roots<G>,
    ) -> Result<Value<G>, AllocError> {
        let (slot, _) = self.allocate(Self::size_with(elements.len(), G::CELL), (elements, roots))?;
        Ok(self.write_traced(slot, subtype, elements.len(), elements.iter().copied()))
    }

    /// Allocates a cleared bitmap with a bit for each object that exists now, for walking data that may be cyclic;
    /// see [`swap_scratch_bit`](Self::swap_scratch_bit). It is a raw object, and is collected like any other.
    ///
    /// [`swap_scratch_bit`](Self::swap_scratch_bit) has an example.
    ///
    /// # Errors
    ///
    /// If there is no room even after a collection.
    pub fn scratch(&mut self, roots: impl Roots<G>) -> Result<Value<G>, AllocError> {
        let (pool, pages) = (self.pool(), self.backed_pages());
        let top = pages.clone().rfind(|&page| !pool.is_free(page)).map_or(pages.start, |page| page + 1);
        self.raw(Subtype::SCRATCH, top * (G::PAGE / G::SCRATCH_GRAIN / 8), roots)
    }

    /// Lends the heap's top pages to the runtime's stack: `bytes` in all, rounded up to pages, which may be less
    /// than before. It collects if objects are in the way.
    ///
    /// ```
    /// use zonal_slab::packed::{Config, Heap, Narrow};
    ///
    /// let mut heap = Heap::<Narrow>::new(Config::default())?;
    /// heap.set_stack(300, ())?;
    /// assert_eq!(heap.stack_bytes(), 512);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If those pages are not free even after a collection.
    pub fn set_stack(&mut self, bytes: usize, roots: impl Roots<G>) -> Result<(), AllocError> {
        if self.move_ceiling(bytes) {
            return Ok(());
        }
        if roots.are_known() {
            self.collect(roots);
            if self.move_ceiling(bytes) {
                return Ok(());
            }
        }
        let (pool, pages) = (self.pool(), self.pages());
        let requested = bytes - self.stack_bytes();
        let free = pool.free_runs(pages.clone()).map(|run| run.len() * G::PAGE).sum();
        let longest_run = pages.rev().take_while(|&page| pool.is_free(page)).count() * G::PAGE;
        Err(if free < requested {
            AllocError::Full { requested }
        } else {
            AllocError::Fragmented { requested, free, longest_run }
        })
    }

    /// Gives the stack `bytes`, unless objects are in the way.
    pub(super) fn move_ceiling(&mut self, bytes: usize) -> bool {
        let pages = self.pages();
        let ceiling = self.field(G::END_PAGE).saturating_sub(bytes.div_ceil(G::PAGE));
        let clear = ceiling >= pages.start && self.pool().next(ceiling..pages.end, false) == pages.end;
        if clear {
            self.set_field(G::CEILING_PAGE, ceiling);
        }
        clear
    }

    /// The size of an object with `count` items of `unit` bytes. Overflow gives a size that no heap has.
    #[inline(always)]
    pub(super) fn size_with(count: usize, unit: usize) -> usize {
        count.saturating_mul(unit).saturating_add(G::BODY)
    }

    #[inline(always)]
    pub(super) fn write_pair(&mut self, slot: usize, car: Value<G>, cdr: Value<G>) -> Value<G> {
        let pair = self.space.window_mut(slot);
        store::<G>(pair, 0, car.bits());
        store::<G>(pair, G::PAIR_CDR, cdr.bits());
        pair[G::PAIR_FLAGS] = ALLOCATED | car.tag as u8 | (cdr.tag as u8) << CDR_TAG_SHIFT;
        Value::at(Tag::Pair, slot)
    }

    #[inline(always)]
    fn write_binding(&mut self, slot: usize, value: Value<G>) -> Value<G> {
        write_cell(self.space.window_mut(slot), value, ALLOCATED);
        Value::at(Tag::Object, slot)
    }

    #[inline(always)]
    pub(super) fn write_header(&mut self, slot: usize, word: usize, subtype: Subtype) -> Value<G> {
        let header = self.space.window_mut(slot);
        store::<G>(header, 0, word as u64);
        header[G::FLAGS] = ALLOCATED | subtype.bits();
        Value::at(subtype.tag(), slot)
    }

    #[inline(always)]
    pub(super) fn write_traced(
        &mut self,
        slot: usize,
        subtype: Subtype,
        length: usize,
        elements: impl Iterator<Item = Value<G>>,
    ) -> Value<G> {
        assert!(subtype.is_traced(), "{subtype:?} is not a traced subtype");
        let body = &mut self.space.bytes_mut()[slot + G::BODY..][..length * G::CELL];
        body.chunks_exact_mut(G::CELL).zip(elements).for_each(|(cell, value)| write_cell(cell, value, 0));
        self.write_header(slot, length, subtype)
    }

    /// A slot for `size` bytes, and the kind of its page.
    #[inline(always)]
    fn allocate(&mut self, size: usize, roots: impl Roots<G>) -> Result<(usize, u8), AllocError> {
        let class = self.classes.fit(size);
        let kind = class.unwrap_or(RUN_HEAD);
        match class.and_then(|class| self.pop(class, self.gate)) {
            Some(slot) => Ok((slot, kind)),
            None => Ok((self.allocate_slowly(kind, size, &roots)?, kind)),
        }
    }

    /// Takes the first slot of a chain, if its address is above `gate`.
    #[inline(always)]
    fn pop(&mut self, class: u8, gate: usize) -> Option<usize> {
        let chain = self.chain(class);
        let slot = self.space.word(chain);
        if slot <= gate {
            return None;
        }
        self.space.set_word(chain, self.space.word(slot));
        Some(slot)
    }

    #[cold]
    #[inline(never)]
    fn allocate_slowly(&mut self, kind: u8, size: usize, roots: &dyn Roots<G>) -> Result<usize, AllocError> {
        // A runtime that collects for itself is trying again, and must not be sent back a second time.
        let retry = std::mem::take(&mut self.expects_retry) && !roots.are_known();
        self.allocations_since_collection += 1;
        if !retry {
            let forced =
                self.config.collect_every.is_some_and(|every| self.allocations_since_collection >= every);
            if !forced && let Some(slot) = self.take(kind, size, self.budget) {
                return Ok(slot);
            }
            if !roots.are_known() {
                return Err(AllocError::Full { requested: size });
            }
            self.collect_from(roots);
        }
        self.take(kind, size, usize::MAX).ok_or_else(|| self.pool().shortage(self.pages(), G::PAGE, size))
    }

    /// Takes a slot or a run without collecting, and without having more than `budget` pages in use.
    fn take(&mut self, kind: u8, size: usize, budget: usize) -> Option<usize> {
        if kind == RUN_HEAD {
            return Some(self.claim(size.div_ceil(G::PAGE), kind, budget)? * G::PAGE);
        }
        self.pop(kind, 0).or_else(|| {
            let page = self.claim(1, kind, budget)?;
            self.chain_slots(page, kind, |_| false);
            self.pop(kind, 0)
        })
    }

    /// Takes the lowest `count` consecutive free pages.
    fn claim(&mut self, count: usize, kind: u8, budget: usize) -> Option<usize> {
        if self.used_pages + count > budget {
            return None;
        }
        let pages = self.pages();
        let page = self.finder.find(&Self::pool_in(&self.space, self.base), pages.clone(), count)?;
        if !self.space.grow((page + count).next_multiple_of(GROWTH_PAGES).min(pages.end) * G::PAGE) {
            return None;
        }
        self.pool_mut().claim(page..page + count, kind);
        self.used_pages += count;
        Some(page)
    }

    /// Pushes the slots of a page on their class's chain, lowest first, but for those whose flags `keep`.
    #[inline(always)]
    pub(super) fn chain_slots(&mut self, page: usize, class: u8, keep: impl Fn(&mut u8) -> bool) {
        let (size, flags, chain) = (self.classes.size(class), Self::flags_offset(class), self.chain(class));
        assert!(size > flags && size > G::WORD);
        let mut head = self.space.word(chain);
        let mut address = page * G::PAGE;
        for slot in self.space.bytes_mut()[address..][..G::PAGE].chunks_exact_mut(size) {
            if !keep(&mut slot[flags]) {
                store::<G>(slot, 0, head as u64);
                slot[flags] = 0;
                head = address;
            }
            address += size;
        }
        self.space.set_word(chain, head);
    }
}
