//! The outer loop: whatever an op leaves to its note, general calls, and handing faults to the program.

use std::sync::atomic::Ordering;

use zonal_slab::packed::{NoCollect, Tag};

use super::code::{Action, CallStyle, Note, Operand, Reg, UNDERFLOW};
use super::trap::Trap;
use super::word::{self, Model, NULL, UNDEFINED, Word, boolean, immediate, integer};
use super::{Vm, fast};
use crate::front::Compiler;
use crate::ir::{Fault, FunctionId, Primitive, Program};
use crate::number::Number;
use crate::{Error, ErrorKind};

/// The steps between looks at the interrupt flag.
const FUEL: u64 = 1 << 14;

/// The state after heap or stack ran out and the program's handler was called.
pub struct Exhaustion {
    /// The error as it stood, since its frames were given up to make room.
    error: Error,
    /// Whether the handler has escaped, so that running out again is a new matter.
    is_handled: bool,
}

impl<G: Model> Vm<G> {
    pub(super) fn note(&self) -> &Note {
        &self.code.notes[self.stack.pc - 1]
    }

    /// Calls the first held value with the others, and runs until it returns.
    pub(super) fn execute(&mut self, compiler: &mut Compiler) -> Result<Word<G>, Error> {
        (self.fuel, self.steps_left) = (0, self.step_limit);
        let mut outcome = self.enter(&compiler.program, true).map(|()| None);
        let result = loop {
            match outcome {
                Ok(None) => {}
                Ok(Some(value)) => break Ok(value),
                Err(trap) => match self.catch(&compiler.program, trap) {
                    Ok(()) => {}
                    Err(error) => break Err(error),
                },
            }
            fast::run(&self.code, &mut self.heap, &mut self.stack, &mut self.globals, &mut self.fuel);
            outcome = self.step(compiler);
            if self.reserve_spent_at.is_some() {
                self.restore_reserve();
            }
        };
        if result.is_err() && self.watch.is_some() {
            self.look(immediate(NULL));
        }
        self.forget_frames();
        self.exhaustion = None;
        result
    }

    fn forget_frames(&mut self) {
        self.stack.clear();
        self.held.clear();
        self.forget_visits();
        self.saved = immediate(NULL);
    }

    fn operand(&self, operand: Operand) -> Word<G> {
        match operand {
            Operand::Register(reg) => self.stack.get(reg),
            Operand::Constant(tag, bits) => Word::new(tag, bits),
        }
    }

    /// Does what the last instruction's note says. Yields a value when the outermost call has returned.
    fn step(&mut self, compiler: &mut Compiler) -> Result<Option<Word<G>>, Trap<G>> {
        let program = &compiler.program;
        match self.note().action {
            Action::Primitive(primitive, ref operands, to) => {
                let mut values = [immediate(NULL); 5];
                values.iter_mut().zip(operands).for_each(|(value, &operand)| *value = self.operand(operand));
                let result = match primitive {
                    Primitive::Throw => return Ok(self.throw(values[0], values[1])),
                    Primitive::MakeRecord => {
                        let fields: Vec<_> = operands.iter().map(|&operand| self.operand(operand)).collect();
                        let bytes = G::BODY + fields.len() * G::CELL;
                        self.allocate(bytes, |heap, roots| heap.traced_from(word::RECORD, &fields, roots))?
                    }
                    Primitive::Compile | Primitive::CompileFile | Primitive::CompileRest => {
                        self.compile(compiler, primitive, values[0], values[1])?
                    }
                    _ => self.primitive(primitive, values)?,
                };
                to.into_iter().for_each(|to| self.stack.set(to, result));
            }
            Action::Branch { primitive, operands, when, target } => {
                let [a, b] = operands.map(|operand| self.operand(operand));
                if self.compare(primitive, a, b)? == when {
                    self.stack.pc = target as usize;
                }
            }
            Action::Closure { to, first, count, function } => {
                let bytes = G::BODY + count * G::WORD;
                let closure = self.allocate(bytes, |heap, roots| heap.closure(function.0, count, roots))?;
                for index in 0..count {
                    self.heap.set_captured(closure, index, self.stack.get(Reg::new(first.slot() + index)));
                }
                self.stack.set(to, closure);
            }
            Action::Call { count, style, is_tail } => self.call(program, count, style, is_tail)?,
            Action::Entered => self.spill()?,
            Action::Underflow => return Ok(self.return_to_saved(self.stack.get(Reg(0)))),
            Action::Tick => self.refuel()?,
            Action::Undefined(global) => {
                return Err(Trap::Fault(Fault::Undefined, self.symbol(&program.globals[global.0].name)?));
            }
            Action::Fail(fault, value) => return Err(Trap::Fault(fault, self.stack.get(value))),
            Action::Nothing | Action::CallKnown { .. } => unreachable!("its op always applies"),
        }
        Ok(None)
    }

