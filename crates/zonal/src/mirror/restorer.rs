//! From zoned values back to ordinary ones.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::cell::RefCell;
use core::fmt::Display;
use core::marker::PhantomData;

use super::via::RestoreVia;
use super::walk::{Blocks, Object, Refused, Restored, Walk};
use super::writer::Writer;
use crate::{Error, ErrorKind, PlaceError, Scope};

/// One conversion of zoned data that lives for `'a`.
pub struct Restorer<'a> {
    pub(super) walk: Walk,
    /// Present for a [migration](super::migration), which writes what it has restored back into the same zone.
    pub(super) origins: Option<RefCell<Vec<Origin<'a>>>>,
    /// Invariant, so that all that the walk knows by its address stays in place.
    lifetime: PhantomData<*mut &'a ()>,
}

/// Tells a writer which shared object an `Rc` or `Arc` was restored from.
pub(super) type Origin<'a> = Box<dyn for<'z> FnOnce(&Writer<'z>, &Scope<'z>) -> Result<(), PlaceError> + 'a>;

type RestoreBlock<'a> = Box<dyn FnOnce(&Restorer<'a>) -> Restored<()> + 'a>;

/// The blocks that a run, which `walk` explains, has yet to restore.
pub type ToRestore<'a> = Blocks<'a, RestoreBlock<'a>>;

impl<'a> Restorer<'a> {
    #[inline(always)]
    pub(super) fn new() -> Restorer<'a> {
        Restorer { walk: Walk::default(), origins: None, lifetime: PhantomData }
    }

    pub(super) fn noting_origins() -> Restorer<'a> {
        Restorer { origins: Some(RefCell::default()), ..Restorer::new() }
    }

    /// Those that have been noted since the last call.
    pub(super) fn take_origins(&self) -> Vec<Origin<'a>> {
        self.origins.as_ref().map(RefCell::take).unwrap_or_default()
    }

    #[cold]
    pub(super) fn into_error(self) -> Error {
        self.walk.into_error(ErrorKind::Malformed, "restored").expect("only a refusal fails a restorer")
    }

    /// Restores a field. An empty `name` adds no step to a path.
    #[inline(always)]
    pub fn field<W: RestoreVia<'a, T>, T>(&self, name: &'static str, zoned: &'a W::Zoned) -> Restored<T> {
        self.part::<W, T>(name, zoned)
    }

    /// Restores a field, element or entry, which a path calls `step`.
    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn part<W: RestoreVia<'a, T>, T>(
        &self,
        step: impl Display,
        zoned: &'a W::Zoned,
    ) -> Restored<T> {
        match W::restore(zoned, self) {
            Ok(value) => Ok(value),
            Err(refused) => {
                self.walk.failed_within(step);
                Err(refused)
            }
        }
    }

    /// Fails the conversion at the value at hand.
    #[cold]
    pub(super) fn refuse(&self, why: impl Display) -> Refused {
        self.walk.refuse(&why)
    }

    /// Restores a pointer or collection with `make`, one level deeper. Its way must [list](Blocks::block) it.
    #[inline(always)]
    pub(super) fn block<W: RestoreVia<'a, T>, T>(
        &self,
        zoned: &'a W::Zoned,
        make: impl FnOnce() -> Restored<T>,
    ) -> Restored<T> {
        if const { !W::RECURSES } {
            return make();
        }
        if !self.walk.enter() {
            return self.deep_block::<W, T>(zoned);
        }
        let made = make();
        self.walk.leave();
        made
    }

    #[cold]
    #[inline(never)]
    fn deep_block<W: RestoreVia<'a, T>, T>(&self, zoned: &'a W::Zoned) -> Restored<T> {
        self.take_or_run::<W, T>(zoned, &|| {
            self.walk
                .run(&|blocks| W::list_to_restore(zoned, blocks), &|restore: RestoreBlock<'a>| restore(self))
        })
    }
}

impl<'a> ToRestore<'a> {
    /// Adds a pointer or collection, after the blocks that `list` finds in it.
    #[inline]
    pub(super) fn block<W: RestoreVia<'a, T>, T>(
        &mut self,
        zoned: &'a W::Zoned,
        object: Option<Object>,
        list: fn(&'a W::Zoned, &mut ToRestore<'a>),
    ) {
        if const { W::RECURSES } {
            self.add_steps(zoned, object, list, Restorer::restore_and_keep::<W, T>);
        }
    }

    /// Apart, so that the closures' types do not name the restored type, which need not live for `'a`.
    fn add_steps<Z>(
        &mut self,
        zoned: &'a Z,
        object: Option<Object>,
        list: fn(&'a Z, &mut ToRestore<'a>),
        restore: fn(&Restorer<'a>, &'a Z) -> Restored<()>,
    ) {
        self.add(
            object,
            Box::new(move |blocks| list(zoned, blocks)),
            Box::new(move |restorer| restore(restorer, zoned)),
        );
    }
}

/// `Default`, with a message that says what to write.
#[diagnostic::on_unimplemented(
    message = "a skipped `{Self}` has no default to come back as",
    note = "write `#[mirror(skip, default = VALUE)]`"
)]
pub trait Skipped {
    /// The value of a skipped field.
    fn make() -> Self;
}

#[diagnostic::do_not_recommend]
impl<T: Default> Skipped for T {
    #[inline(always)]
    fn make() -> T {
        T::default()
    }
}
