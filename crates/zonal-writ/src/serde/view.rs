//! Any `Deserialize` type as a typed view of a value, borrowing its strings and bytes.

use std::iter::once;

use serde::de::value::{BorrowedStrDeserializer, MapDeserializer, SeqDeserializer};
use serde::de::{
    self, Deserialize, DeserializeSeed, Deserializer, Error as _, Expected, MapAccess, Unexpected, Visitor,
};

use super::from_any::{Adder, Digits};
use super::keys::KeyReader;
use super::numbers::{narrowed, nearest_f32, nearest_f64, visit_digits};
use super::{JSON_NUMBER, JSON_TEXT, json_keeps_digits};
use crate::depth::deeper;
use crate::error::Error;
use crate::graph::{Expansion, not_a_tree};
use crate::iter::{Elements, Entries};
use crate::raw::{Kind, Value};

impl Value {
    /// Reads the value as any `Deserialize` type, whose `&str` and `&[u8]` borrow from the document. Fields that
    /// the type does not have are not visited, so they cost nothing and may hold cycles.
    ///
    /// A decimal is exact as a string, a 128-bit integer or a document, and otherwise the nearest `f64`.
    ///
    /// ```
    /// #[derive(serde::Deserialize)]
    /// struct User<'a> { name: &'a str, age: Option<u8> }
    ///
    /// let doc = zonal_writ::writ!({ users: [{ name: "Ada", city: "London" }] });
    /// let user: User = doc["users"][0].read()?;
    /// assert_eq!((user.name, user.age), ("Ada", None));
    /// # Ok::<(), zonal_writ::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the value does not fit the type. The error has the [pointer](Error::pointer) of the part that does not.
    pub fn read<'de, T: Deserialize<'de>>(&'de self) -> Result<T, Error> {
        T::deserialize(self)
    }
}

/// Each method starts a walk, and is then the reader's.
macro_rules! forward_to_reader {
    ($($method:ident($($name:ident: $ty:ty),*);)*) => {$(
        fn $method<V: Visitor<'de>>(self, $($name: $ty,)* visitor: V) -> Result<V::Value, Error> {
            Reader { value: self, expansion: &mut Expansion::default(), depth: 0 }.$method($($name,)* visitor)
        }
    )*};
}

