//! Comparison that does not recurse on data. `#[zoned]` derives `PartialEq`, `PartialOrd` and `Ord` through it.
//!
//! Past the recursion limit a comparison is *suspended*: the step at hand and every step after it are set aside in
//! order and resumed from a stack. So the first difference found is the one that plain recursion would find.

use alloc::vec::Vec;
use core::cmp::Ordering;
use core::marker::PhantomData;

use crate::raw::RECURSION_LIMIT;
use crate::{Discipline, Ref, Region, Zoned};

/// `Ok` while all is equal so far; otherwise the verdict, where `None` is unequal but unordered.
pub type Step = Result<(), Option<Ordering>>;

/// The mode of `==`.
pub struct Equality;

/// The mode of `partial_cmp`.
pub struct Order;

/// A type compared by its own std trait.
pub trait Leaf<M> {
    fn compare_leaf(&self, other: &Self) -> Step;
}

impl<T: PartialEq + ?Sized> Leaf<Equality> for T {
    #[inline(always)]
    fn compare_leaf(&self, other: &T) -> Step {
        if self == other { Ok(()) } else { Err(None) }
    }
}

impl<T: PartialOrd + ?Sized> Leaf<Order> for T {
    #[inline(always)]
    fn compare_leaf(&self, other: &T) -> Step {
        match self.partial_cmp(other) {
            Some(Ordering::Equal) => Ok(()),
            verdict => Err(verdict),
        }
    }
}

/// A type compared part by part.
pub trait Deep<M> {
    /// Takes a step for each pair of parts, in order.
    fn compare<'a>(&'a self, other: &'a Self, comparer: &mut Comparer<'a, M>) -> Step;
}

type Task<'a, M> = alloc::boxed::Box<dyn FnOnce(&mut Comparer<'a, M>) -> Step + 'a>;

/// One comparison in progress.
pub struct Comparer<'a, M> {
    depth: u32,
    /// The steps set aside since the comparison was suspended, in order.
    suspended: Vec<Task<'a, M>>,
    /// A union-find forest of the shared objects that are assumed equal, by address.
    assumed: Option<alloc::boxed::Box<hashbrown::HashMap<usize, usize>>>,
}

/// Compares two values.
#[inline(always)]
pub fn compare<T: Deep<M> + ?Sized, M>(a: &T, b: &T) -> Option<Ordering> {
    let mut comparer = Comparer { depth: 0, suspended: Vec::new(), assumed: None };
    let step = a
        .compare(b, &mut comparer)
        .and_then(|()| if comparer.suspended.is_empty() { Ok(()) } else { comparer.resume() });
    step.err().unwrap_or(Some(Ordering::Equal))
}

impl<'a, M> Comparer<'a, M> {
    #[cold]
    fn resume(mut self) -> Step {
        let mut stack = Vec::new();
        loop {
            stack.extend(self.suspended.drain(..).rev());
            let Some(task) = stack.pop() else { return Ok(()) };
            task(&mut self)?;
        }
    }

    /// Takes a step now, or after those that are set aside.
    #[inline(always)]
    fn step(&mut self, step: impl FnOnce(&mut Self) -> Step + 'a) -> Step {
        if self.depth >= RECURSION_LIMIT || !self.suspended.is_empty() {
            self.suspended.push(alloc::boxed::Box::new(step));
            return Ok(());
        }
        self.depth += 1;
        let outcome = step(self);
        self.depth -= 1;
        outcome
    }

    /// Compares two parts, one level down.
    #[inline(always)]
    pub fn deep<T: Deep<M> + ?Sized>(&mut self, a: &'a T, b: &'a T) -> Step {
        self.step(move |comparer| a.compare(b, comparer))
    }

    /// Compares two numbers that order what holds them: tags, or lengths.
    #[inline(always)]
    pub fn ranks(&mut self, a: i128, b: i128) -> Step {
        if a == b { Ok(()) } else { self.step(move |_| Err(Some(a.cmp(&b)))) }
    }

