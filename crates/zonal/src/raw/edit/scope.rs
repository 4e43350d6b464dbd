//! Shared access to the zone being edited: enough to allocate and to read, not to change what is reachable.

use core::cell::UnsafeCell;
use core::marker::{PhantomData, PhantomPinned};
use core::ops::Index;
use core::ptr::{self, NonNull};

use crate::PlaceError;
use crate::error::or_panic;
use crate::format::codec::bytes_for;
use crate::raw::edit::undo::Unlinked;
use crate::raw::model::extent::clear_end;
use crate::raw::zones::state::State;
use crate::raw::{
    Discipline, Extent, Handle, Import, Own, Place, Ref, Region, Relocatable, Slot, Spot, Zoned, block_size,
    pointer,
};

/// Ties a value to one edit: invariant in `'z`, and neither `Send` nor `Sync`.
pub(crate) type Brand<'z, T, D> = PhantomData<(*mut &'z (), *mut T, *mut D)>;

/// Set in the address of the state, which is even, by a fat reference that is [detached](crate::Mut::is_detached).
pub(super) const DETACHED: usize = 1;

/// Set in the address of the state during a transaction, for the [barrier](super::barrier).
const WATCHED: usize = 2;

/// Set in the address of the state while a collector is marking, for the barrier too.
const MARKING: usize = 4;

/// The zero-sized head of a fat reference. Its markers stop the compiler from assuming that the reference is
/// the only way to the memory behind it, which a cycle of `Ref`s would make untrue.
#[repr(C)]
pub struct Marker<'z, T: ?Sized, D>(Brand<'z, T, D>, UnsafeCell<PhantomPinned>);

/// Shared access to the zone that is being edited, with which to add shared objects and build values. While it is
/// borrowed, nothing that the zone reaches is being changed.
///
/// Code that has only a `&Mut` gets one from [`InScope::scope`]. It has those methods of an
/// [`Editor`](crate::Editor) that need no exclusive access.
///
/// ```
/// use zonal::{Handle, Ref, Zone};
///
/// fn add_label<'z>(scope: &zonal::Scope<'z>, number: u32) -> Handle<'z, zonal::String> {
///     scope.add(format!("label {number}"))
/// }
///
/// let zone = Zone::<Ref<zonal::String>>::build(|root| {
///     let label = add_label(root.scope(), 1);
///     root.put(label)
/// });
/// assert_eq!(**zone, "label 1");
/// ```
#[repr(C)]
pub struct Scope<'z, D: Discipline = Relocatable>(Marker<'z, (), D>);

/// Anything that gives a [`Scope`]: an [`Editor`](crate::Editor), a [`Mut`](crate::Mut), a generated view.
///
/// ```
/// use zonal::{Empty, InScope, Ref, Zone, zoned};
///
/// #[zoned]
/// struct Tags(zonal::Vec<Ref<zonal::String>>);
///
/// impl TagsMut<'_> {
///     fn add(&mut self, name: &str) {
///         let tag = self.scope().add(name);
///         self._0_mut().push(tag);
///     }
/// }
///
/// let mut zone = Zone::<Tags>::new(NewTags(Empty));
/// zone.edit(|z| TagsMut::add(z, "urgent"));
/// assert_eq!(*zone.0[0], "urgent");
/// ```
pub trait InScope<'z, D: Discipline> {
    /// The zone that this belongs to.
    fn scope(&self) -> &Scope<'z, D>;
}

impl<'z, D: Discipline> InScope<'z, D> for Scope<'z, D> {
    #[inline(always)]
    fn scope(&self) -> &Scope<'z, D> {
        self
    }
}

