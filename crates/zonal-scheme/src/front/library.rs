//! The Scheme library: indexing its definitions, and `cond-expand`.
//!
//! A library file holds only these forms, and nothing in it runs at start-up:
//!
//! - `(define ...)` of a lambda or a constant, expanded when a program first reaches it;
//! - `(define-syntax ...)` and `(cond-expand ...)`;
//! - `(define-inline name (formals body) ...)`, a `case-lambda` whose calls are rewritten in place by the clauses
//!   that have no rest parameter. Operands are substituted as they stand, so a body must evaluate each once, in
//!   order. A clause with an ellipsis only rewrites. `(define-inline (name . formals) body)` has one clause;
//! - `(define-computed name procedure)` for a variable whose value is that of calling the procedure;
//! - `(define-missing "reason" name ...)` for standard names that the machine lacks;
//! - `(define-wide name ...)` for those that make a program wide;
//! - `(define-exports (library name) name ...)`. Users see no other names.

use std::rc::Rc;

use super::Compiler;
use super::imports::Library;
use super::rules::Macro;
use super::scope::{KEYWORDS, Meaning, SPECIALS, ScopeId};
use super::syntax::{Datum, Name, Place, Syntax};
use crate::{Error, Machine, Source};

macro_rules! files {
    ($($name:literal)*) => { &[$((concat!("library/", $name), include_str!(concat!("../../library/", $name)))),*] };
}

const COMMON: &[(&str, &str)] = files! {
    "exports.scm" "syntax.scm" "control.scm" "lists.scm" "numbers.scm" "bits.scm" "random.scm" "text.scm"
    "sequences.scm" "equal.scm" "ports.scm" "write.scm" "read.scm" "system.scm"
};
/// Every file is read at each start, so a program gets only those of its machine.
const HOST: &[(&str, &str)] = files! { "floats.scm" "host.scm" };
const NARROW: &[(&str, &str)] = files! { "integers.scm" "numerals.scm" };
const WIDE: &[(&str, &str)] = files! { "floats.scm" "singles.scm" "numerals.scm" };
const CPM: &[(&str, &str)] = files! { "cpm.scm" "decimals.scm" };

impl Compiler {
    pub(super) fn load_library(&mut self) -> Result<(), Error> {
        for (text, special) in SPECIALS {
            let name = self.names.intern(text);
            self.bind(ScopeId::LIBRARY, name, Meaning::Special(special));
        }
        for text in KEYWORDS {
            let name = self.names.intern(text);
            self.bind(ScopeId::LIBRARY, name, Meaning::Keyword(name));
        }
        let numbers = if self.machine == Machine::Host {
            HOST
        } else if self.dialect.is_wide {
            WIDE
        } else {
            NARROW
        };
        for (name, text) in [COMMON, numbers, if self.machine == Machine::Cpm { CPM } else { &[] }].concat() {
            let forms = self.read(Source::new(name, text), false)?;
            self.index(&forms)?;
        }
        self.library_sources = self.program.sources.len();
        Ok(())
    }

    pub(super) fn is_in_library(&self, place: Place) -> bool {
        (place.source as usize) < self.library_sources
    }

