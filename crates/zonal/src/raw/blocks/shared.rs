//! Shared objects: pointed at by a `Ref` at rest, and by a `Handle` on the stack.

use core::fmt;
use core::hash::{Hash, Hasher};
use core::marker::PhantomData;
use core::ops::Deref;
use core::ptr::{self, NonNull};

use crate::PlaceError;
use crate::format::schema::Shape;
use crate::raw::edit::scope::Brand;
use crate::raw::model::word::{Field, Release};
use crate::raw::{
    ByHandle, Copier, CopyFrom, Describer, Mut, Own, Place, Placed, Region, Relocatable, Root, Slot, Spot,
    StdOptional, Visitor, Zoned, read_only_view, read_word, shared_offset, target,
};

/// A pointer to a shared object of the same zone, made by [`add`](crate::Scope::add). Many may point at one
/// object, and they may form cycles. It dereferences to the object; to edit that, take a [`Handle`].
///
/// `==` compares what two `Ref`s reach, visiting each object once; [`ptr_eq`](Self::ptr_eq) compares identity.
///
/// A `Ref<str>` can be a key, since its text never changes. Storing a `&str` where a `Ref<str>` is expected makes a
/// new shared string, so a set of them interns text:
///
/// ```
/// use zonal::{Empty, HashSet, Ref, Zone, zoned};
///
/// #[zoned]
/// struct Log { hosts: HashSet<Ref<str>>, visits: zonal::Vec<Ref<str>> }
///
/// let mut log = Zone::<Log>::new(NewLog { hosts: Empty, visits: Empty });
/// log.edit(|z| {
///     for host in ["alpha", "beta", "alpha"] {
///         z.hosts_mut().insert(host);
///         let host = z.handle(z.hosts.get(host).unwrap());
///         z.visits_mut().push(host);
///     }
/// });
/// assert!(Ref::ptr_eq(&log.visits[0], &log.visits[2]));
/// ```
///
/// See [Sharing, cycles and methods](crate::manual::guide#sharing-cycles-and-methods) in the guide.
#[repr(transparent)]
pub struct Ref<T: Zoned<D> + ?Sized, D: Region = Relocatable>(Field<D, Self>, PhantomData<fn() -> *const T>);

impl<T: Zoned<D> + ?Sized, D: Region> Ref<T, D> {
    /// The object of the `Ref` that is stored at `slot` and lowered for `anchor`.
    #[inline(always)]
    unsafe fn object_of(slot: *const u8, anchor: usize) -> NonNull<u8> {
        // SAFETY: the word of a `Ref` always points.
        unsafe {
            let target = target::<D>(read_word::<D>(slot), ptr::without_provenance(anchor), 0);
            NonNull::new_unchecked(target.wrapping_add(shared_offset::<D>()))
        }
    }

    #[inline(always)]
    pub(crate) fn object(&self) -> NonNull<u8> {
        let slot = ptr::from_ref(self).cast::<u8>();
        // SAFETY: this is the word, where it belongs.
        unsafe { Self::object_of(slot, slot.addr()) }
    }

    /// Whether both point at the same object.
    ///
    /// ```
    /// use zonal::{Ref, Zone};
    ///
    /// let zone = Zone::<[Ref<u8>; 3]>::build(|root| {
    ///     let (one, twin) = (root.scope().add(1), root.scope().add(1));
    ///     root.put([one, one, twin])
    /// });
    /// assert!(Ref::ptr_eq(&zone[0], &zone[1]));
    /// assert!(zone[0] == zone[2] && !Ref::ptr_eq(&zone[0], &zone[2]));
    /// ```
    #[inline]
    pub fn ptr_eq(a: &Self, b: &Self) -> bool {
        a.object() == b.object()
    }

    /// A number that identifies the object until the zone is next compacted or opened. Use it, for example, to
    /// record which objects a search has visited.
    ///
    /// ```
    /// use zonal::{Ref, Zone};
    ///
    /// let zone = Zone::<[Ref<u8>; 3]>::build(|root| {
    ///     let (one, two) = (root.scope().add(1), root.scope().add(2));
    ///     root.put([one, two, one])
    /// });
    /// let distinct: std::collections::HashSet<usize> = zone.iter().map(Ref::addr).collect();
    /// assert_eq!(distinct.len(), 2);
    /// ```
    #[inline]
    pub fn addr(this: &Self) -> usize {
        this.object().addr().get()
    }
}

