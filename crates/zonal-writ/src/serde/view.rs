//! Any `Deserialize` type as a typed view of a value, borrowing its strings and bytes.

use serde::de::value::BorrowedStrDeserializer;
use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, Error as _, Visitor};
use serde::forward_to_deserialize_any;

use super::Nearest;
use crate::depth::deeper;
use crate::error::Error;
use crate::graph::Expansion;
use crate::iter::{Elements, Entries};
use crate::raw::{Kind, Value};

impl Value {
    /// Reads the value as any `Deserialize` type, whose `&str` and `&[u8]` borrow from the document. Fields that
    /// the type does not have are not visited, so they cost nothing and may hold cycles.
    ///
    /// A decimal is exact as a string or a 128-bit integer, and otherwise the nearest `f64`.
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
    pub fn read<'de, T: Deserialize<'de>>(&'de self) -> Result<T, Error> {
        T::deserialize(self)
    }
}

/// The methods that are not `deserialize_any` by another name.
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
        deserialize_any();
        deserialize_option();
        deserialize_str();
        deserialize_string();
        deserialize_f32();
        deserialize_f64();
        deserialize_bytes();
        deserialize_ignored_any();
        deserialize_newtype_struct(name: &'static str);
        deserialize_enum(name: &'static str, variants: &'static [&'static str]);
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 char byte_buf unit unit_struct seq tuple tuple_struct map
        struct identifier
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

impl<'de> Deserializer<'de> for Reader<'_, 'de> {
    type Error = Error;

    #[inline]
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let Reader { value, depth, .. } = self;
        self.within(|expansion| match value.kind() {
            Kind::Absent => Err(Error::absent()),
            Kind::Null => visitor.visit_unit(),
            Kind::Bool(value) => visitor.visit_bool(value),
            Kind::Int(int) if int < 0 => visitor.visit_i64(int),
            Kind::Int(int) => visitor.visit_u64(int as u64),
            Kind::Uint(uint) => visitor.visit_u64(uint),
            Kind::Float(float) => visitor.visit_f64(float),
            Kind::Decimal(digits) => match Nearest::to(digits)? {
                Nearest::Signed(int) => visitor.visit_i128(int),
                Nearest::Unsigned(uint) => visitor.visit_u128(uint),
                Nearest::Float(float) => visitor.visit_f64(float),
            },
            Kind::Str(text) => visitor.visit_borrowed_str(text),
            Kind::Bytes(bytes) => visitor.visit_borrowed_bytes(bytes),
            Kind::Array(_) => deeper(depth, |depth| visit_array(value, expansion, depth, visitor)),
            Kind::Map(_) => deeper(depth, |depth| visit_map(value, expansion, depth, visitor)),
        })
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if matches!(self.value.kind(), Kind::Null | Kind::Absent) {
            visitor.visit_none()
        } else {
            visitor.visit_some(self)
        }
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.value.kind() {
            Kind::Str(text) | Kind::Decimal(text) => self.within(|_| visitor.visit_borrowed_str(text)),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.deserialize_str(visitor)
    }

    fn deserialize_f32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.deserialize_f64(visitor)
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.value.as_f64() {
            Some(float) => self.within(|_| visitor.visit_f64(float)),
            None => self.deserialize_any(visitor),
        }
    }

    fn deserialize_bytes<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.value.as_slice() {
            Some(bytes) => self.within(|_| visitor.visit_borrowed_bytes(bytes)),
            None => self.deserialize_any(visitor),
        }
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_unit()
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        visitor.visit_newtype_struct(self)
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
                let entry = EntryReader { entries: map.iter(), due: None, expansion, depth };
                visitor.visit_enum(de::value::MapAccessDeserializer::new(entry))
            }),
            kind => Err(Error::custom(format_args!(
                "expected a variant's name or a map with one key, found {}",
                kind.name()
            ))),
        })
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 char byte_buf unit unit_struct seq tuple tuple_struct map
        struct identifier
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

impl<'de> de::MapAccess<'de> for EntryReader<'_, 'de> {
    type Error = Error;

    #[inline]
    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Error> {
        self.due = self.entries.next();
        self.due.map(|(key, _)| seed.deserialize(KeyReader(key))).transpose()
    }

    #[inline]
    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Error> {
        let (key, value) = self.due.take().ok_or_else(Error::absent)?;
        seed.deserialize(Reader { value, expansion: self.expansion, depth: self.depth })
            .map_err(|error| error.under(key))
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.entries.len())
    }
}

/// A key, which is parsed where a number or a boolean is wanted.
struct KeyReader<'de>(&'de str);

macro_rules! parse_keys {
    ($($method:ident $visit:ident,)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
            match self.0.parse() {
                Ok(key) => visitor.$visit(key),
                Err(_) => self.deserialize_any(visitor),
            }
        }
    )*};
}

impl<'de> Deserializer<'de> for KeyReader<'de> {
    type Error = Error;

    #[inline]
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_borrowed_str(self.0)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        visitor.visit_enum(BorrowedStrDeserializer::new(self.0))
    }

    parse_keys! {
        deserialize_bool visit_bool, deserialize_f32 visit_f32, deserialize_f64 visit_f64,
        deserialize_i8 visit_i8, deserialize_i16 visit_i16, deserialize_i32 visit_i32, deserialize_i64 visit_i64,
        deserialize_u8 visit_u8, deserialize_u16 visit_u16, deserialize_u32 visit_u32, deserialize_u64 visit_u64,
        deserialize_i128 visit_i128, deserialize_u128 visit_u128,
    }

    forward_to_deserialize_any! {
        char str string bytes byte_buf option unit unit_struct seq tuple tuple_struct map struct identifier
        ignored_any
    }
}
