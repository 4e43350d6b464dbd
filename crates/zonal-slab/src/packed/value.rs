//! Tagged values: a tag, and a payload that is a number or an address.

use super::Geometry;
use super::layout::{CLOSURE, FIRST_POINTER_TAG, FIRST_RAW, FIRST_TRACED, SUBTYPE_MASK, TAG_MASK};

/// The three bits that say what a payload means.
///
/// ```
/// use zonal_slab::packed::Tag;
///
/// assert!(Tag::Pair.is_pointer() && !Tag::Integer.is_pointer());
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum Tag {
    /// A signed integer.
    Integer = 0,
    /// A character or a constant, encoded as the runtime likes.
    Immediate = 1,
    /// The bits of a float. The collector never looks at them, so a runtime without floats may reuse the tag.
    Float = 2,
    /// The address of a pair.
    Pair = 3,
    /// The address of a closure.
    Closure = 4,
    /// The address of a raw object of [`Subtype::STRING`].
    String = 5,
    /// The address of a traced object of [`Subtype::VECTOR`].
    Vector = 6,
    /// The address of a binding, or of an object of any other subtype.
    Object = 7,
}

impl Tag {
    /// The tag in the low three bits.
    #[inline(always)]
    pub const fn from_bits(bits: u8) -> Self {
        match bits & TAG_MASK {
            0 => Self::Integer,
            1 => Self::Immediate,
            2 => Self::Float,
            3 => Self::Pair,
            4 => Self::Closure,
            5 => Self::String,
            6 => Self::Vector,
            _ => Self::Object,
        }
    }

    /// Whether the payload is an address.
    #[inline(always)]
    pub const fn is_pointer(self) -> bool {
        self as u8 >= FIRST_POINTER_TAG
    }
}

/// The kind of an object other than a pair.
///
/// ```
/// use zonal_slab::packed::{Subtype, Tag};
///
/// const SYMBOL: Subtype = Subtype::raw(1);
/// assert!(SYMBOL.is_raw() && SYMBOL.tag() == Tag::Object);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Subtype(u8);

impl Subtype {
    /// A binding.
    pub const BINDING: Self = Self(0);
    /// A closure.
    pub const CLOSURE: Self = Self(CLOSURE);
    /// A string: `raw(0)`.
    pub const STRING: Self = Self::raw(0);
    /// A scratch bitmap: `raw(15)`.
    pub const SCRATCH: Self = Self::raw(15);
    /// A vector: `traced(0)`.
    pub const VECTOR: Self = Self::traced(0);

    /// A kind of object that holds bytes. A runtime gives 1 to 14 their meanings. Panics above 15.
    pub const fn raw(number: u8) -> Self {
        assert!(number < FIRST_TRACED - FIRST_RAW, "raw subtypes are numbered 0 to 15");
        Self(FIRST_RAW + number)
    }

    /// A kind of object that holds values. A runtime gives 1 to 31 their meanings. Panics above 31.
    pub const fn traced(number: u8) -> Self {
        assert!(number <= SUBTYPE_MASK - FIRST_TRACED, "traced subtypes are numbered 0 to 31");
        Self(FIRST_TRACED + number)
    }

    /// The subtype in an object's flags.
    #[inline(always)]
    pub const fn from_flags(flags: u8) -> Self {
        if flags & SUBTYPE_MASK < CLOSURE { Self::BINDING } else { Self(flags & SUBTYPE_MASK) }
    }

    /// The bits that stand for it in an object's flags.
    #[inline(always)]
    pub const fn bits(self) -> u8 {
        self.0
    }

    /// Whether its objects hold bytes.
    #[inline(always)]
    pub const fn is_raw(self) -> bool {
        self.0 >= FIRST_RAW && self.0 < FIRST_TRACED
    }

    /// Whether its objects hold elements.
    #[inline(always)]
    pub const fn is_traced(self) -> bool {
        self.0 >= FIRST_TRACED
    }

    /// The tag of a value that points at one.
    #[inline(always)]
    pub const fn tag(self) -> Tag {
        match self {
            Self::CLOSURE => Tag::Closure,
            Self::STRING => Tag::String,
            Self::VECTOR => Tag::Vector,
            _ => Tag::Object,
        }
    }
}

/// A tag and a payload. Equal values are the same object, or the same bits.
///
/// ```
/// use zonal_slab::packed::{Tag, Value, Wide};
///
/// let half = Value::<Wide>::new(Tag::Float, 0.5_f64.to_bits());
/// assert_eq!(f64::from_bits(half.bits()), 0.5);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Value<G: Geometry> {
    /// What the payload means.
    pub tag: Tag,
    /// An address, an integer or other bits.
    pub payload: G::Word,
}

impl<G: Geometry> Value<G> {
    /// A value whose payload is as many of the low `bits` as fit.
    #[inline(always)]
    pub fn new(tag: Tag, bits: u64) -> Self {
        Self { tag, payload: G::word(bits) }
    }

    /// An integer, or `None` if it does not fit a payload.
    ///
    /// ```
    /// use zonal_slab::packed::{Narrow, Value};
    ///
    /// assert_eq!(Value::<Narrow>::integer(-5).map(Value::signed), Some(-5));
    /// assert_eq!(Value::<Narrow>::integer(40_000), None);
    /// ```
    #[inline(always)]
    pub fn integer(n: i64) -> Option<Self> {
        let value = Self::new(Tag::Integer, n as u64);
        (value.signed() == n).then_some(value)
    }

    /// The payload, extended with zeros.
    #[inline(always)]
    pub fn bits(self) -> u64 {
        self.payload.into()
    }

    /// The payload, extended with its sign.
    #[inline(always)]
    pub fn signed(self) -> i64 {
        let spare = 64 - 8 * G::WORD;
        (self.bits() << spare) as i64 >> spare
    }

    /// The payload as an address.
    #[inline(always)]
    pub fn address(self) -> usize {
        self.bits() as usize
    }

    #[inline(always)]
    pub(super) fn at(tag: Tag, address: usize) -> Self {
        Self::new(tag, address as u64)
    }
}
