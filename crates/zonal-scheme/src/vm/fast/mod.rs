//! The inner loop, where programs spend nearly all their time.
//!
//! It does the common case of each instruction, and nothing else. It cannot collect, raise an error or reach the
//! system, so its state is a few machine registers. When an op does not apply, the loop stops, and the outer loop
//! in [`control`](super::control) does the whole instruction in general, from its [`Note`](super::code::Note).
//!
//! **Invariant: an op either does all of its instruction, or returns `None` having changed nothing.** So every
//! `?` comes before the first write. Giving up is always correct, and only slower, unless the note's action is
//! `Nothing`.
//!
//! # An example
//!
//! `(+ (car x) 1)`, with `x` in slot 1, is `Car(r2, r1)` and then `AddInteger(r2, r2, 1)`.
//!
//! | `x` | Here | In the outer loop |
//! |---|---|---|
//! | `(41)` | Both ops apply, and `r2` holds 42. | |
//! | `(1/2)` | `Car` applies. `AddInteger` finds no small integer, and gives up. | `Add` makes 3/2 in the heap. |
//! | `(a)` | `Car` applies. `AddInteger` finds no number, and gives up. | `Add` faults with "not a number". |
//! | `7` | `Car` finds no pair, and gives up. | `Car` faults with "not a pair". |
//!
//! In the same way `Cons` gives up when a collection is due. The outer loop collects, makes the pair, and starts
//! this loop again at the next instruction.
//!
//! # Adding an op
//!
//! A primitive works with no op at all, from its case in [`primitives`](super::primitives). To make it fast:
//!
//! 1. Add a variant to [`Op`], and list it in `Op::allocates` or `Op::target_mut` if it allocates or jumps.
//! 2. Choose it in [`select`](super::select). For operands in registers, that is one line of `plain_op`.
//!    An op that holds a constant, or stands for one case of a primitive such as `(%- 0 x)`, is an arm of `special_op`.
//!    That also returns all the primitive's operands, constants too, for the note to use when the op gives up.
//!    An op that is not a primitive's must also tell [`liveness`](super::liveness) what it reads and writes.
//! 3. Give it a line in [`Frame::execute`], and a method in [`numbers`] or [`objects`] if it needs more.
//!
//! All that the loop calls is inlined by force, since one real call that borrowed the [`Frame`] would move the
//! state out of the machine's registers for every op.

mod calls;
mod numbers;
mod objects;
mod registers;

use std::hint::cold_path;

use zonal_slab::packed::{Heap, Tag};

use super::code::{Code, Entry, Op, Pc, Reg};
use super::stack::{Stack, link};
use super::word::{self, Model, UNDEFINED, Word, immediate};
use registers::Registers;

/// Slot 0 of a frame: the link to the caller, and the running closure.
const LINK: Reg = Reg(0);

/// All that an op can see: the running frame's registers, and the data that frames share.
struct Frame<'a, G: Model> {
    regs: Registers<'a>,
    heap: &'a mut Heap<G>,
    globals: &'a mut [Word<G>],
    entries: &'a [Entry],
    fuel: &'a mut u64,
}

/// Where the loop goes after an op.
enum Next {
    Following,
    Jump(Pc),
    /// Into a new frame, which starts at this register.
    Call(Reg, Pc),
    /// Back to the frame that starts this many words below.
    Return {
        resume: usize,
        distance: usize,
    },
}

/// Runs ops until one gives up. The note before `stack.pc` then says what is left to do.
#[inline(never)]
pub fn run<G: Model>(
    code: &Code,
    heap: &mut Heap<G>,
    stack: &mut Stack,
    globals: &mut [Word<G>],
    fuel: &mut u64,
) {
    let (ops, entries) = (&code.ops[..], &code.entries[..]);
    let (mut pc, mut base, words) = (stack.pc, stack.base, &mut stack.words[..]);
    let mut regs = Registers::at(words, base);
    loop {
        let op = &ops[pc];
        pc += 1;
        let mut frame = Frame { regs: regs.reborrow(), heap, globals, entries, fuel };
        match frame.execute(op) {
            Some(Next::Following) => {}
            Some(Next::Jump(target)) => pc = target as usize,
            Some(Next::Call(at, target)) => {
                regs.set_link(at, link(pc, usize::from(at.0)));
                (pc, base) = (target as usize, base + usize::from(at.0));
                // The note before a function's first instruction moves the older frames to the heap.
                if base > 2 * G::STACK_SLOTS {
                    cold_path();
                    break;
                }
                regs = Registers::at(words, base);
            }
            Some(Next::Return { resume, distance }) => {
                (pc, base) = (resume, base - distance);
                regs = Registers::at(words, base);
            }
            None => {
                cold_path();
                break;
            }
        }
    }
    (stack.pc, stack.base) = (pc, base);
}

