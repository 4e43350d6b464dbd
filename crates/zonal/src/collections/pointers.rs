//! The traits of [`Box`] and [`Ref`].

use core::fmt;

use super::{as_target, heap_value};
use crate::raw::CopyFrom;
use crate::{Box, Discipline, Heap, Place, Placed, Ref, Region, Slot, Zoned, debug};

as_target!([T: Zoned<D> + ?Sized, D: Discipline] Box<T, D>, T);
heap_value!([T: Zoned<Heap> + ?Sized] Box<T, Heap>);

impl<T, U, D: Discipline, E: Discipline> PartialEq<Box<U, E>> for Box<T, D>
where
    T: Zoned<D> + PartialEq<U> + ?Sized,
    U: Zoned<E> + ?Sized,
{
    fn eq(&self, other: &Box<U, E>) -> bool {
        **self == **other
    }
}

impl<T: Zoned<D> + fmt::Debug + ?Sized, D: Discipline> fmt::Debug for Box<T, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        debug::nested(f, |f| T::fmt(self, f))
    }
}

impl<T: Zoned<D> + fmt::Display + ?Sized, D: Discipline> fmt::Display for Box<T, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        T::fmt(self, f)
    }
}

impl<'z, T, S, D: Discipline> Place<'z, Box<T, D>, D> for Box<S, Heap>
where
    T: Zoned<D> + CopyFrom<'z, S, D> + ?Sized,
    S: Zoned<Heap> + ?Sized,
{
    fn place<'s>(self, slot: Slot<'s, 'z, Box<T, D>, D>) -> Placed<'s> {
        slot.put(&self)
    }
}

impl<'z, T: Zoned<D>, P: Place<'z, T, D>, D: Discipline> Place<'z, Box<T, D>, D> for alloc::boxed::Box<P> {
    fn place<'s>(self, slot: Slot<'s, 'z, Box<T, D>, D>) -> Placed<'s> {
        slot.put(crate::Boxed(*self))
    }
}

impl<'z, T: Zoned<D> + Copy, D: Discipline> Place<'z, Box<[T], D>, D> for alloc::boxed::Box<[T]> {
    fn place<'s>(self, slot: Slot<'s, 'z, Box<[T], D>, D>) -> Placed<'s> {
        slot.put(crate::Boxed(&*self))
    }
}

impl<'z, D: Discipline> Place<'z, Box<str, D>, D> for alloc::boxed::Box<str> {
    fn place<'s>(self, slot: Slot<'s, 'z, Box<str, D>, D>) -> Placed<'s> {
        slot.put(crate::Boxed(&*self))
    }
}

impl<T: Zoned<D> + PartialEq + ?Sized, D: Region> PartialEq for Ref<T, D> {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl<T: Zoned<D> + Eq + ?Sized, D: Region> Eq for Ref<T, D> {}

impl<T: Zoned<D> + ?Sized, D: Region> AsRef<T> for Ref<T, D> {
    fn as_ref(&self) -> &T {
        self
    }
}

impl<T: Zoned<D> + fmt::Debug + ?Sized, D: Region> fmt::Debug for Ref<T, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        debug::shared(f, Ref::addr(self), &&**self)
    }
}

impl<T: Zoned<D> + fmt::Display + ?Sized, D: Region> fmt::Display for Ref<T, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        T::fmt(self, f)
    }
}
