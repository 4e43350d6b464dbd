//! Keys, and their hash.
//!
//! A map's index is stored in images, so what a stored key feeds, and how it is mixed, can never change. A query must
//! feed just what the keys that it matches do, whatever its own type.

use alloc::borrow::Cow;
use alloc::vec::Vec as StdVec;
use core::hash::Hasher;
use core::marker::PhantomData;
use core::num::NonZero;

use rapidhash::v3::{DEFAULT_RAPID_SECRETS, RapidSecrets, rapidhash_v3_nano_inline};
use siphasher::sip::SipHasher13;

use crate::raw::{little_endian, same_bytes};
use crate::{Box, Discipline, String, Vec, Zoned};

/// How many boxes and slices deep a digest recurses before it defers a part. The hash of a deeper key depends on it.
const MOST_NESTED: u32 = 32;

/// A type that can be the key of a hash map or set. Its hash is the same on every platform, since it is stored in
/// files. `#[zoned]` implements this trait for a type that derives `Hash`.
///
/// Equal keys must [feed](Self::feed) the same data to the hasher. Otherwise lookups may miss them, but there is no
/// undefined behaviour.
///
/// ```
/// use zonal::{Zone, zoned};
///
/// #[zoned]
/// #[derive(PartialEq, Eq, Hash)]
/// struct Version(zonal::String, u32);
///
/// let sizes = Zone::<zonal::HashMap<Version, u64>>::new([(NewVersion("libc6", 2), 12_000)]);
/// assert_eq!(sizes.get(&NewVersion("libc6", 2)), Some(&12_000));
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no portable hash, so it cannot be or be part of a key",
    note = "write `#[derive(PartialEq, Eq, Hash)]` below `#[zoned]`; a key holds no float, and no `Ref` but `Ref<str>`, so use an id or the float's bits"
)]
pub trait Key {
    /// Writes the key's data to the hasher, as std's `Hash::hash` does.
    fn feed<'a, M: Mix>(&'a self, digest: &mut Digest<'a, M>);

    /// For `u8` and references to it, the byte. A slice of those is fed as bytes, and any other slice key by key.
    #[doc(hidden)]
    const AS_BYTE: Option<fn(&Self) -> u8> = None;

    /// Feeds consecutive keys.
    #[doc(hidden)]
    #[inline]
    fn feed_all<'a, M: Mix>(keys: &'a [Self], digest: &mut Digest<'a, M>)
    where
        Self: Sized,
    {
        if let Some(as_byte) = Self::AS_BYTE {
            return digest.bytes(&keys.iter().map(as_byte).collect::<StdVec<u8>>());
        }
        digest.number(keys.len() as u64);
        keys.iter().for_each(|key| key.feed(digest));
    }
}

/// A value by which a key of type `K` can be looked up: `str` for a [`String`], a slice for a [`Vec`], the same
/// type under another discipline, or `NewK { .. }` with a `Query` for each field.
///
/// It must [feed](Key::feed) the hasher the same data as the key that it matches.
///
/// ```
/// use zonal::{Digest, Key, Mix, Query, Zone};
///
/// // A program's own id type finds a plain number.
/// struct Id(u32);
///
/// impl Key for Id {
///     fn feed<'a, M: Mix>(&'a self, digest: &mut Digest<'a, M>) {
///         self.0.feed(digest);
///     }
/// }
///
/// impl Query<u32> for Id {
///     fn matches(&self, key: &u32) -> bool {
///         self.0 == *key
///     }
/// }
///
/// let names = Zone::<zonal::HashMap<u32, zonal::String>>::new([(7, "seven")]);
/// assert_eq!(names[&Id(7)], "seven");
/// ```
#[diagnostic::on_unimplemented(
    message = "a `{K}` key cannot be looked up by `{Self}`",
    note = "a string is found by `str`, a vector by a slice, a number by its own type, and a zoned key by `NewName(..)` with such a value for each field"
)]
pub trait Query<K: ?Sized>: Key {
    /// Whether `key` is the one sought.
    fn matches(&self, key: &K) -> bool;
}

/// A hash function behind a [`Digest`].
///
/// [`Query`] has an example.
pub trait Mix {
    /// Mixes in a number.
    fn number(&mut self, number: u64);

