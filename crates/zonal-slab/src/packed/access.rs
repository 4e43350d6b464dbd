//! Reading and writing objects. Nothing here allocates, and the caller has checked the tags.

use super::layout::{ALLOCATED, CDR_TAG_SHIFT, TAG_MASK};
use super::space::{load, store};
use super::{Geometry, Heap, Subtype, Tag, Value};
use std::ops::Range;

impl<G: Geometry> Heap<G> {
    /// A pair's first field.
    #[inline(always)]
    pub fn car(&self, pair: Value<G>) -> Value<G> {
        let pair = self.space.window(pair.address());
        Value::new(Tag::from_bits(pair[G::PAIR_FLAGS]), load::<G>(pair, 0))
    }

    /// A pair's second field.
    #[inline(always)]
    pub fn cdr(&self, pair: Value<G>) -> Value<G> {
        let pair = self.space.window(pair.address());
        Value::new(Tag::from_bits(pair[G::PAIR_FLAGS] >> CDR_TAG_SHIFT), load::<G>(pair, G::PAIR_CDR))
    }

    /// Changes a pair's first field.
    ///
    /// ```
    /// use zonal_slab::packed::{Config, Heap, Narrow, Value};
    ///
    /// let mut heap = Heap::<Narrow>::new(Config::default())?;
    /// let [one, two] = [1, 2].map(|number| Value::integer(number).unwrap());
    /// let pair = heap.cons(one, one, ())?;
    /// heap.set_car(pair, two);
    /// assert_eq!((heap.car(pair), heap.cdr(pair)), (two, one));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[inline(always)]
    pub fn set_car(&mut self, pair: Value<G>, value: Value<G>) {
        let pair = self.space.window_mut(pair.address());
        store::<G>(pair, 0, value.bits());
        pair[G::PAIR_FLAGS] = pair[G::PAIR_FLAGS] & !TAG_MASK | value.tag as u8;
    }

    /// Changes a pair's second field.
    #[inline(always)]
    pub fn set_cdr(&mut self, pair: Value<G>, value: Value<G>) {
        let pair = self.space.window_mut(pair.address());
        store::<G>(pair, G::PAIR_CDR, value.bits());
        let others = pair[G::PAIR_FLAGS] & !(TAG_MASK << CDR_TAG_SHIFT);
        pair[G::PAIR_FLAGS] = others | (value.tag as u8) << CDR_TAG_SHIFT;
    }

    /// The value in a binding.
    #[inline(always)]
    pub fn bound(&self, binding: Value<G>) -> Value<G> {
        self.cell(binding.address())
    }

    /// Changes the value in a binding.
    #[inline(always)]
    pub fn set_bound(&mut self, binding: Value<G>, value: Value<G>) {
        write_cell(self.space.window_mut(binding.address()), value, ALLOCATED);
    }

    /// A closure's procedure descriptor, which only the runtime understands.
    #[inline(always)]
    pub fn descriptor(&self, closure: Value<G>) -> usize {
        self.space.word(closure.address())
    }

    /// One of a closure's bindings. The descriptor knows how many there are; the heap does not check.
    #[inline(always)]
    pub fn captured(&self, closure: Value<G>, index: usize) -> Value<G> {
        Value::at(Tag::Object, self.space.word(Self::body_item(closure, index, G::WORD)))
    }

    /// Points a closure at a binding. `index` must be below the count that the closure was made with.
    #[inline(always)]
    pub fn set_captured(&mut self, closure: Value<G>, index: usize, binding: Value<G>) {
        self.space.set_word(Self::body_item(closure, index, G::WORD), binding.address());
    }

    /// The subtype of anything but a pair.
    #[inline(always)]
    pub fn subtype(&self, object: Value<G>) -> Subtype {
        Subtype::from_flags(self.space.window(object.address())[G::FLAGS])
    }

    /// How many bytes a raw object has, or how many elements a traced one.
    #[inline(always)]
    pub fn length(&self, object: Value<G>) -> usize {
        self.space.word(object.address())
    }

    /// An element of a vector or other traced object, or `None` past its end.
    #[inline(always)]
    pub fn element(&self, object: Value<G>, index: usize) -> Option<Value<G>> {
        (index < self.length(object)).then(|| self.cell(Self::body_item(object, index, G::CELL)))
    }

