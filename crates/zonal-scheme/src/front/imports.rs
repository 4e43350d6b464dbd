//! `define-library` and `import`.
//!
//! A library is a top level of its own. Its variables are the program's like any others, so they are folded and
//! shaken out in the same way. Importing binds a name to what it means there. A library's body runs once, where it
//! is defined or where its file is first imported.

use std::path::PathBuf;

use super::Compiler;
use super::ast::Ast;
use super::scope::{Meaning, ScopeId, Special};
use super::syntax::{Datum, Name, Place, Syntax};
use crate::Error;
use crate::ir::Constant;

pub struct Library {
    pub name: Vec<String>,
    pub scope: ScopeId,
    /// Each name as it is imported, and as the library has it.
    pub exports: Vec<(Name, Name)>,
}

impl Compiler {
    /// Whether a top level sees a standard name without importing it.
    pub(super) fn is_visible_unimported(&self, name: Name, scope: ScopeId) -> bool {
        (scope == ScopeId::USER && !self.has_imports && self.exported.contains(&name))
            || matches!(&**self.names.text(name), "import" | "define-library")
    }

    /// Refuses a standard name that the imports leave out.
    pub(super) fn check_imported(&self, name: Name, place: Place) -> Result<(), Error> {
        let has_it =
            |library: &&Library| library.scope == ScopeId::LIBRARY && library.exports.contains(&(name, name));
        let Some(library) =
            self.exported.contains(&name).then(|| self.libraries.iter().find(has_it)).flatten()
        else {
            return Ok(());
        };
        let (name, library) = (self.names.text(name), library.name.join(" "));
        Err(self.error(place, format!("`{name}` is not imported: add (import ({library}))")))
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

    pub(super) fn library_parts(&self, name: &Syntax) -> Result<Vec<String>, Error> {
        let part = |part: &Syntax| match part.datum {
            Datum::Constant(Constant::Integer(number @ 0..)) => Some(number.to_string()),
            _ => self.names.word(part).map(str::to_owned),
        };
        let parts =
            name.items().filter(|parts| !parts.is_empty()).and_then(|parts| parts.iter().map(part).collect());
        parts.ok_or_else(|| self.malformed(name, "a library's name, such as (scheme base)"))
    }

    /// The latest of that name, since a session may define one again.
    fn find_library(&self, name: &[String]) -> Option<&Library> {
        self.libraries.iter().rfind(|library| library.name == name)
    }

    /// `(a b)` is in `a/b.sld`, beside the source that all the includes and imports started from.
    fn library_path(&self, name: &[String], place: Place) -> PathBuf {
        let first =
            std::iter::successors(Some(place.source), |source| self.includers.get(source).copied()).last();
        self.folder_of(first.unwrap_or(place.source)).join(name.join("/") + ".sld")
    }

    pub(super) fn has_library(&self, name: &Syntax) -> Result<bool, Error> {
        let parts = self.library_parts(name)?;
        Ok(match self.find_library(&parts) {
            Some(Library { scope, exports, .. }) => {
                exports.is_empty()
                    || exports
                        .iter()
                        .any(|&(_, name)| !matches!(self.bound_in(*scope, name), Some(Meaning::Missing(_))))
            }
            None => self.may_include && self.library_path(&parts, name.place).is_file(),
        })
    }

    /// Returns the bodies of the libraries that it had to read.
    pub(super) fn import(&mut self, form: &Syntax, scope: ScopeId) -> Result<Vec<Ast>, Error> {
        self.has_imports |= scope == ScopeId::USER && !self.dialect.is_open;
        let mut bodies = Vec::new();
        for set in &form.split().0[1..] {
            let (home, names) = self.import_set(set, &mut bodies)?;
            for (name, original) in names {
                let missing =
                    || self.error(set.place, format!("the library lacks `{}`", self.names.text(original)));
                let meaning = self.lookup(original, home).ok_or_else(missing)?;
                self.bind(scope, name, meaning);
            }
        }
        Ok(bodies)
    }

    fn read_library(&mut self, parts: &[String], name: &Syntax, bodies: &mut Vec<Ast>) -> Result<(), Error> {
        let path = self.library_path(parts, name.place);
        if !self.has_library(name)? {
            let (place, name, path) = (name.place, self.names.show(name), path.display());
            return Err(self.error(
                place,
                format!("no library {name}: it is not built in, defined above, or in {path}"),
            ));
        }
        for form in self.include_path(&path, name.place, false)? {
            if form.items().and_then(<[_]>::first).and_then(|head| self.names.word(head))
                != Some("define-library")
            {
                return Err(self.malformed(&form, "(define-library name declaration ...)"));
            }
            bodies.extend(self.define_library(&form)?);
        }
        Ok(())
    }

    /// The library's scope, and the names that an import set gives, each with the library's own name for it.
    fn import_set(
        &mut self,
        set: &Syntax,
        bodies: &mut Vec<Ast>,
    ) -> Result<(ScopeId, Vec<(Name, Name)>), Error> {
        let Some([keyword, inner @ Syntax { datum: Datum::List(_), .. }, operands @ ..]) = set.items() else {
            let parts = self.library_parts(set)?;
            if self.find_library(&parts).is_none() {
                self.read_library(&parts, set, bodies)?;
            }
            let absent =
                || self.error(set.place, format!("its file does not define {}", self.names.show(set)));
            return self
                .find_library(&parts)
                .map(|library| (library.scope, library.exports.clone()))
                .ok_or_else(absent);
        };
        let (scope, mut names) = self.import_set(inner, bodies)?;
        let find = |this: &Self, names: &[(Name, Name)], form: &Syntax| {
            let position =
                names.iter().position(|(name, _)| Some(&**this.names.text(*name)) == this.names.word(form));
            position.ok_or_else(|| this.malformed(form, "a name that the library exports"))
        };
        match (self.names.word(keyword), operands) {
            (Some("only"), _) => {
                names = operands
                    .iter()
                    .map(|name| Ok(names[find(self, &names, name)?]))
                    .collect::<Result<_, Error>>()?;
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
        Ok((scope, names))
    }

    /// Returns the library's body, after those of the libraries that it had to read.
    pub(super) fn define_library(&mut self, form: &Syntax) -> Result<Vec<Ast>, Error> {
        let Some([_, name, declarations @ ..]) = form.items() else {
            return Err(self.malformed(form, "(define-library name declaration ...)"));
        };
        let (name, scope) = (self.library_parts(name)?, self.new_top_level());
        let (mut bodies, mut forms, mut specifications) = (Vec::new(), Vec::new(), Vec::new());
        let mut pending: Vec<_> = declarations.iter().rev().cloned().collect();
        while let Some(declaration) = pending.pop() {
            let keyword = declaration.items().and_then(<[_]>::first).and_then(|head| self.names.word(head));
            match keyword {
                Some("export") => specifications.extend_from_slice(&declaration.split().0[1..]),
                Some("import") => bodies.extend(self.import(&declaration, scope)?),
                Some("begin") => forms.extend(self.splice(Special::Begin, &declaration)?),
                Some("include") => forms.extend(self.splice(Special::Include, &declaration)?),
                Some("include-ci") => forms.extend(self.splice(Special::IncludeFolded, &declaration)?),
                Some("include-library-declarations") => {
                    pending.extend(self.splice(Special::Include, &declaration)?.into_iter().rev())
                }
                Some("cond-expand") => {
                    pending.extend(self.splice(Special::CondExpand, &declaration)?.into_iter().rev())
                }
                _ => {
                    return Err(self.malformed(&declaration, "export, import, begin, include or cond-expand"));
                }
            }
        }
        bodies.extend(self.nested(1, form.place, |this| this.top_level(forms, scope, false))?);
        let exports = specifications.iter().map(|each| self.export(each, scope)).collect::<Result<_, _>>()?;
        self.libraries.push(Library { name, scope, exports });
        Ok(bodies)
    }

    fn export(&self, specification: &Syntax, scope: ScopeId) -> Result<(Name, Name), Error> {
        let names = match specification.items() {
            Some([keyword, own, given]) if self.names.word(keyword) == Some("rename") => {
                given.name().zip(own.name())
            }
            _ => specification.name().map(|name| (name, name)),
        };
        let (given, own) =
            names.ok_or_else(|| self.malformed(specification, "a name or (rename name new-name)"))?;
        match self.lookup(own, scope) {
            Some(meaning) if !matches!(meaning, Meaning::Top(top) if !self.tops[top.0].is_defined) => {
                Ok((self.names.symbol(given), own))
            }
            _ => Err(self.error(
                specification.place,
                format!("`{}` is exported but not defined", self.names.text(own)),
            )),
        }
    }
}
