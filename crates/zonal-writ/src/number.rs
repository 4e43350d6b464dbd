//! Numbers: the types that a packed array can have, the choice of the narrowest, and JSON's syntax for them.

/// A number that is no decimal. `Uint` is above `i64::MAX`.
#[derive(Clone, Copy)]
pub(crate) enum Scalar {
    Int(i64),
    Uint(u64),
    Float(f64),
}

impl Scalar {
    #[inline]
    pub(crate) fn from_u64(uint: u64) -> Scalar {
        i64::try_from(uint).map_or(Scalar::Uint(uint), Scalar::Int)
    }

    #[inline]
    fn to_f64(self) -> f64 {
        match self {
            Scalar::Int(int) => int as f64,
            Scalar::Uint(uint) => uint as f64,
            Scalar::Float(float) => float,
        }
    }

    fn integer(self) -> Option<i128> {
        match self {
            Scalar::Int(int) => Some(int.into()),
            Scalar::Uint(uint) => Some(uint.into()),
            Scalar::Float(_) => None,
        }
    }
}

mod sealed {
    pub trait Sealed {
        fn write(self, to: &mut [u8]);
    }
}

/// A Rust type that a packed array can be read as.
///
/// ```
/// use zonal_writ::{Number, Packed, Value, writ};
///
/// fn first<T: Number>(array: &Value) -> Option<T> {
///     array.as_slice::<T>()?.first().copied()
/// }
///
/// assert_eq!(first::<f32>(&writ!(Packed(&[0.5_f32]))), Some(0.5));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub trait Number: sealed::Sealed + Copy + 'static {
    /// Its [`Element`].
    const ELEMENT: Element;
}

macro_rules! elements {
    ($($variant:ident $ty:ident,)*) => {
        /// The type of the numbers in a packed array.
        ///
        /// ```
        /// use zonal_writ::{Element, writ};
        ///
        /// let element = writ!([-1, 1000]).as_array().unwrap().element().unwrap();
        /// assert_eq!((element, element.name(), element.size()), (Element::I16, "i16", 2));
        /// ```
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[repr(u8)]
        pub enum Element {
            $(#[doc = concat!("`", stringify!($ty), "`")] $variant,)*
            /// `f64`, where the whole numbers are integers, as in `[1, 2.5]`.
            Mixed,
        }

        impl Element {
            pub(crate) const ALL: [Element; 11] = [$(Element::$variant,)* Element::Mixed];

            /// The name of its Rust type.
            pub fn name(self) -> &'static str {
                [$(stringify!($ty),)* "f64"][self as usize]
            }

            /// The size of one number in bytes.
            #[inline]
            pub const fn size(self) -> usize {
                const SIZES: [u8; 11] = [$(size_of::<$ty>() as u8,)* 8];
                SIZES[self as usize] as usize
            }
        }

        $(
            impl sealed::Sealed for $ty {
                #[inline]
                fn write(self, to: &mut [u8]) {
                    to.copy_from_slice(&self.to_le_bytes());
                }
            }

            impl Number for $ty {
                const ELEMENT: Element = Element::$variant;
            }
        )*
    };
}
elements! { U8 u8, I8 i8, U16 u16, I16 i16, U32 u32, I32 i32, U64 u64, I64 i64, F32 f32, F64 f64, }

pub(crate) fn write_numbers<T: Number>(numbers: &[T], to: &mut [u8]) {
    numbers.iter().zip(to.chunks_exact_mut(size_of::<T>())).for_each(|(number, to)| number.write(to));
}

/// A `u64` holds any number of this many digits.
pub(crate) const U64_DIGITS: usize = 19;

pub(crate) static POWERS_OF_TEN: [u64; U64_DIGITS + 1] = {
    let (mut powers, mut exponent) = ([1; U64_DIGITS + 1], 1);
    while exponent <= U64_DIGITS {
        powers[exponent] = 10 * powers[exponent - 1];
        exponent += 1;
    }
    powers
};

/// Every integer up to this is an `f64`.
const LARGEST_EXACT: i64 = 1 << 53;

/// The integer that `float` stands for among [mixed](Element::Mixed) numbers.
#[inline]
pub(crate) fn whole(float: f64) -> Option<i64> {
    Some(float as i64).filter(|&int| int as f64 == float)
}

