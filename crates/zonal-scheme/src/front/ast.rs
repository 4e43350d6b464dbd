//! Expanded code, before linking and closure analysis.

use std::rc::Rc;

use super::rules::Macro;
use super::scope::ScopeId;
use super::syntax::{Name, Place, Syntax};
use crate::ir::{Constant, Fault, FunctionId, GlobalId, Primitive};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct VariableId(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TopId(pub usize);

/// A local variable.
pub struct Variable {
    pub name: Name,
    /// The number of reads and assignments.
    pub uses: usize,
    /// When the expander met the first of them.
    pub first_use: usize,
    pub assigned: bool,
    /// Whether it may be read before its definition has run.
    pub checked: bool,
}

/// A top-level variable, the user's or the library's.
pub struct Top {
    pub name: Name,
    /// The outermost scope that defines it.
    pub scope: ScopeId,
    pub in_library: bool,
    /// A library definition that nothing has needed yet.
    pub unexpanded: Option<Syntax>,
    /// How calls to a library procedure are rewritten.
    pub inline: Option<Rc<Macro>>,
    /// What the name meant before the user defined it. Top-level forms above the definition still see that.
    pub hides: Option<TopId>,
    /// The number of definitions and assignments expanded so far.
    pub stores: usize,
    pub is_defined: bool,
    /// Whether the program reads it above its definition.
    pub is_read_early: bool,
    /// The lambda or constant that it holds from the start.
    pub value: Option<Rc<Ast>>,
    pub linked: bool,
    pub lowered: Option<Lowered>,
}

impl Top {
    pub fn new(name: Name, scope: ScopeId) -> Top {
        let in_library = scope == ScopeId::LIBRARY;
        let (unexpanded, inline, hides, value, lowered) = (None, None, None, None, None);
        let (stores, is_defined, is_read_early, linked) = (0, in_library, false, false);
        Top {
            name,
            scope,
            in_library,
            unexpanded,
            inline,
            hides,
            stores,
            is_defined,
            is_read_early,
            value,
            linked,
            lowered,
        }
    }
}

/// What a top-level variable became.
#[derive(Clone, Copy)]
pub enum Lowered {
    Function(FunctionId),
    Constant(Constant),
    Global(GlobalId),
}

pub struct Lambda {
    /// Unique among lambdas.
    pub id: usize,
    pub name: Option<Name>,
    pub place: Place,
    /// With the rest parameter last, if there is one.
    pub parameters: Vec<VariableId>,
    pub rest: bool,
    pub in_library: bool,
    pub is_wrapper: bool,
    pub body: Ast,
}

impl Lambda {
    pub fn required(&self) -> usize {
        self.parameters.len() - usize::from(self.rest)
    }

    pub fn accepts(&self, arguments: usize) -> bool {
        arguments == self.required() || (self.rest && arguments > self.required())
    }
}

pub enum Ast {
    Constant(Constant),
    Quote(Syntax),
    Local(VariableId, Place),
    SetLocal(VariableId, Box<Ast>, Place),
    Top(TopId, Place),
    SetTop(TopId, Box<Ast>, Place),
    DefineTop(TopId, Box<Ast>),
    If(Box<[Ast; 3]>),
    Or(Box<[Ast; 2]>),
    Sequence(Vec<Ast>),
    Let(Vec<(VariableId, Ast)>, Box<Ast>, Place),
    /// Lambdas that may call each other, in variables that are never assigned.
    Fix(Vec<(VariableId, Lambda)>, Box<Ast>, Place),
    /// A local function that was only ever called to start it or to go round again.
    Loop(VariableId, Vec<(VariableId, Ast)>, Box<Ast>, Place),
    Continue(VariableId, Vec<Ast>),
    Lambda(Box<Lambda>),
    Call(Box<Ast>, Vec<Ast>, Place),
    Primitive(Primitive, Vec<Ast>, Place),
    Fail(Fault, Box<Ast>, Place),
    Uses(Name),
    IfUsed(Name, Box<[Ast; 2]>),
}

impl Ast {
    pub const UNSPECIFIED: Ast = Ast::Constant(Constant::Unspecified);

    pub fn is_constant(&self) -> bool {
        matches!(self, Ast::Constant(_) | Ast::Quote(_))
    }

    pub fn sequence(mut items: Vec<Ast>) -> Ast {
        let last = items.pop().unwrap_or(Ast::UNSPECIFIED);
        items.retain(|item| !item.is_constant());
        if items.is_empty() {
            return last;
        }
        items.push(last);
        Ast::Sequence(items)
    }

    /// Visits each direct subexpression, the bodies of lambdas included.
    pub fn for_each_child<'a>(&'a self, mut visit: impl FnMut(&'a Ast)) {
        match self {
            Ast::Constant(_) | Ast::Quote(_) | Ast::Local(..) | Ast::Top(..) | Ast::Uses(_) => {}
            Ast::SetLocal(_, value, _)
            | Ast::SetTop(_, value, _)
            | Ast::DefineTop(_, value)
            | Ast::Fail(_, value, _) => visit(value),
            Ast::If(parts) => parts.iter().for_each(visit),
            Ast::Or(parts) | Ast::IfUsed(_, parts) => parts.iter().for_each(visit),
            Ast::Sequence(items) | Ast::Continue(_, items) | Ast::Primitive(_, items, _) => {
                items.iter().for_each(visit);
            }
            Ast::Let(bindings, body, _) | Ast::Loop(_, bindings, body, _) => {
                bindings.iter().map(|(_, value)| value).chain([&**body]).for_each(visit);
            }
            Ast::Fix(lambdas, body, _) => {
                lambdas.iter().map(|(_, lambda)| &lambda.body).chain([&**body]).for_each(visit);
            }
            Ast::Lambda(lambda) => visit(&lambda.body),
            Ast::Call(operator, operands, _) => [&**operator].into_iter().chain(operands).for_each(visit),
        }
    }

    /// Visits each innermost expression in tail position.
    pub fn for_each_tail(&mut self, visit: &mut impl FnMut(&mut Ast)) {
        let tails = match self {
            Ast::If(parts) => &mut parts[1..],
            Ast::Or(parts) => &mut parts[1..],
            Ast::IfUsed(_, parts) => &mut parts[..],
            Ast::Sequence(items) => items.last_mut().map_or(&mut [][..], std::slice::from_mut),
            Ast::Let(_, body, _) | Ast::Fix(_, body, _) | Ast::Loop(_, _, body, _) => {
                std::slice::from_mut(&mut **body)
            }
            _ => return visit(self),
        };
        tails.iter_mut().for_each(|tail| tail.for_each_tail(visit));
    }
}
