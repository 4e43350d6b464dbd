//! Entering, calling and leaving functions. `runtime/calls.asm` states the convention.

use zonal_scheme::ir::{Expr, FunctionId, LocalId};

use super::Generator;
use super::control::Goal;
use super::frame::{Form, Slot};
use super::liveness::calls_any_procedure;
use super::variables::WHOLE_FUNCTION;
use crate::flow::{Kinds, Place, Type};

impl Generator<'_> {
    /// Whether callers that know nothing about the function can reach it.
    fn is_uniform(&self, function: FunctionId) -> bool {
        self.flow.is_procedure(function) || self.program.fault_handler == Some(function)
    }

    /// The form and type of each parameter.
    fn parameters(&self, function: FunctionId) -> Vec<(Form, Type)> {
        let declared = &self.program.functions[function.0];
        let may_collect = !self.flow.held_in(Place::Allocation(function)).is_never();
        let parameter = |index: usize| {
            let holds = self.flow.held_in(Place::Local(function, LocalId(index)));
            match self.flow.usage[function.0][index].reads {
                _ if self.is_uniform(function) => (Form::Tagged, holds),
                0 => (Form::Absent, holds),
                _ => (Form::of(holds, may_collect), holds),
            }
        };
        (0..declared.required + usize::from(declared.rest)).map(parameter).collect()
    }

    pub(super) fn enter(&mut self) {
        let function = &self.program.functions[self.function.0];
        let parameters = self.parameters(self.function);
        let last = parameters.iter().rposition(|&(form, _)| form != Form::Absent);
        for (index, &(form, holds)) in parameters.iter().enumerate().filter(|&(index, _)| Some(index) != last)
        {
            self.code.state.depth += form.words();
            self.slots.insert(LocalId(index), Slot { form, depth: self.code.state.depth, holds });
        }
        self.argument_words = self.code.state.depth;
        self.code.state.depth += 1;
        if function.captures > 0 {
            self.code.keeping("push de; push bc");
            self.code.pushed(2);
            self.closure = Some(Slot {
                form: Form::Tagged,
                depth: self.code.state.depth,
                holds: Type::of(Kinds::PROCEDURE),
            });
        }
        if let Some(index) = last {
            let (form, holds) = parameters[index];
            self.code.state.has_tag = form == Form::Tagged;
            let is_read = self.flow.usage[self.function.0][index].reads > 0;
            let kept = if is_read { Form::of(holds, self.may_collect(&function.body)) } else { Form::Absent };
            self.bind_held(LocalId(index), holds, kept, holds);
        }
        if self.calls_itself_last(&function.body) {
            self.start_loop(WHOLE_FUNCTION, (0..parameters.len()).map(LocalId).collect(), &function.body);
        }
    }

    fn calls_itself_last(&self, expr: &Expr) -> bool {
        match expr {
            Expr::If(parts) => parts[1..].iter().any(|arm| self.calls_itself_last(arm)),
            Expr::Sequence(parts) => parts.last().is_some_and(|last| self.calls_itself_last(last)),
            Expr::Let(_, body) | Expr::Loop(_, _, body) => self.calls_itself_last(body),
            _ => {
                matches!(expr, Expr::CallKnown(callee, ..) if *callee == self.function)
                    && self.flow.is_reached(expr)
            }
        }
    }

    /// Returns the value in A and HL.
    pub(super) fn leave(&mut self) {
        self.code.take_back_pushes();
        let (locals, arguments) = (self.code.state.depth - self.argument_words - 1, self.argument_words);
        let exit = format!("{}ret", self.unwinding());
        if self.is_hot || exit.matches(';').count() < 3 {
            self.code.leaving(&exit);
        } else {
            let stub = self.stubs.add(&format!("leave_{locals}_{arguments}"), &exit);
            self.code.leaving(&format!("jp {stub}"));
        }
    }

    /// The instructions that leave only the return address of the running function on the stack.
    fn unwinding(&self) -> String {
        let locals = match self.code.state.depth - self.argument_words - 1 {
            few @ ..=7 => "pop bc; ".repeat(few),
            many => format!("ex de,hl; ld hl,{}; add hl,sp; ld sp,hl; ex de,hl; ", many * 2),
        };
        match self.argument_words {
            0 => locals,
            words => format!("{locals}pop de; {}push de; ", "pop bc; ".repeat(words)),
        }
    }

    pub(super) fn call_known(&mut self, function: FunctionId, operands: &[Expr], goal: Goal) {
        if function == self.function && goal == Goal::Return {
            return self.continue_loop(WHOLE_FUNCTION, operands);
        }
        if let Some(shortcut) = self.shortcut_to(function, operands) {
            self.payload(&operands[0]);
            return if goal == Goal::Return && !self.has_places {
                self.transfer(&shortcut, 0, goal)
            } else {
                self.call_routine(&shortcut, 0)
            };
        }
        let parameters = self.parameters(function);
        let words = self.pass(operands, &parameters);
        // These never return, and the return address tells where the error came from.
        let callee = &self.program.functions[function.0];
        let is_raising = callee.in_library && matches!(&*callee.name, "error" | "raise");
        // With places, the user's frame waits for the library too, so that a fault there has one.
        let waits =
            self.has_places && callee.in_library && !self.program.functions[self.function.0].in_library;
        let goal = if is_raising {
            Goal::Effect
        } else if waits && goal == Goal::Return {
            Goal::Tagged
        } else {
            goal
        };
        if goal != Goal::Return && !is_raising && self.allocates_freely(function) {
            self.before_allocating(calls_any_procedure(&callee.body));
        }
        if goal != Goal::Return && self.flow.is_leaf(function) {
            return self.call_routine(&self.data.entry(function), words);
        }
        self.transfer(&self.data.entry(function), words, goal);
    }

    /// The routine of `runtime/reading.asm` that stands in front of a function, if there is one.
    fn shortcut_to(&mut self, function: FunctionId, operands: &[Expr]) -> Option<String> {
        let callee = &self.program.functions[function.0];
        let unit = match &*callee.name {
            _ if !callee.in_library || !self.flow.opens_files => return None,
            "%read-char" => "char",
            "%read-u8" => "byte",
            _ => return None,
        };
        let port = Some(self.flow.type_of(&operands[0]).kinds).filter(|kinds| kinds.meets(Kinds::RECORD))?;
        self.stubs.add(&format!("read_{unit}_slowly"), &format!("jp {}", self.data.entry(function)));
        Some(format!("quick_{unit}{}", if port.tag().is_some() { ".object" } else { "" }))
    }

    /// Comes before a call to an unknown procedure.
    pub(super) fn note_call(&mut self) {
        if self.has_places {
            self.code.keeping("call note_call");
        }
    }

    /// Evaluates arguments into their places, and returns the words pushed.
    pub(super) fn pass(&mut self, operands: &[Expr], parameters: &[(Form, Type)]) -> usize {
        let depth = self.code.state.depth;
        let last = parameters.iter().rposition(|&(form, _)| form != Form::Absent);
        for (index, (operand, &(form, holds))) in operands.iter().zip(parameters).enumerate() {
            let rest = &operands[index + 1..];
            if Some(index) != last {
                self.push_expr(operand, form, holds);
            } else if rest.iter().all(|later| self.is_pure(later)) {
                self.evaluate_for(operand, form);
            } else {
                let slot = self.push_expr(operand, form, holds);
                rest.iter().for_each(|later| self.effect(later));
                self.load(slot, true);
                self.code.pop_to(slot.depth - form.words());
                break;
            }
        }
        self.code.state.depth - depth
    }

    pub(super) fn call(&mut self, whole: &Expr, operator: &Expr, operands: &[Expr], goal: Goal) {
        let waits = !self.is_stable(operator, operands);
        self.with_spilled(if waits { std::slice::from_ref(operator) } else { &[] }, true, |this| {
            this.push_all(operands);
            this.tagged(operator);
            if goal != Goal::Return && this.may_collect(whole) {
                this.before_allocating(true);
            }
            this.note_call();
            let count = operands.len();
            let stub = this.stubs.add(&format!("invoke_{count}"), &format!("ld bc,{count}; jp invoke"));
            this.transfer(&stub, count * Form::Tagged.words(), goal);
        });
    }

    pub(super) fn push_all(&mut self, operands: &[Expr]) {
        for operand in operands {
            self.push_expr(operand, Form::Tagged, self.flow.type_of(operand));
        }
    }

    /// Calls a routine that pops `words` of arguments, or in tail position replaces the running function by it.
    pub(super) fn transfer(&mut self, routine: &str, words: usize, goal: Goal) {
        if goal != Goal::Return {
            if !self.code.state.is_checked {
                self.check_stack();
            }
            return self.call_routine(routine, words);
        }
        if words == 0 {
            self.code.leaving(&format!("{}jp {routine}", self.unwinding()));
        } else {
            let slide = self.slide(words);
            self.code.leaving(&format!("{slide}; jp {routine}"));
        }
        self.code.popped(words);
    }

    fn call_routine(&mut self, routine: &str, words: usize) {
        self.code.yielding(&format!("call {routine}"));
        self.code.popped(words);
        self.code.state.cells = 0;
        self.code.state.calls += 1;
    }

    /// The call that moves the top `words` over the running function's frame.
    fn slide(&mut self, words: usize) -> String {
        let (above, arguments) = (self.code.state.depth - self.argument_words - 1, self.argument_words);
        let name = format!("slide_{words}_{}_{arguments}", above - words);
        if words > 2 || above + arguments > 12 {
            let sizes = [above, arguments, words].map(|words| (words * 2).to_string()).join(",");
            return self.stubs.call(&name, &format!("call slide_arguments; dw {sizes}"));
        }
        let (take, discard, put) = match words {
            1 => ("pop de", "pop bc; ", "push de"),
            _ => ("pop de; pop bc", "inc sp; inc sp; ", "push bc; push de"),
        };
        let caller = if words == 1 && arguments == 0 { "bc" } else { "ix" };
        let (locals, arguments) = (discard.repeat(above - words), discard.repeat(arguments));
        let body = format!("pop iy; {take}; {locals}pop {caller}; {arguments}{put}; push {caller}; jp (iy)");
        self.stubs.call(&name, &body)
    }

    pub(super) fn closure(&mut self, function: FunctionId, bindings: &[Expr]) {
        self.push_all(bindings);
        self.code.yielding(&format!(
            "ld de,{}; ld c,{}; call make_closure",
            self.data.function(function),
            bindings.len()
        ));
        self.code.popped(bindings.len() * Form::Tagged.words());
        self.spoil_pointers();
    }
}