    fn return_to_saved(&mut self, value: Word<G>) -> Option<Word<G>> {
        (!self.resume_saved(value)).then_some(value)
    }

    fn throw(&mut self, continuation: Word<G>, value: Word<G>) -> Option<Word<G>> {
        self.exhaustion.iter_mut().for_each(|exhaustion| exhaustion.is_handled = true);
        self.saved = continuation;
        self.return_to_saved(value)
    }

    fn refuel(&mut self) -> Result<(), Trap<G>> {
        if self.interrupt.as_ref().is_some_and(|flag| flag.swap(false, Ordering::Relaxed)) {
            return Err(Trap::Stop(ErrorKind::Interrupted));
        }
        let granted = self.steps_left.map_or(FUEL, |left| left.min(FUEL));
        self.fuel = granted.checked_sub(1).ok_or(Trap::Stop(ErrorKind::StepLimit))?;
        self.steps_left = self.steps_left.map(|left| left - granted);
        Ok(())
    }

    /// Counts steps that one instruction is about to take.
    pub(super) fn take_steps(&mut self, steps: u64) -> Result<(), Trap<G>> {
        let from_fuel = steps.min(self.fuel);
        self.fuel -= from_fuel;
        if let Some(left) = &mut self.steps_left {
            *left = left.checked_sub(steps - from_fuel).ok_or(Trap::Stop(ErrorKind::StepLimit))?;
        }
        Ok(())
    }

    fn call(
        &mut self,
        program: &Program,
        count: usize,
        style: CallStyle,
        is_tail: bool,
    ) -> Result<(), Trap<G>> {
        let at = self.note().top;
        self.held.extend((at..=at + count).map(|slot| self.stack.get(Reg::new(slot))));
        match style {
            CallStyle::Plain => {}
            CallStyle::Apply => {
                let list = self.held.remove(1);
                self.hold_elements(list)?;
            }
            CallStyle::WithContinuation => self.held.push(boolean(false)),
        }
        self.enter(program, is_tail)?;
        if style == CallStyle::WithContinuation {
            self.spill()?;
            self.stack.set(Reg::new(1), self.saved);
            // A continuation may bring the top level back, long after it has returned.
            self.pinned.append(&mut self.passing);
        }
        Ok(())
    }

    /// Calls the first held value with the others.
    fn enter(&mut self, program: &Program, is_tail: bool) -> Result<(), Trap<G>> {
        let (callee, count) = (self.held[0], self.held.len() - 1);
        if callee.tag != Tag::Closure {
            return Err(Trap::Fault(Fault::NotProcedure, callee));
        }
        let id = FunctionId(self.heap.descriptor(callee));
        let function = &program.functions[id.0];
        if count < function.required || (count > function.required && !function.rest) {
            let (fault, more) = (Fault::ArgumentCount, if function.rest { " or more" } else { "" });
            let message = format!(
                "{}: {}: expected {}{more}, got {count}",
                function.name,
                fault.message(),
                function.required
            );
            return Err(Trap::Told(fault, message));
        }
        if function.rest {
            let list = self.take_list(1 + function.required, immediate(NULL))?;
            self.held.push(list);
        }
        self.start(id, is_tail)
    }

