//! Takes out of the top level the definitions that need not run, so that calls to them are known.
//!
//! A variable whose only value is a lambda or a constant can hold it from the start, unless the program could
//! tell. In `(define (two) (list 1 2)) (two) (define list 5)` it could: the call must still find the library's
//! `list`. So that variable starts out with the library's value, and its definition stays where it is.

use rustc_hash::FxHashMap;

use super::Compiler;
use super::ast::{Ast, TopId};
use super::syntax::Place;

/// The top-level variables that the forms so far can have used.
#[derive(Default)]
struct Reach<'a> {
    /// Whether to count procedures that are only made or mentioned, and may never have been called.
    is_generous: bool,
    /// With the index of the first form that can.
    used: FxHashMap<TopId, usize>,
    /// The bodies of the procedures that are defined, and not yet used.
    waiting: FxHashMap<TopId, Vec<&'a Ast>>,
}

impl<'a> Reach<'a> {
    fn run(&mut self, index: usize, form: &'a Ast) {
        let mut pending = vec![form];
        while let Some(ast) = pending.pop() {
            match ast {
                Ast::DefineTop(top, value) if let Ast::Lambda(lambda) = &**value => {
                    let is_called = self.is_generous && self.used.contains_key(top);
                    if is_called { &mut pending } else { self.waiting.entry(*top).or_default() }
                        .push(&lambda.body);
                    continue;
                }
                Ast::Lambda(_) if !self.is_generous => continue,
                Ast::Call(operator, ..) if let Ast::Top(top, _) = **operator => {
                    pending.extend(self.waiting.remove(&top).unwrap_or_default());
                }
                Ast::Top(top, _) => {
                    self.used.entry(*top).or_insert(index);
                    if self.is_generous {
                        pending.extend(self.waiting.remove(top).unwrap_or_default());
                    }
                }
                _ => {}
            }
            ast.for_each_child(|child| pending.push(child));
        }
    }
}

impl Compiler {
    pub(super) fn hoist(&mut self, forms: Vec<Ast>, place: Place) -> Vec<Ast> {
        // Using a variable with no value is only an error, so a doubtful use is not worth slower calls.
        let (mut doubtful, mut likely) = (Reach { is_generous: true, ..Reach::default() }, Reach::default());
        let mut early = FxHashMap::<usize, Vec<Ast>>::default();
        for (index, form) in forms.iter().enumerate() {
            doubtful.run(index, form);
            likely.run(index, form);
            let Ast::DefineTop(id, _) = *form else { continue };
            let top = &mut self.tops[id.0];
            top.is_read_early |= likely.used.contains_key(&id);
            if let Some((hidden, &first_use)) = top.hides.take().zip(doubtful.used.get(&id)) {
                top.stores += 1;
                early
                    .entry(first_use)
                    .or_default()
                    .push(Ast::DefineTop(id, Box::new(Ast::Top(hidden, place))));
            }
        }
        let mut kept = Vec::new();
        for (index, form) in forms.into_iter().enumerate() {
            kept.extend(early.remove(&index).unwrap_or_default());
            kept.push(match form {
                Ast::DefineTop(id, value)
                    if let top = &mut self.tops[id.0]
                        && top.stores == 1
                        && !top.is_read_early
                        && !self.dialect.is_open
                        && (value.is_constant() || matches!(*value, Ast::Lambda(_))) =>
                {
                    top.value = Some(value.into());
                    Ast::UNSPECIFIED
                }
                form => form,
            });
        }
        kept
    }
}
