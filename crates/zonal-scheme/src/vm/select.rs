//! Chooses the op for a primitive.

use zonal_slab::packed::Tag;

use super::code::{Action, Op, Operand, Reg};
use super::generate::{Fate, Generator, Label};
use super::word::{BIG, BYTEVECTOR, Model, SINGLE, SYMBOL, Word};
use crate::ir::{Constant, Expr, Primitive as P, SiteId};

fn small_integer(expr: &Expr) -> Option<i32> {
    let Expr::Constant(Constant::Integer(value)) = expr else { return None };
    i32::try_from(*value).ok().filter(|&value| value != i32::MIN)
}

/// Whether `branch` has a jump for it.
fn has_jump(primitive: P) -> bool {
    primitive.is_predicate() && !matches!(primitive, P::Visit | P::FileExists | P::SameNumber)
}

impl<'b, G: Model> Generator<'_, 'b, G> {
    fn registers(&mut self, operands: &'b [Expr]) -> Vec<Reg> {
        (0..operands.len()).map(|index| self.operand(&operands[index], &operands[index + 1..])).collect()
    }

    fn known(&mut self, expr: &Expr) -> Option<Word<G>> {
        let Expr::Constant(constant) = expr else { return None };
        Some(self.loader.constant(*constant))
    }

    /// An operand for a note, which takes no register if it is a constant.
    fn general(&mut self, expr: &'b Expr, later: &[Expr]) -> Operand {
        match self.known(expr) {
            Some(word) => Operand::Constant(word.tag, word.bits()),
            None => Operand::Register(self.operand(expr, later)),
        }
    }

    fn generals(&mut self, operands: &'b [Expr]) -> Box<[Operand]> {
        (0..operands.len()).map(|index| self.general(&operands[index], &operands[index + 1..])).collect()
    }

    pub fn primitive(
        &mut self,
        expr: &'b Expr,
        primitive: P,
        operands: &'b [Expr],
        site: SiteId,
        fate: Fate,
    ) {
        if has_jump(primitive) {
            return self.truth(expr, fate);
        }
        let to = self.destination(fate, self.top);
        let (op, operands) =
            self.special_op(primitive, operands, to).unwrap_or_else(|| match plain_op(primitive) {
                Some(op) => {
                    let regs = self.registers(operands);
                    (op(to, &regs), regs.into_iter().map(Operand::Register).collect())
                }
                None => (Op::Slow, self.generals(operands)),
            });
        let is_store = matches!(
            primitive,
            P::SetCar
                | P::SetCdr
                | P::BindingSet
                | P::VectorSet
                | P::StringSet
                | P::BytevectorSet
                | P::RecordSet
        );
        self.emit_noted(
            op,
            Action::Primitive(primitive, operands, Some(to).filter(|_| !is_store)),
            Some(site),
        );
        if is_store { self.constant(Constant::Unspecified, fate) } else { self.deliver(to, fate) }
    }

    /// A predicate whose value is wanted.
    fn truth(&mut self, expr: &'b Expr, fate: Fate) {
        let (yes, no, end) = (self.label(), self.label(), self.label());
        self.test(expr, yes, no, yes);
        self.place(yes);
        self.constant(Constant::Boolean(true), fate);
        self.jump(end);
        self.place(no);
        self.constant(Constant::Boolean(false), fate);
        if fate != Fate::Returned {
            self.place(end);
        }
    }

    /// The ops that hold a constant, or take any number of operands.
    fn special_op(&mut self, primitive: P, operands: &'b [Expr], to: Reg) -> Option<(Op, Box<[Operand]>)> {
        use Operand::{Constant, Register};
        match (primitive, operands) {
            (P::Add | P::Subtract, [_, b]) if let Some(b) = small_integer(b) => {
                self.add_integer(primitive, operands, b, to)
            }
            (P::Add, [a, _]) if let Some(a) = small_integer(a) => {
                self.add_integer(primitive, operands, a, to)
            }
            (P::MakeRecord, _) => {
                let (first, count) = (self.push_all(operands), operands.len());
                let fields = (0..count).map(|index| Register(Reg::new(first.slot() + index)));
                Some((Op::MakeRecord { to, first, count: count as u16 }, fields.collect()))
            }
            (P::RecordRef | P::RecordSet, [record, kind, field, value @ ..]) => {
                let index = u16::try_from(small_integer(field)? + 1).ok()?;
                let (record, kind) = (self.operand(record, &operands[1..]), self.general(kind, value));
                let (field, value) =
                    (self.general(field, value), value.first().map(|value| self.operand(value, &[])));
                let op = match (kind, value) {
                    (Constant(Tag::String, kind), None) => Op::RecordRef { to, record, index, kind },
                    (Constant(Tag::String, kind), Some(value)) => {
                        Op::RecordSet { value, record, index, kind }
                    }
                    (Register(kind), None) => Op::RecordRefBy { to, record, index, kind },
                    (Register(kind), Some(value)) => Op::RecordSetBy { value, record, index, kind },
                    (Constant(..), _) => Op::Slow,
                };
                Some((op, [Register(record), kind, field].into_iter().chain(value.map(Register)).collect()))
            }
            _ => None,
        }
    }

    fn add_integer(
        &mut self,
        primitive: P,
        operands: &'b [Expr],
        amount: i32,
        to: Reg,
    ) -> Option<(Op, Box<[Operand]>)> {
        let (operands, amount) =
            (self.generals(operands), if primitive == P::Subtract { -amount } else { amount });
        let op = match operands[..] {
            // Adding 0 is not subtracting it, for -0.0.
            _ if primitive == P::Subtract && amount == 0 => Op::Slow,
            [Operand::Register(a), _] | [_, Operand::Register(a)] => Op::AddInteger(to, a, amount),
            _ => Op::Slow,
        };
        Some((op, operands))
    }

    /// Jumps if a predicate's value is `when`. False, with nothing emitted, for any other expression.
    pub fn branch(&mut self, expr: &'b Expr, when: bool, Label(target): Label) -> bool {
        let Expr::Primitive(primitive, operands, site) = expr else { return false };
        let op = match (primitive, &operands[..]) {
            _ if !has_jump(*primitive) => return false,
            (P::Eq, [a, b]) => self.identity(a, b, operands, when, target),
            (_, [a]) => {
                let a = self.operand(a, &[]);
                let tagged = |tag| Op::JumpTag { a, tag, when, target };
                match primitive {
                    P::IsInteger => tagged(Tag::Integer),
                    P::IsFloat if G::HAS_FLOATS => tagged(Tag::Float),
                    P::IsFloat => Op::JumpSubtype { a, subtype: SINGLE, when, target },
                    P::IsBig => Op::JumpSubtype { a, subtype: BIG, when, target },
                    P::IsPair => tagged(Tag::Pair),
                    P::IsString => tagged(Tag::String),
                    P::IsVector => tagged(Tag::Vector),
                    P::IsProcedure => tagged(Tag::Closure),
                    P::IsSymbol => Op::JumpSubtype { a, subtype: SYMBOL, when, target },
                    P::IsBytevector => Op::JumpSubtype { a, subtype: BYTEVECTOR, when, target },
                    _ => Op::JumpCharacter { a, when, target },
                }
            }
            _ => {
                let (op, operands) = self.comparison(*primitive, operands, when, target);
                self.emit_jump(
                    op,
                    Action::Branch { primitive: *primitive, operands, when, target },
                    Some(*site),
                );
                return true;
            }
        };
        self.emit_jump(op, Action::Nothing, None);
        true
    }

    fn identity(&mut self, a: &'b Expr, b: &'b Expr, both: &'b [Expr], when: bool, target: u32) -> Op {
        for (subject, other) in [(a, b), (b, a)] {
            match (subject, self.known(other)) {
                (Expr::Primitive(P::RecordType, record, _), Some(kind)) if kind.tag == Tag::String => {
                    return Op::JumpRecord {
                        a: self.operand(&record[0], &[]),
                        kind: kind.bits(),
                        when,
                        target,
                    };
                }
                (_, Some(word)) if let Ok(bits) = u32::try_from(word.bits()) => {
                    return Op::JumpConstant {
                        a: self.operand(subject, &[]),
                        tag: word.tag,
                        bits,
                        when,
                        target,
                    };
                }
                _ => {}
            }
        }
        let regs = self.registers(both);
        Op::JumpEq { a: regs[0], b: regs[1], when, target }
    }

    /// The ops leave a NaN to their notes, so for them `a <= b` is `a > b` negated.
    fn comparison(
        &mut self,
        primitive: P,
        operands: &'b [Expr],
        when: bool,
        target: u32,
    ) -> (Op, [Operand; 2]) {
        let when = when != matches!(primitive, P::LessOrEqual | P::GreaterOrEqual);
        let is_less = matches!(primitive, P::Less | P::GreaterOrEqual);
        if let Some(b) = small_integer(&operands[1]) {
            let a = self.operand(&operands[0], &[]);
            let op = match primitive {
                P::Equal => Op::JumpEqualInteger { a, b, when, target },
                _ if is_less => Op::JumpLessInteger { a, b, when, target },
                _ => Op::JumpGreaterInteger { a, b, when, target },
            };
            return (op, [Operand::Register(a), self.general(&operands[1], &[])]);
        }
        let (a, b) = (self.operand(&operands[0], &operands[1..]), self.operand(&operands[1], &[]));
        let op = match primitive {
            P::Equal => Op::JumpEqual { a, b, when, target },
            _ if is_less => Op::JumpLess { a, b, when, target },
            _ => Op::JumpLess { a: b, b: a, when, target },
        };
        (op, [a, b].map(Operand::Register))
    }
}

