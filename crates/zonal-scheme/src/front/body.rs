//! Definitions, and the bodies, local functions and loops that they become.

use std::iter::successors;
use std::path::{Path, PathBuf};

use super::Compiler;
use super::ast::{Ast, Lambda, VariableId};
use super::scope::{Meaning, ScopeId, Special};
use super::syntax::{Datum, Name, Place, Syntax};
use crate::ir::Constant;
use crate::{Error, Source};

/// Files that each include the next twice would otherwise be read an exponential number of times.
const MAX_INCLUDES: usize = 1_000;

/// A form of a body or program, expanded just far enough to tell what it is.
pub(super) enum Item {
    Definition(Name, Syntax),
    Macro(Name, Meaning),
    Import(Syntax),
    Library(Syntax),
    Expression(Syntax),
}

/// A body's variable with its value, or an expression between definitions.
struct Step {
    variable: Option<VariableId>,
    value: Ast,
    /// The expander's clock before and after the value.
    span: (usize, usize),
    /// Whether the variable must exist before any value is computed.
    is_declared_first: bool,
}

impl Compiler {
    /// The forms that `begin`, `cond-expand` or `include` stands for.
    pub(super) fn splice(&mut self, special: Special, form: &Syntax) -> Result<Vec<Syntax>, Error> {
        let Some([_, operands @ ..]) = form.items() else {
            return Err(self.malformed(form, "a list without a dot"));
        };
        self.spend(operands.len(), form.place)?;
        match special {
            Special::Begin => Ok(operands.to_vec()),
            Special::CondExpand => self.choose_clause(operands).map(<[_]>::to_vec),
            _ => {
                let files = operands.iter().map(|file| self.include(file, special == Special::IncludeFolded));
                Ok(files.collect::<Result<Vec<_>, _>>()?.concat())
            }
        }
    }

    fn include(&mut self, file: &Syntax, fold_case: bool) -> Result<Vec<Syntax>, Error> {
        let Datum::String(name) = &file.datum else {
            return Err(self.malformed(file, "a file's name as a string"));
        };
        self.include_path(&self.folder_of(file.place.source).join(&**name), file.place, fold_case)
    }

    pub(super) fn folder_of(&self, source: u32) -> PathBuf {
        let path = Path::new(self.program.sources[source as usize].name());
        path.parent().unwrap_or(path).to_owned()
    }

    /// The forms of a file that the form at `place` asks for.
    pub(super) fn include_path(
        &mut self,
        path: &Path,
        place: Place,
        fold_case: bool,
    ) -> Result<Vec<Syntax>, Error> {
        self.includes += 1;
        if self.includes > MAX_INCLUDES {
            return Err(self.error(place, format!("a program may have at most {MAX_INCLUDES} includes")));
        } else if !self.may_include {
            return Err(self.error(place, "this program may not open files"));
        }
        let path_of = |source: u32| Path::new(self.program.sources[source as usize].name());
        let mut includers = successors(Some(place.source), |source| self.includers.get(source).copied());
        if let Ok(real) = path.canonicalize()
            && includers.any(|source| path_of(source).canonicalize().is_ok_and(|outer| outer == real))
        {
            return Err(self.error(
                place,
                format!("{} includes itself", path.file_name().unwrap_or_default().display()),
            ));
        }
        match Source::read(path) {
            Ok(source) => {
                let index = self.program.sources.len() as u32;
                self.read(source, fold_case).inspect(|_| _ = self.includers.insert(index, place.source))
            }
            Err(error) if error.location().is_none() => Err(error.located(self.locate(place))),
            Err(error) => Err(error),
        }
    }

    /// Takes the next item from a stack of forms.
    pub(super) fn next_item(
        &mut self,
        forms: &mut Vec<Syntax>,
        scope: ScopeId,
    ) -> Result<Option<Item>, Error> {
        while let Some(form) = forms.pop() {
            let form = self.expand_head(form, scope)?;
            return Ok(Some(match (self.head(&form, scope), form.items()) {
                (
                    Some(Meaning::Special(
                        special @ (Special::Begin
                        | Special::CondExpand
                        | Special::Include
                        | Special::IncludeFolded),
                    )),
                    _,
                ) => {
                    forms.extend(self.splice(special, &form)?.into_iter().rev());
                    continue;
                }
                (Some(Meaning::Special(Special::Define)), _) => {
                    let (name, value) = self.definition(&form)?;
                    Item::Definition(name, value)
                }
                (Some(Meaning::Special(Special::DefineSyntax)), items) => {
                    let Some([_, Syntax { datum: Datum::Name(name), .. }, rules]) = items else {
                        return Err(self.malformed(&form, "(define-syntax keyword (syntax-rules ...))"));
                    };
                    Item::Macro(*name, self.transformer(*name, rules, scope)?)
                }
                (Some(Meaning::Special(Special::Import)), _) => Item::Import(form),
                (Some(Meaning::Special(Special::DefineLibrary)), _) => Item::Library(form),
                _ => Item::Expression(form),
            }));
        }
        Ok(None)
    }