    /// Changes an element of a vector or other traced object. Past its end, it returns `None` and changes nothing.
    ///
    /// ```
    /// use zonal_slab::packed::{Config, Heap, Narrow, Value};
    ///
    /// let mut heap = Heap::<Narrow>::new(Config::default())?;
    /// let [one, two] = [1, 2].map(|number| Value::integer(number).unwrap());
    /// let vector = heap.vector(3, one, ())?;
    /// heap.set_element(vector, 2, two).unwrap();
    /// assert_eq!((heap.element(vector, 2), heap.element(vector, 3)), (Some(two), None));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[inline(always)]
    #[must_use]
    pub fn set_element(&mut self, object: Value<G>, index: usize, value: Value<G>) -> Option<()> {
        (index < self.length(object))
            .then(|| write_cell(self.space.window_mut(Self::body_item(object, index, G::CELL)), value, 0))
    }

    /// The contents of a string or other raw object.
    #[inline(always)]
    pub fn bytes(&self, object: Value<G>) -> &[u8] {
        &self.memory()[self.raw_body(object)]
    }

    /// The contents of a string or other raw object, to change.
    #[inline(always)]
    pub fn bytes_mut(&mut self, object: Value<G>) -> &mut [u8] {
        let body = self.raw_body(object);
        &mut self.space.bytes_mut()[body]
    }

    /// Copies the bytes of a raw object, or the elements of a traced one, in `range` to `target` from `at` on. The
    /// two may overlap. It returns `None` and changes nothing if a range is out of bounds, or if one object is raw
    /// and the other traced.
    ///
    /// ```
    /// use zonal_slab::packed::{Config, Heap, Narrow};
    ///
    /// let mut heap = Heap::<Narrow>::new(Config::default())?;
    /// let text = heap.string(b"abcd", ())?;
    /// heap.copy(text, 0..2, text, 2).unwrap();
    /// assert_eq!(heap.bytes(text), b"abab");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[must_use]
    pub fn copy(&mut self, source: Value<G>, range: Range<usize>, target: Value<G>, at: usize) -> Option<()> {
        let count = range.end.checked_sub(range.start)?;
        let traced = self.subtype(source).is_traced();
        let fits = range.end <= self.length(source) && at.checked_add(count)? <= self.length(target);
        (fits && traced == self.subtype(target).is_traced()).then(|| {
            let unit = if traced { G::CELL } else { 1 };
            let from = Self::body_item(source, range.start, unit);
            self.space.bytes_mut().copy_within(from..from + count * unit, Self::body_item(target, at, unit));
        })
    }

    /// Sets or clears an object's bit in a [`scratch`](Self::scratch) bitmap, and returns what it was.
    ///
    /// Pairs, and traced objects that are not empty, each have a bit of their own. `None` if the object is
    /// newer than the bitmap and lies beyond it.
    ///
    /// ```
    /// use zonal_slab::packed::{Config, Heap, Narrow, Value};
    ///
    /// let mut heap = Heap::<Narrow>::new(Config::default())?;
    /// let [one, two] = [1, 2].map(|number| Value::integer(number).unwrap());
    /// let pair = heap.cons(one, two, ())?;
    /// let visited = heap.scratch([pair])?;
    /// assert_eq!(heap.swap_scratch_bit(visited, pair, true), Some(false));
    /// assert_eq!(heap.swap_scratch_bit(visited, pair, true), Some(true));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn swap_scratch_bit(&mut self, scratch: Value<G>, object: Value<G>, set: bool) -> Option<bool> {
        let bit = object.address() / G::SCRATCH_GRAIN;
        let byte = self.bytes_mut(scratch).get_mut(bit / 8)?;
        let was = *byte >> (bit % 8) & 1 != 0;
        *byte = *byte & !(1 << (bit % 8)) | u8::from(set) << (bit % 8);
        Some(was)
    }

    #[inline(always)]
    pub(super) fn cell(&self, address: usize) -> Value<G> {
        let cell = self.space.window(address);
        Value::new(Tag::from_bits(cell[G::WORD]), load::<G>(cell, 0))
    }

    #[inline(always)]
    fn body_item(object: Value<G>, index: usize, unit: usize) -> usize {
        object.address().wrapping_add(G::BODY).wrapping_add(index.wrapping_mul(unit))
    }

    #[inline(always)]
    fn raw_body(&self, object: Value<G>) -> Range<usize> {
        let start = object.address().wrapping_add(G::BODY);
        start..start.wrapping_add(self.length(object))
    }
}

/// Writes a binding or an element.
#[inline(always)]
pub(super) fn write_cell<G: Geometry>(cell: &mut [u8], value: Value<G>, flags: u8) {
    store::<G>(cell, 0, value.bits());
    cell[G::WORD] = flags | value.tag as u8;
}
