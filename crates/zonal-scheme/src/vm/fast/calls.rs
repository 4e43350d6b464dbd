//! The ops that make closures, call and return.
//!
//! A caller puts the procedure in a register and the arguments in those after it. That register becomes slot 0 of
//! the callee's frame, so nothing is copied, and the result is left there.

use zonal_slab::packed::{Heap, NoCollect, Tag};

use super::registers::Registers;
use super::{Frame, LINK, Next};
use crate::vm::code::{Pc, REST, Reg};
use crate::vm::stack::unlink;
use crate::vm::word::{Model, NULL, Word, immediate};

impl<G: Model> Frame<'_, G> {
    /// A binding of the running closure.
    #[inline(always)]
    pub fn captured(&self, index: u32) -> Word<G> {
        self.heap.captured(self.regs.get(LINK), index as usize)
    }

    #[inline(always)]
    pub fn make_binding(&mut self, to: Reg, value: Reg) -> Option<()> {
        let binding = self.heap.binding(self.regs.get(value), NoCollect).ok()?;
        self.regs.set(to, binding);
        Some(())
    }

    #[inline(always)]
    pub fn make_closure(&mut self, to: Reg, first: Reg, count: u16, function: u32) -> Option<()> {
        let closure = self.heap.closure(function as usize, count.into(), NoCollect).ok()?;
        for index in 0..count {
            self.heap.set_captured(closure, index.into(), self.regs.get(first.after(index)));
        }
        self.regs.set(to, closure);
        Some(())
    }

    /// Fits the arguments to the procedure in `at`. Returns its first instruction and its number of parameters.
    #[inline(always)]
    fn prepare(&mut self, at: Reg, count: u16) -> Option<(Pc, u16)> {
        let entry = self.entries[self.heap.descriptor(self.regs.tagged(at, Tag::Closure)?)];
        if entry.arity == u32::from(count) {
            return Some((entry.pc, count));
        }
        Some((entry.pc, gather_rest(self.heap, self.regs.reborrow(), at, count, entry.arity)?))
    }

    #[inline(always)]
    pub fn call(&mut self, at: Reg, count: u16) -> Option<Next> {
        Some(Next::Call(at, self.prepare(at, count)?.0))
    }

    /// Moves the procedure and its arguments to the bottom of the running frame, which keeps its link.
    #[inline(always)]
    pub fn tail_call(&mut self, at: Reg, count: u16) -> Option<Next> {
        let (target, count) = self.prepare(at, count)?;
        self.regs.set_closure(LINK, self.regs.bits(at));
        for argument in 1..=count {
            self.regs.copy(LINK.after(argument), at.after(argument));
        }
        Some(Next::Jump(target))
    }

    #[inline(always)]
    pub fn call_known(&mut self, at: Reg, target: Pc) -> Next {
        self.regs.set_closure(at, 0);
        Next::Call(at, target)
    }

    #[inline(always)]
    pub fn return_value(&mut self, value: Reg) -> Next {
        let (resume, distance) = unlink(self.regs.tag(LINK));
        self.regs.copy(LINK, value);
        Next::Return { resume, distance }
    }
}

/// Replaces a call's spare arguments by a list of them, and returns the number of parameters.
#[cold]
#[inline(never)]
fn gather_rest<G: Model>(
    heap: &mut Heap<G>,
    mut regs: Registers<'_>,
    at: Reg,
    count: u16,
    arity: u32,
) -> Option<u16> {
    let required = u16::try_from(arity.checked_sub(REST)?).ok().filter(|&required| required <= count)?;
    let cons = |list, index| heap.cons(regs.get(at.after(index + 1)), list, NoCollect).ok();
    let list = (required..count).try_rfold(immediate(NULL), cons)?;
    regs.set(at.after(required + 1), list);
    Some(required + 1)
}
