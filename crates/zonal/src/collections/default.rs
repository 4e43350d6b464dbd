//! The value that an entry's `or_default` places.

use crate::raw::{Direct, Fat};
use crate::{Discipline, Empty, Place, Zoned};

/// The default of a `T`, implemented on its [`Access`](crate::raw::Access) so that the two cases cannot overlap.
#[diagnostic::on_unimplemented(
    message = "`{T}` has no default in a zone",
    note = "`or_default` is for containers, options and `Copy` types with a `Default`; use `or_insert` for others"
)]
pub trait DefaultPlace<'z, T, D: Discipline> {
    /// Its place.
    fn default_place() -> impl Place<'z, T, D>;
}

impl<'z, T: Zoned<D> + Default + Place<'z, T, D>, D: Discipline> DefaultPlace<'z, T, D> for Direct {
    #[inline(always)]
    fn default_place() -> impl Place<'z, T, D> {
        T::default()
    }
}

impl<'z, T: Zoned<D>, D: Discipline> DefaultPlace<'z, T, D> for Fat
where
    Empty: Place<'z, T, D>,
{
    #[inline(always)]
    fn default_place() -> impl Place<'z, T, D> {
        Empty
    }
}