impl<'de> Deserializer<'de> for &'de Value {
    type Error = Error;

    forward_to_reader! {
        deserialize_any(); deserialize_ignored_any(); deserialize_identifier(); deserialize_option();
        deserialize_unit(); deserialize_bool(); deserialize_f32(); deserialize_f64();
        deserialize_i8(); deserialize_i16(); deserialize_i32(); deserialize_i64(); deserialize_i128();
        deserialize_u8(); deserialize_u16(); deserialize_u32(); deserialize_u64(); deserialize_u128();
        deserialize_char(); deserialize_str(); deserialize_string(); deserialize_bytes(); deserialize_byte_buf();
        deserialize_seq(); deserialize_map(); deserialize_tuple(len: usize);
        deserialize_unit_struct(name: &'static str);
        deserialize_newtype_struct(name: &'static str);
        deserialize_tuple_struct(name: &'static str, len: usize);
        deserialize_struct(name: &'static str, fields: &'static [&'static str]);
        deserialize_enum(name: &'static str, variants: &'static [&'static str]);
    }
}

struct Reader<'e, 'de> {
    value: &'de Value,
    expansion: &'e mut Expansion,
    depth: usize,
}

impl<'de> Reader<'_, 'de> {
    /// Runs `read`, counting the value against cycles and growth.
    #[inline(always)]
    fn within<T>(self, read: impl FnOnce(&mut Expansion) -> Result<T, Error>) -> Result<T, Error> {
        let entered = self.expansion.enter(self.value)?;
        let outcome = read(self.expansion);
        self.expansion.leave(entered);
        outcome
    }

    #[inline]
    fn array<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let Reader { value, depth, .. } = self;
        self.within(|expansion| deeper(depth, |depth| visit_array(value, expansion, depth, visitor)))
    }

    #[inline]
    fn map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let Reader { value, depth, .. } = self;
        self.within(|expansion| deeper(depth, |depth| visit_map(value, expansion, depth, visitor)))
    }
}

fn visit_map<'de, V: Visitor<'de>>(
    map: &'de Value,
    expansion: &mut Expansion,
    depth: usize,
    visitor: V,
) -> Result<V::Value, Error> {
    let entries = map.as_map().ok_or_else(Error::absent)?.iter();
    visitor.visit_map(&mut EntryReader { entries, due: None, expansion, depth })
}

fn visit_array<'de, V: Visitor<'de>>(
    array: &'de Value,
    expansion: &mut Expansion,
    depth: usize,
    visitor: V,
) -> Result<V::Value, Error> {
    let array = array.as_array().ok_or_else(Error::absent)?;
    let mut elements = ElementReader { elements: array.iter(), len: array.len(), expansion, depth };
    let value = visitor.visit_seq(&mut elements)?;
    match elements.elements.len() {
        0 => Ok(value),
        left => Err(Error::invalid_length(array.len(), &&*format!("{} elements", array.len() - left))),
    }
}

/// The error for a value that is not of the kind which was asked for.
#[cold]
fn mismatch(value: &Value, expected: &dyn Expected) -> Error {
    let found = match value.kind() {
        Kind::Absent => return Error::absent(),
        Kind::Null => Unexpected::Unit,
        Kind::Bool(value) => Unexpected::Bool(value),
        Kind::Int(int) => Unexpected::Signed(int),
        Kind::Uint(uint) => Unexpected::Unsigned(uint),
        Kind::Float(float) => Unexpected::Float(float),
        Kind::Decimal(digits) => nearest_f64(digits).map_or(Unexpected::Other("number"), Unexpected::Float),
        Kind::Str(text) => Unexpected::Str(text),
        Kind::Bytes(bytes) => Unexpected::Bytes(bytes),
        Kind::Array(_) => Unexpected::Seq,
        Kind::Map(_) => Unexpected::Map,
    };
    Error::invalid_type(found, expected)
}

/// A decimal, for a type that takes any value. It stays exact if that type can keep it so.
fn visit_any_decimal<'de, V: Visitor<'de>>(digits: &'de str, visitor: V) -> Result<V::Value, Error> {
    if typeid::of::<V>() == typeid::of::<Adder<'_, '_, '_>>() {
        visitor.visit_newtype_struct(Digits::new(digits))
    } else if json_keeps_digits() && digits.parse::<u64>().is_err() && digits.parse::<i64>().is_err() {
        visitor.visit_map(MapDeserializer::new(once((JSON_NUMBER, digits))))
    } else {
        visit_digits(digits, visitor)
    }
}

/// Methods that are another by a different name.
macro_rules! same_as {
    ($($other:ident: $($method:ident($($ty:ty),*))+;)*) => {$($(
        #[inline]
        fn $method<V: Visitor<'de>>(self, $(_: $ty,)* visitor: V) -> Result<V::Value, Error> {
            self.$other(visitor)
        }
    )+)*};
}

/// Each method takes only the kinds that serde_json's does. A visitor may accept more: that of a variant's name also
/// takes its number.
impl<'de> Deserializer<'de> for Reader<'_, 'de> {
    type Error = Error;

    #[inline]
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.value.kind() {
            Kind::Absent | Kind::Null => self.deserialize_unit(visitor),
            Kind::Bool(_) => self.deserialize_bool(visitor),
            Kind::Int(_) | Kind::Uint(_) | Kind::Float(_) => self.deserialize_f64(visitor),
            Kind::Decimal(digits) => self.within(|_| visit_any_decimal(digits, visitor)),
            Kind::Str(text) => self.within(|_| visitor.visit_borrowed_str(text)),
            Kind::Bytes(bytes) => self.within(|_| visitor.visit_borrowed_bytes(bytes)),
            Kind::Array(_) => self.array(visitor),
            Kind::Map(_) => self.map(visitor),
        }
    }

    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.value.kind() {
            Kind::Null => self.within(|_| visitor.visit_unit()),
            _ => Err(mismatch(self.value, &visitor)),
        }
    }

    #[inline]
    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.value.kind() {
            Kind::Bool(value) => self.within(|_| visitor.visit_bool(value)),
            _ => Err(mismatch(self.value, &visitor)),
        }
    }

    #[inline]
    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let value = self.value;
        self.within(|_| match value.kind() {
            Kind::Int(int) if int < 0 => visitor.visit_i64(int),
            Kind::Int(int) => visitor.visit_u64(int as u64),
            Kind::Uint(uint) => visitor.visit_u64(uint),
            Kind::Float(float) => visitor.visit_f64(float),
            Kind::Decimal(digits) => visit_digits(digits, visitor),
            _ => Err(mismatch(value, &visitor)),
        })
    }

    fn deserialize_f32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.value.kind() {
            Kind::Float(float) => self.within(|_| visitor.visit_f32(narrowed(float)?)),
            Kind::Decimal(digits) => self.within(|_| visitor.visit_f32(nearest_f32(digits)?)),
            _ => self.deserialize_f64(visitor),
        }
    }

    fn deserialize_i128<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.value.kind() {
            Kind::Decimal(digits) if let Ok(int) = digits.parse() => self.within(|_| visitor.visit_i128(int)),
            _ => self.deserialize_f64(visitor),
        }
    }

    fn deserialize_u128<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.value.kind() {
            Kind::Decimal(digits) if let Ok(uint) = digits.parse() => {
                self.within(|_| visitor.visit_u128(uint))
            }
            _ => self.deserialize_f64(visitor),
        }
    }

    #[inline]
    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.value.kind() {
            Kind::Str(text) | Kind::Decimal(text) => self.within(|_| visitor.visit_borrowed_str(text)),
            Kind::Bytes(bytes) => self.within(|_| visitor.visit_borrowed_bytes(bytes)),
            _ => Err(mismatch(self.value, &visitor)),
        }
    }

    fn deserialize_identifier<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.value.kind() {
            Kind::Decimal(_) => Err(mismatch(self.value, &visitor)),
            _ => self.deserialize_str(visitor),
        }
    }

    fn deserialize_bytes<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let bytes = match self.value.kind() {
            Kind::Str(text) => Some(text.as_bytes()),
            Kind::Bytes(bytes) => Some(bytes),
            _ => self.value.as_slice(),
        };
        match bytes {
            Some(bytes) => self.within(|_| visitor.visit_borrowed_bytes(bytes)),
            None => self.deserialize_seq(visitor),
        }
    }

    #[inline]
    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.value.kind() {
            Kind::Array(_) => self.array(visitor),
            // serde_json would have written an array.
            Kind::Bytes(bytes) => {
                self.within(|_| SeqDeserializer::new(bytes.iter().copied()).deserialize_any(visitor))
            }
            _ => Err(mismatch(self.value, &visitor)),
        }
    }

    #[inline]
    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.value.kind() {
            Kind::Map(_) => self.map(visitor),
            _ => Err(mismatch(self.value, &visitor)),
        }
    }

    #[inline]
    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        match self.value.kind() {
            Kind::Map(_) => self.map(visitor),
            Kind::Array(_) => self.array(visitor),
            _ => Err(mismatch(self.value, &visitor)),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if matches!(self.value.kind(), Kind::Null | Kind::Absent) {
            visitor.visit_none()
        } else {
            visitor.visit_some(self)
        }
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_unit()
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        if name != JSON_TEXT {
            return visitor.visit_newtype_struct(self);
        }
        let json = self.value.to_json()?;
        self.within(|expansion| {
            expansion.0.count(json.len() as u64 / 8).map_err(not_a_tree)?;
            visitor.visit_map(MapDeserializer::new(once((JSON_TEXT, json))))
        })
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        let Reader { value, depth, .. } = self;
        self.within(|expansion| match value.kind() {
            Kind::Str(variant) => visitor.visit_enum(BorrowedStrDeserializer::new(variant)),
            Kind::Map(map) if map.len() == 1 => deeper(depth, |depth| {
                visitor.visit_enum(EntryReader { entries: map.iter(), due: None, expansion, depth })
            }),
            kind => Err(Error::custom(format_args!(
                "expected a variant's name or a map with one key, found {}",
                kind.name()
            ))),
        })
    }

    same_as! {
        deserialize_f64: deserialize_i8() deserialize_i16() deserialize_i32() deserialize_i64()
            deserialize_u8() deserialize_u16() deserialize_u32() deserialize_u64();
        deserialize_str: deserialize_string();
        deserialize_identifier: deserialize_char();
        deserialize_bytes: deserialize_byte_buf();
        deserialize_unit: deserialize_unit_struct(&'static str);
        deserialize_seq: deserialize_tuple(usize) deserialize_tuple_struct(&'static str, usize);
    }
}

struct ElementReader<'e, 'de> {
    elements: Elements<'de>,
    len: usize,
    expansion: &'e mut Expansion,
    depth: usize,
}

impl<'de> de::SeqAccess<'de> for ElementReader<'_, 'de> {
    type Error = Error;

    #[inline]
    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Error> {
        let Some(value) = self.elements.next() else { return Ok(None) };
        let read = seed.deserialize(Reader { value, expansion: self.expansion, depth: self.depth });
        read.map(Some).map_err(|error| error.under(self.len - self.elements.len() - 1))
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.elements.len())
    }
}

