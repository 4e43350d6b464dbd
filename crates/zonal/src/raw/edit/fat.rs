//! The fat reference.
//!
//! A `&mut Mut` covers no bytes: its address is the value's, and the length of its trailing `[()]` is the address
//! of the zone's state. At most one exists at a time into data reachable from the root, since two could alias
//! through a cycle of `Ref`s. The three low bits of that length are marks, so read the state through [`Scope`].
//!
//! A method that changes a value has two things to know:
//!
//! - The value's inline bytes were announced to the [barrier](super::barrier) when the `&mut Mut` was made, so they can
//!   be written as they are. A block behind a pointer must be announced first.
//! - A stored pointer is *lowered* for the address at which it lies, so bytes cannot just be swapped or copied. An
//!   [`Own`] remembers that address as its *anchor*, and placing it lowers its pointers again, which cannot fail.
//!
//! [`Mut::try_replace`] shows both.

use core::fmt;
use core::mem::MaybeUninit;
use core::ops::{Deref, DerefMut};
use core::ptr;

use super::scope::DETACHED;
use crate::PlaceError;
use crate::error::or_panic;
use crate::raw::{Discipline, Extent, InScope, Marker, Own, Place, Root, Scope, Spot, Zoned, pointer};

/// A value in a zone that is being edited. The methods that change zonal's containers are all on this type.
///
/// Use `&mut Mut<'z, T>` where you would use `&mut T`. We call it a *fat reference*, because it also carries the
/// zone's allocator, which lets the value grow. It reborrows like any `&mut`. It cannot be swapped or assigned to,
/// since moving a value would break its self-relative pointers: call [`set`](Self::set) instead.
///
/// It dereferences to the *view* that [`#[zoned]`](crate::zoned) generates, which has a `_mut` method for each
/// field that needs one, and from there to `T`.
///
/// ```
/// use zonal::{Mut, Zone};
///
/// fn shout(text: &mut Mut<'_, zonal::String>) {
///     text.push('!');
/// }
///
/// let mut zone = Zone::<zonal::Vec<zonal::String>>::new(["stop", "go"]);
/// zone.edit(|z| shout(&mut z[1]));
/// assert_eq!(*zone, ["stop", "go!"]);
/// ```
///
/// See [Editing](crate::manual::guide#editing) in the guide, and [Questions](crate::manual::questions) if the
/// compiler objects.
#[repr(C)]
pub struct Mut<'z, T: ?Sized, D = <T as Root>::Discipline> {
    marker: Marker<'z, T, D>,
    scope: [()],
}

/// The view of a container: it dereferences to the container, for reading only.
#[repr(C)]
pub struct ReadOnly<'z, T: ?Sized, D>(Mut<'z, T, D>);

/// The parts of a fat reference, to be cast to a type that ends in `[()]`.
#[inline(always)]
pub fn with_scope(at: *mut u8, scope: usize) -> *mut [()] {
    ptr::slice_from_raw_parts_mut(at.cast(), scope)
}

/// Implements [`Zoned::View`] for a type that is edited only through methods on its `Mut`.
#[doc(hidden)]
#[macro_export]
macro_rules! __read_only_view {
    ($discipline:ty) => {
        type View<'z> = $crate::raw::ReadOnly<'z, Self, $discipline>;

        #[inline(always)]
        fn view<'z>(at: *mut u8, scope: usize) -> *mut Self::View<'z> {
            $crate::raw::with_scope(at, scope) as _
        }
    };
}