    /// Mixes in some bytes and their length.
    fn bytes(&mut self, bytes: &[u8]);
}

/// The hash of a map that has met no collisions.
struct Fast(u64);

impl Mix for Fast {
    #[inline(always)]
    fn number(&mut self, number: u64) {
        self.0 = fold(self.0 ^ number, 0x9e37_79b9_7f4a_7c15);
    }

    #[inline(always)]
    fn bytes(&mut self, bytes: &[u8]) {
        self.0 = self.0.rotate_left(23) ^ rapid(bytes);
    }
}

#[inline(always)]
fn fold(a: u64, b: u64) -> u64 {
    let product = u128::from(a) * u128::from(b);
    product as u64 ^ (product >> 64) as u64
}

/// rapidhash V3 nano without its last mix. The library's is a call, which makes counting words a quarter slower.
#[inline(always)]
fn rapid(bytes: &[u8]) -> u64 {
    let (len, RapidSecrets { seed, secrets }) = (bytes.len(), &DEFAULT_RAPID_SECRETS);
    let (first, last, counted) = match len {
        0 => (0, 0, 0),
        1..4 => (u64::from(bytes[0]) << 45 | u64::from(bytes[len - 1]), bytes[len / 2].into(), 0),
        4..8 => (little_endian(&bytes[..4]), little_endian(&bytes[len - 4..]), len),
        8..=16 => (little_endian(&bytes[..8]), little_endian(&bytes[len - 8..]), len),
        _ => return rapidhash_v3_nano_inline::<false, false>(bytes, &DEFAULT_RAPID_SECRETS),
    };
    fold(first ^ secrets[1], last ^ seed ^ counted as u64)
}

/// Any of std's hashers, given only little-endian bytes.
struct Streamed<H>(H);

impl<H: Hasher> Mix for Streamed<H> {
    #[inline]
    fn number(&mut self, number: u64) {
        self.0.write(&number.to_le_bytes());
    }

    #[inline]
    fn bytes(&mut self, bytes: &[u8]) {
        self.number(bytes.len() as u64);
        self.0.write(bytes);
    }
}

type Part<'a, M> = alloc::boxed::Box<dyn FnOnce(&mut Digest<'a, M>) + 'a>;

/// The hasher to which a [`Key`] writes its data.
///
/// [`Query`] has an example.
pub struct Digest<'a, M> {
    mix: M,
    depth: u32,
    /// Parts past the recursion limit, which are fed last.
    deferred: Option<StdVec<Part<'a, M>>>,
}

impl<'a, M: Mix> Digest<'a, M> {
    #[inline(always)]
    fn of<K: Key + ?Sized>(key: &'a K, mix: M) -> M {
        let mut digest = Digest { mix, depth: 0, deferred: None };
        key.feed(&mut digest);
        match digest {
            Digest { mix, deferred: None, .. } => mix,
            Digest { mix, depth, deferred: Some(parts) } => {
                Digest { mix, depth, deferred: Some(parts) }.finish()
            }
        }
    }

    /// Apart, and by value, so that hashing a key that cannot nest compiles to the hash alone.
    #[inline(never)]
    fn finish(mut self) -> M {
        while let Some(part) = self.deferred.as_mut().and_then(StdVec::pop) {
            part(&mut self);
        }
        self.mix
    }

    /// Adds a number to the hash.
    #[inline(always)]
    pub fn number(&mut self, number: u64) {
        self.mix.number(number);
    }

    /// Adds some bytes and their length to the hash.
    #[inline(always)]
    pub fn bytes(&mut self, bytes: &[u8]) {
        self.mix.bytes(bytes);
    }

    #[inline(always)]
    fn nested(&mut self, part: impl FnOnce(&mut Self) + 'a) {
        if self.depth == MOST_NESTED {
            return self.deferred.get_or_insert_default().push(alloc::boxed::Box::new(part));
        }
        self.depth += 1;
        part(self);
        self.depth -= 1;
    }
}

