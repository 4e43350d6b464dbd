//! What can be made into a value: Rust's own types, and deep copies of other values.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};

use zonal::{Empty, Place, Placed, Slot};

use super::builder::Builder;
use super::copy::Copies;
use crate::error::{Error, ErrorKind};
use crate::number::Number;
use crate::raw::{Value, Writ, copy_from};

/// A Rust value that can be written into a document. For other types that are `Serialize`, there is
/// [`Serde`](crate::Serde).
///
/// `()` and `None` are null. A [`Value`] is copied deeply, keeping its sharing and cycles.
///
/// ```
/// use zonal_writ::Document;
///
/// let scores = std::collections::BTreeMap::from([("first", vec![Some(1), None])]);
/// assert_eq!(Document::new(&scores)?.to_json()?, r#"{"first":[1,null]}"#);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub trait ToWrit {
    /// Adds this value to the builder. It must add exactly one value.
    ///
    /// # Errors
    ///
    /// If the value cannot be written to a document.
    fn write_to(&self, builder: &mut Builder<'_, '_>) -> Result<(), Error>;
}

impl Builder<'_, '_> {
    /// Adds a deep copy of `value`.
    ///
    /// ```
    /// use zonal_writ::{Document, writ};
    ///
    /// let doc = Document::build(|builder| {
    ///     builder.begin_array();
    ///     builder.value("text")?;
    ///     builder.value(&writ!({ nested: true }))?;
    ///     builder.end_array();
    ///     Ok(())
    /// })?;
    /// assert_eq!(doc[1]["nested"], true);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`Document::new`](crate::Document::new).
    pub fn value(&mut self, value: &(impl ToWrit + ?Sized)) -> Result<(), Error> {
        value.write_to(self)
    }
}

/// Writes a slice as a value of the kind *bytes*. A bare `&[u8]` would become an array of numbers.
///
/// ```
/// use zonal_writ::{Bytes, Document};
///
/// assert_eq!(Document::new(Bytes(&[0, 255]))?.to_string(), r#"x"00ff""#);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Bytes<'a>(pub &'a [u8]);

/// An exact decimal, written as a JSON number.
///
/// ```
/// use zonal_writ::{Decimal, Document};
///
/// assert_eq!(Document::new(Decimal("0.10"))?.as_decimal(), Some("0.10"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Decimal<'a>(pub &'a str);

/// Writes a slice as a typed array, whose numbers keep the type `T`. A bare slice would be stored in the narrowest
/// type that holds its numbers.
///
/// ```
/// use zonal_writ::{Packed, writ};
///
/// let doc = writ!({ samples: Packed(&[1_i32, 2]) });
/// assert_eq!(doc["samples"].as_slice::<i32>(), Some(&[1, 2][..]));
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Packed<'a, T>(pub &'a [T]);

macro_rules! sources {
    ($($([$($generics:tt)*])? ($($ty:ty),*) |$builder:ident, $value:ident| $write:expr;)*) => {$(
        sources!(@each [$($($generics)*)?] ($($ty),*) |$builder, $value| $write);
    )*};
    (@each $generics:tt ($($ty:ty),*) |$builder:ident, $value:ident| $write:expr) => {$(
        sources!(@one $generics $ty, |$builder, $value| $write);
    )*};
    (@one [$($generics:tt)*] $ty:ty, |$builder:ident, $value:ident| $write:expr) => {
        impl<$($generics)*> ToWrit for $ty {
            #[inline]
            fn write_to(&self, $builder: &mut Builder<'_, '_>) -> Result<(), Error> {
                let $value = self;
                $write;
                Ok(())
            }
        }
    };
}

sources! {
    (()) |builder, _unit| builder.null();
    (bool) |builder, value| builder.bool(*value);
    (i8, i16, i32, i64, isize) |builder, value| builder.int(*value as _);
    (u8, u16, u32, u64, usize) |builder, value| builder.uint(*value as _);
    (i128, u128) |builder, value| match (i64::try_from(*value), u64::try_from(*value)) {
        (Ok(int), _) => builder.int(int),
        (_, Ok(uint)) => builder.uint(uint),
        _ => builder.decimal(itoa::Buffer::new().format(*value))?,
    };
    (f32, f64) |builder, value| builder.float(*value as _);
    (char) |builder, value| builder.str(value.encode_utf8(&mut [0; 4]));
    (str, String, Cow<'_, str>, zonal::String) |builder, value| builder.str(value);
    (Bytes<'_>) |builder, value| builder.bytes(value.0);
    (Decimal<'_>) |builder, value| builder.decimal(value.0)?;
    [T: Number] (Packed<'_, T>) |builder, value| builder.numbers(value.0);
    (Value, Writ) |builder, value| builder.value_among(value, &mut Copies::default())?;
    [T: ToWrit + ?Sized] (&T, Box<T>) |builder, value| T::write_to(value, builder)?;
    [T: ToWrit] (Option<T>) |builder, value| match value {
        Some(value) => value.write_to(builder)?,
        None => builder.null(),
    };
    [T: ToWrit] ([T], Vec<T>) |builder, elements| {
        builder.begin_array();
        elements.iter().try_for_each(|element| element.write_to(builder))?;
        builder.end_array()
    };
    [T: ToWrit, const N: usize] ([T; N]) |builder, elements| elements.as_slice().write_to(builder)?;
    [K: AsRef<str>, V: ToWrit] (BTreeMap<K, V>) |builder, map| write_map(builder, map)?;
    [K: AsRef<str>, V: ToWrit, S] (HashMap<K, V, S>) |builder, map| {
        // Sorted, so that the same map gives the same document in every run.
        write_map(builder, map.iter().map(|(key, value)| (key.as_ref(), value)).collect::<BTreeMap<_, _>>())?
    };
}

pub(crate) fn write_map(
    builder: &mut Builder<'_, '_>,
    entries: impl IntoIterator<Item = (impl AsRef<str>, impl ToWrit)>,
) -> Result<(), Error> {
    builder.begin_map();
    for (key, value) in entries {
        builder.key(key.as_ref());
        value.write_to(builder)?;
    }
    builder.end_map();
    Ok(())
}

/// Fills a slot, for a source that only an absent value makes fail otherwise than by allocating.
pub(crate) fn place<'s>(source: &(impl ToWrit + ?Sized), slot: Slot<'s, '_, Writ>) -> Placed<'s> {
    Builder::fill(slot, |builder| source.write_to(builder)).map_err(|error| match error.kind() {
        ErrorKind::Zone(zonal::ErrorKind::Place(failure)) => failure,
        _ => panic!("{error}"),
    })
}

macro_rules! places {
    ($($ty:ty),*) => {$(
        impl<'z> Place<'z, Writ> for $ty {
            fn place<'s>(self, slot: Slot<'s, 'z, Writ>) -> Placed<'s> {
                place(&self, slot)
            }
        }
    )*};
}
places!((), bool, i8, i16, i32, i64, u8, u16, u32, u64, f32, f64, String);

copy_from!(place, converts: false, Writ, Value);
copy_from!(place, converts: true, str, String);

/// Null.
impl<'z> Place<'z, Writ> for Empty {
    fn place<'s>(self, slot: Slot<'s, 'z, Writ>) -> Placed<'s> {
        slot.put(())
    }
}
