//! Any `Serialize` type into a document.

use serde::ser::{self, Impossible, Serialize, Serializer};

use crate::build::{Builder, Bytes, ToWrit};
use crate::depth::deeper;
use crate::document::Document;
use crate::error::{Error, ErrorKind};

/// Makes any `Serialize` type [`ToWrit`], for edits.
///
/// ```
/// use zonal_writ::{Serde, writ};
///
/// let mut doc = writ!({});
/// doc.set("/range", Serde(1..4))?;
/// assert_eq!(doc, writ!({ range: { start: 1, end: 4 } }));
/// # Ok::<(), zonal_writ::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Serde<T>(pub T);

impl<T: Serialize> ToWrit for Serde<T> {
    fn write_to(&self, builder: &mut Builder<'_, '_>) -> Result<(), Error> {
        Writer(builder).part(&self.0)
    }
}

impl Document {
    /// The document of any `Serialize` type.
    pub fn from_serialize(value: &(impl Serialize + ?Sized)) -> Result<Document, Error> {
        Document::new(Serde(value))
    }
}

struct Writer<'b, 'a, 'z>(&'b mut Builder<'a, 'z>);

impl Writer<'_, '_, '_> {
    #[inline]
    fn part(&mut self, value: &(impl Serialize + ?Sized)) -> Result<(), Error> {
        self.0.check()?;
        deeper(self.0.depth(), |_| value.serialize(Writer(self.0)))
    }

    #[inline]
    fn field(&mut self, key: &str, value: &(impl Serialize + ?Sized)) -> Result<(), Error> {
        self.0.key(key);
        self.part(value).map_err(|error| error.under(key))
    }

    fn in_variant(self, variant: &str) -> Self {
        self.0.begin_map();
        self.0.key(variant);
        self
    }
}

macro_rules! write_plain {
    ($($serialize:ident($ty:ty),)*) => {$(
        #[inline]
        fn $serialize(self, value: $ty) -> Result<(), Error> {
            value.write_to(self.0)
        }
    )*};
}

impl Serializer for Writer<'_, '_, '_> {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeMap = Self;
    type SerializeStruct = Self;
    type SerializeStructVariant = Self;

    write_plain! {
        serialize_bool(bool), serialize_char(char), serialize_str(&str), serialize_f32(f32), serialize_f64(f64),
        serialize_i8(i8), serialize_i16(i16), serialize_i32(i32), serialize_i64(i64), serialize_i128(i128),
        serialize_u8(u8), serialize_u16(u16), serialize_u32(u32), serialize_u64(u64), serialize_u128(u128),
    }

    fn serialize_bytes(self, bytes: &[u8]) -> Result<(), Error> {
        Bytes(bytes).write_to(self.0)
    }

    fn serialize_unit(self) -> Result<(), Error> {
        ().write_to(self.0)
    }

    fn serialize_none(self) -> Result<(), Error> {
        self.serialize_unit()
    }

    fn serialize_unit_struct(self, _: &'static str) -> Result<(), Error> {
        self.serialize_unit()
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<(), Error> {
        value.serialize(self)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        value: &T,
    ) -> Result<(), Error> {
        value.serialize(self)
    }

    fn serialize_unit_variant(self, _: &'static str, _: u32, variant: &'static str) -> Result<(), Error> {
        self.serialize_str(variant)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        mut self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        value: &T,
    ) -> Result<(), Error> {
        self.0.begin_map();
        self.field(variant, value).map(|()| self.0.end_map())
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Self, Error> {
        self.0.begin_array();
        Ok(self)
    }

    fn serialize_tuple(self, _: usize) -> Result<Self, Error> {
        self.serialize_seq(None)
    }

    fn serialize_tuple_struct(self, _: &'static str, _: usize) -> Result<Self, Error> {
        self.serialize_seq(None)
    }

    fn serialize_tuple_variant(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        _: usize,
    ) -> Result<Self, Error> {
        self.in_variant(variant).serialize_seq(None)
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Self, Error> {
        self.0.begin_map();
        Ok(self)
    }

    fn serialize_struct(self, _: &'static str, _: usize) -> Result<Self, Error> {
        self.serialize_map(None)
    }

    fn serialize_struct_variant(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        _: usize,
    ) -> Result<Self, Error> {
        self.in_variant(variant).serialize_map(None)
    }
}

/// Each of serde's compounds: the call that adds a part, and the containers that its end closes.
macro_rules! compounds {
    ($($compound:ident: $add:ident($($key:ident)?) by $with:ident, $($end:ident),+;)*) => {$(
        impl ser::$compound for Writer<'_, '_, '_> {
            type Ok = ();
            type Error = Error;

            #[inline]
            fn $add<T: Serialize + ?Sized>(&mut self, $($key: &'static str,)? value: &T) -> Result<(), Error> {
                self.$with($($key,)? value)
            }

            fn end(self) -> Result<(), Error> {
                $(self.0.$end();)+
                Ok(())
            }
        }
    )*};
}

compounds! {
    SerializeSeq: serialize_element() by part, end_array;
    SerializeTuple: serialize_element() by part, end_array;
    SerializeTupleStruct: serialize_field() by part, end_array;
    SerializeTupleVariant: serialize_field() by part, end_array, end_map;
    SerializeStruct: serialize_field(key) by field, end_map;
    SerializeStructVariant: serialize_field(key) by field, end_map, end_map;
}

impl ser::SerializeMap for Writer<'_, '_, '_> {
    type Ok = ();
    type Error = Error;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<(), Error> {
        key.serialize(KeyWriter(self.0))
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Error> {
        self.part(value)
    }

    fn end(self) -> Result<(), Error> {
        self.0.end_map();
        Ok(())
    }
}

struct KeyWriter<'b, 'a, 'z>(&'b mut Builder<'a, 'z>);

fn no_key() -> Error {
    Error::new(ErrorKind::Mismatch, "a map's key must be a string, a number, a boolean or a unit variant")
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

impl Serializer for KeyWriter<'_, '_, '_> {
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
        self.0.key(key);
        Ok(())
    }

    fn serialize_unit_variant(self, _: &'static str, _: u32, variant: &'static str) -> Result<(), Error> {
        self.serialize_str(variant)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &'static str, key: &T) -> Result<(), Error> {
        key.serialize(self)
    }

    write_keys! {
        serialize_bool(bool), serialize_char(char), serialize_f32(f32), serialize_f64(f64),
        serialize_i8(i8), serialize_i16(i16), serialize_i32(i32), serialize_i64(i64), serialize_i128(i128),
        serialize_u8(u8), serialize_u16(u16), serialize_u32(u32), serialize_u64(u64), serialize_u128(u128),
    }

    refuse_keys! {
        serialize_bytes(&[u8]) -> ();
        serialize_none() -> ();
        serialize_some<T>(&T) -> ();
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
