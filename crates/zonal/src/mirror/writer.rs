//! From ordinary values into a zone. It is done with places alone, so a value is written in the order of its image
//! unless it shares, has a map or is deep.

use alloc::boxed::Box;
use core::fmt::Display;
use core::marker::PhantomData;

use super::Mirror;
use super::via::{Itself, Via};
use super::walk::{Blocks, Object, Walk};
use crate::{Error, ErrorKind, Own, Place, PlaceError, Placed, Relocatable, Scope, Slot};

/// One conversion into the zone of the edit `'z`.
pub struct Writer<'z> {
    pub(super) walk: Walk,
    pub(super) brand: PhantomData<*mut &'z ()>,
}

type WriteBlock<'a> = Box<dyn for<'z> FnOnce(&Writer<'z>, &Scope<'z>) -> Result<(), PlaceError> + 'a>;

/// The blocks that a run, which `walk` explains, has yet to write.
pub type ToWrite<'a> = Blocks<'a, WriteBlock<'a>>;

impl<'z> Writer<'z> {
    /// Writes a whole value. If that has no mirror, `refusal` says why and where.
    #[inline]
    pub(super) fn run<'s, T: Mirror + ?Sized>(
        value: &T,
        slot: Slot<'s, 'z, T::Zoned>,
        refusal: &mut Option<Error>,
    ) -> Placed<'s> {
        let writer = Writer { walk: Walk::default(), brand: PhantomData };
        let placed = value.write(slot, &writer);
        placed.inspect_err(|_| *refusal = writer.walk.into_error(ErrorKind::Invalid, "stored"))
    }

    /// The place of a field. An empty `name` adds no step to a path.
    #[inline(always)]
    pub fn field<'w, W, T: ?Sized>(
        &'w self,
        name: &'static str,
        value: &'w T,
    ) -> Part<'w, 'z, W, T, &'static str> {
        self.part(name, value)
    }

    /// The place of a field, element or entry, which a path calls `step`.
    #[inline(always)]
    pub(super) fn part<'w, W, T: ?Sized, S>(&'w self, step: S, value: &'w T) -> Part<'w, 'z, W, T, S> {
        Part { writer: self, value, step, way: PhantomData }
    }

    /// The place of what an option or pointer holds.
    #[inline(always)]
    pub(super) fn content<'w, W: Via<T>, T: ?Sized>(&'w self, value: &'w T) -> impl Place<'z, W::Zoned> {
        crate::with(
            #[inline(always)]
            move |slot| W::write(value, slot, self),
        )
    }

    /// Fails the conversion at the value at hand.
    #[cold]
    pub(super) fn refuse(&self, why: impl Display) -> PlaceError {
        self.walk.refuse(&why).into()
    }

    /// Writes a pointer or collection with `fill`, one level deeper. Its way must [list](Blocks::block) it.
    #[inline(always)]
    pub(super) fn block<'s, W: Via<T>, T: ?Sized>(
        &self,
        value: &T,
        slot: Slot<'s, 'z, W::Zoned>,
        fill: impl FnOnce(Slot<'s, 'z, W::Zoned>) -> Placed<'s>,
    ) -> Placed<'s> {
        if const { W::RECURSES } && !self.walk.enter() {
            return self.deep_block::<W, T>(value, slot);
        }
        let placed = fill(slot);
        if const { W::RECURSES } {
            self.walk.leave();
        }
        placed
    }

    #[cold]
    #[inline(never)]
    fn deep_block<'s, W: Via<T>, T: ?Sized>(&self, value: &T, slot: Slot<'s, 'z, W::Zoned>) -> Placed<'s> {
        let scope = slot.scope();
        let written: Own<'z, W::Zoned, Relocatable> = self.take_or_run::<W, T>(value, &|| {
            self.walk
                .run(&|blocks| W::list_to_write(value, blocks), &|write: WriteBlock<'_>| write(self, scope))
        })?;
        slot.put(written)
    }
}

impl<'a> ToWrite<'a> {
    /// Adds a pointer or collection, after the blocks that `list` finds in it.
    #[inline]
    pub(super) fn block<W: Via<T>, T: ?Sized>(
        &mut self,
        value: &'a T,
        object: Option<Object>,
        list: fn(&'a T, &mut ToWrite<'a>),
    ) {
        if const { W::RECURSES } {
            let write: WriteBlock<'a> = Box::new(move |writer, scope| {
                scope
                    .try_own(writer.content::<W, T>(value))
                    .map(|written| writer.keep::<W, T>(value, written))
            });
            self.add(object, Box::new(move |blocks| list(value, blocks)), write);
        }
    }
}

/// The place of a part of a value, written in the way `W`.
pub struct Part<'w, 'z, W, T: ?Sized, S> {
    writer: &'w Writer<'z>,
    value: &'w T,
    step: S,
    way: PhantomData<W>,
}

impl<'z, W: Via<T>, T: ?Sized, S: Display> Place<'z, W::Zoned> for Part<'_, 'z, W, T, S> {
    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn place<'s>(self, slot: Slot<'s, 'z, W::Zoned>) -> Placed<'s> {
        let placed = W::write(self.value, slot, self.writer);
        if placed.is_err() {
            self.writer.walk.failed_within(self.step);
        }
        placed
    }
}

/// The place of any value's mirror. A reference to a derived type is a place already, and this serves for the rest,
/// such as a tuple, a path or a map.
///
/// ```
/// let mut zone = zonal::to_zone(&vec![(1_usize, 'a')])?;
/// zone.edit(|z| z.push(zonal::mirror::place(&(2_usize, 'b'))));
/// assert_eq!(zone[1], (2, 'b'));
/// # Ok::<(), zonal::Error>(())
/// ```
pub fn place<T: Mirror + ?Sized>(value: &T) -> impl for<'z> Place<'z, T::Zoned> {
    Whole::<_, Itself, T>(value, PhantomData)
}

/// The place of a field's default.
pub fn owned<W: Via<T>, T>(value: T) -> impl for<'z> Place<'z, W::Zoned> {
    Whole::<T, W, T>(value, PhantomData)
}

/// A conversion of its own, of the `T` that an `H` holds.
struct Whole<H, W, T: ?Sized>(H, PhantomData<(W, *const T)>);

impl<'z, H: core::borrow::Borrow<T>, W: Via<T>, T: ?Sized> Place<'z, W::Zoned> for Whole<H, W, T> {
    #[inline]
    fn place<'s>(self, slot: Slot<'s, 'z, W::Zoned>) -> Placed<'s> {
        W::write(self.0.borrow(), slot, &Writer { walk: Walk::default(), brand: PhantomData })
    }
}
