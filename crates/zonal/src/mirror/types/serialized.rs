//! With the `serde` feature, the mirrors of tuples, ranges and results are serialized as std's types are.

use ::serde::{Serialize, Serializer};

use super::records::{self, Bound, Range, RangeFrom, RangeInclusive, RangeTo};

macro_rules! as_std {
    ($($ty:ty where $($parameter:ident),*: |$value:ident| $std:expr;)*) => {$(
        impl<$($parameter: ::serde::Serialize),*> Serialize for $ty {
            fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
                let $value = self;
                $std.serialize(to)
            }
        }
    )*};
}

as_std! {
    Range<T> where T: |range| &range.start..&range.end;
    RangeInclusive<T> where T: |range| &range.start..=&range.last;
    RangeFrom<T> where T: |range| &range.start..;
    RangeTo<T> where T: |range| ..&range.end;
    Bound<T> where T: |bound| bound.as_ref();
    records::Result<T, E> where T, E: |result| result.as_ref();
}
