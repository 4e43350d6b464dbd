//! What is known about a value: the kinds that it may be, its range and where it was made.

use std::ops::{BitAnd, BitOr, Not};

use zonal_scheme::ir::{Constant, FunctionId, LiteralId};
use zonal_slab::packed::Tag;

/// A runtime without floats is free to use their tag.
const CHARACTER_TAG: Tag = Tag::Float;

/// The constants that share a tag. Each one's payload is its index.
pub(crate) const IMMEDIATES: [(&str, Constant, Kinds); 6] = [
    ("FALSE", Constant::Boolean(false), Kinds::FALSE),
    ("TRUE", Constant::Boolean(true), Kinds::TRUE),
    ("NULL", Constant::Null, Kinds::NULL),
    ("UNSPECIFIED", Constant::Unspecified, Kinds::UNSPECIFIED),
    ("END_OF_FILE", Constant::Eof, Kinds::EOF),
    ("UNDEFINED", Constant::Undefined, Kinds::UNDEFINED),
];

/// A set of kinds of value. An object that can be a literal has two bits: in the heap, and in the program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Kinds(u32);

impl Kinds {
    pub const NONE: Kinds = Kinds(0);
    pub const ALL: Kinds = Kinds(!0);
    pub const INTEGER: Kinds = Kinds(1);
    pub const CHARACTER: Kinds = Kinds(2);
    pub const FALSE: Kinds = Kinds(1 << 2);
    pub const TRUE: Kinds = Kinds(1 << 3);
    pub const NULL: Kinds = Kinds(1 << 4);
    pub const UNSPECIFIED: Kinds = Kinds(1 << 5);
    pub const EOF: Kinds = Kinds(1 << 6);
    pub const UNDEFINED: Kinds = Kinds(1 << 7);
    pub const IMMEDIATE: Kinds = Kinds(0xfc);
    pub const PAIR: Kinds = Kinds(0x1_0001 << 8);
    pub const PROCEDURE: Kinds = Kinds(0x1_0001 << 9);
    pub const STRING: Kinds = Kinds(0x1_0001 << 10 | Kinds::NAME.0);
    /// A literal symbol standing in for the string of its name.
    pub const NAME: Kinds = Kinds(1 << 30);
    pub const VECTOR: Kinds = Kinds(0x1_0001 << 11);
    pub const SYMBOL: Kinds = Kinds(0x1_0001 << 12);
    pub const BYTEVECTOR: Kinds = Kinds(0x1_0001 << 13);
    pub const RECORD: Kinds = Kinds(1 << 14);
    pub const CONTINUATION: Kinds = Kinds(1 << 15);
    pub const BINDING: Kinds = Kinds(1 << 16);
    /// An integer beyond 16 bits.
    pub const LONG: Kinds = Kinds(1 << 17 | 1 << 23);
    pub const FLOAT: Kinds = Kinds(1 << 18 | 1 << 31);
    pub const BOXED: Kinds = Kinds(Kinds::LONG.0 | Kinds::FLOAT.0);
    pub const IN_HEAP: Kinds = Kinds(0x7ff << 8);
    pub const LITERAL: Kinds = Kinds(0x17f << 23);

    const BY_TAG: [(Tag, Kinds); 8] = [
        (Tag::Integer, Kinds::INTEGER),
        (Tag::Immediate, Kinds::IMMEDIATE),
        (CHARACTER_TAG, Kinds::CHARACTER),
        (Tag::Pair, Kinds::PAIR),
        (Tag::Closure, Kinds::PROCEDURE),
        (Tag::String, Kinds::STRING),
        (Tag::Vector, Kinds::VECTOR),
        (Tag::Object, Kinds(0x3001_f000 | Kinds::BOXED.0)),
    ];

    pub fn meets(self, other: Kinds) -> bool {
        self.0 & other.0 != 0
    }

    pub fn is_within(self, other: Kinds) -> bool {
        !self.meets(!other)
    }

    /// The tag, if all of these kinds have the same one.
    pub fn tag(self) -> Option<Tag> {
        Kinds::BY_TAG.iter().find(|(_, kinds)| self.is_within(*kinds)).map(|&(tag, _)| tag)
    }

    /// All the kinds that share a tag with one of these.
    pub fn with_same_tags(self) -> Kinds {
        Kinds::BY_TAG
            .iter()
            .filter(|(_, kinds)| self.meets(*kinds))
            .fold(Kinds::NONE, |all, (_, kinds)| all | *kinds)
    }
}

impl BitOr for Kinds {
    type Output = Kinds;

    fn bitor(self, other: Kinds) -> Kinds {
        Kinds(self.0 | other.0)
    }
}

