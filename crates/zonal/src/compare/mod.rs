//! The `==`, `partial_cmp` and `cmp` that `#[zoned]` derives. They give what std's derives give, but also end on a
//! chain of a million boxes, which would overflow the stack, and on a cycle of `Ref`s, which would never end.
//!
//! A type implements [`CompareParts`] by handing each pair of its parts, in order, to a [`Comparer`]. That recurses
//! as std's derives do, until it is [`MOST_NESTED`] levels deep. There it *postpones* the pair: it queues the pair
//! and answers "equal so far". The queue is worked off when the stack has unwound.
//!
//! **Invariant: pairs are decided in the order in which plain recursion would reach them.** The first difference
//! decides an ordering, so once one pair is postponed, every later one is postponed behind it.
//!
//! For example, take `struct Chain { next: Option<Box<Chain>>, n: u8 }` and a limit of one level. Write `[1, 2, 3]`
//! for a chain whose outermost `n` is 1, and compare it with `[9, 2, 0]`:
//!
//! | Pair at hand | What happens | Queue afterwards |
//! |---|---|---|
//! | the roots | `next` is too deep, so it is postponed, and `n` behind it | `[2, 3]:[2, 0]`, `1:9` |
//! | `[2, 3]:[2, 0]` | the same; its parts go to the front | `[3]:[0]`, `2:2`, `1:9` |
//! | `[3]:[0]` | both `next` are `None`, and 3 is greater than 0 | |
//!
//! The answer is `Greater`, as std's is. Had `1:9` been decided when it was met, it would have been `Less`.
//!
//! Cycles concern only `==`, since only a `Ref` to text has an order. See [`Comparer::shared`].
//!
//! This module knows nothing of zones. The containers' impls are in `collections/comparisons.rs`.

mod fields;
mod std_types;
mod union_find;

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::any::Any;
use core::cmp::Ordering;

pub use fields::{FieldPair, FirstChoice, LastChoice, SecondChoice};
pub(crate) use std_types::{compared_as_content, compared_whole, equal_by_parts_of};
pub use union_find::UnionFind;

/// How many levels a comparison recurses before it postpones.
const MOST_NESTED: u32 = 32;

/// `Ok` while all is equal so far. `Err` ends the comparison with its answer, where `None` is unequal but unordered.
pub type Compared = Result<(), Option<Ordering>>;

/// The mode of `==`.
pub struct Equality;

/// The mode of `partial_cmp`.
pub struct PartialOrder;

/// The mode of `cmp`.
pub struct TotalOrder;

/// A type that is compared in one call of the std trait of the mode `M`.
pub trait CompareWhole<M> {
    fn compare_whole(&self, other: &Self) -> Compared;
}

impl<T: PartialEq + ?Sized> CompareWhole<Equality> for T {
    #[inline]
    fn compare_whole(&self, other: &T) -> Compared {
        if self == other { Ok(()) } else { Err(None) }
    }
}

impl<T: PartialOrd + ?Sized> CompareWhole<PartialOrder> for T {
    #[inline]
    fn compare_whole(&self, other: &T) -> Compared {
        stop_unless_equal(self.partial_cmp(other))
    }
}

impl<T: Ord + ?Sized> CompareWhole<TotalOrder> for T {
    #[inline]
    fn compare_whole(&self, other: &T) -> Compared {
        stop_unless_equal(Some(self.cmp(other)))
    }
}

#[inline]
fn stop_unless_equal(answer: Option<Ordering>) -> Compared {
    if answer == Some(Ordering::Equal) { Ok(()) } else { Err(answer) }
}

/// Marker: a generic type compares the values of its type parameters with std's traits. That is all that the impl
/// of `PartialEq` for `Wrapper<T>` can ask of `T`.
pub struct WholeParameters;

/// Marker: it compares those part by part too. A field `Wrapper<Box<Chain>>` is compared so, or the recursion would
/// pass through the wrapper uncounted.
pub struct ParametersByParts;

/// A type that is compared part by part, in the mode `M`. `P` is [`WholeParameters`] or [`ParametersByParts`]. It
/// matters only to a user's generic type, and containers pass it on.
pub trait CompareParts<M, P> {
    /// Hands each pair of parts to the comparer, in order, and stops at the first `Err`.
    fn compare_parts<'a>(&'a self, other: &'a Self, comparer: &mut Comparer<'a, M>) -> Compared;

    /// Compares two slices of this type. Numbers override it to use std's, which is a `memcmp` where it can be.
    #[inline]
    fn compare_slices<'a>(own: &'a [Self], others: &'a [Self], comparer: &mut Comparer<'a, M>) -> Compared
    where
        Self: Sized,
    {
        comparer.slices(own, others, |a, b, comparer| a.compare_parts(b, comparer))
    }
}

/// [`CompareParts::compare_parts`] for `==`, as a value.
pub type EqualParts<T> = for<'a> fn(&'a T, &'a T, &mut Comparer<'a, Equality>) -> Compared;

/// Lets a container compare all its elements in one comparison. Otherwise `==` on a vector of n `Ref`s into one
/// graph would walk that graph n times.
///
/// Every zoned type has this trait, and `#[zoned]` implements it. For a type written by hand an empty impl is right.
///
/// ```
/// struct Celsius(f32);
/// impl zonal::raw::EqualByParts for Celsius {}
/// assert!(<Celsius as zonal::raw::EqualByParts>::EQUAL_PARTS.is_none());
/// ```
pub trait EqualByParts {
    /// The type's `==`, if that is known to go part by part.
    const EQUAL_PARTS: Option<EqualParts<Self>> = None;
}

