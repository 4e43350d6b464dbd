//! Turns a quasiquoted template into the calls that build it. Parts with no unquote stay constants.

use super::Compiler;
use super::ast::Ast;
use super::scope::{Meaning, ScopeId, Special};
use super::syntax::{Datum, Place, Syntax};
use crate::Error;
use crate::ir::Primitive;

/// One element of a list template.
enum Piece {
    Element(Ast),
    Spliced(Ast),
}

impl Compiler {
    pub(super) fn quasiquote(
        &mut self,
        template: &Syntax,
        level: usize,
        scope: ScopeId,
    ) -> Result<Ast, Error> {
        let place = template.place;
        self.spend(1, place)?;
        self.nested(1, place, |this| match &template.datum {
            Datum::List(_) | Datum::Dotted(_) => this.quasi_list(template.split(), place, level, scope),
            Datum::Vector(items) => {
                let pieces = this.pieces(items, level, scope)?;
                match this.assemble(pieces, Ast::Quote(Syntax::list([], place)), place)? {
                    Ast::Quote(Syntax { datum: Datum::List(items), .. }) => {
                        Ok(Ast::Quote(Syntax::new(Datum::Vector(items), place)))
                    }
                    list => this.call_library("list->vector", vec![list], place),
                }
            }
            _ => Ok(Ast::Quote(template.clone())),
        })
    }

    /// The level inside `(keyword form)`, if the keyword changes it.
    fn level_inside(&self, keyword: &Syntax, level: usize, scope: ScopeId) -> Option<usize> {
        match self.lookup(keyword.name()?, scope)? {
            Meaning::Special(Special::Quasiquote) => Some(level + 1),
            Meaning::Keyword(name) if self.names.text(name).starts_with("unquote") => Some(level - 1),
            _ => None,
        }
    }

    fn quasi_list(
        &mut self,
        (items, tail): (&[Syntax], Option<&Syntax>),
        place: Place,
        level: usize,
        scope: ScopeId,
    ) -> Result<Ast, Error> {
        let empty = Ast::Quote(Syntax::list([], place));
        // `(a . ,b)` reads as `(a unquote b)`, and `,b` is that with nothing in front.
        if let ([front @ .., keyword, operand], None) = (items, tail)
            && let Some(inner) = self.level_inside(keyword, level, scope)
        {
            let mut pieces = self.pieces(front, level, scope)?;
            let tail = if inner > 0 {
                pieces.push(Piece::Element(Ast::Quote(keyword.clone())));
                pieces.extend(self.pieces(std::slice::from_ref(operand), inner, scope)?);
                empty
            } else if self.is_keyword(keyword, scope, "unquote") {
                self.expand(operand, scope)?
            } else {
                return Err(
                    self.error(keyword.place, "`,@` may stand only among the elements of a list or vector")
                );
            };
            return self.assemble(pieces, tail, place);
        }
        let pieces = self.pieces(items, level, scope)?;
        let tail = tail.map_or(Ok(empty), |tail| self.quasiquote(tail, level, scope))?;
        self.assemble(pieces, tail, place)
    }

    fn pieces(&mut self, items: &[Syntax], level: usize, scope: ScopeId) -> Result<Vec<Piece>, Error> {
        let piece = |item: &Syntax| match item.items() {
            Some([keyword, operand]) if level == 1 && self.is_keyword(keyword, scope, "unquote-splicing") => {
                self.expand(operand, scope).map(Piece::Spliced)
            }
            _ => self.quasiquote(item, level, scope).map(Piece::Element),
        };
        items.iter().map(piece).collect()
    }

    fn assemble(&mut self, mut pieces: Vec<Piece>, mut list: Ast, place: Place) -> Result<Ast, Error> {
        if let Ast::Quote(tail) = list {
            let mut constants = Vec::new();
            while let Some(Piece::Element(Ast::Quote(constant))) = pieces.last() {
                constants.push(constant.clone());
                pieces.pop();
            }
            constants.reverse();
            list = Ast::Quote(Syntax::dotted(constants, Some(tail), place));
        }
        self.nested(pieces.len(), place, |this| {
            pieces.into_iter().try_rfold(list, |rest, piece| match (piece, rest) {
                (Piece::Element(first), rest) => {
                    Ok(Ast::Primitive(Primitive::Cons, vec![first, rest], place))
                }
                (Piece::Spliced(list), Ast::Quote(rest)) if rest.items().is_some_and(<[_]>::is_empty) => {
                    Ok(list)
                }
                (Piece::Spliced(list), rest) => this.call_library("%append", vec![list, rest], place),
            })
        })
    }
}