struct EntryReader<'e, 'de> {
    entries: Entries<'de>,
    /// The entry whose key was read last.
    due: Option<(&'de str, &'de Value)>,
    expansion: &'e mut Expansion,
    depth: usize,
}

impl<'de> EntryReader<'_, 'de> {
    #[inline]
    fn read_due<T>(&mut self, read: impl FnOnce(Reader<'_, 'de>) -> Result<T, Error>) -> Result<T, Error> {
        let (key, value) = self.due.take().ok_or_else(Error::absent)?;
        read(Reader { value, expansion: self.expansion, depth: self.depth }).map_err(|error| error.under(key))
    }
}

impl<'de> MapAccess<'de> for EntryReader<'_, 'de> {
    type Error = Error;

    #[inline]
    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Error> {
        self.due = self.entries.next();
        self.due.map(|(key, _)| seed.deserialize(KeyReader(key))).transpose()
    }

    #[inline]
    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Error> {
        self.read_due(|reader| seed.deserialize(reader))
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.entries.len())
    }
}

impl<'e, 'de> de::EnumAccess<'de> for EntryReader<'e, 'de> {
    type Error = Error;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'de>>(mut self, seed: S) -> Result<(S::Value, Self), Error> {
        Ok((self.next_key_seed(seed)?.ok_or_else(Error::absent)?, self))
    }
}

impl<'de> de::VariantAccess<'de> for EntryReader<'_, 'de> {
    type Error = Error;

    fn unit_variant(mut self) -> Result<(), Error> {
        self.next_value()
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(mut self, seed: S) -> Result<S::Value, Error> {
        self.next_value_seed(seed)
    }

    fn tuple_variant<V: Visitor<'de>>(mut self, _: usize, visitor: V) -> Result<V::Value, Error> {
        self.read_due(|reader| reader.deserialize_seq(visitor))
    }

    fn struct_variant<V: Visitor<'de>>(
        mut self,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.read_due(|reader| reader.deserialize_struct("", fields, visitor))
    }
}
