//! What each primitive demands of its operands.

use zonal_scheme::ir::{Fault, Primitive};

use super::{Kinds, Type};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Need {
    pub kinds: Kinds,
    /// What any other kind is.
    pub fault: Fault,
    pub extra: Extra,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Extra {
    Nothing,
    /// From 0 to 255.
    Byte,
    /// Not a symbol's name.
    Mutable,
}

impl Need {
    pub const ANY: Need = Need::new(Kinds::ALL, Fault::NotRecord);
    pub const NUMBER: Need = Need::new(Kinds::INTEGER, Fault::NotNumber);
    const INTEGER: Need = Need::new(Kinds::INTEGER, Fault::NotInteger);
    const BYTE: Need = Need { extra: Extra::Byte, ..Need::INTEGER };
    const CHARACTER: Need = Need::new(Kinds::CHARACTER, Fault::NotCharacter);
    const PAIR: Need = Need::new(Kinds::PAIR, Fault::NotPair);
    const VECTOR: Need = Need::new(Kinds::VECTOR, Fault::NotVector);
    const STRING: Need = Need::new(Kinds::STRING, Fault::NotString);
    const MUTABLE_STRING: Need = Need { extra: Extra::Mutable, ..Need::STRING };
    const BYTEVECTOR: Need = Need::new(Kinds::BYTEVECTOR, Fault::NotBytevector);
    const SYMBOL: Need = Need::new(Kinds::SYMBOL, Fault::NotSymbol);

    const fn new(kinds: Kinds, fault: Fault) -> Need {
        Need { kinds, fault, extra: Extra::Nothing }
    }

    pub fn of(primitive: Primitive, operand: usize) -> Need {
        use Primitive as P;
        let needs: &[Need] = match primitive {
            P::Add | P::Subtract | P::Multiply | P::Quotient | P::Remainder => &[Need::NUMBER; 2],
            P::Equal | P::Less | P::Greater | P::LessOrEqual | P::GreaterOrEqual => &[Need::NUMBER; 2],
            P::BitAnd | P::BitOr | P::BitXor | P::Shift => &[Need::INTEGER; 2],
            P::CharacterToInteger => &[Need::CHARACTER],
            P::IntegerToCharacter => &[Need::BYTE],
            P::Car | P::Cdr | P::SetCar | P::SetCdr => &[Need::PAIR],
            P::Bdos => &[Need::BYTE, Need::INTEGER],
            P::TakeText => &[Need::INTEGER, Need::STRING],
            P::Address => &[Need::BYTEVECTOR],
            P::BlankBytevector | P::Peek | P::PortIn => &[Need::INTEGER],
            P::MakeVector | P::Get | P::Close | P::Argument | P::Exit => &[Need::INTEGER],
            P::VectorLength | P::VectorRef | P::VectorSet => &[Need::VECTOR, Need::INTEGER],
            P::MakeString => &[Need::INTEGER, Need::CHARACTER],
            P::StringLength | P::StringRef | P::Open => &[Need::STRING, Need::INTEGER],
            P::StringSet => &[Need::MUTABLE_STRING, Need::INTEGER, Need::CHARACTER],
            P::MakeBytevector | P::Put | P::Unget | P::Poke | P::PortOut => &[Need::INTEGER, Need::BYTE],
            P::BytevectorLength | P::BytevectorRef => &[Need::BYTEVECTOR, Need::INTEGER],
            P::BytevectorSet => &[Need::BYTEVECTOR, Need::INTEGER, Need::BYTE],
            P::StringToSymbol | P::FileExists | P::DeleteFile => &[Need::STRING],
            P::CompareStrings => &[Need::STRING; 2],
            P::Copy => &[Need { extra: Extra::Mutable, ..Need::ANY }],
            P::SymbolToString => &[Need::SYMBOL],
            _ => &[],
        };
        needs.get(operand).copied().unwrap_or(Need::ANY)
    }

    /// What is left of a type once it has passed the check.
    pub fn passed(self, operand: Type) -> Type {
        let operand = operand.only(self.kinds);
        match self.extra {
            Extra::Nothing => operand,
            Extra::Byte => operand.between(0, 255),
            Extra::Mutable => operand.only(!Kinds::NAME),
        }
    }

    pub fn is_met_by(self, operand: Type) -> bool {
        self.passed(operand) == operand
    }
}