impl<'z, T: Zoned<D> + ?Sized, D: Discipline> Mut<'z, T, D> {
    /// The fat pointer for the value at `address` in the zone whose state is at `scope`.
    #[inline(always)]
    pub fn from_raw(address: usize, scope: usize) -> *mut Mut<'z, T, D> {
        with_scope(pointer(address), scope) as _
    }

    /// The fat pointer for the value at `address` in the same zone. It may be written only if it lies within the
    /// inline bytes of a value that is open: see [`open_object`](Self::open_object) for any other.
    #[inline(always)]
    pub fn raw_part<P: Zoned<D> + ?Sized>(&self, address: usize) -> *mut Mut<'z, P, D> {
        Mut::from_raw(address, self.scope.len())
    }

    /// Whether other parts of the zone can be read meanwhile, as when the value lies in an [`Own`] or comes from
    /// [`split`](crate::Editor::split). A hand-written type must then change no shared object through it.
    #[inline(always)]
    pub fn is_detached(&self) -> bool {
        self.scope.len() & DETACHED != 0
    }

    /// The same value, marked as [detached](Self::is_detached): for a part of a shared object that is lent out,
    /// and that a change to any shared object could move.
    #[inline(always)]
    pub fn detached(&mut self) -> &mut Self {
        // SAFETY: the mark only takes rights away.
        unsafe { &mut *Mut::from_raw(core::ptr::from_mut(self).addr(), self.scope.len() | DETACHED) }
    }

    /// The value's address.
    #[inline(always)]
    pub fn raw_address(&self) -> *mut u8 {
        pointer(ptr::from_ref(self).addr())
    }

    /// The value as a plain reference.
    ///
    /// A `match`, or a function that takes `&T`, needs this.
    ///
    /// ```
    /// use zonal::{Zone, zoned};
    ///
    /// #[zoned]
    /// enum Light { Off, On(zonal::String) }
    ///
    /// let mut zone = Zone::<Light>::new(NewLight::Off);
    /// zone.edit(|z| {
    ///     if let Light::Off = z.as_value() {
    ///         z.set(NewLight::On("green"));
    ///     }
    /// });
    /// assert!(matches!(&*zone, Light::On(colour) if colour == "green"));
    /// ```
    #[inline(always)]
    pub fn as_value(&self) -> &T {
        // SAFETY: a `Mut` is always at a valid value, which cannot change while it is borrowed.
        unsafe { &*T::value(self.raw_address()) }
    }
}

impl<'z, T: Zoned<D>, D: Discipline> Mut<'z, T, D> {
    /// Like [`replace`](Self::replace), but returns an error instead of panicking, and then leaves the old value.
    #[inline(always)]
    pub fn try_replace(&mut self, place: impl Place<'z, T, D>) -> Result<Own<'z, T, D>, PlaceError> {
        let at = self.raw_address();
        // SAFETY: the new value is built aside, as the place may still read the old one through a `Ref`. No
        // other code runs between moving the old one out and the new one in.
        unsafe {
            let mut new = MaybeUninit::<T>::uninit();
            self.scope().fill(Spot { at: new.as_mut_ptr().cast(), anchor: at.addr() }, place)?;
            let old = Own::read(at);
            at.cast::<T>().write(new.assume_init());
            Ok(old)
        }
    }

    /// Replaces the value, and returns the old one.
    ///
    /// ```
    /// use zonal::Zone;
    ///
    /// let mut zone = Zone::<zonal::Vec<zonal::String>>::new(["old"]);
    /// zone.edit(|z| {
    ///     let old = z[0].replace("new");
    ///     z.push(old);
    /// });
    /// assert_eq!(*zone, ["new", "old"]);
    /// ```
    #[inline(always)]
    #[track_caller]
    pub fn replace(&mut self, place: impl Place<'z, T, D>) -> Own<'z, T, D> {
        or_panic(self.try_replace(place))
    }

    /// Like [`set`](Self::set), but returns an error instead of panicking, and then leaves the old value.
    ///
    /// ```
    /// use zonal::{Arena, PlaceError, Zone};
    ///
    /// let mut zone = Zone::<zonal::Vec<u64>>::new_in(Arena::new().with_limit(256), [1]);
    /// assert_eq!(zone.edit(|z| z.try_set(0..1000)), Err(PlaceError::Full));
    /// assert_eq!(*zone, [1]);
    /// ```
    #[inline(always)]
    pub fn try_set(&mut self, place: impl Place<'z, T, D>) -> Result<(), PlaceError> {
        let (mut old, anchor) = self.try_replace(place)?.into_parts();
        let old = Spot { at: ptr::from_mut(&mut old).cast(), anchor };
        // A transaction may go back to the old value.
        if !self.scope().is_watched() {
            // SAFETY: nothing else borrows the context, and the old value had no other owner.
            unsafe { D::overwritten::<T>(&mut *self.scope().context(), old) };
        }
        Ok(())
    }

    /// Replaces the value.
    ///
    /// ```
    /// use zonal::Zone;
    ///
    /// let mut zone = Zone::<zonal::Vec<zonal::Vec<u8>>>::new([[1], [2]]);
    /// zone.edit(|z| z[0].set(7..10));
    /// assert_eq!(zone[0], [7, 8, 9]);
    /// ```
    #[inline(always)]
    #[track_caller]
    pub fn set(&mut self, place: impl Place<'z, T, D>) {
        or_panic(self.try_set(place));
    }

    /// The value as a plain `&mut T`. This is for `Copy` types, which hold no pointers.
    ///
    /// ```
    /// use zonal::Zone;
    ///
    /// let mut zone = Zone::<u32>::new(1);
    /// zone.edit(|z| *z.as_plain_mut() += 1);
    /// assert_eq!(*zone, 2);
    /// ```
    #[inline(always)]
    pub fn as_plain_mut(&mut self) -> &mut T
    where
        T: Copy,
    {
        // SAFETY: the value is valid and borrowed exclusively, and nothing can be reached through it.
        unsafe { &mut *self.raw_address().cast() }
    }
}

impl<'z, T: ?Sized, D: Discipline> InScope<'z, D> for Mut<'z, T, D> {
    #[inline(always)]
    fn scope(&self) -> &Scope<'z, D> {
        // SAFETY: this is the only way to change reachable data, or that way is borrowed by it.
        unsafe { Scope::at(self.scope.len()) }
    }
}

