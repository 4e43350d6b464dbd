//! The forms of a program, of a library's body, or of what is given to `eval`.
//!
//! A procedure may mention a variable that is defined below it, and which may hide one of the library's. So values
//! wait to be expanded until every name is declared, or until a macro's name is about to change its meaning.

use super::Compiler;
use super::ast::{Ast, TopId};
use super::body::Item;
use super::scope::{Meaning, ScopeId, Special};
use super::syntax::{Name, Syntax};
use crate::Error;
use crate::ir::{Constant, Primitive};

enum Waiting {
    /// An expression, or the value of a variable.
    Form(Option<TopId>, Syntax),
    /// The bodies of libraries, which need not wait but must keep their turn.
    Expanded(Vec<Ast>),
}

impl Compiler {
    /// With `may_defer`, what follows a call to `eval` or `load` is compiled when that has run, to see its macros.
    pub(super) fn top_level(
        &mut self,
        forms: Vec<Syntax>,
        scope: ScopeId,
        may_defer: bool,
    ) -> Result<Vec<Ast>, Error> {
        let (mut waiting, mut expanded) = (Vec::new(), Vec::new());
        let (mut forms, mut spliced) = (forms.into_iter(), Vec::new());
        loop {
            let Some(item) = self.next_item(&mut spliced, scope)? else {
                let Some(form) = forms.next() else { break };
                self.budget.start_form(&form);
                spliced.push(form);
                continue;
            };
            match item {
                Item::Definition(name, value) => {
                    let count = self.forms_that_keep_syntax(name, &waiting, scope);
                    self.expand_waiting(waiting.drain(..count), scope, &mut expanded)?;
                    waiting.push(Waiting::Form(Some(self.declare_top(name, scope)), value));
                }
                Item::Macro(name, meaning) => {
                    if self.names.symbol(name) == name && self.lookup(name, scope).is_some() {
                        self.expand_waiting(waiting.drain(..), scope, &mut expanded)?;
                    }
                    self.bind(scope, name, meaning);
                }
                Item::Import(form) => waiting.push(Waiting::Expanded(self.import(&form, scope)?)),
                Item::Library(form) => waiting.push(Waiting::Expanded(self.define_library(&form)?)),
                Item::Expression(form) => {
                    let defers = may_defer && self.evaluates(&form, scope) && forms.len() + spliced.len() > 0;
                    let place = form.place;
                    waiting.push(Waiting::Form(None, form));
                    if defers {
                        let index = Ast::Constant(Constant::Integer(self.deferred.len() as i64));
                        let rest = Ast::Primitive(Primitive::CompileRest, vec![index], place);
                        waiting.push(Waiting::Expanded(vec![Ast::Call(Box::new(rest), Vec::new(), place)]));
                        self.deferred.push((spliced.into_iter().rev().chain(forms).collect(), scope));
                        self.needed.is_open = true;
                        break;
                    }
                }
            }
        }
        self.expand_waiting(waiting.into_iter(), scope, &mut expanded)?;
        self.budget.end_form();
        Ok(expanded)
    }

    fn evaluates(&self, form: &Syntax, scope: ScopeId) -> bool {
        let Some(Meaning::Top(top)) = self.head(form, scope) else { return false };
        self.tops[top.0].in_library && matches!(&**self.names.text(self.tops[top.0].name), "eval" | "load")
    }

    /// How many of the waiting forms still mean syntax by a name that is about to become a variable. If it is the
    /// library's syntax, procedures that cannot have run yet mean the variable.
    fn forms_that_keep_syntax(&self, name: Name, waiting: &[Waiting], scope: ScopeId) -> usize {
        let runs = |waiting: &Waiting| {
            matches!(waiting, Waiting::Form(_, form) if form.items().is_some()
                && !matches!(self.head(form, scope), Some(Meaning::Special(Special::Lambda | Special::Wrapper | Special::Quote))))
        };
        match self.lookup(name, scope) {
            Some(Meaning::Macro(_)) if self.bound_in(scope, name).is_some() => waiting.len(),
            Some(Meaning::Macro(_) | Meaning::Special(_)) => {
                waiting.iter().rposition(runs).map_or(0, |last| last + 1)
            }
            _ => 0,
        }
    }

    pub(super) fn declare_top(&mut self, name: Name, scope: ScopeId) -> TopId {
        let hides = match self.lookup(name, scope) {
            Some(Meaning::Top(top)) if self.tops[top.0].scope != scope => Some(top),
            Some(Meaning::Top(top)) if self.bound_in(scope, name).is_some() => return top,
            _ => None,
        };
        let top = self.new_top(scope, name);
        self.tops[top.0].hides = hides;
        top
    }

    pub(super) fn note_definition(&mut self, top: TopId) {
        self.tops[top.0].stores += 1;
        self.tops[top.0].is_defined = true;
    }

    fn expand_waiting(
        &mut self,
        waiting: impl Iterator<Item = Waiting>,
        scope: ScopeId,
        expanded: &mut Vec<Ast>,
    ) -> Result<(), Error> {
        for each in waiting {
            let (top, form) = match each {
                Waiting::Form(top, form) => (top, form),
                Waiting::Expanded(forms) => {
                    expanded.extend(forms);
                    continue;
                }
            };
            self.budget.start_form(&form);
            expanded.push(match top {
                None => self.expand(&form, scope)?,
                Some(top) => {
                    let value = self.named_value(self.tops[top.0].name, &form, scope)?;
                    self.note_definition(top);
                    Ast::DefineTop(top, Box::new(value))
                }
            });
            self.budget.end_form();
        }
        Ok(())
    }
}
