//! Lets code that takes no context build values in a zone. serde's derived code is such code, so the zone is
//! lent to it through a thread-local.
//!
//! Such code cannot carry the zone's brand, the lifetime `'z` that keeps two zones' values apart. A serial number stands
//! in for it. Invariant: a [`Loose`] value is usable only through the [`Receipt`] of the loan during which it was built.

use core::any::TypeId;
use core::cell::Cell;

use crate::PlaceError;
use crate::raw::{Discipline, Own, Place, Placed, Scope, Slot, Zoned};

/// The innermost loan on this thread. Its scope stays borrowed for as long as it is here.
#[derive(Clone, Copy)]
struct Lent {
    discipline: TypeId,
    scope: usize,
    /// No two loans of a thread have the same.
    serial: u64,
}

std::thread_local! {
    static LENT: Cell<Option<Lent>> = const { Cell::new(None) };
    static LOANS: Cell<u64> = const { Cell::new(0) };
}

/// Brings back the loan before, also after a panic.
struct Restore(Option<Lent>);

impl Drop for Restore {
    #[inline]
    fn drop(&mut self) {
        LENT.set(self.0);
    }
}

/// A value that was built during a loan, and has lost its brand. Only that loan's [`Receipt`] gives it back.
pub struct Loose<T, D> {
    value: Result<Own<'static, T, D>, PlaceError>,
    serial: u64,
}

/// Proof of which zone a loan was of.
pub struct Receipt<'z, D> {
    serial: u64,
    brand: super::scope::Brand<'z, (), D>,
}

/// Lends the zone while `borrower` runs.
#[inline]
pub(crate) fn lend<'z, D: Discipline, R>(
    scope: &Scope<'z, D>,
    borrower: impl FnOnce() -> R,
) -> (R, Receipt<'z, D>) {
    let serial = LOANS.replace(LOANS.get() + 1);
    let lent = Lent { discipline: TypeId::of::<D>(), scope: scope.raw_address(), serial };
    let _before = Restore(LENT.replace(Some(lent)));
    (borrower(), Receipt { serial, brand: core::marker::PhantomData })
}

impl<T: Zoned<D>, D: Discipline> Loose<T, D> {
    /// # Panics
    ///
    /// If no zone of this discipline is lent.
    #[inline]
    pub(crate) fn build<E>(
        build: impl for<'z> FnOnce(&Scope<'z, D>) -> Result<Result<Own<'z, T, D>, PlaceError>, E>,
    ) -> Result<Loose<T, D>, E> {
        let lent = LENT.get().filter(|lent| lent.discipline == TypeId::of::<D>());
        let Lent { scope, serial, .. } = lent.expect("a zone of this discipline is being deserialized into");
        // SAFETY: `lend`, further up this stack, borrows that scope. `build` accepts any brand, so all that it
        // can keep of the zone is the value, which nothing but `claim` reads.
        Ok(Loose { value: build(unsafe { Scope::<'static, D>::at(scope) })?, serial })
    }

    /// The value of a place. A failure is reported when the value is placed.
    pub fn new(place: impl for<'z> Place<'z, T, D>) -> Loose<T, D> {
        let Ok(loose) = Loose::build::<core::convert::Infallible>(|scope| Ok(scope.try_own(place)));
        loose
    }
}

/// The place of a value that has its brand back.
pub struct Claimed<'z, T, D>(Result<Own<'z, T, D>, PlaceError>);

impl<'z, D: Discipline> Receipt<'z, D> {
    /// # Panics
    ///
    /// If the value was built during another loan.
    #[inline]
    pub fn claim<T: Zoned<D>>(&self, loose: Loose<T, D>) -> Claimed<'z, T, D> {
        assert!(loose.serial == self.serial, "a value was deserialized into another zone");
        Claimed(loose.value.map(|own| {
            let (value, anchor) = own.into_parts();
            // SAFETY: it was built in the zone of `'z`. Neither it nor the receipt can leave the thread.
            unsafe { Own::from_parts(value, anchor) }
        }))
    }
}

impl<'z, T: Zoned<D>, D: Discipline> Place<'z, T, D> for Claimed<'z, T, D> {
    #[inline]
    fn place<'s>(self, slot: Slot<'s, 'z, T, D>) -> Placed<'s> {
        slot.put(self.0?)
    }
}
