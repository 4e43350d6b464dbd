//! The ops on numbers: integers that do not overflow, and floats.
//!
//! Each gives the answer that [`crate::vm::numbers`] would, or gives up.

use std::hint::cold_path;

use super::Frame;
use crate::vm::code::Reg;
use crate::vm::word::{Model, Word, character, float, integer, is_character_code};

#[inline(always)]
pub fn shift(value: i64, count: i64) -> Option<i64> {
    match count {
        -63..0 => Some(value >> -count),
        0..64 => Some(value << count).filter(|shifted| shifted >> count == value),
        _ => None,
    }
}

impl<G: Model> Frame<'_, G> {
    #[inline(always)]
    pub fn arithmetic(
        &mut self,
        to: Reg,
        a: Reg,
        b: Reg,
        on_integers: impl Fn(i64, i64) -> Option<i64>,
        on_floats: impl Fn(f64, f64) -> f64,
    ) -> Option<()> {
        match self.regs.integers::<G>(a, b) {
            Some((a, b)) => self.regs.set(to, Word::<G>::integer(on_integers(a, b)?)?),
            None => {
                self.regs.set(to, float::<G>(on_floats(self.regs.real::<G>(a)?, self.regs.real::<G>(b)?)))
            }
        }
        Some(())
    }

    #[inline(always)]
    pub fn on_integers(
        &mut self,
        to: Reg,
        a: Reg,
        b: Reg,
        operate: impl Fn(i64, i64) -> Option<i64>,
    ) -> Option<()> {
        let (a, b) = self.regs.integers::<G>(a, b)?;
        self.regs.set(to, Word::<G>::integer(operate(a, b)?)?);
        Some(())
    }

    #[inline(always)]
    pub fn add_integer(&mut self, to: Reg, a: Reg, b: i32) -> Option<()> {
        match self.regs.integer::<G>(a) {
            Some(a) => self.regs.set(to, Word::<G>::integer(a.checked_add(b.into())?)?),
            None => {
                cold_path();
                self.regs.set(to, float::<G>(self.regs.real::<G>(a)? + f64::from(b)));
            }
        }
        Some(())
    }

    /// Gives up on two integers, whose quotient is exact, and on an exact zero divisor, which is an error.
    #[inline(always)]
    pub fn divide_floats(&mut self, to: Reg, a: Reg, b: Reg) -> Option<()> {
        if !(self.regs.is_float(b) || (self.regs.is_float(a) && self.regs.bits(b) != 0)) {
            return None;
        }
        self.regs.set(to, float::<G>(self.regs.real::<G>(a)? / self.regs.real::<G>(b)?));
        Some(())
    }

    /// With a positive divisor, no division can fail.
    #[inline(always)]
    pub fn divide_integers(
        &mut self,
        to: Reg,
        a: Reg,
        b: Reg,
        divide: impl Fn(i64, i64) -> i64,
    ) -> Option<()> {
        let (a, b) = self.regs.integers::<G>(a, b).filter(|&(_, b)| b > 0)?;
        self.regs.set(to, integer::<G>(divide(a, b)));
        Some(())
    }

    #[inline(always)]
    pub fn square_root(&mut self, to: Reg, a: Reg) -> Option<()> {
        let value = self.regs.real::<G>(a).filter(|&value| self.regs.is_float(a) && value >= 0.0)?;
        self.regs.set(to, float::<G>(value.sqrt()));
        Some(())
    }

    #[inline(always)]
    pub fn integer_to_character(&mut self, to: Reg, a: Reg) -> Option<()> {
        let code = self.regs.integer::<G>(a).filter(|&code| is_character_code::<G>(code))?;
        self.regs.set(to, character::<G>(code as u32));
        Some(())
    }

    #[inline(always)]
    pub fn compare(
        &self,
        a: Reg,
        b: Reg,
        on_integers: impl Fn(&i64, &i64) -> bool,
        on_floats: impl Fn(&f64, &f64) -> bool,
    ) -> Option<bool> {
        match self.regs.integers::<G>(a, b) {
            Some((a, b)) => Some(on_integers(&a, &b)),
            None => Some(on_floats(&self.ordered(a)?, &self.ordered(b)?)),
        }
    }

    #[inline(always)]
    pub fn compare_integer(
        &self,
        a: Reg,
        b: i32,
        on_integers: impl Fn(&i64, &i64) -> bool,
        on_floats: impl Fn(&f64, &f64) -> bool,
    ) -> Option<bool> {
        match self.regs.integer::<G>(a) {
            Some(a) => Some(on_integers(&a, &b.into())),
            None => {
                cold_path();
                Some(on_floats(&self.ordered(a)?, &b.into()))
            }
        }
    }

    /// Comparisons give up on a NaN, which lets `a <= b` be compiled as the negation of `a > b`.
    #[inline(always)]
    fn ordered(&self, reg: Reg) -> Option<f64> {
        self.regs.real::<G>(reg).filter(|value| !value.is_nan())
    }
}
