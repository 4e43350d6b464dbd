//! Where locals live.
//!
//! The Z80 reads a fixed address three times as fast as its stack, so all functions share a few *cells* that serve
//! as registers. A call spoils them all, and a collection those that point into the heap. Each local starts out
//! with no home but HL. When a read finds it gone the plan gives it a better one, and the function is compiled again.

use std::collections::{BTreeMap, BTreeSet};

use zonal_scheme::ir::{Expr, LocalId, LoopId};

use super::Generator;
use super::code::{Label, State};
use super::frame::{Form, Slot};
use super::liveness::{Event, calls_any_procedure};
use crate::flow::locals::mentions;
use crate::flow::{Kinds, Type};

/// `State::cells` has a bit for each.
const CELLS: usize = u32::BITS as usize;

/// A function's calls to itself in tail position go round this loop, whose locals are the parameters.
pub(super) const WHOLE_FUNCTION: LoopId = LoopId(usize::MAX);

#[derive(Clone, Copy, PartialEq)]
enum Home {
    Cell,
    Stack,
}

/// What earlier attempts at a function have shown.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Plan {
    homes: BTreeMap<LocalId, Home>,
    /// The cells that a turn of a loop spoils.
    spoiled: BTreeSet<(LoopId, LocalId)>,
    /// The loops that may call on the way round.
    calling: BTreeSet<LoopId>,
    /// The loops that check the stack once, before they start.
    checking: BTreeSet<LoopId>,
    /// The loops that do not come round with the local in HL that they started with.
    forgetful: BTreeSet<LoopId>,
}

#[derive(Clone)]
pub(super) struct Loop {
    head: Label,
    locals: Vec<LocalId>,
    /// What its body takes for granted.
    state: State,
}

fn has_one_tag(value: Type) -> bool {
    value.kinds.tag().is_some()
}