/// Cheaper than [`whole`]: adding 2⁵² rounds a smaller number to an integer, and no larger one has a fraction.
#[inline]
fn has_no_fraction(float: f64) -> bool {
    const ROUNDER: f64 = (LARGEST_EXACT / 2) as f64;
    (float.abs() >= ROUNDER) | (float.abs() + ROUNDER - ROUNDER == float.abs())
}

impl Element {
    #[inline]
    pub(crate) fn is_integer(self) -> bool {
        (self as u8) < Element::F32 as u8
    }

    fn is_signed(self) -> bool {
        self as u8 % 2 == 1
    }

    fn holds_integer(self, integer: i128) -> bool {
        let bits = 8 * self.size() as u32;
        if self.is_signed() { matches!(integer >> (bits - 1), 0 | -1) } else { integer >> bits == 0 }
    }

    /// Whether `number` would be read back as it is.
    pub(crate) fn holds(self, number: Scalar) -> bool {
        match (self, number) {
            (Element::F32, Scalar::Float(float)) => f64::from(float as f32) == float,
            (Element::F64, Scalar::Float(_)) => true,
            (Element::Mixed, Scalar::Float(float)) => whole(float).is_none(),
            (Element::Mixed, Scalar::Int(int)) => (-LARGEST_EXACT..=LARGEST_EXACT).contains(&int),
            _ => self.is_integer() && number.integer().is_some_and(|integer| self.holds_integer(integer)),
        }
    }

    /// Whether a typed array takes `number`. One of floats rounds a float, but no integer.
    pub(crate) fn accepts(self, number: Scalar) -> bool {
        let rounded = if self == Element::F32 { f64::from(number.to_f64() as f32) } else { number.to_f64() };
        match number.integer() {
            _ if self.is_integer() => self.holds(number),
            Some(integer) => rounded as i128 == integer,
            None => rounded.is_finite() || !number.to_f64().is_finite(),
        }
    }

    /// A number of this type, in the low bytes.
    #[inline]
    pub(crate) fn bits(self, number: Scalar) -> u64 {
        match (self, number) {
            (Element::F32, _) => (number.to_f64() as f32).to_bits().into(),
            (Element::F64 | Element::Mixed, _) | (_, Scalar::Float(_)) => number.to_f64().to_bits(),
            (_, Scalar::Int(int)) => int as u64,
            (_, Scalar::Uint(uint)) => uint,
        }
    }

    /// Writes the [bits](Self::bits) of numbers one after another.
    #[inline]
    pub(crate) fn encode(self, bits: impl Iterator<Item = u64>, to: &mut [u8]) {
        #[inline]
        fn each<const N: usize>(bits: impl Iterator<Item = u64>, to: &mut [u8]) {
            for (to, bits) in to.as_chunks_mut::<N>().0.iter_mut().zip(bits) {
                to.copy_from_slice(&bits.to_le_bytes()[..N]);
            }
        }
        match self.size() {
            1 => each::<1>(bits, to),
            2 => each::<2>(bits, to),
            4 => each::<4>(bits, to),
            _ => each::<8>(bits, to),
        }
    }
}

/// What a run of inline numbers needs of its type.
#[derive(Clone, Copy)]
pub(crate) struct Spread {
    /// Of the integers; `least > most` while there is none.
    least: i64,
    most: i64,
    floats: bool,
    whole_floats: bool,
    doubles: bool,
}

impl Spread {
    pub(crate) const NONE: Spread =
        Spread { least: i64::MAX, most: i64::MIN, floats: false, whole_floats: false, doubles: false };

    /// Of integers that need no more bits than `magnitude`, apart from their sign.
    #[inline]
    pub(crate) fn of_integers(magnitude: i64, has_negatives: bool) -> Spread {
        Spread { least: if has_negatives { !magnitude } else { 0 }, most: magnitude, ..Spread::NONE }
    }

    #[inline]
    pub(crate) fn with(self, number: Scalar) -> Option<Spread> {
        match number {
            Scalar::Int(int) => Some(Spread { least: self.least.min(int), most: self.most.max(int), ..self }),
            Scalar::Uint(_) => None,
            Scalar::Float(float) => Some(Spread {
                floats: true,
                whole_floats: self.whole_floats | has_no_fraction(float),
                doubles: self.doubles | (f64::from(float as f32) != float),
                ..self
            }),
        }
    }

