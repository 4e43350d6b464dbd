//! Expands expressions.

use super::Compiler;
use super::ast::{Ast, Lambda, Top, TopId, Variable, VariableId};
use super::scope::{Meaning, ScopeId, Special};
use super::syntax::{Datum, Name, Place, Syntax};
use crate::Error;
use crate::ir::{Constant, Fault, MAX_NESTING};

impl Compiler {
    pub(super) fn expand(&mut self, form: &Syntax, scope: ScopeId) -> Result<Ast, Error> {
        self.spend(4, form.place)?;
        self.nested(1, form.place, |this| {
            let form = this.expand_head(form.clone(), scope)?;
            match &form.datum {
                Datum::Name(name) => this.reference(*name, form.place, scope),
                Datum::List(items) if !items.is_empty() => this.combination(&form, items, scope),
                Datum::List(_) => {
                    Err(this.error(form.place, "`()` is no expression: write `'()` for the empty list"))
                }
                Datum::Dotted(_) => Err(this.malformed(&form, "a list without a dot")),
                Datum::Labelled(..) | Datum::Label(_) => {
                    Err(this.error(form.place, "a datum label may stand only in quoted data"))
                }
                _ => Ok(Ast::Quote(form)),
            }
        })
    }

    pub(super) fn expand_all(&mut self, forms: &[Syntax], scope: ScopeId) -> Result<Vec<Ast>, Error> {
        forms.iter().map(|form| self.expand(form, scope)).collect()
    }

    pub(super) fn new_variable(&mut self, name: Name) -> VariableId {
        self.variables.push(Variable {
            name,
            uses: 0,
            first_use: usize::MAX,
            assigned: false,
            checked: false,
        });
        VariableId(self.variables.len() - 1)
    }

    pub(super) fn new_top(&mut self, scope: ScopeId, name: Name) -> TopId {
        self.tops.push(Top::new(name, scope));
        let top = TopId(self.tops.len() - 1);
        self.bind(scope, name, Meaning::Top(top));
        top
    }

    pub(super) fn reference(&mut self, name: Name, place: Place, scope: ScopeId) -> Result<Ast, Error> {
        let text = self.names.text(name);
        match self.lookup(name, scope) {
            Some(Meaning::Local(id)) => {
                let variable = &mut self.variables[id.0];
                variable.uses += 1;
                variable.first_use = variable.first_use.min(self.budget.clock());
                Ok(Ast::Local(id, place))
            }
            Some(Meaning::Top(id)) => {
                let top = &self.tops[id.0];
                let is_early = top.stores == 0 && self.lambda_depth == 0;
                Ok(Ast::Top(top.hides.filter(|_| is_early).unwrap_or(id), place))
            }
            Some(Meaning::Computed(procedure)) => Ok(Ast::Call(
                Box::new(self.reference(procedure, place, ScopeId::LIBRARY)?),
                Vec::new(),
                place,
            )),
            Some(Meaning::NeedsWide) => {
                self.needed.is_wide = true;
                Err(self.error(place, format!("`{text}` needs --wide")))
            }
            Some(Meaning::Missing(reason)) => {
                Err(self.error(place, format!("`{text}` is not available: {reason}")))
            }
            Some(_) => Err(self.error(place, format!("`{text}` is syntax, and has no value here"))),
            None => {
                let symbol = self.names.symbol(name);
                self.check_imported(symbol, place)?;
                self.check_case(symbol, place)?;
                let home = self.top_level_of(name, scope);
                match self.bound_in(home, symbol) {
                    Some(_) => Err(self.error(place, format!("`{text}` is not defined where this macro is"))),
                    None => Ok(Ast::Top(self.new_top(home, symbol), place)),
                }
            }
        }
    }

    fn combination(&mut self, form: &Syntax, items: &[Syntax], scope: ScopeId) -> Result<Ast, Error> {
        let (operands, mut place) = (&items[1..], form.place);
        let meaning = self.head(form, scope);
        match &meaning {
            Some(Meaning::Special(special)) => return self.special(*special, form, operands, scope),
            Some(Meaning::Primitive(primitive)) if primitive.accepts(operands.len()) => {
                return Ok(Ast::Primitive(*primitive, self.expand_all(operands, scope)?, place));
            }
            Some(Meaning::Top(top)) if self.tops[top.0].in_library => {
                if let Some(inline) = self.tops[top.0].inline.clone()
                    && let Some(rewritten) = self.apply_macro(&inline, form, scope)?
                {
                    return self.expand(&rewritten, scope);
                }
                place.procedure = place.procedure.or(items[0].name());
            }
            _ => place.procedure = items[0].name(),
        }
        if operands.len() > MAX_NESTING {
            return Err(self.error(place, format!("a call may have at most {MAX_NESTING} operands")));
        }
        let operator = self.expand(&items[0], scope)?;
        self.call(operator, operands, place, scope)
    }

