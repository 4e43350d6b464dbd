//! Values on the stack: how each is laid out, loaded and stored.

use zonal_scheme::ir::Expr;

use super::Generator;
use super::liveness::Event;
use crate::flow::{Kinds, Type};

/// A function may push this many words between checks of the stack. A check leaves a page, for four such frames
/// (its own, the arguments of a callee's tail call, that function's and a leaf's), the runtime and an interrupt.
const UNCHECKED_WORDS: usize = 18;
/// Integers in this range cannot be taken for the address of an object in the heap.
const HARMLESS: std::ops::RangeInclusive<i32> = -256..=0x7ff;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Form {
    /// Its value is known, or is kept elsewhere.
    Absent,
    /// A payload that the collector need not see, and whose tag is known.
    Bare,
    Tagged,
}

impl Form {
    /// While the heap can be collected, an integer keeps its tag unless it is harmless.
    pub fn of(value: Type, may_collect: bool) -> Form {
        let is_harmless = !may_collect || HARMLESS.contains(&value.low) && HARMLESS.contains(&value.high);
        match value.kinds.tag() {
            _ if value.is_never() || value.constant().is_some() => Form::Absent,
            Some(_)
                if !value.kinds.meets(Kinds::IN_HEAP) && (value.kinds != Kinds::INTEGER || is_harmless) =>
            {
                Form::Bare
            }
            _ => Form::Tagged,
        }
    }

