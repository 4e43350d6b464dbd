//! What identifiers mean.
//!
//! Hygiene is by renaming: each use of a macro gives the identifiers of its template fresh names, which remember
//! the macro's scope. A binding form binds the fresh name, so it captures nothing of the user's; an unbound fresh
//! name is looked up again where the macro was defined.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::Compiler;
use super::ast::{TopId, VariableId};
use super::rules::Macro;
use super::syntax::{Name, Syntax};
use crate::ir::Primitive;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ScopeId(usize);

impl ScopeId {
    pub const LIBRARY: ScopeId = ScopeId(0);
    pub const USER: ScopeId = ScopeId(1);
}

#[derive(Default)]
pub struct Scope {
    /// The scope around it, and the top level that is around them all.
    outer: Option<(ScopeId, ScopeId)>,
    meanings: FxHashMap<Name, Meaning>,
}

#[derive(Clone)]
pub enum Meaning {
    Special(Special),
    /// `else` and its like, which only other forms give a sense to.
    Keyword(Name),
    Macro(Rc<Macro>),
    Primitive(Primitive),
    Local(VariableId),
    Top(TopId),
    /// A variable of the library whose value this procedure gives, since nothing there runs at start-up.
    Computed(Name),
    /// A standard name that this machine lacks, and why.
    Missing(Rc<str>),
    /// A standard name that only a program with floats has.
    NeedsWide,
}

/// The forms that the expander itself knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Special {
    Quote,
    Quasiquote,
    Lambda,
    If,
    Or,
    Set,
    Begin,
    Define,
    DefineSyntax,
    LetSyntax,
    LetrecSyntax,
    SyntaxRules,
    SyntaxError,
    CondExpand,
    Include,
    IncludeFolded,
    Import,
    DefineLibrary,
    /// `(%letrec definition ... expression)`: a body whose values are all computed before any is stored.
    Letrec,
    /// `(%wrapper formals body)`: a library lambda that only applies primitives, so a known call is inlined.
    Wrapper,
    /// `(%nest (a ...) (b ...) last)` is `(a ... (b ... last))`. A macro that recursed would copy the rest each time.
    Nest,
    /// `(%leftward f a b c)` is `(f (f a b) c)`.
    Leftward,
    /// `(%fail fault value)`
    Fail,
    /// `(%uses flag)` sets a flag if the program can reach it.
    Uses,
    /// `(%if-used flag then else)` is decided when the program is linked.
    IfUsed,
    /// `(%if-string form then else)` asks whether a form is a string literal.
    IfString,
    /// `(%if-boxed form then else)` asks whether a form is a number that is kept in the heap.
    IfBoxed,
    /// `(%position name (name ...))` is the name's index, or `#f`.
    Position,
    /// `(%new-type name)` is a string that no other record type is `eq?` to.
    NewType,
    /// `(%features)` is the list of `cond-expand` features.
    Features,
    /// `(%undefined)` is what a variable holds before its definition.
    Undefined,
    /// `(%eof)` is the end-of-file object.
    Eof,
}

pub const SPECIALS: [(&str, Special); 32] = [
    ("quote", Special::Quote),
    ("quasiquote", Special::Quasiquote),
    ("lambda", Special::Lambda),
    ("if", Special::If),
    ("or", Special::Or),
    ("set!", Special::Set),
    ("begin", Special::Begin),
    ("define", Special::Define),
    ("define-syntax", Special::DefineSyntax),
    ("let-syntax", Special::LetSyntax),
    ("letrec-syntax", Special::LetrecSyntax),
    ("syntax-rules", Special::SyntaxRules),
    ("syntax-error", Special::SyntaxError),
    ("cond-expand", Special::CondExpand),
    ("include", Special::Include),
    ("include-ci", Special::IncludeFolded),
    ("import", Special::Import),
    ("define-library", Special::DefineLibrary),
    ("%if-boxed", Special::IfBoxed),
    ("%letrec", Special::Letrec),
    ("%wrapper", Special::Wrapper),
    ("%nest", Special::Nest),
    ("%leftward", Special::Leftward),
    ("%fail", Special::Fail),
    ("%uses", Special::Uses),
    ("%if-used", Special::IfUsed),
    ("%if-string", Special::IfString),
    ("%position", Special::Position),
    ("%new-type", Special::NewType),
    ("%features", Special::Features),
    ("%undefined", Special::Undefined),
    ("%eof", Special::Eof),
];

pub const KEYWORDS: [&str; 6] = ["else", "=>", "_", "...", "unquote", "unquote-splicing"];

impl Compiler {
    pub(super) fn new_scope(&mut self, parent: ScopeId) -> ScopeId {
        let outermost = self.scopes[parent.0].outer.map_or(parent, |(_, outermost)| outermost);
        self.scopes.push(Scope { outer: Some((parent, outermost)), meanings: FxHashMap::default() });
        ScopeId(self.scopes.len() - 1)
    }

