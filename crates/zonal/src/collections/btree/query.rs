//! What an ordered map is searched by.

use alloc::borrow::Cow;
use alloc::string::String as StdString;
use alloc::vec::Vec as StdVec;
use core::cmp::Ordering;

use crate::{Discipline, Place, Placed, Slot, String, Vec, Zoned};

/// A value by which a key of type `K` can be found in order: the key's own type or a reference to it, `str` for
/// a [`String`], or a slice for a [`Vec`].
///
/// It must agree with the keys' `Ord`. If it does not, a map may miss them, but stays safe.
#[diagnostic::on_unimplemented(message = "an ordered `{K}` key cannot be looked up by `{Self}`")]
pub trait OrdQuery<K> {
    /// How the value sought compares with `key`.
    fn order(&self, key: &K) -> Ordering;
}

/// `OrdQuery` for each pair of types, given how they compare.
macro_rules! queries {
    ($([$($generics:tt)*] $ty:ty => $key:ty, |$query:ident, $found:ident| $order:expr;)*) => {$(
        impl<$($generics)*> OrdQuery<$key> for $ty {
            #[inline(always)]
            fn order(&self, $found: &$key) -> Ordering {
                let $query = self;
                $order
            }
        }
    )*};
}

// One impl for every reference would overlap the one for every key, so each type gets its own.
macro_rules! also_by_reference {
    ($($generics:tt $ty:ty => $key:ty, |$query:ident, $found:ident| $order:expr;)*) => {
        queries! {$(
            $generics $ty => $key, |$query, $found| $order;
            $generics &$ty => $key, |$query, $found| $order;
        )*}
    };
}

also_by_reference! {
    [K: Ord] K => K, |query, key| K::cmp(query, key);
    [D: Discipline] str => String<D>, |text, key| text_order(text, key);
    [D: Discipline] StdString => String<D>, |text, key| text_order(text, key);
    [D: Discipline] Cow<'_, str> => String<D>, |text, key| text_order(text, key);
    [Q: OrdQuery<K>, K: Zoned<D>, D: Discipline] [Q] => Vec<K, D>, |queries, keys| in_turn(queries, keys);
    [Q: OrdQuery<K>, K: Zoned<D>, D: Discipline] StdVec<Q> => Vec<K, D>, |queries, keys| in_turn(queries, keys);
    [Q: OrdQuery<K>, K: Zoned<D>, D: Discipline, const N: usize] [Q; N] => Vec<K, D>,
        |queries, keys| in_turn(queries.as_slice(), keys);
}

/// Most keys differ early, where a call to `memcmp` would cost more than the comparison.
#[inline(always)]
fn text_order(a: &str, b: &str) -> Ordering {
    let head = |text: &[u8]| match text.first_chunk::<8>() {
        Some(head) => u64::from_be_bytes(*head),
        None => crate::raw::little_endian(text).swap_bytes(),
    };
    head(a.as_bytes()).cmp(&head(b.as_bytes())).then_with(|| a.cmp(b))
}

#[inline]
fn in_turn<Q: OrdQuery<K>, K>(queries: &[Q], keys: &[K]) -> Ordering {
    let difference =
        queries.iter().zip(keys).map(|(query, key)| query.order(key)).find(|order| order.is_ne());
    difference.unwrap_or(queries.len().cmp(&keys.len()))
}

/// A reference that is a query whenever its target is one, and the place of a copy.
pub(crate) struct Borrowed<'a, Q>(pub(crate) &'a Q);

queries! {
    [Q: OrdQuery<K>, K] Borrowed<'_, Q> => K, |query, key| query.0.order(key);
    [D: Discipline] &&str => String<D>, |text, key| text_order(text, key);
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
