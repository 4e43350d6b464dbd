//! Reading a value: its content if it is of the kind that the caller expects, and its parts by key or index.

use std::ops::Index;

use crate::number::Number;
use crate::raw::{Array, Kind, Map, Value};

mod sealed {
    pub trait Sealed {}
    impl Sealed for usize {}
    impl Sealed for str {}
    impl Sealed for String {}
    impl<T: Sealed + ?Sized> Sealed for &T {}
}

/// What a value is indexed by: a map's key, or an array's index.
///
/// ```
/// use zonal_writ::writ;
///
/// let doc = writ!({ sizes: [4, 8] });
/// assert_eq!(doc["sizes"][1], 8);
/// ```
pub trait Step: sealed::Sealed {
    #[doc(hidden)]
    fn part_of<'a>(&self, value: &'a Value) -> Option<&'a Value>;
}

impl Step for usize {
    #[inline(always)]
    fn part_of<'a>(&self, value: &'a Value) -> Option<&'a Value> {
        #[inline(never)]
        fn in_any_array(array: &Value, index: usize) -> Option<&Value> {
            array.as_array()?.get(index)
        }
        match value.as_run() {
            Some(run) => run.get(*self),
            None => in_any_array(value, *self),
        }
    }
}

impl Step for str {
    #[inline]
    fn part_of<'a>(&self, value: &'a Value) -> Option<&'a Value> {
        #[inline(never)]
        fn in_any_map<'a>(map: &'a Value, key: &str) -> Option<&'a Value> {
            map.as_map()?.get(key)
        }
        // Testing for the two usual forms first is faster than asking for the kind.
        if let Some(record) = value.as_record() {
            record.get(self)
        } else if let Some(indexed) = value.as_indexed_map() {
            indexed.get(self)
        } else {
            in_any_map(value, self)
        }
    }
}

impl Step for String {
    #[inline(always)]
    fn part_of<'a>(&self, value: &'a Value) -> Option<&'a Value> {
        self.as_str().part_of(value)
    }
}

impl<T: Step + ?Sized> Step for &T {
    #[inline(always)]
    fn part_of<'a>(&self, value: &'a Value) -> Option<&'a Value> {
        T::part_of(self, value)
    }
}

impl<S: Step> Index<S> for Value {
    type Output = Value;

    #[inline(always)]
    fn index(&self, step: S) -> &Value {
        // A branch, unlike a select, lets the next step start before this one is known to succeed.
        step.part_of(self).unwrap_or_else(|| {
            std::hint::cold_path();
            Value::absent()
        })
    }
}

impl Value {
    /// The value of a key, or the element at an index.
    ///
    /// ```
    /// use zonal_writ::writ;
    ///
    /// let doc = writ!({ sizes: [4, 8] });
    /// assert!(doc.get("sizes").and_then(|sizes| sizes.get(2)).is_none());
    /// ```
    #[inline]
    pub fn get(&self, step: impl Step) -> Option<&Value> {
        step.part_of(self)
    }

    /// Whether there is no value here. That is not the same as null.
    ///
    /// ```
    /// use zonal_writ::writ;
    ///
    /// let doc = writ!({ owner: null });
    /// assert!(!doc["owner"].is_absent() && doc["colour"]["red"].is_absent());
    /// ```
    #[inline]
    pub fn is_absent(&self) -> bool {
        matches!(self.kind(), Kind::Absent)
    }

    /// Whether it is null.
    #[inline]
    pub fn is_null(&self) -> bool {
        matches!(self.kind(), Kind::Null)
    }

    /// The boolean, if it is one.
    #[inline]
    pub fn as_bool(&self) -> Option<bool> {
        if let Kind::Bool(value) = self.kind() { Some(value) } else { None }
    }

    /// The integer, if it is one that fits.
    #[inline]
    pub fn as_i64(&self) -> Option<i64> {
        if let Kind::Int(int) = self.kind() { Some(int) } else { None }
    }

    /// The integer, if it is one that fits.
    #[inline]
    pub fn as_u64(&self) -> Option<u64> {
        match self.kind() {
            Kind::Int(int) => int.try_into().ok(),
            Kind::Uint(uint) => Some(uint),
            _ => None,
        }
    }

    /// The nearest `f64` to any number, unless it is a decimal too large for one.
    ///
    /// ```
    /// use zonal_writ::writ;
    ///
    /// assert_eq!((writ!(2).as_f64(), writ!("2").as_f64()), (Some(2.0), None));
    /// ```
    #[inline]
    pub fn as_f64(&self) -> Option<f64> {
        match self.kind() {
            Kind::Float(float) => Some(float),
            Kind::Int(int) => Some(int as f64),
            Kind::Uint(uint) => Some(uint as f64),
            Kind::Decimal(digits) => digits.parse().ok().filter(|float: &f64| float.is_finite()),
            _ => None,
        }
    }

    /// The text, if it is a string.
    #[inline]
    pub fn as_str(&self) -> Option<&str> {
        if let Kind::Str(text) = self.kind() { Some(text) } else { None }
    }

    /// The array, if it is one.
    ///
    /// ```
    /// use zonal_writ::writ;
    ///
    /// let doc = writ!([1, "two", 3]);
    /// assert_eq!(doc.as_array().unwrap().iter().filter_map(|value| value.as_i64()).sum::<i64>(), 4);
    /// ```
    #[inline(always)]
    pub fn as_array(&self) -> Option<Array<'_>> {
        if let Kind::Array(array) = self.kind() { Some(array) } else { None }
    }

    /// The map, if it is one.
    ///
    /// ```
    /// use zonal_writ::writ;
    ///
    /// let doc = writ!({ z: 1, a: 2 });
    /// assert!(doc.as_map().unwrap().keys().eq(["z", "a"]));
    /// ```
    #[inline(always)]
    pub fn as_map(&self) -> Option<Map<'_>> {
        if let Kind::Map(map) = self.kind() { Some(map) } else { None }
    }

    /// The digits, if it is a decimal.
    ///
    /// ```
    /// use zonal_writ::Document;
    ///
    /// let doc = Document::from_json("[123456789012345678901234567890, 1.5]")?;
    /// assert_eq!((doc[0].as_decimal(), doc[1].as_decimal()), (Some("123456789012345678901234567890"), None));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[inline]
    pub fn as_decimal(&self) -> Option<&str> {
        if let Kind::Decimal(digits) = self.kind() { Some(digits) } else { None }
    }

    /// The bytes, if it is bytes.
    #[inline]
    pub fn as_bytes(&self) -> Option<&[u8]> {
        if let Kind::Bytes(bytes) = self.kind() { Some(bytes) } else { None }
    }

    /// The numbers, if it is an array that is packed as `T`. See [`Array::element`].
    ///
    /// ```
    /// use zonal_writ::{Packed, writ};
    ///
    /// assert_eq!(writ!(Packed(&[0.5_f64, 2.0])).as_slice::<f64>(), Some(&[0.5, 2.0][..]));
    /// ```
    #[inline]
    pub fn as_slice<T: Number>(&self) -> Option<&[T]> {
        self.as_array()?.as_slice()
    }
}
