//! References that keep nothing alive.

use std::fmt;

use zonal::raw::{Copier, CopyFrom, Fat, Spot, Visitor, read_only_view, read_word};
use zonal::schema::{Describer, Shape};
use zonal::{Empty, Handle, Place, PlaceError, Placed, Root, Slot, Zoned};

use super::Slab;
use crate::Ref;

/// A field that points at a shared object without keeping it alive. It becomes empty when a collection frees the
/// object. To store one, pass a [`Handle`] or [`Empty`].
///
/// If an edit takes a handle through it, or copies or moves it, while a collection is marking in steps, that collection
/// keeps the object. Reading it, or editing the fields beside it, does not.
///
/// ```
/// use zonal::{Empty, zoned};
/// use zonal_slab::{Collected, Ref, Slab, Weak, Zone};
///
/// #[zoned(in Slab)]
/// struct Cache { pinned: Option<Ref<u64>>, last: Weak<u64> }
///
/// let mut zone = Zone::<Cache>::new(NewCache { pinned: Empty, last: Empty });
/// zone.edit(|z| {
///     let answer = z.add(42);
///     z.pinned_mut().set(Some(answer));
///     z.last_mut().set(answer);
/// });
/// zone.collect();
/// assert_eq!(zone.last.get().map(|last| **last), Some(42));
///
/// zone.edit(|z| z.pinned_mut().set(Empty));
/// zone.collect();
/// assert!(zone.last.get().is_none());
/// ```
#[repr(transparent)]
pub struct Weak<T: Zoned<Slab> + ?Sized>(Option<Ref<T>>);

impl<T: Zoned<Slab> + ?Sized> Weak<T> {
    /// The object, unless it has been collected. In an edit, pass the result to `z.handle(..)` to store a `Ref` to
    /// it again.
    ///
    /// ```
    /// use zonal::Empty;
    /// use zonal_slab::{Collected, Weak, Zone};
    ///
    /// let mut zone = Zone::<Weak<u64>>::new(Empty);
    /// zone.edit(|z| {
    ///     let seven = z.add(7);
    ///     z.set(seven);
    /// });
    /// assert_eq!(Weak::get(&zone).map(|seven| **seven), Some(7));
    /// zone.collect();
    /// assert!(Weak::get(&zone).is_none());
    /// ```
    #[inline]
    pub fn get(&self) -> Option<&Ref<T>> {
        self.0.as_ref()
    }
}

/// Does not follow the reference, which usually leads back up.
impl<T: Zoned<Slab> + ?Sized> fmt::Debug for Weak<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.0.is_some() { "Weak(..)" } else { "Weak(empty)" })
    }
}

impl<T: Zoned<Slab> + ?Sized> zonal::raw::EqualByParts for Weak<T> {}

// SAFETY: one word, which is zero or a `Ref`, and which the walk reports as weak.
unsafe impl<T: Zoned<Slab> + ?Sized> Zoned<Slab> for Weak<T> {
    const POINTERS: bool = true;
    const CHECKED: bool = false;
    const PADDED: bool = false;
    type Access = Fat;
    read_only_view!(Slab);

    #[inline(always)]
    unsafe fn walk<V: Visitor<Slab>>(at: *mut u8, visitor: &mut V) -> Result<(), V::Stop> {
        // SAFETY: `at` holds a `Weak`, which is one word, and a `Ref<T>` unless it is zero.
        unsafe { if read_word::<Slab>(at) == 0 { Ok(()) } else { visitor.weak::<T>(at) } }
    }

    /// In an image it is an optional `Ref`, to an object that was alive.
    fn describe(describer: &mut Describer) -> Shape {
        Option::<Ref<T>>::describe(describer)
    }
}

impl<T: Zoned<Slab> + ?Sized> Root for Weak<T> {
    type Discipline = Slab;
}

// SAFETY: it is a transparent wrapper of the option that is written.
unsafe impl<'z, T: Zoned<Slab> + ?Sized> CopyFrom<'z, Self, Slab> for Weak<T> {
    #[inline]
    unsafe fn copy_from(
        source: &Self,
        to: Spot,
        copier: &mut Copier<'_, 'z, Slab>,
    ) -> Result<(), PlaceError> {
        // SAFETY: `to` has room for a `Weak`, which has the layout of the option.
        unsafe { <Option<Ref<T>> as CopyFrom<'z, Option<Ref<T>>, Slab>>::copy_from(&source.0, to, copier) }
    }
}

impl<'z, T: Zoned<Slab> + ?Sized> Place<'z, Weak<T>, Slab> for Handle<'z, T, Slab> {
    #[inline]
    fn place<'s>(self, slot: Slot<'s, 'z, Weak<T>, Slab>) -> Placed<'s> {
        // SAFETY: a `Ref` is a valid word for a `Weak`.
        unsafe { slot.scope().fill::<Ref<T>>(slot.spot(), self).map(|()| slot.assume_filled()) }
    }
}

impl<'z, T: Zoned<Slab> + ?Sized> Place<'z, Weak<T>, Slab> for Empty {
    #[inline]
    fn place<'s>(self, slot: Slot<'s, 'z, Weak<T>, Slab>) -> Placed<'s> {
        // SAFETY: zero is the empty `Weak`.
        unsafe {
            slot.spot().write_word::<Slab>(0);
            Ok(slot.assume_filled())
        }
    }
}
