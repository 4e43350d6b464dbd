//! What a type tells migration beyond its shape. None of it enters an image.

use alloc::vec::Vec;
use core::marker::PhantomData;

use super::TypeIndex;
use crate::migrate::{Keys, Target};
use crate::{Box, Boxed, Discipline, Empty, Error, Image, Place, Placed, Region, Slot, Zone, Zoned};

/// One annotation of a type, for [`Describer::hint`](super::Describer::hint).
#[derive(Clone, Copy)]
#[non_exhaustive]
pub enum Hint {
    /// The field or variant with the first name was once called by the second.
    Alias(&'static str, &'static str),
    /// The value of the field where an image lacks it, as made by [`default_image`].
    Added(&'static str, fn() -> Result<Image, Error>),
    /// A field of this name may be dropped.
    Removed(&'static str),
    /// The type is one of this crate's maps.
    #[doc(hidden)]
    Keys(Keys),
    /// The type is a nested zone.
    #[doc(hidden)]
    Child(Target),
}

/// Each hint with its type and the name of its variant, in order of type.
#[derive(Default)]
pub(crate) struct Hints(pub(super) Vec<(TypeIndex, &'static str, Hint)>);

impl Hints {
    /// The hints of one variant, or with `""` of the type itself. Each has a number of its own.
    pub(crate) fn of(&self, ty: TypeIndex, variant: &str) -> impl Iterator<Item = (usize, Hint)> {
        let first = self.0.partition_point(|hint| hint.0 < ty);
        let of_type = self.0.iter().enumerate().skip(first).take_while(move |(_, hint)| hint.0 == ty);
        of_type.filter(move |(_, hint)| hint.1 == variant).map(|(number, hint)| (number, hint.2))
    }

    /// All of them, by number.
    pub(crate) fn iter(&self) -> impl Iterator<Item = Hint> {
        self.0.iter().map(|hint| hint.2)
    }
}

/// The value of a [`Hint::Added`].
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
