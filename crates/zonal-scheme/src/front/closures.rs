//! Closure analysis: which variables each lambda needs, and which local functions need no closure at all.
//!
//! A local function that is only ever called is *lifted*: it takes its free variables as extra arguments.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Compiler;
use super::ast::{Ast, Lambda, VariableId};

/// The facts about one top-level function and the lambdas inside it.
#[derive(Default)]
pub struct Closures {
    /// The variables that each lambda mentions and does not bind, by its id.
    free: FxHashMap<usize, BTreeSet<VariableId>>,
    /// The variables that are free in some lambda.
    pub captured: FxHashSet<VariableId>,
    pub lifted: FxHashMap<VariableId, Lifted>,
}

#[derive(Clone, Copy)]
pub struct Lifted {
    pub lambda: usize,
    pub required: usize,
    pub rest: bool,
}

impl Closures {
    pub fn of(compiler: &Compiler, lambda: &Lambda) -> Closures {
        let mut walk =
            Walk { compiler, facts: Closures::default(), depths: FxHashMap::default(), open: Vec::new() };
        walk.lambda(lambda);
        walk.facts
    }

    pub fn free(&self, lambda: &Lambda) -> impl Iterator<Item = VariableId> {
        self.free[&lambda.id].iter().copied()
    }

    /// The variables that a lambda must be given: its own, and those of the lifted functions that it calls.
    pub fn needs(&self, lambda: usize) -> Vec<VariableId> {
        let mut seen = self.free[&lambda].clone();
        let mut pending: Vec<_> = seen.iter().copied().collect();
        while let Some(variable) = pending.pop() {
            if let Some(lifted) = self.lifted.get(&variable) {
                pending.extend(self.free[&lifted.lambda].iter().filter(|&&more| seen.insert(more)));
            }
        }
        seen.into_iter().filter(|variable| !self.lifted.contains_key(variable)).collect()
    }
}

struct Walk<'a> {
    compiler: &'a Compiler,
    facts: Closures,
    /// How many lambdas enclose each variable's binding.
    depths: FxHashMap<VariableId, usize>,
    /// The free variables so far of the enclosing lambdas.
    open: Vec<BTreeSet<VariableId>>,
}

impl Walk<'_> {
    fn bind(&mut self, variables: impl Iterator<Item = VariableId>) {
        self.depths.extend(variables.map(|variable| (variable, self.open.len())));
    }

    fn mention(&mut self, variable: VariableId) {
        for free in self.open[self.depths[&variable]..].iter_mut().rev() {
            self.facts.captured.insert(variable);
            if !free.insert(variable) {
                break;
            }
        }
    }

    fn lambda(&mut self, lambda: &Lambda) {
        self.open.push(BTreeSet::new());
        self.bind(lambda.parameters.iter().copied());
        self.visit(&lambda.body);
        self.facts.free.insert(lambda.id, self.open.pop().unwrap_or_default());
    }

    fn visit(&mut self, ast: &Ast) {
        match ast {
            Ast::Local(variable, _) | Ast::SetLocal(variable, ..) => {
                self.facts.lifted.remove(variable);
                self.mention(*variable);
            }
            Ast::Call(operator, operands, _)
                if let Ast::Local(callee, _) = **operator
                    && let Some(&Lifted { required, rest, .. }) = self.facts.lifted.get(&callee)
                    && (operands.len() == required || (rest && operands.len() > required)) =>
            {
                self.mention(callee);
                return operands.iter().for_each(|operand| self.visit(operand));
            }
            Ast::Let(bindings, ..) | Ast::Loop(_, bindings, ..) => {
                self.bind(bindings.iter().map(|binding| binding.0))
            }
            Ast::Fix(lambdas, body, _) => {
                self.bind(lambdas.iter().map(|binding| binding.0));
                self.facts.lifted.extend(lambdas.iter().map(|(variable, lambda)| {
                    (*variable, Lifted { lambda: lambda.id, required: lambda.required(), rest: lambda.rest })
                }));
                lambdas.iter().for_each(|(_, lambda)| self.lambda(lambda));
                return self.visit(body);
            }
            Ast::Lambda(lambda) => return self.lambda(lambda),
            Ast::IfUsed(flag, arms) => return self.visit(&arms[usize::from(!self.compiler.is_used(*flag))]),
            _ => {}
        }
        ast.for_each_child(|child| self.visit(child));
    }
}
