//! Expressions in general: where their values go, conditionals, variables and loops.

use zonal_scheme::ir::{Constant, Expr, GlobalId, LocalId, LoopId};
use zonal_slab::packed::{Geometry, Narrow};

use super::Generator;
use super::code::{Flag, Label};
use super::data::fault_label;
use super::frame::Form;
use crate::flow::{Effects, Kinds, Place, Type};

/// Where an expression's value goes. In every case the stack is afterwards as it was.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Goal {
    Effect,
    /// Into HL, and into A too if it can have several tags.
    Payload,
    Tagged,
    /// To the first label if it is true, and otherwise to the second.
    Test(Label, Label),
    Return,
}

impl Generator<'_> {
    pub(super) fn effect(&mut self, expr: &Expr) {
        self.expr(expr, Goal::Effect);
    }

    pub(super) fn payload(&mut self, expr: &Expr) {
        self.expr(expr, Goal::Payload);
    }

    pub(super) fn tagged(&mut self, expr: &Expr) {
        self.expr(expr, Goal::Tagged);
    }

    pub(super) fn is_pure(&self, expr: &Expr) -> bool {
        self.spilled(expr).is_some() || self.flow.effects(expr) == Effects::default()
    }

    /// The value of an expression that need not be evaluated.
    pub(super) fn known(&self, expr: &Expr) -> Option<Constant> {
        self.flow.type_of(expr).constant().filter(|_| self.is_pure(expr))
    }

    pub(super) fn expr(&mut self, expr: &Expr, goal: Goal) {
        if self.code.is_unreachable {
            return;
        }
        let (yields, depth, site) = (self.flow.type_of(expr), self.code.state.depth, self.code.site);
        let is_true = !yields.kinds.meets(Kinds::FALSE);
        match goal {
            Goal::Payload if yields.kinds.tag().is_none() => self.tagged(expr),
            Goal::Effect if self.is_pure(expr) => {}
            Goal::Test(yes, no) if !yields.is_never() && (is_true || yields.kinds == Kinds::FALSE) => {
                self.effect(expr);
                self.code.jump(if is_true { yes } else { no });
            }
            _ if let Some(constant) = self.known(expr) => self.constant(constant, goal),
            _ => self.compute(expr, yields, goal),
        }
        if yields.is_never() {
            self.code.stop();
        }
        (self.code.state.depth, self.code.site) = (depth, site);
    }

    fn compute(&mut self, expr: &Expr, yields: Type, goal: Goal) {
        if let Some(slot) = self.slot_of(expr) {
            self.read(expr, slot, matches!(goal, Goal::Tagged | Goal::Return));
            return self.deliver(yields, goal);
        }
        if let Expr::Global(_, site)
        | Expr::Closure(.., site)
        | Expr::Call(.., site)
        | Expr::CallKnown(.., site)
        | Expr::Primitive(.., site)
        | Expr::Fail(.., site) = expr
        {
            self.code.site = Some(*site);
        }
        match expr {
            Expr::Constant(_) | Expr::Local(_) => unreachable!("constants are known, and locals have slots"),
            Expr::Captured(index) => self.captured(*index, "captured_binding"),
            Expr::Global(global, _) => self.load_global(expr, *global),
            Expr::SetLocal(local, value) => {
                self.evaluate_for(value, self.written_form(*local));
                self.write(*local);
                return self.constant(Constant::Unspecified, goal);
            }
            Expr::SetGlobal(global, value) => {
                self.store_global(*global, value);
                return self.constant(Constant::Unspecified, goal);
            }
            Expr::If(parts) => return self.conditional(parts, goal),
            Expr::Sequence(parts) => {
                let (last, earlier) = parts.split_last().expect("a sequence is not empty");
                earlier.iter().for_each(|part| self.effect(part));
                return self.expr(last, goal);
            }
            Expr::Let(bindings, body) => return self.scope(expr, None, bindings, body, goal),
            Expr::Loop(id, bindings, body) => return self.scope(expr, Some(*id), bindings, body, goal),
            Expr::Continue(id, operands) => return self.continue_loop(*id, operands),
            Expr::Closure(function, bindings, _) => self.closure(*function, bindings),
            Expr::Call(operator, operands, _) => self.call(expr, operator, operands, goal),
            Expr::CallKnown(function, operands, _) => self.call_known(*function, operands, goal),
            Expr::Primitive(primitive, operands, _) => {
                return self.primitive(expr, *primitive, operands, goal);
            }
            Expr::Fail(fault, culprit, _) => {
                self.tagged(culprit);
                self.code.leaving(&format!("call {}", fault_label(*fault)));
            }
        }
        self.deliver(yields, goal);
    }

    /// Takes the value that is in HL, and in A if it can have several tags, to its goal.
    pub(super) fn deliver(&mut self, value: Type, goal: Goal) {
        if value.is_never() {
            return self.code.stop();
        }
        match goal {
            Goal::Effect | Goal::Payload => {}
            Goal::Tagged => self.load_tag(value),
            Goal::Test(yes, _) if !value.kinds.meets(Kinds::FALSE) => self.code.jump(yes),
            Goal::Test(_, no) if value.kinds == Kinds::FALSE => self.code.jump(no),
            Goal::Test(yes, no) => {
                let is_false = self.test_kinds(value, Kinds::FALSE);
                self.code.branch(is_false.opposite(), yes, no);
            }
            Goal::Return => {
                self.load_tag(value);
                self.leave();
            }
        }
    }

    /// Takes a boolean that is true if the flag is set to its goal.
    pub(super) fn deliver_flag(&mut self, flag: Flag, goal: Goal) {
        match goal {
            Goal::Effect => {}
            Goal::Test(yes, no) => self.code.branch(flag, yes, no),
            _ => {
                self.code.yielding(&format!("call boolean_{}", flag.name()));
                self.deliver(Type::boolean(true, true), goal);
            }
        }
    }

    pub(super) fn constant(&mut self, constant: Constant, goal: Goal) {
        let (tag, payload) = self.data.value(constant);
        match (goal, constant) {
            (Goal::Effect, _) => return,
            (Goal::Test(yes, no), _) => {
                return self.code.jump(if constant == Constant::Boolean(false) { no } else { yes });
            }
            (Goal::Tagged | Goal::Return, Constant::Boolean(truth)) if !self.is_hot => {
                self.code.yielding(&format!("call load_{truth}"));
            }
            (Goal::Tagged | Goal::Return, Constant::Null | Constant::Unspecified) if !self.is_hot => {
                let body = format!("ld hl,{payload}; ld a,{tag}; ret");
                let call = self.stubs.call(&format!("load_{}", payload.to_lowercase()), &body);
                self.code.yielding(&call);
            }
            _ => self.code.emit(&format!("ld hl,{payload}")),
        }
        self.deliver(self.data.type_of(constant), goal);
    }

    fn conditional(&mut self, [test, consequent, alternative]: &[Expr; 3], goal: Goal) {
        let (yes, no, end) = (self.code.label(), self.code.label(), self.code.label());
        self.expr(test, Goal::Test(yes, no));
        self.code.place(yes);
        self.expr(consequent, goal);
        self.code.jump(end);
        self.code.place(no);
        self.expr(alternative, goal);
        self.code.place(end);
    }

    fn scope(
        &mut self,
        whole: &Expr,
        id: Option<LoopId>,
        bindings: &[(LocalId, Expr)],
        body: &Expr,
        goal: Goal,
    ) {
        let (depth, cells, was_hot) = (self.code.state.depth, self.cells.len(), self.is_hot);
        self.is_hot |= id.is_some() && self.is_favoured;
        for (local, value) in bindings {
            let usage = self.flow.usage[self.function.0][local.0];
            let varies = id.is_some() || usage.is_assigned;
            let holds = if varies {
                self.flow.held_in(Place::Local(self.function, *local))
            } else {
                self.flow.type_of(value)
            };
            let form = if usage.reads == 0 { Form::Absent } else { Form::of(holds, self.may_collect(whole)) };
            self.bind(*local, value, form, holds);
        }
        if let Some(id) = id {
            self.start_loop(id, bindings.iter().map(|&(local, _)| local).collect(), body);
        }
        self.expr(body, goal);
        self.code.drop_to(depth);
        self.release_cells(cells);
        for (local, _) in bindings {
            self.slots.remove(local);
        }
        self.is_hot = was_hot;
    }

    /// Hands the running closure and the offset of one of its bindings to a routine.
    pub(super) fn captured(&mut self, index: usize, routine: &str) {
        self.load(self.closure.expect("only a closure has captured bindings"), false);
        let body = format!("ld c,{}; jp {routine}", Narrow::BODY + index * Narrow::WORD);
        let call = self.stubs.call(&format!("{routine}_{index}"), &body);
        self.code.yielding(&call);
    }

    fn load_global(&mut self, expr: &Expr, global: GlobalId) {
        let (label, holds) = (self.data.global(global), self.flow.held_in(Place::Global(global)));
        match holds.constant() {
            Some(constant) => self.constant(constant, Goal::Payload),
            None => self.code.emit(&format!("ld hl,({label})")),
        }
        let is_checked = self.flow.effects(expr).faults;
        if holds.kinds.tag().is_none() && (is_checked || self.flow.type_of(expr).kinds.tag().is_none()) {
            self.code.yielding(&format!("ld a,({label}+2)"));
        }
        if is_checked {
            self.load_tag(holds);
            let name = self.data.name_of(global);
            let body = format!(
                "ld c,UNDEFINED; call is_constant; ret nz; ld hl,{name}; ld a,OBJECT; jp raise_undefined"
            );
            let call = self.stubs.call(&format!("need_global_{}", global.0), &body);
            self.code.keeping(&call);
        }
    }

    fn store_global(&mut self, global: GlobalId, value: &Expr) {
        let (label, form) =
            (self.data.global(global), Form::of(self.flow.held_in(Place::Global(global)), false));
        self.evaluate_for(value, form);
        if form != Form::Absent {
            self.code.keeping(&format!("ld ({label}),hl"));
        }
        if form == Form::Tagged {
            self.code.keeping(&format!("ld ({label}+2),a"));
        }
    }
}
