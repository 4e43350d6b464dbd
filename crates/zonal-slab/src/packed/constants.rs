//! Objects below the base: laid out as in the heap, but never marked, followed or freed.

use super::{Geometry, Heap, Subtype, Value};
use crate::AllocError;

impl<G: Geometry> Heap<G> {
    /// Whether a value is an address outside the heap's pages.
    ///
    /// The collector does not look inside a constant, so a runtime must refuse to store into one.
    #[inline]
    pub fn is_constant(&self, value: Value<G>) -> bool {
        let pages = self.field(G::FIRST_PAGE)..self.field(G::END_PAGE);
        value.tag.is_pointer() && !pages.contains(&(value.address() / G::PAGE))
    }

    /// A constant pair. Panics if a field points into the heap.
    ///
    /// ```
    /// use zonal_slab::packed::{Config, Heap, Narrow, Value};
    ///
    /// let mut heap = Heap::<Narrow>::new(Config { base: 1024, ..Config::default() })?;
    /// let [one, two] = [1, 2].map(|number| Value::integer(number).unwrap());
    /// let pair = heap.constant_pair(one, two)?;
    /// heap.collect(());
    /// assert!(heap.is_constant(pair) && heap.car(pair) == one);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If there is no room below [`Config::base`](super::Config::base).
    pub fn constant_pair(&mut self, car: Value<G>, cdr: Value<G>) -> Result<Value<G>, AllocError> {
        let slot = self.constant_slot(G::PAIR_SIZE, &[car, cdr])?;
        Ok(self.write_pair(slot, car, cdr))
    }

    /// A constant closure, which has no bindings.
    ///
    /// ```
    /// use zonal_slab::packed::{Config, Heap, Narrow};
    ///
    /// let mut heap = Heap::<Narrow>::new(Config { base: 1024, ..Config::default() })?;
    /// let closure = heap.constant_closure(7)?;
    /// assert!(heap.is_constant(closure) && heap.descriptor(closure) == 7);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`constant_pair`](Self::constant_pair).
    pub fn constant_closure(&mut self, descriptor: usize) -> Result<Value<G>, AllocError> {
        let slot = self.constant_slot(G::BODY, &[])?;
        Ok(self.write_header(slot, descriptor, Subtype::CLOSURE))
    }

    /// A constant string or other raw object. Panics unless `subtype` is raw.
    ///
    /// ```
    /// use zonal_slab::packed::{Config, Heap, Narrow, Subtype};
    ///
    /// let mut heap = Heap::<Narrow>::new(Config { base: 1024, ..Config::default() })?;
    /// let text = heap.constant_raw(Subtype::STRING, b"hello")?;
    /// assert_eq!(heap.bytes(text), b"hello");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`constant_pair`](Self::constant_pair).
    pub fn constant_raw(&mut self, subtype: Subtype, bytes: &[u8]) -> Result<Value<G>, AllocError> {
        assert!(subtype.is_raw(), "{subtype:?} is not a raw subtype");
        let slot = self.constant_slot(Self::size_with(bytes.len(), 1), &[])?;
        let object = self.write_header(slot, bytes.len(), subtype);
        self.bytes_mut(object).copy_from_slice(bytes);
        Ok(object)
    }

    /// A constant vector or other traced object. Panics unless `subtype` is traced, or if an element points
    /// into the heap.
    ///
    /// ```
    /// use zonal_slab::packed::{Config, Heap, Narrow, Subtype, Value};
    ///
    /// let mut heap = Heap::<Narrow>::new(Config { base: 1024, ..Config::default() })?;
    /// let [one, two] = [1, 2].map(|number| Value::integer(number).unwrap());
    /// let vector = heap.constant_traced(Subtype::VECTOR, &[one, two])?;
    /// assert_eq!(heap.element(vector, 1), Some(two));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`constant_pair`](Self::constant_pair).
    pub fn constant_traced(
        &mut self,
        subtype: Subtype,
        elements: &[Value<G>],
    ) -> Result<Value<G>, AllocError> {
        let slot = self.constant_slot(Self::size_with(elements.len(), G::CELL), elements)?;
        Ok(self.write_traced(slot, subtype, elements.len(), elements.iter().copied()))
    }

    /// Constants fill the room below the base from the top down, and leave address 0 to mean "none".
    fn constant_slot(&mut self, size: usize, fields: &[Value<G>]) -> Result<usize, AllocError> {
        let closed = fields.iter().all(|&field| !field.tag.is_pointer() || self.is_constant(field));
        assert!(closed, "a constant cannot point into the heap, since the collector would not follow it");
        match self.field(G::CONSTANTS).saturating_sub(size) {
            0 => Err(AllocError::Full { requested: size }),
            slot => {
                self.set_field(G::CONSTANTS, slot);
                Ok(slot)
            }
        }
    }
}
