//! Std's ranges and `Result`, which have no fixed layout, and so are mirrored by types with the same parts.

use core::fmt::{self, Debug};
use core::ops::{self, RangeBounds};

use crate::mirror::restorer::{Restorer, ToRestore};
use crate::mirror::via::Itself;
use crate::mirror::walk::Restored;
use crate::mirror::writer::{ToWrite, Writer};
use crate::{Mirror, Placed, Restore, Slot, zoned};

macro_rules! ranges {
    ($($name:ident $new:ident, $example:literal, $text:literal, |$range:ident| { $($end:ident: $read:expr),* } => $make:expr,
        $start_bound:expr, $end_bound:expr $(, unless $is_spent:expr)?;)*) => {$(
        #[doc = concat!("The mirror of std's `", stringify!($name), "`.\n\n```\nuse std::ops::RangeBounds;\n")]
        #[doc = concat!("let zone = zonal::to_zone(&(", $example, "))?;\nassert!(zone.contains(&3));")]
        #[doc = concat!("assert_eq!(zone.get(), ", $example, ");\n# Ok::<(), zonal::Error>(())\n```")]
        #[zoned]
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        pub struct $name<T> {$(
            #[doc = concat!("The range's `", stringify!($end), "`.")]
            pub $end: T,
        )*}

        impl<T: Copy> $name<T> {
            /// A copy, as std's range.
            #[inline]
            pub fn get(&self) -> ops::$name<T> {
                let $name { $($end),* } = *self;
                $make
            }
        }

        impl<T> RangeBounds<T> for $name<T> {
            #[inline]
            fn start_bound(&self) -> ops::Bound<&T> {
                let $range = self;
                $start_bound
            }

            #[inline]
            fn end_bound(&self) -> ops::Bound<&T> {
                let $range = self;
                $end_bound
            }
        }

        impl<T: Debug> Debug for $name<T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, $text, $(self.$end),*)
            }
        }

        impl<T: Mirror> Mirror for ops::$name<T> {
            type Zoned = $name<T::Zoned>;
            type Optional = crate::Option<Self::Zoned>;
            const RECURSES: bool = T::RECURSES;

            #[inline]
            fn write<'s, 'z>(&self, slot: Slot<'s, 'z, Self::Zoned>, writer: &Writer<'z>) -> Placed<'s> {
                let $range = self;
                $(if $is_spent {
                    return Err(writer.refuse("it has been iterated to its end, and would come back with one element"));
                })?
                slot.put($new { $($end: writer.field::<Itself, T>(stringify!($end), $read)),* })
            }

            fn list_to_write<'a>(&'a self, blocks: &mut ToWrite<'a>) {
                let $range = self;
                $(T::list_to_write($read, blocks);)*
            }
        }

        impl<'a, T: Restore<'a>> Restore<'a> for ops::$name<T> {
            #[inline]
            fn restore(zoned: &'a Self::Zoned, restorer: &Restorer<'a>) -> Restored<Self> {
                $(let $end = restorer.field::<Itself, T>(stringify!($end), &zoned.$end)?;)*
                Ok($make)
            }

            fn list_to_restore(zoned: &'a Self::Zoned, blocks: &mut ToRestore<'a>) {
                $(T::list_to_restore(&zoned.$end, blocks);)*
            }
        }
    )*};
}

// An inclusive end has a name of its own, so that migration, which goes by names, cannot take it for an exclusive one.
ranges! {
    Range NewRange, "2..5", "{:?}..{:?}", |_range| { start: &_range.start, end: &_range.end } => start..end,
        ops::Bound::Included(&_range.start), ops::Bound::Excluded(&_range.end);
    RangeInclusive NewRangeInclusive, "2..=5", "{:?}..={:?}", |_range| { start: _range.start(), last: _range.end() } => start..=last,
        ops::Bound::Included(&_range.start), ops::Bound::Included(&_range.last),
        unless matches!(_range.end_bound(), ops::Bound::Excluded(_));
    RangeFrom NewRangeFrom, "2..", "{:?}..", |_range| { start: &_range.start } => start..,
        ops::Bound::Included(&_range.start), ops::Bound::Unbounded;
    RangeTo NewRangeTo, "..5", "..{:?}", |_range| { end: &_range.end } => ..end,
        ops::Bound::Unbounded, ops::Bound::Excluded(&_range.end);
    RangeToInclusive NewRangeToInclusive, "..=5", "..={:?}", |_range| { last: &_range.end } => ..=last,
        ops::Bound::Unbounded, ops::Bound::Included(&_range.last);
}