    fn index(&mut self, forms: &[Syntax]) -> Result<(), Error> {
        for form in forms {
            let Some([keyword, first, rest @ ..]) = form.items() else {
                return Err(self.malformed(form, "a definition"));
            };
            match (self.names.word(keyword), &first.datum, rest) {
                (Some("define"), ..) => {
                    let (name, value) = self.definition(form)?;
                    let top = self.new_top(ScopeId::LIBRARY, name);
                    self.tops[top.0].unexpanded = Some(value);
                }
                (Some("define-syntax"), Datum::Name(name), [rules]) => {
                    let meaning = self.transformer(*name, rules, ScopeId::LIBRARY)?;
                    self.bind(ScopeId::LIBRARY, *name, meaning);
                }
                (Some("define-inline"), Datum::Name(name), clauses) => {
                    self.define_inline(*name, clauses, form.place)
                }
                (Some("define-inline"), _, [body])
                    if let ([Syntax { datum: Datum::Name(name), .. }, formals @ ..], None) =
                        first.split() =>
                {
                    let clause = Syntax::list([Syntax::list(formals, form.place), body.clone()], form.place);
                    self.define_inline(*name, &[clause], form.place);
                }
                (
                    Some("define-computed"),
                    Datum::Name(name),
                    [Syntax { datum: Datum::Name(procedure), .. }],
                ) => {
                    self.bind(ScopeId::LIBRARY, *name, Meaning::Computed(*procedure));
                }
                (Some("define-missing"), Datum::String(reason), names) => {
                    for name in names.iter().filter_map(Syntax::name) {
                        self.bind(ScopeId::LIBRARY, name, Meaning::Missing(reason.clone()));
                    }
                }
                (Some("define-wide"), ..) => {
                    for name in form.split().0[1..].iter().filter_map(Syntax::name) {
                        self.bind(ScopeId::LIBRARY, name, Meaning::NeedsWide);
                    }
                }
                (Some("define-exports"), _, names) => {
                    let names: Vec<_> = names.iter().filter_map(Syntax::name).collect();
                    self.exported.extend(&names);
                    let names = names.into_iter().map(|name| (name, name)).collect();
                    self.libraries.push(Library {
                        name: self.library_parts(first)?,
                        scope: ScopeId::LIBRARY,
                        exports: names,
                    });
                }
                (Some("cond-expand"), ..) => self.index(self.choose_clause(&form.split().0[1..])?)?,
                _ => return Err(self.malformed(form, "a definition")),
            }
        }
        Ok(())
    }

    fn define_inline(&mut self, name: Name, clauses: &[Syntax], place: Place) {
        let (mut rules, mut procedure) = (Vec::new(), Vec::new());
        for clause in clauses {
            let Some([formals, body]) = clause.items() else { continue };
            if formals.items().is_some() {
                rules.push((formals.clone(), body.clone()));
            }
            if formals.split().0.iter().all(|formal| self.names.word(formal) != Some("...")) {
                procedure.push(clause.clone());
            }
        }
        let (keyword, operands) = match &procedure[..] {
            [only] => ("lambda", only.split().0),
            clauses => ("case-lambda", clauses),
        };
        let keyword = Syntax::new(Datum::Name(self.names.intern(keyword)), place);
        let (scope, top) = (ScopeId::LIBRARY, self.new_top(ScopeId::LIBRARY, name));
        self.tops[top.0].unexpanded = Some(Syntax::list([&[keyword], operands].concat(), place));
        self.tops[top.0].inline =
            Some(Rc::new(Macro { name, scope, ellipsis: None, literals: Vec::new(), rules }));
    }

    pub(super) fn features(&self) -> impl Iterator<Item = &'static str> + use<> {
        let own: &[_] = match self.machine {
            Machine::Host => &["exact-closed", "ratios", "ieee-float", "full-unicode"],
            _ if self.dialect.is_wide => &["wide", "ieee-float"],
            _ => &[],
        };
        ["r7rs", "zonal", "srfi-27", "srfi-151", self.machine.name()].into_iter().chain(own.iter().copied())
    }

    /// The forms of the first `cond-expand` clause whose requirement is met.
    pub(super) fn choose_clause<'a>(&self, clauses: &'a [Syntax]) -> Result<&'a [Syntax], Error> {
        for clause in clauses {
            let Some([requirement, forms @ ..]) = clause.items() else {
                return Err(self.malformed(clause, "(requirement form ...)"));
            };
            if self.is_met(requirement)? {
                return Ok(forms);
            }
        }
        Ok(&[])
    }

    fn is_met(&self, requirement: &Syntax) -> Result<bool, Error> {
        self.spend(1, requirement.place)?;
        if let Some(word) = self.names.word(requirement) {
            return Ok(word == "else" || self.features().any(|feature| feature == word));
        }
        let (keyword, operands) = requirement.items().and_then(<[_]>::split_first).unzip();
        let met = |operands: &[Syntax]| {
            operands.iter().map(|each| self.is_met(each)).collect::<Result<Vec<_>, _>>()
        };
        match (keyword.and_then(|keyword| self.names.word(keyword)), operands) {
            (Some("and"), Some(operands)) => Ok(!met(operands)?.contains(&false)),
            (Some("or"), Some(operands)) => Ok(met(operands)?.contains(&true)),
            (Some("not"), Some([operand])) => Ok(!self.is_met(operand)?),
            (Some("library"), Some([library])) => self.has_library(library),
            _ => Err(self.malformed(requirement, "a feature, or and, or, not or library")),
        }
    }
}
