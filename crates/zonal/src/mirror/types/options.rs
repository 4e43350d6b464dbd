//! `Option`, whose mirror is whichever kind of option one would write by hand.

use core::marker::PhantomData;

use crate::mirror::restorer::{Restorer, ToRestore};
use crate::mirror::via::{Itself, OptionOf, RestoreVia, Via, pass_on};
use crate::mirror::walk::Restored;
use crate::mirror::writer::{ToWrite, Writer};
use crate::{Mirror, Placed, Restore, Slot};

/// The way of an option whose value goes the way `W`.
pub struct Optional<W>(PhantomData<W>);

impl<W: Via<T>, T> Via<Option<T>> for Optional<W> {
    type Zoned = W::Optional;
    type Optional = crate::Option<W::Optional>;
    const RECURSES: bool = W::RECURSES;

    #[inline(always)]
    fn write<'s, 'z>(option: &Option<T>, slot: Slot<'s, 'z, W::Optional>, writer: &Writer<'z>) -> Placed<'s> {
        W::Optional::fill(slot, option.as_ref().map(|value| writer.content::<W, T>(value)))
    }

    #[inline]
    fn list_to_write<'a>(option: &'a Option<T>, blocks: &mut ToWrite<'a>) {
        if let Some(value) = option {
            W::list_to_write(value, blocks);
        }
    }
}

impl<'a, W: RestoreVia<'a, T>, T> RestoreVia<'a, Option<T>> for Optional<W> {
    #[inline(always)]
    fn restore(option: &'a W::Optional, restorer: &Restorer<'a>) -> Restored<Option<T>> {
        match option.value() {
            Some(value) => Ok(Some(W::restore(value, restorer)?)),
            None => Ok(None),
        }
    }

    #[inline]
    fn list_to_restore(option: &'a W::Optional, blocks: &mut ToRestore<'a>) {
        if let Some(value) = option.value() {
            W::list_to_restore(value, blocks);
        }
    }
}

pass_on!([T: Mirror] Option<T> => Optional<Itself>: Option<T>, |option| option,
    restore[T: Restore<'a>] as Option<T>, |option| option);
