//! `syntax-rules`: matching a form, and filling in a template.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::Compiler;
use super::scope::{Meaning, ScopeId, Special};
use super::syntax::{Datum, Name, Names, Place, Syntax};
use crate::Error;
use crate::ir::MAX_NESTING;

/// What one use of a macro costs beyond the forms that it touches.
const USE_COST: usize = 40;

pub struct Macro {
    pub name: Name,
    pub scope: ScopeId,
    /// The identifier that stands for `...`, if another was chosen.
    pub ellipsis: Option<Name>,
    pub literals: Vec<Name>,
    /// Patterns without their keyword, and templates.
    pub rules: Vec<(Syntax, Syntax)>,
}

impl Macro {
    fn is_ellipsis(&self, names: &Names, form: &Syntax) -> bool {
        form.name().is_some_and(|name| {
            let spelled = self.ellipsis.map_or_else(|| &**names.text(name) == "...", |chosen| chosen == name);
            spelled && !self.literals.contains(&name)
        })
    }

    /// The identifiers of a pattern or template, other than literals and ellipses, each with the number of
    /// ellipses that follow it or a form around it.
    fn identifiers(&self, names: &Names, form: &Syntax, depth: usize, found: &mut Vec<(Name, usize)>) {
        match &form.datum {
            Datum::Name(name) if !self.literals.contains(name) => found.push((*name, depth)),
            Datum::List(items) | Datum::Dotted(items) | Datum::Vector(items) => {
                let mut ellipses = 0;
                for item in items.iter().rev() {
                    if self.is_ellipsis(names, item) {
                        ellipses += 1;
                    } else {
                        self.identifiers(names, item, depth + std::mem::take(&mut ellipses), found);
                    }
                }
            }
            _ => {}
        }
    }
}

/// What a pattern variable matched, nested once for each ellipsis after it.
#[derive(Clone)]
enum Match {
    One(Syntax),
    Many { depth: usize, rows: Rc<[Match]> },
}

type Matches = FxHashMap<Name, Match>;

/// One use of a macro.
struct Use<'a> {
    compiler: &'a mut Compiler,
    definition: &'a Macro,
    scope: ScopeId,
    place: Place,
    renamed: FxHashMap<Name, Name>,
}

impl Compiler {
    /// Parses `(syntax-rules ...)`, or the name of another macro.
    pub(super) fn transformer(
        &mut self,
        name: Name,
        form: &Syntax,
        scope: ScopeId,
    ) -> Result<Meaning, Error> {
        let form = self.expand_head(form.clone(), scope)?;
        if let Some(other @ (Meaning::Macro(_) | Meaning::Special(_))) =
            form.name().and_then(|name| self.lookup(name, scope))
        {
            return Ok(other);
        }
        let malformed = || self.malformed(&form, "(syntax-rules (literal ...) (pattern template) ...)");
        let (ellipsis, literals, rules) = match (self.head(&form, scope), form.items()) {
            (Some(Meaning::Special(Special::SyntaxRules)), Some([_, first, rest @ ..])) => match first.name()
            {
                Some(ellipsis) if !rest.is_empty() => (Some(ellipsis), &rest[0], &rest[1..]),
                _ => (None, first, rest),
            },
            _ => return Err(malformed()),
        };
        self.spend(form.weight(self.budget.left()), form.place)?;
        let literals = literals.items().and_then(|items| items.iter().map(Syntax::name).collect());
        let rules = rules.iter().map(|rule| {
            let [pattern, template] = rule.items()? else { return None };
            let ([_, operands @ ..], tail) = pattern.split() else { return None };
            Some((Syntax::dotted(operands.to_vec(), tail.cloned(), pattern.place), template.clone()))
        });
        let (literals, rules) = literals.zip(rules.collect()).ok_or_else(malformed)?;
        Ok(Meaning::Macro(Rc::new(Macro { name, scope, ellipsis, literals, rules })))
    }

    /// Expands a form until it is no macro's use.
    pub(super) fn expand_head(&mut self, mut form: Syntax, scope: ScopeId) -> Result<Syntax, Error> {
        while let Some(Meaning::Macro(definition)) = self.head(&form, scope) {
            form = self.apply_macro(&definition, &form, scope)?.ok_or_else(|| {
                let name = self.names.text(form.place.procedure.unwrap_or(definition.name));
                self.error(form.place, format!("no rule of `{name}` matches {}", self.names.show(&form)))
            })?;
        }
        Ok(form)
    }