    /// Starts a function whose closure and parameters are held.
    fn start(&mut self, function: FunctionId, is_tail: bool) -> Result<(), Trap<G>> {
        if !is_tail {
            self.stack.push_frame(self.note().top);
        }
        self.stack.words[self.stack.base + 1] = self.held[0].bits();
        self.held
            .drain(..)
            .enumerate()
            .skip(1)
            .for_each(|(slot, value)| self.stack.set(Reg::new(slot), value));
        self.stack.pc = self.code.entries[function.0].pc as usize;
        debug_assert_ne!(self.stack.pc, UNDERFLOW as usize);
        if self.stack.base > 2 * G::STACK_SLOTS {
            self.spill()?;
        }
        Ok(())
    }

    /// Hands a fault to the program's handler, or else makes it the error that ends the run.
    #[cold]
    fn catch(&mut self, program: &Program, trap: Trap<G>) -> Result<(), Error> {
        self.held.clear();
        // A primitive that needs an index takes only integers that fit a payload.
        let trap = match trap {
            Trap::Fault(Fault::NotInteger, value) if matches!(self.number(value), Ok(Number::Integer(_))) => {
                Trap::Fault(Fault::OutOfRange, value)
            }
            _ => trap,
        };
        let (fault, message, value) = match trap {
            Trap::Uncaught(_) => {
                let error = self.error(program, trap);
                let earlier =
                    self.exhaustion.take().filter(|exhaustion| exhaustion.error.kind() == error.kind());
                return Err(earlier.map_or(error, |exhaustion| exhaustion.error));
            }
            Trap::Fault(fault, _) if fault.is_exhaustion() => {
                self.make_room(program, fault)?;
                (fault, fault.message().to_owned(), immediate(UNDEFINED))
            }
            Trap::Fault(fault, value) if program.fault_handler.is_some() => {
                (fault, self.fault_message(program, fault), value)
            }
            Trap::Told(fault, message) if program.fault_handler.is_some() => {
                (fault, message, immediate(UNDEFINED))
            }
            trap => return Err(self.error(program, trap)),
        };
        self.held.extend([integer(0), integer(fault.code().into()), value, value]);
        let started = self.string(&message).and_then(|message| {
            self.held[2] = message;
            let is_first_frame = self.stack.pc == UNDERFLOW as usize + 1;
            self.start(program.fault_handler.expect("there is a handler"), is_first_frame)
        });
        started.or_else(|trap| self.catch(program, trap))
    }

    /// A fault never returns, so its frames can go; they and the reserve give the handler room to run.
    fn make_room(&mut self, program: &Program, fault: Fault) -> Result<(), Error> {
        if let Some(Exhaustion { error, .. }) =
            self.exhaustion.take().filter(|exhaustion| !exhaustion.is_handled)
        {
            return Err(error);
        }
        let error = self.error(program, fault.into());
        if program.fault_handler.is_none() || !self.catches_exhaustion {
            return Err(error);
        }
        if self.watch.is_some() {
            self.look(immediate(NULL));
        }
        self.forget_frames();
        self.heap.set_stack(G::STACK_BYTES, NoCollect).expect("the stack's share can always shrink");
        self.reserve.clear();
        self.reserve_spent_at = Some(self.heap.collections().count);
        self.exhaustion = Some(Exhaustion { error, is_handled: false });
        Ok(())
    }

    /// Sets a new reserve aside once a collection has found room to spare. The pages of the first one may be in
    /// use by now, so this one is made of objects.
    fn restore_reserve(&mut self) {
        let collections = self.heap.collections().count;
        let is_handling = self.exhaustion.as_ref().is_some_and(|exhaustion| !exhaustion.is_handled);
        if is_handling
            || self.reserve_spent_at.replace(collections) == Some(collections)
            || self.heap.census().free_bytes < 2 * G::RESERVE_BYTES
        {
            return;
        }
        while self.reserve.len() * G::PAGE < G::RESERVE_BYTES {
            let Ok(page) = self.heap.raw(word::BYTEVECTOR, G::PAGE - G::BODY, NoCollect) else { return };
            self.reserve.push(page);
        }
        self.reserve_spent_at = None;
    }
}