/// The op that takes its destination and operands in registers.
fn plain_op(primitive: P) -> Option<fn(Reg, &[Reg]) -> Op> {
    Some(match primitive {
        P::Add => |to, r| Op::Add(to, r[0], r[1]),
        P::Subtract => |to, r| Op::Subtract(to, r[0], r[1]),
        P::Multiply => |to, r| Op::Multiply(to, r[0], r[1]),
        P::Divide => |to, r| Op::Divide(to, r[0], r[1]),
        P::Quotient => |to, r| Op::Quotient(to, r[0], r[1]),
        P::Remainder => |to, r| Op::Remainder(to, r[0], r[1]),
        P::Modulo => |to, r| Op::Modulo(to, r[0], r[1]),
        P::BitAnd => |to, r| Op::BitAnd(to, r[0], r[1]),
        P::BitOr => |to, r| Op::BitOr(to, r[0], r[1]),
        P::BitXor => |to, r| Op::BitXor(to, r[0], r[1]),
        P::Shift => |to, r| Op::Shift(to, r[0], r[1]),
        P::Inexact => |to, r| Op::Inexact(to, r[0]),
        P::SquareRoot => |to, r| Op::SquareRoot(to, r[0]),
        P::CharacterToInteger => |to, r| Op::CharacterToInteger(to, r[0]),
        P::IntegerToCharacter => |to, r| Op::IntegerToCharacter(to, r[0]),
        P::Cons => |to, r| Op::Cons(to, r[0], r[1]),
        P::Car => |to, r| Op::Car(to, r[0]),
        P::Cdr => |to, r| Op::Cdr(to, r[0]),
        P::SetCar => |_, r| Op::SetCar(r[0], r[1]),
        P::SetCdr => |_, r| Op::SetCdr(r[0], r[1]),
        P::MakeBinding => |to, r| Op::MakeBinding(to, r[0]),
        P::BindingRef => |to, r| Op::BindingRef(to, r[0]),
        P::BindingSet => |_, r| Op::BindingSet(r[0], r[1]),
        P::MakeVector => |to, r| Op::MakeVector(to, r[0], r[1]),
        P::VectorLength => |to, r| Op::VectorLength(to, r[0]),
        P::VectorRef => |to, r| Op::VectorRef(to, r[0], r[1]),
        P::VectorSet => |_, r| Op::VectorSet(r[0], r[1], r[2]),
        P::StringLength => |to, r| Op::StringLength(to, r[0]),
        P::StringRef => |to, r| Op::StringRef(to, r[0], r[1]),
        P::StringSet => |_, r| Op::StringSet(r[0], r[1], r[2]),
        P::BytevectorLength => |to, r| Op::BytevectorLength(to, r[0]),
        P::BytevectorRef => |to, r| Op::BytevectorRef(to, r[0], r[1]),
        P::BytevectorSet => |_, r| Op::BytevectorSet(r[0], r[1], r[2]),
        P::RecordType => |to, r| Op::RecordType(to, r[0]),
        _ => return None,
    })
}
