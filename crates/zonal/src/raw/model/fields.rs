//! Steps through the fields of a `repr(C)` record for the code that `#[zoned]` generates.
//!
//! Every offset folds to a constant. Each unsafe method requires that the calls so far named the record's
//! fields in order, and what the call that it makes for the field requires.
//!
//! A debug build is not made to inline these steps, since a copy of each for every field would make it slow to compile.
#![expect(clippy::missing_safety_doc, reason = "stated once, above")]

use crate::PlaceError;
use crate::raw::{
    Copier, CopyFrom, Discipline, Filled, Finished, Place, Slot, Spot, TAIL_HEADER, Tail, Visitor, Zoned,
    concerns, tail_len,
};

/// A position in a record.
#[derive(Clone, Copy)]
pub struct Fields {
    record: Spot,
    /// Where the last field ended.
    end: usize,
}

impl Fields {
    /// Before the first field.
    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn new(record: Spot) -> Fields {
        Fields { record, end: 0 }
    }

    /// Before the first field of a record that ends in a tail, and so starts with the tail's length.
    #[inline(always)]
    pub fn of_tailed(record: Spot) -> Fields {
        Fields::new(record.offset(TAIL_HEADER))
    }

    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn step(&mut self, size: usize, align: usize) -> Spot {
        let start = self.end.next_multiple_of(align);
        self.end = start + size;
        self.record.offset(start)
    }

    /// Steps over a field, and tells where it is.
    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn skip<F>(&mut self) -> Spot {
        self.step(size_of::<F>(), align_of::<F>())
    }

    /// Reports the bytes between the last field and `offset` as padding.
    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub unsafe fn pad_to<D: Discipline, V: Visitor<D>>(&self, offset: usize, visitor: &mut V) {
        if V::CLEARS_PADDING && offset > self.end {
            // SAFETY: no field lies there.
            unsafe { visitor.padding(self.record.offset(self.end).at, offset - self.end) };
        }
    }

    /// Walks a field.
    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub unsafe fn walk<F: Zoned<D>, D: Discipline, V: Visitor<D>>(
        &mut self,
        visitor: &mut V,
    ) -> Result<(), V::Stop> {
        // SAFETY: the earlier calls stepped over the earlier fields, so this is an `F` of the record.
        unsafe {
            self.pad_to(self.end.next_multiple_of(align_of::<F>()), visitor);
            let field = self.skip::<F>();
            if const { concerns::<F, D, V>() } { F::walk(field.at, visitor) } else { Ok(()) }
        }
    }

    /// Walks the tail.
    #[inline(always)]
    pub unsafe fn walk_tail<F: Tail<D> + ?Sized, D: Discipline, V: Visitor<D>>(
        &mut self,
        visitor: &mut V,
    ) -> Result<(), V::Stop> {
        // SAFETY: all other fields were stepped over, so the tail starts here, with the record's length.
        unsafe {
            self.pad_to(self.end.next_multiple_of(F::ALIGN), visitor);
            F::walk_tail(self.step(0, F::ALIGN).at, self.tail_len(), visitor)
        }
    }

    #[inline(always)]
    unsafe fn tail_len(&self) -> usize {
        // SAFETY: the record has a tail, whose length precedes its fields.
        unsafe { tail_len(self.record.at.sub(TAIL_HEADER)) }
    }

    /// Fills a field from a place.
    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub unsafe fn place<'z, F: Zoned<D>, D: Discipline, P: Place<'z, F, D>>(
        &mut self,
        record: &Slot<'_, 'z, impl Zoned<D> + ?Sized, D>,
        place: P,
    ) -> Result<(), PlaceError> {
        // SAFETY: the earlier calls stepped over the earlier fields, so this is the spot of an `F` in the slot.
        unsafe {
            let (end, field) = (self.record.offset(self.end).at, self.skip::<F>());
            record.clear_gap(end, field.at.addr() - end.addr());
            record.fill_part(field, place)
        }
    }

    /// Ends a record with no tail, each of whose fields has been [placed](Self::place).
    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub unsafe fn finish<'s, R: Zoned<D>, D: Discipline>(&self, record: Slot<'s, '_, R, D>) -> Filled<'s> {
        // SAFETY: the gap before each field was cleared as it was placed, and this is the only other.
        unsafe {
            record.clear_gap(self.record.offset(self.end).at, size_of::<R>() - self.end);
            record.assume_filled_in_parts()
        }
    }

    /// Takes charge of the field that was just filled, until the whole record is.
    #[inline(always)]
    pub unsafe fn finished<F>(&self) -> Finished<F> {
        Finished { first: self.record.offset(self.end - size_of::<F>()).at.cast(), len: 1 }
    }

    /// Fills a field with a deep copy.
    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub unsafe fn copy<'z, F: CopyFrom<'z, S, D>, S, D: Discipline>(
        &mut self,
        copier: &mut Copier<'_, 'z, D>,
        source: &S,
    ) -> Result<(), PlaceError> {
        // SAFETY: the earlier calls stepped over the earlier fields, so this is the spot of an `F` in the copy.
        unsafe { F::copy_from(source, self.skip::<F>(), copier) }
    }

    /// Fills the tail.
    ///
    /// # Panics
    ///
    /// If the record was allocated for a tail of another length.
    #[inline(always)]
    pub unsafe fn write_tail<F: Tail<D> + ?Sized, D: Discipline>(&mut self, tail: &F) {
        // SAFETY: all other fields were stepped over, and the assertion shows that the tail has room.
        unsafe {
            assert!(self.tail_len() == tail.tail_len(), "`Place::tail_len` must give the tail's length");
            let bytes = core::ptr::from_ref(tail).cast::<u8>();
            self.step(0, F::ALIGN).at.copy_from_nonoverlapping(bytes, size_of_val(tail));
        }
    }
}

/// Where the last of these `(size, alignment)` fields ends.
pub const fn end_of(fields: &[(usize, usize)]) -> usize {
    let (mut end, mut index): (usize, usize) = (0, 0);
    while index < fields.len() {
        end = end.next_multiple_of(fields[index].1) + fields[index].0;
        index += 1;
    }
    end
}