    fn call(
        &mut self,
        operator: Ast,
        operands: &[Syntax],
        place: Place,
        scope: ScopeId,
    ) -> Result<Ast, Error> {
        let operands = self.expand_all(operands, scope)?;
        Ok(match operator {
            Ast::Lambda(lambda) if !lambda.rest && lambda.accepts(operands.len()) => {
                self.bind_all(lambda.parameters.into_iter().zip(operands).collect(), lambda.body, place)
            }
            // A named `let`. Variables are unique by now, so the operands may move into its scope.
            Ast::Fix(lambdas, body, _) if matches!(*body, Ast::Local(..)) => {
                self.fix(lambdas, Ast::Call(body, operands, place), place)
            }
            operator => Ast::Call(Box::new(operator), operands, place),
        })
    }

    /// A call to a procedure of the library.
    pub(super) fn call_library(
        &mut self,
        name: &str,
        operands: Vec<Ast>,
        place: Place,
    ) -> Result<Ast, Error> {
        let name = self.names.intern(name);
        Ok(Ast::Call(Box::new(self.reference(name, place, ScopeId::LIBRARY)?), operands, place))
    }

    fn special(
        &mut self,
        special: Special,
        form: &Syntax,
        operands: &[Syntax],
        scope: ScopeId,
    ) -> Result<Ast, Error> {
        let place = form.place;
        match (special, operands) {
            (Special::Quote, [datum]) => Ok(Ast::Quote(datum.clone())),
            (Special::Quasiquote, [template]) => self.quasiquote(template, 1, scope),
            (Special::Lambda | Special::Wrapper, [formals, body @ ..]) if !body.is_empty() => {
                self.lambda(formals, body, special == Special::Wrapper, place, scope)
            }
            (Special::If, [test, arms @ ..]) if matches!(arms.len(), 1 | 2) => {
                self.conditional(test, arms, scope)
            }
            (Special::Or, _) => {
                let mut choices =
                    self.nested(operands.len(), place, |this| this.expand_all(operands, scope))?;
                let last = choices.pop().unwrap_or(Ast::Constant(Constant::Boolean(false)));
                Ok(choices.into_iter().rfold(last, |rest, first| Ast::Or(Box::new([first, rest]))))
            }
            (Special::Set, [Syntax { datum: Datum::Name(name), .. }, value]) => {
                self.assign(*name, value, place, scope)
            }
            (Special::Begin | Special::CondExpand | Special::Include | Special::IncludeFolded, _) => {
                let forms = self.splice(special, form)?;
                Ok(Ast::sequence(self.expand_all(&forms, scope)?))
            }
            (Special::LetSyntax | Special::LetrecSyntax, [bindings, body @ ..]) if !body.is_empty() => {
                let inner = self.new_scope(scope);
                let home = if special == Special::LetSyntax { scope } else { inner };
                for binding in bindings.items().unwrap_or(std::slice::from_ref(bindings)) {
                    let Some([Syntax { datum: Datum::Name(name), .. }, rules]) = binding.items() else {
                        return Err(self.malformed(binding, "(keyword (syntax-rules ...))"));
                    };
                    let meaning = self.transformer(*name, rules, home)?;
                    self.bind(inner, *name, meaning);
                }
                self.body(body, place, inner)
            }
            (Special::Letrec, _) => self.definitions(operands, true, place, scope),
            (Special::SyntaxError, [Syntax { datum: Datum::String(message), .. }, irritants @ ..]) => {
                let irritants = irritants.iter().map(|irritant| format!(" {}", self.names.show(irritant)));
                Err(self.error(place, format!("{message}{}", irritants.collect::<String>())))
            }
            (Special::Define | Special::DefineSyntax, _) => {
                Err(self.error(place, "a definition may stand only at the top level or in a body"))
            }
            (Special::Import, _) => Err(self.error(place, "`import` may stand only at the top level")),
            (Special::DefineLibrary, _) => {
                Err(self.error(place, "`define-library` may stand only at the top level"))
            }
            _ => self.library_special(special, form, operands, scope),
        }
    }