    /// A top level that binds nothing yet, for a library or for `eval`.
    pub(super) fn new_top_level(&mut self) -> ScopeId {
        self.scopes.push(Scope::default());
        ScopeId(self.scopes.len() - 1)
    }

    /// The top level in which an unbound identifier would be defined: that of the macro that wrote it, if any.
    pub(super) fn top_level_of(&self, mut name: Name, mut scope: ScopeId) -> ScopeId {
        while let Some(original) = self.names.renames(name) {
            (name, scope) = original;
        }
        let outermost = self.scopes[scope.0].outer.map_or(scope, |(_, outermost)| outermost);
        if outermost == ScopeId::LIBRARY { ScopeId::USER } else { outermost }
    }

    pub(super) fn bind(&mut self, scope: ScopeId, name: Name, meaning: Meaning) -> Option<Meaning> {
        let previous = self.scopes[scope.0].meanings.insert(name, meaning);
        if self.scopes[scope.0].outer.is_some() {
            self.names.note_local(name);
        } else if scope != ScopeId::LIBRARY {
            self.rebound.push((scope, name, previous.clone()));
        }
        previous
    }

    /// Gives the user's names back the meanings that they had before a source that was refused.
    pub(super) fn undo_bindings(&mut self) {
        for (scope, name, previous) in self.rebound.drain(..).rev() {
            let meanings = &mut self.scopes[scope.0].meanings;
            match previous {
                Some(meaning) => meanings.insert(name, meaning),
                None => meanings.remove(&name),
            };
        }
    }

    pub(super) fn bound_in(&self, scope: ScopeId, name: Name) -> Option<&Meaning> {
        self.scopes[scope.0].meanings.get(&name)
    }

    pub(super) fn lookup(&self, name: Name, scope: ScopeId) -> Option<Meaning> {
        self.find_binding(name, scope).map(|(meaning, _)| meaning)
    }

    /// An identifier's meaning, and the scope that gives it that.
    pub(super) fn find_binding(&self, mut name: Name, mut scope: ScopeId) -> Option<(Meaning, ScopeId)> {
        loop {
            self.budget.count(1);
            if let Some(meaning) = self.bound_in(scope, name) {
                return Some((meaning.clone(), scope));
            } else if let Some((parent, outermost)) = self.scopes[scope.0].outer {
                scope = if self.names.is_ever_local(name) { parent } else { outermost };
            } else if let Some(original) = self.names.renames(name) {
                (name, scope) = original;
            } else if scope == ScopeId::LIBRARY {
                return Primitive::named(self.names.text(name))
                    .map(|primitive| (Meaning::Primitive(primitive), scope));
            } else if self.is_visible_unimported(name, scope) {
                scope = ScopeId::LIBRARY;
            } else {
                return None;
            }
        }
    }

    /// What the operator of a form means, if it is an identifier.
    pub(super) fn head(&self, form: &Syntax, scope: ScopeId) -> Option<Meaning> {
        self.lookup(form.split().0.first()?.name()?, scope)
    }

    /// Whether a form is the standard keyword with this text.
    pub(super) fn is_keyword(&self, form: &Syntax, scope: ScopeId, text: &str) -> bool {
        let meaning = form.name().and_then(|name| self.lookup(name, scope));
        matches!(meaning, Some(Meaning::Keyword(name)) if &**self.names.text(name) == text)
    }

    /// Whether two identifiers have one binding, or none and one spelling.
    pub(super) fn same_meaning(&self, a: (Name, ScopeId), b: (Name, ScopeId)) -> bool {
        match (self.lookup(a.0, a.1), self.lookup(b.0, b.1)) {
            (Some(Meaning::Special(a)), Some(Meaning::Special(b))) => a == b,
            (Some(Meaning::Keyword(a)), Some(Meaning::Keyword(b))) => a == b,
            (Some(Meaning::Macro(a)), Some(Meaning::Macro(b))) => Rc::ptr_eq(&a, &b),
            (Some(Meaning::Local(a)), Some(Meaning::Local(b))) => a == b,
            (Some(Meaning::Top(a)), Some(Meaning::Top(b))) => a == b,
            (None, None) | (Some(Meaning::Missing(_)), Some(Meaning::Missing(_))) => {
                self.names.symbol(a.0) == self.names.symbol(b.0)
            }
            _ => false,
        }
    }

    /// An identifier that means what the library means by this text.
    pub(super) fn library_name(&mut self, text: &str) -> Name {
        let name = self.names.intern(text);
        self.names.rename(name, ScopeId::LIBRARY)
    }
}
