//! The ops on pairs, vectors, strings, bytevectors and records.
//!
//! Each gives up on a wrong type or a bad index. One that allocates passes `NoCollect`, so it also gives up when
//! a collection is due.

use zonal_slab::packed::{NoCollect, Tag};

use super::Frame;
use crate::vm::code::Reg;
use crate::vm::word::{self, BYTEVECTOR, Model, RECORD, Word, boolean, character, integer};

/// Beside filling a vector of this length, the outer loop's cost is small.
const LONG_VECTOR: usize = 64;

/// What a register holds, if it is of the type that the method names.
impl<G: Model> Frame<'_, G> {
    #[inline(always)]
    pub fn pair(&self, reg: Reg) -> Option<Word<G>> {
        self.regs.tagged(reg, Tag::Pair)
    }

    #[inline(always)]
    pub fn vector(&self, reg: Reg) -> Option<Word<G>> {
        self.regs.tagged(reg, Tag::Vector)
    }

    #[inline(always)]
    pub fn string(&self, reg: Reg) -> Option<Word<G>> {
        self.regs.tagged(reg, Tag::String)
    }

    #[inline(always)]
    pub fn bytevector(&self, reg: Reg) -> Option<Word<G>> {
        self.regs.tagged(reg, Tag::Object).filter(|&object| self.heap.subtype(object) == BYTEVECTOR)
    }

    #[inline(always)]
    pub fn record(&self, reg: Reg, record_type: Word<G>) -> Option<Word<G>> {
        let object = self.regs.tagged(reg, Tag::Object)?;
        (word::record_type(self.heap, object)? == record_type).then_some(object)
    }

    /// A character's code.
    #[inline(always)]
    pub fn code(&self, reg: Reg) -> Option<u32> {
        word::code_of::<G>(self.regs.get(reg))
    }

    /// A negative integer becomes an index that nothing has.
    #[inline(always)]
    pub fn index(&self, reg: Reg) -> Option<usize> {
        self.regs.integer::<G>(reg).map(|index| usize::try_from(index as u64).unwrap_or(usize::MAX))
    }
}

impl<G: Model> Frame<'_, G> {
    #[inline(always)]
    pub fn cons(&mut self, to: Reg, car: Reg, cdr: Reg) -> Option<()> {
        let pair = self.heap.cons(self.regs.get(car), self.regs.get(cdr), NoCollect).ok()?;
        self.regs.set(to, pair);
        Some(())
    }

    #[inline(always)]
    pub fn make_vector(&mut self, to: Reg, length: Reg, fill: Reg) -> Option<()> {
        let length = self.index(length).filter(|&length| length < LONG_VECTOR)?;
        let vector = self.heap.vector(length, self.regs.get(fill), NoCollect).ok()?;
        self.regs.set(to, vector);
        Some(())
    }

    /// The type is in `first`, and the fields follow it.
    #[inline(always)]
    pub fn make_record(&mut self, to: Reg, first: Reg, count: u16) -> Option<()> {
        let record = self.heap.traced(RECORD, count.into(), self.regs.get(first), NoCollect).ok()?;
        for index in 1..count {
            let _ = self.heap.set_element(record, index.into(), self.regs.get(first.after(index)));
        }
        self.regs.set(to, record);
        Some(())
    }

    #[inline(always)]
    pub fn record_type(&mut self, to: Reg, a: Reg) {
        self.regs.set(to, word::record_type(self.heap, self.regs.get(a)).unwrap_or(boolean(false)));
    }

    /// The heap counts a string's length in bytes, of which a character has `unit`.
    #[inline(always)]
    pub fn put_length(&mut self, to: Reg, object: Word<G>, unit: usize) {
        self.regs.set(to, integer::<G>((self.heap.length(object) / unit) as i64));
    }

    /// Reads a vector or a record.
    #[inline(always)]
    pub fn put_element(&mut self, to: Reg, object: Word<G>, index: usize) -> Option<()> {
        self.regs.set(to, self.heap.element(object, index)?);
        Some(())
    }

    #[inline(always)]
    pub fn set_element(&mut self, object: Word<G>, index: usize, value: Reg) -> Option<()> {
        self.heap.set_element(object, index, self.regs.get(value))
    }

    #[inline(always)]
    pub fn string_ref(&mut self, to: Reg, string: Reg, index: Reg) -> Option<()> {
        let unit =
            self.heap.bytes(self.string(string)?).chunks_exact(G::CHARACTER).nth(self.index(index)?)?;
        self.regs.set(to, character::<G>(word::load_code(unit)));
        Some(())
    }

    #[inline(always)]
    pub fn string_set(&mut self, string: Reg, index: Reg, value: Reg) -> Option<()> {
        let (string, index, code) = (self.string(string)?, self.index(index)?, self.code(value)?);
        word::store_code(self.heap.bytes_mut(string).chunks_exact_mut(G::CHARACTER).nth(index)?, code);
        Some(())
    }

    #[inline(always)]
    pub fn bytevector_ref(&mut self, to: Reg, bytes: Reg, index: Reg) -> Option<()> {
        let byte = *self.heap.bytes(self.bytevector(bytes)?).get(self.index(index)?)?;
        self.regs.set(to, integer::<G>(byte.into()));
        Some(())
    }

    #[inline(always)]
    pub fn bytevector_set(&mut self, bytes: Reg, index: Reg, value: Reg) -> Option<()> {
        let (bytes, index) = (self.bytevector(bytes)?, self.index(index)?);
        let byte = u8::try_from(self.index(value)?).ok()?;
        *self.heap.bytes_mut(bytes).get_mut(index)? = byte;
        Some(())
    }
}