    pub fn words(self) -> usize {
        self as usize
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Slot {
    pub form: Form,
    /// The depth of the stack with it on top.
    pub depth: usize,
    /// All that it may hold.
    pub holds: Type,
}

impl Generator<'_> {
    /// Pushes the value in HL, of type `value`, as a slot that may come to hold any of `holds`.
    pub(super) fn push(&mut self, value: Type, form: Form, holds: Type) -> Slot {
        if form != Form::Absent {
            self.code.keeping("push hl");
        }
        if form == Form::Tagged {
            self.load_tag(value);
            self.code.keeping("push af");
        }
        self.pushed(form, holds)
    }

    fn pushed(&mut self, form: Form, holds: Type) -> Slot {
        self.code.pushed(form.words());
        if form != Form::Absent {
            self.code.note(Event::Write(self.code.state.depth));
        }
        if self.code.state.unchecked > UNCHECKED_WORDS {
            self.check_stack();
        }
        Slot { form, depth: self.code.state.depth, holds }
    }

    pub(super) fn check_stack(&mut self) {
        self.code.keeping(if self.is_hot {
            "ex de,hl; ld hl,(stack_floor); add hl,sp; ex de,hl; call nc,stack_low"
        } else {
            "call check_stack"
        });
        (self.code.state.unchecked, self.code.state.is_checked) = (0, true);
        self.spoil_pointers();
    }

    /// Whether a stub can push an expression without loading it.
    pub(super) fn is_pushed_directly(&self, expr: &Expr, form: Form) -> bool {
        let is_scalar = self.known(expr).is_some() && self.flow.type_of(expr).origin.is_none();
        let is_on_stack =
            self.slot_of(expr).is_some_and(|slot| slot.form == Form::Tagged) && !self.is_held(expr);
        form == Form::Tagged && !self.is_hot && (is_scalar || is_on_stack)
    }

    /// Evaluates an expression onto the stack, leaving nothing of use in the registers.
    pub(super) fn push_expr(&mut self, expr: &Expr, form: Form, holds: Type) -> Slot {
        let value = self.flow.type_of(expr);
        let is_short = self.is_pushed_directly(expr, form);
        let stub = match (self.known(expr), self.slot_of(expr)) {
            (Some(constant), _) if is_short && value.origin.is_none() => {
                let (tag, payload) = self.data.value(constant);
                let body = format!("ld hl,{payload}; ex (sp),hl; ld a,{tag}; push af; jp (hl)");
                self.stubs
                    .add(&format!("push_{tag}_{}", payload.replace('-', "minus_")).to_lowercase(), &body)
            }
            (_, Some(slot)) if is_short => {
                self.code.note(Event::Read(slot.depth));
                let offset = self.offset(slot);
                self.stubs.add(
                    &format!("push_local_{offset}"),
                    &format!("ld hl,{}; jp push_stack_value", offset + 3),
                )
            }
            _ => {
                self.evaluate_for(expr, form);
                return self.push(value, form, holds);
            }
        };
        self.code.emit(&format!("call {stub}"));
        self.pushed(form, holds)
    }

    pub(super) fn evaluate_for(&mut self, expr: &Expr, form: Form) {
        match form {
            Form::Absent => self.effect(expr),
            Form::Bare => self.payload(expr),
            Form::Tagged => self.tagged(expr),
        }
    }

    /// The bytes from the stack pointer to a slot.
    fn offset(&self, slot: Slot) -> usize {
        (self.code.state.depth - slot.depth) * 2
    }

    fn payload_offset(&self, slot: Slot) -> usize {
        self.offset(slot) + if slot.form == Form::Tagged { 2 } else { 0 }
    }

    /// Puts the tag of the value in HL into A.
    pub(super) fn load_tag(&mut self, value: Type) {
        if !self.code.state.has_tag && !self.code.is_unreachable {
            match value.kinds.tag().expect("a value of several tags is loaded with its tag") as u8 {
                0 => self.code.keeping("xor a"),
                tag => self.code.keeping(&format!("ld a,{tag}")),
            }
            self.code.state.has_tag = true;
        }
    }

    /// Loads a slot's payload, and its tag too if it has one and that is wanted. Keeps B and DE.
    pub(super) fn load(&mut self, slot: Slot, wants_tag: bool) {
        self.code.note(Event::Read(slot.depth));
        let (offset, payload) = (self.offset(slot), self.payload_offset(slot));
        let with_tag = slot.form == Form::Tagged && (wants_tag || offset == 0);
        let instructions = match (with_tag, self.is_hot) {
            _ if payload == 0 => "pop hl; push hl".into(),
            _ if payload == 2 => "pop af; pop hl; push hl; push af".into(),
            (true, true) => format!(
                "ld hl,{}; add hl,sp; ld a,(hl); inc hl; ld c,(hl); inc hl; ld h,(hl); ld l,c",
                offset + 1
            ),
            (false, true) => format!("ld hl,{payload}; add hl,sp; ld a,(hl); inc hl; ld h,(hl); ld l,a"),
            (true, false) => {
                self.stubs.call(&format!("local_{offset}"), &format!("ld hl,{}; jp stack_value", offset + 3))
            }
            (false, false) => {
                self.stubs.call(&format!("word_{payload}"), &format!("ld hl,{}; jp stack_word", payload + 2))
            }
        };
        self.code.emit(&instructions);
        self.code.state.has_tag = with_tag;
    }

    /// The form in which `store` needs the value: a tag that cannot change is not stored again.
    pub(super) fn stored_form(form: Form, holds: Type) -> Form {
        if form == Form::Tagged && holds.kinds.tag().is_some() { Form::Bare } else { form }
    }

    /// Stores HL, and A if `stored_form` says so.
    pub(super) fn store(&mut self, slot: Slot) {
        let (offset, payload) = (self.offset(slot), self.payload_offset(slot));
        let instructions = match (Generator::stored_form(slot.form, slot.holds), self.is_hot) {
            (Form::Absent, _) => return,
            (Form::Bare, _) if payload == 0 => "pop bc; push hl".into(),
            (Form::Bare, _) if payload == 2 => "pop de; pop bc; push hl; push de".into(),
            (Form::Bare, true) => {
                format!("ex de,hl; ld hl,{payload}; add hl,sp; ld (hl),e; inc hl; ld (hl),d")
            }
            (Form::Bare, false) => {
                let body =
                    format!("ex de,hl; ld hl,{}; add hl,sp; ld (hl),e; inc hl; ld (hl),d; ret", payload + 2);
                self.stubs.call(&format!("set_word_{payload}"), &body)
            }
            (Form::Tagged, _) if offset == 0 => "pop bc; pop bc; push hl; push af".into(),
            (Form::Tagged, _) => {
                let body = format!("ex de,hl; ld hl,{}; jp set_stack_value", offset + 3);
                self.stubs.call(&format!("set_local_{offset}"), &body)
            }
        };
        self.code.note(Event::Write(slot.depth));
        if instructions.starts_with("pop") {
            self.code.keeping(&instructions)
        } else {
            self.code.emit(&instructions)
        }
    }
}
