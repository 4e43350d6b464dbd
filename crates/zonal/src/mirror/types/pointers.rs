//! References, `Cow`, `Box`, and `Rc` and `Arc`, which stay shared.

use alloc::borrow::{Cow, ToOwned};
use alloc::boxed::Box;
use alloc::rc::Rc;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::any::TypeId;
use core::marker::PhantomData;
use core::ops::Deref;
#[cfg(feature = "std")]
use std::path::Path;

use crate::mirror::restorer::{Restorer, ToRestore};
use crate::mirror::via::{Itself, RestoreVia, Via, pass_on};
use crate::mirror::walk::{Object, Restored};
use crate::mirror::writer::{ToWrite, Writer};
use crate::{Boxed, Mirror, Placed, Ref, Relocatable, Restore, Slot, Zoned};

pass_on!([T: Mirror + ?Sized] &T => Itself: T, |value| value);
pass_on!([T: Mirror + ?Sized] &mut T => Itself: T, |value| value);
// It comes back owned, so that the type that holds it can outlive the zone.
pass_on!([T: Mirror + ToOwned + ?Sized] Cow<'_, T> => Itself: T, |value| value,
    restore[T::Owned: Restore<'a, Zoned = T::Zoned>] as T::Owned, |value| Cow::Owned(value));

/// The way of a pointer whose target goes the way `W`.
pub struct Pointer<W>(PhantomData<W>);

impl<W: Via<T>, T> Via<Box<T>> for Pointer<W> {
    type Zoned = crate::Box<W::Zoned>;
    type Optional = Option<Self::Zoned>;
    const RECURSES: bool = W::RECURSES;

    #[inline]
    fn write<'s, 'z>(boxed: &Box<T>, slot: Slot<'s, 'z, Self::Zoned>, writer: &Writer<'z>) -> Placed<'s> {
        writer.block::<Self, Box<T>>(boxed, slot, |slot| slot.put(Boxed(writer.content::<W, T>(boxed))))
    }

    fn list_to_write<'a>(boxed: &'a Box<T>, blocks: &mut ToWrite<'a>) {
        blocks.block::<Self, Box<T>>(boxed, None, |boxed, blocks| W::list_to_write(boxed, blocks));
    }
}

impl<'a, W: RestoreVia<'a, T>, T> RestoreVia<'a, Box<T>> for Pointer<W> {
    #[inline]
    fn restore(boxed: &'a crate::Box<W::Zoned>, restorer: &Restorer<'a>) -> Restored<Box<T>> {
        restorer.block::<Self, Box<T>>(boxed, || W::restore(boxed, restorer).map(Box::new))
    }

    fn list_to_restore(boxed: &'a crate::Box<W::Zoned>, blocks: &mut ToRestore<'a>) {
        blocks.block::<Self, Box<T>>(boxed, None, |boxed, blocks| W::list_to_restore(boxed, blocks));
    }
}

pass_on!([T: Mirror] Box<T> => Pointer<Itself>: Self, |boxed| boxed, restore[T: Restore<'a>] as Self, |boxed| boxed);

/// Identifies a shared object that is converted in the way `W`, from or to the pointer `P`.
fn object<W: 'static, P: 'static>(address: usize) -> Object {
    (address, TypeId::of::<(W, P)>())
}

/// The one pointer for the target of `shared`, which `make` gives if there is none yet.
fn restore_shared<'a, W: 'static, P: Clone + Deref + 'static, Z: Zoned<Relocatable> + ?Sized>(
    shared: &'a Ref<Z>,
    restorer: &Restorer<'a>,
    make: impl FnOnce() -> Restored<P>,
) -> Restored<P> {
    let stored = object::<W, P>(Ref::addr(shared));
    if let Some(known) = restorer.walk.meet_shared(stored, P::clone)? {
        return Ok(known);
    }
    let made = make()?;
    restorer.walk.finish_shared(stored, Box::new(made.clone()));
    if let Some(origins) = &restorer.origins {
        let (pointer, restored) = (made.clone(), object::<W, P>(core::ptr::from_ref(&*made).addr()));
        origins.borrow_mut().push(Box::new(move |writer, scope| {
            scope.try_handle(shared).map(|handle| writer.know_shared((&pointer, restored), handle))
        }));
    }
    Ok(made)
}

/// A shared `$target` whose content is restored as a `$made`.
macro_rules! shared {
    ($pointer:ident<$target:ty>, [$($way:tt)*] $content:ty, $made:ty) => {
        impl<$($way)* T: 'static> Via<$pointer<$target>> for Pointer<$content>
        where
            $content: Via<$target>,
        {
            type Zoned = Ref<<$content as Via<$target>>::Zoned>;
            type Optional = Option<Self::Zoned>;
            const RECURSES: bool = <$content as Via<$target>>::RECURSES;

            fn write<'s, 'z>(pointer: &$pointer<$target>, slot: Slot<'s, 'z, Self::Zoned>, writer: &Writer<'z>) -> Placed<'s> {
                writer.block::<Self, $pointer<$target>>(pointer, slot, |slot| {
                    let object = object::<Self, $pointer<$target>>($pointer::as_ptr(pointer).addr());
                    let handle = writer.shared(slot.scope(), (pointer, object), writer.content::<$content, $target>(pointer))?;
                    slot.put(handle)
                })
            }

            fn list_to_write<'a>(pointer: &'a $pointer<$target>, blocks: &mut ToWrite<'a>) {
                let object = object::<Self, $pointer<$target>>($pointer::as_ptr(pointer).addr());
                blocks.block::<Self, $pointer<$target>>(pointer, Some(object), |pointer, blocks| {
                    <$content as Via<$target>>::list_to_write(pointer, blocks)
                });
            }
        }

        impl<'a, $($way)* T: 'static> RestoreVia<'a, $pointer<$target>> for Pointer<$content>
        where
            $content: Via<$target> + RestoreVia<'a, $made>,
            Self: Via<$pointer<$target>, Zoned = Ref<<$content as Via<$made>>::Zoned>>,
        {
            fn restore(shared: &'a Self::Zoned, restorer: &Restorer<'a>) -> Restored<$pointer<$target>> {
                restorer.block::<Self, $pointer<$target>>(shared, || {
                    restore_shared::<Self, _, _>(shared, restorer, || <$content>::restore(shared, restorer).map($pointer::from))
                })
            }

            fn list_to_restore(shared: &'a Self::Zoned, blocks: &mut ToRestore<'a>) {
                let object = object::<Self, $pointer<$target>>(Ref::addr(shared));
                blocks.block::<Self, $pointer<$target>>(shared, Some(object), |shared, blocks| {
                    <$content>::list_to_restore(shared, blocks)
                });
            }
        }
    };
}

/// Shared text is one block, with no string's word before it.
macro_rules! shared_text {
    ($(#[$cfg:meta])? $pointer:ident<$target:ty>, $text:expr) => {
        $(#[$cfg])?
        impl Mirror for $pointer<$target> {
            type Zoned = Ref<str>;
            type Optional = Option<Ref<str>>;
            const RECURSES: bool = false;

            fn write<'s, 'z>(&self, slot: Slot<'s, 'z, Ref<str>>, writer: &Writer<'z>) -> Placed<'s> {
                let text: &str = $text(&**self).map_err(|why| writer.refuse(why))?;
                let object = object::<Itself, Self>($pointer::as_ptr(self).addr());
                let handle = writer.shared(slot.scope(), (self, object), text)?;
                slot.put(handle)
            }
        }

        $(#[$cfg])?
        impl<'a> Restore<'a> for $pointer<$target> {
            fn restore(shared: &'a Ref<str>, restorer: &Restorer<'a>) -> Restored<Self> {
                restore_shared::<Itself, _, _>(shared, restorer, || Ok(<str as AsRef<$target>>::as_ref(shared).into()))
            }
        }
    };
}

macro_rules! counted {
    ($($pointer:ident),*) => {$(
        shared!($pointer<T>, [W: 'static,] W, T);
        shared!($pointer<[T]>, [] Itself, Vec<T>);
        shared_text!($pointer<str>, super::always);
        shared_text!(#[cfg(feature = "std")] $pointer<Path>, super::text::unicode);
        pass_on!([T: Mirror + 'static] $pointer<T> => Pointer<Itself>: Self, |pointer| pointer,
            restore[T: Restore<'a>] as Self, |pointer| pointer);
        pass_on!([T: Mirror + 'static] $pointer<[T]> => Pointer<Itself>: Self, |pointer| pointer,
            restore[T: Restore<'a>] as Self, |pointer| pointer);
    )*};
}

counted!(Rc, Arc);
