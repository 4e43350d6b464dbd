//! A value into any serde format.

use std::cell::RefCell;

use serde::ser::{Error as _, Serialize, SerializeMap, SerializeSeq, Serializer};

use super::numbers::nearest_f64;
use crate::depth::deeper;
use crate::document::Document;
use crate::error::Error;
use crate::graph::Expansion;
use crate::raw::{Array, Kind, Value, Writ};

struct Unfolded<'a> {
    value: &'a Value,
    expansion: &'a RefCell<Expansion>,
    depth: usize,
}

impl Serialize for Unfolded<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let entered = self.expansion.borrow_mut().enter(self.value);
        let entered = entered
            .map_err(|error| S::Error::custom(format_args!("a value cannot be serialized: {error}")))?;
        let written = match self.value.kind() {
            Kind::Absent => Err(S::Error::custom(Error::absent())),
            Kind::Null => serializer.serialize_unit(),
            Kind::Bool(value) => serializer.serialize_bool(value),
            Kind::Int(int) => serializer.serialize_i64(int),
            Kind::Uint(uint) => serializer.serialize_u64(uint),
            Kind::Float(float) => serializer.serialize_f64(float),
            Kind::Decimal(digits) => serialize_decimal(digits, serializer),
            Kind::Str(text) => self.count(text.len()).and_then(|()| serializer.serialize_str(text)),
            Kind::Bytes(bytes) => self.count(bytes.len()).and_then(|()| serializer.serialize_bytes(bytes)),
            Kind::Array(_) | Kind::Map(_) => deeper(self.depth, |depth| self.container(serializer, depth)),
        };
        self.expansion.borrow_mut().leave(entered);
        written
    }
}

/// The most that serde's data model can keep of a decimal.
fn serialize_decimal<S: Serializer>(digits: &str, serializer: S) -> Result<S::Ok, S::Error> {
    match (digits.parse(), digits.parse()) {
        (Ok(uint), _) => serializer.serialize_u128(uint),
        (_, Ok(int @ ..0)) => serializer.serialize_i128(int),
        _ => serializer.serialize_f64(nearest_f64(digits).map_err(S::Error::custom)?),
    }
}

impl Unfolded<'_> {
    /// Counts text outside any shared node, which the guard does not weigh. A `Ref` around the document can repeat it.
    fn count<E: serde::ser::Error>(&self, bytes: usize) -> Result<(), E> {
        let guard = &mut self.expansion.borrow_mut().0;
        if guard.is_within_shared() { Ok(()) } else { guard.count(bytes as u64 / 8).map_err(E::custom) }
    }

    fn container<S: Serializer>(&self, serializer: S, depth: usize) -> Result<S::Ok, S::Error> {
        let below = |value| Unfolded { value, depth, ..*self };
        if let Some(map) = self.value.as_map() {
            let mut entries = serializer.serialize_map(Some(map.len()))?;
            for (key, value) in map {
                self.count(key.len())?;
                entries.serialize_entry(key, &below(value))?;
            }
            return entries.end();
        }
        let array = self.value.as_array().unwrap_or(Array::EMPTY);
        let mut elements = serializer.serialize_seq(Some(array.len()))?;
        for element in array {
            elements.serialize_element(&below(element))?;
        }
        elements.end()
    }
}

macro_rules! serialize {
    ($($ty:ty),*) => {$(
        /// Shared nodes are repeated, and a cycle is an error. serde has no decimals, so one that is not a 128-bit
        /// integer becomes the nearest `f64`.
        impl Serialize for $ty {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                let expansion = RefCell::default();
                let written = Unfolded { value: self, expansion: &expansion, depth: 0 }.serialize(serializer);
                expansion.into_inner().0.add_to_enclosing();
                written
            }
        }
    )*};
}
serialize!(Value, Writ, Document);