/// The hash of `key` in a map with this seed.
#[inline(always)]
pub(crate) fn hash<K: Key + ?Sized>(key: &K, seed: u64) -> u64 {
    if seed == 0 { Digest::of(key, Fast(0x243f_6a88_85a3_08d3)).0 } else { strong_hash(key, seed) }
}

/// SipHash-1-3, whose collisions depend on the seed.
#[inline(never)]
pub(crate) fn strong_hash<K: Key + ?Sized>(key: &K, seed: u64) -> u64 {
    Digest::of(key, Streamed(SipHasher13::new_with_keys(seed, 0))).0.finish()
}

macro_rules! number_keys {
    ($($ty:ty $({ $($more:tt)* })?),*) => {$(
        impl Key for $ty {
            #[inline(always)]
            fn feed<M: Mix>(&self, digest: &mut Digest<'_, M>) {
                digest.number(*self as u64);
            }

            $($($more)*)?
        }

        impl Query<$ty> for $ty {
            #[inline(always)]
            fn matches(&self, key: &$ty) -> bool {
                self == key
            }
        }
    )*};
}

number_keys!(bool, char, u16, u32, u64, i8, i16, i32, i64, u8 {
    const AS_BYTE: Option<fn(&u8) -> u8> = Some(|&byte| byte);

    #[inline]
    fn feed_all<M: Mix>(keys: &[u8], digest: &mut Digest<'_, M>) {
        digest.bytes(keys);
    }
});

impl<K: Key + ?Sized> Key for &K {
    const AS_BYTE: Option<fn(&Self) -> u8> = match K::AS_BYTE {
        None => None,
        Some(_) => Some(|key| K::AS_BYTE.expect("the target is a byte")(key)),
    };

    #[inline(always)]
    fn feed<'a, M: Mix>(&'a self, digest: &mut Digest<'a, M>) {
        K::feed(self, digest);
    }
}

/// `Key` for each type, given how it feeds itself.
macro_rules! keys {
    ($([$($generics:tt)*] $ty:ty, |$key:pat_param, $digest:pat_param| $feed:expr;)*) => {$(
        impl<$($generics)*> Key for $ty {
            #[inline(always)]
            fn feed<'a, M: Mix>(&'a self, $digest: &mut Digest<'a, M>) {
                let $key = self;
                $feed
            }
        }
    )*};
}

keys! {
    [] (), |_, _| ();
    [] str, |text, digest| digest.bytes(text.as_bytes());
    [] alloc::string::String, |text, digest| digest.bytes(text.as_bytes());
    [] Cow<'_, str>, |text, digest| digest.bytes(text.as_bytes());
    [D: Discipline] String<D>, |text, digest| digest.bytes(text.as_bytes());
    [K: Key] [K], |keys, digest| digest.nested(move |digest| K::feed_all(keys, digest));
    [K: Key, const N: usize] [K; N], |keys, digest| keys.as_slice().feed(digest);
    [K: Key] StdVec<K>, |keys, digest| keys.as_slice().feed(digest);
    [K: Key + Zoned<D>, D: Discipline] Vec<K, D>, |keys, digest| keys.as_slice().feed(digest);
    [K: Key + Zoned<D> + ?Sized, D: Discipline] Box<K, D>, |key, digest| digest.nested(move |digest| K::feed(key, digest));
    [K: Key] Option<K>, |key, digest| feed_optional(key.as_ref(), digest);
    [K: Key] crate::Option<K>, |key, digest| feed_optional(key.as_ref(), digest);
}

#[inline]
fn feed_optional<'a, K: Key, M: Mix>(key: Option<&'a K>, digest: &mut Digest<'a, M>) {
    digest.number(key.is_some().into());
    key.into_iter().for_each(|key| key.feed(digest));
}

/// `Query` for each pair of types, given how they match.
macro_rules! queries {
    ($([$($generics:tt)*] $ty:ty => $key:ty, |$query:pat_param, $found:pat_param| $matches:expr;)*) => {$(
        impl<$($generics)*> Query<$key> for $ty {
            #[inline(always)]
            fn matches(&self, $found: &$key) -> bool {
                let $query = self;
                $matches
            }
        }
    )*};
}

