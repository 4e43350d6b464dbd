//! Numbers, and what wraps them.

use core::cmp::Reverse;
use core::num::{Saturating, Wrapping};

use super::{always, leaves};
use crate::mirror::raw::Plain;
use crate::mirror::via::{Itself, pass_on};
use crate::{Mirror, Restore};

macro_rules! scalars {
    ($option:ident: $($ty:ty),*) => {
        leaves! {$(
            [] $ty => $option<$ty> { const PLAIN: Option<Plain<$ty, $ty>> = Plain::<$ty, $ty>::SCALAR; },
                |&value| always(value), |&stored| always(stored);
        )*}
    };
}

scalars!(Inline: (), bool, char);
scalars!(Number: u8, u16, u32, u64, i8, i16, i32, i64, f32, f64);

pub(super) const TOO_WIDE: &str = "it does not fit in this platform's `usize` or `isize`";

leaves! {
    [] usize => Number<u64> { const PLAIN: Option<Plain<usize, u64>> = Plain::<usize, u64>::SCALAR; },
        |&value| u64::try_from(value), |&stored| usize::try_from(stored).or(Err(TOO_WIDE));
    [] isize => Number<i64> { const PLAIN: Option<Plain<isize, i64>> = Plain::<isize, i64>::SCALAR; },
        |&value| i64::try_from(value), |&stored| isize::try_from(stored).or(Err(TOO_WIDE));
}

pass_on!([T: Mirror] Wrapping<T> => Itself: T, |value| &value.0, restore[T: Restore<'a>] as T, |value| Wrapping(value));
pass_on!([T: Mirror] Saturating<T> => Itself: T, |value| &value.0, restore[T: Restore<'a>] as T, |value| Saturating(value));
pass_on!([T: Mirror] Reverse<T> => Itself: T, |value| &value.0, restore[T: Restore<'a>] as T, |value| Reverse(value));
