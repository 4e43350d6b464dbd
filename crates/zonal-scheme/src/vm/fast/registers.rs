//! The running frame's slots, as the inner loop reads and writes them.
//!
//! A slot is two words: a tag and a payload. The window is as long as a [`Reg`] can reach, so the compiler drops
//! every bounds check. A reader that returns an `Option` gives `None` for a value of another type.

use std::hint::cold_path;

use zonal_slab::packed::Tag;

use crate::vm::code::Reg;
use crate::vm::stack::WINDOW;
use crate::vm::word::{Model, Word};

/// The running frame and what lies above it. Any register is in bounds, so none is checked.
pub struct Registers<'a>(&'a mut [u64; WINDOW]);

const INTEGER: u64 = Tag::Integer as u64;
const FLOAT: u64 = Tag::Float as u64;

impl Registers<'_> {
    #[inline(always)]
    pub fn at(words: &mut [u64], base: usize) -> Registers<'_> {
        Registers((&mut words[base..base + WINDOW]).try_into().expect("the slice has the window's length"))
    }

    /// The same registers, by value: a call that took `&mut self` would keep the loop's state in memory.
    #[inline(always)]
    pub fn reborrow(&mut self) -> Registers<'_> {
        Registers(self.0)
    }

    #[inline(always)]
    pub fn tag(&self, reg: Reg) -> u64 {
        self.0[usize::from(reg.0)]
    }

    #[inline(always)]
    pub fn bits(&self, reg: Reg) -> u64 {
        self.0[usize::from(reg.0) + 1]
    }

    #[inline(always)]
    pub fn store(&mut self, reg: Reg, tag: u64, bits: u64) {
        self.0[usize::from(reg.0)] = tag;
        self.0[usize::from(reg.0) + 1] = bits;
    }

    /// Writes a register's first word alone, which in slot 0 of a frame is the link to its caller.
    #[inline(always)]
    pub fn set_link(&mut self, reg: Reg, link: u64) {
        self.0[usize::from(reg.0)] = link;
    }

    /// Writes a register's second word alone, which in slot 0 of a frame is the running closure, or 0.
    #[inline(always)]
    pub fn set_closure(&mut self, reg: Reg, address: u64) {
        self.0[usize::from(reg.0) + 1] = address;
    }

    /// Spelling `+ 1` as `^ 1` keeps the two words from being loaded as one vector, which would have to wait
    /// for the two separate stores before it.
    #[inline(always)]
    pub fn copy(&mut self, to: Reg, from: Reg) {
        self.store(to, self.tag(from), self.0[usize::from(from.0 ^ 1)]);
    }

    #[inline(always)]
    pub fn get<G: Model>(&self, reg: Reg) -> Word<G> {
        Word::new(Tag::from_bits(self.tag(reg) as u8), self.bits(reg))
    }

    #[inline(always)]
    pub fn set<G: Model>(&mut self, reg: Reg, word: Word<G>) {
        self.store(reg, word.tag as u64, word.bits());
    }

    #[inline(always)]
    pub fn tagged<G: Model>(&self, reg: Reg, tag: Tag) -> Option<Word<G>> {
        (self.tag(reg) == tag as u64).then(|| Word::new(tag, self.bits(reg)))
    }

    #[inline(always)]
    pub fn integer<G: Model>(&self, reg: Reg) -> Option<i64> {
        self.tagged::<G>(reg, Tag::Integer).map(Word::signed)
    }

    /// The tag of integers is 0, so one test serves both.
    #[inline(always)]
    pub fn integers<G: Model>(&self, a: Reg, b: Reg) -> Option<(i64, i64)> {
        let signed = |reg| Word::<G>::new(Tag::Integer, self.bits(reg)).signed();
        (self.tag(a) | self.tag(b) == INTEGER).then(|| (signed(a), signed(b)))
    }

    #[inline(always)]
    pub fn is_float(&self, reg: Reg) -> bool {
        self.tag(reg) == FLOAT
    }

    /// A float, or an integer that a float holds exactly.
    #[inline(always)]
    pub fn real<G: Model>(&self, reg: Reg) -> Option<f64> {
        match self.tag(reg) {
            FLOAT if G::HAS_FLOATS => Some(f64::from_bits(self.bits(reg))),
            INTEGER if G::HAS_FLOATS => i32::try_from(self.bits(reg) as i64).ok().map(f64::from),
            _ => {
                cold_path();
                None
            }
        }
    }
}