    fn library_special(
        &mut self,
        special: Special,
        form: &Syntax,
        operands: &[Syntax],
        scope: ScopeId,
    ) -> Result<Ast, Error> {
        let (place, first) = (form.place, operands.first().and_then(Syntax::name));
        match (special, first, operands) {
            (Special::Fail, Some(name), [_, value])
                if let Some(fault) = Fault::named(self.names.text(name)) =>
            {
                Ok(Ast::Fail(fault, Box::new(self.expand(value, scope)?), place))
            }
            (Special::Nest | Special::Leftward, ..) if operands.len() > MAX_NESTING => {
                Err(self.runaway(place))
            }
            (Special::Nest, _, [outer @ .., last]) => {
                let around =
                    |inner, outer: &Syntax| Syntax::list([outer.split().0, &[inner]].concat(), outer.place);
                self.expand(&outer.iter().rfold(last.clone(), around), scope)
            }
            (Special::Leftward, _, [operator, first, others @ ..]) => {
                let apply =
                    |left, right: &Syntax| Syntax::list([operator.clone(), left, right.clone()], place);
                self.expand(&others.iter().fold(first.clone(), apply), scope)
            }
            (Special::Uses, Some(flag), [_]) => Ok(Ast::Uses(self.names.symbol(flag))),
            (Special::IfUsed, Some(flag), [_, used, unused]) => {
                let arms = [self.expand(used, scope)?, self.expand(unused, scope)?];
                Ok(Ast::IfUsed(self.names.symbol(flag), Box::new(arms)))
            }
            (Special::IfString, _, [subject, yes, no]) => {
                self.expand(if matches!(subject.datum, Datum::String(_)) { yes } else { no }, scope)
            }
            (Special::IfBoxed, _, [subject, yes, no]) => {
                self.expand(if self.is_boxed(subject) { yes } else { no }, scope)
            }
            (Special::Position, Some(_), [_, list]) => {
                let position = list.split().0.iter().position(|item| item.name() == first);
                Ok(Ast::Constant(
                    position.map_or(Constant::Boolean(false), |at| Constant::Integer(at as i64)),
                ))
            }
            (Special::NewType, Some(name), [_]) => {
                let name = self.names.text(name).trim_start_matches('<').trim_end_matches('>');
                let name = Ast::Quote(Syntax::new(Datum::String(name.into()), place));
                if self.lambda_depth == 0 {
                    Ok(name)
                } else {
                    self.call_library("string-copy", vec![name], place)
                }
            }
            (Special::Features, _, []) => {
                let features =
                    self.features().map(|text| Syntax::new(Datum::Name(self.names.intern(text)), place));
                Ok(Ast::Quote(Syntax::list(features.collect::<Vec<_>>(), place)))
            }
            (Special::Eof, _, []) => Ok(Ast::Constant(Constant::Eof)),
            (Special::Undefined, _, []) => Ok(Ast::Constant(Constant::Undefined)),
            _ => Err(self.malformed(form, usage(special))),
        }
    }

    fn conditional(&mut self, test: &Syntax, arms: &[Syntax], scope: ScopeId) -> Result<Ast, Error> {
        let test = self.expand(test, scope)?;
        let mut arm =
            |index: usize| arms.get(index).map_or(Ok(Ast::UNSPECIFIED), |arm| self.expand(arm, scope));
        match test {
            // Only the library makes these, and it relies on the other arm not being expanded.
            Ast::Constant(constant) => arm(usize::from(constant == Constant::Boolean(false))),
            test => Ok(Ast::If(Box::new([test, arm(0)?, arm(1)?]))),
        }
    }

    fn assign(&mut self, name: Name, value: &Syntax, place: Place, scope: ScopeId) -> Result<Ast, Error> {
        let value = Box::new(self.expand(value, scope)?);
        let reference = self.reference(name, place, scope)?;
        let is_own = |top: &Top| match top.in_library {
            true => self.names.text(name).starts_with('%'),
            false => self.find_binding(name, scope).is_some_and(|(_, binder)| binder == top.scope),
        };
        match reference {
            Ast::Local(variable, _) => {
                self.variables[variable.0].assigned = true;
                Ok(Ast::SetLocal(variable, value, place))
            }
            Ast::Top(top, _) if is_own(&self.tops[top.0]) => {
                self.tops[top.0].stores += 1;
                Ok(Ast::SetTop(top, value, place))
            }
            _ => {
                let name = self.names.text(name);
                Err(self.error(
                    place,
                    format!(
                        "`{name}` belongs to the library that it came from: `define` your own to assign it"
                    ),
                ))
            }
        }
    }

    fn lambda(
        &mut self,
        formals: &Syntax,
        body: &[Syntax],
        is_wrapper: bool,
        place: Place,
        scope: ScopeId,
    ) -> Result<Ast, Error> {
        let (scope, (required, rest)) = (self.new_scope(scope), formals.split());
        let mut parameters = Vec::new();
        for formal in required.iter().chain(rest) {
            let name = formal.name().ok_or_else(|| self.malformed(formal, "a variable's name"))?;
            let variable = self.new_variable(name);
            if self.bind(scope, name, Meaning::Local(variable)).is_some() {
                return Err(self.error(formal.place, format!("`{}` is bound twice", self.names.text(name))));
            }
            parameters.push(variable);
        }
        self.lambda_depth += 1;
        let body = self.body(body, place, scope);
        self.lambda_depth -= 1;
        self.lambdas += 1;
        let (id, rest, in_library) = (self.lambdas, rest.is_some(), is_wrapper || self.is_in_library(place));
        let lambda = Lambda { id, name: None, place, parameters, rest, in_library, is_wrapper, body: body? };
        Ok(Ast::Lambda(Box::new(lambda)))
    }
}

fn usage(special: Special) -> &'static str {
    match special {
        Special::Quote => "(quote datum)",
        Special::Quasiquote => "(quasiquote template)",
        Special::Lambda | Special::Wrapper => "parameters and a body",
        Special::If => "(if test consequent) or (if test consequent alternative)",
        Special::Set => "(set! variable expression)",
        Special::LetSyntax | Special::LetrecSyntax => "bindings and a body",
        Special::SyntaxError => "(syntax-error \"message\" irritant ...)",
        Special::SyntaxRules => "an expression; `syntax-rules` belongs in `define-syntax`",
        _ => "an identifier",
    }
}
