//! Handles that outlast an edit.

use std::fmt;
use std::marker::PhantomData;
use std::ptr::NonNull;

use zonal::{Handle, InScope, PlaceError, Root, Zone, Zoned};

use super::Slab;
use super::root_table::{RootTable, Ticket};

/// Keeps a shared object alive between edits, and lets you find it again, even after compaction or on another
/// thread.
///
/// ```
/// use zonal_slab::{Collected, Rooted, Zone};
///
/// let mut zone = Zone::<zonal_slab::String>::new("the root");
/// let count: Rooted<u64> = zone.edit(|z| Rooted::new(z, z.add(41)));
/// zone.collect();
/// zone.edit(|z| {
///     let count = count.handle(z);
///     z[count].set(42);
/// });
/// assert_eq!(*count.get(&zone), 42);
/// ```
///
/// It belongs to one zone, and is not part of that zone's clones or images. One that is made in a
/// [transaction](Zone::transact) which is then undone holds nothing, and panics if it is used. A reference from it
/// cannot be held across a collection:
///
/// ```compile_fail,E0502
/// # use zonal_slab::{Collected, Rooted, Zone};
/// # let mut zone = Zone::<zonal_slab::String>::new("the root");
/// let count: Rooted<u64> = zone.edit(|z| Rooted::new(z, z.add(41)));
/// let borrowed = count.get(&zone);
/// drop(count);
/// zone.collect();
/// assert_eq!(*borrowed, 41);
/// ```
pub struct Rooted<T: ?Sized> {
    /// Was given for a `T`.
    ticket: Ticket,
    object: PhantomData<fn(T) -> Box<T>>,
}

impl<T: Zoned<Slab> + ?Sized> Rooted<T> {
    /// Keeps the object of a handle alive until this `Rooted` and its clones are dropped.
    ///
    /// ```
    /// use zonal_slab::{Collected, Rooted, Zone};
    ///
    /// let mut zone = Zone::<zonal_slab::String>::new("the root");
    /// let seven: Rooted<u64> = zone.edit(|z| Rooted::new(z, z.add(7)));
    /// zone.collect();
    /// assert_eq!(*seven.get(&zone), 7);
    /// ```
    #[inline]
    #[track_caller]
    pub fn new<'z>(zone: &(impl InScope<'z, Slab> + ?Sized), handle: Handle<'z, T, Slab>) -> Self {
        Self::try_new(zone, handle).expect("no memory for another root")
    }

    /// Like [`new`](Self::new), but returns an error instead of panicking.
    ///
    /// ```
    /// use zonal_slab::{Rooted, Zone};
    ///
    /// let mut zone = Zone::<zonal_slab::String>::new("the root");
    /// let seven: Rooted<u64> = zone.edit(|z| Rooted::try_new(z, z.try_add(7)?))?;
    /// assert_eq!(*seven.get(&zone), 7);
    /// # Ok::<(), zonal::PlaceError>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`PlaceError::OutOfMemory`] if the table of roots cannot grow.
    #[inline]
    pub fn try_new<'z>(
        zone: &(impl InScope<'z, Slab> + ?Sized),
        handle: Handle<'z, T, Slab>,
    ) -> Result<Self, PlaceError> {
        // SAFETY: nothing else borrows the heap during this call, and the brand shows that the object is its own.
        unsafe { Self::in_table(&mut (*zone.scope().context()).roots, handle.as_raw()) }
    }

    /// # Safety
    ///
    /// `object` is a live shared `T` of the table's heap.
    #[inline]
    pub(super) unsafe fn in_table(table: &mut RootTable, object: NonNull<u8>) -> Result<Self, PlaceError> {
        // SAFETY: `object` is a live shared `T` of the table's heap.
        Ok(Self { ticket: unsafe { table.insert::<T>(object)? }, object: PhantomData })
    }

    /// The object's handle for this edit. Panics if the object belongs to another zone.
    ///
    /// ```
    /// use zonal_slab::{Rooted, Zone};
    ///
    /// let mut zone = Zone::<zonal_slab::String>::new("the root");
    /// let seven: Rooted<u64> = zone.edit(|z| Rooted::new(z, z.add(7)));
    /// zone.edit(|z| {
    ///     let handle = seven.handle(z);
    ///     z[handle].set(8);
    /// });
    /// assert_eq!(*seven.get(&zone), 8);
    /// ```
    #[inline]
    #[track_caller]
    pub fn handle<'z>(&self, zone: &(impl InScope<'z, Slab> + ?Sized)) -> Handle<'z, T, Slab> {
        // SAFETY: nothing else borrows the heap during this call, and an entry of its table is a live shared `T` of it.
        unsafe {
            let heap = &mut *zone.scope().context();
            let object = self.object_in(&heap.roots);
            if heap.is_marking() {
                // The edit may link the object and drop this root before the marker has come to it.
                heap.marker.keep_object::<T>(object.as_ptr());
            }
            Handle::from_raw(object)
        }
    }

    /// The object, outside an edit. Panics if the object belongs to another zone.
    ///
    /// ```
    /// use zonal_slab::{Rooted, Zone};
    ///
    /// let mut zone = Zone::<zonal_slab::String>::new("the root");
    /// let seven: Rooted<u64> = zone.edit(|z| Rooted::new(z, z.add(7)));
    /// zone.compact();
    /// assert_eq!(*seven.get(&zone), 7);
    /// ```
    #[inline]
    #[track_caller]
    pub fn get<'a>(&self, zone: &'a Zone<impl Root<Discipline = Slab>>) -> &'a T {
        // SAFETY: the entry is a live `T`, and nothing is changed or collected while the zone is borrowed.
        unsafe { &*T::value(self.object_in(&zone.context().roots).as_ptr()) }
    }

    #[inline]
    #[track_caller]
    fn object_in(&self, table: &RootTable) -> NonNull<u8> {
        table
            .get(&self.ticket)
            .expect("this `Rooted` belongs to another zone, or was made in a transaction that was undone")
    }
}

impl<T: ?Sized> Clone for Rooted<T> {
    fn clone(&self) -> Self {
        Self { ticket: self.ticket.clone(), object: PhantomData }
    }
}

impl<T: ?Sized> fmt::Debug for Rooted<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Rooted").field(&self.ticket.index).finish()
    }
}
