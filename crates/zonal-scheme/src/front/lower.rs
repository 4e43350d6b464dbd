//! Expanded code to the intermediate form. Only what is reached gets lowered, which shakes the tree.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Compiler;
use super::ast::{Ast, Lambda, Lowered, TopId, VariableId};
use super::closures::Closures;
use super::syntax::{Name, Place, Syntax};
use crate::ir::{
    Constant, Expr, Fault, Function, FunctionId, Global, GlobalId, LocalId, LoopId, Primitive, Site, SiteId,
    SourceId,
};

const TRUE: Expr = Expr::Constant(Constant::Boolean(true));
const UNDEFINED: Expr = Expr::Constant(Constant::Undefined);

impl Compiler {
    /// Lowers a top-level function, and every one that it reaches.
    pub(super) fn lower(&mut self, lambda: &Lambda) -> FunctionId {
        let id = self.reserve_function(lambda);
        self.lower_unit(id, lambda);
        self.lower_reached();
        id
    }

    pub(super) fn lower_reached(&mut self) {
        while let Some((id, ast)) = self.unlowered.pop() {
            if let Ast::Lambda(lambda) = &*ast {
                self.lower_unit(id, lambda);
            }
        }
    }

    fn lower_unit(&mut self, id: FunctionId, lambda: &Lambda) {
        let (closures, continuations) = (Closures::of(self, lambda), self.names.intern("continuations"));
        let copies_stack = !lambda.in_library && self.is_used(continuations);
        let (functions, recursive) = Default::default();
        Unit { compiler: self, closures, copies_stack, functions, recursive, frame: Frame::default() }
            .function(id, lambda, &[], &[]);
    }

    fn reserve_function(&mut self, lambda: &Lambda) -> FunctionId {
        let name = lambda.name.map_or_else(|| "lambda".into(), |name| self.names.text(name).clone());
        let (required, rest, in_library) = (lambda.required(), lambda.rest, lambda.in_library);
        let (locals, captures, escapes, body) = (0, 0, false, UNDEFINED);
        self.program.functions.push(Function {
            name,
            required,
            rest,
            locals,
            captures,
            escapes,
            in_library,
            body,
        });
        FunctionId(self.program.functions.len() - 1)
    }

    /// A refusal waits until lowering ends, so that an open program's tables stay whole.
    fn quoted(&mut self, datum: &Syntax) -> Constant {
        self.constant(datum).unwrap_or_else(|error| {
            self.refusal.get_or_insert(error);
            Constant::Unspecified
        })
    }

    pub(super) fn lower_top(&mut self, id: TopId) -> Lowered {
        let top = &self.tops[id.0];
        if let Some(lowered) = top.lowered {
            return lowered;
        }
        let (name, is_fixed) = (self.names.text(top.name).clone(), top.stores == 1 && !self.dialect.is_open);
        let initial = match &top.value.clone() {
            Some(ast) if let Ast::Lambda(lambda) = &**ast => {
                let function = self.reserve_function(lambda);
                self.unlowered.push((function, ast.clone()));
                return *self.tops[id.0].lowered.insert(Lowered::Function(function));
            }
            Some(ast) if let Ast::Quote(datum) = &**ast => self.quoted(datum),
            Some(ast) if let Ast::Constant(constant) = **ast => constant,
            _ => Constant::Undefined,
        };
        let lowered = if is_fixed && initial != Constant::Undefined {
            Lowered::Constant(initial)
        } else {
            self.program.globals.push(Global { name, initial });
            Lowered::Global(GlobalId(self.program.globals.len() - 1))
        };
        *self.tops[id.0].lowered.insert(lowered)
    }

    fn site(&mut self, place: Place) -> SiteId {
        let procedure = place.procedure.map(|name| self.names.text(name).clone());
        let site = Site { source: SourceId(place.source as usize), offset: place.offset as usize, procedure };
        self.program.sites.push(site);
        SiteId(self.program.sites.len() - 1)
    }