impl<'z, T: Zoned<D> + ?Sized, D: Discipline> Deref for Mut<'z, T, D> {
    type Target = T::View<'z>;

    #[inline(always)]
    fn deref(&self) -> &T::View<'z> {
        // SAFETY: a view lies over the value.
        unsafe { &*T::view(self.raw_address(), self.scope.len()) }
    }
}

impl<'z, T: Zoned<D> + ?Sized, D: Discipline> DerefMut for Mut<'z, T, D> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T::View<'z> {
        // SAFETY: a view lies over the value, and lets safe code move none of its pointers.
        unsafe { &mut *T::view(self.raw_address(), self.scope.len()) }
    }
}

impl<T: Zoned<D> + ?Sized, D: Discipline> Deref for ReadOnly<'_, T, D> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        self.0.as_value()
    }
}

impl<T: Zoned<D> + PartialEq<U> + ?Sized, U: ?Sized, D: Discipline> PartialEq<U> for Mut<'_, T, D> {
    #[inline]
    fn eq(&self, other: &U) -> bool {
        self.as_value() == other
    }
}

impl<T: Zoned<D> + fmt::Debug + ?Sized, D: Discipline> fmt::Debug for Mut<'_, T, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_value().fmt(f)
    }
}

impl<T: Zoned<D> + fmt::Display + ?Sized, D: Discipline> fmt::Display for Mut<'_, T, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_value().fmt(f)
    }
}

/// The field that lies `offset` bytes into the record of a generated view.
///
/// # Safety
///
/// `view` comes from a `&'a mut` view of the edit `'z`, and the record has an `F` there.
#[inline(always)]
pub unsafe fn field_mut<'a, 'z, F: Zoned<D>, D: Discipline>(
    view: *mut [()],
    offset: usize,
) -> &'a mut Mut<'z, F, D> {
    // SAFETY: an `F` lies at that offset, within the record that the view borrows exclusively for `'a`.
    unsafe { &mut *Mut::from_raw(view.addr() + offset, view.len()) }
}

/// The record of a generated view.
///
/// # Safety
///
/// `view` is the view of a `T`.
#[inline(always)]
pub unsafe fn record_of<T: Extent + ?Sized>(view: *mut [()]) -> *mut T {
    // SAFETY: a view's address is that of its `T`.
    unsafe { T::value(pointer(view.addr())) }
}
