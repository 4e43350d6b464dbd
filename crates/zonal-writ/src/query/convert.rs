//! From Writ's values to a filter's and back. All text is read and printed by Writ.

use std::fmt::{self, Write};

use super::fault::{raise, with_stack};
use super::number::Number;
use super::value::{Array, Entries, Failure, Object, Val};
use crate::build::{Builder, ToWrit};
use crate::document::Document;
use crate::error::{Error, ErrorKind};
use crate::numeric::Numeric;
use crate::raw::{Kind, Value};

/// A message shows about this many bytes of a value.
const SHOWN: usize = 40;

impl Val {
    /// A copy of a value that was parsed from JSON.
    pub(super) fn of_json(value: &Value) -> Val {
        with_stack(|| match value.kind() {
            Kind::Bool(truth) => truth.into(),
            Kind::Str(text) => text.into(),
            Kind::Array(array) => array.iter().map(Val::of_json).collect(),
            Kind::Map(map) => {
                map.iter().map(|(key, value)| (key.into(), Val::of_json(value))).collect::<Entries>().into()
            }
            kind => Numeric::of(kind).map_or(Val::Null, |number| Val::Number(number.into())),
        })
    }

    pub(super) fn to_document(&self) -> Document {
        let document = match self {
            Val::Array(Array::Stored(stored)) | Val::Object(Object::Stored(stored)) => {
                stored.part().to_document()
            }
            _ => Document::new(self),
        };
        document.unwrap_or_else(|error| raise(error))
    }

    pub(super) fn to_json(&self) -> Result<String, Failure> {
        self.to_document().to_json().map_err(Failure::str)
    }

    /// What `tostring` gives. For what JSON cannot say, that is Writ text.
    pub(super) fn to_text(&self) -> String {
        if let Val::Text(text) = self {
            return String::from(&**text);
        }
        let document = self.to_document();
        document.to_json().unwrap_or_else(|error| match error.kind() {
            ErrorKind::NotJson => document.to_string(),
            _ => raise(error),
        })
    }

    /// The type and the start of the value, for a message: `number (1)`.
    pub(super) fn described(&self) -> String {
        format!("{} ({self})", self.type_name())
    }

    /// Adds the value's JSON to `shown`, and stops once that is long enough.
    fn write_start(&self, shown: &mut String) -> Option<()> {
        let mut put = |text: &str| {
            shown.push_str(&text[..text.floor_char_boundary(SHOWN + 4)]);
            (shown.len() <= SHOWN).then_some(())
        };
        let (entries, [open, close]): (Box<dyn Iterator<Item = _>>, _) = match self {
            Val::Array(array) => (Box::new(array.iter().map(|element| (None, element))), ["[", "]"]),
            Val::Object(object) => {
                (Box::new(object.iter().map(|(key, value)| (Some(Val::Text(key)), value))), ["{", "}"])
            }
            scalar => return put(&scalar.to_document().to_string()),
        };
        put(open)?;
        for (index, (key, value)) in entries.enumerate() {
            shown.push_str(if index == 0 { "" } else { "," });
            if let Some(key) = key {
                key.write_start(shown)?;
                shown.push(':');
            }
            value.write_start(shown)?;
        }
        shown.push_str(close);
        Some(())
    }
}

/// Only the start of a large value, since jaq shows values only in messages.
impl fmt::Display for Val {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut shown = String::new();
        if self.write_start(&mut shown).is_some() {
            return f.write_str(&shown);
        }
        f.write_str(&shown[..shown.floor_char_boundary(SHOWN)])?;
        f.write_char('…')
    }
}

impl ToWrit for Val {
    fn write_to(&self, builder: &mut Builder<'_, '_>) -> Result<(), Error> {
        match self {
            Val::Null => builder.null(),
            Val::Bool(truth) => builder.bool(*truth),
            Val::Number(Number::Int(int)) => int.write_to(builder)?,
            Val::Number(Number::Float(float)) => builder.float(*float),
            Val::Number(Number::Decimal(digits)) => builder.decimal(digits)?,
            Val::Text(text) => builder.str(text),
            Val::Array(Array::Bytes(bytes)) => builder.bytes(bytes),
            Val::Array(Array::Stored(stored)) | Val::Object(Object::Stored(stored)) => {
                stored.part().write_to(builder)?
            }
            Val::Array(array) => {
                builder.begin_array();
                with_stack(|| array.iter().try_for_each(|element| element.write_to(builder)))?;
                builder.end_array();
            }
            Val::Object(object) => {
                builder.begin_map();
                with_stack(|| {
                    object.iter().try_for_each(|(key, value)| {
                        builder.key(&key);
                        value.write_to(builder)
                    })
                })?;
                builder.end_map();
            }
        }
        builder.check()
    }
}
