//! The walks' way into a shared object whose type they know only by its index in the schema, as that of an export.

use alloc::boxed::Box;
use core::any::{Any, TypeId};
use core::ptr::NonNull;

use super::hooks::Expand;
use super::pack::SharedCopy;
use super::validate::SharedCheck;
use crate::PlaceError;
use crate::raw::{Hold, Region, Root, Zoned, described};

/// What each walk does with the objects of one type that a `Ref` points at.
pub(crate) struct SharedType<D: Region> {
    pub(crate) id: TypeId,
    pub(super) validation: &'static SharedCheck<D>,
    pub(super) hooks: Expand,
    pub(crate) packing: SharedCopy<D>,
    /// [`Region::hold`] for the type.
    pub(crate) hold: unsafe fn(&mut D::Context, NonNull<u8>) -> Holding,
}

type Holding = Result<Option<Hold>, PlaceError>;

impl<D: Region> SharedType<D> {
    pub(crate) fn of<T: Zoned<D> + ?Sized>() -> Box<dyn Any + Send + Sync> {
        Box::new(SharedType::<D> {
            id: TypeId::of::<T>(),
            validation: SharedCheck::of::<T>(),
            hooks: T::walk,
            packing: SharedCopy::of::<T>(),
            hold: D::hold::<T>,
        })
    }
}

/// The type at index `ty` in the schema of `T`, if it is that of shared objects.
pub(crate) fn shared_type<T: Root<Discipline: Region>>(
    ty: u64,
) -> Option<&'static SharedType<T::Discipline>> {
    described::<T>()
        .shared_types
        .get(&(usize::try_from(ty).ok()?, TypeId::of::<T::Discipline>()))?
        .downcast_ref()
}
