//! Zoned forms of std's small types that have no fixed layout, or too wide an alignment. Each is `Copy`, is placed from
//! and compared with std's type, and gives that back from `get`.

pub mod net;
mod numbers;
mod time;

pub use numbers::{I128, U128};
pub use time::{Duration, Timestamp};

/// What follows from `get` and `From`, for a zoned type and the type of std that it stands for.
macro_rules! stands_for {
    ($($zoned:ty => $std:ty $(: $display:ident)?;)*) => {$(
        impl From<$zoned> for $std {
            #[inline]
            fn from(zoned: $zoned) -> $std {
                zoned.get()
            }
        }

        impl PartialEq<$std> for $zoned {
            #[inline]
            fn eq(&self, other: &$std) -> bool {
                self.get() == *other
            }
        }

        impl PartialOrd<$std> for $zoned {
            #[inline]
            fn partial_cmp(&self, other: &$std) -> Option<core::cmp::Ordering> {
                self.get().partial_cmp(other)
            }
        }

        impl core::fmt::Debug for $zoned {
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                core::fmt::Debug::fmt(&self.get(), f)
            }
        }

        $(impl core::fmt::$display for $zoned {
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                core::fmt::$display::fmt(&self.get(), f)
            }
        })?

        impl<'z, D: $crate::Discipline> $crate::Place<'z, $zoned, D> for $std {
            #[inline]
            fn place<'s>(self, slot: $crate::Slot<'s, 'z, $zoned, D>) -> $crate::Placed<'s> {
                slot.write(self.into())
            }
        }

        $crate::raw::copy_by_placing!([] $std => $zoned, |value| *value;);
    )*};
}
use stands_for;
