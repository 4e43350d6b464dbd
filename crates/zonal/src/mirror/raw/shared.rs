//! Keeps the handles of the shared objects that a writer has made, which lose their brand in its table.

use alloc::boxed::Box;
use core::any::Any;
use core::marker::PhantomData;
use core::ptr::NonNull;

use crate::mirror::Mirror;
use crate::mirror::via::Itself;
use crate::mirror::walk::{Object, Walk};
use crate::mirror::writer::Writer;
use crate::raw::{Copier, Spot};
use crate::{Handle, Place, PlaceError, Relocatable, Scope, Zoned};

/// A shared `Z` of the writer's zone, and a clone of its `Rc`, so that no other gets that address.
struct Written<Z: ?Sized, P>(NonNull<u8>, P, PhantomData<Z>);

impl<'z> Writer<'z> {
    /// The one shared object for `pointer`, which is made from `content` if there is none yet.
    pub(in crate::mirror) fn shared<Z: Zoned<Relocatable> + ?Sized, P: Clone + 'static>(
        &self,
        scope: &Scope<'z>,
        (pointer, object): (&P, Object),
        content: impl Place<'z, Z>,
    ) -> Result<Handle<'z, Z, Relocatable>, PlaceError> {
        if let Some(known) = self.walk.meet_shared(object, |written: &Written<Z, P>| written.0)? {
            // SAFETY: `know_shared` had its handle, with this brand, and no object is freed while a value is being placed.
            return Ok(unsafe { Handle::from_raw(known) });
        }
        let handle = scope.try_add(content)?;
        self.know_shared((pointer, object), handle);
        Ok(handle)
    }

    /// Makes `handle` the shared object for `pointer`.
    pub(in crate::mirror) fn know_shared<Z: Zoned<Relocatable> + ?Sized, P: Clone + 'static>(
        &self,
        (pointer, object): (&P, Object),
        handle: Handle<'z, Z, Relocatable>,
    ) {
        self.walk
            .finish_shared(object, Box::new(Written::<Z, P>(handle.as_raw(), pointer.clone(), PhantomData)));
    }
}

/// `CopyFrom::copy_from` for a derived type, which makes a reference to it a place. All the values of one copy, such as
/// the elements of a vector, share one table.
///
/// # Safety
///
/// As for `copy_from`.
#[inline]
pub unsafe fn copy<'z, T: Mirror<Zoned = Z>, Z: Zoned<Relocatable>>(
    source: &T,
    to: Spot,
    copier: &mut Copier<'_, 'z, Relocatable>,
) -> Result<(), PlaceError> {
    let tables = copier.mirrored.take().and_then(|tables| tables.downcast().ok());
    let writer = Writer { walk: Walk::resume(tables), brand: PhantomData };
    // SAFETY: `copy_from` requires of `to` just what `fill` does. The tables came from this copier, so from this zone.
    let placed = unsafe { copier.ordered_scope().fill(to, writer.content::<Itself, T>(source)) };
    copier.mirrored = writer.walk.into_tables().map(|tables| tables as Box<dyn Any>);
    placed
}
