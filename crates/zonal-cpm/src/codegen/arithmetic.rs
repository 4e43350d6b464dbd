//! Arithmetic and comparisons. The operands' ranges decide which checks are needed.

use zonal_scheme::ir::{Constant, Expr, Primitive};

use super::Generator;
use super::code::Flag;
use super::operands::InHl;
use crate::flow::{GREATEST, Kinds, LEAST, Need, Type, exact_range};

const NUMBERS: [Need; 2] = [Need::NUMBER; 2];

impl Generator<'_> {
    fn known_integer(&self, expr: &Expr) -> Option<i32> {
        if let Some(Constant::Integer(value)) = self.known(expr) { Some(value as i32) } else { None }
    }

    fn integer_types(&self, operands: &[Expr; 2]) -> [Type; 2] {
        operands.each_ref().map(|operand| self.flow.type_of(operand).only(Kinds::INTEGER))
    }

    pub(super) fn arithmetic(&mut self, primitive: Primitive, operands: &[Expr; 2]) {
        use Primitive as P;
        let [a, b] = self.integer_types(operands);
        let (low, high) = exact_range(primitive, a, b);
        let need = Need::of(primitive, 0);
        let fits = low >= LEAST && high <= GREATEST;
        let constants = operands.each_ref().map(|operand| self.known_integer(operand));
        let with_constant = match (primitive, constants) {
            (_, [_, Some(constant)]) => Some((&operands[0], constant)),
            (P::Add | P::Multiply | P::BitAnd, [Some(constant), _]) => Some((&operands[1], constant)),
            _ => None,
        };
        if let Some((operand, constant)) = with_constant
            && let Some(instructions) = self.shortcut(primitive, constant, fits, a.low >= 0)
        {
            self.operand(operand, need);
            if !instructions.is_empty() {
                self.code.emit(&instructions);
            }
            return;
        }
        let in_hl = self.payloads(operands, [need; 2]);
        let (instructions, wanted) = match primitive {
            P::Add if fits => ("add hl,de", in_hl),
            P::Add if self.is_hot => ("or a; adc hl,de; call pe,overflow", in_hl),
            P::Add => ("call add_integers", in_hl),
            P::Subtract if fits => ("or a; sbc hl,de", InHl::First),
            P::Subtract if self.is_hot => ("or a; sbc hl,de; call pe,overflow", InHl::First),
            P::Subtract if in_hl == InHl::First => ("call subtract_de", in_hl),
            P::Subtract => ("call subtract_integers", in_hl),
            P::Multiply => ("call multiply", in_hl),
            P::Quotient => ("call quotient", InHl::Second),
            P::BitAnd => ("call and_integers", in_hl),
            P::BitOr => ("call or_integers", in_hl),
            P::BitXor => ("call xor_integers", in_hl),
            P::Shift => ("call shift", InHl::First),
            _ => ("call remainder", InHl::Second),
        };
        if in_hl != wanted {
            self.code.emit("ex de,hl");
        }
        self.code.emit(instructions);
    }

    /// Instructions that combine HL with a constant better than the general ones do.
    fn shortcut(
        &mut self,
        primitive: Primitive,
        constant: i32,
        fits: bool,
        is_natural: bool,
    ) -> Option<String> {
        use Primitive as P;
        let repeated = |instruction: &str, times: u32| vec![instruction; times as usize].join("; ");
        let step = if primitive == P::Subtract { -constant } else { constant };
        let shift = (constant > 0 && constant.count_ones() == 1).then(|| constant.trailing_zeros());
        Some(match (primitive, shift) {
            (P::Add | P::Subtract, _) if fits && step.abs() <= 3 => {
                repeated(if step < 0 { "dec hl" } else { "inc hl" }, step.unsigned_abs())
            }
            (P::Subtract, _) if fits => format!("ld de,{step}; add hl,de"),
            (P::Add | P::Subtract, _) if step.abs() == 1 && !self.is_hot => self.stubs.call(
                if step > 0 { "increment" } else { "decrement" },
                &format!("ld de,{step}; jp add_integers"),
            ),
            (P::Multiply, Some(shift @ ..=6)) if fits => repeated("add hl,hl", shift),
            (P::Multiply, Some(1)) => "or a; adc hl,hl; call pe,overflow".into(),
            (P::Quotient, Some(8)) if is_natural => "ld l,h; ld h,0".into(),
            (P::Quotient, Some(shift @ ..=3)) if is_natural => repeated("srl h; rr l", shift),
            (P::Remainder, Some(..=8)) if is_natural => {
                format!("ld a,l; and {}; ld l,a; ld h,0", constant - 1)
            }
            (P::BitAnd, _) if (0..=255).contains(&constant) => {
                format!("ld a,l; and {constant}; ld l,a; ld h,0")
            }
            (P::Shift, _) if constant == -8 && is_natural => "ld l,h; ld h,0".into(),
            (P::Shift, _) if (-3..=0).contains(&constant) => repeated("sra h; rr l", constant.unsigned_abs()),
            (P::Shift, _) if (0..=8).contains(&constant) && fits => {
                repeated("add hl,hl", constant.unsigned_abs())
            }
            _ => return None,
        })
    }

    pub(super) fn ordering(&mut self, primitive: Primitive, operands: &[Expr; 2]) -> Flag {
        // Each ordering is "less" or its opposite, with the operands one way round or the other.
        let (smaller, if_less) = match primitive {
            Primitive::Less => (0, Flag::Carry),
            Primitive::GreaterOrEqual => (0, Flag::NoCarry),
            Primitive::Greater => (1, Flag::Carry),
            _ => (1, Flag::NoCarry),
        };
        let types = self.integer_types(operands);
        if let Some(bound) = self.known_integer(&operands[1 - smaller]) {
            let value = self.operand(&operands[smaller], Need::NUMBER);
            self.less_than_constant(value, bound);
            return if_less;
        }
        if let Some(bound) = self.known_integer(&operands[smaller]).filter(|&bound| bound < GREATEST) {
            let value = self.operand(&operands[1 - smaller], Need::NUMBER);
            self.less_than_constant(value, bound + 1);
            return if_less.opposite();
        }
        let smaller_is_in_hl = (self.payloads(operands, NUMBERS) == InHl::First) == (smaller == 0);
        let subtraction = if smaller_is_in_hl {
            "ld a,l; sub e; ld a,h; sbc a,d"
        } else {
            "ld a,e; sub l; ld a,d; sbc a,h"
        };
        if types.iter().all(|operand| operand.low >= 0) {
            self.code.testing(subtraction);
        } else if self.is_hot {
            self.code.testing(&format!("{subtraction}; rra; xor h; xor d; rla"));
        } else if smaller_is_in_hl {
            self.code.testing("call is_less");
        } else {
            self.code.emit("ex de,hl; call is_less");
        }
        if_less
    }

    /// Sets the carry if HL is less than the bound.
    fn less_than_constant(&mut self, value: Type, bound: i32) {
        let ([low, high], is_natural) = ((bound as u16).to_le_bytes(), value.low >= 0 && bound >= 0);
        self.code.testing(&match bound {
            0 => "ld a,h; rla".into(),
            ..=255 if is_natural && value.high <= 255 => format!("ld a,l; cp {low}"),
            _ if is_natural && low == 0 => format!("ld a,h; cp {high}"),
            _ if is_natural => format!("ld a,l; sub {low}; ld a,h; sbc a,{high}"),
            _ if self.is_hot => format!("ld a,l; sub {low}; ld a,h; rla; ccf; rra; sbc a,{}", high ^ 0x80),
            _ => format!("ld de,{bound}; call is_less"),
        });
    }

    /// `=` or `eq?`, which may be true or false.
    pub(super) fn equality(&mut self, operands: &[Expr; 2], need: Need) -> Flag {
        let types = operands.each_ref().map(|operand| need.passed(self.flow.type_of(operand)));
        let share_a_tag = (types[0].kinds | types[1].kinds).tag().is_some();
        let constant =
            (0..2).rev().find(|&index| self.known(&operands[index]).is_some() && !types[index].is_never());
        match constant.map(|index| (types[index], &operands[1 - index], types[1 - index])) {
            Some((constant, other, _)) if constant.kinds.is_within(Kinds::IMMEDIATE) => {
                let value = self.operand(other, need);
                return self.test_kinds(value, constant.kinds);
            }
            Some((constant, other, value)) if share_a_tag && (0..=255).contains(&constant.low) => {
                self.operand(other, need);
                self.code.testing(&match constant.low {
                    0 => "ld a,h; or l".into(),
                    byte if value.low >= 0 && value.high <= 255 => format!("ld a,l; cp {byte}"),
                    byte => format!("ld a,l; sub {byte}; or h"),
                });
            }
            _ if share_a_tag || need == Need::NUMBER => {
                self.payloads(operands, [need; 2]);
                self.code.emit("or a; sbc hl,de");
            }
            Some((constant, other, _)) => {
                self.tagged(other);
                let (tag, payload) = self.data.value(constant.constant().expect("it is known"));
                let call = self.stubs.call(
                    &format!("is_same_{}", tag.to_lowercase()),
                    &format!("cp {tag}; ret nz; sbc hl,de; add hl,de; ret"),
                );
                self.code.keeping(&format!("ld de,{payload}; {call}"));
            }
            None => {
                self.both(operands.each_ref(), [need; 2], true);
                self.load_tag(types[1]);
                self.code.emit("call is_same");
            }
        }
        Flag::Zero
    }
}
