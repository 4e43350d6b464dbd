//! Arithmetic in a wide program, whose numbers may also be longs and floats.
//!
//! Where both operands are sure to be 16-bit integers, and so is the result, the code is what any program gets.
//! Everything else is *general*: a routine looks at the operands' types, and may allocate its result.

use zonal_scheme::ir::{Expr, Primitive, Program};

use super::expressions::Facts;
use super::{Analysis, GREATEST, Kinds, LEAST, Type, exact_range, is_arithmetic};

pub(crate) fn is_general(program: &Program, primitive: Primitive, operands: &[Type]) -> bool {
    use Primitive as P;
    let is_boxed = operands.iter().any(|operand| operand.kinds.meets(Kinds::BOXED));
    match (primitive, operands) {
        (P::Divide | P::Inexact | P::Exact | P::SquareRoot | P::Scale | P::Exponent, _) => true,
        (P::Equal | P::Less | P::Greater | P::LessOrEqual | P::GreaterOrEqual, _) => is_boxed,
        (_, &[a, b]) if program.is_wide && is_arithmetic(primitive) => {
            is_boxed || may_overflow(primitive, a, b)
        }
        _ => false,
    }
}

fn may_overflow(primitive: Primitive, a: Type, b: Type) -> bool {
    let [a, b] = [a, b].map(|operand| operand.only(Kinds::INTEGER));
    let (low, high) = exact_range(primitive, a, b);
    !a.is_never() && !b.is_never() && (low < LEAST || high > GREATEST)
}

/// What arithmetic yields from two exact operands.
fn exact_result(primitive: Primitive, [a, b]: [Type; 2]) -> Type {
    let is_small = |operand: Type| !operand.kinds.meets(Kinds::LONG);
    let is_mask = |operand: Type| is_small(operand) && operand.low >= 0;
    let is_bounded = match primitive {
        Primitive::Remainder => is_small(b),
        Primitive::BitAnd if is_mask(a) || is_mask(b) => true,
        _ => is_small(a) && is_small(b) && !may_overflow(primitive, a, b),
    };
    if a.is_never() || b.is_never() {
        return Type::NEVER;
    } else if !is_bounded {
        return Type::of(Kinds::INTEGER | Kinds::LONG);
    }
    let [a, b] = [a, b].map(|operand| if is_small(operand) { operand } else { Type::of(Kinds::INTEGER) });
    let (low, high) = exact_range(primitive, a, b);
    Type::integer(low, high)
}

impl Analysis<'_> {
    pub(super) fn general(
        &mut self,
        primitive: Primitive,
        operands: &[Expr],
        types: &[Type],
        facts: &mut Facts,
    ) -> Option<Type> {
        use Primitive as P;
        let exact = Kinds::INTEGER | Kinds::LONG;
        let takes = if matches!(primitive, P::BitAnd | P::BitOr | P::BitXor | P::Shift) {
            exact
        } else {
            exact | Kinds::FLOAT
        };
        self.may_fault(types);
        for (operand, known) in operands.iter().zip(types) {
            self.narrow(operand, Some(known.only(takes)).filter(|passed| !passed.is_never())?, facts);
        }
        let meets_float = types.iter().any(|operand| operand.kinds.meets(Kinds::FLOAT & takes));
        self.flow.has_floats |= meets_float;
        self.current().effects.allocates |= !primitive.is_predicate() && primitive != P::Exponent;
        Some(match primitive {
            _ if primitive.is_predicate() => Type::boolean(true, true),
            P::Divide | P::Inexact | P::SquareRoot | P::Scale => Type::of(Kinds::FLOAT),
            P::Exact => Type::of(exact),
            P::Exponent => Type::integer(-149, 127),
            _ => {
                let floats = Type::of(if meets_float { Kinds::FLOAT } else { Kinds::NONE });
                exact_result(primitive, [types[0].only(exact), types[1].only(exact)]).join(floats)
            }
        })
    }
}
