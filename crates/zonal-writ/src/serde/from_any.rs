//! A document from any self-describing serde format.

use std::fmt;

use serde::Serialize;
use serde::de::value::BorrowedStrDeserializer;
use serde::de::{
    self, Deserialize, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Unexpected, Visitor,
};
use zonal::Relocatable;
use zonal::serde::{DeserializeIn, Target};

use super::keys::add_key;
use super::numbers::widened;
use super::{JSON_NUMBER, json_keeps_digits};
use crate::build::{Builder, ToWrit};
use crate::depth::deeper;
use crate::document::Document;
use crate::error::{Error, ErrorKind};
use crate::number::is_json_number;
use crate::raw::Writ;
use crate::text::Syntax;

/// Adds the one value that a deserializer gives.
impl<'de> DeserializeSeed<'de> for &mut Builder<'_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        self.check().map_err(de::Error::custom)?;
        deeper(self.depth(), |_| deserializer.deserialize_any(Adder(self)))
    }
}

impl<'de> Deserialize<'de> for Document {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Document, D::Error> {
        built_from(deserializer, |events| Document::build(events))
    }
}

type Events<'e> = &'e mut dyn FnMut(&mut Builder<'_, '_>) -> Result<(), Error>;

/// What `build` makes of a deserializer's value, or the deserializer's own error.
fn built_from<'de, D: Deserializer<'de>, R>(
    deserializer: D,
    build: impl FnOnce(Events<'_>) -> Result<R, Error>,
) -> Result<R, D::Error> {
    let (mut deserializer, mut failure) = (Some(deserializer), None);
    let built = build(&mut |builder| {
        builder.deserialize(deserializer.take().expect("a value is built once")).map_err(|error| {
            failure = Some(error);
            Error::new(ErrorKind::Mismatch, "the deserializer failed")
        })
    });
    built.map_err(|error| failure.unwrap_or_else(|| de::Error::custom(error)))
}

/// As a field of a zoned type, it takes any value.
impl DeserializeIn for Writ {
    fn deserialize_in<'de, 'z, F: Deserializer<'de>, T: Target<'z, Writ, Relocatable>>(
        from: F,
        to: T,
    ) -> Result<T::Output, F::Error> {
        let item = built_from(from, |events| Builder::run(to.scope(), events))?;
        to.put(item)
    }
}

/// The digits of a decimal, as the content of a newtype. serde has no decimals, so this is how one document hands one
/// to another: each side knows the other by its type.
pub(super) type Digits<'de> = BorrowedStrDeserializer<'de, Error>;

pub(super) struct Adder<'b, 'a, 'z>(&'b mut Builder<'a, 'z>);

macro_rules! add {
    ($($visit:ident($ty:ty),)*) => {$(
        fn $visit<E: de::Error>(self, value: $ty) -> Result<(), E> {
            value.write_to(self.0).map_err(E::custom)
        }
    )*};
}

impl<'de> Visitor<'de> for Adder<'_, '_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any value")
    }

    add! {
        visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_i128(i128), visit_u128(u128), visit_f64(f64),
        visit_str(&str),
    }

    fn visit_f32<E: de::Error>(self, single: f32) -> Result<(), E> {
        self.visit_f64(widened(single))
    }

    fn visit_bytes<E: de::Error>(self, bytes: &[u8]) -> Result<(), E> {
        self.0.bytes(bytes);
        Ok(())
    }

    fn visit_unit<E: de::Error>(self) -> Result<(), E> {
        self.0.null();
        Ok(())
    }

    fn visit_none<E: de::Error>(self) -> Result<(), E> {
        self.visit_unit()
    }

    fn visit_some<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        self.0.deserialize(deserializer)
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        if typeid::of::<D>() == typeid::of::<Digits<'_>>() {
            return self.0.decimal(Deserialize::deserialize(deserializer)?).map_err(de::Error::custom);
        }
        self.0.deserialize(deserializer)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut elements: A) -> Result<(), A::Error> {
        self.0.begin_array();
        while elements.next_element_seed(&mut *self.0)?.is_some() {}
        self.0.end_array();
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        let mut next = entries.next_key_seed(KeyAdder { builder: self.0, is_first: true })?;
        if next.is_none() {
            self.0.begin_map();
        }
        while let Some(key) = next {
            if key == Key::OfJsonNumber {
                let digits: String = entries.next_value()?;
                let found = Unexpected::Str(&digits);
                return match is_json_number(&digits) {
                    true => self.0.parse(&digits, Syntax::Json, &mut |_| {}).map_err(de::Error::custom),
                    false => Err(de::Error::invalid_value(found, &"a number")),
                };
            }
            entries.next_value_seed(&mut *self.0)?;
            next = entries.next_key_seed(KeyAdder { builder: self.0, is_first: false })?;
        }
        self.0.end_map();
        Ok(())
    }
}

/// Adds a key. The first one also begins the map, since only it tells whether this is a map at all.
struct KeyAdder<'b, 'a, 'z> {
    builder: &'b mut Builder<'a, 'z>,
    is_first: bool,
}

#[derive(PartialEq)]
enum Key {
    Added,
    /// [`JSON_NUMBER`], for which nothing was added.
    OfJsonNumber,
}

impl KeyAdder<'_, '_, '_> {
    fn add<E: de::Error>(self, key: &(impl Serialize + ?Sized)) -> Result<Key, E> {
        if self.is_first {
            self.builder.begin_map();
        }
        add_key(key, self.builder).map(|()| Key::Added).map_err(E::custom)
    }
}

impl<'de> DeserializeSeed<'de> for KeyAdder<'_, '_, '_> {
    type Value = Key;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Key, D::Error> {
        deserializer.deserialize_any(self)
    }
}

macro_rules! add_key {
    ($($visit:ident($ty:ty),)*) => {$(
        fn $visit<E: de::Error>(self, key: $ty) -> Result<Key, E> {
            self.add(&key)
        }
    )*};
}

impl Visitor<'_> for KeyAdder<'_, '_, '_> {
    type Value = Key;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string, a number or a boolean as a key")
    }

    add_key! {
        visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_i128(i128), visit_u128(u128), visit_f32(f32),
        visit_f64(f64),
    }

    fn visit_str<E: de::Error>(self, key: &str) -> Result<Key, E> {
        if self.is_first && key == JSON_NUMBER && json_keeps_digits() {
            Ok(Key::OfJsonNumber)
        } else {
            self.add(key)
        }
    }
}