    /// The name and the value of a `define` form.
    pub(super) fn definition(&mut self, form: &Syntax) -> Result<(Name, Syntax), Error> {
        match form.items() {
            Some([_, Syntax { datum: Datum::Name(name), .. }, value]) => return Ok((*name, value.clone())),
            Some([_, header, body @ ..]) if !body.is_empty() => {
                if let ([Syntax { datum: Datum::Name(name), .. }, formals @ ..], rest) = header.split() {
                    let lambda = Syntax::new(Datum::Name(self.library_name("lambda")), form.place);
                    let formals = Syntax::dotted(formals.to_vec(), rest.cloned(), header.place);
                    return Ok((*name, Syntax::list([&[lambda, formals], body].concat(), form.place)));
                }
            }
            _ => {}
        }
        Err(self.malformed(form, "(define name expression) or (define (name parameter ...) body ...)"))
    }

    /// Expands a variable's value. A lambda takes the variable's name.
    pub(super) fn named_value(&mut self, name: Name, value: &Syntax, scope: ScopeId) -> Result<Ast, Error> {
        let mut value = self.expand(value, scope)?;
        if let Ast::Lambda(lambda) = &mut value {
            lambda.name = Some(name);
        }
        Ok(value)
    }

    /// Expands definitions and expressions in a scope of their own, as `letrec*` does.
    pub(super) fn body(&mut self, forms: &[Syntax], place: Place, outer: ScopeId) -> Result<Ast, Error> {
        self.definitions(forms, false, place, outer)
    }

    /// As `body`, or with `are_simultaneous` as `letrec` does. Only a continuation can tell them apart.
    pub(super) fn definitions(
        &mut self,
        forms: &[Syntax],
        are_simultaneous: bool,
        place: Place,
        outer: ScopeId,
    ) -> Result<Ast, Error> {
        let scope = self.new_scope(outer);
        let (mut forms, mut items) = (forms.iter().rev().cloned().collect(), Vec::new());
        while let Some(item) = self.next_item(&mut forms, scope)? {
            match item {
                Item::Definition(name, value) => {
                    let variable = self.new_variable(name);
                    if self.bind(scope, name, Meaning::Local(variable)).is_some() {
                        return Err(
                            self.error(value.place, format!("`{}` is defined twice", self.names.text(name)))
                        );
                    }
                    items.push((Some(variable), value));
                }
                Item::Macro(name, meaning) => drop(self.bind(scope, name, meaning)),
                Item::Import(form) | Item::Library(form) | Item::Expression(form) => items.push((None, form)),
            }
        }
        let defining = items.iter().rposition(|(variable, _)| variable.is_some()).map_or(0, |last| last + 1);
        self.nested(defining, place, |this| {
            let mut steps = Vec::new();
            for (variable, form) in items {
                let start = this.budget.clock();
                let value = match variable {
                    Some(variable) => this.named_value(this.variables[variable.0].name, &form, scope)?,
                    None => this.expand(&form, scope)?,
                };
                steps.push(Step {
                    variable,
                    value,
                    span: (start, this.budget.clock()),
                    is_declared_first: false,
                });
            }
            let mut body: Vec<_> = steps.drain(defining..).map(|step| step.value).collect();
            if !this.is_in_library(place) {
                body.splice(..0, this.allow_reentry(&mut steps, are_simultaneous, place));
            }
            let body = Ast::sequence(body);
            Ok(this.letrec(steps, body, place))
        })
    }