impl<T: Zoned<D> + ?Sized, D: Region> Deref for Ref<T, D> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        // SAFETY: the object is live, and nothing reachable changes while a `Ref` is borrowed.
        unsafe { &*T::value(self.object().as_ptr()) }
    }
}

// SAFETY: one word, which the walk reports as what it is.
unsafe impl<T: Zoned<D> + ?Sized, D: Region> Zoned<D> for Ref<T, D> {
    const POINTERS: bool = true;
    const CHECKED: bool = false;
    const PADDED: bool = false;
    type Access = ByHandle;
    read_only_view!(D);

    #[inline(always)]
    unsafe fn walk<V: Visitor<D>>(at: *mut u8, visitor: &mut V) -> Result<(), V::Stop> {
        // SAFETY: `at` is the word of a `Ref<T>`, which has no tag.
        unsafe { visitor.shared::<T>(at, 0) }
    }

    fn describe(describer: &mut Describer) -> Shape {
        Shape::Ref(describer.shared_type_of::<T, D>())
    }
}

// SAFETY: it is a transparent wrapper of its word.
unsafe impl<T: Zoned<D> + ?Sized, D: Region> StdOptional<D> for Ref<T, D> {}

impl<T: Zoned<D> + ?Sized, D: Region> Root for Ref<T, D> {
    type Discipline = D;
}

impl<T: Zoned<D> + ?Sized, D: Region> Release for Ref<T, D> {
    unsafe fn release(_: *mut u8) {}
}

/// Stores a `Ref` to `object`.
///
/// # Safety
///
/// `to` is writable for a word in the object's zone.
#[inline(always)]
unsafe fn link<D: Region>(to: Spot, object: NonNull<u8>) {
    // SAFETY: `to` is a writable word of the object's zone, so the object is within its reach.
    unsafe { to.point_at::<D>(object.as_ptr().wrapping_sub(shared_offset::<D>())) }
}

// SAFETY: the copier gives an object of its own zone, and fills it if it is new.
unsafe impl<'z, T, S, D: Region, E: Region> CopyFrom<'z, Ref<S, E>, D> for Ref<T, D>
where
    T: Zoned<D> + CopyFrom<'z, S, D> + ?Sized,
    S: Zoned<E> + ?Sized,
{
    const CONVERTS: bool = <T as CopyFrom<'z, S, D>>::CONVERTS;

    #[inline]
    unsafe fn copy_from(
        source: &Ref<S, E>,
        to: Spot,
        copier: &mut Copier<'_, 'z, D>,
    ) -> Result<(), PlaceError> {
        // SAFETY: a `Ref` points at a shared `S`. The copier gives an object of its zone, of which `to` is a word.
        unsafe { copier.copy_shared::<T, S, E>(source.object()).map(|object| link::<D>(to, object)) }
    }
}

/// Identifies a shared object during one edit. `z[handle]` reads or edits the object, and storing a handle in a
/// field or container makes a [`Ref`]. Handles compare by identity.
///
/// ```
/// use zonal::{Empty, Handle, Ref, Zone, zoned};
///
/// #[zoned]
/// struct Ring { laps: u32, next: Option<Ref<Ring>> }
///
/// let mut zone = Zone::<Option<Ref<Ring>>>::new(Empty);
/// zone.edit(|z| {
///     let ring: Handle<'_, Ring> = z.add(NewRing { laps: 0, next: Empty });
///     z[ring].next_mut().set(Some(ring));
///     z[ring].laps += 1;
///     z.set(Some(ring));
/// });
/// assert_eq!(zone.as_ref().unwrap().next.as_ref().unwrap().laps, 1);
/// ```
pub struct Handle<'z, T: ?Sized, D = <T as Root>::Discipline> {
    object: NonNull<u8>,
    brand: Brand<'z, T, D>,
}

impl<T: ?Sized, D> Handle<'_, T, D> {
    /// # Safety
    ///
    /// `object` is a live shared `T` of the zone of this edit.
    #[inline(always)]
    pub unsafe fn from_raw(object: NonNull<u8>) -> Self {
        Handle { object, brand: PhantomData }
    }

    /// The object's address.
    #[inline(always)]
    pub fn as_raw(self) -> NonNull<u8> {
        self.object
    }
}

