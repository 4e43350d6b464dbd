//! Which of a frame's slots the collector must keep.
//!
//! A slot is *live* at an instruction if some way on from there reads it before writing it. Only live slots are
//! roots, and only they are copied when a frame moves to the heap, so a variable keeps nothing after its last use.
//!
//! In `(define (f l) (+ 1 (f (cdr l))))`, slot 1 holds `l`. It is live at the `Cdr`, and dead at the call. So a
//! deep recursion keeps none of the lists that it has passed.
//!
//! A dead slot may point at an object that has been freed, so [`Code::uses`] must name everything that an
//! instruction reads. Few instructions ever meet a collection, so each is analysed when it first does.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::code::{Action, Code, Op, Operand, Reg};

/// A set among the 64 slots from `first` on.
#[derive(Clone, Copy)]
struct Group {
    first: usize,
}

impl Group {
    fn range(self, slots: Range<usize>) -> u64 {
        let below = |slot: usize| !u64::MAX.unbounded_shl(slot.saturating_sub(self.first) as u32);
        below(slots.end) & !below(slots.start)
    }

    fn of(self, regs: &[Reg]) -> u64 {
        regs.iter().fold(0, |set, reg| set | self.range(reg.slot()..reg.slot() + 1))
    }

    fn operands(self, operands: &[Operand]) -> u64 {
        operands.iter().fold(0, |set, operand| match operand {
            Operand::Register(reg) => set | self.of(&[*reg]),
            Operand::Constant(..) => set,
        })
    }
}

impl Code {
    /// The live slots of a frame that is in the middle of an instruction, or waits for its call to return.
    pub fn live_slots(&self, pc: usize) -> impl Iterator<Item = usize> {
        let note = &self.notes[pc];
        let live = note.live.get_or_init(|| {
            let in_group = |first: usize| {
                let live = self.search(pc, Group { first }, note.top);
                (0..64).filter(move |bit| live >> bit & 1 == 1).map(move |bit| Reg::new(first + bit))
            };
            (0..note.top).step_by(64).flat_map(in_group).collect()
        });
        live.iter().map(|reg| reg.slot())
    }

    /// Follows every way on from `start`, each until all the group's slots have been read or written.
    fn search(&self, start: usize, group: Group, top: usize) -> u64 {
        let (mut live, mut followed) = (0, FxHashMap::<usize, u64>::default());
        let mut pending = vec![(start, group.range(0..top))];
        while let Some((pc, undecided)) = pending.pop() {
            let followed = followed.entry(pc).or_default();
            let undecided = undecided & !*followed & !live;
            *followed |= undecided;
            let (reads, writes) = self.uses(pc, group);
            live |= undecided & reads;
            let undecided = undecided & !reads & !writes;
            if undecided != 0 {
                pending.extend(self.successors(pc).into_iter().flatten().map(|next| (next, undecided)));
            }
        }
        live
    }

    /// The instructions of the same function that can run next.
    fn successors(&self, pc: usize) -> [Option<usize>; 2] {
        match (&self.notes[pc].action, self.ops[pc]) {
            (Action::Call { is_tail: true, .. } | Action::CallKnown { is_tail: true, .. }, _)
            | (Action::Fail(..), _)
            | (_, Op::Return(_)) => [None, None],
            (Action::CallKnown { .. }, _) => [Some(pc + 1), None],
            (_, Op::Jump(target)) => [Some(target as usize), None],
            (_, mut op) => [Some(pc + 1), op.target_mut().map(|target| *target as usize)],
        }
    }

    /// The slots of a group that an instruction reads, and those that it then writes.
    fn uses(&self, pc: usize, group: Group) -> (u64, u64) {
        let top = self.notes[pc].top;
        let result = group.range(top..top + 1);
        match self.notes[pc].action {
            Action::Primitive(_, ref operands, to) => (group.operands(operands), group.of(to.as_slice())),
            Action::Branch { operands, .. } => (group.operands(&operands), 0),
            Action::Closure { to, first, count, .. } => {
                (group.range(first.slot()..first.slot() + count), group.of(&[to]))
            }
            Action::Call { count, .. } => (group.range(top..top + count + 1), result),
            Action::CallKnown { count, is_tail: false } => (group.range(top + 1..top + count + 1), result),
            Action::CallKnown { count, is_tail: true } => (group.range(1..count + 1), 0),
            Action::Fail(_, value) => (group.of(&[value]), 0),
            Action::Underflow | Action::Entered | Action::Tick => (0, 0),
            Action::Nothing | Action::Undefined(_) => uses_of_op(self.ops[pc], group),
        }
    }
}

/// As [`Code::uses`], for the ops whose notes name no operands.
fn uses_of_op(op: Op, group: Group) -> (u64, u64) {
    match op {
        Op::Move(to, from) => (group.of(&[from]), group.of(&[to])),
        Op::Move2(to, from, next_to, next_from) => {
            (group.of(&[from]) | group.of(&[next_from]) & !group.of(&[to]), group.of(&[to, next_to]))
        }
        Op::Load(to, ..) | Op::Global(to, _) => (0, group.of(&[to])),
        // Slot 0 holds the running closure.
        Op::Captured(to, _) | Op::CapturedValue(to, _) => (group.range(0..1), group.of(&[to])),
        Op::JumpEq { a, b, .. } => (group.of(&[a, b]), 0),
        Op::SetGlobal(a, _)
        | Op::Return(a)
        | Op::JumpConstant { a, .. }
        | Op::JumpTag { a, .. }
        | Op::JumpSubtype { a, .. }
        | Op::JumpCharacter { a, .. }
        | Op::JumpRecord { a, .. } => (group.of(&[a]), 0),
        Op::Jump(_) => (0, 0),
        _ => unreachable!("the note of {op:?} names its operands"),
    }
}
