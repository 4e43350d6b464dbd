//! What the derive's code asks of a field's type. It is spelled so that the compiler's errors stay few and true.

use core::cmp::Ordering;

use super::via::Via;
use crate::{Digest, Key, Mix, OrdQuery, Query};

/// Compiles if a `T` can go the way `W`.
pub fn has_way<W: Via<T>, T: ?Sized>() {}

/// Gives `T` itself, once the constant in `[(); N]` has compiled. The derive's `gate` module says why.
pub trait Then<T: ?Sized> {
    /// Always `T`.
    type Type: ?Sized;
}

impl<T: ?Sized, const N: usize> Then<T> for [(); N] {
    type Type = T;
}

/// A field of a mirror that is a key wherever its fields are.
///
/// The bound is written `for<'a> Field: KeyPart<'a, 0>`, which the compiler takes on trust inside the impl. It would try to
/// prove `Field: Ord` there, and overflow on a type that holds itself through an alias. `FIELD` tells apart the bounds of
/// two fields of one type.
pub trait KeyPart<'a, const FIELD: usize> {
    /// `Ord::cmp`.
    fn order(&self, other: &Self) -> Ordering;

    /// `Key::feed`.
    fn feed<'k, M: Mix>(&'k self, digest: &mut Digest<'k, M>);
}

#[diagnostic::do_not_recommend]
impl<T: Ord + Key, const FIELD: usize> KeyPart<'_, FIELD> for T {
    #[inline(always)]
    fn order(&self, other: &T) -> Ordering {
        self.cmp(other)
    }

    #[inline(always)]
    fn feed<'k, M: Mix>(&'k self, digest: &mut Digest<'k, M>) {
        Key::feed(self, digest);
    }
}

/// A field of a type that finds its mirror in a hash map, where `K` is the field's mirror. It is used as [`KeyPart`] is.
pub trait QueryPart<'a, K, const FIELD: usize> {
    /// `Query::matches`.
    fn matches(&self, key: &K) -> bool;

    /// `Key::feed`.
    fn feed<'k, M: Mix>(&'k self, digest: &mut Digest<'k, M>);
}

#[diagnostic::do_not_recommend]
impl<T: Query<K>, K, const FIELD: usize> QueryPart<'_, K, FIELD> for T {
    #[inline(always)]
    fn matches(&self, key: &K) -> bool {
        Query::matches(self, key)
    }

    #[inline(always)]
    fn feed<'k, M: Mix>(&'k self, digest: &mut Digest<'k, M>) {
        Key::feed(self, digest);
    }
}

/// The same for an ordered map.
pub trait OrdQueryPart<'a, K, const FIELD: usize> {
    /// `OrdQuery::order`.
    fn order(&self, key: &K) -> Ordering;
}

#[diagnostic::do_not_recommend]
impl<T: OrdQuery<K>, K, const FIELD: usize> OrdQueryPart<'_, K, FIELD> for T {
    #[inline(always)]
    fn order(&self, key: &K) -> Ordering {
        OrdQuery::order(self, key)
    }
}