type Postponed<'a, M> = Box<dyn FnOnce(&mut Comparer<'a, M>) -> Compared + 'a>;

/// One comparison in progress, in the mode `M`.
pub struct Comparer<'a, M> {
    depth: u32,
    /// What the pair at hand has postponed, in order.
    postponed: Vec<Postponed<'a, M>>,
    /// The shared objects that are assumed equal, by address. Boxed, since most comparisons meet none.
    assumed_equal: Option<Box<UnionFind<usize>>>,
}

/// Compares two values in the mode `M`.
#[inline]
pub fn compare<T: CompareParts<M, WholeParameters> + ?Sized, M>(a: &T, b: &T) -> Option<Ordering> {
    Comparer::new().decide(|comparer| a.compare_parts(b, comparer)).err().unwrap_or(Some(Ordering::Equal))
}

impl<'a, M> Comparer<'a, M> {
    #[inline]
    pub(crate) fn new() -> Self {
        Comparer { depth: 0, postponed: Vec::new(), assumed_equal: None }
    }

    /// Compares a pair, and then all that it has postponed.
    #[inline]
    fn decide(&mut self, pair: impl FnOnce(&mut Self) -> Compared) -> Compared {
        pair(self)?;
        if self.postponed.is_empty() { Ok(()) } else { self.work_off_queue() }
    }

    #[cold]
    fn work_off_queue(&mut self) -> Compared {
        // The queue's front is this vector's end.
        let mut queue = Vec::new();
        loop {
            queue.extend(self.postponed.drain(..).rev());
            let Some(pair) = queue.pop() else { return Ok(()) };
            pair(self)?;
        }
    }

    /// Compares a pair one level down, or postpones it. Every pair passes through here, which keeps the invariant.
    #[inline(always)]
    fn in_turn(&mut self, pair: impl FnOnce(&mut Self) -> Compared + 'a) -> Compared {
        if self.depth >= MOST_NESTED || !self.postponed.is_empty() {
            self.postponed.push(Box::new(pair));
            return Ok(());
        }
        self.depth += 1;
        let outcome = pair(self);
        self.depth -= 1;
        outcome
    }

    /// Compares two values part by part.
    #[inline]
    pub(crate) fn parts<T: CompareParts<M, P> + ?Sized, P>(&mut self, a: &'a T, b: &'a T) -> Compared {
        self.in_turn(move |comparer| a.compare_parts(b, comparer))
    }

    /// Compares two values with their std trait.
    #[inline]
    pub(crate) fn whole<T: CompareWhole<M> + ?Sized>(&mut self, a: &'a T, b: &'a T) -> Compared {
        self.in_turn(move |_| a.compare_whole(b))
    }

    /// Compares two slices, given how to compare their elements.
    pub(crate) fn slices<T>(
        &mut self,
        own: &'a [T],
        others: &'a [T],
        elements: impl Fn(&'a T, &'a T, &mut Self) -> Compared + 'a,
    ) -> Compared {
        for (index, (a, b)) in own.iter().zip(others).enumerate() {
            if !self.postponed.is_empty() {
                // The rest is postponed as one, so that the queue does not grow with the slice.
                return self
                    .in_turn(move |comparer| comparer.slices(&own[index..], &others[index..], elements));
            }
            elements(a, b, self)?;
        }
        self.numbers(own.len() as i128, others.len() as i128)
    }

    /// Compares the tags of two enums, or the lengths of two containers.
    #[inline]
    pub fn numbers(&mut self, a: i128, b: i128) -> Compared {
        if a == b { Ok(()) } else { self.in_turn(move |_| Err(Some(a.cmp(&b)))) }
    }
}

impl<'a> Comparer<'a, Equality> {
    /// `a == b`, as one of many that must all hold. Together they visit each shared object once. After `false`
    /// the comparer must not be used again, since what it assumed was wrong.
    #[inline]
    pub(crate) fn equal<T: EqualByParts + PartialEq<U> + 'static, U: Any>(
        &mut self,
        a: &'a T,
        b: &'a U,
    ) -> bool {
        match (T::EQUAL_PARTS, <dyn Any>::downcast_ref(b)) {
            (Some(equal_parts), Some(b)) => self.decide(|comparer| equal_parts(a, b, comparer)).is_ok(),
            _ => a == b,
        }
    }

    /// Compares two shared objects, each given with its address, which is even.
    ///
    /// They are assumed equal from here on. If they are not, this comparison of them ends the whole with `Err`, so
    /// the assumption can never make a wrong answer. Meeting them again, as a cycle does, then costs nothing.
    pub(crate) fn shared<T: ?Sized>(
        &mut self,
        (a, a_address): (&'a T, usize),
        (b, b_address): (&'a T, usize),
        equal_parts: EqualParts<T>,
    ) -> Compared {
        // The low bit keeps the two sides apart, so that an object is compared with itself once: it may hold a NaN.
        if self.assumed_equal.get_or_insert_default().join(a_address, b_address | 1) {
            self.in_turn(move |comparer| equal_parts(a, b, comparer))
        } else {
            Ok(())
        }
    }
}
