//! A value into any serde format.

use std::cell::RefCell;

use serde::ser::{Error as _, Serialize, SerializeMap, SerializeSeq, Serializer};

use super::Nearest;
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
            Kind::Decimal(digits) => match Nearest::to(digits).map_err(S::Error::custom)? {
                Nearest::Signed(int) => serializer.serialize_i128(int),
                Nearest::Unsigned(uint) => serializer.serialize_u128(uint),
                Nearest::Float(float) => serializer.serialize_f64(float),
            },
            Kind::Str(text) => serializer.serialize_str(text),
            Kind::Bytes(bytes) => serializer.serialize_bytes(bytes),
            Kind::Array(_) | Kind::Map(_) => deeper(self.depth, |depth| self.container(serializer, depth)),
        };
        self.expansion.borrow_mut().leave(entered);
        written
    }
}

impl Unfolded<'_> {
    fn container<S: Serializer>(&self, serializer: S, depth: usize) -> Result<S::Ok, S::Error> {
        let below = |value| Unfolded { value, depth, ..*self };
        if let Some(map) = self.value.as_map() {
            let mut entries = serializer.serialize_map(Some(map.len()))?;
            for (key, value) in map {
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
        /// Shared nodes are repeated, and a cycle is an error. serde has no decimals, so one that is no 128-bit
        /// integer becomes the nearest `f64`.
        impl Serialize for $ty {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                Unfolded { value: self, expansion: &RefCell::default(), depth: 0 }.serialize(serializer)
            }
        }
    )*};
}
serialize!(Value, Writ, Document);
