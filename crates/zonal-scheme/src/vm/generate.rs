//! The intermediate form to register code: control flow and the use of slots.
//!
//! Slots are used as a stack, and a note records the stack's height, which is the size of the frame there. An
//! expression writes its destination last, so that may be a slot that it reads, or the first free one.

use rustc_hash::{FxHashMap, FxHashSet};
use zonal_slab::packed::Tag;

use super::code::{Action, CallStyle, Note, Op, Pc, Reg};
use super::load::Loader;
use super::word::{self, Model};
use crate::ir::{Constant, Expr, Function, FunctionId, LocalId, LoopId, Primitive, SiteId};

/// What becomes of an expression's value.
#[derive(Clone, Copy, PartialEq)]
pub enum Fate {
    Dropped,
    Into(Reg),
    Returned,
}

/// An index into the function's labels. Jumps hold it until the function is finished.
#[derive(Clone, Copy, PartialEq)]
pub struct Label(pub Pc);

/// Where a loop, or the function itself, starts again.
#[derive(Clone)]
struct Restart<'a> {
    slots: Vec<Reg>,
    head: Label,
    /// A cheap first test and its arms. Repeating it at the loop's end saves a jump.
    test: Option<(&'a Expr, Label, Label)>,
}

pub struct Generator<'a, 'b, G: Model> {
    pub loader: &'a mut Loader<'b, G>,
    id: FunctionId,
    function: &'b Function,
    pub top: usize,
    highest: usize,
    homes: Vec<Reg>,
    assigned: FxHashSet<LocalId>,
    labels: Vec<Pc>,
    /// The last instruction that something may jump to.
    last_label: usize,
    /// The instructions whose targets are labels.
    jumps: Vec<usize>,
    loops: FxHashMap<Option<LoopId>, Restart<'b>>,
    is_reachable: bool,
}

/// Compiles a function, and returns its first instruction and the most slots that its frame takes.
pub fn generate<'b, G: Model>(
    loader: &mut Loader<'b, G>,
    id: FunctionId,
    function: &'b Function,
) -> (Pc, usize) {
    let parameters = function.required + usize::from(function.rest);
    let mut assigned = FxHashSet::default();
    for expr in function.body.descendants() {
        if let Expr::SetLocal(local, _) = expr {
            assigned.insert(*local);
        }
    }
    let homes =
        (1..=function.locals).map(|slot| Reg::new(if slot <= parameters { slot } else { 0 })).collect();
    let (top, highest, last_label, is_reachable) = (parameters + 1, parameters + 1, 0, true);
    let (labels, jumps, loops) = Default::default();
    let mut this = Generator {
        loader,
        id,
        function,
        top,
        highest,
        homes,
        assigned,
        labels,
        last_label,
        jumps,
        loops,
        is_reachable,
    };
    this.emit_noted(Op::Slow, Action::Entered, None);
    let entry = this.here();
    this.repeatable(None, (1..=parameters).map(Reg::new).collect(), &function.body, Fate::Returned);
    let code = &mut this.loader.vm.code;
    for &jump in &this.jumps {
        let branch = if let Action::Branch { target, .. } = &mut code.notes[jump].action {
            Some(target)
        } else {
            None
        };
        code.ops[jump]
            .target_mut()
            .into_iter()
            .chain(branch)
            .for_each(|target| *target = this.labels[*target as usize]);
    }
    (entry as Pc, this.highest)
}

fn is_trivial(expr: &Expr) -> bool {
    matches!(expr, Expr::Constant(_) | Expr::Local(_))
}

