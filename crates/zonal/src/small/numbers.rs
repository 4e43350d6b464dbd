//! 128-bit integers. Rust aligns its own to 16 bytes, and a zone aligns to 8.

use core::cmp::Ordering;

use super::stands_for;
use crate::zoned;

macro_rules! wide {
    ($($name:ident $schema_name:literal: $std:ident, $high:ident;)*) => {$(
        #[doc = concat!("A `", stringify!($std), "` in a zone.\n\n```")]
        #[doc = concat!("let mut zone = zonal::Zone::<zonal::", stringify!($name), ">::new(1_", stringify!($std), " << 100);")]
        /// let next = zone.get() + 1;
        /// zone.edit(|z| z.set(next));
        /// assert_eq!(zone.get(), (1 << 100) + 1);
        /// ```
        #[zoned(name = $schema_name)]
        #[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
        pub struct $name {
            low: u64,
            high: $high,
        }

        impl $name {
            /// The number.
            #[inline]
            pub const fn get(&self) -> $std {
                (self.high as $std) << 64 | self.low as $std
            }
        }

        impl From<$std> for $name {
            #[inline]
            fn from(number: $std) -> $name {
                $name { low: number as u64, high: (number >> 64) as $high }
            }
        }

        impl Ord for $name {
            #[inline]
            fn cmp(&self, other: &$name) -> Ordering {
                self.get().cmp(&other.get())
            }
        }

        impl PartialOrd for $name {
            #[inline]
            fn partial_cmp(&self, other: &$name) -> Option<Ordering> {
                Some(self.cmp(other))
            }
        }

        stands_for!($name => $std: Display;);
    )*};
}

wide! {
    U128 "zonal::U128": u128, u64;
    I128 "zonal::I128": i128, i64;
}