    /// Rewrites a form by the first rule that matches it.
    pub(super) fn apply_macro(
        &mut self,
        definition: &Macro,
        form: &Syntax,
        scope: ScopeId,
    ) -> Result<Option<Syntax>, Error> {
        if definition.scope != ScopeId::LIBRARY {
            self.last_macro = Some(definition.name);
        }
        self.spend(USE_COST, form.place)?;
        let (items, tail) = form.split();
        let place = Place { procedure: form.place.procedure.or(Some(definition.name)), ..form.place };
        let mut this = Use { compiler: self, definition, scope, place, renamed: FxHashMap::default() };
        for (pattern, template) in &definition.rules {
            let mut matches = Matches::default();
            if this.match_items(pattern.split(), (&items[1..], tail), &mut matches) {
                return this.fill(template, &mut matches, true).map(Some);
            }
        }
        Ok(None)
    }
}

type Split<'a> = (&'a [Syntax], Option<&'a Syntax>);

impl Use<'_> {
    fn is_ellipsis(&self, form: &Syntax) -> bool {
        self.definition.is_ellipsis(&self.compiler.names, form)
    }

    /// Each identifier once, with its least depth.
    fn identifiers(&self, form: &Syntax) -> Vec<(Name, usize)> {
        let mut found = Vec::new();
        self.definition.identifiers(&self.compiler.names, form, 0, &mut found);
        self.count(found.len());
        found.sort_unstable();
        found.dedup_by_key(|(name, _)| *name);
        found
    }

    fn count(&self, work: usize) {
        self.compiler.budget.count(work);
    }

    fn matches(&self, pattern: &Syntax, form: &Syntax, matches: &mut Matches) -> bool {
        self.count(1);
        match (&pattern.datum, &form.datum) {
            (Datum::Name(literal), _) if self.definition.literals.contains(literal) => {
                form.name().is_some_and(|name| {
                    self.compiler.same_meaning((name, self.scope), (*literal, self.definition.scope))
                })
            }
            (Datum::Name(name), _) => {
                if &**self.compiler.names.text(*name) != "_" {
                    matches.insert(*name, Match::One(form.clone()));
                }
                true
            }
            (Datum::List(_) | Datum::Dotted(_), _) => {
                self.match_items(pattern.split(), form.split(), matches)
            }
            (Datum::Vector(patterns), Datum::Vector(forms)) => {
                self.match_items((patterns, None), (forms, None), matches)
            }
            (Datum::Constant(a), Datum::Constant(b)) => a == b,
            (Datum::Value(a), Datum::Value(b)) => a == b,
            (Datum::String(a), Datum::String(b)) => a == b,
            (Datum::Bytevector(a), Datum::Bytevector(b)) => a == b,
            _ => false,
        }
    }

    fn match_items(
        &self,
        (patterns, rest): Split<'_>,
        (forms, tail): Split<'_>,
        matches: &mut Matches,
    ) -> bool {
        let repeated = patterns.iter().skip(1).position(|pattern| self.is_ellipsis(pattern));
        let (before, after) =
            repeated.map_or((patterns, &[][..]), |at| (&patterns[..at], &patterns[at + 2..]));
        let Some(spare) = forms.len().checked_sub(before.len() + after.len()) else { return false };
        if rest.is_none() && (tail.is_some() || (repeated.is_none() && spare > 0)) {
            return false;
        }
        let (middle, last) = forms[before.len()..].split_at(spare);
        let mut fixed = before.iter().zip(forms).chain(after.iter().zip(last));
        if !fixed.all(|(pattern, form)| self.matches(pattern, form, matches))
            || repeated.is_some_and(|at| !self.match_each(&patterns[at], middle, matches))
        {
            return false;
        }
        rest.is_none_or(|rest| {
            let left = if repeated.is_some() { &[] } else { middle };
            self.count(left.len());
            let place = left.first().map_or(self.place, |first| first.place);
            self.matches(rest, &Syntax::dotted(left.to_vec(), tail.cloned(), place), matches)
        })
    }

    fn match_each(&self, pattern: &Syntax, forms: &[Syntax], matches: &mut Matches) -> bool {
        let mut columns: Vec<_> = self
            .identifiers(pattern)
            .into_iter()
            .map(|(name, depth)| (name, depth + 1, Vec::new()))
            .collect();
        columns.retain(|(name, ..)| &**self.compiler.names.text(*name) != "_");
        for form in forms {
            if !self.matches(pattern, form, matches) {
                return false;
            }
            for (name, _, column) in &mut columns {
                column.extend(matches.remove(name));
            }
        }
        matches.extend(
            columns.into_iter().map(|(name, depth, rows)| (name, Match::Many { depth, rows: rows.into() })),
        );
        true
    }

    fn fill(&mut self, template: &Syntax, matches: &mut Matches, ellipses: bool) -> Result<Syntax, Error> {
        self.compiler.spend(1, self.place)?;
        // An error inside a library macro is reported where the user wrote the macro's use.
        let place = if self.definition.scope == ScopeId::LIBRARY { self.place } else { template.place };
        let filled = match &template.datum {
            Datum::Name(name) => match matches.get(name) {
                Some(Match::One(form)) => form.clone(),
                Some(Match::Many { .. }) => {
                    let name = self.compiler.names.text(*name);
                    return Err(self
                        .compiler
                        .error(place, format!("`{name}` needs an ellipsis after it here")));
                }
                None => {
                    let rename = || self.compiler.names.rename(*name, self.definition.scope);
                    Syntax::new(Datum::Name(*self.renamed.entry(*name).or_insert_with(rename)), place)
                }
            },
            Datum::List(items) if ellipses && items.len() == 2 && self.is_ellipsis(&items[0]) => {
                self.fill(&items[1], matches, false)?
            }
            Datum::List(_) | Datum::Dotted(_) => {
                let (items, tail) = template.split();
                let items = self.fill_items(items, matches, ellipses)?;
                let tail = tail.map(|tail| self.fill(tail, matches, ellipses)).transpose()?;
                self.count(tail.as_ref().map_or(0, |tail| tail.split().0.len()));
                Syntax::dotted(items, tail, place)
            }
            Datum::Vector(items) => {
                Syntax::new(Datum::Vector(self.fill_items(items, matches, ellipses)?.into()), place)
            }
            _ => Syntax { place, ..template.clone() },
        };
        if filled.depth as usize > MAX_NESTING {
            return Err(self.compiler.runaway(self.place));
        }
        Ok(filled)
    }

    fn fill_items(
        &mut self,
        mut items: &[Syntax],
        matches: &mut Matches,
        ellipses: bool,
    ) -> Result<Vec<Syntax>, Error> {
        let mut filled = Vec::with_capacity(items.len());
        while let [item, rest @ ..] = items {
            let depth = rest.iter().take_while(|next| ellipses && self.is_ellipsis(next)).count();
            match depth {
                0 => filled.push(self.fill(item, matches, ellipses)?),
                _ => self.repeat(item, depth, matches, &mut filled)?,
            }
            items = &rest[depth..];
        }
        Ok(filled)
    }

    /// Fills in a template that `depth` ellipses follow. A variable belongs to the innermost ellipses after it.
    fn repeat(
        &mut self,
        template: &Syntax,
        depth: usize,
        matches: &mut Matches,
        filled: &mut Vec<Syntax>,
    ) -> Result<(), Error> {
        let columns: Vec<_> = (self.identifiers(template).into_iter())
            .filter_map(|(name, inner)| match matches.get(&name)? {
                Match::Many { depth: own, rows } if *own >= depth + inner => Some((name, *own, rows.clone())),
                _ => None,
            })
            .collect();
        let rows = columns.first().map(|(.., column)| column.len());
        let Some(rows) = rows.filter(|&rows| columns.iter().all(|(.., column)| column.len() == rows)) else {
            let (name, shown) =
                (self.compiler.names.text(self.definition.name), self.compiler.names.show(template));
            let cause =
                if rows.is_none() { "nothing repeats" } else { "the repeated parts differ in length" };
            return Err(self.compiler.error(self.place, format!("in `{name}`, {cause} in {shown} ...")));
        };
        for row in 0..rows {
            matches.extend(columns.iter().map(|(name, _, column)| (*name, column[row].clone())));
            match depth {
                1 => filled.push(self.fill(template, matches, true)?),
                _ => self.repeat(template, depth - 1, matches, filled)?,
            }
        }
        matches.extend(columns.into_iter().map(|(name, depth, rows)| (name, Match::Many { depth, rows })));
        Ok(())
    }
}