queries! {
    [] () => (), |_, _| true;
    [Q: Query<K> + ?Sized, K: ?Sized] &Q => K, |query, key| Q::matches(query, key);
    [] str => str, |text, key| same_bytes(text.as_bytes(), key.as_bytes());
    [D: Discipline] str => String<D>, |text, key| same_bytes(text.as_bytes(), key.as_bytes());
    [D: Discipline] alloc::string::String => String<D>, |text, key| same_bytes(text.as_bytes(), key.as_bytes());
    [D: Discipline] Cow<'_, str> => String<D>, |text, key| same_bytes(text.as_bytes(), key.as_bytes());
    [D: Discipline, E: Discipline] String<E> => String<D>, |text, key| same_bytes(text.as_bytes(), key.as_bytes());
    [Q: Query<K>, K: Key] [Q] => [K], |queries, keys| all_match(queries, keys);
    [Q: Query<K>, K: Key, const N: usize] [Q; N] => [K; N], |queries, keys| all_match(queries, keys);
    [Q: Query<K>, K: Key + Zoned<D>, D: Discipline] [Q] => Vec<K, D>, |queries, keys| all_match(queries, keys);
    [Q: Query<K>, K: Key + Zoned<D>, D: Discipline, const N: usize] [Q; N] => Vec<K, D>, |queries, keys| all_match(queries, keys);
    [Q: Query<K>, K: Key + Zoned<D>, D: Discipline] StdVec<Q> => Vec<K, D>, |queries, keys| all_match(queries, keys);
    [Q: Query<K> + Zoned<E>, K: Key + Zoned<D>, D: Discipline, E: Discipline] Vec<Q, E> => Vec<K, D>,
        |queries, keys| all_match(queries, keys);
    [Q: Query<K> + Zoned<E> + ?Sized, K: Zoned<D> + ?Sized, D: Discipline, E: Discipline] Box<Q, E> => Box<K, D>,
        |query, key| Q::matches(query, key);
    [Q: Query<K>, K] Option<Q> => Option<K>, |query, key| optional_match(query.as_ref(), key.as_ref());
    [Q: Query<K>, K] Option<Q> => crate::Option<K>, |query, key| optional_match(query.as_ref(), key.as_ref());
    [Q: Query<K>, K] crate::Option<Q> => crate::Option<K>, |query, key| optional_match(query.as_ref(), key.as_ref());
}

/// Keys that are found only by their own type, given how they feed themselves.
macro_rules! small_keys {
    ($($generics:tt $ty:ty, |$key:pat_param, $digest:pat_param| $feed:expr;)*) => {
        keys!($($generics $ty, |$key, $digest| $feed;)*);
        queries!($($generics $ty => $ty, |query, key| query == key;)*);
    };
}

macro_rules! non_zero_keys {
    ($($ty:ty),*) => {
        small_keys!($([] NonZero<$ty>, |number, digest| digest.number(number.get() as u64);)*);
    };
}

non_zero_keys!(u8, u16, u32, u64, i8, i16, i32, i64);
small_keys!([T: ?Sized] PhantomData<T>, |_, _| (););
#[cfg(feature = "uuid")]
small_keys!([] uuid::Uuid, |id, digest| digest.bytes(id.as_bytes()););

#[inline]
fn all_match<Q: Query<K>, K: Key>(queries: &[Q], keys: &[K]) -> bool {
    const {
        assert!(
            Q::AS_BYTE.is_some() == K::AS_BYTE.is_some(),
            "a slice of `u8` hashes unlike a slice of any other type, so neither can look up the other: convert the elements first"
        );
    }
    queries.len() == keys.len() && queries.iter().zip(keys).all(|(query, key)| query.matches(key))
}

#[inline]
fn optional_match<Q: Query<K>, K>(query: Option<&Q>, key: Option<&K>) -> bool {
    query.zip(key).map_or(query.is_none() && key.is_none(), |(query, key)| query.matches(key))
}

#[cfg(test)]
#[test]
fn short_keys_hash_as_the_library_does() {
    let text = b"\xffa key of any length\x80";
    for part in (0..text.len()).flat_map(|len| [&text[..len], &text[len..]]) {
        assert_eq!(rapid(part), rapidhash_v3_nano_inline::<false, false>(part, &DEFAULT_RAPID_SECRETS));
    }
}
