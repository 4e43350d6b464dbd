//! A value into any serde format.

use std::cell::RefCell;

use serde::ser::{Error as _, Serialize, Serializer};

use super::Nearest;
use crate::graph::{Expansion, deeper};
use crate::{Document, Error, Kind, Value, Writ};

struct Unfolded<'a> {
    value: &'a Value,
    expansion: &'a RefCell<Expansion>,
    depth: usize,
}

impl Serialize for Unfolded<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (kind, expansion) = (self.value.kind(), self.expansion);
        let entered = expansion.borrow_mut().enter(self.value, kind);
        let entered = entered
            .map_err(|error| S::Error::custom(format_args!("a value cannot be serialized: {error}")))?;
        let written = match kind {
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
            Kind::Array(array) => deeper(self.depth, |depth| {
                serializer.collect_seq(array.iter().map(|value| Unfolded { value, expansion, depth }))
            }),
            Kind::Map(map) => deeper(self.depth, |depth| {
                serializer
                    .collect_map(map.iter().map(|(key, value)| (key, Unfolded { value, expansion, depth })))
            }),
        };
        expansion.borrow_mut().leave(entered);
        written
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
