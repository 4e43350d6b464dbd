//! What each primitive yields and does, and what its truth says about its operands.

use zonal_scheme::ir::{Constant, Expr, Primitive};

use super::expressions::{Arguments, Facts, Outcome};
use super::{Analysis, Field, GREATEST, Kinds, LEAST, Need, Origin, Place, Type, address, is_general};

/// The bounds of an arithmetic result before it is checked for overflow.
pub(crate) fn exact_range(primitive: Primitive, a: Type, b: Type) -> (i32, i32) {
    let bounds = |corners: [i32; 4]| {
        corners.into_iter().fold((i32::MAX, i32::MIN), |(low, high), at| (low.min(at), high.max(at)))
    };
    match primitive {
        Primitive::Add => (a.low + b.low, a.high + b.high),
        Primitive::Subtract => (a.low - b.high, a.high - b.low),
        Primitive::Multiply => bounds([a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high]),
        Primitive::Quotient if b.low > 0 => {
            bounds([a.low / b.low, a.low / b.high, a.high / b.low, a.high / b.high])
        }
        Primitive::Quotient => bounds([a.low, a.high, -a.low, -a.high]),
        Primitive::BitAnd if a.low >= 0 || b.low >= 0 => {
            (0, [a, b].iter().filter(|each| each.low >= 0).fold(GREATEST, |most, each| most.min(each.high)))
        }
        Primitive::BitOr | Primitive::BitXor if a.low >= 0 && b.low >= 0 => {
            (0, (a.high.max(b.high) as u32 + 1).next_power_of_two() as i32 - 1)
        }
        Primitive::BitAnd | Primitive::BitOr | Primitive::BitXor => (LEAST, GREATEST),
        Primitive::Shift => {
            let shifted = |value: i32, count: i32| {
                if count < 0 { value >> (-count).min(16) } else { value << count.min(16) }
            };
            bounds([
                shifted(a.low, b.low),
                shifted(a.low, b.high),
                shifted(a.high, b.low),
                shifted(a.high, b.high),
            ])
        }
        _ => {
            let most = (b.low.abs().max(b.high.abs()) - 1).max(0);
            (a.low.clamp(-most, 0), a.high.clamp(0, most))
        }
    }
}

/// Whether it makes a number of two.
pub(crate) fn is_arithmetic(primitive: Primitive) -> bool {
    use Primitive as P;
    matches!(
        primitive,
        P::Add
            | P::Subtract
            | P::Multiply
            | P::Quotient
            | P::Remainder
            | P::BitAnd
            | P::BitOr
            | P::BitXor
            | P::Shift
    )
}

/// The operands' types if a predicate of two holds, and if it does not.
fn comparison(primitive: Primitive, a: Type, b: Type) -> Option<[[Type; 2]; 2]> {
    let ordered =
        |a: Type, b: Type, gap: i32| [a.between(LEAST, b.high - gap), b.between(a.low + gap, GREATEST)];
    let flipped = |[b, a]: [Type; 2]| [a, b];
    Some(match primitive {
        Primitive::Less => [ordered(a, b, 1), flipped(ordered(b, a, 0))],
        Primitive::LessOrEqual => [ordered(a, b, 0), flipped(ordered(b, a, 1))],
        Primitive::Greater => [flipped(ordered(b, a, 1)), ordered(a, b, 0)],
        Primitive::GreaterOrEqual => [flipped(ordered(b, a, 0)), ordered(a, b, 1)],
        Primitive::Eq | Primitive::Equal => {
            [[if_same(a, b), if_same(b, a)], [if_different(a, b), if_different(b, a)]]
        }
        _ => return None,
    })
}

fn if_same(own: Type, other: Type) -> Type {
    match (own.constant(), other.constant()) {
        (Some(ours), Some(theirs)) if ours != theirs => Type::NEVER,
        _ => own.only(other.kinds).between(other.low, other.high),
    }
}