    fn procedure(&mut self, function: FunctionId) -> Expr {
        self.program.functions[function.0].escapes = true;
        Expr::Constant(Constant::Procedure(function))
    }
}

/// One top-level function and the lambdas inside it.
struct Unit<'a> {
    compiler: &'a mut Compiler,
    closures: Closures,
    /// Whether a continuation may copy its frames, so that every assigned variable needs a binding.
    copies_stack: bool,
    /// The lifted functions, each with the variables that it takes before its own parameters.
    functions: FxHashMap<VariableId, (FunctionId, Rc<[VariableId]>)>,
    /// The variables that hold a closure which is captured before it exists.
    recursive: FxHashSet<VariableId>,
    frame: Frame,
}

/// The function being lowered.
#[derive(Default)]
struct Frame {
    homes: FxHashMap<VariableId, Home>,
    locals: usize,
    loops: FxHashMap<VariableId, LoopId>,
}

#[derive(Clone, Copy)]
enum Home {
    Value(LocalId),
    Binding(LocalId),
    Captured(usize),
}

fn with(bindings: Vec<(LocalId, Expr)>, body: Expr) -> Expr {
    if bindings.is_empty() { body } else { Expr::Let(bindings, Box::new(body)) }
}

fn sequence(mut items: Vec<Expr>) -> Expr {
    let last = items.pop().unwrap_or(Expr::Constant(Constant::Unspecified));
    items.retain(|item| !matches!(item, Expr::Constant(_)));
    if items.is_empty() {
        return last;
    }
    items.push(last);
    Expr::Sequence(items)
}

fn branch(test: Expr, consequent: Expr, alternative: Expr) -> Expr {
    match test {
        Expr::Constant(Constant::Boolean(false)) => alternative,
        Expr::Constant(_) => consequent,
        test => Expr::If(Box::new([test, consequent, alternative])),
    }
}

fn is_boolean(expr: &Expr) -> bool {
    match expr {
        Expr::Constant(constant) => matches!(constant, Constant::Boolean(_)),
        Expr::Primitive(primitive, ..) => primitive.is_predicate(),
        Expr::If(parts) => parts[1..].iter().all(is_boolean),
        _ => false,
    }
}

