//! The values that migration gives to fields which an image lacks.

use core::marker::PhantomData;

use crate::{Box, Boxed, Discipline, Empty, Error, Image, Place, Placed, Region, Slot, Zone, Zoned};

/// The value of a [`Hint::Added`](super::Hint::Added).
///
/// ```
/// use zonal::{Box, Relocatable, Zone};
///
/// let image = zonal::schema::default_image::<u16, Relocatable>(8080)?;
/// assert_eq!(**Zone::<Box<u16>>::from_bytes(&image)?, 8080);
/// # Ok::<(), zonal::Error>(())
/// ```
///
/// # Errors
///
/// If the value cannot be placed.
pub fn default_image<F: Zoned<D> + ?Sized, D: Region>(
    value: impl for<'z> Place<'z, F, D>,
) -> Result<Image, Error> {
    Ok(Zone::<Box<F, D>>::try_new(Boxed(value))?.unchecked_image()?)
}

/// `(&&Usual(..)).usual_place()` is `Default::default()` where the type has it, and `Empty` otherwise.
pub struct Usual<F: ?Sized, D>(pub PhantomData<(*const F, D)>);

impl<'z, F: Zoned<D> + Default, D: Discipline> Place<'z, F, D> for Usual<F, D> {
    fn place<'s>(self, slot: Slot<'s, 'z, F, D>) -> Placed<'s> {
        slot.put(&F::default())
    }
}

/// The first choice for [`Usual`].
pub trait ByDefault<F, D> {
    /// The place.
    fn usual_place(&self) -> Usual<F, D> {
        Usual(PhantomData)
    }
}

impl<F: Default, D> ByDefault<F, D> for &Usual<F, D> {}

/// The second choice for [`Usual`].
pub trait ByEmpty<F: ?Sized, D: Discipline> {
    /// The place.
    fn usual_place(&self) -> Empty
    where
        Empty: EmptyPlace<F, D>,
    {
        Empty
    }
}

impl<F: ?Sized, D: Discipline> ByEmpty<F, D> for Usual<F, D> {}

/// Only for its message.
#[diagnostic::on_unimplemented(
    message = "`{F}` has no default: it is neither `Default` nor a container",
    note = "write `#[zoned(default = PLACE)]`, with any place for the field, such as `NewName {{ .. }}`"
)]
pub trait EmptyPlace<F: ?Sized, D: Discipline> {}

#[diagnostic::do_not_recommend]
impl<P: for<'z> Place<'z, F, D>, F: ?Sized, D: Discipline> EmptyPlace<F, D> for P {}
