//! The code of each primitive.

use zonal_scheme::ir::{Constant, Expr, Primitive};
use zonal_slab::packed::{Geometry, Narrow};

use super::Generator;
use super::code::Flag;
use super::control::Goal;
use super::frame::Form;
use super::liveness::makes_any_size;
use super::operands::InHl;
use crate::flow::{Kinds, Need, Origin, Type, is_arithmetic, is_general, tested_kinds};

/// Where a primitive leaves its result.
enum Left {
    Nothing,
    /// In HL, and in A if the code said so.
    Value,
    /// It is true if the flag is set.
    Flag(Flag),
}

fn first_two(operands: &[Expr]) -> &[Expr; 2] {
    operands.first_chunk().expect("the front end has counted the operands")
}

impl Generator<'_> {
    pub(super) fn primitive(&mut self, whole: &Expr, primitive: Primitive, operands: &[Expr], goal: Goal) {
        let yields = self.flow.type_of(whole);
        let is_decided = yields.constant().is_some() && primitive.is_predicate();
        if operands.iter().any(|operand| self.flow.type_of(operand).is_never()) {
            return operands.iter().for_each(|operand| self.effect(operand));
        }
        let left = if is_decided {
            self.only_check(primitive, operands)
        } else {
            self.operate(primitive, operands, yields, goal)
        };
        if self.may_collect(whole) {
            self.spoil_pointers();
        }
        match (yields.constant(), left) {
            (Some(constant), Left::Nothing | Left::Flag(_)) => self.constant(constant, goal),
            (_, Left::Flag(flag)) if !yields.is_never() => self.deliver_flag(flag, goal),
            _ => self.deliver(yields, goal),
        }
    }

    /// A predicate whose answer is known.
    fn only_check(&mut self, primitive: Primitive, operands: &[Expr]) -> Left {
        let need = Need::of(primitive, 0);
        if operands.iter().all(|operand| need.is_met_by(self.flow.type_of(operand))) {
            operands.iter().for_each(|operand| self.effect(operand));
        } else {
            self.payloads(first_two(operands), [need; 2]);
        }
        Left::Nothing
    }

    fn operate(&mut self, primitive: Primitive, operands: &[Expr], yields: Type, goal: Goal) -> Left {
        use Primitive as P;
        let needs = [0, 1].map(|index| Need::of(primitive, index));
        let types: Vec<_> = operands.iter().map(|operand| self.flow.type_of(operand)).collect();
        match primitive {
            _ if is_general(self.program, primitive, &types) => return self.general(primitive, operands),
            _ if let Some(kinds) = tested_kinds(primitive) => {
                let value = self.operand(&operands[0], Need::ANY);
                return Left::Flag(self.test_kinds(value, kinds));
            }
            P::Eq | P::Equal => return Left::Flag(self.equality(first_two(operands), needs[0])),
            P::Less | P::Greater | P::LessOrEqual | P::GreaterOrEqual => {
                return Left::Flag(self.ordering(primitive, first_two(operands)));
            }
            _ if is_arithmetic(primitive) => self.arithmetic(primitive, first_two(operands)),
            P::Entropy => self.code.emit("call entropy"),
            P::Car | P::Cdr => self.pair_field(primitive, &operands[0], yields),
            P::BindingRef => match &operands[0] {
                Expr::Captured(index) if self.spilled(&operands[0]).is_none() => {
                    self.captured(*index, "load_captured")
                }
                binding => {
                    self.payload(binding);
                    self.load_cell(yields);
                }
            },
            P::VectorRef | P::StringRef | P::BytevectorRef => {
                self.indexed_address(primitive, first_two(operands));
                if primitive == P::VectorRef {
                    self.load_cell(yields)
                } else {
                    self.code.emit("ld l,(hl); ld h,0")
                }
            }
            P::VectorSet | P::StringSet | P::BytevectorSet | P::RecordSet => {
                self.store_field(primitive, operands);
                return Left::Nothing;
            }
            P::RecordRef => self.with_record_operands(operands, |this| this.record_field(operands, "field")),
            P::MakeRecord => {
                self.push_all(operands);
                self.code.yielding(&format!("ld de,{}; call make_record", operands.len()));
                self.code.popped(operands.len() * Form::Tagged.words());
            }
            P::Apply | P::CallWithContinuation => {
                let parameters: Vec<_> =
                    operands.iter().map(|operand| (Form::Tagged, self.flow.type_of(operand))).collect();
                let words = self.pass(operands, &parameters);
                if goal != Goal::Return {
                    self.before_allocating(true);
                }
                self.note_call();
                self.transfer(
                    if primitive == P::Apply { "apply" } else { "call_with_continuation" },
                    words,
                    goal,
                );
            }
            P::Copy => {
                let to = self.operand(&operands[0], needs[0]);
                self.push(to, Form::Tagged, to);
                self.push_all(&operands[1..]);
                self.code.emit("call copy_elements");
                self.code.popped(operands.len() * Form::Tagged.words());
                return Left::Nothing;
            }
            P::AddMultiple | P::ReadBlock => {
                self.push_all(operands);
                self.code.emit(if primitive == P::ReadBlock {
                    "call read_block"
                } else {
                    "call add_multiple"
                });
                self.code.popped(operands.len() * Form::Tagged.words());
                return if primitive == P::ReadBlock { Left::Value } else { Left::Nothing };
            }
            P::Cons if self.known(&operands[1]) == Some(Constant::Null) => {
                self.tagged(&operands[0]);
                self.code.yielding("call cons_null");
            }
            P::PollKey => self.code.emit("call poll_key"),
            P::ForgetVisits => {
                self.code.emit("call forget_visits");
                return Left::Nothing;
            }
            _ if operands.len() == 1 => return self.unary(primitive, &operands[0]),
            _ => return self.binary(primitive, first_two(operands), needs),
        }
        Left::Value
    }

    /// Arithmetic or a comparison on numbers of any type.
    fn general(&mut self, primitive: Primitive, operands: &[Expr]) -> Left {
        use Primitive as P;
        if let [first, second] = operands {
            self.both([first, second], [Need::ANY; 2], true);
            self.load_tag(self.flow.type_of(second));
        } else {
            self.tagged(&operands[0]);
        }
        // `wide_compare` sets one of three bits: less, equal or greater.
        let orders =
            [(P::Less, 1), (P::Equal, 2), (P::LessOrEqual, 3), (P::Greater, 4), (P::GreaterOrEqual, 6)];
        if let Some((_, mask)) = orders.into_iter().find(|&(order, _)| order == primitive) {
            self.code.emit(&format!("call wide_compare; and {mask}"));
            return Left::Flag(Flag::NotZero);
        }
        self.code.yielding(match primitive {
            P::Add => "call wide_add",
            P::Subtract => "call wide_subtract",
            P::Multiply => "call wide_multiply",
            P::Divide => "call wide_divide",
            P::Quotient => "call wide_quotient",
            P::Remainder => "call wide_remainder",
            P::BitAnd => "call wide_and",
            P::BitOr => "call wide_or",
            P::BitXor => "call wide_xor",
            P::Shift => "call wide_shift",
            P::Inexact => "call to_inexact",
            P::Exact => "call to_exact",
            P::SquareRoot => "call square_root",
            P::Scale => "call scale_number",
            P::Exponent => "call float_exponent",
            _ => unreachable!("{primitive:?} is never general"),
        });
        Left::Value
    }

    fn unary(&mut self, primitive: Primitive, operand: &Expr) -> Left {
        use Primitive as P;
        if matches!(primitive, P::MakeBinding | P::RecordType) {
            self.tagged(operand);
        } else {
            self.operand(operand, Need::of(primitive, 0));
        }
        match primitive {
            P::CharacterToInteger | P::IntegerToCharacter => {
                (self.code.state.held, self.code.state.has_tag) = (None, false)
            }
            P::VectorLength | P::StringLength | P::BytevectorLength => self.load_word(),
            P::MakeBinding => self.code.yielding("call make_binding"),
            P::RecordType => self.code.yielding("call record_type"),
            P::StringToSymbol => self.code.yielding("call string_to_symbol"),
            P::SymbolToString => self.code.yielding("call symbol_to_string"),
            P::Argument => self.code.yielding("call argument"),
            P::BlankBytevector => self.code.yielding("call make_blank_bytevector"),
            P::Address => self.code.emit("inc hl; inc hl; inc hl"),
            P::Peek => self.code.emit("ld l,(hl); ld h,0"),
            P::PortIn => self.code.emit("ld b,h; ld c,l; in l,(c); ld h,0"),
            P::Get => self.code.emit("call get"),
            P::Exit => self.code.leaving("call exit_program"),
            P::FileExists => {
                self.code.emit("call lacks_file");
                return Left::Flag(Flag::NoCarry);
            }
            P::Close | P::DeleteFile => {
                self.code.emit(if primitive == P::Close { "call close_file" } else { "call delete_file" });
                return Left::Nothing;
            }
            _ => unreachable!("{primitive:?} is refused before any code is made"),
        }
        Left::Value
    }

    fn binary(&mut self, primitive: Primitive, operands: &[Expr; 2], needs: [Need; 2]) -> Left {
        use Primitive as P;
        if matches!(
            primitive,
            P::MakeString
                | P::MakeBytevector
                | P::Open
                | P::Put
                | P::CompareStrings
                | P::Unget
                | P::TakeText
                | P::Bdos
                | P::Poke
                | P::PortOut
                | P::SameNumber
        ) {
            self.payloads_as(operands, needs, InHl::Second);
        } else {
            self.both(operands.each_ref(), needs, matches!(primitive, P::Cons | P::Visit));
            self.load_tag(self.flow.type_of(&operands[1]));
        }
        let (routine, left) = match primitive {
            P::Poke | P::PortOut => {
                self.code.emit(if primitive == P::Poke {
                    "ld a,l; ld (de),a"
                } else {
                    "ld b,d; ld c,e; out (c),l"
                });
                return Left::Nothing;
            }
            P::SameNumber => ("same_number", Left::Flag(Flag::Zero)),
            P::Unget => ("unget_file", Left::Nothing),
            P::TakeText => ("take_text", Left::Value),
            P::Bdos => ("call_bdos", Left::Value),
            P::Cons => ("cons", Left::Value),
            P::MakeVector => ("make_vector", Left::Value),
            P::MakeString => ("make_string", Left::Value),
            P::MakeBytevector => ("make_bytevector", Left::Value),
            P::Open => ("open_file", Left::Value),
            P::CompareStrings => ("compare_strings", Left::Value),
            P::SetCar => ("set_car", Left::Nothing),
            P::SetCdr => ("set_cdr", Left::Nothing),
            P::BindingSet => ("set_binding", Left::Nothing),
            P::Put => ("put", Left::Nothing),
            P::Throw => ("throw", Left::Nothing),
            P::Visit => ("visit", Left::Flag(Flag::NotZero)),
            _ => unreachable!("{primitive:?} is refused before any code is made"),
        };
        if makes_any_size(primitive) {
            self.before_allocating(false);
        }
        self.code.emit(&format!("call {routine}"));
        self.code.state.has_tag =
            matches!(left, Left::Value) && !matches!(primitive, P::Open | P::CompareStrings | P::Bdos);
        left
    }

    fn load_word(&mut self) {
        self.code.emit("ld a,(hl); inc hl; ld h,(hl); ld l,a");
    }

    fn load_cell(&mut self, yields: Type) {
        if self.is_hot && yields.kinds.tag().is_some() {
            self.load_word()
        } else {
            self.code.yielding("call load_cell")
        }
    }

    fn pair_field(&mut self, primitive: Primitive, pair: &Expr, yields: Type) {
        let name = if primitive == Primitive::Car { "car" } else { "cdr" };
        self.payload(pair);
        let value = self.flow.type_of(pair);
        if !value.kinds.is_within(Kinds::PAIR) {
            self.load_tag(value);
            self.code.yielding(&format!("call checked_{name}"));
        } else if self.is_hot && yields.kinds.tag().is_some() {
            (0..if name == "cdr" { Narrow::PAIR_CDR } else { 0 }).for_each(|_| self.code.emit("inc hl"));
            self.load_word();
        } else {
            self.code.yielding(&format!("call {name}"));
        }
    }

    /// Leaves in HL the address of an element or a byte.
    fn indexed_address(&mut self, primitive: Primitive, operands: &[Expr; 2]) {
        self.payloads_as(operands, [0, 1].map(|index| Need::of(primitive, index)), InHl::First);
        let checked =
            "ld a,e; sub (hl); inc hl; ld a,d; sbc a,(hl); call nc,bad_index; inc hl; inc hl; add hl,de";
        self.code.emit(
            &match (matches!(primitive, Primitive::VectorRef | Primitive::VectorSet), self.is_hot) {
                (true, true) => format!("{checked}; add hl,de; add hl,de"),
                (false, true) => checked.into(),
                (true, false) => "call element_address".into(),
                (false, false) => "call byte_address".into(),
            },
        );
    }

    /// The address is worked out first, so a value that is more than a plain load waits on the stack.
    fn store_field(&mut self, primitive: Primitive, operands: &[Expr]) {
        let (value, earlier) = operands.split_last().expect("there is a value to store");
        let waiting = if self.is_light(value) && self.is_pure(value) {
            &[]
        } else if earlier.iter().all(|operand| self.is_stable(operand, std::slice::from_ref(value))) {
            std::slice::from_ref(value)
        } else {
            operands
        };
        self.with_spilled(waiting, self.may_collect(value), |this| {
            if primitive == Primitive::RecordSet {
                this.with_record_operands(operands, |this| this.record_field(operands, "field_address"));
            } else {
                this.indexed_address(primitive, first_two(operands));
            }
            let (need, stored) = (Need::of(primitive, 2), this.flow.type_of(value));
            if need == Need::ANY {
                this.code.emit("ex de,hl");
                this.tagged(value);
                this.code.emit(if this.is_hot {
                    "ex de,hl; ld (hl),e; inc hl; ld (hl),d; inc hl; ld (hl),a"
                } else {
                    "call store_cell"
                });
            } else if this.known(value).is_some() && need.is_met_by(stored) {
                this.code.emit(&format!("ld (hl),{}", stored.low));
            } else {
                this.code.emit("ex de,hl");
                this.operand(value, need);
                this.code.emit("ld a,l; ld (de),a");
            }
        });
    }

    fn with_record_operands(&mut self, operands: &[Expr], then: impl FnOnce(&mut Self)) {
        let is_simple = self.known(&operands[1]).is_some() || self.spilled(&operands[0]).is_some();
        self.with_spilled(if is_simple { &[] } else { &operands[..2] }, true, then);
    }

    /// Does what the routine `field` or `field_address` does, without the check if the record is sure to pass.
    fn record_field(&mut self, operands: &[Expr], kind: &str) {
        let (record, index) = (self.flow.type_of(&operands[0]), self.flow.type_of(&operands[2]).low as usize);
        let (name, offset) = (format!("{kind}_{index}"), Narrow::BODY + (index + 1) * Narrow::CELL);
        let checked = format!("ld bc,{}; jp {kind}", offset - Narrow::BODY - 1);
        let call = match self.known(&operands[1]) {
            Some(Constant::Literal(id))
                if record.kinds == Kinds::RECORD && record.origin == Some(Origin::Literal(id)) =>
            {
                self.payload(&operands[0]);
                let address = format!("ld de,{offset}; add hl,de");
                match kind {
                    "field" => self.stubs.call(&format!("sure_{name}"), &format!("{address}; jp load_cell")),
                    _ => address,
                }
            }
            Some(constant) => {
                self.tagged(&operands[0]);
                let label = self.data.value(constant).1;
                self.stubs.call(&format!("{name}_of_{label}"), &format!("ld de,{label}; {checked}"))
            }
            None => {
                self.payload(&operands[1]);
                self.code.emit("ex de,hl");
                self.tagged(&operands[0]);
                self.stubs.call(&name, &checked)
            }
        };
        self.code.yielding(&call);
    }
}