super::leaves!([] ops::RangeFull => Inline<()>, |_| super::always(()), |()| super::always(..););

/// The mirror of std's `Result`.
///
/// ```
/// let zone = zonal::to_zone(&"x".parse::<u8>().map_err(|error| error.to_string()))?;
/// assert!(zone.as_ref().is_err_and(|error| error.contains("invalid digit")));
/// # Ok::<(), zonal::Error>(())
/// ```
#[zoned]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Result<T, E> {
    /// A success.
    Ok(T),
    /// A failure.
    Err(E),
}

impl<T, E> Result<T, E> {
    /// The content as std's result, with all its methods.
    #[inline]
    pub const fn as_ref(&self) -> core::result::Result<&T, &E> {
        match self {
            Result::Ok(value) => Ok(value),
            Result::Err(error) => Err(error),
        }
    }
}

/// The mirror of std's `Bound`.
///
/// ```
/// use std::ops::Bound;
///
/// assert_eq!(zonal::to_zone(&Bound::Included(7))?.as_ref(), Bound::Included(&7));
/// # Ok::<(), zonal::Error>(())
/// ```
#[zoned]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Bound<T> {
    /// An end that belongs to the range.
    Included(T),
    /// An end that does not.
    Excluded(T),
    /// No end.
    Unbounded,
}

impl<T> Bound<T> {
    /// The content as std's bound.
    #[inline]
    pub const fn as_ref(&self) -> ops::Bound<&T> {
        match self {
            Bound::Included(end) => ops::Bound::Included(end),
            Bound::Excluded(end) => ops::Bound::Excluded(end),
            Bound::Unbounded => ops::Bound::Unbounded,
        }
    }
}

macro_rules! enums {
    ($($std:ty => $name:ident<$($parameter:ident),*> $new:ident { $($variant:ident($content:ident)),* $(; $unit:ident)? })*) => {$(
        impl<$($parameter: Mirror),*> Mirror for $std {
            type Zoned = $name<$($parameter::Zoned),*>;
            type Optional = crate::Option<Self::Zoned>;
            const RECURSES: bool = $($parameter::RECURSES)||*;

            #[inline]
            fn write<'s, 'z>(&self, slot: Slot<'s, 'z, Self::Zoned>, writer: &Writer<'z>) -> Placed<'s> {
                match self {
                    $(Self::$variant(value) => {
                        slot.put($new::$variant(writer.field::<Itself, $content>(stringify!($variant), value)))
                    })*
                    $(Self::$unit => slot.put($new::$unit),)?
                }
            }

            fn list_to_write<'a>(&'a self, blocks: &mut ToWrite<'a>) {
                $(if let Self::$variant(value) = self {
                    value.list_to_write(blocks);
                })*
            }
        }

        impl<'a, $($parameter: Restore<'a>),*> Restore<'a> for $std {
            #[inline]
            fn restore(zoned: &'a Self::Zoned, restorer: &Restorer<'a>) -> Restored<Self> {
                match zoned {
                    $($name::$variant(value) => {
                        restorer.field::<Itself, $content>(stringify!($variant), value).map(Self::$variant)
                    })*
                    $($name::$unit => Ok(Self::$unit),)?
                }
            }

            fn list_to_restore(zoned: &'a Self::Zoned, blocks: &mut ToRestore<'a>) {
                $(if let $name::$variant(value) = zoned {
                    $content::list_to_restore(value, blocks);
                })*
            }
        }
    )*};
}

enums! {
    core::result::Result<T, E> => Result<T, E> NewResult { Ok(T), Err(E) }
    ops::Bound<T> => Bound<T> NewBound { Included(T), Excluded(T); Unbounded }
}