impl<'b, G: Model> Generator<'_, 'b, G> {
    fn here(&self) -> usize {
        self.loader.vm.code.ops.len()
    }

    pub fn emit(&mut self, op: Op) {
        self.emit_noted(op, Action::Nothing, None);
    }

    pub fn emit_noted(&mut self, op: Op, action: Action, site: Option<SiteId>) {
        let vm = &mut self.loader.vm;
        vm.code.ops.push(if vm.sees_every_allocation && op.allocates() { Op::Slow } else { op });
        vm.code.notes.push(Note::new(action, self.id, site, self.top));
    }

    pub fn emit_jump(&mut self, op: Op, action: Action, site: Option<SiteId>) {
        self.jumps.push(self.here());
        self.emit_noted(op, action, site);
    }

    pub fn label(&mut self) -> Label {
        self.labels.push(0);
        Label(self.labels.len() as Pc - 1)
    }

    pub fn place(&mut self, label: Label) {
        self.labels[label.0 as usize] = self.here() as Pc;
        (self.last_label, self.is_reachable) = (self.here(), true);
    }

    pub fn jump(&mut self, label: Label) {
        if std::mem::replace(&mut self.is_reachable, false) {
            self.emit_jump(Op::Jump(label.0), Action::Nothing, None);
        }
    }

    fn copy(&mut self, to: Reg, from: Reg) {
        let may_merge = self.last_label < self.here();
        match self.loader.vm.code.ops.last_mut() {
            _ if to == from => {}
            Some(last) if may_merge && let Op::Move(first_to, first_from) = *last => {
                *last = Op::Move2(first_to, first_from, to, from);
            }
            _ => self.emit(Op::Move(to, from)),
        }
    }

    /// The first free slot.
    fn free(&mut self) -> Reg {
        self.highest = self.highest.max(self.top + 1);
        Reg::new(self.top)
    }

    /// Evaluates into a new slot.
    pub fn push(&mut self, expr: &'b Expr) -> Reg {
        let reg = self.free();
        self.expression(expr, Fate::Into(reg));
        self.top += 1;
        reg
    }

    /// Evaluates into new slots, and returns the first.
    pub fn push_all(&mut self, operands: &'b [Expr]) -> Reg {
        let first = self.free();
        operands.iter().for_each(|operand| _ = self.push(operand));
        first
    }

    /// A register that holds an operand's value while the `later` operands are evaluated.
    pub fn operand(&mut self, expr: &'b Expr, later: &[Expr]) -> Reg {
        match expr {
            Expr::Local(local) if !self.assigned.contains(local) || later.iter().all(is_trivial) => {
                self.homes[local.0]
            }
            _ => self.push(expr),
        }
    }

    /// Where to put a value that has this fate, once the slots from `top` up are free again.
    pub fn destination(&mut self, fate: Fate, top: usize) -> Reg {
        self.highest = self.highest.max(top + 1);
        if let Fate::Into(reg) = fate { reg } else { Reg::new(top) }
    }

    pub fn deliver(&mut self, value: Reg, fate: Fate) {
        match fate {
            Fate::Dropped => {}
            Fate::Into(reg) => self.copy(reg, value),
            Fate::Returned => {
                self.emit(Op::Return(value));
                self.is_reachable = false;
            }
        }
    }

    /// Emits an op that makes a value from no register, or from ones that the caller frees.
    fn produce(&mut self, fate: Fate, op: impl FnOnce(Reg) -> Op) {
        if fate != Fate::Dropped {
            let to = self.destination(fate, self.top);
            self.emit(op(to));
            self.deliver(to, fate);
        }
    }

    pub fn constant(&mut self, constant: Constant, fate: Fate) {
        let word = self.loader.constant(constant);
        self.produce(fate, |to| Op::Load(to, word.tag, word.bits()));
    }

    pub fn expression(&mut self, expr: &'b Expr, fate: Fate) {
        let top = self.top;
        match expr {
            Expr::Constant(constant) => self.constant(*constant, fate),
            Expr::Local(local) => self.deliver(self.homes[local.0], fate),
            Expr::SetLocal(local, value) => {
                self.expression(value, Fate::Into(self.homes[local.0]));
                self.constant(Constant::Unspecified, fate);
            }
            Expr::Captured(index) => self.produce(fate, |to| Op::Captured(to, *index as u32)),
            Expr::Primitive(Primitive::BindingRef, operands, _)
                if let [Expr::Captured(index)] = operands[..] =>
            {
                self.produce(fate, |to| Op::CapturedValue(to, index as u32));
            }
            Expr::Global(global, site) => {
                let to = self.destination(fate, top);
                self.emit_noted(Op::Global(to, global.0 as u32), Action::Undefined(*global), Some(*site));
                self.deliver(to, fate);
            }
            Expr::SetGlobal(global, value) => {
                let value = self.operand(value, &[]);
                self.emit(Op::SetGlobal(value, global.0 as u32));
                self.constant(Constant::Unspecified, fate);
            }
            Expr::If(parts) => self.conditional(parts, fate, None),
            Expr::Sequence(_) | Expr::Let(..) => {
                let last = self.prelude(expr);
                self.expression(last, fate);
            }
            Expr::Loop(id, bindings, body) => {
                let slots = bindings.iter().map(|(local, start)| self.bind(*local, start)).collect();
                self.repeatable(Some(*id), slots, body, fate);
            }
            Expr::Continue(id, operands) => self.restart(Some(*id), operands),
            Expr::Closure(function, bindings, site) => {
                self.loader.need(*function);
                let (first, count, to) =
                    (self.push_all(bindings), bindings.len(), self.destination(fate, top));
                let op = Op::Closure { to, first, count: count as u16, function: function.0 as u32 };
                self.emit_noted(op, Action::Closure { to, first, count, function: *function }, Some(*site));
                self.deliver(to, fate);
            }
            Expr::Call(operator, operands, site) => {
                self.call(operator, operands, CallStyle::Plain, *site, fate)
            }
            Expr::Primitive(Primitive::Apply, operands, site) => {
                self.call(&operands[0], &operands[1..], CallStyle::Apply, *site, fate);
            }
            Expr::Primitive(Primitive::CallWithContinuation, operands, site) => {
                self.call(&operands[0], &[], CallStyle::WithContinuation, *site, fate);
            }
            Expr::CallKnown(function, operands, site) => self.call_known(*function, operands, *site, fate),
            Expr::Primitive(primitive, operands, site) => {
                self.primitive(expr, *primitive, operands, *site, fate)
            }
            Expr::Fail(fault, value, site) => {
                let value = self.operand(value, &[]);
                self.emit_noted(Op::Slow, Action::Fail(*fault, value), Some(*site));
                self.is_reachable = false;
            }
        }
        self.top = top;
    }

    fn bind(&mut self, local: LocalId, value: &'b Expr) -> Reg {
        self.homes[local.0] = self.push(value);
        self.homes[local.0]
    }

    /// Runs all of a `Let` or `Sequence` but its last expression, and returns that.
    fn prelude(&mut self, expr: &'b Expr) -> &'b Expr {
        match expr {
            Expr::Sequence(items) if let Some((last, effects)) = items.split_last() => {
                effects.iter().for_each(|effect| self.expression(effect, Fate::Dropped));
                last
            }
            Expr::Let(bindings, body) => {
                for (local, value) in bindings {
                    match value {
                        Expr::Local(other)
                            if !self.assigned.contains(local) && !self.assigned.contains(other) =>
                        {
                            self.homes[local.0] = self.homes[other.0];
                        }
                        _ => _ = self.bind(*local, value),
                    }
                }
                body
            }
            _ => expr,
        }
    }

    fn conditional(
        &mut self,
        [test, consequent, alternative]: &'b [Expr; 3],
        fate: Fate,
        arms: Option<(Label, Label)>,
    ) {
        let (yes, no) = arms.unwrap_or_else(|| (self.label(), self.label()));
        let end = self.label();
        self.test(test, yes, no, yes);
        self.place(yes);
        self.expression(consequent, fate);
        let falls_out = self.is_reachable;
        if fate != Fate::Dropped || !matches!(alternative, Expr::Constant(_)) {
            self.jump(end);
        }
        self.place(no);
        self.expression(alternative, fate);
        if falls_out {
            self.place(end);
        }
    }

    /// Goes to `yes` or `no`. The code of `next` follows, so it needs no jump.
    pub fn test(&mut self, expr: &'b Expr, yes: Label, no: Label, next: Label) {
        let top = self.top;
        let decided = |arm: &Expr| match arm {
            Expr::Constant(constant) => Some(if *constant == Constant::Boolean(false) { no } else { yes }),
            _ => None,
        };
        match expr {
            _ if let Some(label) = decided(expr) => self.go(label, next),
            Expr::If(parts) => {
                let arms =
                    [&parts[1], &parts[2]].map(|arm| (arm, decided(arm).unwrap_or_else(|| self.label())));
                let open: Vec<_> = arms.iter().filter(|(arm, _)| decided(arm).is_none()).collect();
                let after = |index: usize| open.get(index).map_or(next, |(_, label)| *label);
                self.test(&parts[0], arms[0].1, arms[1].1, after(0));
                for (index, (arm, label)) in open.iter().enumerate() {
                    self.place(*label);
                    self.test(arm, yes, no, after(index + 1));
                }
            }
            Expr::Sequence(_) | Expr::Let(..) => {
                let last = self.prelude(expr);
                self.test(last, yes, no, next);
            }
            _ => {
                // Going round a loop is the likely way, and labels that are placed already lie behind us.
                let is_behind = |label: Label| self.labels[label.0 as usize] != 0;
                let when = next == no || (next != yes && is_behind(yes) && !is_behind(no));
                let (target, other) = if when { (yes, no) } else { (no, yes) };
                if !self.branch(expr, when, target) {
                    let a = self.operand(expr, &[]);
                    let op = Op::JumpConstant {
                        a,
                        tag: Tag::Immediate,
                        bits: word::FALSE as u32,
                        when: !when,
                        target: target.0,
                    };
                    self.emit_jump(op, Action::Nothing, None);
                }
                self.go(other, next);
            }
        }
        self.top = top;
    }

    fn go(&mut self, label: Label, next: Label) {
        if label != next {
            self.jump(label);
        }
    }

    /// The body of a loop or function.
    fn repeatable(&mut self, id: Option<LoopId>, slots: Vec<Reg>, body: &'b Expr, fate: Fate) {
        let head = self.label();
        self.place(head);
        if self.loader.vm.counts_steps {
            self.emit_noted(Op::Tick, Action::Tick, body.first_site());
        }
        match body {
            Expr::If(parts) if !self.loader.vm.counts_steps && is_cheap_test(&parts[0]) => {
                let (yes, no) = (self.label(), self.label());
                self.loops.insert(id, Restart { slots, head, test: Some((&parts[0], yes, no)) });
                self.conditional(parts, fate, Some((yes, no)));
            }
            _ => {
                self.loops.insert(id, Restart { slots, head, test: None });
                self.expression(body, fate);
            }
        }
    }

    fn restart(&mut self, id: Option<LoopId>, operands: &'b [Expr]) {
        let Restart { slots, head, test } = self.loops[&id].clone();
        self.assign_together(&slots, operands);
        match test {
            Some((test, yes, no)) => {
                let height = slots.last().map_or(self.top, |last| last.slot() + 1);
                let top = std::mem::replace(&mut self.top, height);
                self.test(test, yes, no, head);
                self.top = top;
            }
            None => self.jump(head),
        }
        self.is_reachable = false;
    }

    /// Stores operands in rising slots as if all at once. One goes straight there if no later one needs the slot.
    fn assign_together(&mut self, slots: &[Reg], operands: &'b [Expr]) {
        let (top, mut last_use, mut moves) = (self.top, FxHashMap::default(), Vec::new());
        for (index, operand) in operands.iter().enumerate() {
            for expr in operand.descendants() {
                if let Expr::Local(local) | Expr::SetLocal(local, _) = expr {
                    last_use.insert(self.homes[local.0], index);
                }
            }
        }
        for (index, (&slot, operand)) in slots.iter().zip(operands).enumerate() {
            let stays = matches!(operand, Expr::Local(local) if self.homes[local.0] == slot && !self.assigned.contains(local));
            if stays || (slot.slot() < top && last_use.get(&slot).is_none_or(|&last| last <= index)) {
                self.expression(operand, Fate::Into(slot));
            } else {
                moves.push((slot, self.push(operand)));
            }
        }
        moves.into_iter().for_each(|(to, from)| self.copy(to, from));
        self.top = top;
    }

    fn call(&mut self, operator: &'b Expr, operands: &'b [Expr], style: CallStyle, site: SiteId, fate: Fate) {
        let (at, count, is_tail) = (self.push(operator), operands.len(), fate == Fate::Returned);
        self.push_all(operands);
        self.top -= 1 + count;
        let op = match style {
            // These may allocate a rest list.
            _ if self.loader.vm.sees_every_allocation => Op::Slow,
            CallStyle::Plain if is_tail => Op::TailCall { at, count: count as u16 },
            CallStyle::Plain => Op::Call { at, count: count as u16 },
            _ => Op::Slow,
        };
        self.emit_noted(op, Action::Call { count, style, is_tail }, Some(site));
        if is_tail { self.is_reachable = false } else { self.deliver(at, fate) }
    }

    fn call_known(&mut self, callee: FunctionId, operands: &'b [Expr], site: SiteId, fate: Fate) {
        // The user's frame waits for the library, so that an error there can name the user's place. No library
        // function that must make a tail call is called this way: those are all inlined.
        let waits = !self.function.in_library && self.loader.program.functions[callee.0].in_library;
        if fate == Fate::Returned && callee == self.id {
            self.restart(None, operands);
        } else if fate == Fate::Returned && !waits {
            self.assign_together(&(1..=operands.len()).map(Reg::new).collect::<Vec<_>>(), operands);
            self.loader.link(self.here(), callee);
            self.emit_noted(Op::Jump(0), Action::CallKnown { count: operands.len(), is_tail: true }, None);
            self.is_reachable = false;
        } else {
            // The call writes this slot. Until then it is dead, so the collector does not look at it.
            let at = self.free();
            self.top += 1;
            self.push_all(operands);
            self.top -= 1 + operands.len();
            self.loader.link(self.here(), callee);
            let action = Action::CallKnown { count: operands.len(), is_tail: false };
            self.emit_noted(Op::CallKnown { at, target: 0 }, action, Some(site));
            self.deliver(at, fate);
        }
    }
}

fn is_cheap_test(test: &Expr) -> bool {
    match test {
        Expr::Primitive(primitive, operands, _) => {
            primitive.is_predicate() && operands.iter().all(is_trivial)
        }
        Expr::If(parts) => {
            is_cheap_test(&parts[0]) && parts[1..].iter().all(|arm| matches!(arm, Expr::Constant(_)))
        }
        _ => false,
    }
}
