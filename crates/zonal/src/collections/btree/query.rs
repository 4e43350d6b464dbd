//! What an ordered map is searched by.

use alloc::borrow::Cow;
use alloc::string::String as StdString;
use alloc::vec::Vec as StdVec;
use core::cmp::Ordering;

use crate::raw::little_endian;
use crate::{Discipline, Handle, Place, Placed, Ref, Region, Slot, String, Vec, Zoned};

/// A value by which a key of type `K` can be found in order: the key's own type or a reference to it, `str` for
/// a [`String`] or a `Ref<str>`, or a slice for a [`Vec`].
///
/// It must agree with the keys' `Ord`. Otherwise lookups may miss keys, but there is no undefined behaviour.
///
/// ```
/// use zonal::Zone;
///
/// let sizes = Zone::<zonal::BTreeMap<zonal::String, u32>>::new([("bash", 7), ("libc6", 12)]);
/// assert_eq!(sizes.get("bash"), Some(&7)); // a `str` is a query for a `zonal::String`
/// ```
#[diagnostic::on_unimplemented(
    message = "an ordered `{K}` key cannot be looked up by `{Self}`",
    note = "a string is found by `str`, a vector by a slice, a number by its own type, and a zoned key by `NewName(..)` with such a value for each field"
)]
pub trait OrdQuery<K> {
    /// How the value sought compares with `key`.
    fn order(&self, key: &K) -> Ordering;

    /// Whether [`order_among`](Self::order_among) works, so that a new map can sort its entries first.
    #[doc(hidden)]
    const SORTS: bool = false;

    /// How the keys that two queries stand for compare.
    #[doc(hidden)]
    fn order_among(&self, _other: &Self) -> Ordering {
        Ordering::Equal
    }
}

/// `OrdQuery` for each pair of types, given how a query compares with a key, and perhaps with another query.
macro_rules! queries {
    ($([$($generics:tt)*] $ty:ty => $key:ty, $order:expr $(, sorted by $among:expr)?;)*) => {$(
        impl<$($generics)*> OrdQuery<$key> for $ty {
            #[inline(always)]
            fn order(&self, key: &$key) -> Ordering {
                $order(self, key)
            }

            $(
                const SORTS: bool = true;

                #[inline(always)]
                fn order_among(&self, other: &Self) -> Ordering {
                    $among(self, other)
                }
            )?
        }
    )*};
}

// One impl for every reference would overlap the one for every key, so each type gets its own.
macro_rules! also_by_reference {
    ($($generics:tt $ty:ty => $key:ty, $order:expr $(, sorted by $among:expr)?;)*) => {
        queries! {$(
            $generics $ty => $key, $order $(, sorted by $among)?;
            $generics &$ty => $key, $order $(, sorted by $among)?;
        )*}
    };
}

queries! {
    [D: Discipline] &&str => String<D>, text_order, sorted by text_order;
    [D: Region] &&str => Ref<str, D>, text_order, sorted by text_order;
}

also_by_reference! {
    [K: Ord] K => K, K::cmp, sorted by K::cmp;
    [D: Discipline] str => String<D>, text_order, sorted by text_order;
    [D: Discipline] StdString => String<D>, text_order, sorted by text_order;
    [D: Discipline] Cow<'_, str> => String<D>, text_order, sorted by text_order;
    [D: Region] str => Ref<str, D>, text_order, sorted by text_order;
    [D: Region] StdString => Ref<str, D>, text_order, sorted by text_order;
    [D: Region] Cow<'_, str> => Ref<str, D>, text_order, sorted by text_order;
    [D: Region] Handle<'_, str, D> => Ref<str, D>, text_order, sorted by text_order;
    [Q: OrdQuery<K>, K: Zoned<D>, D: Discipline] [Q] => Vec<K, D>, in_turn;
    [Q: OrdQuery<K>, K: Zoned<D>, D: Discipline] StdVec<Q> => Vec<K, D>, in_turn;
    [Q: OrdQuery<K>, K: Zoned<D>, D: Discipline, const N: usize] [Q; N] => Vec<K, D>, in_turn;
}

/// Most keys differ in their first eight bytes, where a call to `memcmp` would cost more than the comparison.
#[inline(always)]
fn text_order(a: &str, b: &str) -> Ordering {
    let head = |text: &str| match text.as_bytes().first_chunk::<8>() {
        Some(head) => u64::from_be_bytes(*head),
        None => little_endian(text.as_bytes()).swap_bytes(),
    };
    let (left, right) = (head(a), head(b));
    if left == right { a.cmp(b) } else { left.cmp(&right) }
}

#[inline]
fn in_turn<Q: OrdQuery<K>, K>(queries: &(impl AsRef<[Q]> + ?Sized), keys: &[K]) -> Ordering {
    let queries = queries.as_ref();
    let difference =
        queries.iter().zip(keys).map(|(query, key)| query.order(key)).find(|order| order.is_ne());
    difference.unwrap_or(queries.len().cmp(&keys.len()))
}

/// A reference that is a query whenever its target is one, and the place of a copy.
pub(crate) struct Borrowed<'a, Q>(pub(crate) &'a Q);

impl<Q: OrdQuery<K>, K> OrdQuery<K> for Borrowed<'_, Q> {
    const SORTS: bool = Q::SORTS;

    #[inline(always)]
    fn order(&self, key: &K) -> Ordering {
        self.0.order(key)
    }

    #[inline(always)]
    fn order_among(&self, other: &Self) -> Ordering {
        self.0.order_among(other.0)
    }
}

impl<'a, 'z, K: Zoned<D>, Q, D: Discipline> Place<'z, K, D> for Borrowed<'a, Q>
where
    &'a Q: Place<'z, K, D>,
{
    #[inline]
    fn place<'s>(self, slot: Slot<'s, 'z, K, D>) -> Placed<'s> {
        slot.put(self.0)
    }
}
