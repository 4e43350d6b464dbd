//! Finds what a program can reach, expanding library definitions as it meets them, and settles the flags of
//! `%uses` and `%if-used`.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::Compiler;
use super::ast::{Ast, TopId};
use super::scope::ScopeId;
use super::syntax::Name;
use crate::Error;

/// What a piece of code needs.
#[derive(Default)]
struct Needs {
    tops: Vec<TopId>,
    flags: Vec<Name>,
    /// What more it needs once a flag is set.
    guarded: Vec<(Name, Needs)>,
}

impl Needs {
    fn add(&mut self, ast: &Ast) {
        match ast {
            Ast::Top(top, _) | Ast::SetTop(top, ..) | Ast::DefineTop(top, _) => self.tops.push(*top),
            Ast::Uses(flag) => self.flags.push(*flag),
            Ast::IfUsed(flag, arms) => {
                let mut needs = Needs::default();
                needs.add(&arms[0]);
                self.guarded.push((*flag, needs));
                return self.add(&arms[1]);
            }
            _ => {}
        }
        ast.for_each_child(|child| self.add(child));
    }
}

impl Compiler {
    /// In an open program, later input may use anything.
    pub(super) fn is_used(&self, flag: Name) -> bool {
        self.dialect.is_open || self.flags.contains(&flag)
    }

    pub(super) fn link(&mut self, root: &Ast) -> Result<(), Error> {
        let mut needs = Needs::default();
        needs.add(root);
        let mut pending = vec![needs];
        let mut waiting = FxHashMap::<Name, Vec<Needs>>::default();
        while let Some(Needs { tops, flags, guarded }) = pending.pop() {
            for flag in flags {
                self.flags.insert(flag);
                pending.extend(waiting.remove(&flag).unwrap_or_default());
            }
            for (flag, needs) in guarded {
                if self.is_used(flag) { &mut pending } else { waiting.entry(flag).or_default() }.push(needs);
            }
            for top in tops {
                if let Some(value) = self.reach(top)? {
                    let mut needs = Needs::default();
                    needs.add(&value);
                    pending.push(needs);
                }
            }
        }
        Ok(())
    }

    /// The value of a variable that is reached for the first time.
    fn reach(&mut self, top: TopId) -> Result<Option<Rc<Ast>>, Error> {
        if self.tops[top.0].linked {
            return Ok(None);
        }
        if let Some(form) = self.tops[top.0].unexpanded.clone() {
            let value = self.named_value(self.tops[top.0].name, &form, ScopeId::LIBRARY)?;
            if !value.is_constant() && !matches!(value, Ast::Lambda(..)) {
                return Err(self.malformed(&form, "a lambda or a constant"));
            }
            self.tops[top.0].value = Some(Rc::new(value));
            self.tops[top.0].stores += 1;
        }
        self.tops[top.0].linked = true;
        Ok(self.tops[top.0].value.clone())
    }
}