/// Text is the one shared object that can be read without its zone, since no edit changes it.
impl<D: Region> Deref for Handle<'_, str, D> {
    type Target = str;

    #[inline]
    fn deref(&self) -> &str {
        // SAFETY: the brand shows that the object is live and whole, and a `Mut` of a `str` can only read.
        unsafe { &*<str as crate::raw::Extent>::value(self.object.as_ptr()) }
    }
}

impl<'z, T: Zoned<D> + ?Sized, D: Region> Place<'z, Ref<T, D>, D> for Handle<'z, T, D> {
    #[inline(always)]
    fn place<'s>(self, slot: Slot<'s, 'z, Ref<T, D>, D>) -> Placed<'s> {
        // SAFETY: the brand shows that slot and object are in one zone.
        unsafe {
            link::<D>(slot.spot(), self.object);
            Ok(slot.assume_filled())
        }
    }
}

// SAFETY: the brand shows that the copy and the object are in one zone.
unsafe impl<'z, T: Zoned<D> + ?Sized, D: Region> CopyFrom<'z, Handle<'z, T, D>, D> for Ref<T, D> {
    #[inline(always)]
    unsafe fn copy_from(
        source: &Handle<'z, T, D>,
        to: Spot,
        _: &mut Copier<'_, 'z, D>,
    ) -> Result<(), PlaceError> {
        // SAFETY: `to` is a word of the copier's zone, which the brand shows to be the object's.
        unsafe { link::<D>(to, source.object) };
        Ok(())
    }
}

impl<'z, T: Zoned<D> + ?Sized, D: Region> Own<'z, Ref<T, D>, D> {
    /// The handle of the object that it points at.
    ///
    /// ```
    /// use zonal::{Ref, Zone};
    ///
    /// let mut zone = Zone::<Ref<u32>>::build(|root| {
    ///     let number = root.scope().add(1);
    ///     root.put(number)
    /// });
    /// let old = zone.edit(|z| {
    ///     let new = z.add(2);
    ///     let old = z.replace(new).into_handle();
    ///     *z[old].as_value()
    /// });
    /// assert_eq!((old, **zone), (1, 2));
    /// ```
    #[inline(always)]
    pub fn into_handle(self) -> Handle<'z, T, D> {
        let (word, anchor) = self.into_parts();
        // SAFETY: a `Ref` of this zone points at a shared `T` of this zone.
        unsafe { Handle::from_raw(Ref::<T, D>::object_of(ptr::from_ref(&word).cast(), anchor)) }
    }
}

impl<'z, T: Zoned<D> + ?Sized, D: Region> Mut<'z, Ref<T, D>, D> {
    /// The handle of the object that it points at.
    ///
    /// ```
    /// use zonal::{Ref, Zone};
    ///
    /// let mut zone = Zone::<zonal::Vec<Ref<u32>>>::build(|root| {
    ///     let number = root.scope().add(1);
    ///     root.put([number])
    /// });
    /// zone.edit(|z| {
    ///     let first = z[0].handle();
    ///     z.push(first);
    /// });
    /// assert!(Ref::ptr_eq(&zone[0], &zone[1]));
    /// ```
    #[inline(always)]
    pub fn handle(&self) -> Handle<'z, T, D> {
        // SAFETY: a `Ref` of this zone points at a shared `T` of this zone.
        unsafe { Handle::from_raw(self.as_value().object()) }
    }
}

impl<T: ?Sized, D> Clone for Handle<'_, T, D> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized, D> Copy for Handle<'_, T, D> {}

impl<T: ?Sized, D> PartialEq for Handle<'_, T, D> {
    fn eq(&self, other: &Self) -> bool {
        self.object == other.object
    }
}

impl<T: ?Sized, D> Eq for Handle<'_, T, D> {}

impl<T: Zoned<D> + ?Sized, D: Region> PartialEq<Handle<'_, T, D>> for Ref<T, D> {
    /// Whether it points at the handle's object.
    fn eq(&self, handle: &Handle<'_, T, D>) -> bool {
        self.object() == handle.object
    }
}

impl<T: ?Sized, D> Hash for Handle<'_, T, D> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.object.hash(state);
    }
}

impl<T: ?Sized, D> fmt::Debug for Handle<'_, T, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Handle({:p})", self.object)
    }
}
