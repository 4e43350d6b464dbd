//! The `Hash` that `#[zoned]` derives. It feeds a hasher just what std's derive would, so that `Borrow` and a field's
//! own `Hash` work as usual, but also ends on a chain of a million boxes.
//!
//! It is [`compare`](crate::compare) for one value: parts are hashed by recursion up to a depth, and postponed past it.
//! Invariant: the hasher gets them in the order of plain recursion. (A map in a zone hashes with [`Key`](crate::Key),
//! whose results are stored and so can never change.)

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::hash::{Hash, Hasher};

use crate::compare::{ParametersByParts, WholeParameters};
use crate::{Discipline, Zoned};

/// How many levels hashing recurses before it postpones.
const MOST_NESTED: u32 = 32;

/// A type that is hashed part by part. `P` says how a generic type hashes the values of its parameters.
pub trait HashParts<P> {
    /// Hands over each part, in order.
    fn hash_parts<'a, H: Hasher>(&'a self, hashing: &mut Hashing<'a, H>);

    /// Hands over a slice of this type. Numbers override it, since std hashes their slices in one call.
    #[inline]
    fn hash_slice<'a, H: Hasher>(slice: &'a [Self], hashing: &mut Hashing<'a, H>)
    where
        Self: Sized,
    {
        hashing.value(slice.len());
        hashing.elements::<Self, P>(slice);
    }
}

type Postponed<'a, H> = Box<dyn FnOnce(&mut Hashing<'a, H>) + 'a>;

/// One hash in progress.
pub struct Hashing<'a, H> {
    hasher: &'a mut H,
    depth: u32,
    /// What the part at hand has postponed, in order.
    postponed: Vec<Postponed<'a, H>>,
}

/// Hashes a value.
#[inline]
pub fn hash<T: HashParts<WholeParameters> + ?Sized, H: Hasher>(value: &T, hasher: &mut H) {
    let mut hashing = Hashing { hasher, depth: 0, postponed: Vec::new() };
    value.hash_parts(&mut hashing);
    if !hashing.postponed.is_empty() {
        hashing.work_off_queue();
    }
}

impl<'a, H: Hasher> Hashing<'a, H> {
    #[cold]
    fn work_off_queue(mut self) {
        let mut due = Vec::new();
        loop {
            due.extend(self.postponed.drain(..).rev());
            let Some(part) = due.pop() else { return };
            part(&mut self);
        }
    }

    /// Hashes a part now, or after those that are postponed.
    #[inline]
    fn in_turn(&mut self, part: impl FnOnce(&mut Self) + 'a) {
        if self.depth == MOST_NESTED || !self.postponed.is_empty() {
            return self.postponed.push(Box::new(part));
        }
        self.depth += 1;
        part(self);
        self.depth -= 1;
    }

    /// Hashes a tag or a length.
    #[inline]
    pub fn value(&mut self, value: impl Hash + 'a) {
        self.in_turn(move |hashing| value.hash(hashing.hasher));
    }

    /// Hashes a part with its own `Hash`.
    #[inline]
    pub fn whole<T: Hash + ?Sized>(&mut self, part: &'a T) {
        self.value(part);
    }

    #[inline]
    fn parts<T: HashParts<P> + ?Sized, P>(&mut self, part: &'a T) {
        self.in_turn(move |hashing| part.hash_parts(hashing));
    }

    /// Once one element has postponed something, the rest wait as one part, so the queue stays short.
    fn elements<T: HashParts<P>, P>(&mut self, elements: &'a [T]) {
        for (index, element) in elements.iter().enumerate() {
            if !self.postponed.is_empty() {
                return self.in_turn(move |hashing| hashing.elements::<T, P>(&elements[index..]));
            }
            element.hash_parts(self);
        }
    }
}

/// A field. `(&&&HashedField(field)).hash_field(hashing)` takes the first of three choices that its type allows, as
/// [`FieldPair`](crate::compare::FieldPair) explains.
pub struct HashedField<'a, T: ?Sized>(pub &'a T);

macro_rules! choices {
    ($($choice:ident for $field:ty where T: $bound:path, |$hashing:ident, $value:ident| $call:expr;)*) => {$(
        /// One way to hash a [`HashedField`].
        pub trait $choice<'a> {
            /// Hashes the field.
            fn hash_field<H: Hasher>(&self, hashing: &mut Hashing<'a, H>);
        }

        impl<'a, T: $bound + ?Sized> $choice<'a> for $field {
            #[inline]
            fn hash_field<H: Hasher>(&self, $hashing: &mut Hashing<'a, H>) {
                let $value = self.0;
                $call
            }
        }
    )*};
}

choices! {
    HashFirstChoice for &&HashedField<'a, T> where T: HashParts<ParametersByParts>,
        |hashing, field| hashing.parts::<T, ParametersByParts>(field);
    HashSecondChoice for &HashedField<'a, T> where T: HashParts<WholeParameters>,
        |hashing, field| hashing.parts::<T, WholeParameters>(field);
    HashLastChoice for HashedField<'a, T> where T: Hash, |hashing, field| hashing.whole(field);
}

/// Types without parts, which a generic type may hold beside one with them.
macro_rules! hashed_whole {
    ($([$($generics:tt)*] $ty:ty;)*) => {$(
        impl<P, $($generics)*> HashParts<P> for $ty {
            #[inline]
            fn hash_parts<'a, H: Hasher>(&'a self, hashing: &mut Hashing<'a, H>) {
                hashing.whole(self);
            }

            #[inline]
            fn hash_slice<'a, H: Hasher>(slice: &'a [Self], hashing: &mut Hashing<'a, H>) {
                hashing.whole(slice);
            }
        }
    )*};
}

hashed_whole! {
    [] (); [] bool; [] char; [] u8; [] u16; [] u32; [] u64; [] i8; [] i16; [] i32; [] i64;
    [D: Discipline] crate::String<D>;
}

/// Containers, each of which must hand over what its `Hash` feeds.
macro_rules! hashed_by_content {
    ($([$($generics:tt)*] $ty:ty, |$value:ident, $hashing:ident| $parts:expr;)*) => {$(
        impl<$($generics)*, P> HashParts<P> for $ty where T: HashParts<P> {
            #[inline]
            fn hash_parts<'a, H: Hasher>(&'a self, $hashing: &mut Hashing<'a, H>) {
                let $value = self;
                $parts
            }
        }
    )*};
}

hashed_by_content! {
    [T] [T], |slice, hashing| T::hash_slice(slice, hashing);
    [T, const N: usize] [T; N], |array, hashing| T::hash_slice(array, hashing);
    [T: Zoned<D>, D: Discipline] crate::Vec<T, D>, |vec, hashing| T::hash_slice(vec, hashing);
    [T: Zoned<D> + ?Sized, D: Discipline] crate::Box<T, D>, |boxed, hashing| T::hash_parts(boxed, hashing);
    [T] Option<T>, |option, hashing| {
        hashing.value(isize::from(option.is_some()));
        hashing.elements::<T, P>(option.as_slice());
    };
    [T] crate::Option<T>, |option, hashing| {
        hashing.value(u8::from(option.is_some()));
        hashing.elements::<T, P>(option.as_slice());
    };
}