impl BitAnd for Kinds {
    type Output = Kinds;

    fn bitand(self, other: Kinds) -> Kinds {
        Kinds(self.0 & other.0)
    }
}

impl Not for Kinds {
    type Output = Kinds;

    fn not(self) -> Kinds {
        Kinds(!self.0)
    }
}

/// Where an object was made. Objects of one origin share what is known about their fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Origin {
    /// The literal itself, or a record whose type it is.
    Literal(LiteralId),
    /// A closure of the function, or its rest list.
    Function(FunctionId),
    /// The expression at this address.
    Expression(usize),
    Anywhere,
}

pub(crate) const LEAST: i32 = i16::MIN as i32;
pub(crate) const GREATEST: i32 = i16::MAX as i32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Type {
    pub kinds: Kinds,
    /// Bounds of the integer or of the character's code; empty if it can be neither.
    pub low: i32,
    pub high: i32,
    /// `None` if it cannot be an object.
    pub origin: Option<Origin>,
}

impl Type {
    /// The type of an expression that never yields.
    pub const NEVER: Type = Type { kinds: Kinds::NONE, low: GREATEST, high: LEAST, origin: None };

    /// Any value of these kinds.
    pub fn of(kinds: Kinds) -> Type {
        Type::object(kinds, Origin::Anywhere)
    }

    pub fn object(kinds: Kinds, origin: Origin) -> Type {
        let (low, high) = if kinds.meets(Kinds::INTEGER) { (LEAST, GREATEST) } else { (0, 255) };
        Type { kinds, low, high, origin: Some(origin) }.only(Kinds::ALL)
    }

    pub fn integer(low: i32, high: i32) -> Type {
        Type::of(Kinds::INTEGER).between(low, high)
    }

    pub fn boolean(can_be_true: bool, can_be_false: bool) -> Type {
        let kind = |possible: bool, kinds: Kinds| if possible { kinds } else { Kinds::NONE };
        Type::of(kind(can_be_true, Kinds::TRUE) | kind(can_be_false, Kinds::FALSE))
    }

    pub fn is_never(self) -> bool {
        self.kinds == Kinds::NONE
    }

    pub fn only(self, kinds: Kinds) -> Type {
        let scalar = Kinds::INTEGER | Kinds::CHARACTER;
        let kinds = self.kinds & kinds & if self.low > self.high { !scalar } else { Kinds::ALL };
        let (low, high) = if kinds.meets(scalar) { (self.low, self.high) } else { (GREATEST, LEAST) };
        let origin = self.origin.filter(|_| kinds.meets(Kinds::IN_HEAP | Kinds::LITERAL | Kinds::NAME));
        Type { kinds, low, high, origin }
    }

    pub fn between(self, low: i32, high: i32) -> Type {
        Type { low: self.low.max(low), high: self.high.min(high), ..self }.only(Kinds::ALL)
    }

    pub fn join(self, other: Type) -> Type {
        let origin = match (self.origin, other.origin) {
            (Some(ours), Some(theirs)) if ours != theirs => Some(Origin::Anywhere),
            (ours, theirs) => ours.or(theirs),
        };
        Type {
            kinds: self.kinds | other.kinds,
            low: self.low.min(other.low),
            high: self.high.max(other.high),
            origin,
        }
    }

    /// Like `join`, but a range grows in a few large steps, so that a counting loop soon settles.
    pub fn widen(self, other: Type) -> Type {
        let mut joined = self.join(other);
        if self.low <= self.high && joined.low < self.low {
            joined.low = [1, 0, -1, LEAST / 2].into_iter().find(|&step| step <= joined.low).unwrap_or(LEAST);
        }
        if self.low <= self.high && joined.high > self.high {
            joined.high =
                [2, 255, GREATEST / 2].into_iter().find(|&step| step >= joined.high).unwrap_or(GREATEST);
        }
        joined
    }

    /// The value, if there is only one that it can be.
    pub fn constant(self) -> Option<Constant> {
        match self.origin {
            None if self.kinds == Kinds::INTEGER && self.low == self.high => {
                Some(Constant::Integer(self.low.into()))
            }
            None if self.kinds == Kinds::CHARACTER && self.low == self.high => {
                Some(Constant::Character(self.low as u32))
            }
            None => {
                IMMEDIATES.iter().find(|(.., kinds)| *kinds == self.kinds).map(|&(_, constant, _)| constant)
            }
            Some(_) if !self.kinds.is_within(Kinds::LITERAL) => None,
            Some(Origin::Literal(literal)) => Some(Constant::Literal(literal)),
            Some(Origin::Function(function)) => Some(Constant::Procedure(function)),
            Some(_) => None,
        }
    }
}
