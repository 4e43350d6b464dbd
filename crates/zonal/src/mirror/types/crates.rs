//! The types of other crates, each behind the feature of that crate's name. indexmap's are with the other maps.

#[cfg(feature = "bytes")]
super::leaves! {
    [] bytes::Bytes => Word<crate::Vec<u8>>,
        |bytes| super::always(&**bytes), |bytes| super::always(Self::copy_from_slice(bytes));
    [] bytes::BytesMut => Word<crate::Vec<u8>>,
        |bytes| super::always(&**bytes), |bytes| super::always(bytes.as_slice().into());
}

#[cfg(feature = "jiff")]
mod of_jiff {
    use alloc::format;

    use jiff::civil::{Date, DateTime, Time};
    use jiff::{SignedDuration, Span, Timestamp, ZonedDateTime};

    use super::super::{always, leaves};

    leaves!([] Timestamp => Inline<crate::Timestamp>,
        |time| crate::Timestamp::from_nanos(time.as_nanosecond()).ok_or("its seconds do not fit in an `i64`"),
        |stored| Timestamp::from_nanosecond(stored.as_nanos()););

    macro_rules! as_text {
        ($($ty:ty: $form:literal),*) => {
            leaves!($([] $ty => Word<crate::String>, |value| always(format!($form, value)), |text| text.parse::<$ty>();)*);
        };
    }

    // ISO 8601 would fold a span's milliseconds into its seconds, and jiff's friendly form keeps each unit.
    as_text!(ZonedDateTime: "{}", Date: "{}", Time: "{}", DateTime: "{}", Span: "{:#}", SignedDuration: "{:#}");
}

#[cfg(feature = "smallvec")]
mod of_smallvec {
    use alloc::vec::Vec;

    use smallvec::{Array, SmallVec};

    use crate::mirror::via::{Itself, pass_on};
    use crate::{Mirror, Restore};

    pass_on!([A: Array<Item: Mirror>] SmallVec<A> => Itself: [A::Item], |elements| elements,
    restore[A::Item: Restore<'a>] as Vec<A::Item>, |elements| {
        let mut small = SmallVec::from_vec(elements);
        small.shrink_to_fit();
        small
    });
}

#[cfg(feature = "url")]
super::leaves!([] url::Url => Word<crate::String>, |url| super::always(url.as_str()), |text| Self::parse(text););

#[cfg(feature = "uuid")]
super::leaves!([] uuid::Uuid => Inline<uuid::Uuid>, |&id| super::always(id), |&id| super::always(id););
