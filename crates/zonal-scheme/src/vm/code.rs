//! The register machine's code.
//!
//! An instruction has two halves. Its [`Op`] does the common case and nothing else. When that does not apply, as
//! for a wrong type, mixed arithmetic or a collection that is due, its [`Note`] says in general what to do.

use std::cell::OnceCell;

use zonal_slab::packed::{Subtype, Tag};

use crate::ir::{Fault, FunctionId, GlobalId, Primitive, SiteId};

/// A slot of the running frame, as the offset of its first word. Slot 0 links to the caller.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Reg(pub u16);

impl Reg {
    pub fn new(slot: usize) -> Reg {
        Reg((2 * slot) as u16)
    }

    /// The register this many slots above.
    #[inline(always)]
    pub fn after(self, slots: u16) -> Reg {
        Reg(self.0 + 2 * slots)
    }

    pub fn slot(self) -> usize {
        usize::from(self.0) / 2
    }
}

/// The number of an instruction.
pub type Pc = u32;

/// Where the frame at the bottom of the stack returns to.
pub const UNDERFLOW: Pc = 0;

/// The first register is the destination, if there is one. A jump is taken when its test equals `when`.
#[derive(Clone, Copy, Debug)]
pub enum Op {
    /// Always leaves it to the note.
    Slow,
    /// Counts a step.
    Tick,
    Move(Reg, Reg),
    Move2(Reg, Reg, Reg, Reg),
    Load(Reg, Tag, u64),
    Global(Reg, u32),
    SetGlobal(Reg, u32),
    Captured(Reg, u32),
    CapturedValue(Reg, u32),
    MakeBinding(Reg, Reg),
    BindingRef(Reg, Reg),
    BindingSet(Reg, Reg),
    Closure {
        to: Reg,
        first: Reg,
        count: u16,
        function: u32,
    },

    Jump(Pc),
    JumpEq {
        a: Reg,
        b: Reg,
        when: bool,
        target: Pc,
    },
    JumpConstant {
        a: Reg,
        tag: Tag,
        bits: u32,
        when: bool,
        target: Pc,
    },
    JumpTag {
        a: Reg,
        tag: Tag,
        when: bool,
        target: Pc,
    },
    JumpSubtype {
        a: Reg,
        subtype: Subtype,
        when: bool,
        target: Pc,
    },
    JumpCharacter {
        a: Reg,
        when: bool,
        target: Pc,
    },
    JumpRecord {
        a: Reg,
        kind: u64,
        when: bool,
        target: Pc,
    },
    JumpLess {
        a: Reg,
        b: Reg,
        when: bool,
        target: Pc,
    },
    JumpEqual {
        a: Reg,
        b: Reg,
        when: bool,
        target: Pc,
    },
    JumpLessInteger {
        a: Reg,
        b: i32,
        when: bool,
        target: Pc,
    },
    JumpGreaterInteger {
        a: Reg,
        b: i32,
        when: bool,
        target: Pc,
    },
    JumpEqualInteger {
        a: Reg,
        b: i32,
        when: bool,
        target: Pc,
    },

    /// The procedure is in `at`, which becomes the callee's slot 0 and then receives the result.
    Call {
        at: Reg,
        count: u16,
    },
    TailCall {
        at: Reg,
        count: u16,
    },
    CallKnown {
        at: Reg,
        target: Pc,
    },
    Return(Reg),

    Add(Reg, Reg, Reg),
    AddInteger(Reg, Reg, i32),
    Subtract(Reg, Reg, Reg),
    Multiply(Reg, Reg, Reg),
    Divide(Reg, Reg, Reg),
    Quotient(Reg, Reg, Reg),
    Remainder(Reg, Reg, Reg),
    Modulo(Reg, Reg, Reg),
    BitAnd(Reg, Reg, Reg),
    BitOr(Reg, Reg, Reg),
    BitXor(Reg, Reg, Reg),
    Shift(Reg, Reg, Reg),
    Inexact(Reg, Reg),
    SquareRoot(Reg, Reg),
    CharacterToInteger(Reg, Reg),
    IntegerToCharacter(Reg, Reg),