    /// The narrowest type that gives each number back as it was, if there is one.
    #[inline]
    pub(crate) fn narrowest(self) -> Option<Element> {
        let holds_both = |element: &Element| {
            element.holds(Scalar::Int(self.least)) && element.holds(Scalar::Int(self.most))
        };
        match (self.least <= self.most, self.floats) {
            (true, false) => {
                use Element::{I8, I16, I32, I64, U8, U16, U32};
                [U8, I8, U16, I16, U32, I32, I64].into_iter().find(holds_both)
            }
            (true, true) => Some(Element::Mixed).filter(|mixed| !self.whole_floats && holds_both(mixed)),
            (false, _) => Some(if self.doubles { Element::F64 } else { Element::F32 }),
        }
    }
}

/// Eight bytes less `'0'`, and the high bit of each that is no digit. Bits after the first of those may be wrong.
#[inline(always)]
pub(crate) fn digit_values(bytes: &[u8; 8]) -> (u64, u64) {
    const EACH: u64 = u64::from_le_bytes([1; 8]);
    let values = u64::from_le_bytes(*bytes) ^ (EACH * u64::from(b'0'));
    (values, (values | values.wrapping_add(EACH * (0x80 - 10))) & (EACH * 0x80))
}

/// The number that the first `count` of eight digits make, found without a branch.
#[inline(always)]
pub(crate) fn joined(values: u64, count: u32) -> u64 {
    // Shifted up, the digits have zeros before them. Neighbours are then joined three times.
    let digits = values.unbounded_shl(64 - 8 * count);
    let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let quads = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    quads.wrapping_mul(10_000 << 32 | 1) >> 32
}

/// The value and the count of the digits that `bytes` starts with.
#[inline(always)]
pub(crate) fn leading_digits(bytes: &[u8; 8]) -> (u64, usize) {
    let (values, others) = digit_values(bytes);
    let count = others.trailing_zeros() / 8;
    (joined(values, count), count as usize)
}

/// The text of an integer of up to seven digits as a little-endian number, and its length, found without a branch.
#[inline(always)]
pub(crate) fn short_integer(int: i64) -> Option<(u64, usize)> {
    let (magnitude, negative) = (Some(int.unsigned_abs()).filter(|&it| it < 10_000_000)?, int < 0);
    // The reverse of `joined`: each part is split in two, three times. A product and a shift divide all parts at once.
    let quads = (magnitude / 10_000) | (magnitude % 10_000) << 32;
    let hundreds = ((quads * 5243) >> 19) & 0x0000_007f_0000_007f;
    let pairs = hundreds | (quads - 100 * hundreds) << 16;
    let tens = ((pairs * 103) >> 10) & 0x000f_000f_000f_000f;
    let digits = tens | (pairs - 10 * tens) << 8;
    // A negative number keeps one of its leading zeros, which becomes the sign.
    let skipped = (digits | 1 << 56).trailing_zeros() / 8 - u32::from(negative);
    let text = (digits | u64::from_le_bytes([b'0'; 8])) >> (8 * skipped);
    Some((text - u64::from(negative) * u64::from(b'0' - b'-'), 8 - skipped as usize))
}

/// The length of the JSON number at the start of `text`.
pub(crate) fn json_number_len(text: &[u8]) -> Option<usize> {
    let digits = |from: usize| {
        Some(from + text.get(from..)?.iter().take_while(|byte| byte.is_ascii_digit()).count())
            .filter(|&end| end > from)
    };
    let start = usize::from(text.first() == Some(&b'-'));
    let mut end = digits(start).filter(|&end| text[start] != b'0' || end == start + 1)?;
    if text.get(end) == Some(&b'.') {
        end = digits(end + 1)?;
    }
    if matches!(text.get(end), Some(b'e' | b'E')) {
        end = digits(end + 1 + usize::from(matches!(text.get(end + 1), Some(b'+' | b'-'))))?;
    }
    Some(end)
}

pub(crate) fn is_json_number(text: &str) -> bool {
    json_number_len(text.as_bytes()) == Some(text.len())
}