impl Generator<'_> {
    pub(super) fn is_assigned(&self, local: LocalId) -> bool {
        self.flow.usage[self.function.0][local.0].is_assigned
    }

    /// The slot that an expression merely reads. Its form is `Absent` if the local is not on the stack.
    pub(super) fn slot_of(&self, expr: &Expr) -> Option<Slot> {
        self.spilled(expr).or_else(|| self.slots.get(&self.local(expr)?).copied())
    }

    fn local(&self, expr: &Expr) -> Option<LocalId> {
        if let (Expr::Local(local), None) = (expr, self.spilled(expr)) { Some(*local) } else { None }
    }

    pub(super) fn is_held(&self, expr: &Expr) -> bool {
        self.local(expr).is_some_and(|local| self.code.state.held == Some(local))
    }

    fn cell_bit(&self, local: LocalId) -> u32 {
        self.cells.iter().position(|&owner| owner == local).map_or(0, |index| 1 << index)
    }

    fn cell_label(&mut self, local: LocalId) -> String {
        self.stubs.add(&format!("cell_{}", self.cell_bit(local).trailing_zeros()), "db 0,0,0")
    }

    /// The cell that has the value of an expression now.
    pub(super) fn cell_of(&mut self, expr: &Expr) -> Option<String> {
        let local = self.local(expr).filter(|&local| self.code.state.cells & self.cell_bit(local) != 0)?;
        if let Slot { form: Form::Tagged, depth, .. } = self.slots[&local] {
            self.code.note(Event::Read(depth));
        }
        Some(self.cell_label(local))
    }

    /// Notes that the heap may have been collected.
    pub(super) fn spoil_pointers(&mut self) {
        for (index, local) in self.cells.iter().enumerate() {
            if self.slots[local].form == Form::Absent && self.slots[local].holds.kinds.meets(Kinds::IN_HEAP) {
                self.code.state.cells &= !(1 << index);
            }
        }
    }

    /// Cold code keeps tags on the stack, where they cost fewer bytes.
    fn home(&self, local: LocalId, holds: Type) -> Option<Home> {
        let home = *self.plan.homes.get(&local)?;
        Some(if self.cells.len() < CELLS && (self.is_hot || has_one_tag(holds)) { home } else { Home::Stack })
    }

    /// Evaluates a local's first value. It may come to hold any of `holds`, in that form if it is on the stack.
    pub(super) fn bind(&mut self, local: LocalId, value: &Expr, form: Form, holds: Type) {
        if self.home(local, holds) == Some(Home::Stack) && self.is_pushed_directly(value, form) {
            let slot = self.push_expr(value, form, holds);
            self.slots.insert(local, slot);
        } else {
            self.evaluate_for(value, Generator::stored_form(form, holds));
            self.bind_held(local, self.flow.type_of(value), form, holds);
        }
    }

    /// As `bind`, for the value in HL.
    pub(super) fn bind_held(&mut self, local: LocalId, value: Type, form: Form, holds: Type) {
        let home = self.home(local, holds).filter(|_| form != Form::Absent);
        let slot = self.push(value, if home == Some(Home::Stack) { form } else { Form::Absent }, holds);
        self.slots.insert(local, slot);
        if home == Some(Home::Cell) {
            self.cells.push(local);
            self.write_cell(local);
        }
        self.code.state.held = Some(local).filter(|_| form != Form::Absent);
    }

    fn write_cell(&mut self, local: LocalId) {
        let cell = self.cell_label(local);
        self.code.keeping(&format!("ld ({cell}),hl"));
        if !has_one_tag(self.slots[&local].holds) {
            self.code.keeping(&format!("ld ({cell}+2),a"));
        }
        self.code.state.cells |= self.cell_bit(local);
    }

    /// Loads a local or a spilled operand, unless it is in the registers still. Keeps B and DE.
    pub(super) fn read(&mut self, expr: &Expr, slot: Slot, wants_tag: bool) {
        let (local, needs_tag) = (self.local(expr), !has_one_tag(self.flow.type_of(expr)));
        let is_held = self.is_held(expr);
        if slot.form == Form::Tagged {
            self.code.note(Event::Read(slot.depth));
        }
        match self.cell_of(expr) {
            _ if is_held && (self.code.state.has_tag || !needs_tag) => {}
            Some(cell) => {
                if !is_held {
                    self.code.emit(&format!("ld hl,({cell})"));
                }
                if needs_tag {
                    self.code.yielding(&format!("ld a,({cell}+2)"));
                }
            }
            None if slot.form != Form::Absent => self.load(slot, needs_tag || wants_tag && !self.is_hot),
            None => {
                let local = local.expect("a spilled operand that is not known has a slot");
                self.plan
                    .homes
                    .insert(local, if self.cell_bit(local) == 0 { Home::Cell } else { Home::Stack });
                self.code.state.has_tag = true;
            }
        }
        self.code.state.held = local;
    }

    /// The form in which `write` takes a local's new value.
    pub(super) fn written_form(&self, local: LocalId) -> Form {
        let Slot { holds, .. } = self.slots[&local];
        match Form::of(holds, false) {
            _ if self.flow.usage[self.function.0][local.0].reads == 0 => Form::Absent,
            form => Generator::stored_form(form, holds),
        }
    }

    pub(super) fn write(&mut self, local: LocalId) {
        if self.written_form(local) != Form::Absent {
            self.code.state.held = Some(local);
            if self.cell_bit(local) != 0 {
                self.write_cell(local);
            }
            self.store(self.slots[&local]);
        }
    }

    /// Ends the scope of the cells after the first `count`.
    pub(super) fn release_cells(&mut self, count: usize) {
        self.cells.truncate(count);
        self.code.state.cells &= u32::MAX.checked_shr((CELLS - count) as u32).unwrap_or(0);
    }

    /// Places the head of a loop whose locals are bound.
    pub(super) fn start_loop(&mut self, id: LoopId, locals: Vec<LocalId>, body: &Expr) {
        if self.plan.checking.contains(&id) && !self.code.state.is_checked {
            self.check_stack();
        }
        if self.is_hot && !self.plan.calling.contains(&id) {
            self.copy_to_cells(body);
        }
        for &(_, local) in self.plan.spoiled.iter().filter(|&&(spoiler, _)| spoiler == id) {
            self.code.state.cells &= !self.cell_bit(local);
        }
        if self.plan.forgetful.contains(&id)
            || self.code.state.held.is_none_or(|local| !locals.contains(&local))
        {
            (self.code.state.held, self.code.state.has_tag) = (None, false);
        }
        self.code.state.has_tag &=
            self.code.state.held.is_some_and(|local| !has_one_tag(self.slots[&local].holds));
        if self.may_collect(body) {
            self.before_allocating(calls_any_procedure(body));
        }
        let head = self.code.label();
        self.loops.insert(id, Loop { head, locals, state: self.code.state });
        self.code.place(head);
    }

    /// Gives a cell to each local on the stack that a loop reads.
    fn copy_to_cells(&mut self, body: &Expr) {
        let reads =
            body.descendants().filter(|expr| self.flow.is_reached(expr) && self.known(expr).is_none());
        for local in reads.filter_map(|expr| self.local(expr)).collect::<BTreeSet<_>>() {
            if let Some(&slot) = self.slots.get(&local).filter(|slot| slot.form != Form::Absent)
                && self.cell_bit(local) == 0
                && self.cells.len() < CELLS
            {
                self.load(slot, !has_one_tag(slot.holds));
                self.cells.push(local);
                self.write_cell(local);
            }
        }
    }

    pub(super) fn continue_loop(&mut self, id: LoopId, operands: &[Expr]) {
        let Loop { head, locals, state: assumed } = self.loops[&id].clone();
        let is_changed = |&(local, operand): &(LocalId, &Expr)| {
            self.local(operand) != Some(local) || self.is_assigned(local)
        };
        let changes: Vec<(LocalId, &Expr)> =
            locals.iter().copied().zip(operands).filter(is_changed).collect();
        let mut waiting = Vec::new();
        for (index, &(local, operand)) in changes.iter().enumerate() {
            let (form, later) = (self.written_form(local), &changes[index + 1..]);
            let is_read_later = later.iter().any(|&(_, later)| mentions(later, local));
            if form != Form::Absent && is_read_later {
                let holds = self.slots[&local].holds;
                let may_collect = later.iter().any(|&(_, later)| self.may_collect(later));
                waiting.push((local, self.push_expr(operand, Form::of(holds, may_collect), holds).form));
                continue;
            }
            self.evaluate_for(operand, form);
            if later.is_empty() && waiting.is_empty() {
                self.code.drop_to(self.code.depth_at(head));
            }
            self.write(local);
        }
        for (local, form) in waiting.into_iter().rev() {
            self.code.emit(if form == Form::Tagged { "pop af; pop hl" } else { "pop hl" });
            self.code.popped(form.words());
            self.write(local);
        }
        if !self.code.is_unreachable {
            self.revise_plan(id, assumed);
        }
        self.code.jump(head);
    }

    /// Notes what the head of a loop took for granted and does not hold as it comes round.
    fn revise_plan(&mut self, id: LoopId, assumed: State) {
        let now = self.code.state;
        let lost =
            self.cells.iter().enumerate().filter(|(index, _)| (assumed.cells & !now.cells) >> index & 1 == 1);
        self.plan.spoiled.extend(lost.map(|(_, &local)| (id, local)));
        if now.calls > assumed.calls {
            self.plan.calling.insert(id);
        }
        // Most calls of a recursive function return at once, and need no check.
        if now.is_checked && !assumed.is_checked && id != WHOLE_FUNCTION {
            self.plan.checking.insert(id);
        }
        if assumed.held.is_some() && (now.held != assumed.held || assumed.has_tag && !now.has_tag) {
            self.plan.forgetful.insert(id);
        }
    }
}
