//! Getting a primitive's operands into registers, and checking them.
//!
//! The effects and faults come in the virtual machine's order: all the operands, then their checks.

use zonal_scheme::ir::{Expr, Primitive};

use super::Generator;
use super::code::Flag;
use super::data::fault_label;
use super::frame::{Form, Slot};
use crate::flow::{Extra, IMMEDIATES, Kinds, Need, Type};

/// Which of two operands is in HL. The other is in DE.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum InHl {
    First,
    Second,
}

impl Generator<'_> {
    pub(super) fn may_collect(&self, expr: &Expr) -> bool {
        self.flow.effects(expr).allocates
    }

    /// The slot of an operand that has been evaluated ahead of its use.
    pub(super) fn spilled(&self, expr: &Expr) -> Option<Slot> {
        self.spills.iter().find(|(spilled, _)| std::ptr::eq(*spilled, expr)).map(|&(_, slot)| slot)
    }

    /// Evaluates operands onto the stack, from where `then` reads them when it comes to them.
    pub(super) fn with_spilled(
        &mut self,
        operands: &[Expr],
        may_collect: bool,
        then: impl FnOnce(&mut Self),
    ) {
        let (depth, count) = (self.code.state.depth, self.spills.len());
        for operand in operands {
            let holds = self.flow.type_of(operand);
            let slot = self.push_expr(operand, Form::of(holds, may_collect), holds);
            self.spills.push((operand, slot));
        }
        then(self);
        self.spills.truncate(count);
        self.code.pop_to(depth);
    }

    /// Whether evaluating an expression keeps B and DE.
    pub(super) fn is_light(&self, expr: &Expr) -> bool {
        use Primitive as P;
        match expr {
            _ if self.known(expr).is_some() || self.spilled(expr).is_some() => true,
            Expr::Local(_) | Expr::Captured(_) | Expr::Global(..) => true,
            Expr::Primitive(P::Car | P::Cdr | P::BindingRef | P::CharacterToInteger, operands, _) => {
                self.is_light(&operands[0])
            }
            Expr::Primitive(P::VectorLength | P::StringLength | P::BytevectorLength, operands, _) => {
                self.is_light(&operands[0])
            }
            _ => false,
        }
    }

    /// Whether an expression is light, and can as well be evaluated after these.
    pub(super) fn is_stable(&self, expr: &Expr, later: &[Expr]) -> bool {
        let is_fixed = match expr {
            Expr::Local(local) => !self.is_assigned(*local),
            _ => matches!(expr, Expr::Captured(_)) || self.spilled(expr).is_some(),
        };
        let is_undisturbed = || later.iter().all(|later| !self.flow.effects(later).acts);
        self.known(expr).is_some()
            || self.is_light(expr) && self.is_pure(expr) && (is_fixed || is_undisturbed())
    }

    /// Loads and checks a single operand, and returns its type after that.
    pub(super) fn operand(&mut self, operand: &Expr, need: Need) -> Type {
        self.payload(operand);
        self.check(self.flow.type_of(operand), need)
    }

    /// Loads and checks two operands' payloads.
    pub(super) fn payloads(&mut self, [first, second]: &[Expr; 2], needs: [Need; 2]) -> InHl {
        let is_sound = |index: usize| needs[index].is_met_by(self.flow.type_of([first, second][index]));
        let (first_is_sound, second_is_sound) = (is_sound(0), is_sound(1));
        let can_wait = first_is_sound && self.is_stable(first, std::slice::from_ref(second));
        if let Some(constant) = self.known(second).filter(|_| second_is_sound) {
            self.operand(first, needs[0]);
            self.code.keeping(&format!("ld de,{}", self.data.value(constant).1));
            InHl::First
        } else if let Some(constant) = self.known(first).filter(|_| first_is_sound) {
            self.operand(second, needs[1]);
            self.code.keeping(&format!("ld de,{}", self.data.value(constant).1));
            InHl::Second
        } else if second_is_sound && self.is_in_cell_after(second, first) {
            self.operand(first, needs[0]);
            self.load_de(second, InHl::First)
        } else if first_is_sound && self.is_in_cell_after(first, second) {
            self.operand(second, needs[1]);
            self.load_de(first, InHl::Second)
        } else if can_wait && !self.is_held(first) && (self.is_held(second) || !self.is_light(second)) {
            self.operand(second, needs[1]);
            self.code.emit("ex de,hl");
            self.payload(first);
            InHl::First
        } else {
            self.both([first, second], needs, false);
            InHl::Second
        }
    }

    /// Whether an operand is a local that is in its cell, and is likely to be there after the other has run.
    fn is_in_cell_after(&mut self, operand: &Expr, other: &Expr) -> bool {
        !self.flow.effects(other).acts && !self.is_held(operand) && self.cell_of(operand).is_some()
    }

    /// Loads a local as the other operand than the one in HL, and says which is then in HL.
    fn load_de(&mut self, local: &Expr, in_hl: InHl) -> InHl {
        if let Some(cell) = self.cell_of(local) {
            self.code.keeping(&format!("ld de,({cell})"));
            return in_hl;
        }
        self.code.emit("ex de,hl");
        self.payload(local);
        if in_hl == InHl::First { InHl::Second } else { InHl::First }
    }

    /// Loads and checks two operands' payloads into the registers that `wanted` says.
    pub(super) fn payloads_as(&mut self, operands: &[Expr; 2], needs: [Need; 2], wanted: InHl) {
        if self.payloads(operands, needs) != wanted {
            self.code.emit("ex de,hl");
        }
    }

    /// Loads and checks the first operand into DE, with its tag in B if asked, and the second into HL.
    pub(super) fn both(&mut self, [first, second]: [&Expr; 2], needs: [Need; 2], wants_first_tag: bool) {
        let (mut left, right) = (self.flow.type_of(first), self.flow.type_of(second));
        let checks_first_early = needs[0].is_met_by(left) || self.is_pure(second);
        let carries_tag = wants_first_tag || !checks_first_early;
        if let Some(constant) = self.known(first).filter(|_| needs[0].is_met_by(left)) {
            self.payload(second);
            let (tag, payload) = self.data.value(constant);
            self.code.keeping(&format!(
                "ld de,{payload}{}",
                if carries_tag { format!("; ld b,{tag}") } else { String::new() }
            ));
        } else if self.is_light(second) {
            self.payload(first);
            if checks_first_early {
                left = self.check(left, needs[0]);
            }
            match left.kinds.tag() {
                _ if !carries_tag => {}
                Some(tag) if !self.code.state.has_tag => self.code.keeping(&format!("ld b,{}", tag as u8)),
                _ => self.code.keeping("ld b,a"),
            }
            self.code.emit("ex de,hl");
            self.payload(second);
        } else {
            let is_tagged = carries_tag
                || !needs[0].is_met_by(left)
                || Form::of(left, self.may_collect(second)) == Form::Tagged;
            let slot = self.push_expr(first, if is_tagged { Form::Tagged } else { Form::Bare }, left);
            self.payload(second);
            self.code.keeping(if is_tagged { "pop bc; pop de" } else { "pop de" });
            self.code.popped(slot.form.words());
        }
        if needs[0].is_met_by(left) {
            self.check(right, needs[1]);
        } else if needs == [Need::NUMBER; 2] {
            self.load_tag(right);
            self.code.keeping("call need_numbers");
        } else {
            self.code.emit("call swap_operands");
            self.code.state.has_tag = true;
            self.check(left, needs[0]);
            self.code.yielding("call swap_operands");
            self.code.state.has_tag = right.kinds.tag().is_none();
            self.check(right, needs[1]);
        }
        if needs[0].passed(left).is_never() || needs[1].passed(right).is_never() {
            self.code.stop();
        }
    }

    /// Checks the value in HL, and returns its type after that. Keeps B, DE and HL.
    pub(super) fn check(&mut self, value: Type, need: Need) -> Type {
        let raise = fault_label(need.fault);
        if !value.kinds.is_within(need.kinds) {
            self.load_tag(value);
            let test = kind_test(need.kinds);
            let check = match self.is_hot {
                true => format!("{test}; call nz,{raise}"),
                false => self
                    .stubs
                    .call(&raise.replace("raise_not", "need"), &format!("{test}; ret z; jp {raise}")),
            };
            self.code.keeping(&check);
        }
        let value = value.only(need.kinds);
        match need.extra {
            _ if need.is_met_by(value) => {}
            Extra::Nothing => {}
            Extra::Byte => self.code.keeping("call need_byte"),
            Extra::Mutable => self.code.testing("call need_mutable"),
        }
        if need.passed(value).is_never() {
            self.code.stop();
        }
        need.passed(value)
    }

    /// Tests whether the value in HL is of the wanted kind, which it may or may not be. Keeps B, DE and HL.
    pub(super) fn test_kinds(&mut self, value: Type, wanted: Kinds) -> Flag {
        let (yes, no) = (value.kinds & wanted, value.kinds & !wanted);
        if !no.meets(yes.with_same_tags()) {
            self.code.keeping(&tag_test(yes));
            return Flag::Zero;
        }
        match IMMEDIATES.iter().position(|entry| entry.2 == wanted) {
            Some(0) if value.kinds.is_within(Kinds::IMMEDIATE) => self.code.testing("ld a,l; or a"),
            Some(0) => self.code.testing("dec a; or l"),
            Some(index) if value.kinds.is_within(Kinds::IMMEDIATE) => {
                self.code.testing(&format!("ld a,l; cp {}", IMMEDIATES[index].0))
            }
            Some(_) if wanted == Kinds::NULL => self.code.keeping("call is_null"),
            Some(index) => self.code.keeping(&format!("ld c,{}; call is_constant", IMMEDIATES[index].0)),
            None => {
                self.load_tag(value);
                self.code.keeping(&kind_test(wanted));
            }
        }
        Flag::Zero
    }
}

/// Instructions that set the zero flag if the value in A and HL is of a kind, and keep it.
fn kind_test(kinds: Kinds) -> String {
    match kinds {
        Kinds::SYMBOL => "call is_symbol".into(),
        Kinds::BYTEVECTOR => "call is_bytevector".into(),
        Kinds::LONG => "call is_long".into(),
        Kinds::FLOAT => "call is_float".into(),
        _ => tag_test(kinds),
    }
}

fn tag_test(kinds: Kinds) -> String {
    match kinds.tag().expect("a tested kind has one tag") as u8 {
        0 => "or a".into(),
        tag => format!("cp {tag}"),
    }
}