    /// Assumes from now on that two shared objects are equal, and tells whether that was already assumed.
    fn assume_equal(&mut self, a: usize, b: usize) -> bool {
        let parents = self.assumed.get_or_insert_default();
        let mut representative = |mut object: usize| {
            while let Some(&parent) = parents.get(&object) {
                let grandparent = parents.get(&parent).copied().unwrap_or(parent);
                parents.insert(object, grandparent);
                object = grandparent;
            }
            object
        };
        // The sides are kept apart, so that an object is compared with itself once: it may hold a NaN.
        let (a, b) = (representative(a), representative(b | 1));
        a == b || parents.insert(a, b).is_some()
    }
}

/// Two fields to compare. `(&Both(..)).step(..)` picks [`Deep`] where the type has it, and `Leaf` otherwise.
pub struct Both<'a, T: ?Sized, M>(pub &'a T, pub &'a T, pub PhantomData<M>);

/// The first choice for [`Both`].
pub trait StepDeep<'a, M> {
    /// Compares the two.
    fn step(&self, comparer: &mut Comparer<'a, M>) -> Step;
}

impl<'a, T: Deep<M> + ?Sized, M> StepDeep<'a, M> for Both<'a, T, M> {
    #[inline(always)]
    fn step(&self, comparer: &mut Comparer<'a, M>) -> Step {
        comparer.deep(self.0, self.1)
    }
}

/// The second choice for [`Both`].
pub trait StepLeaf<'a, M> {
    /// Compares the two.
    fn step(&self, comparer: &mut Comparer<'a, M>) -> Step;
}

impl<'a, T: Leaf<M> + ?Sized, M> StepLeaf<'a, M> for &Both<'a, T, M> {
    #[inline(always)]
    fn step(&self, comparer: &mut Comparer<'a, M>) -> Step {
        let (a, b) = (self.0, self.1);
        comparer.step(move |_| a.compare_leaf(b))
    }
}

impl<T: Deep<M>, M> Deep<M> for [T] {
    fn compare<'a>(&'a self, other: &'a [T], comparer: &mut Comparer<'a, M>) -> Step {
        for (index, (a, b)) in self.iter().zip(other).enumerate() {
            if !comparer.suspended.is_empty() {
                return comparer.deep(&self[index..], &other[index..]);
            }
            a.compare(b, comparer)?;
        }
        comparer.ranks(self.len() as i128, other.len() as i128)
    }
}

/// Types that are compared as what they hold.
macro_rules! as_content {
    ($([$($generics:tt)*] $ty:ty, |$value:ident| $content:expr;)*) => {$(
        impl<$($generics)*, M> Deep<M> for $ty {
            #[inline]
            fn compare<'a>(&'a self, other: &'a Self, comparer: &mut Comparer<'a, M>) -> Step {
                let content = |$value: &'a Self| $content;
                content(self).compare(content(other), comparer)
            }
        }
    )*};
}

as_content! {
    [T: Deep<M>, const N: usize] [T; N], |array| array.as_slice();
    [T: Deep<M>] Option<T>, |option| option.as_slice();
    [T: Deep<M>] crate::Option<T>, |option| option.as_ref().map_or(&[][..], core::slice::from_ref);
    [T: Deep<M> + Zoned<D>, D: Discipline] crate::Vec<T, D>, |vec| vec.as_slice();
    [T: Deep<M> + Zoned<D> + ?Sized, D: Discipline] crate::Box<T, D>, |boxed| &**boxed;
}

impl<T: Deep<Equality> + Zoned<D> + ?Sized, D: Region> Deep<Equality> for Ref<T, D> {
    fn compare<'a>(&'a self, other: &'a Self, comparer: &mut Comparer<'a, Equality>) -> Step {
        if comparer.assume_equal(Ref::addr(self), Ref::addr(other)) {
            Ok(())
        } else {
            comparer.deep(&**self, other)
        }
    }
}