    /// A continuation that returns twice into a value must store into the same variables again, where a `let`
    /// would make new ones. `letrec` then stores all its values again, so it keeps each in a variable of its own.
    /// Returns those stores.
    fn allow_reentry(&mut self, steps: &mut Vec<Step>, are_simultaneous: bool, place: Place) -> Vec<Ast> {
        let is_plain = |step: &Step| step.value.is_constant() || matches!(step.value, Ast::Lambda(_));
        let Some(first) = steps.iter().position(|step| !is_plain(step)) else { return Vec::new() };
        self.has_computed_definition = true;
        if !self.dialect.reenters {
            return Vec::new();
        }
        let mut stores = Vec::new();
        for mut step in steps.split_off(first) {
            if let Some(id) = step.variable.filter(|_| !matches!(step.value, Ast::Lambda(_))) {
                step.is_declared_first = true;
                if are_simultaneous {
                    let kept = self.new_variable(self.variables[id.0].name);
                    let value = std::mem::replace(&mut step.value, Ast::Local(kept, place));
                    steps.push(Step {
                        variable: Some(kept),
                        value,
                        span: step.span,
                        is_declared_first: false,
                    });
                    stores.push(Ast::SetLocal(id, Box::new(Ast::Local(kept, place)), place));
                }
            }
            steps.push(step);
        }
        stores
    }

    /// Builds `letrec*` from the inside out. Neighbouring lambdas are bound together, and other values one by one.
    /// Only a variable that is mentioned before its turn is declared first, assigned later and checked.
    fn letrec(&mut self, mut steps: Vec<Step>, mut body: Ast, place: Place) -> Ast {
        let is_lambda = |step: &Step| step.variable.is_some() && matches!(step.value, Ast::Lambda(..));
        let mut early = Vec::new();
        while let Some(last) = steps.last() {
            let lambdas = steps.iter().rev().take_while(|step| is_lambda(step)).count();
            let ready = if lambdas > 0 { steps[steps.len() - lambdas].span.0 } else { last.span.1 };
            let (mut fixed, mut effects) = (Vec::new(), Vec::new());
            for Step { variable, value, is_declared_first, .. } in
                steps.split_off(steps.len() - lambdas.max(1))
            {
                let Some(id) = variable else {
                    effects.push(value);
                    continue;
                };
                let variable = &mut self.variables[id.0];
                variable.checked = variable.first_use <= ready;
                if variable.checked || is_declared_first || (lambdas > 0 && variable.assigned) {
                    variable.assigned = true;
                    early.push((id, Ast::Constant(Constant::Undefined)));
                    effects.push(Ast::SetLocal(id, Box::new(value), place));
                } else if let Ast::Lambda(lambda) = value {
                    fixed.push((id, *lambda));
                } else {
                    body = Ast::Let(vec![(id, value)], Box::new(body), place);
                }
            }
            effects.push(body);
            body = self.fix(fixed, Ast::sequence(effects), place);
        }
        self.bind_all(early, body, place)
    }

    /// A `let`, whose lambdas become local functions.
    pub(super) fn bind_all(&mut self, bindings: Vec<(VariableId, Ast)>, body: Ast, place: Place) -> Ast {
        let (mut values, mut lambdas) = (Vec::new(), Vec::new());
        for (variable, value) in bindings {
            match value {
                Ast::Lambda(mut lambda) if !self.variables[variable.0].assigned => {
                    lambda.name = Some(self.variables[variable.0].name);
                    lambdas.push((variable, *lambda));
                }
                value => values.push((variable, value)),
            }
        }
        let body = self.fix(lambdas, body, place);
        if values.is_empty() { body } else { Ast::Let(values, Box::new(body), place) }
    }

    /// Binds local functions. One alone, which the body only calls and which only tail-calls itself, is a loop.
    pub(super) fn fix(&mut self, mut lambdas: Vec<(VariableId, Lambda)>, body: Ast, place: Place) -> Ast {
        let [(name, lambda)] = &mut lambdas[..] else {
            return if lambdas.is_empty() { body } else { Ast::Fix(lambdas, Box::new(body), place) };
        };
        let (name, arity) = (*name, Some(lambda.parameters.len()).filter(|_| !lambda.rest));
        let is_call = |ast: &Ast| {
            matches!(ast, Ast::Call(operator, operands, _)
                if Some(operands.len()) == arity && matches!(**operator, Ast::Local(callee, _) if callee == name))
        };
        let mut calls = 1;
        lambda.body.for_each_tail(&mut |tail| calls += usize::from(is_call(tail)));
        match (is_call(&body) && calls == self.variables[name.0].uses, body) {
            (true, Ast::Call(_, operands, _)) => {
                let (_, mut lambda) = lambdas.remove(0);
                lambda.body.for_each_tail(&mut |tail| {
                    if let (true, Ast::Call(_, operands, _)) = (is_call(tail), &mut *tail) {
                        *tail = Ast::Continue(name, std::mem::take(operands));
                    }
                });
                Ast::Loop(
                    name,
                    lambda.parameters.into_iter().zip(operands).collect(),
                    Box::new(lambda.body),
                    place,
                )
            }
            (_, body) => Ast::Fix(lambdas, Box::new(body), place),
        }
    }
}