fn if_different(own: Type, other: Type) -> Type {
    match other.constant() {
        None => own,
        value if value == own.constant() => Type::NEVER,
        _ if other.kinds.is_within(Kinds::IMMEDIATE) => own.only(!other.kinds),
        _ if other.origin.is_some() || own.kinds & (Kinds::INTEGER | Kinds::CHARACTER) != other.kinds => own,
        _ => own
            .between(own.low + i32::from(own.low == other.low), own.high - i32::from(own.high == other.low)),
    }
}

/// The kinds that a predicate of one operand is true of.
pub(crate) fn tested_kinds(primitive: Primitive) -> Option<Kinds> {
    Some(match primitive {
        Primitive::IsInteger => Kinds::INTEGER,
        Primitive::IsBig => Kinds::LONG,
        Primitive::IsFloat => Kinds::FLOAT,
        Primitive::IsCharacter => Kinds::CHARACTER,
        Primitive::IsPair => Kinds::PAIR,
        Primitive::IsSymbol => Kinds::SYMBOL,
        Primitive::IsString => Kinds::STRING,
        Primitive::IsVector => Kinds::VECTOR,
        Primitive::IsBytevector => Kinds::BYTEVECTOR,
        Primitive::IsProcedure => Kinds::PROCEDURE,
        _ => return None,
    })
}

/// The operands' types if a predicate holds, and if it does not.
fn split(primitive: Primitive, operands: &[Type]) -> Option<[Vec<Type>; 2]> {
    match *operands {
        [operand] => {
            tested_kinds(primitive).map(|kinds| [vec![operand.only(kinds)], vec![operand.only(!kinds)]])
        }
        [a, b] => comparison(primitive, a, b).map(|ways| ways.map(Vec::from)),
        _ => None,
    }
}

/// The origin of records of a type.
fn record_origin(record_type: Type) -> Option<Origin> {
    record_type.origin.filter(|_| record_type.constant().is_some()).or(Some(Origin::Anywhere))
}

/// What is left of a value once it is known to be a record of a type, if the type is a literal.
fn as_record(value: Type, record_type: Type) -> Option<Type> {
    let is_literal = matches!(record_type.constant(), Some(Constant::Literal(_)));
    (is_literal && value.kinds.meets(Kinds::RECORD))
        .then(|| Type { origin: record_type.origin, ..value.only(Kinds::RECORD) })
}