    Cons(Reg, Reg, Reg),
    Car(Reg, Reg),
    Cdr(Reg, Reg),
    SetCar(Reg, Reg),
    SetCdr(Reg, Reg),
    MakeVector(Reg, Reg, Reg),
    VectorLength(Reg, Reg),
    VectorRef(Reg, Reg, Reg),
    VectorSet(Reg, Reg, Reg),
    StringLength(Reg, Reg),
    StringRef(Reg, Reg, Reg),
    StringSet(Reg, Reg, Reg),
    BytevectorLength(Reg, Reg),
    BytevectorRef(Reg, Reg, Reg),
    BytevectorSet(Reg, Reg, Reg),
    MakeRecord {
        to: Reg,
        first: Reg,
        count: u16,
    },
    RecordType(Reg, Reg),
    /// `kind` is the address of a constant type.
    RecordRef {
        to: Reg,
        record: Reg,
        index: u16,
        kind: u64,
    },
    RecordSet {
        value: Reg,
        record: Reg,
        index: u16,
        kind: u64,
    },
    RecordRefBy {
        to: Reg,
        record: Reg,
        index: u16,
        kind: Reg,
    },
    RecordSetBy {
        value: Reg,
        record: Reg,
        index: u16,
        kind: Reg,
    },
}

impl Op {
    pub fn target_mut(&mut self) -> Option<&mut Pc> {
        match self {
            Op::Jump(target)
            | Op::JumpEq { target, .. }
            | Op::JumpConstant { target, .. }
            | Op::JumpTag { target, .. }
            | Op::JumpSubtype { target, .. }
            | Op::JumpCharacter { target, .. }
            | Op::JumpRecord { target, .. }
            | Op::JumpLess { target, .. }
            | Op::JumpEqual { target, .. }
            | Op::JumpLessInteger { target, .. }
            | Op::JumpGreaterInteger { target, .. }
            | Op::JumpEqualInteger { target, .. }
            | Op::CallKnown { target, .. } => Some(target),
            _ => None,
        }
    }

    pub fn allocates(self) -> bool {
        matches!(
            self,
            Op::MakeBinding(..)
                | Op::Closure { .. }
                | Op::Cons(..)
                | Op::MakeVector(..)
                | Op::MakeRecord { .. }
        )
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Operand {
    Register(Reg),
    Constant(Tag, u64),
}

/// What an instruction does in general.
#[derive(Clone, Debug)]
pub enum Action {
    /// Its op does everything.
    Nothing,
    Underflow,
    /// Stands before a function's first instruction, and describes the frame on entry.
    Entered,
    Tick,
    Undefined(GlobalId),
    Fail(Fault, Reg),
    Primitive(Primitive, Box<[Operand]>, Option<Reg>),
    Branch {
        primitive: Primitive,
        operands: [Operand; 2],
        when: bool,
        target: Pc,
    },
    Closure {
        to: Reg,
        first: Reg,
        count: usize,
        function: FunctionId,
    },
    /// The procedure and its arguments start at the note's `top`.
    Call {
        count: usize,
        style: CallStyle,
        is_tail: bool,
    },
    /// Its op does everything. The arguments follow the note's `top`, or in a tail call slot 0.
    CallKnown {
        count: usize,
        is_tail: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CallStyle {
    Plain,
    /// The one argument is a list of the arguments.
    Apply,
    /// The argument is to be the continuation.
    WithContinuation,
}

#[derive(Clone, Debug)]
pub struct Note {
    pub action: Action,
    pub function: FunctionId,
    pub site: Option<SiteId>,
    /// The slots in use end here. In a call it is where the callee's frame starts.
    pub top: usize,
    /// Those that will be read again, once [`Code::live_slots`] has worked that out.
    pub live: OnceCell<Box<[Reg]>>,
}

impl Note {
    pub fn new(action: Action, function: FunctionId, site: Option<SiteId>, top: usize) -> Note {
        Note { action, function, site, top, live: OnceCell::new() }
    }
}

/// How to call a function through a closure, whose descriptor is the function's number.
#[derive(Clone, Copy, Debug)]
pub struct Entry {
    /// `UNDERFLOW` until the function is compiled.
    pub pc: Pc,
    /// The number of required arguments, plus `REST` if it takes a list of the others.
    pub arity: u32,
}

pub const REST: u32 = 1 << 31;

pub struct Code {
    pub ops: Vec<Op>,
    pub notes: Vec<Note>,
    pub entries: Vec<Entry>,
}
