//! The form in which a container hands out an element, which depends on what the element holds.

use crate::raw::{Discipline, Handle, Mut, Own, Place, Ref, Region, Zoned};

/// An element open for editing: `T` itself for numbers and `Copy` types, otherwise [`Mut<'z, T>`](Mut).
///
/// ```
/// use zonal::{Mut, Zone};
///
/// let mut numbers = Zone::<zonal::Vec<u32>>::new([1]);
/// numbers.edit(|z| z.for_each_mut(|number: &mut u32| *number += 1));
///
/// let mut words = Zone::<zonal::Vec<zonal::String>>::new(["one"]);
/// words.edit(|z| z.for_each_mut(|word: &mut Mut<'_, zonal::String>| word.push('!')));
/// assert_eq!((numbers[0], words[0].as_str()), (2, "one!"));
/// ```
pub type Edit<'z, T, D> = <<T as Zoned<D>>::Access as Access<T, D>>::Edit<'z>;

/// An element taken out of its container: `T` itself for numbers and `Copy` types, a [`Handle`] for a [`Ref`],
/// otherwise an [`Own`]. Each of these can be stored in the zone again.
///
/// ```
/// use zonal::Zone;
///
/// let mut numbers = Zone::<zonal::Vec<u32>>::new([1, 2]);
/// assert_eq!(numbers.edit(|z| z.pop()), Some(2));
///
/// let mut words = Zone::<zonal::Vec<zonal::String>>::new(["a", "b"]);
/// words.edit(|z| {
///     let last: zonal::Own<'_, zonal::String> = z.pop().unwrap();
///     z.insert(0, last);
/// });
/// assert_eq!(*words, ["b", "a"]);
/// ```
pub type Taken<'z, T, D> = <<T as Zoned<D>>::Access as Access<T, D>>::Taken<'z>;

/// How containers hand out an element of type `T`: directly if it is `Copy`, and otherwise through a wrapper. A
/// type chooses one with [`Zoned::Access`].
pub trait Access<T: Zoned<D>, D: Discipline> {
    /// See [`Edit`].
    type Edit<'z>: ?Sized;

    /// See [`Taken`].
    type Taken<'z>: Place<'z, T, D>;

    /// The element, for reading.
    fn read<'a, 'z>(element: &'a Mut<'z, T, D>) -> &'a Self::Edit<'z>;

    /// The element, for editing.
    fn edit<'a, 'z>(element: &'a mut Mut<'z, T, D>) -> &'a mut Self::Edit<'z>;

    /// The element, taken out.
    fn taken(element: Own<'_, T, D>) -> Self::Taken<'_>;
}

/// Hands out a `Copy` type as it is.
pub struct Direct;

impl<T: Zoned<D> + Copy + for<'z> Place<'z, T, D>, D: Discipline> Access<T, D> for Direct {
    type Edit<'z> = T;
    type Taken<'z> = T;

    #[inline(always)]
    fn read<'a>(element: &'a Mut<'_, T, D>) -> &'a T {
        element.as_value()
    }

    #[inline(always)]
    fn edit<'a>(element: &'a mut Mut<'_, T, D>) -> &'a mut T {
        element.as_plain_mut()
    }

    #[inline(always)]
    fn taken(element: Own<'_, T, D>) -> T {
        element.into_inner()
    }
}

macro_rules! edits_through_mut {
    ($ty:ty) => {
        type Edit<'z> = Mut<'z, $ty, D>;

        #[inline(always)]
        fn read<'a, 'z>(element: &'a Mut<'z, $ty, D>) -> &'a Self::Edit<'z> {
            element
        }

        #[inline(always)]
        fn edit<'a, 'z>(element: &'a mut Mut<'z, $ty, D>) -> &'a mut Self::Edit<'z> {
            element
        }
    };
}

/// Hands out a type that may hold pointers.
pub struct Fat;

impl<T: Zoned<D>, D: Discipline> Access<T, D> for Fat {
    type Taken<'z> = Own<'z, T, D>;
    edits_through_mut!(T);

    #[inline(always)]
    fn taken(element: Own<'_, T, D>) -> Own<'_, T, D> {
        element
    }
}

/// Hands out a [`Ref`].
pub struct ByHandle;

impl<T: Zoned<D> + ?Sized, D: Region> Access<Ref<T, D>, D> for ByHandle {
    type Taken<'z> = Handle<'z, T, D>;
    edits_through_mut!(Ref<T, D>);

    #[inline(always)]
    fn taken(element: Own<'_, Ref<T, D>, D>) -> Handle<'_, T, D> {
        element.into_handle()
    }
}
