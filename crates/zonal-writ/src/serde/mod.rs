//! serde in both directions, with the conventions of serde_json: a type gives the document that its JSON would give, and
//! reads from a document what it would read from that JSON.
//!
//! | Module | From | To |
//! |---|---|---|
//! | [`serializer`] | any `Serialize` type | a document |
//! | [`view`] | a value | any `Deserialize` type |
//! | [`serialize`] | a value | any format |
//! | [`from_any`] | any self-describing format | a document |
//!
//! `crates/zonal-serde-tests` holds all four to serde_json's answers.

mod from_any;
mod keys;
mod numbers;
mod serialize;
mod serializer;
mod view;

use std::fmt::Display;

use serde::de::{Expected, Unexpected};

use crate::error::{Error, ErrorKind};
pub use serializer::Serde;

/// With its feature `arbitrary_precision`, serde_json passes a number through serde as a struct of this name, whose one
/// field, of this name too, is the digits. Any crate in a build can turn that on.
const JSON_NUMBER: &str = "$serde_json::private::Number";

/// The same for the text of a `RawValue`.
const JSON_TEXT: &str = "$serde_json::private::RawValue";

/// Whether `arbitrary_precision` is on. Otherwise [`JSON_NUMBER`] is a key like any other.
fn json_keeps_digits() -> bool {
    serde_json::Number::from_u128(u128::MAX).is_some()
}

impl serde::ser::Error for Error {
    fn custom<T: Display>(message: T) -> Error {
        Error::new(ErrorKind::Mismatch, message)
    }
}

impl serde::de::Error for Error {
    fn custom<T: Display>(message: T) -> Error {
        Error::new(ErrorKind::Mismatch, message)
    }

    /// serde_json words it for JSON: "null", not "unit value".
    fn invalid_type(found: Unexpected<'_>, expected: &dyn Expected) -> Error {
        Error::new(ErrorKind::Mismatch, serde_json::Error::invalid_type(found, expected))
    }

    fn invalid_value(found: Unexpected<'_>, expected: &dyn Expected) -> Error {
        Error::new(ErrorKind::Mismatch, serde_json::Error::invalid_value(found, expected))
    }
}