/// A conditional jump, which is taken when its test equals `when`.
#[inline(always)]
fn jump_if(test: bool, when: bool, target: Pc) -> Option<Next> {
    if test != when {
        return Some(Next::Following);
    }
    // This keeps it a branch: a conditional move would hide the outcome from the processor's predictor.
    std::hint::black_box(());
    Some(Next::Jump(target))
}

impl<G: Model> Frame<'_, G> {
    /// Does one op, or gives up with `None`. Jumps and calls return where to go; other ops fall through.
    #[inline(always)]
    fn execute(&mut self, op: &Op) -> Option<Next> {
        match *op {
            Op::Slow => return None,
            Op::Tick => *self.fuel = self.fuel.checked_sub(1)?,

            Op::Move(to, from) => self.regs.copy(to, from),
            Op::Move2(to, from, next_to, next_from) => {
                self.regs.copy(to, from);
                self.regs.copy(next_to, next_from);
            }
            Op::Load(to, tag, bits) => self.regs.store(to, tag as u64, bits),
            Op::Global(to, index) => self.regs.set(to, self.global(index)?),
            Op::SetGlobal(from, index) => self.globals[index as usize] = self.regs.get(from),
            Op::Captured(to, index) => self.regs.set(to, self.captured(index)),
            Op::CapturedValue(to, index) => self.regs.set(to, self.heap.bound(self.captured(index))),
            Op::MakeBinding(to, value) => self.make_binding(to, value)?,
            Op::BindingRef(to, binding) => self.regs.set(to, self.heap.bound(self.regs.get(binding))),
            Op::BindingSet(binding, value) => {
                self.heap.set_bound(self.regs.get(binding), self.regs.get(value))
            }
            Op::Closure { to, first, count, function } => self.make_closure(to, first, count, function)?,

            Op::Jump(target) => return Some(Next::Jump(target)),
            Op::JumpEq { a, b, when, target } => {
                return jump_if(self.holds(a, self.regs.tag(b), self.regs.bits(b)), when, target);
            }
            Op::JumpConstant { a, tag, bits, when, target } => {
                return jump_if(self.holds(a, tag as u64, bits.into()), when, target);
            }
            Op::JumpTag { a, tag, when, target } => {
                return jump_if(self.regs.tag(a) == tag as u64, when, target);
            }
            Op::JumpSubtype { a, subtype, when, target } => {
                return jump_if(word::is_object(self.heap, self.regs.get(a), subtype), when, target);
            }
            Op::JumpCharacter { a, when, target } => return jump_if(self.code(a).is_some(), when, target),
            Op::JumpRecord { a, kind, when, target } => {
                return jump_if(self.record(a, Word::new(Tag::String, kind)).is_some(), when, target);
            }
            Op::JumpLess { a, b, when, target } => {
                return jump_if(self.compare(a, b, i64::lt, f64::lt)?, when, target);
            }
            Op::JumpEqual { a, b, when, target } => {
                return jump_if(self.compare(a, b, i64::eq, f64::eq)?, when, target);
            }
            Op::JumpLessInteger { a, b, when, target } => {
                return jump_if(self.compare_integer(a, b, i64::lt, f64::lt)?, when, target);
            }
            Op::JumpGreaterInteger { a, b, when, target } => {
                return jump_if(self.compare_integer(a, b, i64::gt, f64::gt)?, when, target);
            }
            Op::JumpEqualInteger { a, b, when, target } => {
                return jump_if(self.compare_integer(a, b, i64::eq, f64::eq)?, when, target);
            }

            Op::Call { at, count } => return self.call(at, count),
            Op::TailCall { at, count } => return self.tail_call(at, count),
            Op::CallKnown { at, target } => return Some(self.call_known(at, target)),
            Op::Return(value) => return Some(self.return_value(value)),

            Op::Add(to, a, b) => self.arithmetic(to, a, b, i64::checked_add, |a, b| a + b)?,
            Op::Subtract(to, a, b) => self.arithmetic(to, a, b, i64::checked_sub, |a, b| a - b)?,
            Op::Multiply(to, a, b) => self.arithmetic(to, a, b, i64::checked_mul, |a, b| a * b)?,
            Op::AddInteger(to, a, b) => self.add_integer(to, a, b)?,
            Op::Divide(to, a, b) => self.divide_floats(to, a, b)?,
            Op::Quotient(to, a, b) => self.divide_integers(to, a, b, |a, b| a / b)?,
            Op::Remainder(to, a, b) => self.divide_integers(to, a, b, |a, b| a % b)?,
            Op::Modulo(to, a, b) => self.divide_integers(to, a, b, i64::rem_euclid)?,
            Op::BitAnd(to, a, b) => self.on_integers(to, a, b, |a, b| Some(a & b))?,
            Op::BitOr(to, a, b) => self.on_integers(to, a, b, |a, b| Some(a | b))?,
            Op::BitXor(to, a, b) => self.on_integers(to, a, b, |a, b| Some(a ^ b))?,
            Op::Shift(to, a, b) => self.on_integers(to, a, b, numbers::shift)?,
            Op::Inexact(to, a) => self.regs.set::<G>(to, word::float(self.regs.real::<G>(a)?)),
            Op::SquareRoot(to, a) => self.square_root(to, a)?,
            Op::CharacterToInteger(to, a) => self.regs.set::<G>(to, word::integer(self.code(a)?.into())),
            Op::IntegerToCharacter(to, a) => self.integer_to_character(to, a)?,

            Op::Cons(to, car, cdr) => self.cons(to, car, cdr)?,
            Op::Car(to, pair) => self.regs.set(to, self.heap.car(self.pair(pair)?)),
            Op::Cdr(to, pair) => self.regs.set(to, self.heap.cdr(self.pair(pair)?)),
            Op::SetCar(pair, value) => self.heap.set_car(self.pair(pair)?, self.regs.get(value)),
            Op::SetCdr(pair, value) => self.heap.set_cdr(self.pair(pair)?, self.regs.get(value)),
            Op::MakeVector(to, length, fill) => self.make_vector(to, length, fill)?,
            Op::VectorLength(to, vector) => self.put_length(to, self.vector(vector)?, 1),
            Op::VectorRef(to, vector, index) => {
                self.put_element(to, self.vector(vector)?, self.index(index)?)?
            }
            Op::VectorSet(vector, index, value) => {
                self.set_element(self.vector(vector)?, self.index(index)?, value)?
            }
            Op::StringLength(to, string) => self.put_length(to, self.string(string)?, G::CHARACTER),
            Op::StringRef(to, string, index) => self.string_ref(to, string, index)?,
            Op::StringSet(string, index, value) => self.string_set(string, index, value)?,
            Op::BytevectorLength(to, bytes) => self.put_length(to, self.bytevector(bytes)?, 1),
            Op::BytevectorRef(to, bytes, index) => self.bytevector_ref(to, bytes, index)?,
            Op::BytevectorSet(bytes, index, value) => self.bytevector_set(bytes, index, value)?,

            Op::MakeRecord { to, first, count } => self.make_record(to, first, count)?,
            Op::RecordType(to, a) => self.record_type(to, a),
            Op::RecordRef { to, record, index, kind } => {
                self.put_element(to, self.record(record, Word::new(Tag::String, kind))?, index.into())?
            }
            Op::RecordRefBy { to, record, index, kind } => {
                self.put_element(to, self.record(record, self.regs.get(kind))?, index.into())?
            }
            Op::RecordSet { value, record, index, kind } => {
                self.set_element(self.record(record, Word::new(Tag::String, kind))?, index.into(), value)?
            }
            Op::RecordSetBy { value, record, index, kind } => {
                self.set_element(self.record(record, self.regs.get(kind))?, index.into(), value)?
            }
        }
        Some(Next::Following)
    }

    /// `None` until its definition has run.
    #[inline(always)]
    fn global(&self, index: u32) -> Option<Word<G>> {
        Some(self.globals[index as usize]).filter(|&value| value != immediate(UNDEFINED))
    }

    /// Whether a register holds exactly this value. `&` makes one branch of the two tests.
    #[inline(always)]
    fn holds(&self, reg: Reg, tag: u64, bits: u64) -> bool {
        (self.regs.bits(reg) == bits) & (self.regs.tag(reg) == tag)
    }
}
