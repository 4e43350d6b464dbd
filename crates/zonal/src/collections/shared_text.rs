//! `Ref<str>` as a key. No edit can change a `str`, so unlike any other shared object it keeps its hash and its place in
//! an order. It hashes, matches and sorts as its text does, and so as a `String` with that text.

use alloc::borrow::Cow;
use alloc::string::String as StdString;
use core::borrow::Borrow;
use core::cmp::Ordering;
use core::hash::{Hash, Hasher};

use crate::raw::{copy_by_placing, same_bytes};
use crate::{Digest, Handle, Key, Mix, Place, Placed, Query, Ref, Region, Slot, with};

impl<D: Region> Key for Ref<str, D> {
    #[inline]
    fn feed<'a, M: Mix>(&'a self, digest: &mut Digest<'a, M>) {
        digest.bytes(self.as_bytes());
    }
}

impl<D: Region> Key for Handle<'_, str, D> {
    #[inline]
    fn feed<'a, M: Mix>(&'a self, digest: &mut Digest<'a, M>) {
        digest.bytes(self.as_bytes());
    }
}

macro_rules! text_queries {
    ($([$($generics:tt)*] $ty:ty => $key:ty;)*) => {$(
        impl<D: Region, $($generics)*> Query<$key> for $ty {
            #[inline]
            fn matches(&self, key: &$key) -> bool {
                same_bytes(self.as_bytes(), key.as_bytes())
            }
        }
    )*};
}

text_queries! {
    [] str => Ref<str, D>;
    [] StdString => Ref<str, D>;
    [] Cow<'_, str> => Ref<str, D>;
    [] Handle<'_, str, D> => Ref<str, D>;
    [E: Region] Ref<str, E> => Ref<str, D>;
}

impl<D: Region> PartialOrd for Ref<str, D> {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<D: Region> Ord for Ref<str, D> {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        str::cmp(self, other)
    }
}

impl<D: Region> Hash for Ref<str, D> {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        str::hash(self, state);
    }
}

impl<D: Region> Borrow<str> for Ref<str, D> {
    #[inline]
    fn borrow(&self) -> &str {
        self
    }
}

/// The place of a `Ref` to a new shared string.
fn added<'z, D: Region>(text: &str) -> impl Place<'z, Ref<str, D>, D> {
    with(move |slot| {
        let handle = slot.scope().try_add::<str>(text)?;
        slot.put(handle)
    })
}

copy_by_placing! {
    [] str => Ref<str, D> where D: Region, |text| added(text);
    [] StdString => Ref<str, D> where D: Region, |text| added(text);
}

impl<'z, D: Region> Place<'z, Ref<str, D>, D> for StdString {
    #[inline]
    fn place<'s>(self, slot: Slot<'s, 'z, Ref<str, D>, D>) -> Placed<'s> {
        slot.put(added(&self))
    }
}
