//! Any `Serialize` type into a document.

use serde::ser::{self, Serialize, Serializer};

use super::keys::{KeyWriter, add_key};
use super::numbers::widened;
use super::{JSON_NUMBER, JSON_TEXT};
use crate::build::{Builder, Bytes, ToWrit};
use crate::depth::deeper;
use crate::document::Document;
use crate::error::Error;
use crate::text::Syntax;

/// Wraps any `Serialize` value so that it implements [`ToWrit`], and can be passed to an edit.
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
    ///
    /// ```
    /// use zonal_writ::{Document, writ};
    ///
    /// #[derive(serde::Serialize)]
    /// struct Point { x: i32, y: i32 }
    ///
    /// assert_eq!(Document::from_serialize(&Point { x: 1, y: 2 })?, writ!({ x: 1, y: 2 }));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the type's `Serialize` fails, a map has a key that JSON cannot have, or memory runs out.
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

impl<'b, 'a, 'z> Serializer for Writer<'b, 'a, 'z> {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeMap = Self;
    type SerializeStruct = Fields<'b, 'a, 'z>;
    type SerializeStructVariant = Self;

    write_plain! {
        serialize_bool(bool), serialize_char(char), serialize_str(&str), serialize_f64(f64),
        serialize_i8(i8), serialize_i16(i16), serialize_i32(i32), serialize_i64(i64), serialize_i128(i128),
        serialize_u8(u8), serialize_u16(u16), serialize_u32(u32), serialize_u64(u64), serialize_u128(u128),
    }

    fn serialize_f32(self, single: f32) -> Result<(), Error> {
        self.serialize_f64(widened(single))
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

    #[inline]
    fn serialize_struct(self, name: &'static str, _: usize) -> Result<Fields<'b, 'a, 'z>, Error> {
        let is_json = name == JSON_NUMBER || name == JSON_TEXT;
        Ok(Fields { writer: if is_json { self } else { self.serialize_map(None)? }, is_json })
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
    SerializeStructVariant: serialize_field(key) by field, end_map, end_map;
}

impl ser::SerializeMap for Writer<'_, '_, '_> {
    type Ok = ();
    type Error = Error;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<(), Error> {
        add_key(key, self.0)
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Error> {
        self.part(value)
    }

    fn end(self) -> Result<(), Error> {
        self.0.end_map();
        Ok(())
    }
}

/// The fields of a struct.
struct Fields<'b, 'a, 'z> {
    writer: Writer<'b, 'a, 'z>,
    /// Whether it is one of serde_json's, whose one field is the JSON text of the value.
    is_json: bool,
}

impl ser::SerializeStruct for Fields<'_, '_, '_> {
    type Ok = ();
    type Error = Error;

    #[inline]
    fn serialize_field<T: Serialize + ?Sized>(&mut self, key: &'static str, value: &T) -> Result<(), Error> {
        if self.is_json {
            return value
                .serialize(KeyWriter(&mut |json| self.writer.0.parse(json, Syntax::Json, &mut |_| {})));
        }
        self.writer.field(key, value)
    }

    fn end(self) -> Result<(), Error> {
        if !self.is_json {
            self.writer.0.end_map();
        }
        Ok(())
    }
}
