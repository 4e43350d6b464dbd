//! The Scheme library: indexing its definitions, `import`, and `cond-expand`.
//!
//! A library file holds only these forms, and nothing in it runs at start-up:
//!
//! - `(define ...)` of a lambda or a constant, expanded when a program first reaches it;
//! - `(define-syntax ...)` and `(cond-expand ...)`;
//! - `(define-inline name (formals body) ...)`, a `case-lambda` whose calls are rewritten in place by the clauses
//!   that have no rest parameter. Operands are substituted as they stand, so a body must evaluate each once, in
//!   order. A clause with an ellipsis only rewrites. `(define-inline (name . formals) body)` has one clause;
//! - `(define-missing "reason" name ...)` for standard names that the machine lacks;
//! - `(define-exports (library name) name ...)`. Users see no other names.

use std::rc::Rc;

use super::Compiler;
use super::rules::Macro;
use super::scope::{KEYWORDS, Meaning, SPECIALS, ScopeId};
use super::syntax::{Datum, Name, Place, Syntax};
use crate::{Error, Machine, Source};

macro_rules! files {
    ($($name:literal)*) => { &[$((concat!("library/", $name), include_str!(concat!("../../library/", $name)))),*] };
}

const FILES: &[(&str, &str)] = files! {
    "exports.scm" "syntax.scm" "control.scm" "lists.scm" "numbers.scm" "floats.scm" "numerals.scm" "text.scm"
    "sequences.scm" "equal.scm" "ports.scm" "write.scm" "read.scm" "system.scm"
};

/// A standard library: its name, as written, and what it exports.
pub struct Exports {
    library: String,
    names: Vec<Name>,
}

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
        for (name, text) in FILES {
            let forms = self.read(Source::new(name, text), false)?;
            self.index(&forms)?;
        }
        Ok(())
    }

    pub(super) fn is_in_library(&self, place: Place) -> bool {
        (place.source as usize) < FILES.len()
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
                (Some("define-missing"), Datum::String(reason), names) => {
                    for name in names.iter().filter_map(Syntax::name) {
                        self.bind(ScopeId::LIBRARY, name, Meaning::Missing(reason.clone()));
                    }
                }
                (Some("define-exports"), _, names) => {
                    let names: Vec<_> = names.iter().filter_map(Syntax::name).collect();
                    self.exported.extend(&names);
                    self.libraries.push(Exports { library: self.names.show(first), names });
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

    /// Whether the user sees a library name without importing it.
    pub(super) fn is_visible_unimported(&self, name: Name) -> bool {
        (!self.has_imports && self.exported.contains(&name))
            || matches!(&**self.names.text(name), "import" | "define-library")
    }

    /// Refuses a standard name that the program's imports leave out.
    pub(super) fn check_imported(&self, name: Name, place: Place) -> Result<(), Error> {
        let Some(Exports { library, .. }) =
            self.libraries.iter().find(|exports| exports.names.contains(&name))
        else {
            return Ok(());
        };
        Err(self.error(place, format!("`{}` is not imported: add (import {library})", self.names.text(name))))
    }

    /// Old programs are often in upper case, and would otherwise fail at some variable that they never got to define.
    pub(super) fn check_case(&self, name: Name, place: Place) -> Result<(), Error> {
        match &**self.names.text(name) {
            text @ ("DEFINE" | "Define" | "IMPORT" | "LAMBDA") => Err(self.error(
                place,
                format!("`{text}` is not defined: names are case-sensitive, unless the source starts with #!fold-case"),
            )),
            _ => Ok(()),
        }
    }

    pub(super) fn import(&mut self, form: &Syntax) -> Result<(), Error> {
        self.has_imports = !self.dialect.is_open;
        for set in &form.split().0[1..] {
            for (name, original) in self.import_set(set)? {
                let meaning = self.lookup(original, ScopeId::LIBRARY);
                let missing =
                    || self.error(set.place, format!("the library lacks `{}`", self.names.text(original)));
                let meaning = meaning.ok_or_else(missing)?;
                self.bind(ScopeId::USER, name, meaning);
            }
        }
        Ok(())
    }

    fn exports(&self, library: &Syntax) -> Option<&[Name]> {
        let library = self.names.show(library);
        self.libraries.iter().find(|exports| exports.library == library).map(|exports| &exports.names[..])
    }

    /// The names that an import set gives, each with the library's own name for it.
    fn import_set(&mut self, set: &Syntax) -> Result<Vec<(Name, Name)>, Error> {
        let Some([keyword, inner @ Syntax { datum: Datum::List(_), .. }, operands @ ..]) = set.items() else {
            let unknown = || format!("no library {}: only R7RS-small's exist", self.names.show(set));
            let names = self.exports(set).ok_or_else(|| self.error(set.place, unknown()))?;
            return Ok(names.iter().map(|&name| (name, name)).collect());
        };
        let mut names = self.import_set(inner)?;
        let find = |this: &Self, names: &[(Name, Name)], form: &Syntax| {
            let position =
                names.iter().position(|(name, _)| Some(&**this.names.text(*name)) == this.names.word(form));
            position.ok_or_else(|| this.malformed(form, "a name that the library exports"))
        };
        match (self.names.word(keyword), operands) {
            (Some("only"), _) => {
                return operands.iter().map(|name| Ok(names[find(self, &names, name)?])).collect();
            }
            (Some("except"), _) => {
                for name in operands {
                    names.remove(find(self, &names, name)?);
                }
            }
            (Some("prefix"), [Syntax { datum: Datum::Name(prefix), .. }]) => {
                for (name, _) in &mut names {
                    *name =
                        self.names.intern(&format!("{}{}", self.names.text(*prefix), self.names.text(*name)));
                }
            }
            (Some("rename"), _) => {
                let before = names.clone();
                for pair in operands {
                    let Some([old, Syntax { datum: Datum::Name(new), .. }]) = pair.items() else {
                        return Err(self.malformed(pair, "(old-name new-name)"));
                    };
                    names[find(self, &before, old)?].0 = *new;
                }
            }
            _ => return Err(self.malformed(set, "a library, or only, except, prefix or rename of one")),
        }
        Ok(names)
    }

    pub(super) fn features(&self) -> impl Iterator<Item = &'static str> + use<> {
        let own: &[_] = if self.machine == Machine::Host { &["ieee-float", "full-unicode"] } else { &[] };
        ["r7rs", "zonal", self.machine.name()].into_iter().chain(own.iter().copied())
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
            (Some("library"), Some([library])) => Ok(self.exports(library).is_some_and(|names| {
                !names
                    .iter()
                    .all(|&name| matches!(self.bound_in(ScopeId::LIBRARY, name), Some(Meaning::Missing(_))))
            })),
            _ => Err(self.malformed(requirement, "a feature, or and, or, not or library")),
        }
    }
}