impl Analysis<'_> {
    pub(super) fn learn_from_test(&mut self, test: &Expr, outcome: &mut Outcome) {
        if let Expr::Primitive(Primitive::Eq, compared, _) = test
            && let [Expr::Primitive(Primitive::RecordType, value, _), record_type] = &compared[..]
            && let Some(record) = as_record(self.flow.type_of(&value[0]), self.flow.type_of(record_type))
        {
            self.narrow(&value[0], record, &mut outcome.if_true);
        }
        let (operands, ways) = match test {
            Expr::Local(_) => {
                let ways = [!Kinds::FALSE, Kinds::FALSE].map(|kinds| vec![outcome.yields.only(kinds)]);
                (std::slice::from_ref(test), Some(ways))
            }
            Expr::Primitive(primitive, operands, _) => {
                let types: Vec<_> = operands.iter().map(|operand| self.flow.type_of(operand)).collect();
                if is_general(self.program, *primitive, &types) {
                    return;
                }
                let passed =
                    |(index, operand)| Need::of(*primitive, index).passed(self.flow.type_of(operand));
                (
                    &operands[..],
                    split(*primitive, &operands.iter().enumerate().map(passed).collect::<Vec<_>>()),
                )
            }
            _ => return,
        };
        for (types, facts) in ways.into_iter().flatten().zip([&mut outcome.if_true, &mut outcome.if_false]) {
            for (operand, narrower) in operands.iter().zip(types) {
                self.narrow(operand, narrower, facts);
            }
        }
    }

    pub(super) fn primitive(
        &mut self,
        expr: &Expr,
        primitive: Primitive,
        operands: &[Expr],
        facts: &mut Facts,
    ) -> Option<Type> {
        let mut types = self.operands(operands, facts)?;
        if is_general(self.program, primitive, &types) {
            return self.general(primitive, operands, &types, facts);
        }
        for (index, (operand, known)) in operands.iter().zip(&mut types).enumerate() {
            let need = Need::of(primitive, index);
            if !need.is_met_by(*known) {
                self.may_fault(&[*known]);
                *known = Some(need.passed(*known)).filter(|passed| !passed.is_never())?;
                self.narrow(operand, *known, facts);
            }
        }
        if matches!(primitive, Primitive::RecordRef | Primitive::RecordSet)
            && let Some(record) = as_record(types[0], types[1])
        {
            self.narrow(&operands[0], record, facts);
        }
        if let Some(ways) = split(primitive, &types) {
            let [can_hold, can_fail] = ways.map(|way| way.iter().all(|operand| !operand.is_never()));
            return Some(Type::boolean(can_hold, can_fail));
        }
        let here = Origin::Expression(address(expr));
        self.reading(primitive, &types).or_else(|| self.making(primitive, &types, here)).or_else(|| {
            self.current().effects.acts = true;
            Some(self.acting(primitive, &types))
        })
    }

    /// The primitives that change nothing.
    fn reading(&mut self, primitive: Primitive, operands: &[Type]) -> Option<Type> {
        use Primitive as P;
        Some(match (primitive, operands) {
            (_, &[a, b]) if is_arithmetic(primitive) => {
                let (low, high) = exact_range(primitive, a, b);
                let may_divide_by_zero =
                    matches!(primitive, P::Quotient | P::Remainder) && b.low <= 0 && b.high >= 0;
                if low < LEAST || high > GREATEST || may_divide_by_zero {
                    self.may_fault(&[]);
                }
                Type::integer(low, high)
            }
            (P::CharacterToInteger, &[code]) => Type::integer(0, 255).between(code.low, code.high),
            (P::IntegerToCharacter, &[code]) => Type::of(Kinds::CHARACTER).between(code.low, code.high),
            (P::Car, &[pair]) => self.read_field(Field::Car, pair.origin),
            (P::Cdr, &[pair]) => self.read_field(Field::Cdr, pair.origin),
            (P::BindingRef, &[binding]) => self.read_field(Field::Bound, binding.origin),
            (P::VectorLength | P::StringLength | P::BytevectorLength, _) => Type::integer(0, GREATEST),
            (P::SameNumber, _) => Type::boolean(true, true),
            (P::Address, _) => Type::of(Kinds::INTEGER),
            (P::CompareStrings, _) => Type::integer(-1, 1),
            (P::VectorRef | P::StringRef | P::BytevectorRef, &[object, index]) => {
                self.may_fault(&[index]);
                match primitive {
                    P::VectorRef => self.read_field(Field::Element, object.origin),
                    P::StringRef => Type::of(Kinds::CHARACTER),
                    _ => Type::integer(0, 255),
                }
            }
            (P::SymbolToString, &[symbol]) if symbol.kinds.is_within(Kinds::LITERAL) => Type::of(Kinds::NAME),
            (P::RecordType, &[value]) => {
                let otherwise = Type::boolean(false, value.kinds.meets(!Kinds::RECORD));
                self.read_field(Field::RecordType, value.only(Kinds::RECORD).origin).join(otherwise)
            }
            (P::RecordRef, &[record, record_type, index]) => {
                if as_record(record, record_type) != Some(record) {
                    self.may_fault(&[record]);
                }
                let origin = record_origin(record_type).filter(|_| record.kinds.meets(Kinds::RECORD));
                self.read_field(Field::Record(index.low as usize), origin)
            }
            _ => return None,
        })
    }

    /// The primitives that allocate, and change nothing else.
    fn making(&mut self, primitive: Primitive, operands: &[Type], here: Origin) -> Option<Type> {
        use Primitive as P;
        let new = |kinds: Kinds| Type::object(kinds & Kinds::IN_HEAP, here);
        let (object, fields) = match (primitive, operands) {
            (P::Cons, &[car, cdr]) => (new(Kinds::PAIR), vec![(Field::Car, car), (Field::Cdr, cdr)]),
            (P::MakeBinding, &[value]) => (new(Kinds::BINDING), vec![(Field::Bound, value)]),
            (P::MakeVector, &[_, fill]) => (new(Kinds::VECTOR), vec![(Field::Element, fill)]),
            (P::MakeString, _) => (new(Kinds::STRING), Vec::new()),
            (P::MakeBytevector | P::BlankBytevector, _) => (new(Kinds::BYTEVECTOR), Vec::new()),
            (P::StringToSymbol, _) => (Type::of(Kinds::SYMBOL), Vec::new()),
            (P::SymbolToString, _) => (Type::of(Kinds::STRING & !Kinds::LITERAL), Vec::new()),
            (P::Argument, _) => (Type::of(Kinds::STRING & !Kinds::NAME | Kinds::FALSE), Vec::new()),
            (P::MakeRecord, &[record_type, ref values @ ..]) => {
                let fields = values.iter().enumerate().map(|(index, &value)| (Field::Record(index), value));
                let record = Type { origin: record_origin(record_type), ..new(Kinds::RECORD) };
                (record, fields.chain([(Field::RecordType, record_type)]).collect())
            }
            _ => return None,
        };
        if matches!(primitive, P::MakeVector | P::MakeString | P::MakeBytevector | P::BlankBytevector) {
            self.may_fault(&operands[..1]);
        }
        fields.into_iter().for_each(|(field, value)| self.write_field(field, object.origin, value));
        self.current().effects.allocates = true;
        Some(object)
    }

    fn change(&mut self, field: Field, object: Type, value: Type) {
        self.flow.has_roots_in_literals |=
            object.kinds.meets(Kinds::LITERAL) && value.kinds.meets(Kinds::IN_HEAP);
        self.write_field(field, object.origin, value);
    }

    fn acting(&mut self, primitive: Primitive, operands: &[Type]) -> Type {
        use Primitive as P;
        if !matches!(primitive, P::SetCar | P::SetCdr | P::BindingSet | P::Put | P::Throw | P::Visit) {
            self.may_fault(&operands[..operands.len().min(2)]);
        }
        match (primitive, operands) {
            (P::SetCar, &[pair, value]) => self.change(Field::Car, pair, value),
            (P::SetCdr, &[pair, value]) => self.change(Field::Cdr, pair, value),
            (P::BindingSet, &[binding, value]) => self.write_field(Field::Bound, binding.origin, value),
            (P::VectorSet, &[vector, _, value]) => self.change(Field::Element, vector, value),
            (P::Copy, &[to, _, from, ..]) => {
                let elements = self.read_field(Field::Element, from.only(Kinds::VECTOR).origin);
                self.change(Field::Element, to.only(Kinds::VECTOR), elements);
            }
            (P::RecordSet, &[_, record_type, index, value]) => {
                self.write_field(Field::Record(index.low as usize), record_origin(record_type), value);
            }
            (P::Apply, &[procedure, list]) => {
                let elements =
                    self.read_field(Field::Car, list.only(Kinds::PAIR).origin.and(Some(Origin::Anywhere)));
                return self.call(procedure, Arguments::AnyNumberOf(elements));
            }
            (P::CallWithContinuation, &[procedure]) => {
                self.current().effects.allocates = true;
                let returned = self.call(procedure, Arguments::These(&[Type::of(Kinds::CONTINUATION)]));
                return returned.join(self.read(Place::Thrown));
            }
            (P::Throw, &[_, value]) => {
                self.write(Place::Thrown, value);
                return Type::NEVER;
            }
            (P::Exit, _) => return Type::NEVER,
            (P::Visit | P::FileExists, _) => return Type::boolean(true, true),
            (P::Entropy, _) => return Type::integer(0, GREATEST),
            (P::Get, _) => return Type::integer(-1, 255),
            (P::PollKey | P::Peek | P::PortIn, _) => return Type::integer(0, 255),
            (P::Bdos, _) => return Type::of(Kinds::INTEGER),
            (P::ReadBlock, _) => return Type::integer(0, GREATEST),
            (P::TakeText, _) => {
                self.current().effects.allocates = true;
                return Type::of(Kinds::STRING & Kinds::IN_HEAP);
            }
            (P::Open, _) => {
                self.flow.opens_files = true;
                self.current().effects.allocates = true;
                return Type::integer(3, 255);
            }
            _ => {}
        }
        Type::of(Kinds::UNSPECIFIED)
    }
}