impl<'z, D: Discipline> Scope<'z, D> {
    /// # Safety
    ///
    /// `address` is the exposed address of the state of the edit `'z`, with or without its marks, and nothing
    /// reachable in the zone is changed during `'a`.
    #[inline(always)]
    pub(crate) unsafe fn at<'a>(address: usize) -> &'a Scope<'z, D> {
        // SAFETY: a scope has no bytes, and the address is not null.
        unsafe { &*pointer(address).cast() }
    }

    #[inline(always)]
    pub(crate) fn raw_address(&self) -> usize {
        ptr::from_ref(self).addr()
    }

    /// Borrowed only for one call at a time, never while a place or callback runs.
    #[inline(always)]
    pub(crate) fn state(&self) -> *mut State<D> {
        pointer(self.raw_address() & !(DETACHED | WATCHED | MARKING)).cast()
    }

    /// The same scope, for a transaction: the state must have a watch for as long as it is used.
    #[inline(always)]
    pub(crate) fn watched(&self) -> &Scope<'z, D> {
        // SAFETY: this is the same state, for the same borrow.
        unsafe { Scope::at(self.raw_address() | WATCHED) }
    }

    #[inline(always)]
    pub(crate) fn is_watched(&self) -> bool {
        self.raw_address() & WATCHED != 0
    }

    /// The same scope, for an edit that is beginning: it tells the zone's collector of changes, if that is marking.
    #[inline(always)]
    pub(crate) fn for_edit(&self) -> &Scope<'z, D> {
        // SAFETY: nothing borrows the context mutably, and the result is the same state, for the same borrow.
        unsafe {
            let is_marking = D::MARKS_IN_STEPS && D::is_marking(&*self.context());
            Scope::at(self.raw_address() | if is_marking { MARKING } else { 0 })
        }
    }

    /// Whether a collector must hear of what happens to pointers.
    #[inline(always)]
    pub(crate) fn is_marking(&self) -> bool {
        D::MARKS_IN_STEPS && self.raw_address() & MARKING != 0
    }

    /// Whether a transaction or a collector must hear of a change to a `T`.
    #[inline(always)]
    pub(crate) fn has_listener<T: Zoned<D> + ?Sized>(&self) -> bool {
        self.raw_address()
            & const { if D::MARKS_IN_STEPS && T::POINTERS { WATCHED | MARKING } else { WATCHED } }
            != 0
    }

    /// The zone's allocator, for the crate that defines the discipline. It must not be borrowed across another
    /// call into the zone.
    #[inline(always)]
    pub fn context(&self) -> *mut D::Context {
        // SAFETY: the state is live during the edit.
        unsafe { &raw mut (*self.state()).context }
    }

    /// Allocates an uninitialized block of at least `bytes` bytes, aligned to 8.
    ///
    /// ```
    /// use zonal::InScope;
    ///
    /// zonal::Zone::<u8>::new(0).edit(|z| {
    ///     let scope = z.scope();
    ///     assert_eq!(scope.alloc(20).unwrap().as_ptr().addr() % 8, 0);
    ///     assert!(scope.alloc(usize::MAX).is_err());
    /// });
    /// ```
    ///
    /// # Errors
    ///
    /// If memory runs out or the zone is full.
    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn alloc(&self, bytes: usize) -> Result<NonNull<u8>, PlaceError> {
        let size = block_size(bytes_for(0, 1, bytes)?);
        // SAFETY: nothing else borrows the context, and that is a block's size.
        unsafe { D::alloc(&mut *self.context(), size) }
    }

    /// An uninitialized object with room for a tail of `tail_len`, from `alloc`.
    #[inline(always)]
    fn object<T: Extent + ?Sized>(
        tail_len: usize,
        alloc: impl FnOnce(usize) -> Result<NonNull<u8>, PlaceError>,
    ) -> Result<NonNull<u8>, PlaceError> {
        let bytes = bytes_for(T::FIXED, T::ELEMENT, tail_len)?;
        let object = alloc(block_size(bytes))?;
        // SAFETY: the block is new.
        unsafe { clear_end(object.as_ptr(), bytes, T::FIXED | T::ELEMENT) };
        if T::ELEMENT != 0 {
            // SAFETY: such an object starts with the length of its tail.
            unsafe { object.cast::<u64>().write(tail_len as u64) };
        }
        Ok(object)
    }

    /// An uninitialized object for a [`Box`](crate::Box), with room for a tail of `tail_len`.
    ///
    /// # Errors
    ///
    /// As for [`alloc`](Self::alloc).
    #[inline(always)]
    pub fn alloc_object<T: Extent + ?Sized>(&self, tail_len: usize) -> Result<NonNull<u8>, PlaceError> {
        // SAFETY: nothing else borrows the context, and that is a block's size.
        Self::object::<T>(tail_len, |size| unsafe { D::alloc(&mut *self.context(), size) })
    }

    /// An uninitialized object for a [`Ref`], with room for a tail of `tail_len`.
    ///
    /// # Errors
    ///
    /// As for [`alloc`](Self::alloc).
    #[inline(always)]
    pub fn alloc_shared<T: Extent + ?Sized>(&self, tail_len: usize) -> Result<NonNull<u8>, PlaceError>
    where
        D: Region,
    {
        // SAFETY: nothing else borrows the state, and that is a block's size.
        Self::object::<T>(tail_len, |size| unsafe { (*self.state()).alloc_shared(size) })
    }

    /// Writes a value at `spot`. After an error or a panic the bytes there mean nothing.
    ///
    /// # Errors
    ///
    /// If the place fails, for example because the zone has no room.
    ///
    /// # Safety
    ///
    /// `spot` is aligned and writable for a `T`, with the length of its tail in place. It is not reachable in
    /// the zone, and its anchor is within reach of the zone's blocks.
    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub unsafe fn fill<T: Zoned<D> + ?Sized>(
        &self,
        spot: Spot,
        place: impl Place<'z, T, D>,
    ) -> Result<(), PlaceError> {
        // SAFETY: the spot is writable and unreachable, and `place` is generic over the slot's lifetime.
        place.place(unsafe { Slot::new(spot, self) }).map(drop)
    }

    /// A new, whole object that nothing owns yet: a zone's root, or that of a box.
    #[inline(always)]
    pub(crate) fn new_object<T: Zoned<D> + ?Sized>(
        &self,
        place: impl Place<'z, T, D>,
    ) -> Result<NonNull<u8>, PlaceError> {
        let object = self.alloc_object::<T>(place.tail_len())?;
        // SAFETY: the object is new, so nothing reaches it, and it was allocated for this tail.
        unsafe {
            let unlinked = Unlinked::<D>::new(object.as_ptr());
            self.fill::<T>(Spot::at(object.as_ptr()), place)?;
            core::mem::forget(unlinked);
        }
        Ok(object)
    }

    /// Like [`add`](Self::add), but returns an error instead of panicking.
    #[inline(always)]
    pub fn try_add<T: Zoned<D> + ?Sized>(
        &self,
        place: impl Place<'z, T, D>,
    ) -> Result<Handle<'z, T, D>, PlaceError>
    where
        D: Region,
    {
        let object = self.alloc_shared::<T>(place.tail_len())?;
        // SAFETY: the object is new, and gets a handle only once it is whole.
        unsafe {
            self.fill(Spot::at(object.as_ptr()), place)?;
            Ok(Handle::from_raw(object))
        }
    }

    /// Makes a shared object, and returns a handle to it. The object lasts for as long as a [`Ref`] reachable from
    /// the root points at it.
    ///
    /// ```
    /// use zonal::{Empty, Ref, Zone};
    ///
    /// let mut zone = Zone::<zonal::Vec<Ref<zonal::String>>>::new(Empty);
    /// zone.edit(|z| {
    ///     let licence = z.add("MIT");
    ///     z.extend([licence, licence]);
    ///     z[licence].push_str("-0");
    /// });
    /// assert!(zone.iter().all(|licence| **licence == "MIT-0"));
    /// ```
    #[inline(always)]
    #[track_caller]
    pub fn add<T: Zoned<D> + ?Sized>(&self, place: impl Place<'z, T, D>) -> Handle<'z, T, D>
    where
        D: Region,
    {
        or_panic(self.try_add(place))
    }

    /// Like [`handle`](Self::handle), but returns an error instead of panicking if `target` belongs to another
    /// zone.
    #[inline(always)]
    pub fn try_handle<T: Zoned<D> + ?Sized>(&self, target: &Ref<T, D>) -> Result<Handle<'z, T, D>, PlaceError>
    where
        D: Region,
    {
        // SAFETY: a `Ref` points at a shared `T`.
        unsafe { self.handle_at(target.object()) }
    }

    /// A handle to the shared object at `object`, if it belongs to this zone.
    ///
    /// # Errors
    ///
    /// [`PlaceError::ForeignRef`] if it belongs to another zone.
    ///
    /// # Safety
    ///
    /// `object` is a live shared `T` of some zone or image of this discipline.
    #[inline(always)]
    pub unsafe fn handle_at<T: Zoned<D> + ?Sized>(
        &self,
        object: NonNull<u8>,
    ) -> Result<Handle<'z, T, D>, PlaceError>
    where
        D: Region,
    {
        // SAFETY: the object is a live shared `T`, which is this zone's if `owns` says so. Nothing borrows the state mutably.
        unsafe {
            if (*self.state()).owns(object.as_ptr()) {
                self.announce_handle::<T>(object);
                Ok(Handle::from_raw(object))
            } else {
                Err(PlaceError::ForeignRef)
            }
        }
    }

    /// A handle to the object that `target` points at, to edit it or to link it elsewhere.
    ///
    /// ```
    /// use zonal::{Ref, Zone};
    ///
    /// let mut zone = Zone::<zonal::Vec<Ref<u32>>>::build(|root| {
    ///     let number = root.scope().add(1);
    ///     root.put([number])
    /// });
    /// zone.edit(|z| {
    ///     let number = z.handle(&z.as_value()[0]);
    ///     z[number].set(2);
    /// });
    /// assert_eq!(*zone[0], 2);
    /// ```
    ///
    /// # Panics
    ///
    /// If `target` belongs to another zone.
    #[inline(always)]
    #[track_caller]
    pub fn handle<T: Zoned<D> + ?Sized>(&self, target: &Ref<T, D>) -> Handle<'z, T, D>
    where
        D: Region,
    {
        or_panic(self.try_handle(target))
    }

    /// Like [`own`](Self::own), but returns an error instead of panicking.
    #[inline]
    pub fn try_own<T: Zoned<D>>(&self, place: impl Place<'z, T, D>) -> Result<Own<'z, T, D>, PlaceError> {
        Own::build(self, place)
    }

    /// Builds a value that is not in any container yet. This is also how to copy one part of a zone into another
    /// part.
    ///
    /// ```
    /// use zonal::Zone;
    ///
    /// let mut zone = Zone::<zonal::Vec<zonal::String>>::new(["again"]);
    /// zone.edit(|z| {
    ///     let copy = z.own(z.last().unwrap()); // `z.push(z.last().unwrap())` would borrow `z` twice
    ///     z.push(copy);
    /// });
    /// assert_eq!(*zone, ["again", "again"]);
    /// ```
    #[inline]
    #[track_caller]
    pub fn own<T: Zoned<D>>(&self, place: impl Place<'z, T, D>) -> Own<'z, T, D> {
        or_panic(self.try_own(place))
    }

    /// Like [`import`](Self::import), but returns an error instead of panicking.
    pub fn try_import<T: Zoned<D> + ?Sized>(&self, source: &Ref<T, D>) -> Result<Handle<'z, T, D>, PlaceError>
    where
        D: Region,
    {
        self.try_own::<Ref<T, D>>(Import(source)).map(Own::into_handle)
    }

    /// Copies a shared object of another zone and all that it reaches, keeping sharing and cycles. [`Import`]
    /// does the same for any value, and between disciplines.
    ///
    /// ```
    /// use zonal::{Empty, Ref, Zone};
    ///
    /// let source = Zone::<Ref<zonal::String>>::build(|root| {
    ///     let text = root.scope().add("from elsewhere");
    ///     root.put(text)
    /// });
    /// let mut zone = Zone::<zonal::Vec<Ref<zonal::String>>>::new(Empty);
    /// zone.edit(|z| {
    ///     let copy = z.import(&*source);
    ///     z.push(copy);
    /// });
    /// assert_eq!(*zone[0], "from elsewhere");
    /// ```
    #[track_caller]
    pub fn import<T: Zoned<D> + ?Sized>(&self, source: &Ref<T, D>) -> Handle<'z, T, D>
    where
        D: Region,
    {
        or_panic(self.try_import(source))
    }
}

impl<'z, T: Zoned<D> + ?Sized, D: Region> Index<Handle<'z, T, D>> for Scope<'z, D> {
    type Output = T;

    #[inline(always)]
    fn index(&self, handle: Handle<'z, T, D>) -> &T {
        // SAFETY: the brand shows that the object is live, and the scope that it is not being changed.
        unsafe { &*T::value(handle.as_raw().as_ptr()) }
    }
}
