//! A map's keys are text. As in serde_json, a number or a boolean is written as its JSON, and is read only from that: the
//! key `"01"` is no number, so it cannot collide with `"1"`.

use serde::de::value::BorrowedStrDeserializer;
use serde::de::{Deserializer, Error as _, Unexpected, Visitor};
use serde::forward_to_deserialize_any;
use serde::ser::{Impossible, Serialize, Serializer};

use super::numbers::{nearest_f32, visit_digits};
use crate::build::Builder;
use crate::error::{Error, ErrorKind};
use crate::number::is_json_number;

/// Adds `key` as the key of the next value.
pub(super) fn add_key(key: &(impl Serialize + ?Sized), builder: &mut Builder<'_, '_>) -> Result<(), Error> {
    key.serialize(KeyWriter(&mut |text| {
        builder.key(text);
        Ok(())
    }))
}

/// Hands a key's text to a function.
pub(super) struct KeyWriter<'f>(pub(super) &'f mut dyn FnMut(&str) -> Result<(), Error>);

fn no_key() -> Error {
    Error::new(
        ErrorKind::Mismatch,
        "a map's key must be a string, a finite number, a boolean or a unit variant",
    )
}

macro_rules! write_keys {
    ($($serialize:ident($ty:ty),)*) => {$(
        fn $serialize(self, key: $ty) -> Result<(), Error> {
            self.serialize_str(&key.to_string())
        }
    )*};
}

macro_rules! refuse_keys {
    ($($serialize:ident $(<$t:ident>)? ($($ty:ty),*) -> $ok:ty;)*) => {$(
        fn $serialize$(<$t: Serialize + ?Sized>)?(self, $(_: $ty),*) -> Result<$ok, Error> {
            Err(no_key())
        }
    )*};
}

type Never = Impossible<(), Error>;

impl Serializer for KeyWriter<'_> {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = Never;
    type SerializeTuple = Never;
    type SerializeTupleStruct = Never;
    type SerializeTupleVariant = Never;
    type SerializeMap = Never;
    type SerializeStruct = Never;
    type SerializeStructVariant = Never;

    fn serialize_str(self, key: &str) -> Result<(), Error> {
        self.0(key)
    }

    fn serialize_unit_variant(self, _: &'static str, _: u32, variant: &'static str) -> Result<(), Error> {
        self.serialize_str(variant)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &'static str, key: &T) -> Result<(), Error> {
        key.serialize(self)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, key: &T) -> Result<(), Error> {
        key.serialize(self)
    }

    fn serialize_f32(self, key: f32) -> Result<(), Error> {
        if key.is_finite() { self.0(zmij::Buffer::new().format_finite(key)) } else { Err(no_key()) }
    }

    fn serialize_f64(self, key: f64) -> Result<(), Error> {
        if key.is_finite() { self.0(zmij::Buffer::new().format_finite(key)) } else { Err(no_key()) }
    }

    write_keys! {
        serialize_bool(bool), serialize_char(char),
        serialize_i8(i8), serialize_i16(i16), serialize_i32(i32), serialize_i64(i64), serialize_i128(i128),
        serialize_u8(u8), serialize_u16(u16), serialize_u32(u32), serialize_u64(u64), serialize_u128(u128),
    }

    refuse_keys! {
        serialize_bytes(&[u8]) -> ();
        serialize_none() -> ();
        serialize_unit() -> ();
        serialize_unit_struct(&'static str) -> ();
        serialize_newtype_variant<T>(&'static str, u32, &'static str, &T) -> ();
        serialize_seq(Option<usize>) -> Never;
        serialize_tuple(usize) -> Never;
        serialize_tuple_struct(&'static str, usize) -> Never;
        serialize_tuple_variant(&'static str, u32, &'static str, usize) -> Never;
        serialize_map(Option<usize>) -> Never;
        serialize_struct(&'static str, usize) -> Never;
        serialize_struct_variant(&'static str, u32, &'static str, usize) -> Never;
    }
}

/// A key, which is parsed where a number or a boolean is wanted.
pub(super) struct KeyReader<'de>(pub(super) &'de str);

impl<'de> KeyReader<'de> {
    fn digits(&self, visitor: &impl Visitor<'de>) -> Result<&'de str, Error> {
        if is_json_number(self.0) {
            Ok(self.0)
        } else {
            Err(Error::invalid_type(Unexpected::Str(self.0), visitor))
        }
    }
}

macro_rules! read_numbers {
    ($($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
            visit_digits(self.digits(&visitor)?, visitor)
        }
    )*};
}

impl<'de> Deserializer<'de> for KeyReader<'de> {
    type Error = Error;

    #[inline]
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_borrowed_str(self.0)
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let key = self.0.parse().map_err(|_| Error::invalid_type(Unexpected::Str(self.0), &visitor))?;
        visitor.visit_bool(key)
    }

    read_numbers! {
        deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_f64
        deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64
    }

    fn deserialize_i128<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.digits(&visitor)?.parse() {
            Ok(int) => visitor.visit_i128(int),
            Err(_) => visit_digits(self.0, visitor),
        }
    }

    fn deserialize_u128<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.digits(&visitor)?.parse() {
            Ok(uint) => visitor.visit_u128(uint),
            Err(_) => visit_digits(self.0, visitor),
        }
    }

    fn deserialize_f32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let single = nearest_f32(self.digits(&visitor)?)?;
        visitor.visit_f32(single)
    }

    fn deserialize_bytes<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_borrowed_bytes(self.0.as_bytes())
    }

    fn deserialize_byte_buf<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.deserialize_bytes(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_some(self)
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

    forward_to_deserialize_any! {
        char str string unit unit_struct seq tuple tuple_struct map struct identifier ignored_any
    }
}
