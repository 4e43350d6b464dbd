//! Finds what is sure to fail if it runs: a name that nothing defines, and a call with the wrong number of arguments.
//!
//! Neither is an error until it runs. But a compiled program may run far from its source, so `cpm` is told of them.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Compiler;
use super::ast::{Ast, Lambda, TopId, VariableId};
use super::syntax::{Name, Place, Syntax};
use crate::{Error, ErrorKind};

/// Each takes a pass over the source to find its line, and nobody reads more.
const MOST_WARNINGS: usize = 100;

/// A number of required arguments, and whether more may follow.
type Arity = (usize, bool);

fn arity(lambda: &Lambda) -> Vec<Arity> {
    vec![(lambda.required(), lambda.rest)]
}

impl Compiler {
    pub(super) fn warnings(&self, forms: &[Ast]) -> Vec<Error> {
        let (mut tops, mut locals) =
            (FxHashMap::<TopId, &Lambda>::default(), FxHashMap::<VariableId, &Lambda>::default());
        for form in forms {
            if let Ast::DefineTop(top, value) = form
                && let (Ast::Lambda(lambda), 1) = (&**value, self.tops[top.0].stores)
            {
                tops.insert(*top, lambda);
            }
        }
        let (mut found, mut pending) = (Vec::<(Place, String)>::new(), Vec::from_iter(forms));
        while let Some(ast) = pending.pop() {
            match ast {
                Ast::Top(top, place) | Ast::SetTop(top, _, place) if !self.tops[top.0].is_defined => {
                    found.push((
                        *place,
                        format!("`{}` is not defined", self.names.text(self.tops[top.0].name)),
                    ));
                }
                Ast::Fix(lambdas, ..) => {
                    locals.extend(lambdas.iter().map(|(variable, lambda)| (*variable, lambda)))
                }
                Ast::Call(operator, operands, place) => {
                    let known = match **operator {
                        Ast::Local(local, _) => {
                            locals.get(&local).map(|lambda| (self.variables[local.0].name, arity(lambda)))
                        }
                        Ast::Top(top, _) => {
                            let arities = tops
                                .get(&top)
                                .map(|lambda| arity(lambda))
                                .or_else(|| self.library_arities(top));
                            arities.map(|arities| (self.tops[top.0].name, arities))
                        }
                        _ => None,
                    };
                    found.extend(
                        known
                            .and_then(|(name, arities)| self.miscount(name, &arities, operands.len()))
                            .map(|message| (*place, message)),
                    );
                }
                _ => {}
            }
            ast.for_each_child(|child| pending.push(child));
        }
        found.sort_by_key(|(place, _)| (place.source, place.offset));
        // A macro repeats what its template says.
        let mut seen = FxHashSet::default();
        found.retain(|(place, message)| seen.insert((place.source, place.offset, message.clone())));
        let warning = |(place, message): (Place, String)| {
            Error::new(ErrorKind::Warning, message).located(self.locate(place))
        };
        found.into_iter().take(MOST_WARNINGS).map(warning).collect()
    }

    fn library_arities(&self, top: TopId) -> Option<Vec<Arity>> {
        let of_formals = |formals: &Syntax| (formals.split().0.len(), formals.split().1.is_some());
        let [keyword, operands @ ..] = self.tops[top.0].unexpanded.as_ref()?.items()? else { return None };
        match self.names.word(keyword)? {
            "lambda" => Some(vec![of_formals(operands.first()?)]),
            "case-lambda" => {
                operands.iter().map(|clause| Some(of_formals(clause.items()?.first()?))).collect()
            }
            _ => None,
        }
    }

    fn miscount(&self, name: Name, arities: &[Arity], count: usize) -> Option<String> {
        if arities.iter().any(|&(required, rest)| count == required || (rest && count > required)) {
            return None;
        }
        let least_open = arities.iter().filter(|arity| arity.1).map(|arity| arity.0).min();
        let mut counts: Vec<_> = arities
            .iter()
            .map(|arity| arity.0)
            .filter(|&count| least_open.is_none_or(|open| count <= open))
            .collect();
        counts.sort_unstable();
        counts.dedup();
        let counts: Vec<_> = counts.iter().map(usize::to_string).collect();
        let (name, more) = (self.names.text(name), if least_open.is_some() { " or more" } else { "" });
        Some(format!(
            "wrong number of arguments: `{name}` takes {}{more}, and is given {count}",
            counts.join(" or ")
        ))
    }
}