impl Unit<'_> {
    fn primitive(&mut self, primitive: Primitive, operands: Vec<Expr>, place: Place) -> Expr {
        Expr::Primitive(primitive, operands, self.compiler.site(place))
    }

    fn new_local(&mut self) -> LocalId {
        self.frame.locals += 1;
        LocalId(self.frame.locals - 1)
    }

    /// Whether all who use the variable must go through one binding.
    fn is_shared(&self, variable: VariableId) -> bool {
        let may_be_copied = self.copies_stack || self.closures.captured.contains(&variable);
        (self.compiler.variables[variable.0].assigned && may_be_copied) || self.recursive.contains(&variable)
    }

    /// Gives a variable its local, and says what that starts with.
    fn declare(&mut self, variable: VariableId, value: Expr, place: Place) -> (LocalId, Expr) {
        let (local, is_shared) = (self.new_local(), self.is_shared(variable));
        self.frame.homes.insert(variable, if is_shared { Home::Binding(local) } else { Home::Value(local) });
        (local, if is_shared { self.primitive(Primitive::MakeBinding, vec![value], place) } else { value })
    }

    /// The body of a function or loop, whose parameters arrive as plain values in these locals.
    fn with_parameters(&mut self, parameters: Vec<(VariableId, LocalId)>, body: &Ast, place: Place) -> Expr {
        let mut shared = Vec::new();
        for (variable, local) in parameters {
            if self.is_shared(variable) {
                shared.push(self.declare(variable, Expr::Local(local), place));
            } else {
                self.frame.homes.insert(variable, Home::Value(local));
            }
        }
        with(shared, self.value(body))
    }

    fn function(&mut self, id: FunctionId, lambda: &Lambda, passed: &[VariableId], captured: &[VariableId]) {
        let outer = std::mem::take(&mut self.frame);
        // Passed variables go first, since a rest parameter must be last.
        for &variable in passed {
            let home = if self.is_shared(variable) { Home::Binding } else { Home::Value }(self.new_local());
            self.frame.homes.insert(variable, home);
        }
        self.frame
            .homes
            .extend(captured.iter().enumerate().map(|(index, &variable)| (variable, Home::Captured(index))));
        let parameters = lambda.parameters.iter().map(|&variable| (variable, self.new_local())).collect();
        let body = self.with_parameters(parameters, &lambda.body, lambda.place);
        let function = &mut self.compiler.program.functions[id.0];
        function.required += passed.len();
        (function.body, function.captures) = (body, captured.len());
        function.locals = std::mem::replace(&mut self.frame, outer).locals;
    }

    fn binding(&mut self, variable: VariableId, place: Place) -> Expr {
        match self.frame.homes[&variable] {
            Home::Value(local) => self.primitive(Primitive::MakeBinding, vec![Expr::Local(local)], place),
            Home::Binding(local) => Expr::Local(local),
            Home::Captured(index) => Expr::Captured(index),
        }
    }

    fn read(&mut self, variable: VariableId, place: Place) -> Expr {
        if let Home::Value(local) = self.frame.homes[&variable] {
            return Expr::Local(local);
        }
        let binding = self.binding(variable, place);
        self.primitive(Primitive::BindingRef, vec![binding], place)
    }

    fn write(&mut self, variable: VariableId, value: Expr, place: Place) -> Expr {
        if let Home::Value(local) = self.frame.homes[&variable] {
            return Expr::SetLocal(local, Box::new(value));
        }
        let binding = self.binding(variable, place);
        self.primitive(Primitive::BindingSet, vec![binding, value], place)
    }

    fn undefined(&mut self, name: Name, place: Place) -> Expr {
        let name = Expr::Constant(self.compiler.symbol(name));
        Expr::Fail(Fault::Undefined, Box::new(name), self.compiler.site(Place { procedure: None, ..place }))
    }

    fn values(&mut self, items: &[Ast]) -> Vec<Expr> {
        items.iter().map(|item| self.value(item)).collect()
    }

    /// Lowers an expression of which only the truth matters.
    fn test(&mut self, ast: &Ast) -> Expr {
        match ast {
            Ast::Or(parts) => branch(self.test(&parts[0]), TRUE, self.test(&parts[1])),
            Ast::If(parts) => branch(self.test(&parts[0]), self.test(&parts[1]), self.test(&parts[2])),
            _ => self.value(ast),
        }
    }

    fn value(&mut self, ast: &Ast) -> Expr {
        match ast {
            Ast::Constant(constant) => Expr::Constant(*constant),
            Ast::Quote(datum) => Expr::Constant(self.compiler.quoted(datum)),
            Ast::Local(variable, place) => self.local(*variable, *place),
            Ast::SetLocal(variable, value, place) => {
                let value = self.value(value);
                self.write(*variable, value, *place)
            }
            Ast::Top(top, place) => self.top(*top, *place),
            Ast::SetTop(top, value, place) => self.set_top(*top, value, Some(*place)),
            Ast::DefineTop(top, value) => self.set_top(*top, value, None),
            Ast::If(parts) => match self.test(&parts[0]) {
                Expr::Constant(test) => {
                    self.value(&parts[if test == Constant::Boolean(false) { 2 } else { 1 }])
                }
                test => branch(test, self.value(&parts[1]), self.value(&parts[2])),
            },
            Ast::Or(parts) => match (self.value(&parts[0]), self.value(&parts[1])) {
                (first, second) if is_boolean(&first) => branch(first, TRUE, second),
                (first @ Expr::Local(_), second) => branch(first.clone(), first, second),
                (first, second) => {
                    let local = self.new_local();
                    with(vec![(local, first)], branch(Expr::Local(local), Expr::Local(local), second))
                }
            },
            Ast::Sequence(items) => sequence(self.values(items)),
            Ast::Let(bindings, body, place) => {
                let bindings = bindings.iter().map(|(variable, value)| {
                    let value = self.value(value);
                    self.declare(*variable, value, *place)
                });
                with(bindings.collect(), self.value(body))
            }
            Ast::Fix(lambdas, body, place) => self.fix(lambdas, body, *place),
            Ast::Loop(name, bindings, body, place) => {
                let id = LoopId(self.frame.loops.len());
                self.frame.loops.insert(*name, id);
                let starts: Vec<_> =
                    bindings.iter().map(|(_, value)| (self.new_local(), self.value(value))).collect();
                let parameters =
                    bindings.iter().zip(&starts).map(|(binding, start)| (binding.0, start.0)).collect();
                Expr::Loop(id, starts, Box::new(self.with_parameters(parameters, body, *place)))
            }
            Ast::Continue(name, operands) => Expr::Continue(self.frame.loops[name], self.values(operands)),
            Ast::Lambda(lambda) => self.closure(lambda),
            Ast::Call(operator, operands, place) => self.call(operator, operands, *place),
            Ast::Primitive(primitive, operands, place) => {
                let operands = self.values(operands);
                self.primitive(*primitive, operands, *place)
            }
            Ast::Fail(fault, value, place) => {
                Expr::Fail(*fault, Box::new(self.value(value)), self.compiler.site(*place))
            }
            Ast::Uses(_) => Expr::Constant(Constant::Unspecified),
            Ast::IfUsed(flag, arms) => self.value(&arms[usize::from(!self.compiler.is_used(*flag))]),
        }
    }

    fn local(&mut self, id: VariableId, place: Place) -> Expr {
        let (value, variable) = (self.read(id, place), &self.compiler.variables[id.0]);
        if !variable.checked {
            return value;
        }
        let failure = self.undefined(variable.name, place);
        branch(self.primitive(Primitive::Eq, vec![value.clone(), UNDEFINED], place), failure, value)
    }

    fn top(&mut self, top: TopId, place: Place) -> Expr {
        match self.compiler.lower_top(top) {
            Lowered::Function(function) => self.compiler.procedure(function),
            Lowered::Constant(constant) => Expr::Constant(constant),
            Lowered::Global(global) => {
                Expr::Global(global, self.compiler.site(Place { procedure: None, ..place }))
            }
        }
    }

    /// Defines a global, or assigns it at a place. Assigning one that nothing defines reads it first, to fail.
    fn set_top(&mut self, top: TopId, value: &Ast, assignment: Option<Place>) -> Expr {
        let Lowered::Global(global) = self.compiler.lower_top(top) else {
            unreachable!("a variable with a store left in the code was folded")
        };
        let is_defined = self.compiler.tops[top.0].is_defined;
        let mut steps: Vec<_> =
            assignment.filter(|_| !is_defined).map(|place| self.top(top, place)).into_iter().collect();
        steps.push(Expr::SetGlobal(global, Box::new(self.value(value))));
        sequence(steps)
    }

    fn closure(&mut self, lambda: &Lambda) -> Expr {
        let (id, needs) = (self.compiler.reserve_function(lambda), self.closures.needs(lambda.id));
        self.function(id, lambda, &[], &needs);
        let procedure = self.compiler.procedure(id);
        if needs.is_empty() {
            return procedure;
        }
        let bindings = needs.iter().map(|&variable| self.binding(variable, lambda.place)).collect();
        Expr::Closure(id, bindings, self.compiler.site(lambda.place))
    }

    fn fix(&mut self, lambdas: &[(VariableId, Lambda)], body: &Ast, place: Place) -> Expr {
        let (mut bindings, mut steps) = (Vec::new(), Vec::new());
        let mentioned: FxHashSet<_> =
            lambdas.iter().flat_map(|(_, lambda)| self.closures.free(lambda)).collect();
        for (variable, lambda) in lambdas {
            if self.closures.lifted.contains_key(variable) {
                let lifted = (self.compiler.reserve_function(lambda), self.closures.needs(lambda.id).into());
                self.functions.insert(*variable, lifted);
            } else if mentioned.contains(variable) {
                self.recursive.insert(*variable);
                bindings.push(self.declare(*variable, UNDEFINED, place));
            }
        }
        for (variable, lambda) in lambdas {
            if let Some((id, passed)) = self.functions.get(variable).cloned() {
                self.function(id, lambda, &passed, &[]);
                continue;
            }
            let closure = self.closure(lambda);
            if self.recursive.contains(variable) {
                steps.push(self.write(*variable, closure, place));
            } else {
                bindings.push(self.declare(*variable, closure, place));
            }
        }
        steps.push(self.value(body));
        with(bindings, sequence(steps))
    }

    fn call(&mut self, operator: &Ast, operands: &[Ast], place: Place) -> Expr {
        if let Ast::Local(variable, _) = operator
            && let Some((id, passed)) = self.functions.get(variable).cloned()
        {
            let lifted = self.closures.lifted[variable];
            let mut all: Vec<_> =
                (passed.iter())
                    .map(|&each| {
                        if self.is_shared(each) { self.binding(each, place) } else { self.read(each, place) }
                    })
                    .collect();
            all.extend(self.arguments(operands, lifted.required, lifted.rest, place));
            return Expr::CallKnown(id, all, self.compiler.site(place));
        }
        if let Ast::Top(top, _) = operator
            && let Some(value) = self.compiler.tops[top.0].value.clone()
            && let Ast::Lambda(lambda) = &*value
            && lambda.accepts(operands.len())
        {
            let operands = self.arguments(operands, lambda.required(), lambda.rest, place);
            if lambda.is_wrapper && uses_in_order(lambda) {
                return self.inline(&lambda.body, &mut operands.into_iter(), place);
            }
            let Lowered::Function(id) = self.compiler.lower_top(*top) else {
                unreachable!("it holds a lambda")
            };
            return Expr::CallKnown(id, operands, self.compiler.site(place));
        }
        Expr::Call(Box::new(self.value(operator)), self.values(operands), self.compiler.site(place))
    }

    /// One operand for each parameter, the rest list built on the spot.
    fn arguments(&mut self, operands: &[Ast], required: usize, rest: bool, place: Place) -> Vec<Expr> {
        let mut operands = self.values(operands);
        if rest {
            let cons = |list, item| self.primitive(Primitive::Cons, vec![item, list], place);
            let list = operands.drain(required..).rfold(Expr::Constant(Constant::Null), cons);
            operands.push(list);
        }
        operands
    }

    fn inline(&mut self, body: &Ast, operands: &mut impl Iterator<Item = Expr>, place: Place) -> Expr {
        match body {
            Ast::Local(..) => operands.next().expect("a wrapper uses each parameter once"),
            Ast::Primitive(primitive, parts, _) => {
                let parts = parts.iter().map(|part| self.inline(part, operands, place)).collect();
                self.primitive(*primitive, parts, place)
            }
            constant => self.value(constant),
        }
    }
}

/// Whether a wrapper evaluates each parameter once, in order, so that operands can stand in their places.
fn uses_in_order(lambda: &Lambda) -> bool {
    fn collect(ast: &Ast, used: &mut Vec<VariableId>) {
        if let Ast::Local(variable, _) = ast {
            used.push(*variable);
        }
        ast.for_each_child(|child| collect(child, used));
    }
    let mut used = Vec::new();
    collect(&lambda.body, &mut used);
    used == lambda.parameters
}
