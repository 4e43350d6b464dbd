//! Holds the blocks that a [run](crate::mirror::walk) has converted, which are of any type.
//!
//! `Any` will not do, since those types have lifetimes. A key has the type without its lifetimes, and each direction
//! says why the lifetimes agree.

use alloc::boxed::Box;
use core::any::TypeId;
use core::mem::ManuallyDrop;

use crate::mirror::restorer::Restorer;
use crate::mirror::via::{RestoreVia, Via};
use crate::mirror::walk::{Refused, Restored, Walk};
use crate::mirror::writer::Writer;
use crate::{Own, PlaceError, Relocatable};

/// The address and size of a block's source, and the type of its way, its source and its result.
type Key = (usize, usize, TypeId);

/// A `Box` of the type in its key.
struct Erased(*mut (), unsafe fn(*mut ()));

impl Drop for Erased {
    fn drop(&mut self) {
        // SAFETY: this is the box that the function was made for, and nothing else owns it.
        unsafe { self.1(self.0) }
    }
}

#[derive(Default)]
pub(crate) struct Converted(hashbrown::HashMap<Key, Erased>);

impl Converted {
    fn key<W, S: ?Sized, R>(source: &S) -> Key {
        (core::ptr::from_ref(source).addr(), size_of_val(source), typeid::of::<(W, *const S, R)>())
    }

    /// # Safety
    ///
    /// The result can be dropped for as long as the table lives.
    unsafe fn insert<W, S: ?Sized, R>(&mut self, source: &S, result: R) -> Option<Erased> {
        // SAFETY: it gets the pointer of a `Box<R>`.
        let free = |boxed: *mut ()| drop(unsafe { Box::from_raw(boxed.cast::<R>()) });
        self.0.insert(Self::key::<W, S, R>(source), Erased(Box::into_raw(Box::new(result)).cast(), free))
    }
}

impl Walk {
    /// What was kept for `source`, by the open run or else by a new one.
    ///
    /// # Safety
    ///
    /// What is inserted for these types is valid with the lifetimes of this `R`.
    unsafe fn take_or_run<W, S: ?Sized, R, E>(&self, source: &S, run: Run<'_, E>) -> Result<R, E> {
        match self.take_erased(Converted::key::<W, S, R>(source), run) {
            // SAFETY: the key shows that this is a `Box<R>`, and it is not dropped a second time.
            Ok(erased) => Ok(*unsafe { Box::from_raw(erased.0.cast::<R>()) }),
            Err(error) => Err(error),
        }
    }

    /// Apart, so that it is not compiled again for each type of block.
    fn take_erased<E>(&self, key: Key, run: Run<'_, E>) -> Result<ManuallyDrop<Erased>, E> {
        let kept = self.tables().converted.0.remove(&key);
        kept.map_or_else(|| Ok(run()?.0.remove(&key).expect("a block lists itself")), Ok)
            .map(ManuallyDrop::new)
    }
}

type Run<'r, E> = &'r dyn Fn() -> Result<Converted, E>;

// All that a writer's tables hold has its brand, which is the only lifetime of an `Own`.
impl<'z> Writer<'z> {
    pub(in crate::mirror) fn keep<W: Via<T>, T: ?Sized>(
        &self,
        value: &T,
        written: Own<'z, W::Zoned, Relocatable>,
    ) {
        // SAFETY: dropping an `Own` of a relocatable zone does nothing.
        unsafe { self.walk.tables().converted.insert::<W, T, _>(value, written) };
    }

    /// What was kept for `value`, by the open run or else by a new one.
    pub(in crate::mirror) fn take_or_run<W: Via<T>, T: ?Sized>(
        &self,
        value: &T,
        run: Run<'_, PlaceError>,
    ) -> Result<Own<'z, W::Zoned, Relocatable>, PlaceError> {
        // SAFETY: only `keep` fills the tables of this writer's runs, with values of this brand.
        unsafe { self.walk.take_or_run::<W, T, _, _>(value, run) }
    }
}

// A restorer's tables hold only what `restore` made from data of `'a`. Code cannot depend on lifetimes, so for each `T`
// with the same key, `restore` is the same function, and would have made the same value from the same data. That value
// borrows only for `'a` or for ever.
impl<'a> Restorer<'a> {
    pub(in crate::mirror) fn restore_and_keep<W: RestoreVia<'a, T>, T>(
        &self,
        zoned: &'a W::Zoned,
    ) -> Restored<()> {
        let made = W::restore(zoned, self)?;
        // SAFETY: what the value borrows outlives the restorer.
        let replaced = unsafe { self.walk.tables().converted.insert::<W, _, T>(zoned, made) };
        drop(replaced);
        Ok(())
    }

    /// What was kept for `zoned`, by the open run or else by a new one.
    pub(in crate::mirror) fn take_or_run<W: RestoreVia<'a, T>, T>(
        &self,
        zoned: &'a W::Zoned,
        run: Run<'_, Refused>,
    ) -> Restored<T> {
        // SAFETY: `W::restore` made the value from `zoned`, as it could have done for this `T`.
        unsafe { self.walk.take_or_run::<W, _, T, _>(zoned, run) }
    }
}
