//! `Weak`, which is stored as the `Option<Rc>` that it upgrades to. It has a way and no mirror of its own, since most
//! weak pointers lead back to an owner, and so must be skipped.

use alloc::rc::{self, Rc};
use alloc::sync::{self, Arc};
use core::marker::PhantomData;

use super::options::Optional;
use super::pointers::Pointer;
use crate::mirror::restorer::{Restorer, ToRestore};
use crate::mirror::via::{RestoreVia, Via};
use crate::mirror::walk::Restored;
use crate::mirror::writer::Writer;
use crate::{Placed, Slot};

/// The way of a weak pointer whose target goes the way `W`.
pub struct Upgraded<W>(PhantomData<W>);

macro_rules! weak {
    ($($weak:ty => $strong:ident),*) => {$(
        impl<W: Via<T>, T: 'static> Via<$weak> for Upgraded<W> {
            type Zoned = <Pointer<W> as Via<$strong<T>>>::Optional;
            type Optional = crate::Option<Self::Zoned>;
            const RECURSES: bool = W::RECURSES;

            fn write<'s, 'z>(weak: &$weak, slot: Slot<'s, 'z, Self::Zoned>, writer: &Writer<'z>) -> Placed<'s> {
                <Optional<Pointer<W>>>::write(&weak.upgrade(), slot, writer)
            }
        }

        impl<'a, W: RestoreVia<'a, T>, T: 'static> RestoreVia<'a, $weak> for Upgraded<W> {
            // The restorer holds each target until it ends, so an owner that comes later still finds it.
            fn restore(zoned: &'a Self::Zoned, restorer: &Restorer<'a>) -> Restored<$weak> {
                let strong: Option<$strong<T>> = <Optional<Pointer<W>>>::restore(zoned, restorer)?;
                Ok(strong.as_ref().map_or_else(<$weak>::new, $strong::downgrade))
            }

            fn list_to_restore(zoned: &'a Self::Zoned, blocks: &mut ToRestore<'a>) {
                <Optional<Pointer<W>> as RestoreVia<'a, Option<$strong<T>>>>::list_to_restore(zoned, blocks);
            }
        }
    )*};
}

weak!(rc::Weak<T> => Rc, sync::Weak<T> => Arc);
